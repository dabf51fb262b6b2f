/* Fields on a crystal as Gaussian cube files, which VESTA, VMD and ASE read. */
#ifndef RITZ_CUBE_H
#define RITZ_CUBE_H

#include <ritz/crystal.h>

/* Writes one field (kohn_sham.h), with the cell and the atoms in bohr. The file appears whole or not at all. */
RITZ_API ritz_status ritz_cube_write(ritz_context *ctx, const char *path, const ritz_crystal *crystal,
                                     const int grid[3], const double *field);

#endif
