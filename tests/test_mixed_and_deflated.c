/* Mixed precision and deflation. */
#include "support/systems.h"

static int64_t total_iterations(solution s)
{
    int64_t total = 0;
    for (int64_t j = 0; j < s.b.cols; j++) total += s.columns[j].iterations;
    return total;
}

/* Entries that floats cannot hold, so that the twin is another operator. */
static sparse roughened(sparse a)
{
    for (entry *e = a.entries; e < a.entries + a.count; e++)
        e->value *= (1 + 0.3 * sin((double)e->row)) * (1 + 0.3 * sin((double)e->col));
    return a;
}

static void mixed_precision_reaches_double_accuracy_in_about_as_many_iterations(fixture *f)
{
    for (const solver_kind *k = kinds; k < kinds + LSMR; k++) {
        for (int variant = 0; variant < 4; variant++) {
            label("%s, variant %d", k->name, variant);
            const sparse a = roughened(grid_for(k, f->type, 24, variant & 2 ? 0.5 : 0.1));
            ritz_operator *A = csr_operator(f, a);
            ritz_linsolve_options options = k->options;
            options.rtol = 1e-12;
            if (variant & 1) options.preconditioner = jacobi_of(A);
            const solution full = solve(f, k->solve, A, random_matrix(f->type, a.rows, 4), options);
            options.mixed_precision = true;
            const solution mixed = solve(f, k->solve, A, full.b, options);
            expect_solved(a, mixed);
            EXPECT(!same_bits(mixed.x, full.x));
            /* MINRES alone loses its space in a restart. BiCGStab's count moves by several percent with any rounding.
             */
            const double allowed = k == &kinds[MINRES] ? 1.5 : k == &kinds[BICGSTAB] ? 1.2 : 1.1;
            EXPECT_AT_MOST(total_iterations(mixed), allowed * (double)total_iterations(full));
        }
    }
}

typedef struct two_precisions {
    ritz_operator *in_double, *in_single;
    int64_t double_calls, single_calls;
} two_precisions;

static int apply_in_double(void *user, ritz_block in, ritz_block out, const ritz_apply_info *info)
{
    (void)info;
    two_precisions *p = user;
    p->double_calls++;
    return ritz_apply(p->in_double, in, out);
}

static int apply_in_single(void *user, ritz_block in, ritz_block out, const ritz_apply_info *info)
{
    (void)info;
    two_precisions *p = user;
    p->single_calls++;
    return ritz_apply(p->in_single, in, out);
}

static void nearly_all_products_are_in_single_precision(fixture *f)
{
    const sparse a = roughened(grid(f->type, 20, 0));
    const matrix rounded_a = converted(f->type == RITZ_F64 ? RITZ_F32 : RITZ_C64, to_dense(a));
    two_precisions p = {csr_operator(f, a), csr_operator(f, to_sparse(rounded_a)), 0, 0};
    ritz_callback callback = {.apply = apply_in_double, .user = &p, .type = f->type, .rows = a.rows, .hermitian = true};
    ritz_operator *A, *without_twin;
    own_operator(ritz_operator_callback(f->ctx, &callback, &without_twin), &without_twin);
    callback.apply_single = apply_in_single;
    own_operator(ritz_operator_callback(f->ctx, &callback, &A), &A);

    probe jacobi = {.inner = jacobi_of(p.in_double)}; /* which has no twin, and so runs in double precision */
    const ritz_linsolve_options options = {
        .rtol = 1e-11, .mixed_precision = true, .preconditioner = probe_operator(f, &jacobi), .shift = {0.01, 0}};
    const matrix b = scaled(1e100, random_matrix(f->type, a.rows, 2));
    for (const solver_kind *k = kinds; k < kinds + FGMRES; k++) {
        label("%s", k->name);
        p.double_calls = p.single_calls = 0;
        expect_solved(shifted_by(a, 0.01), solve(f, k->solve, A, converted(f->type, b), options));
        EXPECT_AT_MOST(5 * p.double_calls, p.single_calls);
        EXPECT_REFUSED(solve(f, k->solve, without_twin, converted(f->type, b), options).report.status);
    }
}

/* A grid with this many eigenvalues far under the rest, whose vectors are the first unit vectors. */
static sparse with_outliers(const solver_kind *k, ritz_type type, int64_t outliers, double lowest)
{
    const sparse rest = grid_for(k, type, 12, 0.5);
    sparse a = no_entries(type, outliers + rest.rows, outliers + rest.rows);
    for (int64_t i = 0; i < outliers; i++) add_entry(&a, i, i, lowest * (double)((i + 1) * (i + 1)));
    for (const entry *e = rest.entries; e < rest.entries + rest.count; e++)
        add_entry(&a, outliers + e->row, outliers + e->col, e->value);
    return a;
}

static void deflation_saves_iterations_even_with_rough_vectors(fixture *f)
{
    const bool is_double = ritz_type_real(f->type) == RITZ_F64;
    const double errors[] = {0, 1e-6, 1e-4};
    for (const solver_kind *k = kinds; k < kinds + FGMRES; k++) {
        const sparse a = with_outliers(k, f->type, 8, 2e-3);
        ritz_operator *A = csr_operator(f, a);
        ritz_linsolve_options options = {.rtol = is_double ? 1e-11 : 1e-4, .max_iterations = 10000};
        const solution plain = solve(f, k->solve, A, random_matrix(f->type, a.rows, 3), options);
        for (int variant = 0; variant < 2 * COUNT(errors); variant++) {
            label("%s, variant %d", k->name, variant);
            const matrix exact = columns_of(identity(f->type, a.rows), 0, 8), noise = random_matrix(f->type, a.rows, 8);
            options.deflation = upload(f, converted(f->type, combination(3, exact, errors[variant / 2], noise)));
            options.mixed_precision = variant % 2;
            const solution s = solve(f, k->solve, A, plain.b, options);
            expect_solved(a, s);
            EXPECT_AT_MOST(total_iterations(s), 0.75 * (double)total_iterations(plain));
        }
    }
}

static void useless_deflation_vectors_cost_only_restarts(fixture *f)
{
    for (const solver_kind *k = kinds; k < kinds + LSMR; k++) {
        label("%s", k->name);
        const sparse a = grid_for(k, f->type, 12, 0.25);
        ritz_operator *A = csr_operator(f, a);
        const matrix w = random_matrix(f->type, a.rows, 5);
        paste(columns_of(w, 0, 1), w, 0, 1);
        paste(filled(f->type, a.rows, 1, 0), w, 0, 2);
        ritz_linsolve_options options = k->options;
        const solution plain = solve(f, k->solve, A, random_matrix(f->type, a.rows, 8), options);
        options.deflation = upload(f, w);
        const solution s = solve(f, k->solve, A, plain.b, options);
        expect_solved(a, s);
        const double allowed = k == &kinds[CG] ? 1.1 : 1.5; /* the others restart in order to deflate */
        EXPECT_AT_MOST(total_iterations(s), allowed * (double)total_iterations(plain));

        AT(w, 7, 3) = NAN;
        options.deflation = upload(f, w);
        EXPECT_STATUS(solve(f, k->solve, A, plain.b, options).report.status, RITZ_NOT_FINITE);
    }
}

static void a_solution_in_the_deflated_space_takes_no_iterations(fixture *f)
{
    for (const solver_kind *k = kinds; k < kinds + LSMR; k++) {
        label("%s", k->name);
        const sparse a = grid_for(k, f->type, 8, 0), sum = shifted_by(a, 2);
        const matrix w = random_matrix(f->type, a.rows, 3), x = product(w, random_matrix(f->type, 3, 2));
        const ritz_linsolve_options options = {.deflation = upload(f, w), .shift = {2, 0}};
        const matrix b = converted(f->type, sparse_product(sum, x));
        const solution s = solve(f, k->solve, csr_operator(f, a), b, options);
        expect_solved(sum, s);
        EXPECT_EQUAL(s.report.iterations, 0);
    }
}

int main(void)
{
    const test tests[] = {
        TEST(mixed_precision_reaches_double_accuracy_in_about_as_many_iterations, DOUBLE_TYPES),
        TEST(nearly_all_products_are_in_single_precision, DOUBLE_TYPES),
        TEST(deflation_saves_iterations_even_with_rough_vectors, ALL_TYPES),
        TEST(useless_deflation_vectors_cost_only_restarts, ALL_TYPES),
        TEST(a_solution_in_the_deflated_space_takes_no_iterations, ALL_TYPES),
    };
    return run_suite(EVERY_BACK_END, tests, COUNT(tests));
}
