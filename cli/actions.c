#include "actions.h"

#include "report.h"

#include <math.h>
#include <stdio.h>

typedef enum named_action {
    UNSAID,
    WILSON,
    CLOVER,
    TWISTED_MASS,
    TWISTED_CLOVER,
    DOUBLET,
    STAGGERED,
    HISQ,
    MOBIUS
} named_action;

static const choice names[] = {{"wilson", WILSON},
                               {"clover", CLOVER},
                               {"twisted-mass", TWISTED_MASS},
                               {"twisted-clover", TWISTED_CLOVER},
                               {"doublet", DOUBLET},
                               {"staggered", STAGGERED},
                               {"hisq", HISQ},
                               {"mobius", MOBIUS},
                               {0}};

enum {
    TWISTED = 1 << TWISTED_MASS | 1 << TWISTED_CLOVER | 1 << DOUBLET,
    WITH_CLOVER = 1 << CLOVER | 1 << TWISTED_CLOVER,
    WITH_KAPPA = 1 << WILSON | WITH_CLOVER | TWISTED,
    SPINLESS = 1 << STAGGERED | 1 << HISQ,
    DEFAULT_LS = 12,
    PARAMETERS = 9,
    MOST_OPTIONS = 32
};

/* A value is NaN until it is given. */
typedef struct parameter {
    const char *name;
    double *value;
    int needed_by, optional_for; /* sets of actions */
    double by_default;
    const char *help;
} parameter;

typedef struct parameter_list {
    parameter of[PARAMETERS];
} parameter_list;

static parameter_list parameters_of(const dirac_request *r, ritz_dirac_parameters *p)
{
    const int with_mass = 1 << MOBIUS | (r->is_massless_if_staggered ? 0 : SPINLESS);
    return (parameter_list){{
        {"kappa", &p->kappa, WITH_KAPPA, .help = "Wilson types: the hopping parameter"},
        {"csw", &p->csw, WITH_CLOVER, 1 << DOUBLET, 0, "the clover coefficient (doublet: default 0)"},
        {"mu", &p->mu, TWISTED, .help = "the twisted mass"},
        {"epsilon", &p->epsilon, 1 << DOUBLET, .help = "doublet: the splitting of the flavours"},
        {"mass", &p->mass, with_mass, .help = "staggered, hisq and mobius: the quark mass"},
        {"naik", &p->naik, 0, 1 << HISQ, 0, "hisq: the correction of the Naik term (default 0)"},
        {"m5", &p->m5, 0, 1 << MOBIUS, -1.8, "mobius: the mass in the Wilson kernel (default -1.8)"},
        {"b5", &p->b, 0, 1 << MOBIUS, 1.5, "mobius: b (default 1.5; Shamir's action has 1)"},
        {"c5", &p->c, 0, 1 << MOBIUS, 0.5, "mobius: c (default 0.5; Shamir's action has 0)"},
    }};
}

static bool is_in(int actions, const dirac_request *r)
{
    return actions >> r->action & 1;
}

static void settle_parameter(job *j, const dirac_request *r, parameter p)
{
    const char *action = choice_name(names, r->action);
    if (!isnan(*p.value)) {
        if (p.value == &r->p.mass && is_in(SPINLESS & ~p.needed_by, r))
            refuse(j, "--mass is not used: the modes of --action %s are those of the massless operator", action);
        if (!is_in(p.needed_by | p.optional_for, r)) refuse(j, "--action %s has no --%s", action, p.name);
        return;
    }
    if (is_in(p.needed_by, r)) refuse(j, "--action %s needs --%s", action, p.name);
    *p.value = is_in(p.optional_for, r) ? p.by_default : 0;
}

static void settle_action(job *j, dirac_request *r, const parameter_list *list)
{
    static const ritz_action actions[] = {
        [DOUBLET] = RITZ_DOUBLET, [STAGGERED] = RITZ_STAGGERED, [HISQ] = RITZ_HISQ, [MOBIUS] = RITZ_MOBIUS};
    if (r->action == UNSAID) {
        refuse(j,
               "--action is needed: wilson, clover, twisted-mass, twisted-clover, doublet, staggered, hisq or mobius");
        return;
    }
    r->p.action = actions[r->action];
    for (int i = 0; i < PARAMETERS; i++) settle_parameter(j, r, list->of[i]);
    if (r->p.ls && r->action != MOBIUS) refuse(j, "--action %s has no --ls", choice_name(names, r->action));
    if (!r->p.ls && r->action == MOBIUS) r->p.ls = DEFAULT_LS;
    if (r->p.m5 > 0) refuse(j, "--m5 is negative, as in QUDA: a wall of height %g has --m5 %g", r->p.m5, -r->p.m5);
    if (is_in(WITH_KAPPA, r) && r->p.kappa == 0) refuse(j, "--kappa must not be zero");
}

static option *append(option *end, const option *more)
{
    while (more->name) *end++ = *more++;
    return end;
}

bool read_dirac_options(job *j, int argc, const char **argv, const option *own, dirac_request *r)
{
    const parameter_list list = parameters_of(r, &r->p);
    option options[MOST_OPTIONS] = {{"action", 0, CHOICE, &r->action, "NAME",
                                     "wilson, clover, twisted-mass, twisted-clover, doublet, staggered, hisq or mobius",
                                     names}};
    option *end = options + 1;
    for (const parameter *p = list.of; p < list.of + PARAMETERS; p++) {
        *p->value = NAN;
        *end++ = (option){p->name, 0, REAL, p->value, "X", .help = p->help};
    }
    const option shared[] = {
        {"ls", 0, COUNT, &r->p.ls, "N", .help = "mobius: the extent of the fifth dimension (default 12)"},
        {"periodic-time", 0, FLAG, &r->p.periodic_time, .help = "quarks are periodic in time, not antiperiodic"},
        extents_option(&r->input),
        {"output", 'o', TEXT, &r->output, "OUT", .help = "save the fields as .npy"},
        {"force", 0, FLAG, &r->force, .help = "replace OUT if it exists"},
        {0}};
    append(append(end, shared), own);
    if (!read_computing_options(j, argc, argv, options, &r->input.path)) return false;
    settle_action(j, r, &list);
    return alive(j);
}

/* Against a link, which a file holds, a solve moves about as many bytes for each column and slice. A staggered column
 * is smaller, but takes more iterations. */
static size_t effort_of(const dirac_request *r, int64_t solves)
{
    const double slices = r->action == MOBIUS ? 2 * (double)r->p.ls : r->action == DOUBLET ? 2 : 1;
    return (size_t)fmin((r->action == STAGGERED ? 6 : 12) * slices * (double)solves, 1e6);
}

ritz_dirac *load_dirac(job *j, dirac_request *r, int64_t solves)
{
    check_field_output(j, r->output, r->input.path, r->force);
    j->effort = effort_of(r, solves);
    open_device(j, r->input.path);
    ritz_gauge *U = load_gauge(j, &r->input);
    ritz_dirac *D = NULL;
    if (U) check_about(j, r->input.path, ritz_dirac_create(U, &r->p, &D));
    ritz_gauge_destroy(U);
    return D;
}

static json_t *parameters_json(const dirac_request *r)
{
    ritz_dirac_parameters values = r->p;
    const parameter_list list = parameters_of(r, &values);
    json_t *all = json_object();
    for (const parameter *p = list.of; p < list.of + PARAMETERS; p++)
        if (is_in(p->needed_by | p->optional_for, r)) json_object_set_new(all, p->name, json_real(*p->value));
    if (values.ls) json_object_set_new(all, "ls", json_integer(values.ls));
    return all;
}

void describe_dirac(job *j, const dirac_request *r, const ritz_dirac *D)
{
    const ritz_gauge *U = ritz_quark_field(D).gauge;
    const char *action = choice_name(names, r->action), *time = r->p.periodic_time ? "periodic" : "antiperiodic", *name;
    json_t *parameters = parameters_json(r), *file = gauge_file_json(U, &r->input.found), *value;
    if (j->json) {
        add_result(j, "extents", json_incref(json_object_get(file, "extents")));
        add_result(j, "action", json_string(action));
        add_result(j, "parameters", json_incref(parameters));
        add_result(j, "time_boundary", json_string(time));
    } else {
        print_gauge_line(r->input.path, U, &r->input.found);
        fputs(action, stdout);
        json_object_foreach(parameters, name, value) printf(", %s = %.12g", name, json_number_value(value));
        printf(", %s in time\n", time);
    }
    json_decref(file);
    json_decref(parameters);
}

ritz_spinors room_for_fields(job *j, ritz_field field, ritz_array *array)
{
    const ritz_gauge_options lattice = ritz_gauge_describe(field.gauge);
    int64_t fields = 1;
    for (int axis = 0; axis < array->axes; axis++) fields *= array->shape[axis];
    if (field.slices > 1) array->shape[array->axes++] = field.slices;
    for (int axis = 3; axis >= 0; axis--)
        array->shape[array->axes++] = lattice.extents[axis] / (axis == 0 && field.sites != RITZ_ALL_SITES ? 2 : 1);
    if (field.spins > 1) array->shape[array->axes++] = field.spins;
    array->shape[array->axes++] = 3;
    array->type = job_type(j, true);
    void *values = allocate(j, fields, (size_t)ritz_field_rows(field) * ritz_type_size(array->type));
    array->values = values;
    return (ritz_spinors){.data = values, .type = array->type};
}
