/* The calls of rule_calls.h about single entities, their fields and their births. */
#include "rule_calls.h"
#include "script.h"

#include <math.h>
#include <string.h>

#define NAME_BYTES (2 * TW_MAX_NAME)
#define TABLE_SHIFT 52

static const char *name_of(const tw_py_frame *frame, tw_entity entity, char name[NAME_BYTES]) {
    tw_format_value(tw_rule_world(frame->batch), TW_ENTITY, &entity, name, NAME_BYTES);
    return name;
}

bool tw_py_rule_need_alive(tw_py_frame *frame, tw_entity entity) {
    char name[NAME_BYTES];
    if (tw_batch_alive(frame->batch, entity)) return true;
    const tw_region *region = tw_batch_region(frame->batch);
    if (tw_is_null(entity))
        tw_fail_with(frame->batch, TW_ERR_NULL, "it uses an entity that is None; test for that first");
    else if (region->count > 1 && !tw_current_table(tw_rule_world(frame->batch), entity, NULL).id)
        tw_fail_with(frame->batch, TW_ERR_STALE,
                     "it uses %s, which is dead, or over the reach of %g from its region; ask alive() first if it "
                     "may be dead, and raise the reach if it may be far",
                     name_of(frame, entity, name), region->reach);
    else
        tw_fail_with(frame->batch, TW_ERR_STALE, "it uses %s, which is dead%s; ask alive() first",
                     name_of(frame, entity, name), tw_explain_death(tw_rule_world(frame->batch), entity).text);
    return false;
}

int64_t tw_py_rule_place(tw_py_frame *frame, tw_entity entity) {
    tw_row row;
    const uint32_t id = tw_current_table(tw_rule_world(frame->batch), entity, &row).id;
    return id && !tw_py_is_dead_row(&frame->views[id], row) ? (int64_t)((uint64_t)id << TABLE_SHIFT) + row : 0;
}

int64_t tw_py_rule_table_of(tw_py_frame *frame, tw_entity entity) {
    if (!tw_py_rule_need_alive(frame, entity)) return 0;
    const tw_table now = tw_current_table(tw_rule_world(frame->batch), entity, NULL);
    return (now.id ? now : tw_table_of(entity)).id;
}

static void refuse_absent(tw_py_frame *frame, tw_entity entity, const char *field) {
    char name[NAME_BYTES];
    const int length = (int)strcspn(field, ".");
    tw_fail_with(frame->batch, TW_ERR_ABSENT, "it uses %s of %s, which has no %.*s; test `if entity.%.*s` first", field,
                 name_of(frame, entity, name), length, field, length, field);
}

void *tw_py_rule_elsewhere(tw_py_frame *frame, const tw_py_need *field, tw_entity entity) {
    static const bool answers[] = {false, true};
    tw_batch *b = frame->batch;
    const int64_t table = tw_py_rule_table_of(frame, entity);
    if (!table) return NULL;
    const int32_t column = field->columns[table], presence = field->presences ? field->presences[table] : TW_PY_ALWAYS;
    const bool writes = field->access == TW_WRITES;
    if (!field->presences && !writes && column < 0) return (void *)&answers[column == TW_PY_ALWAYS];
    const bool *present = presence < 0 ? &answers[true] : tw_rule_newborn_cell(b, entity, presence, false);
    void *cell = present && *present ? tw_rule_newborn_cell(b, entity, column, writes) : NULL;
    if (!cell && !field->presences && column < 0)
        tw_fail_with(b, TW_ERR_ABSENT, "it changes %s in \"%s\", which does not list that as optional",
                     field->name.text, tw_table_about((tw_world *)tw_rule_world(b), (tw_table){(uint32_t)table})->name);
    else if (!cell) refuse_absent(frame, entity, field->name.text);
    return cell;
}

void tw_py_rule_heed_interrupt(tw_py_frame *frame) {
    if (tw_py_is_interrupted(frame->rule->world)) tw_fail(frame->batch, "it was interrupted");
}

void tw_py_rule_destroy(tw_py_frame *frame, tw_entity entity) {
    if (tw_batch_destroy(frame->batch, entity)) frame->any_dead = true;
    else tw_py_rule_need_alive(frame, entity);
}

tw_batch *tw_py_rule_new_row(tw_py_frame *frame, const tw_py_need *table) {
    return tw_batch_new_rows(frame->batch, table->name, table->access, 1);
}

void *tw_py_rule_new_cell(tw_batch *row, const tw_py_need *field) {
    return tw_batch_column(row, field->name, TW_WRITES, field->type);
}

void tw_py_rule_new_list(tw_batch *row, const tw_py_need *field, const tw_py_list *elements) {
    const int64_t offsets[] = {0, elements->count};
    tw_batch_set_lists(row, field->name.text, &(tw_lists){offsets, elements->items});
}

tw_entity tw_py_rule_born(tw_py_frame *frame, tw_batch *row) {
    return frame->batch->count ? tw_rule_born(row, frame->views, frame->rule->program->table_count) : TW_NULL;
}

void tw_py_rule_add(tw_py_frame *frame, const tw_py_need *field, tw_entity entity) {
    tw_batch_add(frame->batch, field->name, field->type, 1, &entity, &frame->cell);
}

void tw_py_rule_claim(tw_py_frame *frame, const tw_py_need *claim, tw_entity target, tw_entity claimant, double key) {
    tw_batch_claim(frame->batch, claim->name, target, claimant, (float)key);
}

void tw_py_rule_set_presence(tw_py_frame *frame, const tw_py_need *component, tw_entity entity, bool present,
                             const void *values) {
    tw_batch_set_presence(frame->batch, component->name, entity, present, values);
}

/* Reflection changes nothing while a tick runs. */
static tw_world *reflected(const tw_py_frame *frame) { return (tw_world *)tw_rule_world(frame->batch); }

void *tw_py_rule_defaults(tw_py_frame *frame, int64_t component) {
    tw_world *w = reflected(frame);
    const size_t size = tw_component_at(w, (int32_t)component)->stride;
    if (size > frame->attached_room) {
        if (!(frame->attached = tw_scratch(frame->batch, size))) return NULL;
        frame->attached_room = size;
    }
    const tw_field_info *field;
    for (int32_t i = 0; (field = tw_field_at(w, (int32_t)component, i)); i++)
        if (!field->list)
            memcpy(frame->attached + field->offset, field->default_value,
                   (size_t)field->length * tw_type_size(field->type));
    return frame->attached;
}

void *tw_py_rule_member(tw_py_frame *frame, int64_t component, int64_t field) {
    return frame->attached + tw_field_at(reflected(frame), (int32_t)component, (int32_t)field)->offset;
}

int64_t tw_py_rule_length(tw_py_frame *frame, const tw_ref *ref, const char *name, tw_entity entity) {
    const int64_t length = tw_ref_length(*ref, entity);
    if (length < 0 && tw_py_rule_need_alive(frame, entity)) refuse_absent(frame, entity, name);
    return length < 0 ? 0 : length;
}

void tw_py_rule_element(tw_py_frame *frame, const tw_ref *ref, tw_entity entity, int64_t index, size_t size) {
    tw_ref_read_list(*ref, entity, index, 1, &frame->cell, size);
}

void tw_py_rule_splice(tw_py_frame *frame, const tw_ref *ref, tw_entity entity, int64_t at, int64_t removed,
                       int64_t count, size_t size) {
    tw_ref_splice(*ref, entity, at, removed, NULL, count, &frame->cell, size);
}

void tw_py_rule_refuse(tw_py_frame *frame, tw_status status, const char *message) {
    tw_fail_with(frame->batch, status, "%s", message);
}

double tw_py_rule_fmod(double x, double y) { return fmod(x, y); }
