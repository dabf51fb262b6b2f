"""The problems of problems.c, with the same entries, for the peers."""

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

SEED_VECTORS = 100
SEED_VALUES = 101


def uniform_numbers(seed: int, count: int) -> NDArray[np.float64]:
    return np.random.Generator(np.random.Philox(key=seed)).random(count)


def normal_numbers(count: int) -> NDArray[np.float64]:
    u = uniform_numbers(SEED_VECTORS, 2 * count)
    radius: NDArray[np.float64] = np.sqrt(-2 * np.log(1 - u[0::2]))
    return radius * np.cos(2 * np.pi * u[1::2])


def five_point(m: int, drift: float) -> sp.csr_matrix:
    along_x, along_y = (sp.diags([-1 - d, 2.0, -1 + d], [-1, 0, 1], shape=(m, m)) for d in (drift, 0.0))
    return sp.kronsum(along_x, along_y, format="csr")


def laplace(m: int) -> sp.csr_matrix:
    return five_point(m, 0.0)


def convection_diffusion(m: int) -> sp.csr_matrix:
    return five_point(m, 2 / (m + 1))


def scaled_laplace(m: int) -> sp.csr_matrix:
    scale = sp.diags(10 ** uniform_numbers(SEED_VALUES, m * m))
    return (scale @ laplace(m) @ scale).tocsr()


def heisenberg(sites: int) -> sp.csr_matrix:
    states = np.arange(1 << sites, dtype=np.int32)
    diagonal = np.full(states.size, 0.25 * sites)
    rows, columns = [states], [states]
    for site in range(sites):
        neighbour = (site + 1) % sites
        opposed = states[(states >> site ^ states >> neighbour) & 1 == 1]
        diagonal[opposed] -= 0.5
        rows.append(opposed)
        columns.append(opposed ^ (1 << site | 1 << neighbour))
    values = np.concatenate([diagonal, np.full(states.size // 2 * sites, 0.5)])
    return sp.csr_matrix((values, (np.concatenate(rows), np.concatenate(columns))))


def random_block(n: int, seed: int) -> NDArray[np.complex128]:
    return uniform_numbers(seed, 2 * n * n).view(np.complex128).reshape(n, n).T
