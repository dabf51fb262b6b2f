/* ritz_eigsolve: what is asked, and by which method and transform it is found. */
#include "solvers/eigen/eigsolve.h"

#include "solvers/eigen/plan.h"
#include "solvers/eigen/search.h"

#include <math.h>

enum { MOST_BLOCK_SIZE = 1024, MOST_DEGREE = 10000 };

static bool by_imaginary_part(ritz_which which)
{
    return which == RITZ_LARGEST_IMAGINARY || which == RITZ_SMALLEST_IMAGINARY;
}

/* Inside a complex spectrum, or through an inverse of B, small magnitudes are out of a plain sequence's reach. */
static transform transform_for(ritz_operator *A, const ritz_eigsolve_options *o)
{
    transform t = {.A = A, .B = o->mass, .hermitian = A->hermitian, .rank.which = o->which, .norm_B = 1};
    if (o->which == RITZ_NEAREST) t.sigma = A->hermitian ? o->target.re : CMPLX(o->target.re, o->target.im);
    if (o->which == RITZ_SMALLEST_MAGNITUDE && (!A->hermitian || t.B)) t.rank.which = RITZ_NEAREST;
    t.rank.target = t.sigma;
    t.kind = t.rank.which == RITZ_NEAREST ? SHIFT_INVERT
             : t.B                        ? MASS_INVERSE
             : o->chebyshev_degree > 2    ? CHEBYSHEV
                                          : NO_TRANSFORM;
    return t;
}

static bool makes_complex(const ritz_operator *A)
{
    return A && ritz_type_is_complex(A->type);
}

static krylov plan(ritz_operator *A, int64_t k, const ritz_eigsolve_options *options)
{
    krylov kr = {.ctx = A->ctx,
                 .A = A,
                 .k = k,
                 .o = *options,
                 .problem = transform_for(A, options),
                 .settle = settle_eigenpairs,
                 .deliver = deliver_eigenpairs};
    transform *t = &kr.problem;
    const bool is_complex = makes_complex(A) || makes_complex(t->B) || makes_complex(kr.o.inverse) ||
                            cimag(t->sigma) != 0 || (kr.o.start.data && ritz_type_is_complex(kr.o.start.type));
    kr.V = (ritz_block){.rows = A->rows, .type = is_complex ? ritz_type_complex(A->type) : A->type};
    kr.method = t->hermitian && t->kind == NO_TRANSFORM ? &lanczos : &arnoldi;
    t->rank.pairs = !t->hermitian && !is_complex;
    kr.rank = (ranking){.which = t->kind == CHEBYSHEV ? RITZ_LARGEST : t->rank.which,
                        .pairs = kr.method == &arnoldi && !is_complex,
                        .inverted = t->kind == SHIFT_INVERT};
    kr.needed = min64(A->rows, !kr.rank.pairs ? k : by_imaginary_part(kr.o.which) ? 2 * k : k + 1);
    finish_plan(&kr);
    return kr;
}

static bool check_companion(const ritz_operator *A, const char *name, const ritz_operator *B)
{
    ritz_context *ctx = A->ctx;
    return !B ||
           (REQUIRE(ctx, B->ctx == ctx, "%s belongs to another context", name) &&
            REQUIRE(ctx, B->rows == A->rows && B->cols == A->rows,
                    "%s is %" PRId64 " x %" PRId64 ", but A has %" PRId64 " rows", name, B->rows, B->cols, A->rows) &&
            REQUIRE(ctx, same_precision(A->type, B->type), "%s is %s, but A is %s", name, ritz_type_name(B->type),
                    ritz_type_name(A->type)));
}

static bool check_options(ritz_operator *A, const ritz_eigsolve_options *o)
{
    ritz_context *ctx = A->ctx;
    const transform_kind kind = transform_for(A, o).kind;
    const bool inverts = kind == SHIFT_INVERT || kind == MASS_INVERSE, plain_hermitian = A->hermitian && !inverts;
    return REQUIRE(ctx, (unsigned)o->which <= RITZ_NEAREST, "which has the unknown value %d", (int)o->which) &&
           REQUIRE(ctx, !A->hermitian || !by_imaginary_part(o->which),
                   "A is Hermitian, so its eigenvalues have no imaginary part to sort by") &&
           REQUIRE(ctx, isfinite(o->target.re) && isfinite(o->target.im), "the target is NaN or Inf") &&
           REQUIRE(ctx, o->which == RITZ_NEAREST || (o->target.re == 0 && o->target.im == 0),
                   "a target is given, but which is not RITZ_NEAREST") &&
           check_companion(A, "B", o->mass) && check_companion(A, "the inverse", o->inverse) &&
           REQUIRE(ctx, !o->mass || (A->hermitian && o->mass->hermitian),
                   "with a mass matrix, both A and B must be Hermitian, but %s is not", A->hermitian ? "B" : "A") &&
           REQUIRE(ctx, inverts || !o->inverse, "an inverse is given, but neither a target nor a mass matrix") &&
           REQUIRE(ctx, o->block_size >= 0 && o->block_size <= MOST_BLOCK_SIZE,
                   "block_size is %" PRId64 ", but must be from 1 to %d", o->block_size, MOST_BLOCK_SIZE) &&
           REQUIRE(ctx, o->block_size <= 1 || plain_hermitian,
                   "block Lanczos needs a Hermitian A, and no target or mass matrix") &&
           REQUIRE(ctx, o->chebyshev_degree >= 0 && o->chebyshev_degree <= MOST_DEGREE,
                   "chebyshev_degree is %" PRId64 ", but must be from 1 to %d", o->chebyshev_degree, MOST_DEGREE) &&
           REQUIRE(
               ctx, !o->chebyshev_degree || (plain_hermitian && o->which <= RITZ_LARGEST),
               "Chebyshev acceleration finds the smallest or largest values of a Hermitian A without a mass matrix");
}

static bool check_start(const ritz_operator *A, ritz_eigsolve_options *o)
{
    ritz_block *start = &o->start;
    return !start->data || (check_block(A->ctx, "the start vector", start) &&
                            check_shape(A->ctx, "the start vector", *start,
                                        same_precision(start->type, A->type) ? start->type : A->type, A->rows,
                                        max64(1, min64(start->cols, o->block_size))));
}

static bool check_output(const krylov *kr, const char *name, ritz_block *x, ritz_type type, int64_t cols)
{
    return !x->data ||
           (check_block(kr->ctx, name, x) && check_shape(kr->ctx, name, *x, type, kr->V.rows, max64(x->cols, cols)));
}

static bool check_pairs(const krylov *kr, ritz_eigenpairs *p)
{
    ritz_context *ctx = kr->ctx;
    const transform *t = &kr->problem;
    if (!p->room) p->room = kr->k;
    const ritz_type type = t->hermitian && p->vectors.type == kr->V.type ? kr->V.type : ritz_type_complex(kr->V.type);
    return REQUIRE(ctx, p->values, "there is no room for the values") &&
           REQUIRE(ctx, p->room >= kr->k, "there is room for %" PRId64 " pairs, but k is %" PRId64, p->room, kr->k) &&
           check_output(kr, "vectors", &p->vectors, type, p->room) &&
           check_output(kr, "left_vectors", &p->left_vectors, type, p->room) &&
           check_output(kr, "schur_vectors", &p->schur_vectors, kr->V.type, t->hermitian ? kr->k : kr->needed) &&
           REQUIRE(ctx, !p->left_vectors.data || p->vectors.data, "left vectors need room for the right ones too") &&
           REQUIRE(ctx, !p->left_vectors.data || has_adjoint(t->A), "left vectors need the adjoint of A") &&
           REQUIRE(ctx, !p->schur_form || p->schur_vectors.data, "the Schur form needs room for its vectors too") &&
           REQUIRE(ctx, !p->schur_vectors.data || !t->B, "there is no Schur form with a mass matrix") &&
           check_apart(ctx, "vectors and left_vectors", p->vectors, p->left_vectors) &&
           check_apart(ctx, "vectors and schur_vectors", p->vectors, p->schur_vectors);
}

ritz_status ritz_eigsolve(ritz_operator *A, int64_t k, ritz_eigenpairs *pairs, const ritz_eigsolve_options *options,
                          ritz_report *report)
{
    if (!A) return end_solve(NULL, (ritz_report){0}, report);
    ritz_context *ctx = A->ctx;
    begin_call(ctx, "eigsolve");
    ritz_eigsolve_options o = options ? *options : (ritz_eigsolve_options){0};
    ritz_eigenpairs checked = pairs ? *pairs : (ritz_eigenpairs){0};
    krylov kr = {0};
    if (REQUIRE(ctx, pairs, "pairs is NULL") && check_square(A) && check_request(ctx, k, A->rows, &o) &&
        check_options(A, &o) && check_start(A, &o)) {
        kr = plan(A, k, &o);
        kr.result = &checked;
        if (check_capacity(&kr) && check_pairs(&kr, &checked)) solve_planned(&kr);
        if (checked.left_vectors.data && !failed(ctx)) find_left_vectors(&kr, &checked);
    }
    if (pairs) {
        pairs->count = ritz_status_has_answer(ctx->status) ? kr.delivered : 0;
        pairs->schur_count = pairs->count && checked.schur_vectors.data ? checked.schur_count : 0;
    }
    return end_solve(ctx, kr.outcome, report);
}

size_t ritz_eigsolve_memory(const ritz_operator *A, int64_t k, const ritz_eigsolve_options *options)
{
    const ritz_eigsolve_options o = options ? *options : (ritz_eigsolve_options){0};
    if (!A || k < 1 || k > A->rows || o.basis_size < 0 || o.block_size < 0 || o.block_size > MOST_BLOCK_SIZE) return 0;
    if (k > INT32_MAX / 16) return SIZE_MAX;
    const krylov kr = plan((ritz_operator *)A, k, &o);
    return krylov_memory(&kr);
}
