"""How a vector of the caller's, an array or a nest of lists, tuples and dicts of arrays, lies in one column."""

import math
from collections.abc import Iterator, Mapping
from itertools import accumulate, repeat
from typing import Any, NamedTuple

import numpy as np

from ritz._kinds import Array, Kind, Shape, as_array, kind_of
from ritz.errors import InvalidArgument

Leaf = tuple[Kind, Array]
MAX_NESTING = 32


class Node(NamedTuple):
    """A list, tuple or dict."""

    type: type
    keys: tuple[Any, ...] | None
    children: tuple["Node | Shape", ...]


def is_nest(value: object, depth: int = 0) -> bool:
    """A list of plain numbers, or a list of such lists, is an array and no nest."""
    if depth > MAX_NESTING:
        raise InvalidArgument(f"a vector nests more than {MAX_NESTING} deep")
    if isinstance(value, list | tuple):
        return any(kind_of(part) or isinstance(part, np.ndarray) or is_nest(part, depth + 1) for part in value)
    return isinstance(value, Mapping)


def _describe(value: Any, leaves: list[Leaf], depth: int) -> Node | Shape:
    if kind_of(value) or not is_nest(value, depth):
        leaves.append(as_array(value))
        return tuple(leaves[-1][1].shape)
    if isinstance(value, Mapping):
        return Node(dict, tuple(value), tuple(_describe(part, leaves, depth + 1) for part in value.values()))
    return Node(type(value), None, tuple(_describe(part, leaves, depth + 1) for part in value))


def _without_ones(shape: Shape) -> list[int]:
    return [extent for extent in shape if extent != 1]


def _collect(tree: Node | Shape, value: Any, leaves: list[Leaf]) -> bool:
    if not isinstance(tree, Node):
        kind = kind_of(value)
        if not kind:
            if is_nest(value):
                return False
            kind, value = as_array(value)
        leaves.append((kind, value))
        return bool(value.shape == tree) or _without_ones(value.shape) == _without_ones(tree)
    if tree.keys is not None:
        if not isinstance(value, Mapping) or value.keys() != set(tree.keys):
            return False
        value = [value[key] for key in tree.keys]
    if not isinstance(value, (list, tuple)) or len(value) != len(tree.children):
        return False
    return all(map(_collect, tree.children, value, repeat(leaves)))


def _assemble(tree: Node, arrays: Iterator[Array]) -> Any:
    parts = [_assemble(child, arrays) if isinstance(child, Node) else next(arrays) for child in tree.children]
    if tree.keys is not None:
        return dict(zip(tree.keys, parts, strict=True))
    if tree.type is list:
        return parts
    return tree.type(*parts) if hasattr(tree.type, "_fields") else tree.type(parts)


def _order(tree: Node | Shape) -> object:
    return (tree.keys, [*map(_order, tree.children)]) if isinstance(tree, Node) else tree


def _spell(tree: Node | Shape) -> str:
    if not isinstance(tree, Node):
        return str(tree)
    parts = [_spell(child) for child in tree.children[:8]] + ["..."] * (len(tree.children) > 8)
    if tree.keys is None:
        return f"[{', '.join(parts)}]"
    return "{" + ", ".join(f"{key!r}: {part}" for key, part in zip(tree.keys, parts, strict=False)) + "}"


class Layout:
    """The arrays lie one after another, each in C order."""

    __slots__ = ("_places", "is_flat", "size", "stacks", "tree")

    def __init__(self, tree: Node | Shape, shapes: list[Shape] | None = None, stacks: bool = False) -> None:
        self.tree, self.stacks = tree, stacks  # whether several results come as one array, not as a list
        if not isinstance(tree, Node):
            self.size, self.is_flat = math.prod(tree), len(tree) == 1
            return
        ends = list(accumulate(math.prod(shape) for shape in shapes or ()))
        self._places = tuple(zip([0, *ends], ends, shapes or (), strict=False))
        self.size, self.is_flat = ends[-1] if ends else 0, False

    @staticmethod
    def of(value: object) -> tuple["Layout", list[Leaf]]:
        leaves: list[Leaf] = []
        tree = _describe(value, leaves, 0)
        return Layout(tree, [tuple(array.shape) for _, array in leaves]), leaves

    def __str__(self) -> str:
        return _spell(self.tree)

    def require_same_order(self, other: "Layout") -> None:
        """Operators hand each other bare columns, so they must read them alike. A flat one takes any."""
        if not (self.is_flat or other.is_flat or self.tree == other.tree or _order(self.tree) == _order(other.tree)):
            raise InvalidArgument(
                f"an Operator's vectors are {self}, but meet {other}: shapes and key order must agree"
            )

    def leaves(self, value: object) -> list[Leaf] | None:
        """The arrays of a vector in this layout's order; None if it has another. Extents of one do not count."""
        leaves: list[Leaf] = []
        return leaves if _collect(self.tree, value, leaves) else None

    def views(self, column: Array) -> Any:
        """The vector that lies in this one-dimensional array."""
        if not isinstance(self.tree, Node):
            return column if self.is_flat else column.reshape(self.tree)
        return _assemble(self.tree, iter(as_array(column)[0].split(column, self._places)))

    def block_shape(self, count: int) -> Shape:
        """Several vectors in one array: the columns of a matrix if they are flat, and otherwise along a first axis."""
        assert not isinstance(self.tree, Node)
        return (self.size, count) if self.is_flat else (count, *self.tree)

    def block(self, rows: Array) -> Array:
        """That array, from one with a row for each vector."""
        return rows.T if self.is_flat else rows.reshape(self.block_shape(len(rows)))
