/* Block Lanczos with full reorthogonalisation and thick restarts: Golub and Underwood (1977), Zhou and Saad (2008).
 *
 * With p = block_size and Q the block after the basis, A V = V H + Q C E', where E picks the last p columns. It reads
 * the operator once for p vectors, and sees up to p copies of an eigenvalue at once. A is scaled to about unit norm,
 * since Gram matrices square it. */
#include "linalg/columnwise.h"
#include "linalg/factorizations.h"
#include "solvers/eigen/search.h"

#include <math.h>

typedef struct block_run {
    krylov *kr;
    int64_t p;
    double unit;
    ritz_block H, C;
} block_run;

/* Replaces w with w G^(-1/2) for its Gram matrix G, by Stathopoulos and Wu (2002), and c with G^(1/2) c. Directions
 * that G does not resolve are amplified as far as it does. Returns the least eigenvalue of G, and the greatest in most.
 */
static double whiten(const block_run *b, ritz_block w, ritz_block c, double *most)
{
    krylov *kr = b->kr;
    ritz_context *ctx = kr->ctx;
    const ritz_block on_device = take_small_on_device(ctx, w.type, b->p, b->p);
    double *values = take_small(ctx, RITZ_F64, b->p, 1).data;
    inner_products(ctx, w, w, on_device);
    const ritz_block u = small_from_device(ctx, on_device);
    if (!failed(ctx) && !small_is_finite(u)) refuse_not_finite(ctx);
    hermitian_eigenpairs(ctx, u, values);
    const ritz_block root = small_adjoint(ctx, u);
    if (failed(ctx)) return 1;

    *most = values[b->p - 1];
    const double epsilon = epsilon_of(kr), resolved = epsilon * fmax(*most, epsilon * epsilon);
    for (int64_t j = 0; j < b->p; j++) {
        const double length = sqrt(fmax(values[j], resolved));
        for (int64_t i = 0; i < b->p; i++) {
            set_entry(u, i, j, entry(u, i, j) / length);
            set_entry(root, j, i, entry(root, j, i) * length);
        }
    }
    recombine(kr, w, 0, u, 0);
    const ritz_block product = small_product(ctx, root, c);
    if (!failed(ctx)) small_copy(product, c);
    return values[0];
}

/* Makes the block at first orthonormal, to itself and to the basis that it has been projected on, as Q C. Directions
 * that it lacks are filled with random ones, too faint to disturb the product. */
static void orthonormalize_block(const block_run *b, int64_t first)
{
    krylov *kr = b->kr;
    ritz_context *ctx = kr->ctx;
    const ritz_block w = ritz_columns(kr->V, first, b->p);
    small_clear(b->C);
    for (int64_t i = 0; i < b->p; i++) set_entry(b->C, i, i, 1);
    for (int pass = 0; pass < 8 && !failed(ctx); pass++) {
        const pool_mark scope = pool_open_scope(ctx);
        double most = 0;
        phase(ctx, "orthogonalisation");
        const double least = whiten(b, w, b->C, &most);
        const bool done = least > 0.25 * most && least > 1e-4;
        if (least <= epsilon_of(kr) * most || most == 0) {
            const ritz_block noise = take_block(ctx, w.type, w.rows, w.cols);
            const double faint = epsilon_of(kr) / sqrt((double)w.rows);
            randomize_columns(kr, noise);
            run_epilogue(ctx, w, noise, w, &(epilogue){.scale = {faint, 0}, .weight = {1, 0}, .addend = view_of(w)});
        }
        if (!done && least <= 1e-4) orthogonalize(ctx, ritz_columns(kr->V, 0, first), w, (ritz_block){0});
        pool_close_scope(ctx, scope);
        if (done) return;
    }
}

/* Takes the columns from first on out of the block after them, and leaves the coefficients in h. */
static void project_out(const block_run *b, int64_t first, ritz_block h)
{
    const krylov *kr = b->kr;
    const int64_t known = kr->size + b->p;
    const ritz_block basis = ritz_columns(kr->V, first, known - first), w = ritz_columns(kr->V, known, b->p);
    inner_products(kr->ctx, basis, w, ritz_rows(h, 0, basis.cols));
    multiply(kr->ctx, -1, basis, ritz_rows(h, 0, basis.cols), 1, w);
}

/* The product lies in the last two blocks and the next, but for rounding; or, after a restart, in all the kept ones. */
static void block_step(const block_run *b)
{
    krylov *kr = b->kr;
    ritz_context *ctx = kr->ctx;
    const int64_t p = b->p, known = kr->size + p, near = kr->size == kr->resumed_at ? 0 : kr->size - p;
    const pool_mark scope = pool_open_scope(ctx);
    const ritz_block h = take_small_on_device(ctx, kr->V.type, 2 * known - near, p);
    phase(ctx, "operator");
    apply(kr->A, ritz_columns(kr->V, kr->size, p), ritz_columns(kr->V, known, p),
          (epilogue){.scale = {1 / b->unit, 0}});
    phase(ctx, "orthogonalisation");
    project_out(b, near, ritz_rows(h, known, known - near));
    project_out(b, 0, h);
    orthonormalize_block(b, known);
    const ritz_block both = small_from_device(ctx, h);
    for (int64_t j = 0; j < p && !failed(ctx); j++)
        for (int64_t i = 0; i < known; i++)
            set_entry(b->H, i, kr->size + j, entry(both, i, j) + (i >= near ? entry(both, known + i - near, j) : 0));
    kr->size = known;
    kr->outcome.iterations += p;
    kr->outcome.applications += p * products_per_step(kr);
    pool_close_scope(ctx, scope);
}

static void analyse_block(const block_run *b)
{
    krylov *kr = b->kr;
    ritz_context *ctx = kr->ctx;
    const int64_t m = kr->ranked = kr->size;
    const ritz_block vectors = take_small(ctx, b->H.type, m, m);
    double *values = take_small(ctx, RITZ_F64, m, 1).data;
    int64_t *order = take_small(ctx, RITZ_F64, m, 1).data;
    kr->S = take_small(ctx, b->H.type, m, m);
    phase(ctx, "small dense");
    if (!failed(ctx)) small_copy(b->H, vectors);
    hermitian_eigenpairs(ctx, vectors, values);
    if (failed(ctx)) return;

    for (int64_t i = 0; i < m; i++) kr->values[i] = values[i];
    rank_values(kr->rank, kr->values, m, order);
    for (int64_t i = 0; i < m; i++) {
        kr->values[i] = b->unit * values[order[i]];
        kr->norm = fmax(kr->norm, cabs(kr->values[i]));
        small_copy(column_of(vectors, order[i]), column_of(kr->S, i));
    }
    const ritz_block residuals = small_product(ctx, b->C, ritz_rows(kr->S, m - b->p, b->p));
    for (int64_t i = 0; i < m && !failed(ctx); i++) {
        kr->estimates[i] = 0;
        for (int64_t row = 0; row < b->p; row++)
            kr->estimates[i] = hypot(kr->estimates[i], b->unit * cabs(entry(residuals, row, i)));
    }
}

/* The next step's projection finds the kept vectors' coupling to Q by itself. */
static void restart_block(const block_run *b, int64_t keep)
{
    krylov *kr = b->kr;
    recombine(kr, kr->V, 0, ritz_columns(kr->S, 0, keep), 0);
    copy(kr->ctx, ritz_columns(kr->V, kr->size, b->p), ritz_columns(kr->V, keep, b->p));
    small_clear(b->H);
    for (int64_t i = 0; i < keep; i++) set_entry(b->H, i, i, kr->values[i] / b->unit);
    kr->size = kr->resumed_at = keep;
    kr->outcome.restarts++;
}

/* A random block sees p copies of a value, so if it shows fewer there are no more. */
static bool shows_every_copy(const block_run *b)
{
    const krylov *kr = b->kr;
    for (int64_t i = 0; i + b->p <= kr->k; i++)
        if (score(kr->rank, kr->values[i]) <=
            score(kr->rank, kr->values[i + b->p - 1]) + 2 * tie_for(kr, kr->values[i]))
            return false;
    return true;
}

static sequence_result lock_block(const block_run *b, ritz_status ending)
{
    krylov *kr = b->kr;
    const bool trusted = !kr->o.start.data && has_one_side(kr->rank);
    const sequence_result result = {.ending = ending,
                                    .added = min64(kr->k, kr->size),
                                    .best = kr->values[0],
                                    .saw_all_distinct = trusted,
                                    .saw_everything = trusted && kr->size >= kr->k && shows_every_copy(b)};
    recombine(kr, kr->V, 0, ritz_columns(kr->S, 0, result.added), 0);
    lock_leading(kr, result.added);
    return result;
}

static bool is_worth_testing(const block_run *b, int64_t untested)
{
    const krylov *kr = b->kr;
    const double m = (double)kr->size, test_seconds = 100e-9 * m * m;
    return kr->size >= kr->k && (double)untested * seconds_per_step(kr) > test_seconds;
}

sequence_result converge_block(krylov *kr)
{
    ritz_context *ctx = kr->ctx;
    const pool_mark whole = pool_open_scope(ctx);
    const double norm = kr->problem.kind == NO_TRANSFORM ? estimate_norm(kr, kr->A) : 1;
    const int64_t p = kr->o.block_size;
    const block_run b = {kr, p, norm > 0 ? norm : 1, take_small(ctx, kr->V.type, kr->capacity, kr->capacity),
                         take_small(ctx, kr->V.type, p, p)};
    kr->size = kr->resumed_at = 0;
    randomize_columns(kr, ritz_columns(kr->V, 0, p));
    normalize(ctx, ritz_columns(kr->V, 0, p), take_small_on_device(ctx, RITZ_F64, p, 1).data);
    if (kr->o.start.data) copy_start(kr);
    if (!failed(ctx)) orthonormalize_block(&b, 0);

    sequence_result result = {0};
    progress_marks marks = no_progress();
    for (int64_t untested = p; !failed(ctx) && !result.added; untested += p) {
        block_step(&b);
        const bool full = kr->size + p > kr->capacity;
        if (!full && kr->outcome.iterations < kr->o.max_iterations && !is_worth_testing(&b, untested)) continue;
        untested = 0;
        const pool_mark scope = pool_open_scope(ctx);
        analyse_block(&b);
        if (failed(ctx)) break;
        ritz_status ending = RITZ_OK;
        const int64_t wanted = min64(kr->k, kr->size);
        if (has_ended(kr, &marks, wanted, wanted < kr->k ? INFINITY : residual_excess(kr, wanted), full, &ending))
            result = lock_block(&b, ending);
        else if (full)
            restart_block(&b, min64(kr->size - p, kr->k + (kr->capacity - kr->k) / 3));
        pool_close_scope(ctx, scope);
    }
    pool_close_scope(ctx, whole);
    return result;
}
