/* Orders for the rows and columns of a square sparse matrix. order[k] is the row that comes k-th. */
#ifndef LINALG_ORDERING_H
#define LINALG_ORDERING_H

#include "linalg/entries.h"

/* Rows i and j are neighbours if either has an entry in the other's column. Neighbours ascend. */
typedef struct graph {
    int64_t nodes;
    int64_t *start, *neighbour;
} graph;

/* An order in which the rows fall into runs, the colours, within which none are neighbours. */
typedef struct colouring {
    int64_t count, *start; /* of each colour, and past the last */
    int64_t *order, *place;
} colouring;

/* All in the current scope, and empty once the call has failed. */
graph graph_of(ritz_context *ctx, sparse_rows m);
int64_t *narrow_band_order(ritz_context *ctx, graph g);

/* Few colours, except that a row which waits stays after all its neighbours that came before it. */
colouring colour_rows(ritz_context *ctx, graph g, const bool *waits);

/* place[order[k]] = k */
int64_t *places_in(ritz_context *ctx, const int64_t *order, int64_t count);

#endif
