/* Kernels that set a state, or weigh a density matrix. */
#ifndef QUBITS_KERNELS_STATES_H
#define QUBITS_KERNELS_STATES_H

#include "runtime/kernel.h"

typedef struct normal_args {
    view x;
    uint64_t seed;
} normal_args;

/* rho = psi psi' */
typedef struct outer_args {
    view psi, rho;
    int64_t qubits;
} outer_args;

/* The diagonal's sums inside and outside row & mask == value. */
typedef struct trace_args {
    view rho;
    int64_t qubits;
    uint64_t mask, value;
    double *weights;
} trace_args;

#ifdef RITZ_BUILD
#include "qubits/bits.h"
#include "runtime/element.h"

#include <Random123/philox.h>

/* Normal entries, by Box and Muller. Once normalised they are uniform on the sphere. */
RITZ_INLINE bool state_normal(const normal_args *a, int64_t j, span rows, tally *sums)
{
    (void)sums;
    const philox4x32_key_t key = {{(uint32_t)a->seed, (uint32_t)(a->seed >> 32)}};
    FOR_EACH(i, rows) {
        const philox4x32_ctr_t counter = {{(uint32_t)i, (uint32_t)(i >> 32), (uint32_t)j, ~0U}};
        const philox4x32_ctr_t bits = philox4x32_R(7, counter, key);
        const float radius = sqrtf(-logf(((float)(bits.v[0] >> 9) + 0.5F) * 0x1p-23F));
        const float angle = (float)(int32_t)bits.v[1] * (float)(M_PI * 0x1p-31);
        column(a->x, j)[i] = to_scalar(radius * cosf(angle), radius * sinf(angle));
    }
    return true;
}
KERNEL(state_normal, normal_args, 1);

RITZ_INLINE bool state_outer(const outer_args *a, int64_t j, span rows, tally *sums)
{
    (void)sums;
    const scalar *psi = column(a->psi, j);
    FOR_EACH(i, rows)
        store(column(a->rho, j), i,
              mul(load(psi, i & (int64_t)low_bits((int)a->qubits)), conjugate(load(psi, i >> a->qubits))));
    return true;
}
KERNEL(state_outer, outer_args, 1);

RITZ_INLINE bool state_trace(const trace_args *a, int64_t j, span rows, tally *sums)
{
    FOR_EACH(i, rows) {
        const double weight = column(a->rho, j)[i + (i << a->qubits)].re;
        const bool inside = ((uint64_t)i & a->mask) == a->value;
        sums[0] += inside ? weight : 0;
        sums[1] += inside ? 0 : weight;
    }
    return true;
}

RITZ_INLINE void state_trace_finish(const trace_args *a, int64_t j, const double *sums)
{
    a->weights[2 * j] = sums[0];
    a->weights[2 * j + 1] = sums[1];
}
SUMMING_KERNEL(state_trace, trace_args, 1, 2);

#endif
#endif
