#ifndef RITZ_SVDSOLVE_H
#define RITZ_SVDSOLVE_H

#include <ritz/solver.h>

#endif
