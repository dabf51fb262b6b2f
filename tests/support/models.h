/* Matrices whose spectra are known. Indices start at 0. */
#ifndef SUPPORT_MODELS_H
#define SUPPORT_MODELS_H

#include "support/host.h"

/* value times the identity. */
sparse multiple_of_identity(ritz_type type, int64_t n, number value);

/* 2 on the diagonal and -1 beside it. Its eigenvalues are chain_eigenvalue(n, m), rising, for m = 1, ..., n. */
sparse chain(ritz_type type, int64_t n);
double chain_eigenvalue(int64_t n, int64_t m);

/* diagonal I - z P - conj(z) P', where P is the cyclic shift. */
sparse ring(ritz_type type, int64_t n, double diagonal, number z);

/* The five-point Laplacian of a square, plus shift, with its eigenvalues in (shift, 8 + shift). For a complex type a
 * magnetic field gives the bonds phases. */
sparse grid(ritz_type type, int64_t side, double shift);

/* Not Hermitian: a chain with a drift, and a potential that sets the eigenvalues apart. */
sparse drifting_chain(ritz_type type, int64_t n);

/* The sum of S_i . S_(i+1) around a ring of spins one half. State 0 has every spin up. */
sparse heisenberg_ring(ritz_type type, int sites);

/* V d V^-1 for a random V of this condition number, which is unitary where that is 1. */
matrix similar_to(matrix d, double condition);

#endif
