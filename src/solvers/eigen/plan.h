/* Defaults and sizes. Nothing here takes memory. */
#ifndef SOLVERS_EIGEN_PLAN_H
#define SOLVERS_EIGEN_PLAN_H

#include "solvers/eigen/krylov.h"

/* For k of n values. */
bool check_request(ritz_context *ctx, int64_t k, int64_t n, const ritz_eigsolve_options *o);

/* Needs the operators, the method, the options, k, needed, and the rows and type of V and U. */
void finish_plan(krylov *kr);
bool check_capacity(const krylov *kr);
int64_t least_capacity(const krylov *kr);
void set_capacity(krylov *kr, int64_t capacity);

/* A basis of all n vectors finds anything in n steps, at a cost near that of a dense solver. These give the steps after
 * which restarts have cost as much, or the limit if it does not fit; and plan for it. */
int64_t steps_before_spanning(const krylov *kr);
void span_everything(krylov *kr);

#endif
