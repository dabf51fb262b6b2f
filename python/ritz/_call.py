"""One call into the library: where it runs, in what type, and on which stream."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from ritz import _core
from ritz._exchange import Exchange
from ritz._kinds import NUMPY, Kind
from ritz._layout import Layout
from ritz._scalars import COMPLEX, INTEGER, common_type
from ritz._vectors import Vectors
from ritz.context import Context, _context_for
from ritz.errors import InvalidArgument

Device = str | Context | None
T = TypeVar("T")
RETRY = object()  # the token of a call that starts again as complex


class Source:
    """Whatever an operator can be made from. What it does not say, the vectors of the call decide."""

    kind: Kind | None = None
    type: str = INTEGER
    domain: Layout | None = None
    range: Layout | None = None
    context: Context | None = None
    is_function = False

    def build(self, call: "Call", layout: Layout, hermitian: bool | None) -> _core.Operator:
        """What the operator goes on reading is added to `call.held`."""
        raise NotImplementedError


class TurnedComplex(TypeError):
    """A function answered a real vector with a complex one."""

    def __init__(self, call: object) -> None:
        super().__init__("the function returned complex numbers, but its operator is real: give it a complex dtype")
        self.call = call


def _context_asked_for(device: str | None, home: Context | None, on_gpu: Kind | None, lasting: bool) -> Context:
    """A name without a number means the GPU that the operands are on."""
    if home:
        if device not in (None, "auto", home.device, home.device.partition(":")[0]):
            raise InvalidArgument(f"the device is {device}, but an Operator was built on {home.device}")
        return home
    return _context_for(on_gpu.device if on_gpu and device in (None, "auto", "cuda") else device, lasting)


class Call(Exchange):
    """Use it in a `with` statement, which holds the context and puts it on the caller's stream."""

    __slots__ = ("bar", "calls_numpy", "held", "kind", "lasting", "made_way", "streaming", "token", "type")

    def __init__(
        self,
        device: Device,
        sources: Sequence[Source | None],
        vectors: Sequence[Vectors | None] = (),
        *,
        is_complex: bool = False,
        lasting: bool = False,
    ) -> None:
        home = device if isinstance(device, Context) else None
        first = on_gpu = self.streaming = None
        letters, self.calls_numpy = "", False
        for operand in (*vectors, *sources):
            if operand is None:
                continue
            letters += operand.type
            kind, context = operand.kind, operand.context
            first, home = first or kind, home or context
            if operand.is_function and (kind or first or NUMPY) is NUMPY:
                self.calls_numpy = True
            if context and context is not home:
                raise InvalidArgument(f"an Operator belongs to {context}, but the work runs in another, {home}")
            if kind and kind.gpu is not None:
                on_gpu = on_gpu or kind
                if kind.gpu != on_gpu.gpu:
                    raise InvalidArgument(f"some arrays are on {on_gpu.device}, and others on {kind.device}")
                if kind.has_stream and not self.streaming:
                    self.streaming = kind

        if not home or not (device is None or device is home):
            home = _context_asked_for(None if device is None else str(device), home, on_gpu, lasting)
        if on_gpu and on_gpu.device != home.device:
            raise InvalidArgument(f"a {on_gpu.name} array is on {on_gpu.device}, but the work runs on {home.device}")
        self.context, self.leader, self.must_wait, self.lasting = home, None, False, lasting
        self.kind = first or NUMPY  # of the results
        type_ = common_type(letters)
        type_ = self.kind.default_type() if type_ == INTEGER else type_
        self.type = type_.upper() if is_complex or COMPLEX in letters else type_
        self.held: list[object] = []
        self.token: object = None
        self.bar: Any = None

    def __enter__(self) -> "Call":
        context = self.context
        context._lock.acquire()
        try:
            self.made_way = context._makes_way
            if self.streaming:
                self._follow(self.streaming)
            if self.calls_numpy != self.made_way:
                context._make_way(self.calls_numpy)
        except BaseException:
            context._lock.release()
            raise
        return self

    def _follow(self, kind: Kind) -> None:
        context, (stream, owner) = self.context, kind.stream()
        if stream == context._stream and not context._core.is_busy:
            self.leader = kind
        elif context._core.move_to_stream(stream) == stream:
            self.leader = kind
            if not context._core.is_busy:
                context._stream, context._core.stream_owner = stream, owner

    def __exit__(self, *exception: object) -> None:
        try:
            if self.calls_numpy != self.made_way:
                self.context._make_way(self.made_way)
            if self.bar:
                self.bar.close()
            if self.must_wait:
                self.settle()
        finally:
            self.context._lock.release()


def solve_with(
    body: Callable[[Call], T],
    device: Device,
    sources: Sequence[Source | None],
    vectors: Sequence[Vectors | None],
    is_complex: bool = False,
) -> T:
    """Runs the body. A function's type is unknown until it answers, so a solve may have to start again as complex."""
    call = Call(device, sources, vectors, is_complex=is_complex)
    call.token = object()
    try:
        with call:
            return body(call)
    except TurnedComplex as turned:
        if turned.call is not call.token:
            raise
    with Call(device, sources, vectors, is_complex=True) as call:
        call.token = RETRY
        return body(call)
