"""Contexts: where work runs, and under what limits."""

import os
import threading
from contextvars import ContextVar
from typing import Any

from ritz import _core


class Context:
    """One device with its memory pool. Calls on one context take turns; calls on different ones run side by side.

    Ritz keeps a context for each device, so make one only to set limits or to read a profile. Pass it as `device=`, or
    use it in a `with` statement, inside which it takes all work on host arrays and on those of its own device.

    Args:
        device: "cpu", "cuda", "cuda:N", or "auto" for the GPU if one works.
        max_memory: The most memory that the pool holds, in bytes or as "512M". Default: RITZ_MAX_MEMORY, or all.
        max_idle_memory: The most that it keeps between calls. Default: a sixteenth of the device's.
        threads: CPU threads. Default: OpenMP's, but one in a call that has a NumPy function.
        max_rhs: The most right-hand sides solved together. Default: RITZ_MAX_RHS, or as many as fit.
    """

    def __init__(
        self,
        device: str = "auto",
        *,
        max_memory: int | str | None = None,
        max_idle_memory: int | str | None = None,
        threads: int | None = None,
        max_rhs: int | None = None,
    ) -> None:
        caps = (None if cap is None else str(cap) for cap in (max_memory, max_idle_memory))
        self._core = _core.Context(device, next(caps), next(caps), threads or 0, max_rhs or 0)
        self._lock = threading.RLock()
        self._stream = 0
        self.device: str = self._core.describe()["device"]
        self._threads = 0 if threads else self._core.describe()["threads"]  # zero if the caller has fixed them
        self._makes_way = False

    def __repr__(self) -> str:
        return "<ritz.Context on {device}: {hardware}, {kernels} kernels>".format(**self.info())

    def __enter__(self) -> "Context":
        _entered.set((*_entered.get(), self))
        return self

    def __exit__(self, *exception: object) -> None:
        _entered.set(_entered.get()[:-1])

    def _make_way(self, for_numpy: bool) -> None:
        """OpenMP's idle threads would spin on the cores that NumPy's BLAS needs, and slow both severalfold."""
        self._makes_way = for_numpy
        if self._threads:
            self._core.set_threads(1 if for_numpy else self._threads)

    def info(self) -> dict[str, Any]:
        """The device, its hardware, kernels, BLAS, threads and memory."""
        return self._core.describe()

    def profile(self) -> dict[str, Any]:
        """Launches, graph replays, waits, allocations and bytes since the last reset; with timing, seconds by phase."""
        with self._lock:
            return self._core.read_profile()

    def reset_profile(self, timing: bool = False) -> None:
        """Zeroes the profile. Timing replays no graphs, so small GPU problems run slower under it."""
        with self._lock:
            self._core.reset_profile(timing)

    def synchronize(self) -> None:
        """Waits for all queued work."""
        with self._lock:
            self._core.synchronize()

    def trim(self) -> None:
        """Returns the pool's idle memory to the system."""
        with self._lock:
            self._core.trim()


_entered: ContextVar[tuple[Context, ...]] = ContextVar("entered", default=())
_shared: dict[str, Context] = {}
_of_thread = threading.local()


def _kept(contexts: dict[str, Context], name: str) -> Context:
    if name not in contexts:
        made = Context(name)
        contexts[name] = made if name.startswith("cpu:") else contexts.setdefault(made.device, made)
    return contexts[name]


def _context_for(name: str | None, lasting: bool) -> Context:
    """The context of the named device, or for host arrays if there is no name.

    Operators that last live in shared contexts, so that any two can be combined. Work that leaves nothing behind runs
    in its thread's own, so that threads do not wait for each other.
    """
    for context in reversed(_entered.get()):
        if name in (None, context.device, context.device.partition(":")[0]):
            return context
    is_shared = lasting or threading.get_ident() == threading.main_thread().ident
    return _kept(_shared if is_shared else vars(_of_thread), name or "cpu")


os.register_at_fork(before=_core.end_threads)
