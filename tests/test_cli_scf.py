"""ritz scf and ritz bands."""

import os
import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from conftest import ritz, run

pytestmark = pytest.mark.skipif(b"  scf " not in run("--help").stdout, reason="built without plane waves")

PSEUDO = Path(__file__).resolve().parents[1] / "examples" / "silicon" / "Si.gth"
SILICON = """&control pseudo_dir = '../pseudo' {control} /
&system ibrav = 2, celldm(1) = 10.26, nat = 2, ntyp = 1, ecutwfc = 5, input_dft = 'pz' {system} /
&electrons conv_thr = 1d-10 /
ATOMIC_SPECIES
Si 28.086 Si.gth
ATOMIC_POSITIONS alat
Si 0 0 0
Si 0.26 0.26 0.26
K_POINTS {kpoints}
"""
PW_X_ENERGY, PW_X_FORCE = -7.68418111, 0.01477342  # of that input with the defaults below, from pw.x 6.7 and halved
PATH = "tpiba_b\n4\nL 2\n0 0 0 0 ! <G&>\n0 1 0 1 X\n0 1 0.5 1 ! \udcff\x01"


def silicon(name="runs/si.in", control="", system="", kpoints="automatic\n2 2 2 0 0 0"):
    for folder in "runs", "pseudo":
        os.makedirs(folder, exist_ok=True)
    shutil.copy(PSEUDO, "pseudo")
    Path(name).write_bytes(os.fsencode(SILICON.format(control=control, system=system, kpoints=kpoints)))
    return name


def integral_of_cube(path):
    lines = Path(path).read_text().splitlines()
    axes = np.loadtxt(lines[3:6])
    values = np.array(" ".join(lines[6 + int(lines[2].split()[0]) :]).split(), float)
    assert values.size == axes[:, 0].prod()
    return values.sum() * abs(np.linalg.det(axes[:, 1:]))


def test_scf_agrees_with_pw_x(device):
    result = ritz("scf", silicon(system="nbnd = 5"), "--density", "rho.cube", "--device", device)
    assert (result["status"], result["device"]) == ("converged", device)
    assert result["energy"] == pytest.approx(PW_X_ENERGY, abs=2e-6)
    assert result["energy"] == pytest.approx(sum(result["energy_terms"].values()))
    assert np.array(result["forces"]) == pytest.approx(np.outer([1, -1], [PW_X_FORCE] * 3), abs=1e-5)
    assert result["positions"][1] == pytest.approx([0.26 * 10.26] * 3)
    levels = np.array(result["eigenvalues"])
    assert result["kpoints"][0] == [0, 0, 0] and levels.shape == (len(result["kpoints"]), 5)
    assert (result["fermi_level"], result["lowest_empty_level"]) == (levels[:, 3].max(), levels[:, 4].min())
    assert integral_of_cube("rho.cube") == pytest.approx(8, abs=1e-4)


def test_a_run_that_stops_short_reports_and_saves_its_state():
    done = run("scf", silicon(control="tstress = .true.", kpoints="gamma"), "--max-iterations", 1, "-o", "rho.cube")
    assert done.returncode == 1 and b"did not converge" in done.stderr
    assert all(words in done.stdout for words in (b"total energy", b"forces", b"iteration-limit", b"no stress"))
    assert integral_of_cube("rho.cube") == pytest.approx(8, abs=1e-4)


def test_more_bands_than_nbnd_come_with_a_warning():
    metal = "occupations = 'smearing', degauss = 0.1, nbnd = "
    assert "nbnd = 5" in ritz("scf", silicon(system=metal + "5", kpoints="gamma"), "--tol", 1e-2)["warning"]
    assert "warning" not in ritz("scf", silicon(system=metal + "16", kpoints="gamma"), "--tol", 1e-2)


def test_two_spins_are_reported_apart():
    name = silicon(system="nspin = 2, tot_magnetization = 2", kpoints="gamma")
    result = ritz("scf", name, "--spin-density", "m.cube", "--tol", 1e-2)
    assert (sum(result["occupations"][0]), sum(result["occupations_down"][0])) == (5, 3)
    assert integral_of_cube("m.cube") == pytest.approx(2, abs=1e-4)
    assert "too small" in result["gpu_unused"]


def test_bands_meet_the_levels_of_the_ground_state(device):
    common = silicon(system="nbnd = 5", kpoints="gamma"), "--device", device
    levels = ritz("scf", *common)["eigenvalues"][0]
    result = ritz("bands", *common, "--path", "X, G", "--points", 10, "-o", "bands.txt")
    assert result["eigenvalues"][-1] == pytest.approx(levels, abs=1e-4)
    assert result["corners"] == [{"point": 0, "label": "X"}, {"point": 9, "label": "Γ"}]
    columns = np.column_stack([result["distances"], result["kpoints"], result["eigenvalues"]])
    assert np.loadtxt("bands.txt", encoding="utf-8") == pytest.approx(columns, abs=1e-6)
    assert result["gap"] == pytest.approx(max(0, columns[:, 8].min() - columns[:, 7].max()))


def test_a_path_comes_from_either_file_and_its_labels_stay_text():
    path = silicon("runs/<b>.in", "calculation = 'bands'", "nbnd = 3", PATH)
    own = ritz("bands", path, "--kgrid", "1x1x1", "--plot", "bands.svg", "--tol", 1e-4)
    other = ritz("bands", silicon(kpoints="gamma"), "--path-from", path, "--tol", 1e-4)
    assert own["eigenvalues"] == other["eigenvalues"] and np.shape(own["eigenvalues"]) == (5, 3)
    texts = [element.text for element in ElementTree.parse("bands.svg").findall(".//{*}text")]
    assert {"<b>.in", "L", "<G&>|X|\\xff?"} <= set(texts)


@pytest.mark.parametrize(
    ("arguments", "changes", "words"),
    [
        (["scf"], {"system": "lspinorb = .true."}, "runs/si.in: line 2: lspinorb"),
        (["scf"], {"system": "tot_charge = 1"}, "smearing"),
        (["scf"], {"control": "calculation = 'bands'", "kpoints": PATH}, "ritz bands"),
        (["scf", "--kgrid", "4,4"], {}, "--kgrid must be"),
        (["scf", "--density", "pseudo/Si.gth"], {}, "would replace the input"),
        (["scf", "--density", "absent/rho.cube"], {}, "cannot write"),
        (["scf", "--spin-density", "m.cube"], {}, "nspin = 2"),
        (["bands"], {}, "has no path"),
        (["bands", "--path", "G,Q"], {}, "no point 'Q'"),
        (["bands", "--path", "G,X", "-o", "b", "--plot", "b"], {}, "two outputs"),
    ],
)
def test_bad_input_is_refused_with_its_cause(arguments, changes, words):
    assert words in ritz(*arguments, silicon(**changes), exit_status=2)["message"]
