"""expm_multiply."""

import warnings
from typing import Any

import numpy as np

import ritz
from ritz._kinds import Array
from ritz._matrices import is_sparse
from ritz.operators import OperatorLike
from ritz.scipy._operands import as_array, as_square, attempt, epsilon, is_matrix, kind, type_of

# Each column keeps a basis of dozens of vectors, and a CPU gains nothing from more columns at once.
HOST_COLUMNS = 16


def expm_multiply(
    A: OperatorLike,
    B: Any,
    start: complex | None = None,
    stop: complex | None = None,
    num: int | None = None,
    endpoint: bool | None = None,
    traceA: complex | None = None,
) -> Array:
    """exp(A) B, or exp(tA) B along a new first axis for each t of `numpy.linspace(start, stop, num, endpoint)`.

    B is a vector or a matrix. The tolerance is the machine's precision. A Krylov method has no use for traceA.
    """
    operand, dense = as_square("A", A), as_array(B.toarray() if is_sparse(B) else B)
    if dense.ndim not in (1, 2) or len(dense) != operand.shape[1]:
        raise ValueError(f"B has the shape {dense.shape}, but must be a vector or a matrix of {operand.shape[1]} rows")
    type_, times = type_of(operand, dense), _times(start, stop, num, endpoint)
    if times is not None:
        type_ = "D" if type_.isupper() else "d"
    y = dense.astype(type_, copy=False)
    if not y.size:
        return y.copy() if times is None else np.stack([y] * len(times))

    factor, H = _without_i(operand)
    t = factor if times is None else factor * times
    if y.ndim == 1 or y.shape[1] <= HOST_COLUMNS or kind(y).gpu is not None:
        y = _evolved(H, t, y)
    else:
        y = np.concatenate([_evolved(H, t, y[:, j : j + HOST_COLUMNS]) for j in range(0, y.shape[1], HOST_COLUMNS)], -1)
    return type(B)(y) if times is None and is_sparse(A) and is_sparse(B) else y


def _evolved(A: OperatorLike, t: Any, v: Array) -> Array:
    result = attempt(ritz.exponentiate, A, t, v, rtol=8 * epsilon(v.dtype.char))
    if result.status == "iteration-limit":
        raise ritz.NotConverged(result.message, result)
    if result.status != "ok":
        warnings.warn(result.message, RuntimeWarning, stacklevel=3)
    return result.y


def _without_i(A: OperatorLike) -> tuple[complex, OperatorLike]:
    """A = iH where it looks like Schrödinger's, since the library takes a cheaper method if it finds H Hermitian."""
    if not is_matrix(A) or A.dtype.kind != "c" or A.diagonal().real.any():
        return 1.0, A
    return 1j, -1j * A if (A.data if is_sparse(A) else A).real.any() else _imaginary_part(A)


def _imaginary_part(A: OperatorLike) -> OperatorLike:
    return type(A)((A.data.imag.copy(), A.indices, A.indptr), shape=A.shape) if is_sparse(A) else A.imag


def _times(start: Any, stop: Any, num: int | None, endpoint: bool | None) -> Array:
    if start is None and stop is None and num is None and endpoint is None:
        return None
    times = np.linspace(start, stop, 50 if num is None else num, endpoint is None or endpoint)
    if len(times) < 2:
        raise ValueError(f"num is {num}, but an interval needs two times or more")
    return times
