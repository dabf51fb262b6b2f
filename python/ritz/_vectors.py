"""The vectors of a call, as the caller gave them and as they go back."""

from typing import Any, NamedTuple

import numpy as np

from ritz._kinds import Array, Kind, Shape, as_array, kind_of
from ritz._layout import Layout, Leaf, Node, is_nest
from ritz._scalars import common_type
from ritz.context import Context
from ritz.errors import InvalidArgument


def several(layout: Layout, rows: Array) -> Any:
    """From an array with a row for each vector: one array if vectors are flat or stack, and otherwise a list."""
    return layout.block(rows) if layout.is_flat or layout.stacks else [layout.views(row) for row in rows]


class Resident(NamedTuple):
    """Vectors that lie in a context, as a register's do. An object offers them by a method `_resident`."""

    context: Context
    kind: Kind
    type: str
    array: Array  # one flat vector, or several along the first axis


class Vectors:
    """One vector; or several, as the columns of a matrix, along the first axis of a stack of tensors, or as a list.

    `expected` is the layout that an operator states. Where that is flat it binds only the size, so a matrix takes a
    tensor or a nest of that size too. Without it, the value is one vector.
    """

    __slots__ = ("context", "count", "form", "kind", "layout", "leaves", "type")
    is_function = False

    def __init__(self, name: str, value: Any, expected: Layout | None) -> None:
        self.count, self.form = 1, "one"
        self.context: Context | None = None
        self.leaves: list[Leaf]
        kind = kind_of(value)
        if kind and expected and value.shape == expected.tree:
            self.kind, self.type, self.layout, self.leaves = kind, kind.type_of(value), expected, [(kind, value)]
            return
        if not kind and hasattr(value, "_resident"):
            self._read_resident(name, value._resident(), expected)
            return
        if kind or not is_nest(value):
            self._read_array(*((kind, value) if kind else as_array(value)), expected)
        else:
            self._read_nest(value, expected)
        if not self.leaves or not self.layout.size or not self.count:
            raise InvalidArgument(f"{name} is empty")
        if expected and not self._fits(expected):
            takes = f"{expected.size} numbers" if expected.is_flat else f"the shape {expected}"
            raise InvalidArgument(
                f"{name} has the shape {Layout.of(value)[0]}, but the operator's vectors have {takes}"
            )
        self.kind = self.leaves[0][0]
        self.type = common_type("".join(kind.type_of(array) for kind, array in self.leaves))

    @staticmethod
    def several(name: str, value: Any, expected: Layout | None) -> "Vectors":
        """Where several are due, a matrix is columns and a list is vectors, whether or not a layout is expected."""
        if not expected and isinstance(value, list | tuple) and is_nest(value):
            expected = Layout.of(value[0])[0]
        elif not expected and len(getattr(value, "shape", ())) == 2:
            expected = Layout((value.shape[0],))
        vectors = Vectors(name, value, expected)
        if expected and vectors.form == "one" and vectors.layout.tree != expected.tree and is_nest(value):
            vectors._read_list(value, expected)  # of a single vector
        return vectors

    def _fits(self, expected: Layout) -> bool:
        own = self.layout
        return own.size == expected.size and (own.is_flat or expected.is_flat or own.tree == expected.tree)

    def _read_resident(self, name: str, resident: Resident, expected: Layout | None) -> None:
        self.context, self.kind, self.type, array = resident
        self.layout, self.leaves = Layout(tuple(array.shape[-1:])), [(self.kind, array)]
        if len(array.shape) == 2:
            self.count, self.form = array.shape[0], "stack"
        if expected and not self._fits(expected):
            raise InvalidArgument(f"{name} has {self.layout.size} rows, but the operator takes {expected.size}")

    def _read_array(self, kind: Kind, array: Array, expected: Layout | None) -> None:
        shape = tuple(array.shape)
        if expected and shape != expected.tree and len(shape) == 2 and shape[0] == expected.size:
            self.layout, self.count, self.form = Layout(shape[:1]), shape[1], "columns"
            array = array.T
        elif expected and not expected.is_flat and shape and shape[1:] == expected.tree:
            self.layout, self.count, self.form = expected, shape[0], "stack"
        else:
            self.layout = Layout(shape)
        self.leaves = [(kind, array)]

    def _read_nest(self, value: Any, expected: Layout | None) -> None:
        if expected and (leaves := expected.leaves(value)) is not None:
            self.layout, self.leaves = expected, leaves
            return
        self.layout, self.leaves = Layout.of(value)
        if expected and not self._fits(expected):
            self._read_list(value, expected)

    def _read_list(self, value: Any, expected: Layout) -> None:
        if not isinstance(value, list | tuple):
            return
        each = Layout.of(value[0])[0] if expected.is_flat else expected
        members = [each.leaves(member) for member in value]
        if each.size == expected.size and all(members):
            self.layout, self.count, self.form = each, len(value), "list"
            self.leaves = [leaf for member in members for leaf in member or ()]

    def buffer_shape(self, layout: Layout) -> Shape:
        """Of the array that `alike` takes."""
        return (layout.size,) if self.form == "one" else (self.count, layout.size)

    def alike(self, layout: Layout, rows: Array) -> Any:
        """Vectors of this layout in the form that these came in."""
        if self.form == "one":
            return layout.views(rows)
        if self.form == "stack" and not isinstance(layout.tree, Node):
            return rows.reshape((len(rows), *layout.tree))
        return rows.T if self.form == "columns" else [layout.views(row) for row in rows]

    def series(self, layout: Layout, stack: Array) -> Any:
        """The same for each entry along the first axis of a three-dimensional array: one array if they are arrays."""
        if self.form == "columns":
            return stack.swapaxes(1, 2)
        if self.form == "list" or (self.form == "stack" and isinstance(layout.tree, Node)):
            return [self.alike(layout, rows) for rows in stack]
        if isinstance(layout.tree, Node):
            return [layout.views(rows[0]) for rows in stack]
        return stack.reshape((*stack.shape[: 2 if self.form == "stack" else 1], *layout.tree))


def vectors_or_none(name: str, value: Any, expected: Layout | None) -> Vectors | None:
    return None if value is None else Vectors(name, value, expected)


def example_or_none(like: Any, expected: Layout | None) -> Vectors | None:
    """A shape given by mistake would pass for a short vector of integers."""
    if like is None:
        return None
    if all(isinstance(extent, int | np.integer) for extent in (like if isinstance(like, tuple) else (like,))):
        raise TypeError(f"like is {like}, but must be a vector, such as np.zeros({like})")
    return Vectors("like", like, expected)
