/* Ritz: Krylov and block solvers that cost little more than the operator. */
#ifndef RITZ_H
#define RITZ_H

#include <ritz/block.h>
#include <ritz/context.h>
#include <ritz/coupled.h>
#include <ritz/eigsolve.h>
#include <ritz/exponentiate.h>
#include <ritz/file.h>
#include <ritz/linsolve.h>
#include <ritz/lobpcg.h>
#include <ritz/matrix.h>
#include <ritz/operator.h>
#include <ritz/precondition.h>
#include <ritz/profile.h>
#include <ritz/solver.h>
#include <ritz/status.h>
#include <ritz/svdsolve.h>

#endif
