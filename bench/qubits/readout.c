/* Results that take one pass over a state, and gates on many qubits. The state is a product, so all are known. */
#include "../bench.h"

#include <ritz/qubits.h>

#include <math.h>
#include <stdlib.h>

enum { QUBITS = 26, ALL = (1 << QUBITS) - 1, LOW_TEN = 0x3ff, HIGH_TEN = LOW_TEN << 16, EVERY_THIRD = 0x1249249 };

typedef struct question question;

typedef struct readout_job {
    const question *asked;
    ritz_qubits *q, *other; /* in the same state */
    int64_t order;          /* outcomes of the qubits asked about */
    uint64_t *outcomes;
    ritz_complex *z;
    double *p;
} readout_job;

struct question {
    ritz_status (*ask)(readout_job *j);
    double (*error)(readout_job *j);
    uint64_t qubits;
    int64_t count; /* of results */
};

static double chance_of_one(int qubit)
{
    return 0.1 + 0.01 * qubit;
}

/* Of these qubits alone, with bit i of the index for the i-th of them. */
static double amplitude(uint64_t qubits, int64_t index)
{
    double p = 1;
    for (; qubits; qubits &= qubits - 1, index /= 2) {
        const double one = chance_of_one(__builtin_ctzll(qubits));
        p *= index % 2 ? one : 1 - one;
    }
    return sqrt(p);
}

static ritz_status probability(readout_job *j)
{
    return ritz_qubits_probability(j->q, j->asked->qubits, 0, j->p);
}

static ritz_status probabilities(readout_job *j)
{
    return ritz_qubits_probabilities(j->q, j->asked->qubits, j->p);
}

static double probabilities_error(readout_job *j)
{
    double error = 0;
    for (int64_t i = 0; i < j->asked->count; i++) error += fabs(j->p[i] - pow(amplitude(j->asked->qubits, i), 2));
    return error;
}

static ritz_status likeliest(readout_job *j)
{
    return ritz_qubits_likeliest(j->q, ALL, j->asked->count, j->outcomes, j->p);
}

/* The first few have at most one qubit set, from the highest down. */
static double likeliest_error(readout_job *j)
{
    double error = 0;
    for (int i = 0; i < j->asked->count; i++) {
        const int64_t expected = (1 << (QUBITS - i)) & ALL;
        error += fabs(j->p[i] / pow(amplitude(ALL, expected), 2) - 1) + (j->outcomes[i] != (uint64_t)expected);
    }
    return error / (double)j->asked->count;
}

static ritz_status sample(readout_job *j)
{
    return ritz_qubits_sample(j->q, ALL, j->asked->count, 1, j->outcomes);
}

/* How far a qubit's frequency lies beyond five standard deviations. */
static double sample_error(readout_job *j)
{
    const double shots = (double)j->asked->count;
    double error = 0;
    for (int qubit = 0; qubit < QUBITS; qubit++) {
        double ones = 0;
        for (int64_t s = 0; s < j->asked->count; s++) ones += (double)(j->outcomes[s] >> qubit & 1);
        error = worse(error, fabs(ones / shots - chance_of_one(qubit)) - 2.5 / sqrt(shots));
    }
    return error;
}

static ritz_status inner_product(readout_job *j)
{
    return ritz_qubits_inner_product(j->q, j->other, j->z);
}

static ritz_status reduced(readout_job *j)
{
    return ritz_qubits_reduced_density(j->q, j->asked->qubits, j->z);
}

/* An inner product is the density matrix of no qubits. */
static double density_error(readout_job *j)
{
    double error = 0;
    for (int64_t i = 0; i < j->asked->count; i++) {
        const double expected = amplitude(j->asked->qubits, i / j->order) * amplitude(j->asked->qubits, i % j->order);
        error = worse(error, hypot(j->z[i].re - expected, j->z[i].im));
    }
    return error;
}

/* A dense gate or a diagonal, as count says, that is Z on its first target. */
static ritz_status wide_gate(readout_job *j)
{
    const bool is_dense = j->asked->count > j->order;
    ritz_gate gate = {is_dense ? RITZ_GATE_MATRIX : RITZ_GATE_DIAGONAL, .matrix = j->z};
    for (uint64_t left = j->asked->qubits; left; left &= left - 1) gate.targets[gate.count++] = __builtin_ctzll(left);
    for (int64_t i = 0; i < j->order; i++) j->z[is_dense ? i * (j->order + 1) : i].re = i % 2 ? -1 : 1;
    const ritz_status status = ritz_qubits_apply(j->q, &gate);
    return status == RITZ_OK ? ritz_qubits_synchronize(j->q) : status;
}

static double wide_gate_error(readout_job *j)
{
    ritz_complex z = {NAN, NAN};
    if (ritz_qubits_copy(j->other, j->q) == RITZ_OK && wide_gate(j) == RITZ_OK)
        ritz_qubits_inner_product(j->q, j->other, &z);
    return hypot(z.re - (1 - 2 * chance_of_one(__builtin_ctzll(j->asked->qubits))), z.im);
}

static ritz_status ask(void *job, int repetition, ritz_report *report)
{
    (void)repetition, (void)report;
    readout_job *j = job;
    return j->asked->ask(j);
}

static void run_readout(trial *t, const void *parameters)
{
    const question *asked = parameters;
    readout_job j = {.asked = asked,
                     .order = (int64_t)1 << __builtin_popcountll(asked->qubits),
                     .outcomes = allocate(asked->count, sizeof *j.outcomes),
                     .z = allocate(asked->count, sizeof *j.z),
                     .p = allocate(asked->count, sizeof *j.p)};
    const ritz_qubits_options options = {.single_precision = t->real == RITZ_F32};
    require(t->ctx, ritz_qubits_create(t->ctx, QUBITS, &options, &j.q));
    require(t->ctx, ritz_qubits_create(t->ctx, QUBITS, &options, &j.other));
    for (int qubit = 0; qubit < QUBITS; qubit++) {
        const ritz_gate turn = {RITZ_GATE_RY, {qubit}, .angles = {2 * asin(sqrt(chance_of_one(qubit)))}};
        require(t->ctx, ritz_qubits_apply(j.q, &turn));
    }
    require(t->ctx, ritz_qubits_copy(j.q, j.other));

    measure(t, (workload){ask, &j, RITZ_OK, 1});
    t->error = asked->error(&j);
    expect_at_most(t, "the error", t->error, QUBITS * ritz_type_epsilon(t->real) + 1e-12);
    ritz_qubits_destroy(j.q);
    ritz_qubits_destroy(j.other);
    free(j.outcomes);
    free(j.z);
    free(j.p);
}

const bench_case readout_cases[] = {
    {"readout/probability", run_readout, &(question){probability, probabilities_error, 1, 1}},
    {"readout/marginal-low", run_readout, &(question){probabilities, probabilities_error, LOW_TEN, 1 << 10}},
    {"readout/marginal-high", run_readout, &(question){probabilities, probabilities_error, HIGH_TEN, 1 << 10}},
    {"readout/marginal-spread", run_readout, &(question){probabilities, probabilities_error, EVERY_THIRD, 1 << 9}},
    {"readout/likeliest", run_readout, &(question){likeliest, likeliest_error, ALL, 8}},
    {"readout/thousand-shots", run_readout, &(question){sample, sample_error, ALL, 1000}},
    {"readout/million-shots", run_readout, &(question){sample, sample_error, ALL, 1000000}},
    {"readout/inner-product", run_readout, &(question){inner_product, density_error, 0, 1}},
    {"readout/reduced-1", run_readout, &(question){reduced, density_error, 0x1, 1 << 2}},
    {"readout/reduced-2", run_readout, &(question){reduced, density_error, 0x1002, 1 << 4}},
    {"readout/reduced-4", run_readout, &(question){reduced, density_error, 0x1011002, 1 << 8}},
    {"readout/reduced-8", run_readout, &(question){reduced, density_error, 0x1331102, 1 << 16}},
    {"wide/dense-5", run_readout, &(question){wide_gate, wide_gate_error, 0x1011102, 1 << 10}},
    {"wide/dense-8", run_readout, &(question){wide_gate, wide_gate_error, 0x1331102, 1 << 16}},
    {"wide/diagonal-9", run_readout, &(question){wide_gate, wide_gate_error, EVERY_THIRD, 1 << 9}},
    {0},
};
