"""The peers of eigsolve and cg."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import problems
import scipy.sparse as sp
import scipy.sparse.linalg
from family import Array, Builder, Line, Methods, on_host, start_vector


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

    def methods(self, peer: str) -> Methods:
        return PEERS[peer](self)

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

    def methods(self, peer: str) -> Methods:
        return PEERS[peer](self)

    def error(self, solutions: Array) -> float:
        """How far the true residual is from that of Ritz's iterate."""
        residuals = (
            np.linalg.norm(b - self.matrix @ on_host(x)) / np.linalg.norm(b)
            for b, x in zip(self.b, solutions, strict=True)
        )
        return float(abs(max(residuals) / self.line["residual"] - 1))


Problem = Eigenproblem | System

PROBLEMS: dict[str, Builder] = {
    "eigs/blocks": lambda line, _: Eigenproblem(line, [problems.random_block(1000, b) for b in range(4)], False),
    "eigs/heisenberg-": lambda line, sites: Eigenproblem(line, problems.heisenberg(sites)),
    "cg/laplace-": lambda line, m: System(line, problems.laplace(m)),
    "more/heisenberg-": lambda line, sites: Eigenproblem(line, problems.heisenberg(sites)),
    "more/laplace-": lambda line, m: Eigenproblem(line, problems.laplace(m)),
    "more/convection-": lambda line, m: Eigenproblem(line, problems.convection_diffusion(m), hermitian=False),
    "more/cg-16-columns-": lambda line, m: System(line, problems.laplace(m), columns=16),
    "more/cg-jacobi-": lambda line, m: System(line, problems.scaled_laplace(m), jacobi=True),
}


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
