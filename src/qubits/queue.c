#include "qubits/queue.h"

#include "qubits/passes.h"

#include <string.h>

enum { PACED_AMPLITUDES = 1 << 19, PACED_OPERATIONS = 80 };

/* One operation can ground every floating gate, and then become this many phases. */
enum { SPARE_OPERATIONS = 2 * MOST_BITS + 32, SPARE_NUMBERS = 8 * MOST_BITS + 512 };

static void forget_operations(gate_queue *queue)
{
    queue->count = queue->numbers_used = 0;
    memset(queue->last, 0, sizeof queue->last);
}

/* Where a GPU gets through operations about as fast as the host can queue them, the two work side by side. */
void open_queue(ritz_qubits *q)
{
    const bool keeps_pace = q->ctx->device.is_gpu && q->state.rows * q->state.cols <= PACED_AMPLITUDES;
    q->queue->enough = keeps_pace ? PACED_OPERATIONS : QUEUE_OPERATIONS - 2 * SPARE_OPERATIONS;
    q->queue->floating = 0;
    forget_operations(q->queue);
}

static void run_grounded(ritz_qubits *q)
{
    if (!host_may_act(q->ctx)) return;
    run_passes(q, q->queue->operations, q->queue->count);
    forget_operations(q->queue);
}

/* Without C's care for infinities, which costs more than the product. */
static number times(number a, number b)
{
    return CMPLX(creal(a) * creal(b) - cimag(a) * cimag(b), creal(a) * cimag(b) + cimag(a) * creal(b));
}

/* The operation as a matrix on one or two bits that include its targets, where all other bits are as in rest. */
static inline void write_matrix(const operation *op, uint64_t bits, uint64_t rest, int order, number *m)
{
    static const number minus_i_powers[] = {-I, 1, I, -1}; /* -i i^k */
    const uint64_t low = bits & -bits, states[] = {rest, rest | low, rest | (bits ^ low), rest | bits};
    const int flips = (op->targets & low ? 1 : 0) | (op->targets & ~low ? 2 : 0);
    for (int e = 0; e < order * order; e++) m[e] = 0;
    for (int c = 0; c < order; c++) {
        number *diagonal = &m[c * order + c], *across = &m[(c ^ flips) * order + c];
        const int odd = op->parity ? parity_of(states[c] & op->parity) : 0, own = (c & flips) != 0;
        switch ((states[c] & op->when.mask) == op->when.value ? op->kind : NOTHING) {
        case NOTHING: *diagonal = 1; break;
        case FLIP: *(flips == 3 && c % 3 == 0 ? diagonal : across) = 1; break;
        case PHASE: *diagonal = odd ? conj(*op->numbers) : *op->numbers; break;
        case TURN:
            *diagonal = creal(*op->numbers);
            *across = minus_i_powers[(count_bits(op->targets & op->parity) + 2 * odd) % 4] * cimag(*op->numbers);
            break;
        default:
            if (flips == 3) {
                for (int r = 0; r < order; r++) m[r * order + c] = op->numbers[r * order + c];
            } else {
                *diagonal = op->numbers[4 * odd + 3 * own];
                *across = op->numbers[4 * odd + 2 - own];
            }
        }
    }
}

/* m = op m, in the same terms. */
static inline void multiply_into(const operation *op, uint64_t bits, uint64_t rest, int order, number *m)
{
    number left[16], right[16];
    write_matrix(op, bits, rest, order, left);
    for (int e = 0; e < order * order; e++) right[e] = m[e], m[e] = 0;
    for (int i = 0; i < order; i++)
        for (int k = 0; k < order; k++)
            for (int j = 0; j < order && (order == 2 || left[i * order + k] != 0); j++)
                m[i * order + j] += times(left[i * order + k], right[k * order + j]);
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
    for (int odd = 0; odd < 2; odd++) {
        write_matrix(first, bit(j), odd ? selector : 0, 2, blocks + 4 * odd);
        multiply_into(second, bit(j), odd ? selector : 0, 2, blocks + 4 * odd);
    }
    return (operation){MULTIPLEXED, bit(j), selector, .numbers = blocks};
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
    if (queue->floating & bit(j))
        multiply_into(op, bit(j), 0, 2, queue->singles[j]);
    else
        write_matrix(op, bit(j), 0, 2, queue->singles[j]);
    queue->floating |= bit(j);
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
    if (queue->count > queue->enough || queue->numbers_used > QUEUE_NUMBERS - 2 * SPARE_NUMBERS) run_grounded(q);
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
    run_grounded(q);
}

void run_queue_regardless(ritz_qubits *q)
{
    const ritz_status before = q->ctx->status;
    if (before == RITZ_DEVICE_FAULT) return;
    q->ctx->status = RITZ_OK;
    run_queue(q);
    if (before != RITZ_OK) q->ctx->status = before;
}
