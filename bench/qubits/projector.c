/* A projector on five qubits, with renormalisation, as the mean over many calls and one wait. */
#include "../bench.h"

#include <ritz/qubits.h>

#include <math.h>

static const uint64_t QUBITS = RITZ_QUBIT(0) | RITZ_QUBIT(3) | RITZ_QUBIT(5) | RITZ_QUBIT(8) | RITZ_QUBIT(9),
                      OUTCOME = RITZ_QUBIT(3) | RITZ_QUBIT(8);

typedef struct projector_job {
    ritz_qubits *q;
    int calls;
} projector_job;

static ritz_status project(void *job, int repetition, ritz_report *report)
{
    (void)repetition;
    const projector_job *p = job;
    ritz_status status = RITZ_OK;
    for (int k = 0; k < p->calls && status == RITZ_OK; k++) status = ritz_qubits_project(p->q, QUBITS, OUTCOME);
    report->applications = p->calls;
    return status == RITZ_OK ? ritz_qubits_synchronize(p->q) : status;
}

/* From |+...+>, the outcome must become certain, with equal amplitudes. */
static void run_projector(trial *t, const void *parameters)
{
    const int qubits = *(const int *)parameters;
    projector_job job = {.calls = qubits <= 18 ? 1000 : 50};
    const ritz_qubits_options options = {.single_precision = t->real == RITZ_F32};
    require(t->ctx, ritz_qubits_create(t->ctx, qubits, &options, &job.q));
    require(t->ctx, ritz_qubits_set_plus(job.q));
    measure(t, (workload){project, &job, RITZ_OK, job.calls});

    double inside = NAN, total = NAN;
    ritz_complex amplitude = {0};
    require(t->ctx, ritz_qubits_probability(job.q, QUBITS, OUTCOME, &inside));
    require(t->ctx, ritz_qubits_probability(job.q, 0, 0, &total));
    require(t->ctx, ritz_qubits_read(job.q, 0, (int64_t)OUTCOME, 1, &amplitude));
    t->error = fabs(inside - 1) + fabs(total - 1) + fabs(amplitude.re * sqrt(ldexp(1, qubits - 5)) - 1);
    expect_at_most(t, "the error", t->error, 1000 * ritz_type_epsilon(t->real));
    ritz_qubits_destroy(job.q);
}

const bench_case projector_cases[] = {
    {"qubits/projector-10", run_projector, &(int){10}}, {"qubits/projector-12", run_projector, &(int){12}},
    {"qubits/projector-14", run_projector, &(int){14}}, {"qubits/projector-16", run_projector, &(int){16}},
    {"qubits/projector-18", run_projector, &(int){18}}, {"qubits/projector-20", run_projector, &(int){20}},
    {"qubits/projector-22", run_projector, &(int){22}}, {"qubits/projector-24", run_projector, &(int){24}},
    {"qubits/projector-26", run_projector, &(int){26}}, {0},
};
