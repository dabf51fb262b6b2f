"""Failures, interruptions, monitors, threads and what results show."""

import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from libraries import assert_close, chain, definite, general, random

import ritz

N = 300
SOLVES = {
    "eigsolve": lambda A, v, **options: ritz.eigsolve(A, like=v, **options),
    "linsolve": lambda A, v, **options: ritz.linsolve(A, v, **options),
    "exponentiate": lambda A, v, **options: ritz.exponentiate(A, -30j, v, **options),
    "svdsolve": lambda A, v, **options: ritz.svdsolve(A, **options),
    "lobpcg": lambda A, v, **options: ritz.lobpcg(A, 2, like=v, **options),
}
every_solver = pytest.mark.parametrize("solve", SOLVES.values(), ids=SOLVES)


@every_solver
def test_stopping_short_raises_unless_the_budget_is_fixed(lib, solve):
    a, v = lib(chain(N)), lib(random(N))
    with pytest.raises(ritz.NotConverged) as caught:
        solve(a, v, max_iterations=8)
    partial = caught.value.result
    assert (partial.status, partial.iterations, partial.message) == ("iteration-limit", 8, str(caught.value))
    assert partial.residual > 1e-6
    assert solve(a, v, max_iterations=8, fixed_budget=True).status == "ok"


def test_a_partial_result_is_honest_and_survives_pickling():
    a, b = chain(N), random(N)
    with pytest.raises(RuntimeError) as caught:
        ritz.linsolve(a, b, max_iterations=8)
    partial = pickle.loads(pickle.dumps(caught.value)).result
    assert_close(partial.residual, np.linalg.norm(b - a @ partial.x) / np.linalg.norm(b))


class Peculiar(BaseException):
    pass


@every_solver
@pytest.mark.parametrize("where", ["function", "monitor"])
def test_an_exception_comes_out_unchanged(lib, solve, where):
    a, v, error, calls = lib(chain(N)), lib(random(N)), Peculiar(), []

    def fail_late(x):
        calls.append(None)
        if len(calls) == 3:
            raise error
        return a @ x if where == "function" else False

    A = ritz.Operator(fail_late, like=v, dtype=float, hermitian=True) if where == "function" else a
    with pytest.raises(Peculiar) as caught:
        solve(A, v, monitor=fail_late if where == "monitor" else None)
    assert caught.value is error and len(calls) == 3
    assert caught.traceback[-1].name == "fail_late"
    assert solve(a, v, max_iterations=8, fixed_budget=True).status == "ok"


def test_ctrl_c_stops_a_solve_that_has_released_the_gil(mutable_lib):
    """The timer's thread could not run if the solve held the GIL, and the solve would take days."""
    a, v = mutable_lib.sparse(chain(N)), mutable_lib(random(N))
    timer = threading.Timer(0.3, signal.raise_signal, [signal.SIGINT])
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        ritz.exponentiate(a, -1e11j, v, max_iterations=10**12, rtol=1e-3)
    assert ritz.linsolve(a, v).status == "ok"


@every_solver
def test_a_monitor_sees_progress_and_can_cancel(lib, solve):
    seen = []
    result = solve(lib(chain(N)), lib(random(N)), monitor=lambda now: seen.append(now) or len(seen) == 2)
    assert result.status == "cancelled"
    assert 0 < seen[0].iteration < seen[1].iteration and seen[1].residuals.max() > 0


def test_a_monitor_can_keep_the_iterates(lib):
    a, b, seen = definite(40), random(40), []
    ritz.linsolve(lib(a), lib(b), method="cg", monitor=seen.append, monitor_x=True)
    for now in seen[:10]:
        assert_close(np.linalg.norm(b - a @ lib.host(now.x)) / np.linalg.norm(b), now.residuals[0])


@every_solver
def test_the_history_ends_at_the_result(lib, solve):
    result = solve(lib(chain(60)), lib(random(60)))
    iterations, residuals = result.history
    assert len(iterations) > 2 and (iterations[-1], residuals[-1]) == (result.iterations, result.residual)
    assert residuals[0] > 1000 * residuals[-1]


def test_a_result_plots_its_history():
    pytest.importorskip("matplotlib").use("agg")
    result = ritz.linsolve(chain(50), random(50))
    axes = result.plot(label="chain")
    assert np.array_equal(axes.lines[-1].get_ydata(), result.history.residuals)
    assert axes.get_yscale() == "log"


def test_results_print_well(lib):
    text = repr(ritz.eigsolve(lib(np.diag([1.5, 2.5, 3.5])), 2)).splitlines()
    assert text[0].startswith("EigenResult: ok after") and text[0].endswith(lib.device)
    assert [line.split()[:2] for line in text[1:]] == [["value", "residual"], ["0", "1.5"], ["1", "2.5"]]
    assert repr(ritz.linsolve(lib(general(5)), lib(random(5)))).endswith("by gmres")


def test_a_long_solve_shows_a_bar(capsys):
    pytest.importorskip("tqdm")
    a = definite(20)
    ritz.linsolve(lambda x: threading.Event().wait(0.02) or a @ x, random(20), progress=True)
    shown = capsys.readouterr().err
    assert "linsolve: 100%" in shown and "residual" in shown


def test_threads_share_an_operator_or_work_apart(lib):
    a, b = definite(60), random((60, 16))
    matrix, columns = lib(a), [lib(column) for column in b.T]
    shared = ritz.Operator(matrix)
    operators = [shared, matrix, lambda x: shared @ x, shared.shift(0)] * 4
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda A, column: ritz.linsolve(A, column).x, operators, columns))
    assert_close(np.array([lib.host(x) for x in found]).T, np.linalg.solve(a, b))


def solve_on_two_threads():
    with ritz.Context("cpu", threads=2):
        assert_close(ritz.linsolve(lambda x: 2 * x, np.ones(200_000)).x, np.full(200_000, 0.5))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_can_solve_on_several_threads():
    solve_on_two_threads()
    child = multiprocessing.get_context("fork").Process(target=solve_on_two_threads, daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0


COUNTS_THREADS = """
import os, numpy as np, ritz
def started(A=lambda x: 2 * x, **options):
    before = len(os.listdir("/proc/self/task"))
    ritz.linsolve(A, np.ones(200_000), **options)
    return len(os.listdir("/proc/self/task")) - before
assert started() == 0
assert started(ritz.Operator(lambda x: 2 * x, shape=200_000, dtype=float).shift(1)) == 0
assert started(device=ritz.Context("cpu", threads=2)) > 0
"""


def test_a_numpy_function_has_the_cores_to_itself():
    subprocess.run([sys.executable, "-c", COUNTS_THREADS], check=True, env=os.environ | {"OMP_NUM_THREADS": "2"})


LEAVES_A_SOLVE_RUNNING = """
import threading, numpy as np, ritz
d, running = np.logspace(0, 6, 400), threading.Event()
def solve():
    while True:
        ritz.linsolve({operator}, np.ones(400), max_iterations=20, fixed_budget=True)
        running.set()
threading.Thread(target=solve, daemon=True).start()
running.wait()
"""


@pytest.mark.parametrize("operator", ["np.diag(d)", "lambda x: np.sort(np.tile(x, 9))[:400] * 0 + d * x"])
def test_python_may_exit_while_a_daemon_thread_solves(operator):
    subprocess.run([sys.executable, "-c", LEAVES_A_SOLVE_RUNNING.format(operator=operator)], check=True, timeout=60)


def test_options_take_the_numbers_that_people_write():
    a, b = definite(20), random(20)
    stopped = ritz.linsolve(a, b, max_iterations=3e0, fixed_budget=np.True_, hermitian=np.False_, restart=np.int8(9))
    assert (stopped.iterations, stopped.method) == (3, "gmres")
    assert ritz.linsolve(ritz.Operator(a), b, max_iterations=10**30, hermitian=0).method == "gmres"


A, B = definite(6), random(6)
REFUSALS = [
    (lambda: ritz.linsolve(A, B[:5]), ValueError, r"b has the shape \(5,\), but .* 6 numbers"),
    (lambda: ritz.linsolve(A, np.zeros((6, 0))), ValueError, "b is empty"),
    (lambda: ritz.linsolve(A, B, np.zeros((6, 2))), ValueError, "start has 2"),
    (lambda: ritz.linsolve(A, B * np.nan), ritz.NotFinite, "NaN"),
    (lambda: ritz.linsolve(A * np.inf, B), ritz.NotFinite, "NaN"),
    (lambda: ritz.linsolve(A, B, method="sor"), ValueError, "method is 'sor'"),
    (lambda: ritz.linsolve(A, B, rtol=0), ValueError, "rtol must be positive"),
    (lambda: ritz.linsolve(A, B, max_iterations=0), ValueError, "max_iterations must be positive"),
    (lambda: ritz.linsolve(A, B, restart=2.5), ValueError, "restart must be a whole number"),
    (lambda: ritz.linsolve(A, B, shifts=[1j]), ValueError, "real numbers"),
    (lambda: ritz.linsolve(A, B, device="tpu"), ValueError, "tpu"),
    (lambda: ritz.linsolve(A, B.astype(np.longdouble)), TypeError, "cannot take"),
    (lambda: ritz.linsolve(A, "text"), TypeError, "array of numbers"),
    (lambda: ritz.linsolve(A, np.ma.masked_greater(B, 0)), ValueError, "masked"),
    (lambda: ritz.linsolve("a.mtx", B), TypeError, "not str"),
    (lambda: ritz.linsolve(B, B), ValueError, "two dimensions"),
    (lambda: ritz.linsolve(general(6), B, method="cg"), ValueError, "Hermitian"),
    (lambda: ritz.linsolve(lambda x: x[1:], B), ValueError, r"returned the shape \(5,\), but must return \(6,\)"),
    (lambda: ritz.linsolve(lambda x: x.T, B.reshape(2, 3)), ValueError, "returned the shape"),
    (lambda: ritz.linsolve(lambda x: None, B), TypeError, "returned None"),
    (lambda: ritz.linsolve(ritz.Operator(A, dtype="float32"), B), ValueError, "double precision"),
    (lambda: ritz.linsolve(ritz.Operator(A), B, device=ritz.Context("cpu")), ValueError, "another"),
    (lambda: ritz.linsolve(A, B, device=ritz.Context("cpu", max_memory=64)), MemoryError, "memory"),
    (lambda: ritz.eigsolve(A, 7), ValueError, "k is 7, but must be from 1 to 6"),
    (lambda: ritz.eigsolve(A, 1.5), TypeError, "integer"),
    (lambda: ritz.eigsolve(A[:4]), ValueError, "square"),
    (lambda: ritz.eigsolve(A, 1, "largest", target=1), ValueError, "target"),
    (lambda: ritz.eigsolve(A, target=1, inner={"tol": 1}), ValueError, "unknown option 'tol'"),
    (lambda: ritz.eigsolve(lambda x: x), ValueError, "like="),
    (lambda: ritz.eigsolve(lambda x: x, like=6), TypeError, "like is 6, but must be a vector"),
    (lambda: ritz.Operator(lambda x: x, like=(2, 3)), TypeError, r"such as np.zeros\(\(2, 3\)\)"),
    (lambda: ritz.exponentiate(lambda x: -1j * A @ x, 1, B, hermitian=True), ValueError, "declared Hermitian"),
    (lambda: ritz.svdsolve(lambda x: x), ValueError, "adjoint"),
    (lambda: ritz.Operator(lambda x: x), ValueError, "like= or shape="),
    (lambda: ritz.Operator(1j * A, dtype=float), ValueError, "drop"),
    (lambda: ritz.Operator(lambda x: 1j * x, shape=6, dtype=float)(B), TypeError, "complex dtype"),
    (lambda: ritz.Operator(A) + 1, TypeError, "shift"),
    (lambda: ritz.Operator(A) * B, TypeError, "use @"),
    (lambda: ritz.Context("cpu", max_memory="plenty"), ValueError, "plenty"),
]


@pytest.mark.parametrize(("call", "error", "cause"), REFUSALS, ids=[cause for _, _, cause in REFUSALS])
def test_bad_input_is_refused_with_its_cause(call, error, cause):
    with pytest.raises(error, match=cause):
        call()


def test_a_list_that_holds_itself_is_refused():
    endless = [np.ones(2)]
    endless.append(endless)
    with pytest.raises(ritz.InvalidArgument, match="nests more than"):
        ritz.linsolve(lambda x: x, endless)
