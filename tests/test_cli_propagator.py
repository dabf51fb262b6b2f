"""ritz propagator and ritz modes: against dense matrices built here, and the reference values of real gauge fields."""

import json
import os
import pty
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import MATRICES, PROGRAM, ritz, run
from gauge_files import nersc

pytestmark = pytest.mark.skipif(b"propagator" not in run("--help").stdout, reason="built without the lattice module")

GAUGE = MATRICES.parent / "gauge"
FILES = ["lat.sample.l4448", "weak_field.lime", "nersc.l8t4b3360"]
SHAPE = (6, 2, 2, 4)  # t, z, y, x
VOLUME = int(np.prod(SHAPE))
KAPPA, MU, EPSILON, MASS = 0.11, 0.3, 0.2, 0.1
WILSON = ["--action", "wilson", "--kappa", KAPPA]


def off(a):
    return np.block([[np.zeros((2, 2)), a], [a.conj().T, np.zeros((2, 2))]])


PAULI = np.array([[[0, 1], [1, 0]], [[0, -1j], [1j, 0]], [[1, 0], [0, -1]]])
GAMMA = [off(1j * PAULI[0]), off(-1j * PAULI[1]), off(1j * PAULI[2]), off(np.eye(2))]
GAMMA5 = np.diag([1, 1, -1, -1])


def save_nersc(path, links):
    Path(path).write_bytes(nersc(links))


def weak_links(shape):
    real, imaginary = np.random.default_rng(1).standard_normal((2, *shape, 4, 3, 3))
    q, r = np.linalg.qr(np.eye(3) + 0.3 * (real + 1j * imaginary))
    q *= np.sign(np.diagonal(r, axis1=-2, axis2=-1))[..., None, :]
    return q / np.linalg.det(q)[..., None, None] ** (1 / 3)


@pytest.fixture
def shifts():
    """Saves a field as u.nersc, and returns its covariant shifts as [direction][site, colour, site, colour]."""
    links = weak_links(SHAPE)
    save_nersc("u.nersc", links)
    links[-1, ..., 3, :, :] *= -1
    sites = np.arange(VOLUME).reshape(SHAPE)
    T = np.zeros((4, VOLUME, 3, VOLUME, 3), complex)
    for mu in range(4):
        T[mu, sites, :, np.roll(sites, -1, 3 - mu), :] = links[..., mu, :, :]
    return T


def wilson_matrix(T, mu=0.0):
    """D = M / 2 kappa, on [site][spin][colour]."""
    one, n = np.eye(4), 12 * VOLUME
    hop = sum(
        np.einsum("st,xayb->xsaytb", one - g, t) + np.einsum("st,ybxa->xsaytb", one + g, t.conj())
        for g, t in zip(GAMMA, T, strict=True)
    )
    twist = np.kron(np.eye(VOLUME), np.kron(GAMMA5, np.eye(3)))
    return np.eye(n) / (2 * KAPPA) + 1j * mu * twist - hop.reshape(n, n) / 2


def staggered_hop(T):
    t, _, y, x = np.indices(SHAPE).reshape(4, -1)
    phases = (-1.0) ** np.array([t, t + x, t + x + y, 0 * t])
    forward = np.einsum("mx,mxayb->xayb", phases, T).reshape(3 * VOLUME, -1)
    return forward - forward.conj().T


def test_the_saved_propagator_is_the_inverse_in_the_degrand_rossi_basis(shifts, device):
    arguments = ["--action", "twisted-mass", "--kappa", KAPPA, "--mu", MU, "--device", device, "-o", "G.npy"]
    result = ritz("propagator", "u.nersc", *arguments)
    expected = np.linalg.solve(wilson_matrix(shifts, MU), np.eye(12 * VOLUME, 12)).T.reshape(4, 3, *SHAPE, 4, 3)
    np.testing.assert_allclose(np.load("G.npy"), expected, atol=1e-10)
    np.testing.assert_allclose(result["pion"], (abs(expected) ** 2).sum(axis=(0, 1, 3, 4, 5, 6, 7)), rtol=1e-8)
    assert result["status"] == "converged" and result["residual"] <= 1e-10 and result["device"] == device
    assert result["parameters"] == {"kappa": KAPPA, "mu": MU} and result["extents"] == [4, 2, 2, 6]


def test_the_doublet_has_both_flavours(shifts):
    parameters = ["--kappa", KAPPA, "--mu", MU, "--epsilon", EPSILON]
    result = ritz("propagator", "u.nersc", "--action", "doublet", *parameters, "-o", "G.npy")
    G = np.load("G.npy")
    assert G.shape == (4, 3, 2, *SHAPE, 4, 3)
    upper, lower = G.reshape(12, 2, -1).transpose(1, 2, 0)
    np.testing.assert_allclose(wilson_matrix(shifts, MU) @ upper - EPSILON * lower, np.eye(len(upper), 12), atol=1e-9)
    np.testing.assert_allclose(wilson_matrix(shifts, -MU) @ lower, EPSILON * upper, atol=1e-9)
    pions = (abs(G) ** 2).sum(axis=(0, 1, 4, 5, 6, 7, 8))
    np.testing.assert_allclose([result["doublet_11"], result["doublet_21"]], pions, rtol=1e-12)
    assert result["pion"] == result["doublet_11"]


@pytest.mark.parametrize("precision", ["single", "double"])
def test_a_staggered_propagator_has_no_spin(shifts, precision):
    ritz("propagator", "u.nersc", "--action", "staggered", "--mass", MASS, "--precision", precision, "-o", "G.npy")
    G, one = np.load("G.npy"), np.eye(3 * VOLUME)
    expected = np.linalg.solve(2 * MASS * one + staggered_hop(shifts), one[:, :3]).T.reshape(3, *SHAPE, 3)
    assert G.dtype == (np.complex64 if precision == "single" else np.complex128)
    np.testing.assert_allclose(G, expected, atol=1e-4 if precision == "single" else 1e-9)


def test_shamirs_propagator_joins_the_walls(shifts):
    m5, ls, n = -1.2, 2, 12 * VOLUME
    plus = np.kron(np.eye(VOLUME), np.kron((np.eye(4) + GAMMA5) / 2, np.eye(3)))
    minus = np.eye(n) - plus
    within = wilson_matrix(shifts) + (5 + m5 - 1 / (2 * KAPPA)) * np.eye(n)
    D = np.block([[within, MASS * plus - minus], [MASS * minus - plus, within]])
    first, last = np.split(np.linalg.solve(D, np.vstack([plus[:, :12], minus[:, :12]])), ls)
    parameters = ["--mass", MASS, "--m5", m5, "--ls", ls, "--b5", 1, "--c5", 0]
    ritz("propagator", "u.nersc", "--action", "mobius", *parameters, "-o", "G.npy")
    np.testing.assert_allclose(np.load("G.npy").reshape(12, n).T, minus @ first + plus @ last, atol=1e-9)


@pytest.mark.usefixtures("shifts")
def test_mobius_needs_only_a_mass():
    result = ritz("propagator", "u.nersc", "--action", "mobius", "--mass", 0.5, "--rtol", 1e-3)
    assert result["parameters"] == {"mass": 0.5, "m5": -1.8, "b5": 1.5, "c5": 0.5, "ls": 12}


def test_the_saved_modes_are_the_lowest(shifts, device):
    even = np.repeat(np.indices(SHAPE).sum(axis=0).ravel() % 2 == 0, 3)
    D, H = wilson_matrix(shifts), staggered_hop(shifts)
    for arguments, A, shape in [
        (WILSON, D.conj().T @ D, (*SHAPE, 4, 3)),
        (["--action", "staggered"], -(H @ H)[np.ix_(even, even)], (6, 2, 2, 2, 3)),
    ]:
        result = ritz("modes", "u.nersc", *arguments, "-k", 3, "--device", device, "-o", "v.npy", "--force")
        np.testing.assert_allclose(result["values"], np.linalg.eigvalsh(A)[:3], rtol=1e-10)
        assert np.load("v.npy").shape == (3, *shape)
        V = np.load("v.npy").reshape(3, -1).T
        np.testing.assert_allclose(A @ V, V * result["values"], atol=1e-9)


@pytest.mark.usefixtures("shifts")
@pytest.mark.parametrize(
    "option",
    [
        "--method=cg",
        "--method=block-cg",
        "--method=gmres",
        "--inner-precision=half",
        "--max-rhs=5",
        "--max-memory=700K",
    ],
)
def test_the_pion_does_not_depend_on_the_way_to_it(option):
    result = ritz("propagator", "u.nersc", *WILSON, option)
    np.testing.assert_allclose(result["pion"], ritz("propagator", "u.nersc", *WILSON)["pion"], rtol=1e-8)
    assert (result["batches"] > 1) == option.startswith("--max")


@pytest.mark.usefixtures("shifts")
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("propagator --kappa 0.1", "--action is needed"),
        ("propagator --action overlap", "--action must be one of"),
        ("propagator --action wilson", "needs --kappa"),
        ("propagator --action clover --kappa 0.1", "needs --csw"),
        ("propagator --action twisted-clover --kappa 0.1 --csw 1", "needs --mu"),
        ("propagator --action doublet --kappa 0.1 --mu 0.1", "needs --epsilon"),
        ("propagator --action hisq", "needs --mass"),
        ("propagator --action wilson --kappa 0.1 --csw 0", "has no --csw"),
        ("propagator --action staggered --mass 0.1 --kappa 0.1", "has no --kappa"),
        ("propagator --action staggered --mass 0.1 --ls 4", "has no --ls"),
        ("propagator --action wilson --kappa 0", "--kappa must not be zero"),
        ("propagator --action wilson --kappa nan", "--kappa must be a real number"),
        ("propagator --action wilson --kappa 1+i", "--kappa must be a real number"),
        ("propagator --action mobius --mass 0.1 --m5 1.8", "--m5 -1.8"),
        ("propagator --action doublet --kappa 0.125 --mu 0 --epsilon 4", "singular"),
        ("propagator --action wilson --kappa 0.1 -o u.nersc --force", "would replace the input"),
        ("modes --action hisq --mass 0.1", "massless"),
        ("modes --action staggered -k 145", "only 144 modes"),
    ],
)
def test_a_bad_request_is_refused_by_name(arguments, cause):
    assert cause in ritz(*arguments.split(), "u.nersc", exit_status=2)["message"]


@pytest.mark.usefixtures("shifts")
@pytest.mark.parametrize("command", ["propagator", "modes"])
def test_a_saved_field_is_replaced_only_by_force(command):
    Path("old.npy").write_text("precious")
    assert "--force" in ritz(command, "u.nersc", *WILSON, "-o", "old.npy", exit_status=2)["message"]
    ritz(command, "u.nersc", *WILSON, "-o", "old.npy", "--force", "--max-memory", "100K", exit_status=3)
    assert Path("old.npy").read_text() == "precious"
    ritz(command, "u.nersc", *WILSON, "-o", "old.npy", "--force")
    assert np.load("old.npy").shape[-6:] == (*SHAPE, 4, 3)


@pytest.mark.parametrize("action", ["wilson --kappa 0.125", "staggered --mass 0"])
def test_a_zero_mode_is_a_named_ending(action):
    save_nersc("free.nersc", np.broadcast_to(np.eye(3), (*SHAPE, 4, 3, 3)))
    result = ritz("propagator", "free.nersc", "--action", *action.split(), "--periodic-time", exit_status=1)
    assert result["status"] == "stagnated" and 0.01 < result["residual"] < 1


@pytest.mark.usefixtures("shifts")
def test_a_person_gets_a_table():
    table = run("propagator", "u.nersc", *WILSON, "--profile").stdout.decode()
    assert "wilson, kappa = 0.11, antiperiodic in time" in table and "converged on cpu" in table
    assert f"{ritz('propagator', 'u.nersc', *WILSON)['pion'][1]:.10e}" in table and "correlator" in table
    assert "eigenvalue" in run("modes", "u.nersc", *WILSON).stdout.decode()


def test_a_long_solve_shows_its_progress():
    save_nersc("u.nersc", weak_links((8, 8, 8, 8)))
    terminal, errors = pty.openpty()
    arguments = ["propagator", "u.nersc", "--action", "mobius", "--mass", "0", "--ls", "4", "--device", "cpu"]
    with subprocess.Popen([PROGRAM, *arguments], stdout=subprocess.DEVNULL, stderr=errors) as solve:
        os.close(errors)
        shown = os.read(terminal, 100)
        solve.kill()
    os.close(terminal)
    assert b"iteration" in shown and b"residual" in shown


def test_auto_weighs_the_work_and_not_only_the_file():
    save_nersc("u.nersc", weak_links((8, 4, 4, 4)))
    small, large = (
        ritz("propagator", "u.nersc", "--action", "mobius", "--mass", 1, "--ls", ls, "--rtol", 0.9) for ls in (2, 6)
    )
    assert "too small" in small["gpu_unused"] and "too small" not in large.get("gpu_unused", "")


def reference(name):
    if not GAUGE.is_dir():
        pytest.skip("the application gauge fields are absent")
    return json.loads((GAUGE / "reference.json").read_text())[name]


def options_for(action, parameters):
    names = {
        "wilson": ["kappa"],
        "clover": ["kappa", "csw"],
        "twisted-mass": ["kappa", "mu"],
        "twisted-clover": ["kappa", "csw", "mu"],
        "doublet": ["kappa", "mu", "epsilon"],
    }.get(action, ["staggered_mass"])
    return ["--action", action, *(f"--{name.removeprefix('staggered_')}={parameters[name]}" for name in names)]


def expect_reference_pion(name, action, device):
    known = reference(name)
    result = ritz("propagator", GAUGE / name, *options_for(action, known["parameters"]), "--device", device)
    keys = {key: key for key in ("doublet_11", "doublet_21")} if action == "doublet" else {"pion": action}
    for ours, theirs in keys.items():
        np.testing.assert_allclose(result[ours], known["pion"][theirs.replace("-", "_")], rtol=1e-9)
    assert result["residual"] <= 1e-10


def expect_reference_modes(name, action, device):
    known = reference(name)
    expected = known["lowest_eigenvalues"][action]
    options = options_for(action, known["parameters"]) if action == "wilson" else ["--action", action]
    result = ritz("modes", GAUGE / name, *options, "-k", len(expected), "--device", device)
    np.testing.assert_allclose(result["values"], expected, rtol=1e-9, atol=1e-11)


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize(
    "action", ["wilson", "clover", "twisted-mass", "twisted-clover", "doublet", "staggered", "hisq"]
)
def test_reference_correlators(name, action, device):
    expect_reference_pion(name, action, device)


@pytest.mark.parametrize("name", FILES)
def test_reference_eigenvalues(name, device):
    for action in reference(name)["lowest_eigenvalues"]:
        expect_reference_modes(name, action, device)


def test_reference_values_on_the_one_lane_kernels():
    for action in ("clover", "hisq"):
        expect_reference_pion(FILES[0], action, "cpu:reference")
    expect_reference_modes(FILES[0], "staggered", "cpu:reference")


def test_milcs_published_hisq_pion(device):
    """From ks_spectrum_hisq.periodic.2, which prints a multiple of C(t) in single precision."""
    published = [9.715229, 4.619954, 4.720820, 3.425617, 2.959002, 2.138899, 2.852638, 3.737071]
    reference(FILES[0])
    options = ["--action", "hisq", "--mass", 0.05, "--periodic-time", "--device", device]
    pion = ritz("propagator", GAUGE / FILES[0], *options)["pion"]
    np.testing.assert_allclose(0.000244141 * np.array(pion), 1e-5 * np.array(published), rtol=1e-6)
