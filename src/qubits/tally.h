/* Weights added up by outcome, for outcomes of any width. */
#ifndef QUBITS_TALLY_H
#define QUBITS_TALLY_H

#include "qubits/list.h"

typedef struct tally {
    ritz_context *ctx;
    int width;            /* bits in an outcome */
    LIST(uint64_t) keys;  /* the words of each outcome, the lowest first */
    LIST(double) weights; /* one for each */
    LIST(uint32_t) slots; /* a hash table of their places, counted from one */
} tally;

static inline int words_for(int width)
{
    return width / 64 + 1;
}

void add_to_tally(tally *t, const uint64_t *key, double weight);
void empty_tally(tally *t);

/* The weight of the heaviest for rank one, and so on; zero if there are fewer. */
double weight_ranked(const tally *t, int64_t rank);

/* Makes equal those of the count heaviest, and of their rivals, that differ by less than this share of their weight. */
void level_ties(tally *t, int64_t count, double tolerance);

/* Lists the count heaviest, as ritz_distribution does. The caller gives both arrays back to the pool. */
void list_heaviest(const tally *t, int64_t count, char ***outcomes, double **weights);

#endif
