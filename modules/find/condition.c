/* The public calls: making a condition, testing rows, and finding entities. */
#include "condition.h"

#include <stdarg.h>
#include <stdio.h>
#include <tickwork/regions.h>

#define TILE_ROWS 2048       /* few enough for the values of a condition to stay in the nearest caches */
#define FILE_TILE_ROWS 32768 /* each read of a file unpacks a whole block */

void *tw_cond_refuse(tw_condition *c, tw_status status, int32_t at, const char *format, ...) {
    if (c->status != TW_OK) return NULL;
    char cause[768];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    int character = 1;
    for (int32_t i = 0; i < at; i++) character += ((uint8_t)c->text[i] & 0xC0) != 0x80;
    c->status = tw_call_error(c->world, status, "at character %d of the condition: %s", character, cause);
    return NULL;
}

bool tw_cond_check(tw_condition *c, tw_status status) {
    if (c->status == TW_OK) c->status = status;
    return c->status == TW_OK;
}

static tw_status out_of_memory(tw_world *w) { return tw_call_error(w, TW_ERR_MEMORY, "out of memory for a condition"); }

void *tw_cond_resize(tw_condition *c, void *block, size_t old_size, size_t new_size) {
    void *resized = c->status == TW_OK ? tw_world_resize(c->world, block, old_size, new_size) : NULL;
    if (!resized && c->status == TW_OK) c->status = out_of_memory(c->world);
    return resized;
}

void tw_condition_free(tw_condition *condition) {
    if (!condition) return;
    tw_world *w = condition->world;
    for (Node *n = condition->newest, *older; n; n = older) {
        older = n->older;
        if (n->field.elements) tw_world_resize(w, n->field.elements, n->field.elements_size, 0);
        tw_world_resize(w, n, sizeof *n, 0);
    }
    if (condition->tiles) tw_world_resize(w, condition->tiles, condition->tiles_size, 0);
    tw_world_resize(w, condition, sizeof *condition, 0);
}

/* ---- Making one ---- */

static size_t values_size(const tw_condition *c, const Node *n) {
    if (is_list(n)) return (size_t)c->tile_rows * sizeof(int64_t) + TW_ALIGNMENT;
    return (size_t)c->tile_rows * (n->operation == CONTAINS ? sizeof(int32_t) : tw_type_size(n->type));
}

static void make_tiles(tw_condition *c) {
    const size_t mask_size = (size_t)c->tile_rows;
    const size_t followed = c->needs_state ? mask_size : 0;
    c->tiles_size = 2 * mask_size + followed * (sizeof *c->wanted + sizeof *c->locations);
    c->root->used = true;
    for (const Node *n = c->newest; n; n = n->older) {
        if (!n->used) continue;
        if (n->left) n->left->used = true;
        if (n->right) n->right->used = true;
        c->tiles_size += mask_size + values_size(c, n);
    }
    if (!(c->tiles = tw_cond_resize(c, NULL, 0, c->tiles_size))) return;
    c->none = memset(c->tiles, 0, c->tiles_size);
    c->all = memset(c->none + mask_size, 1, mask_size);
    c->wanted = (void *)(c->all + mask_size);
    c->locations = (void *)(c->wanted + followed);
    uint8_t *next = (void *)(c->locations + followed);
    for (Node *n = c->newest; n; n = n->older) {
        if (!n->used) continue;
        n->rows = next;
        n->values = n->own_values = next + mask_size;
        next += mask_size + values_size(c, n);
        if (n->operation != CONSTANT) continue;
        memcpy(n->values, &n->constant, sizeof n->constant);
        tw_cond_spread(n, c->tile_rows);
    }
}

/* A region cannot tell an entity that is elsewhere from one that is dead. */
static void refuse_references(tw_condition *c) {
    for (const Node *n = c->newest; n; n = n->older)
        if (n->used && (n->operation == ALIVE || (n->operation == FIELD && n->left)))
            tw_cond_refuse(c, TW_ERR_UNSUPPORTED, n->span.start,
                           "it follows a reference, which may lead to another region; have a system copy what it needs "
                           "to a field");
}

/* NULL leaves a message and its status in `status`. */
static tw_condition *make(tw_world *w, const tw_condition_desc *given, tw_status *status) {
    const tw_world_info *about = tw_world_about(w);
    tw_condition_desc desc;
    tw_condition *c = NULL;
    if (!about) *status = w ? TW_ERR_STATE : TW_ERR_MEMORY;
    else if ((*status = tw_copy_desc(given, &desc, sizeof desc)) != TW_OK || !desc.where)
        *status = tw_call_error(w, *status == TW_OK ? TW_ERR_INVALID : *status,
                                "the descriptor of a condition needs `where`, and a size that this release knows");
    else if (strlen(desc.where) > TW_MAX_CONDITION_BYTES)
        *status = tw_call_error(w, TW_ERR_LIMIT, "a condition has at most %d bytes", TW_MAX_CONDITION_BYTES);
    else if (!(c = tw_world_resize(w, NULL, 0, sizeof *c))) *status = out_of_memory(w);
    if (!c) return NULL;

    *c = (tw_condition){.world = w,
                        .holder = !desc.file   ? w
                                  : desc.state ? desc.state
                                               : tw_file_world(desc.file),
                        .may_load = desc.file && !desc.state,
                        .file = desc.file,
                        .tick = desc.tick,
                        .isa = about->isa,
                        .tile_rows = desc.file ? FILE_TILE_ROWS : TILE_ROWS};
    memcpy(c->text, desc.where, strlen(desc.where));
    if (desc.table) c->table = tw_cond_table(c, desc.table);
    if (c->status == TW_OK && (c->root = tw_cond_parse(c))) make_tiles(c);
    if (about->region->count > 1) refuse_references(c);
    if ((*status = c->status) == TW_OK) return c;
    tw_condition_free(c);
    return NULL;
}

tw_status tw_condition_new(tw_world *w, const tw_condition_desc *desc, tw_condition **out) {
    if (!out) return tw_call_error(w, TW_ERR_INVALID, "tw_condition_new needs somewhere to put the condition");
    tw_status status;
    if (!(*out = make(w, desc, &status)) || (*out)->table.id) return status;
    tw_condition_free(*out);
    *out = NULL;
    return tw_call_error(w, TW_ERR_INVALID, "the descriptor of a condition needs a table");
}

/* ---- Testing rows ---- */

static bool load_state(tw_condition *c) {
    const int64_t tick = c->tick == TW_LAST_TICK ? tw_file_about(c->file)->last_tick : c->tick;
    if (c->has_state && tw_tick(c->holder) == tick) return true;
    if (tw_file_keyframe(c->file, tick) != tick)
        return tw_cond_check(c, tw_call_error(c->world, TW_ERR_NOT_FOUND,
                                              "the condition looks at other entities or a resource, which the file has "
                                              "only at a keyframe; tick %lld is not one, but tick %lld is",
                                              (long long)tick, (long long)tw_file_keyframe(c->file, tick)));
    tw_status status = TW_LOAD_STATE(c->holder, .file = c->file, .tick = tick);
    if (status != TW_OK) tw_call_error(c->world, status, "%s", tw_error(c->holder));
    return c->has_state = tw_cond_check(c, status);
}

/* Starts a call, and gives the end of the table's rows. */
static bool begin(tw_condition *c, int64_t *end) {
    c->calls++;
    c->status = tw_world_about(c->world) ? TW_OK : TW_ERR_STATE;
    *end = tw_rows(c->holder, c->table);
    if (c->status != TW_OK || !c->file) return c->status == TW_OK;
    if (!tw_cond_check(c, tw_file_rows(c->file, c->tick, c->table, NULL, end))) return false;
    return !c->needs_state || !c->may_load || load_state(c);
}

static Tile tile_at(const tw_condition *c, int64_t first, int64_t end) {
    return (Tile){first, end - first < c->tile_rows ? end - first : c->tile_rows};
}

tw_status tw_condition_test(tw_condition *condition, int64_t first, int64_t count, bool *out) {
    tw_condition *c = condition;
    int64_t end;
    if (!c) return TW_ERR_INVALID;
    if (!begin(c, &end)) return c->status;
    if (first < 0 || count < 0 || first > end - count)
        return tw_call_error(c->world, TW_ERR_INVALID, "the rows of \"%s\" end at %lld, so it has no %lld from %lld",
                             tw_table_about(c->holder, c->table)->name, (long long)end, (long long)count,
                             (long long)first);
    if (count && !out) return tw_call_error(c->world, TW_ERR_INVALID, "the array for the results is NULL");
    for (int64_t done = 0; done < count && c->status == TW_OK; done += c->tile_rows) {
        const Tile tile = tile_at(c, first + done, first + count);
        memcpy(out + done, tw_cond_evaluate(c, c->root, tile, c->all), (size_t)tile.count);
    }
    return c->status;
}

/* ---- Finding entities ---- */

typedef struct Found {
    int64_t room, count;
    tw_entity *out;
    tw_entity *handles; /* a tile */
} Found;

static void take_entities(tw_condition *c, Tile tile, const uint8_t *rows, Found *found) {
    uint32_t count = 0;
    for (int64_t i = 0; i < tile.count; i++) count += rows[i];
    const int64_t before = found->count, room = found->room - before;
    found->count += count;
    if (!count || room <= 0 || !tw_cond_read_column(c, TW_HANDLES_COLUMN, tile, found->handles)) return;
    tw_entity *handles = found->handles;
    for (int64_t i = 0, kept = 0; kept < count; kept += rows[i++]) handles[kept] = handles[i];
    memcpy(found->out + before, handles, (size_t)(count < room ? count : room) * sizeof *handles);
}

static void search_table(tw_condition *c, Found *found) {
    int64_t end;
    if (!begin(c, &end)) return;
    for (int64_t first = 0; first < end && c->status == TW_OK; first += c->tile_rows) {
        const Tile tile = tile_at(c, first, end);
        take_entities(c, tile, tw_cond_evaluate(c, c->root, tile, c->all), found);
    }
}

/* Whether it lists any of the components that the condition asks of a row, or none is asked. */
static bool fits(const tw_condition *c, tw_table table) {
    bool asks = false;
    for (const Node *n = c->newest; n; n = n->older) {
        if (!is_own_field(n)) continue;
        if (tw_table_lists(c->holder, table, n->field.component)) return true;
        asks = true;
    }
    return !asks;
}

static void search(tw_condition *c, Found *found) {
    const tw_table_info *table = tw_table_about(c->holder, c->table);
    if (table && table->policy != TW_RECYCLE) {
        c->status = tw_call_error(c->world, TW_ERR_INVALID, "\"%s\" holds no entities, so there are none to find in it",
                                  table->name);
    } else if (table) {
        search_table(c, found);
    } else {
        for (int32_t i = 0; c->status == TW_OK && (table = tw_table_at(c->holder, i)); i++) {
            c->table = table->table;
            if (table->policy == TW_RECYCLE && fits(c, c->table)) search_table(c, found);
        }
    }
}

tw_status tw_find(tw_world *w, const tw_condition_desc *desc, int64_t room, tw_entity *out, int64_t *count) {
    if (!count || room < 0 || (room && !out))
        return tw_call_error(w, TW_ERR_INVALID, "tw_find needs somewhere to put the count, and the entities if any");
    *count = 0;
    tw_status status;
    tw_condition *c = make(w, desc, &status);
    if (!c) return status;
    const size_t size = (size_t)c->tile_rows * sizeof(tw_entity);
    Found found = {.room = room, .out = out, .handles = tw_cond_resize(c, NULL, 0, size)};
    if (found.handles) {
        search(c, &found);
        tw_world_resize(w, found.handles, size, 0);
    }
    if ((status = c->status) == TW_OK) *count = found.count;
    tw_condition_free(c);
    return status;
}
