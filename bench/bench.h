/* Between the driver and the families of cases. A family is one file that exports a table of cases. */
#ifndef BENCH_BENCH_H
#define BENCH_BENCH_H

#include "problems.h"
#include "support.h"

#include <jansson.h>

/* One case under way. Its context is its own, and frees the case's blocks at the end. */
typedef struct trial {
    ritz_context *ctx;
    ritz_type real; /* f64 or f32 */
    bool once, profile;

    /* Filled by measure. Times are for one of the workload's units, except the first call's. */
    double seconds, first_seconds;
    int runs;
    ritz_report report; /* of the median run, or of the first with an unexpected status */
    json_t *phases;

    /* Filled by the case. */
    double error;
    bool wrong;
    json_t *details; /* more fields for its line */
} trial;

typedef struct workload {
    /* The call to time. Each repetition has a number of its own, to serve as a seed. */
    ritz_status (*call)(void *job, int repetition, ritz_report *report);
    void *job;
    ritz_status expected; /* any other status makes the trial wrong */
    int units;            /* iterations or products in a call */
} workload;

void measure(trial *t, workload work);

/* Marks the trial wrong, and says why, unless value <= limit. */
void expect_at_most(trial *t, const char *what, double value, double limit);

/* JSON has no NaN or Inf, so they become null. */
json_t *json_number(double value);

typedef struct bench_case {
    const char *name;
    void (*run)(trial *t, const void *parameters);
    const void *parameters;
} bench_case;

/* Each ends with an entry of zeros. */
extern const bench_case eigs_cases[], cg_cases[], linear_cases[], coupled_cases[], lobpcg_cases[], expv_cases[],
    spectral_cases[], precondition_cases[], apply_cases[], view_cases[];

/* With the lattice module. */
extern const bench_case stencil_cases[], lattice_cg_cases[], mobius_cases[], spinless_cases[], dirac_solve_cases[];

/* With the qubits module. */
extern const bench_case projector_cases[], pauli_cases[], readout_cases[], circuit_cases[];

/* With the plane-wave module. */
extern const bench_case scf_cases[];

#endif
