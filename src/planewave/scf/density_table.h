/* A local functional of an unpolarised density, as polynomials that are much quicker than it, and as exact. */
#ifndef PLANEWAVE_SCF_DENSITY_TABLE_H
#define PLANEWAVE_SCF_DENSITY_TABLE_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <xc.h>

/* A density's exponent and leading bits name its piece. The pieces reach from 2^-32 to 2^4. */
enum { PIECE_BITS = 3, FIRST_PIECE = (1023 - 32) << PIECE_BITS, PIECES = 36 << PIECE_BITS, PIECE_NODES = 8 };

/* The energy for each electron, and the potential. */
typedef double local_pair __attribute__((vector_size(2 * sizeof(double))));

typedef struct density_table {
    local_pair powers[PIECES][PIECE_NODES];
    bool exact[PIECES]; /* false where the functional is not smooth, as Perdew and Zunger's is not at r_s = 1 */
} density_table;

void fill_density_table(density_table *table, const xc_func_type *term);

/* Returns false where the functional itself must be asked. */
static inline bool look_up_density(const density_table *table, double rho, local_pair *result)
{
    enum { LOW_BITS = 52 - PIECE_BITS };
    const int64_t width = INT64_C(1) << LOW_BITS;
    int64_t bits;
    memcpy(&bits, &rho, sizeof bits);
    const int64_t piece = bits / width - FIRST_PIECE;
    if (piece < 0 || piece >= PIECES || !table->exact[piece]) return false;
    const double x = (double)(bits % width) * (2.0 / (double)width) - 1;
    *result = table->powers[piece][PIECE_NODES - 1];
    for (int k = PIECE_NODES - 2; k >= 0; k--) *result = *result * x + table->powers[piece][k];
    return true;
}

#endif
