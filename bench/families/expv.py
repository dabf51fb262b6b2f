"""The peer of exponentiate. CuPy 14 has no expm_multiply."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import problems
import scipy.sparse as sp
import scipy.sparse.linalg
from family import Array, Builder, Line, Methods


@dataclass
class Evolution:
    """exp(tA) v or phi_1(tA) v, from normal random columns, or from the Neel state if there are none."""

    line: Line
    matrix: Array
    columns: int = 0
    phi: bool = False
    units = 1

    @cached_property
    def v(self) -> Array:
        n = self.matrix.shape[0]
        if self.columns:
            return problems.normal_numbers(self.columns * n).reshape(self.columns, n).T
        return np.eye(n, 1, -(0x5555555555555555 & (n - 1)))

    def methods(self, peer: str) -> Methods:
        if peer != "SciPy":
            return {}
        re, im = self.line["time"]
        n = self.matrix.shape[0]
        scaled, start = (complex(re, im) if im else re) * self.matrix, self.v
        if self.phi:  # the last column of exp([tA v; 0 0]), with v small enough not to add to the norm
            size = np.abs(self.v).sum()
            scaled = sp.bmat([[scaled, self.v / size], [None, sp.csr_matrix((1, 1))]], format="csr")
            start = size * np.eye(n + 1, 1, -n)
        start = start.astype(scaled.dtype, order="C").squeeze()
        return {"expm_multiply": lambda _: scipy.sparse.linalg.expm_multiply(scaled, start)[:n]}

    def error(self, y: Array) -> float:
        fingerprint = problems.normal_numbers(y.size) @ y.ravel(order="F")
        return float(abs(fingerprint - complex(*self.line["fingerprint"])) / self.line["norm"])


PROBLEMS: dict[str, Builder] = {
    "expv/heisenberg-": lambda line, sites: Evolution(line, problems.heisenberg(sites)),
    "more/expv-short-": lambda line, sites: Evolution(line, problems.heisenberg(sites), columns=1),
    "more/expv-long-": lambda line, sites: Evolution(line, problems.heisenberg(sites)),
    "more/expv-16-columns-": lambda line, sites: Evolution(line, problems.heisenberg(sites), columns=16),
    "more/expv-convection-": lambda line, m: Evolution(line, problems.convection_diffusion(m), columns=1),
    "more/expv-phi-laplace-": lambda line, m: Evolution(line, problems.laplace(m), columns=1, phi=True),
}
