/* ritz_svdsolve: the search of ritz_eigsolve, on Golub-Kahan sequences. A wide operator is solved as its adjoint, so
 * that V lies on the shorter side and holds no null space that is not the matrix's own. */
#include "linalg/columnwise.h"
#include "linalg/factorizations.h"
#include "solvers/eigen/eigsolve.h"
#include "solvers/eigen/kernels/eigenpairs.h"
#include "solvers/eigen/plan.h"
#include "solvers/eigen/search.h"

#include <ritz/svdsolve.h>

#include <math.h>

static ritz_block left_basis(const krylov *kr)
{
    return ritz_columns(kr->U, 1, kr->U.cols - 1);
}

static void settle_triplets(krylov *kr)
{
    ritz_context *ctx = kr->ctx;
    const pool_mark scope = pool_open_scope(ctx);
    const int64_t l = kr->locked, keep = min64(l, kr->k);
    const small_svd svd = singular_triplets(ctx, project_operator(kr, kr->A, left_basis(kr), kr->V));
    const int64_t first = kr->rank.which == RITZ_LARGEST ? 0 : l - keep;
    for (int64_t i = 0; i < keep && !failed(ctx); i++) kr->values[i] = svd.values[first + i];
    recombine(kr, left_basis(kr), 0, ritz_columns(svd.left, first, keep), 0);
    recombine(kr, kr->V, 0, ritz_columns(svd.right, first, keep), 0);
    kr->locked = keep;
    pool_close_scope(ctx, scope);
}

/* Queues the norms of A from - sigma to, and hands the vectors to over in order. Both are bases with room for the
 * product.
 */
static void check_side(krylov *kr, const ritz_operator *A, ritz_block from, ritz_block to, const pair_plan *plans,
                       double *norms, ritz_block result)
{
    const ritz_block product = ritz_columns(to, kr->locked, kr->locked);
    apply_counted(kr, A, ritz_columns(from, 0, kr->locked), product);
    phase(kr->ctx, "vector updates");
    RUN(kr->ctx, eigenpair_residual, over(product),
        &(eigenpair_args){plans, view_of(to), view_of(product), view_of(to), norms});
    if (result.data)
        RUN(kr->ctx, eigenpair_copy, over(product),
            &(eigenpair_args){.plans = plans, .x = view_of(to), .y = view_of(result)});
}

static double deliver_triplets(krylov *kr)
{
    ritz_context *ctx = kr->ctx;
    const ritz_singular_triplets *t = kr->result;
    const pool_mark scope = pool_open_scope(ctx);
    const int64_t l = kr->locked;
    int64_t *order = take_small(ctx, RITZ_F64, l, 1).data;
    pair_plan *plans = pool_take(ctx, HOST_MEMORY, l, sizeof *plans);
    const ritz_block on_device = take_small_on_device(ctx, RITZ_F64, 2 * l, 2);
    if (failed(ctx)) return 0;
    rank_values(kr->rank, kr->values, l, order);
    for (int64_t j = 0; j < l; j++) plans[j] = (pair_plan){{creal(kr->values[j]), 0}, order[j]};
    plans = device_copy(ctx, plans, l, sizeof *plans);
    check_side(kr, kr->A, kr->V, left_basis(kr), plans, column_of(on_device, 0).data, t->left);
    check_side(kr, kr->adjoint, left_basis(kr), kr->V, plans, column_of(on_device, 1).data, t->right);
    const ritz_block norms = small_from_device(ctx, on_device);

    double worst = 0;
    kr->outcome.converged = 0;
    kr->outcome.residual = 0;
    for (kr->delivered = 0; kr->delivered < l && !failed(ctx); kr->delivered++) {
        const int64_t j = order[kr->delivered];
        kr->estimates[j] = hypot(creal(entry(norms, 2 * j, 0)), creal(entry(norms, 2 * j, 1)));
        if (!isfinite(kr->estimates[j])) refuse_not_finite(ctx);
        t->values[kr->delivered] = creal(kr->values[j]);
        if (t->residuals) t->residuals[kr->delivered] = kr->estimates[j];
        worst = fmax(worst, report_residual(kr, j));
    }
    pool_close_scope(ctx, scope);
    return worst;
}

static ritz_eigsolve_options as_search(const ritz_svdsolve_options *options)
{
    const ritz_svdsolve_options o = options ? *options : (ritz_svdsolve_options){0};
    return (ritz_eigsolve_options){.which = o.smallest ? RITZ_SMALLEST : RITZ_LARGEST,
                                   .rtol = o.rtol,
                                   .max_iterations = o.max_iterations,
                                   .basis_size = o.basis_size,
                                   .seed = o.seed,
                                   .fixed_budget = o.fixed_budget,
                                   .monitor = o.monitor,
                                   .monitor_user = o.monitor_user};
}

static krylov plan(const ritz_operator *A, int64_t k, ritz_eigsolve_options o)
{
    krylov kr = {.ctx = A->ctx,
                 .A = A,
                 .method = &golub_kahan,
                 .problem = {.hermitian = true, .norm_B = 1},
                 .o = o,
                 .rank.which = o.which,
                 .k = k,
                 .needed = k,
                 .settle = settle_triplets,
                 .deliver = deliver_triplets,
                 .V = {.rows = min64(A->rows, A->cols), .type = A->type},
                 .U = {.rows = max64(A->rows, A->cols), .type = A->type},
                 .always_project = o.which == RITZ_SMALLEST};
    finish_plan(&kr);
    return kr;
}

static bool check_vectors(const ritz_operator *A, const char *name, ritz_block *x, int64_t rows, int64_t k)
{
    return !x->data ||
           (check_block(A->ctx, name, x) && check_shape(A->ctx, name, *x, A->type, rows, max64(x->cols, k)));
}

ritz_status ritz_svdsolve(ritz_operator *A, int64_t k, ritz_singular_triplets *triplets,
                          const ritz_svdsolve_options *options, ritz_report *report)
{
    if (!A) return end_solve(NULL, (ritz_report){0}, report);
    ritz_context *ctx = A->ctx;
    begin_call(ctx, "svdsolve");
    const ritz_eigsolve_options o = as_search(options);
    ritz_singular_triplets t = triplets ? *triplets : (ritz_singular_triplets){0};
    krylov kr = {0};
    if (REQUIRE(ctx, t.values, "there is no room for the values") &&
        check_request(ctx, k, min64(A->rows, A->cols), &o) && check_vectors(A, "left", &t.left, A->rows, k) &&
        check_vectors(A, "right", &t.right, A->cols, k) && check_apart(ctx, "left and right", t.left, t.right) &&
        adjoint_of(A)) {
        const bool wide = A->rows < A->cols;
        ritz_singular_triplets of_tall = {t.values, t.residuals, wide ? t.right : t.left, wide ? t.left : t.right, 0};
        kr = plan(wide ? adjoint_of(A) : A, k, o);
        kr.adjoint = wide ? A : adjoint_of(A);
        kr.result = &of_tall;
        if (check_capacity(&kr)) solve_planned(&kr);
    }
    if (triplets) triplets->count = ritz_status_has_answer(ctx->status) ? kr.delivered : 0;
    return end_solve(ctx, kr.outcome, report);
}

size_t ritz_svdsolve_memory(const ritz_operator *A, int64_t k, const ritz_svdsolve_options *options)
{
    if (!A || k < 1 || k > min64(A->rows, A->cols) || (options && options->basis_size < 0)) return 0;
    if (k > INT32_MAX / 16) return SIZE_MAX;
    const krylov kr = plan(A, k, as_search(options));
    return krylov_memory(&kr);
}
