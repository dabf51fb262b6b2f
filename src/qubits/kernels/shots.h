/* Each shot walks down a tree of sums of probabilities, from the norm to one amplitude. A group is a member. */
#ifndef QUBITS_KERNELS_SHOTS_H
#define QUBITS_KERNELS_SHOTS_H

#include "qubits/bits.h"
#include "runtime/kernel.h"

enum { MOST_LEVELS = 12 };

/* It has 2^bits entries for each of the level above. */
typedef struct tree_level {
    view sums;
    int64_t bits, of_amplitudes;
} tree_level;

typedef struct shots_args {
    tree_level levels[MOST_LEVELS]; /* from the leaves up to levels[depth], which has the squared norms */
    int64_t depth;
    uint64_t qubits, seed;
    int64_t first; /* the number of the first shot */
    view outcomes;
} shots_args;

#ifdef RITZ_BUILD
#include "runtime/crew.h"

#include <Random123/philox.h>

/* A CPU takes several shots down together, so that their cache misses overlap. */
enum { BUNDLE = ON_GPU ? 1 : 16 };

typedef struct KERNEL_SYMBOL(walk) {
    int64_t node;
    double left; /* the shot's place among the probabilities under the node */
} walk;

/* In [0, 1), by Philox: Salmon, Moraes, Dror and Shaw (2011). */
RITZ_INLINE double uniform_for(uint64_t seed, int64_t member, int64_t shot)
{
    const uint32_t stream = 0x73686f74; /* apart from the numbers that made a random state from the same seed */
    const philox4x32_key_t key = {{(uint32_t)seed, (uint32_t)(seed >> 32)}};
    const philox4x32_ctr_t counter = {{(uint32_t)shot, (uint32_t)(shot >> 32), (uint32_t)member, stream}};
    const philox4x32_ctr_t bits = philox4x32_R(10, counter, key);
    return (double)((uint64_t)bits.v[0] << 21 | bits.v[1] >> 11) * 0x1p-53;
}

RITZ_INLINE const char *children_of(const tree_level *l, int64_t member, int64_t node)
{
    const int64_t size = l->of_amplitudes ? sizeof(scalar) : sizeof(double);
    return (const char *)l->sums.data + (member * l->sums.stride + (node << l->bits)) * size;
}

/* To the last child that has a probability and starts at or before the shot. So rounding never picks an impossible one.
 */
RITZ_INLINE walk step_down(walk w, const void *children, int bits, bool of_amplitudes)
{
    int chosen = 0;
    double start = 0, chosen_start = 0;
    UNROLL_SOME
    for (int c = 0; c < 1 << bits; c++) {
        double p = 0;
        if (of_amplitudes)
            add_square(&p, load((const scalar *)children, c));
        else
            p = ((const double *)children)[c];
        const bool reached = (p > 0) & (start <= w.left);
        chosen = reached ? c : chosen;
        chosen_start = reached ? start : chosen_start;
        start += p;
    }
    const walk next = {w.node << bits | chosen, w.left - chosen_start};
    return next;
}

RITZ_INLINE void descend_level(const tree_level *l, int64_t member, walk *walks)
{
#if !ON_GPU
    for (int b = 0; b < BUNDLE; b++)
        for (const char *line = children_of(l, member, walks[b].node); line < children_of(l, member, walks[b].node + 1);
             line += 64)
            __builtin_prefetch(line);
#endif
    for (int b = 0; b < BUNDLE; b++) {
        const void *children = children_of(l, member, walks[b].node);
        walks[b] = l->of_amplitudes ? step_down(walks[b], children, (int)l->bits, true)
                                    : step_down(walks[b], children, (int)l->bits, false);
    }
}

RITZ_INLINE bool draw_shots(const shots_args *a, int64_t member, span shots, tally *sums)
{
    (void)sums;
    const double norm = ((const double *)a->levels[a->depth].sums.data)[member];
    uint64_t *outcomes = (uint64_t *)a->outcomes.data + member * a->outcomes.stride;
    shots.step *= BUNDLE;
    FOR_EACH(i, shots) {
        walk walks[BUNDLE];
        for (int b = 0; b < BUNDLE; b++) {
            walks[b].node = 0;
            walks[b].left = norm * uniform_for(a->seed, member, a->first + i + b);
        }
        for (int64_t l = a->depth - 1; l >= 0; l--) descend_level(&a->levels[l], member, walks);
        for (int b = 0; b < BUNDLE && i + b < shots.end; b++) outcomes[i + b] = (uint64_t)walks[b].node & a->qubits;
    }
    return true;
}
KERNEL(draw_shots, shots_args, 1);

#endif
#endif
