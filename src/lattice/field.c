#include "lattice/field.h"

int64_t ritz_field_rows(ritz_field field)
{
    if (!field.gauge || (field.spins != 1 && field.spins != 4) || field.slices < 0 || field.slices > MOST_SLICES ||
        (unsigned)field.sites > RITZ_ODD_SITES)
        return 0;
    return field.gauge->g.sites * (field.sites == RITZ_ALL_SITES ? 2 : 1) * max64(field.slices, 1) * field.spins *
           COLOURS;
}

bool check_sites(ritz_context *ctx, ritz_sites sites)
{
    return REQUIRE(ctx, (unsigned)sites <= RITZ_ODD_SITES, "sites has the unknown value %d", (int)sites);
}

bool check_description(ritz_field *field)
{
    ritz_context *ctx = field->gauge->ctx;
    if (!field->slices) field->slices = 1;
    return REQUIRE(ctx, field->spins == 1 || field->spins == 4, "a field has 1 or 4 spins, not %d", field->spins) &&
           REQUIRE(ctx, field->slices > 0 && field->slices <= MOST_SLICES, "a field has from 1 to %d slices, not %d",
                   MOST_SLICES, field->slices) &&
           check_sites(ctx, field->sites);
}

bool check_field(ritz_field *field, const char *name, ritz_block *x)
{
    ritz_context *ctx = field->gauge->ctx;
    return check_description(field) && check_block(ctx, name, x) && check_complex(ctx, name, x->type) &&
           REQUIRE(ctx, x->rows == ritz_field_rows(*field), "%s has %" PRId64 " rows, but such a field has %" PRId64,
                   name, x->rows, ritz_field_rows(*field));
}
