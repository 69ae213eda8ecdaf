/* Templates: named starting values for a table's rows. */
#include "store/store.h"

static tw_status add_preset(tw_world *w, Template *made, Word word) {
    if (word.cut)
        return FAIL(w, TW_ERR_LIMIT, "\"%.40s...\" is longer than %zu bytes", word.text, sizeof word.text - 1);
    const char *text = tw_split_at(word.text, '=');
    Column *column;
    TRY(tw_need_column(w, made->table, word.text, &column));
    if ((column->field != NULL) != (text != NULL))
        return FAIL(w, TW_ERR_INVALID, "\"%s\": write field=value, or an optional component alone", word.text);
    if (column->info.optional)
        made->presets.items[made->presets.count++] = (Preset){column->field ? column->presence : column, "\1"};
    if (!column->field) return TW_OK;
    char *value = WORLD_NEW(w, char, column->width);
    if (!value) return tw_out_of_memory(w, "defining it", NULL);
    made->presets.items[made->presets.count++] = (Preset){column, value};
    if (tw_parse_field_value(w, column->field, text, value) == TW_OK) return TW_OK;
    return tw_error_prefix(&w->last, "%s: ", column->info.name);
}

static tw_status add_template(tw_world *w, const tw_template_desc *desc) {
    Template *made = WORLD_NEW(w, Template, 1);
    const char *list = desc->values ? desc->values : "";
    if (!made || !(made->presets.items = WORLD_NEW(w, Preset, 2 * tw_word_count(list))) ||
        !(made->info.name = WORLD_PRINT(w, "%s", desc->name)) || !(made->info.values = WORLD_PRINT(w, "%s", list)))
        return tw_out_of_memory(w, "defining it", NULL);
    TRY(tw_need_table(w, desc->table, &made->table));
    if (!made->table->handles)
        return FAIL(w, TW_ERR_INVALID, "\"%s\" is a %s; a template is for a recycle table", desc->table,
                    tw_policy_name(made->table->info.policy));
    made->info.table = made->table->info.table;
    for (Word word; tw_next_word(&list, &word);) TRY(add_preset(w, made, word));
    w->replan = true;
    return VEC_PUSH(&w->memory, &w->templates, made) ? TW_OK : tw_out_of_memory(w, "defining it", NULL);
}

static tw_status define(tw_world *w, const tw_template_desc *given) {
    tw_template_desc desc;
    TRY(tw_read_desc(w, "template", given, &desc, sizeof desc));
    TRY(tw_check_table_name(w, "template", desc.name));
    return add_template(w, &desc) == TW_OK ? TW_OK : tw_error_prefix(&w->last, "template \"%s\": ", desc.name);
}

tw_template tw_define_template(tw_world *w, const tw_template_desc *desc) {
    if (tw_begin_definition(w) != TW_OK || !tw_end_definition(w, define(w, desc))) return (tw_template){0};
    return (tw_template){(uint32_t)w->templates.count};
}

tw_template tw_find_template(const tw_world *w, const char *name) {
    for (int64_t i = 0; w && name && i < w->templates.count; i++)
        if (strcmp(w->templates.items[i]->info.name, name) == 0) return (tw_template){(uint32_t)i + 1};
    return (tw_template){0};
}
