"""Where a gauge field or a register lives."""

from typing import Any

from numpy.typing import DTypeLike

from ritz._call import Call, Source
from ritz._kinds import Kind, as_array
from ritz.context import Context
from ritz.errors import InvalidArgument
from ritz.operators import _type_named


class Home(Source):
    """As an operand of a call, it gives the context, and the kind of results that no other array decides."""

    def __init__(self, kind: Kind | None, context: Context | None = None) -> None:
        self.kind, self.context = kind, context


def home_of(like: Any) -> Home | None:
    return None if like is None else Home(as_array(like)[0])


def complex_type(call: Call, dtype: DTypeLike | None) -> str:
    type_ = call.type.upper() if dtype is None else _type_named(dtype)
    if type_ not in "DF":
        raise InvalidArgument(f"the dtype is {dtype}, but must be complex128 or complex64")
    return type_
