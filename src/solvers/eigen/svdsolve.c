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

typedef struct normal_state {
    const ritz_operator *A, *adjoint;
    double unit; /* so that squaring A neither overflows nor underflows */
} normal_state;

static void apply_normal(const ritz_operator *N, ritz_block in, ritz_block out, const epilogue *then)
{
    const normal_state *s = N->state;
    const ritz_block between = take_block(N->ctx, in.type, s->A->rows, in.cols);
    const epilogue scaled = {.scale = {1 / s->unit, 0}, .finished = N->calls_back ? NULL : then->finished};
    apply(s->A, in, between, scaled);
    apply(s->adjoint, between, out, scaled);
}

static ritz_operator *new_normal(krylov *kr)
{
    static const operator_methods methods = {.apply = apply_normal};
    double unit = 0;
    randomize_columns(kr, column_of(kr->V, 0));
    apply_counted(kr, kr->A, column_of(kr->V, 0), column_of(kr->U, 1));
    column_norms(kr->ctx, column_of(kr->U, 1), kr->last_norm);
    fetch(kr->ctx, &unit, kr->last_norm, sizeof unit);
    if (!isfinite(unit)) refuse_not_finite(kr->ctx);

    ritz_operator *const parts[] = {(ritz_operator *)kr->A, (ritz_operator *)kr->adjoint};
    ritz_operator description = combination_of(kr->ctx, &methods, parts, 2);
    description.rows = description.cols = kr->V.rows;
    description.hermitian = true;
    ritz_operator *N = new_operator(kr->ctx, description, sizeof(normal_state));
    if (N) *(normal_state *)N->state = (normal_state){kr->A, kr->adjoint, unit > 0 ? unit / sqrt((double)N->rows) : 1};
    return N;
}

/* Locks the triplets that Lanczos on A'A finds, and returns how it ended. */
static ritz_status lock_from_normal(krylov *kr, ritz_eigsolve_options o)
{
    ritz_operator *N = new_normal(kr);
    if (!N) return RITZ_OK;
    ritz_eigenpairs pairs = {.values = (ritz_complex *)kr->values, .vectors = ritz_columns(kr->V, 0, kr->k)};
    ritz_report report;
    const ritz_status ending = ritz_eigsolve(N, kr->k, &pairs, &o, &report);
    if (!ritz_status_has_answer(ending)) succeeded(kr->ctx, ending);
    for (int64_t j = 0; j < pairs.count; j++)
        kr->values[j] = sqrt(fmax(creal(kr->values[j]), 0)) * ((const normal_state *)N->state)->unit;
    let_go(N);
    kr->outcome.iterations += report.iterations;
    kr->outcome.restarts += report.restarts;
    kr->outcome.applications += 2 * report.applications;
    kr->locked = pairs.count;
    if (!kr->locked) return ending;

    kr->norm = creal(kr->values[0]);
    apply_counted(kr, kr->A, ritz_columns(kr->V, 0, kr->locked), ritz_columns(kr->U, 1, kr->locked));
    for (int64_t j = 0; j < kr->locked; j++) orthonormalize_column(kr, left_basis(kr), j);
    return ending;
}

/* The bidiagonalisation's V is the Lanczos basis of A'A, and Lanczos makes it several times faster: with no U, and with
 * few projections. But squaring costs small values their accuracy, so that answer counts only if the k-th is large
 * enough and the check passes. True if the solve is over. */
static bool solved_without_left_basis(krylov *whole)
{
    krylov kr = *whole;
    ritz_eigsolve_options o = kr.o;
    const pool_mark scope = pool_open_scope(kr.ctx);
    o.basis_size = kr.capacity;
    o.max_iterations = steps_before_spanning(whole);
    set_capacity(&kr, kr.k);
    take_krylov(&kr);
    const ritz_status ending = lock_from_normal(&kr, o);

    bool over = failed(kr.ctx) || ending == RITZ_CANCELLED || kr.outcome.iterations >= kr.o.max_iterations;
    if (!over && ending == RITZ_OK) {
        const double last = creal(kr.values[kr.k - 1]),
                     blur = RESIDUAL_FLOOR * epsilon_of(&kr) * kr.norm * (kr.norm / last);
        over = blur <= 4 * answer_tolerance(&kr, last) && deliver_triplets(&kr) <= 1;
    } else if (!failed(kr.ctx) && over) {
        const bool passes = deliver_triplets(&kr) <= 1;
        explain_ending(&kr, ending == RITZ_OK && !passes ? RITZ_ITERATION_LIMIT : ending);
    }
    whole->outcome = kr.outcome;
    whole->delivered = kr.delivered;
    pool_close_scope(kr.ctx, scope);
    return over;
}

static ritz_eigsolve_options as_search(const ritz_svdsolve_options *options)
{
    const ritz_svdsolve_options o = options ? *options : (ritz_svdsolve_options){0};
    return (ritz_eigsolve_options){.which = o.smallest ? RITZ_SMALLEST : RITZ_LARGEST,
                                   .rtol = o.rtol,
                                   .max_iterations = o.max_iterations,
                                   .basis_size = o.basis_size,
                                   .start = o.start,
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
                 .U = {.rows = max64(A->rows, A->cols), .type = A->type}};
    finish_plan(&kr);
    return kr;
}

static bool check_vectors(const ritz_operator *A, const char *name, ritz_block *x, int64_t rows, int64_t k)
{
    return !x->data ||
           (check_block(A->ctx, name, x) && check_shape(A->ctx, name, *x, A->type, rows, max64(x->cols, k)));
}

static bool check_start(const ritz_operator *A, ritz_block *start)
{
    return !start->data || (check_block(A->ctx, "the start vector", start) &&
                            check_shape(A->ctx, "the start vector", *start, A->type, min64(A->rows, A->cols), 1));
}

ritz_status ritz_svdsolve(ritz_operator *A, int64_t k, ritz_singular_triplets *triplets,
                          const ritz_svdsolve_options *options, ritz_report *report)
{
    if (!A) return end_solve(NULL, (ritz_report){0}, report);
    ritz_context *ctx = A->ctx;
    begin_call(ctx, "svdsolve");
    ritz_eigsolve_options o = as_search(options);
    ritz_singular_triplets t = triplets ? *triplets : (ritz_singular_triplets){0};
    krylov kr = {0};
    if (REQUIRE(ctx, t.values, "there is no room for the values") &&
        check_request(ctx, k, min64(A->rows, A->cols), &o) && check_vectors(A, "left", &t.left, A->rows, k) &&
        check_vectors(A, "right", &t.right, A->cols, k) && check_apart(ctx, "left and right", t.left, t.right) &&
        check_start(A, &o.start) && adjoint_of(A)) {
        const bool wide = A->rows < A->cols;
        ritz_singular_triplets of_tall = {t.values, t.residuals, wide ? t.right : t.left, wide ? t.left : t.right, 0};
        kr = plan(wide ? adjoint_of(A) : A, k, o);
        kr.adjoint = wide ? A : adjoint_of(A);
        kr.result = &of_tall;
        if (check_capacity(&kr) && (o.which == RITZ_SMALLEST || !solved_without_left_basis(&kr))) solve_planned(&kr);
    }
    if (triplets) triplets->count = ritz_status_has_answer(ctx->status) ? kr.delivered : 0;
    return end_solve(ctx, kr.outcome, report);
}

size_t ritz_svdsolve_memory(const ritz_operator *A, int64_t k, const ritz_svdsolve_options *options)
{
    if (!A || k < 1 || k > min64(A->rows, A->cols) || (options && options->basis_size < 0)) return 0;
    if (k > INT32_MAX / 16) return SIZE_MAX;
    krylov kr = plan(A, k, as_search(options));
    const size_t whole = krylov_memory(&kr);
    set_capacity(&kr, k);
    return bytes_mad(1, whole, krylov_memory(&kr));
}
