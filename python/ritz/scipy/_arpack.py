"""What ARPACK's limits and endings mean for Ritz's eigensolvers."""

import math
import warnings
from typing import Any

import numpy as np
from scipy.sparse.linalg import ArpackNoConvergence

import ritz
from ritz._kinds import Array
from ritz.scipy._operands import epsilon, on_host

Found = ritz.EigenResult | ritz.SingularResult

# What tol=0 asks, in epsilons. ARPACK tests an estimate; true residuals drift to about this over many restarts.
TIGHTEST = 256


def limits(n: int, k: int, type_: str, ncv: int | None, maxiter: int | None, tol: float) -> dict[str, Any]:
    """maxiter counts restarts of a basis of ncv. Ritz needs a few spare vectors, and twice k for conjugate pairs."""
    width = min(n, max(2 * k + 1, 20) if ncv is None else int(ncv))
    return {
        "rtol": min(max(float(tol), TIGHTEST * epsilon(type_)), 0.5),
        "max_iterations": max(10 * n * width, 100_000) if maxiter is None else int(maxiter) * width,
        "basis_size": None if ncv is None else max(int(ncv), 2 * k + 4),
    }


def is_sound(result: Found) -> bool:
    """Stagnation this near to rounding is no worse than what ARPACK calls convergence."""
    values = on_host(result.values)
    return bool(len(values) and result.residual <= math.sqrt(epsilon(values.dtype.char)) * abs(values).max())


def converged(result: Found, rtol: float) -> Array:
    """The indices of the pairs that ARPACK would return. It checks no residual, so only the limit makes it fail."""
    count = len(result.values)
    if result.status == "stagnated" and not is_sound(result):
        warnings.warn(result.message, RuntimeWarning, stacklevel=2)
    if result.status in ("ok", "stagnated"):
        return np.arange(count)
    beyond_rtol = result.residuals * (result.residuals > rtol * abs(on_host(result.values)))
    return np.sort(np.argsort(beyond_rtol, kind="stable")[: result.converged])


def no_convergence(k: int, values: Array, vectors: Array) -> Exception:
    error: Exception = ArpackNoConvergence(f"No convergence: Ritz found {len(values)} of {k} pairs", values, vectors)
    return error
