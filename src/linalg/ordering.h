/* Orders for the rows and columns of a square sparse matrix. order[k] is the row that comes k-th. */
#ifndef LINALG_ORDERING_H
#define LINALG_ORDERING_H

#include "linalg/entries.h"

/* Rows i and j are neighbours if either has an entry in the other's column. Neighbours ascend. */
typedef struct graph {
    int64_t nodes;
    int64_t *start, *neighbour;
} graph;

/* All in the current scope, and empty once the call has failed. */
graph graph_of(ritz_context *ctx, sparse_rows m);
int64_t *narrow_band_order(ritz_context *ctx, graph g);

/* place[order[k]] = k */
int64_t *places_in(ritz_context *ctx, const int64_t *order, int64_t count);

#endif
