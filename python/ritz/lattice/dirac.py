"""Actions on a gauge field, and their operators."""

import operator
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ritz import _core
from ritz._call import Call
from ritz._home import complex_type
from ritz._kinds import Shape
from ritz._layout import Layout
from ritz._options import choice
from ritz._vectors import Vectors
from ritz.errors import InvalidArgument
from ritz.lattice.gauge import Gauge
from ritz.operators import Built, Operator, _wrapped

Action = Literal[
    "wilson", "clover", "twisted-mass", "twisted-clover", "doublet", "staggered", "hisq", "mobius", "laplacian"
]
Axis = Literal["x", "y", "z", "t"]
Basis = Literal["degrand-rossi", "ukqcd", "chiral"]
Form = Literal["matrix", "hopping", "symmetric", "normal"]
Sites = Literal["all", "even", "odd"]
Parity = Literal["even", "odd"]


class _Recipe(NamedTuple):
    code: int
    needs: tuple[str, ...]
    defaults: dict[str, float]


_ACTIONS = {
    "wilson": _Recipe(0, ("kappa",), {}),
    "clover": _Recipe(0, ("kappa", "csw"), {}),
    "twisted-mass": _Recipe(0, ("kappa", "mu"), {}),
    "twisted-clover": _Recipe(0, ("kappa", "csw", "mu"), {}),
    "doublet": _Recipe(1, ("kappa", "mu", "epsilon"), {"csw": 0}),
    "staggered": _Recipe(2, ("mass",), {}),
    "hisq": _Recipe(3, ("mass",), {"naik": 0}),
    "mobius": _Recipe(4, ("mass",), {"m5": -1.8, "b5": 1.5, "c5": 0.5, "ls": 12}),
    "laplacian": _Recipe(5, (), {"mass": 0, "spatial": False, "spins": 1, "slices": 1}),
}
_READERS: dict[str, Callable[[Any], Any]] = {"spatial": bool} | dict.fromkeys(("ls", "spins", "slices"), operator.index)
_BASES = {"degrand-rossi": 0, "ukqcd": 1, "chiral": 2}
_AXES = {"x": 0, "y": 1, "z": 2, "t": 3}
_FORMS = {"matrix": 0, "hopping": 1, "symmetric": 2, "normal": 3}
_PARITIES = {"even": 1, "odd": 2}
SITES = {"all": 0} | _PARITIES


def _parameters_of(action: str, **values: Any) -> dict[str, Any]:
    recipe = _ACTIONS[action]
    given = {name: value for name, value in values.items() if value is not None}
    if missing := [name for name in recipe.needs if name not in given]:
        raise InvalidArgument(f"the {action} action needs {' and '.join(missing)}")
    if foreign := [name for name in given if name not in (*recipe.needs, *recipe.defaults)]:
        raise InvalidArgument(f"the {action} action has no {' and no '.join(foreign)}")
    given = {name: given.get(name, recipe.defaults.get(name)) for name in (*recipe.needs, *recipe.defaults)}
    return {name: _READERS.get(name, float)(value) for name, value in given.items()}


def gamma_matrices(basis: Basis = "degrand-rossi") -> NDArray[np.complex128]:
    """Those for x, y, z and t, and their product in that order, which is gamma_5."""
    signs = ((1, -1, 1, 1), (1, 1, 1, 0), (-1, -1, -1, -1))[choice("basis", basis, _BASES)]
    blocks = np.array([[[0, 1j], [1j, 0]], [[0, 1], [-1, 0]], [[1j, 0], [0, -1j]], [[1, 0], [0, 1]]])
    gammas = np.zeros((5, 4, 4), np.complex128)
    gammas[:4, :2, 2:] = np.reshape(signs, (4, 1, 1)) * blocks
    gammas += gammas.conj().swapaxes(1, 2)
    if not signs[3]:
        gammas[3] = np.diag([1, 1, -1, -1])
    gammas[4] = gammas[0] @ gammas[1] @ gammas[2] @ gammas[3]
    return gammas


def layout_of(U: Gauge, field: _core.Field) -> Layout:
    x, y, z, t = U.extents
    slices, spins = ((count,) if count > 1 else () for count in (field.slices, field.spins))
    return Layout((*slices, t, z, y, x // 2 if field.is_half else x, *spins, 3), stacks=True)


def operator_on(
    U: Gauge, field: _core.Field, dtype: DTypeLike | None, construct: Callable[[str], _core.Operator]
) -> Operator:
    layout = layout_of(U, field)
    with Call(None, [U._home], lasting=True) as call:
        return _wrapped(Built(construct(complex_type(call, dtype)), call, layout, layout))


def fields_in(name: str, value: Any, layout: Layout) -> Vectors:
    """Fields that keep their axes, because what is made of them has others."""
    fields = Vectors(name, value, layout)
    if fields.layout.is_flat:
        raise InvalidArgument(f"{name} is flat, but must have the shape {layout}")
    return fields


class Dirac:
    """An action on a gauge field, M = A - kappa H, with its clover term or its smeared links.

    A quark field is an array [t, z, y, x, spin, colour]. A staggered one has no spin; the doublet's flavour and the
    fifth dimension come first. On one parity the axis x holds the Lx/2 sites of that parity. Several fields lie along
    one more axis in front, or in a list.

    Args:
        gauge: The field, whose device does the work.
        action: With the parameters that it takes: "wilson" (kappa), "clover" (kappa, csw), "twisted-mass" (kappa, mu),
            "twisted-clover" (kappa, csw, mu), "doublet" (kappa, mu, epsilon; csw is optional), "staggered" (mass),
            "hisq" (mass; naik is optional) or "mobius" (mass; m5=-1.8, b5=1.5, c5=0.5 and ls=12 by default).
            "laplacian" is mass² minus the gauge Laplacian, in three dimensions if `spatial`, on fields of 1 or 4
            `spins` and any `slices`. By default it is massless, on one spin.
        periodic_time: Default: quarks are antiperiodic in time.
        basis: Of the spins in all its arrays: "degrand-rossi" (Chroma, MILC, Grid), "ukqcd" or "chiral" (tmLQCD).
    """

    def __init__(
        self,
        gauge: Gauge,
        action: Action = "wilson",
        *,
        kappa: float | None = None,
        csw: float | None = None,
        mu: float | None = None,
        epsilon: float | None = None,
        mass: float | None = None,
        naik: float | None = None,
        m5: float | None = None,
        b5: float | None = None,
        c5: float | None = None,
        ls: int | None = None,
        spatial: bool | None = None,
        spins: int | None = None,
        slices: int | None = None,
        periodic_time: bool = False,
        basis: Basis = "degrand-rossi",
    ) -> None:
        if not isinstance(gauge, Gauge):
            raise TypeError(f"the gauge field must be a ritz.lattice.Gauge, not {type(gauge).__name__}")
        self._gauge, self._periodic_time = gauge, bool(periodic_time)
        self._action = list(_ACTIONS)[choice("action", action, {name: i for i, name in enumerate(_ACTIONS)})]
        self._parameters = _parameters_of(
            self._action, kappa=kappa, csw=csw, mu=mu, epsilon=epsilon, mass=mass, naik=naik, m5=m5, b5=b5, c5=c5,
            ls=ls, spatial=spatial, spins=spins, slices=slices,
        )  # fmt: skip
        code, spin_basis = _ACTIONS[self._action].code, choice("basis", basis, _BASES)
        with Call(None, [gauge._home]):
            self._core = _core.dirac(gauge._core, code, spin_basis, self._periodic_time, **self._parameters)

    @property
    def gauge(self) -> Gauge:
        return self._gauge

    @property
    def action(self) -> str:
        return self._action

    @property
    def parameters(self) -> dict[str, float]:
        return dict(self._parameters)

    def __repr__(self) -> str:
        values = "".join(f", {name} {value:g}" for name, value in self._parameters.items())
        return f"<ritz.lattice.Dirac: {self.action}{values}, on {self.gauge.context.device}>"

    def _layout(self, sites: int) -> Layout:
        return layout_of(self.gauge, self._core.field(sites))

    def _call(self, *fields: Vectors) -> Call:
        return Call(None, [self.gauge._home], fields, is_complex=True)

    def shape(self, sites: Sites = "all") -> Shape:
        """Of one field that it acts on."""
        return self._layout(choice("sites", sites, SITES)).block_shape(1)[1:]

    def operator(self, form: Form = "matrix", sites: Sites = "all", *, dtype: DTypeLike | None = None) -> Operator:
        """An ordinary Operator on fields of `shape(sites)`, with an adjoint, for any of Ritz's solvers.

        Args:
            form: "matrix" is M, and on one parity its Schur complement S = A - kappa² H A⁻¹ H. "hopping" is H, onto
                these sites from the others. "symmetric" is A⁻¹ S. "normal" is the Hermitian M†M or S†S; for a
                staggered action on one parity, that block of M†M.
            sites: "all", "even" or "odd".
            dtype: complex128, the default, or complex64.
        """
        code, where = choice("form", form, _FORMS), choice("sites", sites, SITES)
        return operator_on(self.gauge, self._core.field(where), dtype, lambda t: self._core.operator(code, where, t))

    def covariant_shift(
        self, axis: Axis, *, backward: bool = False, sites: Sites = "all", dtype: DTypeLike | None = None
    ) -> Operator:
        """U_mu(x) psi(x + mu), or backward U_mu(x - mu)† psi(x - mu), on its fields and with its boundary in time.

        On one parity it goes onto these sites from the others. The links are the gauge field's, without smearing or
        staggered phases.
        """
        field, mu = self._core.field(choice("sites", sites, SITES)), choice("axis", axis, _AXES)
        return operator_on(self.gauge, field, dtype, lambda t: field.shift(mu, bool(backward), self._periodic_time, t))

    def kahler_dirac(self, *, dtype: DTypeLike | None = None) -> Operator:
        """For a staggered action, the inverse of the mass and the one-step hops within each block of 2⁴ sites."""
        return operator_on(self.gauge, self._core.field(SITES["all"]), dtype, self._core.kahler_dirac)

    def split(self, x: Any) -> tuple[Any, Any]:
        """The even and the odd half of fields on all sites."""
        whole, half = fields_in("x", x, self._layout(SITES["all"])), self._layout(SITES["even"])
        with self._call(whole) as call:
            (even, to_even), (odd, to_odd) = (call.new(call.kind, whole.buffer_shape(half), call.type) for _ in "eo")
            self._core.split(call.packed(whole, call.type), to_even, to_odd)
        return whole.alike(half, even), whole.alike(half, odd)

    def join(self, even: Any, odd: Any) -> Any:
        """Fields on all sites, from their halves."""
        half, whole = self._layout(SITES["even"]), self._layout(SITES["all"])
        first, second = fields_in("even", even, half), fields_in("odd", odd, half)
        require_same_count(first, "even", second, "odd")
        with self._call(first, second) as call:
            x, target = call.new(call.kind, first.buffer_shape(whole), call.type)
            self._core.join(call.packed(first, call.type), call.packed(second, call.type), target)
        return first.alike(whole, x)

    def reduce(self, b: Any, sites: Parity = "even") -> Any:
        """From b on all sites, the right-hand side of the Schur complement on one parity."""
        where = choice("sites", sites, _PARITIES)
        rhs, half = fields_in("b", b, self._layout(SITES["all"])), self._layout(where)
        with self._call(rhs) as call:
            reduced, target = call.new(call.kind, rhs.buffer_shape(half), call.type)
            self._core.reduce(where, call.packed(rhs, call.type), target)
        return rhs.alike(half, reduced)

    def complete(self, b: Any, half: Any, sites: Parity = "even") -> Any:
        """The solution of M x = b on all sites, from its half on one parity."""
        where, whole = choice("sites", sites, _PARITIES), self._layout(SITES["all"])
        rhs, known = fields_in("b", b, whole), fields_in("half", half, self._layout(where))
        require_same_count(rhs, "b", known, "half")
        with self._call(rhs, known) as call:
            x, target = call.new(call.kind, rhs.buffer_shape(whole), call.type)
            self._core.complete(where, call.packed(rhs, call.type), call.packed(known, call.type), target)
        return rhs.alike(whole, x)


def require_same_count(first: Vectors, name: str, second: Vectors | None, other_name: str) -> None:
    if second and first.count != second.count:
        raise InvalidArgument(f"{name} has {first.count} fields, but {other_name} has {second.count}")
