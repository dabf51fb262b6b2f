/* How a call ends. Ritz never prints or exits: ritz_message gives the cause of any status but RITZ_OK. */
#ifndef RITZ_STATUS_H
#define RITZ_STATUS_H

#ifdef __cplusplus
#define RITZ_API extern "C" __attribute__((visibility("default")))
#else
#define RITZ_API __attribute__((visibility("default")))
#endif

typedef enum ritz_status {
    RITZ_OK = 0, /* done; for a solver, the true residual of the returned answer meets the tolerance */

    /* A solver stopped short. It returns its current answer with the true residuals. */
    RITZ_ITERATION_LIMIT = 1,
    RITZ_STAGNATED = 2,  /* restarts no longer lower the residual */
    RITZ_INDEFINITE = 3, /* the method needs a positive definite operator or preconditioner, and met another */
    RITZ_CANCELLED = 4,  /* by the monitor */
    RITZ_BREAKDOWN = 5,  /* the method would divide by zero, and starting afresh does not help */

    /* The call failed and its outputs hold no answer. The context stays usable, except after a device fault. */
    RITZ_INVALID_ARGUMENT = 16,
    RITZ_NOT_FINITE = 17, /* NaN or Inf, in an input or from an operator */
    RITZ_CALLBACK_FAILED = 18,
    RITZ_BAD_FILE = 19, /* malformed, truncated, or of a kind that Ritz does not read */
    RITZ_IO_ERROR = 20, /* the system refused to open, read or write a file */
    RITZ_OUT_OF_MEMORY = 21,
    RITZ_NO_DEVICE = 22,
    RITZ_DEVICE_FAULT = 23,
    RITZ_LAPACK_FAILED = 24 /* a small dense problem did not converge */
} ritz_status;

/* "ok", "iteration-limit", "not-finite" and so on. */
RITZ_API const char *ritz_status_name(ritz_status status);

/* Nonzero for RITZ_OK and the endings that still return an answer. */
RITZ_API int ritz_status_has_answer(ritz_status status);

/* "MAJOR.MINOR.PATCH" of the loaded library. */
RITZ_API const char *ritz_version(void);

#endif
