/* A command's options, declared as a table and checked as they are read. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include "job.h"

/* Each kind says what an option's value points to. */
typedef enum option_kind {
    FLAG,      /* bool */
    TEXT,      /* const char *, valid as long as the job */
    CHOICE,    /* int */
    COUNT,     /* int64_t, at least 1 */
    SEED,      /* uint64_t */
    TOLERANCE, /* double, between 0 and 1 */
    REAL,      /* double, finite */
    NUMBER,    /* ritz_complex, finite */
    NUMBERS,   /* json_t *, an array that gains [re, im] for each; they may be repeated, or separated by commas */
    SETTINGS,  /* json_t *, an object that gains a real number for each NAME=X; likewise */
    BYTES      /* size_t */
} option_kind;

/* Lists of choices and of options end with a NULL name. */
typedef struct choice {
    const char *name;
    int value;
} choice;

typedef struct option {
    const char *name;
    char letter;
    option_kind kind;
    void *value;
    const char *placeholder, *help; /* an option without help is another name for one that has it */
    const choice *choices;
} option;

/* The rows of every command that fills in a ritz_eigsolve_options. */
/* clang-format off */
#define EIGSOLVE_OPTIONS(o)                                                                                            \
    {"rtol", 0, TOLERANCE, &(o)->rtol, "X", .help = "stop at |Ax - lambda x| <= X |lambda|; also --tol"},              \
    {"tol", 0, TOLERANCE, .value = &(o)->rtol},                                                                        \
    {"max-iterations", 0, COUNT, &(o)->max_iterations, "N", .help = "the most Krylov steps"},                          \
    {"basis-size", 0, COUNT, &(o)->basis_size, "N", .help = "the most basis vectors"},                                 \
    {"block-size", 0, COUNT, &(o)->block_size, "N", .help = "use block Lanczos, on N vectors at once"},                \
    {"chebyshev-degree", 0, COUNT, &(o)->chebyshev_degree, "N", .help = "iterate on a polynomial of this degree"}
/* clang-format on */

/* Reads a command line with one FILE, the command's own options and those of every computing command. False if there is
 * nothing more to do, after --help or a mistake. */
bool read_computing_options(job *j, int argc, const char **argv, const option *own, const char **file);

/* The same for a command that takes only --json and --help. */
bool read_plain_options(job *j, int argc, const char **argv);

/* The first name that the value has. */
const char *choice_name(const choice *choices, int value);

#endif
