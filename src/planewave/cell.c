#include "planewave/cell.h"

#include "planewave/lattice_walk.h"
#include "planewave/pseudo/pseudo.h"

#include <limits.h>
#include <string.h>

enum { MOST_ATOMS = 20000, LONGEST_GRID_SIDE = 1 << 14 };

/* In bohr. The shortest bond, that of H2, has 1.4. */
static const double least_distance = 0.5, longest_side = 1e4;

cell cell_of(const ritz_crystal *crystal)
{
    cell c;
    memcpy(c.a, crystal->cell, sizeof c.a);
    for (int i = 0; i < 3; i++) {
        const double *u = c.a[(i + 1) % 3], *v = c.a[(i + 2) % 3];
        for (int j = 0; j < 3; j++) c.b[i][j] = u[(j + 1) % 3] * v[(j + 2) % 3] - u[(j + 2) % 3] * v[(j + 1) % 3];
    }
    const double determinant = dot3(c.a[0], c.b[0]);
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++) c.b[i][j] *= 2 * M_PI / determinant;
    c.volume = fabs(determinant);
    return c;
}

static bool check_cell(ritz_context *ctx, const cell *c, bool has_atoms)
{
    double box = 1;
    for (int i = 0; i < 3; i++) {
        const double side = length3(c->a[i]);
        if (!REQUIRE(ctx, side <= longest_side, "lattice vector %d has the length %g, but can have at most %g bohr",
                     i + 1, side, longest_side))
            return false;
        box *= side;
    }
    if (!REQUIRE(ctx, c->volume > 1e-6 * box, "the cell is singular: its vectors lie in one plane")) return false;
    for (int i = 0; has_atoms && i < 3; i++) {
        const double height = 2 * M_PI / length3(c->b[i]);
        (void)REQUIRE(ctx, height >= least_distance,
                      "the cell is nearly singular: lattice vector %d ends only %.3g bohr from the plane of the others",
                      i + 1, height);
    }
    return !failed(ctx);
}

static bool check_atom(ritz_context *ctx, const ritz_crystal *crystal, int a)
{
    const ritz_atom *atom = &crystal->atoms[a];
    return REQUIRE(ctx, atom->species >= 0 && atom->species < crystal->species_count,
                   "atom %d is of species %d, but those run from 0 to %d", a + 1, atom->species,
                   crystal->species_count - 1) &&
           REQUIRE(ctx, length3(atom->position) <= 1e6, "the position of atom %d is not finite, or absurdly far",
                   a + 1) &&
           REQUIRE(ctx, fabs(atom->magnetization) <= 1, "the magnetization of atom %d is %g, but must be from -1 to 1",
                   a + 1, atom->magnetization);
}

static bool check_distances(ritz_context *ctx, const ritz_crystal *crystal, const cell *c)
{
    const ball near = ball_in_lattice(c->b, least_distance);
    for (int a = 0; a < crystal->atom_count; a++)
        for (int b = 0; b < a; b++) {
            double x[3], r[3];
            separation(crystal->atoms[a].position, crystal->atoms[b].position, x);
            for (lattice_walk w = walk_around(near, x); step_walk(&w);) {
                combine_rows(c->a, w.point, r);
                if (!REQUIRE(ctx, length3(r) >= least_distance,
                             "atoms %d and %d overlap: they are %.3g bohr apart, counting periodic images", b + 1,
                             a + 1, length3(r)))
                    return false;
            }
        }
    return true;
}

bool check_crystal(ritz_context *ctx, const ritz_crystal *crystal)
{
    if (!REQUIRE(ctx, crystal, "the crystal is NULL")) return false;
    const int atoms = crystal->atom_count, species = crystal->species_count;
    if (!REQUIRE(ctx, atoms >= 0 && atoms <= MOST_ATOMS && species >= 0 && species <= MOST_ATOMS,
                 "the crystal has %d atoms and %d species, but can have from 0 to %d", atoms, species, MOST_ATOMS) ||
        !REQUIRE(ctx, (crystal->atoms || atoms == 0) && (crystal->species || species == 0),
                 "the crystal's atoms or species are NULL"))
        return false;
    for (int s = 0; s < species; s++)
        if (!REQUIRE(ctx, crystal->species[s], "the pseudopotential of species %d is NULL", s)) return false;
    for (int a = 0; a < atoms; a++)
        if (!check_atom(ctx, crystal, a)) return false;
    const cell c = cell_of(crystal);
    return check_cell(ctx, &c, atoms > 0) && check_distances(ctx, crystal, &c);
}

ritz_crystal *hold_crystal(ritz_context *ctx, const ritz_crystal *crystal)
{
    if (failed(ctx)) return NULL;
    ritz_crystal *copy = pool_take(ctx, HOST_MEMORY, 1, sizeof *copy);
    ritz_atom *atoms = pool_take(ctx, HOST_MEMORY, crystal->atom_count, sizeof *atoms);
    ritz_pseudo **species = pool_take(ctx, HOST_MEMORY, crystal->species_count, sizeof(ritz_pseudo *));
    for (int s = 0; !failed(ctx) && s < crystal->species_count; s++) species[s] = copy_pseudo(ctx, crystal->species[s]);
    if (failed(ctx)) return NULL;
    for (int s = 0; s < crystal->species_count; s++) pool_keep(ctx, species[s]);
    for (int a = 0; a < crystal->atom_count; a++) atoms[a] = crystal->atoms[a];
    *copy = *crystal;
    copy->atoms = pool_keep(ctx, atoms);
    copy->species = pool_keep(ctx, species);
    return pool_keep(ctx, copy);
}

void let_go_of_crystal(ritz_context *ctx, ritz_crystal *crystal)
{
    if (!crystal) return;
    for (int s = 0; s < crystal->species_count; s++) pool_give(ctx, crystal->species[s]);
    pool_give(ctx, (void *)crystal->species);
    pool_give(ctx, (void *)crystal->atoms);
    pool_give(ctx, crystal);
}

static bool has_small_factors(int n)
{
    for (int factor = 2; factor <= 5; factor++)
        while (n % factor == 0) n /= factor;
    return n == 1;
}

/* Whether any G up to longest has this index along an axis. Its plane cuts a disc out of the sphere. */
static bool reaches_plane(const cell *c, double longest, int axis, double index)
{
    const double *a = c->a[axis], height = 2 * M_PI * index / length3(a);
    const double square = longest * longest * (1 + 1e-8) - height * height;
    ball disc = ball_in_lattice(c->a, sqrt(fmax(square, 0)));
    double from_centre[3], g[3];
    for (int j = 0; j < 3; j++) from_centre[j] = remainder(-index * dot3(c->a[j], a) / dot3(a, a), 1);
    disc.reach[axis] = from_centre[axis] = 0;
    for (lattice_walk w = walk_around(disc, from_centre); step_walk(&w);) {
        combine_rows(c->b, w.point, g);
        if (dot3(g, g) <= square) return true;
    }
    return false;
}

bool choose_grid(ritz_context *ctx, const cell *c, double longest, const int multiples[3], int grid[3])
{
    const ball sphere = ball_in_lattice(c->a, longest);
    for (int i = 0; i < 3; i++) {
        /* As in pw.x, only the planes that hold a G count. In a skew cell the outermost may have none. */
        double last = floor(sphere.reach[i]);
        if (last > 0 && last < LONGEST_GRID_SIDE && !reaches_plane(c, longest, i, last)) last--;
        const double least = 2 * last + 1;
        if (!REQUIRE(ctx, least <= LONGEST_GRID_SIDE && grid[i] <= LONGEST_GRID_SIDE,
                     "the FFT grid would have %.6g points along axis %d, but can have at most %d", fmax(least, grid[i]),
                     i + 1, LONGEST_GRID_SIDE) ||
            !REQUIRE(ctx, grid[i] == 0 || grid[i] >= least,
                     "the FFT grid has %d points along axis %d, but the cutoff needs at least %.0f", grid[i], i + 1,
                     least))
            return false;
        if (grid[i] > 0) continue;
        const int multiple = multiples && multiples[i] > 0 ? multiples[i] : 1;
        int times = (int)ceil(least / multiple);
        while (!has_small_factors(times)) times++;
        grid[i] = times * multiple;
    }
    return REQUIRE(ctx, (int64_t)grid[0] * grid[1] * grid[2] <= INT_MAX,
                   "the FFT grid of %d x %d x %d has more than 2^31 points", grid[0], grid[1], grid[2]);
}
