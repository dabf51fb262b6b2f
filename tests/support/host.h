/* Matrices on the host, and the plain arithmetic that the library is compared with. All are owned by the harness.
 *
 * Entries are kept in double complex. A matrix's type says what they have been rounded to, and so what it becomes on a
 * device, without loss. Results of arithmetic are c128. */
#ifndef SUPPORT_HOST_H
#define SUPPORT_HOST_H

#include "support/harness.h"

#include <complex.h>
#include <math.h>

typedef double complex number;

number rounded(ritz_type type, number z);
number random_number(ritz_type type); /* parts in [-1, 1] */
ritz_complex to_ritz(number z);
number from_ritz(ritz_complex z);

/* Dense matrices, packed by columns */

typedef struct matrix {
    ritz_type type;
    int64_t rows, cols;
    number *entries;
} matrix;

#define AT(m, i, j) ((m).entries[(i) + (j) * (m).rows])

matrix filled(ritz_type type, int64_t rows, int64_t cols, number value);
matrix identity(ritz_type type, int64_t n);
matrix random_matrix(ritz_type type, int64_t rows, int64_t cols);
matrix random_orthonormal(ritz_type type, int64_t rows, int64_t cols);
matrix converted(ritz_type type, matrix a);                /* a copy */
matrix columns_of(matrix a, int64_t first, int64_t count); /* a view */
void paste(matrix part, matrix whole, int64_t row, int64_t col);

/* To and from an array of the matrix's own type. */
void *packed(matrix a);
matrix unpacked(ritz_type type, int64_t rows, int64_t cols, const void *array);

matrix adjoint(matrix a);
matrix scaled(number alpha, matrix a);
matrix combination(number alpha, matrix a, number beta, matrix b);
matrix product(matrix a, matrix b);
matrix hermitian_part(matrix a); /* of a's type */

double norm(matrix a); /* Frobenius */
double column_norm(matrix a, int64_t j);
double largest_difference(matrix a, matrix b); /* NaN if any is */
bool all_finite(matrix a);
bool same_bits(matrix a, matrix b);

double *singular_values(matrix a); /* the largest first */
number *eigenvalues(matrix a);     /* in no order */

#define EXPECT_CLOSE(a, b, tolerance) EXPECT_AT_MOST(largest_difference(a, b), tolerance)

/* Sparse matrices, as lists of entries in which repeats add up */

typedef struct entry {
    int64_t row, col;
    number value;
} entry;

typedef struct sparse {
    ritz_type type;
    int64_t rows, cols, count, capacity;
    entry *entries;
} sparse;

sparse no_entries(ritz_type type, int64_t rows, int64_t cols);
void add_entry(sparse *a, int64_t row, int64_t col, number value);
sparse to_sparse(matrix a);
matrix to_dense(sparse a);
matrix sparse_product(sparse a, matrix x);
double largest_row_sum(sparse a); /* of magnitudes */

/* Keeps the order of each row's entries, and their repeats. */
ritz_csr to_csr(sparse a, bool int32_indices);

#endif
