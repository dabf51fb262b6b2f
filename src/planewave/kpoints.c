/* As in pw.x, a point of a list or a grid stands for its whole star in the bare lattice. The sample then has every
 * symmetry of the crystal, even where a shifted grid lacks some, and stays the same when atoms move. */
#include "planewave/lattice_walk.h"
#include "planewave/operations.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_LISTED = 100000, MOST_ON_GRID = 1 << 20, MOST_ON_AXIS = 10000 };

/* Coordinates are compared in units of one over this. */
enum { RESOLUTION = 720720 };

typedef struct sample {
    ritz_kpoint *points;
    int count;
} sample;

static sample monkhorst_pack(ritz_context *ctx, const ritz_scf_options *options)
{
    int n[3];
    for (int i = 0; i < 3; i++) {
        n[i] = options->kgrid[i] ? options->kgrid[i] : 1;
        if (!REQUIRE(ctx, n[i] > 0 && n[i] <= MOST_ON_AXIS,
                     "the k-grid has %d points along axis %d, but can have from 1 to %d", n[i], i + 1, MOST_ON_AXIS))
            return (sample){0};
    }
    const int64_t count = (int64_t)n[0] * n[1] * n[2];
    (void)REQUIRE(ctx, count <= MOST_ON_GRID, "the k-grid of %d x %d x %d has more than %d points", n[0], n[1], n[2],
                  MOST_ON_GRID);
    ritz_kpoint *points = pool_take(ctx, HOST_MEMORY, count, sizeof *points);
    if (!points) return (sample){0};
    for (int p = 0; p < count; p++) {
        points[p].weight = 1.0 / count;
        for (int i = 2, rest = p; i >= 0; rest /= n[i--]) {
            const int halves = 2 * (rest % n[i]) + options->kshift[i];
            points[p].k[i] = (halves < n[i] ? halves : halves - 2 * n[i]) / (2.0 * n[i]);
        }
    }
    return (sample){points, (int)count};
}

static sample from_list(ritz_context *ctx, const ritz_kpoint *list, int count)
{
    if (!REQUIRE(ctx, count > 0 && count <= MOST_LISTED, "there are %d k-points, but can be from 1 to %d", count,
                 MOST_LISTED) ||
        !REQUIRE(ctx, list, "the k-points are NULL"))
        return (sample){0};
    double total = 0;
    for (int p = 0; p < count; p++) {
        (void)REQUIRE(ctx, length3(list[p].k) <= 1000, "k-point %d is not finite, or absurdly far", p + 1);
        (void)REQUIRE(ctx, list[p].weight >= 0, "k-point %d has the weight %g", p + 1, list[p].weight);
        total += list[p].weight;
    }
    (void)REQUIRE(ctx, total > 0 && isfinite(total), "the weights of the k-points add up to %g", total);
    ritz_kpoint *points = pool_take(ctx, HOST_MEMORY, count, sizeof *points);
    if (!points) return (sample){0};
    for (int p = 0; p < count; p++) {
        points[p] = list[p];
        points[p].weight /= total;
    }
    return (sample){points, count};
}

static ritz_kpoint turned(ritz_kpoint p, const rotation *r, int sign)
{
    ritz_kpoint image = {.weight = p.weight};
    for (int j = 0; j < 3; j++)
        for (int i = 0; i < 3; i++) image.k[j] += sign * p.k[i] * r->m[i][j];
    return image;
}

/* The same for points a reciprocal vector apart, and zero for k = 0. It rounds where no simple fraction lies. */
static int64_t key_of(ritz_kpoint p)
{
    int64_t key = 0;
    for (int i = 0; i < 3; i++)
        key = key * RESOLUTION + (int64_t)((p.k[i] - floor(p.k[i])) * RESOLUTION + M_LOG10E) % RESOLUTION;
    return key;
}

typedef struct member {
    int64_t star; /* the least key in it */
    int point;
} member;

static int by_star(const void *left, const void *right)
{
    const member *a = left, *b = right;
    return a->star != b->star ? (a->star < b->star ? -1 : 1) : a->point - b->point;
}

/* Leaves the first point of each star under the group and time reversal, with the weight of them all. */
static void merge_stars(ritz_context *ctx, sample *s, const point_group *group)
{
    member *members = pool_take(ctx, HOST_MEMORY, s->count, sizeof *members);
    if (!members) return;
    for (int p = 0; p < s->count; p++) {
        members[p] = (member){INT64_MAX, p};
        for (int r = 0; r < group->count; r++)
            for (int sign = -1; sign <= 1; sign += 2)
                members[p].star = min64(members[p].star, key_of(turned(s->points[p], &group->rotations[r], sign)));
    }
    qsort(members, s->count, sizeof *members, by_star);
    const double merged = -1;
    for (int i = 1, first = 0; i < s->count; i++)
        if (members[i].star == members[first].star) {
            s->points[members[first].point].weight += s->points[members[i].point].weight;
            s->points[members[i].point].weight = merged;
        } else {
            first = i;
        }
    int kept = 0;
    for (int p = 0; p < s->count; p++)
        if (s->points[p].weight != merged) s->points[kept++] = s->points[p];
    s->count = kept;
    pool_give(ctx, members);
}

/* The points themselves come first. */
static sample whole_stars(ritz_context *ctx, sample s, const point_group *group)
{
    ritz_kpoint *points = pool_take(ctx, HOST_MEMORY, s.count * group->count, sizeof *points);
    if (!points) return (sample){0};
    for (int i = 0; i < s.count * group->count; i++) {
        points[i] = turned(s.points[i % s.count], &group->rotations[i / s.count], 1);
        points[i].weight /= group->count;
    }
    pool_give(ctx, s.points);
    return (sample){points, s.count * group->count};
}

/* Whether the group, with time reversal, is as large as any lattice's. */
static bool has_every_rotation(const point_group *group)
{
    const rotation inversion = {{{-1, 0, 0}, {0, -1, 0}, {0, 0, -1}}};
    return group->count * (has_rotation(group, &inversion) ? 1 : 2) == MOST_ROTATIONS;
}

static void put_zero_first(sample s)
{
    for (int p = 1; p < s.count; p++) {
        const ritz_kpoint point = s.points[p];
        if (key_of(point) != 0) continue;
        memmove(s.points + 1, s.points, p * sizeof point);
        s.points[0] = point;
    }
}

ritz_kpoint *choose_kpoints(ritz_context *ctx, const symmetry *s, const ritz_scf_options *options, int *count)
{
    *count = 0;
    if (failed(ctx)) return NULL;
    sample k =
        options->kpoint_count ? from_list(ctx, options->kpoints, options->kpoint_count) : monkhorst_pack(ctx, options);
    if (!k.points) return NULL;
    const bool zero_alone = k.count == 1 && key_of(k.points[0]) == 0;
    if (!options->no_symmetry && !zero_alone && !has_every_rotation(&s->group)) {
        const point_group lattice = lattice_group(ctx, &s->cell);
        merge_stars(ctx, &k, &lattice);
        k = whole_stars(ctx, k, &lattice);
    }
    merge_stars(ctx, &k, &s->group);
    if (failed(ctx)) return NULL;
    put_zero_first(k);
    *count = k.count;
    return k.points;
}
