/* Layouts: the host's structs, and where their members lie in each table. */
#include "store/store.h"

static size_t width_of(const LayoutField *entry) {
    const tw_field_info *field = &entry->component->fields[entry->field];
    return tw_type_size(field->type) * (size_t)field->length;
}

static int32_t entries_for(Path path) { return path.field == WHOLE_COMPONENT ? path.component->info.field_count : 1; }

static void append(Layout *layout, Path path) {
    for (int32_t i = 0; i < entries_for(path); i++)
        layout->fields.items[layout->fields.count++] =
            (LayoutField){path.component, path.field == WHOLE_COMPONENT ? i : MAX(path.field, -1), 0};
}

static tw_status place_fields(tw_world *w, Layout *layout, const size_t *offsets, size_t stride) {
    size_t end = 0, alignment = 1;
    EACH (LayoutField, entry, &layout->fields) {
        if (entry->field < 0) continue;
        const tw_field_info *field = &entry->component->fields[entry->field];
        size_t element = tw_type_size(field->type);
        entry->offset = offsets ? *offsets++ : (size_t)round_up((int64_t)end, (int64_t)element);
        if (entry->offset > INT32_MAX) return FAIL(w, TW_ERR_LIMIT, "the offset of %s is over 2 GiB", field->name);
        for (const LayoutField *other = layout->fields.items; other < entry; other++) {
            if (other->field < 0) continue;
            if (other->component == entry->component && other->field == entry->field)
                return FAIL(w, TW_ERR_INVALID, "%s.%s appears twice", entry->component->info.name, field->name);
            if (other->offset < entry->offset + width_of(entry) && entry->offset < other->offset + width_of(other))
                return FAIL(w, TW_ERR_INVALID, "%s.%s overlaps another field", entry->component->info.name,
                            field->name);
        }
        end = MAX(end, entry->offset + width_of(entry));
        alignment = MAX(alignment, element);
    }
    if (stride && stride < end)
        return FAIL(w, TW_ERR_INVALID, "its stride is %zu, but its fields reach to byte %zu", stride, end);
    layout->stride = stride ? stride : (size_t)round_up((int64_t)end, (int64_t)alignment);
    layout->hash = layout->stride;
    EACH (const LayoutField, entry, &layout->fields)
        layout->hash = hash_join(hash_join(layout->hash, entry->offset),
                                 tw_symbol_of(entry->component->info.name).id + (uint64_t)entry->field);
    return TW_OK;
}

static tw_status push_layout(tw_world *w, const Layout *layout) {
    return VEC_PUSH(&w->memory, &w->layouts, *layout) ? TW_OK : tw_out_of_memory(w, "defining a layout", NULL);
}

static bool same_layout(const Layout *a, const Layout *b) {
    if (a->hash != b->hash || a->stride != b->stride || a->fields.count != b->fields.count) return false;
    for (int64_t i = 0; i < a->fields.count; i++) {
        const LayoutField *x = &a->fields.items[i], *y = &b->fields.items[i];
        if (x->component != y->component || x->field != y->field || x->offset != y->offset) return false;
    }
    return true;
}

/* The id of an equal layout, or else of a new one with a copy of the fields. */
static tw_status find_or_add(tw_world *w, Layout layout, tw_layout *out) {
    for (out->id = 1; out->id < (uint64_t)w->layouts.count; out->id++)
        if (same_layout(&w->layouts.items[out->id], &layout)) return TW_OK;
    LayoutField *fields = WORLD_NEW(w, LayoutField, layout.fields.count);
    if (!fields) return tw_out_of_memory(w, "defining it", NULL);
    layout.fields.items = memcpy(fields, layout.fields.items, (size_t)layout.fields.count * sizeof *fields);
    return push_layout(w, &layout);
}

tw_status tw_add_layout(tw_world *w, const Component *component) {
    Path path = {component, component->info.field_count ? WHOLE_COMPONENT : PRESENCE};
    Layout layout = {.fields.items = WORLD_NEW(w, LayoutField, entries_for(path))};
    if (!layout.fields.items) return tw_out_of_memory(w, "defining", component->info.name);
    append(&layout, path);
    TRY(place_fields(w, &layout, NULL, 0));
    return push_layout(w, &layout);
}

static tw_status parse_layout(tw_world *w, const tw_layout_desc *desc, tw_layout *out) {
    int64_t count = 0;
    Word word;
    Path path;
    for (const char *list = desc->fields; tw_next_word(&list, &word);) {
        TRY(tw_parse_path(w, word.text, &path));
        if ((count += entries_for(path)) > TW_MAX_COLUMNS)
            return FAIL(w, TW_ERR_LIMIT, "it has over %d fields", TW_MAX_COLUMNS);
    }
    if (!count) return FAIL(w, TW_ERR_INVALID, "it names no field; for none, use TW_NO_LAYOUT");
    if (!VEC_RESERVE(&w->memory, &w->workspace, count * (int64_t)sizeof(LayoutField)))
        return tw_out_of_memory(w, "defining it", NULL);
    Layout layout = {.fields.items = (LayoutField *)(void *)w->workspace.items};
    for (const char *list = desc->fields; tw_next_word(&list, &word);) {
        TRY(tw_parse_path(w, word.text, &path));
        append(&layout, path);
    }
    TRY(place_fields(w, &layout, desc->offsets, desc->stride));
    return find_or_add(w, layout, out);
}

static tw_status define(tw_world *w, const tw_layout_desc *given, tw_layout *out) {
    tw_layout_desc desc;
    TRY(tw_read_desc(w, "layout", given, &desc, sizeof desc));
    if (parse_layout(w, &desc, out) == TW_OK) return TW_OK;
    return tw_error_prefix(&w->last, "layout \"%.80s\": ", desc.fields ? desc.fields : "");
}

tw_layout tw_define_layout(tw_world *w, const tw_layout_desc *desc) {
    tw_layout layout = TW_NO_LAYOUT;
    /* A layout is a way to look at values, which a failed tick leaves possible. */
    if (tw_world_enter(w) == TW_OK && w->failed && !w->misconfigured)
        return define(w, desc, &layout) == TW_OK ? layout : TW_NO_LAYOUT;
    return tw_begin_definition(w) == TW_OK && tw_end_definition(w, define(w, desc, &layout)) ? layout : TW_NO_LAYOUT;
}

static bool has_part(const Parts *parts, const Column *column) {
    EACH (const Part, part, parts)
        if (part->column == column) return true;
    return false;
}

static void add_part(Parts *parts, Column *column, size_t offset) {
    if (!has_part(parts, column))
        parts->items[parts->count++] = (Part){column, (uint32_t)offset, (uint32_t)column->width};
}

static void resolve(Binding *binding, const Layout *layout, Table *table) {
    EACH (const LayoutField, entry, &layout->fields) {
        const Member *member = tw_member_of(table, entry->component);
        if (!member) {
            binding->missing = entry->component;
            return;
        }
        if (entry->field >= 0) add_part(&binding->parts, column_of(table, member, entry->field), entry->offset);
        if (member->optional) add_part(&binding->presences, column_of(table, member, PRESENCE), 0);
        else binding->required = entry->component;
    }
    binding->spawns_densely = table->handles && !binding->presences.count;
    binding->dense = binding->spawns_densely && layout->fields.count;
    binding->covers = true;
    EACH (Column, column, &table->columns) {
        if (!column->field || has_part(&binding->parts, column)) continue;
        if (!column->presence) add_part(&binding->others, column, 0);
        else if (has_part(&binding->presences, column->presence)) binding->covers = false;
    }
    bool words = true;
    EACH (const Part, part, &binding->parts) words &= part->width == 4;
    binding->words = words && binding->dense;
    binding->one_word =
        words && binding->presences.count == 1 && binding->parts.count <= 1 && binding->covers && !binding->required;
}

tw_status tw_bind_layout(tw_world *w, tw_layout id, Table *table, const Binding **out) {
    if (id.id >= (uint64_t)w->layouts.count) return FAIL(w, TW_ERR_NOT_FOUND, "this world has no layout %u", id.id);
    if (!(*out = binding_of(w, id, table->info.table.id))) {
        Layout *layout = &w->layouts.items[id.id];
        Binding *binding = WORLD_NEW(w, Binding, 1);
        if (!binding || !(binding->parts.items = WORLD_NEW(w, Part, layout->fields.count)) ||
            !(binding->presences.items = WORLD_NEW(w, Part, layout->fields.count)) ||
            !(binding->others.items = WORLD_NEW(w, Part, table->columns.count)) ||
            !VEC_EXTEND(&w->memory, &layout->bindings, table->info.table.id + 1))
            return tw_out_of_memory(w, "fitting a layout to table", table->info.name);
        binding->table = table;
        resolve(binding, layout, table);
        *out = layout->bindings.items[table->info.table.id] = binding;
    }
    if (!(*out)->missing) return TW_OK;
    return FAIL(w, TW_ERR_ABSENT, "table \"%s\" does not list \"%s\"", table->info.name, (*out)->missing->info.name);
}
