/* ritz circuit: the outcomes of an OpenQASM circuit. */
#include "commands.h"
#include "options.h"
#include "progress.h"
#include "report.h"

#include <ritz/qubits.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_TOP = 16, BAR_LENGTH = 40 };

typedef struct request {
    const char *path;
    json_t *inputs;
    int64_t rows; /* of a histogram */
    ritz_distribution_options options;
} request;

static bool read_request(job *j, int argc, const char **argv, request *r)
{
    ritz_distribution_options *o = &r->options;
    bool shots_only = false;
    const option options[] = {
        {"top", 'k', COUNT, &o->top, "K", .help = "how many of the likeliest outcomes (default 16)"},
        {"shots", 0, COUNT, &o->shots, "N", .help = "also draw N outcomes at random"},
        {"shots-only", 0, FLAG, &shots_only, .help = "leave out the exact probabilities"},
        {"seed", 0, SEED, &o->seed, "N", .help = "the seed of the shots (default 0)"},
        {"input", 0, SETTINGS, r->inputs, "NAME=X", .help = "the value of an input; repeat it, or separate by commas"},
        {"max-branches", 0, COUNT, &o->max_branches, "N", .help = "the most branches of measurements to sum exactly"},
        {0}};
    if (!read_computing_options(j, argc, argv, options, &r->path)) return false;
    if (shots_only && !o->shots) refuse(j, "--shots-only needs --shots");
    r->rows = o->top ? o->top : DEFAULT_TOP;
    o->top = shots_only ? -1 : r->rows;
    o->single_precision = j->precision == RITZ_F32;
    return alive(j);
}

static double *values_of_inputs(job *j, const request *r, const ritz_circuit *circuit)
{
    const int count = ritz_circuit_describe(circuit).parameters;
    double *values = allocate(j, count + 1, sizeof *values);
    const char *missing = NULL;
    for (int i = count; values && i-- > 0;) {
        const char *name = ritz_circuit_parameter_name(circuit, i);
        values[i] = json_number_value(json_object_get(r->inputs, name));
        if (json_object_del(r->inputs, name) != 0) missing = name;
    }
    if (json_object_size(r->inputs))
        refuse(j, "%s has no input '%s'%s%s", r->path, json_object_iter_key(json_object_iter(r->inputs)),
               missing ? ", but needs a value for " : "", missing ? missing : "");
    if (missing) refuse(j, "%s: the input '%s' needs a value, as in --input %s=0.5", r->path, missing, missing);
    return values;
}

/* In the time that "auto" reckons for a matrix, a CPU applies some 10^4 fused gates to a state of its size. Setting the
 * state up and reading it out cost as much as 150 gates, and a reset as much as 20. A tiny state cannot fill a GPU. */
static size_t job_bytes_of(const job *j, ritz_circuit_info info)
{
    const double state = ldexp((double)ritz_type_size(job_type(j, true)), info.used_qubits);
    const double gates = 150 + (double)info.gates + 20 * (double)info.resets;
    return info.used_qubits < 13 ? 1 : (size_t)fmin(state * gates / 1e4, 0x1p62);
}

static bool simulate(job *j, const request *r, const ritz_circuit *circuit, const double *inputs, ritz_distribution *d)
{
    progress_line line = start_progress();
    line.step = "branch";
    line.measure = "share to come";
    ritz_distribution_options options = r->options;
    options.monitor = line.monitor;
    options.monitor_user = &line;
    ritz_profile_reset(j->ctx, j->profile);
    const ritz_status status = ritz_circuit_distribution(j->ctx, circuit, inputs, &options, d);
    erase_progress(&line);
    return check_about(j, r->path, status);
}

/* The result */

static void add_outcomes(job *j, const request *r, ritz_circuit_info info, const ritz_distribution *d)
{
    add_result(j, "precision", json_string(r->options.single_precision ? "single" : "double"));
    add_result(j, "qubits", json_integer(info.qubits));
    add_result(j, "bits", json_integer(info.bits));
    add_result(j, "gates", json_integer(info.gates));
    add_result(j, "outcomes_of", json_string(d->of_qubits ? "qubits" : "bits"));
    add_result(j, "branches", json_integer(d->branches));
    json_t *probabilities = json_object(), *counts = json_object();
    for (int64_t i = 0; i < d->likeliest; i++)
        json_object_set_new_nocheck(probabilities, d->outcomes[i], number_json(d->probabilities[i]));
    for (int64_t i = 0; i < d->drawn; i++)
        json_object_set_new_nocheck(counts, d->drawn_outcomes[i], json_integer(d->counts[i]));
    if (d->exact) add_result(j, "probabilities", json_incref(probabilities));
    if (r->options.shots) add_result(j, "counts", json_incref(counts));
    json_decref(probabilities);
    json_decref(counts);
    add_gpu_unused(j);
}

static void print_bar(double share_of_longest)
{
    const int length = (int)lround(BAR_LENGTH * share_of_longest);
    if (length) fputs("  ", stdout);
    for (int i = 0; i < length; i++) putchar('#');
    putchar('\n');
}

static void print_probabilities(const ritz_distribution *d, int width)
{
    double rest = 1;
    printf("\n%-*s  %15s\n", width, d->of_qubits ? "qubits" : "outcome", "probability");
    for (int64_t i = 0; i < d->likeliest; i++) {
        const double p = d->probabilities[i];
        printf(p < 1e-4 ? "%-*s  %15.9e" : "%-*s  %15.10f", width, d->outcomes[i], p);
        print_bar(p / d->probabilities[0]);
        rest -= p;
    }
    if (rest > 1e-5) printf("%-*s  %15.10f\n", width, "others", rest);
}

static void print_counts(const request *r, const ritz_distribution *d, int width)
{
    int64_t rest = r->options.shots;
    printf("\n%-*s  %15s\n", width, d->of_qubits ? "qubits" : "outcome", "shots");
    for (int64_t i = 0; i < d->drawn && i < r->rows; i++) {
        printf("%-*s  %15" PRId64, width, d->drawn_outcomes[i], d->counts[i]);
        print_bar((double)d->counts[i] / (double)d->counts[0]);
        rest -= d->counts[i];
    }
    if (rest) printf("%-*s  %15" PRId64 "\n", width, "others", rest);
}

static void print_outcomes(const job *j, const request *r, ritz_circuit_info info, const ritz_distribution *d)
{
    const int width = d->width > (int)strlen("outcome") ? d->width : (int)strlen("outcome");
    const char *warning = json_string_value(json_object_get(j->result, "warning"));
    printf("%s: %d qubit%s, %" PRId64 " gate%s, %" PRId64 " measurement%s, in %s precision\n", r->path, info.qubits,
           info.qubits == 1 ? "" : "s", info.gates, info.gates == 1 ? "" : "s", info.measurements,
           info.measurements == 1 ? "" : "s", r->options.single_precision ? "single" : "double");
    if (d->exact) print_probabilities(d, width);
    if (r->options.shots) print_counts(r, d, width);
    if (warning) printf("\nwarning: %s\n", warning);
    printf("\ndone on %s: %" PRId64 " branch%s, %.3g s in all\n", ritz_context_info(j->ctx).device, d->branches,
           d->branches == 1 ? "" : "es", clock_seconds() - j->started);
}

static void answer(job *j, const request *r, const ritz_circuit *circuit, const double *inputs)
{
    const ritz_circuit_info info = ritz_circuit_describe(circuit);
    ritz_distribution d;
    open_device_for(j, job_bytes_of(j, info));
    if (!alive(j) || !simulate(j, r, circuit, inputs, &d)) return;
    if (!d.exact && r->options.top > 0)
        add_result(j, "warning", json_string("the branches are too many to sum exactly, so there are only shots"));
    if (j->json)
        add_outcomes(j, r, info, &d);
    else
        print_outcomes(j, r, info, &d);
    report_profile(j);
    ritz_distribution_free(j->ctx, &d);
}

/* Only the circuit tells whether a GPU is worth starting, so it is read in a context of its own. */
void run_circuit(job *j, int argc, const char **argv)
{
    request r = {.inputs = json_object()};
    ritz_context *host = NULL;
    ritz_circuit *circuit = NULL;
    if (read_request(j, argc, argv, &r)) {
        ritz_status status =
            ritz_context_create(&(ritz_context_options){.device = "cpu", .max_memory = SIZE_MAX}, &host);
        if (status == RITZ_OK) status = ritz_circuit_read(host, r.path, &circuit);
        if (status != RITZ_OK) end_job(j, status, "%s", ritz_message(host));
    }
    double *inputs = circuit ? values_of_inputs(j, &r, circuit) : NULL;
    if (inputs) answer(j, &r, circuit, inputs);
    free(inputs);
    ritz_circuit_destroy(circuit);
    ritz_context_destroy(host);
    json_decref(r.inputs);
}
