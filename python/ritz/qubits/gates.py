"""What registers and circuits share. The named gates and channels are in the extension, for speed."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ritz import _core
from ritz._kinds import as_array
from ritz.errors import InvalidArgument
from ritz.qubits._bits import Bits, Qubits, bits_from, real_from
from ritz.qubits.parameters import Parameter

if TYPE_CHECKING:
    from typing_extensions import Self

Angle = float | Parameter


def on_host(given: object) -> NDArray[np.complex128]:
    kind, array = as_array(given)
    return np.require(kind.to_host(array), complex, ["C", "A"])


def _wrong_shape(name: str, array: NDArray[Any], qubits: list[int], wanted: object) -> InvalidArgument:
    return InvalidArgument(f"{name}: the shape is {array.shape}, but on the qubits {qubits} must be {wanted}")


class Gates(_core.Gates):
    """The gates and noise channels of a `Register` or a `Circuit`, with Qiskit's names, arguments and matrices.

    Each returns the register or circuit. A list in place of a single qubit makes a gate for each entry. Any gate takes
    `controls`, and acts where those and its own are all 1, or else have the bits of `ctrl_state`, its own first.
    """

    def cu(
        self,
        theta: Angle,
        phi: Angle,
        lam: Angle,
        gamma: Angle,
        control_qubit: int,
        target_qubit: int,
        *,
        controls: Qubits | None = None,
        ctrl_state: Bits | None = None,
    ) -> "Self":
        """Controlled exp(i gamma) U."""
        every = [control_qubit, *self._listed("cu", () if controls is None else controls)[0]]
        state = None if ctrl_state is None else bits_from("cu", ctrl_state, len(every))
        self._listed("cu", [*every, target_qubit])  # the second gate must not fail after the first
        if not np.isfinite(self._linear(gamma)).all():
            raise InvalidArgument(f"cu: gamma is {gamma}, but must be finite")
        self.u(theta, phi, lam, target_qubit, controls=every, ctrl_state=state)
        return self.global_phase(gamma, controls=every, ctrl_state=state)

    def unitary(
        self, matrix: ArrayLike, qubits: Qubits, *, controls: Qubits | None = None, ctrl_state: Bits | None = None
    ) -> "Self":
        """A unitary matrix, whose indices have the first of these qubits as their lowest bit."""
        array, listed = on_host(matrix), self._listed("unitary", qubits)[0]
        if array.shape != (wanted := (1 << len(listed),) * 2):
            raise _wrong_shape("unitary", array, listed, wanted)
        return self._unitary(array, listed, controls=controls, ctrl_state=ctrl_state)

    def diagonal(
        self, entries: ArrayLike, qubits: Qubits, *, controls: Qubits | None = None, ctrl_state: Bits | None = None
    ) -> "Self":
        """A diagonal unitary, by its entries, in the order of `unitary`."""
        array, listed = on_host(entries), self._listed("diagonal", qubits)[0]
        if array.shape != (wanted := (1 << len(listed),)):
            raise _wrong_shape("diagonal", array, listed, wanted)
        return self._diagonal(array, listed, controls=controls, ctrl_state=ctrl_state)

    def kraus(self, operators: ArrayLike, qubits: Qubits) -> "Self":
        """The channel that takes rho to the sum of K rho K† over these matrices, in the order of `unitary`."""
        array, listed = on_host(operators), self._listed("kraus", qubits)[0]
        side = 1 << len(listed)
        if array.shape[1:] != (side, side):
            raise _wrong_shape("kraus", array, listed, f"(count, {side}, {side})")
        return self._kraus(array, listed)

    def barrier(self, *qubits: Qubits) -> "Self":
        """Does nothing, so that code written for Qiskit runs."""
        return self

    def _linear(self, angle: object) -> tuple[float, float, int]:
        """The offset, factor and parameter of an angle."""
        if isinstance(angle, Parameter):
            raise InvalidArgument(f"{angle.name} is a parameter of a circuit, and serves only there")
        return real_from("an angle", angle), 0, 0
