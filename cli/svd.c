/* ritz svd: a few singular triplets of a matrix. */
#include "commands.h"
#include "files.h"
#include "options.h"
#include "progress.h"
#include "report.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct request {
    const char *matrix, *left, *right;
    int64_t k;
    int smallest;
    ritz_svdsolve_options options;
} request;

static const choice ends[] = {{"largest", false}, {"smallest", true}, {0}};

static bool read_request(job *j, int argc, const char **argv, request *r)
{
    ritz_svdsolve_options *o = &r->options;
    const option options[] = {
        {"count", 'k', COUNT, &r->k, "N", .help = "how many singular values (default 1)"},
        {"which", 0, CHOICE, &r->smallest, "END", "largest (default) or smallest", ends},
        {"output", 'o', TEXT, &r->right, "FILE", .help = "save the right singular vectors, as .npy or Matrix Market"},
        {"left", 0, TEXT, &r->left, "FILE", .help = "save the left singular vectors"},
        {"rtol", 0, TOLERANCE, &o->rtol, "X", .help = "stop at a residual of X sigma; also --tol"},
        {"tol", 0, TOLERANCE, .value = &o->rtol},
        {"max-iterations", 0, COUNT, &o->max_iterations, "N", .help = "the most Krylov steps"},
        {"basis-size", 0, COUNT, &o->basis_size, "N", .help = "the most basis vectors on each side"},
        {"seed", 0, SEED, &o->seed, "N", .help = "the seed of the random vectors (default 0)"},
        {0}};
    return read_computing_options(j, argc, argv, options, &r->matrix);
}

static void find_triplets(job *j, const request *r, ritz_operator *A, ritz_singular_triplets *t)
{
    progress_line line = start_progress();
    ritz_svdsolve_options options = r->options;
    options.smallest = r->smallest;
    options.monitor = line.monitor;
    options.monitor_user = &line;
    begin_solver(j);
    end_solver(j, r->matrix, ritz_svdsolve(A, r->k, t, &options, &j->report));
    erase_progress(&line);
}

static void add_triplets(job *j, const request *r, ritz_operator_info a, const ritz_singular_triplets *t)
{
    add_result(j, "values", numbers_json(t->values, t->count));
    add_result(j, "residuals", numbers_json(t->residuals, t->count));
    add_result(j, "which", json_string(choice_name(ends, r->smallest)));
    add_result(j, "rows", json_integer(a.rows));
    add_result(j, "columns", json_integer(a.cols));
}

static void print_triplets(const job *j, const request *r, const ritz_operator *A, const ritz_singular_triplets *t)
{
    const int decimals = j->precision == RITZ_F32 ? 6 : 14, width = decimals + 8;
    print_matrix_line(r->matrix, A);
    printf("\n%5s  %*s  %9s\n", "", width, "singular value", "residual");
    for (int64_t i = 0; i < t->count; i++)
        printf("%5" PRId64 "  %*.*e  %9.2e\n", i + 1, width, decimals, t->values[i], t->residuals[i]);
}

static void answer(job *j, const request *r, ritz_operator *A)
{
    const ritz_operator_info a = ritz_operator_describe(A);
    const int64_t most = a.rows < a.cols ? a.rows : a.cols;
    if (r->k > most)
        refuse(j, "%s: -k is %" PRId64 ", but the matrix has only %" PRId64 " singular values", r->matrix, r->k, most);
    ritz_singular_triplets t = {.values = allocate(j, r->k, sizeof(double)),
                                .residuals = allocate(j, r->k, sizeof(double))};
    if (r->left) t.left = create_block(j, a.type, a.rows, r->k);
    if (r->right) t.right = create_block(j, a.type, a.cols, r->k);
    if (alive(j)) find_triplets(j, r, A, &t);
    if (j->solved) {
        if (r->left && t.count > 0) save_block(j, r->left, ritz_columns(t.left, 0, t.count));
        if (r->right && t.count > 0) save_block(j, r->right, ritz_columns(t.right, 0, t.count));
        for (int64_t i = 0; i < t.count; i++) mind_rounding(j, t.values[i], t.residuals[i]);
        if (j->json)
            add_triplets(j, r, a, &t);
        else
            print_triplets(j, r, A, &t);
    }
    free(t.values);
    free(t.residuals);
}

void run_svd(job *j, int argc, const char **argv)
{
    request r = {.k = 1};
    if (!read_request(j, argc, argv, &r)) return;
    check_output(j, r.left, &r.matrix, 1);
    check_output(j, r.right, &r.matrix, 1);
    check_distinct_outputs(j, r.left, r.right);
    open_device(j, r.matrix);
    ritz_operator *A = load_operator(j, r.matrix);
    if (A) answer(j, &r, A);
    ritz_operator_destroy(A);
}
