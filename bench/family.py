"""What a module of families/ provides: PROBLEMS, which maps the stem of a case's name to a Builder."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

Array = Any  # NumPy's or CuPy's, dense or sparse
Line = dict[str, Any]  # what ritz-bench printed for a case
Solve = Callable[[int], Array]  # from a seed to the answer, finished and synchronised
Methods = dict[str, Solve]


class Problem(Protocol):
    @property
    def units(self) -> int:
        """The iterations that a time is divided by, or 1."""

    def error(self, answer: Array, /) -> float:
        """Relative to Ritz's checked answer; under 1e-6 counts as right."""

    def methods(self, peer: str) -> Methods:
        """The ways in which "SciPy", "PRIMME" or "CuPy" can solve it, if any."""


Builder = Callable[[Line, int], Problem]  # given the number at the end of the case's name, if there is one


def on_host(x: Array) -> Array:
    return x if isinstance(x, np.ndarray) else x.get()


def start_vector(n: int, seed: int) -> Array:
    return np.random.default_rng(seed).uniform(-1, 1, n)
