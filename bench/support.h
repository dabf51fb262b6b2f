/* What the benchmarks and the demo need around Ritz. A failure here ends the program, with a message. */
#ifndef BENCH_SUPPORT_H
#define BENCH_SUPPORT_H

#include <ritz/ritz.h>

enum { EXIT_WRONG = 1, EXIT_USAGE = 2, EXIT_NO_RESOURCE = 3 };

void require(const ritz_context *ctx, ritz_status status);

/* Zeroed host memory, for free. */
void *allocate(int64_t count, size_t size);

double seconds_now(void);

void sort(double *values, int64_t count);

/* The larger of two errors, where NaN is the largest of all. */
double worse(double a, double b);

/* The host works in double precision. These round to the precision of the given type on the way to the device. */
ritz_operator *device_operator(ritz_context *ctx, ritz_type precision, const ritz_matrix *matrix);
ritz_block device_block(ritz_context *ctx, ritz_type type, int64_t rows, int64_t cols, const double *values);

ritz_block zero_block(ritz_context *ctx, ritz_type type, int64_t rows, int64_t cols);

/* The largest of |x_j - expected_j| / |expected_j| over the columns of a real block. */
double relative_error(ritz_context *ctx, ritz_block x, const double *expected);

/* y = A x, so many times: a job to measure, and its call. */
typedef struct product_job {
    ritz_operator *A;
    ritz_block x, y;
    int count;
} product_job;

ritz_status apply_products(void *job, int repetition, ritz_report *report);

#endif
