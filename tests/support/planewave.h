/* Small crystals, from published GTH parameters for the LDA. Everything returned is owned. */
#ifndef SUPPORT_PLANEWAVE_H
#define SUPPORT_PLANEWAVE_H

#include "support/harness.h"

#include <ritz/scf.h>

/* In CP2K's layout. Hydrogen has no projectors, and iron, of valence 8, has s, p and d. */
extern const char gth_hydrogen[], gth_aluminium[], gth_silicon[], gth_iron[];

ritz_pseudo *parse_pseudo(fixture *f, const char *text);

/* Of one species, with a copy of the atoms. */
ritz_crystal crystal_of(fixture *f, const char *pseudo, const double cell[3][3], int atom_count,
                        const ritz_atom *atoms);

/* The atoms of a crystal from here may be changed. */
static inline ritz_atom *atoms_of(ritz_crystal crystal)
{
    return (ritz_atom *)crystal.atoms;
}

ritz_crystal silicon_crystal(fixture *f);                             /* fcc with a = 10.26, and atoms at 0 and 1/4 */
ritz_crystal cubic_silicon(fixture *f);                               /* the same in its cube of eight atoms */
ritz_crystal aluminium_crystal(fixture *f);                           /* fcc with a = 7.6 */
ritz_crystal hydrogen_atom(fixture *f, double side);                  /* at the corner of a cube */
ritz_crystal hydrogen_molecule(fixture *f, double side, double bond); /* along z, from the corner of a cube */

/* The crystal repeated along its vectors. */
ritz_crystal supercell_of(ritz_crystal crystal, int n1, int n2, int n3);

#endif
