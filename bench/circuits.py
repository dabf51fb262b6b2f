"""The circuits of qubits/circuits.c, with the same gates, for the peers."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import problems
from family import Array

RANDOM_NUMBERS = 1 << 15
LAYERS = 20
QAOA_ROUNDS = 8


@dataclass
class Gate:
    """With Qiskit's name and angles. The first target is the lowest bit of the matrix's indices."""

    name: str
    matrix: Array
    targets: tuple[int, ...]
    angles: tuple[float, ...] = ()
    controls: tuple[int, ...] = ()


X = np.array([[0, 1], [1, 0]], complex)
Z = np.diag([1, -1 + 0j])


def h(j: int) -> Gate:
    return Gate("h", (X + Z) / math.sqrt(2), (j,))


def rotation(name: str, pauli: Array, angle: float, *targets: int) -> Gate:
    return Gate(name, math.cos(angle / 2) * np.eye(len(pauli)) - 1j * math.sin(angle / 2) * pauli, targets, (angle,))


def phase(angle: float) -> Array:
    return np.diag([1, np.exp(1j * angle)])


def u(j: int, theta: float, phi: float, lam: float) -> Gate:
    return Gate("u", phase(phi) @ rotation("ry", 1j * X @ Z, theta).matrix @ phase(lam), (j,), (theta, phi, lam))


Numbers = Iterator[float]


def shuffled(n: int, random: Numbers) -> list[int]:
    return [int(j) for j in np.argsort(np.fromiter(random, float, n))]


def random_unitary(random: Numbers) -> Array:
    q, r = np.linalg.qr(np.fromiter(random, float, 32).view(complex).reshape(4, 4).T)
    return (q * np.sign(r.diagonal().real)).T


def layers(n: int, random: Numbers) -> Iterator[Gate]:
    for _ in range(LAYERS):
        for j in range(n):
            yield rotation("rx", X, next(random), j)
            yield rotation("rz", Z, next(random), j)
        for j in range(n):
            yield Gate("cx", X, ((j + 1) % n,), controls=(j,))


def qft(n: int, _: Numbers) -> Iterator[Gate]:
    for j in reversed(range(n)):
        yield h(j)
        for k in reversed(range(j)):
            angle = math.ldexp(math.pi, k - j)
            yield Gate("cp", phase(angle), (j,), (angle,), (k,))
    for j in range(n // 2):
        yield Gate("swap", np.eye(4, dtype=complex)[[0, 2, 1, 3]], (j, n - 1 - j))


def volume(n: int, random: Numbers) -> Iterator[Gate]:
    for _ in range(n):
        order = shuffled(n, random)
        for j in range(0, n - 1, 2):
            yield Gate("unitary", random_unitary(random), (order[j], order[j + 1]))


def qaoa(n: int, random: Numbers) -> Iterator[Gate]:
    ring = shuffled(n, random)
    edges = [(ring[j], ring[(j + 1) % n]) for j in range(n)] + [(j, j + 1) for j in range(0, n - 1, 2)]
    yield from map(h, range(n))
    for _ in range(QAOA_ROUNDS):
        cost, mixing = next(random), next(random)
        yield from (rotation("rzz", np.kron(Z, Z), cost, *edge) for edge in edges)
        yield from (rotation("rx", X, mixing, j) for j in range(n))


def grid(n: int, random: Numbers) -> Iterator[Gate]:
    width = math.isqrt(n)
    for layer in range(LAYERS):
        yield from (u(j, next(random), next(random), next(random)) for j in range(n))
        down = layer % 2
        for j in range(n):
            (row, column), neighbour = divmod(j, width), j + (width if down else 1)
            if (row + column + layer // 2) % 2 == 0 and neighbour < n and (down or column + 1 < width):
                yield Gate("cz", Z, (neighbour,), controls=(j,))


Recipe = Callable[[int, Numbers], Iterator[Gate]]


class Circuit:
    """Gates to time, with those that make their start from |0...0> and those that take the fingerprint."""

    def __init__(self, recipe: Recipe, qubits: int) -> None:
        self.qubits = qubits
        self.gates = list(recipe(qubits, iter(problems.normal_numbers(RANDOM_NUMBERS).tolist())))
        self.start = [Gate("x", X, (j,)) for j in range(0, qubits, 2)]
        self.probe = [u(j, 1 + 0.04 * j, 0, j) for j in range(qubits)]

    def overlap(self, state: Array) -> complex:
        """The first amplitude that the probe would leave."""
        for gate in reversed(self.probe):
            state = gate.matrix[0] @ state.reshape(2, -1)
        return complex(state[0])
