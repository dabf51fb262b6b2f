/* The profile. Its times are checked against one another, never against a clock. */
#include "support/answers.h"
#include "support/models.h"

#include <string.h>

typedef struct answers {
    matrix x, vectors;
} answers;

static answers solve_both(fixture *f, ritz_operator *A, matrix b)
{
    const solution s = solve(f, ritz_cg, A, b, (ritz_linsolve_options){0});
    const eigenpairs e = find_pairs(f, A, 2, (ritz_eigsolve_options){0});
    EXPECT_OK(s.report.status);
    EXPECT_OK(e.report.status);
    return (answers){s.x, e.vectors};
}

static ritz_profile profile_of_solves(fixture *f, bool timing)
{
    ritz_operator *A = csr_operator(f, grid(f->type, 16, 0));
    ritz_profile_reset(f->ctx, timing);
    solve_both(f, A, random_matrix(f->type, 256, 2));
    return ritz_profile_read(f->ctx);
}

static void phases_and_the_unaccounted_time_make_up_the_total(fixture *f)
{
    const ritz_profile p = profile_of_solves(f, true);
    EXPECT(p.phase_count >= 2 && p.phase_count <= RITZ_MAX_PHASES);
    EXPECT(p.seconds > 0 && p.unaccounted_seconds >= 0);
    double sum = p.unaccounted_seconds;
    for (int i = 0; i < p.phase_count; i++) {
        label("%s", p.phases[i].name);
        EXPECT(p.phases[i].calls > 0 && p.phases[i].seconds >= 0);
        for (int j = 0; j < i; j++) EXPECT(strcmp(p.phases[i].name, p.phases[j].name) != 0);
        sum += p.phases[i].seconds;
    }
    EXPECT_AT_MOST(fabs(sum - p.seconds), 0.01 * p.seconds);
    EXPECT_EQUAL(p.graph_replays, 0);
}

static void without_timing_only_the_counters_run(fixture *f)
{
    const ritz_profile p = profile_of_solves(f, false);
    EXPECT(p.launches > 0 && p.waits > 0 && p.peak_memory > p.memory_in_use);
    EXPECT(p.seconds == 0 && p.unaccounted_seconds == 0 && p.phase_count == 0);
}

static void a_reset_zeroes_all_but_the_memory_held(fixture *f)
{
    const ritz_profile before = profile_of_solves(f, true);
    ritz_profile_reset(f->ctx, false);
    const ritz_profile p = ritz_profile_read(f->ctx);
    EXPECT(p.launches == 0 && p.graph_replays == 0 && p.waits == 0 && p.allocations == 0);
    EXPECT(p.bytes_to_device == 0 && p.bytes_to_host == 0 && p.seconds == 0 && p.phase_count == 0);
    EXPECT_EQUAL(p.memory_in_use, before.memory_in_use);
    EXPECT_EQUAL(p.memory_idle, before.memory_idle);
    EXPECT_EQUAL(p.peak_memory, p.memory_in_use);
}

static void copies_count_their_bytes(fixture *f)
{
    const ritz_block x = upload(f, random_matrix(f->type, 100, 3));
    download(f, ritz_rows(x, 10, 50));
    const ritz_profile p = ritz_profile_read(f->ctx);
    EXPECT_EQUAL(p.bytes_to_device, 300 * ritz_type_size(f->type));
    EXPECT_EQUAL(p.bytes_to_host, 150 * ritz_type_size(f->type));
}

static void only_a_call_that_returns_numbers_waits(fixture *f)
{
    ritz_operator *A = csr_operator(f, chain(f->type, 100));
    const ritz_block x = new_block(f, f->type, 100, 3), y = new_block(f, f->type, 100, 3);
    ritz_profile_reset(f->ctx, false);
    EXPECT_OK(ritz_randomize(f->ctx, 1, x));
    EXPECT_OK(ritz_apply(A, x, y));
    EXPECT_EQUAL(ritz_profile_read(f->ctx).launches, 2);
    EXPECT_EQUAL(ritz_profile_read(f->ctx).waits, 0);

    double norms[3];
    EXPECT_OK(ritz_norms(f->ctx, y, norms));
    EXPECT_EQUAL(ritz_profile_read(f->ctx).waits, 1);
}

static void timing_changes_no_bits(fixture *f)
{
    ritz_operator *A = csr_operator(f, grid(f->type, 16, 0));
    const matrix b = random_matrix(f->type, 256, 2);
    const answers plain = solve_both(f, A, b);
    ritz_profile_reset(f->ctx, true);
    const answers timed = solve_both(f, A, b);
    EXPECT(same_bits(timed.x, plain.x));
    EXPECT(same_bits(timed.vectors, plain.vectors));
}

int main(void)
{
    const test tests[] = {
        TEST(phases_and_the_unaccounted_time_make_up_the_total, ONE_TYPE),
        TEST(without_timing_only_the_counters_run, ONE_TYPE),
        TEST(a_reset_zeroes_all_but_the_memory_held, ONE_TYPE),
        TEST(copies_count_their_bytes, ALL_TYPES),
        TEST(only_a_call_that_returns_numbers_waits, ONE_TYPE),
        TEST(timing_changes_no_bits, ALL_TYPES),
    };
    return run_suite(EVERY_BACK_END, tests, COUNT(tests));
}
