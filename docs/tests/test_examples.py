"""Runs the examples of the README and the manual. docs/building.md says how to write and mark them.

RITZ_BUILD names the build folder, which all but the Python examples need. Those import whichever ritz Python finds.
"""

import functools
import importlib.util
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
FENCE = re.compile(
    r"^(?:<!-- (?:needs: (?P<needs>.*)|not run: (?P<excuse>.*)) -->\n)?```(?P<language>.*)\n(?P<code>(?:.*\n)*?)```$",
    re.MULTILINE,
)
NOT_PROGRAMS = {"cmake", "json", "text", "toml"}
MODULE_PAGES = {
    "lattice": ("lattice", "propagators"),
    "planewave": ("kohn-sham", "planewave", "pseudopotentials", "scf"),
    "qubits": ("qubits", "circuits", "pauli"),
}


@dataclass(frozen=True)
class Example:
    page: Path
    line: int
    language: str
    code: str
    needs: tuple[str, ...]
    excuse: str | None

    def __str__(self):
        return f"{self.page.name}:{self.line}"

    def obstacle(self):
        for module, pages in MODULE_PAGES.items():
            if os.environ.get(f"RITZ_{module.upper()}") == "0" and self.page.name.startswith(pages):
                return f"needs the {module} module"
        missing = [need for need in self.needs if not (has_gpu() if need == "gpu" else importlib.util.find_spec(need))]
        return f"needs {' and '.join(missing)}" if missing else self.excuse


def read_examples(page):
    text = page.read_text(encoding="utf-8")
    for fence in FENCE.finditer(text):
        line = text.count("\n", 0, fence.start("code")) + 1
        needs = tuple((fence["needs"] or "").split())
        yield Example(page, line, fence["language"], fence["code"], needs, fence["excuse"])


@functools.cache
def has_gpu():
    return (
        bool(shutil.which("nvidia-smi")) and b"GPU" in subprocess.run(["nvidia-smi", "-L"], capture_output=True).stdout
    )


def build_folder():
    return Path(os.environ.get("RITZ_BUILD") or pytest.skip("RITZ_BUILD is not set"))


def run(*command):
    status = subprocess.run(command, stdin=subprocess.DEVNULL, timeout=600).returncode
    if status:
        pytest.fail(f"{command[0]} ended with status {status}", pytrace=False)


def script(examples, suffix):
    """Joins the examples into a file in which each line has the number that it has on its page."""
    text = ""
    for example in examples:
        text += "\n" * (example.line - 1 - text.count("\n")) + example.code
    name = f"{examples[0].page.name}.{suffix}"
    Path(name).write_text(text, encoding="utf-8")
    return name


def run_python(examples):
    run(sys.executable, script(examples, "py"))


def run_julia(examples):
    julia = os.environ.get("RITZ_JULIA") or pytest.skip("needs Julia")
    run(julia, "--startup-file=no", "-O0", f"--project={ROOT / 'julia'}", script(examples, "jl"))


def run_sh(examples):
    Path("build").symlink_to(build_folder())
    shutil.copytree(ROOT / "bench", "bench")
    run("bash", "-euo", "pipefail", script(examples, "sh"))


def status_checks():
    """Macros that pass every status through the check in setting.h, since examples often leave theirs unread."""
    headers = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("include/ritz/**/*.h"))
    names = re.findall(r"RITZ_API ritz_status\s+(\w+)", headers)
    return "".join(f"#define {name}(...) MUST_SUCCEED({name}(__VA_ARGS__))\n" for name in names)


def run_c(examples):
    libraries = build_folder() / "lib"
    flags = ["-std=c11", "-Wall", "-Werror", "-Wno-unused", f"-I{HERE}", f"-I{ROOT / 'include'}"]
    for example in examples:
        Path("example.c").write_text(
            f'#include "setting.h"\n{status_checks()}static void example(void) {{\n'
            f'#line {example.line} "{example.page}"\n{example.code}}}\n',
            encoding="utf-8",
        )
        run("cc", *flags, "example.c", f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-lritz", "-lm", "-o", "example")
        run("./example")


RUNNERS = {"python": run_python, "julia": run_julia, "sh": run_sh, "c": run_c}
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLES = [example for page in PAGES for example in read_examples(page)]


def cases():
    """A case for each page and language, and one for each example that cannot run here."""
    groups = {}
    for example in EXAMPLES:
        if obstacle := example.obstacle():
            yield pytest.param([example], id=str(example), marks=pytest.mark.skip(f"{example} {obstacle}"))
        elif example.language in RUNNERS:
            groups.setdefault(f"{example.page.name}-{example.language}", []).append(example)
    for name, examples in groups.items():
        yield pytest.param(examples, id=name)


def save_tridiagonal(name, n, diagonal, beside):
    entries = [f"{i} {i} {diagonal}" for i in range(1, n + 1)] + [f"{i + 1} {i} {beside}" for i in range(1, n)]
    lines = ["%%MatrixMarket matrix coordinate real symmetric", f"{n} {n} {len(entries)}", *entries]
    Path(name).write_text("\n".join(lines) + "\n")


def save_gauge_field(name, extents):
    """A weak field, as a NERSC file of two rows a link."""
    noise = np.random.default_rng(0).standard_normal((4 * np.prod(extents), 3, 3, 2)) @ [1, 1j]
    q, r = np.linalg.qr(np.eye(3) + 0.2 * noise)
    links = (q * np.sign(np.diagonal(r, axis1=1, axis2=2).real)[:, None])[:, :2].astype(">c16").tobytes()
    lines = ["BEGIN_HEADER", "DATATYPE = 4D_SU3_GAUGE", "FLOATING_POINT = IEEE64BIG"]
    lines += [f"DIMENSION_{axis} = {extent}" for axis, extent in enumerate(extents, 1)]
    lines += [f"CHECKSUM = {np.frombuffer(links, '>u4').sum(dtype=np.uint32):x}", "END_HEADER\n"]
    Path(name).write_bytes("\n".join(lines).encode() + links)


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """Moves to a folder with the files that examples read."""
    for variable in {"PYTHONPATH", "RITZ_BUILD"} & os.environ.keys():
        monkeypatch.setenv(variable, os.pathsep.join(map(os.path.abspath, os.environ[variable].split(os.pathsep))))
    monkeypatch.setenv("PATH", f"{tmp_path / 'build/bin'}:{Path(sys.executable).parent}", prepend=os.pathsep)
    monkeypatch.setenv("MPLBACKEND", "agg")
    monkeypatch.chdir(tmp_path)

    n = 100
    for name in "a.mtx", "h.mtx", "hamiltonian.mtx", "stiffness.mtx":
        save_tridiagonal(name, n, 2, -1)
    save_tridiagonal("mass.mtx", n, 4 / 6, 1 / 6)
    for name in "b.npy", "loads.npy", "psi.npy":
        np.save(name, np.random.default_rng(0).standard_normal(n))
    save_gauge_field("field.nersc", (4, 4, 4, 8))
    for sample in ROOT.glob("examples/silicon/*"):
        shutil.copy(sample, ".")


@pytest.mark.parametrize("examples", list(cases()))
def test_examples_run(examples, scratch):
    RUNNERS[examples[0].language](examples)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_no_example_is_overlooked(page):
    examples = list(read_examples(page))
    assert page.read_text(encoding="utf-8").count("```") == 2 * len(examples), "a fence is indented or left open"
    assert {example.language for example in examples} <= RUNNERS.keys() | NOT_PROGRAMS
