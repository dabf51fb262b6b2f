#!/usr/bin/env python3
"""Times Ritz and its peers on the same problems, tolerances and cores, and prints a Markdown table.

SciPy and PRIMME run on the host. CuPy runs when Ritz used a GPU. Set OMP_NUM_THREADS, or use taskset, to give all of
them fewer cores.
"""

import argparse
import importlib.util
import itertools
import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import problems
import scipy.sparse as sp
import scipy.sparse.linalg

Array = Any  # NumPy's or CuPy's, dense or sparse
Line = dict[str, Any]  # what ritz-bench printed for a case
Solve = Callable[[int], Array]  # from a seed to the answer, finished and synchronised
Methods = dict[str, Solve]

MIN_RUNS = 5
SAMPLING_SECONDS = 0.5
PATIENCE_SECONDS = 3.0


@dataclass
class Eigenproblem:
    """The lowest pairs of a sparse matrix, or the largest in magnitude of a list of dense blocks."""

    line: Line
    matrix: Array
    hermitian: bool = True
    units = 1

    @cached_property
    def values(self) -> Array:
        return np.array([complex(*value) for value in self.line["values"]])

    def error(self, values: Array) -> float:
        return float(np.max(np.abs(np.sort_complex(values) / np.sort_complex(self.values) - 1)))


@dataclass
class System:
    """A fixed number of CG iterations, on each column in turn."""

    line: Line
    matrix: Array
    columns: int = 1
    jacobi: bool = False

    @property
    def units(self) -> int:
        return int(self.line["iterations"])

    @cached_property
    def b(self) -> Array:
        return problems.normal_numbers(self.columns * self.matrix.shape[0]).reshape(self.columns, -1)

    def error(self, solutions: Array) -> float:
        """How far the true residual is from that of Ritz's iterate."""
        residuals = (
            np.linalg.norm(b - self.matrix @ on_host(x)) / np.linalg.norm(b)
            for b, x in zip(self.b, solutions, strict=True)
        )
        return float(abs(max(residuals) / self.line["residual"] - 1))


Problem = Eigenproblem | System

# Each is given the number at the end of the case's name, if there is one.
PROBLEMS: dict[str, Callable[[Line, int], Problem]] = {
    "eigs/blocks": lambda line, _: Eigenproblem(line, [problems.random_block(1000, b) for b in range(4)], False),
    "eigs/heisenberg-": lambda line, sites: Eigenproblem(line, problems.heisenberg(sites)),
    "cg/laplace-": lambda line, m: System(line, problems.laplace(m)),
    "more/heisenberg-": lambda line, sites: Eigenproblem(line, problems.heisenberg(sites)),
    "more/laplace-": lambda line, m: Eigenproblem(line, problems.laplace(m)),
    "more/convection-": lambda line, m: Eigenproblem(line, problems.convection_diffusion(m), hermitian=False),
    "more/cg-16-columns-": lambda line, m: System(line, problems.laplace(m), columns=16),
    "more/cg-jacobi-": lambda line, m: System(line, problems.scaled_laplace(m), jacobi=True),
}


def split_name(case: str) -> tuple[str, int]:
    stem = case.rstrip("0123456789")
    return stem, int(case.removeprefix(stem) or 0)


def on_host(x: Array) -> Array:
    return x if isinstance(x, np.ndarray) else x.get()


def start_vector(n: int, seed: int) -> Array:
    return np.random.default_rng(seed).uniform(-1, 1, n)


def block_diagonal(blocks: list[Array]) -> scipy.sparse.linalg.LinearOperator:
    def matvec(x: Array) -> Array:
        return np.concatenate([block @ part for block, part in zip(blocks, np.split(x, len(blocks)), strict=True)])

    n = sum(len(block) for block in blocks)
    return scipy.sparse.linalg.LinearOperator((n, n), matvec, dtype=blocks[0].dtype)


def scipy_methods(p: Problem) -> Methods:
    if isinstance(p, System):
        jacobi = sp.diags(1 / p.matrix.diagonal()) if p.jacobi else None
        cg = partial(scipy.sparse.linalg.cg, p.matrix, rtol=0, atol=0, maxiter=p.units, M=jacobi)
        return {"cg": lambda _: [cg(b)[0] for b in p.b]}
    if isinstance(p.matrix, list):
        solver, matrix, which = scipy.sparse.linalg.eigs, block_diagonal(p.matrix), "LM"
    elif p.hermitian:
        solver, matrix, which = scipy.sparse.linalg.eigsh, p.matrix, "SA"
    else:
        solver, matrix, which = scipy.sparse.linalg.eigs, p.matrix, "SR"
    solve = partial(solver, matrix, len(p.values), which=which, tol=p.line["rtol"])
    return {solver.__name__: lambda seed: solve(v0=start_vector(matrix.shape[0], seed))[0]}


def primme_methods(p: Problem) -> Methods:
    import primme

    if isinstance(p, System) or not p.hermitian:
        return {}
    # PRIMME stops at |r| < tol |A|, with one tol for all pairs: it gets the loosest of Ritz's bounds.
    norm = abs(scipy.sparse.linalg.eigsh(p.matrix, 1, which="LM", tol=1e-2)[0][0])
    tol = p.line["rtol"] * np.max(np.abs(p.values)) / norm

    def solve(method: str | None, seed: int) -> Array:
        start = start_vector(p.matrix.shape[0], seed)[:, None]
        return primme.eigsh(p.matrix, len(p.values), which="SA", tol=tol, v0=start, method=method)[0]

    methods = {"default": None, "JDQMR": "PRIMME_DEFAULT_MIN_TIME", "GD+k": "PRIMME_DEFAULT_MIN_MATVECS"}
    return {name: partial(solve, method) for name, method in methods.items()}


def cupy_methods(p: Problem) -> Methods:
    import cupy
    import cupyx.scipy.sparse.linalg

    if isinstance(p, Eigenproblem) and not p.hermitian:
        return {}
    gpu = cupy.cuda.Device(int(p.line["device"].removeprefix("cuda:")))
    gpu.use()
    matrix = cupyx.scipy.sparse.csr_matrix(p.matrix)
    if isinstance(p, Eigenproblem):
        # CuPy's tol bounds the residual itself. It draws its own start, on the device.
        tol = p.line["rtol"] * float(np.max(np.abs(p.values)))
        eigsh = partial(cupyx.scipy.sparse.linalg.eigsh, matrix, len(p.values), which="SA", tol=tol)
        return {"eigsh": lambda _: eigsh()[0].get()}
    jacobi = cupyx.scipy.sparse.diags(1 / matrix.diagonal(), format="csr") if p.jacobi else None
    columns = cupy.asarray(p.b)

    def cg(_: int) -> Array:
        solutions = [cupyx.scipy.sparse.linalg.cg(matrix, b, rtol=0, maxiter=p.units, M=jacobi)[0] for b in columns]
        gpu.synchronize()
        return solutions

    return {"cg": cg}


PEERS = {"SciPy": scipy_methods, "PRIMME": primme_methods, "CuPy": cupy_methods}


@dataclass
class Timing:
    case: str
    peer: str
    method: str
    seconds: float
    ritz_seconds: float
    error: float  # the largest of any run, relative to Ritz's checked answer

    @property
    def wrong(self) -> bool:
        return not self.error < 1e-6


def measure(p: Problem, solve: Solve) -> tuple[float, float]:
    """The median time and the largest error. The first call is a warm-up."""
    solve(0)
    times: list[float] = []
    errors = []
    for seed in itertools.count(1):
        start = time.perf_counter()
        answer = solve(seed)
        times.append(time.perf_counter() - start)
        errors.append(p.error(answer))
        if sum(times) > (PATIENCE_SECONDS if len(times) < MIN_RUNS else SAMPLING_SECONDS):
            break
    return statistics.median(times) / p.units, float(np.max(errors))


def time_peers(line: Line, peers: list[str]) -> Iterator[Timing]:
    """Each peer that can solve the case, by the fastest of its methods that is right."""
    stem, size = split_name(line["case"])
    p = PROBLEMS[stem](line, size)
    for peer in peers:
        timings = []
        for method, solve in PEERS[peer](p).items():
            seconds, error = measure(p, solve)
            timings.append(Timing(line["case"], peer, method, seconds, line["seconds"], error))
        if timings:
            yield min(timings, key=lambda timing: (timing.wrong, timing.seconds))


def run_ritz(program: Path, device: str, prefixes: list[str]) -> list[Line]:
    """Runs ritz-bench to its end, so that it shares no core with a peer."""
    run = subprocess.run([program, "--json", "--device", device, *prefixes], stdout=subprocess.PIPE, check=False)
    if run.returncode:
        sys.exit(f"{program} ended with status {run.returncode}")
    return [json.loads(line) for line in run.stdout.splitlines()]


def usable_peers(wanted: list[str], device: str) -> Iterator[str]:
    for peer in wanted:
        if not importlib.util.find_spec(peer.lower()):
            print(f"Skipped {peer}: it is not installed.", file=sys.stderr)
        elif peer == "CuPy" and device == "cpu":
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
    parser.add_argument("prefixes", nargs="*", metavar="PREFIX", default=list(PROBLEMS), help="cases; default: all")
    parser.add_argument("--device", default="auto", help="Ritz's device: auto (the default), cpu or cuda[:N]")
    parser.add_argument("--peer", action="append", choices=PEERS, help="may be repeated; default: all")
    parser.add_argument("--bench", type=Path, default=Path(__file__).resolve().parents[1] / "build/bin/ritz-bench")
    parser.add_argument("--json", action="store_true", help="print a JSON object for each case and peer")
    args = parser.parse_args()
    if not args.bench.is_file():
        parser.error(f"{args.bench} is missing: run make, or give --bench")

    lines = run_ritz(args.bench.resolve(), args.device, args.prefixes)
    lines = [line for line in lines if split_name(line["case"])[0] in PROBLEMS]
    if not lines:
        parser.error("no peer solves these cases")
    peers = list(usable_peers(args.peer or list(PEERS), lines[0]["device"]))
    (print_json if args.json else print_table)(lines, peers)


if __name__ == "__main__":
    main()
