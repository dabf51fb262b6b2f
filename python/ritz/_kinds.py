"""What Ritz needs of each array library. A kind is one library on one device.

No library is imported before one of its arrays has been seen.
"""

import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from typing import Any

import numpy as np

from ritz._scalars import NAMES, READ_AS, type_for
from ritz.errors import InvalidArgument

Array = Any
Shape = tuple[int, ...]
Places = tuple[tuple[int, int, Shape], ...]  # where each array of a nest begins and ends in a column


class Kind:
    """NumPy, and the model for the others."""

    name = "NumPy"
    gpu: int | None = None
    device = "cpu"
    has_stream = False  # otherwise its work is complete on export, and Ritz's must be before it sees a result
    xp: Any = np

    def default_type(self) -> str:
        return "d"

    def type_of(self, x: Array) -> str:
        return READ_AS.get(x.dtype.char) or type_for(x.dtype.char, x.dtype)

    def empty(self, shape: Shape, type_: str) -> Array:
        return np.empty(shape, type_)

    def packed_copy(self, x: Array, type_: str) -> Array:
        """In C order."""
        return np.array(x, type_, order="C")

    def split(self, column: Array, places: Places) -> list[Array]:
        return [column[a:b] if len(shape) == 1 else column[a:b].reshape(shape) for a, b, shape in places]

    def export(self, x: Array) -> object:
        """A DLPack capsule, or something that gives one."""
        return x

    def from_dlpack(self, x: object) -> Array:
        return self.xp.from_dlpack(x)

    def to_host(self, x: Array) -> Array:
        return np.asarray(x)

    def from_host(self, x: Array) -> Array:
        return x

    def stream(self) -> tuple[int, Any]:
        """The current cudaStream_t, and the object that keeps it alive."""
        raise NotImplementedError

    def wait(self) -> None:
        """For the current stream."""
        self.stream()[1].synchronize()

    def new_pool(self) -> object:
        raise NotImplementedError

    def on_stream(self, stream: int, pool: object) -> AbstractContextManager[None]:
        """Sends the library's work to a stream, and its allocations to a pool of their own if one is given."""
        raise NotImplementedError


LEGACY_STREAM = 1  # CUDA's own name for the default stream, which array libraries call 0


class CuPy(Kind):
    name = "CuPy"
    has_stream = True

    def __init__(self, gpu: int) -> None:
        self.xp = sys.modules["cupy"]
        self.gpu, self.device = gpu, f"cuda:{gpu}"
        self.dtypes = {letter: np.dtype(letter) for letter in NAMES}
        self.is_only_gpu = self.xp.cuda.runtime.getDeviceCount() == 1

    def empty(self, shape: Shape, type_: str) -> Array:
        if self.is_only_gpu:
            return self.xp.ndarray(shape, self.dtypes[type_])
        with self.xp.cuda.Device(self.gpu):
            return self.xp.ndarray(shape, type_)

    def packed_copy(self, x: Array, type_: str) -> Array:
        with self.xp.cuda.Device(self.gpu):
            return x.astype(type_, order="C")

    def export(self, x: Array) -> object:
        return x.__dlpack__(stream=-1)  # no event is needed, since Ritz works on the current stream

    def to_host(self, x: Array) -> Array:
        return x.get()

    def from_host(self, x: Array) -> Array:
        with self.xp.cuda.Device(self.gpu):
            return self.xp.asarray(x)

    def stream(self) -> tuple[int, Any]:
        current = self.xp.cuda.get_current_stream(self.gpu)
        return current.ptr or LEGACY_STREAM, current

    def new_pool(self) -> object:
        return self.xp.cuda.MemoryPool()

    @contextmanager
    def on_stream(self, stream: int, pool: Any) -> Iterator[None]:
        cuda = self.xp.cuda
        allocator = cuda.using_allocator(pool.malloc if pool else cuda.get_allocator())
        with cuda.Device(self.gpu), cuda.Stream.from_external(_ForeignStream(stream)), allocator:
            yield


class _ForeignStream:
    def __init__(self, stream: int) -> None:
        self.stream = stream

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, self.stream


class Torch(Kind):
    name = "PyTorch"

    def __init__(self, place: Any) -> None:
        if place.type not in ("cpu", "cuda"):
            raise InvalidArgument(f"a tensor is on {place}, but Ritz runs on cpu and cuda")
        torch = self.xp = sys.modules["torch"]
        self.place, self.device = place, "cpu"
        if place.type == "cuda":
            self.gpu, self.device, self.has_stream = place.index, str(place), True
        self.dtypes = {letter: getattr(torch, name) for letter, name in NAMES.items()} | {"q": torch.int64}
        self.letters = {dtype: letter for letter, dtype in self.dtypes.items() if letter in NAMES}

    def type_of(self, x: Array) -> str:
        dtype = x.dtype
        return self.letters.get(dtype) or ("F" if dtype.is_complex else "f" if dtype.is_floating_point else "i")

    def empty(self, shape: Shape, type_: str) -> Array:
        return self.xp.empty(shape, dtype=self.dtypes[type_], device=self.place)

    def packed_copy(self, x: Array, type_: str) -> Array:
        return self.empty(x.shape, type_).copy_(x.detach())

    def export(self, x: Array) -> object:
        """A conjugation or a negation may be only a flag on the tensor, which DLPack does not carry."""
        if x.layout is not self.xp.strided:
            raise InvalidArgument("a vector is a sparse tensor, but must be dense")
        return self.xp.to_dlpack(x.resolve_conj().resolve_neg() if x.is_conj() or x.is_neg() else x)

    def to_host(self, x: Array) -> Array:
        return x.numpy(force=True)

    def from_host(self, x: Array) -> Array:
        return self.xp.from_numpy(np.require(x, requirements=["C", "W"])).to(self.place)

    def stream(self) -> tuple[int, Any]:
        return self.xp._C._cuda_getCurrentRawStream(self.gpu) or LEGACY_STREAM, None  # its streams never end

    def wait(self) -> None:
        self.xp.cuda.current_stream(self.gpu).synchronize()

    def new_pool(self) -> object:
        return self.xp.cuda.MemPool()

    @contextmanager
    def on_stream(self, stream: int, pool: object) -> Iterator[None]:
        cuda = self.xp.cuda
        with cuda.stream(cuda.ExternalStream(stream, self.place)):
            if pool is None:
                yield
                return
            with cuda.use_mem_pool(pool, self.place):
                yield


class Jax(Kind):
    """Its arrays are immutable, so Ritz writes only to one that nobody has seen yet."""

    name = "JAX"

    def __init__(self, place: Any) -> None:
        if place.platform not in ("cpu", "gpu"):
            raise InvalidArgument(f"an array is on {place}, but Ritz runs on cpu and cuda")
        self.jax = sys.modules["jax"]
        self.xp, self.place = self.jax.numpy, place
        # Compiled, these cost a tenth of what they do otherwise.
        here = self.jax.sharding.SingleDeviceSharding(place)
        self._zeros = self.jax.jit(self.xp.zeros, static_argnums=(0, 1), out_shardings=here)
        self._split = self.jax.jit(super().split, static_argnums=1)
        if place.platform == "gpu":
            self.gpu, self.device = place.local_hardware_id, f"cuda:{place.local_hardware_id}"

    def default_type(self) -> str:
        return "d" if self.jax.config.jax_enable_x64 else "f"

    def type_of(self, x: Array) -> str:
        return "f" if x.dtype == self.xp.bfloat16 else super().type_of(x)

    def _dtype(self, type_: str) -> Any:
        if type_ in "dD" and self.default_type() == "f":
            raise InvalidArgument(
                "the problem is in double precision, but JAX is not: "
                "set jax_enable_x64, or give every operand in single precision"
            )
        return np.dtype(type_)

    def empty(self, shape: Shape, type_: str) -> Array:
        return self._zeros(shape, self._dtype(type_))

    def split(self, column: Array, places: Places) -> list[Array]:
        return list(self._split(column, places))

    def packed_copy(self, x: Array, type_: str) -> Array:
        return self.xp.array(x, self._dtype(type_))

    def export(self, x: Array) -> object:
        return x.block_until_ready()

    def from_host(self, x: Array) -> Array:
        return self.jax.device_put(x.astype(self._dtype(x.dtype.char)), self.place)


NUMPY = Kind()
cupy_on = cache(CuPy)
_torch_on = cache(Torch)
_jax_on = cache(Jax)


def kinds_on_stream(gpu: int, stream: int) -> list[Kind]:
    """The libraries in use whose current stream this is."""
    cupy, torch = sys.modules.get("cupy"), sys.modules.get("torch")
    kinds: list[Kind] = [cupy_on(gpu)] if cupy else []
    if torch and torch.cuda.is_initialized():
        kinds.append(_torch_on(torch.device("cuda", gpu)))
    return [kind for kind in kinds if kind.stream()[0] == stream]


def _jax_kind(x: Array) -> Kind:
    if isinstance(x, sys.modules["jax"].core.Tracer):
        raise TypeError("Ritz needs the values of an array, so it cannot run under jax.jit, grad or vmap")
    if len(x.devices()) != 1:
        raise InvalidArgument("a JAX array is sharded, but Ritz runs on one device")
    return _jax_on(x.device)


@cache
def _finder_for(array_type: type) -> Callable[[Array], Kind | None]:
    def is_a(module: str, name: str) -> bool:
        return module in sys.modules and issubclass(array_type, getattr(sys.modules[module], name))

    if array_type is np.ndarray:
        return lambda _: NUMPY
    if is_a("cupy", "ndarray"):
        return lambda x: cupy_on(x.data.device_id if x.size else x.device.id)
    if is_a("torch", "Tensor"):
        return lambda x: _torch_on(x.device)
    if is_a("jax", "Array") or is_a("jax.core", "Tracer"):
        return _jax_kind
    return lambda _: None


def kind_of(x: object) -> Kind | None:
    """None for anything but a plain array of one of the four libraries."""
    return _finder_for(type(x))(x)  # type: ignore[arg-type]


def as_array(x: object) -> tuple[Kind, Array]:
    """Whatever is not such an array is left to NumPy."""
    kind = kind_of(x)
    if kind:
        return kind, x
    if isinstance(x, np.ma.MaskedArray) and np.ma.is_masked(x):
        raise InvalidArgument("an array has masked entries")
    array = np.asarray(x)
    if array.dtype.kind not in "biufc":
        raise TypeError(f"expected an array of numbers, but got {type(x).__name__}")
    return NUMPY, array
