/* Refs between ticks, and the plain calls for one entity, which go through their layout's ref.
 *
 * The inline code of ref.h reaches a table only while its binding is open. A call that takes the long way opens it, and
 * all are closed whenever what they hold could go out of date: when an array moves, when something starts to follow a
 * table, and before any callback runs. So the inline code needs no check of its own for any of that. */
#include "store/host.h"
#include "store/list.h"
#include "store/references.h"

#define BLOCK 1024 /* entities whose cache misses overlap */

_Static_assert(TW_REF_PAGE_ROWS == PAGE_ROWS, "the inline code finds pages by itself");

void tw_close_open_refs(tw_world *w) {
    for (Binding *binding = w->open_bindings; binding; binding = binding->next_open) {
        binding->layout->ref.tables[binding->table->info.table.id] = (tw_ref_table){0};
        binding->open = false;
    }
    w->open_bindings = NULL;
}

/* Whoever compares versions does so in a callback, so counting one change now covers all until the ref is closed. */
static void open_binding(Binding *binding, bool to_write) {
    Table *table = binding->table;
    bool optional = binding->presences.count == 1 && !binding->required;
    if (!table->handles || (binding->presences.count && !optional)) return;
    tw_ref_table *entry = &binding->layout->ref.tables[table->info.table.id];
    if (!binding->open) {
        entry->records = records_of(table);
        entry->present = optional ? bits_of(binding->presences.items->column) : NULL;
        for (int64_t i = 0; i < MIN(binding->parts.count, TW_REF_FIELDS); i++) {
            const Column *column = binding->parts.items[i].column;
            entry->columns[i] = optional ? (void *)column->pages.items : column->data;
        }
        binding->next_open = table->world->open_bindings;
        table->world->open_bindings = binding;
        binding->open = true;
    }
    entry->readable = (uint64_t)slots_of(table);
    if (to_write && !is_followed(table) && !binding->has_enums) entry->writable = entry->readable;
}

static Layout *layout_behind(tw_ref ref) { return (Layout *)(void *)ref.state; }

static tw_status enter(tw_ref ref, int64_t count, const tw_entity *entities) {
    if (!ref.state) return TW_ERR_INVALID;
    TRY(tw_world_enter(layout_behind(ref)->world));
    if (!layout_behind(ref)->fields.items->component->resource) TRY(need_rows(layout_behind(ref)->world));
    return tw_host_array(layout_behind(ref)->world, entities, true, count);
}

static tw_status check_values(const Layout *layout, const void *values, size_t size, int64_t count) {
    if (size != layout->stride)
        return FAIL(layout->world, TW_ERR_INVALID,
                    "the values of this ref to \"%s\" take %zu bytes, but the one given has %zu%s",
                    layout->fields.items->component->info.name, layout->stride, size,
                    layout->stride ? "" : "; a tag has none, and a list has calls of its own");
    return tw_host_array(layout->world, values, size, count);
}

static bool has_all(const Binding *binding, tw_row row) {
    EACH (const Part, part, &binding->presences)
        if (!bit_get(bits_of(part->column), row)) return false;
    return true;
}

static tw_status find(Layout *layout, tw_entity entity, bool complete, Binding **binding, tw_row *row) {
    Table *table;
    TRY(tw_host_entity(layout->world, entity, &table, row));
    TRY(tw_bind_layout(layout, table, binding));
    EACH (const Part, part, &(*binding)->presences)
        if (complete && !bit_get(bits_of(part->column), *row))
            return FAIL(layout->world, TW_ERR_ABSENT,
                        "the entity of slot %u in table \"%s\" has no \"%s\"; attach it first", tw_slot_of(entity),
                        table->info.name, part->column->info.component);
    return TW_OK;
}

/* Whether the entity lives and has the layout's components, with no message if not. */
static bool has(Layout *layout, tw_entity entity) {
    tw_row row;
    Table *table = locate(layout->world, entity, &row);
    if (!table) return false;
    Binding *binding = tw_binding_for(layout, table);
    if (binding && !binding->missing) open_binding(binding, false);
    if (binding) return !binding->missing && has_all(binding, row);
    /* Memory ran out, which is no reason for a wrong answer. */
    EACH (const LayoutField, entry, &layout->fields) {
        const Member *member = tw_member_of(table, entry->component);
        if (!member || (member->optional && !bit_get(bits_of(column_of(table, member, PRESENCE)), row))) return false;
    }
    return true;
}

/* The rows of a block of entities if they all live in one table that has the layout; otherwise NULL. The loads of one
 * stage do not depend on each other, so their cache misses overlap. */
static Binding *find_block(const Layout *layout, int64_t count, const tw_entity *entities, tw_row *rows) {
    const Table *table = count > 1 ? locate(layout->world, *entities, rows) : NULL;
    Binding *binding = table ? binding_of(layout, table) : NULL;
    if (!binding || binding->missing) return NULL;
    tw_find_rows(table, entities, count, rows);
    tw_row any = 0;
    for (int64_t i = 0; i < count; i++) any |= rows[i];
    return any < 0 ? NULL : binding;
}

/* ---- Reading ---- */

static void read_block(const Binding *binding, int64_t count, const tw_row *rows, char *out, size_t stride) {
    EACH (const Part, part, &binding->parts) {
        const char *data = part->column->data;
        char *to = out + part->offset;
        for (int64_t i = 0; i < MIN(count, AHEAD); i++) PREFETCH(data + (size_t)rows[i] * part->width);
        WITH_WIDTH(
            part->width, for (int64_t i = 0; i < count; i++) {
                if (i + AHEAD < count) PREFETCH(data + (size_t)rows[i + AHEAD] * W);
                memcpy(to + (size_t)i * stride, data + (size_t)rows[i] * W, W);
            });
    }
}

static tw_status read_one(Layout *layout, tw_entity entity, char *out) {
    Binding *binding;
    tw_row row;
    TRY(find(layout, entity, true, &binding, &row));
    open_binding(binding, false);
    EACH (const Part, part, &binding->parts) copy_value(out + part->offset, cell_of(part->column, row), part->width);
    return TW_OK;
}

tw_status tw_ref_read(tw_ref ref, int64_t count, const tw_entity *entities, void *out, size_t size, bool *found) {
    if (ref.state && ref.state->calls) return ref.state->calls->read(ref, count, entities, out, size, found);
    TRY(enter(ref, count, entities));
    Layout *layout = layout_behind(ref);
    TRY(check_values(layout, out, size, count));
    char nothing, *structs = out ? out : &nothing;
    for (int64_t first = 0; first < count; first += BLOCK) {
        tw_row rows[BLOCK];
        int64_t block = MIN(count - first, BLOCK);
        const Binding *binding = find_block(layout, block, entities + first, rows);
        if (binding && binding->dense) {
            read_block(binding, block, rows, structs + (size_t)first * size, size);
            if (found) memset(found + first, true, (size_t)block);
            continue;
        }
        for (int64_t i = first; i < first + block; i++)
            if ((!found || (found[i] = has(layout, entities[i]))) &&
                read_one(layout, entities[i], structs + (size_t)i * size))
                return tw_name_entity(layout->world, count, i);
    }
    return TW_OK;
}

tw_status tw_ref_has_many(tw_ref ref, int64_t count, const tw_entity *entities, bool *out) {
    if (ref.state && ref.state->calls) return ref.state->calls->has(ref, count, entities, out);
    TRY(enter(ref, count, entities));
    Layout *layout = layout_behind(ref);
    TRY(tw_host_array(layout->world, out, true, count));
    for (int64_t first = 0; first < count; first += BLOCK) {
        tw_row rows[BLOCK];
        int64_t block = MIN(count - first, BLOCK);
        const Binding *binding = find_block(layout, block, entities + first, rows);
        for (int64_t i = 0; i < block; i++)
            out[first + i] = binding ? has_all(binding, rows[i]) : has(layout, entities[first + i]);
    }
    return TW_OK;
}

/* ---- Changing: every entity is checked, and all memory reserved, before any is changed ---- */

typedef enum Edit { SET, ATTACH, DETACH } Edit;

typedef struct Target {
    Binding *binding;
    tw_row row;
} Target;

static tw_status check_edit(Target target, Edit edit, const char *values, int64_t count) {
    const Binding *binding = target.binding;
    tw_world *w = binding->table->world;
    if (edit == DETACH && binding->required)
        return FAIL(w, TW_ERR_INVALID, "table \"%s\" requires \"%s\"; list it as optional to detach it",
                    binding->table->info.name, binding->required->info.name);
    if (values) TRY(tw_check_enums(binding, values, 1));
    EACH (const Part, part, &binding->presences)
        if (edit == ATTACH && !presence_reserve(part->column, target.row))
            return tw_no_room(&w->last, binding->table, TW_ERR_MEMORY);
    return binding->table->followers.observers.count ? tw_begin_change(binding->table, count) : TW_OK;
}

static void apply_edit(Target target, Edit edit, const char *values) {
    const Binding *binding = target.binding;
    Table *table = binding->table;
    table->version++;
    if (edit != SET)
        EACH (const Part, part, &binding->presences) store_presence(part->column, target.row, edit == ATTACH);
    if (values)
        EACH (const Part, part, &binding->parts) store_cell(part->column, target.row, values + part->offset);
    if (is_followed(table)) tw_end_change((Change){ROWS_WRITTEN, table, target.row, 1, .binding = binding});
}

static tw_status find_targets(Layout *layout, int64_t count, const tw_entity *entities, Edit edit, const char *values,
                              Target *targets) {
    for (int64_t i = 0; i < count; i++) {
        if (i + AHEAD < count) prefetch_record(layout->world, entities[i + AHEAD]);
        if (find(layout, entities[i], edit == SET, &targets[i].binding, &targets[i].row) != TW_OK ||
            check_edit(targets[i], edit, values ? values + (size_t)i * layout->stride : NULL, count) != TW_OK)
            return tw_name_entity(layout->world, count, i);
    }
    return TW_OK;
}

static tw_status edit_all(Layout *layout, int64_t count, const tw_entity *entities, Edit edit, const char *values) {
    tw_world *w = layout->world;
    TRY(tw_check_whole(w, "write values"));
    if (!VEC_RESERVE(&w->memory, &w->targets, count * (int64_t)sizeof(Target)))
        return tw_out_of_memory(w, "writing values", NULL);
    Target *targets = (Target *)(void *)w->targets.items;
    TRY(find_targets(layout, count, entities, edit, values, targets));
    for (int64_t i = 0; i < count; i++) {
        if (values && i + AHEAD < count && targets[i + AHEAD].binding->dense)
            EACH (const Part, part, &targets[i + AHEAD].binding->parts)
                PREFETCH(cell_of(part->column, targets[i + AHEAD].row));
        apply_edit(targets[i], edit, values ? values + (size_t)i * layout->stride : NULL);
    }
    if (count == 1) open_binding(targets->binding, true);
    return TW_OK;
}

tw_status tw_ref_write(tw_ref ref, int64_t count, const tw_entity *entities, const void *values, size_t size,
                       bool attach) {
    if (ref.state && ref.state->calls) return ref.state->calls->write(ref, count, entities, values, size, attach);
    TRY(enter(ref, count, entities));
    if (values || !attach) TRY(check_values(layout_behind(ref), values, size, count));
    return edit_all(layout_behind(ref), count, entities, attach ? ATTACH : SET, values);
}

tw_status tw_ref_detach_many(tw_ref ref, int64_t count, const tw_entity *entities) {
    if (ref.state && ref.state->calls) return ref.state->calls->detach(ref, count, entities);
    TRY(enter(ref, count, entities));
    return edit_all(layout_behind(ref), count, entities, DETACH, NULL);
}

/* ---- Lists ---- */

static tw_status find_list(tw_ref ref, tw_entity entity, Target *out) {
    TRY(enter(ref, 1, &entity));
    Layout *layout = layout_behind(ref);
    const Component *component = layout->fields.items->component;
    out->row = 0;
    TRY(component->resource ? tw_bind_layout(layout, component->resource, &out->binding)
                            : find(layout, entity, true, &out->binding, &out->row));
    if (out->binding->list) return TW_OK;
    return FAIL(layout->world, TW_ERR_INVALID, "this ref to \"%s\" is not to one list field", component->info.name);
}

int64_t tw_ref_length(tw_ref ref, tw_entity entity) {
    if (ref.state && ref.state->calls) return ref.state->calls->length(ref, entity);
    Target target;
    return find_list(ref, entity, &target) == TW_OK ? list_at(target.binding->list, target.row)->count : -1;
}

tw_status tw_ref_read_list(tw_ref ref, tw_entity entity, int64_t first, int64_t count, void *out, size_t size) {
    if (ref.state && ref.state->calls) return ref.state->calls->read_list(ref, entity, first, count, out, size);
    Target target;
    TRY(find_list(ref, entity, &target));
    const Column *column = target.binding->list;
    return tw_read_elements(&column->table->world->last, column, list_at(column, target.row), first, count, out, size);
}

tw_status tw_ref_splice(tw_ref ref, tw_entity entity, int64_t at, int64_t removed, void *out, int64_t count,
                        const void *elements, size_t size) {
    Splice splice = {at, removed, count, elements};
    if (ref.state && ref.state->calls) return ref.state->calls->splice(ref, entity, splice, out, size);
    Target target;
    TRY(find_list(ref, entity, &target));
    Column *column = target.binding->list;
    Table *table = column->table;
    TRY(tw_check_splice(&table->world->last, column, list_at(column, target.row), &splice, size));
    bool followed = is_followed(table);
    if (followed) TRY(tw_begin_change(table, 1));
    if (!tw_splice_list(column, list_at(column, target.row), target.row, splice, size ? out : NULL))
        return tw_no_room(&table->world->last, table, TW_ERR_MEMORY);
    table->version++;
    if (UNLIKELY(is_due_for_packing(column))) tw_tidy_lists(table);
    if (followed)
        return tw_end_change(
            (Change){LIST_SPLICED, table, target.row, 1, .binding = target.binding, .splice = &splice});
    open_binding(target.binding, true);
    return TW_OK;
}

/* The entity's list, if its elements have that size and can be changed in place with nothing to check or to tell. */
TW_INLINE List *find_plain_list(tw_ref ref, tw_entity entity, size_t size, Column **column) {
    size_t row;
    const tw_ref_table *table = tw_ref_find(ref.state, entity, true, &row);
    if (UNLIKELY(!table || ref.state->calls || !tw_ref_is_present(table, row))) return NULL;
    *column = layout_behind(ref)->bindings.items[tw_table_of(entity).id]->list;
    bool plain = *column && (*column)->elements->width == size && !takes_names(*column);
    return LIKELY(plain) ? list_at(*column, (int64_t)row) : NULL;
}

tw_status tw_ref_push_sized(tw_ref ref, tw_entity entity, const void *element, size_t size) {
    Column *column;
    List *list = find_plain_list(ref, entity, size, &column);
    if (UNLIKELY(!list || list->count >= list->room || !element))
        return tw_ref_splice(ref, entity, TW_LIST_END, 0, NULL, 1, element, size);
    char *cell = column->elements->data + (size_t)(list->first + list->count++) * size;
    TW_REF_PREFETCH(cell); /* stores take their cache misses one at a time */
    copy_value(cell, element, size);
    return TW_OK;
}

tw_status tw_ref_pop_sized(tw_ref ref, tw_entity entity, void *out, size_t size) {
    Column *column;
    List *list = find_plain_list(ref, entity, size, &column);
    if (UNLIKELY(!list || !list->count || list->room < 0 || !out || is_due_for_packing(column)))
        return tw_ref_splice(ref, entity, TW_LIST_END, 1, out, 0, NULL, size);
    copy_value(out, column->elements->data + (size_t)(list->first + --list->count) * size, size);
    column->list_work->credit++;
    return TW_OK;
}

/* ---- The plain calls ---- */

/* NULL for an id that is none; the long way then says so. */
TW_INLINE const Layout *layout_by_id(const tw_world *w, tw_layout id) {
    return LIKELY(w && id.id - 1 < (uint64_t)w->layouts.count - 1) ? w->layouts.items[id.id] : NULL;
}

static COLD tw_status no_layout(tw_world *w, tw_layout id) {
    TRY(tw_world_enter(w));
    return tw_host_layout(w, id, &(Layout *){NULL});
}

static NOINLINE tw_status get_any(const Layout *layout, tw_entity entity, void *out) {
    if (!out) return tw_ref_read(layout->handle, 1, &entity, NULL, layout->stride, NULL);
    return tw_ref_get_sized(layout->handle, entity, out, layout->stride);
}

static NOINLINE tw_status set_any(const Layout *layout, tw_entity entity, const void *values, bool attach) {
    return tw_ref_set_sized(layout->handle, entity, values, values ? layout->stride : 0, attach);
}

/* The fewer instructions a call has, the more calls' cache misses the processor overlaps. So fields of four bytes,
 * which most are, have a way that needs no stack. */
TW_INLINE const tw_ref_table *find_words(const Layout *layout, tw_entity entity, bool to_write, size_t *row) {
    return LIKELY(layout->words) ? tw_ref_find(&layout->ref, entity, to_write, row) : NULL;
}

tw_status tw_get(tw_world *w, tw_entity entity, tw_layout id, void *out) {
    const Layout *layout = layout_by_id(w, id);
    if (UNLIKELY(!layout)) return no_layout(w, id);
    size_t row;
    const tw_ref_table *table = find_words(layout, entity, false, &row);
    if (UNLIKELY(!table || table->present || !out)) return get_any(layout, entity, out);
    for (size_t i = 0, words = layout->words; i < words; i++)
        memcpy((char *)out + i * 4, (const char *)table->columns[i] + row * 4, 4);
    return TW_OK;
}

tw_status tw_set(tw_world *w, tw_entity entity, tw_layout id, const void *values) {
    const Layout *layout = layout_by_id(w, id);
    if (UNLIKELY(!layout)) return no_layout(w, id);
    size_t row;
    const tw_ref_table *table = find_words(layout, entity, true, &row);
    if (UNLIKELY(!table || table->present || !values))
        return values ? set_any(layout, entity, values, false)
                      : tw_ref_write(layout->handle, 1, &entity, NULL, layout->stride, false);
    for (size_t i = 0, words = layout->words; i < words; i++)
        memcpy((char *)table->columns[i] + row * 4, (const char *)values + i * 4, 4);
    return TW_OK;
}

tw_status tw_attach(tw_world *w, tw_entity entity, tw_layout id, const void *values) {
    const Layout *layout = layout_by_id(w, id);
    if (UNLIKELY(!layout)) return no_layout(w, id);
    size_t row;
    const tw_ref_table *table = layout->handle.whole && values ? find_words(layout, entity, true, &row) : NULL;
    if (UNLIKELY(!table || !table->present || layout->words > 1 ||
                 !tw_ref_copy_fields(table, row, (char *)values, true, 4, 4)))
        return set_any(layout, entity, values, true);
    bit_set(table->present, (int64_t)row);
    return TW_OK;
}

tw_status tw_detach(tw_world *w, tw_entity entity, tw_layout id) {
    const Layout *layout = layout_by_id(w, id);
    return LIKELY(layout) ? tw_ref_detach(layout->handle, entity) : no_layout(w, id);
}

bool tw_has(tw_world *w, tw_entity entity, tw_layout id) {
    const Layout *layout = layout_by_id(w, id);
    return layout && !w->busy && tw_ref_has(layout->handle, entity);
}

tw_status tw_get_many(tw_world *w, int64_t count, const tw_entity *entities, tw_layout id, void *out, bool *found) {
    const Layout *layout = layout_by_id(w, id);
    return layout ? tw_ref_read(layout->handle, count, entities, out, layout->stride, found) : no_layout(w, id);
}
