/* One run of a command. As in the library, the first failure sticks, and the steps after it do nothing. */
#ifndef CLI_JOB_H
#define CLI_JOB_H

#include <ritz/ritz.h>

#include <inttypes.h>
#include <jansson.h>

typedef struct job {
    /* The options that the computing commands share. */
    const char *device;
    int precision; /* RITZ_F64 or RITZ_F32 */
    size_t max_memory;
    int64_t max_rhs;
    bool profile, json;

    size_t effort; /* if set, the work is that of a matrix this many times as large as the file */

    ritz_context *ctx;
    ritz_status status;
    char message[2048];
    json_t *result;  /* the command's own part of the JSON */
    json_t *strings; /* keeps the text of options alive */
    double started;

    bool solved; /* a solver ran, and left the following */
    ritz_report report;
    ritz_profile solver_profile;
    double solver_started, solver_seconds;
} job;

job start_job(void);
void free_job(job *j);

double clock_seconds(void);

/* False once the job has failed. A solver that stops short still has an answer, so the job goes on. */
bool alive(const job *j);

__attribute__((format(printf, 3, 4))) void end_job(job *j, ritz_status status, const char *format, ...);

/* Bad input or usage. */
#define refuse(j, ...) end_job(j, RITZ_INVALID_ARGUMENT, __VA_ARGS__)

/* Takes in the status of a call to Ritz, and says whether the job is still alive. check_about is for calls whose
 * messages would not name the file that they concern. */
bool check(job *j, ritz_status status);
bool check_about(job *j, const char *path, ritz_status status);

/* Makes the context. The size of the file tells "auto" whether a GPU is worth starting. */
void open_device(job *j, const char *matrix_path);
void open_device_for(job *j, size_t bytes);

/* The real or the complex type of the job's precision. */
ritz_type job_type(const job *j, bool is_complex);

/* Zeroed host memory, to be freed, and a zeroed block, which goes with the context. */
void *allocate(job *j, int64_t count, size_t size);
ritz_block create_block(job *j, ritz_type type, int64_t rows, int64_t cols);

/* Around the call of a solver, which fills j->report. */
void begin_solver(job *j);
void end_solver(job *j, const char *path, ritz_status status);

#endif
