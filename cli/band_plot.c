#include "band_plot.h"

#include "crystals.h"
#include "report.h"

#include <math.h>
#include <string.h>

enum { WIDTH = 720, HEIGHT = 520, LEFT = 70, RIGHT = 696, TOP = 44, BOTTOM = 476, MOST_TICKS = 10 };

static const char *const spin_styles[] = {"stroke=\"#1f5fa8\"", "stroke=\"#d1541b\" stroke-dasharray=\"5 3\""};

typedef struct axes {
    double length;    /* of the path */
    double low, high; /* in eV */
} axes;

static double x_of(const axes *a, double distance)
{
    return LEFT + (RIGHT - LEFT) * (a->length > 0 ? distance / a->length : 0.5);
}

static double y_of(const axes *a, double energy)
{
    return BOTTOM - (BOTTOM - TOP) * (energy - a->low) / (a->high - a->low);
}

static axes axes_for(const band_structure *b)
{
    axes a = {b->path->distances[b->path->kpoint_count - 1], 0, 0};
    for (int64_t i = 0; i < (int64_t)b->spins * b->path->kpoint_count * b->bands; i++) {
        a.low = fmin(a.low, (b->values[i] - b->zero) * EV_PER_HARTREE);
        a.high = fmax(a.high, (b->values[i] - b->zero) * EV_PER_HARTREE);
    }
    const double margin = fmax(0.03 * (a.high - a.low), 0.1);
    return (axes){a.length, a.low - margin, a.high + margin};
}

/* XML allows neither bad UTF-8, nor control characters, nor U+FFFE and U+FFFF. */
static void write_text(FILE *stream, const char *text)
{
    json_t *valid = text_json(text);
    for (const char *c = valid ? json_string_value(valid) : ""; *c; c++) {
        const bool is_noncharacter = strncmp(c, "\xef\xbf\xbe", 3) == 0 || strncmp(c, "\xef\xbf\xbf", 3) == 0;
        if (strchr("<>&", *c))
            fprintf(stream, "&#%d;", *c);
        else
            fputc(is_noncharacter || (unsigned char)*c < ' ' ? '?' : *c, stream);
        if (is_noncharacter) c += 2;
    }
    json_decref(valid);
}

static void draw_line(FILE *stream, double x1, double y1, double x2, double y2, const char *style)
{
    fprintf(stream, "<path d=\"M%.2f %.2fL%.2f %.2f\" %s/>\n", x1, y1, x2, y2, style);
}

static void open_text(FILE *stream, double x, double y, const char *anchor)
{
    fprintf(stream, "<text x=\"%.2f\" y=\"%.2f\" text-anchor=\"%s\">", x, y, anchor);
}

/* 1, 2 or 5 times a power of ten. */
static double tick_spacing(double range)
{
    const double least = range / MOST_TICKS, power = pow(10, floor(log10(least)));
    return power * (least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

static void draw_energy_axis(FILE *stream, const axes *a)
{
    const double spacing = tick_spacing(a->high - a->low);
    for (int tick = (int)ceil(a->low / spacing); tick * spacing <= a->high; tick++) {
        const double y = y_of(a, tick * spacing);
        draw_line(stream, LEFT, y, RIGHT, y, tick ? "stroke=\"#eee\"" : "stroke=\"#555\" stroke-dasharray=\"2 3\"");
        open_text(stream, LEFT - 8, y + 5, "end");
        fprintf(stream, "%s%g</text>\n", tick < 0 ? "−" : "", fabs(tick * spacing));
    }
    fprintf(stream,
            "<text transform=\"translate(24 %d) rotate(-90)\" text-anchor=\"middle\">"
            "Energy above the Fermi level (eV)</text>\n",
            (TOP + BOTTOM) / 2);
}

/* Corners on both sides of a jump share a place, and read as X|U. */
static void draw_corners(FILE *stream, const axes *a, const ritz_band_path *path)
{
    const ritz_corner *corner = path->corners, *end = corner + path->corner_count;
    while (corner < end) {
        const double distance = path->distances[corner->point], x = x_of(a, distance);
        draw_line(stream, x, TOP, x, BOTTOM, "stroke=\"#aaa\"");
        open_text(stream, x, BOTTOM + 22, "middle");
        for (const char *last = ""; corner < end && path->distances[corner->point] == distance; corner++) {
            if (!*corner->label || strcmp(corner->label, last) == 0) continue;
            if (*last) fputc('|', stream);
            write_text(stream, last = corner->label);
        }
        fputs("</text>\n", stream);
    }
}

static void draw_band(FILE *stream, const axes *a, const band_structure *b, int spin, int band)
{
    fputs("<path d=\"", stream);
    for (int k = 0; k < b->path->kpoint_count; k++) {
        const bool starts = k == 0 || is_jump(b->path, k);
        const double energy = (band_at(b, spin, k, band) - b->zero) * EV_PER_HARTREE;
        /* A step of no length shows a point that stands alone as a dot. */
        fprintf(stream, starts ? "M%.2f %.2fh0" : "L%.2f %.2f", x_of(a, b->path->distances[k]), y_of(a, energy));
    }
    fputs("\"/>\n", stream);
}

static void draw_spin(FILE *stream, const axes *a, const band_structure *b, int spin)
{
    fprintf(stream, "<g fill=\"none\" stroke-width=\"1.6\" stroke-linecap=\"round\" stroke-linejoin=\"round\" %s>\n",
            spin_styles[spin]);
    for (int band = 0; band < b->bands; band++) draw_band(stream, a, b, spin, band);
    fputs("</g>\n", stream);
    if (b->spins == 1) return;
    const double x = RIGHT - 200 + 100 * spin;
    draw_line(stream, x, TOP - 17, x + 22, TOP - 17, spin_styles[spin]);
    open_text(stream, x + 28, TOP - 12, "start");
    fprintf(stream, "spin %s</text>\n", spin ? "down" : "up");
}

void plot_bands(FILE *stream, const band_structure *b)
{
    const axes a = axes_for(b);
    fprintf(stream,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" viewBox=\"0 0 %d %d\" "
            "font-family=\"sans-serif\" font-size=\"14\">\n<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n",
            WIDTH, HEIGHT, WIDTH, HEIGHT);
    open_text(stream, LEFT, TOP - 12, "start");
    write_text(stream, b->title);
    fputs("</text>\n", stream);
    draw_energy_axis(stream, &a);
    draw_corners(stream, &a, b->path);
    for (int spin = 0; spin < b->spins; spin++) draw_spin(stream, &a, b, spin);
    fprintf(stream, "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" fill=\"none\" stroke=\"black\"/>\n</svg>\n",
            LEFT, TOP, RIGHT - LEFT, BOTTOM - TOP);
}
