"""Each solver against dense NumPy, for every library and scalar type."""

import numpy as np
import pytest
from libraries import TYPES, assert_close, chain, definite, expm, general, random

import ritz

N = 40
every_type = pytest.mark.parametrize("dtype", TYPES)


@every_type
def test_hermitian_pairs_come_in_the_callers_kind_and_type(lib, dtype):
    a = definite(N, dtype)
    result = ritz.eigsolve(lib(a), 3)
    values, vectors = map(lib.host, result)
    assert (values.dtype, vectors.dtype, result.device) == (np.finfo(dtype).dtype, dtype, lib.device)
    assert_close(values, np.linalg.eigvalsh(a)[:3], dtype)
    assert_close(a @ vectors, vectors * values, dtype)


@every_type
def test_general_pairs_come_with_left_and_schur_vectors(lib, dtype):
    a = general(N, dtype)
    result = ritz.eigsolve(lib(a), 3, "largest_magnitude", left=True, schur=True)
    values, x, y = lib.host(result.values), lib.host(result.vectors), lib.host(result.left_vectors)
    q, r = lib.host(result.schur_vectors), lib.host(result.schur_form)
    assert_close(abs(values), np.sort(abs(np.linalg.eigvals(a)))[:-4:-1], dtype)
    assert_close(a @ x, x * values, dtype)
    assert_close(y.conj().T @ a, values[:, None] * y.conj().T, dtype)
    assert q.dtype == r.dtype == dtype
    assert_close(a @ q, q @ r, dtype)


@pytest.mark.parametrize("how", ["factors", "inner", "function"])
def test_values_near_a_target_of_a_pencil(lib, how):
    a, b, target = definite(N), np.diag(np.linspace(1, 2, N)), 17.1
    inverse = lib(np.linalg.inv(a - target * b))
    options = {"factors": {}, "inner": {"inner": {"method": "minres"}}, "function": {"inverse": lambda x: inverse @ x}}
    values, _ = ritz.eigsolve(lib(a), 2, target=target, mass=lib(b), **options[how])
    exact = np.linalg.eigvals(np.linalg.solve(b, a)).real
    assert_close(lib.host(values), exact[np.argsort(abs(exact - target))[:2]])


def test_a_complex_target_on_a_real_matrix():
    a = random((N, N))
    exact = np.linalg.eigvals(a)
    result = ritz.eigsolve(a, 1, target=1 + 2j, schur=True)
    assert_close(result.values[0], exact[np.argmin(abs(exact - 1 - 2j))])
    assert_close(a @ result.schur_vectors, result.schur_vectors @ result.schur_form)


def test_values_alone():
    result = ritz.eigsolve(chain(N), 2, vectors=False)
    assert result.vectors is None
    assert_close(result.values, np.linalg.eigvalsh(chain(N))[:2])


@every_type
@pytest.mark.parametrize("method", ["auto", "cg", "minres", "bicgstab", "gmres", "lsmr", "block-cg"])
def test_linear_systems(lib, dtype, method):
    a, b = definite(N, dtype), random((N, 3), dtype)
    result = ritz.linsolve(lib(a), lib(b), method=method)
    assert result.method == ("minres" if method == "auto" else method)
    assert lib.host(result.x).dtype == dtype
    assert_close(lib.host(result.x), np.linalg.solve(a, b), dtype)
    assert result.residuals.shape == (3,) and result.residuals.max() == result.residual


@pytest.mark.parametrize("shape", [(N,), (N, 1), (N, 2)])
def test_least_squares(lib, shape):
    a, b = random((N, 7)), random(shape, seed=3)
    assert_close(lib.host(ritz.linsolve(lib(a), lib(b)).x), np.linalg.lstsq(a, b, rcond=None)[0])


@pytest.mark.parametrize("shape", [(N,), (N, 2)])
def test_many_shifts_add_a_first_axis(lib, shape):
    a, b, shifts = definite(N), random(shape), [3, 0, 0.5]
    x = lib.host(ritz.linsolve(lib(a), lib(b), shifts=shifts).x)
    assert_close(x, np.array([np.linalg.solve(a + s * np.eye(N), b) for s in shifts]))


def test_a_start_is_used_and_left_unchanged(lib):
    a, b = definite(N), random(N)
    near = np.linalg.solve(a, b) * (1 + 1e-7)
    start = lib(near)
    assert ritz.linsolve(lib(a), lib(b), start).iterations < ritz.linsolve(lib(a), lib(b)).iterations / 3
    assert np.array_equal(lib.host(start), near)


def test_the_options_of_a_linear_solve_take_effect():
    a, b = chain(200), random(200)
    plain = ritz.linsolve(a, b, positive_definite=True)
    low_modes = np.linalg.eigh(a)[1][:, :20]
    assert plain.method == "cg"
    assert ritz.linsolve(a, b, method="cg", deflation=low_modes).iterations < 0.7 * plain.iterations
    assert ritz.linsolve(a, b, method="cg", preconditioner=ritz.ilu(a)).iterations <= 2
    assert_close(ritz.linsolve(a, b, shift=1j).x, np.linalg.solve(a + 1j * np.eye(200), b))
    assert_close(ritz.linsolve(a, b, damping=2).x, np.linalg.solve(a @ a + 4 * np.eye(200), a @ b))


def test_mixed_precision_hands_a_function_both_precisions():
    a, b, seen = definite(N), random(N), set()
    result = ritz.linsolve(lambda x: seen.add(x.dtype.name) or a @ x, b, method="cg", mixed_precision=True, rtol=1e-12)
    assert seen == {"float32", "float64"}
    assert np.linalg.norm(b - a @ result.x) <= 1e-12 * np.linalg.norm(b)


@every_type
@pytest.mark.parametrize("t", [-0.1, -0.3j])
def test_exponentials(lib, dtype, t):
    a, v = definite(N, dtype), random(N, dtype)
    y = lib.host(ritz.exponentiate(lib(a), t, lib(v)).y)
    assert y.dtype == np.result_type(dtype, t)
    assert_close(y, expm(t * a) @ v, dtype)


@pytest.mark.parametrize("shape", [(N,), (N, 2)])
def test_many_times_add_a_first_axis(lib, shape):
    a, v, times = general(N), random(shape), np.array([-0.2, 0, -0.1])
    y = lib.host(ritz.exponentiate(lib(a), lib(times), lib(v)).y)
    assert_close(y, np.array([expm(t * a) @ v for t in times]))


def test_phi_functions_and_their_sum():
    a, v, w, t = definite(N), random(N), random(N, seed=5), -0.1
    phi_1 = np.linalg.solve(t * a, expm(t * a) - np.eye(N))
    assert_close(ritz.exponentiate(a, t, w, phi=1).y, phi_1 @ w)
    for operator in a, lambda x: a @ x:
        assert_close(ritz.exponentiate_sum(operator, t, [v, w]).y, expm(t * a) @ v + t * phi_1 @ w)
        assert_close(ritz.exponentiate_sum(operator, t, [v]).y, expm(t * a) @ v)


@every_type
@pytest.mark.parametrize("shape", [(N, 25), (25, N)])
def test_singular_triplets(lib, dtype, shape):
    a = random(shape, dtype)
    s, u, v = map(lib.host, ritz.svdsolve(lib(a), 3))
    assert_close(s, np.linalg.svd(a)[1][:3], dtype)
    assert_close(a @ v, u * s, dtype)
    assert_close(lib.host(ritz.svdsolve(lib(a), 1, "smallest").values), np.linalg.svd(a)[1][-1:], dtype)


@every_type
def test_lobpcg_from_a_count_and_from_vectors(lib, dtype):
    a = definite(100, dtype)
    cold = ritz.lobpcg(lib(a), 4, preconditioner=ritz.jacobi(lib(a)))
    warm = ritz.lobpcg(lib(a), cold.vectors, trust_start=True)
    for values, vectors in map(lib.host, cold), map(lib.host, warm):
        assert_close(values, np.linalg.eigvalsh(a)[:4], dtype)
        assert_close(a @ vectors, vectors * values, dtype)
    assert warm.iterations < cold.iterations / 2


def test_lobpcg_with_constraints_and_a_function_on_blocks(lib):
    a = definite(100)
    exact, vectors = np.linalg.eigh(a)
    on_device = lib(a)
    result = ritz.lobpcg(lambda x: on_device @ x, lib(random((100, 2))), constraints=lib(vectors[:, :3]), block=True)
    assert_close(lib.host(result.values), exact[3:5])


def test_the_same_seed_gives_the_same_bits(lib):
    a = lib(definite(N))
    first, again, other = (lib.host(ritz.eigsolve(a, 2, seed=seed).vectors) for seed in (7, 7, 8))
    assert np.array_equal(first, again) and not np.array_equal(first, other)
