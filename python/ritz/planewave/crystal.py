"""Pseudopotentials, and the crystals that are made of them."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ritz import _core
from ritz._call import Call
from ritz._options import encoded_path, encoded_text
from ritz.errors import InvalidArgument
from ritz.planewave._arrays import Reals, frozen, reals


def on_host() -> Call:
    return Call("cpu", [], lasting=True)


class Pseudo:
    """A pseudopotential from a file: GTH parameters in the layout of CP2K or of ABINIT, or norm-conserving UPF.

    Attributes:
        element, atomic_number, valence, core_correction: What the file says.
        projectors: How many an atom has, with all their m.
        functional: The one that it was made for; None if the file does not say.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        with on_host() as call:
            self._adopt(_core.read_pseudo(call.context._core, encoded_path(path)))
        self._origin: tuple[Any, ...] = (Pseudo, (os.path.abspath(path),))

    @classmethod
    def parse(cls, text: str) -> "Pseudo":
        """From the text of such a file."""
        pseudo = cls.__new__(cls)
        with on_host() as call:
            pseudo._adopt(_core.parse_pseudo(call.context._core, encoded_text(text)))
        pseudo._origin = (Pseudo.parse, (text,))
        return pseudo

    def _adopt(self, core: _core.Pseudo) -> None:
        self._core = core
        self.element, self.atomic_number, self.valence, self.projectors, self.core_correction, made_for = core.facts()
        self.functional = made_for.decode(errors="replace") or None

    def __reduce__(self) -> tuple[Any, ...]:
        """It is pickled as its path or its text."""
        return self._origin

    def __deepcopy__(self, memo: object) -> "Pseudo":
        return self

    def __repr__(self) -> str:
        return f"<ritz.planewave.Pseudo for {self.element}: valence {self.valence:g}, {self.projectors} projectors>"


class Crystal:
    """A cell with atoms in it. It does not change; its arrays are copies, to read only.

    Args:
        cell: A lattice vector in each row.
        atoms: The pseudopotential of each atom. Symmetry can exchange only atoms that share one object.
        positions: A row for each atom, in units of the cell's vectors.
        magnetizations: For each atom the share of its valence, from -1 to 1, with which two spins start.
    """

    def __init__(
        self,
        cell: ArrayLike,
        atoms: Sequence[Pseudo] = (),
        positions: ArrayLike | None = None,
        magnetizations: ArrayLike | None = None,
    ) -> None:
        self._atoms = tuple(atoms)
        if not all(isinstance(atom, Pseudo) for atom in self._atoms):
            raise TypeError("each atom must be a ritz.planewave.Pseudo")
        count = len(self._atoms)
        if count and positions is None:
            raise InvalidArgument("the atoms have no positions")
        self._cell = frozen(reals("cell", cell, (3, 3)))
        self._positions = frozen(np.zeros((0, 3)) if positions is None else reals("positions", positions, (count, 3)))
        shares = np.zeros(count) if magnetizations is None else reals("magnetizations", magnetizations, (count,))
        self._magnetizations = frozen(shares)

        species = list(dict.fromkeys(self._atoms))
        rows = zip(map(species.index, self._atoms), self._positions.tolist(), shares.tolist(), strict=True)
        self._core = _core.Crystal(self._cell.tolist(), [pseudo._core for pseudo in species], list(rows))

    @property
    def cell(self) -> Reals:
        return self._cell

    @property
    def atoms(self) -> tuple[Pseudo, ...]:
        return self._atoms

    @property
    def positions(self) -> Reals:
        return self._positions

    @property
    def magnetizations(self) -> Reals:
        return self._magnetizations

    @property
    def volume(self) -> float:
        return float(abs(np.linalg.det(self._cell)))

    def write_cube(self, path: str | os.PathLike[str], field: ArrayLike) -> None:
        """Saves one field [i1, i2, i3] with the atoms, as a Gaussian cube file that appears whole or not at all."""
        values = reals("field", field, (1, -1, -1, -1))[0]
        with on_host() as call:
            _core.write_cube(call.context._core, encoded_path(path), self._core, values.shape, values)

    def __reduce__(self) -> tuple[Any, ...]:
        return Crystal, (self._cell, self._atoms, self._positions, self._magnetizations)

    def __repr__(self) -> str:
        elements = [atom.element for atom in self._atoms]
        formula = "".join(f"{element}{elements.count(element)}" for element in dict.fromkeys(elements))
        return f"<ritz.planewave.Crystal: {formula or 'no atoms'} in {self.volume:.6g} bohr^3>"


def core_of(crystal: Crystal) -> _core.Crystal:
    if not isinstance(crystal, Crystal):
        raise TypeError(f"the crystal must be a ritz.planewave.Crystal, not {type(crystal).__name__}")
    return crystal._core
