/* Operators whose columns are in different orders meet through the caller's. */
#include "binding.h"

template <bool is_inward> static int reorder(void *user, ritz_block in, ritz_block out, const ritz_apply_info *)
{
    const Order *order = (const Order *)user;
    return (is_inward ? order->inward(in, out) : order->outward(in, out)) != RITZ_OK;
}

/* E A E', or E' A E, for the unitary E that takes the caller's order to this one. */
static ritz_status conjugate(Context &c, ritz_operator *A, const Order &order, bool is_inward, ritz_operator **result)
{
    const ritz_operator_info a = ritz_operator_describe(A);
    ritz_operator *sides[2] = {}, *half = nullptr;
    ritz_status status = RITZ_OK;
    for (int side = 0; side < 2 && status == RITZ_OK; side++) {
        const bool goes_in = is_inward == (side == 0);
        ritz_callback E = {goes_in ? reorder<true> : reorder<false>, const_cast<Order *>(&order),
                           ritz_type_complex(a.type), order.rows()};
        E.capturable = true;
        E.apply_adjoint = goes_in ? reorder<false> : reorder<true>;
        E.apply_single = E.apply;
        status = ritz_operator_callback(c.raw, &E, sides + side);
    }
    if (status == RITZ_OK) status = ritz_operator_product(sides[0], A, &half);
    if (status == RITZ_OK) status = ritz_operator_product(half, sides[1], result);
    if (status == RITZ_OK) status = ritz_operator_set_hermitian(*result, a.hermitian);
    for (ritz_operator *part : {sides[0], sides[1], half}) ritz_operator_destroy(part);
    return status;
}

bool same_order(const Order *a, const Order *b)
{
    return a == b || (a && b && a->equals(*b));
}

ritz_operator *Staging::operand(const Operator *A)
{
    return operand(A, order);
}

ritz_operator *Staging::operand(const Operator *A, const Order *wanted)
{
    if (!A || same_order(A->order.get(), wanted)) return raw_of(A);
    const ritz_operator_info a = ritz_operator_describe(A->raw);
    if (wanted && (a.rows != wanted->rows() || a.cols != wanted->rows())) return A->raw; /* for the solver to refuse */
    ritz_operator *current = A->raw;
    const auto turn = [&](const Order &by, bool is_inward) {
        ritz_operator *&turned = conjugates.emplace_back(nullptr);
        context.run_briefly([&] { return conjugate(context, current, by, is_inward, &turned); });
        current = turned;
    };
    if (A->order) turn(*A->order, false);
    if (wanted) turn(*wanted, true);
    return current;
}
