"""ritz.planewave, and its calculator for ASE."""

import copy
import gc
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest

import ritz

pw = pytest.importorskip("ritz.planewave", exc_type=ImportError)

SAMPLES = Path(__file__).resolve().parents[2] / "examples" / "silicon"
FCC = 5.13 * (1 - np.eye(3))
CUTOFF = 3


@pytest.fixture(scope="module")
def Si():
    return pw.Pseudo(SAMPLES / "Si.gth")


def silicon(Si, x=0.25):
    return pw.Crystal(FCC, [Si, Si], [[0, 0, 0], [x, 0.25, 0.25]])


def test_a_pseudopotential_describes_itself(Si):
    parsed = pw.Pseudo.parse((SAMPLES / "Si.gth").read_text())
    for pseudo in Si, parsed, *pickle.loads(pickle.dumps(pw.Crystal(FCC, [Si, parsed], np.eye(2, 3) / 4))).atoms:
        assert (pseudo.element, pseudo.atomic_number, pseudo.valence, pseudo.projectors) == ("Si", 14, 4, 5)
    with pytest.raises(ritz.FileError, match="absent"):
        pw.Pseudo("absent.upf")


def test_a_start_that_lost_its_moments_does_not_hold_back_a_magnet():
    H = pw.Pseudo.parse("H\n1\n0.2 2 -4.18023680 0.72507482\n0\n")

    def molecule(bond, start=None):
        crystal = pw.Crystal(np.diag([8, 8, 12]), [H, H], [[0, 0, 0], [0, 0, bond / 12]], [1, -1])
        return pw.scf(crystal, 5, functional="pz", smearing="gaussian", width=0.002, tolerance=1e-7, start=start)

    bound, stretched = molecule(3.2), molecule(4)
    assert bound.absolute_magnetization < 0.05 and stretched.absolute_magnetization > 0.5
    assert molecule(4, start=bound).energy == pytest.approx(stretched.energy, abs=2e-5)


def test_an_empty_lattice_has_the_levels_of_free_electrons(device):
    kpoints = np.array([[0, 0, 0], [0.1, 0.2, 0.3]])
    H = pw.Hamiltonian(pw.Crystal(FCC), 4, 0.5, kpoints=kpoints, device=device)
    waves = (np.indices((5, 5, 5)).reshape(3, -1).T - 2 + kpoints[:, None]) @ np.linalg.inv(FCC).T * 2 * np.pi
    assert H.bands(9).values[0] == pytest.approx(0.5 + np.sort((waves**2).sum(axis=2) / 2)[:, :9])


def test_a_potential_of_ones_own_gives_the_oscillator(lib):
    def well(x, y, z):
        return ((x - 4) ** 2 + (y - 4) ** 2 + (z - 4) ** 2) / 2

    H = pw.Hamiltonian(pw.Crystal(8 * np.eye(3)), 7, well, like=lib(np.ones(1)))
    bands = H.bands(4, atol=1e-6)
    assert bands.values[0, 0] == pytest.approx([1.5, 2.5, 2.5, 2.5], abs=1e-3)
    assert type(bands.orbitals) is type(lib(np.ones(1)))
    assert H.bands(4, start=bands.orbitals, trust_start=True, atol=1e-5).iterations < bands.iterations
    density = H.density(bands.orbitals, [1, 0, 0, 0])[0]
    assert density == pytest.approx(np.exp(-2 * well(*H.points())) / np.pi**1.5, abs=2e-3)


def test_the_ground_states_potential_gives_its_levels_by_every_way(Si, device):
    state = pw.scf(silicon(Si), CUTOFF, functional="pz", kgrid=2, tolerance=1e-13, device=device)
    assert state.energy == pytest.approx(sum(state.terms))
    assert state.density.mean() * state.crystal.volume == pytest.approx(8)
    assert state.bands(state.kpoints).values == pytest.approx(state.eigenvalues, abs=1e-5)

    H = pw.Hamiltonian(state.crystal, CUTOFF, state.potential, kpoints=state.kpoints, device=device)
    bands = H.bands(4)
    assert bands.values == pytest.approx(state.eigenvalues, abs=1e-5)
    A, x = H.operator(1), bands.orbitals[0, 1, 0, : H.plane_waves[1]]
    del H
    gc.collect()
    assert A(x) == pytest.approx(bands.values[0, 1, 0] * x, abs=1e-8)
    assert ritz.eigsolve(A, 2).values == pytest.approx(bands.values[0, 1, :2])


def test_a_run_goes_on_from_the_state_where_it_stopped(Si, device):
    options = {"functional": "pz", "device": device}
    energies = []
    whole = pw.scf(silicon(Si, 0.27), CUTOFF, monitor=lambda now: energies.append(now.values[0]), **options)
    assert len(energies) == whole.iterations and energies[-1] == pytest.approx(whole.energy, abs=1e-9)
    with pytest.raises(ritz.NotConverged) as failure:
        pw.scf(silicon(Si, 0.27), CUTOFF, max_iterations=3, **options)
    rest = pw.scf(silicon(Si, 0.27), CUTOFF, start=failure.value.result, **options)
    assert rest.energy == pytest.approx(whole.energy, abs=1e-8)

    def first_error(**more):
        return pw.scf(silicon(Si, 0.271), CUTOFF, grid=18, monitor=lambda now: True, **options, **more).residual

    assert first_error(start=whole) < first_error() / 10


def test_an_input_of_pw_x_runs_as_its_arguments_do(Si, tmp_path):
    given = pw.read_input(SAMPLES / "si.in")
    assert given.labels == ("Si", "Si") and given.path is None and given.crystal.volume == pytest.approx(10.26**3 / 4)
    same = pw.scf(given.crystal, CUTOFF, functional="pz", kgrid=2, kshift=True, tolerance=5e-10)
    assert given.scf(cutoff=CUTOFF).energy == same.energy

    shutil.copy(SAMPLES / "Si.gth", tmp_path)
    text = (SAMPLES / "si.in").read_text().replace("'scf'", "'bands'").partition("K_POINTS")[0]
    (tmp_path / "bands.in").write_text(text + "K_POINTS crystal_b\n2\ngG 2\n0.5 0 0.5 1 ! X\n")
    lines = pw.read_input(tmp_path / "bands.in")
    assert lines.path.corners == [(0, "Γ"), (2, "X")] and lines.path.kpoints[1].tolist() == [0.25, 0, 0.25]
    with pytest.raises(ritz.InvalidArgument, match="give a kgrid"):
        lines.scf()


def test_arguments_that_do_not_fit_are_refused(Si):
    crystal = silicon(Si)
    H = pw.Hamiltonian(crystal, CUTOFF)
    for words, attempt in {
        "shape": lambda: pw.Crystal(FCC, [Si, Si], [[0, 0, 0]]),
        "overlap": lambda: pw.scf(pw.Crystal(FCC, [Si, Si], [[0, 0, 0], [1, 0, 0]]), CUTOFF),
        "needs a smearing": lambda: pw.scf(crystal, CUTOFF, width=0.01),
        "not both": lambda: pw.scf(crystal, CUTOFF, kgrid=2, kpoints=[0, 0, 0]),
        "potential has the shape": lambda: H.set_potential(np.zeros((2, *H.grid))),
        "real numbers": lambda: H.set_potential(np.zeros(H.grid, complex)),
        "start has the shape": lambda: H.bands(2, start=np.zeros((1, 1, 2, 3))),
        "kpoint is 1": lambda: H.operator(1),
    }.items():
        with pytest.raises(ritz.InvalidArgument, match=words):
            attempt()


@pytest.fixture
def calculator(Si):
    pytest.importorskip("ase")
    from ritz.planewave.ase import Ritz

    return lambda **options: Ritz({"Si": Si}, 90, functional="pz", **options)


def test_ase_relaxes_a_crystal_in_its_own_units(calculator, device):
    from ase.build import bulk
    from ase.calculators.fd import calculate_numerical_forces
    from ase.optimize import BFGS

    atoms = bulk("Si")
    atoms.positions[1] += 0.08
    atoms.calc = calculator(kpts={"size": (2, 2, 2), "gamma": True}, grid=16, device=device)
    slope = calculate_numerical_forces(atoms, 1e-3, iatoms=[1], icarts=[0])[0, 0]
    assert atoms.get_forces()[1, 0] == pytest.approx(slope, abs=1e-3) and slope < -0.1
    cold = calculator(**{name: atoms.calc.parameters[name] for name in ("kpts", "grid")})
    atoms.positions[1] += 1e-4
    assert atoms.get_potential_energy() == pytest.approx(cold.get_potential_energy(atoms), abs=1e-6)
    assert atoms.calc.state.iterations < cold.state.iterations
    assert BFGS(atoms, logfile=None).run(fmax=1e-2, steps=10)
    assert atoms.get_distance(0, 1) == pytest.approx(5.43 * 3**0.5 / 4, abs=2e-3)
    assert atoms.calc.get_pseudo_density().mean() * atoms.get_volume() == pytest.approx(8)
    structure = atoms.calc.band_structure(atoms.cell.bandpath("GX", npoints=2))
    assert structure.energies[0, 0] == pytest.approx(atoms.calc.get_eigenvalues(0), abs=1e-2)


def test_ase_means_its_own_grids_spins_and_errors(calculator):
    from ase.build import bulk
    from ase.calculators.calculator import InputError, SCFError
    from ase.dft.kpoints import monkhorst_pack

    atoms = bulk("Si")
    atoms.set_initial_magnetic_moments([1, 1])
    atoms.calc = calculator(kpts=(2, 1, 1), symmetry=False, smearing="gaussian", width=0.5, magnetization=2)
    assert atoms.get_magnetic_moment() == pytest.approx(2)
    assert abs(atoms.calc.get_ibz_k_points()[0]) == pytest.approx(monkhorst_pack((2, 1, 1))[1])
    assert atoms.get_potential_energy(force_consistent=True) < atoms.get_potential_energy()
    assert copy.deepcopy(atoms).get_potential_energy() == atoms.get_potential_energy()
    atoms.calc.set(max_iterations=1)
    with pytest.raises(SCFError):
        atoms.get_forces()
    with pytest.raises(InputError, match="ecut"):
        calculator(ecut=100)
    with pytest.raises(InputError, match="for Ge"):
        calculator().get_potential_energy(bulk("Ge"))


def test_ase_finds_the_gap_of_an_insulator(calculator):
    from ase.build import bulk
    from ase.dft.bandgap import bandgap

    atoms = bulk("Si")
    atoms.calc = calculator(kpts={"size": (2, 2, 2), "gamma": True}, bands=5)
    atoms.get_potential_energy()
    levels = atoms.calc.results["eigenvalues"]
    assert 0 < bandgap(atoms.calc)[0] == pytest.approx(levels[..., 4].min() - levels[..., 3].max())
