/* The host's side of an exponential: for each column, whether its basis suffices, how far it carries, and what to
 * combine from it. Nothing here depends on the other columns, or on how far the device has run ahead. */
#ifndef SOLVERS_EXPONENTIAL_COURSE_H
#define SOLVERS_EXPONENTIAL_COURSE_H

#include "solvers/exponential/basis.h"
#include "solvers/exponential/survey.h"

/* An output time: its distance from zero, and its results for the columns of the batch. */
typedef struct stop {
    double s;
    ritz_block y;
} stop;

/* The stops in one direction, the nearest first. */
typedef struct ray {
    double complex direction;
    const stop *stops;
    int64_t count;
} ray;

/* A phi-function is a weighted integral of exp(s d A) v. This is the same integral of its norm, and of its errors. */
typedef struct integral {
    double mass;
    error_estimate error;
} integral;

/* One column's way along a ray. */
typedef struct course {
    int phi;
    double aim;          /* for the error of truncation */
    integral *integrals; /* for each stop, if phi is not zero */
    int repeats;         /* of the whole way, before this one */

    bool arrived;
    ritz_status status; /* why it had to hurry, if it did */
    int64_t next_stop, steps, substeps;
    double s, last_substep;
    double v_norm;
    long double log_growth;   /* the norm at s is v_norm exp(log_growth) */
    error_estimate carried;   /* at s */
    error_estimate committed; /* the same, had no error grown after its substep */
    error_estimate worst;     /* at any stop */
    double distance;          /* of its furthest result from that of the pass before */

    /* Of the basis being grown. */
    int64_t size, next_test;
    double norm; /* of A, from below */
    bool surveyed;
    double forecast; /* of the error, if this basis were to go all the way */
} course;

/* What the courses of a batch share. */
typedef struct navigator {
    krylov_bases bases;
    ray ray;
    int64_t max_steps;
    bool cancelled;
    int64_t first_column; /* of the batch, for messages */

    flow flow;
    survey survey;
    point cursor;
    double complex *coefficients;
} navigator;

/* Takes in the start of basis p, and then each of its steps. Both return false once the basis has served. */
bool begin_substep(navigator *n, course *c, int64_t p);
bool absorb_step(navigator *n, course *c, int64_t p);

/* The size at which basis p is likely to suffice. */
int64_t expected_size(const navigator *n, const course *c, int64_t p);

#endif
