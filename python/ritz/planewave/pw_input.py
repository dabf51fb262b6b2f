"""The input files of Quantum ESPRESSO's pw.x."""

import os
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ritz import _core
from ritz._options import encoded_path
from ritz.errors import InvalidArgument
from ritz.planewave._arrays import Reals
from ritz.planewave.crystal import Crystal, Pseudo, on_host
from ritz.planewave.ground_state import SMEARINGS, GroundState, scf

_KPOINT_OPTIONS = ("kgrid", "kshift", "kpoints", "weights")


class BandPath(NamedTuple):
    """Points along lines, their distances from the start in 1 / bohr, and each corner's place and label."""

    kpoints: Reals
    distances: Reals
    corners: list[tuple[int, str]]


@dataclass(frozen=True)
class Input:
    """What a file asks for, in Ritz's units."""

    crystal: Crystal
    labels: tuple[str, ...]
    """Of each atom's species."""
    options: dict[str, Any]
    """The arguments of `scf` that it sets."""
    path: BandPath | None
    """From K_POINTS, if they are lines or the calculation is 'bands'."""
    wants_bands: bool

    def scf(self, **changes: Any) -> GroundState:
        """Runs it, with these arguments of `scf` in place of its own. A kgrid or kpoints replace all of K_POINTS."""
        options = self.options
        if changes.keys() & {"kgrid", "kpoints"}:
            options = {name: value for name, value in options.items() if name not in _KPOINT_OPTIONS}
        elif self.wants_bands:
            raise InvalidArgument("calculation = 'bands' has no k-points for a density; give a kgrid")
        return scf(self.crystal, **options | changes)


def _options_of(core: _core.PwInput) -> dict[str, Any]:
    options = core.options()
    points = np.frombuffer(options.pop("kpoints")).reshape(-1, 4)
    options["functional"] = options["functional"].decode(errors="replace")
    options["smearing"] = [None, *SMEARINGS][options["smearing"]]
    stated = {"symmetry", "spin_polarized"} | ({"magnetization"} if options["magnetization"] is not None else set())
    options = {name: value for name, value in options.items() if name in stated or np.any(np.array(value, object))}
    return options | ({"kpoints": points[:, :3], "weights": points[:, 3]} if len(points) else {})


def _path_of(core: _core.PwInput) -> BandPath | None:
    points, distances, corners = core.path()
    labelled = [(place, label.decode(errors="replace")) for place, label in corners]
    return BandPath(np.frombuffer(points).reshape(-1, 4)[:, :3], np.frombuffer(distances), labelled) if points else None


def read_input(path: str | os.PathLike[str]) -> Input:
    """Reads an input of pw.x and its pseudopotentials. A keyword that is unknown or not supported is a FileError."""
    with on_host() as call:
        core = _core.read_pw_input(call.context._core, encoded_path(path))
    cell, species, atoms = core.crystal()
    pseudos = [Pseudo(os.fsdecode(file)) for _, file in species]
    kinds, positions, magnetizations = zip(*atoms, strict=True)
    crystal = Crystal(np.frombuffer(cell).reshape(3, 3), [pseudos[kind] for kind in kinds], positions, magnetizations)
    labels = tuple(species[kind][0].decode(errors="replace") for kind in kinds)
    return Input(crystal, labels, _options_of(core), _path_of(core), core.wants_bands)
