"""Lattice QCD: gauge fields, Dirac operators, propagators and the lowest modes.

Extents and sites are given as (x, y, z, t). Arrays have the axes of the files, slowest first: links are
[t, z, y, x, direction, row, column], and a quark field is [t, z, y, x, spin, colour].
"""

from ritz import _core

if not hasattr(_core, "Gauge"):
    raise ImportError("this Ritz was built without its lattice module, with RITZ_LATTICE=OFF")

from ritz.lattice.dirac import Dirac, gamma_matrices
from ritz.lattice.gauge import Gauge, GaugeFile, random, read, unit, weak
from ritz.lattice.solvers import PropagatorResult, modes, pion, point_sources, propagate, propagator, solve

__all__ = [
    "Dirac",
    "Gauge",
    "GaugeFile",
    "PropagatorResult",
    "gamma_matrices",
    "modes",
    "pion",
    "point_sources",
    "propagate",
    "propagator",
    "random",
    "read",
    "solve",
    "unit",
    "weak",
]
