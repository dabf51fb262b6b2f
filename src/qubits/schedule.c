#include "qubits/schedule.h"

#include <stddef.h>

enum { MOST_WISHES = 64 };

/* The bits on which an operation that was passed over stands in the way of later targets, and of later reads. */
typedef struct obstacles {
    uint64_t to_targets, to_reads;
    bool any;
} obstacles;

static bool is_free(const obstacles *o, const operation *op)
{
    return is_barrier(op) ? !o->any : !((op->targets & o->to_targets) | (bits_read(op) & o->to_reads));
}

/* Returns whether anything may still run on these bits. */
static bool pass_over(const agenda *a, obstacles *o, const operation *op, uint64_t bits)
{
    o->to_targets |= bits_touched(op) & ~a->unordered;
    o->to_reads |= op->targets & ~a->unordered;
    o->any = true;
    return !is_barrier(op) && (bits & ~a->unordered & ~o->to_targets);
}

static const operation **horizon(const agenda *a)
{
    return a->end - a->next > a->look_ahead ? a->next + a->look_ahead : a->end;
}

typedef struct choice {
    uint64_t bits;
    int operations; /* that can run on them */
} choice;

/* The further bits that free operations would need. */
typedef struct wishes {
    uint64_t bits[MOST_WISHES];
    int count;
} wishes;

/* Adds the targets of each operation as it comes, while there is room. */
static choice first_come(const agenda *a, uint64_t given, uint64_t allowed, int most, wishes *unmet)
{
    choice c = {given, 0};
    obstacles o = {0};
    for (const operation **at = a->next, **end = horizon(a); at < end; at++) {
        const operation *op = *at;
        const uint64_t more = op->targets & ~c.bits;
        const bool could_run = is_free(&o, op) && !(more & ~allowed);
        if (could_run && (!more || count_bits(c.bits | more) <= most)) {
            c.bits |= more;
            c.operations++;
            if (op->kind == WEIGHING) break;
            continue;
        }
        if (could_run && unmet && unmet->count < MOST_WISHES) unmet->bits[unmet->count++] = more;
        if (!pass_over(a, &o, op, unmet || count_bits(c.bits) < most ? allowed : c.bits)) break;
    }
    return c;
}

/* Grants, again and again, the wish that frees the most operations for each of its bits. That follows a light cone,
 * where the order of the gates would scatter the bits over one layer. */
static choice best_first(const agenda *a, uint64_t given, uint64_t allowed, int most)
{
    for (uint64_t bits = given;;) {
        wishes unmet = {.count = 0};
        first_come(a, bits, allowed, 0, &unmet);
        const choice now = first_come(a, bits, bits, 0, NULL);
        double best_gain = 0;
        for (int w = 0; w < unmet.count; w++) {
            const uint64_t tried = now.bits | unmet.bits[w];
            if (count_bits(tried) > most) continue;
            const int freed = first_come(a, tried, tried, 0, NULL).operations - now.operations;
            const double gain = (double)freed / count_bits(unmet.bits[w]);
            if (gain > best_gain) best_gain = gain, bits = tried;
        }
        if (best_gain == 0) return now;
    }
}

uint64_t choose_bits(const agenda *a, uint64_t given, uint64_t allowed, int most)
{
    if (count_bits(allowed) <= most) return allowed;
    const choice plain = first_come(a, given, allowed, most, NULL);
    const choice searched = a->searches ? best_first(a, given, allowed, most) : plain;
    return searched.operations > plain.operations ? searched.bits : plain.bits;
}

int take_operations(agenda *a, uint64_t bits, int room, int (*size_of)(const operation *), const operation **taken)
{
    obstacles o = {0};
    int count = 0;
    const operation **seen = a->next;
    for (const operation **at = a->next, **end = horizon(a); at < end; at++) {
        const operation *op = *at;
        if (is_free(&o, op) && !(op->targets & ~bits)) {
            if ((room -= size_of(op)) < 0) break;
            taken[count++] = op;
            *at = NULL;
            seen = at + 1;
            if (op->kind == WEIGHING) break;
        } else if (!pass_over(a, &o, op, bits ? bits : ~bits)) {
            break;
        }
    }
    /* What is left closes up towards the end, so that the rest need not move. */
    const operation **to = seen;
    while (seen > a->next)
        if (*--seen) *--to = *seen;
    a->next = to;
    return count;
}
