"""ritz expv, end to end."""

from pathlib import Path

import numpy as np
import pytest
from conftest import N, positive_definite, random_matrix, ritz, run, save_market


def function_of(a, f):
    values, vectors = np.linalg.eig(a)
    return vectors * f(values) @ np.linalg.inv(vectors)


def exponential(a, t):
    return function_of(t * a, np.exp)


def distance(y, expected):
    return np.max(np.linalg.norm(y - expected, axis=0) / np.linalg.norm(expected, axis=0))


def test_the_default_vector_is_all_ones_and_a_small_result_is_shown(device):
    result = ritz("expv", "a.mtx", "-t", "-0.05", "--device", device)
    expected = exponential(positive_definite(), -0.05) @ np.ones(N)
    assert (result["status"], result["vector"], result["times"]) == ("converged", "ones", [[-0.05, 0]])
    assert distance(np.array(result["vectors"][0]), expected) <= 1e-10
    assert result["norms"] == pytest.approx([np.linalg.norm(expected)], rel=1e-10)
    assert 0 < result["error_estimate"] <= 1e-10
    table = run("expv", "a.mtx", "-t", "-0.05", "--device", device)
    assert table.returncode == 0 and b"v all ones" in table.stdout and b"converged" in table.stdout


@pytest.mark.parametrize(
    ("text", "t"), [("2", 2), ("-0.5", -0.5), ("-1i", -1j), ("-i", -1j), ("i", 1j), ("0.1-2i", 0.1 - 2j), ("1j", 1j)]
)
def test_a_time_is_real_or_complex(text, t):
    a = random_matrix(N, N) / 5
    save_market("a.mtx", a)
    result = ritz("expv", "a.mtx", "-t", text, "-o", "y.npy")
    y = np.load("y.npy")
    assert result["times"] == [[t.real, t.imag]] and not result["hermitian"]
    assert np.iscomplexobj(y) == bool(t.imag)
    assert distance(y, exponential(a, t) @ np.ones((N, 1))) <= 1e-10


@pytest.mark.parametrize("dtype", [float, complex])
@pytest.mark.parametrize(("precision", "tolerance"), [("double", 1e-10), ("single", 1e-4)])
def test_results_come_time_after_time(device, dtype, precision, tolerance):
    v, times = random_matrix(N, 3, dtype), [-0.3j, 0, 0.01, -0.1j, 0.2j]
    np.save("v.npy", v)
    options = ["--vector", "v.npy", "-o", "y.npy", "--device", device, "--precision", precision]
    result = ritz("expv", "a.mtx", "-t", "-0.3i,0,0.01", "--time", "-0.1i", "--time=0.2j", *options)
    expected = np.hstack([exponential(positive_definite(), t) @ v for t in times])
    shown = np.array(result["vectors"]) @ [1, 1j]
    assert distance(np.load("y.npy"), expected) <= tolerance and np.array_equal(shown.T, np.load("y.npy"))
    assert result["norms"] == pytest.approx(np.linalg.norm(expected, axis=0), rel=tolerance)
    assert result["column_statuses"] == ["converged"] * 3


def test_phi_functions_and_the_tolerance():
    z = -0.1 * positive_definite()
    expected = function_of(z, lambda x: (np.exp(x) - 1 - x) / x**2) @ np.ones((N, 1))
    steps = []
    for rtol in (1e-4, 1e-12):
        steps.append(ritz("expv", "a.mtx", "-t", "-0.1", "--phi", 2, "--rtol", rtol, "-o", "y.npy")["iterations"])
        assert distance(np.load("y.npy"), expected) <= rtol
    assert steps[0] < steps[1]


def test_a_large_result_is_left_to_its_file():
    result = ritz("expv", "a.mtx", "-t", ",".join(f"{k / 100}i" for k in range(200)))
    assert "vectors" not in result and result["norms"] == pytest.approx([N**0.5] * 200, rel=1e-10)


def test_endings_have_names():
    result = ritz("expv", "a.mtx", "-t", "5i", "--max-iterations", 4, "-o", "y.npy", exit_status=1)
    assert (result["status"], result["iterations"]) == ("iteration-limit", 4)
    assert np.isfinite(np.load("y.npy")).all()
    result = ritz("expv", "a.mtx", "-t", "100", "-o", "z.npy", exit_status=2)
    assert result["status"] == "not-finite" and "overflows" in result["message"] and not Path("z.npy").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [([], "needs a time")]
    + [(["-t", text], "-t must be") for text in ("", "x", "1,", ",1", "1+", "1+2", "ii", "nan", "inf", "1e999", "1;2")]
    + [(["-t", "1", "--phi", text], "--phi must be") for text in ("-1", "17", "1.5")]
    + [
        (["-t", "1e200"], "at most"),
        (["-t", "1", "--basis-size", "1"], "at least 2"),
        (["-t", "1", "--vector", "short.npy"], "short.npy"),
        (["-t", "1", "-o", "a.mtx"], "would replace"),
    ],
)
def test_bad_input_is_refused(arguments, cause):
    np.save("short.npy", np.ones(N - 1))
    assert cause in ritz("expv", "a.mtx", *arguments, exit_status=2)["message"]
