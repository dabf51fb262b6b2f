"""Runs the installed SciPy's own tests of ten solvers against ritz.scipy: python scipy_suite.py [PYTEST OPTION...]

This file is also the pytest plug-in that swaps the functions. Its differences are those of docs/scipy.md.
"""

import contextlib
import functools
import os
import re
import sys
from collections import Counter
from pathlib import Path

import pytest
import scipy.sparse.linalg

import ritz.scipy

NAMES = ["eigsh", "eigs", "svds", "lobpcg", "cg", "minres", "gmres", "bicgstab", "lsmr", "expm_multiply"]
FILES = [
    "_isolve/tests/test_iterative.py",
    "_isolve/tests/test_minres.py",
    "_isolve/tests/test_lsmr.py",
    "_eigen/arpack/tests/test_arpack.py",
    "_eigen/lobpcg/tests/test_lobpcg.py",
    "_eigen/tests/test_svds.py",
    "tests/test_expm_multiply.py",
]
OF_OTHER_CODE = r"\b(bicg|cgs|gcrotmk|lgmres|qmr|tfqmr|test_show|test_b_orthonormalize)\b"

# Warnings about SciPy's own methods. A test that expects one is run without that expectation.
NOT_WARNED = ["The problem size", "Trace of LinearOperator"]

# Each reason, with the tests that fail by it.
DIFFERENCES = {
    "BiCGStab's shadow residual is random, so it solves some systems on which SciPy's breaks down": [
        "test_convergence[sym-nonpd-bicgstab]",
    ],
    "GMRES applies M on the right, so it minimises and reports the true residual": [
        "TestGMRES::test_callback",
        "TestGMRES::test_defective_precond_breakdown",
    ],
    "The basis is larger and is kept better across restarts, so a maxiter too small for ARPACK may be enough": [
        "test_symmetric_no_convergence",
        "test_standard_nonsymmetric_no_convergence",
    ],
    "A solve stops once it meets a loose tol, where ARPACK and PROPACK overshoot it": [
        "test_MikotaPair[10]",
        "Test_SVDS_ARPACK::test_svds_parameter_tol",
        "Test_SVDS_PROPACK::test_svds_parameter_tol",
    ],
    "If k is too large for ARPACK, Ritz finds all pairs itself, of sparse matrices and operators too": [
        "test_eigs_for_k_greater",
        "test_eigsh_for_k_greater",
    ],
    "LOBPCG's histories have no entry for the start": ["test_maxit"],
    "verbosityLevel prints Ritz's own lines, and gives none of the warnings about SciPy's internals": [
        "test_nonhermitian_warning",
        "test_inplace_warning",
    ],
}

reached = set()
outcomes = Counter()


def counted(function):
    @functools.wraps(function)
    def solve(*arguments, **options):
        reached.add(os.environ.get("PYTEST_CURRENT_TEST", "").rpartition(" ")[0])
        return function(*arguments, **options)

    return solve


def swap_functions():
    from scipy._lib._array_api import xp_capabilities_table

    for name in NAMES:
        theirs, ours = getattr(scipy.sparse.linalg, name), counted(getattr(ritz.scipy, name))
        if theirs in xp_capabilities_table:  # from which SciPy's tests learn that a function takes NumPy arrays
            xp_capabilities_table[ours] = xp_capabilities_table[theirs]
        for path, module in list(sys.modules.items()):
            if path.startswith("scipy.sparse.linalg") and vars(module).get(name) is theirs:
                setattr(module, name, ours)


def waive_wording():
    """An exception must have SciPy's type, but has Ritz's words."""
    raises, warns = pytest.raises, pytest.warns

    def raises_any_words(*arguments, match=None, **options):
        return raises(*arguments, **options)

    def warns_unless_waived(*arguments, match=None, **options):
        if match and match.startswith(tuple(NOT_WARNED)):
            return contextlib.nullcontext()
        return warns(*arguments, match=match, **options)

    pytest.raises, pytest.warns = raises_any_words, warns_unless_waived


def pytest_configure():
    swap_functions()
    waive_wording()


def pytest_collection_modifyitems(items):
    items[:] = [item for item in items if not re.search(OF_OTHER_CODE, item.name)]
    for item in items:
        name = re.sub(r"-numpy.*]", "]", item.nodeid.partition("::")[2])  # newer tests name their array library
        for reason, tests in DIFFERENCES.items():
            if name in tests:
                item.add_marker(pytest.mark.xfail(reason=reason, strict=True))


def pytest_runtest_logreport(report):
    if report.when == "call" and report.nodeid in reached:
        is_listed = getattr(report, "wasxfail", None) in DIFFERENCES
        outcomes["differ as listed" if is_listed else report.outcome] += 1


def pytest_terminal_summary(terminalreporter):
    counts = ", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common())
    terminalreporter.write_line(f"Of the tests of SciPy {scipy.__version__} that called Ritz: {counts}")


if __name__ == "__main__":
    os.chdir(Path(scipy.sparse.linalg.__file__).parent)
    options = [
        "-q",
        "-p",
        "no:cacheprovider",
        "-c",
        os.devnull,
        "--disable-warnings",
        "--rootdir",
        ".",
        "--confcutdir",
        "../..",
    ]
    sys.exit(pytest.main([*options, *FILES, *sys.argv[1:]], plugins=[sys.modules[__name__]]) or not outcomes["passed"])
