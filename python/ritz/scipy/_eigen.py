"""eigsh and eigs."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from ritz._kinds import Array
from ritz.operators import OperatorLike
from ritz.scipy import _arpack
from ritz.scipy._operands import as_square, as_vector, check_choice, kind_of_results, seed_from, type_of
from ritz.scipy._pencil import MASS, STIFFNESS, Form, Pencil
from ritz.scipy._spectrum import Pairs, Search, joined


def _pencil(A: Any, M: Any, hermitian: bool) -> Pencil:
    A = as_square("A", A)
    M = None if M is None else as_square("M", M, A.shape[0])
    return Pencil(A, M, type_of(A, M), hermitian)


def _search(
    pencil: Pencil, k: int, which: str, v0: Any, ncv: int | None, maxiter: int | None, tol: float, rng: Any
) -> Search:
    """Where ARPACK has no room, SciPy returns the whole spectrum."""
    n, spare = pencil.n, 0 if pencil.hermitian else 1
    if k <= 0 or int(k) != k:
        raise ValueError(f"k is {k}, but must be a positive integer")
    if maxiter is not None and maxiter <= 0:
        raise ValueError(f"maxiter is {maxiter}, but must be positive")
    if k >= n - spare:
        warnings.warn(f"k >= N{' - 1' * spare}, so all N pairs are returned", RuntimeWarning, stacklevel=3)
        k, which, v0, ncv, maxiter, tol = n, "LA" if pencil.hermitian else "LM", None, None, None, 0
    elif ncv is not None and ncv <= k + spare:
        raise ValueError(f"ncv is {ncv}, but must exceed {k + spare}")
    options = _arpack.limits(n, int(k), pencil.type, ncv, maxiter, tol)
    options["seed"] = seed_from(rng, v0)
    if v0 is not None:
        v0 = as_vector("v0", v0, n)
        options["start"] = (v0 if pencil.type.isupper() else v0.real).astype(pencil.type)
    return Search(pencil, which, int(k), options)


def _transform(search: Search, sigma: complex | None, Minv: Any, OPinv: Any) -> None:
    pencil = search.pencil
    if sigma is None and OPinv is not None:
        raise ValueError("OPinv is the inverse of A - sigma M, but there is no sigma")
    if Minv is not None and (sigma is not None or pencil.M is None):
        raise ValueError("Minv goes with M, and without sigma")
    if search.k == pencil.n:
        return
    if sigma is not None:
        sigma = complex(sigma)
        search.p, search.q = Form(1, -sigma if sigma.imag and not pencil.hermitian else -sigma.real), MASS
    name, inverse = ("Minv", Minv) if sigma is None else ("OPinv", OPinv)
    search.inverse = None if inverse is None else as_square(name, inverse, pencil.n)


def _answer(search: Search, values: Array, vectors: Array, order: Array) -> Any:
    pencil = search.pencil
    value_type, vector_type = (pencil.type.lower(), pencil.type) if pencil.hermitian else (pencil.type.upper(),) * 2
    values = kind_of_results(pencil.A).from_host(values[order].astype(value_type))
    if vectors is not None:
        vectors = vectors[:, order].astype(vector_type, copy=False)
    if len(values) < search.k:
        raise _arpack.no_convergence(search.k, values, vectors)
    return (values, vectors) if search.needs_vectors else values


def _both_ends(search: Search) -> Pairs:
    """The upper end has the odd one. The two may meet in a repeated value, so they are made orthogonal."""
    upper = replace(search, which="LA", k=(search.k + 1) // 2, needs_vectors=True)
    if search.k == 1:
        return upper.find()
    options = search.options | {"seed": search.options["seed"] + 1, "start": None}
    values, vectors = joined(replace(upper, which="SA", k=search.k // 2, options=options).find(), upper.find())
    return search.pencil.rayleigh_ritz(vectors, search.definite) if len(values) else (values, vectors)


def eigsh(
    A: OperatorLike,
    k: int = 6,
    M: OperatorLike = None,
    sigma: float | None = None,
    which: str = "LM",
    v0: Any = None,
    ncv: int | None = None,
    maxiter: int | None = None,
    tol: float = 0,
    return_eigenvectors: bool = True,
    Minv: OperatorLike = None,
    OPinv: OperatorLike = None,
    mode: str = "normal",
    rng: Any = None,
) -> Any:
    """k eigenpairs of the Hermitian problem A x = λ M x, repeated values with their multiplicity, in SciPy's order.

    Args:
        sigma: With it, `which` ranks 1 / (λ - sigma), so "LM" finds the values nearest to it.
        which: The largest or smallest by magnitude ("LM", "SM") or by value ("LA", "SA"), or both ends ("BE").
        v0, rng: A start, or else the source of a random one.
        ncv: The most basis vectors.
        maxiter: Allows this many times ncv steps, where ncv is max(2 k + 1, 20) by default.
        tol: The residual to reach, over |λ|. Zero is the machine's precision.
        Minv, OPinv: The inverses of M and of A - sigma M. Default: factors of matrices, or else inner solves.
        mode: "buckling" ranks λ / (λ - sigma), and needs A definite in place of M. "cayley" ranks
            (λ + sigma) / (λ - sigma).

    Returns:
        The values and the vectors, or the values alone.

    Raises:
        ArpackNoConvergence: At maxiter, with the pairs that did converge.
    """
    pencil = _pencil(A, M, hermitian=True)
    is_real = pencil.type.islower()
    which = which if is_real else {"LR": "LA", "SR": "SA"}.get(which, which)
    check_choice("which", which, ("LM", "SM", "LA", "SA", "BE"))
    search = _search(pencil, k, which, v0, ncv, maxiter, tol, rng)
    search.needs_vectors = bool(return_eigenvectors)
    _transform(search, sigma, Minv, OPinv)
    is_shifted = search.p != MASS
    if is_shifted:
        check_choice("mode", mode, ("normal", "buckling", "cayley"))
        search.q = {"buckling": STIFFNESS, "cayley": Form(1, -search.p.m)}.get(mode, MASS)
        search.definite = STIFFNESS if mode == "buckling" else MASS

    values, vectors = _both_ends(search) if search.which == "BE" else search.find()
    order = np.arange(len(values))
    if search.which == "BE" or search.k == pencil.n or (is_real and (return_eigenvectors or is_shifted)):
        order = np.argsort(values, kind="stable")
    elif not return_eigenvectors:
        order = order[::-1]
    return _answer(search, values, vectors, order)


def eigs(
    A: OperatorLike,
    k: int = 6,
    M: OperatorLike = None,
    sigma: complex | None = None,
    which: str = "LM",
    v0: Any = None,
    ncv: int | None = None,
    maxiter: int | None = None,
    tol: float = 0,
    return_eigenvectors: bool = True,
    Minv: OperatorLike = None,
    OPinv: OperatorLike = None,
    OPpart: str | None = None,
    rng: Any = None,
) -> Any:
    """k eigenpairs of A x = λ M x for any square A, the most wanted first; or the values alone, with that one last.

    Args:
        which: The largest or smallest by magnitude ("LM", "SM"), real part ("LR", "SR") or imaginary part ("LI", "SI").
            The last is taken without its sign if the problem is real.
        OPpart: For a real problem with a complex sigma, `which` ranks the sum ("r", the default) or the difference over
            i ("i") of 1 / (λ - sigma) and 1 / (λ - conj(sigma)).

    The rest is as for `eigsh`.
    """
    pencil = _pencil(A, M, hermitian=False)
    check_choice("which", which, ("LM", "SM", "LR", "SR", "LI", "SI"))
    search = _search(pencil, k, which, v0, ncv, maxiter, tol, rng)
    search.needs_vectors = bool(return_eigenvectors)
    _transform(search, sigma, Minv, OPinv)
    part = OPpart and OPpart.lower()
    is_real = pencil.type.islower()
    parts = () if sigma is None or not is_real else ("r", "i") if sigma.imag else ("r",)
    check_choice("OPpart", part, (None, *parts))
    if is_real and search.p.m.imag:
        search.part = "imag" if part == "i" else "real"
    values, vectors = search.find()
    return _answer(search, values, vectors, np.arange(len(values))[:: 1 if return_eigenvectors else -1])
