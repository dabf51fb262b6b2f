/* Lattice QCD: gauge fields, quark fields and Dirac operators. */
#ifndef RITZ_LATTICE_H
#define RITZ_LATTICE_H

#include <ritz/dirac.h>
#include <ritz/field.h>
#include <ritz/gauge.h>
#include <ritz/gauge_file.h>
#include <ritz/propagator.h>

#endif
