/* Test problems on the host, in double precision, and what is known of them without Ritz. problems.py builds the same
 * matrices and vectors for the peers. */
#ifndef BENCH_PROBLEMS_H
#define BENCH_PROBLEMS_H

#include <ritz/file.h>

#include <complex.h>

typedef ritz_matrix matrix_builder(int64_t size);

/* Five-point stencils on an m x m grid, zero outside it. */
ritz_matrix laplace(int64_t m);
ritz_matrix scaled_laplace(int64_t m); /* D A D for an uneven diagonal D, which Jacobi undoes */
ritz_matrix convection_diffusion(int64_t m);

/* The sum of S_i . S_(i+1) around a ring of spins 1/2, on all 2^sites states. */
ritz_matrix heisenberg(int64_t sites);

/* Real n x n matrices whose shapes try a product in different ways. */
ritz_matrix random_sparse(int64_t n); /* 27 entries a row, anywhere */
ritz_matrix power_law(int64_t n);     /* a fraction (3 / L)^1.5 of the rows has L entries or more */
ritz_matrix arrow(int64_t n);         /* the diagonal, the first row and the first column */
ritz_matrix random_dense(int64_t n);

/* Dense and complex, with both parts uniform in [0, 1). */
ritz_matrix random_block(int64_t n, uint64_t seed);

void free_matrix(ritz_matrix *A);

/* Independent standard normal numbers, for free. */
double *normal_numbers(int64_t count);

/* The k lowest eigenvalues, with their multiplicity. Heisenberg's come from a table, and are NaN beyond it. */
typedef void lowest_eigenvalues(int64_t size, int k, double complex *values);
lowest_eigenvalues laplace_lowest, convection_diffusion_lowest, heisenberg_lowest;

/* The eigenvalue of largest magnitude of a random_block. */
double complex dominant_eigenvalue(const ritz_matrix *A);

/* The largest sum of magnitudes along a row of a sparse A, which bounds its eigenvalues. */
double infinity_norm(const ritz_matrix *A);

/* y = A x, for a real A. */
void multiply(const ritz_matrix *A, const double *x, double *y);

#endif
