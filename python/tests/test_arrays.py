"""Layouts, types and structures of vectors."""

from collections import namedtuple

import numpy as np
import pytest
from libraries import assert_close, definite, expm, general, load, need_gpu, random

import ritz

N = 24


def read_only(a):
    a = a.copy()
    a.flags.writeable = False
    return a


def misaligned(a):
    shifted = np.empty(a.nbytes + 1, np.uint8)[1:].view(a.dtype).reshape(a.shape)
    shifted[...] = a
    return shifted


def in_a_record(a):
    records = np.zeros(a.shape, [("flag", "u1"), ("value", a.dtype)])
    records["value"] = a
    return records["value"]


NUMPY_FORMS = [
    read_only,
    misaligned,
    in_a_record,
    np.asfortranarray,
    np.ndarray.tolist,
    np.ma.masked_array,
    lambda a: a.astype(a.dtype.newbyteorder()),
    lambda a: np.flip(np.flip(a).copy()),
]


@pytest.mark.parametrize("form", NUMPY_FORMS)
@pytest.mark.parametrize("shape", [(N,), (N, 3)])
def test_numpy_arrays_in_any_form(form, shape):
    a, b = general(N, complex), random(shape)
    assert_close(ritz.linsolve(form(a), form(b)).x, np.linalg.solve(a, b))
    assert_close(ritz.Operator(form(a)) @ form(b), a @ b)
    assert_close(ritz.linsolve(lambda x: form(a @ x), b).x, np.linalg.solve(a, b))


def test_strided_transposed_and_broadcast_arrays(lib):
    a, b = general(N), random((N, 3))
    wide = np.zeros((2 * N, 3 * N))
    wide[::2, ::3] = a
    padded = np.pad(b.T, ((0, 0), (1, 2)))
    expected = np.linalg.solve(a, b)
    for matrix in lib(wide)[::2, ::3], lib(a.T.copy()).T, lib(np.pad(a, 1))[1:-1, 1:-1]:
        assert_close(lib.host(ritz.linsolve(matrix, lib(padded)[:, 1:-2].T).x), expected)
        assert_close(lib.host(ritz.linsolve(matrix, lib(b)[:, 1]).x), expected[:, 1])
    same = lib.xp.broadcast_to(lib(b[:, :1]), (N, 2))
    assert_close(lib.host(ritz.linsolve(lib(a), same).x), expected[:, [0, 0]])


@pytest.mark.parametrize(
    ("matrix", "vector", "result"),
    [
        ("int64", "int32", "float64"),
        ("int32", "float32", "float32"),
        ("float32", "bool", "float32"),
        ("float16", "float16", "float32"),
        ("float32", "float64", "float64"),
        ("float64", "complex64", "complex128"),
        ("complex64", "int64", "complex64"),
        ("complex128", "float64", "complex128"),
    ],
)
def test_types_are_promoted(lib, matrix, vector, result):
    a = (4 * general(N, complex if "complex" in matrix else float)).astype(matrix)
    b = (4 * random(N, complex if "complex" in vector else float)).astype(vector)
    x = lib.host(ritz.linsolve(lib(a), lib(b)).x)
    assert x.dtype == result
    assert_close(x, np.linalg.solve(a.astype(complex), b.astype(complex)), result)


def test_a_complex_function_makes_a_real_problem_complex(lib):
    a, v = definite(N, complex), random(N)
    matrix = lib(a)

    def f(x):
        return matrix @ (x + 0j)

    assert_close(lib.host(ritz.linsolve(f, lib(v)).x), np.linalg.solve(a, v))
    assert_close(lib.host(ritz.exponentiate(f, -0.1, lib(v)).y), expm(-0.1 * a) @ v)
    assert_close(lib.host(ritz.eigsolve(f, like=lib(v), hermitian=True).values), np.linalg.eigvalsh(a)[:1])
    assert ritz.Operator(f, like=lib(v)).dtype == complex


def test_lazy_flags_of_tensors_are_honoured():
    torch = pytest.importorskip("torch")
    a, b = general(N, complex), random(N, complex)
    A, B = torch.tensor(a, requires_grad=True), torch.tensor(b, requires_grad=True)
    assert_close(ritz.linsolve(A.conj(), B.conj()).x.numpy(), np.linalg.solve(a, b).conj())
    assert_close(ritz.linsolve(A.mH, B.conj().imag).x.numpy(), np.linalg.solve(a.conj().T, -b.imag))
    assert_close(ritz.linsolve(lambda x: (A @ x.conj()).conj(), B).x.numpy(), np.linalg.solve(a.conj(), b))


def test_a_hessian_by_autograd_is_an_operator():
    torch = pytest.importorskip("torch")
    a = torch.tensor(definite(N))
    point = torch.zeros(N, dtype=a.dtype, requires_grad=True)
    (gradient,) = torch.autograd.grad(point @ a @ point / 2, point, create_graph=True)
    result = ritz.eigsolve(lambda x: torch.autograd.grad(gradient, point, x, retain_graph=True)[0], like=point)
    assert_close(result.values.numpy(), np.linalg.eigvalsh(a)[:1])


def test_jax_in_single_precision_and_under_jit():
    jax = load("jax-cpu").jax
    with jax.enable_x64(False):
        a, b = jax.numpy.asarray(definite(N)), jax.numpy.arange(N)
        assert_close(np.asarray(ritz.linsolve(a, b).x), np.linalg.solve(a, b), np.float32)
        with pytest.raises(ritz.InvalidArgument, match="jax_enable_x64"):
            ritz.linsolve(definite(N), b)
        with pytest.raises(TypeError, match=r"jax\.jit"):
            jax.jit(lambda x: ritz.linsolve(a, x).x)(b)


def test_arrays_of_the_right_layout_are_not_copied(lib):
    a, b = lib(definite(500)), lib(random((2, 500))).T
    with ritz.Context(lib.device) as context:
        ritz.linsolve(a, b, method="cg")
    profile = context.profile()
    assert profile["launches"] > 0
    assert profile["peak_memory"] < 500 * 500 * 8 / 2 and profile["bytes_to_device"] < b.nbytes


Pair = namedtuple("Pair", "up down")
NESTS = {
    "tensor": lambda x: x.reshape(2, 3, 4),
    "list": lambda x: [x[:4], x[4:].reshape(4, 5)],
    "tuple": lambda x: (x[:23], x[23:].reshape(())),
    "named": lambda x: Pair(x[:0], x),
    "dict": lambda x: {"b": x[:10], "a": [x[10:12], {3: x[12:].reshape(3, 4)}]},
}


def leaves_of(vector):
    if isinstance(vector, dict | list | tuple):
        parts = vector.values() if isinstance(vector, dict) else vector
        return [leaf for part in parts for leaf in leaves_of(part)]
    return [vector]


@pytest.mark.parametrize("name", NESTS)
def test_a_function_sees_the_structure_of_the_callers_vectors(lib, name):
    a, b, nest = definite(N), random(N), NESTS[name]
    matrix, given = lib(a), nest(lib(b))

    def flat(vector):
        assert type(vector) is type(given)
        assert [leaf.shape for leaf in leaves_of(vector)] == [leaf.shape for leaf in leaves_of(given)]
        return lib.xp.concatenate([leaf.reshape(-1) for leaf in leaves_of(vector)])

    def f(x):
        return nest(matrix @ flat(x))

    exact = np.linalg.eigvalsh(a)
    for operator in f, matrix:
        assert_close(lib.host(flat(ritz.linsolve(operator, given).x)), np.linalg.solve(a, b))
        assert_close(lib.host(flat(ritz.exponentiate(operator, [0, -0.1], given).y[1])), expm(-0.1 * a) @ b)
        vectors = ritz.eigsolve(operator, 2, start=given, hermitian=True).vectors
        assert_close(a @ lib.host(flat(vectors[1])), exact[1] * lib.host(flat(vectors[1])))
        assert_close(lib.host(ritz.lobpcg(operator, vectors).values), exact[:2])
    both = ritz.linsolve(ritz.Operator(f, like=given), [given, nest(lib(2 * b))]).x
    assert_close(lib.host(flat(both[1])), 2 * np.linalg.solve(a, b))


def test_the_order_of_a_dicts_keys_does_not_matter():
    A = ritz.Operator(lambda x: {"b": 3 * x["b"], "a": 2 * x["a"]}, like={"a": np.zeros(2), "b": np.zeros(2)})
    x = ritz.linsolve(A, {"b": np.ones(2), "a": np.ones(2)}).x
    assert_close(np.concatenate([x["a"], x["b"]]), 1 / np.array([2, 2, 3, 3]))


def test_a_start_follows_the_keys_of_b():
    b, start = {"a": np.ones(2), "b": np.ones(2)}, {"b": np.full(2, 0.25), "a": np.full(2, 0.5)}
    assert ritz.linsolve(np.diag([2, 2, 4, 4]), b, start).iterations == 0


def test_a_nest_may_mix_types_and_libraries(lib):
    b = [lib(np.arange(3)), np.array([1j, 2], np.complex64), lib(np.ones(2))]
    x = ritz.linsolve(2 * np.eye(7), b).x
    assert_close(np.concatenate([lib.host(part) for part in x]), np.array([0, 1, 2, 1j, 2, 1, 1]) / 2)


def test_a_host_matrix_serves_vectors_of_any_library(lib):
    a, b = general(N), random((N, 2))
    result = ritz.linsolve(a, lib(b), preconditioner=lib(np.diag(1 / np.diag(a))))
    assert result.device == lib.device
    assert_close(lib.host(result.x), np.linalg.solve(a, b))


def test_host_arrays_go_to_a_gpu_only_when_asked():
    need_gpu()
    a, b = definite(N), random((3, N + 2))[:, :N].T
    assert ritz.linsolve(a, b).device == "cpu"
    for operator in a, ritz.Operator(lambda x: a @ x, shape=N, device="cuda"):
        result = ritz.linsolve(operator, b, b, device="cuda")
        assert result.device == "cuda:0"
        assert_close(result.x, np.linalg.solve(a, b))
    with ritz.Context("cuda"):
        values, vectors = result = ritz.eigsolve(a, 2)
    assert result.device == "cuda:0"
    assert_close(a @ vectors, vectors * values)


def test_gpu_arrays_are_refused_on_the_cpu(streaming_lib):
    b = streaming_lib(random(N))
    with pytest.raises(ritz.InvalidArgument, match="is on cuda:0, but the work runs on cpu"):
        ritz.linsolve(ritz.Operator(definite(N)), b)
    with pytest.raises(ValueError, match="on a GPU"):
        ritz.linsolve(lambda x: b, random(N))


def test_a_nest_may_start_with_a_number():
    x = ritz.linsolve(lambda v: [2 * v[0], 4 * v[1]], [1.0, np.ones(2)]).x
    assert_close(x[0], 0.5)
    assert_close(x[1], np.full(2, 0.25))
