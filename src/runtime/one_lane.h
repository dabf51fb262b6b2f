/* Lanes where a pack is one number: on the GPU, and in the CPU's reference build. Part of element.h. */
#ifndef RUNTIME_ONE_LANE_H
#define RUNTIME_ONE_LANE_H

typedef real lanes;
typedef double tally;

RITZ_INLINE lanes load_lanes(const real *from)
{
    return *from;
}

RITZ_INLINE void store_lanes(real *to, lanes x)
{
    *to = x;
}

RITZ_INLINE lanes spread_lanes(real x)
{
    return x;
}

RITZ_INLINE lanes load_floats(const float *from)
{
    return *from;
}

RITZ_INLINE real lane(lanes x, int l)
{
    (void)l;
    return x;
}

RITZ_INLINE void set_lane(lanes *x, int l, real value)
{
    (void)l;
    *x = value;
}

/* sum += (scale a) (scale b) */
RITZ_INLINE void add_product(tally *sum, lanes a, lanes b, double scale)
{
    *sum += (scale * a) * (scale * b);
}

RITZ_INLINE double fold(tally sum)
{
    return sum;
}

#endif
