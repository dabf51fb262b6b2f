"""The peers of eigsolve's variants and of svdsolve."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import problems
import scipy.sparse as sp
import scipy.sparse.linalg
from family import Array, Builder, Line, Methods, start_vector


@dataclass
class Spectrum:
    """The lowest pairs, those near the line's target, or the largest singular triplets."""

    line: Line
    matrix: Array
    mass: Array = None
    near: bool = False
    singular: bool = False
    units = 1

    def error(self, values: Array) -> float:
        return float(np.max(np.abs(np.sort(values) / np.sort(self.line["values"]) - 1)))

    def methods(self, peer: str) -> Methods:
        k, rtol, n = len(self.line["values"]), self.line["rtol"], self.matrix.shape[0]
        if peer == "CuPy":
            return {} if self.near or self.mass is not None else self.cupy_methods(k, rtol)
        if peer != "SciPy":
            return {}
        if self.singular:
            # svds squares its tolerance before ARPACK sees it.
            svds = partial(scipy.sparse.linalg.svds, self.matrix, k, tol=np.sqrt(rtol))
            return {"svds": lambda seed: svds(v0=start_vector(n, seed))[1]}
        where = {"sigma": self.line["target"]} if self.near else {"which": "SA"}
        eigsh = partial(scipy.sparse.linalg.eigsh, self.matrix, k, M=self.mass, tol=rtol, **where)
        return {"eigsh": lambda seed: eigsh(v0=start_vector(n, seed))[0]}

    def cupy_methods(self, k: int, rtol: float) -> Methods:
        import cupyx.scipy.sparse.linalg as linalg
        from cupyx.scipy.sparse import csr_matrix

        matrix, size = csr_matrix(self.matrix), max(self.line["values"])
        # CuPy's tol bounds the residual itself, for svds that of A'A.
        if self.singular:
            return {"svds": lambda _: linalg.svds(matrix, k, tol=rtol * size**2)[1].get()}
        return {"eigsh": lambda _: linalg.eigsh(matrix, k, which="SA", tol=rtol * size)[0].get()}


def with_mass(line: Line, m: int) -> Spectrum:
    matrix = problems.laplace(m)
    return Spectrum(line, matrix, (sp.identity(m * m) - matrix / 12).tocsr(), near=line["near"])


PROBLEMS: dict[str, Builder] = {
    "block-lanczos/laplace-": lambda line, m: Spectrum(line, problems.laplace(m)),
    "chebyshev/laplace-": lambda line, m: Spectrum(line, problems.laplace(m)),
    "near/laplace-": lambda line, m: Spectrum(line, problems.laplace(m), near=True),
    "mass/laplace-": with_mass,
    "svd/convection-": lambda line, m: Spectrum(line, problems.convection_diffusion(m), singular=True),
}
