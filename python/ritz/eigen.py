"""Eigenpairs and singular triplets."""

import numbers
from collections.abc import Mapping
from typing import Any

import numpy as np

from ritz import _core
from ritz._call import Call, Device, Source, solve_with
from ritz._functions import Function
from ritz._kinds import Array
from ritz._layout import Layout
from ritz._options import choice, count_within, seed_from
from ritz._vectors import Vectors, example_or_none, several, vectors_or_none
from ritz._watch import Monitor, begin_solve, checked, end_solve
from ritz.errors import InvalidArgument
from ritz.linear import METHODS
from ritz.operators import OperatorLike, source_of, source_or_none
from ritz.results import EigenResult, SingularResult

_ENDS = {"smallest": 0, "largest": 1}
_WHICH = _ENDS | {
    "largest-magnitude": 2,
    "smallest-magnitude": 3,
    "largest-imaginary": 4,
    "smallest-imaginary": 5,
    "nearest": 6,
    "smallest-real": 0,
    "largest-real": 1,
}
_INNER = ("method", "rtol", "max_iterations", "preconditioner", "positive_definite", "restart", "flexible")


def _layout_from(source: Source, *examples: Vectors | None) -> Layout:
    """The operator's own, unless that is flat and the caller's vectors are not."""
    for example in examples:
        if example and not (example.form == "columns" and source.domain):
            return example.layout
    if not source.domain:
        raise InvalidArgument("a function does not tell the shape of its vectors: give like= or start=")
    return source.domain


def _if_function(source: Source | None, promise: bool) -> bool | None:
    """A matrix shows for itself whether it is Hermitian."""
    return promise if isinstance(source, Function) else None


def _first(array: Array, count: int) -> Array:
    """A solve that stops early may have fewer to give than there is room for."""
    return array if len(array) == count else array[:count]


def _leading(layout: Layout, rows: Array, count: int) -> Any:
    return None if rows is None else several(layout, _first(rows, count))


def _inner_options(call: Call, inner: Mapping[str, Any], M: Source | None, layout: Layout) -> _core.LinearOptions:
    if unknown := inner.keys() - _INNER:
        raise InvalidArgument(f"inner has the unknown option {min(unknown)!r}; it takes {', '.join(_INNER)}")
    method = choice("the inner method", inner.get("method", "auto"), {k: v for k, v in METHODS.items() if v >= 0})
    is_hermitian = method in (METHODS["cg"], METHODS["minres"]) or inner.get("positive_definite", False)
    preconditioner = M.build(call, layout, _if_function(M, is_hermitian)) if M else None
    call.held.append(preconditioner)
    return _core.LinearOptions(**{**inner, "method": method, "preconditioner": preconditioner})


def eigsolve(
    A: OperatorLike,
    k: int = 1,
    which: str | None = None,
    *,
    target: complex | None = None,
    start: Any = None,
    like: Any = None,
    hermitian: bool | None = None,
    mass: OperatorLike = None,
    inverse: OperatorLike = None,
    inner: Mapping[str, Any] | None = None,
    vectors: bool = True,
    left: bool = False,
    schur: bool = False,
    rtol: float | None = None,
    max_iterations: int | None = None,
    basis_size: int | None = None,
    block_size: int | None = None,
    chebyshev_degree: int | None = None,
    seed: int = 0,
    fixed_budget: bool = False,
    monitor: Monitor | None = None,
    progress: bool = False,
    device: Device = None,
) -> EigenResult:
    """The k eigenpairs of A at one end of its spectrum or near a target, repeated values with their multiplicity.

    Args:
        A: A dense or sparse matrix, a LinearOperator, a function or an Operator.
        k: From 1 to n.
        which: "smallest" (the default) or "largest", by real part; "largest-magnitude", "smallest-magnitude",
            "largest-imaginary" or "smallest-imaginary".
        target: Finds the values nearest to this, by shift-invert.
        start: A vector to start from, or up to block_size of them. Ritz then also searches for better values that it
            has no part in, so give `like` where it is no guess.
        like: A vector that shows the structure, kind, device and type of the others. A function needs this or `start`.
        hermitian: Default: found from a matrix's entries; false for a function, whose values are then complex.
        mass: The positive definite B of A x = λ B x, for a Hermitian A.
        inverse: That of A - target B, or without a target that of B. Default: factors, or else inner solves.
        inner: Asks for inner solves, with these options of `linsolve`: method, rtol, max_iterations, preconditioner,
            positive_definite, restart and flexible.
        vectors, left, schur: Whether to return eigenvectors, left eigenvectors, and the partial Schur form.
        rtol: Converged when |Ax - λx| <= max(rtol |λ|, 64 epsilon |A|). Default: epsilon^(2/3).
        max_iterations: Krylov vectors made in all. Default: 10 n + 100 k, and at least 100,000.
        basis_size: The most vectors held. Default: max(80, 2 k + 40) if A is Hermitian, else max(40, 2 k + 24).
        block_size: Block Lanczos, which applies a Hermitian A to this many vectors at once.
        chebyshev_degree: Iterates on a polynomial of a Hermitian A.
        seed: Of the random vectors. The same seed gives the same bits.
        fixed_budget: Stops at max_iterations without raising, and skips the final check and the search.
        monitor: Called with a Progress at each test for convergence.
        progress: Shows a bar, by tqdm.
        device: "cpu", "cuda", "cuda:N", "auto" or a Context. Default: where the arrays are.

    Raises:
        NotConverged: With the current pairs as its `result`.
    """
    end = choice("which", which or ("smallest" if target is None else "nearest"), _WHICH)
    if (end == _WHICH["nearest"]) != (target is not None):
        raise InvalidArgument('a target goes with which="nearest", and with no other')
    sigma = complex(target or 0)
    source, B, inverted = source_of(A), source_or_none(mass), source_or_none(inverse)
    M = source_or_none(inner.get("preconditioner")) if inner else None
    example = example_or_none(like, source.domain)
    guess = vectors_or_none("start", start, example.layout if example else source.domain)
    layout = _layout_from(source, example, guess)
    k, seed = count_within("k", k, layout.size), seed_from(seed)

    def solve(call: Call) -> EigenResult:
        operator = source.build(call, layout, _if_function(source, bool(B)) if hermitian is None else hermitian)
        is_hermitian = operator.hermitian
        built_B = B.build(call, layout, _if_function(B, True)) if B else None
        built_inverse = inverted.build(call, layout, _if_function(inverted, is_hermitian)) if inverted else None
        options = None if inner is None else _inner_options(call, inner, M, layout)
        first = call.packed(guess, call.type) if guess else None
        real, complex_ = call.type.lower(), call.type.upper()
        types = [part.type for part in (operator, first, built_B, built_inverse) if part]
        is_real = complex_ not in types and (is_hermitian or not sigma.imag)
        basis_type = real if is_real else complex_
        type_ = basis_type if is_hermitian else complex_
        order = k if is_hermitian or not is_real else min(layout.size, 2 * k if end in (4, 5) else k + 1)

        values, found = call.new(call.kind, (k,), real if is_hermitian else complex_)
        x, x_block = call.new(call.kind, (k, layout.size), type_) if vectors or left else (None, None)
        y, y_block = call.new(call.kind, (k, layout.size), type_) if left else (None, None)
        q, q_block = call.new(call.kind, (order, layout.size), basis_type) if schur else (None, None)
        run = begin_solve(call, "eigsolve", rtol, max_iterations, fixed_budget, monitor, progress)
        form, size = _core.eigsolve(
            run, operator, found, end, sigma, first, seed, basis_size, block_size, chebyshev_degree, built_B,
            built_inverse, options, x_block, y_block, q_block,
        )  # fmt: skip
        result, count = end_solve(call, run, EigenResult), run.count
        result.values, result.vectors = _first(values, count), _leading(layout, x, count)
        if left:
            result.left_vectors = _leading(layout, y, count)
        if schur:
            R = np.frombuffer(form, complex).reshape(order, order).T[:size, :size]
            result.schur_vectors = _leading(layout, q, size)
            result.schur_form = call.kind.from_host((R.real if is_real else R).astype(basis_type))
        return result

    return checked(solve_with(solve, device, (source, B, inverted, M), (guess, example)))


def svdsolve(
    A: OperatorLike,
    k: int = 1,
    which: str = "largest",
    *,
    start: Any = None,
    vectors: bool = True,
    rtol: float | None = None,
    max_iterations: int | None = None,
    basis_size: int | None = None,
    seed: int = 0,
    fixed_budget: bool = False,
    monitor: Monitor | None = None,
    progress: bool = False,
    device: Device = None,
) -> SingularResult:
    """The k largest or smallest singular values of A, with their vectors.

    Args:
        A: A dense or sparse matrix, a LinearOperator with rmatvec, or an Operator that has an adjoint.
        k: From 1 to the lesser of the dimensions of A.
        which: "largest" or "smallest".
        start: A vector like the right ones, or like the left ones if A is wide.
        vectors: Whether to return them.
        rtol: Converged when |Av - s u| and |A†u - s v| are at most max(rtol s, 64 epsilon |A|). Default: epsilon^(2/3).

    The other arguments are those of `eigsolve`.

    Raises:
        NotConverged: With the current triplets as its `result`.
    """
    smallest = choice("which", which, _ENDS) == _ENDS["smallest"]
    source = source_of(A)
    domain, range_ = source.domain, source.range
    if not domain or not range_:
        raise InvalidArgument("singular values need the adjoint: give ritz.Operator(f, adjoint=g, shape=(rows, cols))")
    guess = vectors_or_none("start", start, range_ if range_.size < domain.size else domain)
    k, seed = count_within("k", k, min(domain.size, range_.size)), seed_from(seed)

    def solve(call: Call) -> SingularResult:
        operator = source.build(call, domain, None)
        type_ = operator.type
        if guess and guess.type.isupper() and type_.islower():
            raise InvalidArgument("start is complex, but A is real")
        u, u_block = call.new(call.kind, (k, range_.size), type_) if vectors else (None, None)
        v, v_block = call.new(call.kind, (k, domain.size), type_) if vectors else (None, None)
        values, found = call.new(call.kind, (k,), type_.lower())
        first = call.packed(guess, type_) if guess else None
        run = begin_solve(call, "svdsolve", rtol, max_iterations, fixed_budget, monitor, progress)
        _core.svdsolve(run, operator, found, smallest, first, seed, basis_size, u_block, v_block)
        result, count = end_solve(call, run, SingularResult), run.count
        result.values = _first(values, count)
        result.left, result.right = _leading(range_, u, count), _leading(domain, v, count)
        return result

    return checked(solve_with(solve, device, (source,), (guess,)))


def lobpcg(
    A: OperatorLike,
    start: Any,
    which: str = "smallest",
    *,
    like: Any = None,
    mass: OperatorLike = None,
    preconditioner: OperatorLike = None,
    constraints: Any = None,
    wanted: int | None = None,
    block: bool = False,
    rtol: float | None = None,
    atol: float | None = None,
    max_iterations: int | None = None,
    trust_start: bool = False,
    seed: int = 0,
    fixed_budget: bool = False,
    monitor: Monitor | None = None,
    progress: bool = False,
    device: Device = None,
) -> EigenResult:
    """A block of eigenpairs at one end of a Hermitian problem A x = λ B x, with a preconditioner.

    Args:
        A: A dense or sparse matrix, a LinearOperator, a function or an Operator.
        start: How many pairs to find from a random start; or vectors to start from, as the columns of a matrix or as a
            list. They are not changed.
        which: "smallest" or "largest".
        like: A vector that shows the structure, kind, device and type of the others.
        mass: The positive definite B.
        preconditioner: Something like the inverse of A, shifted to be definite.
        constraints: Vectors to which the answers are kept B-orthogonal.
        wanted: How many of the first pairs must converge; the others speed them up. Default: all.
        block: Functions take and return a matrix of columns, and LinearOperators are called by matmat.
        rtol, atol: Converged when |Ax - λBx| / |Bx| <= max(rtol |λ|, atol). If neither is given, they are
            epsilon^(2/3) and 64 epsilon |A|.
        max_iterations: Default: 10 n, and at least 1000.
        trust_start: Skips the search for better values that the start is orthogonal to.

    The other arguments are those of `eigsolve`.

    Raises:
        NotConverged: With the current pairs as its `result`.
    """
    end = choice("which", which, _ENDS)
    source, B, M = source_of(A, block), source_or_none(mass, block), source_or_none(preconditioner, block)
    example = example_or_none(like, source.domain)
    is_count = isinstance(start, numbers.Integral)
    guess = None if is_count else Vectors.several("start", start, example.layout if example else source.domain)
    layout = _layout_from(source, example, guess)
    fixed = vectors_or_none("constraints", constraints, layout)
    k, seed = count_within("the number of pairs", guess.count if guess else start, layout.size), seed_from(seed)

    def solve(call: Call) -> EigenResult:
        operator = source.build(call, layout, _if_function(source, True))
        built_B = B.build(call, layout, _if_function(B, True)) if B else None
        built_M = M.build(call, layout, _if_function(M, True)) if M else None
        values, found = call.new(call.kind, (k,), call.type.lower())
        x, target = call.new(call.kind, (k, layout.size), call.type)
        first = call.packed(guess, call.type) if guess else None
        apart = call.packed(fixed, call.type) if fixed else None
        run = begin_solve(call, "lobpcg", rtol, max_iterations, fixed_budget, monitor, progress)
        trust = bool(trust_start)
        _core.lobpcg(run, operator, found, target, end, first, trust, seed, atol, wanted, built_B, built_M, apart)
        result = end_solve(call, run, EigenResult)
        result.values, result.vectors = values, several(layout, x)
        return result

    return checked(solve_with(solve, device, (source, B, M), (guess, example, fixed)))
