"""The peers of preconditioned CG. Neither has IC(0) or a polynomial, so there plain CG reaches the same tolerance."""

from dataclasses import dataclass
from functools import cached_property
from types import ModuleType

import numpy as np
import problems
import scipy.sparse as sp
from family import Array, Builder, Line, Methods, on_host

BLOCK_SIZE = 4


@dataclass
class System:
    line: Line
    matrix: Array
    columns: int = 1
    block_jacobi: bool = False
    direct: bool = False
    units = 1

    @cached_property
    def b(self) -> Array:
        return problems.normal_numbers(self.columns * self.matrix.shape[0]).reshape(self.columns, -1)

    def preconditioner(self) -> Array:
        """All of this matrix's diagonal blocks are the same."""
        inverse = np.linalg.inv(self.matrix[:BLOCK_SIZE, :BLOCK_SIZE].toarray())
        return sp.kron(sp.identity(self.matrix.shape[0] // BLOCK_SIZE), inverse, format="csr")

    def methods(self, peer: str) -> Methods:
        if peer == "SciPy":
            return self.methods_of(sp, self.b)
        if peer != "CuPy":
            return {}
        import cupy
        import cupyx.scipy.sparse.linalg

        cupy.cuda.Device(int(self.line["device"].removeprefix("cuda:"))).use()
        return self.methods_of(cupyx.scipy.sparse, cupy.asarray(self.b))

    def methods_of(self, sparse: ModuleType, columns: Array) -> Methods:
        if self.direct:
            by_columns = sparse.csc_matrix(self.matrix)
            return {"splu": lambda _: [on_host(sparse.linalg.splu(by_columns).solve(b)) for b in columns]}
        matrix = sparse.csr_matrix(self.matrix)
        inverse = sparse.csr_matrix(self.preconditioner()) if self.block_jacobi else None

        def cg(_: int) -> Array:
            return [sparse.linalg.cg(matrix, b, rtol=self.line["rtol"], M=inverse)[0] for b in columns]

        return {"cg" if self.block_jacobi else "plain cg": cg}

    def error(self, solutions: Array) -> float:
        pairs = zip(self.b, solutions, strict=True)
        return float(max(np.linalg.norm(b - self.matrix @ on_host(x)) / np.linalg.norm(b) for b, x in pairs))


PROBLEMS: dict[str, Builder] = {
    "precondition/none-": lambda line, m: System(line, problems.laplace(m)),
    "precondition/block-jacobi-": lambda line, m: System(line, problems.laplace(m), block_jacobi=True),
    "precondition/chebyshev-": lambda line, m: System(line, problems.laplace(m)),
    "precondition/ic-": lambda line, m: System(line, problems.laplace(m)),
    "precondition/ic-8-columns-": lambda line, m: System(line, problems.laplace(m), columns=8),
    "precondition/inverse-": lambda line, m: System(line, problems.laplace(m), direct=True),
}
