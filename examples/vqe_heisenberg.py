#!/usr/bin/env python3
"""The variational quantum eigensolver on a Heisenberg ring, H = sum of S_j . S_(j+1), beside the exact ground state.

The ansatz starts from singlets on the even bonds, and evolves in turn under the odd and the even bonds. It keeps the
total spin at zero, and has two angles a layer. Needs SciPy.
"""

import argparse

import numpy as np
from scipy.optimize import minimize

import ritz
from ritz.qubits import Circuit, PauliSum, Register


def exchange(i: int, j: int) -> PauliSum:
    """S_i . S_j"""
    return PauliSum({f"{P}{i} {P}{j}": 1 / 4 for P in "XYZ"})


def ansatz(sites: int, layers: int, noise: float = 0) -> Circuit:
    """With noise, each bond's gate is followed by an error with this probability."""
    even, circuit = range(0, sites, 2), Circuit(sites)
    circuit.x(range(sites)).h(even).cx(even, range(1, sites, 2))
    for step, theta in enumerate(circuit.parameter_vector("theta", 2 * layers), 1):
        for i in range(step % 2, sites, 2):
            j = (i + 1) % sites
            circuit.rxx(theta, i, j).ryy(theta, i, j).rzz(theta, i, j)
            if noise:
                circuit.depolarize(noise, [i, j])
    return circuit


def entropy(state: Register) -> float:
    """Of the entanglement between two halves of the ring."""
    weights = np.linalg.eigvalsh(state.reduced_density(range(state.qubits // 2)))
    return -sum(w * np.log(w) for w in weights if w > 0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sites", type=int, default=8, help="an even number, from 4")
    parser.add_argument("--layers", type=int, default=4)
    parser.add_argument("--noise", type=float, default=0, help="of each gate; takes a density matrix")
    parser.add_argument("--device", default="cpu")
    given = parser.parse_args()
    sites, device = given.sites, given.device
    if sites < 4 or sites % 2:
        parser.error(f"the ring has {sites} sites, but needs an even number, from 4")

    H = sum((exchange(j, (j + 1) % sites) for j in range(sites)), PauliSum())
    values, vectors = ritz.eigsolve(H, device=device)
    ground = Register(vectors[:, 0], device=device)

    print("layers       energy  infidelity  entropy" + "  with noise" * bool(given.noise))
    angles = np.empty(0)
    for layers in range(1, given.layers + 1):
        circuit = ansatz(sites, layers)
        guess = np.append(angles, [0.1, 0.1])  # the last optimum, and a layer that does little
        best = minimize(lambda x, c=circuit: c.energy_and_gradient(H, x, device=device), guess, jac=True)
        angles, state = best.x, circuit.state(best.x, device=device)
        row = f"{layers:6} {best.fun:12.8f} {1 - abs(ground.inner(state)) ** 2:11.1e} {entropy(state):8.4f}"
        if given.noise:
            row += f" {ansatz(sites, layers, given.noise).energy(H, angles, device=device):11.6f}"
        print(row)
    print(f" exact {values[0]:12.8f} {'':11} {entropy(ground):8.4f}")


if __name__ == "__main__":
    main()
