"""Krylov and block solvers that cost little more than the operator, on GPUs and CPUs.

The solvers take NumPy, CuPy, PyTorch and JAX arrays, run where those lie, and answer in their kind.
"""

from ritz._loading import naming_missing_libraries

with naming_missing_libraries():
    from ritz import _core

from ritz.context import Context
from ritz.eigen import eigsolve, lobpcg, svdsolve
from ritz.errors import DeviceError, Error, FileError, InvalidArgument, NotConverged, NotFinite, OutOfMemory
from ritz.exponential import exponentiate, exponentiate_sum
from ritz.linear import linsolve
from ritz.operators import Operator, block_diagonal, block_jacobi, chebyshev, ilu, inverse, jacobi, read
from ritz.results import EigenResult, ExponentialResult, History, LinearResult, Progress, Result, SingularResult

if hasattr(_core, "Qubits"):
    from ritz import qubits as qubits
if hasattr(_core, "Gauge"):
    from ritz import lattice as lattice
if hasattr(_core, "Crystal"):
    from ritz import planewave as planewave

__version__ = _core.version()

__all__ = [
    "Context",
    "DeviceError",
    "EigenResult",
    "Error",
    "ExponentialResult",
    "FileError",
    "History",
    "InvalidArgument",
    "LinearResult",
    "NotConverged",
    "NotFinite",
    "Operator",
    "OutOfMemory",
    "Progress",
    "Result",
    "SingularResult",
    "block_diagonal",
    "block_jacobi",
    "chebyshev",
    "eigsolve",
    "exponentiate",
    "exponentiate_sum",
    "ilu",
    "inverse",
    "jacobi",
    "linsolve",
    "lobpcg",
    "read",
    "svdsolve",
]
