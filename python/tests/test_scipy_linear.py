"""ritz.scipy's cg, minres, bicgstab, gmres and lsmr, against dense answers and against SciPy."""

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg as theirs
from numpy.linalg import norm
from numpy.testing import assert_allclose, assert_array_equal

import ritz.scipy as ours

pytestmark = pytest.mark.filterwarnings("error")
N = 80
A = sp.diags_array([-np.ones(N - 1), np.linspace(2.1, 4, N), -np.ones(N - 1)], offsets=[-1, 0, 1], format="csr")
B = np.random.default_rng(0).standard_normal(N)
JACOBI = sp.diags_array(1 / A.diagonal())
every_method = pytest.mark.parametrize("name", ["cg", "minres", "bicgstab", "gmres"])


@every_method
@pytest.mark.parametrize(
    "form", [sp.coo_matrix, lambda a: a.toarray(), lambda a: sp.csr_matrix(a).todense(), theirs.aslinearoperator]
)
@pytest.mark.parametrize("M", [None, JACOBI, theirs.aslinearoperator(JACOBI)])
@pytest.mark.parametrize("x0", [None, "Mb", np.ones((N, 1))])
def test_systems_are_solved(name, form, M, x0):
    x, info = getattr(ours, name)(form(A), B[:, None], x0, rtol=1e-10, M=M)
    assert (info, x.shape, type(x)) == (0, (N,), np.ndarray)
    assert norm(B - A @ x) <= 1e-10 * norm(B)


@pytest.mark.parametrize("name", ["cg", "bicgstab", "gmres"])
@pytest.mark.parametrize("of_a", "fdDi")
@pytest.mark.parametrize("of_b", "fdFi")
@pytest.mark.parametrize("form", [sp.csr_array, theirs.aslinearoperator])
def test_types_are_promoted_as_in_scipy(name, of_a, of_b, form):
    a, b = form((10 * A).astype(of_a)), (10 * B).astype(of_b)
    x, expected = getattr(ours, name)(a, b, M=JACOBI.astype("f"))[0], getattr(theirs, name)(a, b)[0]
    assert x.dtype == expected.dtype
    assert_allclose(x, expected, atol=1e-3)


@pytest.mark.parametrize("name", ["cg", "bicgstab", "gmres"])
def test_the_looser_of_rtol_and_atol_ends_the_solve(name):
    x, info = getattr(ours, name)(A, 1e6 * B, rtol=1e-14, atol=1.0)
    assert info == 0
    assert 1e-2 < norm(1e6 * B - A @ x) <= 1


@pytest.mark.parametrize("name", ["cg", "minres"])
@pytest.mark.parametrize("M", [None, JACOBI])
def test_callbacks_get_scipys_iterates(name, M):
    seen, expected = [], []
    x, info = getattr(ours, name)(A, B, maxiter=6, M=M, callback=seen.append)
    getattr(theirs, name)(A, B, maxiter=6, M=M, callback=lambda x: expected.append(x.copy()))
    assert info == 6
    assert_allclose(seen, expected)
    assert_array_equal(seen[-1], x)


@pytest.mark.parametrize("kind", ["x", "pr_norm", "legacy"])
def test_gmres_counts_and_reports_as_scipy_does(kind):
    a, seen, expected = A + sp.eye_array(N, k=2), [], []
    request = {"rtol": 1e-12, "restart": 3, "maxiter": 4, "callback_type": kind}
    x, info = ours.gmres(a, B, callback=seen.append, **request)
    their_x, their_info = theirs.gmres(a, B, callback=lambda x: expected.append(np.copy(x)), **request)
    assert info == their_info
    assert_allclose(seen, expected)
    assert_allclose(x, their_x)


@every_method
def test_an_exception_in_a_callback_comes_out(name):
    extra = {"callback_type": "x"} if name == "gmres" else {}
    with pytest.raises(ZeroDivisionError):
        getattr(ours, name)(A, B, callback=lambda x: 1 / 0, **extra)


@pytest.mark.parametrize("M", [None, -JACOBI])
def test_cg_solves_a_negative_definite_system_as_scipys_does(M):
    x, info = ours.cg(-A, B, M=M, rtol=1e-9)
    assert info == 0
    assert norm(B + A @ x) <= 1e-9 * norm(B)


@every_method
def test_failure_is_reported_by_info(name):
    solve = getattr(ours, name)
    x, info = solve(A, np.full(N, np.nan))
    assert info != 0
    assert np.isnan(x).all()
    assert_array_equal(solve(A, B, x0=B, maxiter=0)[0], B)


def test_a_tolerance_below_rounding_is_met_as_far_as_it_can_be():
    x, info = ours.cg(A, B, rtol=1e-20)
    assert info == theirs.cg(A, B, rtol=1e-20)[1] == 0
    assert norm(B - A @ x) <= 1e-14 * norm(B)


def test_minres_subtracts_its_shift_and_takes_a_least_squares_answer():
    x, info = ours.minres(A, B, shift=1.5, rtol=1e-10, check=True)
    assert info == 0
    assert_allclose(A @ x - 1.5 * x, B, atol=1e-8)
    singular = sp.diags_array(np.r_[0, np.linspace(1, 2, N - 1)])
    x, info = ours.minres(singular, B)
    assert info == 0
    assert_allclose((singular @ x)[1:], B[1:], atol=1e-4)


@every_method
@pytest.mark.parametrize("bad", [{"b": B[1:]}, {"A": A[1:]}, {"x0": B[1:]}, {"M": np.eye(3)}, {"b": np.ones((N, 2))}])
def test_bad_shapes_are_refused_as_in_scipy(name, bad):
    for module in ours, theirs:
        with pytest.raises(ValueError):
            getattr(module, name)(**{"A": A, "b": B} | bad)


@pytest.mark.parametrize("shape", [(N, 30), (30, N)])
@pytest.mark.parametrize("damp", [0, 0.7])
@pytest.mark.parametrize("start", [False, True])
@pytest.mark.parametrize("form", [np.asarray, theirs.aslinearoperator])
def test_lsmr_returns_what_scipy_does(shape, damp, start, form):
    a, b = np.random.default_rng(1).standard_normal(shape), B[: shape[0]]
    request = {"damp": damp, "atol": 1e-11, "btol": 1e-11, "maxiter": 200, "x0": np.ones(shape[1]) if start else None}
    x, istop, itn, normr, normar, norma, conda, normx = ours.lsmr(form(a), b, **request)
    expected = theirs.lsmr(a, b, **request)
    assert_allclose(x, expected[0], atol=1e-8)
    assert istop == expected[1]
    assert abs(itn - expected[2]) <= 6
    assert_allclose([normr, normar, normx], [expected[3], expected[4], expected[7]], atol=1e-6)
    assert norm(a, 2) / 2 < norma <= np.hypot(norm(a, 2), damp)
    assert 1 < conda <= np.linalg.cond(a)


def test_lsmr_stops_at_its_limits_where_scipy_does():
    a = sp.diags_array(np.geomspace(1e-4, 1, N))
    for request, istop in [({"conlim": 10}, 3), ({"maxiter": 5}, 7)]:
        got, expected = ours.lsmr(a, B, **request), theirs.lsmr(a, B, **request)
        assert got[1] == expected[1] == istop
        assert_allclose(got[3], expected[3], rtol=0.1)
    assert ours.lsmr(a, 0 * B)[1:3] == (0, 0)
