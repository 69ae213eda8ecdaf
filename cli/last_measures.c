#include "last_measures.h"

#include "fail.h"
#include "sheet.h"
#include "text.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <tickwork/measures.h>
#include <tickwork/world.h>

enum { AT_ONCE = 1024, GROUPS_SHOWN = 12 };

/* The rows of a measure's last tick, which lie together in the log. */
typedef struct last {
    tw_symbol name;
    int64_t tick, first, count;
} last;

typedef struct lasts {
    last *items;
    size_t count;
} lasts;

static last *last_of(lasts *all, tw_symbol name) {
    for (size_t i = 0; i < all->count; i++)
        if (all->items[i].name.id == name.id) return &all->items[i];
    all->items = tw_cli_must(realloc(all->items, (all->count + 1) * sizeof *all->items));
    all->items[all->count] = (last){.name = name};
    return &all->items[all->count++];
}

/* The caller frees the items. */
static lasts find_lasts(tw_world *w) {
    lasts all = {0};
    tw_measure_row rows[AT_ONCE];
    for (int64_t first = 0, end = tw_measures_count(w); first < end; first += AT_ONCE) {
        int64_t count = end - first < AT_ONCE ? end - first : AT_ONCE;
        if (tw_measures_read(w, first, count, rows) != TW_OK) continue;
        for (int64_t i = 0; i < count; i++) {
            last *own = last_of(&all, rows[i].name);
            if (own->count && own->tick == rows[i].tick && own->first + own->count == first + i) own->count++;
            else *own = (last){rows[i].name, rows[i].tick, first + i, 1};
        }
    }
    return all;
}

static void write_symbol(FILE *out, tw_world *w, tw_symbol symbol, escaping as) {
    const char *text = tw_symbol_text(w, symbol);
    if (text) tw_cli_write_text(out, text, as);
    else fprintf(out, "#%016" PRIx64, symbol.id);
}

static char *plain_text(tw_world *w, tw_symbol symbol) {
    char *text = NULL;
    size_t size = 0;
    FILE *out = tw_cli_must(open_memstream(&text, &size));
    write_symbol(out, w, symbol, AS_PLAIN);
    fclose(out);
    return tw_cli_must(text);
}

static figure short_value(double value) {
    if (fabs(value) < 1e15 && value == floor(value)) return tw_cli_count((int64_t)value);
    figure out;
    snprintf(out.text, sizeof out.text, "%.6g", value);
    return out;
}

void tw_cli_print_last_measures(tw_world *w) {
    lasts all = find_lasts(w);
    if (!all.count) return;
    sheet lines = {.align = "llrl"};
    tw_cli_sheet_add(&lines, "measure\tgroup\tvalue");
    for (const last *own = all.items; own < all.items + all.count; own++) {
        char *name = plain_text(w, own->name);
        tw_measure_row row;
        for (int64_t i = 0; i < own->count && i < GROUPS_SHOWN; i++) {
            if (tw_measures_read(w, own->first + i, 1, &row) != TW_OK) break;
            char *group = plain_text(w, row.group);
            bool is_old = own->tick != tw_tick(w);
            tw_cli_sheet_add(&lines, "%s\t%s\t%s\t%s%s", name, group, short_value(row.value).text,
                             is_old ? "at tick " : "", is_old ? tw_cli_count(own->tick).text : "");
            free(group);
        }
        if (own->count > GROUPS_SHOWN)
            tw_cli_sheet_add(&lines, "%s\t(%s more)", name, tw_cli_count(own->count - GROUPS_SHOWN).text);
        free(name);
    }
    putchar('\n');
    tw_cli_sheet_print(&lines, "  ");
    free(all.items);
}

void tw_cli_print_last_measures_json(tw_world *w) {
    lasts all = find_lasts(w);
    const char *comma = "";
    putchar('[');
    for (size_t i = 0; i < all.count; i++) {
        const last *own = &all.items[i];
        tw_measure_row row;
        for (int64_t at = own->first; at < own->first + own->count && tw_measures_read(w, at, 1, &row) == TW_OK; at++) {
            printf("%s{\"tick\": %" PRId64 ", \"measure\": \"", comma, row.tick);
            write_symbol(stdout, w, row.name, AS_JSON);
            fputs("\", \"group\": \"", stdout);
            write_symbol(stdout, w, row.group, AS_JSON);
            printf("\", \"value\": %s}", isfinite(row.value) ? tw_cli_exact(row.value).text : "null");
            comma = ", ";
        }
    }
    putchar(']');
    free(all.items);
}
