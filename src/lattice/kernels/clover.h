/* The clover term and its inverse, as Hermitian blocks (site_term.h). Sheikholeslami and Wohlert (1985). */
#ifndef LATTICE_KERNELS_CLOVER_H
#define LATTICE_KERNELS_CLOVER_H

#include "lattice/kernels/paths.h"
#include "lattice/kernels/site_term.h"

/* A group is a parity. */
typedef struct clover_term_args {
    geometry g;
    link_field U;
    double coefficient; /* kappa csw */
    void *C;
} clover_term_args;

/* N is the inverse of C, or of C^2 + shift. A group is one of their four fields. */
typedef struct clover_inverse_args {
    geometry g;
    const void *C;
    void *N;
    int64_t squares;
    double shift;
    double *singular; /* how many blocks of each group are */
} clover_inverse_args;

#ifdef RITZ_BUILD

typedef struct KERNEL_SYMBOL(chiral_block) {
    pack at[HALF_SPINOR][HALF_SPINOR];
} chiral_block;

RITZ_INLINE int64_t block_offset(const geometry *g, int64_t field, int64_t site)
{
    return field * g->sites * HERMITIAN_BLOCK + offset_of(g, (uint32_t)site, HERMITIAN_BLOCK);
}

RITZ_INLINE void store_block(const geometry *g, scalar *to, const chiral_block *b)
{
    int64_t next = 0;
    for (int i = 0; i < HALF_SPINOR; i += 2)
        store(to, next++ * tile_of(g), from_parts(b->at[i][i].re, b->at[i + 1][i + 1].re));
    for (int i = 1; i < HALF_SPINOR; i++)
        for (int j = 0; j < i; j++) store(to, next++ * tile_of(g), b->at[i][j]);
}

/* F = (Q - Q') / 8, where Q adds the four plaquettes round p that turn from mu to nu. */
RITZ_INLINE colour_matrix field_strength(const geometry *g, link_field U, place p, int mu, int nu)
{
    colour_matrix F = times_identity(0);
    UNROLL_NONE
    for (int leaf = 0; leaf < 4; leaf++) {
        const int first_way = leaf < 2 ? 1 : -1, second_way = leaf % 2 ? -first_way : first_way;
        const colour_matrix loop = loop_from(g, U, p, leaf % 2 ? nu : mu, first_way, leaf % 2 ? mu : nu, second_way);
        const colour_matrix back = matrix_adjoint(&loop);
        add_matrix(&F, 0.125, &loop);
        add_matrix(&F, -0.125, &back);
    }
    return F;
}

/* block += weight (i sigma_k) F */
RITZ_INLINE void add_pauli_term(chiral_block *block, real weight, int k, const colour_matrix *F)
{
    for (int s = 0; s < 2; s++) {
        const int other = partner_spin(k, s) - 2;
        FOR_EACH_COLOUR_PAIR(i, j) {
            pack *entry = &block->at[COLOURS * s + i][COLOURS * other + j];
            *entry = mad_real(weight, times_i_to(gamma_power(k, s), F->at[i][j]), *entry);
        }
    }
}

/* C = 1 - kappa csw times the sum of gamma_mu gamma_nu F_mu_nu over the planes. For cyclic i, j, k in space,
 * gamma_i gamma_j = i sigma_k and gamma_k gamma_t = -i sigma_k gamma_5. */
RITZ_INLINE bool clover_term(const clover_term_args *a, int64_t parity, span rows, tally *sums)
{
    (void)sums;
    FOR_EACH(site, rows) {
        const place p = place_of(&a->g, (int)parity, (uint32_t)site);
        chiral_block blocks[2];
        memset(blocks, 0, sizeof blocks);
        for (int i = 0; i < HALF_SPINOR; i++) blocks[0].at[i][i].re = blocks[1].at[i][i].re = 1;
        UNROLL_NONE
        for (int plane = 0; plane < 6; plane++) {
            const int k = plane % 3;
            const bool in_time = plane >= 3;
            const colour_matrix F =
                field_strength(&a->g, a->U, p, in_time ? k : (k + 1) % 3, in_time ? TIME : (k + 2) % 3);
            add_pauli_term(&blocks[0], in_time ? a->coefficient : -a->coefficient, k, &F);
            add_pauli_term(&blocks[1], -a->coefficient, k, &F);
        }
        for (int chirality = 0; chirality < 2; chirality++)
            store_block(&a->g, (scalar *)a->C + block_offset(&a->g, 2 * parity + chirality, site), &blocks[chirality]);
    }
    return true;
}
KERNEL(clover_term, clover_term_args, 1);

RITZ_INLINE real squared(pack z)
{
    return z.re * z.re + z.im * z.im;
}

RITZ_INLINE void exchange_rows(chiral_block *b, int i, int k)
{
    for (int j = 0; j < HALF_SPINOR; j++) {
        const pack kept = b->at[i][j];
        b->at[i][j] = b->at[k][j];
        b->at[k][j] = kept;
    }
}

/* Gauss-Jordan with pivoting, since a clover term need not be definite. False if a pivot is within rounding of zero,
 * for a matrix made of terms of this size. It spoils m. */
RITZ_INLINE bool invert_block(chiral_block *m, real size, chiral_block *inverse)
{
    memset(inverse, 0, sizeof *inverse);
    for (int i = 0; i < HALF_SPINOR; i++) inverse->at[i][i].re = 1;
    UNROLL_NONE
    for (int k = 0; k < HALF_SPINOR; k++) {
        int best = k;
        for (int i = k + 1; i < HALF_SPINOR; i++) best = squared(m->at[i][k]) > squared(m->at[best][k]) ? i : best;
        if (!(sqrt(squared(m->at[best][k])) > 256 * EPSILON * size)) return false;
        exchange_rows(m, best, k);
        exchange_rows(inverse, best, k);
        const pack reciprocal = scale(1 / squared(m->at[k][k]), conjugate(m->at[k][k]));
        for (int j = 0; j < HALF_SPINOR; j++) {
            m->at[k][j] = mul(reciprocal, m->at[k][j]);
            inverse->at[k][j] = mul(reciprocal, inverse->at[k][j]);
        }
        for (int i = 0; i < HALF_SPINOR; i++) {
            const pack factor = i == k ? zero() : scale(-1, m->at[i][k]);
            for (int j = 0; j < HALF_SPINOR; j++) {
                m->at[i][j] = mad(factor, m->at[k][j], m->at[i][j]);
                inverse->at[i][j] = mad(factor, inverse->at[k][j], inverse->at[i][j]);
            }
        }
    }
    return true;
}

/* The matrix to invert, built by applying C to unit vectors; and the size of its terms. */
RITZ_INLINE real block_to_invert(const clover_inverse_args *a, const scalar *C, chiral_block *m)
{
    real size = 1 + fabs(a->shift);
    UNROLL_NONE
    for (int j = 0; j < HALF_SPINOR; j++) {
        pack x[HALF_SPINOR], y[HALF_SPINOR];
        for (int i = 0; i < HALF_SPINOR; i++) y[i] = from_parts(i == j, 0);
        UNROLL_NONE
        for (int64_t power = 0; power <= a->squares; power++) {
            memcpy(x, y, sizeof x);
            multiply_by_block(&a->g, C, 1, x, y);
        }
        for (int i = 0; i < HALF_SPINOR; i++) {
            size = fmax(size, sqrt(squared(y[i])));
            m->at[i][j] = add(y[i], from_parts(i == j ? a->shift : 0, 0));
        }
    }
    return size;
}

RITZ_INLINE bool clover_inverse(const clover_inverse_args *a, int64_t field, span rows, tally *sums)
{
    FOR_EACH(site, rows) {
        const int64_t offset = block_offset(&a->g, field, site);
        chiral_block m, inverse;
        const real size = block_to_invert(a, (const scalar *)a->C + offset, &m);
        sums[0] += !invert_block(&m, size, &inverse);
        store_block(&a->g, (scalar *)a->N + offset, &inverse);
    }
    return true;
}

RITZ_INLINE void clover_inverse_finish(const clover_inverse_args *a, int64_t field, const double *sums)
{
    a->singular[field] = sums[0];
}
SUMMING_KERNEL(clover_inverse, clover_inverse_args, 1, 1);

#endif
#endif
