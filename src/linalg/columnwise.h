/* Operations on every column of a block in one launch. */
#ifndef LINALG_COLUMNWISE_H
#define LINALG_COLUMNWISE_H

#include "linalg/block.h"

void fill(ritz_context *ctx, double value, ritz_block x);

/* y = x, where y may be complex though x is real. */
void copy(ritz_context *ctx, ritz_block x, ritz_block y);

/* Between a complex block and two real ones. */
void split_parts(ritz_context *ctx, ritz_block whole, ritz_block re, ritz_block im);
void merge_parts(ritz_context *ctx, ritz_block re, ritz_block im, ritz_block whole);

/* Different draws of one seed are independent. */
void randomize(ritz_context *ctx, uint64_t seed, uint64_t draw, ritz_block x);

/* norms is on the device in both. normalize leaves a zero column zero, and the norms that it divided by in norms. */
void column_norms(ritz_context *ctx, ritz_block x, double *norms);
void normalize(ritz_context *ctx, ritz_block x, double *norms);

#endif
