/* The steps of LOBPCG. */
#ifndef SOLVERS_LOBPCG_ITERATION_H
#define SOLVERS_LOBPCG_ITERATION_H

#include "solvers/lobpcg/basis.h"

/* Mends X, with random columns of this draw, and replaces it with the Ritz vectors of its span. */
void start_from_x(lobpcg *s, uint64_t draw);

/* From a start, until every problem has stopped or the monitor cancels. Brings the host's problems up to date. */
void iterate_until_stopped(lobpcg *s);

/* Queues the true residuals of X. */
void measure_anew(const lobpcg *s);

#endif
