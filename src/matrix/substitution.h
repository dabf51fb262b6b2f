/* Solving with triangular factors on the device. */
#ifndef MATRIX_SUBSTITUTION_H
#define MATRIX_SUBSTITUTION_H

#include "linalg/ordering.h"

/* P A P' is about (D + L) D^-1 (D + U), where P sorts the rows by colour. */
typedef struct triangles {
    colouring colours;
    sparse_rows lower, upper; /* L and U are their parts below and above the diagonal */
    ritz_block inverse_pivots;
} triangles;

/* The inverse of that product, with A's type and symmetry. */
ritz_operator *new_substitution(const ritz_operator *A, const triangles *t);

#endif
