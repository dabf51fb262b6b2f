"""Finding the pairs that ARPACK's `which` names.

It ranks θ = q(λ) / p(λ), the eigenvalues of P⁻¹Q for two forms P and Q of A and M. Where the library has that
transformation, it runs there and is checked on A and M. For the others the library is handed P⁻¹Q itself.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

import ritz
from ritz._kinds import Array
from ritz.operators import OperatorLike
from ritz.scipy import _arpack
from ritz.scipy._operands import attempt, declared, for_many_products, kind, on_host
from ritz.scipy._pencil import MASS, STIFFNESS, Form, Pencil

Pairs = tuple[Array, Array]  # values on the host, and vectors

_ENDS = {
    "LM": "largest-magnitude",
    "SM": "smallest-magnitude",
    "LA": "largest",
    "SA": "smallest",
    "LR": "largest",
    "SR": "smallest",
    "LI": "largest-imaginary",
    "SI": "smallest-imaginary",
}


@dataclass
class Search:
    pencil: Pencil
    which: str
    k: int
    options: dict[str, Any]  # of ritz.eigsolve
    p: Form = MASS
    q: Form = STIFFNESS
    inverse: OperatorLike = None  # of P, if the caller has it
    definite: Form = MASS
    part: str | None = None  # "real" or "imag": that part of P⁻¹Q, for a real problem with a complex shift
    needs_vectors: bool = True

    def rank(self, values: Array) -> Array:
        """The indices of the k most wanted of these, the best first."""
        with np.errstate(divide="ignore", invalid="ignore"):
            theta = self.q.at(values) / self.p.at(values)
            if self.part:
                mirror = np.conj(self.q.at(values.conj()) / self.p.at(values.conj()))
                theta = theta + mirror if self.part == "real" else (theta - mirror) / 1j
        imaginary = theta.imag if self.pencil.type.isupper() else abs(theta.imag)
        size = {"M": abs(theta), "I": imaginary}.get(self.which[1], theta.real)
        return np.argsort(-size if self.which[0] == "L" else size, kind="stable")[: self.k]

    def find(self) -> Pairs:
        """Those of the k pairs that converged, the best first."""
        values, vectors = self._unranked()
        order = self.rank(values)
        return values[order], None if vectors is None else vectors[:, order]

    def _unranked(self) -> Pairs:
        pencil = self.pencil
        if self.part or (pencil.M is not None and not pencil.hermitian):
            return self._transformed()
        if self.p != MASS:
            is_nearest = self.q == MASS and self.which == "LM"
            return self._nearest(self.p, self.inverse) if is_nearest else self._transformed()
        if self.which == "SM" and (pencil.M is not None or not pencil.hermitian):
            return self._nearest(STIFFNESS, None)
        A = for_many_products(pencil.A, pencil.type)
        if not pencil.hermitian:
            return self._end_of(A)
        inverse = None if pencil.M is None else self._given_inverse() or pencil.factors(MASS)
        return self._end_of(A, hermitian=True, mass=pencil.mass, inverse=inverse)

    def _given_inverse(self) -> Any:
        return declared(self.inverse, self.pencil.type, self.pencil.hermitian)

    def _solve(self, A: OperatorLike, k: int, which: str, **options: Any) -> ritz.EigenResult:
        return attempt(ritz.eigsolve, A, k, which, **{"vectors": self.needs_vectors, **self.options, **options})

    def _converged(self, result: ritz.EigenResult) -> Pairs:
        good = _arpack.converged(result, self.options["rtol"])
        is_whole = result.vectors is None or len(good) == len(result.values)
        return on_host(result.values)[good], result.vectors if is_whole else result.vectors[:, good]

    def _nearest(self, shifted: Form, given: OperatorLike) -> Pairs:
        pencil = self.pencil
        options = {"target": -shifted.m, "hermitian": pencil.hermitian, "mass": pencil.mass}
        inverse = pencil.factors(shifted) if given is None else self._given_inverse()
        if inverse is not None:
            result = self._solve(pencil.A, self.k, "nearest", inverse=inverse, **options)
            # A shift all but on an eigenvalue drowns the others. With its own factors the library moves aside.
            if given is not None or result.status != "stagnated" or _arpack.is_sound(result):
                return self._converged(result)
        inner = None if pencil.has_entries(shifted) else pencil.inner_options() or None
        return self._converged(self._solve(pencil.A, self.k, "nearest", inner=inner, **options))

    def _end_of(self, T: OperatorLike, which: str | None = None, **options: Any) -> Pairs:
        which = which or self.which
        if which[1] != "I":
            return self._converged(self._solve(T, self.k, _ENDS[which], **options))
        options["hermitian"] = False
        if self.pencil.type.isupper():
            return self._converged(self._solve(T, self.k, _ENDS[which], **options))
        return self._furthest_from_axis(T, options) if which == "LI" else self._nearest_to_axis(T, options)

    def _furthest_from_axis(self, T: OperatorLike, options: dict[str, Any]) -> Pairs:
        """For a real operator ARPACK ranks by |Im θ|, so each value above the axis stands for two."""
        count = (self.k + 1) // 2
        values, vectors = self._converged(self._solve(T, count, _ENDS["LI"], **options))
        upper = np.flatnonzero(values.imag > 0)
        if len(values) == count > len(upper):
            return self._nearest_to_axis(T, options, wanted=self.k - 2 * len(upper), beside=_paired(values, vectors))
        return _paired(values, vectors)

    def _nearest_to_axis(
        self, T: OperatorLike, options: dict[str, Any], wanted: int | None = None, beside: Pairs | None = None
    ) -> Pairs:
        """Real values tie for the least |Im θ|, and any will do. So ever more of the largest are searched for them."""
        n, wanted = self.pencil.n, wanted or self.k
        count, most = wanted, max(512, 8 * wanted)
        while True:
            values, vectors = self._converged(self._solve(T, count, _ENDS["LM"], **options, basis_size=None))
            real = np.flatnonzero(values.imag == 0)
            if len(real) >= wanted or len(values) < count or count >= min(n, most):
                break
            count = min(n, most, 4 * count)
        if len(values) == n:
            return values, vectors
        found = values[real], None if vectors is None else vectors[:, real]
        return found if beside is None else joined(beside, found)

    def _transformed(self) -> Pairs:
        pencil, p, q, which = self.pencil, self.p, self.q, self.which
        if which == "SM" and not self.part:
            p, q, which, inverse = q, p, "LM", pencil.inverse(q)
        else:
            inverse = self._given_inverse() or pencil.inverse(p)
        T, Q = inverse, pencil.operator(q)
        if Q is not None:
            T = Q if inverse is None else inverse @ Q
        if part := self.part:
            whole = T
            T = pencil.function(lambda X: getattr(whole @ X, part), pencil.type)

        inner = pencil.inner_options() if which == "SM" else None
        theta, X = self._end_of(T, which, vectors=True, hermitian=pencil.hermitian and pencil.M is None, inner=inner)
        if not len(theta):
            return theta, X
        if pencil.hermitian:
            return pencil.rayleigh_ritz(_real_basis(theta, X) if pencil.type.islower() else X, self.definite)
        weights = pencil.quadratic(MASS, X)
        with np.errstate(divide="ignore", invalid="ignore"):
            values = pencil.quadratic(STIFFNESS, X) / weights if part else (theta * p.m - q.m) / (q.a - theta * p.a)
        return values, X / kind(X).from_host(np.sqrt(np.where(weights == 0, 1, abs(weights))))


def joined(first: Pairs, second: Pairs) -> Pairs:
    vectors = None if first[1] is None else np.concatenate([first[1], second[1]], axis=1)
    return np.concatenate([first[0], second[0]]), vectors


def _paired(values: Array, vectors: Array) -> Pairs:
    """Those above the axis, each followed by its conjugate."""
    twice = np.repeat(np.flatnonzero(values.imag > 0), 2)
    values, vectors = values[twice], None if vectors is None else vectors[:, twice]
    for array in (values,) if vectors is None else (values, vectors):
        array[..., 1::2] = array[..., 1::2].conj()
    return values, vectors


def _real_basis(theta: Array, X: Array) -> Array:
    """Rounding can turn a repeated real value into a conjugate pair, whose two parts span its vectors."""
    return np.where(kind(X).from_host(theta.imag < 0), X.imag, X.real)
