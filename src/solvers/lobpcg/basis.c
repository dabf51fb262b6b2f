/* Block Gram-Schmidt and Cholesky QR from one Gram matrix a pass: with E = V' B W for the columns V before W, the part
 * of W outside V has the Gram matrix W' B W - E' E. Carson, Lund, Rozloznik and Thomas (2022).
 *
 * Early passes shift that matrix, and so only improve the condition of W. The last drops any column that is still far
 * from the rest. So the passes are fixed beforehand, and the host need not see how they went. */
#include "solvers/lobpcg/basis.h"

#include "linalg/columnwise.h"
#include "linalg/kernels/cholesky.h"
#include "solvers/lobpcg/kernels/rayleigh_ritz.h"

#include <math.h>

batch staging(const lobpcg *s, const basis *b, int64_t i, int64_t width)
{
    return in_groups(ritz_columns(unstacked(b->spare), i * s->count * width, s->count * width), s->count);
}

ritz_block for_operator(const lobpcg *s, batch staged)
{
    return ritz_rows(ritz_columns(staged.first, 0, s->count * staged.first.cols), 0, s->A->rows);
}

static void run_move(const lobpcg *s, batch from, batch to, int64_t place, int32_t *finished)
{
    RUN(s->ctx, lobpcg_move, over_batch(to),
        &(move_args){s->state, views_of(from), views_of(to), to.first.cols, place, finished});
}

void move_columns(const lobpcg *s, batch from, batch to, int64_t place)
{
    run_move(s, from, to, place, NULL);
}

void mend_columns(const lobpcg *s, batch v, int64_t place, batch random, int64_t finding)
{
    column_norms(s->ctx, unstacked(v), s->numbers);
    RUN(s->ctx, lobpcg_mend, over_batch(v),
        &(mend_args){s->state, views_of(v), views_of(random), v.first.cols, place, s->count, s->numbers, finding});
}

/* A single problem's columns are in an operator's order already. */
static void apply_to(const lobpcg *s, const ritz_operator *A, const basis *b, range r, batch products)
{
    const bool staged = s->count > 1;
    const batch in = staged ? staging(s, b, 0, r.width) : part(b->Y, r);
    const batch out = staged ? staging(s, b, 1, r.width) : part(products, r);
    phase(s->ctx, "vector updates");
    if (staged) run_move(s, part(b->Y, r), in, r.first, s->finished);
    phase(s->ctx, "operator");
    apply(A, for_operator(s, in), for_operator(s, out), plainly(staged ? s->finished : s->state.dead + r.first));
    phase(s->ctx, "vector updates");
    move_columns(s, out, part(products, r), r.first);
}

/* What a pass works on. */
typedef struct space {
    batch V, BV, spare;
    batch partial;     /* none for coefficients, which are short */
    int64_t *findings; /* nor these */
} space;

typedef struct rigour {
    double shift, growth;
} rigour;

static const rigour strict = {.growth = 16};

static rigour lenient(const lobpcg *s)
{
    return (rigour){32 * ritz_type_epsilon(s->type), INFINITY};
}

static void transform(const lobpcg *s, const space *in, batch V, range all, range r, batch T)
{
    const batch result = batch_corner(in->spare, V.first.rows, r.width);
    sliced_multiply(s->ctx, part(V, all), T, result, in->partial.count ? s->slices : 1);
    copy_stacked(s->ctx, result, part(V, r));
}

/* The T for which [V W] T is orthonormal and orthogonal to V, where V starts at column from. */
static batch cholesky_factor(const lobpcg *s, const space *in, int64_t from, range r, rigour rule, batch room)
{
    ritz_context *ctx = s->ctx;
    const int64_t before = r.first - from, w = r.width;
    const range all = {from, before + w};
    const batch G = batch_corner(s->G, all.width, w), T = batch_corner(room, all.width, w);
    const batch E = batch_rows(G, 0, before), removed = before ? batch_corner(s->removed, w, w) : (batch){0};
    if (in->findings) phase(ctx, "orthogonalisation");
    sliced_inner_products(ctx, part(in->V, all), part(in->BV, r), G, in->partial);
    phase(ctx, "small problems");
    if (before) batch_inner_products(ctx, E, E, removed);

    const cholesky_args args = {.gram = views_of(batch_rows(G, before, w)),
                                .removed = views_of(removed),
                                .t = views_of(batch_rows(T, before, w)),
                                .order = w,
                                .above = before,
                                .shift = rule.shift,
                                .growth = rule.growth,
                                .dead = s->state.dead + r.first,
                                .dead_step = s->state.dead_step,
                                .findings = in->findings,
                                .findings_step = sizeof(lobpcg_problem) / sizeof(int64_t),
                                .room = room_in(ctx, s->cholesky_spill, cholesky_room(s, w))};
    RUN(ctx, batch_cholesky, over_crews(s->type, s->count, 32 * w, w * w * w, args.room), &args);

    if (before) batch_multiply(ctx, -1, E, batch_rows(T, before, w), 0, batch_rows(T, 0, before));
    return T;
}

static void cholesky_pass(const lobpcg *s, const space *in, int64_t from, range r, rigour rule)
{
    const range all = {from, r.first + r.width - from};
    const batch T = cholesky_factor(s, in, from, r, rule, s->T);
    if (in->findings) phase(s->ctx, "orthogonalisation");
    transform(s, in, in->V, all, r, T);
    if (rule.shift == 0 && in->BV.first.data != in->V.first.data) transform(s, in, in->BV, all, r, T);
}

/* v -= along (against' v) */
static void remove_constraints(const lobpcg *s, batch along, batch against, batch v)
{
    const batch c = batch_corner(s->G, s->constraints, v.first.cols);
    phase(s->ctx, "orthogonalisation");
    sliced_inner_products(s->ctx, against, v, c, s->partial);
    batch_multiply(s->ctx, -1, along, c, 1, v);
}

static space tall_space(const lobpcg *s, const basis *b)
{
    return (space){b->Y, b->BY, b->spare, s->partial, &s->state.problems->findings};
}

/* B is applied anew in each pass. Only the last one's T is small enough to carry a product along without loss. */
static void tall_pass(const lobpcg *s, const basis *b, int64_t from, range r, rigour rule)
{
    if (s->constraints && b->Y.first.data != s->Q.first.data) remove_constraints(s, s->Q, s->BQ, part(b->Y, r));
    if (s->o.B) apply_to(s, s->o.B, b, r, b->BY);
    const space tall = tall_space(s, b);
    cholesky_pass(s, &tall, from, r, rule);
}

static void extend_products(const lobpcg *s, const basis *b, range r)
{
    const batch v = part(b->Y, r), av = part(b->AY, r);
    apply_to(s, s->A, b, r, b->AY);
    RUN(s->ctx, lobpcg_gauge, over_batch(batch_columns(v, 0, 1)),
        &(gauge_args){s->state, views_of(v), views_of(av), views_of(part(b->BY, r)), r.width, r.first});
    /* Constraints need not be eigenvectors. What A sends along them is no part of the problem, nor of its residuals. */
    if (s->constraints) remove_constraints(s, s->BQ, s->Q, av);

    phase(s->ctx, "block products");
    const int64_t end = r.first + r.width;
    sliced_inner_products(s->ctx, batch_columns(b->Y, 0, end), av, batch_rows(part(s->H, r), 0, end), s->partial);
}

void append(const lobpcg *s, const basis *b, range r, effort expected)
{
    if (!r.width) return;
    if (expected == NEARLY_ORTHOGONAL_TO_THE_REST) tall_pass(s, b, r.first, r, lenient(s));
    if (expected >= WELL_CONDITIONED) tall_pass(s, b, 0, r, lenient(s));
    if (expected == ILL_CONDITIONED) tall_pass(s, b, 0, r, lenient(s));
    tall_pass(s, b, 0, r, strict);
    extend_products(s, b, r);
}

/* Y T is orthonormal up to epsilon times the growth. X takes only as much of that error as its step is long. */
void append_implicitly(const lobpcg *s, const basis *b, range r)
{
    ritz_context *ctx = s->ctx;
    const int64_t order = r.first + r.width;
    const double epsilon = ritz_type_epsilon(s->type);
    const space tall = tall_space(s, b);
    extend_products(s, b, r);
    const batch T = cholesky_factor(s, &tall, 0, r, (rigour){epsilon, 1 / cbrt(epsilon)}, s->pending);

    const batch H = batch_corner(s->H, order, order), HT = batch_corner(s->HZ, order, r.width);
    const rayleigh_ritz_args args = {.h = views_of(H), .order = order};
    RUN(ctx, lobpcg_complete, over_crews(s->type, s->count, 32 * order, order * order, args.room), &args);
    batch_multiply(ctx, 1, H, T, 0, HT);
    if (r.first) copy_stacked(ctx, batch_rows(HT, 0, r.first), batch_rows(part(H, r), 0, r.first));
    batch_inner_products(ctx, T, HT, batch_rows(part(H, r), r.first, r.width));
}

void make_explicit(const lobpcg *s, range r, batch Z)
{
    const batch T = batch_corner(s->pending, r.first + r.width, r.width);
    const batch own = batch_rows(Z, r.first, r.width), old = batch_corner(s->HZ, r.width, Z.first.cols);
    copy_stacked(s->ctx, own, old);
    batch_multiply(s->ctx, 1, batch_rows(T, 0, r.first), old, 1, batch_rows(Z, 0, r.first));
    batch_multiply(s->ctx, 1, batch_rows(T, r.first, r.width), old, 0, own);
}

void orthonormalize_directions(const lobpcg *s, int64_t order, int64_t directions)
{
    if (!directions) return;
    const batch Z = batch_rows(s->Z, 0, order);
    const space coefficients = {.V = Z, .BV = Z, .spare = s->HZ};
    cholesky_pass(s, &coefficients, 0, (range){s->m, directions}, lenient(s));
    cholesky_pass(s, &coefficients, 0, (range){s->m, directions}, strict);
}

/* A column that needs the shift in the first pass is dependent. Later passes would make a constraint of its noise. */
void load_constraints(const lobpcg *s)
{
    const basis b = {.Y = s->Q, .BY = s->BQ, .spare = s->basis.spare};
    const range all = {0, s->constraints};
    phase(s->ctx, "orthogonalisation");
    move_columns(s, in_groups(s->o.constraints, s->count), s->Q, ALL_COLUMNS);
    mend_columns(s, s->Q, 0, (batch){0}, BAD_INPUT);
    tall_pass(s, &b, 0, all, (rigour){lenient(s).shift, 0.25 / lenient(s).shift});
    tall_pass(s, &b, 0, all, strict);
}
