"""The peers of block CG and multi-shift CG, which have neither, and so run cg on each system in turn."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import problems
import scipy.sparse as sp
import scipy.sparse.linalg
from family import Array, Builder, Line, Methods, on_host


def unevenly_scaled(matrix: Array) -> Array:
    d = sp.diags(1 + 0.25 * np.sin(np.arange(matrix.shape[0])))
    return (d @ matrix @ d).tocsr()


def stencil_27(m: int) -> Array:
    line = sp.diags([1.0, 1.0, 1.0], [-1, 0, 1], shape=(m, m))
    return unevenly_scaled(27 * sp.identity(m**3) - sp.kron(sp.kron(line, line), line, format="csr"))


def scattered_27(n: int) -> Array:
    rows = np.arange(n)
    columns = np.concatenate([(1 + pow(0x9E3779B1, power, n) * rows) % n for power in range(1, 14)])
    links = sp.csr_matrix((np.ones(13 * n), (np.tile(rows, 13), columns)), shape=(n, n))
    return unevenly_scaled(26.001 * sp.identity(n) - links - links.T)


@dataclass
class Systems:
    """Every column with every shift, to Ritz's tolerance or for its number of steps. The shifted matrices are built
    before the clock starts."""

    line: Line
    matrix: Array

    @property
    def is_cut_short(self) -> bool:
        return bool(self.line["status"] == "iteration-limit")

    @property
    def units(self) -> int:
        return int(self.line["iterations"]) if self.is_cut_short else 1

    @cached_property
    def b(self) -> Array:
        return problems.normal_numbers(self.line["columns"] * self.matrix.shape[0]).reshape(self.line["columns"], -1)

    @cached_property
    def shifted(self) -> list[Array]:
        identity = sp.identity(self.matrix.shape[0], format="csr")
        return [self.matrix + shift * identity for shift in self.line.get("shifts", [0])]

    def error(self, solutions: Array) -> float:
        """The largest true residual, or how far that is from Ritz's after as many steps."""
        systems = ((a, b) for a in self.shifted for b in self.b)
        residual = max(
            float(np.linalg.norm(b - a @ on_host(x)) / np.linalg.norm(b))
            for (a, b), x in zip(systems, solutions, strict=True)
        )
        return abs(residual - float(self.line["residual"])) if self.is_cut_short else residual

    def methods(self, peer: str) -> Methods:
        stop = {"rtol": 0, "maxiter": self.units} if self.is_cut_short else {"rtol": self.line["rtol"]}
        if peer == "SciPy":
            return {"cg": lambda _: [scipy.sparse.linalg.cg(a, b, **stop)[0] for a in self.shifted for b in self.b]}
        if peer != "CuPy":
            return {}

        import cupy
        import cupyx.scipy.sparse.linalg

        gpu = cupy.cuda.Device(int(self.line["device"].removeprefix("cuda:")))
        gpu.use()
        matrices, columns = [cupyx.scipy.sparse.csr_matrix(a) for a in self.shifted], cupy.asarray(self.b)

        def cg(_: int) -> Array:
            solutions = [cupyx.scipy.sparse.linalg.cg(a, b, **stop)[0] for a in matrices for b in columns]
            gpu.synchronize()
            return solutions

        return {"cg": cg}


def systems_of(matrix: Callable[[int], Array]) -> Builder:
    return lambda line, _: Systems(line, matrix(line["size"]))


PROBLEMS: dict[str, Builder] = {
    "columns/27-point-": systems_of(stencil_27),
    "columns/27-scattered-": systems_of(scattered_27),
    "block-cg/laplace-": systems_of(problems.laplace),
    "block-cg/27-point-": systems_of(stencil_27),
    "multishift/laplace-": systems_of(problems.laplace),
    "multishift/27-point-": systems_of(stencil_27),
}
