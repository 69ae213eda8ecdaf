/* /api/rows: one page of a table. */
#include "order.h"
#include "reading.h"

#include <stdio.h>
#include <string.h>

enum { USUAL_COUNT = 100, MOST_ROWS = 1000, MOST_VALUES = 1000000 };

typedef struct Page {
    int64_t tick, total, first, count;
    int64_t shed;  /* a log's rows that can no longer be read */
    int64_t place; /* of `entity` in the order; -1 if it is not among the rows */
    int64_t *rows;
    bool *chosen;   /* by `where`, for each row that can be read; NULL without one */
    bool backwards; /* shown last to first, but copied first to last, since a file is far quicker to read that way */
    bool has_entities;
    Cells entities, *columns;
    int32_t column_count;
} Page;

static bool choose_columns(Request *r, tw_world *w, const tw_table_info *table, const char *list, Page *page) {
    if (!(page->columns = tw_in_alloc(r, table->columns, sizeof *page->columns))) return false;
    for (int32_t i = 0; !list && i < table->columns; i++)
        page->columns[page->column_count++].source = tw_in_source(w, table->table, i);
    for (bool more = list && *list; more;) {
        char name[LONGEST_COLUMN + 1];
        size_t length = strcspn(list, ",");
        (void)snprintf(name, sizeof name, "%.*s", (int)length, list);
        Source source;
        if (!tw_in_need_source(r, w, table->table, name, &source)) return false;
        for (int32_t i = 0; i < page->column_count; i++) {
            if (page->columns[i].source.index != source.index) continue;
            tw_in_refuse(r, HTTP_BAD_REQUEST, "`columns` has \"%s\" twice", name);
            return false;
        }
        page->columns[page->column_count++].source = source;
        more = list[length] == ',';
        list += length + more;
    }
    int64_t values = 0;
    for (int32_t i = 0; i < page->column_count; i++) {
        const Source *source = &page->columns[i].source;
        values += page->count * (source->list ? LIST_ELEMENTS_OF_A_CELL : source->length);
    }
    if (values > MOST_VALUES)
        tw_in_refuse(r, HTTP_BAD_REQUEST, "a page has at most %d values; lower `count`, or name fewer `columns`",
                     MOST_VALUES);
    return values <= MOST_VALUES;
}

static bool filter_rows(Request *r, tw_table table, Span all, Page *page) {
    const char *where = tw_in_text(r, "where");
    const int64_t count = page->total = all.end - all.first;
    if (!where) return true;
    if (!(page->chosen = tw_in_alloc(r, count, sizeof *page->chosen)) ||
        !tw_in_test_rows(r, table, where, all.first, count, page->chosen))
        return false;
    page->total = 0;
    for (int64_t i = 0; i < count; i++) page->total += page->chosen[i];
    return true;
}

/* Without `sort`, the order is by no column. */
static bool read_order(Request *r, tw_world *w, tw_table table, Order *order) {
    const char *sort = tw_in_text(r, "sort");
    order->by.index = NO_COLUMN;
    if (sort && tw_in_need_source(r, w, table, sort, &order->by) && order->by.length > 1)
        tw_in_refuse(r, HTTP_BAD_REQUEST, "`sort` cannot be \"%s\", which is an array", sort);
    return !tw_in_refused(r);
}

static bool find_entity(Request *r, tw_world *w, tw_table table, const Order *order, Span all, Page *page) {
    const char *id = tw_in_text(r, "entity");
    char name[TW_MAX_NAME + 1];
    tw_entity entity;
    tw_row row;
    page->place = -1;
    if (!id) return true;
    if (!tw_in_parse_handle(id, name, &entity)) {
        tw_in_refuse(r, HTTP_BAD_REQUEST, "`entity` must be table:slot:generation, which \"%.100s\" is not", id);
        return false;
    }
    const tw_table_info *birth = tw_in_need_table(r, w, name);
    if (!birth) return false;
    if (birth->policy != TW_RECYCLE || tw_current_table(w, born_in(birth->table, entity), &row).id != table.id ||
        (page->chosen && !page->chosen[row]))
        return true;
    if (order->by.index != NO_COLUMN) return tw_in_sorted_place(r, w, order, all, row, &page->place);
    int64_t before = row;
    for (int64_t i = 0; page->chosen && i < row; i++) before -= !page->chosen[i];
    page->place = order->descending ? page->total - 1 - before : before;
    return true;
}

static bool choose_rows(Request *r, tw_world *w, const Order *order, Span all, Page *page) {
    const bool descending = order->descending;
    if (!(page->rows = tw_in_alloc(r, page->count, sizeof *page->rows))) return false;
    if (order->by.index == NO_COLUMN) {
        page->backwards = descending;
        const int64_t skipped = descending ? page->total - page->first - page->count : page->first;
        int64_t at = page->chosen ? 0 : skipped;
        for (int64_t i = at - skipped; page->count && i < page->count; at++) {
            if (page->chosen && !page->chosen[at]) continue;
            if (i++ >= 0) page->rows[i - 1] = all.first + at;
        }
        return true;
    }
    return tw_in_sorted_page(r, w, order, all, page->first, page->count, page->rows);
}

static bool copy_page(Request *r, Page *page) {
    const char *name = tw_in_needed_text(r, "table");
    page->first = tw_in_integer(r, "first", 0, 0, INT64_MAX / 2);
    int64_t count = tw_in_integer(r, "count", USUAL_COUNT, 0, MOST_ROWS);
    bool descending = tw_in_integer(r, "descending", 0, 0, 1);
    tw_world *w = tw_in_borrow(r, tw_in_tick(r, "tick"));
    const tw_table_info *table = w ? tw_in_need_table(r, w, name) : NULL;
    if (!table) return false;

    Span all = tw_in_readable_rows(r, w, table->table);
    page->tick = tw_tick(w);
    if (!filter_rows(r, table->table, all, page)) return false;
    page->shed = all.first;
    Order order = {.descending = descending, .chosen = page->chosen, .total = page->total};
    if (!read_order(r, w, table->table, &order) || !find_entity(r, w, table->table, &order, all, page)) return false;
    if (page->place >= 0 && (page->place < page->first || page->place >= page->first + count))
        page->first = page->place - least(page->place, count / 2);
    page->count = page->first < page->total ? least(count, page->total - page->first) : 0;
    if (!choose_columns(r, w, table, tw_in_text(r, "columns"), page)) return false;
    if (!choose_rows(r, w, &order, all, page)) return false;
    for (int32_t i = 0; i < page->column_count; i++) {
        Source source = page->columns[i].source;
        if (!tw_in_gather(r, w, &source, page->rows, page->count, LIST_ELEMENTS_OF_A_CELL, &page->columns[i]))
            return false;
    }
    page->has_entities = table->policy == TW_RECYCLE;
    return !page->has_entities || tw_in_gather_entities(r, w, table->table, page->rows, page->count, &page->entities);
}

static int64_t shown_at(const Page *page, int64_t i) { return page->backwards ? page->count - 1 - i : i; }

static void put_column(Json *j, const char *key, const Page *page, const Cells *cells) {
    tw_json_list(j, key);
    for (int64_t i = 0; i < page->count; i++) tw_in_put_cell(j, NULL, cells, shown_at(page, i));
    tw_json_end_list(j);
}

void tw_in_route_rows(Request *r) {
    Page page = {0};
    if (!copy_page(r, &page)) return;
    tw_in_return(r);
    Json *j = tw_in_json(r);
    tw_json_object(j, NULL);
    tw_json_integer(j, "tick", page.tick);
    tw_json_integer(j, "total", page.total);
    tw_json_integer(j, "first", page.first);
    tw_json_integer(j, "shed", page.shed);
    if (page.place < 0) tw_json_null(j, "place");
    else tw_json_integer(j, "place", page.place);
    tw_json_list(j, "rows");
    for (int64_t i = 0; i < page.count; i++) tw_json_integer(j, NULL, page.rows[shown_at(&page, i)]);
    tw_json_end_list(j);
    if (page.has_entities) put_column(j, "entities", &page, &page.entities);
    else tw_json_null(j, "entities");
    tw_json_object(j, "columns");
    for (int32_t i = 0; i < page.column_count; i++) put_column(j, page.columns[i].source.name, &page, &page.columns[i]);
    tw_json_end_object(j);
    tw_json_end_object(j);
}
