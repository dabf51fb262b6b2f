/* ritz propagator: the quark propagator from a point source, and its pion correlator. */
#include "actions.h"
#include "commands.h"
#include "progress.h"
#include "report.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct request {
    dirac_request dirac;
    int method, inner_precision;
    ritz_dirac_solve_options options;
} request;

static bool read_request(job *j, int argc, const char **argv, request *r)
{
    static const choice methods[] = {{"auto", RITZ_DIRAC_AUTO},         {"cg", RITZ_DIRAC_CG},
                                     {"block-cg", RITZ_DIRAC_BLOCK_CG}, {"bicgstab", RITZ_DIRAC_BICGSTAB},
                                     {"gmres", RITZ_DIRAC_GMRES},       {0}};
    static const choice precisions[] = {{"auto", RITZ_INNER_AUTO},
                                        {"full", RITZ_INNER_FULL},
                                        {"single", RITZ_INNER_SINGLE},
                                        {"half", RITZ_INNER_HALF},
                                        {0}};
    ritz_dirac_solve_options *o = &r->options;
    const option options[] = {
        {"rtol", 0, TOLERANCE, &o->rtol, "X",
         .help = "stop at |b - Mx| <= X |b| (default 1e-10; single 1e-5); also --tol"},
        {"tol", 0, TOLERANCE, .value = &o->rtol},
        {"max-iterations", 0, COUNT, &o->max_iterations, "N", .help = "the most for each source (default 100000)"},
        {"method", 0, CHOICE, &r->method, "NAME", "auto (default), cg, block-cg, bicgstab or gmres", methods},
        {"inner-precision", 0, CHOICE, &r->inner_precision, "NAME",
         "of the iterations: auto (default), full, single or half", precisions},
        {"max-rhs", 0, COUNT, &j->max_rhs, "N", .help = "the most sources to solve for at once"},
        {0}};
    if (!read_dirac_options(j, argc, argv, options, &r->dirac)) return false;
    o->method = r->method;
    o->inner_precision = r->inner_precision;
    return true;
}

static void solve(job *j, request *r, ritz_dirac *D, const ritz_propagator *propagator)
{
    progress_line line = start_progress();
    ritz_dirac_solve_options options = r->options;
    options.monitor = line.monitor;
    options.monitor_user = &line;
    begin_solver(j);
    end_solver(j, r->dirac.input.path, ritz_point_propagator(D, propagator, &options, &j->report));
    erase_progress(&line);
}

static void add_correlators(job *j, const double *pion, int64_t times, bool is_doublet)
{
    add_result(j, "pion", numbers_json(pion, times));
    if (is_doublet) {
        add_result(j, "doublet_11", numbers_json(pion, times));
        add_result(j, "doublet_21", numbers_json(pion + times, times));
    }
    add_result(j, "batches", json_integer(j->report.batches));
}

static void print_correlators(const job *j, const double *pion, int64_t times, bool is_doublet)
{
    const int decimals = j->precision == RITZ_F32 ? 5 : 10, width = decimals + 7;
    printf("\n%5s  %*s", "t", width, is_doublet ? "doublet_11" : "pion");
    if (is_doublet) printf("  %*s", width, "doublet_21");
    for (int64_t t = 0; t < times; t++) {
        printf("\n%5" PRId64 "  %*.*e", t, width, decimals, pion[t]);
        if (is_doublet) printf("  %*.*e", width, decimals, pion[times + t]);
    }
    printf("\n\nlargest true residual %.2e\n", j->report.residual);
}

static void answer(job *j, request *r, ritz_dirac *D)
{
    const ritz_field field = ritz_quark_field(D);
    const int64_t times = ritz_gauge_describe(field.gauge).extents[3];
    ritz_array array =
        field.spins > 1 ? (ritz_array){.axes = 2, .shape = {field.spins, 3}} : (ritz_array){.axes = 1, .shape = {3}};
    ritz_propagator propagator = {.single = j->precision == RITZ_F32,
                                  .pion = allocate(j, field.slices * times, sizeof(double))};
    if (r->dirac.output) propagator.G = room_for_fields(j, field, &array);
    if (alive(j)) solve(j, r, D, &propagator);
    if (j->solved) {
        if (r->dirac.output) check(j, ritz_array_write(j->ctx, r->dirac.output, &array));
        describe_dirac(j, &r->dirac, D);
        if (j->json)
            add_correlators(j, propagator.pion, times, field.slices > 1);
        else
            print_correlators(j, propagator.pion, times, field.slices > 1);
    }
    free(propagator.G.data);
    free(propagator.pion);
}

void run_propagator(job *j, int argc, const char **argv)
{
    request r = {0};
    if (!read_request(j, argc, argv, &r)) return;
    ritz_dirac *D = load_dirac(j, &r.dirac, 1);
    if (D) answer(j, &r, D);
    ritz_dirac_destroy(D);
}
