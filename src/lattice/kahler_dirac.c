/* The Kähler-Dirac preconditioner: Brower, Weinberg, Clark and Strelchenko (2018). K is the part of M within blocks of
 * 2^4 sites, and its inverse is a hop from each corner of the block. Changing the sign of the odd sites turns K into
 * its adjoint, and so the inverse too. */
#include "lattice/kernels/kahler_dirac.h"
#include "lattice/staggered.h"
#include "linalg/batch.h"
#include "linalg/operator.h"

static hop_list hops_from_corners(const link_field *links, bool adjoint)
{
    hop_list hops = {{links[0], links[1], links[2], links[3]}, .within_parity = CORNERS / 2};
    for (int parity = ODD; parity >= EVEN; parity--)
        for (int corner = 0; corner < CORNERS; corner++)
            if (__builtin_parity((unsigned)corner) == parity)
                hops.at[hops.count++] =
                    (colour_hop){.mirrors = corner, .negations = adjoint && parity == ODD ? ALWAYS : 0, .link = corner};
    return hops;
}

static void invert_blocks(const ritz_dirac *D, link_field *inverse)
{
    ritz_context *ctx = D->ctx;
    const geometry *g = &D->U->g;
    const int64_t blocks = 2 * g->sites / CORNERS;
    invert_corners_args args = {.room = {NULL, ctx->device.is_gpu ? CORNER_ROOM_BYTES : 0},
                                .g = *g,
                                .hops = staggered_hops(D, RITZ_C128),
                                .diagonal = D->diagonal,
                                .are_singular = pool_take(ctx, DEVICE_MEMORY, blocks, sizeof(bool))};
    for (int i = 0; i < CORNERS / AXES; i++) inverse[i] = args.inverse[i] = take_links(ctx, g, RITZ_C128, COLOURS);
    RUN(ctx, invert_corners, over_crews(RITZ_C128, blocks, 128, 100000, args.room), &args);

    bool *are_singular = pool_take(ctx, HOST_MEMORY, blocks, sizeof(bool));
    const size_t bytes = (size_t)blocks * sizeof(bool);
    download_runs(ctx, are_singular, bytes, args.are_singular, bytes, bytes, 1);
    int64_t singular = 0;
    for (int64_t i = 0; i < blocks && !failed(ctx); i++) singular += are_singular[i];
    (void)REQUIRE(ctx, singular == 0, "%" PRId64 " blocks of 2^4 sites are singular at the mass %g", singular,
                  D->p.mass);
}

static ritz_operator *new_kahler_dirac(const ritz_dirac *D, ritz_type type)
{
    if (!REQUIRE(D->ctx, D->action == &staggered_action, "the action is neither staggered nor HISQ") ||
        !check_complex(D->ctx, "the type", type))
        return NULL;
    link_field inverse[CORNERS / AXES];
    invert_blocks(D, inverse);
    return new_hop_operator((hop_operator){ritz_dirac_field(D, RITZ_ALL_SITES), hops_from_corners(inverse, false),
                                           hops_from_corners(inverse, true), CORNERS / AXES},
                            type);
}

ritz_status ritz_kahler_dirac(ritz_dirac *D, ritz_type type, ritz_operator **result)
{
    if (!D) return refuse_operator(result);
    const bool fit = begin_operator(D->ctx, "kahler_dirac", result);
    return end_operator(D->ctx, fit ? new_kahler_dirac(D, type) : NULL, result);
}
