"""Gauge fields: made, read and written, and to and from arrays."""

import math
import os
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, Literal, NamedTuple

from numpy.typing import DTypeLike

from ritz import _core
from ritz._call import Call, Device
from ritz._home import Home, complex_type, home_of
from ritz._kinds import Shape, as_array
from ritz._options import choice, encoded_path, four_numbers, seed_from
from ritz._vectors import Vectors
from ritz.context import Context
from ritz.errors import FileError, InvalidArgument

LinkOrder = Literal["natural", "qdp", "milc", "cps"]
Format = Literal["nersc", "ildg", "scidac", "milc"]
_ORDERS = {"natural": 0, "qdp": 1, "milc": 2, "cps": 3}
_FORMATS = {"nersc": 1, "ildg": 2, "scidac": 3, "milc": 4}
_AXES = ("(Lt, Lz, Ly, Lx, 4, 3, 3)", "(4, 2, Lt, Lz, Ly, Lx/2, 3, 3)", *["(2, Lt, Lz, Ly, Lx/2, 4, 3, 3)"] * 2)


class GaugeFile(NamedTuple):
    """What a gauge file holds."""

    format: str
    bits: int
    rows: int
    little_endian: bool
    checksum: tuple[int, ...]
    """One word for NERSC and two for the others; none if the file has no checksum."""


def _described(facts: tuple[str, int, int, bool, list[int]]) -> GaugeFile:
    return GaugeFile(*facts[:4], tuple(facts[4]))


def _shape_of_links(extents: Sequence[int], order: int) -> Shape:
    x, y, z, t = extents
    if order == _ORDERS["natural"]:
        return t, z, y, x, 4, 3, 3
    return (4, 2, t, z, y, x // 2, 3, 3) if order == _ORDERS["qdp"] else (2, t, z, y, x // 2, 4, 3, 3)


def _extents_of_links(shape: Shape, order: int) -> list[int]:
    first, x_step = ((0, 1), (2, 2), (1, 2), (1, 2))[order]
    extents = [extent * step for extent, step in zip(shape[first : first + 4][::-1], (x_step, 1, 1, 1), strict=False)]
    if len(extents) < 4 or shape != _shape_of_links(extents, order):
        raise InvalidArgument(f"the links have the shape {shape}, but in this order must have {_AXES[order]}")
    return extents


class Gauge:
    """An SU(3) gauge field on a device. It never changes. `read`, `unit`, `weak` and `random` make one too.

    Args:
        links: A NumPy, CuPy, PyTorch or JAX array, which is copied. Results come in its kind.
        order: "natural" is [t, z, y, x, direction, row, column], with directions x, y, z, t. QUDA's orders split the
            sites by parity: "qdp" is [direction, parity, t, z, y, x/2, row, column], "milc" is
            [parity, t, z, y, x/2, direction, row, column], and "cps" is that with each link transposed.
        antiperiodic: The time links of the last slice carry a minus sign, as QUDA takes them. It is removed.
        reals: Kept of each link, 12 or 18. Default: 12 if that changes no link by more than rounding.
        device: "cpu", "cuda", "cuda:N", "auto" or a Context. Default: where the links are.
    """

    def __init__(
        self,
        links: Any,
        *,
        order: LinkOrder = "natural",
        antiperiodic: bool = False,
        reals: int | None = None,
        device: Device = None,
    ) -> None:
        code, given = choice("order", order, _ORDERS), Vectors("links", as_array(links)[1], None)
        extents = _extents_of_links(tuple(given.leaves[0][1].shape), code)
        with Call(device, [], [given], is_complex=True, lasting=True) as call:
            array = call.packed(given, call.type)
            self._core = _core.import_gauge(call.context._core, extents, reals or 0, array, code, bool(antiperiodic))
        self._home = Home(call.kind, call.context)

    @property
    def extents(self) -> tuple[int, ...]:
        """Lx, Ly, Lz and Lt."""
        return tuple(self._core.extents)

    @property
    def reals(self) -> int:
        """How many are kept of each link in double precision."""
        return self._core.reals

    @property
    def context(self) -> Context:
        assert self._home.context
        return self._home.context

    @property
    def file(self) -> GaugeFile | None:
        """What was found in the file that it was read from."""
        return _described(facts) if (facts := self._core.file) else None

    @cached_property
    def _means(self) -> tuple[float, float, float, float]:
        with Call(None, [self._home]):
            return self._core.means()

    @property
    def plaquette(self) -> float:
        """The mean of Re tr / 3 over sites and the six planes."""
        return self._means[0]

    @property
    def spatial_plaquette(self) -> float:
        return self._means[1]

    @property
    def temporal_plaquette(self) -> float:
        return self._means[2]

    @property
    def link_trace(self) -> float:
        """The mean of Re tr U / 3."""
        return self._means[3]

    def __repr__(self) -> str:
        return f"<ritz.lattice.Gauge: {' x '.join(map(str, self.extents))}, on {self.context.device}>"

    def links(
        self,
        order: LinkOrder = "natural",
        *,
        antiperiodic: bool = False,
        dtype: DTypeLike | None = None,
        like: Any = None,
    ) -> Any:
        """A new array of the links, as the constructor takes them. `like` is any array of the library wanted."""
        code = choice("order", order, _ORDERS)
        shape = _shape_of_links(self.extents, code)
        with Call(None, [home_of(like), self._home]) as call:
            array, target = call.new(call.kind, (math.prod(shape),), complex_type(call, dtype))
            self._core.export(target, code, bool(antiperiodic))
        return array.reshape(shape)

    def write(
        self,
        path: str | os.PathLike[str],
        format: Format | None = None,
        *,
        bits: int | None = None,
        rows: int = 3,
        force: bool = False,
    ) -> GaugeFile:
        """Saves the field with its checksum. The file appears whole or not at all.

        Args:
            format: Default: by the extension .nersc, .scidac or .milc, and ILDG for any other name.
            bits: 32 or 64. Default: 64, but MILC has only 32.
            rows: 2 leaves out each link's third row, as NERSC allows.
            force: Replaces a file that exists.
        """
        name, code = encoded_path(path), 0 if format is None else choice("format", format, _FORMATS)
        if not force and os.path.isfile(name) and os.path.getsize(name):
            raise FileError(f"{os.fspath(path)}: the file exists; force=True replaces it")
        with Call(None, [self._home]):
            return _described(self._core.write(name, code, bits or 0, rows))


def _made(construct: Callable[[_core.Context], _core.Gauge], like: Any, device: Device) -> Gauge:
    U = Gauge.__new__(Gauge)
    with Call(device, [home_of(like)], lasting=True) as call:
        U._core, U._home = construct(call.context._core), Home(call.kind, call.context)
    return U


def read(
    path: str | os.PathLike[str],
    *,
    extents: Sequence[int] | None = None,
    reals: int | None = None,
    like: Any = None,
    device: Device = None,
) -> Gauge:
    """The field in a NERSC, ILDG, SciDAC or MILC file, which is told by its content. Checksums are verified.

    Args:
        extents: Needed only for a file that does not state them.
        reals: Kept of each link, 12 or 18. Default: 12 if that changes no link by more than rounding.
        like: Any array of the library, and on the device, that results should have. Default: NumPy.
        device: "cpu", "cuda", "cuda:N", "auto" or a Context. Default: where `like` is.
    """
    name, stated = encoded_path(path), [0] * 4 if extents is None else four_numbers("the extents", extents)
    return _made(lambda context: _core.read_gauge(context, stated, reals or 0, name), like, device)


def weak(
    extents: Sequence[int],
    disorder: float = 0.1,
    *,
    seed: int = 0,
    reals: int | None = None,
    like: Any = None,
    device: Device = None,
) -> Gauge:
    """Each link is 1 + disorder G, for G of normal complex numbers, brought into SU(3). Options are as for `read`.

    A link depends only on the seed and on where it lies, not on the device.
    """
    stated, key = four_numbers("the extents", extents), seed_from(seed)
    return _made(lambda context: _core.random_gauge(context, stated, reals or 0, disorder, key), like, device)


def unit(extents: Sequence[int], *, reals: int | None = None, like: Any = None, device: Device = None) -> Gauge:
    """The free field, in which every link is 1. Options are as for `read`."""
    return weak(extents, 0, reals=reals, like=like, device=device)


def random(
    extents: Sequence[int], *, seed: int = 0, reals: int | None = None, like: Any = None, device: Device = None
) -> Gauge:
    """Each link is uniform in SU(3). Options are as for `read`."""
    return weak(extents, math.inf, seed=seed, reals=reals, like=like, device=device)
