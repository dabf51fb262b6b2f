#ifndef RITZ_COUPLED_H
#define RITZ_COUPLED_H

#include <ritz/solver.h>

#endif
