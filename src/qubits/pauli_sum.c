#include "qubits/pauli_sum.h"

#include "qubits/pauli_plan.h"
#include "qubits/register.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* By group, and down to the coefficient, so that the order in which terms were given changes no bit. */
static int compare_terms(const void *first, const void *second)
{
    const ritz_pauli_term *a = first, *b = second;
    if (is_odd(a->string) != is_odd(b->string)) return is_odd(a->string) ? -1 : 1;
    if (a->string.x != b->string.x) return ORDER(a->string.x, b->string.x);
    return a->string.z != b->string.z ? ORDER(a->string.z, b->string.z) : ORDER(a->coefficient, b->coefficient);
}

static bool same_group(ritz_pauli a, ritz_pauli b)
{
    return a.x == b.x && is_odd(a) == is_odd(b);
}

/* Returns the number of qubits. */
static int check_terms(ritz_context *ctx, int qubits, const ritz_pauli_term *terms, int64_t count)
{
    (void)(REQUIRE(ctx, qubits >= 0 && qubits <= MOST_PAULI_QUBITS, "qubits is %d, but must be from 0 to %d", qubits,
                   MOST_PAULI_QUBITS) &&
           REQUIRE(ctx, count >= 0 && count <= INT32_MAX, "a sum cannot have %" PRId64 " terms", count) &&
           REQUIRE(ctx, terms || !count, "the terms are NULL"));
    uint64_t used = 1;
    for (int64_t t = 0; t < count && !failed(ctx); t++) {
        used |= terms[t].string.x | terms[t].string.z;
        if (!isfinite(terms[t].coefficient))
            fail(ctx, RITZ_NOT_FINITE, "the coefficient of term %" PRId64 " is NaN or Inf", t);
        if (qubits && used & ~low_bits(qubits))
            fail(ctx, RITZ_INVALID_ARGUMENT, "term %" PRId64 " acts on qubit %d, but the sum has %d qubits", t,
                 highest_bit(used), qubits);
    }
    return qubits ? qubits : highest_bit(used) + 1;
}

/* Sorts the terms, adds up equal strings and drops zeros. Returns how many are left. */
static int64_t merge_terms(ritz_context *ctx, ritz_pauli_term *terms, int64_t count)
{
    qsort(terms, count, sizeof *terms, compare_terms);
    int64_t kept = 0;
    for (int64_t t = 0; t < count;) {
        ritz_pauli_term merged = terms[t];
        while (++t < count && terms[t].string.x == merged.string.x && terms[t].string.z == merged.string.z)
            merged.coefficient += terms[t].coefficient;
        if (!isfinite(merged.coefficient)) fail(ctx, RITZ_NOT_FINITE, "the coefficients of equal strings overflow");
        if (merged.coefficient != 0) terms[kept++] = merged;
    }
    return kept;
}

static double unit_of(const ritz_pauli_term *terms, int64_t count)
{
    double largest = 0;
    for (int64_t t = 0; t < count; t++) largest = fmax(largest, fabs(terms[t].coefficient));
    return largest > 0 ? ldexp(1, ilogb(largest)) : 1;
}

static int64_t count_groups(const ritz_pauli_term *terms, int64_t count)
{
    int64_t groups = count > 0;
    for (int64_t t = 1; t < count; t++) groups += !same_group(terms[t - 1].string, terms[t].string);
    return groups;
}

static pauli_groups group_terms(const ritz_pauli_sum *sum)
{
    const int64_t count = count_groups(sum->terms, sum->count);
    uint64_t *flips = pool_take(sum->ctx, HOST_MEMORY, count, sizeof *flips);
    int64_t *starts = pool_take(sum->ctx, HOST_MEMORY, count + 1, sizeof *starts);
    signed_term *terms = pool_take(sum->ctx, HOST_MEMORY, sum->count, sizeof *terms);
    pauli_groups groups = {.flips = flips, .starts = starts, .terms = terms};
    if (failed(sum->ctx)) return groups;

    for (int64_t t = 0; t < sum->count; t++) {
        const ritz_pauli string = sum->terms[t].string;
        terms[t] = with_sign((ritz_pauli_term){sum->terms[t].coefficient / sum->unit, string});
        if (t > 0 && same_group(sum->terms[t - 1].string, string)) continue;
        flips[groups.count] = string.x;
        starts[groups.count++] = t;
        groups.odd += is_odd(string);
    }
    starts[count] = sum->count;
    return groups;
}

static int64_t pieces_of_group(const pauli_groups *all, int64_t g)
{
    return ceil_div(all->starts[g + 1] - all->starts[g], PIECE_TERMS);
}

static pauli_pieces upload_pieces(ritz_context *ctx, const pauli_groups *all)
{
    pauli_pieces pieces = {0};
    for (int64_t g = 0; g < all->count; g++) {
        pieces.count += pieces_of_group(all, g);
        if (g < all->odd) pieces.odd = pieces.count;
    }
    pauli_piece *list = pool_take(ctx, HOST_MEMORY, pieces.count, sizeof *list), *first = list;
    if (failed(ctx)) return pieces;
    memset(list, 0, pieces.count * sizeof *list);
    for (int64_t g = 0; g < all->count; first += pieces_of_group(all, g++))
        for (int64_t t = 0; t < all->starts[g + 1] - all->starts[g]; t++) {
            const signed_term term = all->terms[all->starts[g] + t];
            pauli_piece *piece = first + t / PIECE_TERMS;
            piece->coefficients[t % PIECE_TERMS] = term.coefficient;
            piece->z[t % PIECE_TERMS] = (uint32_t)term.z;
            piece->flips = (uint32_t)all->flips[g];
        }
    pieces.list = ctx->device.is_gpu ? device_copy(ctx, list, pieces.count, sizeof *list) : list;
    return pieces;
}

enum { SUM_ARRAYS = 6 };

static void list_arrays(ritz_pauli_sum *sum, void **arrays)
{
    const pauli_groups g = sum->groups;
    const void *all[SUM_ARRAYS] = {sum->terms, g.flips, g.starts, g.terms, sum->pieces.list, sum};
    memcpy(arrays, all, sizeof all);
}

ritz_pauli_sum *new_pauli_sum(ritz_context *ctx, int qubits, const ritz_pauli_term *terms, int64_t count)
{
    qubits = check_terms(ctx, qubits, terms, count);
    ritz_pauli_sum *sum = pool_take(ctx, HOST_MEMORY, 1, sizeof *sum);
    ritz_pauli_term *own_terms = pool_take(ctx, HOST_MEMORY, count, sizeof *own_terms);
    if (failed(ctx)) return NULL;
    if (count) memcpy(own_terms, terms, count * sizeof *terms);
    *sum = (ritz_pauli_sum){.ctx = ctx, .qubits = qubits, .references = 1, .terms = own_terms};
    sum->count = merge_terms(ctx, own_terms, count);
    if (failed(ctx)) return NULL;

    sum->unit = unit_of(own_terms, sum->count);
    sum->groups = group_terms(sum);
    if (qubits <= MOST_ROW_QUBITS) sum->pieces = upload_pieces(ctx, &sum->groups);
    if (failed(ctx)) return NULL;
    void *arrays[SUM_ARRAYS];
    list_arrays(sum, arrays);
    for (int i = 0; i < SUM_ARRAYS; i++) pool_keep(ctx, arrays[i]);
    return sum;
}

void let_go_of_sum(ritz_pauli_sum *sum)
{
    if (!sum || --sum->references) return;
    ritz_context *ctx = sum->ctx;
    void *arrays[SUM_ARRAYS];
    list_arrays(sum, arrays);
    drop_plans(sum);
    for (int i = 0; i < SUM_ARRAYS; i++) pool_give(ctx, arrays[i]);
}

/* So that no energy allocates, registers of the sum's own size are planned for at once, if the device could hold one.
 */
static void prepare_readings(ritz_pauli_sum *sum, ritz_type type)
{
    if (sum && sum->qubits <= MOST_BITS && ritz_type_size(type) << sum->qubits <= sum->ctx->pool.cap &&
        suits_tiles(sum->ctx, sum->qubits, INT64_MAX))
        plan_for(sum, type, sum->qubits, FOR_READINGS);
}

ritz_status end_pauli_sum(ritz_context *ctx, ritz_pauli_sum *sum, ritz_pauli_sum **result)
{
    prepare_readings(sum, RITZ_C128);
    prepare_readings(sum, RITZ_C64);
    if (failed(ctx)) let_go_of_sum(sum);
    if (result) *result = failed(ctx) ? NULL : sum;
    return end_call(ctx);
}

ritz_status ritz_pauli_sum_create(ritz_context *ctx, int qubits, const ritz_pauli_term *terms, int64_t count,
                                  ritz_pauli_sum **sum)
{
    if (sum) *sum = NULL;
    if (!ctx) return RITZ_INVALID_ARGUMENT;
    begin_call(ctx, "pauli_sum_create");
    return end_pauli_sum(ctx, REQUIRE(ctx, sum, "the result is NULL") ? new_pauli_sum(ctx, qubits, terms, count) : NULL,
                         sum);
}

void ritz_pauli_sum_destroy(ritz_pauli_sum *sum)
{
    if (!sum) return;
    ritz_context *ctx = sum->ctx;
    begin_call(ctx, "pauli_sum_destroy");
    let_go_of_sum(sum);
    end_call(ctx);
}

ritz_pauli_sum_info ritz_pauli_sum_describe(const ritz_pauli_sum *sum)
{
    if (!sum) return (ritz_pauli_sum_info){0};
    return (ritz_pauli_sum_info){sum->qubits, sum->count, sum->terms, .real = !sum->groups.odd};
}
