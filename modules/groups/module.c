/* How groups join a world: a module that is derived from one column, lent to systems and the host, and moves. */
#include "index.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <tickwork/host.h>
#include <tickwork/reflect.h>

#define NAME_BYTES (TW_MAX_NAME + 1)

struct tw_groups {
    struct Module *module;
    tw_batch *batch; /* the writer's */
};

typedef struct Module {
    Index index;
    tw_groups for_host, for_readers, for_writer;
    uint64_t table_version; /* when the handles were copied */
    bool is_current;        /* the host has just changed the column and the index together */
    void *column;           /* as it is lent to the writer, from its first move on */
    tw_ref field;
    int32_t name_count; /* of an enum */
    char name[NAME_BYTES], table[NAME_BYTES], by[2 * NAME_BYTES];
    char presence[NAME_BYTES + 8]; /* "" for a required component */
    char column_name[3 * NAME_BYTES + 8];
} Module;

/* Room for one key of any width. */
typedef union Cell {
    uint8_t u8;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
} Cell;

static void free_module(void *state) {
    Module *module = state;
    tw_members_free(&module->index);
    tw_world_resize(module->index.world, module, sizeof *module, 0);
}

static void refresh(tw_batch *b) {
    Module *module = b->context;
    uint64_t version = tw_table_version(b, module->table);
    if (!module->is_current) {
        int64_t rows = b->count;
        const char *keys = tw_batch_column(b, tw_name_of(module->by), TW_READS, module->index.info.type);
        const bool *present = module->presence[0] ? tw_read_bool(b, module->presence) : NULL;
        const tw_entity *entities = version != module->table_version ? tw_entities(b) : NULL;
        if (b->count != rows) return;
        if (!tw_members_update(&module->index, rows, keys, present, entities)) {
            tw_fail_with(b, TW_ERR_MEMORY, "out of memory for the groups of %" PRId64 " rows", rows);
            return;
        }
    }
    module->table_version = version;
}

/* NULL, with a set-up error, unless it can name a group. */
static const tw_column_info *find_field(tw_world *w, const tw_groups_desc *desc) {
    if (!desc->name || !desc->table || !desc->by) {
        tw_setup_error(w, TW_ERR_INVALID, "groups need a `name`, a `table`, and a field to go `by`");
        return NULL;
    }
    tw_table table = tw_find_table(w, desc->table);
    const tw_column_info *column = NULL;
    for (int32_t i = 0; table.id && (column = tw_column_at(w, table, i)); i++)
        if (column->field && strcmp(column->name, desc->by) == 0) break;
    if (!table.id || tw_table_about(w, table)->policy != TW_RECYCLE)
        tw_setup_error(w, TW_ERR_NOT_FOUND, "groups \"%.63s\": there is no recycle table \"%.63s\"; define it first",
                       desc->name, desc->table);
    else if (!column)
        tw_setup_error(w, TW_ERR_NOT_FOUND,
                       "groups \"%.63s\": table \"%s\" has no field \"%.127s\"; name one as component.field",
                       desc->name, desc->table, desc->by);
    else if (column->length != 1 || column->type == TW_F32 || column->type == TW_F64)
        tw_setup_error(w, TW_ERR_INVALID,
                       "groups \"%.63s\": %s is a float, an array or a list; go by one integer, enum, symbol or entity",
                       desc->name, desc->by);
    else return column;
    return NULL;
}

tw_groups *tw_define_groups(tw_world *w, const tw_groups_desc *desc) {
    tw_groups_desc own;
    if (tw_copy_definition(w, "groups", desc, &own, sizeof own) != TW_OK) return NULL;
    const tw_column_info *column = find_field(w, &own);
    if (!column) return NULL;
    Module *module = tw_world_resize(w, NULL, 0, sizeof *module);
    if (!module) {
        tw_setup_error(w, TW_ERR_MEMORY, "groups \"%.63s\": out of memory", own.name);
        return NULL;
    }
    *module = (Module){.index = {.world = w, .width = tw_type_size(column->type)},
                       .for_host.module = module,
                       .for_readers.module = module,
                       .for_writer.module = module,
                       .table_version = UINT64_MAX,
                       .name_count = column->name_count};
    module->index.info = (tw_groups_info){.table = tw_find_table(w, own.table), .by = module->by, .type = column->type};
    (void)snprintf(module->name, sizeof module->name, "%s", own.name);
    (void)snprintf(module->table, sizeof module->table, "%s", own.table);
    (void)snprintf(module->by, sizeof module->by, "%s", own.by);
    (void)snprintf(module->column_name, sizeof module->column_name, "%s(%s)", own.name, own.by);
    if (column->optional) (void)snprintf(module->presence, sizeof module->presence, "has(%s)", column->component);
    module->field = tw_ref_to(w, own.by);
    tw_status status = TW_MODULE(w, .name = own.name, .kind = TW_GROUPS_KIND, .state = module, .free = free_module,
                                 .table = own.table, .columns = own.by, .refresh = refresh, .edits_columns = true);
    return status == TW_OK ? &module->for_host : NULL;
}

const tw_groups *tw_read_groups(tw_batch *b, const char *name) {
    const Module *module = tw_read_module(b, name, TW_GROUPS_KIND);
    return module ? &module->for_readers : NULL;
}

/* A module has one writer at a time, so there is one batch to remember. */
tw_groups *tw_write_groups(tw_batch *b, const char *name) {
    Module *module = tw_write_module(b, name, TW_GROUPS_KIND);
    if (!module) return NULL;
    module->for_writer.batch = b;
    module->column = NULL;
    return &module->for_writer;
}

tw_groups *tw_find_groups(tw_world *w, const char *name) {
    Module *module = tw_find_module(w, name, TW_GROUPS_KIND);
    return module ? &module->for_host : NULL;
}

const Index *tw_groups_index(const tw_groups *g) {
    if (!g) return NULL;
    const Module *module = g->module;
    return g != &module->for_host || tw_find_groups(module->index.world, module->name) ? &module->index : NULL;
}

TW_PRINTF(3, 4) static tw_status refuse(const tw_groups *g, tw_status status, const char *format, ...) {
    char cause[512];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    if (!g->batch) return tw_call_error(g->module->index.world, status, "groups \"%s\": %s", g->module->name, cause);
    tw_fail_with(g->batch, status, "groups \"%s\": %s", g->module->name, cause);
    return status;
}

static tw_status check_move(const tw_groups *g, tw_entity entity, uint64_t key, tw_row *row) {
    const Module *module = g->module;
    const Index *x = &module->index;
    tw_table table = tw_current_table(x->world, entity, row);
    if (tw_is_null(entity)) return refuse(g, TW_ERR_NULL, "the entity to move is null");
    if (!table.id)
        return refuse(g, TW_ERR_STALE,
                      "the entity in slot %" PRIu32
                      " is gone%s, or has no row until the commit; give a newborn its %s as it is spawned",
                      tw_slot_of(entity), tw_explain_death(x->world, entity).text, module->by);
    if (table.id != x->info.table.id || !x->present[*row])
        return refuse(g, TW_ERR_ABSENT,
                      "the entity in slot %" PRIu32 " has no %s in \"%s\"; move it there, or attach that",
                      tw_slot_of(entity), module->by, module->table);
    Cell cell = {0};
    put_key(x->width, &cell, 0, key);
    uint64_t limit = x->info.type == TW_BOOL ? 2 : (uint64_t)module->name_count;
    if (limit ? key >= limit : key_at(x->info.type, &cell, 0) != key)
        return refuse(g, TW_ERR_INVALID, "%s cannot hold %" PRId64 "; give one of its values", module->by,
                      (int64_t)key);
    return TW_OK;
}

static tw_status write_column(const tw_groups *g, tw_entity entity, tw_row row, uint64_t key) {
    Module *module = g->module;
    const Index *x = &module->index;
    if (!g->batch) {
        Cell cell;
        put_key(x->width, &cell, 0, key);
        return tw_ref_write(module->field, 1, &entity, &cell, x->width, false);
    }
    if (!module->column)
        module->column = tw_batch_column(g->batch, tw_name_of(module->column_name), TW_WRITES, x->info.type);
    put_key(x->width, module->column, row, key);
    return TW_OK;
}

static tw_status move(const tw_groups *g, tw_entity entity, tw_row row, uint64_t key) {
    Index *x = &g->module->index;
    if (key_at(x->info.type, x->keys, row) == key) return TW_OK;
    if (!tw_members_reserve_group(x)) return refuse(g, TW_ERR_MEMORY, "out of memory for another group");
    tw_status status = write_column(g, entity, row, key);
    if (status == TW_OK) tw_members_move(x, row, key);
    return status;
}

static tw_status move_all(tw_groups *g, int64_t count, const tw_entity *entities, tw_type type, const void *keys) {
    Module *module = g->module;
    tw_world *w = module->index.world;
    if (!tw_groups_index(g)) return tw_error_status(w);
    tw_status status = TW_OK;
    tw_row row;
    for (int64_t i = 0; i < count && status == TW_OK; i++)
        status = check_move(g, entities[i], key_at(type, keys, i), &row);
    for (int64_t i = 0; i < count && status == TW_OK; i++) {
        tw_current_table(w, entities[i], &row);
        status = move(g, entities[i], row, key_at(type, keys, i));
    }
    if (g->batch || status != TW_OK) return status;
    /* Spares the host's next call a comparison of the whole column. */
    module->is_current = true;
    tw_groups_index(g);
    module->is_current = false;
    return TW_OK;
}

tw_status tw_groups_move(tw_groups *g, tw_entity entity, uint64_t group) {
    return g ? move_all(g, 1, &entity, TW_U64, &group) : TW_ERR_INVALID;
}

tw_status tw_groups_move_many(tw_groups *g, int64_t count, const tw_entity *entities, const void *groups) {
    return g ? move_all(g, count, entities, g->module->index.info.type, groups) : TW_ERR_INVALID;
}
