/* CG on the even-odd normal operator, to 1e-10 in double precision: a whole solve, divided by its iterations and its
 * columns. The name has the type of the inner iteration, which may cost a tenth more iterations than double. */
#include "support.h"

typedef enum inner_type { IN_DOUBLE, IN_SINGLE, IN_HALF } inner_type;

typedef struct solve_case {
    int64_t extent, time_extent;
    inner_type inner;
    int64_t columns;
    double csw;
} solve_case;

typedef struct normal_system {
    ritz_operator *A;
    ritz_block b, x;
    ritz_linsolve_options options;
} normal_system;

static ritz_status solve(void *job, int repetition, ritz_report *report)
{
    (void)repetition;
    const normal_system *s = job;
    return ritz_cg(s->A, s->b, s->x, &s->options, report);
}

static void run_solve(trial *t, const void *parameters)
{
    const solve_case *c = parameters;
    /* Either takes about 100 iterations. */
    const ritz_dirac_parameters p = {.kappa = c->csw == 0 ? 0.195 : 0.173, .csw = c->csw};
    ritz_dirac *D = random_dirac(t->ctx, c->extent, c->time_extent, 12, p);
    normal_system s = {.options = {.rtol = 1e-10}};
    require(t->ctx, ritz_dirac_operator(D, RITZ_DIRAC_NORMAL, RITZ_EVEN_SITES, RITZ_C128, &s.A));
    s.b = random_block_for(t->ctx, s.A, c->columns, 1);
    s.x = zero_block(t->ctx, s.b.type, s.b.rows, s.b.cols);
    ritz_report in_double;
    require(t->ctx, solve(&s, 0, &in_double));

    s.options.mixed_precision = c->inner == IN_SINGLE;
    s.options.half_precision = c->inner == IN_HALF;
    measure(t, (workload){.call = solve, .job = &s, .expected = RITZ_OK, .units = (int)c->columns});
    t->seconds /= (double)t->report.iterations;
    t->error = worst_residual(t->ctx, s.A, s.b, s.x);
    expect_at_most(t, "the residual", t->error, 1.001 * s.options.rtol);
    expect_at_most(t, "the number of iterations", (double)t->report.iterations, 1.1 * (double)in_double.iterations);
    json_object_set_new(t->details, "unmixed_iterations", json_integer(in_double.iterations));
    ritz_operator_destroy(s.A);
    ritz_dirac_destroy(D);
}

const bench_case lattice_cg_cases[] = {
    {"wilson-cg/8-c64-1", run_solve, &(solve_case){8, 8, IN_SINGLE, .columns = 1}},
    {"wilson-cg/8-half-1", run_solve, &(solve_case){8, 8, IN_HALF, .columns = 1}},
    {"wilson-cg/16-c64-1", run_solve, &(solve_case){16, 16, IN_SINGLE, .columns = 1}},
    {"wilson-cg/16-half-1", run_solve, &(solve_case){16, 16, IN_HALF, .columns = 1}},
    {"wilson-cg/24-c128-12", run_solve, &(solve_case){24, 48, IN_DOUBLE, .columns = 12}},
    {"wilson-cg/24-c64-12", run_solve, &(solve_case){24, 48, IN_SINGLE, .columns = 12}},
    {"wilson-cg/24-half-12", run_solve, &(solve_case){24, 48, IN_HALF, .columns = 12}},
    {"clover-cg/24-c64-12", run_solve, &(solve_case){24, 48, IN_SINGLE, .columns = 12, .csw = 1}},
    {"clover-cg/24-half-12", run_solve, &(solve_case){24, 48, IN_HALF, .columns = 12, .csw = 1}},
    {0},
};
