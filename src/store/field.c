/* The syntax of one field, and the names of enums. */
#include "store/list.h"
#include "store/members.h"

#include <stdio.h>
#include <stdlib.h>

#define SPACES " \t\r\n"

const char *tw_next_field(const char **list, size_t *length) {
    const char *start = *list ? *list + strspn(*list, SPACES ",") : "", *end = start;
    while (*(end += strcspn(end, SPACES ",(")) == '(') end += strcspn(end, ")");
    *length = (size_t)(end - start);
    *list = end;
    return *length ? start : NULL;
}

static int32_t find_name(const char *const *names, int32_t count, const char *name) {
    for (int32_t i = 0; i < count; i++)
        if (strcmp(names[i], name) == 0) return i;
    return -1;
}

tw_status tw_parse_enum(Error *error, const tw_field_info *field, const char *name, uint8_t *out) {
    int32_t found = name ? find_name(field->names, field->name_count, name) : -1;
    *out = (uint8_t)MAX(found, 0);
    if (found >= 0) return TW_OK;
    char names[400] = "";
    for (int32_t i = 0, used = 0; i < field->name_count && used < (int32_t)sizeof names; i++)
        used += snprintf(names + used, sizeof names - (size_t)used, "%s%s", i ? ", " : "", field->names[i]);
    return tw_error_set(error, TW_ERR_NOT_FOUND, "\"%.80s\" is not one of the names of %s, which are %s",
                        name ? name : "", field->name, names);
}

tw_status tw_check_enum(Error *error, const Column *column, const void *values, int64_t count, size_t stride) {
    uint8_t highest = 0;
    if (LIKELY(!takes_names(column))) return TW_OK;
    if (column->info.members) return tw_check_member_cells(error, column, values, count, stride);
    for (int64_t i = 0; i < count; i++) highest = MAX(highest, ((const uint8_t *)values)[(size_t)i * stride]);
    if (highest < column->info.name_count) return TW_OK;
    return tw_error_set(error, TW_ERR_INVALID, "%s is an enum of %d names, so it cannot hold %d", column->info.name,
                        column->info.name_count, highest);
}

uint8_t tw_enum_value(tw_world *w, const char *field, const char *name) {
    uint8_t value = 0;
    Path path;
    if (tw_begin_definition(w) != TW_OK) return 0;
    tw_status status = tw_parse_path(w, field ? field : "", &path);
    if (status == TW_OK && (path.field < 0 || !path.component->fields[path.field].name_count))
        status = FAIL(w, TW_ERR_INVALID, "\"%s\" is not an enum field, such as ill.stage", field);
    if (status == TW_OK) status = tw_parse_enum(&w->last, &path.component->fields[path.field], name, &value);
    tw_end_definition(w, status);
    return value;
}

tw_status tw_parse_field_value(tw_world *w, const tw_field_info *field, const char *text, char *value) {
    size_t size = tw_type_size(field->type);
    if (field->list) return FAIL(w, TW_ERR_INVALID, "a list starts empty, and takes no value here");
    if (field->members) TRY(tw_check_member(&w->last, field->members, field->name, text));
    TRY(field->name_count ? tw_parse_enum(&w->last, field, text, (uint8_t *)value)
                          : tw_parse_value(&w->last, field->type, text, value));
    tw_fill_values(value + size, value, field->length - 1, size);
    return field->type == TW_SYMBOL ? tw_intern_for_good(w, text) : TW_OK;
}

/* The names stay in `list`, which the world keeps. */
static tw_status parse_names(tw_world *w, char *list, tw_field_info *field) {
    int32_t count = tw_word_count(list);
    if (count > TW_MAX_ENUM)
        return FAIL(w, TW_ERR_LIMIT, "an enum has at most %d names; for more, use a member field or a symbol",
                    TW_MAX_ENUM);
    if (!count) return FAIL(w, TW_ERR_INVALID, "an enum needs names, like enum(calm,angry)");
    const char **names = WORLD_NEW(w, const char *, count);
    if (!names) return tw_out_of_memory(w, "defining it", NULL);
    for (int32_t i = 0; i < count; i++) {
        char *name = list + strspn(list, SPACES ",");
        size_t length = strcspn(name, SPACES ",");
        list = name + length + (name[length] != '\0');
        name[length] = '\0';
        if (length > TW_MAX_NAME)
            return FAIL(w, TW_ERR_LIMIT, "the name \"%.40s...\" is longer than %d bytes", name, TW_MAX_NAME);
        if (strpbrk(name, "()[]=@:\"'"))
            return FAIL(w, TW_ERR_INVALID, "the name \"%s\" has a bracket, a quote, '=', '@' or ':'", name);
        if (find_name(names, i, name) >= 0) return FAIL(w, TW_ERR_INVALID, "the name \"%s\" appears twice", name);
        names[i] = name;
    }
    field->names = names;
    field->name_count = count;
    return TW_OK;
}

static tw_status parse_type(tw_world *w, char *text, tw_field_info *field) {
    char *length = tw_split_at(text, '['), *names = tw_unwrap(text, "enum"), *end = NULL;
    const char *members = tw_unwrap(text, "member");
    field->length = 1;
    if (!(field->type = names ? TW_U8 : members ? TW_SYMBOL : tw_type_named(text)))
        return FAIL(
            w, TW_ERR_INVALID,
            "\"%.40s\" is not a type; use i8, i16, i32, i64, u8, u16, u32, u64, f32, f64, bool, entity, symbol, "
            "member(list) or enum(a,b)",
            text);
    if (names) TRY(parse_names(w, names, field));
    if (members) TRY(tw_use_members(w, members, &field->members));
    if (!length) return TW_OK;
    long long elements = strtoll(length, &end, 10);
    field->list = strcmp(length, "]") == 0;
    if ((elements < 1 && !field->list) || strcmp(end, "]") != 0)
        return FAIL(w, TW_ERR_INVALID,
                    "an array is written like f32[3], with a length of 1 or more, and a list like f32[]");
    if (elements > TW_MAX_ARRAY) return FAIL(w, TW_ERR_LIMIT, "an array has at most %d elements", TW_MAX_ARRAY);
    field->length = (int32_t)elements;
    return TW_OK;
}

static tw_status parse_marks(tw_world *w, char *mark, tw_field_info *field) {
    for (char *rest; mark; mark = rest) {
        rest = tw_split_at(mark, '@');
        if (strcmp(mark, "reset") == 0) {
            field->reset = true;
            continue;
        }
        if (strcmp(mark, "clear") == 0) field->on_death = TW_CLEAR_FIELD;
        else if (strcmp(mark, "destroy") == 0) field->on_death = TW_DESTROY_HOLDER;
        else if (strcmp(mark, "index") != 0)
            return FAIL(w, TW_ERR_INVALID, "only \"reset\", \"clear\", \"destroy\" or \"index\" can follow '@'");
        if (field->indexed) return FAIL(w, TW_ERR_INVALID, "give only one of @clear, @destroy and @index");
        if (field->type != TW_ENTITY) return FAIL(w, TW_ERR_INVALID, "@%s is for a field of type entity", mark);
        if (field->length != 1)
            return FAIL(w, TW_ERR_INVALID,
                        "an array or a list cannot be marked @%s; use a field or a row for each handle", mark);
        field->indexed = true;
    }
    return TW_OK;
}

size_t tw_field_width(const tw_field_info *field) {
    return field->list ? sizeof(List) : tw_type_size(field->type) * (size_t)field->length;
}

tw_status tw_parse_field(tw_world *w, const char *given, size_t length, tw_field_info *field) {
    if (length > TW_MAX_ENUM * (TW_MAX_NAME + 8)) return FAIL(w, TW_ERR_LIMIT, "it is longer than any field can be");
    char *text = WORLD_PRINT(w, "%.*s", (int)length, given);
    if (!text) return tw_out_of_memory(w, "defining it", NULL);
    char *mark = tw_split_at(text, '@'), *value = tw_split_at(text, '='), *type = tw_split_at(text, ':');
    if (!type) return FAIL(w, TW_ERR_INVALID, "it has no type; write name:type with no spaces, like x:f32");
    TRY(tw_check_name(&w->last, "field", text));
    field->name = text;
    TRY(parse_type(w, type, field));
    TRY(parse_marks(w, mark, field));
    char *initial = WORLD_NEW(w, char, tw_field_width(field));
    field->default_value = initial;
    field->has_default = value != NULL;
    if (!initial) return tw_out_of_memory(w, "defining it", NULL);
    return value ? tw_parse_field_value(w, field, value, initial) : TW_OK;
}
