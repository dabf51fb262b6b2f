/* The small exponential, on the host: x(s) = exp(s d H) x(0) for a Hessenberg H, a direction |d| = 1 and s >= 0. */
#ifndef SOLVERS_EXPONENTIAL_FLOW_H
#define SOLVERS_EXPONENTIAL_FLOW_H

#include "linalg/small.h"

/* x(s) = exp(log_norm + i s Im(d shift)) x, with |x| = 1, so that no growth or decay leaves the range. */
typedef struct point {
    double s;
    long double log_norm; /* a sum of many terms, whose absolute error is a relative one of the result */
    double complex *x;
} point;

typedef struct flow {
    ritz_context *ctx;
    double complex direction;
    int64_t order, band; /* H has band diagonals above its main one */
    int64_t chain;       /* leading rows that only drive the others, and may be far larger */
    double *re, *im;     /* H - shift I, by rows of this order */
    bool is_real;
    double complex shift;
    double radius; /* at least |H - shift I| */
    double complex *work;
} flow;

/* For matrices of up to this order, in the current scope. */
flow take_flow(ritz_context *ctx, int64_t most);
point take_point(ritz_context *ctx, int64_t most);
size_t flow_memory(const ritz_context *ctx, int64_t most, int points);

/* Set order, band and chain, then every entry from the subdiagonal to the band's edge, then call prepare_flow. */
static inline void set_flow_entry(flow *f, int64_t i, int64_t j, double complex h)
{
    f->re[i * f->order + j] = creal(h);
    f->im[i * f->order + j] = cimag(h);
}
void prepare_flow(flow *f);

/* Makes the vector in p->x a point at s = 0. */
void start_point(const flow *f, point *p);
void copy_point(const flow *f, point from, point *to);

/* A way to some s, in strides that resolve the flow at first and grow longer once there have been many. */
typedef struct walk {
    double from, to;
    double stride;        /* the next one */
    int64_t taken, count; /* strides of this length */
    int64_t doublings;    /* still to come */
    ritz_block power;     /* or none: the flow over one stride, divided by exp(log_norm) */
    double log_norm;
    pool_mark scope;
} walk;

walk begin_walk(const flow *f, double from, double to);

/* Moves the points one stride on, or returns false at the end of the way. */
bool take_stride(flow *f, walk *w, point *points, int count);
void end_walk(const flow *f, const walk *w);

void move_point(flow *f, point *p, double to);

/* Writes factor x(s), without the chain, as exp(the result) c with |c| = |factor|. */
double point_coefficients(const flow *f, point p, double complex factor, double complex *c);

/* The largest real part among the eigenvalues of d H, at most slack too high, for a real symmetric tridiagonal H. */
double fastest_rate(const flow *f, double slack);

#endif
