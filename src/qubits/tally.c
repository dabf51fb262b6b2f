#include "qubits/tally.h"

#include <stdlib.h>

static const uint64_t *key_at(const tally *t, int64_t place)
{
    return t->keys.at + place * words_for(t->width);
}

static int compare_keys(const tally *t, const uint64_t *a, const uint64_t *b)
{
    for (int w = words_for(t->width); w-- > 0;)
        if (a[w] != b[w]) return a[w] < b[w] ? -1 : 1;
    return 0;
}

/* The key's slot, or the empty one that it would take. */
static uint32_t *find_slot(const tally *t, const uint64_t *key)
{
    uint64_t hash = 0;
    for (int w = 0; w < words_for(t->width); w++) hash = (hash ^ hash >> 32 ^ key[w]) * 0x9e3779b97f4a7c15U;
    for (hash >>= 64 - __builtin_ctzll(t->slots.count);; hash++) {
        uint32_t *slot = &t->slots.at[hash & (t->slots.count - 1)];
        if (!*slot || compare_keys(t, key_at(t, *slot - 1), key) == 0) return slot;
    }
}

static void double_slots(tally *t)
{
    const int64_t count = max64(64, 2 * t->slots.count);
    t->slots.count = 0;
    if (!REQUIRE(t->ctx, count <= UINT32_MAX, "there are too many outcomes to list") ||
        !RESERVE(t->ctx, t->slots, count))
        return;
    t->slots.count = count;
    memset(t->slots.at, 0, count * sizeof *t->slots.at);
    for (int64_t i = 0; i < t->weights.count; i++) *find_slot(t, key_at(t, i)) = i + 1;
}

void add_to_tally(tally *t, const uint64_t *key, double weight)
{
    const int words = words_for(t->width);
    if (2 * t->weights.count >= t->slots.count) double_slots(t);
    if (failed(t->ctx)) return;
    uint32_t *slot = find_slot(t, key);
    if (!*slot) {
        if (!RESERVE(t->ctx, t->keys, words) || !RESERVE(t->ctx, t->weights, 1)) return;
        memcpy(t->keys.at + t->keys.count, key, words * sizeof *key);
        t->keys.count += words;
        t->weights.at[t->weights.count++] = 0;
        *slot = t->weights.count;
    }
    t->weights.at[*slot - 1] += weight;
}

void empty_tally(tally *t)
{
    pool_give(t->ctx, t->keys.at);
    pool_give(t->ctx, t->weights.at);
    pool_give(t->ctx, t->slots.at);
    *t = (tally){.ctx = t->ctx, .width = t->width};
}

static int heavier_first(const void *first, const void *second, void *whole)
{
    const tally *t = whole;
    const uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;
    if (t->weights.at[a] != t->weights.at[b]) return t->weights.at[a] > t->weights.at[b] ? -1 : 1;
    return compare_keys(t, key_at(t, a), key_at(t, b));
}

/* Whenever 2 count candidates have gathered, the lighter half goes, and the last that stays is the one to beat. */
static uint32_t *rank_heaviest(const tally *t, int64_t count)
{
    uint32_t *places = pool_take(t->ctx, HOST_MEMORY, 2 * count, sizeof *places);
    if (!places || count == 0) return places;
    int64_t gathered = 0;
    for (uint32_t i = 0; i < t->weights.count; i++) {
        if (i >= 2 * count && heavier_first(&i, &places[count - 1], (void *)t) > 0) continue;
        places[gathered++] = i;
        if (gathered < 2 * count) continue;
        qsort_r(places, gathered, sizeof *places, heavier_first, (void *)t);
        gathered = count;
    }
    qsort_r(places, gathered, sizeof *places, heavier_first, (void *)t);
    return places;
}

double weight_ranked(const tally *t, int64_t rank)
{
    const uint32_t *places = rank <= t->weights.count ? rank_heaviest(t, rank) : NULL;
    return places ? t->weights.at[places[rank - 1]] : 0;
}

void level_ties(tally *t, int64_t count, double tolerance)
{
    const uint32_t *places = rank_heaviest(t, count);
    if (!places || count == 0) return;
    double *weights = t->weights.at, level = weights[places[0]];
    for (int64_t i = 0; i < count; i++) {
        if (weights[places[i]] < level * (1 - tolerance)) level = weights[places[i]];
        weights[places[i]] = level;
    }
    for (int64_t i = 0; i < t->weights.count; i++)
        if (weights[i] < level && weights[i] >= level * (1 - tolerance)) weights[i] = level;
}

void list_heaviest(const tally *t, int64_t count, char ***outcomes, double **weights)
{
    ritz_context *ctx = t->ctx;
    const uint32_t *places = rank_heaviest(t, count);
    *weights = pool_keep(ctx, pool_take(ctx, HOST_MEMORY, count, sizeof **weights));
    *outcomes = pool_keep(ctx, pool_take(ctx, HOST_MEMORY, count, sizeof **outcomes + t->width + 1));
    if (!*outcomes) return;
    char *text = (char *)(*outcomes + count);
    for (int64_t i = 0; i < count; i++) {
        const uint64_t *key = key_at(t, places[i]);
        (*weights)[i] = t->weights.at[places[i]];
        (*outcomes)[i] = text;
        for (int b = t->width; b-- > 0;) *text++ = '0' + (key[b / 64] >> b % 64 & 1);
        *text++ = '\0';
    }
}
