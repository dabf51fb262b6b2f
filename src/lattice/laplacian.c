/* The gauge Laplacian in d dimensions, Delta = H - 2d, where H is the sum of the 2d covariant shifts. As an action it
 * is M = m^2 - Delta, so that it has the even-odd forms of any other. */
#include "lattice/spinless.h"

static const action on_spinors;

static int dimensions_of(const ritz_dirac *D)
{
    return D->p.spatial ? AXES - 1 : AXES;
}

static void create(ritz_dirac *D)
{
    ritz_field field = {D->U, D->p.spins ? D->p.spins : 1, D->p.slices, RITZ_ALL_SITES};
    if (!check_description(&field)) return;
    if (field.spins > 1) D->action = &on_spinors;
    D->slices = field.slices;
    D->kappa = 1;
    D->diagonal = 2 * dimensions_of(D) + D->p.mass * D->p.mass;
    D->is_hermitian = true;
    D->reals_in_a_step = 2 * dimensions_of(D) * 6 * (double)D->U->links.rows;
}

static void prepare(ritz_dirac *D, ritz_type type, int inverted)
{
    (void)inverted;
    prepare_links(D->U, type);
}

static void step(const ritz_dirac *D, const dirac_step *s)
{
    hop_list hops = {.links = {links_in(D->U, s->to.out.type)}};
    for (int axis = 0; axis < dimensions_of(D); axis++)
        for (int way = 1; way >= -1; way -= 2)
            add_hop(&hops, &D->U->g, 0, axis, way, negations_in_time(D->p.periodic_time));
    run_hops_of_action(D, &hops, *s);
}

const action laplacian_action = {.spins = 1, .create = create, .prepare = prepare, .step = step};
static const action on_spinors = {.spins = 4, .create = create, .prepare = prepare, .step = step};
