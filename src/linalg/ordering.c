/* For a narrow band, the reverse of the order of Cuthill and McKee (1969), from the far nodes of George and Liu (1979).
 * For independent rows, greedy colouring. */
#include "linalg/ordering.h"

#include <stdlib.h>

graph graph_of(ritz_context *ctx, sparse_rows m)
{
    if (failed(ctx)) return (graph){0};
    const graph g = {m.rows, take_indices(ctx, m.rows + 1),
                     pool_take(ctx, HOST_MEMORY, 2 * m.start[m.rows], sizeof(int64_t))};
    const sparse_rows t = adjoint_rows(ctx, m);
    if (failed(ctx)) return (graph){0};
    for (int64_t i = 0, count = 0; i < m.rows; g.start[++i] = count)
        for (int64_t p = m.start[i], q = t.start[i]; p < m.start[i + 1] || q < t.start[i + 1];) {
            const int64_t in_row = p < m.start[i + 1] ? m.column[p] : INT64_MAX;
            const int64_t in_column = q < t.start[i + 1] ? t.column[q] : INT64_MAX, j = min64(in_row, in_column);
            p += in_row == j;
            q += in_column == j;
            if (j != i) g.neighbour[count++] = j;
        }
    give_rows(ctx, t);
    return g;
}

int64_t *places_in(ritz_context *ctx, const int64_t *order, int64_t count)
{
    int64_t *place = take_indices(ctx, count);
    for (int64_t k = 0; place && k < count; k++) place[order[k]] = k;
    return place;
}

typedef struct visit {
    int64_t degree, node;
} visit;

static int by_degree(const void *left, const void *right)
{
    const visit *a = left, *b = right;
    const int64_t difference = a->degree != b->degree ? a->degree - b->degree : a->node - b->node;
    return (difference > 0) - (difference < 0);
}

static visit visit_of(const graph *g, int64_t node)
{
    return (visit){g->start[node + 1] - g->start[node], node};
}

/* Breadth first through root's component, the lower degrees first. Sets each level, from 1, where it was zero, and
 * returns the number of nodes. */
static int64_t search_from(const graph *g, int64_t root, visit *queue, int64_t *level)
{
    int64_t count = 1;
    queue[0] = visit_of(g, root);
    level[root] = 1;
    for (int64_t next = 0; next < count; next++) {
        const int64_t i = queue[next].node, first = count;
        for (int64_t at = g->start[i]; at < g->start[i + 1]; at++) {
            const int64_t j = g->neighbour[at];
            if (level[j]) continue;
            level[j] = level[i] + 1;
            queue[count++] = visit_of(g, j);
        }
        if (count > first + 1) qsort(queue + first, (size_t)(count - first), sizeof *queue, by_degree);
    }
    return count;
}

/* Searches again from the last level's node of least degree, for as long as that gives more levels. */
static int64_t order_component(const graph *g, int64_t root, visit *queue, int64_t *level)
{
    enum { MOST_SEARCHES = 8 };
    for (int64_t searches = 1, before = 0;; searches++) {
        const int64_t count = search_from(g, root, queue, level), depth = level[queue[count - 1].node];
        if (depth <= before || searches == MOST_SEARCHES) return count;
        visit far = queue[count - 1];
        for (int64_t k = 0; k < count; k++) {
            if (level[queue[k].node] == depth && queue[k].degree < far.degree) far = queue[k];
            level[queue[k].node] = 0;
        }
        root = far.node;
        before = depth;
    }
}

int64_t *narrow_band_order(ritz_context *ctx, graph g)
{
    int64_t *order = take_indices(ctx, g.nodes), *level = take_indices(ctx, g.nodes);
    visit *queue = pool_take(ctx, HOST_MEMORY, g.nodes, sizeof *queue);
    if (failed(ctx)) return NULL;
    for (int64_t root = 0, count = 0; root < g.nodes; root++)
        if (!level[root]) count += order_component(&g, root, queue + count, level);
    for (int64_t k = 0; k < g.nodes; k++) order[k] = queue[g.nodes - 1 - k].node;
    pool_give(ctx, queue);
    pool_give(ctx, level);
    return order;
}

/* barred[c] becomes i + 1 for each colour c of a neighbour before i. */
static int64_t colour_for(const graph *g, int64_t i, bool waits, const int64_t *colour, int64_t *barred)
{
    int64_t least = 0;
    for (int64_t at = g->start[i]; at < g->start[i + 1] && g->neighbour[at] < i; at++) {
        barred[colour[g->neighbour[at]]] = i + 1;
        if (waits) least = max64(least, colour[g->neighbour[at]]);
    }
    while (barred[least] == i + 1) least++;
    return least;
}

colouring colour_rows(ritz_context *ctx, graph g, const bool *waits)
{
    colouring c = {0, take_indices(ctx, g.nodes + 2), take_indices(ctx, g.nodes), take_indices(ctx, g.nodes)};
    if (failed(ctx)) return (colouring){0};
    int64_t *colour = c.place, *next = c.start + 1; /* each serves until it is replaced */
    for (int64_t i = 0; i < g.nodes; i++) {
        colour[i] = colour_for(&g, i, waits[i], colour, c.order);
        c.count = max64(c.count, colour[i] + 1);
        next[colour[i] + 1]++;
    }
    for (int64_t k = 1; k < c.count; k++) next[k] += next[k - 1];
    for (int64_t i = 0; i < g.nodes; i++) {
        c.place[i] = next[colour[i]]++;
        c.order[c.place[i]] = i;
    }
    return c;
}
