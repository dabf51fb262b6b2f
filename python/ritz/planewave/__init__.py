"""Kohn-Sham density functional theory in plane waves: crystals, their Hamiltonians, ground states and bands.

Units are Hartree and bohr. Positions are in units of the cell's vectors, and k-points in those of the reciprocal ones.
Levels have the axes [spin, k-point, band], and fields [spin, i1, i2, i3], also where there is one spin. The calculator
for ASE is in ritz.planewave.ase.
"""

from ritz import _core

if not hasattr(_core, "Crystal"):
    raise ImportError("this Ritz was built without its plane-wave module, with RITZ_PLANEWAVE=OFF")

from ritz.planewave.crystal import Crystal, Pseudo
from ritz.planewave.ground_state import Energy, GroundState, scf
from ritz.planewave.hamiltonian import Bands, Hamiltonian
from ritz.planewave.pw_input import BandPath, Input, read_input

__all__ = [
    "BandPath",
    "Bands",
    "Crystal",
    "Energy",
    "GroundState",
    "Hamiltonian",
    "Input",
    "Pseudo",
    "read_input",
    "scf",
]
