/* Packs of complex numbers: interleaved in memory, apart in registers. Part of element.h.
 * C's _Complex is not used because nvcc can compile it to nothing without a warning. */
#ifndef RUNTIME_COMPLEX_PACK_H
#define RUNTIME_COMPLEX_PACK_H

/* On the GPU, aligned for one wide load. Each format has its own tag, since C++ links types by name. */
typedef struct __attribute__((aligned(ON_GPU ? 2 * REAL_BYTES : REAL_BYTES))) KERNEL_SYMBOL(scalar) {
    real re, im;
} scalar;

typedef struct KERNEL_SYMBOL(pack) {
    lanes re, im;
} pack;

RITZ_INLINE pack from_parts(lanes re, lanes im)
{
    const pack x = {re, im};
    return x;
}

RITZ_INLINE scalar to_scalar(double re, double im)
{
    const scalar s = {(real)re, (real)im};
    return s;
}

RITZ_INLINE ritz_complex from_scalar(scalar s)
{
    const ritz_complex z = {s.re, s.im};
    return z;
}

RITZ_INLINE pack load(const scalar *v, int64_t i)
{
#if LANES == 1
    const scalar s = v[i];
    return from_parts(s.re, s.im);
#else
    const lanes first = load_lanes((const real *)(v + i)), last = load_lanes((const real *)(v + i) + LANES);
    return from_parts(SHUFFLE(first, last, EVEN_LANES), SHUFFLE(first, last, ODD_LANES));
#endif
}

RITZ_INLINE void store(scalar *v, int64_t i, pack x)
{
#if LANES == 1
    const scalar s = {x.re, x.im};
    v[i] = s;
#else
    store_lanes((real *)(v + i), SHUFFLE(x.re, x.im, FIRST_PAIRS));
    store_lanes((real *)(v + i) + LANES, SHUFFLE(x.re, x.im, LAST_PAIRS));
#endif
}

RITZ_INLINE pack spread(scalar s)
{
    return from_parts(spread_lanes(s.re), spread_lanes(s.im));
}

RITZ_INLINE pack from_lanes(lanes re)
{
    return from_parts(re, spread_lanes(0));
}

RITZ_INLINE lanes real_part(pack x)
{
    return x.re;
}

RITZ_INLINE scalar scalar_at(pack x, int l)
{
    const scalar s = {lane(x.re, l), lane(x.im, l)};
    return s;
}

RITZ_INLINE void set_scalar(pack *x, int l, scalar s)
{
    set_lane(&x->re, l, s.re);
    set_lane(&x->im, l, s.im);
}

RITZ_INLINE pack conjugate(pack x)
{
    return from_parts(x.re, -x.im);
}

RITZ_INLINE pack add(pack a, pack b)
{
    return from_parts(a.re + b.re, a.im + b.im);
}

RITZ_INLINE pack sub(pack a, pack b)
{
    return from_parts(a.re - b.re, a.im - b.im);
}

RITZ_INLINE pack scale(real a, pack x)
{
    return from_parts(a * x.re, a * x.im);
}

RITZ_INLINE pack mad_lanes(lanes a, pack b, pack c)
{
    return from_parts(a * b.re + c.re, a * b.im + c.im);
}

RITZ_INLINE pack mad(pack a, pack b, pack c)
{
    return mad_lanes(a.im, from_parts(-b.im, b.re), mad_lanes(a.re, b, c));
}

RITZ_INLINE pack mul(pack a, pack b)
{
    return mad(a, b, from_lanes(spread_lanes(0)));
}

RITZ_INLINE void add_dot(tally *sums, pack a, pack b)
{
    add_product(sums, a.re, b.re, 1);
    add_product(sums, a.im, b.im, 1);
    add_product(sums + 1, a.re, b.im, 1);
    add_product(sums + 1, -a.im, b.re, 1);
}

RITZ_INLINE void add_scaled_square(tally *sum, pack x, double factor)
{
    add_product(sum, x.re, x.re, factor);
    add_product(sum, x.im, x.im, factor);
}

#endif
