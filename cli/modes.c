/* ritz modes: the lowest modes of a Dirac operator. */
#include "actions.h"
#include "commands.h"
#include "progress.h"
#include "report.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct request {
    dirac_request dirac;
    int64_t k;
    ritz_modes_options options;
} request;

static bool read_request(job *j, int argc, const char **argv, request *r)
{
    ritz_eigsolve_options *o = &r->options.solver;
    const option options[] = {
        {"count", 'k', COUNT, &r->k, "N", .help = "how many modes (default 1)"},
        {"even-odd", 0, FLAG, &r->options.even_odd, .help = "those of the Schur complement on the even sites"},
        EIGSOLVE_OPTIONS(o),
        {"seed", 0, SEED, &o->seed, "N", .help = "the seed of the random vectors (default 0)"},
        {0}};
    if (!read_dirac_options(j, argc, argv, options, &r->dirac)) return false;
    r->options.single = j->precision == RITZ_F32;
    return true;
}

static void find_modes(job *j, const request *r, ritz_dirac *D, ritz_eigenpairs *pairs)
{
    progress_line line = start_progress();
    ritz_modes_options options = r->options;
    options.solver.monitor = line.monitor;
    options.solver.monitor_user = &line;
    begin_solver(j);
    end_solver(j, r->dirac.input.path, ritz_dirac_modes(D, r->k, pairs, &options, &j->report));
    erase_progress(&line);
}

static void save_modes(job *j, const char *path, ritz_field field, ritz_block vectors)
{
    ritz_array array = {.axes = 1, .shape = {vectors.cols}};
    const ritz_spinors room = room_for_fields(j, field, &array);
    if (alive(j) && check(j, ritz_field_export(field, vectors, &room)))
        check(j, ritz_array_write(j->ctx, path, &array));
    free(room.data);
}

static void report_modes(job *j, const ritz_eigenpairs *pairs)
{
    const int decimals = j->precision == RITZ_F32 ? 6 : 14, width = decimals + 8;
    json_t *values = json_array();
    if (!j->json) printf("\n%5s  %*s  %9s\n", "", width, "eigenvalue", "residual");
    for (int64_t i = 0; i < pairs->count; i++) {
        const double value = pairs->values[i].re;
        json_array_append_new(values, number_json(value));
        mind_rounding(j, fabs(value), pairs->residuals[i]);
        if (!j->json) printf("%5" PRId64 "  %*.*e  %9.2e\n", i + 1, width, decimals, value, pairs->residuals[i]);
    }
    add_result(j, "values", values);
    add_result(j, "residuals", numbers_json(pairs->residuals, pairs->count));
}

static void answer(job *j, const request *r, ritz_dirac *D)
{
    const ritz_field field = ritz_modes_field(D, &r->options);
    const int64_t rows = ritz_field_rows(field);
    if (r->k > rows)
        refuse(j, "%s: -k is %" PRId64 ", but the operator has only %" PRId64 " modes", r->dirac.input.path, r->k,
               rows);
    ritz_eigenpairs pairs = {.values = allocate(j, r->k, sizeof *pairs.values),
                             .residuals = allocate(j, r->k, sizeof *pairs.residuals)};
    if (r->dirac.output) pairs.vectors = create_block(j, job_type(j, true), rows, r->k);
    if (alive(j)) find_modes(j, r, D, &pairs);
    if (j->solved) {
        if (r->dirac.output && pairs.count > 0)
            save_modes(j, r->dirac.output, field, ritz_columns(pairs.vectors, 0, pairs.count));
        describe_dirac(j, &r->dirac, D);
        report_modes(j, &pairs);
    }
    free(pairs.values);
    free(pairs.residuals);
}

void run_modes(job *j, int argc, const char **argv)
{
    request r = {.dirac.is_massless_if_staggered = true, .k = 1};
    if (!read_request(j, argc, argv, &r)) return;
    ritz_dirac *D = load_dirac(j, &r.dirac, 2 + r.k / 4);
    if (D) answer(j, &r, D);
    ritz_dirac_destroy(D);
}
