/* ritz_eigsolve: Krylov sequences until no wanted value can be missing, then the check of the true residuals.
 *
 * One sequence sees one copy of an eigenvalue, and one from the caller's start may never leave its symmetry sector. So
 * what a sequence found is locked, and the rest of the space is searched from fresh random vectors. */
#include "linalg/columnwise.h"
#include "solvers/eigen/converge.h"
#include "solvers/eigen/locked.h"

#include <math.h>

enum { SMALL_ENOUGH_TO_SPAN = 1024, SPARE_COLUMNS = 4 };

typedef enum origin { RANDOM_START, CALLERS_START, COLUMN_OF_V } origin;

static void start_from_caller(krylov *kr)
{
    double norm = 0;
    phase(kr->ctx, "vector updates");
    copy(kr->ctx, kr->o.start, column_of(kr->V, 0));
    start_from_column(kr);
    fetch(kr->ctx, &norm, kr->last_norm, sizeof norm);
    if (!isfinite(norm)) fail(kr->ctx, RITZ_NOT_FINITE, "the start vector holds NaN or Inf");
    (void)REQUIRE(kr->ctx, norm > 0, "the start vector is zero");
}

/* An operator that is noisier than rounding defeats Lanczos's overlap estimates. It gets full projections from then on.
 */
static sequence_result run_sequence(krylov *kr, origin from, suspicion suspect)
{
    for (;;) {
        if (from == RANDOM_START)
            start_at_random(kr);
        else if (from == CALLERS_START)
            start_from_caller(kr);
        else
            start_from_column(kr);
        const sequence_result result = converge(kr, suspect);
        if (!result.lost_orthogonality) return result;
        if (kr->always_project)
            fail(kr->ctx, RITZ_NOT_FINITE, "the basis lost its orthogonality to underflow or overflow");
        kr->always_project = true;
    }
}

/* A sequence from a random start that saw nothing better than the k-th value shows that the rest holds nothing better.
 */
static bool nothing_is_missing(const krylov *kr, origin from, sequence_result last)
{
    if (last.saw_everything || (from == RANDOM_START && !last.added)) return true;
    if (kr->locked < kr->k) return false;
    if (kr->o.fixed_budget) return true;
    const double kth = kth_score(kr->rank, kr->values, kr->locked, kr->k);
    return from == RANDOM_START && last.best_score <= kth + tolerance_for(kr, last.best_score);
}

static ritz_status find_wanted(krylov *kr, origin from)
{
    const suspicion suspect = from == RANDOM_START ? ONLY_COPIES : ANYTHING;
    for (bool settled = true;; from = RANDOM_START) {
        sequence_result last = run_sequence(kr, from, suspect);
        if (failed(kr->ctx)) return RITZ_OK;
        settled &= !last.added || last.added == kr->locked;
        const bool spent = kr->outcome.iterations >= kr->o.max_iterations;
        if (!settled && (kr->locked >= kr->k || last.ending != RITZ_OK || spent)) {
            settle(kr);
            settled = true;
        }
        if (failed(kr->ctx) || last.ending != RITZ_OK || nothing_is_missing(kr, from, last)) return last.ending;
        if (spent) return RITZ_ITERATION_LIMIT;
    }
}

static void swap_with_last_locked(krylov *kr, int64_t i)
{
    const int64_t last = kr->locked - 1;
    if (i == last) return;
    copy(kr->ctx, column_of(kr->V, i), column_of(kr->V, kr->locked));
    copy(kr->ctx, column_of(kr->V, last), column_of(kr->V, i));
    copy(kr->ctx, column_of(kr->V, kr->locked), column_of(kr->V, last));
    kr->values[i] = kr->values[last];
}

/* Rounding builds up over many restarts, unseen by the estimates. A short sequence from each such vector removes it. */
static ritz_status refine_each(krylov *kr)
{
    double least = INFINITY;
    for (int64_t i = 0; i < kr->locked; i++) {
        least = fmin(least, tolerance_for(kr, kr->values[i]));
        kr->locked_error = fmax(kr->locked_error, kr->estimates[i]);
    }
    ritz_status ending = RITZ_OK;
    for (int64_t i = kr->locked - 1; i >= 0 && ending == RITZ_OK && !failed(kr->ctx); i--) {
        if (kr->estimates[i] <= least) continue;
        swap_with_last_locked(kr, i);
        kr->locked--;
        ending = run_sequence(kr, COLUMN_OF_V, ANYTHING).ending;
        if (kr->locked > kr->k) break; /* it turned up a better value, which needs the spare columns to settle */
    }
    settle(kr);
    return ending;
}

/* Schur vectors are invariant only together with those before them, so all from the first bad one on start again. */
static ritz_status refine_trailing(krylov *kr)
{
    int64_t good = 0;
    while (good < kr->locked - 1 && kr->estimates[good] <= tolerance_for(kr, kr->values[good])) good++;
    const ritz_block ones = take_small(kr->ctx, kr->V.type, kr->locked - good, 1);
    for (int64_t i = 0; i < ones.rows && !failed(kr->ctx); i++) set_entry(ones, i, 0, 1);
    recombine(kr, good, ones, good);
    pool_give(kr->ctx, ones.data);
    kr->locked = good;
    return find_wanted(kr, COLUMN_OF_V);
}

static void explain(const krylov *kr, ritz_status ending, const ritz_eigenpairs *pairs)
{
    const char *why = ending == RITZ_ITERATION_LIMIT ? "reached the limit"
                      : ending == RITZ_CANCELLED     ? "was cancelled"
                                                     : "stagnated";
    const bool all_pass = kr->outcome.converged == pairs->count && pairs->count >= kr->k;
    fail(kr->ctx, ending,
         "%s after %" PRId64 " iterations, with %" PRId64 " of %" PRId64 " pairs converged and "
         "residuals up to %.3g%s",
         why, kr->outcome.iterations, kr->outcome.converged, max64(kr->k, pairs->count), kr->outcome.residual,
         all_pass ? ", but before it could rule out better values" : "");
}

static void solve(krylov *kr, ritz_eigenpairs *pairs)
{
    take_krylov(kr);
    ritz_status ending = find_wanted(kr, kr->o.start.data ? CALLERS_START : RANDOM_START);
    for (double before = INFINITY; !failed(kr->ctx);) {
        const double worst = deliver_pairs(kr, pairs);
        if (ending != RITZ_OK || worst <= 1 || kr->o.fixed_budget) break;
        if (worst > before / 2) ending = RITZ_STAGNATED;
        if (kr->outcome.iterations >= kr->o.max_iterations) ending = RITZ_ITERATION_LIMIT;
        if (ending != RITZ_OK) break;
        before = worst;
        ending = kr->A->hermitian ? refine_each(kr) : refine_trailing(kr);
    }
    if (ending != RITZ_OK && !(kr->o.fixed_budget && ending != RITZ_CANCELLED)) explain(kr, ending, pairs);
}

static bool by_imaginary_part(ritz_which which)
{
    return which == RITZ_LARGEST_IMAGINARY || which == RITZ_SMALLEST_IMAGINARY;
}

static bool must_span_everything(const krylov *kr)
{
    return !kr->A->hermitian && kr->rank.which == RITZ_SMALLEST_MAGNITUDE;
}

static void set_capacity(krylov *kr, int64_t capacity)
{
    kr->capacity = min64(capacity, kr->V.rows);
    kr->V.cols = max64(kr->capacity + 1, (kr->A->hermitian ? 2 : 3) * kr->needed); /* the final check needs these */
}

/* The default basis shrinks to fit the cap, or a third of the device. Neither depends on what other programs hold, so
 * the same call still gives the same bits. */
static void choose_capacity(krylov *kr)
{
    const int64_t n = kr->V.rows, k = kr->needed;
    const bool spans = must_span_everything(kr) && n <= SMALL_ENOUGH_TO_SPAN;
    set_capacity(kr, kr->o.basis_size   ? kr->o.basis_size
                     : spans            ? n
                     : kr->A->hermitian ? max64(80, 2 * k + 40)
                                        : max64(40, 2 * k + 24));
    if (kr->o.basis_size || spans) return;
    const size_t room = pool_room(kr->ctx), share = kr->ctx->device.memory / 3;
    while (kr->capacity > k + SPARE_COLUMNS &&
           krylov_memory(kr) > (kr->capacity > 2 * k + 16 && share < room ? share : room))
        set_capacity(kr, max64(k + SPARE_COLUMNS, kr->capacity - 1 - kr->capacity / 16));
}

/* Fills in the defaults and sizes; takes no memory. */
static krylov plan(const ritz_operator *A, int64_t k, const ritz_eigsolve_options *options)
{
    krylov kr = {.ctx = A->ctx, .A = A, .k = k, .method = A->hermitian ? &lanczos : &arnoldi};
    if (options) kr.o = *options;
    const bool complex_start = kr.o.start.data && ritz_type_is_complex(kr.o.start.type);
    kr.V = (ritz_block){.rows = A->rows, .type = complex_start ? ritz_type_complex(A->type) : A->type};
    kr.rank = (ranking){kr.o.which, !A->hermitian && !ritz_type_is_complex(kr.V.type)};
    kr.needed = min64(A->rows, !kr.rank.pairs ? k : by_imaginary_part(kr.o.which) ? 2 * k : k + 1);
    if (kr.o.rtol == 0) kr.o.rtol = pow(epsilon_of(&kr), 2.0 / 3);
    if (kr.o.max_iterations == 0) kr.o.max_iterations = max64(100000, 10 * min64(A->rows, INT32_MAX) + 100 * k);
    choose_capacity(&kr);
    return kr;
}

static bool check_request(const ritz_operator *A, int64_t k, const ritz_eigsolve_options *o)
{
    ritz_context *ctx = A->ctx;
    return check_square(A) &&
           REQUIRE(ctx, k >= 1 && k <= A->rows, "k is %" PRId64 ", but must be from 1 to %" PRId64, k, A->rows) &&
           REQUIRE(ctx, k <= INT32_MAX / 16, "k is %" PRId64 ", more than any memory holds", k) &&
           REQUIRE(ctx, (unsigned)o->which <= RITZ_SMALLEST_IMAGINARY, "which has the unknown value %d",
                   (int)o->which) &&
           REQUIRE(ctx, !A->hermitian || !by_imaginary_part(o->which),
                   "A is Hermitian, so its eigenvalues have no imaginary part to sort by") &&
           REQUIRE(ctx, o->basis_size >= 0, "basis_size is %" PRId64 ", but must be positive", o->basis_size) &&
           check_stopping(ctx, o->rtol, o->max_iterations);
}

static bool check_plan(krylov *kr)
{
    ritz_context *ctx = kr->ctx;
    ritz_block *start = &kr->o.start;
    const int64_t n = kr->V.rows, least = min64(n, kr->needed + SPARE_COLUMNS);
    return REQUIRE(ctx, kr->capacity >= least, "basis_size is %" PRId64 ", but must be at least %" PRId64, kr->capacity,
                   least) &&
           REQUIRE(
               ctx, kr->capacity == n || !must_span_everything(kr),
               "A is not Hermitian, so its smallest magnitudes can be found safely only with a basis of all %" PRId64
               " vectors",
               n) &&
           (!start->data || (check_block(ctx, "the start vector", start) &&
                             check_shape(ctx, "the start vector", *start,
                                         same_precision(start->type, kr->V.type) ? start->type : kr->V.type, n, 1)));
}

static bool check_pairs(const krylov *kr, ritz_eigenpairs *p)
{
    ritz_context *ctx = kr->ctx;
    if (!p->room) p->room = kr->k;
    const bool can_be_real = kr->A->hermitian && p->vectors.type == kr->V.type;
    const ritz_type type = can_be_real ? kr->V.type : ritz_type_complex(kr->V.type);
    return REQUIRE(ctx, p->values, "there is no room for the values") &&
           REQUIRE(ctx, p->room >= kr->k, "there is room for %" PRId64 " pairs, but k is %" PRId64, p->room, kr->k) &&
           (!p->vectors.data ||
            (check_block(ctx, "vectors", &p->vectors) &&
             check_shape(ctx, "vectors", p->vectors, type, kr->V.rows, max64(p->vectors.cols, p->room))));
}

ritz_status ritz_eigsolve(ritz_operator *A, int64_t k, ritz_eigenpairs *pairs, const ritz_eigsolve_options *options,
                          ritz_report *report)
{
    if (!A) return end_solve(NULL, (ritz_report){0}, report);
    ritz_context *ctx = A->ctx;
    begin_call(ctx, "eigsolve");
    krylov kr = {0};
    if (REQUIRE(ctx, pairs, "pairs is NULL")) {
        ritz_eigenpairs checked = *pairs;
        if (check_request(A, k, options ? options : &kr.o)) kr = plan(A, k, options);
        if (!failed(ctx) && check_plan(&kr) && check_pairs(&kr, &checked)) solve(&kr, &checked);
        pairs->count = ritz_status_has_answer(ctx->status) ? checked.count : 0;
    }
    return end_solve(ctx, kr.outcome, report);
}

size_t ritz_eigsolve_memory(const ritz_operator *A, int64_t k, const ritz_eigsolve_options *options)
{
    if (!A || k < 1 || k > A->rows || (options && options->basis_size < 0)) return 0;
    if (k > INT32_MAX / 16) return SIZE_MAX;
    const krylov kr = plan(A, k, options);
    return krylov_memory(&kr);
}
