/* Where the plane waves of one k-point lie in the rooms of transforms.h. */
#ifndef PLANEWAVE_HAMILTONIAN_KERNELS_SPHERE_H
#define PLANEWAVE_HAMILTONIAN_KERNELS_SPHERE_H

#include <stdint.h>

/* Of real orbitals it lists only one of G and -G. */
typedef struct sphere {
    int64_t rows, sticks, sheets;
    const int32_t *first_waves;     /* of each bundle, and one past the last */
    const int32_t *spots, *mirrors; /* of G and of -G in a bundle's room, in reals */
    const int32_t *stick_spots;     /* in a slab's room, in slots */
    const int32_t *sheet_spots;     /* the lines along the second axis that hold a stick */
} sphere;

#endif
