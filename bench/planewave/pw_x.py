#!/usr/bin/env python3
"""Times `ritz scf` beside Quantum ESPRESSO's pw.x on one core, and compares their energies.

pw_x.py --ritz build/cli/ritz si2.in al.in
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

ONE_THREAD = {**os.environ, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


@dataclass
class Run:
    seconds: float  # of the whole process
    energy: float  # Hartree


def timed(command: list[str], folder: Path) -> tuple[float, str]:
    start = time.perf_counter()
    done = subprocess.run(command, cwd=folder, env=ONE_THREAD, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{done.stdout[-600:]}{done.stderr[-600:]}")
    return time.perf_counter() - start, done.stdout


def run_ritz(program: str, path: Path) -> Run:
    seconds, output = timed([program, "scf", str(path), "--device", "cpu", "--json"], Path.cwd())
    return Run(seconds, json.loads(output)["energy"])


def run_pw_x(program: str, path: Path) -> Run:
    """On a copy in a folder of its own. Like Ritz, it saves no orbitals."""
    text = path.read_text(encoding="utf-8-sig")
    text = re.sub(r"(?i)(pseudo_dir\s*=\s*)(['\"])(.*?)\2", lambda m: f"{m[1]}'{path.parent / m[3]}'", text)
    text = re.sub(r"(?i)\b(outdir|wfcdir|disk_io)\s*=\s*(['\"]).*?\2,?", "", text)
    text = re.sub(r"(?i)&control", "&control\n outdir = '.', disk_io = 'none'", text, count=1)
    with tempfile.TemporaryDirectory() as name:
        (Path(name) / "input").write_text(text)
        seconds, output = timed([program, "-in", "input"], Path(name))
    found = re.search(r"^!\s+total energy\s+=\s+(\S+) Ry", output, re.MULTILINE)
    if not found:
        sys.exit(f"pw.x did not converge on {path}")
    return Run(seconds, float(found[1]) / 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("inputs", nargs="+", type=Path)
    parser.add_argument("--ritz", default="ritz")
    parser.add_argument("--pw-x", default="pw.x")
    parser.add_argument("--repeats", type=int, default=3, help="the quickest counts")
    args = parser.parse_args()
    programs: list[tuple[Callable[[str, Path], Run], str]] = [(run_ritz, args.ritz), (run_pw_x, args.pw_x)]

    print("| Input | Ritz, s | pw.x, s | Speed-up | Energy less pw.x's, Ha |\n|---|---|---|---|---|")
    for path in args.inputs:
        turns = [[run(program, path.resolve()) for run, program in programs] for _ in range(max(1, args.repeats))]
        ritz, peer = (min(runs, key=lambda run: run.seconds) for runs in zip(*turns, strict=True))
        times = f"{ritz.seconds:.2f} | {peer.seconds:.2f} | {peer.seconds / ritz.seconds:.2f}"
        print(f"| {path.stem} | {times} | {ritz.energy - peer.energy:.1e} |", flush=True)


if __name__ == "__main__":
    main()
