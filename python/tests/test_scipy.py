"""ritz.scipy as a module, and its svds, lobpcg and expm_multiply against dense answers and against SciPy."""

import inspect
from pathlib import Path

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse as sp
import scipy.sparse.linalg as theirs
from numpy.testing import assert_allclose
from scipy_suite import DIFFERENCES, NAMES

import ritz.scipy as ours

pytest.importorskip("scipy", "1.17", reason="the comparisons pass rng to SciPy")
pytestmark = pytest.mark.filterwarnings("error")
FORMS = [np.asarray, sp.csc_array, theirs.aslinearoperator]
N = 60
STIFF = np.diag(np.arange(1.0, N + 1)) + np.eye(N, k=1) / 3 + np.eye(N, k=-1) / 3


def random(shape, dtype=float):
    rng = np.random.default_rng(0)
    a = rng.standard_normal(shape)
    return (a + 1j * rng.standard_normal(shape) if np.dtype(dtype).kind == "c" else a).astype(dtype)


@pytest.mark.parametrize("name", NAMES)
def test_signatures_are_scipys(name):
    def outline(module):
        return [(p.name, p.kind, p.default) for p in inspect.signature(getattr(module, name)).parameters.values()]

    assert outline(ours) == outline(theirs)
    assert getattr(ours, name).__module__.startswith("ritz.scipy")


def test_every_other_name_is_scipys_own():
    assert sorted(ours.__all__) == sorted(theirs.__all__)
    assert all(getattr(ours, name) is getattr(theirs, name) for name in theirs.__all__ if name not in NAMES)


@pytest.mark.parametrize("shape", [(N, 40), (40, N)])
@pytest.mark.parametrize("which", ["LM", "SM"])
@pytest.mark.parametrize("dtype", [np.float32, np.complex128])
@pytest.mark.parametrize("form", FORMS)
def test_svds_gives_ascending_triplets(shape, which, dtype, form):
    a = random(shape, dtype)
    u, s, vh = ours.svds(form(a), 3, which=which, v0=np.ones(40))
    exact, tolerance = scipy.linalg.svdvals(a)[::-1], 2000 * np.finfo(dtype).eps
    assert (u.dtype, s.dtype, vh.dtype) == (dtype, exact.dtype, dtype)
    assert_allclose(s, exact[-3:] if which == "LM" else exact[:3], rtol=tolerance)
    assert_allclose(u.conj().T @ a, s[:, None] * vh, atol=tolerance)


def test_svds_returns_the_vectors_asked_for():
    a = random((N, 40))
    assert_allclose(ours.svds(a, return_singular_vectors=False), theirs.svds(a, return_singular_vectors=False))
    assert ours.svds(a, return_singular_vectors="u", random_state=np.random.RandomState(0))[2] is None
    assert ours.svds(a, return_singular_vectors="vh", solver="propack", v0=np.ones(N))[0] is None


@pytest.mark.parametrize("largest", [False, True])
@pytest.mark.parametrize("form", [*FORMS, lambda a: lambda x: a @ x])
@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_lobpcg_meets_scipys_tolerance_under_constraints(largest, form, scale):
    mass = scale * np.diag(np.linspace(1, 2, N))
    exact, basis = scipy.linalg.eigh(scale * STIFF, mass)
    exact, basis = (exact[::-1], basis[:, ::-1]) if largest else (exact, basis)
    tol, jacobi = 1e-7 * scale**0.5, None if largest else form(np.diag(1 / np.diag(STIFF)))
    values, x = ours.lobpcg(form(scale * STIFF), random((N, 3)), form(mass), jacobi, basis[:, :2], tol, 300, largest)
    assert_allclose(values, exact[2:5])
    assert_allclose(x.T @ mass @ x, np.eye(3), atol=1e-12)
    assert np.linalg.norm(scale * STIFF @ x - mass @ x * values, axis=0).max() <= 1.5 * tol


def test_lobpcg_warns_at_its_limit_and_gives_scipys_history():
    request = {"maxiter": 4, "retLambdaHistory": True, "retResidualNormsHistory": True}
    with pytest.warns(UserWarning, match="Exited at iteration"):
        values, _, lambdas, residuals = ours.lobpcg(STIFF, random((N, 3)), **request)
    with pytest.warns(UserWarning):
        expected = theirs.lobpcg(STIFF, random((N, 3)), **request)
    assert_allclose(values, expected[0])
    assert_allclose(lambdas, expected[2][1:])
    assert_allclose(residuals, expected[3][1:], rtol=1e-6)


@pytest.mark.parametrize("shape", [(N,), (N, 1), (N, 19)])
@pytest.mark.parametrize("times", [{}, {"start": 0, "stop": 2, "num": 4}, {"start": -1, "stop": 1, "endpoint": False}])
@pytest.mark.parametrize(("of_a", "of_b"), ["dd", "dD", "Df", "ff", "ii"])
@pytest.mark.parametrize("form", FORMS)
def test_expm_multiply_agrees_with_scipy(shape, times, of_a, of_b, form):
    a, b = (random((N, N), complex if of_a == "D" else float) / 2).astype(of_a), random(shape, of_b)
    got, expected = ours.expm_multiply(form(a), b, **times), theirs.expm_multiply(a, b, **times)
    assert (got.shape, got.dtype) == (expected.shape, expected.dtype)
    assert_allclose(got, expected, atol=(1e-4 if "f" in of_a + of_b else 1e-13) * abs(expected).max())


@pytest.mark.parametrize("coupling", [0, 1j])
@pytest.mark.parametrize("form", FORMS)
def test_expm_multiply_solves_schroedingers_equation(coupling, form):
    a = -1j * (STIFF + coupling * (np.eye(N, k=2) - np.eye(N, k=-2)))
    expected = scipy.linalg.expm(a).sum(axis=1)
    assert_allclose(ours.expm_multiply(form(a), np.ones(N)), expected, atol=1e-12)
    assert_allclose(ours.expm_multiply(form(a), np.ones(N), 0, 2, 3)[1], expected, atol=1e-12)


@pytest.mark.parametrize("form", [sp.csc_matrix, sp.csr_array])
def test_expm_multiply_of_sparse_matrices_is_sparse(form):
    a = form(STIFF / N)
    got = ours.expm_multiply(a, a[:, :3])
    assert type(got) is type(theirs.expm_multiply(a, a[:, :3]))
    assert_allclose(got.toarray(), scipy.linalg.expm(STIFF / N) @ STIFF[:, :3] / N, atol=1e-14)


def test_cupy_arrays_come_back_as_cupy_arrays():
    cupy = pytest.importorskip("cupy")
    import cupyx.scipy.sparse

    a, b, block = cupyx.scipy.sparse.csr_matrix(sp.csr_matrix(STIFF)), cupy.ones(N), cupy.asarray(random((N, 2)))
    exact, x, seen = np.linalg.eigvalsh(STIFF), np.linalg.solve(STIFF, np.ones(N)), []
    cases = [
        (ours.eigsh(a, 2)[0], exact[-2:]),
        (ours.eigsh(a, 2, sigma=0)[0], exact[:2]),
        (ours.eigsh(a, 2, which="BE")[0], exact[[0, -1]]),
        (ours.eigsh(a, 2, sigma=0, which="LA")[0], exact[:2]),
        (ours.eigs(a, 2)[0], exact[:-3:-1]),
        (ours.svds(a, 2)[1], exact[-2:]),
        (ours.lobpcg(a, block, maxiter=300)[0], exact[:-3:-1]),
        (ours.cg(a, b, rtol=1e-12, callback=seen.append)[0], x),
        (seen[-1], x),
        (ours.minres(a, b, b, rtol=1e-12)[0], x),
        (ours.bicgstab(a, b, rtol=1e-12)[0], x),
        (ours.gmres(a, b, rtol=1e-12)[0], x),
        (ours.lsmr(a, b, atol=1e-13, btol=1e-13, maxiter=1000)[0], x),
        (ours.expm_multiply(a, b, 0, 0.1, 3)[-1], scipy.linalg.expm(STIFF / 10).sum(axis=1)),
    ]
    for got, expected in cases:
        assert isinstance(got, cupy.ndarray)
        assert_allclose(got.get(), expected, rtol=1e-7)


def test_the_manual_lists_each_expected_failure_with_its_reason():
    manual = (Path(__file__).parents[2] / "docs/scipy.md").read_text()
    for reason, tests in DIFFERENCES.items():
        assert f"| {reason} | {', '.join(f'`{test}`' for test in tests)} |" in manual
