/* The first difference of two worlds, apart from the rows of their tables. */
#include "comparison.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

tw_status tw_diff_found(const comparison *c, tw_difference_kind kind, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(c->out->text, sizeof c->out->text, format, arguments);
    va_end(arguments);
    c->out->kind = kind;
    return TW_ERR_DIFFERENT;
}

tw_status tw_diff_check(const comparison *c, int side, tw_status status) {
    if (status != TW_OK) (void)snprintf(c->out->text, sizeof c->out->text, "%s", tw_error(c->worlds[side]));
    return status;
}

/* Two things in a schema are the same if their descriptions are. */
typedef struct description {
    char text[3 * TW_MAX_NAME];
} description;

static description describe_table(const tw_table_info *table) {
    static const char *const policies[] = {"recycle", "append", "scratch", "constant", "resource"};
    description out = {"nothing"};
    if (table) (void)snprintf(out.text, sizeof out.text, "%s (%s)", table->name, policies[table->policy]);
    return out;
}

static description describe_column(const tw_column_info *column) {
    description out = {"nothing"};
    char length[16] = "";
    if (!column) return out;
    if (column->length > 1) (void)snprintf(length, sizeof length, "[%d]", (int)column->length);
    (void)snprintf(out.text, sizeof out.text, "%s:%s%s", column->name,
                   column->name_count ? "enum" : tw_type_name(column->type), column->list ? "[]" : length);
    return out;
}

static tw_status compare_column(const comparison *c, const char *table, const tw_column_info *a,
                                const tw_column_info *b) {
    description first = describe_column(a), second = describe_column(b);
    if (strcmp(first.text, second.text) != 0)
        return tw_diff_found(c, TW_DIFF_SCHEMA, "the schemas differ in table %s: column %s against %s", table,
                             first.text, second.text);
    for (int32_t i = 0; a && b && (i < a->name_count || i < b->name_count); i++) {
        if (i < a->name_count && i < b->name_count && strcmp(a->names[i], b->names[i]) == 0) continue;
        return tw_diff_found(c, TW_DIFF_SCHEMA,
                             "the schemas differ in table %s: name %d of the enum %s is %s against %s", table,
                             (int)i + 1, a->name, i < a->name_count ? a->names[i] : "(none)",
                             i < b->name_count ? b->names[i] : "(none)");
    }
    return TW_OK;
}

static tw_status compare_columns(const comparison *c, const tw_table_info *table) {
    for (int32_t i = 0; i <= table->columns; i++) {
        tw_status status = compare_column(c, table->name, tw_column_at(c->worlds[0], table->table, i),
                                          tw_column_at(c->worlds[1], table->table, i));
        if (status == TW_OK) continue;
        c->out->column = i;
        return status;
    }
    return TW_OK;
}

static tw_status compare_schemas(const comparison *c) {
    for (int32_t i = 0;; i++) {
        const tw_table_info *table = tw_table_at(c->worlds[0], i);
        description a = describe_table(table), b = describe_table(tw_table_at(c->worlds[1], i));
        tw_status status = TW_OK;
        if (strcmp(a.text, b.text) != 0)
            status = tw_diff_found(c, TW_DIFF_SCHEMA, "the schemas differ: table %s against %s", a.text, b.text);
        else if (table) status = compare_columns(c, table);
        if (status != TW_OK) c->out->table.id = (uint32_t)i + 1;
        if (status != TW_OK || !table) return status;
    }
}

static tw_status compare_scalars(const comparison *c, tw_difference_kind kind, const char *name, tw_type type,
                                 const void *a, const void *b) {
    if (memcmp(a, b, sizeof(uint64_t)) == 0) return TW_OK;
    char texts[2][48];
    c->out->type = type;
    for (int side = 0; side < 2; side++) {
        memcpy(&c->out->values[side], side ? b : a, sizeof(uint64_t));
        tw_format_value(NULL, type, &c->out->values[side], texts[side], sizeof texts[side]);
    }
    return tw_diff_found(c, kind, "no cell differs, but the %s does: %s against %s", name, texts[0], texts[1]);
}

static tw_status compare_clocks(const comparison *c) {
    const tw_world_info a = *tw_world_about(c->worlds[0]), b = *tw_world_about(c->worlds[1]);
    const int64_t ticks[] = {tw_tick(c->worlds[0]), tw_tick(c->worlds[1])};
    tw_status status = compare_scalars(c, TW_DIFF_TICK, "tick", TW_I64, &ticks[0], &ticks[1]);
    if (status == TW_OK) status = compare_scalars(c, TW_DIFF_SEED, "seed", TW_U64, &a.seed, &b.seed);
    return status == TW_OK ? compare_scalars(c, TW_DIFF_HZ, "tick rate", TW_F64, &a.hz, &b.hz) : status;
}

static tw_status compare_hashes(const comparison *c) {
    uint64_t hashes[2];
    for (int side = 0; side < 2; side++) {
        hashes[side] = tw_hash(c->worlds[side]);
        if (!hashes[side]) return tw_diff_check(c, side, tw_error_status(c->worlds[side]));
    }
    if (hashes[0] == hashes[1]) return TW_OK;
    c->out->type = TW_U64;
    memcpy(c->out->values, hashes, sizeof hashes);
    if (tw_stopped(c->worlds[0]) != tw_stopped(c->worlds[1]))
        return tw_diff_found(c, TW_DIFF_HIDDEN, "no cell differs, but only the %s has stopped",
                             tw_stopped(c->worlds[0]) ? "first" : "second");
    return tw_diff_found(c, TW_DIFF_HIDDEN,
                         "no cell differs, only hidden state or a module: hash %016" PRIx64 " against %016" PRIx64,
                         hashes[0], hashes[1]);
}

tw_status tw_diff(tw_world *a, tw_world *b, tw_difference *out) {
    if (!out || out->size < sizeof *out) return TW_ERR_INVALID;
    *out = (tw_difference){.size = out->size, .rows = {-1, -1}, .column = -1, .element = -1};
    const comparison c = {{a, b}, out};
    if (!a || !b) return tw_diff_check(&c, a != NULL, TW_ERR_MEMORY);
    tw_status status = TW_OK;
    for (int side = 0; side < 2 && status == TW_OK; side++)
        status = tw_diff_check(&c, side, tw_check_whole(c.worlds[side], "compare it with another"));
    if (status == TW_OK) status = compare_schemas(&c);
    for (int32_t i = 0; status == TW_OK && tw_table_at(a, i); i++) {
        const tw_table table = tw_table_at(a, i)->table;
        status = tw_diff_table(&c, table);
        if (status != TW_OK) out->table = table;
    }
    if (status == TW_OK) status = compare_clocks(&c);
    return status == TW_OK ? compare_hashes(&c) : status;
}
