"""cg, minres, bicgstab and gmres."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.sparse.linalg import LinearOperator

import ritz
from ritz._kinds import Array
from ritz.operators import OperatorLike
from ritz.scipy._operands import as_square, as_vector, attempt, declared, epsilon, norm, type_of

Callback = Callable[[Any], object] | None
Answer = tuple[Array, int]
BREAKDOWN = -10

# SciPy's CG and MINRES go on where A or M is not positive definite, and often succeed. Ritz's stop there.
_SUCCESSOR = {"cg": "minres", "minres": "bicgstab"}


class System:
    """(A + shift I) x = b, with the x and the ending that it has come to."""

    def __init__(self, name: str, A: Any, b: Any, x0: Any, M: Any, rtol: float, atol: Any, shift: float = 0) -> None:
        if atol is None or isinstance(atol, str) or atol < 0:
            raise ValueError(f"{name}: atol is {atol!r}, but must be a number that is not negative")
        self.A, self.shift = as_square("A", A), shift
        self.n: int = self.A.shape[0]
        b = as_vector("b", b, self.n)
        if M is None and hasattr(A, "psolve"):
            M = LinearOperator(self.A.shape, A.psolve, dtype=self.A.dtype)
        self.M = None if M is None else as_square("M", M, self.n)
        self.type = type_of(self.A, b)
        self.b = b.astype(self.type, copy=False)
        self.x = self._start(x0)
        self.goal = max(float(rtol), float(atol) / (norm(b) or 1) if atol else 0)
        self.status, self.iterations = "iteration-limit", 0

    def _start(self, x0: Any) -> Array:
        if isinstance(x0, str):
            if x0 != "Mb":
                raise ValueError(f"x0 is {x0!r}, but must be a vector or 'Mb'")
            x0 = self.b if self.M is None else self.M @ self.b.copy()
        return None if x0 is None else as_vector("x0", x0, self.n).astype(self.type)

    def advance(self, method: str, most: int, **options: Any) -> None:
        """Takes at most this many iterations from x."""
        start = self.x if self.x is not None and self.x.any() else None
        if most <= 0 or not self.n or (start is None and self.goal >= 1):
            self.x = np.zeros_like(self.b) if start is None else start
            self.status = "ok" if norm(self.residual()) <= self.goal * norm(self.b) else "iteration-limit"
            return
        hermitian = method in _SUCCESSOR
        try:
            result = attempt(
                ritz.linsolve,
                self.A,
                self.b,
                start=start,
                method=method,
                rtol=min(max(self.goal, epsilon(self.type) ** 2), 0.99),
                max_iterations=int(most),
                preconditioner=declared(self.M, self.type, hermitian),
                hermitian=hermitian,
                shift=self.shift,
                **options,
            )
        except ritz.NotFinite:
            self.x, self.status = np.full_like(self.b, np.nan), "not-finite"
            return
        self.x, self.status = result.x, result.status
        self.iterations += result.iterations
        if self.status == "indefinite":
            self.advance(_SUCCESSOR[method], most - result.iterations, **options)

    def times(self, x: Array) -> Array:
        return self.A @ x + self.shift * x

    def residual(self) -> Array:
        return self.b - self.times(self.x)

    def norm_of_operator(self) -> float:
        rough = ritz.eigsolve(self.A, 1, "largest-magnitude", like=self.b, max_iterations=12, fixed_budget=True)
        return float(abs(rough.values[0])) + abs(self.shift)

    def is_at_rounding(self) -> bool:
        """SciPy's recurrences go on falling below the true residual's floor, and it calls that convergence."""
        if self.status != "stagnated":
            return False
        floor = 16 * epsilon(self.type) * self.norm_of_operator() * norm(self.x)
        return norm(self.residual()) <= min(floor, 0.5 * norm(self.b))

    def meets_tests_of_minres(self) -> bool:
        """SciPy's own: a small backward error, or a least-squares solution."""
        if self.status not in ("stagnated", "iteration-limit"):
            return False
        r, slack = self.residual(), max(self.goal, 16 * epsilon(self.type)) * self.norm_of_operator()
        return norm(r) <= slack * norm(self.x) or norm(self.times(r)) <= slack * norm(r)

    def answer(self, maxiter: int, is_excused: bool = False) -> Answer:
        if self.status == "ok" or is_excused:
            return self.x, 0
        return self.x, BREAKDOWN if self.status == "breakdown" else maxiter


def _showing_x(callback: Callback) -> dict[str, Any]:
    if callback is None:
        return {}

    def monitor(progress: ritz.Progress) -> None:
        callback(progress.x)

    return {"monitor": monitor, "monitor_x": True}


def _by_recurrence(method: str, system: System, maxiter: int | None, callback: Callback) -> Answer:
    maxiter = 10 * system.n if maxiter is None else maxiter
    system.advance(method, maxiter, **_showing_x(callback))
    return system.answer(maxiter, system.is_at_rounding())


def cg(
    A: OperatorLike,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: OperatorLike = None,
    callback: Callback = None,
) -> Answer:
    """Solves A x = b for a Hermitian definite A, until |b - Ax| <= max(rtol |b|, atol).

    Args:
        x0: A guess, or "Mb" for M applied to b.
        maxiter: Default: 10 n.
        M: Approximates the inverse of A.
        callback: Gets x after each iteration.

    Returns:
        x and info, which is 0 on convergence, negative after a breakdown, and otherwise maxiter.
    """
    return _by_recurrence("cg", System("cg", A, b, x0, M, rtol, atol), maxiter, callback)


def bicgstab(
    A: OperatorLike,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: OperatorLike = None,
    callback: Callback = None,
) -> Answer:
    """Solves A x = b for any square A, without a basis. The arguments and results are those of `cg`."""
    return _by_recurrence("bicgstab", System("bicgstab", A, b, x0, M, rtol, atol), maxiter, callback)


def _check_hermitian(name: str, A: OperatorLike, u: Array) -> None:
    """|Au|² = u'AAu"""
    v = A @ u.copy()
    if abs(np.vdot(u, A @ v.copy()) - np.vdot(v, v)) > epsilon(type_of(v)) ** (1 / 3) * norm(v) ** 2:
        raise ValueError(f"minres: {name} is not Hermitian")


def minres(
    A: OperatorLike,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    shift: float = 0.0,
    maxiter: int | None = None,
    M: OperatorLike = None,
    callback: Callback = None,
    show: bool = False,
    check: bool = False,
) -> Answer:
    """Solves (A - shift I) x = b for a Hermitian A, in the sense of least squares if it is singular.

    Args:
        maxiter: Default: 5 n.
        show: Prints how the solve ended.
        check: Raises ValueError if A or M proves not to be Hermitian.

    The other arguments and the results are those of `cg`.
    """
    system = System("minres", A, b, x0, M, rtol, 0, -shift)
    for name, operand in ("A", system.A), ("M", system.M):
        if check and operand is not None:
            _check_hermitian(name, operand, system.b)
    maxiter = 5 * system.n if maxiter is None else maxiter
    system.advance("minres", maxiter, **_showing_x(callback))
    if show:
        print(f"minres: {system.status} after {system.iterations} iterations, |r| = {norm(system.residual()):.3e}")
    return system.answer(maxiter, system.meets_tests_of_minres())


def gmres(
    A: OperatorLike,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    restart: int | None = None,
    maxiter: int | None = None,
    M: OperatorLike = None,
    callback: Callback = None,
    callback_type: str | None = None,
) -> Answer:
    """Solves A x = b for any square A by restarted GMRES, with M on the right.

    Args:
        restart: The iterations in a cycle. Default: 20.
        maxiter: The most cycles. Default: 10 n.
        callback_type: "x" gives the callback x after each cycle, and "pr_norm" |b - Ax| / |b| after each iteration.
            "legacy" does the latter, and makes maxiter count iterations.

    The other arguments and the results are those of `cg`.
    """
    if callback_type not in (None, "x", "pr_norm", "legacy"):
        raise ValueError(f"gmres: callback_type is {callback_type!r}, but must be 'x', 'pr_norm' or 'legacy'")
    if callback is not None and callback_type is None:
        message = "gmres was called without specifying `callback_type`, so it takes 'legacy'"
        warnings.warn(message, DeprecationWarning, stacklevel=2)
    system = System("gmres", A, b, x0, M, rtol, atol)
    maxiter = 10 * system.n if maxiter is None else maxiter
    cycle = int(min(20 if restart is None else restart, system.n))
    if restart is not None and restart < 1:
        raise ValueError(f"gmres: restart is {restart}, but must be positive")

    if callback is None or maxiter <= 0:
        system.advance("gmres", maxiter * cycle, restart=cycle)
    elif callback_type == "x":
        _by_cycles(system, cycle, maxiter, callback)
    else:

        def monitor(progress: ritz.Progress) -> None:
            callback(progress.residuals[0])

        system.advance("gmres", maxiter * (cycle if callback_type == "pr_norm" else 1), restart=cycle, monitor=monitor)
    return system.answer(maxiter)


def _by_cycles(system: System, cycle: int, most: int, callback: Callable[[Array], object]) -> None:
    """GMRES forms x only at the end of a cycle."""
    for _ in range(int(most)):
        system.advance("gmres", cycle, restart=cycle)
        if system.iterations:
            callback(system.x)
        if system.status != "iteration-limit":
            return
