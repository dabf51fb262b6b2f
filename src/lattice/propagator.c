/* Propagators: solves between quark fields in the normalisation of the mass, a batch of sources at a time. */
#include "lattice/mobius.h"
#include "lattice/quark.h"
#include "lattice/solve.h"

#include <string.h>

static bool has_walls(const ritz_dirac *D)
{
    return D->p.action == RITZ_MOBIUS;
}

static bool open_propagator(dirac_solver *s, ritz_type type, const ritz_dirac_solve_options *options)
{
    return REQUIRE(s->D->ctx, !options || !options->initial_guess, "a propagator takes no initial guess") &&
           open_solver(s, type, options);
}

/* The caller holds this many blocks of quark fields for a batch. */
static int64_t sources_in_a_batch(const dirac_solver *s, int64_t cols, int quark_blocks)
{
    batch_blocks beside = {0};
    for (int i = 0; i < quark_blocks; i++) beside.rows[i] = ritz_field_rows(ritz_quark_field(s->D));
    if (has_walls(s->D)) beside.rows[quark_blocks] = beside.rows[quark_blocks + 1] = s->whole->rows;
    return columns_in_a_batch(s, cols, beside);
}

static void solve_between_walls(dirac_solver *s, ritz_block sources, ritz_block G, int64_t first)
{
    ritz_context *ctx = s->D->ctx;
    const pool_mark scope = pool_open_scope(ctx);
    const ritz_block b = take_block(ctx, G.type, s->whole->rows, G.cols);
    const ritz_block x = take_block(ctx, G.type, s->whole->rows, G.cols);
    if (failed(ctx)) return;
    phase(ctx, "sources");
    source_on_walls(s->D, sources, b);
    solve_columns(s, b, x, first);
    if (failed(ctx)) return;
    quark_from_walls(s->D, x, G);
    pool_close_scope(ctx, scope);
}

/* G but for a factor, which is cheaper to put into a point source than on the solution. */
static void propagate(dirac_solver *s, ritz_block sources, ritz_block G, int64_t first)
{
    (has_walls(s->D) ? solve_between_walls : solve_columns)(s, sources, G, first);
}

static double missing_factor(const ritz_dirac *D)
{
    return has_walls(D) ? 1 : 1 / mass_normalisation(D);
}

ritz_status ritz_propagate(ritz_dirac *D, ritz_block sources, ritz_block G, const ritz_dirac_solve_options *options,
                           ritz_report *report)
{
    if (!D) return end_solve(NULL, (ritz_report){0}, report);
    begin_call(D->ctx, "propagate");
    dirac_solver s = {.D = D};
    if (check_system(ritz_quark_field(D), "sources", &sources, "G", &G) && open_propagator(&s, G.type, options)) {
        const int64_t width = sources_in_a_batch(&s, G.cols, 0);
        for (int64_t first = 0; first < G.cols && !failed(D->ctx); first += width) {
            const int64_t count = min64(width, G.cols - first);
            propagate(&s, ritz_columns(sources, first, count), ritz_columns(G, first, count), first);
        }
        run_epilogue(D->ctx, G, G, G, &(epilogue){.scale = {missing_factor(D), 0}});
        wait_for_device(D->ctx);
    }
    return close_solver(&s, report);
}

static void deliver(ritz_field field, ritz_block G, int64_t first, const ritz_propagator *to)
{
    if (to->pion) add_to_pion(field, G, to->pion);
    if (!to->G.data || failed(field.gauge->ctx)) return;
    ritz_spinors theirs = to->G;
    theirs.data = (char *)theirs.data + (size_t)(first * G.rows) * ritz_type_size(theirs.type);
    succeeded(field.gauge->ctx, ritz_field_export(field, G, &theirs));
}

static void propagate_from_point(dirac_solver *s, const ritz_propagator *p)
{
    ritz_context *ctx = s->D->ctx;
    const ritz_field field = ritz_quark_field(s->D);
    const int64_t rows = ritz_field_rows(field), cols = (int64_t)field.spins * COLOURS;
    const int64_t width = sources_in_a_batch(s, cols, 2);
    const ritz_block sources = take_block(ctx, s->type, rows, width), solutions = take_block(ctx, s->type, rows, width);
    if (p->pion) memset(p->pion, 0, (size_t)pion_length(field) * sizeof *p->pion);
    for (int64_t first = 0; first < cols && !failed(ctx); first += width) {
        const int64_t count = min64(width, cols - first);
        const ritz_block b = ritz_columns(sources, 0, count), G = ritz_columns(solutions, 0, count);
        write_point_sources(field, p->site, p->G.basis, first, missing_factor(s->D), b);
        propagate(s, b, G, first);
        deliver(field, G, first, p);
    }
    wait_for_device(ctx);
}

ritz_status ritz_point_propagator(ritz_dirac *D, const ritz_propagator *p, const ritz_dirac_solve_options *options,
                                  ritz_report *report)
{
    if (!D) return end_solve(NULL, (ritz_report){0}, report);
    ritz_context *ctx = D->ctx;
    begin_call(ctx, "point_propagator");
    dirac_solver s = {.D = D};
    if (REQUIRE(ctx, p, "the propagator is NULL") && check_point(ritz_quark_field(D), p->site, p->G.basis) &&
        (!p->G.data || check_complex(ctx, "G", p->G.type)) &&
        open_propagator(&s, p->single ? RITZ_C64 : RITZ_C128, options))
        propagate_from_point(&s, p);
    return close_solver(&s, report);
}
