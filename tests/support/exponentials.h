/* Exponentials from host data to host data, and a dense one to compare them with. */
#ifndef SUPPORT_EXPONENTIALS_H
#define SUPPORT_EXPONENTIALS_H

#include "support/device.h"

typedef struct evolution {
    ritz_report report;
    ritz_column_report *columns;
    matrix y;
    double rtol; /* the one in force */
} evolution;

/* y goes in full of NaN, and is complex if it has to be. The blocks are given back. */
evolution evolve(fixture *f, ritz_operator *A, number t, matrix v, ritz_exponentiate_options options);
evolution evolve_to(fixture *f, ritz_operator *A, const number *times, int64_t count, matrix v,
                    ritz_exponentiate_options options);

/* phi_p(t a) v, in long double. */
matrix dense_phi(int p, number t, matrix a, matrix v);

/* The largest |y_j - expected_j| / |expected_j| over the columns. */
double relative_distance(matrix y, matrix expected);

/* RITZ_OK, with an error within the tolerance and this much rounding. */
void expect_evolved(evolution e, matrix expected, double rounding);

#endif
