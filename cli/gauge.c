/* ritz gauge: checks a gauge file, gives its plaquette, and converts it. */
#include "commands.h"
#include "gauge_files.h"
#include "report.h"

#include <stdio.h>

typedef struct request {
    gauge_input input;
    const char *output;
    int format;
    bool two_rows, force;
} request;

static bool read_request(job *j, int argc, const char **argv, request *r)
{
    static const choice formats[] = {{"nersc", RITZ_GAUGE_NERSC},
                                     {"ildg", RITZ_GAUGE_ILDG},
                                     {"scidac", RITZ_GAUGE_SCIDAC},
                                     {"milc", RITZ_GAUGE_MILC},
                                     {0}};
    const option options[] = {
        {"convert", 'o', TEXT, &r->output, "OUT", .help = "save the field again; in 32 bits with --precision single"},
        {"output", 0, TEXT, .value = &r->output},
        {"format", 0, CHOICE, &r->format, "NAME", "nersc, ildg, scidac or milc (default: OUT's extension, or ildg)",
         formats},
        {"two-rows", 0, FLAG, &r->two_rows, .help = "leave out each link's third row, as NERSC allows"},
        {"force", 0, FLAG, &r->force, .help = "replace OUT if it exists"},
        extents_option(&r->input),
        {0}};
    if (!read_computing_options(j, argc, argv, options, &r->input.path)) return false;
    if (!r->output && (r->format || r->two_rows))
        refuse(j, "--%s is for the file that --convert writes; FILE is told by its content",
               r->format ? "format" : "two-rows");
    return alive(j);
}

static void add_field(job *j, const request *r, const ritz_gauge *U, ritz_plaquette means)
{
    json_object_update_new(j->result, gauge_file_json(U, &r->input.found));
    add_result(j, "plaquette", number_json(means.plaquette));
    add_result(j, "spatial_plaquette", number_json(means.spatial));
    add_result(j, "temporal_plaquette", number_json(means.temporal));
    add_result(j, "link_trace", number_json(means.link_trace));
}

static void print_field(const request *r, const ritz_gauge *U, ritz_plaquette means)
{
    print_gauge_line(r->input.path, U, &r->input.found);
    printf("\nplaquette   %15.12f\n  spatial   %15.12f\n  temporal  %15.12f\nlink trace  %15.12f\n", means.plaquette,
           means.spatial, means.temporal, means.link_trace);
}

static void answer(job *j, const request *r, const ritz_gauge *U)
{
    const ritz_gauge_storage storage = {r->format, j->precision == RITZ_F32 ? 32 : 0, r->two_rows ? 2 : 0};
    ritz_plaquette means;
    ritz_gauge_file written;
    if (!check(j, ritz_gauge_plaquette(U, &means))) return;
    if (r->output && !check(j, ritz_gauge_write(U, r->output, &storage, &written))) return;
    if (j->json) {
        add_field(j, r, U, means);
        if (r->output) add_result(j, "converted", gauge_file_json(U, &written));
    } else {
        print_field(r, U, means);
        if (r->output) fputs("\nwrote ", stdout);
        if (r->output) print_gauge_line(r->output, U, &written);
    }
    report_profile(j);
}

void run_gauge(job *j, int argc, const char **argv)
{
    request r = {.input.reals = 18}; /* a rebuilt third row would change the last bits, and the checksum */
    if (!read_request(j, argc, argv, &r)) return;
    check_field_output(j, r.output, r.input.path, r.force);
    open_device(j, r.input.path);
    if (alive(j)) ritz_profile_reset(j->ctx, j->profile);
    ritz_gauge *U = load_gauge(j, &r.input);
    if (U) answer(j, &r, U);
    ritz_gauge_destroy(U);
}
