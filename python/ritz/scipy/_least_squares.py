"""lsmr."""

import math
from typing import Any

import numpy as np

import ritz
from ritz._kinds import Array
from ritz.operators import OperatorLike
from ritz.scipy._operands import (
    adjoint_times,
    as_array,
    as_operand,
    as_vector,
    attempt,
    epsilon,
    for_many_products,
    kind,
    norm,
    type_of,
)

# The values of istop.
NO_STEP, SOLVED, LEAST_SQUARES, CONDITION_LIMIT, SOLVED_TO_ROUNDING, LEAST_SQUARES_TO_ROUNDING = range(6)
ITERATION_LIMIT = 7


class Bounds:
    """A monitor that keeps the library's bounds on A, and stops the solve at conlim."""

    def __init__(self, conlim: float) -> None:
        self.limit = conlim if conlim > 0 else math.inf
        self.norm, self.condition = 0.0, 1.0

    def __call__(self, progress: ritz.Progress) -> bool:
        self.norm, self.condition = progress.norm, max(progress.condition, 1)
        return self.condition >= self.limit


def lsmr(
    A: OperatorLike,
    b: Any,
    damp: float = 0.0,
    atol: float = 1e-6,
    btol: float = 1e-6,
    conlim: float = 1e8,
    maxiter: int | None = None,
    show: bool = False,
    x0: Any = None,
) -> tuple[Array, int, int, float, float, float, float, float]:
    """Minimises |b - Ax|² + damp² |x - x0|², in double precision.

    Args:
        atol, btol: The relative errors of A and b. The solve goes on to the lesser of those that are not zero.
        conlim: Stops when the estimated condition number of A reaches this. Zero sets no limit.
        maxiter: Default: the lesser of the dimensions of A.
        show: Prints how the solve ended.

    Returns:
        x, istop, the iterations, |r|, |A'r|, lower bounds on the 2-norm and the condition number of A, and |x|. A and r
        include the damping. istop is 0 if no step was taken, 1 for a solution, 2 for a least-squares solution, 3 at
        conlim, 4 and 5 for 1 and 2 as far as rounding allows, and 7 at maxiter.
    """
    A = as_operand(A)
    b = as_vector("b", as_array(b).reshape(-1) if np.size(b) == A.shape[0] else b, A.shape[0])
    x0 = None if x0 is None else as_vector("x0", np.atleast_1d(x0), A.shape[1])
    b = b.astype("D" if type_of(A, b, x0).isupper() else "d", copy=False)
    if x0 is not None and not b.any():
        x0 = None
    misfit = b if x0 is None else b - A @ x0
    maxiter = min(A.shape) if maxiter is None else int(maxiter)

    # SciPy damps the step from x0, so the step is the unknown. A solution is still judged against |b|.
    tolerance = max(min((tol for tol in (atol, btol) if tol > 0), default=0), epsilon("d"))
    bounds, step, status, itn = Bounds(conlim), kind(b).xp.zeros(A.shape[1], b.dtype), "iteration-limit", 0
    if maxiter > 0:
        shifts = damp != 0 or x0 is None
        result = attempt(
            ritz.linsolve,
            for_many_products(A, b.dtype.char),
            misfit if shifts else b,
            start=None if shifts else x0.astype(b.dtype),
            method="lsmr",
            damping=abs(damp),
            rtol=min(tolerance, 0.99),
            max_iterations=maxiter,
            monitor=bounds,
        )
        step, status, itn = result.x if shifts else result.x - x0, result.status, result.iterations

    x, r = step if x0 is None else x0 + step, misfit - A @ step
    normr, normar = math.hypot(norm(r), damp * norm(step)), norm(adjoint_times(A, r) - damp**2 * step)
    if not itn:
        istop = NO_STEP
    elif normr <= btol * norm(b) + atol * bounds.norm * norm(x):
        istop = SOLVED
    elif normar <= atol * bounds.norm * normr:
        istop = LEAST_SQUARES
    elif status in ("ok", "stagnated"):
        is_consistent = normr**2 * bounds.norm <= normar * (norm(b) + bounds.norm * norm(x))
        istop = SOLVED_TO_ROUNDING if is_consistent else LEAST_SQUARES_TO_ROUNDING
    else:
        istop = CONDITION_LIMIT if status == "cancelled" else ITERATION_LIMIT
    if show:
        print(f"lsmr: istop {istop} after {itn} iterations, |r| = {normr:.3e}, |A'r| = {normar:.3e}")
    return x, istop, itn, normr, normar, bounds.norm, bounds.condition, norm(x)
