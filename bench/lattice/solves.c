/* Whole solves of M x = b to 1e-10.
 *
 * light/ compares CG, block CG and deflated CG at a light mass. The fields are random, not thermalised: the disorder
 * and the mass are chosen to make the operator ill conditioned, so the gains show the methods and predict no
 * ensemble's. The time of a deflated solve leaves out its modes, which serve every solve on that field, and are timed
 * beside it.
 *
 * propagator/ is a point-source propagator and its pion, with the default method and precision. */
#include "support.h"

#include <math.h>
#include <stdlib.h>

typedef struct setting {
    int64_t extent, time_extent;
    double disorder;
    ritz_dirac_parameters action;
    int64_t columns;
} setting;

static ritz_dirac *dirac_in(ritz_context *ctx, const setting *s)
{
    ritz_gauge *U;
    ritz_dirac *D;
    const ritz_gauge_options lattice = {.extents = {s->extent, s->extent, s->extent, s->time_extent}};
    require(ctx, ritz_gauge_random(ctx, &lattice, s->disorder, 1, &U));
    require(ctx, ritz_dirac_create(U, &s->action, &D));
    ritz_gauge_destroy(U);
    return D;
}

typedef struct light_case {
    const setting *in;
    ritz_dirac_method method;
    int64_t modes;
} light_case;

typedef struct dirac_system {
    ritz_dirac *D;
    ritz_block b, x;
    ritz_dirac_solve_options options;
} dirac_system;

static ritz_status solve(void *job, int repetition, ritz_report *report)
{
    (void)repetition;
    const dirac_system *s = job;
    return ritz_dirac_solve(s->D, s->b, s->x, &s->options, report);
}

static ritz_block low_modes(trial *t, ritz_dirac *D, int64_t k)
{
    const ritz_modes_options options = {.even_odd = true, .solver.rtol = 0.1};
    ritz_eigenpairs low = {.values = allocate(k, sizeof(ritz_complex)),
                           .vectors = zero_block(t->ctx, RITZ_C128, ritz_field_rows(ritz_modes_field(D, &options)), k)};
    const double start = seconds_now();
    require(t->ctx, ritz_dirac_modes(D, k, &low, &options, NULL));
    json_object_set_new(t->details, "modes", json_integer(k));
    json_object_set_new(t->details, "modes_seconds", json_number(seconds_now() - start));
    json_object_set_new(t->details, "lowest", json_number(low.values[0].re));
    json_object_set_new(t->details, "highest", json_number(low.values[k - 1].re));
    free(low.values);
    return low.vectors;
}

static void run_light(trial *t, const void *parameters)
{
    const light_case *c = parameters;
    dirac_system s = {dirac_in(t->ctx, c->in), .options.method = c->method};
    ritz_operator *M;
    require(t->ctx, ritz_dirac_operator(s.D, RITZ_DIRAC_MATRIX, RITZ_ALL_SITES, RITZ_C128, &M));
    s.b = random_block_for(t->ctx, M, c->in->columns, 1);
    s.x = zero_block(t->ctx, s.b.type, s.b.rows, s.b.cols);
    if (c->modes) s.options.deflation = low_modes(t, s.D, c->modes);
    measure(t, (workload){.call = solve, .job = &s, .expected = RITZ_OK, .units = 1});
    t->error = worst_residual(t->ctx, M, s.b, s.x);
    expect_at_most(t, "the residual", t->error, 1.001e-10);
    ritz_operator_destroy(M);
    ritz_dirac_destroy(s.D);
}

typedef struct pion_job {
    ritz_dirac *D;
    double *pion;
    ritz_dirac_solve_options options;
} pion_job;

static ritz_status propagate(void *job, int repetition, ritz_report *report)
{
    (void)repetition;
    const pion_job *p = job;
    return ritz_point_propagator(p->D, &(ritz_propagator){.pion = p->pion}, &p->options, report);
}

/* The pion is checked near the source, where it has all its digits, against CG in double precision. */
static void run_propagator(trial *t, const void *parameters)
{
    const setting *in = parameters;
    pion_job timed = {dirac_in(t->ctx, in), .pion = allocate(in->time_extent, sizeof(double))};
    pion_job plain = {timed.D,
                      allocate(in->time_extent, sizeof(double)),
                      {.rtol = 1e-8, .method = RITZ_DIRAC_CG, .inner_precision = RITZ_INNER_FULL}};
    measure(t, (workload){.call = propagate, .job = &timed, .expected = RITZ_OK, .units = 1});
    require(t->ctx, propagate(&plain, 0, NULL));
    for (int slice = 0; slice < 3; slice++) t->error = worse(t->error, fabs(timed.pion[slice] / plain.pion[slice] - 1));
    expect_at_most(t, "the error", t->error, 1e-6);
    free(plain.pion);
    free(timed.pion);
    ritz_dirac_destroy(timed.D);
}

static const setting light_staggered = {16, 16, 0.32, {RITZ_STAGGERED, .mass = 0.001}, 32};
static const setting light_hisq = {12, 12, 0.45, {RITZ_HISQ, .mass = 0.001}, 32};
static const setting light_wilson = {12, 12, INFINITY, {.kappa = 0.242}, 12};

const bench_case dirac_solve_cases[] = {
    {"light/staggered-16-cg", run_light, &(light_case){&light_staggered, .method = RITZ_DIRAC_CG}},
    {"light/staggered-16-block", run_light, &(light_case){&light_staggered, .method = RITZ_DIRAC_BLOCK_CG}},
    {"light/staggered-16-deflated", run_light, &(light_case){&light_staggered, RITZ_DIRAC_CG, 64}},
    {"light/hisq-12-cg", run_light, &(light_case){&light_hisq, .method = RITZ_DIRAC_CG}},
    {"light/hisq-12-block", run_light, &(light_case){&light_hisq, .method = RITZ_DIRAC_BLOCK_CG}},
    {"light/hisq-12-deflated", run_light, &(light_case){&light_hisq, RITZ_DIRAC_CG, 64}},
    {"light/wilson-12-cg", run_light, &(light_case){&light_wilson, .method = RITZ_DIRAC_CG}},
    {"light/wilson-12-block", run_light, &(light_case){&light_wilson, .method = RITZ_DIRAC_BLOCK_CG}},
    {"light/wilson-12-deflated", run_light, &(light_case){&light_wilson, RITZ_DIRAC_CG, 64}},
    {"propagator/8-clover", run_propagator, &(setting){8, 16, INFINITY, .action = {.kappa = 0.173, .csw = 1}}},
    {"propagator/32-clover", run_propagator, &(setting){32, 64, INFINITY, .action = {.kappa = 0.173, .csw = 1}}},
    {"propagator/32-hisq", run_propagator, &(setting){32, 64, 0.3, .action = {RITZ_HISQ, .mass = 0.05}}},
    {0},
};
