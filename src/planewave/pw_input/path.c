/* Paths through the Brillouin zone. */
#include "planewave/pw_input/reader.h"

#include <math.h>
#include <string.h>

static double distance_between(const cell *c, const double from[3], const double to[3])
{
    double d[3];
    combine_rows(c->b, (const double[]){to[0] - from[0], to[1] - from[1], to[2] - from[2]}, d);
    return sqrt(d[0] * d[0] + d[1] * d[1] + d[2] * d[2]);
}

/* A long label is cut between its letters. */
static ritz_corner corner_at(int point, word label)
{
    ritz_corner corner = {.point = point};
    if (is_among(label, "gG G Gamma \\Gamma")) label = whole_text("Γ");
    size_t length = min64(label.length, sizeof corner.label - 1);
    while (length > 0 && length < label.length && (label.text[length] & 0xc0) == 0x80) length--;
    if (length) memcpy(corner.label, label.text, length);
    return corner;
}

void clear_path(whole_input *input)
{
    ritz_band_path *path = &input->shown.path;
    pool_give(input->ctx, (void *)path->kpoints);
    pool_give(input->ctx, (void *)path->distances);
    pool_give(input->ctx, (void *)path->corners);
    *path = (ritz_band_path){0};
}

void lay_path(reader *r, const waypoint *waypoints, int count)
{
    int64_t total = 1;
    for (int w = 0; w + 1 < count; w++) total += max64(waypoints[w].steps, 1);
    if (!INSIST_AT(r, r->cards[K_POINTS], total <= MOST_POINTS, "the path has more than %d points", MOST_POINTS))
        return;
    ritz_kpoint *points = pool_take(r->ctx, HOST_MEMORY, total, sizeof *points);
    double *distances = pool_take(r->ctx, HOST_MEMORY, total, sizeof *distances);
    ritz_corner *corners = pool_take(r->ctx, HOST_MEMORY, count, sizeof *corners);
    if (failed(r->ctx)) return;

    const cell c = cell_of(&r->input->shown.crystal);
    int p = 0, corner_count = 0;
    double start = 0;
    for (const waypoint *from = waypoints, *last = waypoints + count - 1; from <= last; from++) {
        const waypoint *to = from < last && from->steps ? from + 1 : from;
        const int steps = to == from ? 1 : from->steps;
        const double length = distance_between(&c, from->point.k, to->point.k);
        if (from->is_corner) corners[corner_count++] = corner_at(p, from->label);
        for (int step = 0; step < steps; step++, p++) {
            points[p] = from->point;
            for (int i = 0; i < 3; i++) points[p].k[i] += (to->point.k[i] - from->point.k[i]) * step / steps;
            distances[p] = start + length * step / steps;
        }
        start += length;
    }
    clear_path(r->input);
    r->input->shown.path = (ritz_band_path){p, corner_count, pool_keep(r->ctx, points), pool_keep(r->ctx, distances),
                                            pool_keep(r->ctx, corners)};
}

/* A label, three coordinates, or both. */
static waypoint read_corner(reader *r)
{
    word fields[5];
    int count = 0;
    for (pass_over(r, " "); count < 5 && !strchr(",|", *r->at); pass_over(r, " "))
        fields[count++] = take_until(r, " ,|");
    waypoint w = {.point.weight = 1, .is_corner = true, .steps = *r->at == ','};
    if (!INSIST_AT(r, NULL, count == 1 || count == 3 || count == 4,
                   "a corner is a label, three coordinates or both, and corners have ',' or '|' between them"))
        return w;
    if (count != 3) w.label = fields[0];
    if (count == 1) lettered_point(r, w.label, w.point.k);
    for (int i = 0; count > 1 && i < 3; i++) w.point.k[i] = formula_of(r, fields[count - 3 + i], "a coordinate");
    return w;
}

static void share_out_points(reader *r, waypoint *corners, int count, int points)
{
    const cell c = cell_of(&r->input->shown.crystal);
    double total = 0;
    for (waypoint *w = corners; w + 1 < corners + count; w++)
        if (w->steps) total += distance_between(&c, w[0].point.k, w[1].point.k);
    if (!INSIST_AT(r, NULL, total > 0 && isfinite(total), "a path needs a line between two different corners")) return;
    for (waypoint *w = corners; w + 1 < corners + count; w++)
        if (w->steps)
            w->steps = max64(1, lround(distance_between(&c, w[0].point.k, w[1].point.k) / total * (points - 1)));
}

void read_path(reader *r, int points)
{
    int count = 1;
    for (const char *c = r->at; *c; c++) count += *c == ',' || *c == '|';
    waypoint *corners = pool_take(r->ctx, HOST_MEMORY, count, sizeof *corners);
    for (int w = 0; w < count && !failed(r->ctx); w++, r->at++) corners[w] = read_corner(r);
    if (!failed(r->ctx)) share_out_points(r, corners, count, points);
    if (!failed(r->ctx)) lay_path(r, corners, count);
}
