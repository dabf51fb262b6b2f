"""ritz circuit."""

import gzip
import math
import os
from pathlib import Path

import pytest
from conftest import MATRICES, ritz, run

pytestmark = pytest.mark.skipif(b"  circuit " not in run("--help").stdout, reason="built without qubits")

CIRCUITS = MATRICES.parent / "circuits"
BELL = """OPENQASM 2.0;
include "qelib1.inc";
qreg q[2];
creg low[2];
creg high[1];
ry(pi/3) q[0];
cx q[0],q[1];
measure q[0] -> low[0];
measure q[1] -> high[0];
"""
EXACT = {"000": 0.75, "101": 0.25}
PUBLIC = {
    "qiskit3_inverseqft_n4": {"0000": 1},
    "qec_sm_n5": {"01000": 1},
    "shor_n5": {"00000": 0.25, "00010": 0.25, "00100": 0.25},
    "mqt3_ae_n6": {"010100": 0.1952719129, "011011": 0.1952719129, "110100": 0.1908753200},
    "hhl_n7": {"1000001": 0.4855806015, "0000000": 0.2161884033, "1000000": 0.1962321075},
    "qiskit3_qpe_n9": {"011111": 0.1281421389, "011110": 0.0849638002, "111111": 0.0849638002},
    "adder_n10": {"10000": 1},
    "mqt_random_n10": {"1011001111": 0.0086759330, "1001111001": 0.0082979812, "1011111001": 0.0075964418},
    "dnn_n16": {f"{0:016b}": 0.0889925054, f"{7:016b}": 0.0083383780, f"{28:016b}": 0.0083383780},
    "square_root_n18": {"1000010001001": 0.9965856808, f"{0:013b}": 5.419554307e-05, f"{65:013b}": 5.419554307e-05},
    "knn_n25": {"0": 0.7881797281, "1": 0.2118202719},
    "ising_n26": {f"{k << 26:052b}": 2**-26 for k in range(3)},
}


def circuit(text, *arguments, **options):
    Path("c.qasm").write_bytes(text if isinstance(text, bytes) else text.encode())
    return ritz("circuit", "c.qasm", *arguments, **options)


def public(name):
    path = CIRCUITS / f"{name}.qasm"
    return path if path.exists() else pytest.skip("the public circuits are not in RITZ_SHARED")


@pytest.mark.parametrize("name", PUBLIC)
def test_public_circuits_give_their_reference_values(name, device):
    if int(name.rpartition("_n")[2]) > 20 and device == "cpu" and "RITZ_TEST_LARGE" not in os.environ:
        pytest.skip("needs a GPU, or RITZ_TEST_LARGE")
    found = ritz("circuit", public(name), "--top", 3, "--device", device)["probabilities"]
    assert list(found) == list(PUBLIC[name])
    assert found == pytest.approx(PUBLIC[name], rel=1e-8)


def test_the_malformed_public_circuit_is_refused_at_its_line():
    message = ritz("circuit", public("invalid_vqe_uccsd_n4"), exit_status=2)["message"]
    assert "invalid_vqe_uccsd_n4.qasm: line 225: " in message and "'q' is not declared" in message


@pytest.mark.parametrize("precision", ["single", "double"])
def test_probabilities_and_counts(precision, device):
    result = circuit(BELL, "--shots", 4000, "--precision", precision, "--device", device, "--profile")
    assert result["probabilities"] == pytest.approx(EXACT, abs=1e-6 if precision == "single" else 1e-14)
    assert result["counts"].keys() == EXACT.keys() and sum(result["counts"].values()) == 4000
    assert abs(result["counts"]["101"] - 1000) < 150
    assert (result["status"], result["device"], result["precision"]) == ("ok", device, precision)
    assert (result["qubits"], result["bits"], result["gates"], result["outcomes_of"]) == (2, 3, 2, "bits")
    assert result["profile"]["launches"] > 0


def test_options_choose_what_is_listed():
    result = circuit(BELL, "--top", 1)
    assert result["probabilities"] == {"000": 0.75} and "counts" not in result and result["device"] == "cpu"
    runs = [circuit(BELL, "--shots", 10**9, "--shots-only", "--seed", seed) for seed in (1, 1, 2)]
    assert runs[0]["counts"] == runs[1]["counts"] != runs[2]["counts"] and "probabilities" not in runs[0]
    assert "needs --shots" in circuit(BELL, "--shots-only", exit_status=2)["message"]


def test_a_person_gets_a_histogram():
    lines = run("circuit", "/dev/stdin", "--shots", 100, input=BELL.encode()).stdout.decode().splitlines()
    assert lines[0] == "/dev/stdin: 2 qubits, 2 gates, 2 measurements, in double precision"
    assert [line.split() for line in lines[2:5]] == [
        ["outcome", "probability"],
        ["000", "0.7500000000", 40 * "#"],
        ["101", "0.2500000000", 13 * "#"],
    ]
    assert sum(int(line.split()[1]) for line in lines[7:9]) == 100


def test_inputs_are_given_by_name():
    text = "input float θ; input float b; qubit q; ry(θ * b) q;"
    for arguments in ["--input", "b=2,θ=0.5"], ["--input", "θ=0.5", "--input", "b = 2"]:
        result = circuit(text, *arguments)
        assert result["outcomes_of"] == "qubits" and result["probabilities"]["1"] == pytest.approx(math.sin(0.5) ** 2)
    assert "'θ' needs a value" in circuit(text, "--input", "b=2", exit_status=2)["message"]
    assert "no input 'c'" in circuit(text, "--input", "b=1,θ=1,c=1", exit_status=2)["message"]
    assert "theta=0.5" in circuit(text, "--input", "b", exit_status=2)["message"]


def test_too_many_branches_leave_only_shots():
    coins = "qubit q; bit[40] c; for int i in [0:39] { h q; c[i] = measure q; }"
    assert "draw shots" in circuit(coins, "--max-branches", 100, exit_status=2)["message"]
    result = circuit(coins, "--max-branches", 100, "--shots", 20)
    assert "probabilities" not in result and result["warning"] and len(result["counts"]) == 20


def test_a_state_too_large_is_refused_at_its_declaration():
    message = circuit("OPENQASM 3;\nqubit[24] q;\nh q;", "--max-memory", "64M", exit_status=3)["message"]
    assert message.startswith("c.qasm: ") and "line 2: 24 qubits are too many" in message


@pytest.mark.parametrize(
    "text",
    ["\ufeff" + BELL.replace("\n", "\r\n"), BELL.replace("\n", "\r"), BELL.replace("\n", ""), BELL.partition("\n")[2]],
    ids=["windows", "cr", "one line", "no version"],
)
def test_files_as_users_save_them(text):
    assert circuit(text)["probabilities"] == EXACT


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b"", "empty"),
        (b"// nothing\n", "without declaring any qubits"),
        (BELL.encode("utf-16"), "UTF-16"),
        (gzip.compress(BELL.encode()), "gunzip"),
        (BELL.replace("2.0", "4.0"), "line 1: OpenQASM 4 is not supported"),
        (BELL.replace("qreg q[2]", "qubit[2] q"), "line 3: 'qubit' needs OPENQASM 3"),
        (BELL.replace("cx q[0]", "cx q[-1]"), "line 7: index -1 is out of range"),
        (BELL.encode() + b"\0\xff", "line 10: "),
    ],
    ids=range(8),
)
def test_bad_files_are_refused(text, cause):
    result = circuit(text, exit_status=2)
    assert result["status"] == "bad-file" and result["message"].startswith("c.qasm: ") and cause in result["message"]
