#include "qubits/queue.h"

#include "qubits/passes.h"

#include <string.h>

/* One operation can ground every floating gate, and then become this many phases. */
enum { SPARE_OPERATIONS = 2 * MOST_BITS + 32, SPARE_NUMBERS = 8 * MOST_BITS + 512 };

void empty_queue(gate_queue *queue)
{
    queue->count = queue->numbers_used = 0;
    queue->floating = 0;
    memset(queue->last, 0, sizeof queue->last);
}

/* Without C's care for infinities, which costs more than the product. */
static number times(number a, number b)
{
    return CMPLX(creal(a) * creal(b) - cimag(a) * cimag(b), creal(a) * cimag(b) + cimag(a) * creal(b));
}

/* The operation's entry between two basis states that differ in its targets alone. */
static number entry_of(const operation *op, uint64_t row, uint64_t column)
{
    static const number minus_i_powers[] = {-I, 1, I, -1}; /* -i i^k */
    if ((column & op->when.mask) != op->when.value) return row == column;
    const bool is_odd = parity_of(column & op->parity), flips = (row ^ column) == op->targets;
    switch (op->kind) {
    case MATRIX:
        return op->numbers[extract(row, op->targets) << count_bits(op->targets) | extract(column, op->targets)];
    case MULTIPLEXED: return op->numbers[4 * is_odd + 2 * !!(row & op->targets) + !!(column & op->targets)];
    case FLIP: return count_bits(op->targets) == 1 || parity_of(column & op->targets) ? flips : row == column;
    case PHASE: return is_odd ? conj(*op->numbers) : *op->numbers;
    default:
        if (!flips) return row == column ? creal(*op->numbers) : 0;
        return minus_i_powers[(count_bits(op->targets & op->parity) + 2 * is_odd) % 4] * cimag(*op->numbers);
    }
}

/* m = op m, for a matrix m on one or two bits that include the operation's targets, where other bits are as in rest. */
static inline void multiply_into(const operation *op, uint64_t bits, uint64_t rest, int order, number *m)
{
    const uint64_t low = bits & -bits, states[] = {rest, rest | low, rest | (bits ^ low), rest | bits};
    number product[16];
    for (int i = 0; i < order; i++) {
        for (int j = 0; j < order; j++) product[i * order + j] = 0;
        for (int k = 0; k < order; k++) {
            const number entry = (states[i] ^ states[k]) & ~op->targets ? 0 : entry_of(op, states[i], states[k]);
            for (int j = 0; entry != 0 && j < order; j++) product[i * order + j] += times(entry, m[k * order + j]);
        }
    }
    memcpy(m, product, (size_t)order * order * sizeof *m);
}

static void append(gate_queue *queue, const operation *op)
{
    operation *copy = &queue->operations[queue->count++];
    number *numbers = queue->numbers + queue->numbers_used;
    *copy = *op;
    copy->numbers = numbers;
    for (int i = 0, count = number_count(op); i < count; i++, queue->numbers_used++) numbers[i] = op->numbers[i];
    FOR_BITS(j, bits_touched(op)) queue->last[j] = queue->count;
    if (is_barrier(op)) memset(queue->last, 0, sizeof queue->last);
}

static bool is_diagonal(const number *m, int order)
{
    for (int i = 0; i < order; i++)
        for (int j = 0; j < order; j++)
            if (i != j && m[i * order + j] != 0) return false;
    return true;
}

static void append_diagonal(gate_queue *queue, const operation *op, int order)
{
    const number *m = op->numbers;
    bool follows_parity = cimag(m[0]) != 0;
    for (int i = 1; i < order; i++) follows_parity &= m[i * (order + 1)] == (parity_of(i) ? conj(m[0]) : m[0]);
    if (follows_parity) {
        append(queue, &(operation){PHASE, .parity = op->targets, .when = op->when, .numbers = m});
        return;
    }
    for (int i = 0; i < order; i++, m += order + 1) {
        const condition here = {op->when.mask | op->targets, op->when.value | deposit(i, op->targets)};
        if (*m != 1) append(queue, &(operation){PHASE, .when = here, .numbers = m});
    }
}

static bool is_dense_pair(const operation *op)
{
    return op->kind == MATRIX && count_bits(op->targets) == 2 && !op->when.mask;
}

/* If a matrix on two bits leaves one of them as it is, appends its two blocks. */
static bool append_blocks(gate_queue *queue, const operation *op)
{
    for (int kept = 1; kept <= 2; kept++) {
        number blocks[8];
        bool mixes = false;
        for (int i = 0; i < 4; i++)
            for (int j = 0; j < 4; j++) {
                if ((i ^ j) & kept)
                    mixes |= op->numbers[4 * i + j] != 0;
                else
                    blocks[4 * !!(i & kept) + 2 * !!(i & ~kept) + !!(j & ~kept)] = op->numbers[4 * i + j];
            }
        if (mixes) continue;
        const uint64_t selector = deposit(kept, op->targets);
        append(queue, &(operation){MULTIPLEXED, op->targets ^ selector, selector, .numbers = blocks});
        return true;
    }
    return false;
}

/* As the cheapest kind that has exactly this matrix. A diagonal one needs no place in a tile at all. */
static void append_matrix(gate_queue *queue, const operation *op)
{
    const number *m = op->numbers;
    const int order = 1 << count_bits(op->targets);
    const bool is_symmetric_pair = order == 2 && m[0] == m[3] && m[1] == m[2];
    if (is_diagonal(m, order))
        append_diagonal(queue, op, order);
    else if (is_symmetric_pair && m[0] == 0 && m[1] == 1)
        append(queue, &(operation){FLIP, .targets = op->targets, .when = op->when});
    else if (is_symmetric_pair && cimag(m[0]) == 0 && creal(m[1]) == 0)
        append(queue, &(operation){TURN, .targets = op->targets, .when = op->when,
                                   .numbers = &(number){CMPLX(creal(m[0]), -cimag(m[1]))}});
    else if (!is_dense_pair(op) || !append_blocks(queue, op))
        append(queue, op);
}

static bool is_fusable(const operation *op)
{
    return op->kind != NOTHING && op->kind <= PHASE && op->bound.factor == 0;
}

static operation take_single(gate_queue *queue, int j)
{
    queue->floating &= ~bit(j);
    return (operation){MATRIX, .targets = bit(j), .numbers = queue->singles[j]};
}

static operation *last_on(gate_queue *queue, int j)
{
    return queue->last[j] ? &queue->operations[queue->last[j] - 1] : NULL;
}

/* An operation on two bits that changes at most bit j, with the gate that floats there, costs what that gate does. */
static bool can_multiplex(const gate_queue *queue, const operation *op, int j)
{
    return is_fusable(op) && count_bits(bits_touched(op)) == 2 &&
           (op->targets ? op->targets == bit(j) : !is_diagonal(queue->singles[j], 2));
}

static operation multiplexed(const operation *first, const operation *second, int j, number *blocks)
{
    const uint64_t selector = (bits_touched(first) | bits_touched(second)) ^ bit(j);
    number both[2][4];
    for (int odd = 0; odd < 2; odd++) {
        const uint64_t rest = odd ? selector : 0;
        for (int e = 0; e < 4; e++)
            both[odd][e] = first->targets || e % 3 == 0 ? entry_of(first, rest | (e & 2 ? bit(j) : 0), rest | (e & 1 ? bit(j) : 0)) : 0;
        multiply_into(second, bit(j), rest, 2, both[odd]);
    }
    return (operation){MULTIPLEXED, bit(j), selector, .numbers = memcpy(blocks, both, sizeof both)};
}

/* Puts the floating gates on these bits into the queue, or into the operation before them where that costs nothing. */
static void ground(gate_queue *queue, uint64_t bits)
{
    FOR_BITS(j, bits & queue->floating) {
        const operation single = take_single(queue, (int)j);
        operation *before = last_on(queue, (int)j);
        if (before && is_dense_pair(before)) {
            multiply_into(&single, before->targets, 0, 4, (number *)before->numbers);
        } else if (before && can_multiplex(queue, before, (int)j)) {
            *before = multiplexed(before, &single, (int)j, queue->numbers + queue->numbers_used);
            queue->numbers_used += number_count(before);
        } else {
            append_matrix(queue, &single);
        }
    }
}

static void float_single(gate_queue *queue, const operation *op, int j)
{
    number *m = queue->singles[j];
    if (!(queue->floating & bit(j))) m[0] = m[3] = 1, m[1] = m[2] = 0;
    queue->floating |= bit(j);
    multiply_into(op, bit(j), 0, 2, m);
}

/* Two operations in a row on one pair cost about as much as a dense matrix, which then absorbs all around it. */
static bool fuse_pair(gate_queue *queue, const operation *op, uint64_t pair)
{
    const int low = lowest_bit(pair), high = lowest_bit(pair ^ bit(low));
    operation *before = last_on(queue, low);
    if (before && !(before == last_on(queue, high) && is_fusable(before) && bits_touched(before) == pair))
        before = NULL;
    if (!before && !is_dense_pair(op)) return false;
    if (before && before->kind == PHASE && op->kind == PHASE && !(queue->floating & pair)) return false;

    number m[16] = {[0] = 1, [5] = 1, [10] = 1, [15] = 1};
    if (before) {
        multiply_into(before, pair, 0, 4, m);
        *before = (operation){.kind = NOTHING};
    }
    FOR_BITS(j, pair & queue->floating) {
        const operation single = take_single(queue, (int)j);
        multiply_into(&single, pair, 0, 4, m);
    }
    multiply_into(op, pair, 0, 4, m);
    append_matrix(queue, &(operation){MATRIX, .targets = pair, .numbers = m});
    return true;
}

static bool fuse_single(gate_queue *queue, const operation *op, uint64_t pair)
{
    FOR_BITS(j, pair & queue->floating) {
        if (!can_multiplex(queue, op, (int)j)) continue;
        number blocks[8];
        const operation single = take_single(queue, (int)j), both = multiplexed(&single, op, (int)j, blocks);
        ground(queue, pair);
        append(queue, &both);
        return true;
    }
    return false;
}

void enqueue(ritz_qubits *q, const operation *op)
{
    gate_queue *queue = q->queue;
    if (queue->count > QUEUE_OPERATIONS - 2 * SPARE_OPERATIONS ||
        queue->numbers_used > QUEUE_NUMBERS - 2 * SPARE_NUMBERS)
        run_queue(q);
    if (failed(q->ctx)) return;

    const uint64_t bits = bits_touched(op);
    const int fusable_bits = is_fusable(op) ? count_bits(bits) : 0;
    if (fusable_bits == 1) {
        float_single(queue, op, lowest_bit(bits));
    } else if (fusable_bits != 2 || !(fuse_pair(queue, op, bits) || fuse_single(queue, op, bits))) {
        ground(queue, is_barrier(op) ? ~(uint64_t)0 : bits);
        (op->kind == MATRIX ? append_matrix : append)(queue, op);
    }
}

void run_queue(ritz_qubits *q)
{
    gate_queue *queue = q->queue;
    if (!(queue->count || queue->floating) || !host_may_act(q->ctx)) return;
    ground(queue, queue->floating);
    run_passes(q, queue->operations, queue->count);
    empty_queue(queue);
}

void run_queue_regardless(ritz_qubits *q)
{
    const ritz_status before = q->ctx->status;
    if (before == RITZ_DEVICE_FAULT) return;
    q->ctx->status = RITZ_OK;
    run_queue(q);
    if (before != RITZ_OK) q->ctx->status = before;
}
