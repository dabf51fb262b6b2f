/* The operations of a crystal, by spglib, and what they do to its atoms. */
#include "planewave/lattice_walk.h"
#include "planewave/operations.h"

#include <spglib.h>
#include <string.h>

static const rotation identity = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};

/* Operation i takes x to rotations[i] x + translations[i]. */
typedef struct operations {
    int count;
    rotation *rotations;
    double (*translations)[3];
} operations;

/* In bohr: how far an atom's image may be from another atom. pw.x allows 1e-5 of each lattice vector, so that six
 * digits do for a third. spglib takes one length, and the shortest keeps a slab's vacuum from hiding a displacement. */
static double tolerance_in(const cell *c)
{
    return 1e-5 * fmin(fmin(length3(c->a[0]), length3(c->a[1])), length3(c->a[2]));
}

/* None if spglib gives up, which costs time alone. */
static operations ask_spglib(ritz_context *ctx, const cell *c, int atoms, double (*positions)[3], const int *kinds)
{
    double columns[3][3];
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++) columns[j][i] = c->a[i][j];
    SpglibDataset *found;
#pragma omp critical(spglib) /* its error code is global */
    found = spg_get_dataset(columns, positions, kinds, atoms, tolerance_in(c));
    if (!found) return (operations){0};

    const int count = found->n_operations;
    const operations all = {count, pool_take(ctx, HOST_MEMORY, count, sizeof *all.rotations),
                            pool_take(ctx, HOST_MEMORY, count, sizeof *all.translations)};
    if (!failed(ctx)) {
        memcpy(all.rotations, found->rotations, count * sizeof *all.rotations);
        memcpy(all.translations, found->translations, count * sizeof *all.translations);
    }
    spg_free_dataset(found);
    return failed(ctx) ? (operations){0} : all;
}

static bool are_alike(const ritz_atom *a, const ritz_atom *b, bool has_spin)
{
    return a->species == b->species && (!has_spin || a->magnetization == b->magnetization);
}

static operations operations_of(ritz_context *ctx, const ritz_crystal *crystal, const cell *c, bool has_spin)
{
    const ritz_atom *atoms = crystal->atoms;
    double(*positions)[3] = pool_take(ctx, HOST_MEMORY, crystal->atom_count, sizeof *positions);
    int *kinds = pool_take(ctx, HOST_MEMORY, crystal->atom_count, sizeof *kinds);
    if (failed(ctx)) return (operations){0};
    for (int a = 0; a < crystal->atom_count; a++) {
        memcpy(positions[a], atoms[a].position, sizeof *positions);
        for (kinds[a] = 0; !are_alike(&atoms[kinds[a]], &atoms[a], has_spin);) kinds[a]++;
    }
    return ask_spglib(ctx, c, crystal->atom_count, positions, kinds);
}

static bool is_identity(const rotation *r)
{
    return memcmp(r, &identity, sizeof *r) == 0;
}

bool has_rotation(const point_group *group, const rotation *r)
{
    for (int i = 0; i < group->count; i++)
        if (memcmp(&group->rotations[i], r, sizeof *r) == 0) return true;
    return false;
}

/* True if it is new. */
static bool add_rotation(point_group *group, const rotation *r)
{
    if (group->count == MOST_ROTATIONS || has_rotation(group, r)) return false;
    group->rotations[group->count++] = *r;
    return true;
}

point_group lattice_group(ritz_context *ctx, const cell *c)
{
    point_group group = {1, {identity}};
    const pool_mark scope = pool_open_scope(ctx);
    const operations all = ask_spglib(ctx, c, 1, (double[1][3]){{0}}, (int[1]){0});
    for (int i = 0; i < all.count; i++) add_rotation(&group, &all.rotations[i]);
    pool_close_scope(ctx, scope);
    return group;
}

/* Whether a translation along an axis is a whole number of steps of 1 / n. */
static bool is_in_steps(const cell *c, int axis, double t, int n)
{
    return fabs(t * n - rint(t * n)) * length3(c->a[axis]) <= 2 * tolerance_in(c) * n;
}

/* Zero unless it is one that a space group can have about a natural origin. */
static int denominator_of(const cell *c, int axis, double t)
{
    for (int n = 1; n <= 6; n++)
        if (n != 5 && is_in_steps(c, axis, t, n)) return n;
    return 0;
}

/* The rule is that of pw.x, so that the default grid is too: a supercell's translations ask nothing of the grid. */
static void find_multiples(const cell *c, const operations *all, int multiples[3])
{
    int pure = 0;
    for (int o = 0; o < all->count; o++) pure += is_identity(&all->rotations[o]);
    for (int o = 0; pure == 1 && o < all->count; o++) {
        int n[3];
        for (int i = 0; i < 3; i++) n[i] = denominator_of(c, i, all->translations[o][i]);
        for (int i = 0; n[0] && n[1] && n[2] && i < 3; i++)
            for (const int so_far = multiples[i]; multiples[i] % n[i];) multiples[i] += so_far;
    }
}

static bool suits_grid(const symmetry *s, const rotation *r, const double t[3])
{
    for (int i = 0; i < 3; i++) {
        if (!is_in_steps(&s->cell, i, t[i], s->grid[i])) return false;
        for (int j = 0; j < 3; j++)
            if ((int64_t)r->m[i][j] * s->grid[i] % s->grid[j]) return false;
    }
    return true;
}

static bool is_closed(const point_group *group)
{
    for (int a = 0; a < group->count; a++)
        for (int b = 0; b < group->count; b++) {
            rotation product = {{{0}}};
            for (int i = 0; i < 3; i++)
                for (int j = 0; j < 3; j++)
                    for (int k = 0; k < 3; k++)
                        product.m[i][j] += group->rotations[a].m[i][k] * group->rotations[b].m[k][j];
            if (!has_rotation(group, &product)) return false;
        }
    return true;
}

static void keep_suitable(symmetry *s, const operations *all)
{
    int kept = 0, pure = 0;
    for (int o = 0; o < all->count; o++) {
        if (!suits_grid(s, &all->rotations[o], all->translations[o])) continue;
        translation t;
        for (int i = 0; i < 3; i++) t.steps[i] = (int)lrint(all->translations[o][i] * s->grid[i]);
        if (is_identity(&all->rotations[o])) s->pure[pure++] = t;
        if (add_rotation(&s->group, &all->rotations[o])) s->after[s->group.count - 1] = t;
        kept++;
    }
    /* At the edge of the tolerance, those that pass may be no group. */
    if (kept > 0 && kept == pure * s->group.count && is_closed(&s->group)) {
        s->pure_count = pure;
    } else {
        s->group.count = s->pure_count = 1;
        s->pure[0] = (translation){{0}};
    }
}

/* Atoms are much further apart than the radius of this search. */
static int image_of(const symmetry *s, const ritz_atom *atoms, const rotation *r, translation t, int atom)
{
    const ball near = ball_in_lattice(s->cell.b, fmax(0.01, 10 * tolerance_in(&s->cell)));
    const double *x = atoms[atom].position;
    double y[3];
    for (int i = 0; i < 3; i++)
        y[i] = r->m[i][0] * x[0] + r->m[i][1] * x[1] + r->m[i][2] * x[2] + (double)t.steps[i] / s->grid[i];
    for (int a = 0; a < s->atom_count; a++) {
        int i = 0;
        while (i < 3 && fabs(remainder(y[i] - atoms[a].position[i], 1)) <= near.reach[i]) i++;
        if (i == 3) return a;
    }
    return atom;
}

static void map_atoms(symmetry *s, const ritz_atom *atoms)
{
    for (int a = 0; a < s->atom_count; a++) s->images[a] = s->first_copy[a] = a;
    for (int r = 1; r < s->group.count; r++)
        for (int a = 0; a < s->atom_count; a++)
            s->images[r * s->atom_count + a] = image_of(s, atoms, &s->group.rotations[r], s->after[r], a);
    for (int a = 0; s->pure_count > 1 && a < s->atom_count; a++)
        for (int t = 0; s->first_copy[a] == a && t < s->pure_count; t++)
            s->first_copy[image_of(s, atoms, &identity, s->pure[t], a)] = a;
}

symmetry *find_symmetry(ritz_context *ctx, const ritz_crystal *crystal, const ritz_scf_options *options, double longest,
                        int grid[3])
{
    const pool_mark scope = pool_open_scope(ctx);
    symmetry *s = pool_take(ctx, HOST_MEMORY, 1, sizeof *s);
    if (!s) return NULL;
    *s = (symmetry){.cell = cell_of(crystal), .group = {1, {identity}}, .atom_count = crystal->atom_count};
    const operations all = options->no_symmetry || crystal->atom_count == 0
                               ? (operations){0}
                               : operations_of(ctx, crystal, &s->cell, options->spin_polarized);
    int multiples[3] = {1, 1, 1};
    find_multiples(&s->cell, &all, multiples);
    memmove(grid, options->grid, sizeof s->grid);
    choose_grid(ctx, &s->cell, longest, multiples, grid);
    for (int i = 0; i < 3; i++) s->grid[i] = grid[i];

    s->pure = pool_take(ctx, HOST_MEMORY, all.count + 1, sizeof *s->pure);
    if (!failed(ctx)) keep_suitable(s, &all);
    s->images = pool_take(ctx, HOST_MEMORY, s->group.count * s->atom_count, sizeof *s->images);
    s->first_copy = pool_take(ctx, HOST_MEMORY, s->atom_count, sizeof *s->first_copy);
    if (!failed(ctx)) map_atoms(s, crystal->atoms);
    if (!failed(ctx) && count_operations(s) > 1) find_stars(ctx, s, longest);

    void *const parts[] = {s, s->pure, s->images, s->first_copy, s->rays, s->extinct};
    for (size_t i = 0; !failed(ctx) && i < sizeof parts / sizeof *parts; i++) pool_keep(ctx, parts[i]);
    pool_close_scope(ctx, scope);
    return failed(ctx) ? NULL : s;
}

void let_go_of_symmetry(ritz_context *ctx, symmetry *s)
{
    if (!s) return;
    void *const parts[] = {s->pure, s->images, s->first_copy, s->rays, s->extinct, s};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) pool_give(ctx, parts[i]);
}

int count_operations(const symmetry *s)
{
    return s->group.count * s->pure_count;
}

void symmetrize_forces(ritz_context *ctx, const symmetry *s, double *forces)
{
    if (failed(ctx) || count_operations(s) == 1) return;
    double(*sums)[3] = pool_take(ctx, HOST_MEMORY, s->atom_count, sizeof *sums);
    if (!sums) return;
    memset(sums, 0, s->atom_count * sizeof *sums);
    for (int a = 0; a < s->atom_count; a++) {
        double f[3]; /* in units of the cell's vectors */
        for (int i = 0; i < 3; i++) f[i] = dot3(s->cell.b[i], forces + 3 * a) / (2 * M_PI * count_operations(s));
        for (int r = 0; r < s->group.count; r++) {
            double *sum = sums[s->first_copy[s->images[r * s->atom_count + a]]];
            for (int i = 0; i < 3; i++)
                for (int j = 0; j < 3; j++) sum[i] += s->group.rotations[r].m[i][j] * f[j];
        }
    }
    for (int a = 0; a < s->atom_count; a++) combine_rows(s->cell.a, sums[s->first_copy[a]], forces + 3 * a);
    pool_give(ctx, sums);
}
