#include "planewave/scf/density_table.h"

#include <math.h>

static const double MOST_RELATIVE_ERROR = 1e-12;

/* x runs from -1 to 1 across a piece. */
static double density_at(int piece, double x)
{
    const int per_octave = 1 << PIECE_BITS, octave = (FIRST_PIECE + piece) / per_octave - 1023;
    return ldexp(1 + (piece % per_octave + (x + 1) / 2) / per_octave, octave);
}

/* Turns values at the nodes into the powers of the polynomial through them. Bjorck and Pereyra (1970). */
static void interpolate(const double *nodes, local_pair *c)
{
    for (int k = 1; k < PIECE_NODES; k++)
        for (int i = PIECE_NODES - 1; i >= k; i--) c[i] = (c[i] - c[i - 1]) / (nodes[i] - nodes[i - k]);
    for (int k = PIECE_NODES - 2; k >= 0; k--)
        for (int i = k; i < PIECE_NODES - 1; i++) c[i] -= nodes[k] * c[i + 1];
}

/* The nodes include both ends, so that a jump anywhere in a piece shows at its middle, which is no node. */
void fill_density_table(density_table *table, const xc_func_type *term)
{
    enum { MIDDLE = PIECE_NODES };
    double nodes[MIDDLE + 1] = {0};
    for (int i = 0; i < PIECE_NODES; i++) nodes[i] = cos(M_PI * i / (PIECE_NODES - 1));
    for (int piece = 0; piece < PIECES; piece++) {
        double rho[MIDDLE + 1], energy[MIDDLE + 1], potential[MIDDLE + 1];
        for (int i = 0; i <= MIDDLE; i++) rho[i] = density_at(piece, nodes[i]);
        xc_lda_exc_vxc(term, MIDDLE + 1, rho, energy, potential);
        local_pair *powers = table->powers[piece];
        for (int i = 0; i < PIECE_NODES; i++) powers[i] = (local_pair){energy[i], potential[i]};
        interpolate(nodes, powers);
        const double error = fabs(powers[0][0] - energy[MIDDLE]) + fabs(powers[0][1] - potential[MIDDLE]);
        table->exact[piece] = error <= MOST_RELATIVE_ERROR * (fabs(energy[MIDDLE]) + fabs(potential[MIDDLE]));
    }
}
