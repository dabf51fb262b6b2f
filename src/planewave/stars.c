/* A field with f(m x + t) = f(x) has f(G m) = f(G) exp(2 pi i G.t), so that one number gives the whole star of G. Of
 * G and -G the spectrum holds the one whose last coordinate is positive, and both where that is zero. */
#include "planewave/lattice_walk.h"
#include "planewave/operations.h"

#include <string.h>

/* What one operation makes of the star's first G. */
typedef struct ray {
    int place, opposite; /* of G m and -G m, or -1 for one that is not held */
    double cosine, sine;
} ray;

static int place_of(const symmetry *s, const int g[3], int sign)
{
    const int *n = s->grid, x = sign * g[0], y = sign * g[1], z = sign * g[2];
    return z < 0 ? -1 : ((x < 0 ? x + n[0] : x) * n[1] + (y < 0 ? y + n[1] : y)) * (n[2] / 2 + 1) + z;
}

/* False if the image is off the grid, as rounding allows on the sphere's very edge. */
static bool aim_ray(const symmetry *s, const int g[3], const rotation *r, ray *aimed)
{
    int image[3];
    for (int j = 0; j < 3; j++) {
        image[j] = g[0] * r->m[0][j] + g[1] * r->m[1][j] + g[2] * r->m[2][j];
        if (2 * image[j] >= s->grid[j] || 2 * image[j] <= -s->grid[j]) return false;
    }
    *aimed = (ray){place_of(s, image, 1), place_of(s, image, -1), 1, 0};
    return true;
}

/* G.t, less the nearest whole number. */
static double turns(const symmetry *s, const int g[3], translation t)
{
    double sum = 0;
    for (int i = 0; i < 3; i++) sum += (double)(g[i] * t.steps[i] % s->grid[i]) / s->grid[i];
    return sum - rint(sum);
}

static bool is_extinct(const symmetry *s, const int g[3])
{
    for (int t = 0; s->pure_count > 1 && t < s->pure_count; t++)
        if (fabs(turns(s, g, s->pure[t])) > 1e-12) return true;
    return false;
}

/* Marks the star's places as seen. False if it does not fit the grid. */
static bool cover_star(const symmetry *s, const int g[3], bool *seen)
{
    for (int r = 0; r < s->group.count; r++) {
        ray aimed;
        if (!aim_ray(s, g, &s->group.rotations[r], &aimed)) return false;
        if (aimed.place >= 0) seen[aimed.place] = true;
        if (aimed.opposite >= 0) seen[aimed.opposite] = true;
    }
    return true;
}

void find_stars(ritz_context *ctx, symmetry *s, double longest)
{
    const int64_t places = (int64_t)s->grid[0] * s->grid[1] * (s->grid[2] / 2 + 1);
    bool *seen = pool_take(ctx, HOST_MEMORY, places, sizeof *seen);
    int(*firsts)[3] = pool_take(ctx, HOST_MEMORY, places, sizeof *firsts);
    if (s->pure_count > 1) s->extinct = pool_take(ctx, HOST_MEMORY, places, sizeof *s->extinct);
    if (failed(ctx)) return;
    memset(seen, 0, places * sizeof *seen);

    lattice_walk w = walk_around(ball_in_lattice(s->cell.a, longest), (double[3]){0});
    for (double g[3]; step_walk(&w);) {
        if (w.n[2] < 0) continue;
        combine_rows(s->cell.b, w.point, g);
        if (dot3(g, g) > longest * longest * (1 + 1e-12) || seen[place_of(s, w.n, 1)]) continue;
        if (s->extinct && is_extinct(s, w.n))
            s->extinct[s->extinct_count++] = place_of(s, w.n, 1);
        else if (cover_star(s, w.n, seen))
            memcpy(firsts[s->star_count++], w.n, sizeof *firsts);
    }

    s->rays = pool_take(ctx, HOST_MEMORY, s->star_count * s->group.count, sizeof *s->rays);
    for (int64_t star = 0; s->rays && star < s->star_count; star++)
        for (int r = 0; r < s->group.count; r++) {
            ray *aimed = &s->rays[star * s->group.count + r];
            aim_ray(s, firsts[star], &s->group.rotations[r], aimed);
            sincos(2 * M_PI * turns(s, firsts[star], s->after[r]), &aimed->sine, &aimed->cosine);
        }
}

static void average_star(const ray *rays, int count, double (*f)[2])
{
    double re = 0, im = 0;
    for (const ray *r = rays; r < rays + count; r++) {
        const double x = f[r->place >= 0 ? r->place : r->opposite][0];
        const double y = r->place >= 0 ? f[r->place][1] : -f[r->opposite][1];
        re += r->cosine * x + r->sine * y;
        im += r->cosine * y - r->sine * x;
    }
    re /= count;
    im /= count;
    for (const ray *r = rays; r < rays + count; r++) {
        const double x = r->cosine * re - r->sine * im, y = r->cosine * im + r->sine * re;
        if (r->place >= 0) memcpy(f[r->place], (double[2]){x, y}, sizeof *f);
        if (r->opposite >= 0) memcpy(f[r->opposite], (double[2]){x, -y}, sizeof *f);
    }
}

void symmetrize_spectrum(const symmetry *s, double *spectrum)
{
    double(*f)[2] = (double(*)[2])spectrum;
    for (int64_t i = 0; i < s->extinct_count; i++) f[s->extinct[i]][0] = f[s->extinct[i]][1] = 0;
    for (int64_t star = 0; star < s->star_count; star++)
        average_star(s->rays + star * s->group.count, s->group.count, f);
}
