/* Block conjugate gradients, with an orthonormal basis for the residuals. O'Leary (1980), in the form of Dubrulle
 * (2001), preconditioned as by Meurant and Tichy.
 *
 * The residuals' near dependence goes into a small matrix C that is never inverted. Dubrulle's Householder QR becomes
 * Cholesky QR, which reads the block once, and drops a direction that it cannot tell from the others. */
#include "solvers/coupled/kernels/block_cg.h"
#include "linalg/batch.h"
#include "linalg/columnwise.h"
#include "solvers/linear/systems.h"

#include <ritz/coupled.h>

_Static_assert((int)WIDEST == (int)RITZ_BLOCK_CG_WIDTH, "the public header states the kernels' width");

enum { SMALL_MATRICES = 7 };

typedef struct block_work {
    const linear_system *system;
    ritz_block w, z, s, t;
    block_cg_args args;
} block_work;

/* Tensor cores pay once a row has more than two panels, or more than one if the rows are few. */
static bool updates_by_warps(const ritz_context *ctx, ritz_block x)
{
    const int64_t reals = (ritz_type_is_complex(x.type) ? 2 : 1) * x.cols;
    return ctx->device.is_gpu && reals > (x.rows > 1 << 16 ? 16 : 8);
}

static block_work work_of(const linear_system *s)
{
    const ritz_block t = system_vector(s, 0), directions = system_vector(s, 1);
    const ritz_block z = s->M ? t : s->r; /* T is spent when Z is made */
    const int64_t k = s->x.cols, size = k * WIDEST;
    ritz_complex *small = s->scalars;
    square_row *room = (square_row *)(small + SMALL_MATRICES * size);
    int32_t *flags = (int32_t *)(room + SQUARES_IN_ROOM * k);
    const block_cg_args args = {.state = s->state,
                                .sets = (block_sets *)(flags + 2 * k),
                                .settled = flags,
                                .idle = flags + k,
                                .gram = small,
                                .plain_gram = s->M ? small + size : small,
                                .C = small + 2 * size,
                                .U = small + 3 * size,
                                .descent = small + 4 * size,
                                .step = small + 5 * size,
                                .zeta_adjoint = small + 6 * size,
                                .x = view_of(s->x),
                                .w = view_of(s->r),
                                .z = view_of(z),
                                .s = view_of(directions),
                                .t = view_of(t),
                                .n = t.rows,
                                .k = k,
                                .by_warps = updates_by_warps(s->A->ctx, t),
                                .room = room_in(s->A->ctx, room, (size_t)k * sizeof(square_row[SQUARES_IN_ROOM]))};
    return (block_work){s, s->r, z, directions, t, args};
}

/* For a small problem, with a team for each row or two. */
static extent crew(const block_work *w)
{
    const int64_t k = w->args.k;
    return over_crews(w->w.type, 1, 32 * min64(k, WIDEST / 2), k * k * k, w->args.room);
}

/* gram = x' y, and if asked plain_gram = x' x, for the small problem that follows. */
static void sum_gram(ritz_context *ctx, const block_work *w, const column_set *columns, ritz_block x, ritz_block y,
                     bool plain_too)
{
    const int64_t tile = ritz_type_is_complex(x.type) ? COMPLEX_TILE : REAL_TILE, side = ceil_div(x.cols, tile);
    const int64_t tiles = side * (side + 1) / 2;
    extent where = over_deep(x, 2 * tile);
    where.columns = plain_too ? 2 * tiles : tiles;
    if (ctx->device
            .is_gpu) { /* one wave of blocks, whose threads add up many rows before they add up each other's sums */
        const int64_t wave = ctx->device.ops->parts(&ctx->device, INT32_MAX);
        where.most_parts = max64(1, min64(wave / where.columns, x.rows / 1024));
    }
    phase(ctx, "block products");
    RUN(ctx, tall_gram, where,
        &(gram_args){columns, view_of(x), {view_of(y), view_of(x)}, {w->args.gram, w->args.plain_gram}, tiles});
    phase(ctx, "small dense");
}

/* The system as the operators are to see it, with flags for directions in place of those for columns. */
static linear_system skipping(const block_work *w, int32_t *directions)
{
    linear_system s = *w->system;
    s.state.finished = directions;
    return s;
}

/* Z = M W, and the Gram matrices of W. */
static void measure(ritz_context *ctx, const block_work *w, const column_set *directions, int32_t *others)
{
    const linear_system s = skipping(w, others);
    if (s.M) apply_M(&s, w->w, w->z, NULL);
    sum_gram(ctx, w, directions, w->w, w->z, s.M != NULL);
}

static extent over_updates(const block_work *w)
{
    extent where = over_deep(w->w, w->args.k);
    if (w->args.by_warps) where.rows *= THREADS_FOR_A_ROW;
    return where;
}

static void descend(ritz_context *ctx, const block_work *w)
{
    phase(ctx, "vector updates");
    RUN(ctx, block_cg_descend, over_updates(w), &w->args);
}

static void turn(ritz_context *ctx, const block_work *w)
{
    phase(ctx, "vector updates");
    RUN(ctx, block_cg_turn, over_updates(w), &w->args);
}

/* The passes after the first sit out unless the residuals are nearly dependent. */
static void start(ritz_context *ctx, const linear_system *s)
{
    block_work w = work_of(s);
    const int64_t passes = w.w.cols > 1 ? STARTING_PASSES : 1;
    fill(ctx, 0, w.s);
    RUN(ctx, block_cg_reset, crew(&w), &w.args);
    for (; w.args.pass < passes; w.args.pass++) {
        if (w.args.pass > 0) descend(ctx, &w);                 /* W = W U */
        measure(ctx, &w, &w.args.sets->rough, w.args.settled); /* Z = M W, W'Z */
        RUN(ctx, block_cg_settle, crew(&w), &w.args);          /* zeta' zeta = W'Z, U = 1 / zeta, C = zeta C */
        turn(ctx, &w);                                         /* S = Z U */
    }
}

static void iterate(ritz_context *ctx, const linear_system *s, int64_t step)
{
    (void)step;
    const block_work w = work_of(s);
    const linear_system directions = skipping(&w, w.args.idle);
    const column_set *live = &w.args.sets->live;
    apply_A(&directions, w.s, w.t, NULL);         /* T = A S */
    sum_gram(ctx, &w, live, w.s, w.t, false);     /* S'T */
    RUN(ctx, block_cg_step, crew(&w), &w.args);   /* xi = 1 / S'T */
    descend(ctx, &w);                             /* W = W U - T xi */
    measure(ctx, &w, live, w.args.idle);          /* Z = M W, W'Z */
    RUN(ctx, block_cg_rebase, crew(&w), &w.args); /* zeta' zeta = W'Z, U = 1 / zeta, C = zeta C */
    turn(ctx, &w);                                /* X += S xi C with the C before, S = Z U + S zeta' */
}

static system_needs needs(const linear_system *s)
{
    (void)s;
    return (system_needs){.vectors = 2,
                          .scalar_bytes = sizeof(ritz_complex[SMALL_MATRICES][WIDEST]) +
                                          sizeof(square_row[SQUARES_IN_ROOM]) + 2 * sizeof(int32_t) +
                                          sizeof(block_sets),
                          .launches = 10, /* six, of which each small problem takes as long as three */
                          .passes = 11};
}

static const system_method block_cg = {.name = "block_cg",
                                       .needs_hermitian = true,
                                       .needs_definite = true,
                                       .products = 1,
                                       .widest = WIDEST,
                                       .needs = needs,
                                       .start = start,
                                       .iterate = iterate};

ritz_status ritz_block_cg(ritz_operator *A, ritz_block b, ritz_block x, const ritz_linsolve_options *options,
                          ritz_report *report)
{
    return solve_system(&block_cg, A, b, x, options, report);
}

size_t ritz_block_cg_memory(const ritz_operator *A, ritz_type type, int64_t cols, const ritz_linsolve_options *options)
{
    return system_memory(&block_cg, A, type, min64(cols, WIDEST), options);
}
