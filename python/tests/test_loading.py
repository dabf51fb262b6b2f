"""What a user sees on a machine that lacks a library."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import ritz


def library():
    listing = subprocess.check_output(["ldd", ritz._core.__file__], text=True)
    return Path(re.search(r"libritz\S* => (\S+)", listing)[1])


def copy_missing_a_dependency(source, folder, dependency):
    """The copy asks for a version of the dependency that no system has."""
    prefix = f"{dependency}.so.".encode()
    (folder / source.name).write_bytes(re.sub(re.escape(prefix) + rb"\d", prefix + b"x", source.read_bytes()))


def complaint(code, folder):
    path = os.pathsep.join(filter(None, [str(folder), os.environ.get("LD_LIBRARY_PATH")]))
    environment = os.environ | {"LD_LIBRARY_PATH": path}
    return subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True).stderr


@pytest.mark.parametrize(
    ("dependency", "package"), [("liblapacke", "liblapacke"), ("libopenblas", "libopenblas0-openmp")]
)
def test_the_import_names_the_missing_package(tmp_path, dependency, package):
    copy_missing_a_dependency(library(), tmp_path, dependency)
    assert f"apt-get install {package}\n" in complaint("import ritz", tmp_path)


def test_asking_for_the_gpu_names_the_missing_cublas(tmp_path):
    back_end = library().with_name("libritz-cuda.so")
    if not back_end.exists():
        pytest.skip("built without CUDA")
    (tmp_path / library().name).write_bytes(library().read_bytes())
    copy_missing_a_dependency(back_end, tmp_path, "libcublas")
    assert "pip package nvidia-cublas" in complaint("import ritz; ritz.Context('cuda')", tmp_path)
