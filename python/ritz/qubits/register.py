"""Registers: state vectors and density matrices, single or in batches."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ritz import _core
from ritz._call import Call, Device
from ritz._home import Home, complex_type, home_of
from ritz._kinds import NUMPY, Array, Kind, Shape, as_array, kind_of
from ritz._layout import Layout
from ritz._options import seed_from
from ritz._watch import begin_solve, checked, end_solve
from ritz.errors import InvalidArgument, NotFinite
from ritz.operators import Built, OperatorLike, source_of
from ritz.qubits._amplitudes import Amplitudes
from ritz.qubits._bits import (
    Bits,
    Qubits,
    bits_from,
    gathered,
    real_from,
    reordered,
    seed_after,
    seed_or_fresh,
    size_from,
    spelled,
)
from ritz.qubits.gates import on_host
from ritz.qubits.pauli import PauliSum, Terms, masks_of, sum_from
from ritz.results import ExponentialResult

if TYPE_CHECKING:
    from typing_extensions import Self


def _size_of(shape: Shape, density: bool) -> tuple[int, int | None]:
    """The qubits and the batch of a register whose amplitudes have this shape."""
    axes = 1 + density
    qubits = shape[-1].bit_length() - 1 if shape else 0
    if qubits < 1 or shape[-axes:] != (1 << qubits,) * axes or len(shape) > axes + 1 or not shape[0]:
        wanted = "2^n, 2^n" if density else "2^n,"
        raise InvalidArgument(f"the amplitudes have the shape {shape}, but must have ({wanted}) or a batch of that")
    return qubits, shape[0] if len(shape) > axes else None


def _require_writable(kind: Kind, array: Array) -> None:
    if kind.name == "JAX" or (kind is NUMPY and not array.flags.writeable):
        raise InvalidArgument(f"this {kind.name} array cannot be written to: Register(array) copies it")
    if kind.name == "PyTorch" and (array.requires_grad or array.is_conj() or array.is_neg()):
        raise InvalidArgument("the tensor records gradients, or is a conjugate view: Register(array) copies it")


class Register(Amplitudes):
    """A register of qubits, or a batch of them. Its gates are queued, and run together when a result is needed.

    Results are numbers and NumPy arrays, with a first axis for the batch if there is one. Where a method takes
    `qubits`, the default is all of them, and bit i of an outcome belongs to the i-th. An outcome may be given as a
    number, as a string whose last character is bit 0, or as a list of bits.

    Args:
        qubits: How many, which start as |0...0>; or an array of amplitudes or a register, to copy. See also `wrap`.
        dtype: complex128, or complex64. Default: the precision of the state given, or else double.
        density: A density matrix, which noise channels need, in place of a state vector.
        batch: How many registers. Each gate acts on all, and a circuit may give each its own parameters.
        seed: Of measurements, resets and samples. Default: a fresh one, which `seed` tells.
        like: Any NumPy, CuPy or PyTorch array of the library, and on the device, that `amplitudes` should have.
        device: "cpu", "cuda", "cuda:N", "auto" or a Context. Default: where the state given is, or the CPU.
    """

    def __init__(
        self,
        qubits: int | Array,
        *,
        dtype: DTypeLike | None = None,
        density: bool = False,
        batch: int | None = None,
        seed: int | None = None,
        like: Any = None,
        device: Device = None,
    ) -> None:
        state: Any = None
        home, density = home_of(like), bool(density)
        if isinstance(qubits, Register):
            state, qubits = qubits, qubits.qubits
            batch, density = state.batch if batch is None else batch, density or state.density
            dtype, device = state.dtype if dtype is None else dtype, device or (None if home else state.context)
        elif np.iterable(qubits):
            kind, state = as_array(qubits)
            qubits, own_batch = _size_of(tuple(state.shape), density and state.ndim > 1)
            batch, home = own_batch if batch is None else batch, home or Home(kind)
            dtype = "F" if dtype is None and kind.type_of(state) in "fF" else dtype
        count = size_from("qubits", qubits, 1, 1 << 30)
        batch = None if batch is None else size_from("the batch", batch, 1)
        self._seed, self._samples = seed_or_fresh(seed), 0
        with Call(device, [home], lasting=True) as call:
            call.kind = NUMPY if call.kind.name == "JAX" else call.kind  # whose arrays must not change
            call.type = "D" if dtype is None else complex_type(call, dtype)
            core = _core.register(call.context._core, count, None, call.type == "F", density, batch or 1, self._seed)
        if isinstance(state, Register) and not home and call.context.device == state.context.device:
            call.kind = state._kind
        self._attach(core, call, batch, density)
        if state is not None:
            self.set_state(state)

    @classmethod
    def wrap(cls, array: Array, *, density: bool = False, seed: int | None = None, device: Device = None) -> "Self":
        """A register on a complex NumPy, CuPy or PyTorch array, without a copy.

        The array shows every gate at once, so gates are fused only within one run of a circuit. Each state must be
        packed, and each density matrix in Fortran's order.
        """
        kind, density = kind_of(array), bool(density)
        if not kind:
            raise TypeError(f"a register wraps a NumPy, CuPy or PyTorch array, not {type(array).__name__}")
        _require_writable(kind, array)
        qubits, batch = _size_of(tuple(array.shape), density)
        q = cls.__new__(cls)
        q._seed, q._samples = seed_or_fresh(seed), 0
        with Call(device, [Home(kind)], lasting=True) as call:
            call.type = kind.type_of(array)
            if call.type not in "DF":
                raise InvalidArgument(f"the array holds {array.dtype}, but must hold complex128 or complex64")
            if kind.device != call.context.device:
                raise InvalidArgument(f"the array is on {kind.device}, and so cannot serve on {call.context.device}")
            block = call.borrow(kind, array.swapaxes(-1, -2) if density else array, call.type, batch or 1)
            if not block:
                order = "Fortran's order" if density else "memory"
                raise InvalidArgument(f"the array is not packed in {order}: Register(array) copies it")
            core = _core.register(call.context._core, qubits, block, call.type == "F", density, batch or 1, q._seed)
        q._attach(core, call, batch, density)
        q._watch(kind)
        return q

    def __repr__(self) -> str:
        form = ("density matrix" if self.density else "state") + f" of {self.qubits} qubit{'s' * (self.qubits > 1)}"
        batch = f"a batch of {self.batch}, each a " if self.batch else ""
        return f"<ritz.qubits.Register: {batch}{form}, {self.dtype}, on {self.context.device}>"

    @property
    def seed(self) -> int:
        """Setting it starts the random numbers afresh."""
        return self._seed

    @seed.setter
    def seed(self, seed: int) -> None:
        with self._turn():
            self._seed, self._samples = seed_from(seed), 0
            self._core.seed(self._seed)

    def _next_seed(self, seed: int | None) -> int:
        if seed is not None:
            return seed_from(seed)
        self._samples += 1
        return seed_after(self._seed, self._samples)

    def copy(self) -> "Register":
        """A register in the same state, whose seed is drawn from this one's."""
        return Register(self, seed=self._next_seed(None))

    __copy__ = copy

    def __deepcopy__(self, memo: object) -> "Register":
        return self.copy()

    def synchronize(self) -> None:
        """Runs the queue and waits for it."""
        with self._turn():
            self._core.synchronize()

    def set_basis(self, outcome: Bits = 0) -> "Self":
        """The basis state with these bits."""
        index = bits_from("set_basis", outcome, self.qubits)
        with self._turn():
            self._core.set_basis(index)
        return self

    def set_plus(self) -> "Self":
        """|+> on every qubit."""
        with self._turn():
            self._core.set_plus()
        return self

    def set_random(self, seed: int | None = None) -> "Self":
        """A pure state, uniform on the unit sphere, and another for each member of a batch."""
        with self._turn():
            self._core.set_random(self._next_seed(seed))
        return self

    def set_state(self, state: "Register | Array") -> "Self":
        """Copies a register or an array, and does not normalise it.

        A single state goes to all of a batch, and a vector goes to a density matrix as |psi><psi|.
        """
        if not isinstance(state, Register):
            kind, array = as_array(state)
            if tuple(array.shape) == self.shape:
                return self._fill(kind, array)
            density = self._density and array.ndim > 1
            state = Register(array, dtype=self._type, density=density, seed=0, device=self._context)
        elif (state._context, state._type) != (self._context, self._type):
            array = state.to_numpy()
            state = Register(array, dtype=self._type, density=state._density, seed=0, device=self._context)
        with self._call(other=state):
            state._core.copy_to(self._core)
        return self

    def _fill(self, kind: Kind, array: Array) -> "Self":
        if kind.gpu not in (None, self._gpu):
            kind, array = NUMPY, kind.to_host(array)
        columns = array.swapaxes(-1, -2) if self._density else array
        if kind.type_of(array) != self._type:
            columns = kind.packed_copy(columns, self._type)  # which may overflow
        if not kind.xp.isfinite(columns).all():
            raise NotFinite(f"the amplitudes hold NaN or Inf in {self.dtype}")
        with self._call(Home(kind)) as call:
            # An array may be this register's own memory in another order, which packing then copies.
            source, target = call.block(kind, columns, self._type, self._count), self._block()
            if source.place[0] != target.place[0]:
                _core.copy(self._context._core, source, target)
        return self

    def read(self, first: int = 0, count: int = 1, *, member: int = 0) -> NDArray[np.complex128]:
        """Some amplitudes of one register of the batch. Entry (r, c) of a density matrix is number r + 2^n c."""
        amplitudes = np.empty(size_from("count", count, 0, 1 << (self.qubits << self._density)), complex)
        with self._turn():
            self._core.read(size_from("the member", member), size_from("first", first), len(amplitudes), amplitudes)
        return amplitudes

    def write(self, first: int, amplitudes: ArrayLike, *, member: int = 0) -> "Self":
        """Sets some amplitudes, numbered as for `read`, and does not normalise the state."""
        array = on_host(amplitudes).reshape(-1).copy()
        with self._turn():
            self._core.write(size_from("the member", member), size_from("first", first), len(array), array)
        return self

    def project(self, qubits: Qubits, outcome: Bits) -> "Self":
        """Projects these qubits onto the outcome, and normalises.

        It is queued like a gate. So if the outcome has probability zero, it is the next call that needs the amplitudes
        that raises, and names the projection. The state is then as it would be without that.
        """
        self._project(qubits, outcome)
        return self

    def _chosen(self, name: str, qubits: Qubits | None) -> tuple[list[int], int]:
        return self._listed(name, range(self.qubits) if qubits is None else qubits)

    def _unbatched(self, results: Any) -> Any:
        """From a list or an array with an entry for each register."""
        if self._batch:
            return results
        return results.item() if isinstance(results, np.ndarray) and results.ndim == 1 else results[0]

    def measure(self, qubits: Qubits | None = None) -> Any:
        """Collapses the state, and returns the outcome as a number."""
        (listed, mask), outcomes = self._chosen("measure", qubits), np.empty(self._count, np.int64)
        with self._turn():
            self._core.measure(mask, outcomes)
        return self._unbatched(gathered(outcomes, listed))

    def reset(self, qubits: Qubits | None = None) -> "Self":
        """Returns qubits to |0>: by a measurement in a state vector, and by the channel in a density matrix."""
        mask = self._chosen("reset", qubits)[1]
        with self._turn():
            self._core.reset(mask)
        return self

    def probability(self, qubits: Qubits, outcome: Bits) -> Any:
        """Of one outcome. Like all that is read out, it is not divided by the norm."""
        (mask, ones), values = self._masks("probability", qubits, outcome), np.empty(self._count)
        with self._turn():
            self._core.probability(mask, ones, values)
        return self._unbatched(values)

    def norm(self) -> Any:
        """Of a state vector; the trace of a density matrix."""
        return self.probability((), 0) ** (1 if self._density else 0.5)

    def probabilities(self, qubits: Qubits | None = None) -> Any:
        """An array with the probability of each outcome."""
        listed, mask = self._chosen("probabilities", qubits)
        values = np.empty((self._count, 1 << len(listed)))
        with self._turn():
            self._core.probabilities(mask, values)
        return self._unbatched(reordered(values, listed))

    def likeliest(self, count: int, qubits: Qubits | None = None) -> Any:
        """A dict from the likeliest strings of bits to their probabilities, which needs no room for all the others."""
        listed, mask = self._chosen("likeliest", qubits)
        shape = self._count, min(size_from("count", count), 1 << len(listed))
        outcomes, values = np.empty(shape, np.int64), np.empty(shape)
        with self._turn():
            self._core.likeliest(mask, shape[1], outcomes, values)
        members = zip(gathered(outcomes, listed), values, strict=True)
        return self._unbatched([_by_string(*member, len(listed)) for member in members])

    def _shots(self, name: str, shots: int, qubits: Qubits | None, seed: int | None) -> tuple[NDArray[np.int64], int]:
        listed, mask = self._chosen(name, qubits)
        outcomes = np.empty((self._count, size_from("shots", shots)), np.int64)
        with self._turn():
            self._core.sample(mask, outcomes.shape[1], self._next_seed(seed), outcomes)
        return gathered(outcomes, listed), len(listed)

    def sample(self, shots: int, qubits: Qubits | None = None, *, seed: int | None = None) -> Any:
        """An array of independent outcomes, which leaves the state as it is. Without a seed, each call draws afresh."""
        return self._unbatched(self._shots("sample", shots, qubits, seed)[0])

    def counts(self, shots: int, qubits: Qubits | None = None, *, seed: int | None = None) -> Any:
        """The same as a dict from strings of bits to how often each came."""
        outcomes, width = self._shots("counts", shots, qubits, seed)
        return self._unbatched([_by_string(*np.unique(row, return_counts=True), width) for row in outcomes])

    def reduced_density(self, qubits: Qubits) -> Any:
        """The density matrix of these qubits."""
        listed, mask = self._listed("reduced_density", qubits)
        matrices = np.empty((self._count, 1 << len(listed), 1 << len(listed)), complex)
        with self._turn():
            self._core.reduced_density(mask, matrices)
        return self._unbatched(reordered(matrices, listed))

    def inner(self, other: "Register") -> Any:
        """<self|other> of state vectors, Tr(self† other) of density matrices, and <psi|rho|psi> of one of each."""
        if not isinstance(other, Register):
            raise TypeError(f"an inner product is taken with a Register, not with {type(other).__name__}")
        products = np.empty(max(self._count, other._count), complex)
        with self._call(other=other):
            self._core.inner_product(other._core, products)
        return products if other._batch else self._unbatched(products)

    def expect(self, observable: PauliSum | Terms) -> Any:
        """The expectation value of a PauliSum, or of whatever makes one, such as "Z0 Z1"."""
        values = np.empty(self._count)
        if isinstance(observable, str):
            masks = masks_of(observable)
            with self._turn():
                self._core.expect_pauli(masks, values)
        else:
            H = sum_from(observable)
            with self._turn():
                self._core.expect(H._core_in(self._context), values)
        return self._unbatched(values)

    def evolve(self, H: OperatorLike, time: float, *, rtol: float | None = None) -> "Self":
        """Applies exp(-i H time), with no Trotter error, as `ritz.exponentiate` does, but in place.

        H is a PauliSum, a string, dict or list that makes one, or for state vectors any operator. The state is
        unchanged if this raises.
        """
        if isinstance(H, PauliSum | str | Mapping | list):
            H = sum_from(H)._generator(self.qubits, self._density)
        elif self._density:
            raise InvalidArgument("a density matrix evolves under a PauliSum only")
        source, t = source_of(H), -1j * real_from("the time", time)
        if isinstance(source, Built) and source.type.upper() != self._type:
            raise InvalidArgument(f"the Operator is {np.dtype(source.type)}, but the register is {self.dtype}")
        layout = Layout((math.prod(self.shape) // self._count,))
        with self._call(source) as call:
            A = source.build(call, layout, True if source.is_function else None)
            spare = Register(
                self.qubits, dtype=self._type, density=self._density, batch=self._batch, device=call.context
            )
            now, later = self._block(), spare._block()
            run = begin_solve(call, "exponentiate", rtol, None, False, None, False)
            _core.exponentiate(run, A, [t], now, later, 0, False, None)
            must_wait = call.must_wait
            checked(end_solve(call, run, ExponentialResult))
            _core.copy(self._context._core, later, now)
            call.must_wait = must_wait
        return self


def _by_string(outcomes: NDArray[np.int64], values: NDArray[Any], width: int) -> dict[str, Any]:
    return {spelled(outcome, width): value for outcome, value in zip(outcomes.tolist(), values.tolist(), strict=True)}
