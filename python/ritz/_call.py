"""One call into the library: where it runs, in what type, and on which stream."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from ritz import _core
from ritz._exchange import Exchange
from ritz._kinds import NUMPY, Kind
from ritz._layout import Layout
from ritz._scalars import INTEGER, common_type
from ritz._vectors import Vectors
from ritz.context import Context, _context_for
from ritz.errors import InvalidArgument

Device = str | Context | None
T = TypeVar("T")


class Source:
    """Whatever an operator can be made from. What it does not say, the vectors of the call decide."""

    kind: Kind | None = None
    type: str = INTEGER
    domain: Layout | None = None
    range: Layout | None = None
    context: Context | None = None

    def build(self, call: "Call", layout: Layout, hermitian: bool | None) -> _core.Operator:
        """What the operator goes on reading is added to `call.held`."""
        raise NotImplementedError


class TurnedComplex(TypeError):
    """A function answered a real vector with a complex one."""

    def __init__(self, call: object) -> None:
        super().__init__("the function returned complex numbers, but its operator is real: give it a complex dtype")
        self.call = call


def _choose_context(device: Device, sources: list[Source], kinds: list[Kind], lasting: bool) -> Context:
    homes = [source.context for source in sources if source.context]
    on_gpu = next((kind.device for kind in kinds if kind.gpu is not None), None)
    if isinstance(device, Context):
        context = device
    elif homes:
        context = homes[0]
        if device is not None and str(device) not in ("auto", context.device, context.device.partition(":")[0]):
            raise InvalidArgument(f"the device is {device}, but an Operator was built on {context.device}")
    else:
        is_vague = device is None or (on_gpu and str(device) in ("auto", "cuda"))
        context = _context_for(on_gpu if is_vague else str(device), lasting)

    for home in homes:
        if home is not context:
            raise InvalidArgument(f"an Operator belongs to {home}, but the work runs in another, {context}")
    for kind in kinds:
        if kind.gpu is not None and kind.device != context.device:
            raise InvalidArgument(f"a {kind.name} array is on {kind.device}, but the work runs on {context.device}")
    return context


class Call(Exchange):
    """Use it in a `with` statement, which holds the context and puts it on the caller's stream."""

    __slots__ = ("held", "kind", "kinds", "lasting", "token", "type")

    def __init__(
        self,
        device: Device,
        sources: Sequence[Source | None],
        vectors: Sequence[Vectors | None] = (),
        *,
        is_complex: bool = False,
        lasting: bool = False,
    ) -> None:
        present = [source for source in sources if source]
        operands = [*filter(None, vectors), *present]
        self.kinds = [operand.kind for operand in operands if operand.kind]
        super().__init__(_choose_context(device, present, self.kinds, lasting), None)
        self.kind = self.kinds[0] if self.kinds else NUMPY  # of the results
        real_or_complex = common_type([operand.type for operand in operands], self.kind.default_type())
        self.type = real_or_complex.upper() if is_complex else real_or_complex
        self.lasting = lasting
        self.held: list[object] = []
        self.token: object = None

    def __enter__(self) -> "Call":
        context = self.context
        context._lock.acquire()
        try:
            for kind in self.kinds:
                if kind.has_stream:
                    stream, owner = kind.stream()
                    if context._core.move_to_stream(stream) == stream:
                        self.leader = kind
                        if context._stream[0] != stream and not context._core.is_busy:
                            context._stream = (stream, owner)
                    break
        except BaseException:
            context._lock.release()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        try:
            self.settle()
        finally:
            self.context._lock.release()

    def operator(self, source: Source | None, layout: Layout, hermitian: bool | None = None) -> _core.Operator | None:
        return source and source.build(self, layout, hermitian)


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


RETRY = object()
