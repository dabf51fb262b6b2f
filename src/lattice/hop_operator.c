/* Operators that are one list of hops. */
#include "lattice/spinless.h"
#include "linalg/operator.h"

#include <string.h>

static void apply_hops(const ritz_operator *A, ritz_block in, ritz_block out, const epilogue *then)
{
    const hop_operator *h = A->state;
    run_hops(h->field, &h->hops,
             &(dirac_step){.hop_weight = 1, .in = in, .to = {parity_of_sites(h->field.sites), out, *then, in}});
}

static size_t hops_memory(const ritz_operator *A, ritz_type type, int64_t cols)
{
    (void)type;
    const ritz_field *field = &((const hop_operator *)A->state)->field;
    return stencil_memory(A->ctx, &field->gauge->g, cols * field->slices * field->spins);
}

/* Gives A links of its type. They are complete on return, which stencils count on. */
static void provide_links(ritz_operator *A)
{
    hop_operator *h = A->state;
    ritz_gauge *U = h->field.gauge;
    link_field *links = h->hops.links;
    if (h->own_link_fields) {
        for (int i = 0; i < h->own_link_fields; i++) {
            if (A->type != RITZ_C128) links[i] = copy_of_links(A->ctx, &U->g, links[i], A->type, COLOURS);
            own(A, links[i].data);
        }
        wait_for_device(A->ctx);
    } else {
        prepare_links(U, A->type);
        links[0] = links_in(U, A->type);
    }
    memcpy(h->adjoint.links, links, sizeof h->adjoint.links);
}

static ritz_operator *hops_relative(const ritz_operator *A, relation kind)
{
    const hop_operator *original = A->state;
    if (kind == TWIN) return new_hop_operator(*original, RITZ_C64);
    ritz_operator *adjoint = new_relative(A, kind, sizeof *original);
    if (!adjoint) return NULL;
    hop_operator *h = adjoint->state;
    hold_gauge(h->field.gauge);
    h->hops = original->adjoint;
    h->adjoint = original->hops;
    if (h->field.sites != RITZ_ALL_SITES)
        h->field.sites = h->field.sites == RITZ_EVEN_SITES ? RITZ_ODD_SITES : RITZ_EVEN_SITES;
    return adjoint;
}

static void release_hops(ritz_operator *A)
{
    let_go_of_gauge(((hop_operator *)A->state)->field.gauge);
}

static const operator_methods methods = {.apply = apply_hops,
                                         .memory = hops_memory,
                                         .relative = hops_relative,
                                         .release = release_hops,
                                         .fuses_epilogue = true};

ritz_operator *new_hop_operator(hop_operator h, ritz_type type)
{
    const int64_t rows = ritz_field_rows(h.field), sites = rows / COLOURS / h.field.spins / h.field.slices;
    const int64_t scalars = sites * h.hops.count * COLOURS * COLOURS;
    ritz_operator *A = new_operator(h.field.gauge->ctx,
                                    (ritz_operator){.methods = &methods,
                                                    .type = type,
                                                    .rows = rows,
                                                    .cols = rows,
                                                    .capturable = true,
                                                    .bytes = (double)scalars * (double)ritz_type_size(type),
                                                    .launches = 2},
                                    sizeof h);
    if (!A) return NULL;
    hold_gauge(h.field.gauge);
    *(hop_operator *)A->state = h;
    provide_links(A);
    return A;
}
