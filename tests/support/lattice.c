#include "support/lattice.h"

#include <string.h>

static void destroy_gauge(void *U)
{
    ritz_gauge_destroy(U);
}

static void destroy_dirac(void *D)
{
    ritz_dirac_destroy(D);
}

ritz_gauge *own_gauge(ritz_status status, ritz_gauge **U)
{
    EXPECT_OK(status);
    return own(*U, destroy_gauge);
}

lattice lattice_of(ritz_gauge *U)
{
    lattice l = {.gauge = U};
    memcpy(l.extents, ritz_gauge_describe(U).extents, sizeof l.extents);
    l.volume = l.extents[0] * l.extents[1] * l.extents[2] * l.extents[3];
    l.links = scratch(4 * l.volume, sizeof *l.links);
    EXPECT_OK(ritz_gauge_export(U, &(ritz_links){{l.links}, .type = RITZ_C128}));
    return l;
}

lattice random_lattice(fixture *f, ritz_gauge_options options, double disorder, uint64_t seed)
{
    ritz_gauge *U;
    return lattice_of(own_gauge(ritz_gauge_random(f->ctx, &options, disorder, seed, &U), &U));
}

static int64_t step_of(lattice l, int axis)
{
    return axis ? l.extents[axis - 1] * step_of(l, axis - 1) : 1;
}

int64_t coordinate(lattice l, int64_t site, int axis)
{
    return site / step_of(l, axis) % l.extents[axis];
}

int64_t neighbour(lattice l, int64_t site, int axis, int distance)
{
    const int64_t here = coordinate(l, site, axis), L = l.extents[axis];
    return site + (((here + distance) % L + L) % L - here) * step_of(l, axis);
}

int site_parity(lattice l, int64_t site)
{
    return (int)((coordinate(l, site, 0) + coordinate(l, site, 1) + coordinate(l, site, 2) + coordinate(l, site, 3)) %
                 2);
}

su3 su3_product(su3 a, su3 b)
{
    su3 c = {0};
    for (int i = 0; i < 9; i++)
        for (int k = 0; k < 3; k++) c.at[i / 3][i % 3] += a.at[i / 3][k] * b.at[k][i % 3];
    return c;
}

su3 su3_adjoint(su3 a)
{
    su3 b;
    for (int i = 0; i < 9; i++) b.at[i / 3][i % 3] = conj(a.at[i % 3][i / 3]);
    return b;
}

su3 path_product(lattice l, const su3 *links, int64_t site, const int *steps, int count)
{
    su3 u = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    for (int i = 0; i < count; i++) {
        const int axis = (steps[i] > 0 ? steps[i] : -steps[i]) - 1;
        const int64_t next = neighbour(l, site, axis, steps[i] > 0 ? 1 : -1);
        u = su3_product(u, steps[i] > 0 ? links[4 * site + axis] : su3_adjoint(links[4 * next + axis]));
        site = next;
    }
    return u;
}

/* to += weight u from, for each spin. */
static void add_rotated(number *to, number weight, su3 u, const number *from, int spins)
{
    for (int i = 0; i < 3 * spins; i++)
        for (int k = 0; k < 3; k++) to[i] += weight * u.at[i % 3][k] * from[i - i % 3 + k];
}

transformed randomly_transformed(fixture *f, lattice l)
{
    const ritz_gauge_options options = ritz_gauge_describe(l.gauge);
    const lattice source = random_lattice(f, options, INFINITY, 99);
    su3 *g = scratch(l.volume, sizeof *g), *links = scratch(4 * l.volume, sizeof *links);
    for (int64_t site = 0; site < l.volume; site++) g[site] = source.links[4 * site];
    for (int64_t i = 0; i < 4 * l.volume; i++)
        links[i] = su3_product(su3_product(g[i / 4], l.links[i]), su3_adjoint(g[neighbour(l, i / 4, (int)(i % 4), 1)]));
    ritz_gauge *U;
    return (transformed){
        lattice_of(own_gauge(ritz_gauge_import(f->ctx, &options, &(ritz_links){{links}, .type = RITZ_C128}, &U), &U)),
        g};
}

static int64_t sites_in(matrix x, int spins)
{
    return x.rows * x.cols / 3 / spins;
}

matrix transformed_fields(transformed t, int spins, matrix x)
{
    const matrix y = filled(RITZ_C128, x.rows, x.cols, 0);
    for (int64_t i = 0; i < sites_in(x, spins); i++)
        add_rotated(y.entries + 3 * i * spins, 1, t.g[i % t.after.volume], x.entries + 3 * i * spins, spins);
    return y;
}

ritz_dirac *new_dirac(lattice l, ritz_dirac_parameters p)
{
    ritz_dirac *D;
    EXPECT_OK(ritz_dirac_create(l.gauge, &p, &D));
    return own(D, destroy_dirac);
}

ritz_operator *dirac_operator(ritz_dirac *D, ritz_dirac_form form, ritz_sites sites, ritz_type type)
{
    ritz_operator *A;
    return own_operator(ritz_dirac_operator(D, form, sites, type, &A), &A);
}

static bool includes(lattice l, ritz_sites sites, int64_t site)
{
    return sites == RITZ_ALL_SITES || site_parity(l, site % l.volume) == (sites == RITZ_ODD_SITES);
}

matrix restricted(lattice l, int spins, ritz_sites sites, matrix x)
{
    const matrix y = converted(x.type, x);
    for (int64_t i = 0; i < sites_in(x, spins); i++)
        if (!includes(l, sites, i)) memset(y.entries + 3 * i * spins, 0, (size_t)3 * spins * sizeof(number));
    return y;
}

static int64_t rows_on_all_sites(ritz_field field)
{
    field.sites = RITZ_ALL_SITES;
    return ritz_field_rows(field);
}

matrix random_fields(lattice l, ritz_field field, ritz_type type, int64_t cols)
{
    return restricted(l, field.spins, field.sites, random_matrix(type, rows_on_all_sites(field), cols));
}

/* Between fields on all sites, and those with only the sites of their parity. */
static void copy_included(lattice l, ritz_field field, matrix whole, matrix part, bool to_part)
{
    const size_t bytes = (size_t)3 * field.spins * sizeof(number);
    for (int64_t i = 0, next = 0; i < sites_in(whole, field.spins); i++) {
        if (!includes(l, field.sites, i)) continue;
        number *in_whole = whole.entries + 3 * i * field.spins, *in_part = part.entries + 3 * next++ * field.spins;
        memcpy(to_part ? in_part : in_whole, to_part ? in_whole : in_part, bytes);
    }
}

ritz_block fields_on_device(fixture *f, lattice l, ritz_field field, matrix x)
{
    const matrix part = filled(RITZ_C128, ritz_field_rows(field), x.cols, 0);
    const ritz_block block = new_block(f, f->type, part.rows, part.cols);
    copy_included(l, field, x, part, true);
    EXPECT_OK(ritz_field_import(field, &(ritz_spinors){part.entries, .type = RITZ_C128}, block));
    return block;
}

matrix fields_on_host(lattice l, ritz_field field, ritz_block x)
{
    const matrix part = filled(RITZ_C128, x.rows, x.cols, 0),
                 whole = filled(RITZ_C128, rows_on_all_sites(field), x.cols, 0);
    EXPECT_OK(ritz_field_export(field, x, &(ritz_spinors){part.entries, .type = RITZ_C128}));
    copy_included(l, field, whole, part, false);
    return whole;
}

matrix applied_to_fields(fixture *f, lattice l, ritz_operator *A, ritz_field from, ritz_sites to, matrix x)
{
    const ritz_block in = fields_on_device(f, l, from, x), out = new_block(f, f->type, in.rows, in.cols);
    EXPECT_OK(ritz_apply(A, in, out));
    from.sites = to;
    return fields_on_host(l, from, out);
}

matrix gamma_matrix(int index)
{
    const number upper_right[4][2][2] = {{{0, I}, {I, 0}}, {{0, -1}, {1, 0}}, {{I, 0}, {0, -I}}, {{1, 0}, {0, 1}}};
    const matrix gamma = filled(RITZ_C128, 4, 4, 0);
    for (int i = 0; i < 4; i++) {
        if (index == 4)
            AT(gamma, i, i) = i < 2 ? 1 : -1;
        else
            AT(gamma, 2 + i % 2, i / 2) = conj(AT(gamma, i / 2, 2 + i % 2) = upper_right[index][i / 2][i % 2]);
    }
    return gamma;
}

matrix times_spin_matrix(matrix gamma, matrix x)
{
    const matrix y = filled(RITZ_C128, x.rows, x.cols, 0);
    for (int64_t i = 0; i < x.rows * x.cols; i++)
        for (int64_t s = 0; s < 4; s++) y.entries[i] += AT(gamma, i / 3 % 4, s) * x.entries[i - i % 12 + 3 * s + i % 3];
    return y;
}

matrix plain_shift(lattice l, int spins, int axis, int way, double boundary, matrix x)
{
    const matrix y = filled(RITZ_C128, x.rows, x.cols, 0);
    for (int64_t site = 0; site < l.volume; site++) {
        const su3 u = path_product(l, l.links, site, &(int){way * (axis + 1)}, 1);
        const int64_t from = neighbour(l, site, axis, way);
        const double sign = axis == 3 && (from - site) * way < 0 ? boundary : 1;
        for (int64_t first = 0; first < sites_in(x, spins); first += l.volume)
            add_rotated(y.entries + 3 * (first + site) * spins, sign, u, x.entries + 3 * (first + from) * spins, spins);
    }
    return y;
}

matrix plain_wilson_hop(lattice l, double boundary, matrix x)
{
    matrix sum = filled(RITZ_C128, x.rows, x.cols, 0);
    for (int axis = 0; axis < 4; axis++)
        for (int way = -1; way <= 1; way += 2) {
            const matrix projector = combination(1, identity(RITZ_C128, 4), -way, gamma_matrix(axis));
            sum = combination(1, sum, 1, times_spin_matrix(projector, plain_shift(l, 4, axis, way, boundary, x)));
        }
    return sum;
}

/* (Q - Q') / 8 times x, for the plane of these two steps. */
static matrix times_field_strength(lattice l, int mu, int nu, matrix x)
{
    const int leaves[4][4] = {{mu, nu, -mu, -nu}, {nu, -mu, -nu, mu}, {-mu, -nu, mu, nu}, {-nu, mu, nu, -mu}};
    const matrix y = filled(RITZ_C128, x.rows, x.cols, 0);
    for (int64_t site = 0; site < l.volume; site++)
        for (int leaf = 0; leaf < 4; leaf++) {
            const su3 loop = path_product(l, l.links, site, leaves[leaf], 4), back = su3_adjoint(loop);
            for (int64_t i = 12 * site; i < x.rows * x.cols; i += 12 * l.volume) {
                add_rotated(y.entries + i, 0.125, loop, x.entries + i, 4);
                add_rotated(y.entries + i, -0.125, back, x.entries + i, 4);
            }
        }
    return y;
}

matrix plain_wilson_site_term(lattice l, ritz_dirac_parameters p, matrix x)
{
    matrix y = converted(RITZ_C128, x);
    for (int mu = 0; p.csw != 0 && mu < 4; mu++)
        for (int nu = mu + 1; nu < 4; nu++) {
            const matrix plane = product(gamma_matrix(mu), gamma_matrix(nu));
            y = combination(1, y, -p.kappa * p.csw,
                            times_spin_matrix(plane, times_field_strength(l, mu + 1, nu + 1, x)));
        }
    const matrix chiral = times_spin_matrix(gamma_matrix(4), x);
    const int64_t of_flavour = 12 * l.volume;
    for (int64_t i = 0; i < x.rows * x.cols; i++) {
        const bool is_lower = p.action == RITZ_DOUBLET && i / of_flavour % 2;
        y.entries[i] += 2 * I * p.kappa * p.mu * (is_lower ? -1 : 1) * chiral.entries[i];
        if (p.action == RITZ_DOUBLET)
            y.entries[i] -= 2 * p.kappa * p.epsilon * x.entries[is_lower ? i - of_flavour : i + of_flavour];
    }
    return y;
}

static double tolerance_for(const fixture *f, matrix expected)
{
    return 200 * f->eps * fmax(1, largest_difference(expected, scaled(0, expected)));
}

#define EXPECT_FIELDS(f, found, expected) EXPECT_CLOSE(found, expected, tolerance_for(f, expected))

static ritz_sites other_sites(ritz_sites sites)
{
    return sites == RITZ_ALL_SITES ? sites : sites == RITZ_EVEN_SITES ? RITZ_ODD_SITES : RITZ_EVEN_SITES;
}

static ritz_operator *adjoint_of(ritz_operator *A)
{
    ritz_operator *B;
    return own_operator(ritz_operator_adjoint(A, &B), &B);
}

/* y'(A x) = (A'y)'x */
static void expect_adjoint(fixture *f, ritz_operator *A)
{
    const int64_t n = ritz_operator_describe(A).rows;
    const matrix x = random_matrix(f->type, n, 2), y = random_matrix(f->type, n, 2), Ax = applied(f, A, x, 0);
    EXPECT_CLOSE(product(adjoint(y), Ax), product(adjoint(applied(f, adjoint_of(A), y, 1)), x),
                 100 * f->eps * norm(Ax));
}

/* With b = M x, the Schur complement takes x to the reduced b, and the rest of x follows from its own parity. Neither
 * needs an inverse on the host. */
static void expect_even_odd(fixture *f, lattice l, ritz_dirac *D, plain_action plain, ritz_dirac_parameters p,
                            ritz_sites sites, matrix x, matrix b)
{
    const ritz_field whole = ritz_dirac_field(D, RITZ_ALL_SITES), part = ritz_dirac_field(D, sites);
    const ritz_block on_device = fields_on_device(f, l, whole, b), reduced = fields_on_device(f, l, part, b);
    const ritz_block completed = fields_on_device(f, l, whole, restricted(l, part.spins, sites, x));
    EXPECT_OK(ritz_dirac_reduce(D, sites, on_device, reduced));
    EXPECT_OK(ritz_dirac_complete(D, sites, on_device, completed));
    EXPECT_FIELDS(f, fields_on_host(l, whole, completed), x);

    ritz_operator *schur = dirac_operator(D, RITZ_DIRAC_MATRIX, sites, f->type);
    const matrix expected = fields_on_host(l, part, reduced);
    const matrix symmetric =
        applied_to_fields(f, l, dirac_operator(D, RITZ_DIRAC_SYMMETRIC, sites, f->type), part, sites, x);
    EXPECT_FIELDS(f, applied_to_fields(f, l, schur, part, sites, x), expected);
    EXPECT_FIELDS(f, plain.site_term(l, p, symmetric), expected);
}

static void expect_normal(fixture *f, lattice l, ritz_dirac *D, bool is_staggered, ritz_sites sites, matrix x)
{
    const ritz_field part = ritz_dirac_field(D, sites),
                     of_matrix = ritz_dirac_field(D, is_staggered ? RITZ_ALL_SITES : sites);
    ritz_operator *M = dirac_operator(D, RITZ_DIRAC_MATRIX, of_matrix.sites, f->type);
    x = restricted(l, part.spins, sites, x);
    const matrix expected = applied_to_fields(f, l, product_of(adjoint_of(M), M), of_matrix, of_matrix.sites, x);
    EXPECT_FIELDS(f, applied_to_fields(f, l, dirac_operator(D, RITZ_DIRAC_NORMAL, sites, f->type), part, sites, x),
                  expected);
}

void expect_forms_follow(fixture *f, lattice l, ritz_dirac_parameters p, plain_action plain)
{
    ritz_dirac *D = new_dirac(l, p);
    const ritz_field whole = ritz_dirac_field(D, RITZ_ALL_SITES);
    const matrix x = random_fields(l, whole, f->type, 2), Hx = plain.hop(l, p, x);
    const matrix Mx = combination(1, plain.site_term(l, p, x), -plain.kappa, Hx);
    ritz_operator *M = dirac_operator(D, RITZ_DIRAC_MATRIX, RITZ_ALL_SITES, f->type);
    EXPECT_FIELDS(f, applied_to_fields(f, l, M, whole, RITZ_ALL_SITES, x), Mx);

    for (ritz_sites sites = RITZ_ALL_SITES; sites <= RITZ_ODD_SITES; sites++) {
        const size_t mark = ownership_mark();
        ritz_operator *H = dirac_operator(D, RITZ_DIRAC_HOPPING, sites, f->type);
        EXPECT_FIELDS(f, applied_to_fields(f, l, H, ritz_dirac_field(D, other_sites(sites)), sites, x),
                      restricted(l, whole.spins, sites, Hx));
        if (sites != RITZ_ALL_SITES) expect_even_odd(f, l, D, plain, p, sites, x, Mx);
        for (ritz_dirac_form form = RITZ_DIRAC_MATRIX; form < RITZ_DIRAC_NORMAL; form++)
            if (form != RITZ_DIRAC_SYMMETRIC || sites != RITZ_ALL_SITES)
                expect_adjoint(f, dirac_operator(D, form, sites, f->type));
        expect_normal(f, l, D, p.action == RITZ_STAGGERED || p.action == RITZ_HISQ, sites, x);
        release_since(mark);
    }
}

void expect_gauge_covariant(fixture *f, lattice l, ritz_dirac_parameters p)
{
    const transformed t = randomly_transformed(f, l);
    ritz_dirac *before = new_dirac(l, p), *after = new_dirac(t.after, p);
    const ritz_field field = ritz_dirac_field(before, RITZ_ALL_SITES);
    const matrix x = random_fields(l, field, f->type, 2);
    ritz_operator *M = dirac_operator(before, RITZ_DIRAC_MATRIX, RITZ_ALL_SITES, f->type);
    const matrix expected = transformed_fields(t, field.spins, applied_to_fields(f, l, M, field, RITZ_ALL_SITES, x));
    M = dirac_operator(after, RITZ_DIRAC_MATRIX, RITZ_ALL_SITES, f->type);
    EXPECT_FIELDS(f, applied_to_fields(f, l, M, field, RITZ_ALL_SITES, transformed_fields(t, field.spins, x)),
                  expected);
}

void expect_columns_independent(fixture *f, ritz_operator *A, int64_t cols)
{
    const matrix x = random_matrix(f->type, ritz_operator_describe(A).cols, cols), together = applied(f, A, x, 0);
    for (int64_t j = 0; j < cols; j++)
        EXPECT(same_bits(applied(f, A, columns_of(x, j, 1), 1), columns_of(together, j, 1)));
}

int64_t launches_to_apply(fixture *f, ritz_operator *A, int64_t cols)
{
    const int64_t n = ritz_operator_describe(A).rows;
    const ritz_block x = new_block(f, f->type, n, cols), y = new_block(f, f->type, n, cols);
    ritz_profile_reset(f->ctx, false);
    EXPECT_OK(ritz_apply(A, x, y));
    return ritz_profile_read(f->ctx).launches;
}
