"""Gates, states and Pauli sums written with NumPy from their definitions, for the tests of ritz.qubits."""

from functools import reduce

import numpy as np
import pytest
from libraries import random

import ritz

qubits = pytest.importorskip("ritz.qubits", exc_type=ImportError)
Circuit, PauliSum, Register = qubits.Circuit, qubits.PauliSum, qubits.Register

N = 5
ONE, X, Y, Z = np.eye(2), np.array([[0, 1], [1, 0]]), np.array([[0, -1j], [1j, 0]]), np.diag([1, -1])
HADAMARD, SX, SWAP = (X + Z) / 2**0.5, ((1 + 1j) * ONE + (1 - 1j) * X) / 2, np.eye(4)[[0, 2, 1, 3]]
TERMS = {"": 0.3, "X0 X1": 0.7, "Y1 Y2": -0.4, "Z0 Z4": 1.1, "Z2": 0.5, "X3": -0.8, "X2 Z3 X4": 0.6}
COMPLEX_TERMS = TERMS | {"Y0 Z3": 0.9}


def rotation(generator):
    return lambda angle: np.cos(angle / 2) * np.eye(len(generator)) - 1j * np.sin(angle / 2) * generator


def phase(angle):
    return np.diag([1, np.exp(1j * angle)])


def u(theta, phi, lam):
    return phase(phi) @ rotation(Y)(theta) @ phase(lam)


def index_in(listed, n=N):
    """For each basis state, the number whose bit i is that of the i-th qubit listed."""
    return sum(((np.arange(1 << n) >> qubit & 1) << i for i, qubit in enumerate(listed)), np.zeros(1 << n, int))


def embedded(matrix, targets, controls=(), state=None):
    inner, outer = index_in(targets), index_in([j for j in range(N) if j not in targets])
    full = np.asarray(matrix)[np.ix_(inner, inner)] * (outer[:, None] == outer)
    acts = index_in(controls) == ((1 << len(controls)) - 1 if state is None else state)
    return np.where(acts[:, None], full, np.eye(1 << N))


def matrix_of(terms):
    letters = {"X": X, "Y": Y, "Z": Z}
    return sum(
        coefficient * reduce(np.matmul, [embedded(letters[f[0]], [int(f[1:])]) for f in string.split()], np.eye(1 << N))
        for string, coefficient in terms.items()
    )


def state(*batch, seed=0):
    psi = random((*batch, 1 << N), complex, seed)
    return psi / np.linalg.norm(psi, axis=-1, keepdims=True)


def mixed():
    return 0.7 * np.outer(state(), state().conj()) + 0.3 * np.outer(state(seed=1), state(seed=1).conj())


def assert_same(found, expected, dtype=complex):
    assert np.shape(found) == np.shape(expected)
    np.testing.assert_allclose(np.asarray(found), expected, rtol=0, atol=300 * np.finfo(dtype).eps)


def refused(message, error=ritz.InvalidArgument):
    return pytest.raises(error, match=message)
