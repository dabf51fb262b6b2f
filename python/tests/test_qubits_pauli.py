"""Pauli sums, and solvers on them."""

import pickle

import numpy as np
import pytest
from libraries import expm
from qubit_matrices import (
    COMPLEX_TERMS,
    TERMS,
    N,
    PauliSum,
    Register,
    Y,
    assert_same,
    embedded,
    matrix_of,
    mixed,
    refused,
    rotation,
    state,
)

import ritz


def test_pauli_sums_from_strings_dicts_text_and_files(tmp_path):
    text, terms = "0.5 [X0 Z2] +\n(-1.5+0j) [Y1]\n", {"X0 Z2": 0.5, "Y1": -1.5}
    (tmp_path / "h.txt").write_text(text)
    for H in [
        PauliSum(terms),
        PauliSum([("ZIX", 0.25 + 0j), (-1.5, "Y1"), ("Z2 X0", 0.25)]),
        PauliSum.parse(text),
        PauliSum.parse("0.5 ZIX\n-1.5 IYI\n"),
        PauliSum.read(tmp_path / "h.txt"),
        sum([PauliSum("X0 Z2") / 2, -PauliSum("Y1")]) - np.float64(0.5) * PauliSum(["Y1"]),
        pickle.loads(pickle.dumps(PauliSum(terms))),
        eval(repr(PauliSum(terms))),
    ]:
        assert (H.terms, H.qubits, len(H), H.real) == (terms, 3, 2, False)
    assert (2 - PauliSum("IIZ")).terms == {"": 2, "Z0": -1} and PauliSum("IIZ").qubits == 3
    assert Register(2).expect(PauliSum()) == 0 and Register(2).expect({"Z0": 1, "Y1": 1e-17j}) == 1
    for message, bad in ("must be real", {"X0": 1j}), ("X0 X0|repeated|twice", "X0 X0"), ("NaN or Inf", {"X0": np.inf}):
        with refused(message, ValueError):
            PauliSum(bad)
    with refused("qubit 3"):
        PauliSum("X3", qubits=2)
    with refused("missing.txt", ritz.FileError):
        PauliSum.read(tmp_path / "missing.txt")


@pytest.mark.parametrize("terms", [TERMS, COMPLEX_TERMS])
def test_solvers_take_pauli_sums_and_registers(device, terms):
    H, matrix = PauliSum(terms), matrix_of(terms)
    U, lowest = expm(-0.8j * matrix), np.linalg.eigvalsh(matrix)[:3]
    values, vectors = ritz.eigsolve(H, 3, device=device)
    assert_same(values, lowest, np.float32)
    assert vectors.dtype == (float if H.real else complex)
    assert_same(Register(vectors[:, 0], device=device).expect(H), values[0])
    assert_same((ritz.Operator(H, device=device) * 2) @ state(), 2 * matrix @ state())
    assert_same(H @ np.eye(1 << N), matrix)
    assert_same(H @ Register(state(2), dtype="F", device=device), state(2) @ matrix.T, np.float32)
    assert_same(ritz.eigsolve(H, start=Register(state(), device=device)).values, lowest[:1], np.float32)
    for psi in state(), state(3):
        for dtype in np.complex64, np.complex128:
            q = Register(psi, dtype=dtype, device=device).x(0).x(0)
            result = ritz.exponentiate(H, -0.8j, q)
            assert result.y.dtype == dtype and result.device == q.context.device
            assert_same(result.y, psi @ U.T, np.float32)
            assert_same(ritz.exponentiate(matrix, -0.8j, q).y, psi @ U.T, np.float32)
            assert_same(q.evolve(H, 0.3).evolve(matrix, 0.3).evolve(terms, 0.2), psi @ U.T, np.float32)
    assert_same(Register(mixed(), density=True, device=device).evolve(H, 0.8), U @ mixed() @ U.conj().T, np.float32)
    assert_same(Register(state(), device=device).evolve("Y0", 0.4), embedded(rotation(Y)(0.8), [0]) @ state(), "f")
    with refused("has 64 rows"):
        ritz.exponentiate(H, 1, Register(N + 1, device=device))


def test_results_come_in_the_kind_of_the_register(mutable_lib):
    result = ritz.exponentiate(PauliSum(TERMS), -1j, Register(mutable_lib(state())))
    assert_same(mutable_lib.host(result.y), expm(-1j * matrix_of(TERMS)) @ state(), np.float32)


def test_a_list_of_terms_evolves_a_register():
    assert Register(1).evolve([("X", 0.5)], 1.2).expect("Z") == pytest.approx(np.cos(1.2))
