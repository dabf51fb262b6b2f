/* A channel is a matrix on a qubit's bits in the row and in the column of a density matrix: the sum of conj(K) x K. */
#include "qubits/gate.h"
#include "qubits/queue.h"

#include <math.h>

/* Populations move up and down with these probabilities, and coherences shrink by a factor. */
static void queue_relaxation(ritz_qubits *q, int qubit, double up, double down, double coherence)
{
    const number m[16] = {[0] = 1 - up, [3] = down, [5] = coherence, [10] = coherence, [12] = up, [15] = 1 - down};
    enqueue(q, &(operation){MATRIX, .targets = bit(qubit) | bit(qubit + q->qubits), .numbers = m});
}

/* rho becomes (1 - share) rho + share times its part that is the identity on these qubits. CNOTs from row to column,
 * and Hadamards on the row, leave that part where all these bits are zero. */
static void queue_depolarizing(ritz_qubits *q, uint64_t qubits, double share)
{
    static const number hadamard[] = {M_SQRT1_2, M_SQRT1_2, M_SQRT1_2, -M_SQRT1_2};
    for (int half = 0; half < 2; half++) {
        FOR_BITS(j, qubits) {
            const uint64_t row = bit((int)j);
            const operation steps[] = {{FLIP, .targets = row << q->qubits, .when = {row, row}},
                                       {MATRIX, .targets = row, .numbers = hadamard}};
            enqueue(q, &steps[half]);
            enqueue(q, &steps[1 - half]);
        }
        /* Anywhere else, one of the bits is the first that is set. */
        uint64_t seen = 0;
        FOR_BITS(j, half ? 0 : qubits << q->qubits | qubits)
            enqueue(q,
                    &(operation){PHASE, .when = {seen |= bit((int)j), bit((int)j)}, .numbers = &(number){1 - share}});
    }
}

static void queue_kraus(ritz_qubits *q, const ritz_gate *channel)
{
    const int count = channel->count;
    const int64_t order = (int64_t)bit(count), entries = order * order;
    number small[1 << 2 * MOST_MIXED];
    const pool_mark scope = pool_open_scope(q->ctx);
    number *m = 2 * count <= MOST_MIXED ? small : pool_take(q->ctx, HOST_MEMORY, entries * entries, sizeof *m);
    if (!m) return;
    for (int64_t i = 0; i < entries * entries; i++) m[i] = 0;
    for (const number *K = (const number *)channel->matrix, *end = K + entries * channel->operators; K < end;
         K += entries)
        for (int64_t outer = 0; outer < entries; outer++)
            for (int64_t inner = 0; K[outer] != 0 && inner < entries; inner++) {
                const int64_t row = (outer >> count << count) + (inner >> count),
                              column = (outer % order << count) + inner % order;
                m[row * entries + column] += conj(K[outer]) * K[inner];
            }

    int targets[RITZ_MAX_TARGETS];
    for (int i = 0; i < 2 * count; i++) targets[i] = channel->targets[i % count] + (i < count ? 0 : q->qubits);
    queue_matrix(q, &(wide_gate){.matrix = (const ritz_complex *)m, .targets = targets, .count = 2 * count});
    pool_close_scope(q->ctx, scope);
}

void queue_channel(ritz_qubits *q, const ritz_gate *channel)
{
    const double p = channel->probability;
    const int qubit = channel->targets[0], count = target_count(channel);
    if (channel->kind == RITZ_CHANNEL_DEPHASING)
        queue_relaxation(q, qubit, 0, 0, 1 - 2 * p);
    else if (channel->kind == RITZ_CHANNEL_DAMPING)
        queue_relaxation(q, qubit, 0, p, sqrt(1 - p));
    else if (channel->kind == RITZ_CHANNEL_KRAUS)
        queue_kraus(q, channel);
    else if (count == 1)
        queue_relaxation(q, qubit, 2 * p / 3, 2 * p / 3, 1 - 4 * p / 3);
    else
        queue_depolarizing(q, qubits_of(channel), p / (1 - ldexp(1, -2 * count)));
}
