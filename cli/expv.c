/* ritz expv: exp(tA) v, or a phi-function, for one time or many. */
#include "commands.h"
#include "files.h"
#include "options.h"
#include "progress.h"
#include "report.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_ENTRIES_SHOWN = 4096 };

typedef struct request {
    const char *matrix, *vector, *output;
    json_t *times;
    ritz_exponentiate_options options;
} request;

typedef struct evolution {
    ritz_operator *A;
    ritz_complex *times;
    int64_t count;
    ritz_block v, y;
    ritz_column_report *columns;
    double *norms;
} evolution;

static bool read_request(job *j, int argc, const char **argv, request *r)
{
    ritz_exponentiate_options *o = &r->options;
    const char *phi = "0";
    const option options[] = {
        {"time", 't', NUMBERS, r->times, "T",
         .help = "such as 2, -0.5, -i or 0.1-2i; several with commas, or repeated"},
        {"vector", 0, TEXT, &r->vector, "FILE", .help = "the vectors v, one a column (default all ones)"},
        {"phi", 0, TEXT, &phi, "P", .help = "apply phi_P(tA) in place of exp(tA), which is phi_0"},
        {"output", 'o', TEXT, &r->output, "FILE",
         .help = "save the results, time after time, as .npy or Matrix Market"},
        {"rtol", 0, TOLERANCE, &o->rtol, "X", .help = "the error allowed, relative to each result; also --tol"},
        {"tol", 0, TOLERANCE, .value = &o->rtol},
        {"max-iterations", 0, COUNT, &o->max_iterations, "N", .help = "the most Krylov steps"},
        {"basis-size", 0, COUNT, &o->basis_size, "N", .help = "the most steps in a substep"},
        {0}};
    if (!read_computing_options(j, argc, argv, options, &r->matrix)) return false;
    if (!json_array_size(r->times)) refuse(j, "expv needs a time, such as -t 1 or -t -2i; see 'ritz expv --help'");
    char *rest;
    const long p = strtol(phi, &rest, 10);
    if (*rest || p < 0 || p > RITZ_MAX_PHI)
        refuse(j, "--phi must be a whole number from 0 to %d, not '%s'", RITZ_MAX_PHI, phi);
    o->phi = (int)p;
    return alive(j);
}

static ritz_block load_vectors(job *j, const char *path, int64_t rows)
{
    if (!path) return all_ones(j, job_type(j, false), rows);
    const ritz_matrix v = read_columns(j, path, "the vector", rows, 0);
    return upload_columns(j, path, v, job_type(j, ritz_type_is_complex(v.type)));
}

static void set_up(job *j, const request *r, evolution *e)
{
    const ritz_operator_info a = ritz_operator_describe(e->A);
    e->v = load_vectors(j, r->vector, a.rows);
    e->count = (int64_t)json_array_size(r->times);
    e->times = allocate(j, e->count, sizeof *e->times);
    bool is_complex = ritz_type_is_complex(a.type) || ritz_type_is_complex(e->v.type);
    for (int64_t i = 0; e->times && i < e->count; i++) {
        json_unpack(json_array_get(r->times, i), "[ff]", &e->times[i].re, &e->times[i].im);
        is_complex |= e->times[i].im != 0;
    }
    e->y = create_block(j, job_type(j, is_complex), a.rows, e->count * e->v.cols);
    e->columns = allocate(j, e->v.cols, sizeof *e->columns);
    e->norms = allocate(j, e->y.cols, sizeof *e->norms);
}

static void evolve(job *j, const request *r, const evolution *e)
{
    progress_line line = start_progress();
    ritz_exponentiate_options options = r->options;
    options.columns = e->columns;
    options.monitor = line.monitor;
    options.monitor_user = &line;
    begin_solver(j);
    ritz_status status = ritz_exponentiate_times(e->A, e->times, e->count, e->v, e->y, &options, &j->report);
    if (status == RITZ_OK) status = ritz_synchronize(j->ctx);
    end_solver(j, r->matrix, status);
    erase_progress(&line);
    j->solved = j->solved && check(j, ritz_norms(j->ctx, e->y, e->norms));
}

static json_t *entry_json(ritz_type type, const void *values, int64_t i)
{
    if (type == RITZ_F64) return number_json(((const double *)values)[i]);
    if (type == RITZ_F32) return number_json(((const float *)values)[i]);
    const ritz_type part = ritz_type_real(type);
    return json_pack("[oo]", entry_json(part, values, 2 * i), entry_json(part, values, 2 * i + 1));
}

static void add_entries(job *j, ritz_block y)
{
    void *values = allocate(j, y.rows * y.cols, ritz_type_size(y.type));
    if (values && check(j, ritz_download(j->ctx, y, values))) {
        json_t *vectors = json_array();
        for (int64_t col = 0; col < y.cols; col++) {
            json_t *entries = json_array();
            for (int64_t i = 0; i < y.rows; i++)
                json_array_append_new(entries, entry_json(y.type, values, i + col * y.rows));
            json_array_append_new(vectors, entries);
        }
        add_result(j, "vectors", vectors);
    }
    free(values);
}

static void add_results(job *j, const request *r, const evolution *e)
{
    json_t *errors = json_array(), *iterations = json_array(), *statuses = json_array();
    for (const ritz_column_report *c = e->columns; c < e->columns + e->v.cols; c++) {
        json_array_append_new(errors, number_json(c->residual));
        json_array_append_new(iterations, json_integer(c->iterations));
        json_array_append_new(statuses, json_string(ending_name(c->status)));
    }
    add_result(j, "times", json_incref(r->times));
    add_result(j, "phi", json_integer(r->options.phi));
    add_result(j, "vector", text_json(r->vector ? r->vector : "ones"));
    add_result(j, "hermitian", json_boolean(ritz_operator_describe(e->A).hermitian));
    add_result(j, "rows", json_integer(e->y.rows));
    add_result(j, "norms", numbers_json(e->norms, e->y.cols));
    add_result(j, "error_estimate", number_json(j->report.residual));
    add_result(j, "column_error_estimates", errors);
    add_result(j, "column_iterations", iterations);
    add_result(j, "column_statuses", statuses);
    if (e->y.rows * e->y.cols <= MOST_ENTRIES_SHOWN) add_entries(j, e->y);
}

static void print_results(const request *r, const evolution *e)
{
    print_matrix_line(r->matrix, e->A);
    if (r->options.phi)
        printf("phi_%d", r->options.phi);
    else
        printf("exp");
    printf("(tA) v, with v %s%s\n", r->vector ? "from " : "", r->vector ? r->vector : "all ones");
    printf("\n%22s  %6s  %22s  %9s  %s\n", "t", "column", "norm", "error", "status");
    for (int64_t i = 0; i < e->y.cols; i++) {
        const ritz_complex t = e->times[i / e->v.cols];
        const ritz_column_report *c = &e->columns[i % e->v.cols];
        char time[64];
        snprintf(time, sizeof time, t.im == 0 ? "%.9g" : "%.9g%+.9gi", t.re, t.im);
        printf("%22s  %6" PRId64 "  %22.15g  %9.2e  %s\n", time, i % e->v.cols, e->norms[i], c->residual,
               ending_name(c->status));
    }
}

static void run_request(job *j, const request *r)
{
    check_output(j, r->output, (const char *[]){r->matrix, r->vector}, 2);
    open_device(j, r->matrix);
    evolution e = {.A = load_square_operator(j, r->matrix)};
    if (!e.A) return;
    set_up(j, r, &e);
    if (alive(j)) evolve(j, r, &e);
    if (j->solved) {
        if (r->output) save_block(j, r->output, e.y);
        if (j->json)
            add_results(j, r, &e);
        else
            print_results(r, &e);
    }
    free(e.norms);
    free(e.columns);
    free(e.times);
    ritz_operator_destroy(e.A);
}

void run_expv(job *j, int argc, const char **argv)
{
    request r = {.times = json_array()};
    if (read_request(j, argc, argv, &r)) run_request(j, &r);
    json_decref(r.times);
}
