#ifndef RITZ_PRECONDITION_H
#define RITZ_PRECONDITION_H

#include <ritz/solver.h>

#endif
