"""ritz.scipy's eigsh and eigs, against dense answers and against SciPy."""

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse as sp
import scipy.sparse.linalg as theirs
from numpy.testing import assert_allclose, assert_array_equal

import ritz.scipy as ours

pytest.importorskip("scipy", "1.17", reason="the comparisons pass rng to SciPy")
pytestmark = pytest.mark.filterwarnings("error")
N = 60
FORMS = [np.asarray, sp.csr_array, theirs.aslinearoperator]


def random(shape, dtype=float, seed=0):
    rng = np.random.default_rng(seed)
    a = rng.standard_normal(shape)
    return (a + 1j * rng.standard_normal(shape) if np.dtype(dtype).kind == "c" else a).astype(dtype)


def hermitian(dtype=float):
    a = random((N, N), dtype)
    return a + a.conj().T


def definite(seed=1):
    a = random((N, N), seed=seed)
    return a @ a.T / N + np.eye(N)


def grid(side, ends=2.0):
    line = sp.diags_array(
        [-np.ones(side - 1), np.r_[ends, np.full(side - 2, 2.0), ends], -np.ones(side - 1)], offsets=[-1, 0, 1]
    )
    return sp.kronsum(line, line, format="csr")


def assert_pairs(a, m, values, vectors):
    assert_allclose(a @ vectors, (vectors if m is None else m @ vectors) * values, atol=1e-9)


@pytest.mark.parametrize("which", ["LM", "SM", "LA", "SA", "BE"])
@pytest.mark.parametrize("sigma", [None, 0.7])
@pytest.mark.parametrize("mass", [False, True])
@pytest.mark.parametrize("form", FORMS)
def test_eigsh_gives_scipys_values_in_scipys_order(which, sigma, mass, form):
    a, m = hermitian(), definite() if mass else None
    request = {"k": 5, "which": which, "sigma": sigma, "rng": 0}
    values, vectors = ours.eigsh(form(a), M=form(m) if mass else None, **request)
    assert_allclose(values, theirs.eigsh(a, M=m, ncv=N, **request)[0], rtol=1e-9)
    assert_pairs(a, m, values, vectors)
    assert_allclose(vectors.T @ (m @ vectors if mass else vectors), np.eye(5), atol=1e-10)
    alone = ours.eigsh(form(a), M=form(m) if mass else None, return_eigenvectors=False, **request)
    assert_allclose(alone, theirs.eigsh(a, M=m, ncv=N, return_eigenvectors=False, **request), rtol=1e-9)


@pytest.mark.parametrize("which", ["LM", "SM", "LA", "SA", "BE"])
@pytest.mark.parametrize("mode", ["buckling", "cayley"])
@pytest.mark.parametrize("mass", [False, True])
def test_eigsh_modes_rank_and_normalise_as_scipy_does(which, mode, mass):
    a = definite(2)
    m = None if not mass else hermitian() if mode == "buckling" else definite()
    request = {"k": 4, "M": m, "which": which, "sigma": 1.3, "mode": mode, "rng": 0}
    (values, vectors), (expected, their_vectors) = ours.eigsh(a, **request), theirs.eigsh(a, ncv=N, **request)
    assert_allclose(values, expected, rtol=1e-8)
    assert_allclose(abs(vectors), abs(their_vectors), atol=1e-7)


@pytest.mark.parametrize("which", ["LM", "SM", "LA", "SA"])
@pytest.mark.parametrize("sigma", [None, 0.7])
def test_complex_eigsh_gives_the_wanted_end_first_or_last(which, sigma):
    a = hermitian(complex)
    request = {"k": 3, "which": which, "sigma": sigma, "return_eigenvectors": False}
    alone = ours.eigsh(a, **request)
    assert_allclose(alone, theirs.eigsh(a, ncv=N, **request))
    values, vectors = ours.eigsh(a, 3, which=which, sigma=sigma)
    assert_allclose(values, alone[::-1])
    assert_pairs(a, None, values, vectors)


@pytest.mark.parametrize("which", ["LM", "SM", "LR", "SR", "LI", "SI"])
@pytest.mark.parametrize("sigma", [None, 0.5 + 0.3j])
@pytest.mark.parametrize("mass", [False, True])
@pytest.mark.parametrize("form", FORMS)
def test_complex_eigs_ranks_the_transformed_values(which, sigma, mass, form):
    a, m = random((N, N), complex), definite() if mass else None
    exact = scipy.linalg.eigvals(a, m)
    part = {"M": np.abs, "R": np.real, "I": np.imag}[which[1]](exact if sigma is None else 1 / (exact - sigma))
    values, vectors = ours.eigs(form(a), 3, form(m) if mass else None, sigma, which)
    assert_allclose(values, exact[np.argsort(-part if which[0] == "L" else part)[:3]])
    assert_pairs(a, m, values, vectors)


@pytest.mark.parametrize("which", ["LM", "SM", "LR", "SR", "LI"])
@pytest.mark.parametrize(("sigma", "part"), [(None, None), (0.5, None), (0.5 + 1j, None), (0.5 + 1j, "i")])
@pytest.mark.parametrize("mass", [False, True])
def test_real_eigs_agrees_with_scipy_up_to_conjugates(which, sigma, part, mass):
    a, m = random((N, N)), definite() if mass else None
    request = {"k": 4, "M": m, "sigma": sigma, "which": which, "OPpart": part, "rng": 0}
    values, vectors = ours.eigs(a, **request)
    expected = theirs.eigs(a, ncv=N, **request)[0]
    assert_allclose(np.sort(abs(values)), np.sort(abs(expected)))
    assert_pairs(a, m, values, vectors)


def test_the_smallest_imaginary_parts_of_a_real_matrix_are_zero():
    a = random((N, N))
    values, vectors = ours.eigs(a, 3, which="SI")
    assert_array_equal(values.imag, 0)
    assert_pairs(a, None, values, vectors)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.complex64, np.complex128, np.int32])
@pytest.mark.parametrize("name", ["eigsh", "eigs"])
def test_types_and_shapes_are_scipys(name, dtype):
    a = hermitian(dtype)
    for got, expected in zip(getattr(ours, name)(a, 3), getattr(theirs, name)(a, 3), strict=True):
        assert (type(got), got.dtype, got.shape) == (type(expected), expected.dtype, expected.shape)


@pytest.mark.parametrize("side", [8, 40])
@pytest.mark.parametrize("sigma", [0, 1e-14])
def test_a_shift_on_an_eigenvalue_finds_it_and_every_copy_of_the_next(side, sigma):
    step = 2 - 2 * np.cos(np.pi / side)
    assert_allclose(ours.eigsh(grid(side, ends=1), 4, sigma=sigma)[0], [0, step, step, 2 * step], atol=1e-12)


@pytest.mark.parametrize("dense", [False, True])
@pytest.mark.parametrize("dtype", [np.float32, np.complex128, np.int64])
@pytest.mark.parametrize("sigma", [0, 2.9])
def test_scipys_factors_serve_large_matrices_and_leave_them_unchanged(dense, dtype, sigma):
    a = (grid(17) + sp.diags_array(np.arange(17.0 * 17) % 7)).astype(dtype)
    exact = np.linalg.eigvalsh(a.toarray())
    given = a.toarray(order="F") if dense else a.tocsc()
    expected = np.sort(exact[np.argsort(abs(exact - sigma))[:3]])
    for solve in ours.eigsh, ours.eigs:
        assert_allclose(np.sort(solve(given, 3, sigma=sigma, rng=0)[0].real), expected, rtol=1e-5)
    assert abs(given - a).max() == 0


def test_large_sparse_pencils_agree_with_scipy():
    a = grid(30)
    m = sp.eye_array(30 * 30) + a / 20 + sp.diags_array(np.linspace(0, 1, 30 * 30))
    assert_allclose(ours.eigsh(a, 3, m, sigma=0)[0], theirs.eigsh(a, 3, m, sigma=0)[0])
    assert_allclose(ours.eigsh(a, 2, m, tol=1e-8)[0], theirs.eigsh(a, 2, m, tol=1e-8)[0])


@pytest.mark.parametrize("name", ["eigsh", "eigs"])
def test_the_callers_inverses_are_used(name):
    a, m, calls = hermitian(), definite(), []

    def inverse(matrix):
        return theirs.LinearOperator(a.shape, lambda x: calls.append(1) or np.linalg.solve(matrix, x), dtype=float)

    for request in [{"Minv": inverse(m)}, {"sigma": 0.7, "OPinv": inverse(a - 0.7 * m)}]:
        calls.clear()
        values, vectors = getattr(ours, name)(a, 3, m, **request)
        assert len(calls) > 10
        assert_pairs(a, m, values, vectors)


def test_an_inexact_inverse_gives_its_answer_with_a_warning():
    a = hermitian()
    rough = np.linalg.inv(a).astype(np.float32).astype(float)
    with pytest.warns(RuntimeWarning, match="residual"):
        values = ours.eigsh(a, 3, sigma=0, OPinv=rough)[0]
    assert_allclose(values, theirs.eigsh(a, 3, sigma=0)[0])


def test_both_ends_of_a_flat_spectrum_have_orthonormal_vectors():
    values, vectors = ours.eigsh(np.eye(N), 5, which="BE", rng=0)
    assert_allclose(values, 1)
    assert_allclose(vectors.T @ vectors, np.eye(5), atol=1e-12)


@pytest.mark.parametrize("name", ["eigsh", "eigs"])
def test_no_convergence_carries_just_the_converged_pairs(name):
    a = sp.diags_array(np.r_[np.linspace(0, 1, 3000), 50, 100])
    with pytest.raises(theirs.ArpackNoConvergence) as caught:
        getattr(ours, name)(a, 5, maxiter=2)
    assert_allclose(np.sort(caught.value.eigenvalues.real), [50, 100])
    assert_pairs(a, None, caught.value.eigenvalues, caught.value.eigenvectors)


@pytest.mark.parametrize("source", [{}, {"rng": 3}, {"v0": np.arange(N)}])
def test_a_seed_or_a_start_fixes_the_bits(source):
    assert_array_equal(ours.eigsh(hermitian(), **source)[1], ours.eigsh(hermitian(), **source)[1])


def test_too_many_pairs_give_all_of_them_with_a_warning():
    a = hermitian()[:5, :5]
    with pytest.warns(RuntimeWarning, match="k >= N"):
        assert_allclose(ours.eigsh(a, 9, return_eigenvectors=False), np.linalg.eigvalsh(a))
    with pytest.warns(RuntimeWarning, match="k >= N - 1"):
        assert_allclose(np.sort(ours.eigs(a, 4)[0].real), np.linalg.eigvalsh(a))


@pytest.mark.parametrize("name", ["eigsh", "eigs"])
@pytest.mark.parametrize(
    "bad",
    [
        {"k": 0},
        {"which": "XX"},
        {"maxiter": 0},
        {"ncv": 6},
        {"M": np.eye(3)},
        {"Minv": np.eye(N)},
        {"OPinv": np.eye(N)},
    ],
)
def test_bad_requests_are_refused_as_in_scipy(name, bad):
    for module in ours, theirs:
        with pytest.raises(ValueError):
            getattr(module, name)(hermitian(), **bad)
