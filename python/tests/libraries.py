"""The four array libraries behind one face, and the problems that the tests share."""

import os
from functools import cache

import numpy as np
import pytest

import ritz

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

LIBRARIES = ["numpy-cpu", "torch-cpu", "jax-cpu", "cupy-cuda", "torch-cuda", "jax-cuda"]
TYPES = [np.float64, np.complex128, np.float32, np.complex64]


@cache
def why_no_gpu():
    try:
        ritz.Context("cuda")
    except ritz.DeviceError as error:
        return str(error)
    return None


def need_gpu():
    if why_no_gpu():
        pytest.skip(why_no_gpu())


class Library:
    def __init__(self, name, device):
        self.name, self.device = name, "cuda:0" if device == "cuda" else "cpu"
        self.xp = pytest.importorskip(name)
        if name == "jax":
            self.xp.config.update("jax_enable_x64", True)
            self.jax, self.xp = self.xp, self.xp.numpy

    def __call__(self, a):
        if self.name == "torch":
            return self.xp.tensor(np.array(a), device=self.device)
        if self.name == "jax":
            return self.jax.device_put(a, self.jax.devices("cpu" if self.device == "cpu" else "gpu")[0])
        return self.xp.array(a)

    def host(self, x):
        """Also checks that x is of this kind and on this device."""
        example = self(np.zeros(1))
        assert type(x) is type(example)
        assert x.device == example.device
        return x.numpy(force=True) if self.name == "torch" else x.get() if self.name == "cupy" else np.asarray(x)

    def sparse(self, a):
        if self.name == "jax":
            pytest.skip("JAX has no stable sparse matrix")
        if self.name == "torch":
            return self(a).to_sparse_csr()
        csr = pytest.importorskip("scipy.sparse").csr_matrix(a)
        return pytest.importorskip("cupyx.scipy.sparse").csr_matrix(csr) if self.name == "cupy" else csr


def load(name):
    library, device = name.split("-")
    if device == "cuda":
        need_gpu()
    return Library(library, device)


def random(shape, dtype=np.float64, seed=0):
    rng = np.random.default_rng(seed)
    a = rng.standard_normal(shape)
    return (a + 1j * rng.standard_normal(shape) if np.issubdtype(dtype, np.complexfloating) else a).astype(dtype)


def definite(n, dtype=np.float64, seed=1):
    a = random((n, n), dtype, seed)
    return ((a + a.conj().T) / 8 + np.diag(np.sqrt(n) + np.arange(n))).astype(dtype)


def general(n, dtype=np.float64, seed=2):
    return (random((n, n), dtype, seed) / 4 + np.diag(np.sqrt(n) + np.arange(n))).astype(dtype)


def chain(n):
    return 2 * np.eye(n) - np.eye(n, k=1) - np.eye(n, k=-1)


def expm(a):
    values, vectors = np.linalg.eig(a.astype(complex))
    return vectors * np.exp(values) @ np.linalg.inv(vectors)


def assert_close(found, expected, dtype=np.float64):
    """Within what the default tolerances allow on these well-conditioned problems."""
    assert np.shape(found) == np.shape(expected)
    assert np.linalg.norm(found - expected) <= 30 * np.sqrt(np.finfo(dtype).eps) * np.linalg.norm(expected)
