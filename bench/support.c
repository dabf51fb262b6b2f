#include "support.h"

#include <err.h>
#include <math.h>
#include <stdlib.h>
#include <time.h>

void require(const ritz_context *ctx, ritz_status status)
{
    if (status == RITZ_OK) return;
    errx(status == RITZ_INVALID_ARGUMENT ? EXIT_USAGE : EXIT_NO_RESOURCE, "%s",
         ctx ? ritz_message(ctx) : ritz_status_name(status));
}

void *allocate(int64_t count, size_t size)
{
    void *memory = calloc(count, size);
    if (!memory) err(EXIT_NO_RESOURCE, "allocating %.3g bytes", (double)count * size);
    return memory;
}

double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec + 1e-9 * now.tv_nsec;
}

double worse(double a, double b)
{
    return isnan(a) || a > b ? a : b;
}

static int ascending(const void *a, const void *b)
{
    const double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

void sort(double *values, int64_t count)
{
    qsort(values, count, sizeof *values, ascending);
}

static float *to_single(const double *values, int64_t count)
{
    float *rounded = allocate(count, sizeof *rounded);
    for (int64_t i = 0; i < count; i++) rounded[i] = (float)values[i];
    return rounded;
}

ritz_operator *device_operator(ritz_context *ctx, ritz_type precision, const ritz_matrix *matrix)
{
    ritz_matrix stored = *matrix;
    float *rounded = NULL;
    if (ritz_type_real(precision) == RITZ_F32) {
        const bool is_complex = ritz_type_is_complex(matrix->type);
        const int64_t entries = matrix->row_start ? matrix->row_start[matrix->rows] : matrix->rows * matrix->cols;
        stored.values = rounded = to_single(matrix->values, is_complex ? 2 * entries : entries);
        stored.type = is_complex ? RITZ_C64 : RITZ_F32;
    }
    ritz_operator *A;
    require(ctx, ritz_operator_matrix(ctx, &stored, &A));
    free(rounded);
    return A;
}

ritz_block zero_block(ritz_context *ctx, ritz_type type, int64_t rows, int64_t cols)
{
    ritz_block x;
    require(ctx, ritz_block_create(ctx, type, rows, cols, &x));
    return x;
}

ritz_block device_block(ritz_context *ctx, ritz_type type, int64_t rows, int64_t cols, const double *values)
{
    const ritz_block x = zero_block(ctx, type, rows, cols);
    float *rounded = type == RITZ_F32 ? to_single(values, rows * cols) : NULL;
    require(ctx, ritz_upload(ctx, rounded ? (const void *)rounded : values, x));
    free(rounded);
    return x;
}

double relative_error(ritz_context *ctx, ritz_block x, const double *expected)
{
    void *column = allocate(x.rows, ritz_type_size(x.type));
    double error = 0;
    for (int64_t j = 0; j < x.cols; j++, expected += x.rows) {
        require(ctx, ritz_download(ctx, ritz_columns(x, j, 1), column));
        double distance2 = 0, norm2 = 0;
        for (int64_t i = 0; i < x.rows; i++) {
            const double found = x.type == RITZ_F32 ? ((float *)column)[i] : ((double *)column)[i];
            distance2 += (found - expected[i]) * (found - expected[i]);
            norm2 += expected[i] * expected[i];
        }
        error = worse(error, sqrt(distance2 / norm2));
    }
    free(column);
    return error;
}

ritz_status apply_products(void *job, int repetition, ritz_report *report)
{
    (void)repetition;
    const product_job *p = job;
    ritz_status status = RITZ_OK;
    for (int i = 0; i < p->count && status == RITZ_OK; i++) status = ritz_apply(p->A, p->x, p->y);
    report->applications = p->count * p->x.cols;
    return status;
}
