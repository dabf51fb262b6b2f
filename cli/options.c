#include "options.h"

#include "numbers.h"

#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <popt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_OPTIONS = 48 };

/* The same options twice: as declared, and for popt, which returns an option's place plus one. */
typedef struct option_table {
    int count;
    option declared[MOST_OPTIONS];
    struct poptOption popt[MOST_OPTIONS + 1];
} option_table;

const char *choice_name(const choice *choices, int value)
{
    while (choices->name && choices->value != value) choices++;
    return choices->name;
}

static void refuse_value(job *j, const option *o, const char *text, const char *wanted)
{
    if (o->letter)
        refuse(j, "-%c must be %s, not '%s'", o->letter, wanted, text);
    else
        refuse(j, "--%s must be %s, not '%s'", o->name, wanted, text);
}

static void read_choice(job *j, const option *o, const char *text)
{
    char wanted[512] = "one of";
    for (const choice *c = o->choices; c->name; c++) {
        if (strcmp(c->name, text) == 0) {
            *(int *)o->value = c->value;
            return;
        }
        const size_t used = strlen(wanted);
        snprintf(wanted + used, sizeof wanted - used, "%s %s", c == o->choices ? "" : ",", c->name);
    }
    refuse_value(j, o, text, wanted);
}

static bool parse_whole_number(const char *text, uint64_t *number)
{
    char *rest;
    errno = 0;
    *number = strtoull(text, &rest, 10);
    return isdigit((unsigned char)*text) && !*rest && errno == 0;
}

static bool parse_count(const char *text, int64_t *count)
{
    uint64_t number;
    if (!parse_whole_number(text, &number) || number < 1 || number > INT64_MAX) return false;
    *count = (int64_t)number;
    return true;
}

static bool parse_tolerance(const char *text, double *tolerance)
{
    char *rest;
    *tolerance = strtod(text, &rest);
    return !*rest && *tolerance > 0 && *tolerance < 1;
}

static bool parse_number(const char *text, ritz_complex *z)
{
    const char *rest = read_complex(text, z);
    return rest && !*rest;
}

static bool parse_real(const char *text, double *x)
{
    ritz_complex z;
    if (!parse_number(text, &z) || z.im != 0) return false;
    *x = z.re;
    return true;
}

/* A copy that lives as long as the job. Jansson serves as the container, so the text need not be UTF-8. */
static const char *keep_text(job *j, const char *text)
{
    json_t *copy = json_string_nocheck(text);
    if (json_array_append_new(j->strings, copy) == 0) return json_string_value(copy);
    end_job(j, RITZ_OUT_OF_MEMORY, "out of memory on the host");
    return NULL;
}

static bool parse_numbers(const char *text, json_t *list)
{
    for (ritz_complex z; (text = read_complex(text, &z)); text++) {
        json_array_append_new(list, json_pack("[ff]", z.re, z.im));
        if (*text != ',') return !*text;
    }
    return false;
}

static bool parse_settings(const char *text, json_t *settings)
{
    for (;; text++) {
        const char *name = text + strspn(text, " "), *sign = strchr(name, '=');
        ritz_complex z;
        if (!sign || !(text = read_complex(sign + 1, &z)) || z.im != 0) return false;
        char *key = strndup(name, strcspn(name, " ="));
        json_object_set_new_nocheck(settings, key, json_real(z.re));
        free(key);
        if (*text != ',') return !*text;
    }
}

static void read_value(job *j, const option *o, const char *text)
{
    switch (o->kind) {
    case FLAG: *(bool *)o->value = true; break;
    case CHOICE: read_choice(j, o, text); break;
    case TEXT:
        *(const char **)o->value = keep_text(j, text);
        if (!*text) refuse_value(j, o, text, "a name");
        break;
    case COUNT:
        if (!parse_count(text, o->value)) refuse_value(j, o, text, "a whole number of at least 1");
        break;
    case SEED:
        if (!parse_whole_number(text, o->value)) refuse_value(j, o, text, "a whole number from 0 to 2^64 - 1");
        break;
    case TOLERANCE:
        if (!parse_tolerance(text, o->value)) refuse_value(j, o, text, "a number above 0 and below 1");
        break;
    case REAL:
        if (!parse_real(text, o->value)) refuse_value(j, o, text, "a real number");
        break;
    case NUMBER:
        if (!parse_number(text, o->value)) refuse_value(j, o, text, "a number such as 2, -0.5 or 1-2i");
        break;
    case NUMBERS:
        if (!parse_numbers(text, o->value)) refuse_value(j, o, text, "numbers such as 2, -0.5, -i or 0.1-2i");
        break;
    case SETTINGS:
        if (!parse_settings(text, o->value)) refuse_value(j, o, text, "a name and a real number, such as theta=0.5");
        break;
    case BYTES:
        if (!ritz_parse_bytes(text, o->value)) refuse_value(j, o, text, "a size such as 512M or 2G");
        break;
    }
}

static void add_options(option_table *table, const option *options)
{
    for (const option *o = options; o->name; o++) {
        assert(table->count < MOST_OPTIONS);
        const unsigned form =
            (o->kind == FLAG ? POPT_ARG_NONE : POPT_ARG_STRING) | (o->help ? 0 : POPT_ARGFLAG_DOC_HIDDEN);
        const int place = table->count++;
        table->declared[place] = *o;
        table->popt[place] = (struct poptOption){o->name, o->letter, form, NULL, place + 1, o->help, o->placeholder};
    }
}

/* Reading goes on past a mistake, because a later --json decides how the mistake is reported. */
static void read_all_values(job *j, poptContext popt, const option_table *table, const char *command)
{
    for (int code; (code = poptGetNextOpt(popt)) != -1;) {
        char *text = poptGetOptArg(popt);
        if (code > 0)
            read_value(j, &table->declared[code - 1], text);
        else
            refuse(j, "%s: %s; see 'ritz %s --help'", poptBadOption(popt, 0), poptStrerror(code), command);
        free(text);
    }
}

static void read_operands(job *j, poptContext popt, const char *command, const char **file)
{
    if (file && !poptPeekArg(popt)) refuse(j, "%s needs a file; see 'ritz %s --help'", command, command);
    if (file && alive(j)) *file = keep_text(j, poptGetArg(popt));
    if (poptPeekArg(popt)) refuse(j, "unexpected argument '%s'; see 'ritz %s --help'", poptPeekArg(popt), command);
}

static void print_help(poptContext popt, const char *command, bool takes_file)
{
    char usage[64];
    snprintf(usage, sizeof usage, "ritz %s %s[OPTION...]", command, takes_file ? "FILE " : "");
    poptSetOtherOptionHelp(popt, usage);
    poptPrintHelp(popt, stdout, 0);
}

static bool read_options(job *j, int argc, const char **argv, option_table *table, const char **file)
{
    bool help = false;
    add_options(table, (const option[]){{"json", 0, FLAG, &j->json, .help = "print one JSON object"},
                                        {"help", 'h', FLAG, &help, .help = "show this list"},
                                        {0}});
    poptContext popt = poptGetContext("ritz", argc - 1, argv + 1, table->popt, POPT_CONTEXT_KEEP_FIRST);
    read_all_values(j, popt, table, argv[0]);
    if (help && alive(j)) {
        print_help(popt, argv[0], file != NULL);
        j->json = false;
    } else {
        read_operands(j, popt, argv[0], file);
    }
    poptFreeContext(popt);
    return alive(j) && !help;
}

bool read_computing_options(job *j, int argc, const char **argv, const option *own, const char **file)
{
    static const choice precisions[] = {{"single", RITZ_F32}, {"double", RITZ_F64}, {0}};
    const option common[] = {
        {"device", 0, TEXT, &j->device, "NAME", .help = "auto (default), cpu, cuda or cuda:N"},
        {"precision", 0, CHOICE, &j->precision, "NAME", "single or double (default)", precisions},
        {"max-memory", 0, BYTES, &j->max_memory, "SIZE", .help = "the most device memory to hold, such as 512M"},
        {"profile", 0, FLAG, &j->profile, .help = "show where the solver's time and memory went"},
        {0}};
    option_table table = {0};
    add_options(&table, own);
    add_options(&table, common);
    return read_options(j, argc, argv, &table, file);
}

bool read_plain_options(job *j, int argc, const char **argv)
{
    return read_options(j, argc, argv, &(option_table){0}, NULL);
}
