"""Checks of options that the library cannot make, because it sees them only as numbers."""

import operator
import os
from collections.abc import Mapping, Sequence

from ritz.errors import InvalidArgument


def choice(name: str, given: str, codes: Mapping[str, int]) -> int:
    """Case does not matter, and an underscore serves as a hyphen."""
    code = codes.get(given)
    if code is None:
        code = codes.get(str(given).lower().replace("_", "-"))
    if code is None:
        raise InvalidArgument(f"{name} is {given!r}, but must be one of {', '.join(codes)}")
    return code


def count_within(name: str, given: int, most: int) -> int:
    count = operator.index(given)
    if not 1 <= count <= most:
        raise InvalidArgument(f"{name} is {count}, but must be from 1 to {most}")
    return count


def seed_from(given: int) -> int:
    seed = operator.index(given)
    if not 0 <= seed < 1 << 64:
        raise InvalidArgument(f"the seed is {seed}, but must be from 0 to 2**64 - 1")
    return seed


def encoded_path(path: str | os.PathLike[str]) -> bytes:
    name = os.fsencode(path)
    if b"\0" in name:
        raise InvalidArgument("the path holds a null character")
    return name


def four_numbers(name: str, given: Sequence[int]) -> list[int]:
    numbers = [operator.index(number) for number in given]
    if len(numbers) != 4 or max(map(abs, numbers)) >> 63:
        raise InvalidArgument(f"{name} must be four whole numbers, for x, y, z and t, not {given}")
    return numbers


def encoded_text(text: str) -> bytes:
    if not isinstance(text, str):
        raise TypeError(f"expected a str, but got {type(text).__name__}")
    if "\0" in text:
        raise InvalidArgument("the text holds a null character")
    return text.encode(errors="replace")
