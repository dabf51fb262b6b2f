"""lobpcg."""

import math
import warnings
from typing import Any

import numpy as np
from scipy.sparse.linalg import LinearOperator

import ritz
from ritz._kinds import Array
from ritz.operators import OperatorLike
from ritz.scipy._operands import as_array, as_square, attempt, declared, epsilon, kind, on_host, type_of


def _operand(name: str, A: Any, X: Array) -> OperatorLike:
    """Here alone SciPy takes a plain function, of blocks. Its first answer tells its type."""
    n = len(X)
    if callable(A) and not hasattr(A, "shape"):
        type_ = type_of(X, as_array(A(X[:, :1].copy())))
        if kind(X).gpu is not None:
            return ritz.Operator(A, like=X[:, 0], dtype=type_, block=True)
        return LinearOperator((n, n), A, matmat=A, dtype=type_)
    return None if A is None else as_square(name, A, n)


def _lengths(B: ritz.Operator | None, X: Array) -> Array:
    """|Bx| / sqrt(x'Bx) for each column: SciPy's measure of a residual over Ritz's."""
    if B is None:
        return np.ones(X.shape[1])
    BX = B @ X
    squares, weights = (on_host(abs((V.conj() * BX).sum(axis=0))) for V in (BX, X))
    return np.sqrt(squares / np.where(weights > 0, weights, 1))


def lobpcg(
    A: OperatorLike,
    X: Any,
    B: OperatorLike = None,
    M: OperatorLike = None,
    Y: Any = None,
    tol: float | None = None,
    maxiter: int | None = None,
    largest: bool = True,
    verbosityLevel: int = 0,
    retLambdaHistory: bool = False,
    retResidualNormsHistory: bool = False,
    restartControl: int = 20,
) -> tuple[Any, ...]:
    """The eigenpairs of A x = λ B x at one end, the outermost first, starting from the columns of X.

    It warns if they miss the tolerance. A problem of under five rows for each column is solved to full accuracy.

    Args:
        A, B, M: Matrices, LinearOperators or functions of blocks. B is positive definite, and M a preconditioner.
        Y: Columns to which the vectors stay B-orthogonal.
        tol: For |Ax - λBx|, with x'Bx = 1. Default: n times the square root of the epsilon of X.
        maxiter: One less than the most iterations, as in SciPy. Default: 20.
        verbosityLevel: If not zero, prints the values and residuals of each iteration.
        retLambdaHistory, retResidualNormsHistory: Each adds a list to the results, with an entry for each iteration.
        restartControl: Not needed, since Ritz's basis stays orthonormal.
    """
    if X is None or np.ndim(X) != 2:
        raise ValueError("X must be a matrix, with a column for each pair")
    X, Y = as_array(X), _constraints(Y)
    if X.dtype.kind not in "fc":
        X = X.astype("f")
    A, B, M = _operand("A", A, X), _operand("B", B, X), _operand("M", M, X)
    n, type_ = len(X), type_of(A, X, B, Y)
    tol = tol if tol and tol > 0 else n * math.sqrt(epsilon(X.dtype.char))
    X = X[:, :n].astype(type_, copy=False)
    A, B, M = (declared(operand, type_, hermitian=True, block=True) for operand in (A, B, M))

    limits: dict[str, Any] = {}
    if n - (0 if Y is None else Y.shape[1]) >= 5 * X.shape[1]:
        limits["atol"] = tol / (float(_lengths(B, X).max()) or 1)
        limits["max_iterations"] = 1 + (20 if maxiter is None else max(int(maxiter), 0))
        limits["trust_start"] = True
    history: list[ritz.Progress] = []

    def monitor(progress: ritz.Progress) -> None:
        history.append(progress)
        if verbosityLevel:
            print(f"lobpcg: iteration {progress.iteration}, values {progress.values}, residuals {progress.residuals}")

    is_watched = verbosityLevel or retLambdaHistory or retResidualNormsHistory
    result = attempt(
        ritz.lobpcg,
        A,
        X,
        "largest" if largest else "smallest",
        mass=B,
        preconditioner=M,
        constraints=Y,
        monitor=monitor if is_watched else None,
        **limits,
    )
    lengths = _lengths(B, result.vectors)
    if (worst := (lengths * result.residuals).max()) > tol and result.status != "ok":
        message = f"Exited at iteration {result.iterations} with a residual of {worst:.3g}, where {tol:.3g} is asked"
        warnings.warn(message, UserWarning, stacklevel=2)

    answer: tuple[Any, ...] = (result.values, result.vectors)
    if retLambdaHistory:
        answer += ([np.array(row, type_) for row in (*(p.values for p in history), on_host(result.values))],)
    if retResidualNormsHistory:
        answer += ([(lengths * row).astype(type_) for row in (*(p.residuals for p in history), result.residuals)],)
    return answer


def _constraints(Y: Any) -> Array:
    if Y is not None and np.ndim(Y) != 2:
        warnings.warn("Y is ignored, since it is not a matrix", UserWarning, stacklevel=3)
        return None
    if Y is None or not Y.shape[1]:
        return None
    return as_array(Y.toarray() if hasattr(Y, "toarray") else Y)
