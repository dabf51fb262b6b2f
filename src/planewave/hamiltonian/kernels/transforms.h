/* Orbitals on their way to real space and back, with nothing done for the empty parts of the grid.
 *
 * A sphere of plane waves is made of sticks along the third axis. Those are transformed first, in bundles. Then a crew
 * takes one slab, which is a plane of the grid for each lane, through the other two axes, the potential, and back. So
 * only sticks are ever in memory: a fifth of the grid.
 *
 * Two real orbitals a and b go together as a + i b. Their stick 2 s + 1 is the mirror image of stick 2 s. */
#ifndef PLANEWAVE_HAMILTONIAN_KERNELS_TRANSFORMS_H
#define PLANEWAVE_HAMILTONIAN_KERNELS_TRANSFORMS_H

#include "planewave/hamiltonian/kernels/fourier.h"
#include "planewave/hamiltonian/kernels/sphere.h"

typedef struct fourier_plan {
    fourier_axis axes[3];
    const sphere *spheres;
    int64_t kpoints, paired;
    int64_t bundle, most_sticks; /* the second is a multiple of the first */
    int64_t slabs;
    int64_t stick_pitch, sheet_pitch; /* odd, so that neighbouring lines lie in different banks */
} fourier_plan;

/* Crews share out the pieces of transforms first to first + count - 1. Fields are indexed by
 * [spin][slab][i2][i1][lane].
 */
typedef struct transform_args {
    fourier_plan plan;
    view in, out;
    const int32_t *finished;
    int64_t rows, first_problem, width; /* of the blocks, which have width columns for each problem */
    int64_t first, count, crews;
    void *sticks; /* [transform][slab][stick] */
    view kinetic;
    const void *potential; /* divided by the number of points */
    const double *weights;
    void *densities; /* a field for each share of the transforms and each spin */
    int64_t shares, spins;
    workroom room;
} transform_args;

#ifdef RITZ_BUILD

#define ROOT_OF_HALF ((real)0.70710678118654752440)

typedef struct KERNEL_SYMBOL(transform) {
    int64_t column;
    int k, spin;
    bool first_is_live, second_is_live;
    const sphere *waves;
    slot *sticks;
} transform;

RITZ_INLINE bool find_transform(const transform_args *a, int number, transform *t)
{
    const fourier_plan *plan = &a->plan;
    const int for_each = (int)((a->width + plan->paired) >> plan->paired), kpoints = (int)plan->kpoints;
    const int p = (int)(a->first + number) / for_each, j = (int)(a->first + number - p * for_each) << plan->paired;
    t->column = p * a->width + j;
    t->spin = (int)(a->first_problem + p) / kpoints;
    t->k = (int)(a->first_problem + p) % kpoints;
    t->first_is_live = !(a->finished && a->finished[t->column]);
    t->second_is_live = plan->paired && j + 1 < a->width && !(a->finished && a->finished[t->column + 1]);
    t->waves = plan->spheres + t->k;
    t->sticks = (slot *)a->sticks + number * plan->slabs * plan->most_sticks;
    return t->first_is_live || t->second_is_live;
}

RITZ_INLINE void clear(slot *room, int count)
{
    BY_CREW(i, 0, count) put(room + i, zero());
    crew_sync();
}

/* Lane l of slot i trades places with lane i of slot l. */
RITZ_INLINE void transpose(const slot *from, slot *to)
{
#if LANES == 1
    *to = *from;
#else
    for (int part = 0; part < 2; part++) {
        lanes x[LANES], y[LANES];
        UNROLL
        for (int i = 0; i < LANES; i++) x[i] = part ? from[i].im : from[i].re;
        UNROLL
        for (int round = 0; round < __builtin_ctz(LANES); round++) {
            UNROLL
            for (int i = 0; i < LANES / 2; i++) {
                y[2 * i] = SHUFFLE(x[i], x[i + LANES / 2], FIRST_PAIRS);
                y[2 * i + 1] = SHUFFLE(x[i], x[i + LANES / 2], LAST_PAIRS);
            }
            UNROLL
            for (int i = 0; i < LANES; i++) x[i] = y[i];
        }
        UNROLL
        for (int i = 0; i < LANES; i++) *(part ? &to[i].im : &to[i].re) = x[i];
    }
#endif
}

/* Sticks */

RITZ_INLINE lines lines_of_bundle(const fourier_plan *plan, const transform *t, int bundle, void *room)
{
    const int64_t left = t->waves->sticks - bundle * plan->bundle, sticks = left < plan->bundle ? left : plan->bundle;
    const lines set = {(slot *)room, (int)(sticks + LANES - 1) / LANES, (int)plan->stick_pitch, 1, NULL};
    return set;
}

RITZ_INLINE void move_bundle(const fourier_plan *plan, const transform *t, int bundle, lines set, bool to_room)
{
    BY_CREW(task, 0, set.count * (int)plan->slabs) {
        const int slab = task / set.count, l = task - slab * set.count;
        slot *near = line_of(set, l) + slab * LANES;
        slot *far = t->sticks + slab * plan->most_sticks + bundle * plan->bundle + l * LANES;
        transpose(to_room ? far : near, to_room ? near : far);
    }
    crew_sync();
}

/* A real orbital has c(0) in row 0, and the parts of sqrt(2) c(G) in rows 2 w - 1 and 2 w. */
RITZ_INLINE scalar real_coefficient(const real *x, bool live, int w)
{
    scalar c = {0, 0};
    if (live && w == 0) c.re = x[0];
    if (live && w > 0) c.re = ROOT_OF_HALF * x[2 * w - 1], c.im = ROOT_OF_HALF * x[2 * w];
    return c;
}

RITZ_INLINE void scatter_waves(const transform_args *a, const transform *t, int bundle, real *room)
{
    const sphere waves = *t->waves;
    const int first = waves.first_waves[bundle], end = waves.first_waves[bundle + 1];
    if (a->plan.paired) {
        const real *x = real_column(a->in, t->column);
        BY_CREW(w, first, end) {
            const scalar c = real_coefficient(x, t->first_is_live, w);
            const scalar d = real_coefficient(x + a->in.stride, t->second_is_live, w);
            real *plus = room + waves.spots[w], *minus = room + waves.mirrors[w];
            plus[0] = c.re - d.im, plus[LANES] = d.re + c.im;
            minus[0] = c.re + d.im, minus[LANES] = d.re - c.im;
        }
    } else {
        const scalar *x = column(a->in, t->column);
        BY_CREW(w, first, end) {
            const scalar c = x[w];
            room[waves.spots[w]] = c.re, room[waves.spots[w] + LANES] = c.im;
        }
    }
    crew_sync();
}

RITZ_INLINE void fourier_sticks(const transform_args *a, int64_t crew, void *room)
{
    const fourier_plan *plan = &a->plan;
    const int count = (int)a->count, pieces = count * (int)(plan->most_sticks / plan->bundle);
    for (int piece = (int)crew; piece < pieces; piece += (int)a->crews) {
        const int bundle = piece / count;
        transform t;
        if (!find_transform(a, piece % count, &t) || bundle * plan->bundle >= t.waves->sticks) continue;
        const lines set = lines_of_bundle(plan, &t, bundle, room);
        clear(set.first, set.count * set.step);
        scatter_waves(a, &t, bundle, (real *)room);
        to_real_space(&plan->axes[2], &set);
        move_bundle(plan, &t, bundle, set, false);
    }
}
CREW_KERNEL(fourier_sticks, transform_args);

/* y = T x + the real orbital whose coefficient is (re + i im) / 2 */
RITZ_INLINE void write_real_wave(const real *kinetic, const real *x, real *y, int w, real re, real im)
{
    if (w == 0) {
        y[0] = re / 2;
        return;
    }
    y[2 * w - 1] = kinetic[2 * w] * x[2 * w - 1] + ROOT_OF_HALF * re;
    y[2 * w] = kinetic[2 * w] * x[2 * w] + ROOT_OF_HALF * im;
}

/* out = T in + the conjugate of what is in the room */
RITZ_INLINE void gather_waves(const transform_args *a, const transform *t, int bundle, const real *room)
{
    const sphere waves = *t->waves;
    const int first = waves.first_waves[bundle], end = waves.first_waves[bundle + 1];
    const real *kinetic = real_column(a->kinetic, t->k);
    if (a->plan.paired) {
        const real *x = real_column(a->in, t->column);
        real *y = real_column(a->out, t->column);
        BY_CREW(w, first, end) {
            const real *at = room + waves.spots[w], *opposite = room + waves.mirrors[w];
            const scalar plus = {at[0], at[LANES]}, minus = {opposite[0], opposite[LANES]};
            if (t->first_is_live) write_real_wave(kinetic, x, y, w, plus.re + minus.re, minus.im - plus.im);
            if (t->second_is_live)
                write_real_wave(kinetic, x + a->in.stride, y + a->out.stride, w, -plus.im - minus.im,
                                minus.re - plus.re);
        }
    } else {
        const scalar *x = column(a->in, t->column), nothing = {0, 0};
        scalar *y = column(a->out, t->column);
        BY_CREW(w, first, end) {
            const real *at = room + waves.spots[w];
            const scalar c = x[w], sum = {kinetic[w] * c.re + at[0], kinetic[w] * c.im - at[LANES]};
            y[w] = sum;
        }
        if (bundle == 0)
            BY_CREW(i, (int)waves.rows, (int)a->rows) y[i] = nothing;
    }
    crew_sync();
}

RITZ_INLINE void fourier_sticks_back(const transform_args *a, int64_t crew, void *room)
{
    const fourier_plan *plan = &a->plan;
    const int count = (int)a->count, pieces = count * (int)(plan->most_sticks / plan->bundle);
    for (int piece = (int)crew; piece < pieces; piece += (int)a->crews) {
        const int bundle = piece / count;
        transform t;
        if (!find_transform(a, piece % count, &t) || bundle * plan->bundle >= t.waves->sticks) continue;
        const lines set = lines_of_bundle(plan, &t, bundle, room);
        move_bundle(plan, &t, bundle, set, true);
        to_frequencies(&plan->axes[2], &set);
        gather_waves(a, &t, bundle, (const real *)room);
    }
}
CREW_KERNEL(fourier_sticks_back, transform_args);

/* Slabs */

/* A GPU needs all the lines at once to fill a crew. A CPU finishes a few while they are in its first cache. */
enum { LINES_TOGETHER = ON_GPU ? LONGEST_AXIS : 2 };

RITZ_INLINE int lines_from(int first, int64_t end)
{
    return end - first < LINES_TOGETHER ? (int)end - first : LINES_TOGETHER;
}

RITZ_INLINE lines sheets_from(const fourier_plan *plan, const sphere *waves, int first, slot *room)
{
    const lines set = {room, lines_from(first, waves->sheets), (int)plan->sheet_pitch, 1, waves->sheet_spots + first};
    return set;
}

RITZ_INLINE lines crossings_from(const fourier_plan *plan, int first, slot *room)
{
    const lines set = {room + first, lines_from(first, plan->axes[1].n), 1, (int)plan->sheet_pitch, NULL};
    return set;
}

/* Leaves only the first axis to be transformed. The room ends in a slot for the stick that stands for none. */
RITZ_INLINE void open_slab(const fourier_plan *plan, const sphere *waves, const slot *sticks, slot *room)
{
    clear(room, (int)(plan->axes[0].n * plan->sheet_pitch) + 1);
    BY_CREW(s, 0, (int)waves->sticks) room[waves->stick_spots[s]] = sticks[s];
    crew_sync();
    for (int first = 0; first < waves->sheets; first += LINES_TOGETHER) {
        const lines set = sheets_from(plan, waves, first, room);
        to_real_space(&plan->axes[1], &set);
    }
}

RITZ_INLINE void close_slab(const fourier_plan *plan, const sphere *waves, slot *sticks, slot *room)
{
    for (int first = 0; first < waves->sheets; first += LINES_TOGETHER) {
        const lines set = sheets_from(plan, waves, first, room);
        to_frequencies(&plan->axes[1], &set);
    }
    BY_CREW(s, 0, (int)waves->sticks) sticks[s] = room[waves->stick_spots[s]];
    crew_sync();
}

/* Where line i2 of a slab starts, in a list of fields. */
RITZ_INLINE int64_t field_offset(const fourier_plan *plan, int64_t field, int slab, int i2)
{
    return ((field * plan->slabs + slab) * plan->axes[1].n + i2) * plan->axes[0].n;
}

RITZ_INLINE void fourier_potential(const transform_args *a, int64_t crew, void *room)
{
    const fourier_plan *plan = &a->plan;
    const int count = (int)a->count, n = (int)plan->axes[0].n;
    for (int piece = (int)crew; piece < count * plan->slabs; piece += (int)a->crews) {
        const int slab = piece / count;
        transform t;
        if (!find_transform(a, piece % count, &t)) continue;
        const sphere waves = *t.waves;
        slot *sticks = t.sticks + slab * plan->most_sticks;
        open_slab(plan, &waves, sticks, (slot *)room);
        for (int first = 0; first < plan->axes[1].n; first += LINES_TOGETHER) {
            const lines set = crossings_from(plan, first, (slot *)room);
            const lanes *v = (const lanes *)a->potential + field_offset(plan, t.spin, slab, first);
            to_real_space(&plan->axes[0], &set);
            BY_TEAMS(l, 0, set.count)
                IN_TEAM(i, 0, n) {
                    slot *at = set.first + l + i * set.stride;
                    const pack x = get(at);
                    put(at, from_parts(v[l * n + i] * x.re, -v[l * n + i] * x.im));
                }
            crew_sync();
            to_frequencies(&plan->axes[0], &set);
        }
        close_slab(plan, &waves, sticks, (slot *)room);
    }
}
CREW_KERNEL(fourier_potential, transform_args);

RITZ_INLINE void add_density(const transform_args *a, const transform *t, int share, int slab, slot *room)
{
    const fourier_plan *plan = &a->plan;
    const int n = (int)plan->axes[0].n;
    const real of_re = (real)a->weights[t->column];
    const real of_im = !plan->paired ? of_re : t->second_is_live ? (real)a->weights[t->column + 1] : 0;
    const sphere waves = *t->waves;
    open_slab(plan, &waves, t->sticks + slab * plan->most_sticks, room);
    for (int first = 0; first < plan->axes[1].n; first += LINES_TOGETHER) {
        const lines set = crossings_from(plan, first, room);
        lanes *rho = (lanes *)a->densities + field_offset(plan, share * a->spins + t->spin, slab, first);
        to_real_space(&plan->axes[0], &set);
        BY_TEAMS(l, 0, set.count)
            IN_TEAM(i, 0, n) {
                const pack x = get(set.first + l + i * set.stride);
                rho[l * n + i] += of_re * x.re * x.re + of_im * x.im * x.im;
            }
    }
    crew_sync();
}

/* Transform t goes to share t mod shares, so the order of a sum does not depend on how many are in memory at once. */
RITZ_INLINE void fourier_density(const transform_args *a, int64_t crew, void *room)
{
    const int shares = (int)a->shares;
    for (int piece = (int)crew; piece < shares * a->plan.slabs; piece += (int)a->crews)
        for (int number = piece % shares; number < a->count; number += shares) {
            transform t;
            if (find_transform(a, number, &t))
                add_density(a, &t, (int)(a->first + number) % shares, piece / shares, (slot *)room);
        }
}
CREW_KERNEL(fourier_density, transform_args);

#endif
#endif
