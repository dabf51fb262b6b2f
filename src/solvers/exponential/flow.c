/* Only one column of the exponential is wanted, and mostly for s |H| below the order of H. So Taylor's series is
 * applied to the vector, in strides: Al-Mohy and Higham (2011). That takes microseconds, and keeps the tiny last entry,
 * which measures the error, accurate to its own size. A long way is covered by squaring the matrix of a stride. */
#include "solvers/exponential/flow.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* stride |H - shift I|: the series cancels little, and no oscillation fits between the ends of a stride. */
static const double STRIDE = 2;

static const double NEGLIGIBLE_SQUARE = 0x1p-108;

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

/* A complex number in one vector register, where the compiler would keep its parts in two. */
typedef double pair __attribute__((vector_size(2 * sizeof(double)), aligned(sizeof(double)), may_alias));

static double sum_of_squares(const pair *x, int64_t first, int64_t end)
{
    pair sum = {0, 0};
    for (int64_t i = first; i < end; i++) sum += x[i] * x[i];
    return sum[0] + sum[1];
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
            const double re = f->re[i * n + j], im = f->im[i * n + j], size = im ? sqrt(re * re + im * im) : fabs(re);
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
    const double norm = fmax(sqrt(sum_of_squares((pair *)x, 0, count)), DBL_MIN), inverse = 1 / norm;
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

static pair times_i(pair z)
{
    return (pair){z[1], z[0]} * (pair){-1, 1};
}

static pair row_times(const double *row, const pair *x, int64_t first, int64_t end)
{
    pair even = {0, 0}, odd = {0, 0};
    int64_t j = first;
    for (; j + 1 < end; j += 2) {
        even += row[j] * x[j];
        odd += row[j + 1] * x[j + 1];
    }
    return j < end ? even + odd + row[j] * x[j] : even + odd;
}

/* y = (H - shift I) x */
static void multiply_by_matrix(const flow *f, const pair *x, pair *y)
{
    const int64_t n = f->order;
    const bool tridiagonal = f->band == 1 && f->is_real && n > 2;
    for (int64_t i = 0; i < n; i += tridiagonal ? n - 1 : 1) {
        y[i] = row_times(f->re + i * n, x, row_start(i), row_end(f, i));
        if (!f->is_real) y[i] += times_i(row_times(f->im + i * n, x, row_start(i), row_end(f, i)));
    }
    const double *diagonal = f->re + n + 1;
    for (int64_t i = 1; tridiagonal && i < n - 1; i++, diagonal += n + 1)
        y[i] = diagonal[-1] * x[i - 1] + diagonal[0] * x[i] + diagonal[1] * x[i + 1];
}

/* x = exp(h d (H - shift I)) x, for |x| = 1. The rows after a chain are accurate to their own size. */
static void sum_series(const flow *f, double h, double complex *x)
{
    const int64_t n = f->order;
    pair *sum = (pair *)x, *term = memcpy(f->work, x, (size_t)n * sizeof *x), *product = term + n;
    for (int k = 1; k <= MOST_TERMS + f->chain; k++) {
        const double re = h / k * creal(f->direction), im = h / k * cimag(f->direction);
        pair squares = {0, 0};
        multiply_by_matrix(f, term, product);
        for (int64_t i = 0; i < n; i++) {
            const pair next = re * product[i] + im * times_i(product[i]);
            term[i] = next;
            sum[i] += next;
            squares += next * next;
        }
        if (squares[0] + squares[1] >= NEGLIGIBLE_SQUARE || k < f->chain) continue;
        if (!f->chain || sum_of_squares(term, f->chain - 1, n) <= NEGLIGIBLE_SQUARE * sum_of_squares(sum, f->chain, n))
            return;
    }
}

static void multiply_by_power(const flow *f, ritz_block power, double complex *x)
{
    pair *y = memset(f->work, 0, (size_t)f->order * sizeof *y);
    for (int64_t j = 0; j < f->order; j++) {
        const pair *column = column_of(power, j).data;
        const double re = creal(x[j]), im = cimag(x[j]);
        for (int64_t i = 0; i < f->order; i++) y[i] += re * column[i] + im * times_i(column[i]);
    }
    memcpy(x, y, (size_t)f->order * sizeof *x);
}

/* The growth that the shift stands for. */
static double log_shifted(const flow *f, double h)
{
    return h * creal(f->direction * f->shift);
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

double point_coefficients(const flow *f, point p, double complex factor, double complex *c)
{
    const int64_t count = f->order - f->chain;
    const double angle = p.s * cimag(f->direction * f->shift);
    factor *= cos(angle) + I * sin(angle);
    memcpy(c, p.x + f->chain, (size_t)count * sizeof *c);
    const double log_share = f->chain ? normalize_numbers(c, count) : 0;
    for (int64_t i = 0; i < count; i++) c[i] *= factor;
    return p.log_norm + log_share;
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
