/* A whole solve of LOBPCG, for a request that has been checked and planned. */
#ifndef SOLVERS_LOBPCG_SOLVE_H
#define SOLVERS_LOBPCG_SOLVE_H

#include "solvers/lobpcg/workspace.h"

/* Unless the call fails, leaves the vectors in x, and the pairs and a verdict for each problem in s. */
void solve_lobpcg(lobpcg *s, const ritz_lobpcg_problem *problems, ritz_block x);

#endif
