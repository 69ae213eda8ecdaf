/* What a plot draws, gathered as the run goes in memory of a fixed size. */
#ifndef TICKWORK_CLI_SERIES_H
#define TICKWORK_CLI_SERIES_H

#include "simulation.h"

enum { MAX_SERIES = 12, MAX_POINTS = 1024, LONGEST_LABEL = 4 * (TW_MAX_NAME + 1) };

/* The finite values of some consecutive ticks. */
typedef struct point {
    double mean, min, max;
    int64_t count;
} point;

typedef struct series {
    char label[LONGEST_LABEL];
    tw_table table;
    int32_t column; /* -1 for the number of rows */
    int32_t value;  /* of an enum, whose rows with that value are counted; otherwise -1 */
    tw_type type;
    tw_symbol measure, group; /* in place of those four, if it is a measure's */
    double latest;            /* NaN until there is one */
    point points[MAX_POINTS];
} series;

typedef struct history {
    int64_t samples;       /* one before the first tick, and one after each */
    int64_t stride;        /* samples in a point; it doubles when the points run out */
    int64_t measures_read; /* rows of their log */
    int count;
    bool overflowed; /* there were more series than it has room for */
    series series[MAX_SERIES];
} history;

/* What is wrong with an entry. */
typedef struct plot_fault {
    const char *words; /* that follow the entry in a message; NULL if it is sound */
    bool is_list;      /* so it is wrong whatever the settings are */
} plot_fault;

/* `column` is -1 for the table's number of rows. */
typedef void plot_visitor(void *context, tw_table table, int32_t column);
/* Visits what an entry of a model's `plot` names: "table", "log:component.field", "log:component", "resource.field"
 * or, for an enum, "table:component.field". */
plot_fault tw_cli_visit_plot_entry(tw_world *w, const char *entry, plot_visitor *visit, void *context);

/* Whether the table's newest row stands for it. In any other, only an enum has a measure: its rows by name. */
static inline bool is_read_at_newest_row(tw_policy policy) { return policy == TW_APPEND || policy == TW_RESOURCE; }
/* Counts an enum column's rows from `first` on by their values. Rows without the component are left out. */
void tw_cli_count_names(tw_world *w, tw_table table, int32_t column, int64_t first, int64_t counts[TW_MAX_ENUM]);

/* Chooses the series, as the model says or by default; those of measures come with their rows. The caller frees `*out`,
 * whatever the outcome. */
outcome tw_cli_start_history(const simulation *sim, history **out);
/* Gives a history that has no samples those of the world before a reload, for each line that it has too. */
void tw_cli_continue_history(history *h, const history *old);
void tw_cli_sample(history *h, tw_world *w);

#endif
