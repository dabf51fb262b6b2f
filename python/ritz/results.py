"""What the solvers return, and what they show a monitor on the way."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ritz._kinds import as_array

Outcome = tuple[str, str, int, int, int, int, float, bytes, bytes]


class History(NamedTuple):
    """The largest residual estimate at the iterations where the host saw one, and last the final residual."""

    iterations: NDArray[np.int64]
    residuals: NDArray[np.float64]


@dataclass(frozen=True)
class Progress:
    """What a monitor is given. If it returns true, the solve stops with the status "cancelled"."""

    iteration: int
    residuals: NDArray[np.float64]
    """An estimate for each column or pair in hand."""
    values: NDArray[np.float64] | None = None
    """From lobpcg, the eigenvalues so far."""
    x: Any = None
    """From linsolve with `monitor_x`, a copy of the iterate."""
    norm: float = 0
    """From LSMR, a lower bound on the norm of A."""
    condition: float = 0
    """From LSMR, a lower bound on the condition number of A."""


class Result:
    """How a solve ended.

    Attributes:
        status: "ok", "iteration-limit", "stagnated", "indefinite", "breakdown" or "cancelled".
        message: The cause of any status but "ok".
        iterations: Krylov steps; for many right-hand sides, those of the slowest.
        applications: Vectors that the operator multiplied.
        restarts: Of the Krylov sequence; for an exponential, the substeps after the first.
        converged: How many columns or pairs passed the check.
        residual: The largest of `residuals`.
        device: Where the work ran.
    """

    _measure = "residual"

    def __init__(self, outcome: Outcome, device: str) -> None:
        self.status, self.message, self.iterations, self.applications, self.restarts, self.converged = outcome[:6]
        self.residual, self._residuals, self._history = outcome[6:]
        self.device = device

    @property
    def residuals(self) -> NDArray[np.float64]:
        """For each pair |Ax - λx|, for each right-hand side |b - Ax| / |b|, or for each exponential its error."""
        return np.frombuffer(self._residuals).copy()

    @property
    def history(self) -> History:
        """On a GPU a linear solve is sampled every few iterations, unless it has a monitor."""
        points = np.append(np.frombuffer(self._history), (self.iterations, self.residual)).reshape(-1, 2)
        return History(points[:, 0].astype(np.int64), points[:, 1])

    def plot(self, axes: Any = None, **style: Any) -> Any:
        """Draws the history on Matplotlib axes, the current ones by default, and returns them."""
        from matplotlib import pyplot

        axes = axes or pyplot.gca()
        axes.semilogy(*self.history, **style)
        axes.set(xlabel="iteration", ylabel=self._measure)
        return axes

    def _summary(self) -> str:
        return (
            f"{type(self).__name__}: {self.status} after {self.iterations} iterations "
            f"and {self.applications} products on {self.device}"
        )

    def __repr__(self) -> str:
        return f"{self._summary()}, {self._measure} {self.residual:.1e}"


def _table(values: Any, residuals: NDArray[np.float64]) -> str:
    kind, array = as_array(values)
    on_host = kind.to_host(array)
    digits = np.finfo(on_host.dtype).precision - 1
    cells = [f"{value:.{digits}g}" for value in on_host]
    width = max(map(len, ["value", *cells]))
    rows = [f"{i:4}  {cell:>{width}}  {residuals[i]:8.1e}" for i, cell in enumerate(cells)]
    if len(rows) > 20:
        rows[10:-5] = [" ..."]
    return "\n".join([f"{'':4}  {'value':>{width}}  residual", *rows])


class EigenResult(Result):
    """Eigenpairs, the wanted end first. It unpacks as `values, vectors`.

    Attributes:
        values: Real if the operator is Hermitian.
        vectors: The columns of a matrix; a list, if a vector is a tensor or a nest of arrays.
        left_vectors: If asked for, Y with Y†A = diag(values) Y† and Y†X = I.
        schur_vectors, schur_form: If asked for, Q and R with A Q = Q R.
    """

    values: Any
    vectors: Any = None
    left_vectors: Any = None
    schur_vectors: Any = None
    schur_form: Any = None

    def __iter__(self) -> Iterator[Any]:
        return iter((self.values, self.vectors))

    def __repr__(self) -> str:
        return f"{self._summary()}\n{_table(self.values, self.residuals)}"


class SingularResult(Result):
    """Triplets with A v = s u, the wanted end first. It unpacks as `values, left, right`.

    Attributes:
        values: The s.
        left, right: The u and the v, as the columns of matrices or as lists.
    """

    values: Any
    left: Any = None
    right: Any = None

    def __iter__(self) -> Iterator[Any]:
        return iter((self.values, self.left, self.right))

    def __repr__(self) -> str:
        return f"{self._summary()}\n{_table(self.values, self.residuals)}"


class LinearResult(Result):
    """The solution of a linear system.

    Attributes:
        x: In the form of b.
        method: The one that ran; from `ritz.lattice`, the one that was asked for.
    """

    x: Any
    method: str

    def __repr__(self) -> str:
        return f"{super().__repr__()}, by {self.method}"


class ExponentialResult(Result):
    """The action of an exponential. Its residuals are estimates of the relative error.

    Attributes:
        y: In the form of v.
    """

    _measure = "estimated error"
    y: Any
