/* Packs of real numbers. Part of element.h; complex_pack.h has the same functions. */
#ifndef RUNTIME_REAL_PACK_H
#define RUNTIME_REAL_PACK_H

typedef real scalar;
typedef lanes pack;

RITZ_INLINE scalar to_scalar(double re, double im)
{
    (void)im;
    return (real)re;
}

RITZ_INLINE ritz_complex from_scalar(scalar s)
{
    const ritz_complex z = {s, 0};
    return z;
}

RITZ_INLINE pack load(const scalar *v, int64_t i)
{
    return load_lanes(v + i);
}

RITZ_INLINE void store(scalar *v, int64_t i, pack x)
{
    store_lanes(v + i, x);
}

RITZ_INLINE pack spread(scalar s)
{
    return spread_lanes(s);
}

RITZ_INLINE pack from_lanes(lanes re)
{
    return re;
}

RITZ_INLINE lanes real_part(pack x)
{
    return x;
}

RITZ_INLINE scalar scalar_at(pack x, int l)
{
    return lane(x, l);
}

RITZ_INLINE void set_scalar(pack *x, int l, scalar s)
{
    set_lane(x, l, s);
}

RITZ_INLINE pack conjugate(pack x)
{
    return x;
}

RITZ_INLINE pack add(pack a, pack b)
{
    return a + b;
}

RITZ_INLINE pack sub(pack a, pack b)
{
    return a - b;
}

RITZ_INLINE pack mul(pack a, pack b)
{
    return a * b;
}

RITZ_INLINE pack scale(real a, pack x)
{
    return a * x;
}

/* a b + c */
RITZ_INLINE pack mad(pack a, pack b, pack c)
{
    return a * b + c;
}

RITZ_INLINE pack mad_lanes(lanes a, pack b, pack c)
{
    return a * b + c;
}

/* sums += conj(a) b */
RITZ_INLINE void add_dot(tally *sums, pack a, pack b)
{
    add_product(sums, a, b, 1);
}

/* sum += |factor x|^2 */
RITZ_INLINE void add_scaled_square(tally *sum, pack x, double factor)
{
    add_product(sum, x, x, factor);
}

#endif
