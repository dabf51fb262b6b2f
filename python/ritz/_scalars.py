"""Scalar types, by NumPy's letters. Ritz computes in d, D, f and F."""

INTEGER = "i"  # any type that has no say in the precision
COMPLEX = INTEGER.upper()  # nor has this, but it makes a problem complex

READ_AS = {"d": "d", "D": "D", "f": "f", "F": "F", "e": "f"} | dict.fromkeys("?bBhHiIlLqQ", INTEGER)
NAMES = {"d": "float64", "D": "complex128", "f": "float32", "F": "complex64"}


def type_for(letter: str, name: object) -> str:
    """The type that Ritz reads this one as."""
    try:
        return READ_AS[letter]
    except KeyError:
        raise TypeError(f"Ritz computes in float32, float64, complex64 or complex128, and cannot take {name}") from None


def common_type(letters: str) -> str:
    """The least type that holds them all."""
    if "D" in letters or "d" in letters:
        return "D" if "D" in letters or "F" in letters else "d"
    return "F" if "F" in letters else "f" if "f" in letters else INTEGER


def in_precision_of(type_: str, other: str) -> str:
    """Real or complex as the first, single or double as the second."""
    return other.upper() if type_.isupper() else other.lower()
