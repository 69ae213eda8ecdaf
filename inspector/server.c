/* Making and freeing an inspector. */
#include "server.h"

#include <stdlib.h>
#include <string.h>

static bool list_keyframes(tw_inspector *in) {
    for (int64_t tick = in->last_tick; tick >= in->first_tick; tick = tw_file_keyframe(in->file, tick) - 1)
        in->keyframe_count++;
    in->keyframes = calloc((size_t)in->keyframe_count + 1, sizeof *in->keyframes);
    if (!in->keyframes) return false;
    int64_t tick = in->last_tick + 1;
    for (int64_t i = in->keyframe_count; i-- > 0;) in->keyframes[i] = tick = tw_file_keyframe(in->file, tick - 1);
    return true;
}

static tw_status out_of_memory(tw_world *w) { return tw_call_error(w, TW_ERR_MEMORY, "inspector: out of memory"); }

static bool is_readable(tw_file *file, int64_t tick, int32_t tables, int64_t *rows) {
    bool readable = tw_file_row_counts(file, tick, rows) == TW_OK;
    if (tw_file_keyframe(file, tick) != tick) return readable;
    for (int32_t i = 0; readable && i < tables; i++)
        readable = tw_file_rows(file, tick, (tw_table){(uint32_t)i + 1}, NULL, NULL) == TW_OK;
    return readable;
}

/* The frame before one that is lost may have lost its own end. */
static bool find_whole_part(tw_inspector *in) {
    int32_t tables = 0;
    while (tw_table_at(tw_file_world(in->file), tables)) tables++;
    int64_t *rows = calloc((size_t)tables + 1, sizeof *rows), tick = in->first_tick;
    if (!rows) return false;
    for (uint64_t hash; tick < in->last_tick && tw_file_hash(in->file, tick + 1, &hash) == TW_OK;) tick++;
    while (tick > in->first_tick && !is_readable(in->file, tick, tables, rows)) tick--;
    in->whole_until = tick;
    free(rows);
    return true;
}

static tw_status open_file(tw_inspector *in) {
    const tw_file_info *about = tw_file_about(in->file);
    in->seed = about->seed;
    in->clock = (Clock){.hz = about->hz, .speed = 1, .paused = true, .finished = true};
    in->tick = in->first_tick = about->first_tick;
    in->last_tick = about->last_tick;
    if (!find_whole_part(in)) return out_of_memory(in->world);
    tw_status status = tw_in_open_history(&in->history, in->world, in->file);
    if (status != TW_OK || !about->recording) return status;
    return list_keyframes(in) ? TW_OK : out_of_memory(in->world);
}

static uint64_t hash_table_names(tw_world *w) {
    uint64_t hash = 0;
    const tw_table_info *table;
    for (int32_t i = 0; (table = tw_table_at(w, i)); i++) hash = 31 * hash + tw_symbol_of(table->name).id;
    return hash;
}

static tw_status start(tw_inspector *in, const tw_inspector_desc *desc) {
    const char *model = tw_note(in->file ? tw_file_world(in->file) : in->world, "model");
    in->model = model ? strdup(model) : NULL;
    in->title = strdup(desc->title ? desc->title : model ? model : "Tickwork");
    if (!in->title || (model && !in->model)) return out_of_memory(in->world);
    if (in->file) {
        tw_status status = open_file(in);
        if (status != TW_OK) return status;
    } else {
        in->clock =
            (Clock){.hz = tw_world_about(in->world)->hz, .speed = desc->full_speed ? 0 : 1, .paused = desc->paused};
        in->table_names = hash_table_names(in->world);
        tw_in_observe(in, tw_now_ns());
    }
    return tw_in_listen(in, desc->port);
}

static bool make_locks(tw_inspector *in) {
    bool made = tw_in_make_condition(in);
    if (!made || pthread_mutex_init(&in->lock, NULL) == 0) return made;
    pthread_cond_destroy(&in->changed);
    return false;
}

/* Not tw_copy_definition, which would refuse a world that has failed, and spoil one that is given a bad descriptor. */
static tw_status read_desc(tw_world *w, const tw_inspector_desc *given, tw_inspector_desc *out) {
    if (tw_copy_desc(given, out, sizeof *out) != TW_OK)
        return tw_call_error(w, TW_ERR_INVALID, "inspector: the descriptor's size is %zu; set it to sizeof the struct",
                             given->size);
    if (out->port >= 0 && out->port <= UINT16_MAX) return TW_OK;
    return tw_call_error(w, TW_ERR_INVALID, "inspector: the port must be from 0 to 65535, not %d", (int)out->port);
}

tw_inspector *tw_inspector_open(tw_world *w, const tw_inspector_desc *desc) {
    tw_inspector_desc whole;
    if (!w || read_desc(w, desc, &whole) != TW_OK) return NULL;
    tw_inspector *in = calloc(1, sizeof *in);
    if (!in || !make_locks(in)) {
        free(in);
        out_of_memory(w);
        return NULL;
    }
    in->world = w;
    in->file = whole.file;
    in->framed = whole.framed;
    in->controls = whole.controls && !whole.file;
    in->profile.always = whole.timed;
    in->hold.allowed = whole.file ? NULL : whole.may_hold;
    in->mark = -1;
    if (start(in, &whole) == TW_OK) return in;
    tw_inspector_free(in);
    return NULL;
}

void tw_inspector_free(tw_inspector *in) {
    if (!in) return;
    pthread_mutex_lock(&in->lock);
    in->stopping = true;
    pthread_cond_broadcast(&in->changed);
    pthread_mutex_unlock(&in->lock);
    tw_in_stop_listening(in);

    tw_in_prepare_hold(in, false);
    tw_in_free_blocks(in->kept);
    tw_in_free_profile(&in->profile, in->world);
    tw_in_free_history(&in->history);
    tw_in_free_timeline(&in->timeline);
    pthread_cond_destroy(&in->changed);
    pthread_mutex_destroy(&in->lock);
    free(in->keyframes);
    free(in->title);
    free(in->model);
    free(in);
}

void tw_inspector_set_world(tw_inspector *in, tw_world *w) {
    if (!in || !w || in->file) return;
    uint64_t table_names = hash_table_names(w);
    tw_in_free_profile(&in->profile, w);
    in->profile = (Profile){.always = in->profile.always, .wanted_until_ns = in->profile.wanted_until_ns};
    pthread_mutex_lock(&in->lock);
    /* Both go by the numbers of tables. */
    if (table_names != in->table_names) {
        tw_in_free_timeline(&in->timeline);
        in->timeline = (Timeline){0};
        in->deaths = (Deaths){0};
    }
    tw_in_find_fields(&in->timeline.fields, w);
    in->table_names = table_names;
    in->world = w;
    in->clock.hz = tw_world_about(w)->hz;
    in->rewinds = tw_world_about(w)->rewinds;
    in->mark = -1;
    in->reloads++;
    in->edits++;
    tw_in_observe(in, tw_now_ns());
    pthread_mutex_unlock(&in->lock);
}

const char *tw_inspector_address(const tw_inspector *in) { return in->address; }

bool tw_in_has_model(const tw_inspector *in) { return !in->file || in->world != tw_file_world(in->file); }
