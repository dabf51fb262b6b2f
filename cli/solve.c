/* ritz solve: A x = b, for one right-hand side or many. */
#include "commands.h"
#include "files.h"
#include "options.h"
#include "progress.h"
#include "report.h"

#include <stdio.h>
#include <stdlib.h>

enum { CG };
enum { JACOBI_IF_POSSIBLE, JACOBI, NONE };

static const choice method_names[] = {{"cg", CG}, {0}};
static const choice preconditioner_names[] = {{"jacobi", JACOBI}, {"none", NONE}, {0}};

static const struct {
    ritz_status (*solve)(ritz_operator *, ritz_block, ritz_block, const ritz_linsolve_options *, ritz_report *);
    bool needs_hermitian;
} methods[] = {[CG] = {ritz_cg, true}};

typedef struct request {
    const char *matrix, *rhs, *guess, *output;
    int method, preconditioner;
    ritz_linsolve_options options;
} request;

typedef struct linear_system {
    ritz_operator *A, *M;
    ritz_block b, x;
    ritz_column_report *columns;
} linear_system;

static bool read_request(job *j, int argc, const char **argv, request *r)
{
    ritz_linsolve_options *o = &r->options;
    const option options[] = {
        {"rhs", 0, TEXT, &r->rhs, "FILE", .help = "the right-hand sides, one a column (default all ones)"},
        {"output", 'o', TEXT, &r->output, "FILE", .help = "save the solution, as .npy or Matrix Market"},
        {"method", 0, CHOICE, &r->method, "NAME", "cg (default), for a Hermitian positive definite matrix",
         method_names},
        {"precondition", 0, CHOICE, &r->preconditioner, "NAME", "jacobi (default, if the diagonal allows it) or none",
         preconditioner_names},
        {"rtol", 0, TOLERANCE, &o->rtol, "X", .help = "stop at |b - Ax| <= X |b|; also --tol"},
        {"tol", 0, TOLERANCE, .value = &o->rtol},
        {"max-iterations", 0, COUNT, &o->max_iterations, "N", .help = "the most iterations for each column"},
        {"guess", 0, TEXT, &r->guess, "FILE", .help = "the first guess at the solution (default zero)"},
        {0}};
    return read_computing_options(j, argc, argv, options, &r->matrix);
}

static ritz_block load_rhs(job *j, const char *path, ritz_operator_info a)
{
    if (!path) return all_ones(j, a.type, a.rows);
    const ritz_matrix b = read_columns(j, path, "the right-hand side", a.rows, 0);
    return upload_columns(j, path, b, job_type(j, ritz_type_is_complex(a.type) || ritz_type_is_complex(b.type)));
}

static ritz_block load_guess(job *j, const char *path, ritz_block b)
{
    if (!path) return create_block(j, b.type, b.rows, b.cols);
    return upload_columns(j, path, read_columns(j, path, "the guess", b.rows, b.cols), b.type);
}

static ritz_operator *make_preconditioner(job *j, const request *r, ritz_operator *A)
{
    ritz_operator *M = NULL;
    if (r->preconditioner == NONE || !alive(j)) return M;
    const ritz_status status = ritz_operator_jacobi(A, &M);
    if (r->preconditioner == JACOBI || status != RITZ_INVALID_ARGUMENT) check_about(j, r->matrix, status);
    return M;
}

static void set_up(job *j, const request *r, linear_system *s)
{
    const ritz_operator_info a = ritz_operator_describe(s->A);
    if (methods[r->method].needs_hermitian && !a.hermitian)
        refuse(j, "%s: the matrix is not Hermitian (symmetric, if real), and the method %s needs one that is",
               r->matrix, choice_name(method_names, r->method));
    s->b = load_rhs(j, r->rhs, a);
    s->x = load_guess(j, r->guess, s->b);
    s->M = make_preconditioner(j, r, s->A);
    s->columns = allocate(j, s->b.cols, sizeof *s->columns);
}

static void find_solution(job *j, const request *r, const linear_system *s)
{
    progress_line line = start_progress();
    ritz_linsolve_options options = r->options;
    options.preconditioner = s->M;
    options.initial_guess = r->guess != NULL;
    options.columns = s->columns;
    options.monitor = line.monitor;
    options.monitor_user = &line;
    begin_solver(j);
    end_solver(j, r->matrix, methods[r->method].solve(s->A, s->b, s->x, &options, &j->report));
    erase_progress(&line);
}

static const char *preconditioner_used(const linear_system *s)
{
    return choice_name(preconditioner_names, s->M ? JACOBI : NONE);
}

static void add_columns(job *j, const request *r, const linear_system *s)
{
    json_t *residuals = json_array(), *iterations = json_array(), *statuses = json_array();
    for (const ritz_column_report *c = s->columns; c < s->columns + s->b.cols; c++) {
        json_array_append_new(residuals, number_json(c->residual));
        json_array_append_new(iterations, json_integer(c->iterations));
        json_array_append_new(statuses, json_string(ending_name(c->status)));
    }
    add_result(j, "method", json_string(choice_name(method_names, r->method)));
    add_result(j, "preconditioner", json_string(preconditioner_used(s)));
    add_result(j, "rhs", text_json(r->rhs ? r->rhs : "ones"));
    add_result(j, "rows", json_integer(s->b.rows));
    add_result(j, "residuals", residuals);
    add_result(j, "column_iterations", iterations);
    add_result(j, "column_statuses", statuses);
}

static void print_columns(const request *r, const linear_system *s)
{
    print_matrix_line(r->matrix, s->A);
    printf("method %s, preconditioner %s, right-hand side %s\n", choice_name(method_names, r->method),
           preconditioner_used(s), r->rhs ? r->rhs : "all ones");
    printf("\n%6s  %10s  %9s  %s\n", "column", "iterations", "residual", "status");
    for (int64_t i = 0; i < s->b.cols; i++) {
        const ritz_column_report *c = &s->columns[i];
        printf("%6" PRId64 "  %10" PRId64 "  %9.2e  %s\n", i, c->iterations, c->residual, ending_name(c->status));
    }
}

void run_solve(job *j, int argc, const char **argv)
{
    request r = {.method = CG, .preconditioner = JACOBI_IF_POSSIBLE};
    if (!read_request(j, argc, argv, &r)) return;
    check_output(j, r.output, (const char *[]){r.matrix, r.rhs, r.guess}, 3);
    open_device(j, r.matrix);
    linear_system s = {.A = load_square_operator(j, r.matrix)};
    if (s.A) set_up(j, &r, &s);
    if (alive(j)) find_solution(j, &r, &s);
    if (j->solved) {
        if (r.output) save_block(j, r.output, s.x);
        if (j->json)
            add_columns(j, &r, &s);
        else
            print_columns(&r, &s);
    }
    free(s.columns);
    ritz_operator_destroy(s.M);
    ritz_operator_destroy(s.A);
}
