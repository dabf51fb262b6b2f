"""The ritz program, end to end."""

import contextlib
import os
import pty
import re
import select
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import MATRICES, PROGRAM, N, positive_definite, random_matrix, relative_residuals, ritz, run, save_market


def eigenvalues(result):
    values = np.array(result["values"])
    return values if result["hermitian"] else values[:, 0] + 1j * values[:, 1]


def test_help_and_version():
    assert re.fullmatch(rb"ritz \d+\.\d+\.\d+\n", run("--version").stdout)
    for command in ("eigs", "solve", "info"):
        assert command.encode() in run("--help").stdout
        done = run(command, "--help")
        assert done.returncode == 0 and done.stdout.startswith(f"Usage: ritz {command}".encode())
    assert run().returncode == 2


def test_info_names_the_kernels_and_each_gpu_or_why_there_is_none():
    info = ritz("info", env=os.environ | {"OMP_NUM_THREADS": "3"})
    assert info["threads"] == 3
    assert bool(info["gpus"]) != bool(info.get("no_gpu"))
    table = run("info").stdout.decode()
    assert all(fact and fact in table for fact in (info["version"], info["cpu"]["kernels"], info["blas"]))


def test_info_says_how_to_leave_the_prescott_kernels():
    info = ritz("info", env=os.environ | {"OPENBLAS_CORETYPE": "Prescott"})
    if "prescott" not in info["blas"].lower() or not info["cpu"]["kernels"].startswith("avx"):
        pytest.skip("needs an x86 processor with AVX2, and an OpenBLAS that picks its kernels at run time")
    assert "OPENBLAS_CORETYPE" in info["blas_hint"]


@pytest.mark.parametrize("dtype", [float, complex])
@pytest.mark.parametrize(("precision", "tolerance"), [("double", 1e-9), ("single", 1e-4)])
def test_eigs_saves_the_pairs_of_a_hermitian_matrix(device, dtype, precision, tolerance):
    a = positive_definite(dtype)
    np.save("a.npy", a)
    result = ritz("eigs", "a.npy", "-k", 3, "--device", device, "--precision", precision, "-o", "v.npy")
    assert (result["status"], result["device"], result["hermitian"]) == ("converged", device, True)
    assert result["applications"] >= result["iterations"] > 0
    values, vectors = eigenvalues(result), np.load("v.npy")
    assert values == pytest.approx(np.linalg.eigvalsh(a)[:3], rel=tolerance)
    assert np.iscomplexobj(vectors) == (dtype is complex) and vectors.real.itemsize == (4, 8)[precision == "double"]
    assert relative_residuals(a, vectors, vectors * values).max() < 10 * tolerance
    assert (np.array(result["residuals"]) < 10 * tolerance * values).all()


@pytest.mark.parametrize("sign", ["smallest", "largest"])
@pytest.mark.parametrize(
    ("part", "key"),
    [("", np.real), ("-real", np.real), ("-magnitude", abs), ("-imaginary", np.imag), ("-imag", np.imag)],
)
def test_eigs_gives_the_wanted_end_first(device, sign, part, key):
    a = random_matrix(N, N, complex)
    save_market("g.mtx", a)
    result = ritz("eigs", "g.mtx", "-k", 2, "--which", sign + part, "--device", device)
    expected = sorted(np.linalg.eigvals(a), key=key, reverse=sign == "largest")[:2]
    assert eigenvalues(result) == pytest.approx(expected, abs=1e-8)


def test_eigs_keeps_a_conjugate_pair_whole(device):
    a = np.diag(np.arange(N, dtype=float))
    a[-2:, -2:] = [[N, 1], [-1, N]]
    np.save("g.npy", a)
    result = ritz("eigs", "g.npy", "--which", "largest", "--device", device, "-o", "v.npy")
    values, vectors = eigenvalues(result), np.load("v.npy")
    assert sorted(values, key=np.imag) == pytest.approx([N - 1j, N + 1j])
    assert relative_residuals(a, vectors, vectors * values).max() < 1e-8


def test_eigs_repeats_its_bits_from_a_seed_or_a_start(device):
    np.save("start.npy", np.ones(N, dtype=int))
    starts = [("--seed", 1), ("--seed", 1), ("--seed", 2), ("--start", "start.npy"), ()]
    runs = [ritz("eigs", "a.mtx", "--device", device, "--tol", 1e-4, *start) for start in starts]
    assert runs[0]["values"] == runs[1]["values"]
    assert len({result["residuals"][0] for result in runs}) == 4
    assert runs[3]["values"] == pytest.approx(np.linalg.eigvalsh(positive_definite())[:1], rel=1e-4)


@pytest.mark.parametrize(
    ("name", "which", "expected"),
    [
        ("494_bus", "largest", [3.00051417641e04, 2.01116163966e04, 2.00635254796e04]),
        ("lund_a", "largest", [2.23854064391e08, 2.21040214733e08, 2.19788362529e08]),
        ("lund_b", "largest", [7.43229855686e03, 6.97659993697e03, 6.58442916280e03]),
        ("vcnt400", "largest", [6.33032264965e-01, 6.31741909794e-01, 6.24253685443e-01]),
        ("mhd1280b", "largest", [7.03220324235e01, 7.00069229532e01, 2.67388179041e01]),
        ("jagmesh7", "largest", [6.84446200178e00, 6.83487391511e00, 6.82391739619e00]),
        ("bcsstk02_array", "largest", [1.82257486243e04, 1.66510399524e04, 1.62127890049e04]),
        ("olm1000", "largest-magnitude", [-1.01633830634e04, -1.01630830682e04, -1.01625830893e04]),
        ("olm1000", "largest-real", [4.51019371514e00, 3.88999914754e00, 2.40680022688e00]),
        ("plskz362", "largest-imaginary", [8.79931490398e-01j, 8.38096866269e-01j, 8.24293426105e-01j]),
        (
            "young1c",
            "largest-magnitude",
            [-470.102887643 - 6.74480258276e-06j, -463.602920325 - 6.68406488449e-05j, -463.365194158 - 4.35859e-08j],
        ),
    ],
)
def test_application_matrices_give_their_reference_values(device, name, which, expected):
    if not MATRICES.is_dir():
        pytest.skip(f"{MATRICES} is absent")
    result = ritz("eigs", MATRICES / f"{name}.mtx", "-k", 3, "--which", which, "--device", device)
    assert eigenvalues(result)[:3] == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("command", ["eigs", "solve"])
def test_stopping_short_exits_with_1_and_keeps_the_answer(device, command):
    result = ritz(command, "a.mtx", "--device", device, "--max-iterations", 3, "-o", "x.npy", exit_status=1)
    assert result["status"] == "iteration-limit" and result["residuals"][0] > 1e-6
    assert np.load("x.npy").shape == (N, 1)


@pytest.mark.parametrize(
    ("command_line", "cause"),
    [
        ("eig a.mtx", "'eig' is not a command"),
        ("eigs", "needs a file"),
        ("eigs a.mtx a.mtx", "unexpected argument"),
        ("info a.mtx", "unexpected argument"),
        ("eigs a.mtx --colour", "--colour: unknown option"),
        *((f"eigs a.mtx -k {k}", "-k must be a whole number") for k in ("0", "-1", "1.5", "2x", "9" * 19)),
        *((f"solve a.mtx --tol {x}", "--tol must be a number") for x in ("0", "-1e-3", "nan", "inf", "1", "1e-3x")),
        ("eigs a.mtx -k 41", "only 40 eigenvalues"),
        ("eigs a.mtx --seed -1", "--seed must be"),
        ("eigs a.mtx --basis-size 0", "--basis-size must be"),
        ("eigs a.mtx -k 5 --basis-size 2", "basis"),
        ("eigs a.mtx --which biggest", "one of smallest, largest"),
        ("eigs a.mtx --which largest-imag", "Hermitian"),
        ("eigs a.mtx --precision half", "one of single, double"),
        ("eigs a.mtx --max-memory lots", "--max-memory must be a size"),
        ("eigs a.mtx --device tpu", "tpu"),
        ("eigs a.mtx --output=", "-o must be a name"),
        ("solve a.mtx --max-iterations 0", "--max-iterations must be"),
        ("eigs absent.mtx", "absent.mtx: cannot read"),
        ("eigs cut.mtx", "cut.mtx: line 2: the header promises"),
        ("eigs wide.npy", "wide.npy: the matrix must be square, not 2 x 3"),
        ("eigs a.mtx --start wide.npy", "wide.npy: the start vector is 2 x 3"),
        ("eigs huge.npy --precision single", "too large for single precision"),
        ("solve huge.npy --method cg", "huge.npy: the matrix is not Hermitian"),
        ("solve a.mtx --rhs wide.npy", "wide.npy: the right-hand side is 2 x 3, but the matrix has 40 rows"),
        ("solve a.mtx --guess a.mtx", "the guess is 40 x 40, but must be 40 x 1"),
        ("solve absent.mtx -o absent/x.npy", "absent/x.npy: cannot write"),
        ("solve absent.mtx -o .", "Is a directory"),
        ("solve a.mtx -o ./a.mtx", "would replace the input a.mtx"),
        ("solve a.mtx --rhs wide.npy -o wide.npy", "would replace the input wide.npy"),
    ],
)
def test_bad_input_exits_with_2_and_its_cause(command_line, cause):
    Path("cut.mtx").write_text(Path("a.mtx").read_text()[:1000])
    np.save("wide.npy", np.ones((2, 3)))
    np.save("huge.npy", [[1, 1e100], [0, 1]])
    assert cause in ritz(*command_line.split(), exit_status=2)["message"]
    done = run(*command_line.split())
    assert (done.returncode, done.stdout) == (2, b"") and cause in done.stderr.decode()


def test_a_lack_of_memory_or_of_a_device_exits_with_3(device):
    assert ritz("eigs", "a.mtx", "--device", device, "--max-memory", "1K", exit_status=3)["status"] == "out-of-memory"
    result = ritz("eigs", "a.mtx", "--device", "cuda:99", exit_status=3)
    assert (result["status"], result["device"]) == ("no-device", "none")


def test_auto_starts_no_gpu_for_a_small_file():
    result = ritz("eigs", "a.mtx")
    assert result["device"] == "cpu" and result["gpu_unused"]


def test_names_that_are_not_utf8_leave_the_json_whole():
    name = os.fsdecode(b"caf\xe9.npy")
    assert "caf\\xe9.npy" in ritz("eigs", name, exit_status=2)["message"]
    np.save(name, np.ones(N))
    assert ritz("solve", "a.mtx", "--rhs", name)["rhs"] == "caf\\xe9.npy"


@pytest.mark.parametrize("dtype", ["?", "i1", ">i2", "u4", ">u8", "f4", ">f8", ">c8", "c16"])
@pytest.mark.parametrize("order", ["C", "F"])
def test_numpy_files_are_read_as_numpy_means_them(dtype, order):
    b = (10 * abs(random_matrix(300, 250))).astype(int).astype(dtype, order=order)
    np.save("b.npy", b)
    np.save("identity.npy", np.eye(300, dtype=bool))
    ritz("solve", "identity.npy", "--rhs", "b.npy", "-o", "x.npy", "--device", "cpu")
    assert np.allclose(np.load("x.npy"), b, rtol=1e-12, atol=0)


def test_a_matrix_can_come_through_a_pipe():
    padded = Path("a.mtx").read_bytes() + b"% padding\n" * 30000
    piped = ritz("eigs", "/dev/stdin", "--device", "cpu", input=padded)
    assert piped["values"] == ritz("eigs", "a.mtx")["values"]


def test_output_to_a_redirected_stdout_adds_to_it():
    Path("log").write_text("earlier\n")
    with open("log", "a") as log:
        subprocess.run([PROGRAM, "solve", "a.mtx", "-o", "/dev/stdout"], stdout=log, check=True)
    text = Path("log").read_text()
    assert text.startswith("earlier\n%%MatrixMarket") and "converged on cpu" in text


def test_tables_show_the_answer():
    assert f"{ritz('eigs', 'a.mtx')['values'][0]:.14e}" in run("eigs", "a.mtx").stdout.decode()
    assert "right-hand side all ones" in run("solve", "a.mtx").stdout.decode()


@pytest.mark.parametrize("command", ["eigs", "solve"])
def test_the_profile_accounts_for_the_time(device, command):
    profile = ritz(command, "a.mtx", "--device", device, "--profile")["profile"]
    in_phases = sum(phase["seconds"] for phase in profile["phases"])
    assert in_phases > 0 and profile["launches"] > 0 and profile["peak_memory"] > 0
    assert in_phases + profile["unaccounted_seconds"] == pytest.approx(profile["seconds"], rel=0.05)
    assert b"unaccounted" in run(command, "a.mtx", "--device", device, "--profile").stdout


def test_a_long_solve_shows_progress_on_a_terminal():
    n = 300_000
    entries = "".join(f"{i} {i} 2\n{i + 1} {i} -1\n" for i in range(1, n))
    banner = "%%MatrixMarket matrix coordinate real symmetric"
    Path("chain.mtx").write_text(f"{banner}\n{n} {n} {2 * n - 1}\n{entries}{n} {n} 2\n")
    with contextlib.ExitStack() as stack:
        screen, terminal = (stack.enter_context(open(end, "r+b", buffering=0)) for end in pty.openpty())
        command = [PROGRAM, "solve", "chain.mtx", "--device", "cpu"]
        process = stack.enter_context(subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=terminal))
        stack.callback(process.kill)
        assert select.select([screen], [], [], 120)[0]
        assert re.search(rb"iteration \d+, residual", screen.read(1000))
