/* The values of a ritz_matrix, whatever its type and layout. */
#ifndef MATRIX_FILES_HOST_MATRIX_H
#define MATRIX_FILES_HOST_MATRIX_H

#include "runtime/context.h"

#include <ritz/file.h>

/* How a message names an entry; it takes a row and a column, counted from one. */
#define ENTRY_AT "the entry in row %" PRId64 ", column %" PRId64

static inline int64_t stored_values(const ritz_matrix *m)
{
    return m->row_start ? m->row_start[m->rows] : m->rows * m->cols;
}

static inline ritz_complex get_value(const ritz_matrix *m, int64_t k)
{
    const double *doubles = m->values;
    const float *floats = m->values;
    switch (m->type) {
    case RITZ_F64: return (ritz_complex){doubles[k], 0};
    case RITZ_C128: return (ritz_complex){doubles[2 * k], doubles[2 * k + 1]};
    case RITZ_F32: return (ritz_complex){floats[k], 0};
    default: return (ritz_complex){floats[2 * k], floats[2 * k + 1]};
    }
}

static inline void set_value(const ritz_matrix *m, int64_t k, ritz_complex z)
{
    double *doubles = m->values;
    float *floats = m->values;
    switch (m->type) {
    case RITZ_F64: doubles[k] = z.re; break;
    case RITZ_C128: doubles[2 * k] = z.re, doubles[2 * k + 1] = z.im; break;
    case RITZ_F32: floats[k] = (float)z.re; break;
    default: floats[2 * k] = (float)z.re, floats[2 * k + 1] = (float)z.im; break;
    }
}

static inline void add_value(const ritz_matrix *m, int64_t k, ritz_complex z)
{
    const ritz_complex old = get_value(m, k);
    set_value(m, k, (ritz_complex){old.re + z.re, old.im + z.im});
}

/* Uninitialised matrices that last until the call ends, unless kept. */
ritz_matrix take_dense_matrix(ritz_context *ctx, ritz_type type, int64_t rows, int64_t cols);
ritz_matrix take_sparse_matrix(ritz_context *ctx, ritz_type type, int64_t rows, int64_t cols, int64_t entries);
ritz_matrix keep_matrix(ritz_context *ctx, ritz_matrix m);
void give_matrix(ritz_context *ctx, ritz_matrix m);

ritz_matrix dense_copy(ritz_context *ctx, const ritz_matrix *sparse);

/* Fails unless m has a type, a shape, values, and indices within the shape. */
bool check_host_matrix(ritz_context *ctx, const ritz_matrix *m);

/* Counted from one, for messages. The row is zero if there is no such entry. */
typedef struct entry_position {
    int64_t row, column;
} entry_position;

entry_position first_not_finite(const ritz_matrix *m);

#endif
