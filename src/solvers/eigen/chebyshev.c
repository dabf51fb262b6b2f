/* Chebyshev acceleration, as in Saad (1984): a polynomial that keeps the unwanted part of a Hermitian spectrum within
 * [-1, 1] and grows fastest beyond it. Sequences then need far fewer vectors, and so less orthogonalisation. */
#include "linalg/columnwise.h"
#include "solvers/eigen/krylov.h"

#include <math.h>

typedef struct filter {
    double radius;
    int64_t degree;
} filter;

/* t_(j+1) = 2 S t_j - t_(j-1) with S = (A - centre) / radius, each written over the one before last. The degree is odd,
 * so t_1 and t_degree both fall in out. */
static void apply_filter(const ritz_operator *F, ritz_block in, ritz_block out, const epilogue *then)
{
    const filter *f = F->state;
    const ritz_block t[] = {take_block(F->ctx, in.type, in.rows, in.cols), out};
    const int32_t *finished = F->calls_back ? NULL : then->finished; /* a callback reads even finished columns */
    apply(F->parts[0], in, out, (epilogue){.scale = {1 / f->radius, 0}, .finished = finished});
    for (int64_t j = 2; j <= f->degree; j++)
        apply(F->parts[0], t[(j - 1) % 2], t[j % 2],
              (epilogue){.scale = {2 / f->radius, 0},
                         .weight = {-1, 0},
                         .addend = view_of(j == 2 ? in : t[j % 2]),
                         .finished = finished});
}

/* The furthest of the count outermost Ritz values of a short run. By interlacing, at least count eigenvalues lie beyond
 * it. outermost receives the first, moved out by its residual. */
static double ritz_bound(krylov *kr, ritz_which which, int64_t count, int64_t degree, double *outermost)
{
    ritz_context *ctx = kr->ctx;
    ritz_eigenpairs pairs = {.values = take_small(ctx, RITZ_C128, count, 1).data,
                             .residuals = take_small(ctx, RITZ_F64, count, 1).data};
    if (failed(ctx)) return 0;
    const int64_t steps = 3 * count + 20;
    ritz_eigsolve_options brief = {.which = which,
                                   .max_iterations = steps,
                                   .basis_size = steps,
                                   .fixed_budget = true,
                                   .seed = kr->o.seed + 1,
                                   .chebyshev_degree = degree};
    /* Memory has been planned only for the basis of the solve itself. */
    if (ritz_eigsolve_memory(kr->problem.A, count, &brief) > pool_room(ctx))
        brief.basis_size = min64(steps, kr->capacity);
    ritz_report report;
    const ritz_status status = ritz_eigsolve(kr->problem.A, count, &pairs, &brief, &report);
    kr->outcome.applications += report.applications;
    if (!succeeded(ctx, status)) return 0;
    *outermost = pairs.values[0].re + (which == RITZ_LARGEST ? 1 : -1) * pairs.residuals[0];
    return pairs.values[pairs.count - 1].re;
}

/* A plain short run puts the cut so far out that a polynomial of high degree would have to be lowered again. So for
 * such a one, the short run has a polynomial of its own. */
static int64_t scouting_degree(const krylov *kr)
{
    return kr->o.chebyshev_degree > 40 ? kr->o.chebyshev_degree / 6 : 0;
}

/* An odd degree sends whatever lies past the estimated far end to the unwanted side. */
static void choose_polynomial(krylov *kr)
{
    transform *t = &kr->problem;
    const ritz_which wanted = t->rank.which, other = wanted == RITZ_LARGEST ? RITZ_SMALLEST : RITZ_LARGEST;
    double near = 0, far = 0, cut = ritz_bound(kr, wanted, kr->k, scouting_degree(kr), &near);
    ritz_bound(kr, other, 1, 0, &far);
    t->degree = (kr->o.chebyshev_degree - 1) | 1;
    if (fabs(far - near) <= sqrt(epsilon_of(kr)) * t->norm_A) {
        t->degree = 1; /* any line through a spectrum that is all but a point will do */
        cut = near + (wanted == RITZ_LARGEST ? -1 : 1) * (t->norm_A ? t->norm_A : 1);
        far = near + 3 * (cut - near);
    } else {
        const double width = far - near;
        cut += width / (double)(t->degree * t->degree + 3); /* so that the k-th value clears the ripples */
        far += 0.02 * width;
        if (fabs(cut - near) > 0.9 * fabs(far - near)) far = cut + 0.1 * width;
    }
    t->centre = (cut + far) / 2;
    t->radius = (cut - far) / 2;
    /* Values that dwarf the others would drown them in rounding. */
    while (t->degree > 1 && creal(transformed(t, near)) > 1000) t->degree -= 2;
}

ritz_operator *new_chebyshev_filter(krylov *kr)
{
    static const operator_methods methods = {.apply = apply_filter, .takes_complex = true};
    transform *t = &kr->problem;
    choose_polynomial(kr);
    ritz_operator *centred = NULL;
    if (failed(kr->ctx) || !adopt(kr, ritz_operator_shift(t->A, (ritz_complex){-t->centre, 0}, &centred), &centred))
        return NULL;

    ritz_operator description = combination_of(kr->ctx, &methods, &centred, 1);
    description.rows = description.cols = t->A->rows;
    description.bytes =
        (double)t->degree * (description.bytes + 6 * (double)t->A->rows * (double)ritz_type_size(kr->V.type));
    description.launches = t->degree * (description.launches + 1);
    ritz_operator *F = new_operator(kr->ctx, description, sizeof(filter));
    if (F) *(filter *)F->state = (filter){t->radius, t->degree};
    return adopt(kr, RITZ_OK, &F);
}
