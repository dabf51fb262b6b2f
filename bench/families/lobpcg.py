"""The peers of lobpcg."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import problems
import scipy.sparse as sp
import scipy.sparse.linalg
from family import Array, Builder, Line, Methods, on_host


@dataclass
class Pencil:
    """The lowest pairs from a random block, for each problem of a batch in turn."""

    line: Line
    A: Array
    B: Array = None  # with it comes Jacobi's preconditioner

    @property
    def converges(self) -> bool:
        return bool(self.line["rtol"])

    @property
    def units(self) -> int:
        return 1 if self.converges else int(self.line["iterations"])

    @cached_property
    def starts(self) -> Array:
        """Drawn beforehand, so that no peer is charged for random numbers."""
        shape = (self.line["count"], self.A.shape[0], self.line["width"])
        return np.random.default_rng(0).uniform(-1, 1, shape)

    def error(self, values: Array) -> float:
        """That of the sum of the values. After a fixed number of iterations, its excess over twice Ritz's."""
        sums = [np.sum(np.sort(on_host(v))[: self.line["wanted"]]) for v in values]
        error = abs(np.mean(sums) / self.line["exact_sum"] - 1)
        return float(error if self.converges else max(0, error - 2 * self.line["error"]))

    def methods(self, peer: str) -> Methods:
        if peer == "SciPy":
            return self.methods_of(scipy.sparse.linalg.lobpcg, sp.csr_matrix, self.starts)
        if peer != "CuPy":
            return {}
        import cupy
        import cupyx.scipy.sparse.linalg

        cupy.cuda.Device(int(self.line["device"].removeprefix("cuda:"))).use()
        lobpcg, csr = cupyx.scipy.sparse.linalg.lobpcg, cupyx.scipy.sparse.csr_matrix
        return self.methods_of(lobpcg, csr, cupy.asarray(self.starts))

    def methods_of(self, lobpcg: Callable[..., Array], csr: Callable[[Array], Array], starts: Array) -> Methods:
        A = csr(self.A)
        B, M = (None, None) if self.B is None else (csr(self.B), csr(sp.diags(1 / self.A.diagonal(), format="csr")))
        tol, maxiter = 1e-30, self.units
        if self.converges:
            # Their tol bounds |Ax - lambda Bx| itself, for all pairs alike: it gets Ritz's bound for the mean value.
            tol = self.line["rtol"] * self.line["exact_sum"] / self.line["wanted"] * np.sqrt(self.B.diagonal().mean())
            maxiter = 10 * self.line["iterations"]

        def solve(_: int) -> Array:
            with warnings.catch_warnings(action="ignore"):
                return [on_host(lobpcg(A, x.copy(), B, M, tol=tol, maxiter=maxiter, largest=False)[0]) for x in starts]

        return {"lobpcg": solve}


def laplace(line: Line, m: int) -> Pencil:
    return Pencil(line, problems.laplace(m))


def generalised(line: Line, m: int) -> Pencil:
    A = problems.scaled_laplace(m)
    return Pencil(line, A, (sp.diags(3 * A.diagonal()) - A).tocsr())


PROBLEMS: dict[str, Builder] = {
    "lobpcg/laplace-": laplace,
    "more/lobpcg-batch-": laplace,
    "more/lobpcg-wide-": laplace,
    "more/lobpcg-generalised-": generalised,
}
