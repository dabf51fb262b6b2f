/* Kohn-Sham density functional theory in plane waves. Units are Hartree and bohr. */
#ifndef RITZ_PLANEWAVE_H
#define RITZ_PLANEWAVE_H

#include <ritz/crystal.h>
#include <ritz/cube.h>
#include <ritz/kohn_sham.h>
#include <ritz/pw_input.h>
#include <ritz/scf.h>

#endif
