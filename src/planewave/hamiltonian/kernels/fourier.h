/* Fourier transforms of lines that a crew holds in its room, in place. Cooley and Tukey (1965) on the way to real
 * space, and Gentleman and Sande (1966) on the way back, so that frequencies stay in digit-reversed order and nothing
 * is ever sorted. The lanes of a pack belong to different lines.
 *
 * Both ways sum with exp(+2 pi i f x / n). Conjugating before and after the way back makes it the inverse. */
#ifndef PLANEWAVE_HAMILTONIAN_KERNELS_FOURIER_H
#define PLANEWAVE_HAMILTONIAN_KERNELS_FOURIER_H

#include "runtime/crew.h"

enum { LARGEST_RADIX = 31, LONGEST_AXIS = 4096 };

typedef struct fourier_axis {
    int64_t n, stages;
    uint64_t radices;  /* a byte for each stage, from the one that joins neighbours */
    const void *roots; /* exp(2 pi i j / n) */
} fourier_axis;

#define RADIX_OF(axis, stage) ((int)((axis)->radices >> 8 * (stage)&255))

#ifdef RITZ_BUILD

/* A pack in memory, with its real lanes before its imaginary ones. */
#if LANES == 1
typedef scalar slot;

RITZ_INLINE pack get(const slot *from)
{
    return load(from, 0);
}

RITZ_INLINE void put(slot *to, pack x)
{
    store(to, 0, x);
}
#else
typedef pack slot;

RITZ_INLINE pack get(const slot *from)
{
    return *from;
}

RITZ_INLINE void put(slot *to, pack x)
{
    *to = x;
}
#endif

/* Entry i of line l is at first + l step + i stride, or with list[l] in the place of l. */
typedef struct KERNEL_SYMBOL(lines) {
    slot *first;
    int count, step, stride;
    const int32_t *list;
} lines;

RITZ_INLINE slot *line_of(lines set, int l)
{
    return set.first + (set.list ? set.list[l] : l) * set.step;
}

/* a + i b and a - i b */
RITZ_INLINE void cross(pack a, pack b, pack *plus, pack *minus)
{
    *plus = from_parts(a.re - b.im, a.im + b.re);
    *minus = from_parts(a.re + b.im, a.im - b.re);
}

RITZ_INLINE pack turned(pack x, real cosine, real sine)
{
    return from_parts(cosine * x.re - sine * x.im, sine * x.re + cosine * x.im);
}

RITZ_INLINE void dft2(pack a, pack b, pack *y, int step)
{
    y[0] = add(a, b);
    y[step] = sub(a, b);
}

RITZ_INLINE void dft3(pack a, pack b, pack c, pack *y, int step)
{
    const pack sum = add(b, c);
    y[0] = add(a, sum);
    cross(mad_real((real)-0.5, sum, a), scale((real)0.86602540378443864676, sub(b, c)), y + step, y + 2 * step);
}

RITZ_INLINE void dft4(pack a, pack b, pack c, pack d, pack *y, int step)
{
    dft2(add(a, c), add(b, d), y, 2 * step);
    cross(sub(a, c), sub(b, d), y + step, y + 3 * step);
}

RITZ_INLINE void dft5(pack *x)
{
    const real c1 = (real)0.30901699437494742410, s1 = (real)0.95105651629515357212;
    const real c2 = (real)-0.80901699437494742410, s2 = (real)0.58778525229247312917;
    const pack a = x[0], p = add(x[1], x[4]), q = add(x[2], x[3]), u = sub(x[1], x[4]), v = sub(x[2], x[3]);
    x[0] = add(a, add(p, q));
    cross(mad_real(c1, p, mad_real(c2, q, a)), mad_real(s1, u, scale(s2, v)), x + 1, x + 4);
    cross(mad_real(c2, p, mad_real(c1, q, a)), mad_real(s2, u, scale(-s1, v)), x + 2, x + 3);
}

/* Coprime factors need no turns. */
RITZ_INLINE void dft6(pack *x)
{
    pack even[3], odd[3];
    dft3(x[0], x[2], x[4], even, 1);
    dft3(x[3], x[5], x[1], odd, 1);
    dft2(even[0], odd[0], x, 3);
    dft2(even[1], odd[1], x + 4, -3);
    dft2(even[2], odd[2], x + 2, 3);
}

RITZ_INLINE void dft8(pack *x)
{
    const real h = (real)0.70710678118654752440;
    pack even[4], odd[4];
    dft4(x[0], x[2], x[4], x[6], even, 1);
    dft4(x[1], x[3], x[5], x[7], odd, 1);
    dft2(even[0], odd[0], x, 4);
    dft2(even[1], turned(odd[1], h, h), x + 1, 4);
    cross(even[2], odd[2], x + 2, x + 6);
    dft2(even[3], turned(odd[3], -h, h), x + 3, 4);
}

RITZ_INLINE void dft9(pack *x)
{
    const real c1 = (real)0.76604444311897803520, s1 = (real)0.64278760968653932632;
    const real c2 = (real)0.17364817766693034885, s2 = (real)0.98480775301220805937;
    const real c4 = (real)-0.93969262078590838405, s4 = (real)0.34202014332566873304;
    pack a[3], b[3], c[3];
    dft3(x[0], x[3], x[6], a, 1);
    dft3(x[1], x[4], x[7], b, 1);
    dft3(x[2], x[5], x[8], c, 1);
    dft3(a[0], b[0], c[0], x, 3);
    dft3(a[1], turned(b[1], c1, s1), turned(c[1], c2, s2), x + 1, 3);
    dft3(a[2], turned(b[2], c2, s2), turned(c[2], c4, s4), x + 2, 3);
}

RITZ_INLINE pack times_root(pack x, const fourier_axis *axis, int j)
{
    const scalar root = ((const scalar *)axis->roots)[j];
    return turned(x, root.re, root.im);
}

/* Entry q is turned by root q turn: before the sums on the way to real space, and after them on the way back. */
RITZ_INLINE void butterfly(const fourier_axis *axis, int radix, slot *at, int stride, int turn, bool back)
{
    pack x[9];
    UNROLL
    for (int q = 0; q < radix; q++) x[q] = get(at + q * stride);
    if (turn && !back) {
        UNROLL
        for (int q = 1; q < radix; q++) x[q] = times_root(x[q], axis, q * turn);
    }
    if (radix == 2) dft2(x[0], x[1], x, 1);
    if (radix == 3) dft3(x[0], x[1], x[2], x, 1);
    if (radix == 4) dft4(x[0], x[1], x[2], x[3], x, 1);
    if (radix == 5) dft5(x);
    if (radix == 6) dft6(x);
    if (radix == 8) dft8(x);
    if (radix == 9) dft9(x);
    if (turn && back) {
        UNROLL
        for (int q = 1; q < radix; q++) x[q] = times_root(x[q], axis, q * turn);
    }
    UNROLL
    for (int q = 0; q < radix; q++) put(at + q * stride, x[q]);
}

/* The same by the definition, for the primes that only a grid of the caller's choice has. */
RITZ_INLINE void slow_butterfly(const fourier_axis *axis, int radix, slot *at, int stride, int turn, bool back)
{
    const int unit = (int)axis->n / radix;
    pack x[LARGEST_RADIX];
    UNROLL_NONE
    for (int q = 0; q < radix; q++) x[q] = times_root(get(at + q * stride), axis, back ? 0 : q * turn);
    UNROLL_NONE
    for (int f = 0; f < radix; f++) {
        pack sum = zero();
        UNROLL_NONE
        for (int q = 0; q < radix; q++) sum = add(sum, times_root(x[q], axis, q * f % radix * unit));
        put(at + f * stride, times_root(sum, axis, back ? f * turn : 0));
    }
}

/* Joins each radix transforms of length part into one. Neighbouring threads take neighbouring lines. */
RITZ_INLINE void run_stage(const fourier_axis *axis, lines set, int radix, bool slow, int part, bool back)
{
    const int blocks = (int)axis->n / (radix * part), stride = part * set.stride;
#if ON_GPU
    BY_CREW(task, 0, set.count * blocks * part) {
        const unsigned rest = (unsigned)task / set.count, block = rest / part;
        const int l = task - rest * set.count, j = rest - block * part;
#else
    for (int l = 0; l < set.count; l++)
        for (int block = 0; block < blocks; block++)
            for (int j = 0; j < part; j++) {
#endif
        slot *at = line_of(set, l) + (int)block * radix * stride + j * set.stride;
        if (slow)
            slow_butterfly(axis, radix, at, stride, j * blocks, back);
        else
            butterfly(axis, radix, at, stride, j * blocks, back);
    }
    crew_sync();
}

RITZ_INLINE void run_stages(const fourier_axis *axis, lines set, bool back)
{
    int part = back ? (int)axis->n : 1;
    for (int s = 0; s < axis->stages; s++) {
        const int radix = RADIX_OF(axis, back ? axis->stages - 1 - s : s);
        if (back) part /= radix;
        switch (radix) {
        case 2: run_stage(axis, set, 2, false, part, back); break;
        case 3: run_stage(axis, set, 3, false, part, back); break;
        case 4: run_stage(axis, set, 4, false, part, back); break;
        case 5: run_stage(axis, set, 5, false, part, back); break;
        case 6: run_stage(axis, set, 6, false, part, back); break;
        case 8: run_stage(axis, set, 8, false, part, back); break;
        case 9: run_stage(axis, set, 9, false, part, back); break;
        default: run_stage(axis, set, radix, true, part, back);
        }
        if (!back) part *= radix;
    }
}

/* A GPU needs the copies, to know that the lines are in shared memory. */
#if ON_GPU
#define FOURIER_FUNCTION RITZ_INLINE
#else
#define FOURIER_FUNCTION static __attribute__((noinline))
#endif

/* The crew must be in step before these, and is afterwards. */
FOURIER_FUNCTION void to_real_space(const fourier_axis *axis, const lines *set)
{
    run_stages(axis, *set, false);
}

FOURIER_FUNCTION void to_frequencies(const fourier_axis *axis, const lines *set)
{
    run_stages(axis, *set, true);
}

#endif
#endif
