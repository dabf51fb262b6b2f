/* The last step of a batch of inner products whose rows were cut into slices. */
#ifndef LINALG_KERNELS_SLICES_H
#define LINALG_KERNELS_SLICES_H

#include "linalg/kernels/batch.h"

/* c_p = the sum of matrices p * count to (p + 1) * count - 1 of slices */
typedef struct sum_slices_args {
    views slices, c;
    int64_t cols, count;
} sum_slices_args;

#ifdef RITZ_BUILD

/* In runs of eight, whose loads overlap and whose rounding errors stay apart. */
RITZ_INLINE bool batch_sum_slices(const sum_slices_args *a, int64_t group, span rows, tally *sums)
{
    (void)sums;
    const int64_t p = group / a->cols, j = group % a->cols;
    const scalar *first = column_in(a->slices, p * a->count, j);
    FOR_EACH(i, rows) {
        pack total = zero();
        for (int64_t run = 0; run < a->count; run += 8) {
            pack sum = zero();
            UNROLL
            for (int s = 0; s < 8; s++)
                sum = add(sum, run + s < a->count ? load(first + (run + s) * a->slices.step, i) : zero());
            total = add(total, sum);
        }
        store(column_in(a->c, p, j), i, total);
    }
    return true;
}
KERNEL(batch_sum_slices, sum_slices_args, 1);

#endif
#endif
