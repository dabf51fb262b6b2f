"""Solves with even-odd preconditioning, propagators, the pion correlator and the lowest modes."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, TypedDict

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ritz import _core
from ritz._call import Call
from ritz._functions import Function
from ritz._home import complex_type, home_of
from ritz._layout import Layout
from ritz._options import choice, count_within, four_numbers, seed_from
from ritz._vectors import Vectors, several, vectors_or_none
from ritz._watch import Monitor, begin_solve, checked, end_solve
from ritz.errors import InvalidArgument
from ritz.lattice.dirac import SITES, Dirac, layout_of, require_same_count
from ritz.operators import OperatorLike, source_or_none
from ritz.results import EigenResult, LinearResult, Result

if TYPE_CHECKING:
    from typing_extensions import Unpack

_METHODS = {"auto": 0, "cg": 1, "block-cg": 2, "bicgstab": 3, "gmres": 4}
_PRECISIONS = {"auto": 0, "full": 1, "single": 2, "half": 3}


class Options(TypedDict, total=False):
    """What `solve` documents."""

    method: Literal["auto", "cg", "block-cg", "bicgstab", "gmres"]
    inner_precision: Literal["auto", "full", "single", "half"]
    rtol: float | None
    max_iterations: int | None
    preconditioner: OperatorLike
    deflation: Any
    monitor: Monitor | None
    progress: bool


class PropagatorResult(Result):
    """The propagator from a point.

    Attributes:
        G: A quark field for each source, [source, t, z, y, x, spin, colour], where source is 3 spin + colour.
        pion: The sum of |G|² over each time slice, as a NumPy array. The doublet has a row for each flavour.
    """

    G: Any = None
    pion: NDArray[np.float64]


class _Plan:
    """The options of a solve, checked before it starts."""

    def __init__(self, D: Dirac, options: Options) -> None:
        if unknown := options.keys() - Options.__annotations__.keys():
            raise TypeError(f"{min(unknown)!r} is not an option; they are {', '.join(Options.__annotations__)}")
        self.D, self.options = D, options
        self.method = choice("method", options.get("method", "auto"), _METHODS)
        self.precision = choice("inner_precision", options.get("inner_precision", "auto"), _PRECISIONS)
        self.whole, self.half = D._layout(SITES["all"]), D._layout(SITES["even"])
        self.preconditioner = source_or_none(options.get("preconditioner"))
        self.deflation = self._modes_in(options.get("deflation"))

    def _modes_in(self, value: Any) -> Vectors | None:
        if value is None:
            return None
        try:
            return Vectors("deflation", value, self.half)
        except InvalidArgument:
            return Vectors("deflation", value, self.whole)

    def call(self, *fields: Vectors | None, like: Any = None) -> Call:
        sources = [home_of(like), self.D.gauge._home, self.preconditioner]
        return Call(None, sources, [*fields, self.deflation], is_complex=True)

    def begin(self, call: Call, name: str) -> tuple[_core.Solve, _core.DiracOptions]:
        M, o = self.preconditioner, self.options
        layout = self.whole if M and M.domain and M.domain.size == self.whole.size else self.half
        is_promised = isinstance(M, Function) and self.method in (_METHODS["cg"], _METHODS["block-cg"])
        built = M.build(call, layout, True if is_promised else None) if M else None
        deflation = call.packed(self.deflation, call.type) if self.deflation else None
        limits = o.get("rtol"), o.get("max_iterations")
        run = begin_solve(call, name, *limits, False, o.get("monitor"), o.get("progress", False))
        return run, _core.DiracOptions(self.method, self.precision, built, deflation)


def _quark_layout(D: Dirac) -> Layout:
    return layout_of(D.gauge, D._core.quark_field())


def _solved(plan: _Plan, rhs: Vectors, guess: Vectors | None, propagates: bool) -> LinearResult:
    with plan.call(rhs, guess) as call:
        x, target = call.new(call.kind, rhs.buffer_shape(rhs.layout), call.type)
        given, first = call.packed(rhs, call.type), call.packed(guess, call.type) if guess else None
        run, options = plan.begin(call, "solve")
        plan.D._core.solve(run, options, given, target, first, propagates)
        result = end_solve(call, run, LinearResult)
    result.x, result.method = rhs.alike(rhs.layout, x), list(_METHODS)[plan.method]
    return checked(result)


def solve(D: Dirac, b: Any, start: Any = None, **options: "Unpack[Options]") -> LinearResult:
    """Solves M x = b with even-odd preconditioning, and checks the true residual on all sites.

    Args:
        D: The action.
        b: One field of `D.shape()`, or several, which are solved together. Its precision is that of the answer.
        start: A guess, in the form of x.
        method: "cg" and "block-cg" run on the normal operator, "bicgstab" and the flexible "gmres" on the matrix.
            "auto" takes the fastest for the action; with deflation CG, and with a preconditioner GMRES.
        inner_precision: Of the iterations: "full", "single", "half" for 16 bits, or "auto". The tolerance stays.
        rtol: Converged when |b - Mx| <= rtol |b|. Default: 1e-10, or 1e-5 in single precision.
        max_iterations: For each field. Default: 100,000.
        preconditioner: An approximate inverse of what the method runs on: a function on fields of the even sites, or
            an Operator on those or on all. With `Operator(f, like=field, block=True)`, f gets all fields at once.
        deflation: Approximate eigenvectors of what the method runs on, on the even sites or on all; see `modes`.
        monitor: Called with a Progress every few iterations.
        progress: Shows a bar, by tqdm.

    Raises:
        NotConverged: With the current answer as its `result`.
    """
    plan = _Plan(D, options)
    rhs, guess = Vectors("b", b, plan.whole), vectors_or_none("start", start, plan.whole)
    require_same_count(rhs, "b", guess, "start")
    return _solved(plan, rhs, guess, False)


def propagate(D: Dirac, sources: Any, **options: "Unpack[Options]") -> LinearResult:
    """The propagator of your own sources, as the result's x. The options are those of `solve`.

    It is in the normalisation of the mass: 2 kappa M⁻¹ for the Wilson types, and M⁻¹ for the staggered ones. For Möbius
    the sources and the result are four-dimensional quarks.
    """
    return _solved(_Plan(D, options), Vectors("sources", sources, _quark_layout(D)), None, True)


def _source_count(D: Dirac) -> int:
    return 3 * D._core.quark_field().spins


def _correlator(D: Dirac, sums: list[float]) -> NDArray[np.float64]:
    by_flavour = np.reshape(sums, (-1, D.gauge.extents[3]))
    return by_flavour if len(by_flavour) > 1 else by_flavour.ravel()


def propagator(
    D: Dirac,
    site: Sequence[int] = (0, 0, 0, 0),
    *,
    fields: bool = True,
    dtype: DTypeLike | None = None,
    like: Any = None,
    **options: "Unpack[Options]",
) -> PropagatorResult:
    """The propagator from a point source in each spin and colour, and its pion correlator.

    It is `propagate` of `point_sources`, for as many sources at a time as fit. The options are those of `solve`.

    Args:
        site: (x, y, z, t). The correlator's time counts from slice 0, wherever the source is.
        fields: Whether to return G, and not only the correlator.
        dtype: complex128, the default, or complex64.
        like: Any array of the library that G should have. Default: that of the gauge field.
    """
    plan, layout, where = _Plan(D, options), _quark_layout(D), four_numbers("the site", site)
    with plan.call(like=like) as call:
        call.type = complex_type(call, dtype)
        G, target = call.new(call.kind, (_source_count(D), layout.size), call.type) if fields else (None, None)
        run, chosen = plan.begin(call, "propagator")
        sums = D._core.point_propagator(run, chosen, where, call.type, target)
        result = end_solve(call, run, PropagatorResult)
    result.G, result.pion = layout.block(G) if fields else None, _correlator(D, sums)
    return checked(result)


def point_sources(
    D: Dirac, site: Sequence[int] = (0, 0, 0, 0), *, dtype: DTypeLike | None = None, like: Any = None
) -> Any:
    """A unit quark field at the site (x, y, z, t) for each spin and colour; the doublet's are in the upper flavour."""
    layout, where = _quark_layout(D), four_numbers("the site", site)
    with Call(None, [home_of(like), D.gauge._home]) as call:
        sources, target = call.new(call.kind, (_source_count(D), layout.size), complex_type(call, dtype))
        D._core.point_sources(where, target)
    return layout.block(sources)


def pion(D: Dirac, G: Any) -> NDArray[np.float64]:
    """The sum of |G|² over each time slice, spin, colour and all the fields. The doublet has a row for each flavour."""
    fields = Vectors("G", G, _quark_layout(D))
    with D._call(fields) as call:
        return _correlator(D, D._core.pion(call.packed(fields, call.type)))


def modes(
    D: Dirac,
    k: int,
    *,
    even_odd: bool = False,
    vectors: bool = True,
    dtype: DTypeLike | None = None,
    like: Any = None,
    rtol: float | None = None,
    max_iterations: int | None = None,
    basis_size: int | None = None,
    block_size: int | None = None,
    chebyshev_degree: int | None = None,
    seed: int = 0,
    monitor: Monitor | None = None,
    progress: bool = False,
) -> EigenResult:
    """The k lowest eigenpairs of D†D in the normalisation of the mass, repeated values with their multiplicity.

    For a staggered action they are those of -H H on the even sites, whatever the mass. The vectors lie along the first
    axis of one array. Options not listed here are those of `ritz.eigsolve`.

    Args:
        even_odd: Those of the Schur complement on the even sites, which deflate `solve`.
        dtype: complex128, the default, or complex64.
        like: Any array of the library that the results should have. Default: that of the gauge field.

    Raises:
        NotConverged: With the current pairs as its `result`.
    """
    layout = layout_of(D.gauge, D._core.modes_field(bool(even_odd)))
    k, seed = count_within("k", k, layout.size), seed_from(seed)
    with Call(None, [home_of(like), D.gauge._home]) as call:
        call.type = complex_type(call, dtype)
        x, target = call.new(call.kind, (k, layout.size), call.type) if vectors else (None, None)
        run = begin_solve(call, "modes", rtol, max_iterations, False, monitor, progress)
        values = D._core.modes(
            run, k, target, bool(even_odd), call.type, seed, basis_size, block_size, chebyshev_degree
        )
        result = end_solve(call, run, EigenResult)
    result.values = call.kind.from_host(np.array(values, call.type.lower()))
    result.vectors = several(layout, x[: len(values)]) if x is not None else None
    return checked(result)
