#include "support/answers.h"

/* Moves a block's entries into a matrix made earlier, which therefore outlives the block. */
static void download_into(fixture *f, ritz_block x, matrix a)
{
    paste(download(f, x), a, 0, 0);
}

static solution run_solver(fixture *f, linear_solver *solver, ritz_operator *A, matrix b, matrix x,
                           ritz_linsolve_options options)
{
    options.columns = scratch(b.cols, sizeof *options.columns);
    solution s = {.columns = options.columns, .b = b, .x = x, .rtol = options.rtol > 0 ? options.rtol : sqrt(f->eps)};

    const size_t mark = ownership_mark();
    const ritz_block device_b = upload(f, b), device_x = upload(f, x);
    const ritz_status status = solver(A, device_b, device_x, &options, &s.report);
    EXPECT_STATUS(status, s.report.status);
    download_into(f, device_x, s.x);
    EXPECT(same_bits(download(f, device_b), b));
    release_since(mark);
    return s;
}

solution solve(fixture *f, linear_solver *solver, ritz_operator *A, matrix b, ritz_linsolve_options options)
{
    return run_solver(f, solver, A, b, filled(b.type, b.rows, b.cols, NAN), options);
}

solution solve_from(fixture *f, linear_solver *solver, ritz_operator *A, matrix b, matrix guess,
                    ritz_linsolve_options options)
{
    options.initial_guess = true;
    return run_solver(f, solver, A, b, converted(b.type, guess), options);
}

void expect_report_sums_up(ritz_report report, const ritz_column_report *columns, int64_t count)
{
    ritz_report sum = {.status = RITZ_OK};
    for (const ritz_column_report *column = columns; column < columns + count; column++) {
        if (sum.status == RITZ_OK) sum.status = column->status;
        if (sum.iterations < column->iterations) sum.iterations = column->iterations;
        sum.converged += column->status == RITZ_OK;
        sum.residual = fmax(sum.residual, column->residual);
    }
    EXPECT_EQUAL(report.status, sum.status);
    EXPECT_EQUAL(report.iterations, sum.iterations);
    EXPECT_EQUAL(report.converged, sum.converged);
    EXPECT_EQUAL(report.residual, sum.residual);
}

void expect_honest_solution(sparse a, solution s)
{
    EXPECT(ritz_status_has_answer(s.report.status));
    EXPECT(all_finite(s.x));
    const matrix r = combination(1, s.b, -1, sparse_product(a, s.x));
    const double eps = ritz_type_epsilon(s.b.type), norm_a = largest_row_sum(a);

    for (int64_t j = 0; j < s.b.cols; j++) {
        const ritz_column_report column = s.columns[j];
        const double norm_b = column_norm(s.b, j), unit = norm_b > 0 ? norm_b : 1;
        const double residual = column_norm(r, j) / unit;
        /* What rounding in b - Ax, and in its norm, can hide from the library. */
        const double rounding = eps * (norm_a * (column_norm(s.x, j) / unit) + 16 * residual);
        EXPECT_AT_MOST(fabs(column.residual - residual), rounding);
        if (column.status == RITZ_OK) EXPECT_AT_MOST(column.residual, s.rtol);
    }
    expect_report_sums_up(s.report, s.columns, s.b.cols);
}

void expect_solved(sparse a, solution s)
{
    EXPECT_OK(s.report.status);
    expect_honest_solution(a, s);
}

eigenproblem dense_problem(fixture *f, matrix a)
{
    return (eigenproblem){a, dense_operator(f, a), singular_values(a)[0]};
}

eigenproblem sparse_problem(fixture *f, sparse a)
{
    const matrix dense = to_dense(a);
    return (eigenproblem){dense, csr_operator(f, a), singular_values(dense)[0]};
}

eigenpairs find_pairs(fixture *f, ritz_operator *A, int64_t k, ritz_eigsolve_options options)
{
    return find_pairs_with_room(f, A, k, k, options);
}

eigenpairs find_pairs_with_room(fixture *f, ritz_operator *A, int64_t k, int64_t room, ritz_eigsolve_options options)
{
    const ritz_operator_info info = ritz_operator_describe(A);
    const ritz_type type = info.hermitian ? info.type : ritz_type_complex(info.type);
    eigenpairs e = {.k = k,
                    .values = filled(RITZ_C128, room, 1, NAN),
                    .residuals = scratch(room, sizeof(double)),
                    .vectors = filled(type, info.rows, room, NAN),
                    .rtol = options.rtol > 0 ? options.rtol : pow(f->eps, 2.0 / 3)};

    const size_t mark = ownership_mark();
    ritz_eigenpairs pairs = {scratch(room, sizeof(ritz_complex)), e.residuals, upload(f, e.vectors), .room = room};
    const ritz_status status = ritz_eigsolve(A, k, &pairs, &options, &e.report);
    EXPECT_STATUS(status, e.report.status);
    EXPECT(pairs.count >= 0 && pairs.count <= room);
    for (int64_t j = 0; j < pairs.count; j++) AT(e.values, j, 0) = from_ritz(pairs.values[j]);
    download_into(f, pairs.vectors, e.vectors);
    release_since(mark);

    e.count = e.values.rows = e.vectors.cols = pairs.count;
    return e;
}

double residual_goal(eigenproblem p, eigenpairs e, int64_t j)
{
    return fmax(e.rtol * cabs(AT(e.values, j, 0)), 64 * ritz_type_epsilon(p.a.type) * p.norm);
}

void expect_honest_pairs(eigenproblem p, eigenpairs e)
{
    EXPECT(ritz_status_has_answer(e.report.status));
    const double eps = ritz_type_epsilon(p.a.type);
    const double rounding = 8 * eps * p.norm; /* what Ax - lambda x can hide from the library */
    const matrix images = product(p.a, e.vectors);

    double largest = 0;
    for (int64_t j = 0; j < e.count; j++) {
        const matrix x = columns_of(e.vectors, j, 1);
        const double residual = norm(combination(1, columns_of(images, j, 1), -AT(e.values, j, 0), x));
        EXPECT_AT_MOST(fabs(norm(x) - 1), 64 * eps);
        EXPECT_AT_MOST(fabs(e.residuals[j] - residual), rounding);
        if (e.report.status == RITZ_OK) EXPECT_AT_MOST(residual, residual_goal(p, e, j) + rounding);
        largest = fmax(largest, e.residuals[j]);
    }
    EXPECT_EQUAL(e.report.residual, largest);
}

void expect_converged_pairs(eigenproblem p, eigenpairs e)
{
    EXPECT_OK(e.report.status);
    EXPECT_AT_MOST(e.k, e.count);
    EXPECT_EQUAL(e.report.converged, e.count);
    expect_honest_pairs(p, e);
    if (!ritz_operator_describe(p.A).hermitian) return;

    for (int64_t j = 0; j < e.count; j++) EXPECT_EQUAL(cimag(AT(e.values, j, 0)), 0);
    const double semiorthogonal = sqrt(ritz_type_epsilon(p.a.type)) / 2;
    EXPECT_CLOSE(product(adjoint(e.vectors), e.vectors), identity(RITZ_F64, e.count), semiorthogonal);
}

int keep_diary(void *user, const ritz_progress *progress)
{
    diary *d = user;
    d->went_backwards |= progress->iteration < d->last_iteration;
    d->last_iteration = progress->iteration;
    d->last_count = progress->count;
    if (d->largest_count < progress->count) d->largest_count = progress->count;
    d->last_residual = 0;
    for (int64_t j = 0; j < progress->count; j++) d->last_residual = fmax(d->last_residual, progress->residuals[j]);
    return ++d->calls == d->cancel_at;
}
