"""The problem A x = λ M x, and the inverses that its transformations need."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import add
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse
from scipy.linalg import get_lapack_funcs
from scipy.sparse import issparse
from scipy.sparse.linalg import splu

import ritz
from ritz._kinds import Array
from ritz.operators import OperatorLike
from ritz.scipy._operands import attempt, declared, epsilon, is_matrix, kind, kind_of_results, on_host

# Up to this many rows Ritz's banded factors, even if full, cost about as little as calling SuperLU's from Python.
MOST_ROWS_FOR_A_BAND = 250

Solver = Callable[[Array], Array]


class Form(NamedTuple):
    """a A + m M"""

    a: complex
    m: complex

    def at(self, values: Array) -> Array:
        return self.a * values + self.m


STIFFNESS, MASS = Form(1, 0), Form(0, 1)


def _ordering_for(matrix: Any, is_definite: bool) -> dict[str, Any]:
    """A symmetric ordering halves the fill, but can multiply it unless the pivots stay on the diagonal.

    They do if the matrix is definite or its diagonal dominates. A nearly full row would make the ordering itself slow.
    """
    lengths = np.diff(matrix.indptr)
    keeps_pivots = is_definite or (abs(matrix).sum(axis=0) <= 2.001 * abs(matrix.diagonal())).all()
    if not keeps_pivots or lengths.max() > 20 * lengths.mean():
        return {}
    if not np.array_equal(np.bincount(matrix.indices), lengths):
        return {}
    return {"permc_spec": "MMD_AT_PLUS_A", "diag_pivot_thresh": 0.1, "options": {"SymmetricMode": True}}


def _sparse_solver(matrix: Any, is_definite: bool) -> Solver | None:
    matrix = scipy.sparse.csc_array(matrix)
    try:
        solve: Solver = splu(matrix, **_ordering_for(matrix, is_definite)).solve
    except RuntimeError:  # a zero pivot
        return None
    return solve


def _dense_solver(matrix: Array) -> Solver | None:
    getrf, getrs = get_lapack_funcs(("getrf", "getrs"), (matrix,))
    lu, pivots, info = getrf(matrix, overwrite_a=True)
    return None if info else lambda b: getrs(lu, pivots, b)[0]


@dataclass
class Pencil:
    A: OperatorLike
    M: OperatorLike  # None for the identity
    type: str
    hermitian: bool

    @property
    def n(self) -> int:
        return int(self.A.shape[0])

    @cached_property
    def stiffness(self) -> Any:
        return declared(self.A, self.type, self.hermitian)

    @cached_property
    def mass(self) -> Any:
        return declared(self.M, self.type, self.hermitian)

    def operator(self, form: Form) -> Any:
        """None for the identity."""
        if form in (STIFFNESS, MASS):
            return self.stiffness if form == STIFFNESS else self.mass
        return (
            (form.a * self.stiffness).shift(form.m) if self.M is None else form.a * self.stiffness + form.m * self.mass
        )

    def times(self, form: Form, X: Array) -> Array:
        operator = self.operator(form)
        return X if operator is None else operator @ X

    def _terms(self, form: Form) -> list[tuple[complex, OperatorLike]]:
        return [(weight, part) for weight, part in zip(form, (self.A, self.M), strict=True) if weight]

    def has_entries(self, form: Form) -> bool:
        return all(part is None or is_matrix(part) for _, part in self._terms(form))

    def inner_options(self) -> dict[str, Any]:
        """Shifted matrices are indefinite, where short cycles of GMRES stall."""
        return {} if self.hermitian else {"restart": max(30, min(300, (1 << 24) // self.n))}

    def factors(self, form: Form) -> ritz.Operator | None:
        """The inverse by SciPy's LU, if the matrices are large and on the host, and it finds no zero pivot."""
        terms = [(weight, scipy.sparse.identity(self.n) if X is None else X) for weight, X in self._terms(form)]
        if self.n <= MOST_ROWS_FOR_A_BAND or not all(issparse(X) or isinstance(X, np.ndarray) for _, X in terms):
            return None
        matrix = reduce(add, (weight * X for weight, X in terms))
        matrix = matrix.astype(self.type.upper() if np.iscomplexobj(matrix) else self.type.lower(), copy=False)
        is_definite = self.hermitian and form == MASS
        solve = _sparse_solver(matrix, is_definite) if issparse(matrix) else _dense_solver(np.asarray(matrix))
        return solve and ritz.Operator(solve, shape=self.n, dtype=matrix.dtype, hermitian=self.hermitian, block=True)

    def inverse(self, form: Form) -> Any:
        """By factors where the entries are known, and otherwise by inner solves. None for the identity."""
        operator = self.operator(form)
        if operator is None:
            return None
        if self.has_entries(form):
            return self.factors(form) or ritz.inverse(operator)

        def solve(b: Array) -> Array:
            result = attempt(ritz.linsolve, operator, b, rtol=8 * epsilon(self.type), **self.inner_options())
            if result.residual > epsilon(self.type) ** (1 / 3):
                raise ValueError(f"an inner solve failed, so give OPinv or Minv: {result.message}")
            return result.x

        return self.function(solve, operator.dtype)

    def function(self, apply: Solver, dtype: Any) -> ritz.Operator:
        """An operator of blocks, on the arrays that A takes."""
        like = kind_of_results(self.A).empty((self.n,), np.dtype(dtype).char)
        return ritz.Operator(apply, like=like, block=True, device=self.stiffness.context)

    def rayleigh_ritz(self, X: Array, definite: Form) -> tuple[Array, Array]:
        """The pairs of a Hermitian problem within the span of X, orthonormal under A or M, whichever is definite."""
        other = MASS if definite == STIFFNESS else STIFFNESS
        G, H = (on_host(X.conj().T @ self.times(form, X)) for form in (definite, other))
        whiten = np.linalg.inv(np.linalg.cholesky(G)).conj().T
        values, mixtures = np.linalg.eigh(whiten.conj().T @ H @ whiten)
        return 1 / values if definite == STIFFNESS else values, X @ kind(X).from_host(whiten @ mixtures)

    def quadratic(self, form: Form, X: Array) -> Array:
        """x'(a A + m M) x for each column, on the host."""
        return on_host((X.conj() * self.times(form, X)).sum(axis=0))
