"""Linear systems and least squares."""

from collections.abc import Sequence
from typing import Any, Literal

from ritz import _core
from ritz._call import Call, Device, solve_with
from ritz._functions import Function
from ritz._layout import Layout
from ritz._options import choice
from ritz._vectors import Vectors, vectors_or_none
from ritz._watch import Monitor, begin_solve, checked, end_solve
from ritz.errors import InvalidArgument
from ritz.operators import OperatorLike, result_layout, source_of, source_or_none
from ritz.results import LinearResult

Method = Literal["auto", "cg", "minres", "bicgstab", "gmres", "lsmr", "block-cg"]
METHODS = {"auto": 0, "cg": 1, "minres": 2, "bicgstab": 3, "gmres": 4, "lsmr": 5, "block-cg": -1}
_FOR_HERMITIAN = {METHODS["cg"], METHODS["minres"], METHODS["block-cg"]}


def linsolve(
    A: OperatorLike,
    b: Any,
    start: Any = None,
    *,
    method: Method = "auto",
    rtol: float | None = None,
    max_iterations: int | None = None,
    preconditioner: OperatorLike = None,
    hermitian: bool | None = None,
    positive_definite: bool = False,
    shift: complex = 0,
    shifts: Sequence[float] | None = None,
    restart: int | None = None,
    flexible: bool = False,
    damping: float = 0,
    mixed_precision: bool = False,
    half_precision: bool = False,
    deflation: Any = None,
    fixed_budget: bool = False,
    monitor: Monitor | None = None,
    monitor_x: bool = False,
    progress: bool = False,
    device: Device = None,
) -> LinearResult:
    """Solves (A + shift I) x = b, or finds the least-squares x if A is not square.

    Args:
        A: A dense or sparse matrix, a LinearOperator, a function or an Operator.
        b: A vector. If A knows its size, also the columns of a matrix or a list of vectors, which are solved together.
        start: A guess, in the form of x. It is not changed.
        method: "auto" takes LSMR if A is not square or there is damping; CG if it is positive definite; MINRES if it is
            Hermitian; and otherwise GMRES. "block-cg" shares one search space among the right-hand sides.
        rtol: Converged when |b - Ax| <= rtol |b|. Default: the square root of the type's epsilon.
        max_iterations: For each right-hand side. Default: 10 n, and at least 1000.
        preconditioner: Any operator that approximates the inverse.
        hermitian: Default: found from a matrix's entries. A function is taken to be so only if the method needs it.
        positive_definite: A promise about A + shift I.
        shift: Added to the diagonal.
        shifts: Solves for each of these real shifts at the cost of one, by multi-shift CG. x gains a first axis.
        restart: GMRES's iterations between restarts. Default: 30.
        flexible: The preconditioner may change from call to call, as an inner solve does. GMRES only.
        damping: Minimises |b - Ax|² + damping² |x|².
        mixed_precision: Iterates in single precision, to the same tolerance.
        half_precision: The same, with vectors stored in 16 bits. For CG and BiCGStab on Wilson and Möbius operators.
        deflation: Approximate eigenvectors of A. The part of x that they span is found directly.
        fixed_budget: Stops at max_iterations without raising, and skips the final check.
        monitor: Called with a Progress after each iteration.
        monitor_x: Shows the monitor each iterate. Not for GMRES, many shifts or mixed precision.
        progress: Shows a bar, by tqdm.
        device: "cpu", "cuda", "cuda:N", "auto" or a Context. Default: where the arrays are.

    Raises:
        NotConverged: With the current answer as its `result`.
    """
    code = choice("method", method, METHODS)
    source, M = source_of(A), source_or_none(preconditioner)
    rhs = Vectors("b", b, source.range)
    layout = result_layout(rhs, source.domain)
    guess = vectors_or_none("start", start, layout)
    known = vectors_or_none("deflation", deflation, layout)
    many = [] if shifts is None else _real_shifts(shifts, code)
    if guess and guess.count != rhs.count:
        raise InvalidArgument(f"b has {rhs.count} vectors, but start has {guess.count}")
    needs_hermitian = code in _FOR_HERMITIAN or positive_definite or bool(many)

    def solve(call: Call) -> LinearResult:
        is_promised = needs_hermitian and hermitian is None and isinstance(source, Function)
        operator = source.build(call, layout, True if is_promised else hermitian)
        approximate = (
            M.build(call, layout, True if needs_hermitian and isinstance(M, Function) else None) if M else None
        )
        options = _core.LinearOptions(
            max(code, 0), approximate, bool(positive_definite), complex(shift), restart, bool(flexible), damping,
            bool(mixed_precision), bool(half_precision), rtol, max_iterations,
        )  # fmt: skip
        shape = (rhs.count * len(many), layout.size) if many else rhs.buffer_shape(layout)
        x, target = call.new(call.kind, shape, call.type)
        given = call.packed(rhs, call.type)
        first = call.packed(guess, call.type) if guess else None
        modes = call.packed(known, call.type) if known else None
        iterate_from = (lambda block: _iterate(call, rhs, layout, block)) if monitor_x else None
        run = begin_solve(call, "linsolve", rtol, max_iterations, fixed_budget, monitor, progress, iterate_from)
        ran = _core.linsolve(run, operator, given, target, options, first, modes, code < 0, many, bool(monitor_x))
        result = end_solve(call, run, LinearResult)
        result.method = ran
        if many:
            result.x = rhs.series(layout, x.reshape(rhs.count, len(many), -1).swapaxes(0, 1))
        else:
            result.x = rhs.alike(layout, x)
        return result

    return checked(solve_with(solve, device, (source, M), (rhs, guess, known), complex(shift).imag != 0))


def _real_shifts(shifts: Sequence[float], method: int) -> list[float]:
    given = [complex(shift) for shift in shifts]
    if not given or any(shift.imag for shift in given):
        raise InvalidArgument("shifts must be one or more real numbers")
    if method not in (METHODS["auto"], METHODS["cg"]):
        raise InvalidArgument("many shifts are solved by CG alone")
    return [shift.real for shift in given]


def _iterate(call: Call, rhs: Vectors, layout: Layout, block: _core.Block) -> Any:
    shape = (layout.size,) if rhs.form == "one" else (block.cols, layout.size)
    return rhs.alike(layout, call.copy_of(block, call.kind, shape))
