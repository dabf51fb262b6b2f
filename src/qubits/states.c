/* Setting, copying and reading amplitudes. */
#include "qubits/kernels/states.h"
#include "linalg/columnwise.h"
#include "qubits/packs.h"
#include "qubits/register.h"

#include <float.h>
#include <math.h>

enum { CONVERTED_AT_ONCE = 1 << 16 };

static void set_outer_product(ritz_qubits *rho, view psi)
{
    RUN(rho->ctx, state_outer, one_by_one(rho->state, rho->state.rows),
        &(outer_args){psi, view_of(rho->state), rho->qubits});
}

ritz_status ritz_qubits_set_basis(ritz_qubits *q, uint64_t index)
{
    if (!q) return RITZ_INVALID_ARGUMENT;
    if (begin_result(q, "qubits_set_basis") &&
        REQUIRE(q->ctx, index <= all_qubits(q), "the index is %" PRIu64 ", but the last is %" PRIu64, index,
                all_qubits(q))) {
        fill(q->ctx, 0, q->state);
        fill(q->ctx, 1, ritz_rows(q->state, (int64_t)(q->density ? index << q->qubits | index : index), 1));
    }
    return end_call(q->ctx);
}

ritz_status ritz_qubits_set_plus(ritz_qubits *q)
{
    if (!q) return RITZ_INVALID_ARGUMENT;
    if (begin_result(q, "qubits_set_plus")) fill(q->ctx, 1 / sqrt((double)q->state.rows), q->state);
    return end_call(q->ctx);
}

ritz_status ritz_qubits_set_random(ritz_qubits *q, uint64_t seed)
{
    if (!q) return RITZ_INVALID_ARGUMENT;
    ritz_context *ctx = q->ctx;
    if (begin_result(q, "qubits_set_random")) {
        const ritz_block psi =
            q->density ? take_block(ctx, q->state.type, (int64_t)bit(q->qubits), q->state.cols) : q->state;
        RUN(ctx, state_normal, one_by_one(psi, psi.rows), &(normal_args){view_of(psi), seed});
        normalize(ctx, psi, q->results);
        if (q->density) set_outer_product(q, view_of(psi));
    }
    return end_call(ctx);
}

static bool check_copy(const ritz_qubits *from, const ritz_qubits *to)
{
    ritz_context *ctx = to->ctx;
    return REQUIRE(ctx, from, "the source is NULL") &&
           REQUIRE(ctx, from->ctx == ctx, "the registers belong to different contexts") &&
           REQUIRE(ctx, from->qubits == to->qubits, "one register has %d qubits and the other %d", from->qubits,
                   to->qubits) &&
           REQUIRE(ctx, from->state.type == to->state.type, "one register is %s and the other %s",
                   ritz_type_name(from->state.type), ritz_type_name(to->state.type)) &&
           REQUIRE(ctx, from->state.cols == to->state.cols || from->state.cols == 1,
                   "a batch of %" PRId64 " cannot be copied to one of %" PRId64, from->state.cols, to->state.cols) &&
           REQUIRE(ctx, to->density || !from->density, "a density matrix cannot be copied to a state vector") &&
           (from == to || check_apart(ctx, "the registers", from->state, to->state));
}

ritz_status ritz_qubits_copy(ritz_qubits *from, ritz_qubits *to)
{
    if (!to) return RITZ_INVALID_ARGUMENT;
    if (begin_result(to, "qubits_copy") && check_copy(from, to) && bring_up_to_date(from) && from != to) {
        ritz_block source = from->state;
        if (source.cols < to->state.cols) source.stride = 0;
        source.cols = to->state.cols;
        if (from->density == to->density)
            copy(to->ctx, source, to->state);
        else
            set_outer_product(to, view_of(source));
    }
    return end_call(to->ctx);
}

static bool check_range(const ritz_qubits *q, int64_t member, int64_t first, int64_t count, const void *amplitudes)
{
    ritz_context *ctx = q->ctx;
    return REQUIRE(ctx, member >= 0 && member < q->state.cols,
                   "there is no register %" PRId64 " in a batch of %" PRId64, member, q->state.cols) &&
           REQUIRE(ctx, first >= 0 && count >= 0 && count <= q->state.rows - first,
                   "there are no %" PRId64 " amplitudes from %" PRId64 " on, among %" PRId64, count, first,
                   q->state.rows) &&
           REQUIRE(ctx, amplitudes || !count, "the amplitudes are NULL");
}

/* Single precision goes through a buffer, a piece at a time. */
static void transfer(ritz_qubits *q, ritz_block part, double *host, bool to_device)
{
    ritz_context *ctx = q->ctx;
    const bool rounds = part.type == RITZ_C64;
    const int64_t most = rounds ? min64(part.rows, CONVERTED_AT_ONCE) : part.rows;
    float *buffer = rounds ? pool_take(ctx, HOST_MEMORY, most, 2 * sizeof *buffer) : NULL;
    for (int64_t done = 0; done < part.rows && !failed(ctx);) {
        const ritz_block piece = ritz_rows(part, done, min64(part.rows - done, most));
        const ritz_block staged = {rounds ? (void *)buffer : host, piece.rows, 1, piece.rows, piece.type};
        const int64_t converted = rounds ? 2 * piece.rows : 0;
        if (to_device) {
            for (int64_t i = 0; i < converted; i++) buffer[i] = (float)host[2 * done + i];
            upload_block(ctx, staged, piece);
        } else {
            download_block(ctx, piece, staged);
            for (int64_t i = 0; i < converted; i++) host[2 * done + i] = buffer[i];
        }
        done += piece.rows;
    }
}

ritz_status ritz_qubits_read(ritz_qubits *q, int64_t member, int64_t first, int64_t count, ritz_complex *amplitudes)
{
    if (!q) return RITZ_INVALID_ARGUMENT;
    if (begin_result(q, "qubits_read") && check_range(q, member, first, count, amplitudes))
        transfer(q, ritz_rows(column_of(q->state, member), first, count), (double *)amplitudes, false);
    return end_call(q->ctx);
}

ritz_status ritz_qubits_write(ritz_qubits *q, int64_t member, int64_t first, int64_t count,
                              const ritz_complex *amplitudes)
{
    if (!q) return RITZ_INVALID_ARGUMENT;
    if (begin_result(q, "qubits_write") && check_range(q, member, first, count, amplitudes)) {
        const double largest = q->state.type == RITZ_C64 ? FLT_MAX : DBL_MAX;
        int64_t i = 0;
        while (i < count && fabs(amplitudes[i].re) <= largest && fabs(amplitudes[i].im) <= largest) i++;
        if (i < count)
            fail(q->ctx, RITZ_NOT_FINITE, "amplitude %" PRId64 " is not finite in %s", first + i,
                 ritz_type_name(q->state.type));
        transfer(q, ritz_rows(column_of(q->state, member), first, count), (double *)amplitudes, true);
    }
    return end_call(q->ctx);
}
