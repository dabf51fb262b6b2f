/* The covariant shift: one hop, whose adjoint is the hop back. */
#include "lattice/spinless.h"
#include "linalg/operator.h"

static ritz_operator *new_shift(ritz_field field, ritz_shift shift, ritz_type type)
{
    ritz_context *ctx = field.gauge->ctx;
    if (!check_description(&field) || !check_complex(ctx, "the type", type) ||
        !REQUIRE(ctx, (unsigned)shift.axis < AXES, "the axis is %d, but must be from 0 to 3", shift.axis))
        return NULL;
    const int way = shift.backward ? -1 : 1;
    hop_operator h = {.field = field};
    add_hop(&h.hops, &field.gauge->g, 0, shift.axis, way, negations_in_time(shift.periodic_time));
    add_hop(&h.adjoint, &field.gauge->g, 0, shift.axis, -way, negations_in_time(shift.periodic_time));
    return new_hop_operator(h, type);
}

ritz_status ritz_covariant_shift(ritz_field field, ritz_shift shift, ritz_type type, ritz_operator **result)
{
    if (!field.gauge) return refuse_operator(result);
    const bool fit = begin_operator(field.gauge->ctx, "covariant_shift", result);
    return end_operator(field.gauge->ctx, fit ? new_shift(field, shift, type) : NULL, result);
}
