"""svds."""

import math
import warnings
from typing import Any

import numpy as np

import ritz
from ritz._kinds import Array
from ritz.operators import OperatorLike
from ritz.scipy import _arpack
from ritz.scipy._operands import (
    adjoint_times,
    as_operand,
    attempt,
    check_choice,
    for_many_products,
    kind,
    seed_from,
    type_of,
)


def _check_count(name: str, count: Any, least: int, most: float) -> None:
    if int(count) != count or not least <= count <= most:
        raise ValueError(f"{name} is {count!r}, but must be an integer from {least} to {most}")


def _start(A: OperatorLike, v0: Any, solver: str) -> Array:
    """On the shorter side of A. PROPACK's is on the left."""
    if v0 is None:
        return None
    v0, size = kind(v0).xp.asarray(v0), A.shape[0] if solver == "propack" else min(A.shape)
    if v0.dtype.kind not in "fc" or v0.shape != (size,):
        raise ValueError(f"v0 is {v0.dtype} with the shape {v0.shape}, but must be floating-point with ({size},)")
    v0 = (v0 if type_of(A).isupper() else v0.real).astype(type_of(A))
    return adjoint_times(A, v0) if size > A.shape[1] else v0


def _fall_short(solver: str, k: int, result: ritz.SingularResult, good: Array, is_tall: bool) -> None:
    """Each of SciPy's three solvers has its own way. ARPACK's pairs are those of A'A or AA'."""
    if solver == "arpack":
        vectors = result.right if is_tall else result.left
        raise _arpack.no_convergence(k, result.values[good] ** 2, vectors if vectors is None else vectors[:, good])
    if solver == "propack" or len(result.values) < k:
        raise np.linalg.LinAlgError(result.message)
    warnings.warn(f"Exited at iteration {result.iterations}: {result.message}", UserWarning, stacklevel=3)


def svds(
    A: OperatorLike,
    k: int = 6,
    ncv: int | None = None,
    tol: float = 0,
    which: str = "LM",
    v0: Any = None,
    maxiter: int | None = None,
    return_singular_vectors: bool | str = True,
    solver: str = "arpack",
    rng: Any = None,
    options: dict[str, Any] | None = None,
    *,
    random_state: Any = None,
) -> Any:
    """The k largest ("LM") or smallest ("SM") singular values of A, in ascending order.

    Args:
        ncv, maxiter, rng: As for `eigsh`. With "propack", maxiter counts steps.
        tol: Its square is the relative residual to reach, as in SciPy. Zero is the machine's precision.
        v0: A start on the shorter side of A; with "propack", on its left.
        return_singular_vectors: True for u, s, vh; "u" or "vh" for None in place of the other; False for s alone.
        solver: "arpack", "lobpcg" or "propack". Ritz's one method runs, but takes that solver's conventions.
        random_state: The older name of rng.
    """
    solver, which = str(solver).lower(), str(which).upper()
    check_choice("solver", solver, ("arpack", "lobpcg", "propack"))
    A = as_operand(A)
    n = min(A.shape)
    _check_count("k", k, 1, n if solver == "propack" else n - 1)
    if ncv is not None and solver == "arpack":
        _check_count("ncv", ncv, int(k) + 1, n - 1)
    if tol < 0 or not math.isfinite(tol):
        raise ValueError(f"tol is {tol}, but must be finite and not negative")
    check_choice("which", which, ("LM", "SM"))
    start = _start(A, v0, solver)
    if maxiter is not None:
        _check_count("maxiter", maxiter, 1, math.inf)
    check_choice("return_singular_vectors", return_singular_vectors, (True, False, "u", "vh"))
    if rng is not None and random_state is not None:
        raise TypeError("svds takes rng or random_state, but not both")

    k = int(k)
    limits = _arpack.limits(n, k, type_of(A), ncv if solver == "arpack" else None, maxiter, tol**2)
    if maxiter is not None and solver != "arpack":
        limits["max_iterations"] = int(maxiter) * (k if solver == "lobpcg" else 1)
    result = attempt(
        ritz.svdsolve,
        for_many_products(A, type_of(A)),
        k,
        "largest" if which == "LM" else "smallest",
        start=start,
        vectors=bool(return_singular_vectors),
        seed=seed_from(random_state if rng is None else rng, start),
        **limits,
    )
    good = _arpack.converged(result, limits["rtol"])
    if len(good) < k:
        _fall_short(solver, k, result, good, A.shape[0] >= A.shape[1])

    ascending = np.arange(k)[:: -1 if which == "LM" else 1]
    if not return_singular_vectors:
        return result.values[ascending]
    u = None if return_singular_vectors == "vh" else result.left[:, ascending]
    vh = None if return_singular_vectors == "u" else result.right.T[ascending].conj()
    return u, result.values[ascending], vh
