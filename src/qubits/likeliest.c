/* The likeliest outcomes, in one pass. Outcomes are grouped into ranges, and the device finds each range's peak. The
 * count best outcomes lie in the count ranges with the best peaks, so only those ranges come to the host. */
#include "qubits/marginals.h"
#include "qubits/packs.h"

#include <ritz/readout.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* So few probabilities come to the host sooner than a second round would. */
enum { FEW_PROBABILITIES = 1 << 12 };

typedef struct ranked {
    int64_t index;
    double probability;
} ranked;

typedef struct search {
    ritz_context *ctx;
    weights w;
    uint64_t qubits;
    int64_t count;
    int range_bits;
    double tolerance; /* probabilities this close, relatively, are equal */
    double *heap;     /* room for count */
} search;

static void sift_down(double *heap, int64_t size, int64_t i, double x)
{
    for (int64_t child = 2 * i + 1; child < size; i = child, child = 2 * i + 1) {
        child += child + 1 < size && heap[child + 1] < heap[child];
        if (x <= heap[child]) break;
        heap[i] = heap[child];
    }
    heap[i] = x;
}

/* The least of the count largest. */
static double threshold_of(const search *s, const double *p, int64_t n)
{
    memcpy(s->heap, p, (size_t)s->count * sizeof *p);
    for (int64_t i = s->count / 2; i-- > 0;) sift_down(s->heap, s->count, i, s->heap[i]);
    for (int64_t i = s->count; i < n; i++)
        if (p[i] > s->heap[0]) sift_down(s->heap, s->count, 0, p[i]);
    return s->heap[0];
}

/* All that are above the threshold, and the first of those equal to it, by rising index. */
static void pick_best(const search *s, const double *p, int64_t n, ranked *best)
{
    const double threshold = threshold_of(s, p, n);
    const double low = threshold * (1 - s->tolerance), high = threshold * (1 + s->tolerance);
    int64_t ties = s->count;
    for (int64_t i = 0; i < s->count; i++) ties -= s->heap[i] > high;
    for (int64_t i = 0; i < n; i++)
        if (p[i] > high || (p[i] >= low && ties-- > 0)) *best++ = (ranked){i, p[i]};
}

/* Of n probabilities for each member; NULL on failure. */
static ranked *best_of_each(const search *s, const double *p, int64_t n)
{
    ranked *best = pool_take(s->ctx, HOST_MEMORY, s->w.x.cols * s->count, sizeof *best);
    if (!best) return NULL;
    for (int64_t i = 0; i < s->w.x.cols * n; i++)
        if (!REQUIRE(s->ctx, isfinite(p[i]), "register %" PRId64 " has a probability that is not finite", i / n))
            return NULL;
    for (int64_t member = 0; member < s->w.x.cols; member++) pick_best(s, p + member * n, n, best + member * s->count);
    return best;
}

static ritz_block peaks_in(const search *s, weights w)
{
    return largest_by(s->ctx, w, w.bits & ~low_bits(s->range_bits));
}

static ranked *best_ranges(const search *s)
{
    ritz_context *ctx = s->ctx;
    const int64_t ranges = (int64_t)bit(count_bits(s->qubits) - s->range_bits), total = ranges * s->w.x.cols;
    double *peaks = pool_take(ctx, HOST_MEMORY, total, sizeof *peaks);
    for (int64_t done = 0; done < total && !failed(ctx);) {
        const pool_mark scope = pool_open_scope(ctx);
        const bool needs_sums = s->qubits != s->w.bits || !s->range_bits;
        ritz_block part = needs_sums ? slice_of_sums(ctx, s->w, s->qubits, done << s->range_bits) : s->w.x;
        if (s->range_bits) part = peaks_in(s, weights_in(part));
        fetch_block(ctx, peaks + done, part);
        done += part.rows * part.cols;
        pool_close_scope(ctx, scope);
    }
    return best_of_each(s, peaks, ranges);
}

/* The probabilities in these ranges, one after another, on the host. */
static double *fetch_ranges(const search *s, const ranked *ranges)
{
    ritz_context *ctx = s->ctx;
    const uint64_t within = lowest_of(s->qubits, s->range_bits), among = s->qubits & ~within;
    weights w = {.x = s->w.x, .bits = s->w.bits & ~among};
    w.x.cols *= s->count, w.x.stride = 0;

    int64_t *starts = pool_take(ctx, HOST_MEMORY, w.x.cols, sizeof *starts);
    for (int64_t j = 0; starts && j < w.x.cols; j++)
        starts[j] = j / s->count * s->w.x.stride + (int64_t)deposit((uint64_t)ranges[j].index, among);
    w.starts = device_copy(ctx, starts, w.x.cols, sizeof *starts);

    double *p = pool_take(ctx, HOST_MEMORY, w.x.cols << s->range_bits, sizeof *p);
    fetch_block(ctx, p, sums_by(ctx, w, within));
    return p;
}

static ranked *best_outcomes(const search *s)
{
    ranked *ranges = best_ranges(s);
    if (!ranges || !s->range_bits) return ranges;
    ranked *best = best_of_each(s, fetch_ranges(s, ranges), s->count << s->range_bits);
    for (int64_t i = 0; best && i < s->w.x.cols * s->count; i++) {
        const ranked range = ranges[i - i % s->count + (best[i].index >> s->range_bits)];
        best[i].index = range.index << s->range_bits | (best[i].index & (int64_t)low_bits(s->range_bits));
    }
    return best;
}

static int by_falling_probability(const void *a, const void *b)
{
    const double x = ((const ranked *)a)->probability, y = ((const ranked *)b)->probability;
    return (x < y) - (x > y);
}

static int by_rising_index(const void *a, const void *b)
{
    const int64_t x = ((const ranked *)a)->index, y = ((const ranked *)b)->index;
    return (x > y) - (x < y);
}

static void put_in_order(const search *s, ranked *best)
{
    qsort(best, (size_t)s->count, sizeof *best, by_falling_probability);
    for (int64_t first = 0, end = 0; first < s->count; first = end) {
        const double low = best[first].probability * (1 - s->tolerance);
        while (end < s->count && best[end].probability >= low) end++;
        qsort(best + first, (size_t)(end - first), sizeof *best, by_rising_index);
    }
}

/* As many peaks as probabilities in the best ranges. */
static int range_bits_for(int64_t outcomes, int64_t count, int64_t batch)
{
    int bits = 0;
    while (outcomes * batch > FEW_PROBABILITIES && outcomes >> 2 * (bits + 1) >= count && bit(bits) < SLICE_ENTRIES)
        bits++;
    return bits;
}

static void find_likeliest(const ritz_qubits *q, uint64_t qubits, int64_t count, uint64_t *outcomes,
                           double *probabilities)
{
    search s = {.ctx = q->ctx, .w = weights_of(q), .qubits = qubits, .count = count};
    s.range_bits = range_bits_for((int64_t)bit(count_bits(qubits)), count, q->state.cols);
    s.tolerance = q->state.type == RITZ_C128 ? 1e-11 : 1e-5;
    s.heap = pool_take(q->ctx, HOST_MEMORY, count, sizeof *s.heap);
    ranked *best = best_outcomes(&s);
    for (int64_t i = 0; best && i < q->state.cols * count; i++) {
        if (i % count == 0) put_in_order(&s, best + i);
        outcomes[i] = deposit((uint64_t)best[i].index, qubits);
        probabilities[i] = best[i].probability;
    }
}

ritz_status ritz_qubits_likeliest(ritz_qubits *q, uint64_t qubits, int64_t count, uint64_t *outcomes,
                                  double *probabilities)
{
    if (!q) return RITZ_INVALID_ARGUMENT;
    ritz_context *ctx = q->ctx;
    if (begin_result(q, "qubits_likeliest") && check_qubits(ctx, qubits, q->qubits) &&
        REQUIRE(ctx, count >= 0 && (uint64_t)count <= bit(count_bits(qubits)),
                "count is %" PRId64 ", but %d qubits have %" PRIu64 " outcomes", count, count_bits(qubits),
                bit(count_bits(qubits))) &&
        count > 0 && REQUIRE(ctx, outcomes, "outcomes is NULL") &&
        REQUIRE(ctx, probabilities, "probabilities is NULL")) {
        phase(ctx, "readout");
        find_likeliest(q, qubits, count, outcomes, probabilities);
    }
    return end_call(ctx);
}
