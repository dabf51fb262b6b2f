#ifndef RITZ_LOBPCG_H
#define RITZ_LOBPCG_H

#include <ritz/solver.h>

#endif
