"""The Kohn-Sham Hamiltonian with a local potential of the caller's, as an operator and by its bands."""

import operator
from collections.abc import Callable
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from ritz import _core
from ritz._call import Call, Device
from ritz._home import Home, home_of
from ritz._kinds import as_array
from ritz._layout import Layout
from ritz._options import count_within, seed_from
from ritz._watch import Monitor, begin_solve, checked, end_solve
from ritz.errors import InvalidArgument
from ritz.operators import Built, Operator, _wrapped
from ritz.planewave._arrays import Reals, Sizes, frozen, is_single, reals, sizes, weighted
from ritz.planewave.crystal import Crystal, core_of
from ritz.results import Result

Potential = ArrayLike | Callable[[Reals, Reals, Reals], ArrayLike]


class Bands(Result):
    """The lowest levels at each k-point.

    Attributes:
        values: [spin, k-point, band], on the host.
        orbitals: From a Hamiltonian, [spin, k-point, band, plane wave]. Where a point has fewer plane waves than
            another, zeros follow them.
    """

    values: Reals
    orbitals: Any = None


def _index_within(name: str, given: int, count: int) -> int:
    if not 0 <= operator.index(given) < count:
        raise InvalidArgument(f"{name} is {given}, but must be from 0 to {count - 1}")
    return operator.index(given)


class Hamiltonian:
    """The kinetic energy, the atoms' non-local projectors and a local potential, at a list of k-points.

    Args:
        crystal: It may have no atoms.
        cutoff: Plane waves have |k + G|² / 2 up to this.
        potential: The whole local potential; see `set_potential`. Default: zero.
        kpoints: A row for each. Default: k = 0.
        grid: Of fields. Default: that of the potential if it is an array, or else the smallest quick one that holds
            every product of two orbitals.
        spins: 1, or 2 with a potential each.
        complex_orbitals: Also where the only point is k = 0, and they could be real.
        like: An array of the kind that orbitals should be, and on their device.
        device: "cpu", "cuda", "cuda:N", "auto" or a Context. Default: that of `like`, or the CPU.

    Attributes:
        crystal, kpoints, grid, spins: As given or chosen.
        plane_waves: How many each point has.
        dtype: Of orbitals.
    """

    def __init__(
        self,
        crystal: Crystal,
        cutoff: float,
        potential: Potential | None = None,
        *,
        kpoints: ArrayLike = (0, 0, 0),
        grid: Sizes | None = None,
        spins: int = 1,
        complex_orbitals: bool = False,
        precision: Literal["single", "double"] = "double",
        like: Any = None,
        device: Device = None,
    ) -> None:
        points, single = weighted(kpoints), is_single(precision)
        self.crystal, self.kpoints, self.spins = crystal, frozen(points[:, :3]), count_within("spins", spins, 2)
        if grid is None and len(shape := getattr(potential, "shape", ())) >= 3:
            grid = tuple(shape[-3:])
        with Call(device, [home_of(like)], lasting=True) as call:
            self._home = Home(call.kind, call.context)
            self._core = _core.kohn_sham(
                call.context._core, core_of(crystal), cutoff, sizes("grid", grid), points, self.spins, single,
                bool(complex_orbitals),
            )  # fmt: skip
        chosen, self._type, plane_waves = self._core.facts()
        self.grid, self.plane_waves, self.dtype = tuple(chosen), tuple(plane_waves), np.dtype(self._type)
        self._shape = (self.spins, len(points), max(plane_waves))  # the library trusts it, so it is not an attribute
        self._field_shape = (self.spins, *chosen)
        if potential is not None:
            self.set_potential(potential)

    def points(self) -> Reals:
        """The Cartesian x, y and z of the grid's points, as [axis, i1, i2, i3]."""
        fractions = np.meshgrid(*(np.arange(size) / size for size in self.grid), indexing="ij")
        return np.tensordot(self.crystal.cell.T, fractions, 1)

    def set_potential(self, potential: Potential) -> None:
        """Takes a field, one for each spin, or a function of the arrays x, y and z. Operators follow the change."""
        field: Any = potential(*self.points()) if callable(potential) else potential
        shape = self._field_shape
        if np.ndim(field) == 0:
            field = np.full(shape, field)
        field = reals("the potential", field, shape if np.ndim(field) == 4 else shape[1:])
        with Call(None, [self._home]):
            self._core.set_potential(np.ascontiguousarray(np.broadcast_to(field, shape)))

    def operator(self, kpoint: int = 0, spin: int = 0) -> Operator:
        """That of one k-point, by its place in the list, for any of Ritz's solvers."""
        spins, points, _ = self._shape
        problem = _index_within("spin", spin, spins) * points + _index_within("kpoint", kpoint, points)
        with Call(None, [self._home], lasting=True) as call:
            core = self._core.operator(problem)
            layout = Layout(core.shape[:1])
            return _wrapped(Built(core, call, layout, layout))

    def _block_of(self, call: Call, name: str, orbitals: Any, count: int) -> _core.Block:
        spins, points, rows = self._shape
        kind, array = as_array(orbitals)
        if tuple(array.shape) != (wanted := (spins, points, count, rows)):
            raise InvalidArgument(f"{name} has the shape {tuple(array.shape)}, but must have {wanted}")
        if kind.type_of(array).isupper() and self._type.islower():
            raise InvalidArgument(f"{name} is complex, but the Hamiltonian is real; give it complex_orbitals=True")
        return call.block(kind, array.reshape(-1, rows), self._type, spins * points * count)

    def bands(
        self,
        count: int,
        *,
        start: Any = None,
        trust_start: bool = False,
        atol: float | None = None,
        max_iterations: int | None = None,
        seed: int = 0,
        monitor: Monitor | None = None,
        progress: bool = False,
    ) -> Bands:
        """The lowest bands of all k-points and spins at once, by LOBPCG with the Teter-Payne-Allan preconditioner.

        Args:
            start: Orbitals to start from, such as those of the last potential. They are not changed.
            trust_start: Skips the search for lower bands that the start is orthogonal to, which costs about a solve.
            atol: Converged when every |Hx - λx| is at most this. Default: that of `ritz.lobpcg`.

        Raises:
            NotConverged: With the current bands as its `result`.
        """
        spins, points, rows = self._shape
        count = count_within("the number of bands", count, min(self.plane_waves))
        values = np.empty((spins, points, count))
        with Call(None, [self._home, home_of(start)]) as call:
            first = None if start is None else self._block_of(call, "start", start, count)
            orbitals, block = call.new(call.kind, (values.size, rows), self._type)
            run = begin_solve(call, "bands", None, max_iterations, False, monitor, progress)
            self._core.solve(run, block, values, first, bool(trust_start), atol, seed_from(seed))
            result = end_solve(call, run, Bands)
        result.values, result.orbitals = values, orbitals.reshape((*values.shape, rows))
        return checked(result)

    def density(self, orbitals: Any, weights: ArrayLike) -> Reals:
        """The sum of weight |ψ(r)|², as a field for each spin. The weights broadcast to [spin, k-point, band]."""
        count = np.shape(orbitals)[-2] if np.ndim(orbitals) == 4 else 1
        shape = (*self._shape[:2], count)
        shares, density = reals("weights", np.broadcast_to(weights, shape), shape), np.empty(self._field_shape)
        with Call(None, [self._home, home_of(orbitals)]) as call:
            self._core.density(self._block_of(call, "orbitals", orbitals, count), shares, density)
        return density

    def __repr__(self) -> str:
        return "<ritz.planewave.Hamiltonian: {} x {} problems of up to {} plane waves>".format(*self._shape)
