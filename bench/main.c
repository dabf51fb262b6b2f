/* ritz-bench: times the cases whose names start with the given prefixes, and checks their answers. */
#include "bench.h"

#include <err.h>
#include <inttypes.h>
#include <math.h>
#include <popt.h>
#include <stdlib.h>
#include <string.h>

static const bench_case *const families[] = {eigs_cases,
                                             cg_cases,
                                             linear_cases,
                                             coupled_cases,
                                             lobpcg_cases,
                                             expv_cases,
                                             spectral_cases,
                                             precondition_cases,
                                             apply_cases,
                                             view_cases,
#ifdef RITZ_LATTICE
                                             stencil_cases,
                                             lattice_cg_cases,
                                             mobius_cases,
                                             spinless_cases,
                                             dirac_solve_cases,
#endif
#ifdef RITZ_QUBITS
                                             projector_cases,
                                             pauli_cases,
                                             readout_cases,
                                             circuit_cases,
#endif
#ifdef RITZ_PLANEWAVE
                                             scf_cases,
#endif
                                             NULL};

typedef struct settings {
    char *device, *precision;
    int json, profile, once, list;
    const char **prefixes; /* NULL for all cases */
} settings;

/* Timing */

/* A graph is built at the third sighting of its work, and clocks take a moment to rise. */
enum { WARM_UPS = 3, MIN_RUNS = 5, MAX_RUNS = 500, FIRST_TIMED = 1000000 };
static const double WARM_UP_SECONDS = 0.1, SAMPLING_SECONDS = 0.5, PATIENCE_SECONDS = 2;

typedef struct sample {
    double seconds;
    ritz_report report;
} sample;

static sample time_call(trial *t, const workload *work, int repetition)
{
    sample s = {0};
    require(t->ctx, ritz_synchronize(t->ctx));
    const double start = seconds_now();
    s.report.status = work->call(work->job, repetition, &s.report);
    if (s.report.status != work->expected && !t->wrong) {
        warnx("repetition %d ended as %s: %s", repetition, ritz_status_name(s.report.status), ritz_message(t->ctx));
        t->wrong = true;
        t->report = s.report;
    }
    require(t->ctx, ritz_synchronize(t->ctx));
    s.seconds = seconds_now() - start;
    return s;
}

/* The CPU builds no graphs, so there a slow case makes do with fewer warm-ups. */
static void warm_up(trial *t, const workload *work)
{
    const double patience = ritz_context_info(t->ctx).is_gpu ? INFINITY : PATIENCE_SECONDS - t->first_seconds;
    double spent = 0;
    for (int call = 1; !t->wrong && spent < (call <= WARM_UPS ? patience : WARM_UP_SECONDS); call++)
        spent += time_call(t, work, call).seconds;
}

/* Repetitions are numbered afresh, so that every invocation times the same seeds however long it warmed up. */
static int take_samples(trial *t, const workload *work, sample *samples)
{
    int runs = 0;
    double spent = 0;
    do {
        samples[runs] = time_call(t, work, FIRST_TIMED + runs);
        spent += samples[runs++].seconds;
    } while (!t->wrong && runs < MAX_RUNS && spent < (runs < MIN_RUNS ? PATIENCE_SECONDS : SAMPLING_SECONDS));
    return runs;
}

static int faster(const void *a, const void *b)
{
    const double x = ((const sample *)a)->seconds, y = ((const sample *)b)->seconds;
    return (x > y) - (x < y);
}

static ritz_profile profile_call(trial *t, const workload *work, bool timing)
{
    ritz_profile_reset(t->ctx, timing);
    work->call(work->job, 0, &(ritz_report){0});
    return ritz_profile_read(t->ctx);
}

/* Timing replays no graphs, so the counts come from a call without it. */
static void profile(trial *t, const workload *work)
{
    const ritz_profile counts = profile_call(t, work, false), times = profile_call(t, work, true);
    json_object_update_new(t->details,
                           json_pack("{sIsIsIsIsIsIsI}", "launches", (json_int_t)counts.launches, "graph_replays",
                                     (json_int_t)counts.graph_replays, "waits", (json_int_t)counts.waits, "allocations",
                                     (json_int_t)counts.allocations, "bytes_to_device",
                                     (json_int_t)counts.bytes_to_device, "bytes_to_host",
                                     (json_int_t)counts.bytes_to_host, "peak_memory", (json_int_t)counts.peak_memory));
    t->phases = json_object();
    for (const ritz_phase *phase = times.phases; phase < times.phases + times.phase_count; phase++)
        json_object_set_new(t->phases, phase->name,
                            json_pack("{sfsI}", "seconds", phase->seconds, "calls", (json_int_t)phase->calls));
    json_object_set_new(t->phases, "unaccounted",
                        json_pack("{sfsi}", "seconds", times.unaccounted_seconds, "calls", 1));
}

void measure(trial *t, workload work)
{
    sample samples[MAX_RUNS] = {time_call(t, &work, 0)};
    t->first_seconds = samples[0].seconds;
    t->runs = 1;
    if (!t->once && !t->wrong) {
        warm_up(t, &work);
        t->runs = take_samples(t, &work, samples);
    }
    qsort(samples, t->runs, sizeof *samples, faster);
    t->seconds = samples[t->runs / 2].seconds / work.units;
    if (!t->wrong) t->report = samples[t->runs / 2].report;
    if (t->profile) profile(t, &work);
}

void expect_at_most(trial *t, const char *what, double value, double limit)
{
    if (value <= limit) return;
    warnx("%s is %.3g, above %.3g", what, value, limit);
    t->wrong = true;
}

/* Output */

json_t *json_number(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

static void print_json(const char *name, const trial *t)
{
    const ritz_device_info info = ritz_context_info(t->ctx);
    json_t *line = json_pack("{ss sf so sb ss}", "case", name, "seconds", t->seconds, "error", json_number(t->error),
                             "wrong", t->wrong, "status", ritz_status_name(t->report.status));
    json_object_update_new(line, json_pack("{sI sI sf si}", "iterations", (json_int_t)t->report.iterations,
                                           "applications", (json_int_t)t->report.applications, "first_seconds",
                                           t->first_seconds, "runs", t->runs));
    json_object_update_new(line, json_pack("{ss ss ss si ss}", "device", info.device, "hardware", info.hardware,
                                           "kernels", info.kernels, "threads", info.threads, "precision",
                                           t->real == RITZ_F32 ? "single" : "double"));
    json_object_update(line, t->details);
    if (t->phases) json_object_set(line, "phases", t->phases);
    json_dumpf(line, stdout, JSON_REAL_PRECISION(15));
    putchar('\n');
    json_decref(line);
}

static void print_heading(const ritz_context *ctx)
{
    const ritz_device_info info = ritz_context_info(ctx);
    printf("%s: %s, %s kernels, %d threads\n", info.device, info.hardware, info.kernels, info.threads);
    printf("%-26s %12s %12s %10s %9s\n", "case", "median, ms", "first, ms", "iterations", "error");
}

static void print_row(const char *name, const trial *t)
{
    printf("%-26s %12.4f %12.3f %10" PRId64 " %9.1e%s", name, 1e3 * t->seconds, 1e3 * t->first_seconds,
           t->report.iterations, t->error, t->wrong ? "  WRONG" : "");
    const char *key;
    json_t *value;
    json_object_foreach(t->details, key, value)
    {
        if (json_is_number(value)) printf("  %s %.4g", key, json_number_value(value));
    }
    putchar('\n');
    json_object_foreach(t->phases, key, value)
    {
        printf("    %-22s %12.4f %12.0f calls\n", key, 1e3 * json_number_value(json_object_get(value, "seconds")),
               json_number_value(json_object_get(value, "calls")));
    }
}

/* The program */

/* Returns whether the answer was right. */
static bool run_case(const bench_case *c, const settings *s, bool is_first)
{
    trial t = {.real = s->precision && strcmp(s->precision, "single") == 0 ? RITZ_F32 : RITZ_F64,
               .once = s->once,
               .profile = s->profile,
               .details = json_object()};
    const ritz_status status = ritz_context_create(&(ritz_context_options){.device = s->device}, &t.ctx);
    require(t.ctx, status);
    if (is_first && !s->json) print_heading(t.ctx);
    c->run(&t, c->parameters);
    (s->json ? print_json : print_row)(c->name, &t);
    fflush(stdout);
    json_decref(t.details);
    json_decref(t.phases);
    ritz_context_destroy(t.ctx);
    return !t.wrong;
}

static bool is_chosen(const char *name, const char *const *prefixes)
{
    if (!prefixes) return true;
    for (; *prefixes; prefixes++)
        if (strncmp(name, *prefixes, strlen(*prefixes)) == 0) return true;
    return false;
}

static bool names_a_case(const char *prefix)
{
    for (const bench_case *const *family = families; *family; family++)
        for (const bench_case *c = *family; c->name; c++)
            if (is_chosen(c->name, (const char *[]){prefix, NULL})) return true;
    return false;
}

static int run_cases(const settings *s)
{
    int count = 0, right = 0;
    for (const bench_case *const *family = families; *family; family++)
        for (const bench_case *c = *family; c->name; c++) {
            if (!is_chosen(c->name, s->prefixes)) continue;
            if (s->list)
                puts(c->name);
            else
                right += run_case(c, s, count++ == 0);
        }
    return right == count ? EXIT_SUCCESS : EXIT_WRONG;
}

static void read_arguments(poptContext parser, settings *s)
{
    poptSetOtherOptionHelp(parser, "[OPTION...] [PREFIX...]");
    const int result = poptGetNextOpt(parser);
    if (result != -1) errx(EXIT_USAGE, "%s: %s", poptBadOption(parser, 0), poptStrerror(result));
    if (s->precision && strcmp(s->precision, "single") != 0 && strcmp(s->precision, "double") != 0)
        errx(EXIT_USAGE, "--precision is single or double, not '%s'", s->precision);
    s->prefixes = poptGetArgs(parser);
    for (const char **prefix = s->prefixes; prefix && *prefix; prefix++)
        if (!names_a_case(*prefix)) errx(EXIT_USAGE, "no case starts with '%s'; see --list", *prefix);
}

int main(int argc, const char **argv)
{
    settings s = {0};
    const struct poptOption options[] = {
        {"device", 0, POPT_ARG_STRING, &s.device, 0, "auto (the default), cpu or cuda[:N]", "DEVICE"},
        {"precision", 0, POPT_ARG_STRING, &s.precision, 0, "double (the default) or single", "PRECISION"},
        {"json", 0, POPT_ARG_NONE, &s.json, 0, "print one JSON object a line", NULL},
        {"profile", 0, POPT_ARG_NONE, &s.profile, 0, "add the counts and the phases of one whole call", NULL},
        {"once", 0, POPT_ARG_NONE, &s.once, 0, "make only the first call, to check the answers quickly", NULL},
        {"list", 0, POPT_ARG_NONE, &s.list, 0, "name the cases and run none", NULL},
        POPT_AUTOHELP POPT_TABLEEND};
    poptContext parser = poptGetContext(NULL, argc, argv, options, 0);
    read_arguments(parser, &s);
    const int status = run_cases(&s);
    poptFreeContext(parser);
    free(s.device);
    free(s.precision);
    return status;
}
