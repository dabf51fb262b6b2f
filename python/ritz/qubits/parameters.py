"""The parameters of a circuit, and their values."""

import numbers
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ritz._kinds import as_array
from ritz.errors import InvalidArgument
from ritz.qubits._bits import real_from


@dataclass(frozen=True, slots=True)
class Parameter:
    """An angle `factor * value + offset`, whose value is given when its circuit runs. `Circuit.parameter` makes one.

    It can be multiplied and divided by numbers, and numbers can be added to it.
    """

    name: str
    index: int
    owner: object
    factor: float = 1.0
    offset: float = 0.0

    __array_ufunc__ = None  # so that NumPy leaves `2.0 * theta` to us

    def __repr__(self) -> str:
        term = self.name if self.factor == 1 else f"{self.factor:g} * {self.name}"
        return f"{term} {'-' if self.offset < 0 else '+'} {abs(self.offset):g}" if self.offset else term

    def __add__(self, other: "float | Parameter") -> "Parameter":
        if not isinstance(other, Parameter):
            return replace(self, offset=self.offset + real_from("an angle", other))
        if (other.owner, other.index) != (self.owner, self.index):
            raise InvalidArgument(f"an angle holds one parameter, not {self.name} and {other.name}: use two gates")
        return replace(self, factor=self.factor + other.factor, offset=self.offset + other.offset)

    def __mul__(self, number: float) -> "Parameter":
        if not isinstance(number, numbers.Real):
            raise TypeError(f"an angle is linear in its parameter, so {self} cannot be multiplied by {number!r}")
        return replace(self, factor=self.factor * float(number), offset=self.offset * float(number))

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> "Parameter":
        return self * -1

    def __sub__(self, other: "float | Parameter") -> "Parameter":
        return self + -other

    def __rsub__(self, other: float) -> "Parameter":
        return -self + other

    def __truediv__(self, number: float) -> "Parameter":
        return self * (1 / number)


Values = Any  # an array with a last axis for the parameters, or a mapping from their names; None if there are none


def _real(name: str, given: object) -> NDArray[np.float64]:
    kind, array = as_array(given)
    values = kind.to_host(array)
    if np.iscomplexobj(values):
        raise InvalidArgument(f"{name} must be real")
    return np.asarray(values, float)


def _by_name(names: Collection[str], given: Mapping[Any, Any]) -> NDArray[np.float64]:
    columns: dict[str, NDArray[np.float64]] = {}
    for key, value in given.items():
        name, values = str(key), _real(str(key), value)
        members = [] if name in names else [each for each in names if each.startswith(f"{name}[")]
        if name not in names and not members:
            raise InvalidArgument(f"the circuit has no parameter {name}")
        if members and values.shape[-1:] != (len(members),):
            raise InvalidArgument(f"{name} has {len(members)} entries, but its values have the shape {values.shape}")
        columns |= zip(members, np.moveaxis(values, -1, 0), strict=True) if members else [(name, values)]
    if missing := [name for name in names if name not in columns]:
        raise InvalidArgument(f"the parameter {missing[0]} has no value")
    if len(shapes := {column.shape for column in columns.values()} - {()}) > 1:
        raise InvalidArgument(f"the values make batches of different shapes, {' and '.join(map(str, sorted(shapes)))}")
    return np.stack(np.broadcast_arrays(*(columns[name] for name in names)), -1) if names else np.empty(0)


def table_of(names: Collection[str], given: Values) -> NDArray[np.float64]:
    """One value for each parameter, or a row of them for each member of a batch."""
    if given is None or isinstance(given, Mapping):
        table = _by_name(names, given or {})
    else:
        table = np.atleast_1d(_real("the values", given))
    if table.ndim > 2 or table.shape[-1] != len(names) or 0 in table.shape[:-1]:
        raise InvalidArgument(f"the values have the shape {table.shape}, but the circuit has {len(names)} parameters")
    return table
