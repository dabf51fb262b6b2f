/* The lattices that ibrav numbers, and the points of their Brillouin zones that have letters. */
#include "planewave/pw_input/reader.h"

#include <math.h>
#include <string.h>

/* Each lattice is a centring of a conventional cell, whose edges are a, b and c. */
typedef enum family { CUBIC, HEXAGONAL, TRIGONAL, TETRAGONAL, ORTHORHOMBIC, UNIQUE_C, UNIQUE_B, TRICLINIC } family;

static const struct lattice {
    int ibrav;
    family family;
    int halves[3][3]; /* its vectors, in halves of the edges */
} lattices[] = {{1, CUBIC, {{2, 0, 0}, {0, 2, 0}, {0, 0, 2}}},
                {2, CUBIC, {{-1, 0, 1}, {0, 1, 1}, {-1, 1, 0}}},
                {3, CUBIC, {{1, 1, 1}, {-1, 1, 1}, {-1, -1, 1}}},
                {-3, CUBIC, {{-1, 1, 1}, {1, -1, 1}, {1, 1, -1}}},
                {4, HEXAGONAL, {{2, 0, 0}, {0, 2, 0}, {0, 0, 2}}},
                {5, TRIGONAL, {{0}}},
                {-5, TRIGONAL, {{0}}},
                {6, TETRAGONAL, {{2, 0, 0}, {0, 2, 0}, {0, 0, 2}}},
                {7, TETRAGONAL, {{1, -1, 1}, {1, 1, 1}, {-1, -1, 1}}},
                {8, ORTHORHOMBIC, {{2, 0, 0}, {0, 2, 0}, {0, 0, 2}}},
                {9, ORTHORHOMBIC, {{1, 1, 0}, {-1, 1, 0}, {0, 0, 2}}},
                {-9, ORTHORHOMBIC, {{1, -1, 0}, {1, 1, 0}, {0, 0, 2}}},
                {91, ORTHORHOMBIC, {{2, 0, 0}, {0, 1, -1}, {0, 1, 1}}},
                {10, ORTHORHOMBIC, {{1, 0, 1}, {1, 1, 0}, {0, 1, 1}}},
                {11, ORTHORHOMBIC, {{1, 1, 1}, {-1, 1, 1}, {-1, -1, 1}}},
                {12, UNIQUE_C, {{2, 0, 0}, {0, 2, 0}, {0, 0, 2}}},
                {-12, UNIQUE_B, {{2, 0, 0}, {0, 2, 0}, {0, 0, 2}}},
                {13, UNIQUE_C, {{1, 0, -1}, {0, 2, 0}, {1, 0, 1}}},
                {-13, UNIQUE_B, {{1, 1, 0}, {-1, 1, 0}, {0, 0, 2}}},
                {14, TRICLINIC, {{2, 0, 0}, {0, 2, 0}, {0, 0, 2}}}};

/* Three unit vectors at equal angles, around z for ibrav = 5 and around (1, 1, 1) for -5. */
static void rhombohedron(int ibrav, double cosine, double vectors[3][3])
{
    const double x = sqrt((1 - cosine) / 2), y = sqrt((1 - cosine) / 6), z = sqrt((1 + 2 * cosine) / 3);
    const double u = (z - 2 * M_SQRT2 * y) / sqrt(3), v = (z + M_SQRT2 * y) / sqrt(3);
    const double around_z[3][3] = {{x, -y, z}, {0, 2 * y, z}, {-x, -y, z}};
    const double around_diagonal[3][3] = {{u, v, v}, {v, u, v}, {v, v, u}};
    memcpy(vectors, ibrav > 0 ? around_z : around_diagonal, sizeof around_z);
}

/* a lies along x, and b in the xy plane. */
static void centred_cell(reader *r, const struct lattice *l, const double celldm[6], double vectors[3][3])
{
    const family f = l->family;
    const double b = f >= ORTHORHOMBIC ? celldm[1] : 1, c = f == CUBIC ? 1 : celldm[2];
    const double ab = f == HEXAGONAL ? -0.5 : f == UNIQUE_C ? celldm[3] : f == TRICLINIC ? celldm[5] : 0;
    const double ac = f >= UNIQUE_B ? celldm[4] : 0, bc = f == TRICLINIC ? celldm[3] : 0;
    if (b <= 0) refuse_at(r, r->set.ibrav.at, "ibrav = %d needs a positive celldm(2) or B", l->ibrav);
    if (c <= 0) refuse_at(r, r->set.ibrav.at, "ibrav = %d needs a positive celldm(3) or C", l->ibrav);

    const double sine = sqrt(1 - ab * ab), y = (bc - ab * ac) / sine, z = sqrt(1 - ac * ac - y * y);
    const double edges[3][3] = {{1, 0, 0}, {b * ab, b * sine, 0}, {c * ac, c * y, c * z}};
    for (int i = 0; i < 3; i++) {
        const double shares[3] = {l->halves[i][0] / 2.0, l->halves[i][1] / 2.0, l->halves[i][2] / 2.0};
        combine_rows(edges, shares, vectors[i]);
    }
}

void bravais_vectors(reader *r, int ibrav, const double celldm[6], double vectors[3][3])
{
    const struct lattice *l = lattices, *end = lattices + sizeof lattices / sizeof *lattices;
    while (l < end && l->ibrav != ibrav) l++;
    if (!INSIST_AT(r, r->set.ibrav.at, l < end, "pw.x has no lattice with ibrav = %d", ibrav)) return;
    if (l->family == TRIGONAL)
        rhombohedron(ibrav, celldm[3], vectors);
    else
        centred_cell(r, l, celldm, vectors);
    if (!isfinite(vectors[2][2]))
        refuse_at(r, r->set.ibrav.at, "no cell with ibrav = %d has angles with these cosines", ibrav);
}

void lettered_point(reader *r, word letter, double k[3])
{
    static const struct {
        int ibrav;
        const char *letter;
        double k[3];
    } points[] = {{1, "X", {0, 0.5, 0}},
                  {1, "M", {0.5, 0.5, 0}},
                  {1, "R", {0.5, 0.5, 0.5}},
                  {2, "X", {0, 0.5, 0.5}},
                  {2, "L", {0, 0.5, 0}},
                  {2, "W", {-0.25, 0.5, 0.25}},
                  {2, "K", {-0.375, 0.375, 0}},
                  {2, "U", {0, 0.625, 0.375}},
                  {3, "H", {0.5, 0.5, -0.5}},
                  {3, "N", {0.5, 0, -0.5}},
                  {3, "P", {0.75, 0.25, -0.25}},
                  {4, "M", {0.5, 0, 0}},
                  {4, "K", {2.0 / 3, -1.0 / 3, 0}},
                  {4, "A", {0, 0, 0.5}},
                  {4, "L", {0.5, 0, 0.5}},
                  {4, "H", {2.0 / 3, -1.0 / 3, 0.5}}};
    memset(k, 0, 3 * sizeof *k);
    if (is_among(letter, "gG G Gamma Γ")) return;
    for (size_t i = 0; i < sizeof points / sizeof *points; i++) {
        if (points[i].ibrav != r->input->ibrav || !reads_as(letter, points[i].letter)) continue;
        memcpy(k, points[i].k, sizeof points[i].k);
        return;
    }
    refuse_at(r, letter.text, "no point %s is known for ibrav = %d; give its coordinates", quote_word(letter).text,
              r->input->ibrav);
}
