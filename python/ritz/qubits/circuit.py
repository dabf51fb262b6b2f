"""Circuits: built once, and run with any values of their parameters."""

import operator
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ritz import _core
from ritz._call import Call, Device
from ritz._home import complex_type
from ritz._kinds import Array
from ritz._options import encoded_path, encoded_text
from ritz._watch import Monitor, begin_solve
from ritz.context import Context
from ritz.errors import InvalidArgument
from ritz.qubits._bits import Bits, Qubits, bits_from, seed_after, seed_or_fresh, size_from
from ritz.qubits.gates import Gates
from ritz.qubits.parameters import Parameter, Values, table_of
from ritz.qubits.pauli import PauliSum, Terms, sum_from
from ritz.qubits.register import Register

if TYPE_CHECKING:
    from typing_extensions import Self

Start = Register | Array | None
_MOST = 1 << 30  # of qubits or bits that reach the library, which has its own limits


class Circuit(Gates):
    """Gates with parameters, measurements and conditions. A circuit serves on any device and in any precision.

    The `values` of its parameters are an array in the order of `parameters`, or a dict by name, in which "theta" may
    stand for all of theta[0], theta[1] and so on. With one more axis in front they are a batch, and so are the results.

    Args:
        qubits: How many.
        bits: Classical bits. Default: one for each qubit.
    """

    def __init__(self, qubits: int, bits: int | None = None) -> None:
        sizes = size_from("qubits", qubits, 1, _MOST), size_from("bits", qubits if bits is None else bits, 0, _MOST)
        with Call("cpu", [], lasting=True) as call:
            self._attach(_core.circuit(call.context._core, *sizes), call.context)

    def _attach(self, core: _core.Circuit, context: Context) -> None:
        super().__init__(core)
        self._core, self._context, self._token = core, context, object()
        names = [core.parameter_name(i) for i in range(core.describe()[1])]
        self._parameters = {name: Parameter(name, i, self._token) for i, name in enumerate(names)}

    @classmethod
    def _load(cls, source: bytes, is_path: bool) -> "Self":
        circuit = cls.__new__(cls)
        with Call("cpu", [], lasting=True) as call:
            circuit._attach(_core.read_circuit(call.context._core, source, is_path), call.context)
        return circuit

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> "Self":
        """From a file of OpenQASM 2 or 3. Its inputs are the parameters."""
        return cls._load(encoded_path(path), True)

    @classmethod
    def parse(cls, text: str) -> "Self":
        """The same from a string."""
        return cls._load(encoded_text(text), False)

    def _turn(self) -> AbstractContextManager[object]:
        return self._context._lock

    @property
    def qubits(self) -> int:
        return self._core.qubits

    @property
    def bits(self) -> int:
        return self._core.describe()[0]

    @property
    def gates(self) -> int:
        """How many it has."""
        return self._core.describe()[2]

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        """In the order in which they were made."""
        return tuple(self._parameters.values())

    def __repr__(self) -> str:
        return f"<ritz.qubits.Circuit: {self.qubits} qubits, {self.gates} gates, {len(self._parameters)} parameters>"

    def _declare(self, names: list[str]) -> tuple[Parameter, ...]:
        if taken := [name for name in names if name in self._parameters]:
            raise InvalidArgument(f"the circuit has a parameter {taken[0]} already")
        made = tuple(Parameter(name, i, self._token) for i, name in enumerate(names, len(self._parameters)))
        self._parameters.update(zip(names, made, strict=True))
        return made

    def parameter(self, name: str) -> Parameter:
        """A new parameter, for the angles of this circuit's gates."""
        return self._declare([str(name)])[0]

    def parameter_vector(self, name: str, count: int) -> tuple[Parameter, ...]:
        """New parameters name[0], name[1] and so on."""
        return self._declare([f"{name}[{i}]" for i in range(size_from("count", count, 0, _MOST))])

    def _linear(self, angle: object) -> tuple[float, float, int]:
        if isinstance(angle, Parameter) and angle.owner is self._token:
            return angle.offset, angle.factor, angle.index
        return super()._linear(angle)

    def _classical(self, name: str, bits: Qubits) -> list[int]:
        count, listed = self.bits, []
        for bit in map(operator.index, bits if np.iterable(bits) else [bits]):
            if not 0 <= bit < count:
                raise InvalidArgument(f"{name}: there is no classical bit {bit} in a circuit of {count}")
            listed.append(bit)
        return listed

    def measure(self, qubits: Qubits | None = None, bits: Qubits | None = None) -> "Self":
        """Measures qubits, by default all, into classical bits, by default those of the same numbers."""
        listed = self._listed("measure", range(self.qubits) if qubits is None else qubits)[0]
        targets = self._classical("measure", listed if bits is None else bits)
        if len(targets) != len(listed):
            raise InvalidArgument(f"measure: it has {len(listed)} qubits, but {len(targets)} bits")
        with self._turn():
            for qubit, bit in zip(listed, targets, strict=True):
                self._core.measure(qubit, bit)
        return self

    def measure_all(self) -> "Self":
        return self.measure()

    def reset(self, qubits: Qubits | None = None) -> "Self":
        """Returns qubits, by default all, to |0>."""
        with self._turn():
            for qubit in self._listed("reset", range(self.qubits) if qubits is None else qubits)[0]:
                self._core.reset(qubit)
        return self

    @contextmanager
    def if_test(self, condition: tuple[Qubits, Bits]) -> Iterator[None]:
        """`with circuit.if_test((bits, value)):` adds what runs only if these classical bits have that value."""
        bits = self._classical("if_test", condition[0])
        value = bits_from("if_test", condition[1], len(bits))
        with self._turn():
            self._core.begin_if(bits, bytes(value >> i & 1 for i in range(len(bits))))
        try:
            yield
        finally:
            with self._turn():
                self._core.end()

    def otherwise(self) -> "Self":
        """Inside `if_test`: the rest of the block runs only if the condition fails."""
        with self._turn():
            self._core.begin_else()
        return self

    def _table(self, values: Values) -> NDArray[np.float64]:
        return table_of(self._parameters.keys(), values)

    def _rows(self, table: NDArray[np.float64], count: int) -> NDArray[np.float64]:
        """A row for each register, without the last parameters if no gate has them."""
        if table.ndim == 2 and len(table) != count:
            raise InvalidArgument(f"the values are a batch of {len(table)}, but the register is one of {count}")
        rows = np.empty((count, self._core.describe()[1]))
        rows[:] = table[..., : rows.shape[1]]
        return rows

    def run(self, register: Register, values: Values = None) -> Any:
        """Applies the circuit to a register, and returns the classical bits as a string, or a list for a batch."""
        if not isinstance(register, Register):
            raise TypeError(f"a circuit runs on a Register, not on {type(register).__name__}; `state` makes one")
        rows, bits = self._rows(self._table(values), register._count), np.zeros((register._count, self.bits), np.uint8)
        with register._turn():
            self._core.run(rows, register._core, bits)
        text, width = (bits[:, ::-1] + ord("0")).tobytes().decode(), self.bits
        return register._unbatched([text[i * width : (i + 1) * width] for i in range(len(bits))])

    def _start(self, table: NDArray[np.float64], start: Start, options: dict[str, Any]) -> Register:
        """A new register, with a member for each row."""
        if start is not None and not isinstance(start, Register):
            start = Register(start, **options)  # as vectors, unless the caller says otherwise
        options = {"density": self._core.describe()[3] > 0, "batch": len(table) if table.ndim == 2 else None} | options
        return Register(self.qubits if start is None else start, **options)

    def state(self, values: Values = None, *, start: Start = None, **options: Any) -> Register:
        """A new register, as it is before the final measurements.

        It is a density matrix if the circuit has channels. Earlier measurements take one branch, at random.

        Args:
            start: The register or vector before the circuit, which is left as it is. Default: |0...0>.
            options: Those of `Register`, such as `dtype`, `seed` and `device`. Default: as `start` has them.
        """
        table = self._table(values)
        q = self._start(table, start, options)
        with q._turn():
            self._core.prepare(self._rows(table, q._count), q._core)
        return q

    def energy(self, H: PauliSum | Terms, values: Values = None, *, start: Start = None, **options: Any) -> Any:
        """The expectation value of H in `state`."""
        return self.state(values, start=start, **options).expect(H)

    def energy_and_gradient(
        self, H: PauliSum | Terms, values: Values = None, *, start: Start = None, **options: Any
    ) -> tuple[Any, NDArray[np.float64]]:
        """The energy, and its exact derivatives in the order of `parameters`, by the adjoint method.

        The circuit must be unitary, but for its final measurements. Arguments are as for `energy`.
        """
        H, table = sum_from(H), self._table(values)
        if isinstance(start, Register) and not options and table.shape[:-1] in ((), (start.batch,)):
            q = start
        else:
            q = self._start(table, start, options)
        rows = self._rows(table, q._count)
        energies, found, gradients = np.empty(len(rows)), np.empty(rows.shape), np.zeros((len(rows), table.shape[-1]))
        with q._turn():
            self._core.gradient(rows, q._core, H._core_in(q.context), energies, found)
        gradients[:, : rows.shape[1]] = found
        return q._unbatched(energies), q._unbatched(gradients)

    def gradient(
        self, H: PauliSum | Terms, values: Values = None, *, start: Start = None, **options: Any
    ) -> NDArray[np.float64]:
        """The second half of `energy_and_gradient`."""
        return self.energy_and_gradient(H, values, start=start, **options)[1]

    def _distribution(
        self,
        values: Values,
        dtype: DTypeLike | None,
        monitor: Monitor | None,
        device: Device,
        *,
        top: int = -1,
        branches: int = 0,
        shots: int = 0,
        seed: int = 0,
    ) -> Any:
        table, results = self._table(values), []
        with Call(device, []) as call:
            single = complex_type(call, dtype) == "F"
            for i, row in enumerate(np.atleast_2d(table)):
                run = begin_solve(call, "distribution", None, None, False, monitor, False)
                options = top, shots, seed_after(seed, i), single, branches
                results.append(self._core.distribution(self._rows(row, 1), call.context._core, run, *options))
        return results if table.ndim == 2 else results[0]

    def probabilities(
        self,
        values: Values = None,
        *,
        top: int = 16,
        max_branches: int | None = None,
        dtype: DTypeLike | None = None,
        monitor: Monitor | None = None,
        device: Device = None,
    ) -> Any:
        """A dict from the `top` likeliest outcomes to their exact probabilities, over all branches of measurements.

        An outcome is a string of the classical bits, which ends with bit 0; or of the qubits, if none is measured.

        Args:
            max_branches: The most that are summed; the call raises if there are more. Default: by the state's size.
            monitor: Called with a Progress for each branch, whose residual is the share still to come. If it returns
                true, the call ends with an empty dict.
            dtype, device: As for `Register`.
        """
        branches = 0 if max_branches is None else size_from("max_branches", max_branches, 1)
        return self._distribution(values, dtype, monitor, device, top=size_from("top", top, 1), branches=branches)

    def counts(
        self,
        shots: int,
        values: Values = None,
        *,
        seed: int | None = None,
        dtype: DTypeLike | None = None,
        monitor: Monitor | None = None,
        device: Device = None,
    ) -> Any:
        """A dict from such outcomes to how often each came, the commonest first. Without a seed, it draws afresh."""
        shots = size_from("shots", shots, 1)
        return self._distribution(values, dtype, monitor, device, shots=shots, seed=seed_or_fresh(seed))
