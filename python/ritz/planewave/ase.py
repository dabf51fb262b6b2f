"""A calculator for the Atomic Simulation Environment, in its units: eV and Ångström."""

import inspect
import os
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

try:
    from ase import Atoms
    from ase.calculators.abc import GetOutputsMixin
    from ase.calculators.calculator import Calculator, InputError, SCFError, all_changes, kpts2sizeandoffsets
    from ase.dft.kpoints import BandPath
    from ase.spectrum.band_structure import BandStructure
    from ase.units import Bohr, Hartree
except ModuleNotFoundError as missing:
    raise ImportError("ritz.planewave.ase needs ASE: pip install 'ritz[ase]'") from missing

from ritz._call import Device
from ritz.errors import NotConverged
from ritz.planewave._arrays import Reals
from ritz.planewave.crystal import Crystal, Pseudo
from ritz.planewave.ground_state import GroundState, scf

_ENERGIES = ("cutoff", "density_cutoff", "width", "tolerance")
_OPTIONS = inspect.signature(scf).parameters.keys() - {"crystal", "start", "device"} | {"kpts"}

# The energy at zero width is F + share TS, where the error of F is quadratic or quartic in the width.
_ENTROPY_SHARES = {"fermi-dirac": 1 / 2, "gaussian": 1 / 2, "methfessel-paxton": 1 / 4}


def _kpoint_options(kpts: Any, atoms: Atoms) -> dict[str, Any]:
    """ASE centres a grid on k = 0, which is then among its points only along axes of odd size."""
    if isinstance(kpts, Mapping):
        size, offsets = kpts2sizeandoffsets(atoms=atoms, **kpts)
    elif np.shape(kpts) == (3,):
        size, offsets = kpts, np.zeros(3)
    else:
        raise InputError(f"kpts must be three sizes, or a dict with a size or a density, not {kpts!r}")
    half_steps = np.rint(np.add(size, 1) + 2 * np.multiply(size, offsets))
    return {"kgrid": size, "kshift": half_steps % 2 == 1}


class Ritz(Calculator, GetOutputsMixin):
    """Energies and forces. Each geometry starts from the density of the last, and all axes count as periodic.

    Args:
        pseudopotentials: For each chemical symbol, a file or a Pseudo.
        cutoff: Of the orbitals, in eV.
        kpts: A Monkhorst-Pack grid as ASE means it: sizes, or a dict such as {"size": (4, 4, 4), "gamma": True}.
        device: As for `ritz.planewave.scf`.
        options: Any others of its own, with width, tolerance and density_cutoff in eV.

    Attributes:
        state: The last GroundState, in Hartree and bohr, also if it did not converge.
    """

    implemented_properties: ClassVar[list[str]] = ["energy", "free_energy", "forces", "magmom"]
    discard_results_on_any_change = True

    def __init__(
        self,
        pseudopotentials: Mapping[str, Pseudo | str | os.PathLike[str]],
        cutoff: float,
        *,
        device: Device = None,
        atoms: Atoms | None = None,
        **options: Any,
    ) -> None:
        self.pseudopotentials = {
            symbol: given if isinstance(given, Pseudo) else Pseudo(given) for symbol, given in pseudopotentials.items()
        }
        for symbol, pseudo in self.pseudopotentials.items():
            if pseudo.element != symbol:
                raise InputError(f"the pseudopotential given for {symbol} is one of {pseudo.element}")
        self.device = device
        self.state: GroundState | None = None
        super().__init__(atoms=atoms, cutoff=cutoff, **options)

    def set(self, **options: Any) -> Any:
        if unknown := options.keys() - _OPTIONS:
            raise InputError(f"unknown options: {', '.join(sorted(unknown))}")
        return super().set(**options)

    def reset(self) -> None:
        super().reset()
        self.state = None

    def __getstate__(self) -> dict[str, Any]:
        """A copy keeps the results, but not the orbitals."""
        return vars(self) | {"state": None}

    def _crystal_of(self, atoms: Atoms) -> Crystal:
        if missing := {*atoms.symbols} - self.pseudopotentials.keys():
            raise InputError(f"there is no pseudopotential for {', '.join(sorted(missing))}")
        if atoms.cell.rank < 3:
            raise InputError("the atoms need a cell; give a molecule one with atoms.center(vacuum=...)")
        moments = atoms.get_initial_magnetic_moments()
        if moments.ndim > 1:
            raise InputError("the initial magnetic moments must be collinear: one number for each atom")
        pseudos = [self.pseudopotentials[symbol] for symbol in atoms.symbols]
        shares = np.clip(moments / [pseudo.valence for pseudo in pseudos], -1, 1)
        return Crystal(atoms.cell[:] / Bohr, pseudos, atoms.get_scaled_positions(wrap=False), shares)

    def _options_for(self, atoms: Atoms) -> dict[str, Any]:
        options = {name: value for name, value in self.parameters.items() if value is not None}
        options |= {name: options[name] / Hartree for name in _ENERGIES if name in options}
        if "kpts" in options:
            if options.keys() & {"kgrid", "kshift", "kpoints"}:
                raise InputError("kpts takes the place of kgrid, kshift and kpoints")
            options |= _kpoint_options(options.pop("kpts"), atoms)
        return options

    def calculate(
        self, atoms: Atoms | None = None, properties: Sequence[str] = (), system_changes: Sequence[str] = all_changes
    ) -> None:
        super().calculate(atoms, properties, system_changes)
        self.results: dict[str, Any] = {}
        start = None if {"numbers", "initial_magmoms"} & {*system_changes} else self.state
        self.state = None
        crystal, options = self._crystal_of(self.atoms), self._options_for(self.atoms)
        try:
            self.state = state = scf(crystal, start=start, device=self.device, **options)
        except NotConverged as failure:
            self.state = failure.result
            raise SCFError(str(failure)) from failure
        share = _ENTROPY_SHARES.get(str(options.get("smearing")).lower().replace("_", "-"), 0)
        self.results = {
            "energy": (state.energy - share * state.terms.entropy) * Hartree,
            "free_energy": state.energy * Hartree,
            "forces": state.forces * (Hartree / Bohr),
            "magmom": state.magnetization,
            # ASE takes a level to be occupied only if it is strictly below this.
            "fermi_level": float(np.nextafter(state.fermi_level * Hartree, np.inf)),
            "eigenvalues": state.eigenvalues * Hartree,
            "occupations": state.occupations,
            "ibz_kpoints": state.kpoints,
            "kpoint_weights": state.weights,
        }

    def _outputmixin_get_results(self) -> dict[str, Any]:
        if not self.results:
            return {}
        return self.results | dict(zip(("nspins", "nkpts", "nbands"), self.results["eigenvalues"].shape, strict=True))

    def _last_state(self) -> GroundState:
        if self.state is None:
            raise InputError("nothing has been calculated yet; ask for the energy first")
        return self.state

    def get_pseudo_density(self, spin: int | None = None) -> Reals:
        """The valence density per Å³, of one spin or of both."""
        density = self._last_state().density
        return np.asarray((density.sum(axis=0) if spin is None else density[spin]) / Bohr**3)

    def bands(self, kpoints: ArrayLike, count: int | None = None) -> Reals:
        """The levels [spin, k-point, band] in eV, in the potential of the last geometry."""
        return np.asarray(self._last_state().bands(kpoints, count).values * Hartree)

    def band_structure(self, path: BandPath | None = None, count: int | None = None) -> BandStructure:
        """Along a path from `atoms.cell.bandpath`; by default the lattice's usual one."""
        reference = self._last_state().fermi_level * Hartree
        path = self.atoms.cell.bandpath() if path is None else path
        return BandStructure(path, self.bands(path.kpts, count), reference)
