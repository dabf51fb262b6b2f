/* A Pauli sum as a Hermitian operator. */
#include "linalg/entries.h"
#include "qubits/pauli_plan.h"
#include "qubits/register.h"

#include <float.h>
#include <math.h>

static ritz_pauli_sum *sum_in(const ritz_operator *H)
{
    return *(ritz_pauli_sum **)H->state;
}

static void apply_sum(const ritz_operator *H, ritz_block in, ritz_block out, const epilogue *then)
{
    apply_pauli_sum(sum_in(H), in, out, then);
}

static void sum_diagonal(const ritz_operator *H, ritz_block d)
{
    const ritz_pauli_sum *sum = sum_in(H);
    const int64_t *start = sum->groups.starts + sum->groups.odd;
    const int64_t count = has_diagonal(&sum->groups) ? start[1] - start[0] : 0;
    const signed_term *terms = device_copy(H->ctx, sum->groups.terms + start[0], count, sizeof *terms);
    RUN(H->ctx, pauli_diagonal, over_deep(d, count), &(pauli_diagonal_args){view_of(d), terms, count, sum->unit});
}

static void sum_entries(const ritz_operator *H, entry_sink sink)
{
    const ritz_pauli_sum *sum = sum_in(H);
    const pauli_groups *all = &sum->groups;
    for (int64_t row = 0; row < H->rows && !failed(H->ctx); row++)
        for (int64_t g = 0; g < all->count; g++) {
            const double w = weight_in_row(all, g, row) * sum->unit;
            put_entry(&sink, row, (int64_t)(row ^ all->flips[g]), (g < all->odd ? -I : 1) * w);
        }
}

/* The adjoint is asked for only if the caller has declared H not to be Hermitian. */
static ritz_operator *sum_relative(const ritz_operator *H, relation kind)
{
    return new_pauli_operator(sum_in(H), relative_type(H, kind));
}

static void release_sum(ritz_operator *H)
{
    let_go_of_sum(sum_in(H));
}

static const operator_methods pauli_methods = {.apply = apply_sum,
                                               .diagonal = sum_diagonal,
                                               .entries = sum_entries,
                                               .relative = sum_relative,
                                               .release = release_sum,
                                               .fuses_epilogue = true,
                                               .takes_complex = true};

static bool check_operator(const ritz_pauli_sum *sum, ritz_type type)
{
    ritz_context *ctx = sum->ctx;
    return check_type(ctx, "the operator", type) &&
           REQUIRE(ctx, sum->qubits <= MOST_BITS, "the sum has %d qubits, but an operator can have at most %d",
                   sum->qubits, MOST_BITS) &&
           REQUIRE(ctx, ritz_type_real(type) == RITZ_F64 || (sum->unit >= FLT_MIN && sum->unit <= FLT_MAX),
                   "coefficients of about %.0e are out of range for single precision", sum->unit);
}

/* A product may not plan, so the plans for every type that it takes are made now. Returns the launches of one. */
static int64_t prepare_products(ritz_pauli_sum *sum, ritz_type type)
{
    if (!suits_tiles(sum->ctx, sum->qubits, INT64_MAX)) return 1;
    plan_for(sum, ritz_type_complex(type), sum->qubits, FOR_PRODUCTS);
    const pauli_plan *plan = plan_for(sum, type, sum->qubits, FOR_PRODUCTS);
    return plan && suits_tiles(sum->ctx, sum->qubits, 1) ? plan->count : 1;
}

ritz_operator *new_pauli_operator(ritz_pauli_sum *sum, ritz_type type)
{
    if (!check_operator(sum, type)) return NULL;
    type = sum->groups.odd ? ritz_type_complex(type) : ritz_type_real(type);
    const int64_t rows = (int64_t)bit(sum->qubits), launches = prepare_products(sum, type);
    /* Later passes move three vectors each, and arithmetic is counted as the bytes that would take as long. */
    const double vectors = 3.0 * (double)(launches - 1) + (double)sum->groups.count / 8;
    const double row_bytes = vectors * (double)ritz_type_size(type) + (double)sum->count / 8;
    ritz_operator *H = new_operator(sum->ctx,
                                    (ritz_operator){.methods = &pauli_methods,
                                                    .type = type,
                                                    .rows = rows,
                                                    .cols = rows,
                                                    .hermitian = true,
                                                    .capturable = true,
                                                    .bytes = (double)rows * row_bytes,
                                                    .launches = launches,
                                                    .size = sum->unit},
                                    sizeof(ritz_pauli_sum *));
    if (!H) return NULL;
    *(ritz_pauli_sum **)H->state = sum;
    sum->references++;
    return H;
}

ritz_status ritz_pauli_sum_operator(ritz_pauli_sum *sum, ritz_type type, ritz_operator **H)
{
    if (!sum) return refuse_operator(H);
    const bool fit = begin_operator(sum->ctx, "pauli_sum_operator", H);
    return end_operator(sum->ctx, fit ? new_pauli_operator(sum, type) : NULL, H);
}
