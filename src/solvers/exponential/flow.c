/* Only one column of the exponential is wanted, and mostly for s |H| below the order of H. So Taylor's series is
 * applied to the vector, in strides: Al-Mohy and Higham (2011). That takes microseconds, and keeps the tiny last entry,
 * which measures the error, accurate to its own size. A long way is covered by squaring the matrix of a stride. */
#include "solvers/exponential/flow.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* stride |H - shift I|: the series cancels little, and no oscillation fits between the ends of a stride. */
static const double STRIDE = 2;

enum {
    MOST_TERMS = 30,
    MOST_SHORT_STRIDES = 256,
    STRIDES_PER_DOUBLING = 7 /* odd, so that the strides are no simple fraction of a period that divides the way */
};

flow take_flow(ritz_context *ctx, int64_t most)
{
    return (flow){.ctx = ctx,
                  .re = pool_take(ctx, HOST_MEMORY, most * most, sizeof(double)),
                  .im = pool_take(ctx, HOST_MEMORY, most * most, sizeof(double)),
                  .work = pool_take(ctx, HOST_MEMORY, 2 * most, sizeof(double complex))};
}

point take_point(ritz_context *ctx, int64_t most)
{
    return (point){.x = pool_take(ctx, HOST_MEMORY, most, sizeof(double complex))};
}

size_t flow_memory(const ritz_context *ctx, int64_t most, int points)
{
    return 2 * pool_cost(ctx, HOST_MEMORY, most * most, sizeof(double)) +
           (size_t)(points + 1) * pool_cost(ctx, HOST_MEMORY, 2 * most, sizeof(double complex)) +
           (ctx->device.is_gpu ? 0 : 2 * small_memory(ctx, RITZ_C128, most, most));
}

/* Without C's checks for infinities, which cost more than the product. */
static double complex times(double complex a, double complex b)
{
    return __builtin_complex(creal(a) * creal(b) - cimag(a) * cimag(b), creal(a) * cimag(b) + cimag(a) * creal(b));
}

static double square(double complex z)
{
    return creal(z) * creal(z) + cimag(z) * cimag(z);
}

static int64_t row_start(int64_t i)
{
    return i ? i - 1 : 0;
}

static int64_t row_end(const flow *f, int64_t i)
{
    return min64(f->order, i + f->band + 1);
}

void prepare_flow(flow *f)
{
    const int64_t n = f->order;
    f->shift = 0;
    for (int64_t i = 0; i < n; i++) f->shift += f->re[i * n + i] + I * f->im[i * n + i];
    f->shift /= (double)n;

    double *column_sums = memset(f->work, 0, (size_t)n * sizeof(double)), by_rows = 0, by_columns = 0;
    f->is_real = true;
    for (int64_t i = 0; i < n; i++) {
        f->re[i * n + i] -= creal(f->shift);
        f->im[i * n + i] -= cimag(f->shift);
        double sum = 0;
        for (int64_t j = row_start(i); j < row_end(f, i); j++) {
            const double re = f->re[i * n + j], im = f->im[i * n + j], size = im ? hypot(re, im) : fabs(re);
            f->is_real &= im == 0;
            sum += size;
            column_sums[j] += size;
        }
        by_rows = fmax(by_rows, sum);
    }
    for (int64_t j = 0; j < n; j++) by_columns = fmax(by_columns, column_sums[j]);
    f->radius = sqrt(by_rows) * sqrt(by_columns);
}

/* Returns the logarithm of the norm that it divided by. */
static double normalize_numbers(double complex *x, int64_t count)
{
    double sum = 0;
    for (int64_t i = 0; i < count; i++) sum += square(x[i]);
    const double norm = fmax(sqrt(sum), DBL_MIN), inverse = 1 / norm;
    for (int64_t i = 0; i < count; i++) x[i] *= inverse;
    return log(norm);
}

void start_point(const flow *f, point *p)
{
    p->s = 0;
    p->log_norm = normalize_numbers(p->x, f->order);
}

void copy_point(const flow *f, point from, point *to)
{
    *to = (point){from.s, from.log_norm, memcpy(to->x, from.x, (size_t)f->order * sizeof *from.x)};
}

static double complex row_times(const double *row, const double complex *x, int64_t first, int64_t end)
{
    double complex even = 0, odd = 0;
    int64_t j = first;
    for (; j + 1 < end; j += 2) {
        even += row[j] * x[j];
        odd += row[j + 1] * x[j + 1];
    }
    return j < end ? even + odd + row[j] * x[j] : even + odd;
}

/* next = factor (H - shift I) term, and x += next. Returns |next|^2. */
static double add_term(const flow *f, double complex factor, const double complex *restrict term,
                       double complex *restrict next, double complex *restrict x)
{
    double sum = 0;
    for (int64_t i = 0; i < f->order; i++) {
        const int64_t first = row_start(i), end = row_end(f, i);
        double complex product = row_times(f->re + i * f->order, term, first, end);
        if (!f->is_real) product += times(I, row_times(f->im + i * f->order, term, first, end));
        next[i] = times(factor, product);
        x[i] += next[i];
        sum += square(next[i]);
    }
    return sum;
}

/* x = exp(h d (H - shift I)) x, for |x| = 1 */
static void sum_series(const flow *f, double h, double complex *x)
{
    double complex *terms[] = {memcpy(f->work, x, (size_t)f->order * sizeof *x), f->work + f->order};
    for (int k = 1; k <= MOST_TERMS; k++)
        if (add_term(f, h / k * f->direction, terms[(k - 1) % 2], terms[k % 2], x) < 0x1p-114) return;
}

static void multiply_by_power(const flow *f, ritz_block power, double complex *x)
{
    double complex *y = memset(f->work, 0, (size_t)f->order * sizeof *y);
    for (int64_t j = 0; j < f->order; j++) {
        const double complex *column = column_of(power, j).data;
        for (int64_t i = 0; i < f->order; i++) y[i] += times(column[i], x[j]);
    }
    memcpy(x, y, (size_t)f->order * sizeof *x);
}

/* The growth that the shift stands for. */
static double log_shifted(const flow *f, double h)
{
    return h * creal(times(f->direction, f->shift));
}

/* Making the matrix of a stride costs as many strides as it has columns, and its squarings at least as much again. */
static int64_t short_strides(const flow *f)
{
    return min64(MOST_SHORT_STRIDES, 8 + f->order * (f->band == 1 ? 2 : 1));
}

walk begin_walk(const flow *f, double from, double to)
{
    const double needed = fmax(1, ceil((to - from) * f->radius / STRIDE));
    walk w = {.from = from, .to = to, .scope = pool_open_scope(f->ctx)};
    if (needed <= 2 * (double)short_strides(f)) {
        w.count = to > from ? (int64_t)needed : 0;
        w.stride = (to - from) / needed;
        return w;
    }
    w.count = short_strides(f);
    w.stride = STRIDE / f->radius;
    w.doublings = (int64_t)ceil(log2((needed - (double)w.count) / STRIDES_PER_DOUBLING));
    return w;
}

/* With k strides for each doubling, 2k h + k 2h + k 4h + ... covers the rest of the way exactly. */
static void lengthen_stride(flow *f, walk *w)
{
    w->from += (double)w->count * w->stride;
    w->taken = 0;
    if (w->power.data) {
        const ritz_block root = w->power;
        w->power = small_product(f->ctx, root, root);
        pool_give(f->ctx, root.data);
        w->count = STRIDES_PER_DOUBLING;
        w->stride *= 2;
        w->log_norm *= 2;
    } else {
        w->power = take_small(f->ctx, RITZ_C128, f->order, f->order);
        w->count = 2 * STRIDES_PER_DOUBLING;
        w->stride = ldexp((w->to - w->from) / STRIDES_PER_DOUBLING, (int)-w->doublings);
        w->log_norm = log_shifted(f, w->stride);
        for (int64_t j = 0; j < f->order && w->power.data; j++) {
            set_entry(w->power, j, j, 1);
            sum_series(f, w->stride, column_of(w->power, j).data);
        }
    }
    w->doublings--;
    if (w->power.data) w->log_norm += normalize_numbers(w->power.data, f->order * f->order);
}

bool take_stride(flow *f, walk *w, point *points, int count)
{
    if (w->taken == w->count && w->doublings) lengthen_stride(f, w);
    if (w->taken == w->count || failed(f->ctx)) return false;
    w->taken++;
    for (point *p = points; p < points + count; p++) {
        if (w->power.data)
            multiply_by_power(f, w->power, p->x);
        else
            sum_series(f, w->stride, p->x);
        p->log_norm += normalize_numbers(p->x, f->order) + (w->power.data ? w->log_norm : log_shifted(f, w->stride));
        p->s = w->taken == w->count && !w->doublings ? w->to : w->from + (double)w->taken * w->stride;
    }
    return true;
}

void end_walk(const flow *f, const walk *w)
{
    pool_close_scope(f->ctx, w->scope);
}

void move_point(flow *f, point *p, double to)
{
    walk w = begin_walk(f, p->s, to);
    while (take_stride(f, &w, p, 1)) {
    }
    end_walk(f, &w);
}

void point_coefficients(const flow *f, point p, double complex factor, double complex *c)
{
    const double angle = p.s * cimag(times(f->direction, f->shift));
    factor = times(factor, cos(angle) + I * sin(angle));
    for (int64_t i = 0; i < f->order; i++) c[i] = times(factor, p.x[i]);
}

/* Whether x I - sign (H - shift I) has positive pivots. */
static bool is_above_spectrum(const flow *f, double sign, double x)
{
    double pivot = x - sign * f->re[0];
    for (int64_t i = 1; i < f->order && pivot > 0; i++) {
        const double *diagonal = f->re + i * f->order + i;
        pivot = x - sign * *diagonal - diagonal[-1] * (diagonal[-1] / pivot);
    }
    return pivot > 0;
}

double fastest_rate(const flow *f, double slack)
{
    const double along = creal(f->direction);
    double low = 0, high = f->radius;
    while (fabs(along) * (high - low) > slack && high - low > DBL_EPSILON * f->radius) {
        const double middle = (low + high) / 2;
        *(is_above_spectrum(f, copysign(1, along), middle) ? &high : &low) = middle;
    }
    return fabs(along) * high + log_shifted(f, 1);
}
