#include "linalg/kernels/after_product.h"
#include "qubits/kernels/overlaps.h"
#include "qubits/packs.h"
#include "qubits/register.h"
#include "runtime/feed.h"

#include <ritz/readout.h>

static bool check_pair(const ritz_qubits *a, const ritz_qubits *b)
{
    ritz_context *ctx = a->ctx;
    const ritz_block x = a->state;
    return REQUIRE(ctx, b, "b is NULL") && REQUIRE(ctx, b->ctx == ctx, "a and b belong to different contexts") &&
           REQUIRE(ctx, a->qubits == b->qubits, "a has %d qubits, but b has %d", a->qubits, b->qubits) &&
           REQUIRE(ctx, x.type == b->state.type, "a is %s, but b is %s", ritz_type_name(x.type),
                   ritz_type_name(b->state.type)) &&
           REQUIRE(ctx, x.cols == b->state.cols || x.cols == 1 || b->state.cols == 1,
                   "a is a batch of %" PRId64 ", but b one of %" PRId64, x.cols, b->state.cols);
}

/* A single register stands for every member. */
static view repeated(const ritz_qubits *q)
{
    return (view){q->state.data, q->state.cols == 1 ? 0 : q->state.stride};
}

static void sum_products(const ritz_qubits *a, const ritz_qubits *b, int64_t batch, ritz_complex *products)
{
    ritz_context *ctx = a->ctx;
    const ritz_qubits *larger = a->density ? a : b, *other = a->density ? b : a;
    extent where = over(larger->state);
    where.columns = batch;
    if (a->density == b->density) {
        RUN(ctx, epilogue_dot, where, &(epilogue_args){.in = repeated(a), .out = repeated(b), .then.dots = products});
    } else {
        where.one_lane = lane_mask(ctx, a->state.type) > all_qubits(a);
        RUN(ctx, sandwich, where, &(sandwich_args){repeated(larger), repeated(other), a->qubits, products});
    }
}

ritz_status ritz_qubits_inner_product(ritz_qubits *a, ritz_qubits *b, ritz_complex *products)
{
    if (!a) return RITZ_INVALID_ARGUMENT;
    ritz_context *ctx = a->ctx;
    if (begin_result(a, "qubits_inner_product") && check_pair(a, b) && REQUIRE(ctx, products, "products is NULL") &&
        bring_up_to_date(b)) {
        phase(ctx, "readout");
        const ritz_qubits *widest = a->state.cols > 1 ? a : b;
        sum_products(a, b, widest->state.cols, (ritz_complex *)widest->results);
        fetch(ctx, products, widest->results, (size_t)widest->state.cols * sizeof *products);
    }
    return end_call(ctx);
}
