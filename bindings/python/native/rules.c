#include "rules.h"

#include <inttypes.h>
#include <stdio.h>
#include <tickwork/tickwork.h>

#define TURNS_AT_ONCE 32
#define MOST_CACHED_ROWS 1024

static void *ref_to(tw_batch *b, const char *name) {
    tw_ref *ref = tw_scratch(b, sizeof *ref);
    if (ref) *ref = tw_batch_ref(b, name);
    return ref;
}

static void *all_false(tw_batch *b) {
    const size_t size = (size_t)b->count;
    void *mask = tw_scratch(b, size);
    return mask ? memset(mask, 0, size) : NULL;
}

static const void *address_of(tw_py_frame *frame, const tw_py_need *need) {
    tw_batch *b = frame->batch;
    const char *name = need->name.text;
    const bool writes = need->access == TW_WRITES;
    switch (need->kind) {
    case TW_PY_COLUMN: return tw_batch_column(b, need->name, need->access, need->type);
    case TW_PY_REF: return ref_to(b, name);
    case TW_PY_ENTITIES: return tw_entities(b);
    case TW_PY_KEYS: return tw_rule_keys(b, &frame->key_mask);
    case TW_PY_DESTROYED: return all_false(b);
    case TW_PY_LATTICE: return writes ? tw_write_lattice(b, name) : tw_read_lattice(b, name);
    case TW_PY_NETWORK: return writes ? tw_write_network(b, name) : tw_read_network(b, name);
    case TW_PY_GROUPS: return writes ? tw_write_groups(b, name) : tw_read_groups(b, name);
    case TW_PY_GRID: return writes ? tw_write_grid(b, name) : tw_read_grid(b, name);
    case TW_PY_TIMERS: return writes ? tw_write_timers(b, name) : tw_read_timers(b, name);
    default: return need;
    }
}

/* False if the tick has failed. */
static bool equip(tw_py_frame *frame) {
    tw_batch *b = frame->batch;
    const tw_py_program *program = frame->rule->program;
    const size_t views = program->needs_views ? (size_t)program->table_count : 0;
    frame->views = tw_scratch(b, views * sizeof *frame->views + (size_t)program->need_count * sizeof(void *));
    if (!frame->views) return false;
    for (uint32_t id = 0; id < views; id++) {
        tw_rule_view(b, (tw_table){id}, &frame->views[id]);
        frame->any_dead |= frame->views[id].deaths > 0;
    }
    frame->addresses = (void **)(frame->views + views);
    for (int32_t i = 0; i < program->need_count && b->count; i++)
        frame->addresses[i] = (void *)address_of(frame, &program->needs[i]);
    return b->count > 0;
}

static void report(const tw_py_frame *frame, const tw_py_site *site) {
    tw_batch *b = frame->batch;
    const tw_world *w = tw_rule_world(b);
    char who[2 * TW_MAX_NAME], where[512];
    if (site->rest) tw_fail_with(b, site->status, "%s%" PRId64 "%s", site->text, frame->value, site->rest);
    else if (site->text) tw_fail_with(b, site->status, "%s", site->text);
    if (frame->rule->program->has_entities) tw_format_value(w, TW_ENTITY, tw_entities(b) + frame->row, who, sizeof who);
    else (void)snprintf(who, sizeof who, "row %" PRId64, b->first + frame->row);
    (void)snprintf(where, sizeof where, "%s: %s: ", site->where, who);
    tw_batch_locate_failure(b, where);
}

static bool run(tw_py_frame *frame, int64_t first, int64_t end) {
    const tw_py_program *program = frame->rule->program;
    int64_t site = 0;
    frame->first = first;
    frame->end = end;
    program->code(&site, NULL, frame);
    if (site) report(frame, &program->sites[site - 1]);
    return frame->batch->count > 0;
}

/* Asks ahead for what some turns will touch first, so that their cache misses overlap. */
static void prefetch_turns(const tw_py_frame *frame, int64_t first, int64_t end) {
    const tw_py_program *program = frame->rule->program;
    const tw_entity *all = tw_entities(frame->batch);
    tw_entity entities[TURNS_AT_ONCE];
    for (int64_t i = first; i < end; i++) entities[i - first] = all[frame->turns[i]];
    for (int32_t k = 0; k < program->need_count; k++) {
        const tw_py_need_kind kind = program->needs[k].kind;
        if (kind == TW_PY_LATTICE) tw_lattice_prefetch(frame->addresses[k], end - first, entities);
        else if (kind == TW_PY_NETWORK) tw_network_prefetch(frame->addresses[k], end - first, entities);
        else if (kind == TW_PY_GROUPS) tw_groups_prefetch(frame->addresses[k], end - first, entities);
    }
}

/* `rows` is how many the turns are drawn from. */
static bool run_turns(tw_py_frame *frame, int64_t count, int64_t rows) {
    if (rows < MOST_CACHED_ROWS) return run(frame, 0, count);
    for (int64_t first = 0, end; first < count; first = end) {
        end = count - first < TURNS_AT_ONCE ? count : first + TURNS_AT_ONCE;
        prefetch_turns(frame, first, end);
        if (!run(frame, first, end)) return false;
    }
    return true;
}

/* Whether the batch's row was not destroyed earlier in the tick. */
static bool lives(tw_batch *b, const tw_table_view *own, const tw_entity *entities, int64_t i) {
    return entities == own->entities + b->first ? !tw_py_is_dead_row(own, b->first + i)
                                                : tw_batch_alive(b, entities[i]);
}

/* Runs the code on each stretch of living rows. */
static bool run_on_living(tw_py_frame *frame, const tw_table_view *own) {
    const int64_t count = frame->batch->count;
    if (!own->deaths) return run(frame, 0, count);
    const tw_entity *entities = tw_entities(frame->batch);
    for (int64_t i = 0, first = 0; i <= count; i++) {
        if (i < count && lives(frame->batch, own, entities, i)) continue;
        if (first < i && !run(frame, first, i)) return false;
        first = i + 1;
    }
    return true;
}

/* Runs the code on the living rows that pass its guard. */
static bool run_on_passing(tw_py_frame *frame, const tw_table_view *own) {
    tw_batch *b = frame->batch;
    const int64_t count = b->count;
    tw_row *rows = tw_scratch(b, (size_t)count * sizeof *rows);
    bool *passes = frame->passes = tw_scratch(b, (size_t)count);
    if (!rows || !passes || !run(frame, 0, count)) return false;
    const tw_entity *entities = own->deaths ? tw_entities(b) : NULL;
    for (int64_t i = 0; entities && i < count; i++) passes[i] = passes[i] && lives(b, own, entities, i);
    frame->passes = NULL;
    frame->turns = rows;
    return run_turns(frame, tw_select(b, count, passes, rows), frame->rule->program->has_entities ? own->rows : 0);
}

static bool run_at_once(tw_py_frame *frame) {
    tw_table_view own;
    tw_rule_view(frame->batch, frame->batch->table, &own);
    return frame->rule->program->has_guard ? run_on_passing(frame, &own) : run_on_living(frame, &own);
}

void tw_py_run_rule(tw_batch *b) {
    const tw_py_rule *rule = b->context;
    while (rule->table.id != b->table.id) rule++;
    const tw_py_program *program = rule->program;
    if (!program) {
        tw_fail(b, "it has not been translated; call build() on its world first");
        return;
    }
    tw_py_frame frame = {.batch = b, .rule = rule, .values = rule->values, .table_count = program->table_count};
    if (!b->count || !equip(&frame)) return;
    if (program->in_turn) {
        const tw_turns turns = program->order ? tw_batch_turns(b, program->order) : (tw_turns){0};
        frame.turns = turns.rows;
        frame.dead = turns.dead;
        if (b->count) run_turns(&frame, turns.count, turns.count);
    } else if (run_at_once(&frame)) {
        for (int32_t i = 0; i < program->need_count; i++)
            if (program->needs[i].kind == TW_PY_DESTROYED) tw_batch_destroy_where(b, frame.addresses[i]);
    }
}
