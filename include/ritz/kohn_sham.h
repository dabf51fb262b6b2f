/* The Kohn-Sham Hamiltonian of a crystal at a list of k-points: kinetic, local and non-local.
 *
 * An orbital is a column with a coefficient for each plane wave, of unit length. A field is an array of doubles on the
 * host, whose entry (i1 grid[1] + i2) grid[2] + i3 is its value at the point i / grid, in units of the cell's vectors.
 */
#ifndef RITZ_KOHN_SHAM_H
#define RITZ_KOHN_SHAM_H

#include <ritz/crystal.h>
#include <ritz/lobpcg.h>

typedef struct ritz_kohn_sham ritz_kohn_sham;

typedef struct ritz_kohn_sham_options {
    double cutoff;              /* plane waves have |k + G|^2 / 2 up to this */
    int grid[3];                /* default: the smallest quick size that holds every product of two orbitals */
    int kpoint_count;           /* default: the one point k = 0 */
    const ritz_kpoint *kpoints; /* their weights are not used */
    int spins;                  /* 1 or 2, each with its own local potential; default 1 */
    bool single_precision;
    bool complex_orbitals; /* also where the only point is k = 0, and they could be real */
} ritz_kohn_sham_options;

/* The local potential starts as zero. The crystal is copied, and may have no atoms. On failure *H is NULL. */
RITZ_API ritz_status ritz_kohn_sham_create(ritz_context *ctx, const ritz_crystal *crystal,
                                           const ritz_kohn_sham_options *options, ritz_kohn_sham **H);

/* Its operators stay valid. NULL is allowed. */
RITZ_API void ritz_kohn_sham_destroy(ritz_kohn_sham *H);

/* Problem s kpoint_count + k is that of spin s at point k. */
typedef struct ritz_kohn_sham_info {
    int grid[3];
    int kpoint_count, spins;
    ritz_type type;             /* of orbitals */
    int64_t rows;               /* the most plane waves at any point */
    const int64_t *plane_waves; /* at each point; they live as long as H */
} ritz_kohn_sham_info;

RITZ_API ritz_kohn_sham_info ritz_kohn_sham_describe(const ritz_kohn_sham *H);

/* The whole local potential: a field for each spin, one after the other. */
RITZ_API ritz_status ritz_kohn_sham_set_potential(ritz_kohn_sham *H, const double *potential);

enum { RITZ_ALL_PROBLEMS = -1 };

/* The Hermitian operator of one problem, or of all as ritz_lobpcg_batch wants it. It follows later potentials. */
RITZ_API ritz_status ritz_kohn_sham_operator(ritz_kohn_sham *H, int problem, ritz_operator **A);

/* The lowest bands of every problem, by ritz_lobpcg_batch with the Teter-Payne-Allan preconditioner. orbitals has a
 * group of columns for each problem, and values, on the host, a number for each column. options and report may be NULL.
 */
RITZ_API ritz_status ritz_kohn_sham_solve(ritz_kohn_sham *H, ritz_block orbitals, double *values,
                                          const ritz_lobpcg_options *options, ritz_report *report);

/* The sum of weight |psi(r)|^2 over all columns, as a field for each spin. weights is on the host. */
RITZ_API ritz_status ritz_kohn_sham_density(ritz_kohn_sham *H, ritz_block orbitals, const double *weights,
                                            double *density);

#endif
