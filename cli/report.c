#include "report.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DONE = 0, NOT_CONVERGED = 1, BAD_INPUT = 2, NO_RESOURCES = 3 };

json_t *number_json(double x)
{
    return isfinite(x) ? json_real(x) : json_null();
}

json_t *text_json(const char *text)
{
    json_t *string = json_string(text);
    char *escaped = string ? NULL : calloc(strlen(text) + 1, sizeof "\\xff");
    if (!escaped) return string;
    for (char *end = escaped; *text; text++) {
        const unsigned char c = *text;
        end += sprintf(end, c < 0x80 ? "%c" : "\\x%02x", c);
    }
    string = json_string(escaped);
    free(escaped);
    return string;
}

json_t *numbers_json(const double *x, int64_t count)
{
    json_t *numbers = json_array();
    for (int64_t i = 0; i < count; i++) json_array_append_new(numbers, number_json(x[i]));
    return numbers;
}

void add_result(job *j, const char *key, json_t *value)
{
    json_object_set_new(j->result, key, value);
}

const char *ending_name(ritz_status status)
{
    return status == RITZ_OK ? "converged" : ritz_status_name(status);
}

void mind_rounding(job *j, double magnitude, double residual)
{
    if (j->status == RITZ_OK && residual > magnitude / 100)
        add_result(j, "warning",
                   json_string("a value is near the rounding error of the matrix, so it is known only to "
                               "within its residual"));
}

void print_matrix_line(const char *path, const ritz_operator *A)
{
    const ritz_operator_info a = ritz_operator_describe(A);
    const bool is_complex = ritz_type_is_complex(a.type);
    printf("%s: %" PRId64 " x %" PRId64 ", %s, %s%s, in %s precision\n", path, a.rows, a.cols,
           is_complex ? "complex" : "real", a.hermitian ? "" : "not ", is_complex ? "Hermitian" : "symmetric",
           ritz_type_real(a.type) == RITZ_F32 ? "single" : "double");
}

static const char *device_that_ran(const job *j)
{
    return j->ctx ? ritz_context_info(j->ctx).device : "none";
}

static json_t *profile_json(const ritz_profile *p)
{
    json_t *phases = json_array();
    for (const ritz_phase *phase = p->phases; phase < p->phases + p->phase_count; phase++)
        json_array_append_new(phases, json_pack("{ss sI sf}", "name", phase->name, "calls", (json_int_t)phase->calls,
                                                "seconds", phase->seconds));
    json_t *profile =
        json_pack("{sf sf so}", "seconds", p->seconds, "unaccounted_seconds", p->unaccounted_seconds, "phases", phases);
    json_object_set_new(profile, "launches", json_integer(p->launches));
    json_object_set_new(profile, "waits", json_integer(p->waits));
    json_object_set_new(profile, "allocations", json_integer(p->allocations));
    json_object_set_new(profile, "bytes_to_device", json_integer(p->bytes_to_device));
    json_object_set_new(profile, "bytes_to_host", json_integer(p->bytes_to_host));
    json_object_set_new(profile, "peak_memory", json_integer((json_int_t)p->peak_memory));
    return profile;
}

static void print_profile(const ritz_profile *p)
{
    printf("\n%-20s %10s %12s\n", "phase", "calls", "seconds");
    for (const ritz_phase *phase = p->phases; phase < p->phases + p->phase_count; phase++)
        printf("%-20s %10" PRId64 " %12.6f\n", phase->name, phase->calls, phase->seconds);
    printf("%-31s %12.6f\n%-31s %12.6f\n\n", "unaccounted", p->unaccounted_seconds, "total", p->seconds);
    printf("%" PRId64 " launches, %" PRId64 " host waits, %" PRId64 " allocations\n", p->launches, p->waits,
           p->allocations);
    printf("%" PRId64 " bytes to the device, %" PRId64 " to the host; peak memory %.4g MiB\n", p->bytes_to_device,
           p->bytes_to_host, (double)p->peak_memory / 0x1p20);
}

void report_profile(job *j)
{
    const ritz_profile profile = ritz_profile_read(j->ctx);
    if (j->profile && j->json) add_result(j, "profile", profile_json(&profile));
    if (j->profile && !j->json) print_profile(&profile);
}

void add_gpu_unused(job *j)
{
    const char *gpu_unused = ritz_context_info(j->ctx).gpu_unused;
    if (*gpu_unused) add_result(j, "gpu_unused", text_json(gpu_unused));
}

static void add_solver_results(job *j)
{
    add_result(j, "precision", json_string(j->precision == RITZ_F32 ? "single" : "double"));
    add_result(j, "residual", number_json(j->report.residual));
    add_result(j, "iterations", json_integer(j->report.iterations));
    add_result(j, "applications", json_integer(j->report.applications));
    add_result(j, "restarts", json_integer(j->report.restarts));
    add_result(j, "solver_seconds", json_real(j->solver_seconds));
    add_gpu_unused(j);
    if (j->profile) add_result(j, "profile", profile_json(&j->solver_profile));
}

static void print_json(job *j)
{
    if (j->solved) add_solver_results(j);
    if (j->status != RITZ_OK) add_result(j, "message", text_json(j->message));
    json_t *all = json_pack("{ss ss sf}", "status", j->solved ? ending_name(j->status) : ritz_status_name(j->status),
                            "device", device_that_ran(j), "seconds", clock_seconds() - j->started);
    json_object_update(all, j->result);
    json_dumpf(all, stdout, 0);
    putchar('\n');
    json_decref(all);
}

static void print_summary(const job *j)
{
    const char *warning = json_string_value(json_object_get(j->result, "warning"));
    if (warning) printf("\nwarning: %s\n", warning);
    printf("\n%s on %s: %" PRId64 " iterations, %" PRId64 " applications, %.3g s in the solver, %.3g s in all\n",
           ending_name(j->report.status), device_that_ran(j), j->report.iterations, j->report.applications,
           j->solver_seconds, clock_seconds() - j->started);
    if (j->profile) print_profile(&j->solver_profile);
}

static int exit_status_of(ritz_status status)
{
    switch (status) {
    case RITZ_OK: return DONE;
    case RITZ_LAPACK_FAILED: return NOT_CONVERGED;
    case RITZ_OUT_OF_MEMORY:
    case RITZ_NO_DEVICE:
    case RITZ_DEVICE_FAULT: return NO_RESOURCES;
    default: return ritz_status_has_answer(status) ? NOT_CONVERGED : BAD_INPUT;
    }
}

int report_ending(job *j)
{
    if (j->json)
        print_json(j);
    else if (j->solved)
        print_summary(j);
    if (fflush(stdout) != 0 || ferror(stdout))
        end_job(j, RITZ_IO_ERROR, "cannot write to standard output: %s", strerror(errno));
    if (j->status != RITZ_OK) fprintf(stderr, "ritz: %s\n", j->message);
    return exit_status_of(j->status);
}
