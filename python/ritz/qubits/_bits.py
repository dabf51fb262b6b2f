"""Outcomes, seeds and numbers as users write them. The library's order of qubits is rising, and theirs is any."""

import numbers
import operator
import os
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ritz._kinds import kind_of
from ritz._options import seed_from
from ritz.errors import InvalidArgument

Qubits = int | Iterable[int]
Bits = int | str | Iterable[int]


def bits_from(name: str, given: Any, count: int) -> int:
    """From a number, a string whose last character is the first bit, or a list that starts with the first bit."""
    if isinstance(given, str) or np.iterable(given):
        digits = given if isinstance(given, str) else [str(int(b)) if b in (0, 1) else "?" for b in given][::-1]
        number = int("".join(digits) or "0", 2) if len(digits) == count and set(digits) <= {"0", "1"} else -1
    else:
        number = operator.index(given)
    if not 0 <= number < 1 << count:
        raise InvalidArgument(f"{name}: {given!r} is no value of {count} bit{'s' * (count != 1)}")
    return number


def spelled(outcome: int, count: int) -> str:
    return format(outcome, f"0{count}b") if count else ""


def gathered(outcomes: NDArray[np.int64], qubits: list[int]) -> NDArray[np.int64]:
    """Moves the bit of the i-th qubit to place i."""
    if qubits == list(range(len(qubits))):
        return outcomes
    return sum((outcomes >> qubit & 1) << i for i, qubit in enumerate(qubits)) + np.zeros_like(outcomes)


def reordered(table: NDArray[Any], qubits: list[int]) -> NDArray[Any]:
    """Each axis but the first is indexed by the bits of these qubits: in rising order before, and as listed after."""
    if qubits == sorted(qubits):
        return table
    count, falling = len(qubits), sorted(qubits, reverse=True)
    axes = [1 + side * count + falling.index(qubit) for side in range(table.ndim - 1) for qubit in reversed(qubits)]
    return table.reshape(len(table), *[2] * len(axes)).transpose(0, *axes).reshape(table.shape)


def seed_or_fresh(seed: int | None) -> int:
    return int.from_bytes(os.urandom(8), "little") if seed is None else seed_from(seed)


def seed_after(seed: int, steps: int) -> int:
    """A sequence that keeps far from the small seeds that users pick, by the golden ratio."""
    return (seed + steps * 0x9E3779B97F4A7C15) % (1 << 64)


def size_from(name: str, given: int, least: int = 0, most: int = (1 << 62) - 1) -> int:
    size = operator.index(given)
    if not least <= size <= most:
        limit = f"at least {least}" if size < least else f"at most {most}"
        raise InvalidArgument(f"{name} is {size}, but must be {limit}")
    return size


def real_from(name: str, given: Any) -> float:
    """Unlike float, it reads no text and drops no imaginary part."""
    if not isinstance(given, numbers.Real):
        kind = kind_of(given)
        if not kind or given.ndim or kind.type_of(given).isupper():
            raise TypeError(f"{name} must be a real number, not {type(given).__name__}")
    return float(given)
