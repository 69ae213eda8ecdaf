/* A line chart in SVG. Nothing in it depends on the machine, so the same run gives the same bytes. */
#include "plot.h"

#include "text.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* The page, and the edges of the chart on it. */
enum { LEAST_WIDTH = 960, HEIGHT = 540, LEFT = 92, RIGHT = 790, TOP = 92, BOTTOM = 472, LEGEND_ROW = 36 };

/* These differ in lightness as well as hue. A second round of them is dashed. */
static const char *const colours[] = {"#1f66b3", "#e08a00", "#14876b", "#c2402f", "#8a5fc0", "#4d5560"};
enum { COLOUR_COUNT = sizeof colours / sizeof *colours };

typedef struct axis {
    double min, max, step;
} axis;

/* 1, 2 or 5 times a power of ten, that cuts `span` into at most `parts`. */
static double round_step(double span, int parts) {
    double power = pow(10, floor(log10(span / parts))), multiple = span / parts / power;
    return power * (multiple <= 1 ? 1 : multiple <= 2 ? 2 : multiple <= 5 ? 5 : 10);
}

/* Keeps the arithmetic of an axis finite. */
static double drawable(double value) { return fmax(-1e300, fmin(value, 1e300)); }

static axis value_axis(const history *h) {
    double min = 0, max = 0;
    for (const series *s = h->series; s < h->series + h->count; s++) {
        for (const point *p = s->points; p < s->points + MAX_POINTS; p++) {
            min = fmin(min, drawable(p->min));
            max = fmax(max, drawable(p->max));
        }
    }
    if (max - min < 1e-300) max = 1;
    double step = round_step(max - min, 7);
    return (axis){floor(min / step) * step, ceil(max / step) * step, step};
}

static double x_of(axis time, double seconds) { return LEFT + seconds / time.max * (RIGHT - LEFT); }

static double y_of(axis values, double value) {
    return BOTTOM - (drawable(value) - values.min) / (values.max - values.min) * (BOTTOM - TOP);
}

static figure label_of(double value) {
    if (fabs(value) < 1e10 && (value == floor(value) || fabs(value) >= 1e5)) return tw_cli_count(llround(value));
    figure out;
    snprintf(out.text, sizeof out.text, "%.5g", value);
    return out;
}

static void write_axes(FILE *out, axis time, axis values) {
    for (long i = lround(values.min / values.step); i <= lround(values.max / values.step); i++) {
        double value = (double)i * values.step, y = y_of(values, value);
        fprintf(out, "<path d=\"M%d %.1fH%d\" stroke=\"%s\"/>\n", LEFT, y, RIGHT, i ? "#e6e8eb" : "#8b929b");
        fprintf(out, "<text x=\"%d\" y=\"%.1f\" text-anchor=\"end\">%s</text>\n", LEFT - 10, y + 4,
                label_of(value).text);
    }
    for (int i = 0; i <= (int)(time.max / time.step + 1e-9); i++) {
        double x = x_of(time, i * time.step);
        fprintf(out, "<path d=\"M%.1f %dv6\" stroke=\"#8b929b\"/>\n", x, BOTTOM);
        fprintf(out, "<text x=\"%.1f\" y=\"%d\" text-anchor=\"middle\">%s</text>\n", x, BOTTOM + 22,
                label_of(i * time.step).text);
    }
    fprintf(out, "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">simulated time (s)</text>\n", (LEFT + RIGHT) / 2,
            BOTTOM + 46);
}

typedef struct chart {
    const history *history;
    double hz;
    axis time, values;
} chart;

/* A point is drawn at the middle of the ticks that it covers. */
static void write_vertex(FILE *out, const chart *c, int index, double value) {
    const history *h = c->history;
    double first = (double)(index * h->stride), end = fmin(first + (double)h->stride, (double)h->samples);
    fprintf(out, "%.1f,%.1f ", x_of(c->time, (first + end - 1) / 2 / c->hz), y_of(c->values, value));
}

static void write_stroke(FILE *out, int index) {
    fprintf(out, " fill=\"none\" stroke=\"%s\" stroke-width=\"2\" stroke-linejoin=\"round\"%s/>\n",
            colours[index % COLOUR_COUNT], index < COLOUR_COUNT ? "" : " stroke-dasharray=\"6 4\"");
}

static void write_series(FILE *out, const chart *c, int index) {
    const point *points = c->history->series[index].points;
    if (c->history->stride > 1) {
        fprintf(out, "<polygon fill=\"%s\" opacity=\"0.25\" points=\"", colours[index % COLOUR_COUNT]);
        for (int i = 0; i < MAX_POINTS; i++)
            if (points[i].count) write_vertex(out, c, i, points[i].max);
        for (int i = MAX_POINTS; i-- > 0;)
            if (points[i].count) write_vertex(out, c, i, points[i].min);
        fputs("\"/>\n", out);
    }
    fputs("<polyline points=\"", out);
    for (int i = 0; i < MAX_POINTS; i++)
        if (points[i].count) write_vertex(out, c, i, points[i].mean);
    fputc('"', out);
    write_stroke(out, index);
}

static void write_legend_entry(FILE *out, const series *s, int index) {
    int y = TOP + index * LEGEND_ROW;
    fprintf(out, "<path d=\"M%d %dh18\"", RIGHT + 20, y);
    write_stroke(out, index);
    fprintf(out, "<text x=\"%d\" y=\"%d\" fill=\"#1d232a\" font-weight=\"600\">", RIGHT + 46, y + 4);
    tw_cli_write_text(out, s->label, AS_XML);
    fputs("</text>\n", out);
    if (isfinite(s->latest))
        fprintf(out, "<text x=\"%d\" y=\"%d\" font-size=\"12\">ends at %s</text>\n", RIGHT + 46, y + 19,
                label_of(s->latest).text);
}

static void write_heading(FILE *out, const history *h, const simulation *sim) {
    fputs("<title>", out);
    tw_cli_write_text(out, sim->model->name, AS_XML);
    fputs("</title>\n<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n"
          "<text x=\"28\" y=\"40\" font-size=\"20\" font-weight=\"600\" fill=\"#1d232a\">",
          out);
    tw_cli_write_text(out, sim->model->name, AS_XML);
    fputs("</text>\n<text x=\"28\" y=\"62\">", out);
    tw_cli_write_text(out, sim->path, AS_XML);
    fprintf(out, ", seed %" PRIu64 ", %s ticks at %g Hz</text>\n", sim->seed, tw_cli_count(h->samples - 1).text,
            sim->hz);
}

/* The page widens for a long name in the legend. */
static int page_width(const history *h) {
    enum { LETTERS_THAT_FIT = 14, LETTER_WIDTH = 8 };
    size_t longest = LETTERS_THAT_FIT;
    for (const series *s = h->series; s < h->series + h->count; s++)
        if (strlen(s->label) > longest) longest = strlen(s->label);
    return LEAST_WIDTH + (int)(longest - LETTERS_THAT_FIT) * LETTER_WIDTH;
}

void tw_cli_write_plot(FILE *out, const history *h, const simulation *sim) {
    if (h->overflowed)
        tw_cli_fail(DONE, "--plot draws the first %d lines; %s", MAX_SERIES,
                    h->measures_read ? "export the table \"measures\" for the rest"
                                     : "choose them in the model's `plot`");
    double seconds = fmax((double)(h->samples - 1), 1) / sim->hz;
    chart c = {h, sim->hz, {0, seconds, round_step(seconds, 10)}, value_axis(h)};
    fprintf(out,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" viewBox=\"0 0 %d %d\" role=\"img\" "
            "font-family=\"Helvetica, Arial, sans-serif\" font-size=\"13\" fill=\"#59616b\">\n",
            page_width(h), HEIGHT, page_width(h), HEIGHT);
    write_heading(out, h, sim);
    write_axes(out, c.time, c.values);
    for (int i = 0; i < h->count; i++) {
        write_series(out, &c, i);
        write_legend_entry(out, &h->series[i], i);
    }
    fputs("</svg>\n", out);
}
