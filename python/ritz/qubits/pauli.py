"""Sums of Pauli strings."""

import math
import numbers
import os
from collections.abc import Iterable, Mapping
from functools import cached_property, lru_cache
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from ritz import _core
from ritz._call import Call, Source
from ritz._layout import Layout
from ritz._options import encoded_path, encoded_text
from ritz._scalars import COMPLEX, INTEGER
from ritz.context import Context
from ritz.errors import InvalidArgument
from ritz.operators import Operator, OperatorForm
from ritz.qubits._bits import real_from, size_from

_TERM = np.dtype([("coefficient", float), ("x", np.uint64), ("z", np.uint64)])
Terms = str | Mapping[str, complex] | Iterable[str | tuple[str, complex] | tuple[complex, str]]


@lru_cache(4096)
def masks_of(string: str) -> tuple[int, int]:
    """The qubits with X or Y, and those with Z or Y."""
    with Call("cpu", []) as call:
        return _core.pauli_masks(call.context._core, encoded_text(string))


def _spelled(x: int, z: int) -> str:
    letters = ((j, "IXZY"[(x >> j & 1) + 2 * (z >> j & 1)]) for j in range((x | z).bit_length()))
    return " ".join(f"{letter}{j}" for j, letter in letters if letter != "I")


def _term(given: Any) -> tuple[str, complex]:
    pair: Any = (given, 1) if isinstance(given, str) else given
    if not isinstance(pair, tuple | list) or len(pair) != 2 or isinstance(pair[0], str) == isinstance(pair[1], str):
        raise TypeError(f"a term is a string such as 'X0 Z2', or one with its coefficient, not {given!r}")
    string, number = pair if isinstance(pair[0], str) else pair[::-1]
    return str(string), complex(number)


def _require_real(pairs: list[tuple[str, complex]]) -> None:
    """A mapping from fermions leaves imaginary parts at the rounding error of the largest term."""
    noise = 1e-12 * max((abs(coefficient) for _, coefficient in pairs), default=0)
    for string, coefficient in pairs:
        if abs(coefficient.imag) > noise or not math.isfinite(coefficient.imag):
            raise InvalidArgument(f"the coefficient of {string!r} is {coefficient}, but must be real")


def _on_columns(table: NDArray[Any], qubits: int) -> NDArray[Any]:
    """The terms of rho -> -rho H, which are those of -H transposed, on the bits of the column. Y transposed is -Y."""
    moved = table.copy()
    moved["coefficient"] *= np.where(np.bitwise_count(table["x"] & table["z"]) & 1, 1, -1)
    moved["x"] <<= qubits
    moved["z"] <<= qubits
    return moved


class PauliSum(OperatorForm):
    """A sum of Pauli strings with real coefficients. It never changes, and serves on any device and in any precision.

    It is an operator for `ritz.eigsolve`, `ritz.exponentiate` and `ritz.Operator`. Sums combine with each other and
    with numbers by `+` and `-`, and with numbers by `*` and `/`. `H @ x` applies one to vectors.

    Args:
        terms: A string; a dict from strings to coefficients; or a list of strings, or of pairs of one and its
            coefficient. A string is "X0 Z2", or a label "ZIX" that ends with qubit 0. "" is the identity.
        qubits: Default: as many as the strings name.
    """

    __array_ufunc__ = None  # so that NumPy leaves `2.0 * H` to us

    def __init__(self, terms: Terms = (), qubits: int | None = None) -> None:
        given = terms.items() if isinstance(terms, Mapping) else [terms] if isinstance(terms, str) else terms
        pairs = [_term(term) for term in given]
        _require_real(pairs)
        table = np.array([(coefficient.real, *masks_of(string)) for string, coefficient in pairs], _TERM)
        if qubits is None:
            named = int((table["x"] | table["z"]).max(initial=0)).bit_length()
            qubits = max(1, named, *(len(string) for string, _ in pairs if string.isalpha()))
        self.__setstate__((table, size_from("qubits", qubits, 1, 64)))
        self._table = self._tidy[1]

    def __getstate__(self) -> tuple[NDArray[Any], int]:
        return self._table, self._qubits

    def __setstate__(self, state: tuple[NDArray[Any], int]) -> None:
        self._table, self._qubits = state
        self._cores: WeakKeyDictionary[Context, _core.PauliSum] = WeakKeyDictionary()
        self._generators: dict[tuple[int, bool], PauliSum] = {}

    @staticmethod
    def _of(table: NDArray[Any], qubits: int) -> "PauliSum":
        H = PauliSum.__new__(PauliSum)
        H.__setstate__((table, qubits))
        return H

    @staticmethod
    def _load(source: bytes, is_path: bool) -> "PauliSum":
        with Call("cpu", []) as call:
            qubits, _, terms = _core.read_pauli_sum(call.context._core, source, is_path).describe()
        return PauliSum._of(np.frombuffer(terms, _TERM), qubits)

    @staticmethod
    def read(path: str | os.PathLike[str]) -> "PauliSum":
        """From a file of OpenFermion's text or QuEST's."""
        return PauliSum._load(encoded_path(path), True)

    @staticmethod
    def parse(text: str) -> "PauliSum":
        """From OpenFermion's text, as in "0.5 [X0 Z2] +", or QuEST's, as in "0.5 ZIX", with a term on each line."""
        return PauliSum._load(encoded_text(text), False)

    def _core_in(self, context: Context) -> _core.PauliSum:
        """The caller holds the context."""
        core = self._cores.get(context)
        if not core:
            core = self._cores[context] = _core.pauli_sum(context._core, self._qubits, self._table.tobytes())
        return core

    @cached_property
    def _tidy(self) -> tuple[bool, NDArray[Any]]:
        """Whether it is real, and its terms with equal strings added up. Arithmetic leaves that until it is needed."""
        with Call("cpu", []) as call:
            _, is_real, terms = self._core_in(call.context).describe()
        return is_real, np.frombuffer(terms, _TERM)

    @property
    def qubits(self) -> int:
        return self._qubits

    @property
    def real(self) -> bool:
        """Whether its matrix is."""
        return self._tidy[0]

    @property
    def terms(self) -> dict[str, float]:
        """A new dict, as the constructor takes it."""
        return {_spelled(x, z): coefficient for coefficient, x, z in self._tidy[1].tolist()}

    def __len__(self) -> int:
        return len(self._tidy[1])

    def __repr__(self) -> str:
        if len(self) > 12:
            return f"<ritz.qubits.PauliSum: {len(self)} terms on {self.qubits} qubits>"
        return f"PauliSum({self.terms}, qubits={self.qubits})"

    def __add__(self, other: "PauliSum | float") -> "PauliSum":
        if isinstance(other, numbers.Number):
            other = PauliSum({"": other} if other else {})  # sum() starts from 0
        if not isinstance(other, PauliSum):
            return NotImplemented
        return PauliSum._of(np.concatenate([self._table, other._table]), max(self.qubits, other.qubits))

    def __mul__(self, number: float) -> "PauliSum":
        table = self._table.copy()
        table["coefficient"] *= real_from("the factor of a Pauli sum", number)
        return PauliSum._of(table, self.qubits)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> "PauliSum":
        return self * -1

    def __sub__(self, other: "PauliSum | float") -> "PauliSum":
        return self + -other

    def __rsub__(self, other: float) -> "PauliSum":
        return -self + other

    def __truediv__(self, number: float) -> "PauliSum":
        return self * (1 / number)

    def __matmul__(self, x: Any) -> Any:
        """H x as an array, for a vector, the columns of a matrix or a register."""
        if isinstance(x, PauliSum):
            raise TypeError("a product of Pauli sums need not be Hermitian: multiply ritz.Operator(H) instead")
        return Operator(self, like=x)(x)

    def _source(self) -> Source:
        return _PauliSource(self)

    def _generator(self, qubits: int, density: bool) -> "PauliSum":
        """What evolves a register of this size: H itself, or on the entries of rho the commutator H rho - rho H."""
        if qubits < self.qubits:
            raise InvalidArgument(f"the Pauli sum has {self.qubits} qubits, but the register has {qubits}")
        if qubits == self.qubits and not density:
            return self
        if (qubits, density) not in self._generators:
            table = np.concatenate([self._table, _on_columns(self._table, qubits)]) if density else self._table
            self._generators[qubits, density] = PauliSum._of(table, qubits << density)
        return self._generators[qubits, density]


def sum_from(given: "PauliSum | Terms") -> PauliSum:
    return given if isinstance(given, PauliSum) else PauliSum(given)


class _PauliSource(Source):
    def __init__(self, H: PauliSum) -> None:
        self.H, self.type = H, INTEGER if H.real else COMPLEX
        self.domain = self.range = Layout((1 << H.qubits,))

    def build(self, call: Call, layout: Layout, hermitian: bool | None) -> _core.Operator:
        built = self.H._core_in(call.context).operator(call.type)
        if hermitian is not None:
            built.hermitian = bool(hermitian)
        return built
