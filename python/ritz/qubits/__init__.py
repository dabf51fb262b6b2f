"""Quantum registers, gates, circuits and Pauli sums.

Qubit j is bit j of a basis state's index. Where qubits are listed, bit i of an outcome belongs to the i-th of them, so
the first is the last character of a string of bits, as in Qiskit.
"""

from ritz import _core

if not hasattr(_core, "Qubits"):
    raise ImportError("this Ritz was built without its qubit module, with RITZ_QUBITS=OFF")

from ritz.qubits.circuit import Circuit
from ritz.qubits.gates import Gates
from ritz.qubits.parameters import Parameter
from ritz.qubits.pauli import PauliSum
from ritz.qubits.register import Register

__all__ = ["Circuit", "Gates", "Parameter", "PauliSum", "Register"]
