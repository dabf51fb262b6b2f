/* The energy and the potential of exchange and correlation. */
#ifndef PLANEWAVE_SCF_EXCHANGE_CORRELATION_H
#define PLANEWAVE_SCF_EXCHANGE_CORRELATION_H

#include "planewave/scf/fields.h"
#include "planewave/scf/functional.h"

/* density and potential have a spectrum for each spin. The spins share the core equally. */
double exchange_correlation(const fields *f, const functional *xc, int spins, const double complex *density,
                            const double complex *core, double complex *potential);

#endif
