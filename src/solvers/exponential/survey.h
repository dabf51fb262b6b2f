/* The error of y(s) = V exp(s d H) e_1 as an approximation of exp(s d A) V e_1, along the way from s = 0. */
#ifndef SOLVERS_EXPONENTIAL_SURVEY_H
#define SOLVERS_EXPONENTIAL_SURVEY_H

#include "solvers/exponential/flow.h"

/* Relative to the norm of the result. */
typedef struct error_estimate {
    double truncation, rounding;
} error_estimate;

typedef struct sample {
    double s, log_norm;
    double lead; /* the logarithm of how much more than y(s) an error in y(0) can have grown */
    error_estimate error;
    double source, defect; /* about where the error of the last stride arose, and its size */
} sample;

/* What is asked of a basis. */
typedef struct survey_terms {
    bool hermitian;
    double beta;    /* the length of what the basis leaves out of A v_m */
    bool invariant; /* so that beta is rounding error */
    double norm;    /* of A, from below */
    double epsilon; /* of the vectors */
    double length;  /* of the way */
    double rate;    /* of error that a substep may commit, for each unit of s */
    double give_up; /* the error at which to stop looking */
} survey_terms;

typedef struct survey {
    survey_terms terms;
    sample *samples;
    int64_t count;
    double first_power; /* of s, with which the defect rises in the first stride */
    point walkers[2];   /* the solution; and, if H is not Hermitian, a vector that stands for errors */
    point kept;         /* the solution at the last sample that a substep could reach */
} survey;

/* For a basis of up to this many vectors, in the current scope. */
survey take_survey(ritz_context *ctx, int64_t most);
size_t survey_memory(const ritz_context *ctx, int64_t most);

/* Samples the error up to the end of the way, or as far as the terms let it. */
void survey_flow(survey *v, flow *f, survey_terms terms);

static inline sample last_sample(const survey *v)
{
    return v->samples[v->count - 1];
}

/* Between the samples; beyond the last, the errors are infinite. */
sample sample_at(const survey *v, double s);

/* An error this far below that of rounding is not worth lowering. */
double negligible_error(const survey_terms *terms, double s);

/* The longest substep that keeps to the rate. */
double longest_substep(const survey *v);

/* Moves p on to s, from where the survey has been if that is nearer. */
void follow_survey(const survey *v, flow *f, point *p, double s);

#endif
