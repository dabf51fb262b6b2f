"""Times ritz.scipy against scipy.sparse.linalg on the same calls: python scipy_drop_in.py [WORD...]

It reports the least CPU time of a few runs, so set OMP_NUM_THREADS=1 and OPENBLAS_NUM_THREADS=1.
"""

import sys
import time
import warnings
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any

import numpy as np
import scipy.sparse as sp
import scipy.sparse.linalg as theirs

import ritz.scipy as ours

SIDES = (10, 32, 150)
Case = Callable[[ModuleType], Any]


def cases(side: int) -> Iterator[tuple[str, Case]]:
    """On a rectangular grid, whose Laplacian has no repeated values for ARPACK to miss."""
    across, along = (sp.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(m, m)) for m in (side, side + 1))
    A = sp.kronsum(across, 1.1 * along, format="csr")
    n, rng = A.shape[0], np.random.default_rng(0)
    drifting = (A + 0.02 * sp.eye_array(n, k=1)).tocsr()
    mass, tall = (sp.eye_array(n) + sp.diags_array(rng.random(n))).tocsr(), sp.vstack([A, sp.eye_array(n)]).tocsr()
    b, X, function = rng.standard_normal(n), rng.standard_normal((n, 6)), theirs.aslinearoperator(A)
    jacobi, easy = sp.diags_array(1 / A.diagonal()).tocsr(), (A + 150 * sp.eye_array(n)).tocsr()

    yield "eigsh", lambda m: m.eigsh(A, rng=0)
    yield "eigsh, LinearOperator", lambda m: m.eigsh(function, rng=0)
    yield "eigsh, sigma", lambda m: m.eigsh(A, sigma=0, rng=0)
    yield "eigsh, sigma and M", lambda m: m.eigsh(A, M=mass, sigma=0, rng=0)
    yield "eigsh, M", lambda m: m.eigsh(A, M=mass, rng=0)
    yield "eigs", lambda m: m.eigs(drifting, rng=0)
    yield "eigs, sigma", lambda m: m.eigs(drifting, sigma=0, rng=0)
    yield "svds", lambda m: m.svds(tall, rng=0)
    yield "lobpcg", lambda m: m.lobpcg(A, X.copy(), maxiter=50)
    yield "cg", lambda m: m.cg(A, b)
    yield "cg, M", lambda m: m.cg(A, b, M=jacobi)
    yield "cg, LinearOperator", lambda m: m.cg(function, b)
    yield "cg, three iterations", lambda m: m.cg(easy, b)
    yield "minres", lambda m: m.minres(A, b)
    yield "gmres", lambda m: m.gmres(drifting, b)
    yield "bicgstab", lambda m: m.bicgstab(drifting, b)
    yield "lsmr", lambda m: m.lsmr(tall, np.r_[b, b])
    yield "expm_multiply", lambda m: m.expm_multiply(-1j * A, b)
    yield "expm_multiply, 20 times", lambda m: m.expm_multiply(-drifting, b, 0, 5, 20)


def milliseconds(case: Case, module: ModuleType) -> float:
    times: list[float] = []
    while len(times) < 20 and sum(times) < 0.3:
        before = time.process_time()
        case(module)
        times.append(time.process_time() - before)
    return 1000 * min(times)


def main(words: list[str]) -> None:
    warnings.filterwarnings("ignore", "Exited")
    print(f"{'':26}{'rows':>7}{'SciPy, ms':>12}{'Ritz, ms':>12}{'speed-up':>10}")
    for side in SIDES:
        for name, case in cases(side):
            if not words or any(word in name for word in words):
                old, new = milliseconds(case, theirs), milliseconds(case, ours)
                print(f"{name:26}{side * (side + 1):7}{old:12.2f}{new:12.2f}{old / new:10.2f}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
