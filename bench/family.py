"""What a module of families/ provides: PROBLEMS, which maps the stem of a case's name to a Builder."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np

Array = Any  # NumPy's or CuPy's, dense or sparse
Line = dict[str, Any]  # what ritz-bench printed for a case
Solve = Callable[[int], Array]  # from a seed to the answer, finished and synchronised
Methods = dict[str, Solve]


class Timed(NamedTuple):
    """What a Solve returns if only a part of it is to be timed."""

    answer: Array
    seconds: float


class Problem(Protocol):
    @property
    def units(self) -> int:
        """The iterations that a time is divided by, or 1."""

    def error(self, answer: Array, /) -> float:
        """Relative to Ritz's checked answer; under 1e-6 counts as right, and 1e-4 in single precision."""

    def methods(self, peer: str) -> Methods:
        """The ways in which a peer of its kind, a solver or a simulator, can solve it, if any."""


Builder = Callable[[Line, int], Problem]  # given the number at the end of the case's name, if there is one


def on_host(x: Array) -> Array:
    return x if isinstance(x, np.ndarray) else x.get()


def start_vector(n: int, seed: int) -> Array:
    return np.random.default_rng(seed).uniform(-1, 1, n)
