"""Operators that are built once and used often, their combinations, and preconditioners."""

import numbers
import os
from collections.abc import Callable
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike

from ritz import _core
from ritz._call import Call, Device, Source, TurnedComplex
from ritz._functions import Apply, Function, from_linear_operator
from ritz._kinds import Kind, kind_of
from ritz._layout import Layout
from ritz._matrices import Dense, Sparse, is_sparse
from ritz._options import choice, encoded_path
from ritz._scalars import INTEGER, NAMES, type_for
from ritz._vectors import Vectors, example_or_none
from ritz.context import Context
from ritz.errors import InvalidArgument

OperatorLike = Any  # an Operator, a dense or sparse matrix, a LinearOperator or a function


class Built(Source):
    """An operator of the library, with all that must live as long as it does."""

    kind: Kind
    context: Context
    domain: Layout
    range: Layout

    def __init__(self, core: _core.Operator, call: Call, domain: Layout, range_: Layout) -> None:
        self.core, self.type, self.held = core, core.type, call.held
        self.is_function = call.calls_numpy
        self.context, self.kind, self.domain, self.range = call.context, call.kind, domain, range_

    def build(self, call: Call, layout: Layout, hermitian: bool | None) -> _core.Operator:
        if self.type.lower() != call.type.lower():
            raise InvalidArgument(
                f"an Operator is {NAMES[self.type]}, but the problem is in double precision: "
                "build it with a double dtype, or give every operand in single precision"
            )
        if layout is not self.domain:
            self.domain.require_same_order(layout)
        call.held.append(self)
        if hermitian is None or hermitian == self.core.hermitian:
            return self.core
        declared = self.core.shift(0)
        declared.hermitian = bool(hermitian)
        return declared


class OperatorForm:
    """A module's own description of an operator, such as a Pauli sum, which is built wherever a call runs."""

    def _source(self) -> Source:
        raise NotImplementedError


def source_of(A: OperatorLike, block: bool = False) -> Source:
    if isinstance(A, Operator):
        return A._built
    if isinstance(A, OperatorForm):
        return A._source()
    if is_sparse(A):
        return Sparse(A)
    if hasattr(A, "matvec") and hasattr(A, "shape"):
        return from_linear_operator(A, block)
    if callable(A):
        return Function(A, block=block)
    if kind_of(A) or isinstance(A, list | tuple) or hasattr(A, "__array__"):
        return Dense(A)
    raise TypeError(f"an operator is a matrix, a LinearOperator, a function or a ritz.Operator, not {type(A).__name__}")


def source_or_none(A: OperatorLike, block: bool = False) -> Source | None:
    return None if A is None else source_of(A, block)


def _type_named(dtype: Any) -> str:
    name = str(dtype).removeprefix("torch.") if str(dtype).startswith("torch.") else dtype
    return type_for(np.dtype(name).char, dtype)


class Operator:
    """A linear operator, built once on one device for many solves.

    A matrix is copied into the form that multiplies fastest, so later changes to it are not seen. Operators combine by
    `+`, `-`, `@`, scalar `*` and `/`; `A @ x` and `A(x)` apply one to vectors.

    Args:
        source: A dense array, a SciPy, CuPy or PyTorch sparse matrix, a LinearOperator, or a function `y = f(x)`.
        like: A vector that shows the structure, kind, device and type of those that it acts on.
        shape: `n` or `(rows, cols)`. A function needs this or `like`, and this if it is not square.
        dtype: Default: that of the matrix, or of `like`, or float64; a function is called once to see if it is complex.
            A real operator applies to complex vectors too.
        hermitian: Default: found from a matrix's entries; false for a function.
        adjoint: A function for the conjugate transpose, which least squares and singular values need.
        block: The function takes and returns an n x k matrix of columns, or k tensors along a first axis. It is
            otherwise called for each.
        inplace: The function is `f(x, out)`, on views of the solver's memory, and nothing is copied. It must not change
            `x`, and must not keep either.
        capturable: A promise that the function only queues GPU work, the same each time. Ritz then records it in its
            graphs and stops calling it. See `changed`.
        device: "cpu", "cuda", "cuda:N", "auto" or a Context. Default: where the arrays are.
    """

    __array_ufunc__ = None  # so that NumPy leaves `2.0 * A` to us

    def __init__(
        self,
        source: OperatorLike,
        *,
        like: Any = None,
        shape: int | tuple[int, int] | None = None,
        dtype: DTypeLike | None = None,
        hermitian: bool | None = None,
        adjoint: Apply | None = None,
        block: bool = False,
        inplace: bool = False,
        capturable: bool = False,
        device: Device = None,
    ) -> None:
        given = source_of(source, block)
        if isinstance(given, Function):
            given.adjoint, given.inplace, given.capturable = adjoint or given.adjoint, inplace, capturable
        elif adjoint or block or inplace or capturable:
            raise InvalidArgument("adjoint, block, inplace and capturable describe a function, not a matrix")
        domain, range_, example = _layouts(given, like, shape)
        if isinstance(given, Function):
            given.domain, given.range = domain, range_

        stated = given.type if dtype is None else _retyped(given, _type_named(dtype))

        def build(type_: str) -> Built:
            with Call(device, [given], [example], lasting=True) as call:
                call.type = call.type if type_.lower() == INTEGER else type_
                return Built(given.build(call, domain, hermitian), call, domain, range_)

        self._built = build(stated)
        if stated == INTEGER and isinstance(given, Function) and not inplace and self._answers_in_complex():
            self._built = build(self._built.type.upper())

    def _answers_in_complex(self) -> bool:
        if self._built.type.isupper():
            return False
        try:
            self(np.ones(self.shape[1], self._built.type))
        except TurnedComplex:
            return True
        return False

    @property
    def shape(self) -> tuple[int, int]:
        return self._built.core.shape

    @property
    def dtype(self) -> "np.dtype[Any]":
        return np.dtype(self._built.type)

    @property
    def hermitian(self) -> bool:
        return self._built.core.hermitian

    @property
    def context(self) -> Context:
        return self._built.context

    @property
    def H(self) -> "Operator":
        """The conjugate transpose."""
        return _derived([self], _core.Operator.adjoint, swaps=True)

    def __repr__(self) -> str:
        symmetry = "Hermitian " if self.hermitian else ""
        return f"<ritz.Operator: {self.shape[0]} x {self.shape[1]}, {symmetry}{self.dtype}, on {self.context.device}>"

    def __call__(self, x: Any) -> Any:
        """A x, for a vector or for the columns of a matrix."""
        A = self._built
        vectors = Vectors("x", x, A.domain)
        layout = result_layout(vectors, A.range)
        with Call(None, [A], [vectors]) as call:
            y, target = call.new(call.kind, vectors.buffer_shape(layout), call.type)
            A.build(call, A.domain, None).apply(call.packed(vectors, call.type), target)
        return vectors.alike(layout, y)

    def __matmul__(self, other: Any) -> Any:
        if not isinstance(other, Operator):
            return self(other)
        self._built.domain.require_same_order(other._built.range)
        return _derived([self, other], _core.Operator.product, domain=other._built.domain)

    def _sum(self, alpha: complex, other: OperatorLike, beta: complex) -> "Operator":
        if isinstance(other, numbers.Number):
            raise TypeError("a number cannot be added to an operator: use A.shift(sigma) for A + sigma I")
        if isinstance(other, Operator):
            self._built.domain.require_same_order(other._built.domain)
            self._built.range.require_same_order(other._built.range)
        return _derived([self, other], lambda A, B: A.sum(alpha, B, beta))

    def __add__(self, other: OperatorLike) -> "Operator":
        return self._sum(1, other, 1)

    def __radd__(self, other: OperatorLike) -> "Operator":
        return self if isinstance(other, int) and other == 0 else self + other  # sum() starts from 0

    def __sub__(self, other: OperatorLike) -> "Operator":
        return self._sum(1, other, -1)

    def __rsub__(self, other: OperatorLike) -> "Operator":
        return self._sum(-1, other, 1)

    def __mul__(self, alpha: complex) -> "Operator":
        if not isinstance(alpha, numbers.Number) and getattr(alpha, "shape", None) != ():
            raise TypeError("* multiplies an operator by a number: use @ for a vector or another operator")
        return _derived([self], lambda A: A.scaled(complex(alpha)))

    __rmul__ = __mul__

    def __truediv__(self, alpha: complex) -> "Operator":
        return self * (1 / alpha)

    def __neg__(self) -> "Operator":
        return self * -1

    def shift(self, sigma: complex) -> "Operator":
        """A + sigma I."""
        return _derived([self], lambda A: A.shift(complex(sigma)))

    def changed(self) -> None:
        """Says that a capturable function now queues other work, as when a number in it or an array's address changed.

        New contents in the same arrays need no notice.
        """
        with self.context._lock:
            self._built.core.changed()


def _layouts(source: Source, like: Any, shape: int | tuple[int, int] | None) -> tuple[Layout, Layout, Vectors | None]:
    domain, range_ = source.domain, source.range
    if shape is not None:
        extents = (shape, shape) if isinstance(shape, numbers.Integral) else shape
        if np.shape(extents) != (2,) or np.min(extents) < 1:
            raise InvalidArgument(f"the shape is {shape}, but must be n or (rows, cols); like= gives that of a tensor")
        rows, cols = (int(extent) for extent in np.asarray(extents))
        if domain and range_ and (range_.size, domain.size) != (rows, cols):
            raise InvalidArgument(f"the shape is {shape}, but the operator is {range_.size} x {domain.size}")
        domain, range_ = domain or Layout((cols,)), range_ or Layout((rows,))
    example = example_or_none(like, domain)
    if example:
        is_square = not range_ or range_.size == example.layout.size
        domain, range_ = example.layout, example.layout if is_square else range_
    if not domain or not range_:
        raise InvalidArgument("an Operator made from a function needs like= or shape=")
    return domain, range_, example


def _retyped(source: Source, type_: str) -> str:
    if source.type.isupper() and type_.islower():
        raise InvalidArgument(f"the operator is complex, and {NAMES.get(type_, 'an integer')} would drop half of it")
    if isinstance(source, Built) and type_ != source.type:
        raise InvalidArgument(f"an Operator keeps the type that it was built with, {NAMES[source.type]}")
    if not isinstance(source, Built):
        source.type = "d" if type_ == INTEGER else type_
    return source.type


def result_layout(vectors: Vectors, stated: Layout | None) -> Layout:
    """That of the operator's other side, unless it is square, when results are like the vectors given."""
    if not stated or stated.size == vectors.layout.size:
        return vectors.layout
    return Layout((stated.size,)) if vectors.form == "columns" else stated


def _wrapped(built: Built) -> Operator:
    A = Operator.__new__(Operator)
    A._built = built
    return A


def _derived(
    parts: list[OperatorLike],
    construct: Callable[..., _core.Operator],
    *,
    swaps: bool = False,
    domain: Layout | None = None,
    device: Device = None,
) -> Operator:
    """An operator made from others, with the vectors of the first unless its shape differs."""
    sources = [source_of(part) for part in parts]
    first_domain, first_range = sources[0].domain, sources[0].range
    if not first_domain or not first_range:
        raise InvalidArgument("a function must first be made an Operator, with like= or shape=")
    with Call(device, sources, lasting=True) as call:
        core = construct(*(source.build(call, source.domain or first_domain, None) for source in sources))
    range_, domain = (first_domain, first_range) if swaps else (first_range, domain or first_domain)
    rows, cols = core.shape
    if (rows, cols) != (range_.size, domain.size):
        range_, domain = Layout((rows,)), Layout((cols,))
    return _wrapped(Built(core, call, domain, range_))


def block_diagonal(*parts: OperatorLike, device: Device = None) -> Operator:
    """diag(parts). Dense parts run in a single launch. A list of arrays, one for each part, is a vector for it."""
    if not parts:
        raise InvalidArgument("a block diagonal needs at least one part")
    if any(not source_of(part).domain for part in parts):
        raise InvalidArgument("a function must first be made an Operator, with like= or shape=")
    return _derived(list(parts), lambda *built: _core.block_diagonal(list(built)), device=device)


def inverse(A: OperatorLike, *, device: Device = None) -> Operator:
    """The inverse of a matrix, by dense or banded factors on the host."""
    return _derived([A], _core.Operator.inverse, device=device)


def jacobi(A: OperatorLike, *, device: Device = None) -> Operator:
    """The preconditioner that divides by the diagonal of A."""
    return _derived([A], _core.Operator.jacobi, device=device)


def block_jacobi(A: OperatorLike, block_size: int, *, device: Device = None) -> Operator:
    """The preconditioner that inverts the blocks along the diagonal of A."""
    return _derived([A], lambda built: built.block_jacobi(block_size), device=device)


def chebyshev(A: OperatorLike, degree: int, low: float = 0, high: float = 0, *, device: Device = None) -> Operator:
    """A polynomial preconditioner for a positive definite A, best on [low, high]. An end that is zero is estimated."""
    return _derived([A], lambda built: built.chebyshev(degree, low, high), device=device)


def ilu(A: OperatorLike, order: Literal["auto", "coloured", "given"] = "auto", *, device: Device = None) -> Operator:
    """Incomplete factors with the pattern of A: IC(0) if it is Hermitian with a positive diagonal, else ILU(0)."""
    code = choice("order", order, {"auto": 0, "coloured": 1, "given": 2})
    return _derived([A], lambda built: built.ilu(code), device=device)


def read(path: str | os.PathLike[str], *, single: bool = False, device: Device = None) -> Operator:
    """The matrix in a Matrix Market or .npy file, in double precision unless `single` is set."""
    name = encoded_path(path)
    with Call(device, [], lasting=True) as call:
        core = _core.read(call.context._core, name, bool(single))
    rows, cols = core.shape
    return _wrapped(Built(core, call, Layout((cols,)), Layout((rows,))))
