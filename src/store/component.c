/* Components and resources: their structs, and the paths that name their fields. */
#include "store/store.h"

#include <stdio.h>

Component *tw_component_named(const tw_world *w, const char *name) {
    EACH (Component *, component, &w->components)
        if (strcmp((*component)->info.name, name) == 0) return *component;
    return NULL;
}

tw_status tw_need_component(tw_world *w, const char *name, const Component **out) {
    if ((*out = tw_component_named(w, name))) return TW_OK;
    Suggestion suggestion = {.typed = name};
    EACH (Component *, component, &w->components) tw_suggest(&suggestion, (*component)->info.name);
    return FAIL(w, TW_ERR_NOT_FOUND, "nothing is defined as \"%.80s\"%s", name, suggestion.hint);
}

tw_status tw_parse_path(tw_world *w, const char *text, Path *out) {
    Word word;
    (void)snprintf(word.text, sizeof word.text, "%s", text);
    const char *inner = tw_unwrap(word.text, "has"), *field = inner ? NULL : tw_split_at(word.text, '.');
    TRY(tw_need_component(w, inner ? inner : word.text, &out->component));
    const Component *component = out->component;
    out->field = inner || !component->info.field_count ? PRESENCE : WHOLE_COMPONENT;
    if (!field) return TW_OK;
    Suggestion suggestion = {.typed = field};
    for (out->field = 0; out->field < component->info.field_count; out->field++) {
        if (strcmp(component->fields[out->field].name, field) == 0) return TW_OK;
        tw_suggest(&suggestion, component->fields[out->field].name);
    }
    return FAIL(w, TW_ERR_NOT_FOUND, "\"%s\" has no field \"%.80s\"%s", component->info.name, field, suggestion.hint);
}

tw_status tw_check_shared_name(tw_world *w, const char *what, const char *name) {
    TRY(tw_check_name(&w->last, what, name));
    const char *kind = map_get(&w->shared_names, tw_symbol_of(name).id);
    return kind ? FAIL(w, TW_ERR_INVALID, "there is already a %s named \"%s\"", kind, name) : TW_OK;
}

static tw_status parse_fields(tw_world *w, Component *component, const char *list) {
    int64_t size = 0, alignment = 1;
    size_t length;
    tw_field_info *field = component->fields;
    for (const char *text; (text = tw_next_field(&list, &length)); field++) {
        if (tw_parse_field(w, text, length, field) != TW_OK)
            return tw_error_prefix(&w->last, "field \"%.*s\": ", (int)MIN(length, 80), text);
        if (component->info.resource && field->indexed && field->on_death != TW_CLEAR_FIELD)
            return FAIL(w, TW_ERR_INVALID, "field \"%s\": a resource is no entity, to destroy or to list; use @clear",
                        field->name);
        for (const tw_field_info *other = component->fields; other < field; other++)
            if (strcmp(other->name, field->name) == 0)
                return FAIL(w, TW_ERR_INVALID, "the field \"%s\" appears twice", field->name);
        int64_t element = field->list ? 1 : (int64_t)tw_type_size(field->type);
        field->offset = (size_t)round_up(size, element);
        size = (int64_t)field->offset + element * field->length;
        alignment = MAX(alignment, element);
    }
    component->info.stride = (size_t)round_up(size, alignment);
    if (!(component->defaults = WORLD_NEW(w, char, component->info.stride)))
        return tw_out_of_memory(w, "defining it", NULL);
    for (field = component->fields; field < component->fields + component->info.field_count; field++)
        memcpy(component->defaults + field->offset, field->default_value,
               tw_type_size(field->type) * (size_t)field->length);
    return TW_OK;
}

static tw_status add_resource_table(tw_world *w, Component *component) {
    const char *name = component->info.name;
    tw_table_desc desc = {.name = name, .components = name, .policy = TW_RESOURCE, .capacity = 1};
    TRY(tw_add_table(w, &desc, &component->resource));
    EACH (Column, column, &component->resource->columns) tw_column_fill(column, 0, 1, column->info.default_value);
    set_row_count(component->resource, 1);
    return TW_OK;
}

tw_status tw_add_component(tw_world *w, const char *name, const char *fields, bool resource) {
    const char *what = resource ? "resource" : "component";
    TRY(tw_check_shared_name(w, what, name));
    int32_t count = 0;
    size_t length;
    for (const char *list = fields; count <= TW_MAX_COLUMNS && tw_next_field(&list, &length);) count++;
    if (count > TW_MAX_COLUMNS)
        return FAIL(w, TW_ERR_LIMIT, "%s \"%s\" has over %d fields", what, name, TW_MAX_COLUMNS);
    if (resource && !count) return FAIL(w, TW_ERR_INVALID, "resource \"%s\" needs a field", name);
    Component *component = WORLD_NEW(w, Component, 1);
    if (!component || !(component->fields = WORLD_NEW(w, tw_field_info, count)) ||
        !(component->info.name = WORLD_PRINT(w, "%s", name)) ||
        !VEC_RESERVE(&w->memory, &w->components, w->components.count + 1) ||
        !tw_map_reserve(&w->memory, &w->shared_names))
        return tw_out_of_memory(w, "defining", name);
    component->info.field_count = count;
    component->info.resource = resource;
    if (parse_fields(w, component, fields) != TW_OK) return tw_error_prefix(&w->last, "%s \"%s\": ", what, name);
    TRY(tw_add_layout(w, component));
    component->info.layout.id = (uint32_t)w->layouts.count - 1;
    w->components.items[w->components.count++] = component;
    if (resource && add_resource_table(w, component) != TW_OK) {
        w->components.count--;
        w->layouts.count--;
        return w->last.status;
    }
    tw_map_add(&w->memory, &w->shared_names, tw_symbol_of(name).id, (void *)what);
    return TW_OK;
}

static tw_layout define(tw_world *w, const char *name, const char *fields, bool resource) {
    if (tw_begin_definition(w) != TW_OK || !tw_end_definition(w, tw_add_component(w, name, fields, resource)))
        return TW_NO_LAYOUT;
    return tw_find_layout(w, name);
}

tw_layout tw_component(tw_world *w, const char *name, const char *fields) { return define(w, name, fields, false); }
tw_layout tw_resource(tw_world *w, const char *name, const char *fields) { return define(w, name, fields, true); }

tw_layout tw_find_layout(const tw_world *w, const char *name) {
    const Component *component = w && name ? tw_component_named(w, name) : NULL;
    return component ? component->info.layout : TW_NO_LAYOUT;
}
