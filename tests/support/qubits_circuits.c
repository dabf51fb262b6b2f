#include "support/qubits_circuits.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void destroy_circuit(void *circuit)
{
    ritz_circuit_destroy(circuit);
}

ritz_circuit *own_circuit(ritz_status status, ritz_circuit **circuit)
{
    EXPECT_OK(status);
    return own(*circuit, destroy_circuit);
}

ritz_circuit *new_circuit(fixture *f, int qubits, int bits)
{
    ritz_circuit *circuit;
    return own_circuit(ritz_circuit_create(f->ctx, qubits, bits, &circuit), &circuit);
}

ritz_circuit *parsed(fixture *f, const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    EXPECT(length >= 0);
    ritz_circuit *circuit;
    return own_circuit(ritz_circuit_parse(f->ctx, own(text, free), &circuit), &circuit);
}

typedef struct owned_distribution {
    ritz_context *ctx;
    ritz_distribution lists;
} owned_distribution;

static void free_distribution(void *thing)
{
    owned_distribution *d = thing;
    ritz_distribution_free(d->ctx, &d->lists);
}

ritz_distribution distribution_of(fixture *f, const ritz_circuit *circuit, ritz_distribution_options options)
{
    owned_distribution *d = own(scratch(1, sizeof *d), free_distribution);
    d->ctx = f->ctx;
    options.single_precision = ritz_type_real(f->type) == RITZ_F32;
    EXPECT_OK(ritz_circuit_distribution(f->ctx, circuit, NULL, &options, &d->lists));
    return d->lists;
}

double probability_in(ritz_distribution d, const char *outcome)
{
    for (int64_t i = 0; i < d.likeliest; i++)
        if (strcmp(d.outcomes[i], outcome) == 0) return d.probabilities[i];
    return 0;
}

const char *repeated(const char *piece, int count)
{
    char *text = scratch(count, 4 * strlen(piece) + 1), *end = text;
    for (int i = 0; i < count; i++)
        for (const char *c = piece; *c; c++)
            end += *c == '#' || *c == '`' ? sprintf(end, "%d", i + (*c == '`')) : sprintf(end, "%c", *c);
    return text;
}
