"""Names the packages to install when a shared library that Ritz links is missing."""

import contextlib
import re
import subprocess
from collections.abc import Iterator

# The package that holds each library: on Debian or Ubuntu, and on conda-forge.
_PROVIDERS = {
    "libexpat": ("libexpat1", "libexpat"),
    "libfftw3": ("libfftw3-double3", "fftw"),
    "libgfortran": ("libgfortran5", "libgfortran"),
    "libgomp": ("libgomp1", "libgomp"),
    "libjansson": ("libjansson4", "jansson"),
    "liblapacke": ("liblapacke", "liblapacke"),
    "libopenblas": ("libopenblas0-openmp", "'libopenblas=*=openmp*'"),
    "libpopt": ("libpopt0", "popt"),
    "libsymspg": ("libsymspg1", "spglib"),
    "libxc": ("libxc9", "libxc-c"),
    "libz": ("zlib1g", "libzlib"),
}


def missing_libraries(binary: str) -> str | None:
    """What to tell a user whose system lacks libraries that the binary needs, or None if it lacks none."""
    listing = subprocess.run(["ldd", binary], capture_output=True, text=True, check=False).stdout
    missing = sorted(set(re.findall(r"(\S+) => not found", listing)))
    if not missing:
        return None
    message = f"Ritz needs shared libraries that are missing here: {', '.join(missing)}"
    providers = [_PROVIDERS[stem] for name in missing if (stem := name.partition(".")[0]) in _PROVIDERS]
    if providers:
        debian, conda = (" ".join(names) for names in zip(*providers, strict=True))
        message += (
            f"\n  On Debian or Ubuntu:  sudo apt-get install {debian}"
            f"\n  With conda:           conda install -c conda-forge {conda}"
        )
    return message


@contextlib.contextmanager
def naming_missing_libraries() -> Iterator[None]:
    """Surrounds the import of the extension, whose own error names one file and no package."""
    try:
        yield
    except ImportError as error:
        if error.path and (message := missing_libraries(error.path)):
            raise ImportError(message) from error
        raise
