"""The action of an operator's exponential."""

from typing import Any

from ritz import _core
from ritz._call import Call, Device, solve_with
from ritz._kinds import as_array
from ritz._vectors import Vectors
from ritz._watch import Monitor, begin_solve, checked, end_solve
from ritz.errors import InvalidArgument
from ritz.operators import OperatorLike, source_of
from ritz.results import ExponentialResult


def exponentiate(
    A: OperatorLike,
    t: Any,
    v: Any,
    *,
    phi: int = 0,
    rtol: float | None = None,
    max_iterations: int | None = None,
    basis_size: int | None = None,
    hermitian: bool | None = None,
    fixed_budget: bool = False,
    monitor: Monitor | None = None,
    progress: bool = False,
    device: Device = None,
) -> ExponentialResult:
    """y = exp(tA) v. For Schrödinger's equation, t is -1j times the time.

    Args:
        A: A dense or sparse matrix, a LinearOperator, a function or an Operator.
        t: A real or complex number. For a sequence of them y gains a first axis, or is a list if v is a nest; times on
            one ray from zero take no more steps than the furthest.
        v: A vector. If A knows its size, also the columns of a matrix or a list of vectors.
        phi: Applies φ_p in place of exp, where φ_0 = exp and φ_(p+1)(z) = (φ_p(z) - 1 / p!) / z.
        rtol: For the estimated error of each result, over its norm. Default: epsilon^(2/3).
        max_iterations: Krylov steps. Default: 1,000,000.
        basis_size: The most steps in a substep. Default: 60 if A is Hermitian, else 30.
        hermitian: Default: found from a matrix's entries; false for a function, which makes each step cost more.
        fixed_budget: Stops at max_iterations without raising.
        monitor: Called with a Progress after each step.
        progress: Shows a bar, by tqdm.
        device: "cpu", "cuda", "cuda:N", "auto" or a Context. Default: where the arrays are.

    Raises:
        NotConverged: With the current answer as its `result`.
    """
    limits = (rtol, max_iterations, fixed_budget, monitor, progress)
    return _exponentiate(A, t, v, phi, False, basis_size, hermitian, limits, device)


def exponentiate_sum(
    A: OperatorLike,
    t: complex,
    vs: Any,
    *,
    rtol: float | None = None,
    max_iterations: int | None = None,
    basis_size: int | None = None,
    hermitian: bool | None = None,
    fixed_budget: bool = False,
    monitor: Monitor | None = None,
    progress: bool = False,
    device: Device = None,
) -> ExponentialResult:
    """y = Σ t^p φ_p(tA) v_p, which solves y' = Ay + v_1 + t v_2 + t²/2! v_3 + ... from y(0) = v_0.

    `vs` is a list of the vectors, or a matrix with them as its columns. The rest is as for `exponentiate`.
    """
    limits = (rtol, max_iterations, fixed_budget, monitor, progress)
    return _exponentiate(A, complex(t), vs, 0, True, basis_size, hermitian, limits, device)


def _times(t: Any) -> tuple[list[complex], bool]:
    if isinstance(t, float | complex):
        return [t], False
    kind, array = as_array(t)
    if array.ndim > 1 or 0 in array.shape:
        raise InvalidArgument(f"t has the shape {tuple(array.shape)}, but must be a number or a sequence of them")
    return [complex(time) for time in kind.to_host(array).reshape(-1)], array.ndim == 1


def _exponentiate(
    A: OperatorLike,
    t: Any,
    v: Any,
    phi: int,
    sums: bool,
    basis_size: int | None,
    hermitian: bool | None,
    limits: tuple[float | None, int | None, bool, Monitor | None, bool],
    device: Device,
) -> ExponentialResult:
    source = source_of(A)
    start = Vectors.several("vs", v, source.domain) if sums else Vectors("v", v, source.domain)
    layout = start.layout
    times, is_series = _times(t)

    def solve(call: Call) -> ExponentialResult:
        operator = source.build(call, layout, hermitian)
        shape = (layout.size,) if sums else start.buffer_shape(layout)
        y, target = call.new(call.kind, (len(times) * start.count, layout.size) if is_series else shape, call.type)
        block = call.packed(start, call.type)
        run = begin_solve(call, "exponentiate", *limits)
        _core.exponentiate(run, operator, times, block, target, phi, sums, basis_size)
        result = end_solve(call, run, ExponentialResult)
        if is_series:
            result.y = start.series(layout, y.reshape(len(times), start.count, -1))
        else:
            result.y = layout.views(y) if sums else start.alike(layout, y)
        return result

    return checked(solve_with(solve, device, (source,), (start,), any(time.imag for time in times)))
