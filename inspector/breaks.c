/* A condition is tested between ticks, by the host. To step one system, the host sets a probe, and waits inside that
 * while it lends the world as usual. Neither costs anything until the page asks for it. */
#include "server.h"

#include <stdio.h>
#include <string.h>
#include <tickwork/probe.h>

enum { ROWS_AT_ONCE = 4096, HOLD_NS = 50 * MILLISECOND_NS };

static tw_status count_rows(tw_world *w, const tw_table_info *table, PauseWhen *when) {
    int64_t first = table->first_row > when->untested_row ? table->first_row : when->untested_row, end = table->rows;
    if (table->policy == TW_APPEND) when->untested_row = end;
    tw_condition *condition;
    tw_status status = tw_condition_new(w, TW_WHERE(when->where, .table = when->table), &condition);
    for (bool met[ROWS_AT_ONCE]; status == TW_OK && first < end; first += ROWS_AT_ONCE) {
        int64_t count = end - first < ROWS_AT_ONCE ? end - first : ROWS_AT_ONCE;
        status = tw_condition_test(condition, first, count, met);
        for (int64_t i = 0; status == TW_OK && i < count; i++) when->count += met[i];
    }
    tw_condition_free(condition);
    return status;
}

static void test(tw_world *w, PauseWhen *when) {
    const char *name = *when->table ? when->table : NULL;
    const tw_table_info *table = name ? tw_table_about(w, tw_find_table(w, name)) : NULL;
    tw_entity first = TW_NULL;
    tw_status status = table && table->policy != TW_RECYCLE
                           ? count_rows(w, table, when)
                           : tw_find(w, TW_WHERE(when->where, .table = name), 1, &first, &when->count);
    when->tick = tw_tick(w);
    if (status != TW_OK) (void)snprintf(when->error, sizeof when->error, "%s", tw_error(w));
    else if (when->count && !tw_is_null(first))
        tw_format_value(w, TW_ENTITY, &first, when->entity, sizeof when->entity);
}

static bool is_settled(const PauseWhen *when) { return when->count || *when->error; }

static void publish(tw_inspector *in, const PauseWhen *when) {
    pthread_mutex_lock(&in->lock);
    in->pause_when = *when;
    if (is_settled(when)) {
        in->clock.paused = true;
        in->clock.steps = 0;
        in->clock.one_system = false;
    }
    pthread_mutex_unlock(&in->lock);
}

void tw_in_test_pause_when(tw_inspector *in) {
    const PauseWhen *known = &in->pause_when;
    if (!*known->where || is_settled(known)) return;
    if (known->tick == tw_tick(in->world) || tw_world_status(in->world) != TW_OK) return;
    PauseWhen when = *known;
    test(in->world, &when);
    publish(in, &when);
}

void tw_in_route_pause_when(Request *r) {
    const char *where = tw_in_text(r, "where"), *table = tw_in_text(r, "table");
    PauseWhen when = {0};
    if (r->in->file) tw_in_refuse(r, HTTP_CONFLICT, "a file has no run to pause; filter its rows with /api/rows");
    if (where && strlen(where) >= sizeof when.where)
        tw_in_refuse(r, HTTP_BAD_REQUEST, "a condition has at most %d bytes", TW_MAX_CONDITION_BYTES);
    tw_world *w = tw_in_borrow(r, TW_IN_NOW);
    if (!w) return;
    const tw_table_info *about = table ? tw_table_about(w, tw_find_table(w, table)) : NULL;
    if (table && !about)
        tw_in_refuse(r, HTTP_BAD_REQUEST, "there is no table \"%.100s\"; /api/schema lists them", table);
    if (where && *where && !r->refusal) {
        (void)snprintf(when.where, sizeof when.where, "%s", where);
        if (about) (void)snprintf(when.table, sizeof when.table, "%s", about->name);
        if (about && about->policy == TW_APPEND) when.untested_row = about->rows;
        test(w, &when);
    }
    if (*when.error) tw_in_refuse(r, HTTP_BAD_REQUEST, "%s", when.error);
    if (r->refusal) return;
    publish(r->in, &when);
    tw_in_return(r);
    tw_in_route_status(r);
}

/* Lends the world until the page or the host wants the tick to go on. The lock is held. */
static void hold(tw_inspector *in, const char *after) {
    Clock *clock = &in->clock;
    (void)snprintf(in->hold.after, sizeof in->hold.after, "%s", after);
    in->edits++;
    clock->one_system = false;
    clock->resting = true;
    pthread_cond_broadcast(&in->changed);
    for (bool allowed = true; allowed && clock->paused && !clock->steps && !clock->one_system && !in->stopping;) {
        if (in->loan == LOAN_ASKED) tw_in_lend(in);
        else tw_in_sleep(in, tw_now_ns() + HOLD_NS);
        allowed = in->hold.allowed(in->world);
    }
    in->hold.after[0] = '\0';
    in->edits++;
    clock->resting = false;
}

static void after_stage(void *context, tw_world *w, const tw_stage *stage) {
    tw_inspector *in = context;
    /* The commit that ends a tick is shown as the next tick. */
    bool holds =
        stage->kind == TW_STAGE_SYSTEM || (stage->kind == TW_STAGE_COMMIT && strcmp(stage->name, "commit") != 0);
    if (!holds && stage->kind != TW_STAGE_END) return;
    pthread_mutex_lock(&in->lock);
    if (holds) hold(in, stage->name);
    else in->clock.one_system = false;
    if (!in->clock.one_system) {
        if (holds && in->clock.steps) in->clock.steps--; /* the rest of this tick is the first of them */
        in->hold.probing = false;
        tw_set_probe(w, NULL, NULL);
    }
    pthread_mutex_unlock(&in->lock);
}

void tw_in_prepare_hold(tw_inspector *in, bool steps) {
    bool probes = steps && in->clock.one_system;
    if (probes || in->hold.probing) tw_set_probe(in->world, probes ? after_stage : NULL, in);
    if (in->hold.probing && !probes) in->clock.one_system = false; /* the tick failed, or was never run */
    in->hold.probing = probes;
}

void tw_in_put_breaks(Json *j, const Hold *held, const PauseWhen *when) {
    tw_json_bool(j, "steps_systems", held->allowed != NULL);
    tw_json_text(j, "held_after", *held->after ? held->after : NULL);
    if (!*when->where) {
        tw_json_null(j, "pause_when");
        return;
    }
    tw_json_object(j, "pause_when");
    tw_json_text(j, "where", when->where);
    tw_json_text(j, "table", *when->table ? when->table : NULL);
    if (is_settled(when)) tw_json_integer(j, "tick", when->tick);
    else tw_json_null(j, "tick");
    tw_json_integer(j, "count", *when->error ? 0 : when->count);
    tw_json_text(j, "entity", *when->entity ? when->entity : NULL);
    tw_json_text(j, "error", *when->error ? when->error : NULL);
    tw_json_end_object(j);
}
