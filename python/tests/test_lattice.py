"""ritz.lattice, against operators written with NumPy on the natural axes."""

import gc
import json
import os
from pathlib import Path

import numpy as np
import pytest
from libraries import assert_close, random

import ritz

lattice = pytest.importorskip("ritz.lattice", exc_type=ImportError)

EXTENTS = (4, 2, 6, 4)
SITES = EXTENTS[::-1]
KAPPA, MU = 0.11, 0.3
IS_ODD = np.indices(SITES).sum(axis=0) % 2 == 1
SAMPLES = Path(os.environ.get("RITZ_SHARED", "../shared")).resolve() / "data" / "gauge"
ACTIONS = {
    "wilson": {"kappa": KAPPA},
    "clover": {"kappa": KAPPA, "csw": 1.1},
    "twisted-mass": {"kappa": KAPPA, "mu": MU},
    "twisted-clover": {"kappa": KAPPA, "csw": 1.1, "mu": MU},
    "doublet": {"kappa": KAPPA, "mu": MU, "epsilon": 0.2},
    "staggered": {"mass": 0.4},
    "hisq": {"mass": 0.4, "naik": -0.1},
    "mobius": {"mass": 0.4, "m5": -1.2, "b5": 1.1, "c5": 0.1, "ls": 4},
}


def weak(**options):
    return lattice.weak(EXTENTS, 0.3, seed=1, **options)


@pytest.fixture
def D(device):
    """On a GPU it is given host arrays."""
    return lattice.Dirac(weak(device=device), "twisted-mass", kappa=KAPPA, mu=MU)


def fields(shape, count=None, dtype=complex, seed=0):
    return random(shape if count is None else (count, *shape), dtype, seed)


def plain_shift(links, psi, axis, way, boundary=-1):
    """For psi [..., t, z, y, x, spin, colour]."""
    u = links[..., axis, :, :].copy()
    u[-1] *= boundary if axis == 3 else 1
    if way > 0:
        return np.einsum("tzyxab,...tzyxsb->...tzyxsa", u, np.roll(psi, -1, -3 - axis))
    return np.roll(np.einsum("tzyxba,...tzyxsb->...tzyxsa", u.conj(), psi), 1, -3 - axis)


def plain_matrix(U, psi, basis="degrand-rossi", boundary=-1):
    """Twisted mass."""
    gamma, links = lattice.gamma_matrices(basis), U.links(like=psi)
    hops = [
        (np.eye(4) - way * gamma[axis]) @ plain_shift(links, psi, axis, way, boundary)
        for axis in range(4)
        for way in (1, -1)
    ]
    return psi + 2j * KAPPA * MU * gamma[4] @ psi - KAPPA * sum(hops)


def assert_same(found, expected, tolerance=1e-13):
    assert found.shape == expected.shape
    assert np.linalg.norm(found - expected) <= tolerance * np.linalg.norm(expected)


def test_unit_weak_and_random_fields_have_their_plaquettes(device):
    U = lattice.unit(EXTENTS, device=device)
    assert (U.extents, U.plaquette, U.link_trace, U.file) == (EXTENTS, 1, 1, None)
    assert np.array_equal(U.links(), np.broadcast_to(np.eye(3), (*SITES, 4, 3, 3)))
    assert 0.7 < lattice.weak(EXTENTS, device=device).plaquette < 1
    U = lattice.random(EXTENTS, seed=2, device=device)
    assert abs(U.plaquette) < 0.03 and U.plaquette == pytest.approx((U.spatial_plaquette + U.temporal_plaquette) / 2)
    assert U.context.device.startswith(device) and "4 x 2 x 6 x 4" in repr(U)


@pytest.mark.parametrize("dtype", [np.complex128, np.complex64])
def test_links_pass_in_every_library_and_order(lib, dtype):
    natural = weak(reals=18).links().astype(dtype)
    signed = natural.copy()
    signed[-1, ..., 3, :, :] *= -1
    milc = np.stack([signed[~IS_ODD], signed[IS_ODD]]).reshape(2, *SITES[:3], -1, 4, 3, 3)
    orders = {"natural": signed, "milc": milc, "cps": milc.swapaxes(-1, -2), "qdp": np.moveaxis(milc, 5, 0)}
    for order, links in orders.items():
        U = lattice.Gauge(lib(links), order=order, antiperiodic=True, reals=18)
        assert (U.extents, U.reals, U.context.device) == (EXTENTS, 18, lib.device)
        assert np.array_equal(lib.host(U.links()), natural)
        assert np.array_equal(lib.host(U.links(order, antiperiodic=True, dtype=dtype)), links)
        assert isinstance(U.links(like=natural), np.ndarray)


def test_a_field_goes_through_a_file_which_is_replaced_only_by_force(device, tmp_path):
    U, path = weak(device=device, reals=18), tmp_path / "field.nersc"
    written = U.write(path)
    assert written[:4] == ("nersc", 64, 3, False) and len(written.checksum) == 1
    back = lattice.read(path, reals=18, device=device)
    assert back.file == written and np.array_equal(back.links(), U.links())
    with pytest.raises(ritz.FileError, match="force=True"):
        U.write(path, "milc")
    assert U.write(path, "ildg", bits=32, force=True) == lattice.read(str(path), extents=EXTENTS).file
    path.write_bytes(path.read_bytes()[:-1000])
    with pytest.raises(ritz.FileError, match="too short"):
        lattice.read(path)


@pytest.mark.parametrize("basis", ["degrand-rossi", "ukqcd", "chiral"])
def test_an_operator_acts_on_the_natural_axes_in_its_basis(lib, basis):
    U, periodic = weak(like=lib(np.zeros(1))), basis == "ukqcd"
    D = lattice.Dirac(U, "twisted-mass", kappa=KAPPA, mu=MU, basis=basis, periodic_time=periodic)
    assert D.shape() == (*SITES, 4, 3)
    psi = fields(D.shape(), 3)
    expected = plain_matrix(U, psi, basis, 1 if periodic else -1)
    M = D.operator()
    assert_same(lib.host(M @ lib(psi)), expected)
    assert_same(lib.host(M @ lib(psi[0])), expected[0])
    assert_same(lib.host(M @ lib(psi)[::2]), expected[::2])
    assert_same(lib.host((M @ [lib(psi[0]), lib(psi[1])])[1]), expected[1])
    assert_same(lib.host(M @ lib(psi.reshape(3, -1).T)), expected.reshape(3, -1).T)
    single = lib.host(D.operator(dtype=np.complex64) @ lib(psi.astype(np.complex64)))
    assert single.dtype == np.complex64
    assert_same(single, expected, 1e-6)


@pytest.mark.parametrize("periodic", [False, True])
def test_shifts_and_the_laplacian_follow_their_definitions(periodic, device):
    U = weak(device=device)
    D = lattice.Dirac(U, "laplacian", mass=0.5, spatial=periodic, spins=4, slices=3, periodic_time=periodic)
    psi = fields(D.shape())
    assert psi.shape == (3, *SITES, 4, 3) and lattice.Dirac(U, "laplacian").shape() == (*SITES, 3)
    expected = 0.25 * psi
    for axis, name in enumerate("xyzt"):
        for way in 1, -1:
            shifted = plain_shift(U.links(), psi, axis, way, 1 if periodic else -1)
            assert_same(D.covariant_shift(name, backward=way < 0) @ psi, shifted)
            assert_same(D.covariant_shift(name, backward=way < 0, sites="odd") @ D.split(psi)[0], D.split(shifted)[1])
            expected += 0 if periodic and name == "t" else psi - shifted
    assert_same(D.operator() @ psi, expected)


def test_kahler_dirac_inverts_the_matrix_within_a_block(device):
    D = lattice.Dirac(lattice.weak((4, 4, 4, 4), device=device), "staggered", mass=0.1)
    inside = np.zeros(D.shape())
    inside[2:, :2, 2:, :2] = 1
    psi = inside * fields(D.shape())
    assert_same(D.kahler_dirac() @ (inside * (D.operator() @ psi)), psi)


def test_halves_hold_the_sites_of_their_parity(lib):
    D = lattice.Dirac(weak(device=lib.device), "doublet", **ACTIONS["doublet"])
    psi = fields(D.shape(), 3)
    even, odd = D.split(lib(psi))
    assert D.shape("odd") == (2, *SITES[:3], 2, 4, 3)
    assert_same(lib.host(even), psi[:, :, ~IS_ODD].reshape(3, *D.shape("even")))
    assert_same(lib.host(odd), psi[:, :, IS_ODD].reshape(3, *D.shape("odd")))
    assert_same(lib.host(D.join(even, odd)), psi)
    hopped = D.join(D.operator("hopping", "even") @ odd, D.operator("hopping", "odd") @ even)
    assert_same(lib.host(hopped), D.operator("hopping") @ psi)


@pytest.mark.parametrize("action", ACTIONS)
def test_every_action_is_solved_by_hand_and_at_once(action, device):
    D = lattice.Dirac(weak(device=device), action, **ACTIONS[action])
    assert D.action == action and D.parameters.items() >= ACTIONS[action].items() and action in repr(D)
    b, M, S = fields(D.shape(), 2), D.operator(), D.operator("matrix", "odd")
    result = lattice.solve(D, b)
    assert result.converged == 2 and result.residuals.shape == (2,)
    assert_same(M @ result.x, b, 1e-10)
    half = ritz.linsolve(S.H @ S, S.H @ D.reduce(b, "odd"), method="cg", rtol=1e-11, mixed_precision=True).x
    assert_same(D.complete(b, half, "odd"), result.x, 1e-8)


@pytest.mark.parametrize("method", ["cg", "bicgstab"])
def test_half_precision_reaches_the_tolerance_of_double(D, method):
    A, b = D.operator("normal", "even"), fields(D.shape("even"))
    half = ritz.linsolve(A, b, method=method, rtol=1e-11, half_precision=True).x
    assert np.linalg.norm(b - A @ half) <= 1.01e-11 * np.linalg.norm(b)
    assert not np.array_equal(half, ritz.linsolve(A, b, method=method, rtol=1e-11, mixed_precision=True).x)
    with pytest.raises(ValueError, match="16 bits"):
        ritz.linsolve(np.eye(3), np.ones(3), method=method, half_precision=True)


def test_the_general_solvers_take_a_dirac_operator(lib):
    D = lattice.Dirac(lattice.weak((2, 2, 4, 4), 0.3, like=lib(np.zeros(1))), "staggered", mass=0.4)
    A, shape = D.operator("normal", "even"), D.shape("even")
    dense = (A @ np.eye(A.shape[0])).astype(complex)
    exact, basis = np.linalg.eigh(dense)
    b = fields(shape, 2)
    columns = b.reshape(2, -1).T

    for values, vectors in ritz.eigsolve(A, 3), ritz.lobpcg(A, 3):
        assert_close(lib.host(values), exact[:3])
        rows = lib.host(vectors).reshape(3, -1)
        assert vectors.shape == (3, *shape)
        assert_close(dense @ rows.T, rows.T * exact[:3])
    assert_close(lib.host(ritz.svdsolve(A, 1).values), exact[-1:])
    shifted = lib.host(ritz.linsolve(A, lib(b), shifts=[0, 0.5, 1]).x)
    assert_close(shifted[2], np.linalg.solve(dense + np.eye(len(dense)), columns).T.reshape(b.shape))
    evolved = lib.host(ritz.exponentiate(A, -0.3, lib(b)).y)
    assert_close(evolved, (basis * np.exp(-0.3 * exact) @ basis.conj().T @ columns).T.reshape(b.shape))


def test_a_solver_starts_from_and_shows_fields_in_natural_order(D):
    A, b = D.operator("normal"), fields(D.shape())
    seen = []
    x = ritz.linsolve(A, b, method="cg", rtol=1e-10, monitor=lambda now: seen.append(now.x), monitor_x=True).x
    assert_same(seen[-1], x, 1e-8)
    assert ritz.linsolve(A, b, x, method="cg").iterations == 0
    assert lattice.solve(D, D.operator() @ x, x).iterations == 0


def test_reordering_costs_no_launch_in_an_iteration(device):
    with ritz.Context(device) as context:
        D = lattice.Dirac(weak(), kappa=KAPPA)
    S, b = D.operator("matrix", "even"), fields(D.shape("even"))

    def launches(A, iterations):
        context.reset_profile(timing=True)
        ritz.linsolve(A, b, method="cg", max_iterations=iterations, fixed_budget=True, rtol=1e-15)
        return context.profile()["launches"]

    def each_iteration(A):
        return (launches(A, 16) - launches(A, 8)) / 8

    for A in D.operator("normal", "even"), (S.H @ S).shift(0.1):
        assert each_iteration(A) + 2 <= each_iteration(ritz.block_diagonal(A))  # which has the caller's order


def test_operators_of_different_orders_combine(D):
    M, psi = D.operator(), fields(D.shape())
    weights = 2 + np.arange(psi.size).reshape(psi.shape) / psi.size
    W = ritz.Operator(lambda x: weights * x, like=psi, hermitian=True, device=D.gauge.context)
    chiral = lattice.Dirac(D.gauge, "twisted-mass", kappa=KAPPA, mu=MU, basis="chiral").operator()
    assert_same((M + W) @ psi, M @ psi + weights * psi)
    assert_same((W @ M).H @ psi, M.H @ (weights * psi))
    assert_same((M - 2 * chiral) @ psi, M @ psi - 2 * (chiral @ psi))
    assert_same((ritz.block_diagonal(M, chiral) @ [psi, psi])[1], chiral @ psi)
    assert (D.operator("normal") + W).hermitian

    assert_close(ritz.linsolve(W, psi, preconditioner=D.operator("normal"), method="cg").x, psi / weights)
    assert_close(M @ ritz.linsolve(M, psi, preconditioner=chiral.H, method="bicgstab").x, psi)
    (value,), (vector,) = ritz.eigsolve(D.operator("normal"), 1, "largest", mass=W, inverse=lambda x: x / weights)
    assert_close(M.H @ (M @ vector), value * weights * vector)


@pytest.mark.parametrize("sites", ["even", "all"])
def test_a_block_preconditioner_in_python_gets_all_fields_in_natural_order(lib, sites):
    D = lattice.Dirac(weak(device=lib.device), "clover", **ACTIONS["clover"])
    S, b, shapes = D.operator("matrix", sites), lib(fields(D.shape(), 3)), set()

    def rough_solve(r):
        shapes.add(tuple(r.shape))
        return ritz.linsolve(S, r, method="bicgstab", rtol=1e-4).x

    P = ritz.Operator(rough_solve, like=lib(fields(D.shape(sites))), block=True)
    result = lattice.solve(D, b, preconditioner=P)
    assert_same(D.operator() @ lib.host(result.x), lib.host(b), 1e-10)
    assert result.iterations <= 4 and (3, *D.shape(sites)) in shapes


def test_a_preconditioner_may_be_in_place_bare_or_composed(mutable_lib):
    D = lattice.Dirac(weak(device=mutable_lib.device), kappa=KAPPA)
    S, b = D.operator("matrix", "even"), mutable_lib(fields(D.shape(), 2))

    def in_place(r, out):
        out[...] = 2 * r - S @ r

    plain = lattice.solve(D, b, method="gmres", inner_precision="full").iterations
    P = ritz.Operator(in_place, like=mutable_lib(fields(D.shape("even"))), block=True, inplace=True)
    for preconditioner in P, lambda r: 2 * r - S @ r, (-S).shift(2):
        assert lattice.solve(D, b, preconditioner=preconditioner).iterations < 0.7 * plain


def test_a_propagator_is_its_sources_propagated(lib):
    U = weak(like=lib(np.zeros(1)))
    D, site = lattice.Dirac(U, "twisted-mass", kappa=KAPPA, mu=MU, basis="chiral"), (3, 0, 4, 1)
    sources = lattice.point_sources(D, site)
    expected = np.zeros((12, *D.shape()))
    expected[:, 1, 4, 0, 3] = np.eye(12).reshape(12, 4, 3)
    assert_same(lib.host(sources), expected)
    result = lattice.propagator(D, site)
    G = lib.host(result.G)
    assert_same(plain_matrix(U, G, "chiral"), 2 * KAPPA * expected, 1e-10)
    assert_same(lib.host(lattice.propagate(D, sources).x), G, 1e-9)
    for pion in result.pion, lattice.pion(D, result.G), lattice.propagator(D, site, fields=False).pion:
        assert_same(pion, (abs(G) ** 2).sum(axis=(0, 2, 3, 4, 5, 6)))
    assert_same(lib.host(lattice.propagator(D, site, dtype=np.complex64).G), G, 1e-4)


@pytest.mark.parametrize(
    ("action", "fields_shape", "pion_shape"),
    [("doublet", (12, 2, *SITES, 4, 3), (2, 4)), ("hisq", (3, *SITES, 3), (4,)), ("mobius", (12, *SITES, 4, 3), (4,))],
)
def test_propagators_have_the_axes_of_their_quarks(action, fields_shape, pion_shape, device):
    D = lattice.Dirac(weak(device=device), action, **ACTIONS[action])
    result = lattice.propagator(D, rtol=1e-4)
    assert (result.G.shape, result.pion.shape) == (fields_shape, pion_shape)
    assert_same(lattice.pion(D, result.G), result.pion)


def test_modes_are_eigenpairs_and_deflate(lib):
    D = lattice.Dirac(weak(like=lib(np.zeros(1))), "staggered", mass=0.01)
    values, vectors = lattice.modes(D, 24)
    expected = (lib.host(values) + 4 * 0.01**2).reshape(-1, 1, 1, 1, 1, 1) * lib.host(vectors)
    assert_close(lib.host(D.operator("normal", "even") @ vectors), expected)
    assert lattice.modes(D, 2, vectors=False).vectors is None
    b = lib(fields(D.shape()))
    plain = lattice.solve(D, b, inner_precision="full").iterations
    assert lattice.solve(D, b, deflation=vectors, inner_precision="full").iterations < 0.8 * plain


def test_the_published_field_gives_its_reference_values(device):
    if not SAMPLES.exists():
        pytest.skip("the public gauge fields are not in RITZ_SHARED")
    reference = json.loads((SAMPLES / "reference.json").read_text())["lat.sample.l4448"]
    U = lattice.read(SAMPLES / "lat.sample.l4448", device=device)
    assert U.plaquette == pytest.approx(reference["plaquette"], rel=1e-10)
    pion = lattice.propagator(lattice.Dirac(U, "clover", kappa=0.125, csw=1.5), fields=False).pion
    assert pion == pytest.approx(reference["pion"]["clover"], rel=1e-9)
    lowest = reference["lowest_eigenvalues"]["staggered"][:4]
    assert lattice.modes(lattice.Dirac(U, "staggered", mass=0.05), 4).values == pytest.approx(lowest, 1e-9, 1e-11)


def test_a_solve_that_stops_short_keeps_its_answer(D):
    b = fields(D.shape())
    with pytest.raises(ritz.NotConverged) as stopped:
        lattice.solve(D, b, max_iterations=3)
    result = stopped.value.result
    assert np.linalg.norm(D.operator() @ result.x - b) / np.linalg.norm(b) == pytest.approx(result.residual)
    assert lattice.propagator(D, monitor=lambda now: True).status == "cancelled"
    with pytest.raises(ZeroDivisionError):
        lattice.solve(D, b, preconditioner=lambda r: 1 / 0)
    assert lattice.solve(D, b).status == "ok"


def test_an_operator_outlives_its_action_and_all_memory_comes_back(device):
    context = ritz.Context(device, max_memory="2M")
    before = context.profile()["memory_in_use"]
    D = lattice.Dirac(weak(device=context), "clover", **ACTIONS["clover"])
    psi, M = fields(D.shape()), D.operator()
    expected = M @ psi
    with pytest.raises(ritz.OutOfMemory):
        lattice.solve(D, fields(D.shape(), 40))
    del D
    gc.collect()
    assert np.array_equal(M @ psi, expected)
    del M
    gc.collect()
    assert context.profile()["memory_in_use"] == before


MISTAKES = {
    "even": lambda D, b: lattice.unit((4, 4, 4, 3)),
    "four whole numbers": lambda D, b: lattice.unit((4, 4, 4)),
    "zero or more": lambda D, b: lattice.weak(EXTENTS, -1),
    "must have \\(Lt": lambda D, b: lattice.Gauge(D.gauge.links()[..., :2, :]),
    "must have \\(4, 2": lambda D, b: lattice.Gauge(np.eye(3), order="qdp"),
    "NaN": lambda D, b: lattice.Gauge(D.gauge.links() * np.nan),
    "complex128 or complex64": lambda D, b: D.operator(dtype=float),
    "one of wilson": lambda D, b: lattice.Dirac(D.gauge, "overlap"),
    "needs csw": lambda D, b: lattice.Dirac(D.gauge, "clover", kappa=0.1),
    "kappa is zero": lambda D, b: lattice.Dirac(D.gauge, kappa=0),
    "has no csw": lambda D, b: lattice.Dirac(D.gauge, kappa=0.1, csw=1),
    "staggered": lambda D, b: D.kahler_dirac(),
    "one of x": lambda D, b: D.covariant_shift(4),
    "m5 = -1.8": lambda D, b: lattice.Dirac(D.gauge, "mobius", mass=0.1, m5=1.8),
    "b has the shape": lambda D, b: lattice.solve(D, b.swapaxes(1, 2)),
    "x has the shape": lambda D, b: D.operator("matrix", "odd") @ b,
    "is flat": lambda D, b: D.split(b.ravel()),
    "start has 2": lambda D, b: lattice.solve(D, b, [b, b]),
    "odd has 2": lambda D, b: D.join(D.split(b)[0], D.split([b, b])[1]),
    "deflation has the shape": lambda D, b: lattice.solve(D, b, deflation=b[0]),
    "preconditioner": lambda D, b: lattice.solve(D, b, preconditioner=np.eye(3)),
    "y = 2": lambda D, b: lattice.propagator(D, (0, 2, 0, 0)),
    "'tolerance' is not an option": lambda D, b: lattice.solve(D, b, tolerance=1e-3),
    "double precision": lambda D, b: D.operator(dtype=np.complex64) @ b,
}


@pytest.mark.parametrize("cause", MISTAKES)
def test_mistakes_are_refused_with_the_cause(cause, D):
    with pytest.raises((ValueError, TypeError), match=cause):
        MISTAKES[cause](D, fields(D.shape()))
