"""Shows that an installed package solves a problem, in Python and by its program."""

import json
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import numpy as np

import ritz

a = np.diag(np.arange(1.0, 51.0))
np.testing.assert_allclose(ritz.eigsolve(a, 2, "smallest").values, [1, 2])

np.save("a.npy", a)
program = Path(sys.executable).with_name("ritz")
np.testing.assert_allclose(json.loads(subprocess.check_output([program, "eigs", "a.npy", "--json"]))["values"], [1])

assert ritz.__version__ == metadata.version("ritz")
for name in "py.typed", "_core.pyi", "lib/libritz.so", "lib/libritz-cuda.so":
    assert Path(ritz.__file__).parent.joinpath(name).exists(), name
