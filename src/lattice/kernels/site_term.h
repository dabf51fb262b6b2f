/* The site terms of Wilson-type actions, and their inverses. All commute with gamma_5, so each is two 6 x 6 blocks,
 * which act on the sum and on the difference of a spinor's halves. */
#ifndef LATTICE_KERNELS_SITE_TERM_H
#define LATTICE_KERNELS_SITE_TERM_H

#include "lattice/kernels/spin.h"

/* Hermitian blocks lie as four fields: on even sites for gamma_5 = 1 and -1, and then on odd ones. The components are
 * the six real numbers of the diagonal, and the 15 entries below it, by rows. */
enum { HERMITIAN_BLOCK = 18 };

/* (C + i twist gamma_5 tau_3 + mix tau_1) N, where C and N are fields of Hermitian blocks. Without a field, C is the
 * number diagonal and N is 1. */
typedef struct site_term {
    const void *C, *N;
    double diagonal, twist, mix;
} site_term;

#ifdef RITZ_BUILD

RITZ_INLINE const scalar *blocks_at(const geometry *g, const void *field, const visit *v, int chirality)
{
    return (const scalar *)field + (2 * v->parity + chirality) * g->sites * HERMITIAN_BLOCK +
           offset_of(g, v->site, HERMITIAN_BLOCK);
}

/* For each flavour, y = block x. */
RITZ_INLINE void multiply_by_block(const geometry *g, const scalar *block, int flavours, const pack *x, pack *y)
{
    UNROLL
    for (int i = 0; i < HALF_SPINOR; i += 2) {
        const pack two = load_constant(block + i / 2 * tile_of(g));
        UNROLL
        for (int at = i; at < flavours * HALF_SPINOR; at += HALF_SPINOR) {
            y[at] = from_parts(two.re * x[at].re, two.re * x[at].im);
            y[at + 1] = from_parts(two.im * x[at + 1].re, two.im * x[at + 1].im);
        }
    }
    UNROLL
    for (int i = 1; i < HALF_SPINOR; i++) {
        UNROLL
        for (int j = 0; j < i; j++) {
            const pack entry = load_constant(block + (HALF_SPINOR / 2 + i * (i - 1) / 2 + j) * tile_of(g));
            UNROLL
            for (int f = 0; f < flavours * HALF_SPINOR; f += HALF_SPINOR) {
                y[f + i] = mad(entry, x[f + j], y[f + i]);
                y[f + j] = mad(conjugate(entry), x[f + i], y[f + j]);
            }
        }
    }
}

/* x = T x on one chirality, for x of six components a flavour. */
RITZ_INLINE void apply_to_chirality(const geometry *g, const site_term *T, const visit *v, int chirality, int flavours,
                                    pack *x)
{
    pack y[2 * HALF_SPINOR];
    if (T->N) {
        multiply_by_block(g, blocks_at(g, T->N, v, chirality), flavours, x, y);
        UNROLL
        for (int i = 0; i < flavours * HALF_SPINOR; i++) x[i] = y[i];
    }
    if (T->C) {
        multiply_by_block(g, blocks_at(g, T->C, v, chirality), flavours, x, y);
    } else {
        UNROLL
        for (int i = 0; i < flavours * HALF_SPINOR; i++) y[i] = scale((real)T->diagonal, x[i]);
    }
    UNROLL
    for (int i = 0; i < flavours * HALF_SPINOR; i++) {
        const int flavour = i / HALF_SPINOR;
        y[i] = mad_real((real)T->twist, times_i_to(chirality == flavour ? 1 : 3, x[i]), y[i]);
        if (flavours == 2) y[i] = mad_real((real)T->mix, x[(i + HALF_SPINOR) % SPINOR], y[i]);
    }
    UNROLL
    for (int i = 0; i < flavours * HALF_SPINOR; i++) x[i] = y[i];
}

RITZ_INLINE bool is_a_number(const site_term *T)
{
    return !T->C && !T->N && T->twist == 0 && T->mix == 0;
}

/* psi = T psi, for a spinor of each flavour, but for a factor that it returns. */
RITZ_INLINE real apply_site_term(const geometry *g, const site_term *T, const visit *v, int flavours, pack *psi)
{
    if (is_a_number(T)) return (real)T->diagonal;
    pack right[2 * HALF_SPINOR], left[2 * HALF_SPINOR];
    UNROLL
    for (int i = 0; i < flavours * HALF_SPINOR; i++) {
        const int upper = i + i / HALF_SPINOR * HALF_SPINOR;
        right[i] = add(psi[upper], psi[upper + HALF_SPINOR]);
        left[i] = sub(psi[upper], psi[upper + HALF_SPINOR]);
    }
    apply_to_chirality(g, T, v, 0, flavours, right);
    apply_to_chirality(g, T, v, 1, flavours, left);
    UNROLL
    for (int i = 0; i < flavours * HALF_SPINOR; i++) {
        const int upper = i + i / HALF_SPINOR * HALF_SPINOR;
        psi[upper] = add(right[i], left[i]);
        psi[upper + HALF_SPINOR] = sub(right[i], left[i]);
    }
    return (real)0.5;
}

#endif
#endif
