/* A batch of columns along one ray: all take their steps in the same launches, and start their substeps together. */
#ifndef SOLVERS_EXPONENTIAL_MARCH_H
#define SOLVERS_EXPONENTIAL_MARCH_H

#include "solvers/exponential/course.h"

#include <ritz/exponentiate.h>

typedef struct march {
    ritz_context *ctx;
    ritz_exponentiate_options o; /* with its defaults filled in */
    bool phi_rises;              /* column p gets phi_p */
    navigator n;
    ritz_block v, spare; /* a batch that is computed in place moves to spare, if it may be needed again */
    ritz_block earlier;  /* the furthest results of the pass before a repeat */
    course *courses;
    integral *integrals;
    int32_t *idle;
    double *numbers, *norms_on_device; /* one for each column */
    int64_t steps_told;
} march;

/* What a march must have room for. */
typedef struct march_shape {
    ritz_type type;
    int64_t width, capacity, stops;
    int phi; /* the highest */
    bool in_place;
} march_shape;

/* In the current scope. */
march take_march(const ritz_operator *A, march_shape shape, ritz_exponentiate_options options);
size_t march_memory(const ritz_operator *A, march_shape shape);

/* Writes the results of the batch v at the ray's stops, and adds each column's steps, error and ending to its report,
 * and its substeps to substeps. */
void march_along(march *m, ray along, ritz_block v, ritz_column_report *reports, int64_t *substeps);

/* Waits for the norms of x, and leaves them in numbers. */
void measure_columns(march *m, ritz_block x);

#endif
