/* Forgetting unused symbols on several ranks. All keep the same texts, since a row can take its symbols to any. */
#include "regions/regions.h"

#include "store/symbols.h"

static void mark_symbols_of(const Column *column, int64_t first, int64_t end, void *places) {
    for (int64_t row = first; row < end; row++)
        tw_mark_symbols_in(column->table->world, cell_of(column, row), (int64_t)column->width);
    *(int64_t *)places += end - first;
}

int64_t tw_mark_split_symbols(const Regions *s) {
    tw_world *w = s->world;
    int64_t places = 0;
    EACH (Table *, table, &w->tables) {
        if (is_scattered(*table))
            EACH_REGION (region, s) {
                Table *part = table_in(*region, *table);
                places += tw_mark_symbols(w, &(TableList){&part, 1, 1});
            }
        EACH (const Column, column, &(*table)->columns)
            if (is_split_log(*table) && column->info.type == TW_SYMBOL)
                tw_visit_held_rows(column, (*table)->log.first & -PAGE_ROWS, (*table)->count, mark_symbols_of, &places);
    }
    return places;
}

void tw_report_marked_symbols(const tw_world *w, Writer *report) {
    EACH (const char *, text, &w->symbol_texts)
        if (symbol_with(*text)->marked) put_bits(report, symbol_with(*text)->id);
}

/* A report has the ids of those that are marked, a zero, and the ids of those that are recent. */
static void report_symbols(const tw_world *w, Writer *report) {
    tw_report_marked_symbols(w, report);
    put_bits(report, 0);
    EACH (const char *, text, &w->symbol_texts)
        if (symbol_with(*text)->recent) put_bits(report, symbol_with(*text)->id);
}

static void take_symbols(tw_world *w, Reader *report) {
    for (bool are_recent = false; !report->failed && report->at < report->end;) {
        const uint64_t id = tw_get_bits(report);
        Symbol *symbol = id ? map_get(&w->symbols, id) : NULL;
        are_recent |= !id;
        if (symbol) *(are_recent ? &symbol->recent : &symbol->marked) = true;
    }
}

tw_status tw_collect_symbols_together(tw_world *w) {
    Regions *s = w->regions;
    if (!s->symbols_are_due || !w->apart || s->has_shares) return TW_OK;
    Writer *report = tw_begin_report(s);
    int64_t places = tw_mark_whole_symbols(w);
    put_number(report, places < 0 ? -1 : places + tw_mark_split_symbols(s));
    report_symbols(w, report);
    const tw_status status = tw_meet(s);
    places = status == TW_OK ? 0 : -1;
    for (int32_t rank = 0; rank < w->ranks.count && places >= 0; rank++) {
        const int64_t searched = (int64_t)tw_get_bits(&s->reports.items[rank]);
        places = searched < 0 ? -1 : MAX(places, searched);
        take_symbols(w, &s->reports.items[rank]);
    }
    tw_finish_collecting(w, places);
    return status;
}
