#include "job.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>

double clock_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

job start_job(void)
{
    return (job){.precision = RITZ_F64, .result = json_object(), .strings = json_array(), .started = clock_seconds()};
}

void free_job(job *j)
{
    ritz_context_destroy(j->ctx);
    json_decref(j->result);
    json_decref(j->strings);
}

bool alive(const job *j)
{
    return ritz_status_has_answer(j->status);
}

void end_job(job *j, ritz_status status, const char *format, ...)
{
    if (!alive(j)) return;
    j->status = status;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(j->message, sizeof j->message, format, arguments);
    va_end(arguments);
}

bool check(job *j, ritz_status status)
{
    if (status != RITZ_OK) end_job(j, status, "%s", ritz_message(j->ctx));
    return alive(j);
}

bool check_about(job *j, const char *path, ritz_status status)
{
    if (status != RITZ_OK) end_job(j, status, "%s: %s", path, ritz_message(j->ctx));
    return alive(j);
}

/* Zero stands for a large job, which a pipe may bring; a missing or empty file is none. */
static size_t job_bytes(const char *path)
{
    struct stat about;
    if (!path || stat(path, &about) != 0) return 1;
    if (S_ISFIFO(about.st_mode)) return 0;
    return about.st_size > 0 ? about.st_size : 1;
}

void open_device(job *j, const char *matrix_path)
{
    open_device_for(j, job_bytes(matrix_path) * (j->effort ? j->effort : 1));
}

void open_device_for(job *j, size_t bytes)
{
    if (!alive(j)) return;
    const ritz_context_options options = {
        .device = j->device, .max_memory = j->max_memory, .job_bytes = bytes, .max_rhs = j->max_rhs};
    if (check(j, ritz_context_create(&options, &j->ctx))) return;
    ritz_context_destroy(j->ctx);
    j->ctx = NULL;
}

ritz_type job_type(const job *j, bool is_complex)
{
    return is_complex ? ritz_type_complex(j->precision) : (ritz_type)j->precision;
}

void *allocate(job *j, int64_t count, size_t size)
{
    void *memory = alive(j) ? calloc(count, size) : NULL;
    if (!memory)
        end_job(j, RITZ_OUT_OF_MEMORY, "out of memory on the host for %" PRId64 " items of %zu bytes", count, size);
    return memory;
}

ritz_block create_block(job *j, ritz_type type, int64_t rows, int64_t cols)
{
    ritz_block x = {0};
    if (alive(j)) check(j, ritz_block_create(j->ctx, type, rows, cols, &x));
    return x;
}

void begin_solver(job *j)
{
    ritz_profile_reset(j->ctx, j->profile);
    j->solver_started = clock_seconds();
}

void end_solver(job *j, const char *path, ritz_status status)
{
    j->solver_seconds = clock_seconds() - j->solver_started;
    j->solver_profile = ritz_profile_read(j->ctx);
    j->solved = check_about(j, path, status);
}
