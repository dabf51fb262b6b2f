"""The peers of GMRES, MINRES, LSMR and BiCGStab. None mixes precisions, so for those cases they run CG in double."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import problems
import scipy.sparse as sp
import scipy.sparse.linalg
from family import Array, Builder, Line, Methods, on_host

RESTART = 30


@dataclass
class System:
    """A whole solve if Ritz's line has a tolerance, else a fixed number of iterations."""

    line: Line
    method: str
    unshifted: Array

    @property
    def is_whole(self) -> bool:
        return "rtol" in self.line

    @property
    def units(self) -> int:
        return 1 if self.is_whole else int(self.line["iterations"])

    @cached_property
    def matrix(self) -> Array:
        return (self.unshifted + self.line.get("shift", 0) * sp.identity(self.unshifted.shape[0])).tocsr()

    @cached_property
    def b(self) -> Array:
        return problems.normal_numbers(self.matrix.shape[0])

    def options(self, peer: str) -> dict[str, Any]:
        if self.is_whole:
            return {"rtol": self.line["rtol"]}
        if self.method == "lsmr":
            return {"atol": 0, "btol": 0, "conlim": 0, "maxiter": self.units}
        if self.method == "gmres":  # SciPy counts cycles, and CuPy iterations
            return {"rtol": 0, "restart": RESTART, "maxiter": self.units // (RESTART if peer == "SciPy" else 1)}
        return {"rtol": 0, "maxiter": self.units}

    def methods(self, peer: str) -> Methods:
        if peer == "SciPy":
            return self.method_of(scipy.sparse.linalg, self.matrix, self.b, self.options(peer), lambda: None)
        if peer != "CuPy":
            return {}
        import cupy
        import cupyx.scipy.sparse.linalg

        gpu = cupy.cuda.Device(int(self.line["device"].removeprefix("cuda:")))
        gpu.use()
        matrix, b = cupyx.scipy.sparse.csr_matrix(self.matrix), cupy.asarray(self.b)
        return self.method_of(cupyx.scipy.sparse.linalg, matrix, b, self.options(peer), gpu.synchronize)

    def method_of(self, module: Any, a: Array, b: Array, options: dict[str, Any], wait: Callable[[], None]) -> Methods:
        solver = getattr(module, self.method, None)
        if not solver:
            return {}
        if "tol" in inspect.signature(solver).parameters:  # as some of CuPy's solvers still name it
            options = {name.replace("rtol", "tol"): value for name, value in options.items()}

        def solve(_: int) -> Array:
            x = solver(a, b, **options)[0]
            wait()
            return x

        return {self.method: solve}

    def error(self, x: Array) -> float:
        """How far the true residual is over the tolerance, or from that of Ritz's iterate."""
        residual = np.linalg.norm(self.b - self.matrix @ on_host(x)) / np.linalg.norm(self.b)
        if self.is_whole:
            return float(np.maximum(0, residual / self.line["rtol"] - 1.1))
        return float(abs(residual / self.line["residual"] - 1))


PROBLEMS: dict[str, Builder] = {
    "gmres/laplace-": lambda line, m: System(line, "gmres", problems.laplace(m)),
    "minres/laplace-": lambda line, m: System(line, "minres", problems.laplace(m)),
    "lsmr/laplace-": lambda line, m: System(line, "lsmr", problems.laplace(m)),
    "bicgstab/convection-": lambda line, m: System(line, "bicgstab", problems.convection_diffusion(m)),
    "mixed/cg-laplace-": lambda line, m: System(line, "cg", problems.laplace(m)),
    "mixed/cg-in-double-": lambda line, m: System(line, "cg", problems.laplace(m)),
}
