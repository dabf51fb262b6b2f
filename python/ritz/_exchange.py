"""Arrays on their way to and from one context, in step with the streams that they belong to."""

from ritz import _core
from ritz._kinds import Array, Kind, Shape
from ritz._vectors import Vectors
from ritz.context import Context


class Exchange:
    """Ritz works on the current stream of one kind, the leader. The host waits for GPU arrays of any other."""

    __slots__ = ("context", "leader", "must_wait")

    def __init__(self, context: Context, leader: Kind | None) -> None:
        self.context, self.leader, self.must_wait = context, leader, False

    def export(self, kind: Kind, array: Array) -> object:
        exported = kind.export(array)
        if kind is not self.leader and kind.gpu is not None:
            self.must_wait = True
            if kind.has_stream:
                kind.wait()
        return exported

    def borrow(self, kind: Kind, array: Array, type_: str, cols: int = 1) -> _core.Block | None:
        """The array's own memory, with its first axis as the columns; None if its type or layout does not allow it."""
        return _core.borrow(self.export(kind, array), type_, cols)

    def indices(self, kind: Kind, array: Array) -> _core.Indices | None:
        """The array's own memory, if it holds packed integers of 32 or 64 bits."""
        return _core.borrow_indices(self.export(kind, array))

    def block(self, kind: Kind, array: Array, type_: str, cols: int = 1) -> _core.Block:
        """The same, or else a copy."""
        block = self.borrow(kind, array, type_, cols) or self.borrow(kind, kind.packed_copy(array, type_), type_, cols)
        assert block
        return block

    def new(self, kind: Kind, shape: Shape, type_: str) -> tuple[Array, _core.Block]:
        """An array to write to: one column if it has one dimension, and otherwise a row for each."""
        array = kind.empty(shape, type_)
        block = _core.borrow(self.export(kind, array), type_, shape[0] if len(shape) == 2 else 1)
        assert block
        return array, block

    def packed(self, vectors: Vectors, type_: str) -> _core.Block:
        kind = vectors.kind
        if len(vectors.leaves) == 1:
            return self.block(kind, vectors.leaves[0][1], type_, vectors.count)
        parts = [a if of is kind else kind.from_host(of.to_host(a)) for of, a in vectors.leaves]
        joined = kind.xp.concatenate([part.reshape(-1) for part in parts])
        return self.block(kind, joined.reshape(vectors.count, -1), type_, vectors.count)

    def copy_of(self, source: _core.Block, kind: Kind, shape: Shape) -> Array:
        """A new array that holds the block."""
        array, target = self.new(kind, shape, source.type)
        _core.copy(self.context._core, source, target)
        self.settle()
        return array

    def settle(self) -> None:
        """Comes before arrays go back to their libraries."""
        if self.must_wait:
            self.context._core.synchronize()
            self.must_wait = False
