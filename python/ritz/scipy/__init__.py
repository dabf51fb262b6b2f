"""`scipy.sparse.linalg` with ten of its solvers run by Ritz, so that changing the import is the whole migration.

Every other name is SciPy's own.
"""

from typing import Any

import scipy.sparse.linalg as _theirs

from ritz.scipy._eigen import eigs as eigs
from ritz.scipy._eigen import eigsh as eigsh
from ritz.scipy._exponential import expm_multiply as expm_multiply
from ritz.scipy._least_squares import lsmr as lsmr
from ritz.scipy._linear import bicgstab as bicgstab
from ritz.scipy._linear import cg as cg
from ritz.scipy._linear import gmres as gmres
from ritz.scipy._linear import minres as minres
from ritz.scipy._lobpcg import lobpcg as lobpcg
from ritz.scipy._singular import svds as svds

__all__ = list(_theirs.__all__)


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(_theirs, name)


def __dir__() -> list[str]:
    return __all__
