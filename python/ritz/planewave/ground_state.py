"""The self-consistent ground state of a crystal, and its bands."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ritz import _core
from ritz._call import Call, Device
from ritz._home import Home
from ritz._options import choice, count_within, encoded_text, seed_from
from ritz._watch import Monitor, begin_solve, checked, end_solve
from ritz.errors import InvalidArgument
from ritz.planewave._arrays import Reals, Sizes, is_single, reals, sizes, weighted
from ritz.planewave.crystal import Crystal, core_of
from ritz.planewave.hamiltonian import Bands
from ritz.results import Result

Smearing = Literal["fermi-dirac", "gaussian", "marzari-vanderbilt", "methfessel-paxton"]
SMEARINGS = {"fermi-dirac": 1, "gaussian": 2, "marzari-vanderbilt": 3, "methfessel-paxton": 4}
_LEAST_MOMENT = 0.05  # in Bohr magnetons; a state with less has lost its moments


class Energy(NamedTuple):
    """The terms of the energy. `remainder` is the pseudopotentials' part at G = 0, and `entropy` is -TS."""

    kinetic: float
    local: float
    nonlocal_: float
    hartree: float
    exchange_correlation: float
    ewald: float
    remainder: float
    entropy: float


class GroundState(Result):
    """The last step of self-consistency. Its `residual` is the estimated error of the energy.

    It holds on to its orbitals, and so to their device memory.

    Attributes:
        energy: The total; with smearing, the free energy.
        terms: What that is the sum of.
        forces: [atom, axis], Cartesian.
        eigenvalues, occupations: [spin, k-point, band]. Levels count from pw.x's zero.
        fermi_level: Without smearing, the highest occupied level. With a fixed magnetization, the higher of two.
        fermi_levels: That of each spin.
        kpoints, weights, plane_waves: Of the points that symmetry leaves, with k = 0 first if it is among them.
        density, potential: [spin, i1, i2, i3]. The potential is the whole local one, as a Hamiltonian takes it.
        magnetization, absolute_magnetization, electrons, functional, symmetries, grid, crystal: As their names say.
    """

    _measure = "estimated error"

    def _describe(self, core: _core.Scf, home: Home, crystal: Crystal, guess: Reals) -> None:
        self._core, self._home, self._guess, self.crystal = core, home, guess, crystal
        state = core.state()
        points = np.frombuffer(state["kpoints"]).reshape(-1, 4)
        self.kpoints, self.weights = points[:, :3].copy(), points[:, 3].copy()
        self.plane_waves = np.frombuffer(state["plane_waves"], np.int64).copy()
        self.grid: tuple[int, ...] = tuple(state["grid"])
        self.functional: str = state["functional"]
        self.electrons: float = state["electrons"]
        self.symmetries: int = state["symmetries"]

        total, *terms = np.frombuffer(state["energy"]).tolist()
        self.energy, self.terms = float(total), Energy(*terms)
        self.fermi_levels = np.frombuffer(state["fermi_levels"]).copy()
        self.fermi_level = float(self.fermi_levels.max())
        self.magnetization, self.absolute_magnetization = map(float, state["magnetization"])
        self.eigenvalues = np.frombuffer(state["eigenvalues"]).reshape(state["spins"], len(points), -1).copy()
        self.occupations = np.frombuffer(state["occupations"]).reshape(self.eigenvalues.shape).copy()
        self.forces = np.frombuffer(state["forces"]).reshape(-1, 3).copy()
        self.density, self.potential = _field(core, core.get_density), _field(core, core.get_potential)

    def bands(self, kpoints: ArrayLike, count: int | None = None) -> Bands:
        """The lowest levels in this state's potential at any points; by default as many as it has itself."""
        points = weighted(kpoints)
        count = self.eigenvalues.shape[2] if count is None else count
        count = count_within("the number of bands", count, int(self.plane_waves.min()))
        values = np.empty((len(self._guess), len(points), count))
        with Call(None, [self._home]) as call:
            run = begin_solve(call, "bands", None, None, False, None, False)
            self._core.bands(run, points, count, values)
            result = end_solve(call, run, Bands)
        result.values = values
        return checked(result)

    def __repr__(self) -> str:
        return f"{super().__repr__()}, energy {self.energy:.8f} Ha"


def _field(core: _core.Scf, fill: Callable[[Reals], None]) -> Reals:
    state = core.state()
    field = np.empty((state["spins"], *state["grid"]))
    fill(field)
    return field


def _resampled(field: Reals, grid: tuple[int, ...]) -> Reals:
    """The same field on another grid, less the waves that either cannot hold."""
    if field.shape[1:] == grid:
        return field
    axes, reaches = (1, 2, 3), [(min(old, new) - 1) // 2 for old, new in zip(field.shape[1:], grid, strict=True)]
    shared = np.ix_(np.arange(len(field)), *(np.arange(-reach, reach + 1) for reach in reaches))
    waves = np.zeros((len(field), *grid), complex)
    waves[shared] = np.fft.fftn(field, axes=axes, norm="forward")[shared]
    return np.ascontiguousarray(np.fft.ifftn(waves, axes=axes, norm="forward").real)


def _density_from(start: "GroundState | ArrayLike", crystal: Crystal, guess: Reals) -> Reals:
    """What bonding did to the free atoms' density changes less than the density does when atoms move."""
    if not isinstance(start, GroundState):
        return _resampled(reals("start", start, (len(guess), -1, -1, -1)), guess.shape[1:])
    if len(start._guess) != len(guess):
        raise InvalidArgument("start has another number of spins")
    bonding = start.density - start._guess
    if start.absolute_magnetization < _LEAST_MOMENT:  # equal spins would stay equal, even where a magnet is lower
        bonding[:] = bonding.mean(axis=0)
    return guess + _resampled(bonding, guess.shape[1:]) * (start.crystal.volume / crystal.volume)


def scf(
    crystal: Crystal,
    cutoff: float,
    *,
    functional: str | None = None,
    kgrid: Sizes | None = None,
    kshift: ArrayLike = False,
    kpoints: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    symmetry: bool = True,
    bands: int | None = None,
    charge: float = 0,
    smearing: Smearing | None = None,
    width: float = 0,
    spin_polarized: bool | None = None,
    magnetization: float | None = None,
    density_cutoff: float | None = None,
    grid: Sizes | None = None,
    start: GroundState | ArrayLike | None = None,
    tolerance: float | None = None,
    max_iterations: int | None = None,
    mixing: float | None = None,
    history: int | None = None,
    precision: Literal["single", "double"] = "double",
    seed: int = 0,
    monitor: Monitor | None = None,
    progress: bool = False,
    device: Device = None,
) -> GroundState:
    """Iterates the Kohn-Sham equations to self-consistency.

    Args:
        cutoff: Plane waves have |k + G|² / 2 up to this.
        functional: One of pw.x's short names, such as "pz", "pw" and "pbe", or Libxc's names joined by "+". Default:
            that of the pseudopotentials.
        kgrid: A Monkhorst-Pack grid through k = 0. Default: that point alone.
        kshift: Moves the grid by half a step, along all axes or each.
        kpoints, weights: In place of a grid; each point stands for its star.
        symmetry: If false, only k and -k are paired.
        bands: For each spin and point. Default: the occupied ones, and with smearing some more.
        charge: Electrons taken away, against a uniform background.
        smearing, width: For a metal.
        spin_polarized: Default: whether an atom has a magnetization, or the total is fixed.
        magnetization: Fixes the electrons with spin up less those with spin down.
        density_cutoff, grid: Default: four times the cutoff, and the smallest quick grid that holds it.
        start: An earlier state, whose atoms may since have moved, or a density. Default: the free atoms' density.
        tolerance: On the estimated error of the energy. Default: 1e-10.
        max_iterations, mixing, history: Default: 100 steps, each taking a share of 0.8, mixed with the last 10.
        monitor: Gets a Progress after each step, with the energy as its value. If it returns true, the run stops.
        device: "cpu" (the default), "cuda", "cuda:N", "auto" or a Context.

    Raises:
        NotConverged: With the last state as its `result`, which may be the start of another run.
    """
    core_crystal = core_of(crystal)
    if kpoints is None and weights is not None:
        raise InvalidArgument("weights need kpoints")
    if kpoints is not None and (kgrid is not None or np.any(kshift)):
        raise InvalidArgument("give either kpoints or a kgrid and its kshift, not both")
    if width and smearing is None:
        raise InvalidArgument("a width needs a smearing")
    if spin_polarized is None:
        spin_polarized = magnetization is not None or bool(crystal.magnetizations.any())
    points = np.zeros((0, 4)) if kpoints is None else weighted(kpoints, weights)
    shifts = np.broadcast_to(kshift, 3).astype(bool).tolist()
    kind = 0 if smearing is None else choice("smearing", smearing, SMEARINGS)

    with Call(device, [], lasting=True) as call:
        core = _core.scf(
            call.context._core, core_crystal, cutoff, density_cutoff, sizes("grid", grid),
            encoded_text(functional or ""), sizes("kgrid", kgrid), shifts, points, bool(symmetry), bands, charge, kind,
            width, bool(spin_polarized), magnetization, tolerance, max_iterations, mixing, history,
            is_single(precision), seed_from(seed),
        )  # fmt: skip
        guess = _field(core, core.get_density)
        if start is not None:
            core.set_density(_density_from(start, crystal, guess))
        run = begin_solve(call, "scf", tolerance, None, False, monitor, progress)
        core.run(run)
        state = end_solve(call, run, GroundState)
        state._describe(core, Home(None, call.context), crystal, guess)
    return checked(state)
