/* Probabilities, shots, inner products and reduced density matrices, against plain sums on the host. */
#include "support/qubits.h"

#include <stdlib.h>
#include <string.h>

static const ritz_qubits_options plain = {0};

/* A register, with its amplitudes on the host. */
typedef struct known {
    ritz_qubits *q;
    int qubits;
    bool density;
    matrix a;
} known;

static known random_register(fixture *f, int qubits, bool density, int64_t batch)
{
    const known k = {new_qubits(f, qubits, (ritz_qubits_options){.density = density, .batch = batch}), qubits, density,
                     (density ? random_densities : random_states)(f->type, qubits, batch)};
    set_amplitudes(k.q, k.a);
    return k;
}

static number density_entry(known k, int64_t member, uint64_t row, uint64_t col)
{
    const number *x = &AT(k.a, 0, member);
    return k.density ? x[row + (col << k.qubits)] : x[row] * conj(x[col]);
}

static uint64_t all_of(int qubits)
{
    return RITZ_QUBIT(qubits) - 1;
}

static int64_t outcomes_of(uint64_t qubits)
{
    return (int64_t)1 << __builtin_popcountll(qubits);
}

/* In rising order, and back to zero after the last. */
static uint64_t next_outcome(uint64_t outcome, uint64_t qubits)
{
    return (outcome - qubits) & qubits;
}

static uint64_t random_qubits(int qubits, int count)
{
    uint64_t mask = 0;
    while (__builtin_popcountll(mask) < count) mask |= RITZ_QUBIT(random_integer(0, qubits - 1));
    return mask;
}

static number reduced_entry(known k, int64_t member, uint64_t qubits, uint64_t row, uint64_t col)
{
    number sum = 0;
    uint64_t other = 0;
    do sum += density_entry(k, member, row | other, col | other);
    while ((other = next_outcome(other, all_of(k.qubits) & ~qubits)));
    return sum;
}

static double probability_of(known k, int64_t member, uint64_t qubits, uint64_t outcome)
{
    return creal(reduced_entry(k, member, qubits, outcome, outcome));
}

typedef void subsystem_check(known k, uint64_t qubits);

static void check_subsystems(fixture *f, int qubits, bool density, int64_t batch, int most, subsystem_check *check)
{
    const size_t mark = ownership_mark();
    const known k = random_register(f, qubits, density, batch);
    for (int count = 0; count <= most && count <= qubits; count += 1 + count / 5) {
        const uint64_t masks[] = {all_of(count), all_of(count) << (qubits - count), random_qubits(qubits, count)};
        for (int i = 0; i < COUNT(masks); i++) {
            label("qubits %#" PRIx64 " of %d, density %d", masks[i], qubits, density);
            check(k, masks[i]);
        }
    }
    release_since(mark);
}

/* Of states below and above a vector's lanes, and of one that takes several stages. */
static void check_many_subsystems(fixture *f, int most, subsystem_check *check)
{
    for (int qubits = 1; qubits <= 9; qubits++) check_subsystems(f, qubits, false, 1 + qubits % 3, most, check);
    for (int qubits = 1; qubits <= 7; qubits += 2) check_subsystems(f, qubits, true, 1 + qubits % 3, most, check);
    check_subsystems(f, f->is_gpu ? 18 : 13, false, 2, most, check);
}

static void expect_probabilities(known k, uint64_t qubits)
{
    const int64_t count = outcomes_of(qubits);
    const uint64_t chosen = (uint64_t)random_integer(0, (int64_t)all_of(k.qubits)) & qubits;
    double *all = scratch(count * k.a.cols, sizeof *all), *one = scratch(k.a.cols, sizeof *one);
    EXPECT_OK(ritz_qubits_probabilities(k.q, qubits, all));
    EXPECT_OK(ritz_qubits_probability(k.q, qubits, chosen, one));
    for (int64_t m = 0; m < k.a.cols; m++) {
        uint64_t outcome = 0;
        for (int64_t i = 0; i < count; i++, outcome = next_outcome(outcome, qubits))
            EXPECT_AT_MOST(fabs(all[m * count + i] / probability_of(k, m, qubits, outcome) - 1), 1e-12);
        EXPECT_AT_MOST(fabs(one[m] / probability_of(k, m, qubits, chosen) - 1), 1e-12);
    }
}

static void probabilities_are_sums_of_squares(fixture *f)
{
    check_many_subsystems(f, 18, expect_probabilities);
}

static void expect_reduced_density(known k, uint64_t qubits)
{
    const int64_t order = outcomes_of(qubits);
    const matrix rho = filled(RITZ_C128, order * order, k.a.cols, NAN), expected = converted(RITZ_C128, rho);
    EXPECT_OK(ritz_qubits_reduced_density(k.q, qubits, (ritz_complex *)rho.entries));
    uint64_t row = 0, col = 0;
    for (int64_t i = 0; i < rho.rows * rho.cols; i++) {
        expected.entries[i] = reduced_entry(k, i / rho.rows, qubits, row, col);
        if (!(col = next_outcome(col, qubits))) row = next_outcome(row, qubits);
    }
    EXPECT_CLOSE(rho, expected, 1e-13);
}

static void reduced_density_matrices_are_partial_traces(fixture *f)
{
    check_many_subsystems(f, 4, expect_reduced_density);
    check_subsystems(f, 7, false, 2, 7, expect_reduced_density);
}

static int by_falling_value(const void *a, const void *b)
{
    return (*(const double *)a < *(const double *)b) - (*(const double *)a > *(const double *)b);
}

static void expect_likeliest(known k, uint64_t qubits)
{
    const int64_t total = outcomes_of(qubits), count = total < 64 ? random_integer(1, total) : random_integer(1, 20);
    double *all = scratch(total * k.a.cols, sizeof *all), *p = scratch(count * k.a.cols, sizeof *p);
    uint64_t *outcomes = scratch(count * k.a.cols, sizeof *outcomes);
    EXPECT_OK(ritz_qubits_probabilities(k.q, qubits, all));
    EXPECT_OK(ritz_qubits_likeliest(k.q, qubits, count, outcomes, p));
    for (int64_t m = 0; m < k.a.cols; m++, all += total, p += count, outcomes += count) {
        qsort(all, (size_t)total, sizeof *all, by_falling_value);
        for (int64_t i = 0; i < count; i++) {
            EXPECT_AT_MOST(fabs(p[i] / all[i] - 1), k.a.type == RITZ_C64 ? 2e-5 : 2e-11);
            EXPECT_AT_MOST(fabs(p[i] / probability_of(k, m, qubits, outcomes[i]) - 1), 1e-12);
            EXPECT(!(outcomes[i] & ~qubits) && (i == 0 || outcomes[i] != outcomes[i - 1]));
        }
    }
}

static void the_likeliest_outcomes_head_the_sorted_probabilities(fixture *f)
{
    check_many_subsystems(f, 18, expect_likeliest);
}

static void equally_likely_outcomes_come_in_order_despite_rounding(fixture *f)
{
    enum { QUBITS = 14, WANTED = 40 };
    ritz_qubits *q = new_qubits(f, QUBITS, plain);
    EXPECT_OK(ritz_qubits_set_plus(q));
    for (int j = 0; j < QUBITS; j++) EXPECT_OK(ritz_qubits_apply(q, &(ritz_gate){RITZ_GATE_RZ, {j}, .angles = {j}}));
    uint64_t outcomes[WANTED];
    double p[WANTED];
    EXPECT_OK(ritz_qubits_likeliest(q, all_of(QUBITS), WANTED, outcomes, p));
    for (int i = 0; i < WANTED; i++) EXPECT_EQUAL(outcomes[i], i);
}

/* In a product state each probability is a product, so no reference of that size is needed. */
static void more_probabilities_than_one_slice_are_right(fixture *f)
{
    const int n = f->is_gpu ? 31 : 21, kept = 21;
    const uint64_t qubits = random_qubits(n, kept);
    ritz_qubits *q = new_qubits(f, n, plain);
    double ones[64], *all = scratch(outcomes_of(qubits), sizeof *all);
    uint64_t likeliest = 0, found = 0, shot = 0;
    for (int j = 0; j < n; j++) {
        ones[j] = j % 3 ? 0.2 + 0.003 * j : 0.8;
        likeliest |= j % 3 ? 0 : RITZ_QUBIT(j);
        EXPECT_OK(ritz_qubits_apply(q, &(ritz_gate){RITZ_GATE_RY, {j}, .angles = {2 * asin(sqrt(ones[j]))}}));
    }
    EXPECT_OK(ritz_qubits_probabilities(q, qubits, all));
    for (int tried = 0; tried < 100; tried++) {
        const int64_t index = random_integer(0, outcomes_of(qubits) - 1);
        double expected = 1;
        for (int j = 0, i = 0; j < n; j++)
            if (qubits & RITZ_QUBIT(j)) expected *= index & (int64_t)RITZ_QUBIT(i++) ? ones[j] : 1 - ones[j];
        EXPECT_AT_MOST(fabs(all[index] / expected - 1), 8 * n * f->eps);
    }
    for (uint64_t left_out = 0; left_out < 2; left_out++) {
        EXPECT_OK(ritz_qubits_likeliest(q, all_of(n) - left_out, 1, &found, all));
        EXPECT_EQUAL(found, likeliest & ~left_out);
    }
    EXPECT_OK(ritz_qubits_set_basis(q, likeliest));
    EXPECT_OK(ritz_qubits_sample(q, all_of(n), 1, 0, &shot));
    EXPECT_EQUAL(shot, likeliest);
}

/* Pearson's statistic has the mean d and the variance 2 d, for d degrees of freedom. */
static void expect_fair_shots(known k, uint64_t qubits)
{
    const int64_t count = outcomes_of(qubits), shots = 200 * count;
    uint64_t *outcomes = scratch(shots * k.a.cols, sizeof *outcomes);
    EXPECT_OK(ritz_qubits_sample(k.q, qubits, shots, qubits, outcomes));
    for (int64_t m = 0; m < k.a.cols; m++) {
        double pearson = 0, counted = 0;
        uint64_t outcome = 0;
        do {
            const double expected = (double)shots * probability_of(k, m, qubits, outcome);
            double seen = 0;
            for (int64_t s = 0; s < shots; s++) seen += outcomes[m * shots + s] == outcome;
            pearson += pow(seen - expected, 2) / fmax(expected, 5), counted += seen;
        } while ((outcome = next_outcome(outcome, qubits)));
        EXPECT_EQUAL(counted, shots);
        EXPECT_AT_MOST(pearson, (double)count + 8 * sqrt(2 * (double)count));
    }
}

static void shots_follow_the_probabilities(fixture *f)
{
    check_many_subsystems(f, 4, expect_fair_shots);
}

static void shots_depend_on_the_seed_and_the_member_but_not_the_norm(fixture *f)
{
    enum { SHOTS = 100 };
    const known k = random_register(f, 9, false, 1);
    ritz_qubits *pair = new_qubits(f, 9, (ritz_qubits_options){.batch = 2});
    uint64_t first[SHOTS], again[2 * SHOTS];
    EXPECT_OK(ritz_qubits_sample(k.q, 511, SHOTS, 5, first));
    EXPECT_OK(ritz_qubits_sample(k.q, 511, SHOTS, 6, again));
    EXPECT(memcmp(first, again, sizeof first) != 0);

    set_amplitudes(k.q, scaled(4, k.a));
    EXPECT_OK(ritz_qubits_sample(k.q, 511, COUNT(again), 5, again));
    EXPECT(memcmp(first, again, sizeof first) == 0);
    EXPECT_OK(ritz_qubits_copy(k.q, pair));
    EXPECT_OK(ritz_qubits_sample(pair, 511, SHOTS, 5, again));
    EXPECT(memcmp(first, again, sizeof first) == 0 && memcmp(first, again + SHOTS, sizeof first) != 0);
}

static void millions_of_shots_never_show_an_impossible_outcome(fixture *f)
{
    const int64_t shots = 1100000;
    ritz_qubits *q = new_qubits(f, 2, (ritz_qubits_options){.batch = 2});
    uint64_t *outcomes = scratch(2 * shots, sizeof *outcomes);
    EXPECT_OK(ritz_qubits_apply(q, &(ritz_gate){RITZ_GATE_H, .targets = {0}}));
    EXPECT_OK(ritz_qubits_apply(q, &(ritz_gate){RITZ_GATE_X, {1}, .zero_controls = 1}));
    EXPECT_OK(ritz_qubits_sample(q, 3, shots, 1, outcomes));
    double counts[4] = {0};
    for (int64_t s = 0; s < 2 * shots; s++) counts[outcomes[s]]++;
    EXPECT_EQUAL(counts[0] + counts[3], 0);
    EXPECT_AT_MOST(fabs(counts[1] - counts[2]), 5 * sqrt(2 * (double)shots));
}

/* Of two state vectors, or else the trace of a' b with a vector standing for its projector. */
static number inner_product(known a, known b, int64_t member)
{
    const int64_t i = member % a.a.cols, j = member % b.a.cols;
    number sum = 0;
    for (uint64_t r = 0; r <= all_of(a.qubits); r++) {
        if (!a.density && !b.density) sum += conj(AT(a.a, r, i)) * AT(b.a, r, j);
        for (uint64_t c = 0; (a.density || b.density) && c <= all_of(a.qubits); c++)
            sum += conj(density_entry(a, i, r, c)) * density_entry(b, j, r, c);
    }
    return sum;
}

static void inner_products_pair_any_two_kinds(fixture *f)
{
    for (int qubits = 1; qubits <= 6; qubits++)
        for (int kinds = 0; kinds < 4; kinds++) {
            label("%d qubits, kinds %d", qubits, kinds);
            const int single = (qubits + kinds) % 3;
            const known a = random_register(f, qubits, kinds & 1, single == 1 ? 1 : 3);
            const known b = random_register(f, qubits, kinds & 2, single == 2 ? 1 : 3);
            ritz_complex products[3];
            EXPECT_OK(ritz_qubits_inner_product(a.q, b.q, products));
            for (int m = 0; m < 3; m++)
                EXPECT_AT_MOST(cabs(from_ritz(products[m]) - inner_product(a, b, m)), 8 * f->eps);
        }
}

static void an_inner_product_runs_both_queues(fixture *f)
{
    ritz_qubits *a = new_qubits(f, 4, plain), *b = new_qubits(f, 4, plain);
    ritz_complex product;
    EXPECT_OK(ritz_qubits_apply(a, &(ritz_gate){RITZ_GATE_X, .targets = {3}}));
    EXPECT_OK(ritz_qubits_apply(b, &(ritz_gate){RITZ_GATE_Y, .targets = {3}}));
    EXPECT_OK(ritz_qubits_inner_product(a, b, &product));
    EXPECT(from_ritz(product) == I);
}

static void bad_questions_are_refused_by_name(fixture *f)
{
    ritz_qubits *q = new_qubits(f, 3, (ritz_qubits_options){.batch = 2});
    double p[16];
    uint64_t outcomes[16];
    ritz_complex z[16];
    expect_message(f, ritz_qubits_probability(q, 8, 0, p), "qubit 3 is out of range");
    expect_message(f, ritz_qubits_probability(q, 1, 2, p), "outcome");
    expect_message(f, ritz_qubits_probabilities(q, 16, p), "qubit 4 is out of range");
    expect_message(f, ritz_qubits_probabilities(q, 1, NULL), "NULL");
    expect_message(f, ritz_qubits_likeliest(q, 3, 5, outcomes, p), "2 qubits have 4 outcomes");
    expect_message(f, ritz_qubits_sample(q, 7, -1, 0, outcomes), "shots is -1");
    expect_message(f, ritz_qubits_reduced_density(q, 9, z), "qubit 3 is out of range");
    expect_message(f, ritz_qubits_inner_product(q, NULL, z), "NULL");
    expect_message(f, ritz_qubits_inner_product(q, new_qubits(f, 4, plain), z), "b has 4");
    expect_message(f, ritz_qubits_inner_product(q, new_qubits(f, 3, (ritz_qubits_options){.batch = 3}), z), "batch");

    EXPECT_OK(ritz_qubits_write(q, 1, 0, 1, &(ritz_complex){0, 0}));
    expect_message(f, ritz_qubits_sample(q, 7, 8, 0, outcomes), "register 1 add up to 0");
    ritz_block broken = upload(f, filled(f->type, 8, 1, NAN));
    EXPECT_OK(ritz_qubits_wrap(f->ctx, broken, NULL, &q));
    const ritz_status statuses[] = {ritz_qubits_sample(q, 7, 8, 0, outcomes),
                                    ritz_qubits_likeliest(q, 7, 2, outcomes, p)};
    ritz_qubits_destroy(q);
    for (int i = 0; i < COUNT(statuses); i++) EXPECT_REFUSED(statuses[i]);
}

int main(void)
{
    const test tests[] = {
        TEST(probabilities_are_sums_of_squares, COMPLEX_TYPES),
        TEST(reduced_density_matrices_are_partial_traces, COMPLEX_TYPES),
        TEST(the_likeliest_outcomes_head_the_sorted_probabilities, COMPLEX_TYPES),
        TEST(equally_likely_outcomes_come_in_order_despite_rounding, COMPLEX_TYPES),
        TEST(more_probabilities_than_one_slice_are_right, COMPLEX_TYPES),
        TEST(shots_follow_the_probabilities, COMPLEX_TYPES),
        TEST(shots_depend_on_the_seed_and_the_member_but_not_the_norm, COMPLEX_TYPES),
        TEST(millions_of_shots_never_show_an_impossible_outcome, 1 << RITZ_C128),
        TEST(inner_products_pair_any_two_kinds, COMPLEX_TYPES),
        TEST(an_inner_product_runs_both_queues, COMPLEX_TYPES),
        TEST(bad_questions_are_refused_by_name, COMPLEX_TYPES),
    };
    return run_suite(EVERY_BUILD, tests, COUNT(tests));
}
