/* Before and after the small eigenproblem, a crew for each problem. A problem that has stopped gets the identity for
 * its eigenvectors, so that steps queued past its stop leave X as it is. */
#ifndef SOLVERS_LOBPCG_KERNELS_RAYLEIGH_RITZ_H
#define SOLVERS_LOBPCG_KERNELS_RAYLEIGH_RITZ_H

#include "solvers/lobpcg/kernels/state.h"

typedef struct rayleigh_ritz_args {
    lobpcg_state state;
    views h;                   /* Y' A Y, of which the upper triangle is known at first */
    views e;                   /* the eigensolver's input, and then its vectors C */
    views z;                   /* the coefficients of the next X and P */
    int64_t order, directions; /* the columns of Y, and of the next P */
    const int32_t *failures;
    workroom room;
} rayleigh_ritz_args;

#if defined(RITZ_BUILD) && LANES == 1

/* Fills in the lower triangle of H, and returns its largest part; infinite if any is not finite. */
RITZ_INLINE double complete_hermitian(views h, int64_t p, int n)
{
    double largest = 0;
    BY_TEAMS(j, 0, n) {
        IN_TEAM(i, 0, j + 1) {
            const ritz_complex z = from_scalar(column_in(h, p, j)[i]);
            const double size = fmax(fabs(z.re), fabs(z.im));
            largest = is_finite(z.re) && is_finite(z.im) ? fmax(largest, size) : (double)INFINITY;
            column_in(h, p, i)[j] = to_scalar(z.re, i == j ? 0 : -z.im);
        }
    }
    return crew_max(largest);
}

RITZ_INLINE void lobpcg_complete(const rayleigh_ritz_args *a, int64_t p, void *room)
{
    (void)room;
    complete_hermitian(a->h, p, (int)a->order);
}
CREW_KERNEL(lobpcg_complete, rayleigh_ritz_args);

/* E = sign H / |H|, plus the damping. A dead column of Y gets a value above all of X's, so that it is never chosen. */
RITZ_INLINE void lobpcg_pose(const rayleigh_ritz_args *a, int64_t p, void *room)
{
    (void)room;
    const int n = (int)a->order, m = (int)a->state.m;
    lobpcg_problem *problem = &a->state.problems[p];
    const int32_t *dead = dead_of(&a->state, p);
    const real damping = (real)problem->damping;
    const bool running = problem->stage == RUNNING;
    const double largest = complete_hermitian(a->h, p, n);
    const bool posed = running && is_finite(largest);
    const divisor unit = divisor_of(posed && largest > 0 ? largest : 1);

    double widest_row = 0;
    BY_TEAMS(j, 0, m) {
        double sum = 0;
        IN_TEAM(i, 0, m) sum += sqrt(squared(divide(load(column_in(a->h, p, j), i), unit)));
        widest_row = fmax(widest_row, team_sum(sum));
    }
    const real above = (real)(crew_max(widest_row) + 1);
    BY_TEAMS(j, 0, n) {
        IN_TEAM(i, 0, n) {
            const pack entry = mad_real((real)a->state.sign, divide(load(column_in(a->h, p, j), i), unit),
                                        from_lanes(i == j && j >= m ? damping : 0));
            const pack filler = from_lanes(i != j ? 0 : posed ? above : (real)j / (real)n);
            store(column_in(a->e, p, j), i, posed && !dead[i] && !dead[j] ? entry : filler);
        }
    }
    if (crew_rank() > 0 || !running) return;
    if (posed)
        problem->norm_H = fmax(problem->norm_H, largest);
    else
        problem->findings |= GRAM_NOT_FINITE;
}
CREW_KERNEL(lobpcg_pose, rayleigh_ritz_args);

/* Z = [C, D], where D holds the active columns of C without their part in the old X: the step that each just took. */
RITZ_INLINE void lobpcg_direct(const rayleigh_ritz_args *a, int64_t p, void *room)
{
    (void)room;
    const int n = (int)a->order, m = (int)a->state.m;
    lobpcg_problem *problem = &a->state.problems[p];
    const int32_t *dead = dead_of(&a->state, p);
    const bool failed = a->failures && a->failures[p];
    const bool solved = problem->stage == RUNNING && !(problem->findings & ~GRAM_DROPPED) && !failed;
    int live = 0;
    for (int i = 0; i < n; i++) live += !dead[i];
    BY_TEAMS(j, 0, m + (int)a->directions) {
        const bool in_use = j < m ? j < problem->width && (!solved || j < live) : solved && j - m < problem->active;
        const scalar *c = column_in(a->e, p, j < m || !in_use ? j % m : a->state.active[p * m + j - m]);
        IN_TEAM(i, 0, n) {
            const bool kept = in_use && !dead[i] && (j < m || i >= m);
            store(column_in(a->z, p, j), i, !kept ? zero() : solved ? load(c, i) : from_lanes(i == j));
        }
    }
    crew_sync();
    if (failed && crew_rank() == 0) problem->findings |= NO_EIGENVECTORS;
}
CREW_KERNEL(lobpcg_direct, rayleigh_ritz_args);

#endif
#endif
