#include "support/planewave.h"

#include <string.h>

/* Goedecker, Teter and Hutter (1996), and Hartwigsen, Goedecker and Hutter (1998). */
const char gth_hydrogen[] = "H GTH-PADE-q1\n"
                            "1\n"
                            "0.2 2 -4.18023680 0.72507482\n"
                            "0\n";
const char gth_aluminium[] = "Al GTH-PADE-q3\n"
                             "2 1\n"
                             "0.45 1 -8.49135116\n"
                             "2\n"
                             "0.46010427 2 5.08833953 -1.03784325\n"
                             "2.67969975\n"
                             "0.53674439 1 2.19343827\n";
const char gth_silicon[] = "Si GTH-PADE-q4\n"
                           "2 2\n"
                           "0.44 1 -7.33610297\n"
                           "2\n"
                           "0.42273813 2 5.90692831 -1.26189397\n"
                           "3.25819622\n"
                           "0.48427842 1 2.72701346\n";
const char gth_iron[] = "Fe GTH-PADE-q8\n"
                        "2 0 6\n"
                        "0.61 0\n"
                        "3\n"
                        "0.45448200 3 3.01664046 -1.00040646 0.79478164\n"
                        "2.58303836 -2.05211737\n"
                        "3.25763534\n"
                        "0.63890282 2 1.49964199 -0.13812935\n"
                        "0.32687369\n"
                        "0.30873177 1 -9.14535371\n";

static void release_pseudo(void *pseudo)
{
    ritz_pseudo_destroy(pseudo);
}

ritz_pseudo *parse_pseudo(fixture *f, const char *text)
{
    ritz_pseudo *pseudo;
    EXPECT_OK(ritz_pseudo_parse(f->ctx, text, &pseudo));
    return own(pseudo, release_pseudo);
}

ritz_crystal crystal_of(fixture *f, const char *pseudo, const double cell[3][3], int atom_count, const ritz_atom *atoms)
{
    ritz_pseudo **species = scratch(1, sizeof(ritz_pseudo *));
    *species = parse_pseudo(f, pseudo);
    ritz_crystal crystal = {.atom_count = atom_count, .species_count = 1, .species = species};
    crystal.atoms = memcpy(scratch(atom_count, sizeof *atoms), atoms, atom_count * sizeof *atoms);
    memcpy(crystal.cell, cell, sizeof crystal.cell);
    return crystal;
}

static ritz_crystal in_fcc(fixture *f, const char *pseudo, double a, int atom_count, const ritz_atom *atoms)
{
    const double h = a / 2;
    return crystal_of(f, pseudo, (const double[3][3]){{0, h, h}, {h, 0, h}, {h, h, 0}}, atom_count, atoms);
}

static ritz_crystal in_cube(fixture *f, const char *pseudo, double a, int atom_count, const ritz_atom *atoms)
{
    return crystal_of(f, pseudo, (const double[3][3]){{a, 0, 0}, {0, a, 0}, {0, 0, a}}, atom_count, atoms);
}

ritz_crystal silicon_crystal(fixture *f)
{
    return in_fcc(f, gth_silicon, 10.26, 2, (ritz_atom[2]){[1].position = {0.25, 0.25, 0.25}});
}

ritz_crystal cubic_silicon(fixture *f)
{
    ritz_atom atoms[8];
    for (int a = 0; a < 8; a++) {
        atoms[a] = (ritz_atom){0};
        for (int i = 0; i < 3; i++)
            atoms[a].position[i] = (a % 4 == 0 || a % 4 == i + 1 ? 0 : 0.5) + (a < 4 ? 0 : 0.25);
    }
    return in_cube(f, gth_silicon, 10.26, 8, atoms);
}

ritz_crystal aluminium_crystal(fixture *f)
{
    return in_fcc(f, gth_aluminium, 7.6, 1, &(ritz_atom){0});
}

ritz_crystal hydrogen_atom(fixture *f, double side)
{
    return in_cube(f, gth_hydrogen, side, 1, &(ritz_atom){0});
}

ritz_crystal hydrogen_molecule(fixture *f, double side, double bond)
{
    return in_cube(f, gth_hydrogen, side, 2, (ritz_atom[2]){[1].position = {0, 0, bond / side}});
}

ritz_crystal supercell_of(ritz_crystal crystal, int n1, int n2, int n3)
{
    const int times[3] = {n1, n2, n3}, count = crystal.atom_count;
    ritz_atom *atoms = scratch((int64_t)count * n1 * n2 * n3, sizeof *atoms);
    crystal.atom_count *= n1 * n2 * n3;
    for (int a = 0; a < crystal.atom_count; a++) {
        atoms[a] = crystal.atoms[a % count];
        for (int i = 0, copy = a / count; i < 3; copy /= times[i++])
            atoms[a].position[i] = (atoms[a].position[i] + copy % times[i]) / times[i];
    }
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++) crystal.cell[i][j] *= times[i];
    crystal.atoms = atoms;
    return crystal;
}
