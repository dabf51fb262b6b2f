#include "binding.h"

#include <omp.h>

NB_MODULE(_core, m)
{
    m.doc() = "The C library, call for call. It is private: the package ritz checks what this takes on trust.";
    nb::set_leak_warnings(false); /* at exit, other libraries still hold contexts through their caches */
    m.def("version", &ritz_version);
    /* A child of fork would wait forever for OpenMP threads that it does not have. They restart when needed. */
    m.def("end_threads", [] { omp_pause_resource_all(omp_pause_hard); });
    bind_context(m);
    bind_block(m);
    bind_operator(m);
    bind_solver(m);
    bind_linear(m);
    bind_eigen(m);
    bind_exponential(m);
#ifdef RITZ_QUBITS
    bind_qubits(m);
#endif
#ifdef RITZ_LATTICE
    bind_lattice(m);
#endif
#ifdef RITZ_PLANEWAVE
    bind_planewave(m);
#endif
}
