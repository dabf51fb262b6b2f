"""cuStateVec's Ex interface, from the wheel custatevec-cu13, with the gates' arguments packed beforehand."""

import ctypes
import weakref
from collections.abc import Callable
from ctypes import byref, c_int32, c_int64, c_void_p
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from circuits import Gate

C64, C128 = 4, 5
DENSE, DIAGONAL, ANTI_DIAGONAL = 1, 2, 4
BY_ROWS = 1
DENSE_FUSION_SIZE = 1


@cache
def library() -> ctypes.CDLL:
    spec = find_spec("cuquantum")
    assert spec and spec.submodule_search_locations
    return ctypes.CDLL(str(Path(spec.submodule_search_locations[0]) / "lib/libcustatevec.so.1"))


def call(name: str, *arguments: Any) -> None:
    if status := getattr(library(), "custatevecEx" + name)(*arguments):
        raise RuntimeError(f"custatevecEx{name} ended with status {status}")


def create(name: str, *arguments: Any) -> c_void_p:
    handle = c_void_p()
    call(name, byref(handle), *arguments)
    return handle


def integers(*values: int) -> Any:
    return (c_int32 * len(values))(*values)


def packed(gate: Gate) -> tuple[Any, ...]:
    """The arguments of ApplyMatrix and EnqueueMatrix, in the sparsest form that the matrix has."""
    kind, entries = DENSE, gate.matrix
    for sparse, line in (DIAGONAL, gate.matrix.diagonal()), (ANTI_DIAGONAL, np.fliplr(gate.matrix).diagonal()):
        if np.count_nonzero(line) == np.count_nonzero(gate.matrix):
            kind, entries = sparse, line
    targets = integers(*gate.targets), len(gate.targets)
    controls = integers(*gate.controls) if gate.controls else None, None, len(gate.controls)
    return np.ascontiguousarray(entries, complex).ctypes.data_as(c_void_p), C128, kind, BY_ROWS, 0, *targets, *controls


class StateVector:
    def __init__(self, qubits: int, single: bool) -> None:
        self.type = C64 if single else C128
        self.handle = self._own(
            "StateVector",
            "CreateSingleProcess",
            create("ConfigureStateVectorSingleDevice", self.type, qubits, qubits, 0, 0),
            None,
            0,
        )

    def _own(self, kind: str, constructor: str, configuration: c_void_p, *arguments: Any) -> c_void_p:
        handle = create(kind + constructor, configuration, *arguments, None)
        call("DictionaryDestroy", configuration)
        weakref.finalize(self, call, kind + "Destroy", handle)
        return handle

    def set_zero(self) -> None:
        call("StateVectorSetZeroState", self.handle)

    def synchronize(self) -> None:
        call("StateVectorSynchronize", self.handle)

    def first_amplitude(self) -> complex:
        amplitude = np.zeros(1, np.complex64 if self.type == C64 else complex)
        call("StateVectorGetState", self.handle, amplitude.ctypes, self.type, c_int64(0), c_int64(1), 1)
        self.synchronize()
        return complex(amplitude[0])

    def one_by_one(self, gates: list[Gate]) -> Callable[[], None]:
        apply, arguments = library().custatevecExApplyMatrix, [(self.handle, *packed(gate)) for gate in gates]

        def run() -> None:
            if any(apply(*each) for each in arguments):
                raise RuntimeError("custatevecExApplyMatrix failed")

        return run

    def fused(self, gates: list[Gate], targets: int = 0) -> Callable[[], None]:
        """Into dense gates on so many targets, or on as many as the library likes."""
        item = integers(DENSE_FUSION_SIZE, 0, 0, 0, targets, *[0] * 7)  # its value is aligned to 16 bytes
        configuration = create("ConfigureSVUpdater", self.type, item if targets else None, int(targets > 0))
        updater = self._own("SVUpdater", "Create", configuration)
        for gate in gates:
            call("SVUpdaterEnqueueMatrix", updater, *packed(gate))
        return partial(call, "SVUpdaterApply", updater, self.handle, None, 0)
