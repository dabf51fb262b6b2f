/* Norm-conserving pseudopotentials in the Unified Pseudopotential Format, versions 1 and 2. Files in use are seldom
 * valid XML, so that elements are simply searched for, past the free text at the top. The format's unit is Rydberg. */
#include "planewave/pseudo/pseudo.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

static const double rydberg = 0.5;

typedef struct element {
    const char *name;
    word attributes, content;
} element;

/* The scanner moves about, and is narrowed to the part in hand. */
typedef struct reader {
    scanner *s;
    word text;
} reader;

static const char *end_of(word w)
{
    return w.text + w.length;
}

static word between(const char *first, const char *end)
{
    return (word){first, end - first};
}

static scanner *enter(const reader *r, word part)
{
    r->s->at = part.text;
    r->s->end = end_of(part);
    return r->s;
}

/* The place after "<name" or "</name", or NULL. */
static const char *find_tag(word text, const char *opening, const char *name)
{
    char tag[32];
    const size_t length = snprintf(tag, sizeof tag, "%s%s", opening, name);
    const char *end = end_of(text);
    for (const char *c = text.text; (c = memchr(c, '<', end - c)) && (size_t)(end - c) > length; c++)
        if (is_word((word){c, length}, tag) && (is_space(c[length]) || c[length] == '>' || c[length] == '/'))
            return c + length;
    return NULL;
}

static element find_element(const reader *r, word text, const char *name)
{
    const char *end = end_of(text), *first = find_tag(text, "<", name), *c = first;
    for (char quote = 0; c && c < end && (quote || *c != '>'); c++)
        if (quote ? *c == quote : *c == '"' || *c == '\'') quote = quote ? 0 : *c;
    if (c && c < end) {
        if (c[-1] == '/') return (element){name, between(first, c), {c, 0}};
        const char *closed = find_tag(between(c, end), "</", name);
        if (closed) return (element){name, between(first, c), between(c + 1, closed - strlen(name) - strlen("</"))};
    }
    r->s->at = first ? first : end;
    complain(r->s, RITZ_BAD_FILE, first ? "<%s> is never closed; is the file cut short?" : "<%s> is missing", name);
    return (element){name, {end, 0}, {end, 0}};
}

/* Enters the value, without its blanks; that of an absent attribute is empty. */
static scanner *enter_attribute(const reader *r, element e, const char *name)
{
    scanner *s = enter(r, e.attributes);
    for (const char *equals; (equals = memchr(s->at, '=', s->end - s->at));) {
        skip_space(s);
        word key = between(s->at, equals);
        while (key.length > 0 && is_space(end_of(key)[-1])) key.length--;
        s->at = equals + 1;
        skip_space(s);
        const char *closed = s->at < s->end ? memchr(s->at + 1, *s->at, s->end - s->at - 1) : NULL;
        if (!closed) break;
        if (is_word(key, name)) {
            skip_space(enter(r, between(s->at + 1, closed)));
            return s;
        }
        s->at = closed + 1;
    }
    return enter(r, (word){e.attributes.text, 0});
}

static bool scan_truth(scanner *s)
{
    const word w = scan_word(s);
    if (is_word(w, "T") || is_word(w, "true") || is_word(w, ".true.") || is_word(w, ".T.")) return true;
    if (w.length > 0 && !is_word(w, "F") && !is_word(w, "false") && !is_word(w, ".false.") && !is_word(w, ".F."))
        complain(s, RITZ_BAD_FILE, "%s is neither T nor F", quote_word(w).text);
    return false;
}

static int scan_in_range(scanner *s, const char *what, int least, int most)
{
    const int64_t number = scan_whole_number(s, what);
    if (number >= least && number <= most) return (int)number;
    complain(s, RITZ_BAD_FILE, "%s is %" PRId64 ", but must be from %d to %d", what, number, least, most);
    return least;
}

/* Fortran leaves the E out of an exponent of three digits, as in 1.5-100. Such a number is nothing here. */
static double scan_sample(scanner *s)
{
    const char *start = s->at;
    const word w = scan_word(s);
    if (w.length > 4 && end_of(w)[-4] == '-' && isdigit((unsigned char)end_of(w)[-5])) return 0;
    s->at = start;
    return scan_parameter(s, "the value");
}

static void scan_samples(scanner *s, const char *name, int count, double unit, double *samples)
{
    for (int i = 0; i < count && s->status == RITZ_OK; i++) {
        skip_space(s);
        if (s->at == s->end) complain(s, RITZ_BAD_FILE, "<%s> ends after %d of its %d numbers", name, i, count);
        samples[i] = unit * scan_sample(s);
    }
}

static void read_array(const reader *r, const char *name, int count, double unit, double *samples)
{
    scanner *s = enter(r, find_element(r, r->text, name).content);
    scan_samples(s, name, count, unit, samples);
    skip_space(s);
    if (s->at < s->end) complain(s, RITZ_BAD_FILE, "<%s> goes on after its %d numbers", name, count);
}

/* A short name, or one of four parts. This keeps its words in lower case, with one blank between them. */
static void take_functional(ritz_pseudo *p, word text)
{
    size_t used = 0;
    for (size_t i = 0; i < text.length && used + 2 < sizeof p->functional; i++) {
        if (!isalnum((unsigned char)text.text[i])) continue;
        if (used > 0 && !isalnum((unsigned char)text.text[i - 1])) p->functional[used++] = ' ';
        p->functional[used++] = (char)tolower((unsigned char)text.text[i]);
    }
}

static void refuse(scanner *s, const char *kind)
{
    complain(s, RITZ_BAD_FILE, "%s pseudopotentials are not supported; use a scalar, norm-conserving one", kind);
}

static void check_kind(scanner *s)
{
    const word kind = scan_word(s);
    if (is_word(kind, "PAW")) refuse(s, "PAW");
    if (is_word(kind, "US") || is_word(kind, "USPP")) refuse(s, "ultrasoft");
    if (is_word(kind, "1/r")) refuse(s, "bare Coulomb");
    if (!is_word(kind, "NC") && !is_word(kind, "SL"))
        complain(s, RITZ_BAD_FILE, "the pseudo_type %s is not NC, for norm-conserving", quote_word(kind).text);
}

static void read_header(const reader *r, element header, ritz_pseudo *p)
{
    scanner *s = r->s;
    if (scan_truth(enter_attribute(r, header, "is_paw"))) refuse(s, "PAW");
    if (scan_truth(enter_attribute(r, header, "is_ultrasoft"))) refuse(s, "ultrasoft");
    if (scan_truth(enter_attribute(r, header, "has_so"))) refuse(s, "spin-orbit");
    if (scan_truth(enter_attribute(r, header, "is_coulomb"))) refuse(s, "bare Coulomb");
    check_kind(enter_attribute(r, header, "pseudo_type"));
    p->atomic_number = atomic_number_of(s, scan_word(enter_attribute(r, header, "element")));
    p->core_correction = scan_truth(enter_attribute(r, header, "core_correction"));
    enter_attribute(r, header, "functional");
    take_functional(p, between(s->at, s->end));
    p->valence = scan_real_number(enter_attribute(r, header, "z_valence"), "z_valence");
    check_valence(s, p);
    p->points = scan_in_range(enter_attribute(r, header, "mesh_size"), "mesh_size", 3, MOST_MESH_POINTS);
    p->channels = scan_in_range(enter_attribute(r, header, "number_of_proj"), "number_of_proj", 0, MOST_CHANNELS);
}

static scanner *skip_lines(scanner *s, int count)
{
    for (int i = 0; i < count; i++) {
        skip_line(s);
        skip_space(s);
    }
    return s;
}

/* A value and its label on each line. */
static void read_old_header(const reader *r, element header, ritz_pseudo *p)
{
    enum { FUNCTIONAL_COLUMNS = 20 };
    scanner *s = enter(r, header.content);
    skip_space(s);
    p->atomic_number = atomic_number_of(s, scan_word(skip_lines(s, 1)));
    check_kind(skip_lines(s, 1));
    p->core_correction = scan_truth(skip_lines(s, 1));
    skip_lines(s, 1);
    take_functional(p, (word){s->at, min64(FUNCTIONAL_COLUMNS, s->end - s->at)});
    p->valence = scan_real_number(skip_lines(s, 1), "the valence");
    check_valence(s, p);
    p->points = scan_in_range(skip_lines(s, 4), "the size of the mesh", 3, MOST_MESH_POINTS);
    scan_whole_number(skip_lines(s, 1), "the number of wave functions");
    p->channels = scan_in_range(s, "the number of projectors", 0, MOST_CHANNELS);
    const char *spin_orbit = find_tag(r->text, "<", "PP_ADDINFO");
    if (spin_orbit) refuse(enter(r, (word){spin_orbit, 0}), "spin-orbit");
}

static void read_mesh(const reader *r, ritz_pseudo *p)
{
    double *radii = samples_of(p, RADII), *spacings = samples_of(p, SPACINGS);
    read_array(r, "PP_R", p->points, 1, radii);
    for (int i = 0; i < p->points; i++)
        if (i > 0 ? radii[i] <= radii[i - 1] : radii[i] < 0)
            complain(r->s, RITZ_BAD_FILE, "the radii of <PP_R> do not ascend from zero, at number %d", i + 1);
    read_array(r, "PP_RAB", p->points, 1, spacings);
    for (int i = 1; i < p->points; i++)
        if (spacings[i] <= 0) complain(r->s, RITZ_BAD_FILE, "number %d of <PP_RAB> is not positive", i + 1);
}

static void read_projectors(const reader *r, ritz_pseudo *p)
{
    for (int i = 0; i < p->channels; i++) {
        char name[24];
        snprintf(name, sizeof name, "PP_BETA.%d", i + 1);
        const element e = find_element(r, r->text, name);
        p->l[i] = scan_in_range(enter_attribute(r, e, "angular_momentum"), "angular_momentum", 0, HIGHEST_L);
        scanner *s = enter_attribute(r, e, "cutoff_radius_index");
        int count = s->at < s->end ? scan_in_range(s, "cutoff_radius_index", 0, p->points) : 0;
        if (count == 0) count = p->points;
        scan_samples(enter(r, e.content), name, count, 1, samples_of(p, PROJECTORS + i));
        p->projector_points = (int)max64(p->projector_points, count);
    }
    double d[MOST_CHANNELS * MOST_CHANNELS] = {0};
    read_array(r, "PP_DIJ", p->channels * p->channels, rydberg, d);
    for (int i = 0; i < p->channels * p->channels; i++) p->coupling[i / p->channels][i % p->channels] = d[i];
}

static void read_old_projectors(const reader *r, ritz_pseudo *p)
{
    word rest = r->text;
    for (int i = 0; i < p->channels; i++) {
        const element e = find_element(r, rest, "PP_BETA");
        scanner *s = enter(r, e.content);
        skip_space(s);
        scan_whole_number(s, "the projector's number");
        p->l[i] = scan_in_range(s, "the angular momentum", 0, HIGHEST_L);
        const int count = scan_in_range(skip_lines(s, 1), "the projector's size", 1, p->points);
        scan_samples(skip_lines(s, 1), e.name, count, 1, samples_of(p, PROJECTORS + i));
        p->projector_points = (int)max64(p->projector_points, count);
        rest = between(end_of(e.content), end_of(rest));
    }
    scanner *s = enter(r, find_element(r, rest, "PP_DIJ").content);
    skip_space(s);
    for (int left = scan_in_range(s, "the number of coefficients", 0, p->channels * p->channels); left > 0; left--) {
        const int i = scan_in_range(skip_lines(s, 1), "the row", 1, p->channels) - 1;
        const int j = scan_in_range(s, "the column", 1, p->channels) - 1;
        p->coupling[i][j] = p->coupling[j][i] = rydberg * scan_sample(s);
    }
}

static void check_coupling(scanner *s, ritz_pseudo *p)
{
    for (int i = 0; i < p->channels; i++)
        for (int j = 0; j < i; j++) {
            const double lower = p->coupling[i][j], upper = p->coupling[j][i];
            if (fabs(lower - upper) > 1e-6 * (1 + fabs(lower)))
                complain(s, RITZ_BAD_FILE, "<PP_DIJ> is not symmetric in row %d and column %d", i + 1, j + 1);
            p->coupling[i][j] = p->coupling[j][i] = p->l[i] == p->l[j] ? (lower + upper) / 2 : 0;
        }
}

static void read_density(const reader *r, ritz_pseudo *p)
{
    double *density = samples_of(p, DENSITY), charge = 0;
    read_array(r, "PP_RHOATOM", p->points, 1, density);
    for (int i = 0; i < p->points; i++) charge += density[i] * samples_of(p, SPACINGS)[i];
    if (charge > 0) return;
    /* Some converters leave it empty. Its shape is only a start, and its norm is set later. */
    const double *radii = samples_of(p, RADII);
    for (int i = 0; i < p->points; i++) density[i] = radii[i] * radii[i] * exp(-radii[i] * radii[i] / 4);
}

ritz_pseudo *read_upf(ritz_context *ctx, scanner *s)
{
    reader r = {s, between(s->at, s->end)};
    const char *past_free_text = find_tag(r.text, "</", "PP_INFO");
    if (past_free_text && find_tag(between(past_free_text, s->end), "<", "PP_HEADER"))
        r.text = between(past_free_text, s->end);

    ritz_pseudo head = {0};
    const element header = find_element(&r, r.text, "PP_HEADER");
    const bool is_version_1 = !memchr(header.attributes.text, '=', header.attributes.length);
    (is_version_1 ? read_old_header : read_header)(&r, header, &head);
    ritz_pseudo *p = s->status == RITZ_OK ? new_pseudo(ctx, &head) : NULL;
    if (!p) return NULL;

    read_mesh(&r, p);
    read_array(&r, "PP_LOCAL", p->points, rydberg, samples_of(p, LOCAL));
    if (p->channels > 0) (is_version_1 ? read_old_projectors : read_projectors)(&r, p);
    check_coupling(s, p);
    if (p->core_correction) read_array(&r, "PP_NLCC", p->points, 1, samples_of(p, CORE));
    read_density(&r, p);
    return s->status == RITZ_OK ? p : NULL;
}
