"""SciPy's conventions for arrays, operators, types and random numbers, in the terms of the native interface.

Arrays are NumPy's or CuPy's. NumPy's functions serve both, since CuPy takes over a call on its own arrays.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from scipy.sparse import issparse
from scipy.sparse.linalg import LinearOperator, aslinearoperator

import ritz
from ritz._kinds import NUMPY, Array, CuPy, Kind, kind_of
from ritz._matrices import is_sparse
from ritz.operators import OperatorLike, source_of

R = TypeVar("R", bound=ritz.Result)
_NARROWED = {"e": "f", "g": "d", "G": "D"}


def kind(x: object) -> Kind:
    found = kind_of(x)
    return found if isinstance(found, CuPy) else NUMPY


def kind_of_results(A: OperatorLike) -> Kind:
    return source_of(A).kind or NUMPY


def on_host(x: Array) -> Array:
    return kind(x).to_host(x)


def _narrowed(x: Any) -> Any:
    return x.astype(_NARROWED[x.dtype.char]) if x.dtype.char in _NARROWED else x


def as_array(x: Any) -> Array:
    array = kind(x).xp.asarray(x)
    if array.dtype.kind not in "biufc":
        raise ValueError(f"expected numbers, but got an array of {array.dtype}")
    return _narrowed(array)


def is_matrix(A: OperatorLike) -> bool:
    return is_sparse(A) or kind_of(A) is not None


def _with_narrowed_results(A: LinearOperator) -> LinearOperator:
    return LinearOperator(
        A.shape, lambda x: _narrowed(A.matvec(x)), lambda x: _narrowed(A.rmatvec(x)), dtype=type_of(A)
    )


def as_operand(A: Any) -> OperatorLike:
    """A matrix or an operator, with a shape, a dtype and `@`. A matrix is not copied."""
    if is_sparse(A):
        A = _narrowed(A.tocsr())
    elif hasattr(A, "matvec"):
        A = A if hasattr(A, "matmat") else aslinearoperator(A)
    elif hasattr(A, "__array__") or isinstance(A, list | tuple):
        A = np.atleast_2d(as_array(A))
    elif not isinstance(A, ritz.Operator):
        raise TypeError(f"expected a matrix or a LinearOperator, but got {type(A).__name__}")
    if len(A.shape) != 2:
        raise ValueError(f"expected a matrix, but got the shape {A.shape}")
    if A.dtype is not None and A.dtype.char in _NARROWED:
        return _with_narrowed_results(A)
    return A


def as_square(name: str, A: Any, n: int | None = None) -> OperatorLike:
    A = as_operand(A)
    n = A.shape[0] if n is None else n
    if A.shape != (n, n):
        raise ValueError(f"{name} has the shape {A.shape}, but must be {n} x {n}")
    return A


def as_vector(name: str, x: Any, n: int) -> Array:
    array = as_array(x)
    if array.shape not in ((n,), (n, 1)):
        raise ValueError(f"{name} has the shape {array.shape}, but must have ({n},) or ({n}, 1)")
    return array.reshape(n)


def check_choice(name: str, given: object, choices: tuple[object, ...]) -> None:
    if given not in choices:
        raise ValueError(f"{name} is {given!r}, but must be one of {choices}")


def type_of(*operands: Any) -> str:
    """The letter of the least type that holds them all, where an integer counts as a double."""
    letters = [np.dtype(x.dtype).char for x in operands if x is not None]
    return str(np.result_type(*(c if c in "fdFD" else _NARROWED.get(c, "d") for c in letters)).char)


def epsilon(type_: str) -> float:
    return float(np.finfo(type_).eps)


def declared(A: OperatorLike, type_: str, hermitian: bool | None = None, block: bool = False) -> Any:
    """An Operator in the problem's precision. SciPy takes symmetry on trust, and rounding often breaks it."""
    if A is None:
        return None
    own = type_.upper() if type_of(A).isupper() else type_.lower()
    return ritz.Operator(A, dtype=own, hermitian=hermitian, block=block and hasattr(A, "matmat"))


def for_many_products(A: OperatorLike, type_: str) -> OperatorLike:
    """On the host, Ritz's own form of a sparse matrix takes some twenty products to make, and can halve each."""
    return declared(A, type_) if issparse(A) and A.nnz > 2000 else A


def seed_from(rng: Any, start: object) -> int:
    """A start fixes the result by itself, as in SciPy. So does the lack of a generator, as in the rest of Ritz."""
    return 0 if start is not None or rng is None else int(np.random.default_rng(rng).integers(1 << 63))


def attempt(solve: Callable[..., R], *arguments: Any, **options: Any) -> R:
    """The result, whether or not it converged."""
    try:
        return solve(*arguments, **options)
    except ritz.NotConverged as error:
        partial: R = error.result
        return partial


def norm(x: Array) -> float:
    return float(np.linalg.norm(x))


def adjoint_times(A: OperatorLike, x: Array) -> Array:
    return (A.T @ x.conj()).conj() if is_matrix(A) else A.H @ x
