/* Defining and replacing templates. */
#include "store/template.h"

static Template *template_named(const tw_world *w, const char *name) {
    EACH (Template *const, each, &w->templates)
        if (name && strcmp((*each)->info.name, name) == 0) return *each;
    return NULL;
}

static tw_status need_template(tw_world *w, const char *name, Template **out) {
    if ((*out = template_named(w, name))) return TW_OK;
    Suggestion suggestion = {.typed = name ? name : ""};
    EACH (Template *, each, &w->templates) tw_suggest(&suggestion, (*each)->info.name);
    return FAIL(w, TW_ERR_NOT_FOUND, "there is no template \"%.80s\"%s", suggestion.typed, suggestion.hint);
}

/* ---- What it was given ---- */

static tw_status read_table(tw_world *w, const tw_template_desc *desc, Template *made) {
    if (desc->base) TRY(need_template(w, desc->base, &made->base));
    if (made->base && !desc->table) made->table = made->base->table;
    else TRY(tw_need_table(w, desc->table, &made->table));
    if (made->base && made->base->table != made->table)
        return FAIL(w, TW_ERR_INVALID, "its base \"%s\" is of the table \"%s\"; leave its own table out", desc->base,
                    made->base->table->info.name);
    if (made->table->handles) return TW_OK;
    return FAIL(w, TW_ERR_INVALID, "\"%s\" is a %s; a template is for a recycle table", desc->table,
                tw_policy_name(made->table->info.policy));
}

static tw_status read_child(tw_world *w, const tw_template_child *given, Child *out) {
    Column *link;
    Layout *layout;
    TRY(need_template(w, given->name, &out->from));
    if (!given->link) return FAIL(w, TW_ERR_INVALID, "it needs a link: the entity field that gets its parent");
    TRY(tw_need_column(w, out->from->table, given->link, &link));
    if (link->info.type != TW_ENTITY || link->info.length != 1)
        return FAIL(w, TW_ERR_INVALID, "its link %s must be a field that holds one entity", link->info.name);
    if (given->count < 0) return FAIL(w, TW_ERR_INVALID, "its count is negative");
    TRY(tw_need_layout(w, TW_DESC(tw_layout_desc, .fields = link->info.name), &layout));
    out->link = link->index;
    out->link_layout = layout->id;
    out->count = MAX(given->count, 1);
    return TW_OK;
}

static tw_status read_template(tw_world *w, const tw_template_desc *desc, Template *made) {
    TRY(read_table(w, desc, made));
    if (desc->child_count < 0 || desc->child_count > TW_MAX_TEMPLATE_ROWS || (desc->child_count && !desc->children))
        return FAIL(w, TW_ERR_LIMIT, "it needs a list of 0 to %d children", TW_MAX_TEMPLATE_ROWS);
    made->info = (tw_template_info){.name = WORLD_PRINT(w, "%s", desc->name),
                                    .table = made->table->info.table,
                                    .values = WORLD_PRINT(w, "%s", desc->values ? desc->values : ""),
                                    .base = made->base ? made->base->info.name : NULL};
    made->own_children = (Children){WORLD_NEW(w, Child, desc->child_count), desc->child_count};
    if (!made->info.name || !made->info.values || !made->own_children.items)
        return tw_out_of_memory(w, "defining it", NULL);
    for (int32_t i = 0; i < desc->child_count; i++)
        if (read_child(w, &desc->children[i], &made->own_children.items[i]) != TW_OK)
            return tw_error_prefix(&w->last, "child %d: ", (int)i + 1);
    return tw_read_template_values(w, desc, made);
}

/* ---- What follows from that and its bases ---- */

static Children children_of(const Template *from) {
    while (!from->own_children.count && from->base) from = from->base;
    return from->own_children;
}

/* Adds `copies` of it and their children to `rows`, and stops at the first limit, so a cycle ends too. */
static tw_status check_nesting(tw_world *w, const Template *from, int32_t depth, int64_t copies, int64_t *rows) {
    int32_t bases = 0;
    for (const Template *base = from->base; base && bases <= TW_MAX_TEMPLATE_DEPTH; base = base->base) bases++;
    if (MAX(bases, depth) > TW_MAX_TEMPLATE_DEPTH)
        return FAIL(w, TW_ERR_LIMIT, "at \"%s\", %s go over %d deep or lead back to themselves", from->info.name,
                    bases > depth ? "bases" : "children", TW_MAX_TEMPLATE_DEPTH);
    if ((*rows += copies) > TW_MAX_TEMPLATE_ROWS)
        return FAIL(w, TW_ERR_LIMIT, "with \"%s\", one spawn would make over %d entities", from->info.name,
                    TW_MAX_TEMPLATE_ROWS);
    const Children children = children_of(from);
    EACH (const Child, child, &children) TRY(check_nesting(w, child->from, depth + 1, copies * child->count, rows));
    return TW_OK;
}

int64_t tw_template_rows(const Template *from, const Table *table) {
    int64_t rows = from->table == table;
    EACH (const Child, child, &from->children) rows += child->count * tw_template_rows(child->from, table);
    return rows;
}

static const OwnValue *own_value(const Template *from, const Column *column) {
    EACH (const OwnValue, own, &from->own)
        if (own->column == column->index) return own;
    return NULL;
}

/* The nearest that it or a base gives. One that takes a component away hides its fields in the bases behind it. */
static const OwnValue *value_for(const Template *from, const Column *column) {
    for (; from; from = from->base) {
        const OwnValue *presence =
            column->info.optional ? own_value(from, column->field ? column->presence : column) : NULL;
        if (presence && !*presence->value) return NULL;
        const OwnValue *own = own_value(from, column);
        if (own) return own;
    }
    return NULL;
}

static tw_status prepare(tw_world *w, Template *from) {
    int64_t rows = 0, room = 0;
    TRY(check_nesting(w, from, 0, 1, &rows));
    for (const Template *each = from; each; each = each->base) room += each->own.count;
    if (room <= from->presets.capacity) return TW_OK;
    Preset *items = WORLD_NEW(w, Preset, room);
    if (!items) return tw_out_of_memory(w, "defining it", NULL);
    if (from->presets.count) memcpy(items, from->presets.items, (size_t)from->presets.count * sizeof *items);
    from->presets.items = items;
    from->presets.capacity = room;
    return TW_OK;
}

/* Cannot fail, once it has been prepared. */
static void resolve(Template *from) {
    from->children = children_of(from);
    from->presets.count = 0;
    EACH (Column, column, &from->table->columns) {
        const OwnValue *own = value_for(from, column);
        if (!own) continue;
        int64_t count = own->size / (int64_t)tw_type_size(column->info.type);
        from->presets.items[from->presets.count++] = (Preset){column, own->value, count};
    }
}

/* ---- Defining ---- */

static bool are_alike(const Template *a, const Template *b) {
    bool alike = a->base == b->base && a->own.count == b->own.count && a->own_children.count == b->own_children.count;
    for (int64_t i = 0; alike && i < a->own.count; i++) {
        const OwnValue *x = &a->own.items[i], *y = &b->own.items[i];
        alike = x->column == y->column && x->size == y->size && memcmp(x->value, y->value, (size_t)x->size) == 0;
    }
    for (int64_t i = 0; alike && i < a->own_children.count; i++) {
        const Child *x = &a->own_children.items[i], *y = &b->own_children.items[i];
        alike = x->from == y->from && x->link == y->link && x->count == y->count;
    }
    return alike;
}

static tw_status replace(tw_world *w, Template *old, Template *made) {
    if (made->table != old->table)
        return FAIL(w, TW_ERR_INVALID, "it is of the table \"%s\", and that cannot change; define another",
                    old->table->info.name);
    if (are_alike(old, made)) return TW_OK;
    TRY(tw_refuse_if_recording(w));
    Template before = *old;
    made->presets = old->presets;
    *old = *made;
    EACH (Template *, each, &w->templates) {
        if (prepare(w, *each) == TW_OK) continue;
        *old = before;
        return w->last.status;
    }
    EACH (Template *, each, &w->templates) resolve(*each);
    w->last_replaced = old;
    w->replaced_at = w->tick;
    w->replan = true;
    return TW_OK;
}

static tw_status add(tw_world *w, Template *made) {
    TRY(prepare(w, made));
    resolve(made);
    w->replan = true;
    return VEC_PUSH(&w->memory, &w->templates, made) ? TW_OK : tw_out_of_memory(w, "defining it", NULL);
}

static tw_status check_name(tw_world *w, const tw_template_desc *desc, Template **old) {
    if (!desc->name || !*desc->name || strlen(desc->name) > TW_MAX_NAME)
        return FAIL(w, TW_ERR_INVALID, "a template needs a name of 1 to %d bytes", TW_MAX_NAME);
    if (desc->replace) return need_template(w, desc->name, old);
    if (template_named(w, desc->name))
        return FAIL(w, TW_ERR_INVALID, "there is already a template named \"%s\"; to change it, set replace",
                    desc->name);
    return tw_table_named(w, desc->name) ? tw_check_table_name(w, "template", desc->name) : TW_OK;
}

static tw_status define(tw_world *w, const tw_template_desc *given) {
    tw_template_desc desc;
    Template *old = NULL;
    TRY(tw_read_desc(w, "template", given, &desc, sizeof desc));
    TRY(check_name(w, &desc, &old));
    Template *made = WORLD_NEW(w, Template, 1);
    if (!made) return tw_out_of_memory(w, "defining", desc.name);
    if (old && !desc.table && !desc.base) desc.table = old->table->info.name;
    if (read_template(w, &desc, made) == TW_OK && (old ? replace(w, old, made) : add(w, made)) == TW_OK) return TW_OK;
    return tw_error_prefix(&w->last, "template \"%s\": ", desc.name);
}

tw_template tw_define_template(tw_world *w, const tw_template_desc *desc) {
    if (tw_begin_definition(w) != TW_OK || !tw_end_definition(w, define(w, desc))) return (tw_template){0};
    return tw_find_template(w, desc->name);
}

tw_template tw_find_template(const tw_world *w, const char *name) {
    for (int64_t i = 0; w && name && i < w->templates.count; i++)
        if (strcmp(w->templates.items[i]->info.name, name) == 0) return (tw_template){(uint32_t)i + 1};
    return (tw_template){0};
}
