/* Quantum registers, their gates and circuits, and sums of Pauli strings. */
#ifndef RITZ_QUBITS_H
#define RITZ_QUBITS_H

#include <ritz/circuit.h>
#include <ritz/gate.h>
#include <ritz/pauli.h>
#include <ritz/readout.h>
#include <ritz/register.h>

#endif
