/* From a file or a string to a circuit. */
#include "matrix/files/formats.h"
#include "qubits/qasm/reader.h"

#include <limits.h>

static void free_lists(reader *r)
{
    void *const lists[] = {r->names.at,     r->buckets.at,     r->hidden.at, r->members.at, r->operands.at,
                           r->wires_of.at,  r->definitions.at, r->calls.at,  r->terms.at,   r->modifiers.at,
                           r->arguments.at, r->values.at,      r->wires.at,  r->signals.at};
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++) pool_give(r->ctx, lists[i]);
}

static void read_text(reader *r, const input_file *in)
{
    provide_keywords(r);
    provide_mathematics(r);
    provide_gates(r);
    if (failed(r->ctx)) return;
    start_text(r, in->bytes, in->size);
    read_program(r);
    if (!failed(r->ctx)) put_wires_in_order(r);
    r->circuit->line = 0;
}

static ritz_circuit *circuit_from(ritz_context *ctx, const input_file *in)
{
    if (input_is_utf16(in)) fail(ctx, RITZ_BAD_FILE, "the text is in UTF-16; save it as UTF-8");
    if (in->size > INT_MAX) fail(ctx, RITZ_BAD_FILE, "the text is longer than 2 GiB");

    reader r = {ctx, new_circuit(ctx, 0, 0), .work_left = MOST_EXPANSION + in->size, .turns = 1};
    r.c_locale = newlocale(LC_ALL_MASK, "C", NULL);
    find_name(&r, (word){"", 0}); /* the name numbered zero stands for none */
    if (!failed(ctx) && RESERVE(ctx, r.wires, MOST_BITS)) read_text(&r, in);
    freelocale(r.c_locale);
    free_lists(&r);
    if (failed(ctx)) ritz_circuit_destroy(r.circuit);
    return failed(ctx) ? NULL : r.circuit;
}

ritz_status ritz_circuit_read(ritz_context *ctx, const char *path, ritz_circuit **circuit)
{
    if (circuit) *circuit = NULL;
    if (!ctx) return RITZ_INVALID_ARGUMENT;
    begin_call(ctx, NULL);
    if (!REQUIRE(ctx, path && circuit, "circuit_read: the path or the place for the circuit is NULL"))
        return end_call(ctx);
    const input_file in = open_input(ctx, path);
    if (!failed(ctx)) refuse_compressed(ctx, &in);
    if (!failed(ctx)) *circuit = circuit_from(ctx, &in);
    close_input(&in);
    name_file_in_message(ctx, path);
    return end_call(ctx);
}

ritz_status ritz_circuit_parse(ritz_context *ctx, const char *text, ritz_circuit **circuit)
{
    if (circuit) *circuit = NULL;
    if (!ctx) return RITZ_INVALID_ARGUMENT;
    begin_call(ctx, "circuit_parse");
    if (REQUIRE(ctx, text && circuit, "the text or the place for the circuit is NULL"))
        *circuit = circuit_from(ctx, &(input_file){.bytes = text, .size = strlen(text)});
    return end_call(ctx);
}
