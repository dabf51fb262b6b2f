#include "gauge_files.h"

#include "files.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

option extents_option(gauge_input *input)
{
    return (option){"extents",       0,         TEXT,
                    &input->extents, "X,Y,Z,T", .help = "the lattice, for a file that does not say"};
}

static bool parse_extents(const char *text, int64_t *extents)
{
    for (int axis = 0; axis < 4; axis++) {
        char *rest;
        extents[axis] = strtoll(text, &rest, 10);
        if (!isdigit((unsigned char)*text) || !extents[axis] || (axis < 3 ? *rest != ',' && *rest != 'x' : *rest))
            return false;
        text = rest + 1;
    }
    return true;
}

ritz_gauge *load_gauge(job *j, gauge_input *input)
{
    ritz_gauge_options options = {.reals = input->reals};
    if (input->extents && !parse_extents(input->extents, options.extents))
        refuse(j, "--extents must be four whole numbers such as 8,8,8,16, not '%s'", input->extents);
    ritz_gauge *U = NULL;
    if (alive(j)) check(j, ritz_gauge_read(j->ctx, input->path, &options, &U, &input->found));
    return U;
}

void check_field_output(job *j, const char *output, const char *input, bool force)
{
    check_output(j, output, &input, 1);
    struct stat old;
    if (output && !force && stat(output, &old) == 0 && S_ISREG(old.st_mode) && old.st_size > 0)
        refuse(j, "%s: the file exists; --force replaces it", output);
}

typedef struct checksum_text {
    char text[sizeof "01234567 01234567"];
} checksum_text;

static checksum_text spell_checksum(const ritz_gauge_file *file)
{
    checksum_text c;
    snprintf(c.text, sizeof c.text, "%08" PRIx32 " %08" PRIx32, file->checksum[0], file->checksum[1]);
    if (file->checksums == 1) *strchr(c.text, ' ') = '\0';
    return c;
}

json_t *gauge_file_json(const ritz_gauge *U, const ritz_gauge_file *file)
{
    const ritz_gauge_options lattice = ritz_gauge_describe(U);
    const checksum_text checksum = spell_checksum(file);
    json_t *extents = json_array();
    for (int axis = 0; axis < 4; axis++) json_array_append_new(extents, json_integer(lattice.extents[axis]));
    return json_pack("{so ss si si ss ss?}", "extents", extents, "format", ritz_gauge_format_name(file->storage.format),
                     "bits", file->storage.bits, "rows", file->storage.rows, "byte_order",
                     file->little_endian ? "little" : "big", "checksum", file->checksums ? checksum.text : NULL);
}

void print_gauge_line(const char *path, const ritz_gauge *U, const ritz_gauge_file *file)
{
    static const char *const titles[] = {[RITZ_GAUGE_NERSC] = "NERSC",
                                         [RITZ_GAUGE_ILDG] = "ILDG",
                                         [RITZ_GAUGE_SCIDAC] = "SciDAC",
                                         [RITZ_GAUGE_MILC] = "MILC"};
    const ritz_gauge_options lattice = ritz_gauge_describe(U);
    const int64_t *L = lattice.extents;
    const checksum_text checksum = spell_checksum(file);
    printf("%s: %" PRId64 " x %" PRId64 " x %" PRId64 " x %" PRId64 ", %s, %d-bit%s%s, %s%s\n", path, L[0], L[1], L[2],
           L[3], titles[file->storage.format], file->storage.bits, file->little_endian ? ", little-endian" : "",
           file->storage.rows == 2 ? ", two rows" : "", file->checksums ? "checksum " : "no checksum",
           file->checksums ? checksum.text : "");
}
