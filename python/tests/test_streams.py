"""Order on the caller's streams, and functions recorded in graphs. All need a GPU."""

import numpy as np
import pytest
from libraries import assert_close, chain, definite, expm, load, random

import ritz

N = 200


def on_new_stream(lib):
    cuda = lib.xp.cuda
    return cuda.Stream(non_blocking=True) if lib.name == "cupy" else cuda.stream(cuda.Stream())


def arriving_late(lib, x):
    """A copy that holds NaN for some milliseconds, so anything out of order with the current stream reads that."""
    late, ballast = x * np.nan, lib.xp.broadcast_to(x.reshape(-1)[:1], (1 << 25,)) * 0
    for _ in range(30):
        ballast += 1
    late[...] = x
    return late


def test_work_follows_the_current_stream(streaming_lib):
    lib, a, b = streaming_lib, definite(N), random(N)
    matrix, vector, A = lib(a), lib(b), ritz.Operator(lib(a))
    lib.host(vector)
    for operator in [A, matrix, lambda x: arriving_late(lib, matrix @ x)] * 2:
        with on_new_stream(lib):
            assert_close(lib.host(ritz.linsolve(operator, arriving_late(lib, vector)).x), np.linalg.solve(a, b))
            assert_close(lib.host(1 * ritz.exponentiate(operator, -0.01, vector).y), expm(-0.01 * a) @ b)
    with on_new_stream(lib):
        assert_close(lib.host(1 * (A @ arriving_late(lib, vector))), a @ b)
        assert_close(lib.host(ritz.eigsolve(arriving_late(lib, matrix)).values), np.linalg.eigvalsh(a)[:1])


def test_two_libraries_on_streams_of_their_own():
    cupy, torch, a, b = load("cupy-cuda"), load("torch-cuda"), definite(N), random(N)
    with on_new_stream(cupy), on_new_stream(torch):
        matrix = cupy(a)
        function = ritz.Operator(lambda x: arriving_late(cupy, matrix @ x), like=cupy(b))
        for operator in arriving_late(cupy, matrix), function:
            assert_close(torch.host(ritz.linsolve(operator, arriving_late(torch, torch(b))).x), np.linalg.solve(a, b))


def test_a_jax_array_that_is_still_being_computed():
    lib = load("jax-cuda")
    slow = lib.jax.jit(lambda x: lib.jax.lax.fori_loop(0, 2000, lambda _, y: y + 1, x))
    x = ritz.linsolve(lambda v: 2 * v, slow(lib(np.zeros(1 << 20)))).x
    assert_close(lib.host(x), np.full(1 << 20, 1000.0))


class Stencil:
    """chain(N) + shift I, with temporaries."""

    def __init__(self, lib):
        self.calls, self.shift, self.lib = 0, 0.01, lib

    def __call__(self, x, out=None):
        self.calls += 1
        y = (2 + self.shift) * x
        y[1:] -= x[:-1]
        y[:-1] -= x[1:]
        if out is None:
            return y
        out[...] = y


@pytest.mark.parametrize("inplace", [False, True])
def test_python_leaves_the_loop_of_a_capturable_function(streaming_lib, inplace):
    lib, f = streaming_lib, Stencil(streaming_lib)
    A = ritz.Operator(f, like=lib(np.zeros(N)), hermitian=True, capturable=True, inplace=inplace)
    for seed, shift in enumerate([0.01, 0.01, 0.01, 0.02, 0.02]):
        if shift != f.shift:
            f.shift = shift
            A.changed()
        f.calls, b = 0, random(N, seed=seed)
        bystanders = [lib(np.full(N, 7.0)) for _ in range(20)]  # they take any memory that the graphs gave up
        result = ritz.linsolve(A, lib(b), method="cg")
        assert_close(lib.host(result.x), np.linalg.solve(chain(N) + shift * np.eye(N), b))
        assert f.calls < result.iterations / 3
        assert all((lib.host(x) == 7).all() for x in bystanders)
        (lib.xp.get_default_memory_pool().free_all_blocks if lib.name == "cupy" else lib.xp.cuda.empty_cache)()


def test_a_capturable_function_on_a_list_may_apply_operators(streaming_lib):
    lib, blocks = streaming_lib, [definite(50, seed=seed) for seed in range(3)]
    parts = [ritz.Operator(lib(block)) for block in blocks]
    like = [lib(np.zeros(50))] * 3
    A = ritz.Operator(lambda x: [P @ v for P, v in zip(parts, x, strict=True)], like=like, capturable=True)
    A.context.reset_profile()
    for seed in range(5):
        values = lib.host(ritz.eigsolve(A, seed=seed).values)
        assert_close(values[0], min(np.linalg.eigvalsh(block)[0] for block in blocks))
    assert A.context.profile()["graph_replays"] > 0


def test_a_function_that_waits_cannot_be_recorded_and_harms_nothing(streaming_lib):
    lib, b = streaming_lib, streaming_lib(random(N))
    f = Stencil(lib)
    A = ritz.Operator(lambda x: f(x) + 0 * float(x[0]), like=b, hermitian=True, capturable=True)
    with pytest.raises(Exception, match="captur"):
        ritz.linsolve(A, b, method="cg")
    assert ritz.linsolve(f, b, method="cg").status == "ok"
