"""A register's memory, and the arrays that share it."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ritz import _core
from ritz._call import Call, Source
from ritz._home import Home
from ritz._kinds import LEGACY_STREAM, NUMPY, Array, Kind, Shape, kinds_on_stream
from ritz._vectors import Resident
from ritz.context import Context
from ritz.errors import InvalidArgument
from ritz.qubits.gates import Gates

_DLPACK_CPU, _DLPACK_CUDA = 1, 2


class Amplitudes(Gates):
    """The base of `Register`.

    While arrays share its memory on a GPU, their libraries are its watchers. Each call then runs on the current stream
    of the first, and the host waits for any that is on another stream, and after each call for a stranger, `None`.
    """

    def _attach(self, core: _core.Qubits, call: Call, batch: int | None, density: bool) -> None:
        super().__init__(core)
        self._core, self._context, self._kind, self._type = core, call.context, call.kind, call.type
        self._batch, self._density, self._count = batch, density, batch or 1
        self._gpu = None if call.context.device == "cpu" else int(call.context.device.partition(":")[2])
        self._watchers: list[Kind | None] = []

    @property
    def qubits(self) -> int:
        return self._core.qubits

    @property
    def batch(self) -> int | None:
        """How many registers it holds, or None if its results have no axis for that."""
        return self._batch

    @property
    def density(self) -> bool:
        return self._density

    @property
    def dtype(self) -> "np.dtype[Any]":
        return np.dtype(self._type)

    @property
    def context(self) -> Context:
        return self._context

    @property
    def shape(self) -> Shape:
        """Of its amplitudes."""
        return (self._count,) * bool(self._batch) + (1 << self.qubits,) * (1 + self._density)

    def _watch(self, *kinds: Kind | None) -> None:
        if self._gpu is not None:
            self._watchers += [kind for kind in kinds if kind not in self._watchers]
            self._core.is_watched = bool(self._watchers)

    def _turn(self) -> AbstractContextManager[object]:
        """Surrounds every call into the library."""
        return self._call() if self._watchers else self._context._lock

    @contextmanager
    def _call(self, *sources: Source, other: "Amplitudes | None" = None) -> Iterator[Call]:
        """The same, for a call with more operands."""
        if other and other._context is not self._context:
            raise InvalidArgument(f"the registers belong to different contexts, {self._context} and {other._context}")
        with self._context._lock:
            watchers = self._watchers + (other._watchers if other else [])
            homes = [Home(kind) for kind in watchers]
            with Call(self._context, [*homes, *sources]) as call:
                call.kind, call.type = self._kind, self._type
                for kind in watchers:
                    if not kind or (kind is not call.leader and kind.stream()[0] != self._context._stream):
                        call.must_wait = True
                        if kind:
                            kind.wait()
                yield call
            # Only now, since work on the last array may have outlived it.
            if not self._core.views:
                self._watchers, self._core.is_watched = [], False

    def _lend(self, *watchers: Kind | None) -> object:
        """A DLPack array, which holds a view until all that share it have died."""
        with self._context._lock:
            self._watch(*watchers)
            with self._turn():
                return self._core.lend(self._gpu or 0, bool(self._batch), self._density)

    def _block(self) -> _core.Block:
        """The caller holds the context."""
        block = _core.borrow(self._core.lend(self._gpu or 0, True, False), self._type, self._count)
        assert block
        return block

    @property
    def _shares(self) -> bool:
        """Whether arrays of its kind can lie where it does."""
        return self._kind.gpu == self._gpu

    @property
    def amplitudes(self) -> Array:
        """An array of the register's own memory, which shows each later gate and may be written to.

        Gates are not queued, and so not fused, while it or any array that shares it lives. On a GPU it is of the
        library that gave the state or `like`, so one must have.
        """
        if not self._shares:
            raise InvalidArgument(
                f"NumPy cannot share a register on {self._context.device}: "
                "copy it with to_numpy(), or share it with from_dlpack of CuPy or PyTorch"
            )
        lent = self._lend(self._kind)
        return np.asarray(lent) if self._kind is NUMPY else self._kind.from_dlpack(lent)

    def to_numpy(self) -> NDArray[Any]:
        """A copy of the amplitudes on the host."""
        with self._call() as call:
            flat = call.copy_of(self._block(), NUMPY, (self._count, 1 << (self.qubits << self._density)))
        array: NDArray[Any] = flat.reshape(self.shape)
        return array.swapaxes(-1, -2) if self._density else array

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if self._gpu is not None and copy is False:
            raise InvalidArgument(f"the register is on {self._context.device}, so a NumPy array of it must be a copy")
        if self._gpu is not None or copy:
            return np.asarray(self.to_numpy(), dtype)
        return np.asarray(self._lend(), dtype, copy=copy)

    def __dlpack_device__(self) -> tuple[int, int]:
        return (_DLPACK_CPU, 0) if self._gpu is None else (_DLPACK_CUDA, self._gpu)

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        if self._gpu is not None and dl_device == (_DLPACK_CPU, 0) and copy is not False:
            return self.to_numpy().__dlpack__(max_version=max_version)
        watchers: list[Any] = []
        if self._gpu is not None and stream != -1:
            watchers = kinds_on_stream(self._gpu, stream or LEGACY_STREAM) or [None]
        lent: Any = (self.copy() if copy else self)._lend(*watchers)
        return lent.__dlpack__(max_version=max_version, dl_device=dl_device)

    def copy(self) -> "Amplitudes":
        raise NotImplementedError

    def _resident(self) -> Resident:
        """As the vector of a solver."""
        if self._density:
            raise InvalidArgument("a density matrix is no vector for a solver: see its method evolve")
        return Resident(self._context, self._kind, self._type, self.amplitudes if self._shares else _Unshared(self))


class _Unshared:
    """Amplitudes on a GPU in the place of a host array. A solver borrows them, or converts them on the host."""

    def __init__(self, register: Amplitudes) -> None:
        self.register, self.shape = register, register.shape
        self.lent: Any = register._lend()

    def __dlpack__(self, **options: Any) -> Any:
        return self.lent.__dlpack__(**options)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return self.register.__array__(dtype, copy)
