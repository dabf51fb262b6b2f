"""What the tests of the ritz program share. RITZ_PROGRAM names it, and RITZ_SHARED the folder of application data."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

PROGRAM = str(Path(os.environ["RITZ_PROGRAM"]).resolve())
MATRICES = Path(os.environ.get("RITZ_SHARED", "../shared")).resolve() / "data" / "matrices"
N = 40


def run(*arguments, **options):
    return subprocess.run([PROGRAM, *map(str, arguments)], capture_output=True, timeout=300, check=False, **options)


def ritz(*arguments, exit_status=0, **options):
    """Runs with --json, checks what every such run promises, and returns the object."""
    done = run(*arguments, "--json", **options)
    assert done.returncode == exit_status, done.stderr
    result = json.loads(done.stdout)
    assert {"status", "device", "seconds"} <= result.keys()
    if exit_status:
        assert result["message"] and done.stderr.startswith(b"ritz: ")
    else:
        assert done.stderr == b""
    return result


def save_market(path, a):
    field = "complex" if np.iscomplexobj(a) else "real"
    lines = [f"%%MatrixMarket matrix coordinate {field} general", f"{a.shape[0]} {a.shape[1]} {np.count_nonzero(a)}"]
    for i, j in np.argwhere(a):
        imaginary = f" {a[i, j].imag:.17g}" if field == "complex" else ""
        lines.append(f"{i + 1} {j + 1} {a[i, j].real:.17g}{imaginary}")
    Path(path).write_text("\n".join(lines) + "\n")


def random_matrix(rows, cols, dtype=float, seed=0):
    real, imaginary = np.random.default_rng(seed).standard_normal((2, rows, cols))
    return real + 1j * imaginary if dtype is complex else real


def positive_definite(dtype=float):
    a = random_matrix(N, N, dtype)
    return a + a.conj().T + np.diag(np.linspace(N, 3 * N, N))


def relative_residuals(a, x, b):
    return np.linalg.norm(b - a @ x, axis=0) / np.linalg.norm(b, axis=0)


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("RITZ_MAX_MEMORY", raising=False)
    monkeypatch.delenv("RITZ_MAX_RHS", raising=False)
    save_market("a.mtx", positive_definite())


@pytest.fixture(scope="session", params=["cpu", "cuda:0"])
def device(request):
    info = ritz("info")
    if request.param != "cpu" and not info["gpus"]:
        pytest.skip(info["no_gpu"])
    return request.param
