#!/usr/bin/env python3
"""Times the eigs/ and cg/ cases through the Python package, beside ritz-bench, and prints a Markdown table.

Each is a whole call. "Operator" is built beforehand; "matrix" is passed as it is, so its set-up counts. The four dense
blocks also run as a function on a list of four arrays.
"""

import argparse
import importlib
import itertools
import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import problems
from family import Array, Line
from peers import MIN_RUNS, SAMPLING_SECONDS, duration, print_row, run_ritz, split_name

import ritz

WARM_UP_RUNS = 5
FIRST_TIMED_SEED = 1_000_001  # as in ritz-bench, so that both take the same steps


class Library:
    """How NumPy, CuPy, PyTorch or JAX moves arrays and waits for them."""

    def __init__(self, name: str, device: str) -> None:
        self.name, self.device, self.xp = name, device, importlib.import_module(name)
        if name == "jax":
            self.xp.config.update("jax_enable_x64", True)

    def array(self, a: Array) -> Array:
        a = np.ascontiguousarray(a)
        if self.name == "torch":
            return self.xp.tensor(a, device=self.device)
        return self.xp.device_put(a) if self.name == "jax" else self.xp.asarray(a)

    def sparse(self, a: Array) -> Array:
        if self.name == "torch":
            return self.xp.sparse_csr_tensor(*map(self.array, (a.indptr, a.indices, a.data)), a.shape)
        return importlib.import_module("cupyx.scipy.sparse").csr_matrix(a) if self.name == "cupy" else a


def median_seconds(context: ritz.Context, solve: Callable[[int], Any], check: Callable[[Any], bool]) -> float:
    times: list[float] = []
    for run in itertools.count():
        start = time.perf_counter()
        result = solve(FIRST_TIMED_SEED + run - WARM_UP_RUNS)
        context.synchronize()
        if run >= WARM_UP_RUNS:
            times.append(time.perf_counter() - start)
        if run < WARM_UP_RUNS and not check(result):
            raise SystemExit(f"a wrong answer:\n{result}")
        if len(times) >= MIN_RUNS and sum(times) > SAMPLING_SECONDS:
            break
    return statistics.median(times)


def each(functions: list[Any], x: list[Array]) -> list[Array]:
    return [function(part) for function, part in zip(functions, x, strict=True)]


def block_operators(lib: Library) -> Iterator[tuple[str, Any]]:
    blocks = [lib.array(problems.random_block(1000, seed)) for seed in range(4)]
    like = [block[0] for block in blocks]

    def multiply(x: list[Array]) -> list[Array]:
        return [block @ part for block, part in zip(blocks, x, strict=True)]

    yield "Operator", ritz.block_diagonal(*blocks)
    yield "function", ritz.Operator(multiply, like=like)
    if lib.name == "torch" and lib.device != "cpu":
        yield "capturable function", ritz.Operator(multiply, like=like, capturable=True)
    if lib.name == "cupy":  # it refuses to record a call of cuBLAS, so these multiply in other ways
        row_sums = lib.xp.ReductionKernel("T a, T x", "T y", "a * x", "a + b", "y = a", "0", "row_sums")
        for name, products in (
            ("ReductionKernel", [partial(row_sums, block, axis=1) for block in blocks]),
            ("Operator", [ritz.Operator(block) for block in blocks]),
        ):
            yield f"capturable function, by {name}", ritz.Operator(partial(each, products), like=like, capturable=True)


def sparse_operators(lib: Library, matrix: Array, like: Array) -> Iterator[tuple[str, Any]]:
    yield "Operator", ritz.Operator(matrix, like=like)
    if lib.name != "jax":
        yield "matrix", lib.sparse(matrix)


def time_eigenproblem(line: Line, lib: Library) -> Iterator[tuple[str, float]]:
    stem, sites = split_name(line["case"])
    if stem == "eigs/blocks":
        which, operators = "largest-magnitude", block_operators(lib)
    else:
        which, operators = (
            "smallest",
            sparse_operators(lib, problems.heisenberg(sites), lib.array(np.zeros(1 << sites))),
        )
    exact, context = complex(*line["values"][0]), ritz.Operator(lib.array(np.eye(1))).context

    def solve(A: Any, seed: int) -> ritz.EigenResult:
        return ritz.eigsolve(A, 1, which, rtol=line["rtol"], seed=seed)

    for form, A in operators:
        yield form, median_seconds(context, partial(solve, A), lambda r: abs(complex(r.values[0]) / exact - 1) < 1e-9)


def time_system(line: Line, lib: Library) -> Iterator[tuple[str, float]]:
    """As in C, the tolerance is out of reach and the solve ends at its limit, here with an exception."""
    matrix = problems.laplace(split_name(line["case"])[1])
    b = lib.array(problems.normal_numbers(matrix.shape[0]))
    context, epsilon = ritz.Operator(lib.array(np.eye(1))).context, float(np.finfo(float).eps)

    def solve(A: Any, _: int) -> Any:
        try:
            return ritz.linsolve(A, b, method="cg", rtol=epsilon, max_iterations=line["iterations"])
        except ritz.NotConverged as stopped:
            return stopped.result

    for form, A in sparse_operators(lib, matrix, b):
        yield form, median_seconds(context, partial(solve, A), lambda r: abs(r.residual / line["residual"] - 1) < 1e-6)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefixes", nargs="*", metavar="PREFIX", default=["eigs/", "cg/"], help="cases; default: all")
    parser.add_argument("--device", default="cpu", choices=["cpu", "cuda"])
    parser.add_argument("--library", action="append", choices=["numpy", "cupy", "torch", "jax"], help="may be repeated")
    parser.add_argument("--bench", type=Path, default=Path(__file__).resolve().parents[1] / "build/bin/ritz-bench")
    args = parser.parse_args()
    names = args.library or ["numpy" if args.device == "cpu" else "cupy"]

    lines = run_ritz(args.bench.resolve(), args.device, args.prefixes)
    print_row("case", "C", "library", "form", "Python", "more")
    print_row(*["---"] * 6)
    for line, name in itertools.product(lines, names):
        is_system = line["case"].startswith("cg/")
        in_c = line["seconds"] * (line["iterations"] if is_system else 1)
        for form, seconds in (time_system if is_system else time_eigenproblem)(line, Library(name, args.device)):
            more = f"{1e6 * (seconds - in_c):+.0f} µs, {seconds / in_c - 1:+.1%}"
            print_row(f"`{line['case']}`", duration(in_c), name, form, duration(seconds), more)


if __name__ == "__main__":
    main()
