/* Layouts: the host's structs, and where their members lie in each table. */
#include "store/store.h"

static const tw_field_info *field_of(const LayoutField *entry) { return &entry->component->fields[entry->field]; }
/* Whether the struct has a member for it: it has none for a presence or a list. */
static bool is_member(const LayoutField *entry) { return entry->field >= 0 && !field_of(entry)->list; }
static size_t width_of(const LayoutField *entry) { return tw_field_width(field_of(entry)); }

static int32_t entries_for(Path path) { return path.field == WHOLE_COMPONENT ? path.component->info.field_count : 1; }

static void append(Layout *layout, Path path) {
    for (int32_t i = 0; i < entries_for(path); i++)
        layout->fields.items[layout->fields.count++] =
            (LayoutField){path.component, path.field == WHOLE_COMPONENT ? i : MAX(path.field, -1), 0};
}

static tw_status place_fields(tw_world *w, Layout *layout, const size_t *offsets, size_t stride) {
    size_t end = 0, alignment = 1;
    EACH (LayoutField, entry, &layout->fields) {
        if (!is_member(entry)) continue;
        const tw_field_info *field = field_of(entry);
        size_t element = tw_type_size(field->type);
        entry->offset = offsets ? *offsets++ : (size_t)round_up((int64_t)end, (int64_t)element);
        if (entry->offset > INT32_MAX) return FAIL(w, TW_ERR_LIMIT, "the offset of %s is over 2 GiB", field->name);
        for (const LayoutField *other = layout->fields.items; other < entry; other++) {
            if (!is_member(other)) continue;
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

/* What the inline code of ref.h needs to know of the struct. */
static void find_shape(Layout *layout) {
    const Component *first = layout->fields.count ? layout->fields.items->component : NULL;
    size_t width = 0, members = 0;
    bool packed = first, whole = first;
    EACH (const LayoutField, entry, &layout->fields) {
        whole &= entry->component == first;
        if (!is_member(entry)) continue;
        if (!width) width = width_of(entry);
        packed &= width_of(entry) == width && entry->offset == members++ * width;
    }
    packed &= width <= 8 && members <= TW_REF_FIELDS && layout->stride == members * width;
    layout->handle = (tw_ref){&layout->ref, packed ? TW_REF_SHAPE(layout->stride, members ? width : 4) : 0,
                              whole && members == (size_t)first->info.field_count};
    layout->words = packed && width == 4 ? members : 0;
}

Layout *tw_keep_layout(tw_world *w, const Layout *made) {
    Layout *layout = WORLD_NEW(w, Layout, 1);
    LayoutField *fields = WORLD_NEW(w, LayoutField, made->fields.count);
    if (!layout || !fields || !VEC_PUSH(&w->memory, &w->layouts, layout)) return NULL;
    *layout = *made;
    layout->world = w;
    layout->id.id = (uint32_t)w->layouts.count - 1;
    if (made->fields.count)
        layout->fields.items = memcpy(fields, made->fields.items, (size_t)made->fields.count * sizeof *fields);
    find_shape(layout);
    return layout;
}

bool tw_start_layouts(tw_world *w) { return tw_keep_layout(w, &(Layout){0}); }

void tw_free_layouts(tw_world *w) {
    EACH (Layout *, layout, &w->layouts) VEC_FREE(&w->memory, &(*layout)->bindings);
    VEC_FREE(&w->memory, &w->layouts);
}

static bool same_layout(const Layout *a, const Layout *b) {
    if (a->hash != b->hash || a->stride != b->stride || a->fields.count != b->fields.count) return false;
    for (int64_t i = 0; i < a->fields.count; i++) {
        const LayoutField *x = &a->fields.items[i], *y = &b->fields.items[i];
        if (x->component != y->component || x->field != y->field || x->offset != y->offset) return false;
    }
    return true;
}

/* An empty layout with room for that many fields, until the workspace is next used. False if memory runs out. */
static bool begin_layout(tw_world *w, int64_t fields, Layout *out) {
    bool roomy = VEC_RESERVE(&w->memory, &w->workspace, fields * (int64_t)sizeof(LayoutField));
    *out = (Layout){.fields.items = (LayoutField *)(void *)w->workspace.items};
    return roomy;
}

tw_status tw_add_layout(tw_world *w, const Component *component) {
    Path path = {component, component->info.field_count ? WHOLE_COMPONENT : PRESENCE};
    Layout layout;
    if (!begin_layout(w, entries_for(path), &layout)) return tw_out_of_memory(w, "defining", component->info.name);
    append(&layout, path);
    TRY(place_fields(w, &layout, NULL, 0));
    return tw_keep_layout(w, &layout) ? TW_OK : tw_out_of_memory(w, "defining", component->info.name);
}

static tw_status parse_layout(tw_world *w, const tw_layout_desc *desc, Layout **out) {
    int64_t count = 0;
    Word word;
    Path path;
    Layout layout;
    for (const char *list = desc->fields; tw_next_word(&list, &word);) {
        TRY(tw_parse_path(w, word.text, &path));
        if ((count += entries_for(path)) > TW_MAX_COLUMNS)
            return FAIL(w, TW_ERR_LIMIT, "it has over %d fields", TW_MAX_COLUMNS);
    }
    if (!count) return FAIL(w, TW_ERR_INVALID, "it names no field; give one, or do without a layout");
    if (!begin_layout(w, count, &layout)) return tw_out_of_memory(w, "defining it", NULL);
    for (const char *list = desc->fields; tw_next_word(&list, &word);) {
        TRY(tw_parse_path(w, word.text, &path));
        append(&layout, path);
    }
    TRY(place_fields(w, &layout, desc->offsets, desc->stride));
    EACH (Layout *, known, &w->layouts)
        if (same_layout(*out = *known, &layout)) return TW_OK;
    return (*out = tw_keep_layout(w, &layout)) ? TW_OK : tw_out_of_memory(w, "defining it", NULL);
}

tw_status tw_need_layout(tw_world *w, const tw_layout_desc *given, Layout **out) {
    tw_layout_desc desc;
    TRY(tw_read_desc(w, "layout", given, &desc, sizeof desc));
    if (parse_layout(w, &desc, out) == TW_OK) return TW_OK;
    return tw_error_prefix(&w->last, "layout \"%.80s\": ", desc.fields ? desc.fields : "");
}

tw_layout tw_define_layout(tw_world *w, const tw_layout_desc *desc) {
    Layout *layout = NULL;
    /* A layout is a way to look at values, which a failed tick leaves possible. */
    bool made = tw_world_enter(w) == TW_OK && w->failed && !w->misconfigured
                    ? tw_need_layout(w, desc, &layout) == TW_OK
                    : tw_begin_definition(w) == TW_OK && tw_end_definition(w, tw_need_layout(w, desc, &layout));
    return made && layout ? layout->id : TW_NO_LAYOUT;
}

tw_ref tw_ref_to_layout(tw_world *w, tw_layout id) {
    if (w && id.id && id.id < (uint64_t)w->layouts.count) return w->layouts.items[id.id]->handle;
    tw_setup_error(w, TW_ERR_NOT_FOUND, "a ref needs a layout of this world; check the call that gave it");
    return (tw_ref){0};
}

tw_ref tw_ref_to(tw_world *w, const char *fields) { return tw_ref_to_layout(w, TW_LAYOUT(w, .fields = fields)); }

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
        Column *column = column_of(table, member, entry->field);
        if (is_member(entry)) add_part(&binding->parts, column, entry->offset);
        else if (entry->field >= 0 && layout->fields.count == 1) binding->list = column;
        if (member->optional) add_part(&binding->presences, column_of(table, member, PRESENCE), 0);
        else binding->required = entry->component;
    }
    binding->dense = table->handles && !binding->presences.count;
    EACH (const Part, part, &binding->parts) binding->has_enums |= takes_names(part->column);
    EACH (Column, column, &table->columns)
        if (column->field && !column->presence && !has_part(&binding->parts, column))
            add_part(&binding->others, column, 0);
}

bool tw_make_room_to_rebind(Table *table) {
    EACH (Layout *, layout, &table->world->layouts) {
        Binding *binding = binding_of(*layout, table);
        if (!binding) continue;
        Part *others = WORLD_NEW(table->world, Part, table->columns.count);
        if (!others) return false;
        binding->others.items = memcpy(others, binding->others.items, (size_t)binding->others.count * sizeof *others);
    }
    return true;
}

void tw_rebind_layouts(Table *table) {
    close_refs(table->world);
    EACH (Layout *, layout, &table->world->layouts) {
        Binding *binding = binding_of(*layout, table);
        if (!binding) continue;
        *binding = (Binding){.table = table,
                             .layout = *layout,
                             .parts.items = binding->parts.items,
                             .presences.items = binding->presences.items,
                             .others.items = binding->others.items};
        resolve(binding, *layout, table);
    }
}

/* Room in the ref for every table that there is. The old entries are closed, and stay in the arena. */
static bool cover_tables(Layout *layout) {
    tw_world *w = layout->world;
    uint64_t count = (uint64_t)w->tables.count + 1;
    if (count <= layout->ref.table_count) return true;
    count = MAX(count, 2 * layout->ref.table_count);
    tw_ref_table *tables = WORLD_NEW(w, tw_ref_table, count);
    if (!tables) return false;
    close_refs(w);
    layout->ref = (tw_ref_state){count, tables, NULL};
    return true;
}

Binding *tw_binding_for(Layout *layout, Table *table) {
    tw_world *w = layout->world;
    Binding *binding = binding_of(layout, table);
    if (LIKELY(binding)) return binding;
    if (!(binding = WORLD_NEW(w, Binding, 1)) || !(binding->parts.items = WORLD_NEW(w, Part, layout->fields.count)) ||
        !(binding->presences.items = WORLD_NEW(w, Part, layout->fields.count)) ||
        !(binding->others.items = WORLD_NEW(w, Part, table->columns.count)) ||
        !VEC_EXTEND(&w->memory, &layout->bindings, table->info.table.id + 1) || !cover_tables(layout))
        return NULL;
    binding->table = table;
    binding->layout = layout;
    resolve(binding, layout, table);
    return layout->bindings.items[table->info.table.id] = binding;
}

tw_status tw_bind_layout(Layout *layout, Table *table, Binding **out) {
    tw_world *w = layout->world;
    if (!(*out = tw_binding_for(layout, table)))
        return tw_out_of_memory(w, "fitting a layout to table", table->info.name);
    if (!(*out)->missing) return TW_OK;
    return FAIL(w, TW_ERR_ABSENT, "table \"%s\" does not list \"%s\"", table->info.name, (*out)->missing->info.name);
}

tw_status tw_check_enums(const Binding *binding, const char *values, int64_t count) {
    if (LIKELY(!binding->has_enums) || !count) return TW_OK;
    EACH (const Part, part, &binding->parts)
        for (size_t at = part->offset; takes_names(part->column) && at < part->offset + part->width;
             at += tw_type_size(part->column->info.type))
            TRY(tw_check_enum(&binding->table->world->last, part->column, values + at, count, binding->layout->stride));
    return TW_OK;
}
