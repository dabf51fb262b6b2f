"""The peers on whole circuits. Only the gates are timed: not making the circuit or the state, nor reading it."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import circuits
import custatevec
import numpy as np
from circuits import Circuit, Gate
from family import Builder, Line, Methods, Timed

SMALL_FUSIONS_QUBITS = 26  # by then cuStateVec's own choice wins, and the others only take long to lose
ONE_THREAD_QUBITS = 18  # qsim starts its threads for any state, however small


def seconds_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def least_of_three(seconds: Callable[[], float]) -> float:
    return min(seconds() for _ in range(3))


def without(idle: float, seconds: float) -> float:
    """Making the state is the lesser part of a run, whatever a busy machine made of its timing."""
    return seconds - min(idle, seconds / 2)


def custatevec_methods(c: Circuit, single: bool, threads: int) -> Methods:
    state = custatevec.StateVector(c.qubits, single)
    start, probe = state.one_by_one(c.start), state.one_by_one(c.probe)

    def solve(run: Callable[[], None], _: int) -> Timed:
        state.set_zero()
        start()
        state.synchronize()
        seconds = seconds_of(run) + seconds_of(state.synchronize)
        probe()
        return Timed(state.first_amplitude(), seconds)

    runs = {"fused": state.fused(c.gates)}
    if c.qubits <= SMALL_FUSIONS_QUBITS:
        runs |= {f"fused to {k}": state.fused(c.gates, k) for k in (4, 3, 5)} | {"unfused": state.one_by_one(c.gates)}
    return {name: partial(solve, run) for name, run in runs.items()}


def qulacs_gate(g: Gate) -> Any:
    from qulacs import gate

    named = {"x": gate.X, "h": gate.H, "rx": gate.RotX, "rz": gate.RotZ, "u": gate.U3}
    named |= {"cx": gate.CNOT, "cz": gate.CZ, "swap": gate.SWAP}
    if g.name in named:
        return named[g.name](*g.controls, *g.targets, *g.angles)
    if g.name == "rzz":
        return gate.PauliRotation(g.targets, [3, 3], -g.angles[0])
    dense = gate.DenseMatrix(g.targets, g.matrix)
    for control in g.controls:
        dense.add_control_qubit(control, 1)
    return dense


def qulacs_methods(c: Circuit, single: bool, threads: int) -> Methods:
    """It has no single precision. Its optimiser's time is left out."""
    import qulacs

    if single:
        return {}
    state, optimiser = qulacs.QuantumState(c.qubits), qulacs.circuit.QuantumCircuitOptimizer()

    def prepared(optimise: Callable[[Any], None]) -> Any:
        circuit = qulacs.QuantumCircuit(c.qubits)
        for gate in c.gates:
            circuit.add_gate(qulacs_gate(gate))
        optimise(circuit)
        return circuit

    def solve(circuit: Any, _: int) -> Timed:
        state.set_zero_state()
        for gate in c.start:
            qulacs_gate(gate).update_quantum_state(state)
        seconds = seconds_of(lambda: circuit.update_quantum_state(state))
        return Timed(c.overlap(state.get_vector()), seconds)

    ways: dict[str, Callable[[Any], None]] = {"light": optimiser.optimize_light, "unfused": lambda _: None}
    ways |= {f"fused to {k}": partial(optimiser.optimize, block_size=k) for k in (1, 2)}
    return {name: partial(solve, prepared(way)) for name, way in ways.items()}


def aer_methods(c: Circuit, single: bool, threads: int) -> Methods:
    """By its own clock, which leaves out Python. Each run makes its state, so a run without gates is subtracted."""
    from qiskit import QuantumCircuit
    from qiskit_aer import AerSimulator

    def prepared(gates: list[Gate]) -> Any:
        circuit = QuantumCircuit(c.qubits)
        for g in gates:
            arguments = (g.matrix, g.targets) if g.name == "unitary" else (*g.angles, *g.controls, *g.targets)
            getattr(circuit, g.name)(*arguments)
        circuit.save_statevector()
        return circuit

    precision = "single" if single else "double"
    simulator = AerSimulator(method="statevector", precision=precision, max_parallel_threads=threads)
    run, whole = partial(simulator.run, shots=1, fusion_threshold=1), prepared(c.start + c.gates)
    idle = least_of_three(lambda: run(prepared([])).result().results[0].time_taken)

    def solve(k: int, _: int) -> Timed:
        result = run(whole, fusion_enable=k > 0, fusion_max_qubit=max(k, 1)).result()
        return Timed(c.overlap(result.get_statevector().data), without(idle, result.results[0].time_taken))

    return {f"fused to {k}" if k else "unfused": partial(solve, k) for k in (5, 4, 3, 0)}


def qsim_methods(c: Circuit, single: bool, threads: int) -> Methods:
    """Below Cirq, and in single precision alone. Each run makes its state, so a run of one gate is subtracted."""
    from qsimcirq import QSimOptions, qsim

    if not single:
        return {}

    def prepared(gates: list[Gate]) -> Any:
        circuit = qsim.Circuit()
        circuit.num_qubits = c.qubits
        for moment, g in enumerate(gates):
            matrix = np.eye(len(g.matrix) << len(g.controls), dtype=complex)  # it fuses no gate that has controls
            matrix[-len(g.matrix) :, -len(g.matrix) :] = g.matrix
            qsim.add_matrix_gate(moment, (g.targets + g.controls)[::-1], matrix.view(float).ravel(), circuit)
        return circuit

    def run(circuit: Any, k: int, cores: int) -> Any:
        options = QSimOptions(k, cores, denormals_are_zeros=True).as_dict()
        return qsim.qsim_simulate_fullstate(options | {"c": circuit, "s": 0}, 0)

    teams = {"": threads, ", one thread": 1} if c.qubits <= ONE_THREAD_QUBITS else {"": threads}
    whole, bare = prepared(c.start + c.gates), prepared(c.start[:1])
    idle = {cores: least_of_three(partial(seconds_of, partial(run, bare, 2, cores))) for cores in teams.values()}

    def solve(k: int, cores: int, _: int) -> Timed:
        start = time.perf_counter()
        state = run(whole, k, cores)
        seconds = without(idle[cores], time.perf_counter() - start)
        return Timed(c.overlap(state.view(np.complex64)), seconds)

    return {f"fused to {k}{team}": partial(solve, k, cores) for team, cores in teams.items() for k in (4, 3, 5, 2)}


SIMULATORS = {"cuStateVec": custatevec_methods, "Qulacs": qulacs_methods, "Aer": aer_methods, "qsim": qsim_methods}


class Simulation:
    units = 1

    def __init__(self, recipe: circuits.Recipe, line: Line, qubits: int) -> None:
        self.line, self.circuit = line, Circuit(recipe, qubits)

    def methods(self, peer: str) -> Methods:
        return SIMULATORS[peer](self.circuit, self.line["precision"] == "single", self.line["threads"])

    def error(self, overlap: complex) -> float:
        return float(abs(overlap * 2 ** (self.circuit.qubits / 2) - complex(*self.line["fingerprint"])))


PROBLEMS: dict[str, Builder] = {
    f"qubits/{recipe.__name__}-": partial(Simulation, recipe)
    for recipe in (circuits.layers, circuits.qft, circuits.volume, circuits.qaoa, circuits.grid)
}
