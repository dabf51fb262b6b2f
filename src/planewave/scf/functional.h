/* A local or semi-local functional of exchange and correlation, point by point. */
#ifndef PLANEWAVE_SCF_FUNCTIONAL_H
#define PLANEWAVE_SCF_FUNCTIONAL_H

#include "runtime/context.h"

#include <ritz/crystal.h>

typedef struct functional functional;

/* By its name, or without one, that of the crystal's pseudopotentials. It lives until it is let go, and is NULL once
 * the call has failed. */
functional *hold_functional(ritz_context *ctx, const char *name, const ritz_crystal *crystal, int spins);

/* NULL is allowed. */
void let_go_of_functional(ritz_context *ctx, functional *xc);

const char *functional_name(const functional *xc);
bool needs_gradient(const functional *xc);

enum { MOST_SAMPLES = 128 };

/* In Libxc's order: rho[point][spin], and sigma[point][2 spins - 1] with the products of the spins' gradients. */
typedef struct samples {
    int count;
    double rho[2 * MOST_SAMPLES], sigma[3 * MOST_SAMPLES];
} samples;

/* The energy for each electron, and the derivatives of that for each volume. */
typedef struct responses {
    double energy[MOST_SAMPLES], by_rho[2 * MOST_SAMPLES], by_sigma[3 * MOST_SAMPLES];
} responses;

void evaluate_functional(const functional *xc, const samples *in, responses *out);

#endif
