/* GTH's transforms are known in closed form. Those of functions on a mesh follow pw.x in their rule and their ends. */
#include "planewave/pseudo/pseudo.h"

/* With six points, interpolation is then good to 1e-9 for a function that ends at 2.5 bohr. */
static const double table_step = 1.0 / 32;

/* Noise in the tail of a potential is weighted by r^2, so that integrals stop here. */
static const double last_radius = 10;

static const double largest_limit = 1e4;

/* The values from q = 0 on, to be filled in and then mirrored. NULL once the call has failed. */
static double *new_table(ritz_context *ctx, double limit, radial_table *table)
{
    const int64_t count = (int64_t)(limit / table_step) + RADIAL_POINTS + 1;
    double *values = pool_take(ctx, HOST_MEMORY, count, sizeof *values);
    if (values) *table = (radial_table){values, count, table_step};
    return values ? values + RADIAL_MARGIN : NULL;
}

static void mirror(double *values, int l)
{
    for (int i = 1; i <= RADIAL_MARGIN; i++) values[-i] = l % 2 ? -values[i] : values[i];
}

static double gth_smooth_local(const ritz_pseudo *p, double q)
{
    const double *c = p->gth.local, r = p->gth.local_radius, t = q * q * r * r;
    const double polynomial =
        c[0] + c[1] * (3 - t) + c[2] * (15 - t * (10 - t)) + c[3] * (105 - t * (105 - t * (21 - t)));
    const double screening = q > 0 ? (expm1(-q * q / 4) - expm1(-t / 2)) / (q * q) : r * r / 2 - 0.25;
    return 4 * M_PI * p->valence * screening + pow(2 * M_PI * r * r, 1.5) * exp(-t / 2) * polynomial;
}

static radial_table tabulate_gth_local(ritz_context *ctx, const ritz_pseudo *p, double limit)
{
    radial_table table = {0};
    double *values = new_table(ctx, limit, &table);
    if (!values) return table;
    for (int64_t i = 0; i < table.count - RADIAL_MARGIN; i++) values[i] = gth_smooth_local(p, i * table_step);
    mirror(values, 0);
    return table;
}

/* 4 pi^(3/2) 2^n n! r^(l + 3/2) q^l L_n^(l + 1/2)(u) exp(-u) / sqrt Gamma(l + 2 n + 3/2), with u = (q r)^2 / 2. */
static radial_table tabulate_gth_projector(ritz_context *ctx, const ritz_pseudo *p, int channel, double limit)
{
    radial_table table = {0};
    double *values = new_table(ctx, limit, &table);
    if (!values) return table;
    const int l = p->l[channel], n = p->gth.order[channel];
    const double r = p->gth.radius[l], a = l + 1.5, norm = 4 * pow(M_PI * r, 1.5) / sqrt(tgamma(a + 2 * n));
    for (int64_t i = 0; i < table.count - RADIAL_MARGIN; i++) {
        const double x = i * table_step * r, u = x * x / 2;
        const double laguerre[GTH_PROJECTORS] = {1, 2 * (a - u), 4 * (a * (a + 1) - u * (2 * (a + 1) - u))};
        values[i] = norm * pow(x, l) * laguerre[n] * exp(-u);
    }
    mirror(values, l);
    return table;
}

/* A point of the mesh, while q steps through the table. Its phase q r turns by a product, so that no step needs a
 * sine. Each member is an array. */
typedef struct quadrature {
    int count;
    const double *r;
    double *term; /* of the sum, but for the Bessel function */
    double *inverse_r, *cosine, *sine, *step_cosine, *step_sine;
} quadrature;

/* j_l(x) for x < 1/2, where the closed form cancels. */
static inline double bessel_series(int l, double x)
{
    double sum = 1;
    for (int k = 5; k > 0; k--) sum = 1 - x * x * sum * (0.5 / (k * (2 * (l + k) + 1)));
    for (int k = 1; k <= l; k++) sum *= x * (1.0 / (2 * k + 1));
    return sum;
}

static inline double bessel(int l, double inverse_x, double cosine, double sine)
{
    double previous = cosine * inverse_x, j = sine * inverse_x;
    for (int k = 0; k < l; k++) {
        const double next = (2 * k + 1) * inverse_x * j - previous;
        previous = j;
        j = next;
    }
    return j;
}

/* Inlined for each l, so that its loops become vectors. Before the point near, q r < 1/2. */
static inline __attribute__((always_inline)) double sum_for_l(const quadrature *m, int l, double q, int near)
{
    const double inverse_q = q > 0 ? 1 / q : 0;
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int i = 0; i < near; i++) sum += m->term[i] * bessel_series(l, q * m->r[i]);
#pragma omp simd reduction(+ : sum)
    for (int i = near; i < m->count; i++)
        sum += m->term[i] * bessel(l, inverse_q * m->inverse_r[i], m->cosine[i], m->sine[i]);
    return sum;
}

static double sum_over_mesh(const quadrature *m, int l, double q, int near)
{
    switch (l) {
    case 0: return sum_for_l(m, 0, q, near);
    case 1: return sum_for_l(m, 1, q, near);
    case 2: return sum_for_l(m, 2, q, near);
    default: return sum_for_l(m, HIGHEST_L, q, near);
    }
}

static void turn_phases(const quadrature *m)
{
#pragma omp simd
    for (int i = 0; i < m->count; i++) {
        const double cosine = m->cosine[i], sine = m->sine[i];
        m->cosine[i] = cosine * m->step_cosine[i] - sine * m->step_sine[i];
        m->sine[i] = sine * m->step_cosine[i] + cosine * m->step_sine[i];
    }
}

/* 4 pi r^2 f(r) */
static double integrand(const ritz_pseudo *p, int function, int i)
{
    const double r = samples_of(p, RADII)[i], sample = samples_of(p, function)[i];
    switch (function) {
    case DENSITY: return sample;
    case LOCAL: return 4 * M_PI * r * (r * sample + p->valence * erf(r));
    case CORE: return 4 * M_PI * r * r * sample;
    default: return 4 * M_PI * r * sample;
    }
}

/* Simpson's rule takes an odd number. */
static int points_to_integrate(const ritz_pseudo *p, int function)
{
    int count = function >= PROJECTORS ? p->projector_points : 1;
    while (function < PROJECTORS && count < p->points && samples_of(p, RADII)[count - 1] <= last_radius) count++;
    return count - (count % 2 == 0);
}

static double simpson_weight(const ritz_pseudo *p, int i, int64_t count)
{
    return (i == 0 || i == count - 1 ? 1 : i % 2 ? 4 : 2) * samples_of(p, SPACINGS)[i] / 3;
}

/* Not the limit of the table, which differs from pw.x's value where the mesh leaves a hole around the nucleus. */
static double alpha_on_mesh(const ritz_pseudo *p)
{
    const int count = points_to_integrate(p, LOCAL);
    const double *r = samples_of(p, RADII), *v = samples_of(p, LOCAL);
    double sum = 0;
    for (int i = 0; i < count; i++) sum += simpson_weight(p, i, count) * r[i] * (r[i] * v[i] + p->valence);
    return 4 * M_PI * sum;
}

static quadrature new_quadrature(ritz_context *ctx, const ritz_pseudo *p, int function)
{
    const int64_t n = points_to_integrate(p, function);
    double *room = pool_take(ctx, HOST_MEMORY, 6 * n, sizeof *room);
    if (!room) return (quadrature){0};
    quadrature m = {n, samples_of(p, RADII), room, room + n, room + 2 * n, room + 3 * n, room + 4 * n, room + 5 * n};
    for (int i = 0; i < n; i++) {
        m.term[i] = simpson_weight(p, i, n) * integrand(p, function, i);
        m.inverse_r[i] = m.r[i] > 0 ? 1 / m.r[i] : 0;
        m.cosine[i] = 1;
        m.sine[i] = 0;
        sincos(table_step * m.r[i], &m.step_sine[i], &m.step_cosine[i]);
    }
    while (m.count > 0 && m.term[m.count - 1] == 0) m.count--;
    return m;
}

static radial_table transform(ritz_context *ctx, const ritz_pseudo *p, int function, double limit)
{
    radial_table table = {0};
    double *values = new_table(ctx, limit, &table);
    const pool_mark scope = pool_open_scope(ctx);
    const quadrature m = new_quadrature(ctx, p, function);
    if (failed(ctx)) return table;

    const int l = function >= PROJECTORS ? p->l[function - PROJECTORS] : 0;
    int near = m.count;
    /* A file's density may be that of an ion, and has lost its tail. */
    const double charge = sum_over_mesh(&m, 0, 0, near),
                 scale = function == DENSITY && charge > 0 ? p->valence / charge : 1;
    for (int64_t i = 0; i < table.count - RADIAL_MARGIN; i++) {
        const double q = i * table_step;
        while (near > 0 && q * m.r[near - 1] >= 0.5) near--;
        values[i] = scale * sum_over_mesh(&m, l, q, near);
        turn_phases(&m);
    }
    mirror(values, l);
    pool_close_scope(ctx, scope);
    return table;
}

form_factors tabulate(ritz_context *ctx, const ritz_pseudo *pseudo, double orbital_limit, double density_limit)
{
    form_factors f = {.valence = pseudo->valence, .channels = pseudo->channels};
    for (int i = 0; i < f.channels; i++) {
        f.l[i] = pseudo->l[i];
        for (int j = 0; j < f.channels; j++) f.coupling[i][j] = pseudo->coupling[i][j];
    }
    if (!REQUIRE(ctx, orbital_limit <= largest_limit && density_limit <= largest_limit, "the cutoff is too large"))
        return f;
    for (int i = 0; orbital_limit > 0 && i < f.channels; i++)
        f.projectors[i] = pseudo->is_gth ? tabulate_gth_projector(ctx, pseudo, i, orbital_limit)
                                         : transform(ctx, pseudo, PROJECTORS + i, orbital_limit);
    if (density_limit <= 0) return f;
    f.alpha = pseudo->is_gth ? gth_smooth_local(pseudo, 0) + M_PI * f.valence : alpha_on_mesh(pseudo);
    f.smooth_local =
        pseudo->is_gth ? tabulate_gth_local(ctx, pseudo, density_limit) : transform(ctx, pseudo, LOCAL, density_limit);
    f.density = transform(ctx, pseudo, DENSITY, density_limit);
    if (pseudo->core_correction) f.core = transform(ctx, pseudo, CORE, density_limit);
    return f;
}
