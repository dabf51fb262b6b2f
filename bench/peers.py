#!/usr/bin/env python3
"""Times Ritz and its peers on the same problems, tolerances and cores, and prints a Markdown table.

SciPy and PRIMME, and on circuits Qulacs, Qiskit Aer and qsim, run on the host. CuPy and cuStateVec run when Ritz used a
GPU. Set OMP_NUM_THREADS, or use taskset, to give all of them fewer cores.
"""

import argparse
import importlib.util
import itertools
import json
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from family import Builder, Line, Problem, Solve, Timed

SOLVERS = {"SciPy": "scipy", "PRIMME": "primme", "CuPy": "cupy"}
SIMULATORS = {"cuStateVec": "cuquantum", "Qulacs": "qulacs", "Aer": "qiskit_aer", "qsim": "qsimcirq"}
PEERS = SOLVERS | SIMULATORS  # with their modules
PROBLEMS: dict[str, Builder] = {
    stem: builder
    for path in sorted(Path(__file__).parent.glob("families/*.py"))
    for stem, builder in importlib.import_module(f"families.{path.stem}").PROBLEMS.items()
}

MIN_RUNS = 5
SAMPLING_SECONDS = 0.5
PATIENCE_SECONDS = 3.0
HOPELESS = 1.5  # times the peer's best method so far


def split_name(case: str) -> tuple[str, int]:
    stem = case.rstrip("0123456789")
    return stem, int(case.removeprefix(stem) or 0)


def peers_of(case: str) -> dict[str, str]:
    return SIMULATORS if case.startswith("qubits/") else SOLVERS


@dataclass
class Timing:
    case: str
    peer: str
    method: str
    seconds: float
    ritz_seconds: float
    error: float  # the largest of any run, relative to Ritz's checked answer
    precision: str

    @property
    def wrong(self) -> bool:
        return not self.error < (1e-4 if self.precision == "single" else 1e-6)


def timed(solve: Solve, seed: int) -> Timed:
    start = time.perf_counter()
    answer = solve(seed)
    return answer if isinstance(answer, Timed) else Timed(answer, time.perf_counter() - start)


def measure(p: Problem, solve: Solve, to_beat: float) -> tuple[float, float]:
    """The median time and the largest error. The first call is a warm-up, and a hopeless method gets one more."""
    solve(0)
    start = time.perf_counter()
    times: list[float] = []
    errors = []
    for seed in itertools.count(1):
        answer, seconds = timed(solve, seed)
        times.append(seconds)
        errors.append(p.error(answer))
        patience = PATIENCE_SECONDS if len(times) < MIN_RUNS else SAMPLING_SECONDS
        if time.perf_counter() - start > patience or min(times) / p.units > HOPELESS * to_beat:
            break
    return statistics.median(times) / p.units, float(np.max(errors))


def time_peers(line: Line, peers: list[str]) -> Iterator[Timing]:
    """Each peer that can solve the case, by the fastest of its methods that is right."""
    stem, size = split_name(line["case"])
    p = PROBLEMS[stem](line, size)
    for peer in filter(peers_of(stem).get, peers):
        timings: list[Timing] = []
        for method, solve in p.methods(peer).items():
            seconds, error = measure(p, solve, min((t.seconds for t in timings if not t.wrong), default=np.inf))
            timings.append(Timing(line["case"], peer, method, seconds, line["seconds"], error, line["precision"]))
        if timings:
            yield min(timings, key=lambda timing: (timing.wrong, timing.seconds))


def run_ritz(program: Path, device: str, prefixes: list[str], precision: str = "double") -> list[Line]:
    """Runs ritz-bench to its end, so that it shares no core with a peer."""
    options = ["--json", "--device", device, "--precision", precision]
    run = subprocess.run([program, *options, *prefixes], stdout=subprocess.PIPE, check=False)
    if run.returncode:
        sys.exit(f"{program} ended with status {run.returncode}")
    return [json.loads(line) for line in run.stdout.splitlines()]


def usable_peers(wanted: list[str], device: str) -> Iterator[str]:
    for peer in wanted:
        if not importlib.util.find_spec(PEERS[peer]):
            print(f"Skipped {peer}: it is not installed.", file=sys.stderr)
        elif peer in ("CuPy", "cuStateVec") and device == "cpu":
            print(f"Skipped {peer}: Ritz ran on the CPU.", file=sys.stderr)
        else:
            yield peer


def duration(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 0.9995 else (1e3, "ms") if seconds >= 0.9995e-3 else (1e6, "µs")
    return f"{seconds * scale:.3g} {unit}"


def cell(timing: Timing | None) -> str:
    if not timing:
        return ""
    verdict = f"wrong by {timing.error:.0e}" if timing.wrong else f"{timing.seconds / timing.ritz_seconds:.1f}x"
    return f"{duration(timing.seconds)} ({timing.method}), {verdict}"


def print_row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def print_table(lines: list[Line], peers: list[str]) -> None:
    print("Ritz on {device}: {hardware}, {kernels} kernels, {threads} threads.".format(**lines[0]), end=" ")
    print("A ratio is the peer's time over Ritz's.\n")
    print_row("case", "Ritz", *peers)
    print_row(*["---"] * (2 + len(peers)))
    for line in lines:
        timings = {timing.peer: timing for timing in time_peers(line, peers)}
        print_row(f"`{line['case']}`", duration(line["seconds"]), *(cell(timings.get(peer)) for peer in peers))


def print_json(lines: list[Line], peers: list[str]) -> None:
    for line in lines:
        for timing in time_peers(line, peers):
            print(json.dumps(asdict(timing) | {"wrong": timing.wrong}), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    solved = [stem for stem in PROBLEMS if peers_of(stem) is SOLVERS]
    parser.add_argument("prefixes", nargs="*", metavar="PREFIX", default=solved, help="cases; default: all but qubits/")
    parser.add_argument("--device", default="auto", help="Ritz's device: auto (the default), cpu or cuda[:N]")
    parser.add_argument("--precision", default="double", choices=("double", "single"), help="single is for circuits")
    parser.add_argument("--peer", action="append", choices=PEERS, help="may be repeated; default: all")
    parser.add_argument("--bench", type=Path, default=Path(__file__).resolve().parents[1] / "build/bin/ritz-bench")
    parser.add_argument("--json", action="store_true", help="print a JSON object for each case and peer")
    args = parser.parse_args()
    if not args.bench.is_file():
        parser.error(f"{args.bench} is missing: run make, or give --bench")
    if args.precision == "single" and any(peers_of(prefix) is SOLVERS for prefix in args.prefixes):
        parser.error("only the peers of qubits/ run in single precision")

    lines = run_ritz(args.bench.resolve(), args.device, args.prefixes, args.precision)
    lines = [line for line in lines if split_name(line["case"])[0] in PROBLEMS]
    if not lines:
        parser.error("no peer solves these cases")
    wanted = args.peer or [peer for peer in PEERS if any(peer in peers_of(line["case"]) for line in lines)]
    peers = list(usable_peers(wanted, lines[0]["device"]))
    (print_json if args.json else print_table)(lines, peers)


if __name__ == "__main__":
    main()
