"""The ritz command that pip installs. It lies outside the package, so that starting it imports no NumPy."""

import importlib.util
import sys


def main() -> None:
    package = importlib.util.find_spec("ritz")
    assert package is not None
    sys.modules["ritz"] = importlib.util.module_from_spec(package)  # without running its __init__
    importlib.import_module("ritz.__main__").main()
