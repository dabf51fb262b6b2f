/* ritz eigs: a few eigenpairs of a matrix. */
#include "commands.h"
#include "files.h"
#include "options.h"
#include "progress.h"
#include "report.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct request {
    const char *matrix, *mass, *start, *output;
    int64_t k;
    int which;
    ritz_eigsolve_options options;
} request;

enum { UNSAID = -1 };

static const choice ends[] = {{"smallest", RITZ_SMALLEST},
                              {"largest", RITZ_LARGEST},
                              {"smallest-magnitude", RITZ_SMALLEST_MAGNITUDE},
                              {"largest-magnitude", RITZ_LARGEST_MAGNITUDE},
                              {"smallest-real", RITZ_SMALLEST_REAL},
                              {"largest-real", RITZ_LARGEST_REAL},
                              {"smallest-imaginary", RITZ_SMALLEST_IMAGINARY},
                              {"largest-imaginary", RITZ_LARGEST_IMAGINARY},
                              {"smallest-imag", RITZ_SMALLEST_IMAGINARY},
                              {"largest-imag", RITZ_LARGEST_IMAGINARY},
                              {0}};

static bool read_request(job *j, int argc, const char **argv, request *r)
{
    ritz_eigsolve_options *o = &r->options;
    const option options[] = {
        {"count", 'k', COUNT, &r->k, "N", .help = "how many eigenvalues (default 1)"},
        {"which", 0, CHOICE, &r->which, "END",
         "smallest (default) or largest, alone or with -magnitude, -real or -imaginary", ends},
        {"near", 0, NUMBER, &o->target, "SIGMA", .help = "instead, the values nearest to SIGMA, such as 0 or 1-2i"},
        {"mass-matrix", 0, TEXT, &r->mass, "FILE", .help = "solve A x = lambda B x, for this positive definite B"},
        {"output", 'o', TEXT, &r->output, "FILE", .help = "save the eigenvectors, as .npy or Matrix Market"},
        EIGSOLVE_OPTIONS(o),
        {"start", 0, TEXT, &r->start, "FILE", .help = "the start vector (default random)"},
        {"seed", 0, SEED, &o->seed, "N", .help = "the seed of the random vectors (default 0)"},
        {0}};
    if (!read_computing_options(j, argc, argv, options, &r->matrix)) return false;
    const bool near = !isnan(o->target.re);
    if (near && r->which != UNSAID) refuse(j, "--near and --which exclude each other");
    if (!near) o->target.re = 0;
    o->which = near ? RITZ_NEAREST : r->which == UNSAID ? RITZ_SMALLEST : r->which;
    return alive(j);
}

/* One more pair than asked for keeps a conjugate pair whole. */
static ritz_eigenpairs make_room(job *j, const request *r, ritz_operator_info a)
{
    const bool has_conjugates = !a.hermitian && !ritz_type_is_complex(a.type);
    ritz_eigenpairs pairs = {.room = has_conjugates && r->k < a.rows ? r->k + 1 : r->k};
    pairs.values = allocate(j, pairs.room, sizeof *pairs.values);
    pairs.residuals = allocate(j, pairs.room, sizeof *pairs.residuals);
    const bool complex_mass = ritz_type_is_complex(ritz_operator_describe(r->options.mass).type);
    if (r->output || r->mass)
        pairs.vectors =
            create_block(j, a.hermitian && !complex_mass ? a.type : ritz_type_complex(a.type), a.rows, pairs.room);
    return pairs;
}

static void find_pairs(job *j, const request *r, ritz_operator *A, ritz_eigenpairs *pairs)
{
    progress_line line = start_progress();
    ritz_eigsolve_options options = r->options;

    options.monitor = line.monitor;
    options.monitor_user = &line;
    begin_solver(j);
    end_solver(j, r->matrix, ritz_eigsolve(A, r->k, pairs, &options, &j->report));
    erase_progress(&line);
}

static void add_pairs(job *j, const request *r, ritz_operator_info a, const ritz_eigenpairs *pairs)
{
    json_t *values = json_array();
    for (int64_t i = 0; i < pairs->count; i++) {
        json_t *re = number_json(pairs->values[i].re);
        json_array_append_new(values, a.hermitian ? re : json_pack("[oo]", re, number_json(pairs->values[i].im)));
    }
    add_result(j, "values", values);
    add_result(j, "residuals", numbers_json(pairs->residuals, pairs->count));
    add_result(j, "which",
               json_string(r->options.which == RITZ_NEAREST ? "nearest" : choice_name(ends, r->options.which)));
    add_result(j, "hermitian", json_boolean(a.hermitian));
    add_result(j, "rows", json_integer(a.rows));
}

static void print_pairs(const request *r, const ritz_operator *A, const ritz_eigenpairs *pairs)
{
    const ritz_operator_info a = ritz_operator_describe(A);
    const int decimals = ritz_type_real(a.type) == RITZ_F32 ? 6 : 14, width = decimals + 8;
    print_matrix_line(r->matrix, A);
    printf("\n%5s  %*s", "", width, a.hermitian ? "eigenvalue" : "real part");
    if (!a.hermitian) printf("  %*s", width, "imaginary part");
    printf("  %9s\n", "residual");
    for (int64_t i = 0; i < pairs->count; i++) {
        printf("%5" PRId64 "  %*.*e", i + 1, width, decimals, pairs->values[i].re);
        if (!a.hermitian) printf("  %*.*e", width, decimals, pairs->values[i].im);
        printf("  %9.2e\n", pairs->residuals[i]);
    }
}

/* A residual is in the units of lambda B, so it is compared with |lambda| |Bx| / |x|. */
static void check_magnitudes(job *j, ritz_operator *B, const ritz_eigenpairs *pairs)
{
    const ritz_block x = ritz_columns(pairs->vectors, 0, pairs->count);
    double *norms = allocate(j, 2 * pairs->count, sizeof *norms);
    if (B && alive(j)) {
        const ritz_block bx = create_block(j, x.type, x.rows, x.cols);
        if (alive(j) && check(j, ritz_apply(B, x, bx)) && check(j, ritz_norms(j->ctx, bx, norms)))
            check(j, ritz_norms(j->ctx, x, norms + x.cols));
    }
    for (int64_t i = 0; i < pairs->count && alive(j); i++)
        mind_rounding(j, hypot(pairs->values[i].re, pairs->values[i].im) * (B ? norms[i] / norms[x.cols + i] : 1),
                      pairs->residuals[i]);
    free(norms);
}

static void answer(job *j, request *r, ritz_operator *A)
{
    const ritz_operator_info a = ritz_operator_describe(A);
    if (r->k > a.rows)
        refuse(j, "%s: -k is %" PRId64 ", but the matrix has only %" PRId64 " eigenvalues", r->matrix, r->k, a.rows);
    if (r->start)
        r->options.start =
            upload_columns(j, r->start, read_columns(j, r->start, "the start vector", a.rows, 1), a.type);
    ritz_eigenpairs pairs = make_room(j, r, a);
    if (alive(j)) find_pairs(j, r, A, &pairs);
    if (j->solved) {
        if (r->output && pairs.count > 0) save_block(j, r->output, ritz_columns(pairs.vectors, 0, pairs.count));
        check_magnitudes(j, r->options.mass, &pairs);
        if (j->json)
            add_pairs(j, r, a, &pairs);
        else
            print_pairs(r, A, &pairs);
    }
    free(pairs.values);
    free(pairs.residuals);
}

void run_eigs(job *j, int argc, const char **argv)
{
    request r = {.k = 1, .which = UNSAID, .options.target.re = NAN};
    if (!read_request(j, argc, argv, &r)) return;
    check_output(j, r.output, (const char *[]){r.matrix, r.mass, r.start}, 3);
    open_device(j, r.matrix);
    ritz_operator *A = load_square_operator(j, r.matrix);
    if (r.mass) r.options.mass = load_square_operator(j, r.mass);
    if (A && alive(j)) answer(j, &r, A);
    ritz_operator_destroy(r.options.mass);
    ritz_operator_destroy(A);
}
