/* What the names in a condition stand for: tables, components, fields, an enum's names, symbols and handles. */
#include "parser.h"

#include <math.h>
#include <stdio.h>
#include <tickwork/schema.h>
#include <tickwork/text.h>

#define MOST_SUGGESTED 10000 /* names of a list that are weighed for a hint, which is slow */

Suggestion tw_cond_suggestion(const tw_condition *c, Span typed) {
    Suggestion s = {.distance = 0};
    const int quotes = c->text[typed.start] == '\'' || c->text[typed.start] == '"';
    const Span inner = {typed.start + quotes, typed.end - quotes};
    memcpy(s.typed, c->text + inner.start, (size_t)tw_cond_shown_length(c, inner));
    return s;
}

void tw_cond_suggest(Suggestion *s, const char *component, const char *name) {
    const int32_t distance = tw_name_distance(s->typed, name), length = (int32_t)strlen(name);
    if (distance > 2 || distance >= length || (*s->hint && distance >= s->distance)) return;
    s->distance = distance;
    (void)snprintf(s->hint, sizeof s->hint, "; did you mean \"%s%s%s\"?", component ? component : "",
                   component ? "." : "", name);
}

tw_table tw_cond_table(tw_condition *c, const char *name) {
    const tw_table found = tw_find_table(c->holder, name);
    if (found.id) return found;
    Suggestion s = {.distance = 0};
    const tw_table_info *table;
    (void)snprintf(s.typed, sizeof s.typed, "%s", name);
    for (int32_t i = 0; (table = tw_table_at(c->holder, i)); i++) tw_cond_suggest(&s, NULL, table->name);
    c->status = tw_call_error(c->world, TW_ERR_NOT_FOUND, "there is no table \"%.80s\"%s", name, s.hint);
    return found;
}

/* ---- Components and fields ---- */

static void suggest_fields(const tw_condition *c, int32_t component, Suggestion *s) {
    const tw_field_info *field;
    for (int32_t i = 0; (field = tw_field_at(c->holder, component, i)); i++)
        tw_cond_suggest(s, tw_component_at(c->holder, component)->name, field->name);
}

/* Its index, or -1. */
static int32_t find_component(tw_condition *c, Span name) {
    const tw_component_info *component;
    for (int32_t i = 0; (component = tw_component_at(c->holder, i)); i++)
        if (spells(c, name, component->name)) return i;
    Suggestion s = tw_cond_suggestion(c, name);
    for (int32_t i = 0; (component = tw_component_at(c->holder, i)); i++) tw_cond_suggest(&s, NULL, component->name);
    for (int32_t i = 0; tw_component_at(c->holder, i); i++) suggest_fields(c, i, &s);
    tw_cond_refuse(c, TW_ERR_NOT_FOUND, name.start, "there is no component, tag or resource \"%s\"%s", s.typed, s.hint);
    return -1;
}

static const tw_field_info *find_field(tw_condition *c, int32_t component, Span name) {
    const tw_field_info *field;
    for (int32_t i = 0; (field = tw_field_at(c->holder, component, i)); i++)
        if (spells(c, name, field->name)) return field;
    Suggestion s = tw_cond_suggestion(c, name);
    suggest_fields(c, component, &s);
    return tw_cond_refuse(c, TW_ERR_NOT_FOUND, name.start, "\"%s\" has no field \"%s\"%s",
                          tw_component_at(c->holder, component)->name, s.typed, s.hint);
}

static bool check_owner(tw_condition *c, const Node *owner, const tw_component_info *component, Span name) {
    if (owner && owner->type != TW_ENTITY)
        tw_cond_refuse(c, TW_ERR_INVALID, name.start, "%.*s is not an entity, so it has no \"%.*s\"",
                       SHOWN(c, owner->span), SHOWN(c, name));
    else if (owner && component && component->resource)
        tw_cond_refuse(c, TW_ERR_INVALID, name.start, "\"%s\" is a resource, which no entity has; name it alone",
                       component->name);
    else if (!owner && component && !component->resource && c->table.id &&
             !tw_table_lists(c->holder, c->table, component->name))
        tw_cond_refuse(c, TW_ERR_NOT_FOUND, name.start, "the table \"%s\" has no \"%s\"",
                       tw_table_about(c->holder, c->table)->name, component->name);
    return c->status == TW_OK;
}

Node *tw_cond_field(tw_condition *c, Node *owner, Span component, Span field) {
    const int32_t index = check_owner(c, owner, NULL, component) ? find_component(c, component) : -1;
    const tw_component_info *whole = tw_component_at(c->holder, index);
    if (!whole || !check_owner(c, owner, whole, component)) return NULL;
    const tw_field_info *info = field.end > field.start ? find_field(c, index, field) : NULL;
    const Span span = {owner ? owner->span.start : component.start, info ? field.end : component.end};
    Node *n = tw_cond_node(c, FIELD, info ? info->type : TW_BOOL, span, owner, NULL);
    if (!n) return NULL;
    (void)snprintf(n->field.component, sizeof n->field.component, "%s", whole->name);
    (void)snprintf(n->field.name, sizeof n->field.name, "%s", info ? info->name : "");
    n->field.length = !info ? 1 : info->list ? 0 : info->length;
    n->info = info ? info : tw_field_at(c->holder, index, 0);
    n->element = owner ? owner->element : NULL;
    if (whole->resource) n->field.resource = tw_find_table(c->holder, whole->name);
    c->needs_state |= owner || whole->resource;
    if (!is_list(n)) return n;
    Node *element = tw_cond_node(c, ELEMENT, n->type, span, n, NULL);
    if (!element) return NULL;
    element->info = info;
    return element->element = element;
}

/* ---- Words and texts ---- */

static Node *self(tw_condition *c, Span span) {
    const tw_table_info *table = tw_table_about(c->holder, c->table);
    if (!table || table->policy == TW_RECYCLE) return tw_cond_node(c, SELF, TW_ENTITY, span, NULL, NULL);
    return tw_cond_refuse(c, TW_ERR_INVALID, span.start, "\"%s\" holds no entities, so it has no self", table->name);
}

/* NULL if it is not one. */
static Node *keyword(tw_condition *c, Span word) {
    if (spells(c, word, "true")) return tw_cond_constant(c, TW_BOOL, word, 1);
    if (spells(c, word, "false")) return tw_cond_constant(c, TW_BOOL, word, 0);
    if (spells(c, word, "null")) return tw_cond_constant(c, TW_ENTITY, word, 0);
    if (spells(c, word, "inf")) return tw_cond_float(c, word, (double)INFINITY);
    return spells(c, word, "self") ? self(c, word) : NULL;
}

/* Its index among the names that `other` can have, or -1. */
static int32_t find_name(tw_condition *c, Span span, const char *text, const Node *other) {
    const tw_members_info *members = other->info->members;
    const char *const *names = members ? members->names : other->info->names;
    const int32_t count = members ? members->count : other->info->name_count;
    for (int32_t i = 0; i < count; i++)
        if (strcmp(names[i], text) == 0) return i;
    Suggestion s = tw_cond_suggestion(c, span);
    for (int32_t i = 0; i < count && i < MOST_SUGGESTED; i++) tw_cond_suggest(&s, NULL, names[i]);
    tw_cond_refuse(c, TW_ERR_NOT_FOUND, span.start, "\"%s\" is not among the names of %.*s%s", s.typed,
                   SHOWN(c, other->span), s.hint);
    return -1;
}

static Node *enum_name(tw_condition *c, Span span, const char *text, const Node *other) {
    Node *n = tw_cond_constant(c, other->type, span, (uint64_t)find_name(c, span, text, other));
    if (n) n->info = other->info;
    return n;
}

/* As tw_format_value writes one. It cuts `text` up. */
static Node *handle(tw_condition *c, Span span, char *text) {
    char *first = strchr(text, ':'), *second = first ? strchr(first + 1, ':') : NULL;
    uint32_t slot = 0, generation = 0;
    if (second) *first = *second = '\0';
    const tw_table table = tw_find_table(c->holder, text);
    if (second && table.id && tw_parse_number_as(TW_U32, first + 1, &slot) &&
        tw_parse_number_as(TW_U32, second + 1, &generation) && generation <= TW_MAX_GENERATION)
        return tw_cond_constant(c, TW_ENTITY, span, (uint64_t)table.id << 52 | (uint64_t)generation << 32 | slot);
    return tw_cond_refuse(c, TW_ERR_INVALID, span.start, "%.*s is not a handle, which is 'table:slot:generation'",
                          SHOWN(c, span));
}

Node *tw_cond_settle(tw_condition *c, Node *n, const Node *other) {
    if (!n || (n->operation != WORD && n->operation != TEXT)) return n;
    char text[TW_MAX_CONDITION_BYTES + 1];
    const tw_type beside = other ? other->type : 0;
    tw_cond_spelling(c, n->span, text);
    const tw_field_info *field = other && beside != TW_BOOL ? other->info : NULL;
    if (field && field->name_count) return enum_name(c, n->span, text, other);
    if (n->operation == TEXT && beside == TW_ENTITY) return handle(c, n->span, text);
    Node *known = n->operation == WORD ? keyword(c, n->span) : NULL;
    if (known) return known;
    if (field && field->members && *text && find_name(c, n->span, text, other) < 0) return NULL;
    if (n->operation == TEXT || beside == TW_SYMBOL)
        return tw_cond_constant(c, TW_SYMBOL, n->span, tw_symbol_of(text).id);
    if (tw_name_distance(text, "nan") == 0 && !tw_find_layout(c->holder, text).id)
        return tw_cond_refuse(c, TW_ERR_INVALID, n->span.start, "nothing equals NaN; to find it, write x != x");
    if (strcmp(text, "tick") == 0 && !tw_find_layout(c->holder, text).id)
        return tw_cond_node(c, TICK, TW_I64, n->span, NULL, NULL);
    return tw_cond_field(c, NULL, n->span, (Span){0, 0});
}
