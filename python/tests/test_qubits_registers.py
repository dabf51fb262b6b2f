"""A register's states, and what is read of it."""

import copy

import numpy as np
import pytest
from qubit_matrices import (
    COMPLEX_TERMS,
    N,
    PauliSum,
    Register,
    X,
    assert_same,
    embedded,
    index_in,
    matrix_of,
    mixed,
    refused,
    state,
)

import ritz


def test_states(device):
    q = Register(N, batch=3, dtype="complex64", device=device)
    assert (q.qubits, q.batch, q.density, q.dtype, q.shape) == (N, 3, False, np.complex64, (3, 1 << N))
    assert_same(q.set_basis("00110"), np.eye(1 << N)[[6] * 3])
    assert_same(q.set_plus(), np.full(q.shape, 2 ** (-N / 2)), q.dtype)
    assert_same(q.set_random(1).norm(), np.ones(3), q.dtype)
    assert_same(q.set_state(state()), [state()] * 3, q.dtype)
    assert_same(q.set_state(Register(state(3))), state(3), q.dtype)
    assert_same(q.write(3, [1j, 2], member=1).read(2, 3, member=1), [state(3)[1, 2], 1j, 2], q.dtype)
    assert_same(Register(state(), density=True, device=device), np.outer(state(), state().conj()))
    assert Register(state().astype("F"), device=device).dtype == np.complex64
    square = Register(Register(state(1 << N), device=device), density=True, dtype="F")
    assert square.context is q.context
    assert_same(square, np.einsum("bi,bj->bij", state(1 << N), state(1 << N).conj()), square.dtype)
    original = Register(state(), device=device).x(0)
    twin = copy.deepcopy(original)
    assert_same(original.x(0), state())
    assert_same(twin, embedded(X, [0]) @ state())


def test_bad_registers_are_refused():
    for message, attempt in [
        ("qubits is 0", lambda: Register(0)),
        ("the batch is 0", lambda: Register(2, batch=0)),
        ("the dtype", lambda: Register(2, dtype=float)),
        (r"the shape \(3,\)", lambda: Register(np.ones(3))),
        ("qubits", lambda: Register(3).set_state(np.ones(4))),
        ("no value of 2 bits", lambda: Register(2).set_basis(4)),
        ("amplitudes", lambda: Register(2).read(3, 2)),
        ("qubit 1 is repeated", lambda: Register(2).probabilities([1, 1])),
        ("different contexts", lambda: Register(2).inner(Register(2, device=ritz.Context("cpu")))),
        ("must hold complex", lambda: Register.wrap(np.ones(4))),
        ("not packed", lambda: Register.wrap(np.ones(8, complex)[::2])),
        ("Fortran", lambda: Register.wrap(mixed(), density=True)),
        ("cannot be written", lambda: Register.wrap(np.broadcast_to(state(), 1 << N))),
    ]:
        with refused(message):
            attempt()
    with refused("NaN", ritz.NotFinite):
        Register([1, np.nan])
    with refused("Inf in complex64", ritz.NotFinite), np.errstate(over="ignore"):
        Register([1, 1e200], dtype="F")
    with refused("memory|bytes|iB", ritz.OutOfMemory):
        Register(30, device=ritz.Context("cpu", max_memory="1M"))


@pytest.mark.parametrize("density", [False, True])
def test_readouts_follow_the_order_of_their_qubits(device, density):
    psi, listed = state(2), [3, 0, 4]
    q, inner, outer = Register(N, batch=2, density=density, device=device), index_in(listed), index_in([1, 2])
    q.set_state(Register(psi, device=device))
    split = np.zeros((2, 8, 4), complex)
    split[:, inner, outer] = psi
    rho = split @ split.conj().swapaxes(1, 2)
    chances = np.einsum("bii->bi", rho).real
    assert_same(q.reduced_density(listed), rho)
    assert_same(q.probabilities(listed), chances)
    assert_same(q.probabilities(), abs(psi) ** 2)
    for outcome in 3, "011", [1, 1, 0]:
        assert_same(q.probability(listed, outcome), chances[:, 3])
    best = q.likeliest(3, listed)[1]
    assert list(best) == [f"{i:03b}" for i in np.argsort(-chances[1])[:3]]
    assert_same(list(best.values()), np.sort(chances[1])[:-4:-1])
    shots = q.sample(20_000, listed, seed=1)
    assert abs(np.bincount(shots[1]) / 20_000 - chances[1]).max() < 0.015
    assert q.counts(20_000, listed, seed=1)[1] == {f"{i:03b}": n for i, n in enumerate(np.bincount(shots[1]))}
    products = psi @ state(seed=3).conj()
    assert_same(Register(state(seed=3), device=device).inner(q), abs(products) ** 2 if density else products)
    assert_same(q.expect(COMPLEX_TERMS), np.einsum("bi,ij,bj->b", psi.conj(), matrix_of(COMPLEX_TERMS), psi).real)
    assert_same(q.expect("Y0 Z3"), q.expect(PauliSum("ZIIY")))


def test_projection_measurement_and_reset(device):
    def collapsed(outcome):
        kept = state() * (index_in([4, 1]) == outcome)
        return kept / np.linalg.norm(kept)

    assert_same(Register(state(), device=device).project([4, 1], "01"), collapsed(1))
    for seed in range(8):
        q = Register(state(), seed=seed, device=device)
        outcome = q.measure([4, 1])
        assert type(outcome) is int
        assert_same(q, collapsed(outcome))
        assert_same(q.reset([4, 1]).probability([1, 4], 0), 1)


def test_a_projection_that_fails_late_is_named(device):
    q = Register(3, device=device).h(0).project([2, 1], 1).x(1)
    with refused("project.*probability zero"):
        q.probabilities()
    assert_same(q.probabilities([1]), [0, 1])
    with refused("project.*probability zero"):
        Register(3, device=device).project(0, 1).__dlpack__()


def test_seeds_repeat_and_their_absence_does_not(device):
    def draws(q):
        return [q.sample(40).tolist(), q.sample(40).tolist(), q.measure().tolist()]

    q, twin, other = (Register(N, batch=20, seed=seed, device=device).set_plus() for seed in (7, 7, 8))
    first = draws(q)
    assert first == draws(twin) and first[0] != first[1]
    assert all(a != b for a, b in zip(first, draws(other), strict=True))
    q.seed = 7
    assert draws(q.set_plus()) == first
    assert Register(1).seed != Register(1).seed
