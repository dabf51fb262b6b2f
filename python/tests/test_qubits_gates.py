"""Gates and channels, in registers and in circuits."""

from functools import reduce

import numpy as np
import pytest
from libraries import random
from qubit_matrices import (
    HADAMARD,
    ONE,
    SWAP,
    SX,
    Circuit,
    N,
    Register,
    X,
    Y,
    Z,
    assert_same,
    embedded,
    matrix_of,
    mixed,
    phase,
    refused,
    rotation,
    state,
    u,
)

FIXED = {"id": ONE, "x": X, "y": Y, "z": Z, "h": HADAMARD, "sx": SX, "sxdg": SX.conj(), "swap": SWAP}
FIXED |= {"s": phase(np.pi / 2), "sdg": phase(-np.pi / 2), "t": phase(np.pi / 4), "tdg": phase(-np.pi / 4)}
FIXED |= {"iswap": SWAP * [1, 1j, 1j, 1]}
ROTATIONS = {"rx": X, "ry": Y, "rz": Z, "rxx": np.kron(X, X), "ryy": np.kron(Y, Y), "rzz": np.kron(Z, Z)}
GATES = {name: (0, lambda matrix=matrix: matrix) for name, matrix in FIXED.items()}
GATES |= {name: (1, rotation(generator)) for name, generator in (ROTATIONS | {"rzx": np.kron(X, Z)}).items()}
GATES |= {"p": (1, phase), "u": (3, u)}
CONTROLLED = ["cx", "cy", "cz", "ch", "cs", "csdg", "csx", "crx", "cry", "crz", "cp", "ccx", "ccz", "cswap"]


@pytest.fixture(params=["register", "circuit"])
def applied(request, device):
    """What a function of gates makes of state(), in a register or through a circuit."""
    if request.param == "register":
        return lambda gates: gates(Register(state(), device=device))
    return lambda gates: gates(Circuit(N)).state(start=Register(state(), device=device))


def test_named_gates(applied):
    rng = np.random.default_rng(0)
    for name in [*GATES, *CONTROLLED]:
        own = len(name) - len(name.lstrip("c"))
        count, make = GATES[name[own:]]
        angles, order = rng.uniform(-3, 3, count), rng.permutation(N).tolist()
        matrix = make(*angles)
        used = own + len(matrix) // 2
        for more, bits in ([], None), (order[used:], 2):
            options = {"controls": more, "ctrl_state": bits} if more else {}
            found = applied(lambda q: getattr(q, name)(*angles, *order[:used], **options))  # noqa: B023
            assert_same(found, embedded(matrix, order[own:used], order[:own] + more, bits) @ state())


def test_gates_with_lists_matrices_and_strings(applied):
    dense, entries = np.linalg.qr(random((8, 8), complex))[0], np.exp(1j * random(4))
    cases = [
        (lambda q: q.mcx([4, 0, 2], 1), embedded(X, [1], [4, 0, 2])),
        (lambda q: q.mcx(np.array([4, 0, 2]), np.int8(1), ctrl_state="001"), embedded(X, [1], [4, 0, 2], 1)),
        (lambda q: q.mcp(1, (4, 0), 1, ctrl_state=[0, 1]), embedded(phase(1), [1], [4, 0], 2)),
        (lambda q: q.mcrx(np.float32(2), {3}, 1), embedded(rotation(X)(2), [1], [3])),
        (lambda q: q.mcry(-1, range(3), 4), embedded(rotation(Y)(-1), [4], [0, 1, 2])),
        (lambda q: q.mcrz(-1.0, [], 4), embedded(rotation(Z)(-1), [4])),
        (lambda q: q.cu(1, 2, 3, 0.4, 3, 0, ctrl_state=0), embedded(np.exp(0.4j) * u(1, 2, 3), [0], [3], 0)),
        (lambda q: q.rz(qubit=2, phi=0.3).barrier(), embedded(rotation(Z)(0.3), [2])),
        (lambda q: q.global_phase(np.array(0.5)), np.exp(0.5j) * np.eye(1 << N)),
        (lambda q: q.unitary(dense, [3, 0, 2], controls=4), embedded(dense, [3, 0, 2], [4])),
        (lambda q: q.unitary(dense.T, iter([0, 1, 4])), embedded(dense.T, [0, 1, 4])),
        (lambda q: q.unitary([[0, 1], [1, 0]], 2), embedded(X, [2])),
        (lambda q: q.diagonal(entries, [4, 1], controls=0, ctrl_state=0), embedded(np.diag(entries), [4, 1], [0], 0)),
        (lambda q: q.pauli_rotation(0.7, "X0 Y3 Z4"), rotation(matrix_of({"X0 Y3 Z4": 1}))(0.7)),
        (lambda q: q.pauli_rotation(0.7, "YIX", controls=1), embedded(rotation(np.kron(Y, X))(0.7), [0, 2], [1])),
        (lambda q: q.h(range(N)), reduce(np.kron, [HADAMARD] * N)),
        (lambda q: q.cx([0, 1], [1, 2]), embedded(X, [2], [1]) @ embedded(X, [1], [0])),
        (lambda q: q.cx(0, [1, 2], controls=iter([4])), embedded(np.kron(X, X), [1, 2], [0, 4])),
        (lambda q: q.x([]), np.eye(1 << N)),
    ]
    for gates, matrix in cases:
        assert_same(applied(gates), matrix @ state())


@pytest.mark.parametrize("dtype", [np.complex128, np.complex64])
def test_channels(device, dtype):
    p, singles = 0.2, (ONE, X, Y, Z)
    pairs = [np.kron(a, b) for a in singles for b in singles]
    general = np.linalg.qr(random((12, 4), complex))[0].reshape(3, 4, 4)
    cases = [
        (lambda q: q.u(1, 2, 3, 1), [u(1, 2, 3)], [1]),
        (lambda q: q.dephase(p, 2), [(1 - p) ** 0.5 * ONE, p**0.5 * Z], [2]),
        (lambda q: q.damp(p, 4), [np.diag([1, (1 - p) ** 0.5]), [[0, p**0.5], [0, 0]]], [4]),
        (
            lambda q: q.depolarize(p, [3, 0]),
            [(1 - p) ** 0.5 * pairs[0], *np.sqrt(p / 15) * np.array(pairs[1:])],
            [3, 0],
        ),
        (lambda q: q.kraus(list(general), [3, 1]), general, [3, 1]),
    ]
    for channel, operators, targets in cases:
        expected = sum(K @ mixed() @ K.conj().T for K in (embedded(K, targets) for K in operators))
        assert_same(channel(Register(mixed(), density=True, dtype=dtype, device=device)), expected, dtype)
    with refused("density"):
        Register(2, device=device).dephase(p, 0)
    noisy = Circuit(1).x(0).damp(p, 0)
    assert_same(noisy.energy("Z0", dtype=dtype, device=device), 2 * p - 1, dtype)


@pytest.mark.parametrize("make", [Register, Circuit])
def test_bad_gates_are_refused_by_name_and_add_nothing(make):
    q = make(3)
    for message, gate in [
        ("cx: qubit 1 is repeated", lambda: q.cx(1, 1)),
        ("x: qubit 0 is repeated", lambda: q.x(0, controls=[1, 0])),
        ("x: qubit 3 is out of range", lambda: q.x([0, 3])),
        ("x: qubit 3 is out of range", lambda: q.x(range(10**12))),
        ("x: qubit -1 is out of range", lambda: q.x(-1)),
        ("x: qubit 18446744073709551616 is out", lambda: q.x(1 << 64)),
        ("cx: it has lists of 2 and 3", lambda: q.cx([0, 1], [1, 2, 0])),
        ("cx: 2 is no value of 1 bit", lambda: q.cx(0, 1, ctrl_state=2)),
        ("ccx: '1' is no value of 2 bits", lambda: q.ccx(0, 1, 2, ctrl_state="1")),
        ("unitary: the shape is", lambda: q.unitary(ONE, [0, 1])),
        ("unitary: qubit 0 is repeated", lambda: q.unitary(SWAP, [0, 0])),
        ("unitary", lambda: q.unitary(2 * ONE, 0)),
        ("diagonal: the shape is", lambda: q.diagonal(ONE, 0)),
        ("kraus: the shape is", lambda: q.kraus(ONE, 0)),
        ("null character", lambda: q.pauli_rotation(1, "X0\0")),
        ("Q0", lambda: q.pauli_rotation(1, "Q0")),
        ("qubit 7", lambda: q.pauli_rotation(1, "X7")),
        ("theta is a parameter", lambda: q.rx(Circuit(1).parameter("theta"), 0)),
        ("theta is a parameter", lambda: q.cu(1, 2, 3, Circuit(1).parameter("theta"), 0, 1, ctrl_state=0)),
    ]:
        with refused(message):
            gate()
    with refused("finite", ValueError):
        q.rx(np.nan, 0)
    for gate in lambda: q.x(0.0), lambda: q.rx("1", 0), lambda: q.rx(np.exp(1j), 0), lambda: q.cx(0), lambda: q.x(None):
        with pytest.raises(TypeError):
            gate()
    assert_same(q if make is Register else q.state(), np.eye(8)[0])
