/* Keeping the basis of LOBPCG orthonormal, with its products. These only queue work. */
#ifndef SOLVERS_LOBPCG_BASIS_H
#define SOLVERS_LOBPCG_BASIS_H

#include "solvers/lobpcg/kernels/columns.h"
#include "solvers/lobpcg/workspace.h"

typedef struct range {
    int64_t first, width;
} range;

/* How far from orthonormal some columns are expected to be, which sets the passes that they get. Expecting too little
 * never costs orthogonality, only the columns that the last pass then drops. */
typedef enum effort { NEARLY_ORTHONORMAL, NEARLY_ORTHOGONAL_TO_THE_REST, WELL_CONDITIONED, ILL_CONDITIONED } effort;

static inline batch part(batch b, range r)
{
    return batch_columns(b, r.first, r.width);
}

/* Block i of the spare memory, with width columns for each problem in turn, as operators take them. */
batch staging(const lobpcg *s, const basis *b, int64_t i, int64_t width);
ritz_block for_operator(const lobpcg *s, batch staged);

/* See lobpcg_move and lobpcg_mend. */
void move_columns(const lobpcg *s, batch from, batch to, int64_t place);
void mend_columns(const lobpcg *s, batch v, int64_t place, batch random, int64_t finding);

/* Makes a range of Y B-orthonormal and B-orthogonal to the constraints and to the columns before it, and brings AY, BY
 * and the upper triangle of H up to date with it. */
void append(const lobpcg *s, const basis *b, range r, effort expected);

/* The same for columns of unit length, with two tall products in place of five: Y stays as it is, and H becomes that of
 * the orthonormal basis that it stands for. make_explicit turns coefficients in that basis into coefficients in Y. */
void append_implicitly(const lobpcg *s, const basis *b, range r);
void make_explicit(const lobpcg *s, range r, batch Z);

/* As append, for the columns of Z that stand for P, against those that stand for X. */
void orthonormalize_directions(const lobpcg *s, int64_t order, int64_t directions);

/* Fills Q and BQ. Afterwards a column is dead if it depended on the others. */
void load_constraints(const lobpcg *s);

#endif
