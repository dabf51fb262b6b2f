"""The caller's functions and LinearOperators as operators."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ritz import _core
from ritz._call import RETRY, Call, Source, TurnedComplex
from ritz._exchange import Exchange
from ritz._kinds import NUMPY, Array, Kind, cupy_on
from ritz._layout import Layout, Leaf, Node
from ritz._scalars import common_type, in_precision_of, type_for
from ritz.context import Context
from ritz.errors import InvalidArgument

Apply = Callable[..., Any]


class Function(Source):
    is_function = True

    def __init__(
        self,
        apply: Apply,
        adjoint: Apply | None = None,
        *,
        block: bool = False,
        inplace: bool = False,
        capturable: bool = False,
    ) -> None:
        self.apply, self.adjoint = apply, adjoint
        self.block, self.inplace, self.capturable = block, inplace, capturable

    def build(self, call: Call, layout: Layout, hermitian: bool | None) -> _core.Operator:
        kind, context = self.kind or call.kind, call.context
        domain, range_ = self.domain or layout, self.range or layout
        self._check(kind, context, isinstance(domain.tree, Node) or isinstance(range_.tree, Node))
        is_as_stated = self.type in "df" and call.token is not RETRY
        type_ = in_precision_of(self.type, call.type) if is_as_stated else call.type
        captures = self.capturable and kind.has_stream
        style = InPlace if self.inplace else OnCopies
        shared = (context, kind, self.block, kind.new_pool() if captures else None, call.token)
        apply = style(self.apply, domain, range_, *shared)
        adjoint = self.adjoint and style(self.adjoint, range_, domain, *shared)
        built = _core.function(
            context._core, apply, adjoint, type_, range_.size, domain.size, bool(hermitian), captures, self.block
        )
        call.held += [built, apply, adjoint]
        return built

    def _check(self, kind: Kind, context: Context, has_nests: bool) -> None:
        if self.block and has_nests:
            raise InvalidArgument(
                "a function on blocks takes one array, so its vectors must be flat or tensors, not nests"
            )
        if kind.name == "JAX" and (self.inplace or self.capturable):
            raise InvalidArgument("a function on JAX arrays can be neither in place nor capturable")
        if self.inplace and kind.device != context.device:
            raise InvalidArgument(f"a function in place on {kind.device} cannot serve work on {context.device}")


def from_linear_operator(A: Any, block: bool) -> Function:
    """SciPy's and CuPy's hand matvec an (n, 1) array for each column of a block, which many a function does not expect.

    So blocks go to matmat only if that is asked for.
    """
    apply, adjoint = ("matmat", "rmatmat") if block and hasattr(A, "matmat") else ("matvec", "rmatvec")
    function = Function(getattr(A, apply), getattr(A, adjoint, None), block=apply == "matmat")
    function.range, function.domain = (Layout((int(extent),)) for extent in A.shape)
    if getattr(A, "dtype", None) is not None:
        function.type = type_for(np.dtype(A.dtype).char, A.dtype)
    libraries = {base.__module__.partition(".")[0] for base in type(A).__mro__}
    if "cupyx" in libraries:
        function.kind = cupy_on(sys.modules["cupy"].cuda.Device().id)
    elif "scipy" in libraries:
        function.kind = NUMPY
    return function


@dataclass(slots=True)
class Callback:
    """What the library calls."""

    function: Apply
    domain: Layout
    range: Layout
    context: Context
    kind: Kind
    block: bool
    pool: object  # holds what a recorded function allocates, which a graph goes on using
    token: object

    def __call__(self, x: _core.Block, y: _core.Block, stream: int) -> None:
        kind = self.kind
        if kind.has_stream and kind.stream()[0] != stream:
            with kind.on_stream(stream, self.pool):
                self.apply(x, y)
        else:
            self.apply(x, y)

    def apply(self, x: _core.Block, y: _core.Block) -> None:
        raise NotImplementedError


class OnCopies(Callback):
    """y = f(x). The function gets an array of its own, which it may change or keep."""

    __slots__ = ()

    def apply(self, x: _core.Block, y: _core.Block) -> None:
        kind, core = self.kind, self.context._core
        exchange = Exchange(self.context, kind if kind.has_stream else None)
        if self.block:
            result = self.function(self.domain.block(exchange.copy_of(x, kind, (x.cols, self.domain.size))))
            [(of, array)] = leaves = _leaves(result, Layout(self.range.block_shape(x.cols)))
            self._check_types(leaves, y.type)
            rows = array.reshape(-1, x.cols).T if self.range.is_flat else array.reshape(x.cols, -1)
            _core.copy(core, exchange.block(of, rows, y.type, x.cols), y)
        else:
            result = self.function(self.domain.views(exchange.copy_of(x, kind, (self.domain.size,))))
            leaves = _leaves(result, self.range)
            if not _core.gather(core, [exchange.export(of, array) for of, array in leaves], y):
                self._check_types(leaves, y.type)
                _core.gather(core, [exchange.export(of, of.packed_copy(array, y.type)) for of, array in leaves], y)
        exchange.settle()

    def _check_types(self, leaves: list[Leaf], type_: str) -> None:
        if common_type("".join(kind.type_of(array) for kind, array in leaves)).isupper() and type_.islower():
            raise TurnedComplex(self.token)


def _leaves(result: object, layout: Layout) -> list[Leaf]:
    if result is None:
        raise TypeError("the function returned None; one that writes to its second argument needs inplace=True")
    leaves = layout.leaves(result)
    if leaves is None:
        raise InvalidArgument(f"the function returned the shape {Layout.of(result)[0]}, but must return {layout}")
    return leaves


class InPlace(Callback):
    """f(x, out), on views of the solver's own memory. Making one costs more than a small kernel, so they are kept."""

    MOST_KEPT = 512

    def __init__(self, *fields: Any) -> None:
        super().__init__(*fields)
        self.kept: dict[tuple[object, bool], Any] = {}

    def apply(self, x: _core.Block, y: _core.Block) -> None:
        self.function(self._view(x, self.domain, True), self._view(y, self.range, False))

    def _view(self, x: _core.Block, layout: Layout, is_input: bool) -> Any:
        key = (x.place, is_input)
        if key not in self.kept:
            if len(self.kept) == self.MOST_KEPT:
                self.kept.clear()
            lent = _core.lend(self.context._core, x, self.kind.gpu or 0, is_input and self.kind is NUMPY)
            rows: Array = self.kind.from_dlpack(lent)
            self.kept[key] = layout.block(rows) if self.block else layout.views(rows[0])
        return self.kept[key]
