"""ritz svd, and ritz eigs near a target or with a mass matrix. Every application matrix, at both ends."""

import numpy as np
import pytest
from conftest import MATRICES, N, positive_definite, random_matrix, ritz, run, save_market

needs_data = pytest.mark.skipif(not MATRICES.is_dir(), reason=f"{MATRICES} is absent")

# The largest magnitude, which sets the error of the reference, and the smallest values.
SMALLEST = {
    "494_bus": (3.0e4, [1.24223751350e-02, 7.91487895190e-02, 1.56260631899e-01]),
    "lund_a": (2.2e8, [8.00351093199e01, 1.97650546699e03, 1.99676478003e03]),
    "lund_b": (7.4e3, [2.47442397839e-01, 4.37864997889e-01, 4.39162389060e-01]),
    "vcnt400": (0.83, [-8.29108243814e-01, -8.11520308414e-01, -8.03627375763e-01]),
    "mhd1280b": (70, [1.48061481582e-11, 1.48072506515e-11, 6.09262367681e-10]),
    "jagmesh7": (6.8, [-1.92807819578e00, -1.92092868607e00, -1.91914481654e00]),
    "bcsstk02_array": (1.8e4, [4.21407373258e00, 4.30038239709e00, 5.25822152638e00]),
}


def close_to(expected, largest):
    return pytest.approx(expected, rel=1e-10, abs=1e-13 * largest)


@needs_data
@pytest.mark.parametrize("name", SMALLEST)
def test_application_matrices_give_their_smallest_values(device, name):
    largest, expected = SMALLEST[name]
    arguments = ("eigs", MATRICES / f"{name}.mtx", "-k", 3, "--device", device)
    assert ritz(*arguments)["values"] == close_to(expected, largest)
    assert ritz(*arguments, "--near", 0 if expected[0] > 0 else -2)["values"] == close_to(expected, largest)


@needs_data
@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--which smallest", [2.08236649516e02, 5.74256137708e02, 1.39912792194e03]),
        ("--near 0", [2.08236649516e02, 5.74256137708e02, 1.39912792194e03]),
        ("--which largest", [2.20462363511e06, 1.32852482381e06, 6.57507917832e05]),
    ],
)
def test_a_stiffness_and_a_mass_matrix_give_their_reference_values(device, options, expected):
    pair = (MATRICES / "lund_a.mtx", "--mass-matrix", MATRICES / "lund_b.mtx")
    assert ritz("eigs", *pair, "-k", 3, *options.split(), "--device", device)["values"] == close_to(expected, 2.2e6)


@needs_data
@pytest.mark.parametrize(
    ("which", "expected"),
    [
        ("largest", [1.98528958899e03, 1.96053932289e03, 1.92973640488e03]),
        ("smallest", [2.17395555140e-01, 5.09382433602e-01, 5.54258433747e-01]),
    ],
)
def test_a_wide_application_matrix_gives_its_singular_values(device, which, expected):
    result = ritz("svd", MATRICES / "lp_e226.mtx", "-k", 3, "--which", which, "--device", device)
    assert result["values"] == close_to(expected, 2e3)


@pytest.mark.parametrize("dtype", [float, complex])
@pytest.mark.parametrize("shape", [(30, 20), (20, 30)])
def test_svd_saves_both_sides(device, dtype, shape):
    a = random_matrix(*shape, dtype)
    np.save("b.npy", a)
    result = ritz("svd", "b.npy", "-k", 4, "--left", "u.npy", "-o", "v.npy", "--device", device)
    assert result["values"] == pytest.approx(np.linalg.svd(a, compute_uv=False)[:4], rel=1e-10)
    assert np.allclose(a @ np.load("v.npy"), np.load("u.npy") * result["values"], atol=1e-8)
    assert b"singular value" in run("svd", "b.npy").stdout


@pytest.mark.parametrize(("text", "target"), [("0.5", 0.5), ("-2", -2), ("1-2i", 1 - 2j), ("3j", 3j), ("-i", -1j)])
def test_near_takes_complex_targets(device, text, target):
    a = random_matrix(N, N)
    np.save("b.npy", a)
    values = np.array(ritz("eigs", "b.npy", "-k", 3, "--near", text, "--device", device)["values"]) @ [1, 1j]
    assert abs(values - target)[:3] == pytest.approx(np.sort(abs(np.linalg.eigvals(a) - target))[:3], rel=1e-8)


def test_near_works_on_a_stiff_beam(device):
    """The square of the second difference, whose condition number is 1e13."""
    n = 3000
    lines = [f"{i} {i} {5 if i in (1, n) else 6}" for i in range(1, n + 1)]
    lines += [f"{i + d} {i} {value}" for d, value in ((1, -4), (2, 1)) for i in range(1, n + 1 - d)]
    with open("beam.mtx", "w") as file:
        print("%%MatrixMarket matrix coordinate real symmetric", f"{n} {n} {len(lines)}", *lines, sep="\n", file=file)
    exact = (2 * np.sin(np.arange(1, 7) * np.pi / (2 * n + 2))) ** 4
    assert ritz("eigs", "beam.mtx", "-k", 6, "--near", 0, "--device", device)["values"] == pytest.approx(
        exact, abs=1e-15
    )


@pytest.mark.parametrize("options", ["--block-size 3", "--chebyshev-degree 9"])
def test_other_methods_give_the_same_values(device, options):
    save_market("b.mtx", np.diag(np.arange(1.0, 301)))
    assert ritz("eigs", "b.mtx", "-k", 3, *options.split(), "--device", device)["values"] == pytest.approx([1, 2, 3])


def test_a_complex_mass_matrix_makes_the_vectors_complex(device):
    save_market("m.mtx", positive_definite(complex))
    values = ritz("eigs", "a.mtx", "--mass-matrix", "m.mtx", "-k", 2, "-o", "x.npy", "--device", device)["values"]
    x = np.load("x.npy")
    assert np.allclose(positive_definite() @ x, positive_definite(complex) @ x * values, atol=1e-7)


def test_a_value_below_its_residual_comes_with_a_warning():
    save_market("b.mtx", np.diag([1e20, *range(1, 30)]) + np.eye(30, k=1) + np.eye(30, k=-1))
    assert "rounding" in ritz("eigs", "b.mtx")["warning"]
    save_market("m.mtx", 1e-6 * np.eye(30))
    assert "rounding" in ritz("eigs", "b.mtx", "--mass-matrix", "m.mtx")["warning"]
    assert "warning" not in ritz("eigs", "a.mtx") | ritz("eigs", "m.mtx", "--mass-matrix", "m.mtx")


@pytest.mark.parametrize(
    ("command_line", "cause"),
    [
        ("eigs a.mtx --near 1 --which largest", "--near and --which"),
        *((f"eigs a.mtx --near {x}", "--near must be a number") for x in ("x", "1+2", "nan", "2ii", "1,5")),
        ("eigs a.mtx --mass-matrix small.mtx", "B is 3 x 3"),
        ("eigs a.mtx --mass-matrix negative.mtx", "not positive definite"),
        ("eigs a.mtx --mass-matrix negative.mtx -o negative.mtx", "would replace the input"),
        ("svd a.mtx -k 41", "only 40 singular values"),
        ("svd a.mtx -o x.npy --left ./x.npy", "two outputs"),
    ],
)
def test_bad_requests_name_their_cause(command_line, cause):
    save_market("small.mtx", np.eye(3))
    save_market("negative.mtx", -np.eye(N))
    assert cause in ritz(*command_line.split(), exit_status=2)["message"]
