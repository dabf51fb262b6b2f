/* From a file to an input, and the end of one. */
#include "matrix/files/formats.h"
#include "planewave/pw_input/reader.h"

#include <string.h>

/* A terminated copy whose only blanks are ' ' and '\n'. Its first byte is a spare, so that every word has one before
 * it. */
static void start_text(reader *r, const char *bytes, size_t size)
{
    char *text = pool_take(r->ctx, HOST_MEMORY, size + 2, 1);
    if (!text) return;
    text[0] = ' ';
    for (size_t i = 0; i < size; i++) {
        const bool ends_line = bytes[i] == '\n' || (bytes[i] == '\r' && (i + 1 == size || bytes[i + 1] != '\n'));
        text[i + 1] = ends_line ? '\n' : is_space(bytes[i]) ? ' ' : bytes[i];
    }
    text[size + 1] = '\0';
    r->text = r->at = text + 1;
}

static void load_text(reader *r)
{
    const input_file in = open_input(r->ctx, r->path);
    if (!failed(r->ctx)) refuse_compressed(r->ctx, &in);
    if (INSIST_AT(r, NULL, in.size <= MOST_BYTES, "the file is longer than %d MiB", MOST_BYTES >> 20) &&
        INSIST_AT(r, NULL, !memchr(in.bytes, 0, in.size), "the file is binary or in UTF-16; save it as UTF-8 text")) {
        const size_t mark = input_starts_with(&in, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
        start_text(r, in.bytes + mark, in.size - mark);
    }
    close_input(&in);
}

static whole_input *new_input(ritz_context *ctx)
{
    whole_input *input = pool_keep(ctx, pool_take(ctx, HOST_MEMORY, 1, sizeof *input));
    if (!input) return NULL;
    *input = (whole_input){.ctx = ctx};
    input->shown.crystal.species = input->species;
    input->shown.labels = (const char *const *)input->labels;
    input->shown.pseudo_paths = (const char *const *)input->pseudo_paths;
    return input;
}

static void read_input(reader *r)
{
    void (*const steps[])(reader *) = {load_text,  read_namelists, choose_options,
                                       find_cards, read_structure, read_kpoints};
    for (size_t i = 0; i < sizeof steps / sizeof *steps && !failed(r->ctx); i++) steps[i](r);
}

ritz_status ritz_pw_input_read(ritz_context *ctx, const char *path, ritz_pw_input **input)
{
    if (input) *input = NULL;
    if (!ctx) return RITZ_INVALID_ARGUMENT;
    begin_call(ctx, NULL);
    if (!REQUIRE(ctx, path && input, "pw_input_read: the path or the place for the input is NULL"))
        return end_call(ctx);
    reader r = {ctx, new_input(ctx), path, .c_locale = newlocale(LC_ALL_MASK, "C", NULL)};
    read_input(&r);
    freelocale(r.c_locale);
    name_file_in_message(ctx, path);
    if (failed(ctx))
        ritz_pw_input_destroy((ritz_pw_input *)r.input);
    else
        *input = &r.input->shown;
    return end_call(ctx);
}

ritz_status ritz_pw_input_set_path(ritz_pw_input *input, const char *corners, int points)
{
    if (!input) return RITZ_INVALID_ARGUMENT;
    whole_input *whole = (whole_input *)input;
    ritz_context *ctx = whole->ctx;
    begin_call(ctx, "path");
    if (!REQUIRE(ctx, corners && strlen(corners) <= MOST_BYTES, "the corners are NULL, or longer than a file may be") ||
        !REQUIRE(ctx, points >= 2 && points <= MOST_POINTS, "it must have from 2 to %d points", MOST_POINTS))
        return end_call(ctx);
    reader r = {ctx, whole, .c_locale = newlocale(LC_ALL_MASK, "C", NULL)};
    start_text(&r, corners, strlen(corners));
    if (!failed(ctx)) read_path(&r, points);
    freelocale(r.c_locale);
    return end_call(ctx);
}

void ritz_pw_input_destroy(ritz_pw_input *input)
{
    if (!input) return;
    whole_input *whole = (whole_input *)input;
    ritz_context *ctx = whole->ctx;
    for (int s = 0; s < MOST_SPECIES; s++) {
        ritz_pseudo_destroy(whole->species[s]);
        pool_give(ctx, whole->labels[s]);
        pool_give(ctx, whole->pseudo_paths[s]);
    }
    clear_path(whole);
    pool_give(ctx, (void *)input->crystal.atoms);
    pool_give(ctx, (void *)input->options.kpoints);
    pool_give(ctx, (void *)input->options.functional);
    pool_give(ctx, whole);
}
