"""Circuits: parameters, gradients, conditions and OpenQASM."""

import contextlib
import os
import runpy
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from libraries import random
from qubit_matrices import (
    COMPLEX_TERMS,
    Circuit,
    N,
    PauliSum,
    Register,
    assert_same,
    matrix_of,
    refused,
    state,
)

import ritz

SHARED = Path(os.environ.get("RITZ_SHARED", "../shared")).resolve() / "data"


def ansatz(q, theta, gamma):
    q.ry(theta[2], range(N)).cx(range(N - 1), range(1, N)).rz(2 * theta[0] + 0.1, 1).crx(1 - gamma / 3, 1, 3)
    return q.u(-theta[1], gamma + gamma, 0.2, 0).pauli_rotation(np.float64(0.5) * theta[1] - 1, "X0 Y4")


@pytest.fixture
def circuit():
    circuit = Circuit(N)
    theta, gamma = circuit.parameter_vector("theta", 3), circuit.parameter("gamma")
    circuit.parameter("unused")
    return ansatz(circuit, theta, gamma).measure_all()


def test_parameters_by_position_by_name_and_in_batches(circuit, device):
    table = random((3, 5))
    expected = np.array([ansatz(Register(N), row[:3], row[3]).to_numpy() for row in table])
    assert [str(p) for p in circuit.parameters] == ["theta[0]", "theta[1]", "theta[2]", "gamma", "unused"]
    assert_same(circuit.state(table, device=device), expected)
    assert_same(circuit.state(list(table[1]), device=device), expected[1])
    assert_same(circuit.state(dict(zip(circuit.parameters, table[2], strict=True)), device=device), expected[2])
    assert_same(circuit.state({"gamma": table[:, 3], "theta": table[:, :3], "unused": 0}, device=device), expected)
    likeliest = circuit.probabilities(table, top=1, device=device)
    assert_same([max(each.values()) for each in likeliest], abs(expected).max(axis=1) ** 2)
    theta = circuit.parameters
    for message, attempt in [
        (r"theta\[0\] has no value", lambda: circuit.state()),
        ("no parameter beta", lambda: circuit.state({"beta": 1})),
        ("theta has 3 entries", lambda: circuit.state({"theta": [1, 2]})),
        ("has 5 parameters", lambda: circuit.state([1, 2])),
        ("must be real", lambda: circuit.state(1j * table)),
        ("a batch of 3", lambda: circuit.run(Register(N, batch=2), table)),
        ("6 qubits", lambda: circuit.energy(PauliSum("Z5"), table)),
        ("must be unitary", lambda: Circuit(1).damp(0.1, 0).gradient("Z0")),
        ("gamma already", lambda: circuit.parameter("gamma")),
        ("use two gates", lambda: theta[0] + theta[1]),
    ]:
        with refused(message):
            attempt()
    with refused("linear", TypeError):
        theta[0] * theta[0]


@pytest.mark.parametrize("has_start", [False, True])
def test_gradients_agree_with_differences(circuit, device, has_start):
    H, table, step = PauliSum(COMPLEX_TERMS), random((2, 5)), 1e-5
    options = {"start": Register(state(), device=device)} if has_start else {"device": device}
    energies, gradients = circuit.energy_and_gradient(H, table, **options)
    for row, energy, gradient in zip(table, energies, gradients, strict=True):
        psi = ansatz(Register(state() if has_start else N), row[:3], row[3]).to_numpy()
        assert_same(
            [energy, circuit.energy(H, row, **options)], [np.vdot(psi, matrix_of(COMPLEX_TERMS) @ psi).real] * 2
        )
        above, below = (circuit.energy(H, row + sign * step * np.eye(5), **options) for sign in (1, -1))
        np.testing.assert_allclose(gradient, (above - below) / (2 * step), atol=1e-8)
        assert_same(circuit.gradient(H, row, **options), gradient)


def test_teleportation_built_in_python_and_read_from_openqasm(device, tmp_path):
    built = Circuit(3)
    built.ry(built.parameter("angle"), 0).h(1).cx(1, 2).cx(0, 1).h(0).measure([0, 1])
    with built.if_test((1, 1)):
        built.x(2)
    with built.if_test(([0], "0")):
        built.otherwise().z(2)
    built.measure(2)
    text = """OPENQASM 3; include "stdgates.inc"; input float angle; qubit[3] q; bit[3] c;
        ry(angle) q[0]; h q[1]; cx q[1], q[2]; cx q[0], q[1]; h q[0]; c[0] = measure q[0]; c[1] = measure q[1];
        if (c[1]) { x q[2]; } if (c[0]) { z q[2]; } c[2] = measure q[2];"""
    (tmp_path / "teleport.qasm").write_text(text)
    exact = {f"{i:03b}": (np.sin(0.5) if i >> 2 else np.cos(0.5)) ** 2 / 4 for i in range(8)}
    for circuit in built, Circuit.parse(text), Circuit.read(tmp_path / "teleport.qasm"):
        assert circuit.probabilities({"angle": 1}, device=device) == pytest.approx(exact, abs=1e-14)
        counts = circuit.counts(10_000, 1, seed=3, device=device)
        assert counts == circuit.counts(10_000, [1], seed=3, device=device) and sum(counts.values()) == 10_000
        assert {bits: n / 10_000 for bits, n in counts.items()} == pytest.approx(exact, abs=0.02)
        for seed in range(4):
            assert_same(circuit.state(1, seed=seed, device=device).expect("X2"), np.sin(1))
            q = Register(3, seed=seed, device=device)
            assert_same(q.probability(range(3), circuit.run(q, 1)), 1)
    with refused("2.*nonsense", ritz.Error):
        Circuit.parse("OPENQASM 2.0; qreg q[1];\nnonsense q[0];")
    with refused("no classical bit 3"):
        built.measure(0, 3)


def test_a_monitor_follows_the_branches_and_ctrl_c_ends_them():
    def scrambler(qubits, rounds):
        circuit = Circuit(qubits, rounds)
        for bit in range(rounds):
            circuit.ry(1.3, range(qubits)).cx(range(1, qubits), 0).measure(0, bit)
        return circuit

    seen = []
    assert len(scrambler(2, 3).probabilities(monitor=seen.append)) == 8
    assert seen[0].residuals[0] > 0.1 and seen[-1].residuals[0] < 1e-12
    assert scrambler(2, 3).counts(10, monitor=lambda _: True) == {}
    endless = scrambler(14, 40)
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.1, signal.raise_signal, [signal.SIGINT]).start()
        endless.counts(10**6)


def test_a_circuit_cannot_change_while_it_runs():
    circuit, q = Circuit(16), Register(16, device=ritz.Context("cpu"))
    for _ in range(20):
        circuit.h(range(16)).cz(range(15), range(1, 16))
    with ThreadPoolExecutor(1) as pool:
        running, gates = pool.submit(circuit.run, q), circuit.gates
        while not running.done():
            with contextlib.suppress(ritz.InvalidArgument):
                circuit.x(0)
                gates += 1
        running.result()
    assert circuit.gates == gates
    assert_same(q.norm(), 1)


@pytest.mark.skipif(not SHARED.is_dir(), reason="needs the shared data")
def test_published_files(device):
    H = PauliSum.read(SHARED / "hamiltonians" / "h2_4q.openfermion.txt")
    assert ritz.eigsolve(H, device=device).values[0] == pytest.approx(-1.851045678445, abs=1e-11)
    hhl = Circuit.read(SHARED / "circuits" / "hhl_n7.qasm")
    assert hhl.probabilities(top=1, device=device) == pytest.approx({"1000001": 0.4855806015}, abs=1e-9)
    assert hhl.energy([f"X{j}" for j in range(7)], device=device) == pytest.approx(-0.2899039008, abs=1e-9)
    with refused("225", ritz.FileError):
        Circuit.read(SHARED / "circuits" / "invalid_vqe_uccsd_n4.qasm")


def test_the_example_approaches_the_ground_state_of_a_ring(device, monkeypatch, capsys):
    pytest.importorskip("scipy")
    example = Path(__file__).parents[2] / "examples" / "vqe_heisenberg.py"
    monkeypatch.setattr("sys.argv", ["vqe", "--sites=6", "--layers=3", "--noise=0.01", f"--device={device}"])
    runpy.run_path(str(example), run_name="__main__")
    *_, last, exact = capsys.readouterr().out.splitlines()
    _, energy, infidelity, entropy, noisy = map(float, last.split())
    lowest = -1 - 13**0.5 / 2
    assert [float(word) for word in exact.split()[1:]] == pytest.approx([lowest, entropy], abs=1e-3)
    assert energy == pytest.approx(lowest, abs=1e-7) and infidelity < 1e-7 and energy + 0.1 < noisy < 0
