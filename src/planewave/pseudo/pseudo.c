/* From a file or a string to a pseudopotential. */
#include "planewave/pseudo/pseudo.h"

#include "matrix/files/formats.h"

#include <string.h>

enum { LONGEST_TEXT = 64 << 20 };

static const char symbols[HEAVIEST_ELEMENT + 1][3] = {
    "",   "H",  "He", "Li", "Be", "B",  "C",  "N",  "O",  "F",  "Ne", "Na", "Mg", "Al", "Si", "P",  "S",
    "Cl", "Ar", "K",  "Ca", "Sc", "Ti", "V",  "Cr", "Mn", "Fe", "Co", "Ni", "Cu", "Zn", "Ga", "Ge", "As",
    "Se", "Br", "Kr", "Rb", "Sr", "Y",  "Zr", "Nb", "Mo", "Tc", "Ru", "Rh", "Pd", "Ag", "Cd", "In", "Sn",
    "Sb", "Te", "I",  "Xe", "Cs", "Ba", "La", "Ce", "Pr", "Nd", "Pm", "Sm", "Eu", "Gd", "Tb", "Dy", "Ho",
    "Er", "Tm", "Yb", "Lu", "Hf", "Ta", "W",  "Re", "Os", "Ir", "Pt", "Au", "Hg", "Tl", "Pb", "Bi", "Po",
    "At", "Rn", "Fr", "Ra", "Ac", "Th", "Pa", "U",  "Np", "Pu", "Am", "Cm", "Bk", "Cf", "Es", "Fm", "Md",
    "No", "Lr", "Rf", "Db", "Sg", "Bh", "Hs", "Mt", "Ds", "Rg", "Cn", "Nh", "Fl", "Mc", "Lv", "Ts", "Og"};

bool is_word(word w, const char *text)
{
    return w.length == strlen(text) && strncasecmp(w.text, text, w.length) == 0;
}

double scan_parameter(scanner *s, const char *what)
{
    const double value = scan_real_number(s, what);
    if (fabs(value) > 1e15) complain(s, RITZ_BAD_FILE, "%s %g is absurdly large", what, value);
    return value;
}

int atomic_number_of(scanner *s, word symbol)
{
    for (int z = 1; z <= HEAVIEST_ELEMENT; z++)
        if (is_word(symbol, symbols[z])) return z;
    complain(s, RITZ_BAD_FILE, "%s is not the symbol of an element", quote_word(symbol).text);
    return 0;
}

/* A fractional atom, such as the hydrogen that closes a surface, may pass its element's number. */
void check_valence(scanner *s, const ritz_pseudo *p)
{
    if (p->valence <= 0 || p->valence >= p->atomic_number + 1)
        complain(s, RITZ_BAD_FILE, "%s cannot have a valence of %g", symbols[p->atomic_number], p->valence);
}

static size_t bytes_of_samples(const ritz_pseudo *p)
{
    return (size_t)(PROJECTORS + p->channels) * p->points * sizeof(double);
}

ritz_pseudo *new_pseudo(ritz_context *ctx, const ritz_pseudo *head)
{
    ritz_pseudo *p = pool_take(ctx, HOST_MEMORY, 1, sizeof *p + bytes_of_samples(head));
    if (!p) return NULL;
    *p = *head;
    p->ctx = ctx;
    memset(p->samples, 0, bytes_of_samples(p));
    return p;
}

ritz_pseudo *copy_pseudo(ritz_context *ctx, const ritz_pseudo *p)
{
    ritz_pseudo *copy = new_pseudo(ctx, p);
    if (copy) memcpy(copy->samples, p->samples, bytes_of_samples(p));
    return copy;
}

static ritz_pseudo *pseudo_from(ritz_context *ctx, const input_file *in)
{
    if (input_is_utf16(in)) fail(ctx, RITZ_BAD_FILE, "the text is in UTF-16; save it as UTF-8");
    if (!memchr(in->bytes, '\n', in->size) && memchr(in->bytes, '\r', in->size))
        fail(ctx, RITZ_BAD_FILE, "the lines end in CR alone; save the text with LF or CRLF");
    if (in->size > LONGEST_TEXT) fail(ctx, RITZ_BAD_FILE, "at over 64 MiB, this is no pseudopotential");
    if (failed(ctx)) return NULL;

    scanner s = {.at = in->bytes, .end = in->bytes + in->size, .c_locale = newlocale(LC_ALL_MASK, "C", NULL)};
    if (input_starts_with(in, BYTE_ORDER_MARK)) s.at += strlen(BYTE_ORDER_MARK);
    skip_space(&s);
    ritz_pseudo *p = s.at < s.end && *s.at == '<' ? read_upf(ctx, &s) : read_gth(ctx, &s);
    freelocale(s.c_locale);
    if (s.status != RITZ_OK) {
        int line = 1;
        for (const char *c = in->bytes; c < s.complained_at; c++) line += *c == '\n';
        fail(ctx, s.status, "line %d: %s", line, s.complaint);
    }
    return failed(ctx) ? NULL : pool_keep(ctx, p);
}

ritz_status ritz_pseudo_read(ritz_context *ctx, const char *path, ritz_pseudo **pseudo)
{
    if (pseudo) *pseudo = NULL;
    if (!ctx) return RITZ_INVALID_ARGUMENT;
    begin_call(ctx, NULL);
    if (!REQUIRE(ctx, path && pseudo, "pseudo_read: the path or the place for the pseudopotential is NULL"))
        return end_call(ctx);
    const input_file in = open_input(ctx, path);
    if (!failed(ctx)) refuse_compressed(ctx, &in);
    if (!failed(ctx)) *pseudo = pseudo_from(ctx, &in);
    close_input(&in);
    name_file_in_message(ctx, path);
    return end_call(ctx);
}

ritz_status ritz_pseudo_parse(ritz_context *ctx, const char *text, ritz_pseudo **pseudo)
{
    if (pseudo) *pseudo = NULL;
    if (!ctx) return RITZ_INVALID_ARGUMENT;
    begin_call(ctx, "pseudo_parse");
    if (REQUIRE(ctx, text && pseudo, "the text or the place for the pseudopotential is NULL"))
        *pseudo = pseudo_from(ctx, &(input_file){.bytes = text, .size = strlen(text)});
    return end_call(ctx);
}

void ritz_pseudo_destroy(ritz_pseudo *pseudo)
{
    if (pseudo) pool_give(pseudo->ctx, pseudo);
}

ritz_pseudo_info ritz_pseudo_describe(const ritz_pseudo *pseudo)
{
    if (!pseudo) return (ritz_pseudo_info){0};
    ritz_pseudo_info info = {.atomic_number = pseudo->atomic_number,
                             .valence = pseudo->valence,
                             .core_correction = pseudo->core_correction,
                             .functional = pseudo->functional[0] ? pseudo->functional : NULL};
    memcpy(info.element, symbols[pseudo->atomic_number], sizeof *symbols);
    for (int i = 0; i < pseudo->channels; i++) info.projectors += 2 * pseudo->l[i] + 1;
    return info;
}
