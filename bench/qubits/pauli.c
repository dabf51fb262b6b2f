/* Expectation values and products of Pauli sums. The state is a product of one-qubit states, so that any string's
 * expectation and any amplitude are known exactly, at any size. */
#include "../bench.h"

#include <ritz/qubits.h>

#include <math.h>
#include <stdlib.h>

enum { CHECKED_ROWS = 64, SMALL_QUBITS = 16, SMALL_CALLS = 100 };

typedef struct term_list {
    int64_t count;
    ritz_pauli_term *terms;
} term_list;

typedef struct pauli_case {
    term_list (*sum)(int qubits);
    int qubits;
    int64_t batch;
} pauli_case;

/* Sums */

static term_list room_for(int64_t count)
{
    return (term_list){0, allocate(count, sizeof(ritz_pauli_term))};
}

static void put(term_list *h, double coefficient, uint64_t x, uint64_t z)
{
    h->terms[h->count++] = (ritz_pauli_term){coefficient, {x, z}};
}

static term_list five_z(int qubits)
{
    (void)qubits;
    term_list h = room_for(1);
    put(&h, 1, 0, RITZ_QUBIT(0) | RITZ_QUBIT(3) | RITZ_QUBIT(5) | RITZ_QUBIT(8) | RITZ_QUBIT(9));
    return h;
}

static term_list ring(int qubits)
{
    term_list h = room_for(3 * qubits);
    for (int j = 0; j < qubits; j++) {
        const uint64_t bond = RITZ_QUBIT(j) | RITZ_QUBIT((j + 1) % qubits);
        put(&h, 0.25, bond, 0);
        put(&h, 0.25, bond, bond);
        put(&h, 0.25, 0, bond);
    }
    return h;
}

/* A fraction that looks random. */
static double scrambled(uint64_t i)
{
    i = (i + 1) * 0x9e3779b97f4a7c15U;
    return ldexp((double)((i ^ i >> 29) * 0xbf58476d1ce4e5b9U >> 11), -53);
}

static term_list long_strings(int qubits)
{
    term_list h = room_for(200);
    for (uint64_t t = 0; t < 200; t++)
        put(&h, scrambled(3 * t), (uint64_t)ldexp(scrambled(3 * t + 1), qubits),
            (uint64_t)ldexp(scrambled(3 * t + 2), qubits));
    return h;
}

/* Jordan-Wigner strings of an exchange of two electrons among four orbitals, in pairs of equal spin. */
static void put_exchange(term_list *h, uint64_t p, uint64_t q, uint64_t r, uint64_t s)
{
    const uint64_t x = p | q | r | s, between = (q - 2 * p) | (s - 2 * r);
    const double a = scrambled(x), b = scrambled(~x);
    put(h, a, x, between | p | q);
    put(h, a, x, between | r | s);
    put(h, b, x, between | p | s);
    put(h, b, x, between | q | r);
}

/* The strings of a molecule without symmetry but that of spin, which alternates from qubit to qubit. */
static term_list molecule(int n)
{
    term_list h = room_for((int64_t)n * n * n * n);
    for (int q = 0; q < n; q++)
        for (int p = 0; p <= q; p++) {
            const uint64_t pair = RITZ_QUBIT(p) | RITZ_QUBIT(q), between = RITZ_QUBIT(q) - 2 * RITZ_QUBIT(p);
            put(&h, scrambled(pair), 0, pair);
            for (int r = 0; p < q && (q - p) % 2 == 0 && r < n; r++) {
                put(&h, scrambled(pair * n + r), pair, between ^ (RITZ_QUBIT(r) & ~pair));
                put(&h, scrambled(pair * n + r), pair, between ^ (RITZ_QUBIT(r) & ~pair) ^ pair);
            }
            for (int r = q + 1; p < q && r < n; r++)
                for (int s = r + 1 + (p + q + 1) % 2; s < n; s += 2)
                    put_exchange(&h, RITZ_QUBIT(p), RITZ_QUBIT(q), RITZ_QUBIT(r), RITZ_QUBIT(s));
        }
    return h;
}

static ritz_pauli_sum *device_sum(trial *t, const pauli_case *c, term_list h)
{
    ritz_pauli_sum *sum;
    const double start = seconds_now();
    require(t->ctx, ritz_pauli_sum_create(t->ctx, c->qubits, h.terms, h.count, &sum));
    json_object_update_new(
        t->details, json_pack("{sIsf}", "terms", (json_int_t)h.count, "creation_seconds", seconds_now() - start));
    return sum;
}

/* The state */

static double polar(int j)
{
    return 0.7 + 1.7 * scrambled(j);
}

static double azimuth(int j)
{
    return 6 * scrambled(100 + j);
}

static ritz_qubits *product_state(trial *t, const pauli_case *c)
{
    ritz_qubits *q;
    const ritz_qubits_options options = {.single_precision = t->real == RITZ_F32, .batch = c->batch};
    require(t->ctx, ritz_qubits_create(t->ctx, c->qubits, &options, &q));
    for (int j = 0; j < c->qubits; j++)
        require(t->ctx, ritz_qubits_apply(q, &(ritz_gate){RITZ_GATE_U, {j}, .angles = {polar(j), azimuth(j)}}));
    require(t->ctx, ritz_qubits_synchronize(q));
    return q;
}

static double complex amplitude(int qubits, uint64_t row)
{
    double complex a = 1;
    for (int j = 0; j < qubits; j++) a *= row >> j & 1 ? cexp(I * azimuth(j)) * sin(polar(j) / 2) : cos(polar(j) / 2);
    return a;
}

static double exact_energy(int qubits, term_list h)
{
    double energy = 0;
    for (const ritz_pauli_term *term = h.terms; term < h.terms + h.count; term++) {
        double value = term->coefficient;
        for (int j = 0; j < qubits; j++) {
            const double bloch[] = {1, sin(polar(j)) * cos(azimuth(j)), cos(polar(j)), sin(polar(j)) * sin(azimuth(j))};
            value *= bloch[(term->string.x >> j & 1) + 2 * (term->string.z >> j & 1)];
        }
        energy += value;
    }
    return energy;
}

static double sum_of_magnitudes(term_list h)
{
    double total = 0;
    for (int64_t i = 0; i < h.count; i++) total += fabs(h.terms[i].coefficient);
    return total;
}

/* Expectation values */

typedef struct reading_job {
    ritz_qubits *q;
    ritz_pauli_sum *sum; /* or NULL for one string */
    ritz_pauli string;
    double *values;
    int count;
} reading_job;

static ritz_status read_values(void *job, int repetition, ritz_report *report)
{
    (void)repetition, (void)report;
    const reading_job *r = job;
    ritz_status status = RITZ_OK;
    for (int i = 0; i < r->count && status == RITZ_OK; i++)
        status =
            r->sum ? ritz_qubits_expect(r->q, r->sum, r->values) : ritz_qubits_expect_pauli(r->q, r->string, r->values);
    return status;
}

/* A small case is the mean of many calls, each of which returns its value before the next begins. */
static void run_reading(trial *t, const void *parameters)
{
    const pauli_case *c = parameters;
    const term_list h = c->sum(c->qubits);
    reading_job job = {product_state(t, c), h.count > 1 ? device_sum(t, c, h) : NULL, h.terms[0].string,
                       allocate(c->batch, sizeof(double)),
                       c->qubits <= SMALL_QUBITS && c->batch == 1 ? SMALL_CALLS : 1};
    measure(t, (workload){.call = read_values, .job = &job, .expected = RITZ_OK, .units = job.count});
    const double exact = exact_energy(c->qubits, h);
    for (int64_t j = 0; j < c->batch; j++)
        t->error = worse(t->error, fabs(job.values[j] - exact) / sum_of_magnitudes(h));
    expect_at_most(t, "the error", t->error, 16 * ritz_type_epsilon(t->real));
    ritz_pauli_sum_destroy(job.sum);
    ritz_qubits_destroy(job.q);
    free(job.values);
    free(h.terms);
}

/* Products */

/* The error of one row of H psi, over the magnitudes that were added up in it. */
static double row_error(trial *t, int qubits, term_list h, ritz_qubits *product, uint64_t row)
{
    ritz_complex found;
    require(t->ctx, ritz_qubits_read(product, 0, (int64_t)row, 1, &found));
    double complex error = found.re + I * found.im;
    double size = 0;
    for (const ritz_pauli_term *term = h.terms; term < h.terms + h.count; term++) {
        const ritz_pauli p = term->string;
        const double complex powers[] = {1, -I, -1, I}, a = term->coefficient * amplitude(qubits, row ^ p.x);
        error -= powers[(__builtin_popcountll(p.x & p.z) + 2 * __builtin_parityll(row & p.z)) % 4] * a;
        size += cabs(a);
    }
    return cabs(error) / size;
}

static void run_product(trial *t, const void *parameters)
{
    const pauli_case *c = parameters;
    const term_list h = c->sum(c->qubits);
    ritz_pauli_sum *sum = device_sum(t, c, h);
    ritz_qubits *q = product_state(t, c), *product = product_state(t, c);
    product_job job = {.count = c->qubits <= SMALL_QUBITS ? SMALL_CALLS : 1};
    require(t->ctx, ritz_pauli_sum_operator(sum, t->real, &job.A));
    require(t->ctx, ritz_qubits_view(q, &job.x));
    require(t->ctx, ritz_qubits_view(product, &job.y));
    measure(t, (workload){.call = apply_products, .job = &job, .expected = RITZ_OK, .units = job.count});

    ritz_complex energy;
    require(t->ctx, ritz_dots(t->ctx, job.x, job.y, &energy));
    t->error = hypot(energy.re - exact_energy(c->qubits, h), energy.im) / sum_of_magnitudes(h);
    for (int i = 0; i < CHECKED_ROWS; i++)
        t->error = worse(t->error, row_error(t, c->qubits, h, product, (uint64_t)ldexp(scrambled(i), c->qubits)));
    expect_at_most(t, "the error", t->error, 64 * ritz_type_epsilon(t->real));
    ritz_operator_destroy(job.A);
    ritz_pauli_sum_destroy(sum);
    ritz_qubits_destroy(product);
    ritz_qubits_destroy(q);
    free(h.terms);
}

/* Ground states */

typedef struct ground_job {
    ritz_operator *H;
    ritz_block vector;
    double rtol, error;
    double complex exact;
} ground_job;

static ritz_status find_ground_state(void *job, int repetition, ritz_report *report)
{
    ground_job *g = job;
    ritz_complex value = {0};
    const ritz_status status = ritz_eigsolve(g->H, 1, &(ritz_eigenpairs){.values = &value, .vectors = g->vector},
                                             &(ritz_eigsolve_options){.rtol = g->rtol, .seed = repetition + 1}, report);
    g->error = worse(g->error, fabs(value.re / creal(g->exact) - 1));
    return status;
}

static void run_ring_ground_state(trial *t, const void *parameters)
{
    const pauli_case *c = parameters;
    const term_list h = c->sum(c->qubits);
    ritz_pauli_sum *sum = device_sum(t, c, h);
    ground_job job = {.vector = zero_block(t->ctx, t->real, (int64_t)RITZ_QUBIT(c->qubits), 1),
                      .rtol = t->real == RITZ_F32 ? 1e-5 : 1e-10};
    heisenberg_lowest(c->qubits, 1, &job.exact);
    require(t->ctx, ritz_pauli_sum_operator(sum, t->real, &job.H));
    measure(t, (workload){.call = find_ground_state, .job = &job, .expected = RITZ_OK, .units = 1});
    expect_at_most(t, "the error", t->error = job.error, job.rtol);
    ritz_operator_destroy(job.H);
    ritz_pauli_sum_destroy(sum);
    free(h.terms);
}

const bench_case pauli_cases[] = {
    {"qubits/expect-10", run_reading, &(pauli_case){five_z, 10, 1}},
    {"qubits/energy-10", run_reading, &(pauli_case){ring, 10, 1}},
    {"qubits/energy-26", run_reading, &(pauli_case){ring, 26, 1}},
    {"qubits/apply-26", run_product, &(pauli_case){ring, 26, 1}},
    {"pauli/expect-26", run_reading, &(pauli_case){five_z, 26, 1}},
    {"pauli/energy-16", run_reading, &(pauli_case){ring, 16, 1}},
    {"pauli/energy-20", run_reading, &(pauli_case){ring, 20, 1}},
    {"pauli/batch-10", run_reading, &(pauli_case){ring, 10, .batch = 1000}},
    {"pauli/molecule-12", run_reading, &(pauli_case){molecule, 12, 1}},
    {"pauli/molecule-20", run_reading, &(pauli_case){molecule, 20, 1}},
    {"pauli/apply-molecule-12", run_product, &(pauli_case){molecule, 12, 1}},
    {"pauli/apply-molecule-20", run_product, &(pauli_case){molecule, 20, 1}},
    {"pauli/strings-24", run_reading, &(pauli_case){long_strings, 24, 1}},
    {"pauli/apply-strings-24", run_product, &(pauli_case){long_strings, 24, 1}},
    {"pauli/ground-16", run_ring_ground_state, &(pauli_case){ring, 16, 1}},
    {"pauli/ground-20", run_ring_ground_state, &(pauli_case){ring, 20, 1}},
    {0},
};
