/* The card K_POINTS: a grid, a list, lines between corners, or a plane. */
#include "planewave/pw_input/reader.h"

#include <string.h>

enum { LONGEST_GRID = 1000 };

/* From Cartesian coordinates in units of 2 pi / alat to those of the reciprocal vectors. */
static void reduce(const whole_input *input, double k[3])
{
    const double(*a)[3] = input->shown.crystal.cell, x = k[0], y = k[1], z = k[2];
    for (int i = 0; i < 3; i++) k[i] = (a[i][0] * x + a[i][1] * y + a[i][2] * z) / input->alat;
}

static void read_grid(reader *r)
{
    ritz_scf_options *o = &r->input->shown.options;
    if (!next_row(r, K_POINTS, "its grid")) return;
    for (int i = 0; i < 3; i++) o->kgrid[i] = integer_of(r, next_field(r), "a size of the grid", 1, LONGEST_GRID);
    for (int i = 0; i < 3; i++) o->kshift[i] = integer_of(r, next_field(r), "a shift of the grid", 0, 1);
    end_row(r);
    close_card(r, K_POINTS, "its grid");
}

/* pw.x ignores the rest of a point's line, where people write its name. */
static word read_label(reader *r)
{
    pass_over(r, " ,!#");
    const word label = take_until(r, " \n");
    take_until(r, "\n");
    return label;
}

static waypoint read_point(reader *r, bool is_cartesian, bool is_corner)
{
    waypoint w = {.steps = 1};
    word letter = {0};
    if (is_corner && !strchr("0123456789+-.(", *r->at)) {
        letter = next_field(r);
        lettered_point(r, letter, w.point.k);
    } else {
        for (int i = 0; i < 3; i++) w.point.k[i] = formula_of(r, next_field(r), "a coordinate of the point");
        if (is_cartesian) reduce(r->input, w.point.k);
    }
    const word weight = next_field(r);
    if (is_corner) w.steps = integer_of(r, weight, "the number of points on the line", 0, MOST_POINTS);
    w.point.weight = is_corner ? 1 : real_of(r, weight, "the weight");
    if (w.point.weight < 0) refuse_at(r, weight.text, "the weight must not be negative");
    w.label = read_label(r);
    if (!w.label.length) w.label = letter;
    w.is_corner = is_corner || w.label.length;
    return w;
}

/* Among longer lines, one of a single step is how a jump is usually written. */
static void mark_jumps(waypoint *corners, int count)
{
    bool has_lines = false;
    for (int i = 0; i + 1 < count; i++) has_lines |= corners[i].steps > 1;
    for (int i = 0; has_lines && i < count; i++)
        if (corners[i].steps == 1) corners[i].steps = 0;
}

/* The parallelogram from the first point to the other two, whose weights count the points along its sides. */
static waypoint *fill_plane(reader *r, const waypoint *corners, int *count)
{
    const char *place = r->cards[K_POINTS];
    if (!INSIST_AT(r, place, *count == 3, "a plane of k-points needs three corners")) return NULL;
    const int rows = corners[1].steps, columns = corners[2].steps;
    if (!INSIST_AT(r, place, rows > 1 && columns > 1 && rows <= MOST_POINTS / columns,
                   "a plane needs at least 2 points a side, and at most %d in all", MOST_POINTS))
        return NULL;
    *count = rows * columns;
    waypoint *plane = pool_take(r->ctx, HOST_MEMORY, *count, sizeof *plane);
    const double *origin = corners[0].point.k, *down = corners[1].point.k, *across = corners[2].point.k;
    for (int p = 0; plane && p < *count; p++) {
        const int row = p / columns, column = p % columns;
        plane[p] = (waypoint){.point.weight = 1, .steps = 1};
        for (int i = 0; i < 3; i++)
            plane[p].point.k[i] =
                origin[i] + (down[i] - origin[i]) * row / (rows - 1) + (across[i] - origin[i]) * column / (columns - 1);
    }
    return plane;
}

static void sample_at_path(reader *r)
{
    ritz_pw_input *input = &r->input->shown;
    const int count = input->path.kpoint_count;
    double total = 0;
    for (int k = 0; k < count; k++) total += input->path.kpoints[k].weight;
    if (!INSIST_AT(r, r->cards[K_POINTS], total > 0, "the weights of the k-points are all zero")) return;
    ritz_kpoint *points = pool_keep(r->ctx, pool_take(r->ctx, HOST_MEMORY, count, sizeof *points));
    if (points) memcpy(points, input->path.kpoints, count * sizeof *points);
    input->options.kpoints = points;
    input->options.kpoint_count = count;
}

static void read_list(reader *r, word form)
{
    const bool is_lines = is_among(form, "tpiba_b crystal_b"), is_plane = is_among(form, "tpiba_c crystal_c");
    const bool is_cartesian = !is_among(form, "crystal crystal_b crystal_c");
    if (!next_row(r, K_POINTS, "the number of its points")) return;
    int count = integer_of(r, next_field(r), "the number of points", 1, MOST_POINTS);
    end_row(r);
    waypoint *points = pool_take(r->ctx, HOST_MEMORY, count, sizeof *points);
    for (int k = 0; k < count && next_row(r, K_POINTS, "it has all its points"); k++)
        points[k] = read_point(r, is_cartesian, is_lines || is_plane);
    close_card(r, K_POINTS, "all its points");
    if (failed(r->ctx)) return;

    if (is_lines) mark_jumps(points, count);
    if (is_plane) points = fill_plane(r, points, &count);
    if (points) lay_path(r, points, count);
    ritz_pw_input *input = &r->input->shown;
    if (input->wants_bands) return;
    sample_at_path(r);
    if (!is_lines) clear_path(r->input);
}

void read_kpoints(reader *r)
{
    const word form = r->cards[K_POINTS] ? open_card(r, K_POINTS) : whole_text("gamma");
    const bool is_grid = is_among(form, "gamma automatic");
    if (is_grid && r->input->shown.wants_bands)
        refuse_at(r, r->set.calculation.at, "calculation = 'bands' needs K_POINTS with a path or a list");
    else if (reads_as(form, "automatic"))
        read_grid(r);
    else if (!form.length || is_among(form, "tpiba crystal tpiba_b crystal_b tpiba_c crystal_c"))
        read_list(r, form);
    else if (!is_grid)
        refuse_at(r, form.text,
                  "K_POINTS must be gamma, automatic, tpiba or crystal, or one of the last two with _b or "
                  "_c, not %s",
                  quote_word(form).text);
    else if (r->cards[K_POINTS])
        close_card(r, K_POINTS, "the one point of 'gamma'");
}
