/* ritz solve: A x = b or least squares, for one right-hand side or many. */
#include "attempts.h"
#include "commands.h"
#include "files.h"
#include "history.h"
#include "options.h"
#include "report.h"

#include <stdio.h>
#include <stdlib.h>

enum { DEFAULT_BLOCK_SIZE = 8, DEFAULT_DEGREE = 8 };

static const choice method_names[] = {{"auto", AUTO},
                                      {"cg", CG},
                                      {"minres", MINRES},
                                      {"bicgstab", BICGSTAB},
                                      {"gmres", GMRES},
                                      {"fgmres", FGMRES},
                                      {"lsmr", LSMR},
                                      {"block-cg", BLOCK_CG},
                                      {0}};
static const choice preconditioner_names[] = {{"jacobi", JACOBI},
                                              {"block-jacobi", BLOCK_JACOBI},
                                              {"chebyshev", CHEBYSHEV},
                                              {"ilu", ILU},
                                              {"ilu0", ILU},
                                              {"ic", ILU},
                                              {"ic0", ILU},
                                              {"none", NONE},
                                              {0}};

static const ritz_linsolve_method library_methods[] = {
    [CG] = RITZ_METHOD_CG,       [MINRES] = RITZ_METHOD_MINRES, [BICGSTAB] = RITZ_METHOD_BICGSTAB,
    [GMRES] = RITZ_METHOD_GMRES, [FGMRES] = RITZ_METHOD_GMRES,  [LSMR] = RITZ_METHOD_LSMR,
    [BLOCK_CG] = RITZ_METHOD_CG};

typedef struct request {
    const char *matrix, *rhs, *guess, *output, *history;
    int method, preconditioner;
    int64_t block_size, degree;
    ritz_complex damping;
    ritz_linsolve_options options;
} request;

typedef struct linear_system {
    ritz_operator *A, *M;
    ritz_block b, x, guess;
    ritz_column_report *columns;
    situation situation;
    attempt attempt; /* the last */
    int64_t restart;
    history history;
} linear_system;

static bool read_request(job *j, int argc, const char **argv, request *r)
{
    ritz_linsolve_options *o = &r->options;
    const option options[] = {
        {"rhs", 0, TEXT, &r->rhs, "FILE", .help = "the right-hand sides, one a column (default all ones)"},
        {"output", 'o', TEXT, &r->output, "FILE", .help = "save the solution, as .npy or Matrix Market"},
        {"method", 0, CHOICE, &r->method, "NAME",
         "auto (default), cg, minres, bicgstab, gmres, fgmres, lsmr or block-cg", method_names},
        {"precondition", 0, CHOICE, &r->preconditioner, "NAME",
         "jacobi (default, where it suits), block-jacobi, chebyshev, ilu (also ilu0, ic, ic0) or none",
         preconditioner_names},
        {"block-size", 0, COUNT, &r->block_size, "N", .help = "the rows in a block of block-jacobi (default 8)"},
        {"degree", 0, COUNT, &r->degree, "N", .help = "the degree of chebyshev (default 8)"},
        {"rtol", 0, TOLERANCE, &o->rtol, "X", .help = "stop at |b - Ax| <= X |b|; also --tol"},
        {"tol", 0, TOLERANCE, .value = &o->rtol},
        {"max-iterations", 0, COUNT, &o->max_iterations, "N", .help = "the most iterations for each column"},
        {"restart", 0, COUNT, &o->restart, "N", .help = "the iterations between restarts of gmres"},
        {"shift", 0, NUMBER, &o->shift, "SIGMA", .help = "solve (A + SIGMA I) x = b; it may be complex, as 1+2i"},
        {"damping", 0, NUMBER, &r->damping, "X", .help = "minimise |b - Ax|^2 + X^2 |x|^2"},
        {"mixed-precision", 0, FLAG, &o->mixed_precision, .help = "iterate in single precision, to the same tolerance"},
        {"max-rhs", 0, COUNT, &j->max_rhs, "N", .help = "the most right-hand sides to work on at once"},
        {"guess", 0, TEXT, &r->guess, "FILE", .help = "the first guess at the solution (default zero)"},
        {"history", 0, TEXT, &r->history, "FILE", .help = "save the residual after each iteration, as CSV"},
        {0}};
    if (!read_computing_options(j, argc, argv, options, &r->matrix)) return false;
    o->damping = r->damping.re;
    if (r->damping.re < 0 || r->damping.im != 0) refuse(j, "--damping must be a real number of at least 0");
    if (o->damping > 0 && r->method != AUTO && r->method != LSMR) refuse(j, "--damping is for the method lsmr");
    if (o->restart && r->method != AUTO && library_methods[r->method] != RITZ_METHOD_GMRES)
        refuse(j, "--restart is for the methods gmres and fgmres");
    if (r->block_size && r->preconditioner != BLOCK_JACOBI)
        refuse(j, "--block-size is for --precondition block-jacobi");
    if (r->degree && r->preconditioner != CHEBYSHEV) refuse(j, "--degree is for --precondition chebyshev");
    return alive(j);
}

static ritz_block load_rhs(job *j, const char *path, ritz_operator_info a)
{
    if (!path) return all_ones(j, a.type, a.rows);
    const ritz_matrix b = read_columns(j, path, "the right-hand side", a.rows, 0);
    return upload_columns(j, path, b, job_type(j, ritz_type_is_complex(a.type) || ritz_type_is_complex(b.type)));
}

static ritz_status build_preconditioner(const request *r, ritz_operator *A, ritz_operator **M)
{
    switch (r->preconditioner) {
    case BLOCK_JACOBI: return ritz_operator_block_jacobi(A, r->block_size ? r->block_size : DEFAULT_BLOCK_SIZE, M);
    case CHEBYSHEV: return ritz_operator_chebyshev(A, r->degree ? r->degree : DEFAULT_DEGREE, 0, 0, M);
    case ILU: return ritz_operator_ilu(A, RITZ_ILU_AUTO, M);
    default: return ritz_operator_jacobi(A, M);
    }
}

/* By default least squares has none, since it would change which solution has the least norm. */
static void make_preconditioner(job *j, const request *r, ritz_operator *shifted, linear_system *s)
{
    const bool is_default = r->preconditioner == JACOBI_IF_IT_SUITS;
    if (r->preconditioner == NONE || (is_default && is_least_squares(&s->situation)) || !alive(j)) return;
    const ritz_status status = build_preconditioner(r, shifted, &s->M);
    if (!is_default || status != RITZ_INVALID_ARGUMENT) check_about(j, r->matrix, status);
    s->situation.has_preconditioner = s->M != NULL;
}

static void check_matrix(job *j, const request *r, const situation *s)
{
    const char *name = choice_name(method_names, r->method);
    if (s->a.rows != s->a.cols && !is_least_squares(s))
        refuse(j, "%s: the matrix must be square for the method %s, not %" PRId64 " x %" PRId64, r->matrix, name,
               s->a.rows, s->a.cols);
    if (needs_hermitian(s->method) && !s->a.hermitian)
        refuse(j, "%s: the %smatrix is not Hermitian (symmetric, if real), and the method %s needs one that is",
               r->matrix, r->options.shift.im != 0 ? "shifted " : "", name);
}

static void set_up(job *j, const request *r, linear_system *s)
{
    ritz_operator *shifted = NULL;
    if (r->options.shift.re != 0 || r->options.shift.im != 0)
        check_about(j, r->matrix, ritz_operator_shift(s->A, r->options.shift, &shifted));
    const ritz_operator_info a = ritz_operator_describe(shifted ? shifted : s->A);
    s->situation = (situation){r->method, r->preconditioner, a, .options = r->options};
    check_matrix(j, r, &s->situation);
    s->b = load_rhs(j, r->rhs, a);
    if (r->guess)
        s->guess = upload_columns(j, r->guess, read_columns(j, r->guess, "the guess", a.cols, s->b.cols), s->b.type);
    s->x = create_block(j, s->b.type, a.cols, s->b.cols);
    make_preconditioner(j, r, shifted ? shifted : s->A, s);
    s->columns = allocate(j, s->b.cols, sizeof *s->columns);
    ritz_operator_destroy(shifted);
}

static ritz_status make_attempt(job *j, const request *r, linear_system *s, progress_line *line)
{
    ritz_linsolve_options options = r->options;
    options.method = library_methods[s->attempt.method];
    options.flexible = s->attempt.method == FGMRES;
    options.preconditioner = s->attempt.preconditioned ? s->M : NULL;
    options.initial_guess = r->guess != NULL;
    options.columns = s->columns;
    options.monitor = r->history ? keep_history : line->monitor;
    options.monitor_user = r->history ? (void *)&s->history : line;
    if (options.method == RITZ_METHOD_GMRES && !options.restart)
        options.restart = default_restart(j, s->A, s->b, options);
    s->restart = options.method == RITZ_METHOD_GMRES ? options.restart : 0;

    s->history.line = line;
    restart_history(&s->history, s->columns, s->b.cols);
    const ritz_status copied = r->guess ? ritz_copy(j->ctx, s->guess, s->x) : RITZ_OK;
    if (copied != RITZ_OK) return copied;
    return (s->attempt.method == BLOCK_CG ? ritz_block_cg : ritz_linsolve)(s->A, s->b, s->x, &options, &j->report);
}

static void find_solution(job *j, const request *r, linear_system *s)
{
    progress_line line = start_progress();
    json_t *tried = json_array();
    ritz_status status;
    begin_solver(j);
    s->attempt = first_attempt(&s->situation);
    do {
        status = make_attempt(j, r, s, &line);
        json_array_append_new(tried, json_string(choice_name(method_names, s->attempt.method)));
    } while (next_attempt(&s->situation, status, &s->attempt));
    end_solver(j, r->matrix, status);
    erase_progress(&line);
    add_result(j, "attempts", tried);
}

static const char *preconditioner_used(const request *r, const linear_system *s)
{
    const int asked = r->preconditioner == JACOBI_IF_IT_SUITS ? JACOBI : r->preconditioner;
    return choice_name(preconditioner_names, s->attempt.preconditioned ? asked : NONE);
}

static void add_columns(job *j, const request *r, const linear_system *s)
{
    json_t *residuals = json_array(), *iterations = json_array(), *statuses = json_array();
    for (const ritz_column_report *c = s->columns; c < s->columns + s->b.cols; c++) {
        json_array_append_new(residuals, number_json(c->residual));
        json_array_append_new(iterations, json_integer(c->iterations));
        json_array_append_new(statuses, json_string(ending_name(c->status)));
    }
    add_result(j, "method", json_string(choice_name(method_names, s->attempt.method)));
    add_result(j, "preconditioner", json_string(preconditioner_used(r, s)));
    add_result(j, "rhs", text_json(r->rhs ? r->rhs : "ones"));
    add_result(j, "rows", json_integer(s->b.rows));
    add_result(j, "batches", json_integer(j->report.batches));
    if (s->restart) add_result(j, "restart", json_integer(s->restart));
    add_result(j, "residuals", residuals);
    add_result(j, "column_iterations", iterations);
    add_result(j, "column_statuses", statuses);
}

static void print_columns(const request *r, const linear_system *s)
{
    print_matrix_line(r->matrix, s->A);
    printf("method %s, preconditioner %s, right-hand side %s\n", choice_name(method_names, s->attempt.method),
           preconditioner_used(r, s), r->rhs ? r->rhs : "all ones");
    printf("\n%6s  %10s  %9s  %s\n", "column", "iterations", "residual", "status");
    for (int64_t i = 0; i < s->b.cols; i++) {
        const ritz_column_report *c = &s->columns[i];
        printf("%6" PRId64 "  %10" PRId64 "  %9.2e  %s\n", i, c->iterations, c->residual, ending_name(c->status));
    }
}

void run_solve(job *j, int argc, const char **argv)
{
    request r = {.method = AUTO, .preconditioner = JACOBI_IF_IT_SUITS};
    if (!read_request(j, argc, argv, &r)) return;
    const char *const inputs[] = {r.matrix, r.rhs, r.guess};
    check_output(j, r.output, inputs, 3);
    check_output(j, r.history, inputs, 3);
    check_distinct_outputs(j, r.output, r.history);
    open_device(j, r.matrix);
    linear_system s = {.A = load_operator(j, r.matrix)};
    if (s.A) set_up(j, &r, &s);
    if (alive(j)) find_solution(j, &r, &s);
    if (j->solved) {
        if (r.output) save_block(j, r.output, s.x);
        if (r.history) save_history(j, r.history, &s.history);
        if (j->json)
            add_columns(j, &r, &s);
        else
            print_columns(&r, &s);
    }
    free(s.history.rows);
    free(s.columns);
    ritz_operator_destroy(s.M);
    ritz_operator_destroy(s.A);
}
