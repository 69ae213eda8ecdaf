/* How timers join a world, and the calls on them. */
#include "calendar.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <tickwork/binding.h>
#include <tickwork/host.h>
#include <tickwork/reflect.h>

/* The component of what systems emit. A tick of TW_NO_TIMER cancels. */
#define REQUEST "timer_request"
#define NAME_BYTES (TW_MAX_NAME + 1)

struct tw_timers {
    struct Module *module;
    tw_batch *batch; /* NULL for the host */
};

typedef struct Module {
    Calendar calendar;
    tw_timers for_host, for_writer;
    tw_table table;
    char name[NAME_BYTES], table_name[NAME_BYTES];
    char requested_entities[2 * NAME_BYTES], requested_ticks[2 * NAME_BYTES]; /* the names of those columns */
} Module;

TW_PRINTF(3, 4) static tw_status refuse(const tw_timers *t, tw_status status, const char *format, ...) {
    char cause[512];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    if (!t->batch) return tw_call_error(t->module->calendar.world, status, "timers \"%s\": %s", t->module->name, cause);
    tw_fail_with(t->batch, status, "timers \"%s\": %s", t->module->name, cause);
    return status;
}

#define TOO_EARLY "tick %" PRId64 " has already begun; give %" PRId64 " or later"

/* The host's pointer would escape the schedule if a system used it, so it is refused in a tick. */
static tw_status enter(const tw_timers *t) {
    if (!t) return TW_ERR_INVALID;
    return t->batch ? TW_OK : tw_check_whole(t->module->calendar.world, "change timers");
}

/* A system sees the births and deaths of this tick only in the table that the module watches. */
static bool lives(const tw_timers *t, tw_entity entity) {
    const Module *module = t->module;
    tw_table table = tw_current_table(module->calendar.world, entity, NULL);
    if (t->batch && (table.id ? table : tw_table_of(entity)).id == module->table.id)
        return tw_batch_alive(t->batch, entity);
    return table.id != 0;
}

/* The module hears of the deaths in its table, and in any that an entity has moved to. */
static tw_status check_entity(const tw_timers *t, tw_entity entity) {
    const Module *module = t->module;
    const tw_world *w = module->calendar.world;
    if (tw_is_null(entity)) return t->batch ? TW_OK : refuse(t, TW_ERR_NULL, "the handle is null");
    tw_table table = tw_current_table(w, entity, NULL), birth = tw_table_of(entity);
    if (!table.id && !t->batch)
        return refuse(t, TW_ERR_STALE, "the entity in slot %" PRIu32 " is gone%s", tw_slot_of(entity),
                      tw_explain_death(w, entity).text);
    if (birth.id == module->table.id || table.id == module->table.id) return TW_OK;
    if (tw_calendar_when(&module->calendar, entity) != TW_NO_TIMER) return TW_OK;
    if (!table.id && !tw_batch_alive(t->batch, entity)) return TW_OK;
    return refuse(t, TW_ERR_ABSENT, "the entity in slot %" PRIu32 " is not of \"%s\"; define timers for its own table",
                  tw_slot_of(entity), module->table_name);
}

static tw_status change(const tw_timers *t, tw_entity entity, int64_t tick) {
    if (tw_calendar_set(&t->module->calendar, entity, tick)) return TW_OK;
    return refuse(t, TW_ERR_MEMORY, "out of memory with %" PRIu32 " timers", t->module->calendar.entities.count);
}

tw_status tw_timers_set_many(tw_timers *t, int64_t count, const tw_entity *entities, const int64_t *ticks) {
    tw_status status = enter(t);
    if (status != TW_OK) return status;
    int64_t least = t->batch ? t->batch->tick + 1 : tw_tick(t->module->calendar.world);
    for (int64_t i = 0; i < count && status == TW_OK; i++)
        status =
            ticks[i] < least ? refuse(t, TW_ERR_INVALID, TOO_EARLY, ticks[i], least) : check_entity(t, entities[i]);
    for (int64_t i = 0; i < count && status == TW_OK; i++)
        if (lives(t, entities[i])) status = change(t, entities[i], ticks[i]);
    return status;
}

tw_status tw_timers_set(tw_timers *t, tw_entity entity, int64_t tick) {
    return tw_timers_set_many(t, 1, &entity, &tick);
}

tw_status tw_timers_cancel_many(tw_timers *t, int64_t count, const tw_entity *entities) {
    tw_status status = enter(t);
    for (int64_t i = 0; i < count && status == TW_OK; i++) status = change(t, entities[i], TW_NO_TIMER);
    return status;
}

tw_status tw_timers_cancel(tw_timers *t, tw_entity entity) { return tw_timers_cancel_many(t, 1, &entity); }

tw_entity tw_timers_due(tw_timers *t) {
    if (t && !t->batch) refuse(t, TW_ERR_STATE, "only a system that writes them can take those that are due");
    if (!t || !t->batch) return TW_NULL;
    for (;;) {
        tw_entity entity = tw_calendar_first(&t->module->calendar, t->batch->tick);
        if (tw_is_null(entity) || change(t, entity, TW_NO_TIMER) != TW_OK) return TW_NULL;
        if (lives(t, entity)) return entity;
    }
}

int64_t tw_timers_due_many(tw_timers *t, int64_t room, tw_entity *out) {
    int64_t count = 0;
    for (tw_entity entity; count < room && !tw_is_null(entity = tw_timers_due(t));) out[count++] = entity;
    return count;
}

int64_t tw_timers_when(const tw_timers *t, tw_entity entity) {
    return t ? tw_calendar_when(&t->module->calendar, entity) : TW_NO_TIMER;
}

void tw_timers_when_many(const tw_timers *t, int64_t count, const tw_entity *entities, int64_t *out) {
    for (int64_t i = 0; i < count; i++) out[i] = tw_timers_when(t, entities[i]);
}

int64_t tw_timers_count(const tw_timers *t) { return t ? t->module->calendar.entities.count : 0; }

/* ---- Requests ---- */

static void request(tw_batch *b, const char *name, int64_t count, const tw_entity *entities, const int64_t *ticks) {
    tw_batch *rows = tw_batch_emit_many(b, name, count);
    tw_entity *to_entities = tw_write_entity(rows, REQUEST ".entity");
    int64_t *to_ticks = tw_write_i64(rows, REQUEST ".tick");
    for (int64_t i = 0; i < rows->count; i++) {
        to_entities[i] = entities[i];
        to_ticks[i] = ticks ? ticks[i] : TW_NO_TIMER;
    }
}

void tw_batch_set_timer_many(tw_batch *b, const char *name, int64_t count, const tw_entity *entities,
                             const int64_t *ticks) {
    for (int64_t i = 0; i < count; i++) {
        if (ticks[i] > b->tick) continue;
        tw_fail_with(b, TW_ERR_INVALID, "timers \"%.63s\": " TOO_EARLY, name ? name : "", ticks[i], b->tick + 1);
        return;
    }
    request(b, name, count, entities, ticks);
}

void tw_batch_cancel_timer_many(tw_batch *b, const char *name, int64_t count, const tw_entity *entities) {
    request(b, name, count, entities, NULL);
}

static void apply_requests(tw_batch *b) {
    Module *module = b->context;
    int64_t count = tw_batch_rows(b, module->name);
    if (!count) return;
    const tw_entity *entities = tw_lookup_entity(b, module->requested_entities);
    const int64_t *ticks = tw_lookup_i64(b, module->requested_ticks);
    tw_timers timers = {module, b};
    tw_status status = TW_OK;
    for (int64_t i = 0; i < count && status == TW_OK; i++) {
        if (!tw_current_table(module->calendar.world, entities[i], NULL).id) continue;
        status = ticks[i] == TW_NO_TIMER ? tw_timers_cancel(&timers, entities[i])
                                         : tw_timers_set(&timers, entities[i], ticks[i]);
    }
}

/* ---- The module ---- */

static void free_module(void *state) {
    Module *module = state;
    tw_calendar_free(&module->calendar);
    tw_world_resize(module->calendar.world, module, sizeof *module, 0);
}

static uint64_t hash(const void *state) { return ((const Calendar *)state)->hash; }
static uint64_t version(const void *state) { return ((const Calendar *)state)->version; }

/* A timer goes by its entity's handle, which a move leaves as it is. */
static void on_moves(tw_batch *b, int64_t count, const tw_moved *moves) { (void)b, (void)count, (void)moves; }

static void on_deaths(tw_batch *b, int64_t count, const tw_entity *dying) {
    Module *module = b->context;
    /* All or none: the host's tw_destroy_many may fail here, and then the entities stay. */
    if (!tw_calendar_reserve_undo(&module->calendar, (size_t)count)) {
        tw_fail_with(b, TW_ERR_MEMORY, "out of memory keeping the timers of the dead");
        return;
    }
    for (int64_t i = 0; i < count; i++) tw_calendar_set(&module->calendar, dying[i], TW_NO_TIMER);
}

static tw_status check_definition(tw_world *w, const tw_timers_desc *desc) {
    if (!desc->name || !desc->table) return tw_setup_error(w, TW_ERR_INVALID, "timers need a `name` and a `table`");
    tw_table table = tw_find_table(w, desc->table);
    if (!table.id || tw_table_about(w, table)->policy != TW_RECYCLE)
        return tw_setup_error(w, TW_ERR_NOT_FOUND,
                              "timers \"%.63s\": there is no recycle table \"%.63s\"; define it first", desc->name,
                              desc->table);
    if (tw_find_table(w, desc->name).id || tw_find_layout(w, desc->name).id)
        return tw_setup_error(w, TW_ERR_INVALID, "timers \"%s\": a table or component has that name; choose another",
                              desc->name);
    return TW_OK;
}

static tw_timers *define_timers(tw_world *w, const tw_timers_desc *desc) {
    tw_timers_desc own;
    if (tw_copy_definition(w, "timers", desc, &own, sizeof own) != TW_OK || check_definition(w, &own) != TW_OK)
        return NULL;
    if (!tw_find_layout(w, REQUEST).id) tw_component(w, REQUEST, "entity:entity tick:i64");
    if (!TW_TABLE(w, .name = own.name, .components = REQUEST, .policy = TW_SCRATCH).id) return NULL;
    Module *module = tw_world_resize(w, NULL, 0, sizeof *module);
    if (!module) {
        tw_setup_error(w, TW_ERR_MEMORY, "timers \"%s\": out of memory", own.name);
        return NULL;
    }
    *module = (Module){.calendar = {.world = w, .earliest = INT64_MAX},
                       .for_host.module = module,
                       .for_writer.module = module,
                       .table = tw_find_table(w, own.table)};
    (void)snprintf(module->name, sizeof module->name, "%s", own.name);
    (void)snprintf(module->table_name, sizeof module->table_name, "%s", own.table);
    (void)snprintf(module->requested_entities, sizeof module->requested_entities, "%s:" REQUEST ".entity", own.name);
    (void)snprintf(module->requested_ticks, sizeof module->requested_ticks, "%s:" REQUEST ".tick", own.name);
    tw_status status =
        TW_MODULE(w, .name = own.name, .kind = TW_TIMERS_KIND, .state = module, .free = free_module,
                  .save = tw_calendar_save, .load = tw_calendar_load, .migrate = tw_calendar_migrate, .hash = hash,
                  .version = version, .save_undo = tw_calendar_save_undo, .undo = tw_calendar_undo,
                  .watches = own.table, .on_deaths = on_deaths, .on_moves = on_moves, .on_tick_end = apply_requests);
    return status == TW_OK ? &module->for_host : NULL;
}

tw_timers *tw_define_timers(tw_world *w, const tw_timers_desc *desc) {
    tw_begin_transaction(w);
    tw_timers *made = define_timers(w, desc);
    return tw_end_transaction(w) == TW_OK ? made : NULL;
}

const tw_timers *tw_read_timers(tw_batch *b, const char *name) {
    const Module *module = tw_read_module(b, name, TW_TIMERS_KIND);
    return module ? &module->for_host : NULL;
}

/* A module has one writer at a time, so there is one batch to remember. */
tw_timers *tw_write_timers(tw_batch *b, const char *name) {
    Module *module = tw_write_module(b, name, TW_TIMERS_KIND);
    if (!module) return NULL;
    module->for_writer.batch = b;
    return &module->for_writer;
}

tw_timers *tw_find_timers(tw_world *w, const char *name) {
    Module *module = tw_find_module(w, name, TW_TIMERS_KIND);
    return module ? &module->for_host : NULL;
}
