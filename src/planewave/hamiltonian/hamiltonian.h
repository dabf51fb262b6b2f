/* The parts of a Kohn-Sham Hamiltonian. */
#ifndef PLANEWAVE_HAMILTONIAN_HAMILTONIAN_H
#define PLANEWAVE_HAMILTONIAN_HAMILTONIAN_H

#include "linalg/batch.h"
#include "linalg/operator.h"
#include "planewave/cell.h"
#include "planewave/hamiltonian/kernels/transforms.h"

#include <ritz/kohn_sham.h>

/* It is the state of its operator for all problems, which owns its memory and counts its references. */
struct ritz_kohn_sham {
    ritz_context *ctx;
    ritz_operator *whole;
    ritz_kohn_sham_info info;
    cell cell;
    double cutoff;

    int64_t lanes; /* of a pack in the transforms */
    fourier_plan plan;
    ritz_block momenta; /* k + G for each row, as three columns of doubles for each k-point */
    ritz_block kinetic; /* a real column for each k-point */
    ritz_block potential;

    int64_t projector_count; /* at each k-point */
    ritz_block projectors;
    const double *strengths; /* on the device */
    const double *host_strengths;
    const int *atoms; /* of the projectors, on the host */
};

/* Problems in a row, each of which has an equal group of a block's columns. */
typedef struct problem_range {
    int64_t first, count;
} problem_range;

static inline problem_range all_problems(const ritz_kohn_sham *H)
{
    return (problem_range){0, (int64_t)H->info.spins * H->info.kpoint_count};
}

static inline ritz_block take_own_block(const ritz_kohn_sham *H, ritz_type type, int64_t rows, int64_t cols)
{
    const ritz_block x = take_block(H->ctx, type, rows, cols);
    own(H->whole, x.data);
    return x;
}

/* kohn_sham.c */

/* Fails the call unless x is on the device, with H's type and rows and a group of columns for each problem. */
bool check_orbitals(const ritz_kohn_sham *H, ritz_block *x);

/* basis.c. From the cell, the cutoff and the grid, sets the plane waves and the plan of their transforms. */
void lay_out_plane_waves(ritz_kohn_sham *H, const ritz_kpoint *kpoints);

/* local.c */

void take_potential(ritz_kohn_sham *H);

/* out = (T + V) in, but for the finished columns. */
void apply_local(const ritz_kohn_sham *H, problem_range problems, ritz_block in, ritz_block out,
                 const int32_t *finished);
size_t local_memory(const ritz_kohn_sham *H, int64_t cols);

/* nonlocal.c */

void build_projectors(ritz_kohn_sham *H, const ritz_crystal *crystal);
void add_nonlocal(const ritz_kohn_sham *H, problem_range problems, ritz_block in, ritz_block out);
size_t nonlocal_memory(const ritz_kohn_sham *H, int64_t cols);

/* The energy, with weights on the host. Adds to the forces, unless they are NULL. */
double weigh_nonlocal(const ritz_kohn_sham *H, ritz_block orbitals, const double *weights, double *forces);

#endif
