/* Random gauge fields, their plaquettes, and links and quark fields to and from the caller's orders. */
#include "support/lattice.h"

#include <string.h>

/* They fold along four, two and no axes on a CPU. */
static const ritz_gauge_options lattices[] = {
    {.extents = {8, 4, 4, 4}}, {.extents = {4, 2, 10, 4}, 18}, {.extents = {2, 6, 2, 2}, 12}};

static number trace(su3 u)
{
    return u.at[0][0] + u.at[1][1] + u.at[2][2];
}

static number determinant(su3 u)
{
    number sum = 0;
    for (int c = 0; c < 3; c++)
        sum += u.at[0][c] * (u.at[1][(c + 1) % 3] * u.at[2][(c + 2) % 3] - u.at[1][(c + 2) % 3] * u.at[2][(c + 1) % 3]);
    return sum;
}

static ritz_plaquette plaquette_of(lattice l)
{
    ritz_plaquette means;
    EXPECT_OK(ritz_gauge_plaquette(l.gauge, &means));
    return means;
}

static ritz_gauge *imported(fixture *f, ritz_gauge_options options, ritz_links links)
{
    ritz_gauge *U;
    return own_gauge(ritz_gauge_import(f->ctx, &options, &links, &U), &U);
}

static void random_links_are_special_unitary(fixture *f)
{
    const double disorders[] = {0, 1e-300, 0.1, 1, 1e300, INFINITY};
    for (int64_t k = 0; k < COUNT(disorders); k++) {
        label("disorder %g", disorders[k]);
        const lattice l = random_lattice(f, lattices[k % COUNT(lattices)], disorders[k], k);
        for (int64_t i = 0; i < 4 * l.volume; i++) {
            su3 one = su3_product(l.links[i], su3_adjoint(l.links[i]));
            EXPECT_CLOSE(((matrix){RITZ_C128, 3, 3, one.at[0]}), identity(RITZ_C128, 3), 10 * f->eps);
            EXPECT_AT_MOST(cabs(determinant(l.links[i]) - 1), 10 * f->eps);
            if (disorders[k] == 0) EXPECT(trace(l.links[i]) == 3);
        }
    }
}

/* Under Haar measure on SU(3), tr U has the mean 0, |tr U|^2 the mean 1, and (tr U)^3 the mean 1. */
static void infinite_disorder_is_uniform_in_the_group(fixture *f)
{
    const lattice l = random_lattice(f, (ritz_gauge_options){.extents = {8, 8, 8, 8}}, INFINITY, 1);
    const double count = 4 * (double)l.volume, error = 1 / sqrt(count);
    number moments[3] = {0};
    for (int64_t i = 0; i < 4 * l.volume; i++) {
        const number t = trace(l.links[i]);
        moments[0] += t / count;
        moments[1] += t * conj(t) / count;
        moments[2] += t * t * t / count;
    }
    EXPECT_AT_MOST(cabs(moments[0]), 4 * error);
    EXPECT_AT_MOST(cabs(moments[1] - 1), 4 * error);
    EXPECT_AT_MOST(cabs(moments[2] - 1), 10 * error);
    EXPECT_AT_MOST(fabs(plaquette_of(l).plaquette), error);
}

static void a_seed_gives_one_field_on_every_device(fixture *f)
{
    const matrix first = links_of(random_lattice(f, lattices[0], 0.3, 5));
    EXPECT(same_bits(first, links_of(random_lattice(f, lattices[0], 0.3, 5))));
    EXPECT_AT_MOST(0.1, largest_difference(first, links_of(random_lattice(f, lattices[0], 0.3, 6))));
    EXPECT_AT_MOST(0.1, largest_difference(first, links_of(random_lattice(f, lattices[0], 0.3, 5 + (1ULL << 32)))));
    switch_context(f, (ritz_context_options){.device = "cpu:reference"});
    EXPECT_CLOSE(first, links_of(random_lattice(f, lattices[0], 0.3, 5)), 1000 * f->eps);
}

static void the_plaquette_follows_its_definition_and_is_gauge_invariant(fixture *f)
{
    for (int64_t k = 0; k < COUNT(lattices); k++) {
        const lattice l = random_lattice(f, lattices[k], 0.3, 2);
        double loops[2] = {0}, links = 0;
        for (int64_t site = 0; site < l.volume; site++)
            for (int nu = 1; nu <= 4; nu++) {
                links += creal(trace(l.links[4 * site + nu - 1])) / (12 * (double)l.volume);
                for (int mu = 1; mu < nu; mu++)
                    loops[nu == 4] += creal(trace(path_product(l, l.links, site, (int[]){mu, nu, -mu, -nu}, 4))) /
                                      (9 * (double)l.volume);
            }
        const ritz_plaquette means = plaquette_of(l);
        EXPECT_AT_MOST(fabs(means.spatial - loops[0]) + fabs(means.temporal - loops[1]), 100 * f->eps);
        EXPECT_AT_MOST(fabs(means.plaquette - (loops[0] + loops[1]) / 2), 100 * f->eps);
        EXPECT_AT_MOST(fabs(means.link_trace - links), 100 * f->eps);
        EXPECT_AT_MOST(fabs(plaquette_of(randomly_transformed(f, l).after).plaquette - means.plaquette), 100 * f->eps);
    }
}

/* QDP's four arrays are the columns; the other orders run on through all four. */
static matrix links_in_order(lattice l, ritz_type type, ritz_link_order order, bool antiperiodic)
{
    const matrix theirs = filled(type, 9 * l.volume, 4, 0);
    for (int64_t i = 0; i < 36 * l.volume; i++) {
        const int64_t site = i / 36, axis = i / 9 % 4, row = i / 3 % 3, col = i % 3;
        const int64_t place = order == RITZ_LINKS_NATURAL ? site : (site_parity(l, site) * l.volume + site) / 2;
        const int64_t link = order == RITZ_LINKS_QDP ? axis * l.volume + place : 4 * place + axis;
        const bool is_negated = antiperiodic && axis == 3 && coordinate(l, site, 3) == l.extents[3] - 1;
        theirs.entries[9 * link + (order == RITZ_LINKS_CPS ? 3 * col + row : 3 * row + col)] =
            rounded(type, (is_negated ? -1 : 1) * l.links[i / 9].at[row][col]);
    }
    return theirs;
}

static ritz_links links_at(char *data, matrix shape, ritz_link_order order, bool antiperiodic)
{
    ritz_links links = {{data}, shape.type, order, antiperiodic};
    for (int axis = 1; order == RITZ_LINKS_QDP && axis < 4; axis++)
        links.data[axis] = data + axis * shape.rows * ritz_type_size(shape.type);
    return links;
}

static void links_pass_in_every_order(fixture *f)
{
    for (int variant = 0; variant < 16; variant++) {
        const ritz_link_order order = variant % 4;
        const bool antiperiodic = variant & 4, on_device = variant & 8;
        label("order %d, antiperiodic %d, on the device %d", order, antiperiodic, on_device);
        const ritz_gauge_options options = lattices[variant % COUNT(lattices)];
        const lattice l = random_lattice(f, options, 0.5, 3);
        const matrix theirs = links_in_order(l, f->type, order, antiperiodic);

        void *given = on_device ? upload(f, theirs).data : packed(theirs);
        const lattice back = lattice_of(imported(f, options, links_at(given, theirs, order, antiperiodic)));
        EXPECT_CLOSE(links_of(back), links_of(l), 4 * f->eps);

        const ritz_block block = new_block(f, f->type, theirs.rows, 4);
        void *host = packed(filled(f->type, theirs.rows, 4, NAN));
        const ritz_links room = links_at(on_device ? block.data : host, theirs, order, antiperiodic);
        EXPECT_OK(ritz_gauge_export(l.gauge, &room));
        EXPECT_CLOSE(on_device ? download(f, block) : unpacked(f->type, theirs.rows, 4, host), theirs, 0);
    }
}

static void a_link_keeps_12_reals_only_if_that_loses_nothing(fixture *f)
{
    const lattice l = random_lattice(f, lattices[0], 0.5, 4);
    const matrix theirs = links_in_order(l, f->type, RITZ_LINKS_NATURAL, false);
    const ritz_links links = {{packed(theirs)}, .type = f->type};
    EXPECT_EQUAL(ritz_gauge_describe(imported(f, lattices[0], links)).reals, f->type == RITZ_C128 ? 12 : 18);

    const matrix signed_links = links_in_order(l, f->type, RITZ_LINKS_NATURAL, true);
    const lattice kept = lattice_of(imported(f, lattices[0], (ritz_links){{packed(signed_links)}, .type = f->type}));
    EXPECT_EQUAL(ritz_gauge_describe(kept.gauge).reals, 18);
    EXPECT_CLOSE(links_of(kept), ((matrix){f->type, 36 * l.volume, 1, signed_links.entries}), 0);
}

static void expect_no_field(fixture *f, ritz_gauge_options options, ritz_links links, ritz_status status,
                            const char *cause)
{
    label("%s", cause);
    const size_t before = ritz_profile_read(f->ctx).memory_in_use;
    ritz_gauge *U = (ritz_gauge *)f;
    EXPECT_STATUS(ritz_gauge_import(f->ctx, &options, &links, &U), status);
    EXPECT(!U && strstr(ritz_message(f->ctx), cause));
    EXPECT_EQUAL(ritz_profile_read(f->ctx).memory_in_use, before);
}

static void bad_links_are_refused_with_the_cause(fixture *f)
{
    const ritz_gauge_options good = lattices[2];
    const lattice l = random_lattice(f, good, 0.5, 5);
    const ritz_links links = {{l.links}, .type = RITZ_C128};
    const ritz_status invalid = RITZ_INVALID_ARGUMENT;
    expect_no_field(f, (ritz_gauge_options){.extents = {2, 3, 2, 2}}, links, invalid, "even");
    expect_no_field(f, (ritz_gauge_options){.extents = {2, -2, 2, 2}}, links, invalid, "positive");
    expect_no_field(f, (ritz_gauge_options){0}, links, invalid, "positive");
    expect_no_field(f, (ritz_gauge_options){.extents = {1L << 32, 1L << 32, 2, 2}}, links, invalid, "at most");
    expect_no_field(f, (ritz_gauge_options){.extents = {2, 6, 2, 2}, 8}, links, invalid, "12 or 18");
    expect_no_field(f, good, (ritz_links){{l.links}, .type = RITZ_F64}, invalid, "c128 or c64");
    expect_no_field(f, good, (ritz_links){{l.links}, RITZ_C128, (ritz_link_order)4, false}, invalid, "order");
    expect_no_field(f, good, (ritz_links){{l.links}, RITZ_C128, RITZ_LINKS_QDP, false}, invalid, "array 1");
    expect_no_field(f, good, (ritz_links){{l.links}, RITZ_C128, RITZ_LINKS_NATURAL, true}, invalid, "boundary signs");
    for (int e = 0; e < 9; e++) {
        number *spoiled = &l.links[17].at[e / 3][e % 3], old = *spoiled;
        *spoiled = e % 2 ? INFINITY : NAN;
        expect_no_field(f, good, links, RITZ_NOT_FINITE, "NaN or Inf");
        *spoiled = old;
    }

    ritz_gauge *U;
    EXPECT_REFUSED(ritz_gauge_random(f->ctx, &good, -1, 0, &U));
    EXPECT_REFUSED(ritz_gauge_random(f->ctx, &good, NAN, 0, &U));
    EXPECT_REFUSED(ritz_gauge_random(f->ctx, NULL, 0, 0, &U));
    EXPECT_REFUSED(ritz_gauge_random(f->ctx, &good, 0, 0, NULL));
    EXPECT_REFUSED(ritz_gauge_import(f->ctx, &good, NULL, &U));
    EXPECT_REFUSED(ritz_gauge_export(l.gauge, NULL));
    EXPECT_REFUSED(ritz_gauge_export(l.gauge, &(ritz_links){.type = RITZ_C128}));
    EXPECT_REFUSED(ritz_gauge_plaquette(l.gauge, NULL));
    EXPECT(ritz_gauge_random(NULL, &good, 0, 0, &U) == invalid && !U);
    EXPECT(ritz_gauge_export(NULL, &links) == invalid && ritz_gauge_plaquette(NULL, &(ritz_plaquette){0}) == invalid);
}

/* From fields on all sites in natural order. */
static matrix fields_in_order(lattice l, ritz_field field, ritz_spinors order, matrix x)
{
    const matrix theirs = filled(order.type, ritz_field_rows(field), x.cols, 0);
    const int64_t components = 3L * field.spins, slices = x.rows / components / l.volume;
    for (int64_t i = 0; i < x.rows; i++) {
        const int64_t site = i / components % l.volume, slice = i / components / l.volume,
                      parity = site_parity(l, site);
        if (field.sites != RITZ_ALL_SITES && parity != (field.sites == RITZ_ODD_SITES)) continue;
        const int64_t layer = field.sites == RITZ_ALL_SITES ? parity * slices + slice : slice;
        const bool is_split = order.even_odd || field.sites != RITZ_ALL_SITES;
        const int64_t place = is_split ? (layer * l.volume + site) / 2 : slice * l.volume + site;
        const int64_t within = order.colour_outside_spin ? i % 3 * field.spins + i % components / 3 : i % components;
        for (int64_t j = 0; j < x.cols; j++) AT(theirs, place * components + within, j) = AT(x, i, j);
    }
    return theirs;
}

static void expect_order_agrees(fixture *f, lattice l, ritz_field field, ritz_spinors order, bool on_device)
{
    const matrix x = random_fields(l, field, RITZ_C64, 2), theirs = fields_in_order(l, field, order, x);
    const double rounding = order.type == RITZ_C64 ? 0x1p-21 : 4 * f->eps;
    const window w = upload_window(f, filled(f->type, theirs.rows, 2, NAN), 3);
    order.data = on_device ? upload(f, theirs).data : packed(theirs);
    EXPECT_OK(ritz_field_import(field, &order, w.view));
    EXPECT_CLOSE(download_window(f, w), download(f, fields_on_device(f, l, field, x)), 0);

    const ritz_block block = new_block(f, order.type, theirs.rows, 2);
    order.data = on_device ? block.data : packed(filled(order.type, theirs.rows, 2, NAN));
    EXPECT_OK(ritz_field_export(field, w.view, &order));
    EXPECT_CLOSE(on_device ? download(f, block) : unpacked(order.type, theirs.rows, 2, order.data), theirs, rounding);
}

static void fields_pass_in_every_order(fixture *f)
{
    for (int64_t k = 1; k < COUNT(lattices); k++) {
        const lattice l = random_lattice(f, lattices[k], 0, 0);
        for (int variant = 0; variant < 96; variant++) {
            label("lattice %" PRId64 ", variant %d", k, variant);
            const size_t mark = ownership_mark();
            const ritz_field field = {l.gauge, variant & 1 ? 1 : 4, k == 1 ? 0 : 3, variant / 32};
            const ritz_spinors order = {.type = variant & 2 ? RITZ_C64 : RITZ_C128,
                                        .even_odd = variant & 4,
                                        .colour_outside_spin = variant & 8};
            expect_order_agrees(f, l, field, order, variant & 16);
            release_since(mark);
        }
    }
}

static void a_field_on_all_sites_is_its_even_half_and_then_its_odd_half(fixture *f)
{
    const lattice l = random_lattice(f, lattices[1], 0, 0);
    ritz_field field = {l.gauge, 4, 2, RITZ_ALL_SITES};
    const matrix x = random_fields(l, field, f->type, 2);
    const ritz_block whole = fields_on_device(f, l, field, x);
    for (int odd = 0; odd < 2; odd++) {
        field.sites = odd ? RITZ_ODD_SITES : RITZ_EVEN_SITES;
        EXPECT_CLOSE(fields_on_host(l, field, ritz_rows(whole, odd * whole.rows / 2, whole.rows / 2)),
                     restricted(l, 4, field.sites, x), 4 * f->eps);
    }
}

/* The table of docs/lattice.md. The index 4 is for gamma_5. */
static matrix stated_gamma(ritz_gamma_basis basis, int index)
{
    const number blocks[5][2][2] = {{{0, I}, {I, 0}},
                                    {{0, 1}, {-1, 0}},
                                    {{I, 0}, {0, -I}},
                                    {{1, 0}, {0, 1}},
                                    {{1, 0}, {0, 1}}}; /* i sigma, and 1 */
    const int signs[][5] = {
        [RITZ_DEGRAND_ROSSI] = {1, -1, 1, 1, 1}, [RITZ_UKQCD] = {1, 1, 1, 1, 1}, [RITZ_CHIRAL] = {-1, -1, -1, -1, -1}};
    const bool is_diagonal = index == (basis == RITZ_UKQCD ? 3 : 4);
    const matrix gamma = filled(RITZ_C128, 4, 4, 0);
    for (int i = 0; i < 4; i++) {
        if (is_diagonal)
            AT(gamma, i, i) = i < 2 ? 1 : -1;
        else
            AT(gamma, 2 + i % 2, i / 2) = conj(AT(gamma, i / 2, 2 + i % 2) = blocks[index][i / 2][i % 2]);
    }
    return scaled(signs[basis][index], gamma);
}

static void twisted_mass_has_the_stated_gamma_matrices_in_each_basis(fixture *f)
{
    const ritz_dirac_parameters p = {.kappa = 0.13, .mu = 0.7};
    const lattice l = random_lattice(f, lattices[1], 0.5, 6);
    ritz_dirac *D = new_dirac(l, p);
    const ritz_field field = ritz_dirac_field(D, RITZ_ALL_SITES);
    const matrix x = random_fields(l, field, f->type, 1), found = filled(RITZ_C128, x.rows, 1, 0);
    const ritz_block in = new_block(f, f->type, x.rows, 1), out = new_block(f, f->type, x.rows, 1);
    for (ritz_gamma_basis basis = RITZ_DEGRAND_ROSSI; basis <= RITZ_CHIRAL; basis++) {
        label("basis %d", basis);
        matrix expected = combination(1, x, 2 * I * p.kappa * p.mu, times_spin_matrix(stated_gamma(basis, 4), x));
        for (int hop = 0; hop < 8; hop++) {
            const int axis = hop / 2, way = hop % 2 ? 1 : -1;
            const matrix projector = combination(1, identity(RITZ_C128, 4), -way, stated_gamma(basis, axis));
            expected =
                combination(1, expected, -p.kappa, times_spin_matrix(projector, plain_shift(l, 4, axis, way, -1, x)));
        }
        EXPECT_OK(ritz_field_import(field, &(ritz_spinors){x.entries, RITZ_C128, .basis = basis}, in));
        EXPECT_OK(ritz_apply(dirac_operator(D, RITZ_DIRAC_MATRIX, RITZ_ALL_SITES, f->type), in, out));
        EXPECT_OK(ritz_field_export(field, out, &(ritz_spinors){found.entries, RITZ_C128, .basis = basis}));
        EXPECT_CLOSE(found, expected, 50 * f->eps);
    }
}

static void bad_fields_are_refused(fixture *f)
{
    ritz_gauge *U = random_lattice(f, lattices[2], 0, 0).gauge;
    const ritz_field good = {.gauge = U, .spins = 4};
    const ritz_block x = new_block(f, f->type, ritz_field_rows(good), 2);
    const ritz_spinors theirs = {packed(filled(f->type, x.rows, 2, 0)), .type = f->type};
    const ritz_field bad[] = {
        {.gauge = U}, {U, .spins = 2}, {U, 4, .slices = -1}, {U, 4, .slices = 1 << 20}, {U, 4, 1, (ritz_sites)3}};
    for (int64_t i = 0; i < COUNT(bad); i++) {
        label("field %" PRId64, i);
        EXPECT_EQUAL(ritz_field_rows(bad[i]), 0);
        EXPECT_REFUSED(ritz_field_import(bad[i], &theirs, x));
    }
    EXPECT_REFUSED(ritz_field_import(good, &theirs, ritz_rows(x, 0, x.rows / 2)));
    EXPECT_REFUSED(ritz_field_import(good, &theirs, new_block(f, ritz_type_real(f->type), x.rows, 2)));
    EXPECT_REFUSED(ritz_field_import(good, NULL, x));
    EXPECT_REFUSED(ritz_field_export(good, x, &(ritz_spinors){.type = f->type}));
    EXPECT_REFUSED(ritz_field_export(good, x, &(ritz_spinors){theirs.data, .type = RITZ_F64}));
    EXPECT_REFUSED(ritz_field_export(good, x, &(ritz_spinors){theirs.data, f->type, .basis = (ritz_gamma_basis)3}));
    EXPECT_REFUSED(ritz_field_export(good, x, &(ritz_spinors){x.data, .type = f->type}));
    EXPECT(ritz_field_import((ritz_field){.spins = 4}, &theirs, x) == RITZ_INVALID_ARGUMENT);
    EXPECT_OK(ritz_field_import(good, &theirs, ritz_columns(x, 0, 0)));
    EXPECT_OK(ritz_field_import(good, &theirs, x));
}

/* Fills the columns from host fields, and reads them back. */
static ritz_status exchange_fields(ritz_context *ctx, ritz_gauge *U, void *host)
{
    const ritz_field field = {.gauge = U, .spins = 4};
    const ritz_spinors theirs = {host, .type = RITZ_C128};
    ritz_block x;
    ritz_status status = ritz_block_create(ctx, RITZ_C128, ritz_field_rows(field), 3, &x);
    if (status != RITZ_OK) return status;
    status = ritz_field_import(field, &theirs, x);
    if (status == RITZ_OK) status = ritz_field_export(field, x, &theirs);
    ritz_block_destroy(ctx, x);
    return status;
}

/* As the cap grows, the calls run out at a later request, and must unwind from every one of them. */
static void memory_runs_out_cleanly_wherever_it_ends(fixture *f)
{
    const lattice l = random_lattice(f, lattices[0], 0.5, 7);
    const ritz_links links = {{l.links}, .type = RITZ_C128},
                     room = {{scratch(4 * l.volume, sizeof(su3))}, .type = RITZ_C128};
    for (int imports = 0; imports < 2; imports++) {
        ritz_status status = RITZ_OUT_OF_MEMORY;
        int refusals = 0;
        for (size_t cap = 200000; status != RITZ_OK; cap += cap / 4) {
            label("imports %d, cap %zu", imports, cap);
            switch_context(f, (ritz_context_options){.max_memory = cap});
            const size_t before = ritz_profile_read(f->ctx).memory_in_use;
            ritz_gauge *U;
            status = imports ? ritz_gauge_import(f->ctx, &lattices[0], &links, &U)
                             : ritz_gauge_random(f->ctx, &lattices[0], 0.5, 7, &U);
            EXPECT((status == RITZ_OK) == (U != NULL));
            if (status == RITZ_OK) status = ritz_gauge_export(U, &room);
            if (status == RITZ_OK) status = exchange_fields(f->ctx, U, room.data[0]);
            if (status != RITZ_OK) EXPECT_STATUS(status, RITZ_OUT_OF_MEMORY);
            refusals += status != RITZ_OK;
            ritz_gauge_destroy(U);
            EXPECT_EQUAL(ritz_profile_read(f->ctx).memory_in_use, before);
        }
        EXPECT_AT_MOST(2, refusals);
        EXPECT_CLOSE(((matrix){RITZ_C128, 36 * l.volume, 1, room.data[0]}), links_of(l), 10 * f->eps);
    }
}

int main(void)
{
    const test tests[] = {
        TEST(random_links_are_special_unitary, ONE_TYPE),
        TEST(infinite_disorder_is_uniform_in_the_group, ONE_TYPE),
        TEST(a_seed_gives_one_field_on_every_device, ONE_TYPE),
        TEST(the_plaquette_follows_its_definition_and_is_gauge_invariant, ONE_TYPE),
        TEST(links_pass_in_every_order, COMPLEX_TYPES),
        TEST(a_link_keeps_12_reals_only_if_that_loses_nothing, COMPLEX_TYPES),
        TEST(bad_links_are_refused_with_the_cause, ONE_TYPE),
        TEST(fields_pass_in_every_order, COMPLEX_TYPES),
        TEST(a_field_on_all_sites_is_its_even_half_and_then_its_odd_half, COMPLEX_TYPES),
        TEST(twisted_mass_has_the_stated_gamma_matrices_in_each_basis, COMPLEX_TYPES),
        TEST(bad_fields_are_refused, COMPLEX_TYPES),
        TEST(memory_runs_out_cleanly_wherever_it_ends, ONE_TYPE),
    };
    return run_suite(EVERY_BACK_END, tests, COUNT(tests));
}
