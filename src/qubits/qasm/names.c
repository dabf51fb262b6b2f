/* Every name in the text gets a number when it is scanned, by which its meaning is then found. */
#include "qubits/qasm/reader.h"

/* The name's bucket, or the empty one that it would take. Buckets hold numbers of names, counted from one. */
static int *bucket_of(const reader *r, word text)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < text.length; i++) hash = (hash ^ hash >> 32 ^ (uint8_t)text.text[i]) * 0x9e3779b97f4a7c15U;
    for (hash >>= 32;; hash++) {
        int *bucket = &r->buckets.at[hash & (r->buckets.count - 1)];
        if (!*bucket) return bucket;
        const word known = r->names.at[*bucket - 1].text;
        if (known.length == text.length && memcmp(known.text, text.text, text.length) == 0) return bucket;
    }
}

static void add_buckets(reader *r)
{
    const int64_t count = max64(1024, 2 * r->buckets.count);
    if (!RESERVE(r->ctx, r->buckets, count - r->buckets.count)) return;
    r->buckets.count = count;
    memset(r->buckets.at, 0, count * sizeof *r->buckets.at);
    for (int n = 0; n < r->names.count; n++) *bucket_of(r, r->names.at[n].text) = n + 1;
}

/* Zero after a failure, which is a name too. */
int find_name(reader *r, word text)
{
    if (2 * r->names.count >= r->buckets.count) add_buckets(r);
    if (!RESERVE(r->ctx, r->names, 1)) return 0;
    int *bucket = bucket_of(r, text);
    if (!*bucket) {
        r->names.at[r->names.count++] = (name){.text = text};
        *bucket = r->names.count;
    }
    return *bucket - 1;
}

name *provide(reader *r, const char *text)
{
    const int n = find_name(r, (word){text, strlen(text)});
    return &r->names.at[n];
}

static bool is_local(meaning means)
{
    return means.kind == GATE_PARAMETER || means.kind == GATE_QUBIT;
}

void declare(reader *r, int n, meaning means)
{
    const meaning before = r->names.at[n].means;
    if (!INSIST(r, r->blocks ? !is_local(before) : !before.line, "%s is declared already, on line %d",
                quoted(r, n).text, before.line))
        return;
    if (r->blocks) PUSH(r->ctx, r->hidden, (hidden_meaning){n, before});
    means.line = r->at.line;
    r->names.at[n].means = means;
}

int64_t open_scope(reader *r)
{
    r->blocks++;
    return r->hidden.count;
}

void close_scope(reader *r, int64_t scope)
{
    r->blocks--;
    while (r->hidden.count > scope) {
        const hidden_meaning *h = &r->hidden.at[--r->hidden.count];
        r->names.at[h->name].means = h->means;
    }
}
