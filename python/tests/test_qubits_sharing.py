"""Registers shared with arrays, streams and threads."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from libraries import load, need_gpu
from qubit_matrices import TERMS, N, PauliSum, Register, X, assert_same, embedded, mixed, phase, refused, state, u
from test_streams import arriving_late, on_new_stream

import ritz


def test_arrays_are_never_stale_and_keep_the_register_alive(mutable_lib):
    lib, flip = mutable_lib, embedded(X, [1])
    for share in (lambda q: q.amplitudes), lib.xp.from_dlpack:
        q = Register(lib(state())).x(1)
        tail = share(q)[4:]
        assert_same(lib.host(tail), (flip @ state())[4:])
        q.x(1)
        assert_same(lib.host(tail), state()[4:])
        tail *= 0
        assert_same(q.norm(), np.linalg.norm(state()[:4]))
        q.set_state(state())
        del q
        Register(lib(state())).set_plus().synchronize()  # it would take the same memory
        assert_same(lib.host(tail), state()[4:])
    rho = Register(lib(mixed()), density=True).p(1, 0)
    assert_same(lib.host(rho.amplitudes), embedded(phase(1), [0]) @ mixed() @ embedded(phase(-1), [0]))


def test_gates_are_queued_again_once_the_last_array_dies():
    context = ritz.Context("cpu")
    q = Register(N, device=context)

    def launches(q):
        context.reset_profile()
        q.h(0).cx(0, 1)
        return context.profile()["launches"]

    assert launches(q) == 0
    arrays = [np.asarray(q)[1:], q.__dlpack__(), np.from_dlpack(q)]
    while arrays:
        assert launches(q) > 0
        arrays.pop()
    copies = np.array(q), q.to_numpy(), np.from_dlpack(q, copy=True), ritz.exponentiate(PauliSum("Z4"), 1, q)
    assert launches(q) == 0
    del q, copies
    assert context.profile()["memory_in_use"] == 0


@pytest.mark.parametrize("dtype", [np.complex128, np.complex64])
def test_a_register_on_the_callers_array(mutable_lib, dtype):
    lib, gate = mutable_lib, embedded(u(1, 2, 3), [2])
    wide = lib(np.hstack([state(3), state(3)]).astype(dtype))
    q = Register.wrap(wide[:, : 1 << N]).u(1, 2, 3, 2)
    assert_same(lib.host(wide), np.hstack([state(3) @ gate.T, state(3)]), dtype)
    wide[1] *= 2
    del wide
    assert_same(q.norm(), [1, 2, 1], dtype)
    assert_same(lib.host(q.amplitudes), state(3) @ gate.T * [[1], [2], [1]], dtype)
    rho = lib(mixed().T.copy().astype(dtype)).T
    Register.wrap(rho, density=True).u(1, 2, 3, 2)
    assert_same(lib.host(rho), gate @ mixed() @ gate.conj().T, dtype)


def test_arrays_that_must_not_change_are_copied_but_not_wrapped(lib):
    array = lib(state())
    assert_same(Register(array).x(0), embedded(X, [0]) @ state())
    assert_same(lib.host(array), state())
    for fixed in {"jax": [array], "torch": [array.conj(), lib(state())]}.get(lib.name, []):
        with refused("copies it"):
            Register.wrap(fixed.requires_grad_() if lib.name == "torch" and not fixed.is_conj() else fixed)


def test_a_gpu_register_gives_numpy_only_copies():
    need_gpu()
    q = Register(state(), device="cuda")
    with refused("to_numpy"):
        q.amplitudes  # noqa: B018
    assert_same(np.asarray(q), state())
    assert_same(np.from_dlpack(q, device="cpu"), state())
    with refused("must be a copy"):
        np.asarray(q, copy=False)


def test_a_solver_reads_a_gpu_register_in_place():
    need_gpu()
    q, H = Register(16, device=ritz.Context("cuda")).h(0), PauliSum("X0", 16)
    q.context.reset_profile()
    assert_same(ritz.exponentiate(H, 1, q).y[:2], [np.e / 2**0.5] * 2, np.float32)
    assert q.context.profile()["bytes_to_device"] < 1 << 16


def test_angles_and_qubits_may_be_arrays(lib):
    angles, qubits = lib(np.array([0.3])), lib(np.array([2, 0]))
    found = Register(state()).p(angles[0], qubits[0]).x(qubits)
    assert_same(found, embedded(np.kron(X, X), [0, 2]) @ embedded(phase(0.3), [2]) @ state())


def test_gates_follow_the_current_stream(streaming_lib):
    lib, flipped = streaming_lib, embedded(X, [1]) @ state()
    psi, array = lib(state()), lib(np.zeros(1 << N, complex))
    exported, own = Register(N, device="cuda"), Register(N, like=psi)
    with on_new_stream(lib):
        shared = [(Register.wrap(array), array), (exported, lib.xp.from_dlpack(exported)), (own, own.amplitudes)]
    for q, x in shared * 2:
        with on_new_stream(lib):
            x[...] = arriving_late(lib, psi)
            q.x(1)
            assert_same(lib.host(1 * x), flipped)
            x[...] = arriving_late(lib, psi)
            assert_same(q.evolve("X1", np.pi / 2), -1j * flipped, np.float32)


def test_two_libraries_share_a_register_on_streams_of_their_own():
    cupy, torch = load("cupy-cuda"), load("torch-cuda")
    q = Register(24, device="cuda")
    with on_new_stream(cupy), on_new_stream(torch):
        a, b = cupy.xp.from_dlpack(q), torch.xp.from_dlpack(q)
        for (writer, x), (reader, y) in ((cupy, a), (torch, b)), ((torch, b), (cupy, a)):
            x[...] = 0
            x[:1] = arriving_late(writer, writer(np.ones(1, complex)))
            q.x(range(24))
            assert reader.host(1 * y[-1:]) == 1


def test_threads_share_a_context(device):
    """Small registers keep the GIL and large ones do not, while a solve runs and views die on another thread."""
    context, done = ritz.Context(device), threading.Event()

    def solve():
        while not done.is_set():
            ritz.eigsolve(PauliSum(TERMS), device=context)

    def flip(n):
        q = Register(n, device=context)
        for _ in range(31):
            view = q.x(0).cx(0, 1).cx(0, 1).__dlpack__()
            del view
        return q.read(1).item()

    with ThreadPoolExecutor(4) as pool:
        solving = pool.submit(solve)
        try:
            assert list(pool.map(flip, [2, 3, 16])) == [1, 1, 1]
        finally:
            done.set()
        solving.result()
    assert context.profile()["memory_in_use"] == 0
