"""The part of a solve that all solvers share: its limits, its monitor, its progress bar and its ending."""

import math
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from ritz import _core
from ritz._call import Call
from ritz.errors import NotConverged
from ritz.results import Progress, Result

Monitor = Callable[[Progress], object]
R = TypeVar("R", bound=Result)


class Bar:
    """It fills as the residual falls, digit by digit, from its first value to the tolerance."""

    def __init__(self, name: str, goal: float) -> None:
        from tqdm.auto import tqdm

        form = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}{postfix}"
        self.bar = tqdm(desc=name, total=1, bar_format=form, mininterval=0, miniters=0, delay=0.05)
        self.goal, self.first = goal, 0.0

    def __call__(self, iteration: int, residual: float) -> None:
        self.first = max(self.first, residual) if math.isfinite(residual) else self.first
        done = math.log(self.first / residual, self.first / self.goal) if self.goal < residual <= self.first else 0
        self.bar.set_postfix_str(f"iteration {iteration}, residual {residual:.1e}", refresh=False)
        self.bar.update(max(0, done - self.bar.n))

    def fill(self) -> None:
        self.bar.n = 1

    def close(self) -> None:
        self.bar.close()


def begin_solve(
    call: Call,
    name: str,
    rtol: float | None,
    max_iterations: int | None,
    fixed_budget: bool,
    monitor: Monitor | None,
    progress: bool,
    iterate_from: Callable[[_core.Block], Any] | None = None,
) -> _core.Solve:
    if progress:
        default = np.finfo(call.type).eps ** (1 / 2 if name == "linsolve" else 2 / 3)
        call.bar = Bar(name, rtol or float(default))
    tell = None if monitor is None else _teller(monitor, iterate_from)
    return _core.Solve(rtol, max_iterations, bool(fixed_budget), tell, call.bar)


def end_solve(call: Call, solve: _core.Solve, kind: type[R]) -> R:
    call.settle()
    result = kind(solve.outcome(), call.context.device)
    if call.bar and result.status == "ok":
        call.bar.fill()
    return result


def _teller(monitor: Monitor, iterate_from: Callable[[_core.Block], Any] | None) -> Callable[..., object]:
    def tell(iteration: int, residuals: bytes, values: bytes, x: _core.Block | None, *bounds: float) -> object:
        iterate = iterate_from(x) if x and iterate_from else None
        so_far = np.frombuffer(values) if values else None
        return monitor(Progress(iteration, np.frombuffer(residuals), so_far, iterate, *bounds))

    return tell


def checked(result: R) -> R:
    """A solve that its own monitor stopped has ended as it was asked to."""
    if result.status not in ("ok", "cancelled"):
        raise NotConverged(result.message, result)
    return result
