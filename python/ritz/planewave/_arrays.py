"""The small host arrays of this module, with the checks of size that the library cannot make."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ritz._kinds import kind_of
from ritz._options import count_within
from ritz.errors import InvalidArgument

Reals = NDArray[np.float64]
Sizes = int | Sequence[int]
MOST = 2**31 - 1


def reals(name: str, given: Any, shape: tuple[int, ...]) -> Reals:
    """A packed copy. In the shape, -1 is any extent; leading axes that are -1 or 1 may be left out."""
    kind = kind_of(given)
    array = np.asarray(kind.to_host(given) if kind else given)
    if array.dtype.kind not in "biuf":
        raise InvalidArgument(f"{name} must be real numbers, not {array.dtype}")
    full = (1,) * (len(shape) - array.ndim) + array.shape
    if len(full) != len(shape) or any(wanted not in (-1, extent) for wanted, extent in zip(shape, full, strict=True)):
        raise InvalidArgument(f"{name} has the shape {array.shape}, but must have {str(shape).replace('-1', 'n')}")
    return np.array(array, np.float64, order="C").reshape(full)


def frozen(array: Reals) -> Reals:
    array.flags.writeable = False
    return array


def sizes(name: str, given: Sizes | None) -> list[int]:
    """One for each axis, or one for all. Zero asks for the default."""
    if given is None:
        return [0, 0, 0]
    if np.shape(given) not in ((), (3,)):
        raise InvalidArgument(f"{name} must be one whole number or three, not {given}")
    return [count_within(f"a size of {name}", size, MOST) if size else 0 for size in np.broadcast_to(given, 3)]


def weighted(kpoints: Any, weights: Any = None) -> Reals:
    """Rows of three coordinates and a weight."""
    points = reals("kpoints", kpoints, (-1, 3))
    if not len(points):
        raise InvalidArgument("kpoints is empty")
    shares = np.ones(len(points)) if weights is None else reals("weights", weights, (len(points),))
    return np.column_stack([points, shares])


def is_single(precision: str) -> bool:
    if precision not in ("single", "double"):
        raise InvalidArgument(f"precision is {precision!r}, but must be single or double")
    return precision == "single"
