#include "diff_json.h"

#include "settings_diff.h"
#include "text.h"

#include <inttypes.h>
#include <stdlib.h>

static void print_index(const char *before, int64_t index) {
    if (index < 0) printf("%snull", before);
    else printf("%s%" PRId64, before, index);
}

static void print_text(const char *before, const char *text) {
    fputs(before, stdout);
    tw_cli_print_json_text(text);
}

/* As text, since JSON has no NaN, and its readers round large integers. */
static void print_value(const char *before, tw_world *w, tw_type type, const void *value) {
    size_t size = (size_t)tw_format_value(w, type, value, NULL, 0) + 1;
    char *text = tw_cli_must(malloc(size));
    tw_format_value(w, type, value, text, size);
    print_text(before, text);
    free(text);
}

static void print_values(const comparison *c, const tw_column_info *column) {
    const tw_difference *found = &c->found;
    for (int side = 0; side < 2; side++) {
        const char *before = side ? ", " : ", \"values\": [";
        uint8_t code = *(const uint8_t *)&found->values[side];
        const tw_column_info *own = tw_column_at(c->worlds[side], found->table, found->column);
        if (column->list && found->element >= found->lengths[side]) print_text(before, NULL);
        else if (own && code < own->name_count) print_text(before, own->names[code]);
        else print_value(before, c->worlds[side], found->type, &found->values[side]);
    }
    putchar(']');
}

static void print_difference(const comparison *c) {
    static const char *const kinds[] = {
        [TW_DIFF_SCHEMA] = "schema", [TW_DIFF_VALUE] = "value", [TW_DIFF_ENTITY] = "entity", [TW_DIFF_ORDER] = "order",
        [TW_DIFF_ROWS] = "rows",     [TW_DIFF_TICK] = "tick",   [TW_DIFF_SEED] = "seed",     [TW_DIFF_HZ] = "hz"};
    const tw_difference *found = &c->found;
    tw_world *w = c->worlds[0];
    /* The numbers of a table and a column mean the same in both worlds only if their schemas agree. */
    bool placed = found->kind != TW_DIFF_SCHEMA && found->table.id;
    const tw_column_info *column = placed && found->column >= 0 ? tw_column_at(w, found->table, found->column) : NULL;
    print_text("{\"kind\": ", kinds[found->kind]);
    print_text(", \"text\": ", found->text);
    print_index(", \"tick\": ", c->found_at);
    print_text(", \"table\": ", placed ? tw_table_about(w, found->table)->name : NULL);
    if (tw_is_null(found->entity)) print_text(", \"entity\": ", NULL);
    else print_value(", \"entity\": ", w, TW_ENTITY, &found->entity);
    print_index(", \"rows\": [", found->rows[0]);
    print_index(", ", found->rows[1]);
    print_text("], \"column\": ", column ? column->name : NULL);
    print_index(", \"element\": ", column && column->length != 1 ? found->element : -1);
    if (column && found->kind == TW_DIFF_VALUE) print_values(c, column);
    else print_text(", \"values\": ", NULL);
    putchar('}');
}

static void print_parting(const comparison *c) {
    const parting *p = &c->parted;
    if (!p->found) {
        print_text(", \"parted\": ", NULL);
        return;
    }
    print_text(", \"parted\": {\"stage\": ", tw_stage_name(p->stage.kind));
    print_text(", \"name\": ", p->stage.name);
    print_index(", \"only_in\": ", p->only_in);
    putchar('}');
}

static void print_file(const char *before, const recording *r) {
    const tw_file_info *about = r->about;
    print_text(before, r->path);
    printf(", \"recording\": %s, \"first_tick\": %" PRId64 ", \"last_tick\": %" PRId64 ", \"seed\": %" PRIu64
           ", \"hz\": %s, \"numerics\": %d}",
           about->recording ? "true" : "false", about->first_tick, about->last_tick, about->seed,
           tw_cli_exact(about->hz).text, (int)about->numerics);
}

void tw_cli_print_comparison(const comparison *c, bool same) {
    printf("{\"same\": %s", same ? "true" : "false");
    print_index(", \"tick\": ", c->tick);
    fputs(", \"difference\": ", stdout);
    if (c->found.kind == TW_DIFF_NONE) fputs("null", stdout);
    else print_difference(c);
    print_parting(c);
    fputs(", \"settings\": ", stdout);
    tw_cli_print_settings_diff(tw_file_world(c->pair[0].file), tw_file_world(c->pair[1].file));
    print_file(", \"files\": [{\"path\": ", &c->pair[0]);
    print_file(", {\"path\": ", &c->pair[1]);
    puts("]}");
}
