#ifndef RITZ_EXPONENTIATE_H
#define RITZ_EXPONENTIATE_H

#include <ritz/solver.h>

#endif
