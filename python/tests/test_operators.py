"""The kinds of operator, their combinations, and the preconditioners."""

import gc
import weakref

import numpy as np
import pytest
from libraries import TYPES, assert_close, chain, definite, general, load, random

import ritz

N = 30


def thinned(a):
    return a * (abs(np.subtract.outer(*map(np.arange, a.shape))) % 3 == 0)


@pytest.mark.parametrize("dtype", TYPES)
def test_sparse_matrices(lib, dtype):
    a, b = thinned(definite(N, dtype)), random((N, 2), dtype)
    for A in lib.sparse(a), ritz.Operator(lib.sparse(a)):
        assert_close(lib.host(ritz.linsolve(A, lib(b)).x), np.linalg.solve(a, b), dtype)
        assert_close(lib.host(ritz.eigsolve(A, 2).values), np.linalg.eigvalsh(a)[:2], dtype)
        assert_close(lib.host(ritz.svdsolve(A).values), np.linalg.svd(a)[1][:1], dtype)


@pytest.mark.parametrize("format", ["csr", "csc", "coo", "dia", "lil", "dok", "bsr"])
@pytest.mark.parametrize("family", ["array", "matrix"])
def test_every_format_of_scipy(format, family):
    a, b = np.round(thinned(4 * general(N))).astype(int), random(N)
    A = getattr(pytest.importorskip("scipy.sparse"), f"{format}_{family}")(a)
    assert_close(ritz.linsolve(A, b).x, np.linalg.solve(a, b))


@pytest.mark.parametrize("name", ["torch-cpu", "torch-cuda"])
def test_every_layout_of_torch(name):
    lib = load(name)
    a, b = thinned(general(N, complex)), random(N)
    dense = lib(a)
    for A in dense.to_sparse_coo(), dense.to_sparse_csc(), dense.to_sparse_bsr(2), dense.conj().to_sparse_coo().conj():
        assert_close(lib.host(ritz.linsolve(A, lib(b)).x), np.linalg.solve(a, b))


def test_a_sparse_matrix_with_repeats_mixed_indices_and_no_entries():
    sparse = pytest.importorskip("scipy.sparse")
    A = sparse.csr_array(([1.0, 2, 3, 4], [1, 0, 1, 1], [0, 3, 4]), shape=(2, 2))
    A.indptr = A.indptr.astype(np.int32)
    A.indices = A.indices.astype(np.int64)
    assert_close(ritz.linsolve(A, [6, 4]).x, np.ones(2))
    assert np.array_equal(ritz.exponentiate(sparse.csr_array((3, 3)), 1, np.ones(3)).y, np.ones(3))
    A.indptr[-1] = 9
    with pytest.raises(ritz.InvalidArgument, match="malformed"):
        ritz.linsolve(A, [6, 4])


@pytest.mark.parametrize(("name", "module"), [("numpy-cpu", "scipy"), ("cupy-cuda", "cupyx.scipy")])
def test_linear_operators(name, module):
    lib, linalg = load(name), pytest.importorskip(f"{module}.sparse.linalg")
    d, b = np.arange(1.0, N + 1), random((N, 2), complex)
    diagonal = lib(d)

    def real_and_flat(x):
        assert x.shape == (N,) and x.dtype == float
        return diagonal * x

    A = linalg.LinearOperator((N, N), real_and_flat, real_and_flat, dtype=float)
    assert_close(lib.host(ritz.linsolve(A, lib(b)).x), b / d[:, None])
    assert_close(lib.host(ritz.eigsolve(A, 2, hermitian=True).values), d[:2])
    assert_close(lib.host(ritz.svdsolve(A).values), d[-1:])
    assert_close(lib.host(ritz.lobpcg(linalg.aslinearoperator(lib(np.diag(d))), 2, block=True).values), d[:2])


def test_an_operator_is_a_copy(mutable_lib):
    a, x = general(N), random(N)
    matrix = mutable_lib(a)
    A = ritz.Operator(matrix)
    matrix *= 0
    assert (A.shape, A.dtype, A.hermitian) == ((N, N), float, False)
    assert repr(A) == f"<ritz.Operator: 30 x 30, float64, on {mutable_lib.device}>"
    assert_close(mutable_lib.host(A @ mutable_lib(x)), a @ x)


def test_combinations(lib):
    a, b, c, x = general(N), definite(N, complex), random((N, 7)), random((7, 2))
    on_device = lib(b)
    A, C = ritz.Operator(lib(a)), ritz.Operator(lib(c))
    B = ritz.Operator(lambda v: on_device @ v, like=lib(b[0]), hermitian=True)
    combined = -(np.float64(2) * A.H - B / 4 + lib(a)).shift(1j) @ (C * 3j)
    del A, B, C
    gc.collect()
    expected = -(2 * a.T - b / 4 + a + 1j * np.eye(N)) @ (3j * c)
    assert_close(lib.host(combined(lib(x))), expected @ x)
    assert_close(lib.host(ritz.svdsolve(combined).values), np.linalg.svd(expected)[1][:1])


def test_a_block_diagonal_takes_a_list_of_arrays(lib):
    blocks, b = [definite(4), general(6)], [random(4), random(6)]
    x = ritz.linsolve(ritz.block_diagonal(*map(lib, blocks)), [lib(part) for part in b]).x
    for block, part, found in zip(blocks, b, x, strict=True):
        assert_close(lib.host(found), np.linalg.solve(block, part))


def test_a_rectangular_function_with_its_adjoint(lib):
    a = random((N, 6), complex)
    matrix = lib(a)
    A = ritz.Operator(
        lambda x: matrix @ x.reshape(-1),
        adjoint=lambda y: (matrix.conj().T @ y).reshape(2, 3),
        like=lib(np.zeros((2, 3), complex)),
        shape=(N, 6),
    )
    s, u, v = ritz.svdsolve(A, 2)
    assert_close(a @ lib.host(v[1]).reshape(-1), lib.host(s)[1] * lib.host(u)[:, 1])
    assert_close(lib.host(ritz.linsolve(A, lib(a[:, 0])).x), np.eye(6)[0].reshape(2, 3))


@pytest.mark.parametrize(
    "make",
    [ritz.jacobi, ritz.ilu, ritz.inverse, lambda A: ritz.block_jacobi(A, 4), lambda A: ritz.chebyshev(A, 8)],
)
def test_preconditioners_save_iterations(lib, make):
    a, b = definite(100), lib(random(100))
    plain, helped = (ritz.linsolve(lib(a), b, method="cg", preconditioner=M) for M in (None, make(lib(a))))
    assert helped.iterations < 0.6 * plain.iterations
    assert_close(lib.host(helped.x), lib.host(plain.x))


def test_a_function_may_change_and_keep_its_argument(mutable_lib):
    kept, b = [], random(N)

    def double(x):
        kept.append((x, mutable_lib.host(x).copy()))
        x *= 2
        return x

    assert_close(mutable_lib.host(ritz.linsolve(double, mutable_lib(b)).x), b / 2)
    assert kept and all(np.array_equal(mutable_lib.host(x), 2 * before) for x, before in kept)


@pytest.mark.parametrize("block", [False, True])
def test_a_function_in_place(mutable_lib, block):
    lib, a, b = mutable_lib, definite(N), random((N, 3))
    matrix = lib(a)

    def multiply(x, out):
        assert x.ndim == 1 + block
        out[...] = matrix @ x

    A = ritz.Operator(multiply, like=lib(b[:, 0]), hermitian=True, inplace=True, block=block)
    assert_close(lib.host(ritz.linsolve(A, lib(b)).x), np.linalg.solve(a, b))
    assert_close(lib.host(ritz.eigsolve(A, 2).values), np.linalg.eigvalsh(a)[:2])


def test_a_function_may_call_ritz(lib):
    a = definite(N)
    A = ritz.Operator(lib(a))
    like = lib(np.zeros(N))
    result = ritz.eigsolve(lambda x: ritz.linsolve(A, x, rtol=1e-13).x, 1, "largest", like=like, hermitian=True)
    assert_close(lib.host(result.values), 1 / np.linalg.eigvalsh(a)[:1])


def test_declaring_symmetry_for_one_call_leaves_the_operator_alone():
    A = ritz.Operator(lambda x: chain(N) @ x, shape=N)
    assert ritz.eigsolve(A, hermitian=True).values.dtype == float
    assert ritz.eigsolve(A).values.dtype == complex


def test_an_operator_in_a_cycle_is_collected():
    class Model:
        def __init__(self):
            self.H = ritz.Operator(self.apply, shape=N)

        def apply(self, x):
            return 2 * x

    model = weakref.ref(Model())
    gc.collect()
    assert model() is None


def test_solves_leave_no_memory_behind(lib):
    a, b = lib(general(N)), lib(random(N))
    with ritz.Context(lib.device) as context:
        gc.disable()
        try:
            ritz.linsolve(a, b, method="lsmr", preconditioner=ritz.jacobi(a))
            ritz.eigsolve(lambda x: a @ x, start=b)
            with pytest.raises(ZeroDivisionError):
                ritz.linsolve(a, b, preconditioner=lambda x: 1 / 0)
        finally:
            gc.enable()
    assert context.profile()["memory_in_use"] == 0 < context.profile()["peak_memory"]


def test_reading_a_file(tmp_path):
    np.save(tmp_path / "a.npy", definite(N))
    A = ritz.read(tmp_path / "a.npy", single=True)
    assert A.dtype == np.float32 and A.hermitian
    assert_close(ritz.eigsolve(A).values, np.linalg.eigvalsh(definite(N))[:1], np.float32)
    with pytest.raises(OSError, match=r"missing\.mtx"):
        ritz.read(tmp_path / "missing.mtx")


def test_operators_sum_like_numbers():
    a, b, x = general(N), definite(N), random(N)
    assert_close(sum([ritz.Operator(a), ritz.Operator(b)]) @ x, (a + b) @ x)


def weighted(v):
    return {"up": 2 * v["up"], "down": 3 * v["down"]}


@pytest.mark.parametrize(
    "combine",
    [
        lambda A, B, v: A + B,
        lambda A, B, v: A @ B,
        lambda A, B, v: ritz.eigsolve(A, mass=B),
        lambda A, B, v: ritz.lobpcg(weighted, 1, like=v, mass=B),
        lambda A, B, v: ritz.linsolve(weighted, v, preconditioner=B),
    ],
)
def test_operators_that_order_their_keys_differently_do_not_meet(combine):
    v = {"up": np.ones(4), "down": np.ones(4)}
    A, same, other = (ritz.Operator(weighted, like=like, hermitian=True) for like in (v, v, dict(reversed(v.items()))))
    combine(A, same, v)
    with pytest.raises(ritz.InvalidArgument, match="key order"):
        combine(A, other, v)
