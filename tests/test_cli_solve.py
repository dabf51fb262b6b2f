"""ritz solve, end to end."""

import numpy as np
import pytest
from conftest import N, positive_definite, random_matrix, relative_residuals, ritz, save_market


@pytest.mark.parametrize("matrix_type", [float, complex])
@pytest.mark.parametrize("rhs_type", [float, complex])
@pytest.mark.parametrize(("precision", "rtol"), [("double", 1e-11), ("single", 1e-4)])
def test_solve_takes_many_columns_of_either_field(device, matrix_type, rhs_type, precision, rtol):
    a, b = positive_definite(matrix_type), random_matrix(N, 3, rhs_type, seed=1)
    save_market("a.mtx", a)
    np.save("b.npy", b)
    options = ("--device", device, "--precision", precision, "--rtol", rtol)
    result = ritz("solve", "a.mtx", "--rhs", "b.npy", "-o", "x.npy", *options)
    assert result["residuals"] == pytest.approx(relative_residuals(a, np.load("x.npy"), b), abs=rtol / 50)
    assert result["residual"] == max(result["residuals"]) <= rtol
    assert result["iterations"] == max(result["column_iterations"])


@pytest.mark.parametrize("precision", ["single", "double"])
@pytest.mark.parametrize("dtype", [float, complex])
def test_solve_defaults_to_ones_and_says_so(device, dtype, precision):
    np.save("a.npy", positive_definite(dtype))
    result = ritz("solve", "a.npy", "--device", device, "--precision", precision, "-o", "x.npy")
    assert (result["rhs"], result["preconditioner"], result["method"]) == ("ones", "jacobi", "cg")
    assert positive_definite(dtype) @ np.load("x.npy") == pytest.approx(np.ones((N, 1)), abs=1e-2)


def test_solve_takes_a_sparse_row_and_its_own_answer_as_a_guess(device):
    b = np.eye(N)[3:4]
    save_market("b.mtx", b)
    system = ("solve", "a.mtx", "--rhs", "b.mtx", "--device", device)
    assert ritz(*system, "--tol", 1e-12, "--precondition", "none", "-o", "x.mtx")["preconditioner"] == "none"
    assert positive_definite() @ np.loadtxt("x.mtx", skiprows=2) == pytest.approx(b[0], abs=1e-11)
    assert ritz(*system, "--guess", "x.mtx")["iterations"] == 0


def test_jacobi_is_the_default_only_where_the_diagonal_allows_it():
    np.save("swap.npy", [[0, 1], [1, 0]])
    assert ritz("solve", "swap.npy")["preconditioner"] == "none"
    assert "diagonal" in ritz("solve", "swap.npy", "--precondition", "jacobi", exit_status=2)["message"]


def test_an_indefinite_system_exits_with_1(device):
    np.save("a.npy", np.diag([1.0, -2.0, -3.0]))
    result = ritz("solve", "a.npy", "--device", device, "--precondition", "none", exit_status=1)
    assert result["status"] == "indefinite"
