/* Products of tall blocks with each other and with small matrices, all on the device. */
#ifndef LINALG_PRODUCTS_H
#define LINALG_PRODUCTS_H

#include "linalg/block.h"
#include "linalg/kernels/basis.h"

/* For each column, with a basis of its own: c = basis' w, also added to total unless that is empty; and
 * y = alpha basis c + beta y. */
void project_each(ritz_context *ctx, bases of, ritz_block w, view c, view total);
void combine_each(ritz_context *ctx, double alpha, bases of, view c, double beta, ritz_block y);

/* c = x' y */
void inner_products(ritz_context *ctx, ritz_block x, ritz_block y, ritz_block c);

/* The upper triangle of c = x' x. */
void gram_matrix(ritz_context *ctx, ritz_block x, ritz_block c);

/* y = alpha x c + beta y */
void multiply(ritz_context *ctx, double alpha, ritz_block x, ritz_block c, double beta, ritz_block y);

/* y = x c, where y may be columns of x itself. */
void rotate(ritz_context *ctx, ritz_block x, ritz_block c, ritz_block y);

/* x -= q (q' x), twice. Unless c.data is NULL, c receives the coefficients removed. */
void orthogonalize(ritz_context *ctx, ritz_block q, ritz_block x, ritz_block c);

/* The most that one of these takes from the pool, for blocks of up to this shape. */
size_t products_memory(const ritz_context *ctx, ritz_type type, int64_t rows, int64_t cols);

#endif
