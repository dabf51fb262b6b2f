"""ritz solve, end to end."""

from pathlib import Path

import numpy as np
import pytest
from conftest import MATRICES, N, positive_definite, random_matrix, relative_residuals, ritz, run, save_market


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
    result = ritz("solve", "a.npy", "--device", device, "--method", "cg", "--precondition", "none", exit_status=1)
    assert result["status"] == "indefinite"


def nonsymmetric(dtype=float):
    return random_matrix(N, N, dtype) + 20 * np.eye(N)


def indefinite():
    """With a positive diagonal."""
    return np.where(np.eye(N), 2, positive_definite())


def read_history(path):
    assert Path(path).read_text().startswith("iteration,column,residual\n")
    return np.loadtxt(path, delimiter=",", skiprows=1, ndmin=2)


@pytest.mark.parametrize("method", ["cg", "minres", "bicgstab", "gmres", "fgmres", "lsmr", "block-cg"])
@pytest.mark.parametrize("preconditioner", ["jacobi", "block-jacobi", "chebyshev", "ilu", "none"])
def test_every_method_takes_every_preconditioner_and_a_shift(device, method, preconditioner):
    options = ("--method", method, "--precondition", preconditioner, "--shift", 2.5, "--device", device)
    result = ritz("solve", "a.mtx", *options, "-o", "x.npy")
    assert (result["method"], result["preconditioner"], result["attempts"]) == (method, preconditioner, [method])
    assert relative_residuals(positive_definite() + 2.5 * np.eye(N), np.load("x.npy"), np.ones((N, 1))) < 2e-8


@pytest.mark.parametrize("name", ["ic", "ic0", "ilu0"])
def test_incomplete_factors_have_other_names(name):
    assert ritz("solve", "a.mtx", "--precondition", name)["preconditioner"] == "ilu"


@pytest.mark.parametrize(
    ("a", "options", "attempts", "preconditioner"),
    [
        (positive_definite(), (), ["cg"], "jacobi"),
        (indefinite(), (), ["cg", "minres"], "jacobi"),
        (-positive_definite(), (), ["cg", "minres", "minres"], "none"),
        (-positive_definite(), ("--method", "minres"), ["minres", "minres"], "none"),
        (-positive_definite(), ("--precondition", "jacobi"), ["cg", "minres", "gmres"], "jacobi"),
        (nonsymmetric(complex), (), ["gmres"], "jacobi"),
        (np.roll(np.diag(np.arange(1.0, N + 1)), 1, axis=0), (), ["gmres"], "none"),
        (random_matrix(N, 2 * N), (), ["lsmr"], "none"),
    ],
)
def test_auto_finds_a_method_that_suits(device, a, options, attempts, preconditioner):
    np.save("a.npy", a)
    result = ritz("solve", "a.npy", "--device", device, "-o", "x.npy", *options)
    assert (result["attempts"], result["method"], result["preconditioner"]) == (attempts, attempts[-1], preconditioner)
    assert relative_residuals(a, np.load("x.npy"), np.ones((N, 1))) < 2e-8


def test_auto_solves_every_application_matrix(device):
    if not MATRICES.is_dir():
        pytest.skip(f"{MATRICES} is absent")
    for path in sorted(MATRICES.glob("*.mtx")):
        assert ritz("solve", path, "--device", device)["residual"] < 1.5e-8, path.name


def test_a_complex_shift_makes_a_real_system_complex(device):
    assert ritz("solve", "a.mtx", "--shift", "1-2i", "--device", device, "-o", "x.npy")["method"] == "gmres"
    assert relative_residuals(positive_definite() + (1 - 2j) * np.eye(N), np.load("x.npy"), np.ones((N, 1))) < 2e-8


@pytest.mark.parametrize(("rows", "cols"), [(N, 10), (10, N), (N, N)])
def test_least_squares_is_damped_from_any_guess(device, rows, cols):
    a, b = random_matrix(rows, cols, complex), random_matrix(rows, 2, seed=1)
    for name, array in {"a": a, "b": b, "guess": random_matrix(cols, 2, seed=2)}.items():
        np.save(f"{name}.npy", array)
    ritz("solve", "a.npy", "--rhs", "b.npy", "--guess", "guess.npy", "--damping", 3, "--device", device, "-o", "x.npy")
    expected = np.linalg.solve(a.conj().T @ a + 9 * np.eye(cols), a.conj().T @ b)
    assert np.load("x.npy") == pytest.approx(expected, abs=1e-6)


def test_block_cg_shares_its_search_space_and_keeps_a_history(device):
    np.save("b.npy", random_matrix(N, 16))
    system = ("solve", "a.mtx", "--rhs", "b.npy", "--device", device, "--max-rhs", 8)
    result = ritz(*system, "--method", "block-cg", "--history", "h.csv")
    assert result["batches"] == 2 and result["iterations"] < ritz(*system)["iterations"]
    assert set(read_history("h.csv")[:, 1]) == set(range(16))


def test_restart_is_chosen_or_taken():
    np.save("g.npy", nonsymmetric())
    chosen, taken = ritz("solve", "g.npy"), ritz("solve", "g.npy", "--restart", 3)
    assert (chosen["restart"], chosen["restarts"], taken["restart"]) == (N, 0, 3) and taken["restarts"] > 1


def test_the_default_restart_fits_the_memory():
    n = 1000
    save_market("g.mtx", 4 * np.eye(n) + np.eye(n, k=1))
    assert 30 <= ritz("solve", "g.mtx", "--max-memory", "2M")["restart"] < 250


def test_mixed_precision_reaches_double_accuracy(device):
    result = ritz("solve", "a.mtx", "--mixed-precision", "--tol", 1e-13, "--device", device, "-o", "x.npy")
    assert result["applications"] > result["iterations"] + 5
    assert relative_residuals(positive_definite(), np.load("x.npy"), np.ones((N, 1))) < 2e-13


def test_the_history_follows_each_column_through_its_batch(device):
    b = random_matrix(N, 5)
    b[:, :2] = 0
    np.save("b.npy", b)
    system = ("solve", "a.mtx", "--rhs", "b.npy", "--device", device)
    whole = ritz(*system, "--history", "whole.csv", "-o", "whole.npy")
    split = ritz(*system, "--history", "split.csv", "-o", "split.npy", "--max-rhs", 2)
    assert (whole["batches"], split["batches"]) == (1, 3)
    assert np.array_equal(np.load("whole.npy"), np.load("split.npy"))
    rows = read_history("split.csv")
    assert sorted(map(tuple, rows)) == sorted(map(tuple, read_history("whole.csv")))
    for column in range(2, 5):
        own = rows[rows[:, 1] == column]
        assert list(own[:, 0]) == list(range(1, split["column_iterations"][column] + 1))
        assert own[-1, 2] == pytest.approx(split["residuals"][column], rel=1e-3)
    assert not list(Path().glob("*.part"))


def test_the_history_is_of_the_last_attempt_and_survives_a_failure():
    np.save("a.npy", indefinite())
    result = ritz("solve", "a.npy", "--history", "h.csv")
    assert len(read_history("h.csv")) == result["iterations"]
    ritz("solve", "a.npy", "--history", "h.csv", "--max-memory", "1K", exit_status=3)
    assert len(read_history("h.csv")) == result["iterations"]
    assert run("solve", "a.npy", "--history", "/dev/stdout").stdout.startswith(b"iteration,column,residual\n1,0,")


@pytest.mark.parametrize(
    ("command_line", "cause"),
    [
        ("a.mtx --method qmr", "one of auto, cg, minres"),
        ("a.mtx --damping -1", "--damping must be"),
        ("a.mtx --damping 1 --method gmres", "--damping is for"),
        ("a.mtx --restart 5 --method cg", "--restart is for"),
        ("a.mtx --restart 0", "--restart must be"),
        ("a.mtx --max-rhs 0", "--max-rhs must be"),
        ("a.mtx --shift nan", "--shift must be"),
        ("a.mtx --shift 1i --method minres", "the shifted matrix is not Hermitian"),
        ("a.mtx --degree 3", "--degree is for"),
        ("a.mtx --block-size 3", "--block-size is for"),
        ("a.mtx --history a.mtx", "would replace the input"),
        ("a.mtx --history absent/h.csv", "cannot write"),
        ("a.mtx --history out -o out", "out"),
        ("wide.npy --method gmres", "must be square for the method gmres, not 2 x 3"),
        ("wide.npy --shift 1", "not square"),
        ("wide.npy --precondition jacobi", "not square"),
        ("wide.npy --mixed-precision", "least squares has neither"),
    ],
)
def test_bad_requests_exit_with_2_and_their_cause(command_line, cause):
    np.save("wide.npy", np.ones((2, 3)))
    assert cause in ritz("solve", *command_line.split(), exit_status=2)["message"]


def test_a_bad_cap_in_the_environment_is_refused(monkeypatch):
    monkeypatch.setenv("RITZ_MAX_RHS", "few")
    assert "RITZ_MAX_RHS" in ritz("solve", "a.mtx", exit_status=2)["message"]
