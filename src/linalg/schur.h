/* Schur forms of small matrices. A real one holds each conjugate pair as a 2 x 2 block on its diagonal. */
#ifndef LINALG_SCHUR_H
#define LINALG_SCHUR_H

#include "linalg/small.h"

/* Replaces t with its Schur form z' t z. */
void schur_decompose(ritz_context *ctx, ritz_block t, ritz_block z);

/* 2 if a conjugate pair starts at i, else 1. */
int64_t schur_block_size(ritz_block t, int64_t i);

/* The eigenvalues in the order of the diagonal; of a pair, that above the real axis first. */
void schur_values(ritz_block t, double complex *values);

/* Moves the block that starts at from up to to, and updates z. It stops short at a block too close to swap with. */
void schur_move(ritz_context *ctx, ritz_block t, ritz_block z, int64_t from, int64_t to);

/* Unit eigenvectors of t; a pair's two columns hold the real and the imaginary part of the first one's. Copies of an
 * eigenvalue that are coupled by no more than slack (relative |value|, or absolute) get independent vectors. */
void schur_eigenvectors(ritz_context *ctx, ritz_block t, double relative_slack, double absolute_slack, ritz_block x);

#endif
