/* A file's schema: writing a world's, and making from it a bare world, which has the tables and no systems. */
#include "history/format.h"

#include <stdio.h>

static size_t bytes_of(const tw_field_info *field) { return tw_type_size(field->type) * (size_t)field->length; }

static void put_component(Writer *writer, const Component *component, int32_t format) {
    tw_put_text(writer, component->info.name);
    put_number(writer, component->info.field_count);
    for (int32_t i = 0; i < component->info.field_count; i++) {
        const tw_field_info *field = &component->fields[i];
        tw_put_text(writer, field->name);
        put_number(writer, field->type);
        put_number(writer, field->length);
        put_number(writer, field->reset);
        if (format > 1) put_number(writer, field->name_count);
        for (int32_t k = 0; k < field->name_count; k++) tw_put_text(writer, field->names[k]);
        tw_put_bytes(writer, field->default_value, bytes_of(field));
    }
}

void tw_put_table_schema(Writer *writer, const Table *table, int32_t format) {
    tw_put_text(writer, table->info.name);
    put_number(writer, table->info.policy);
    put_number(writer, table->info.keep);
    put_number(writer, table->schema.members.count);
    EACH (const Member, member, &table->schema.members) {
        put_number(writer, member->optional);
        put_component(writer, member->component, format);
    }
}

void tw_put_schema(Writer *writer, const tw_world *w, const tw_snapshot *past, int32_t format) {
    int64_t tables = past ? past->tables.count : w->tables.count;
    Module *const *modules = w->schedule->modules.items;
    int64_t module_count = past ? past->modules.count : w->schedule->modules.count, with_state = 0;
    put_bits(writer, past ? past->seed : w->info.seed);
    tw_put_bytes(writer, &w->info.hz, sizeof w->info.hz);
    put_number(writer, w->history->notes.count);
    EACH (const Note, note, &w->history->notes) {
        tw_put_text(writer, note->key);
        tw_put_text(writer, note->value);
    }
    put_number(writer, tables);
    for (int64_t i = 0; i < tables; i++)
        tw_put_table_schema(writer, (past ? &past->tables : &w->tables)->items[i], format);
    for (int64_t i = 0; i < module_count; i++) with_state += has_state(modules[i]);
    put_number(writer, with_state);
    for (int64_t i = 0; i < module_count; i++) {
        if (!has_state(modules[i])) continue;
        tw_put_text(writer, modules[i]->desc.name);
        tw_put_text(writer, modules[i]->desc.kind);
    }
}

/* ---- Reading. The definitions check what they are given, and the bare world must then give the same bytes. ---- */

typedef struct Builder {
    tw_world *bare;
    int32_t format;
    Reader reader;
    Writer fields, lists[2]; /* the required components, and the optional */
    Writer order;            /* which of those lists each member is in */
} Builder;

static void append(Writer *list, const char *text) { tw_put_bytes(list, text, strlen(text)); }

static void put_word(Writer *list, const char *word) {
    append(list, word);
    append(list, " ");
}

/* Ends the list, and leaves the writer empty. */
static const char *take_list(Writer *list) {
    tw_put_text(list, "");
    list->bytes.count = 0;
    return list->failed ? NULL : list->bytes.items;
}

/* `names` is left at the names of an enum. */
static tw_field_info get_field(Reader *reader, int32_t format, Reader *names) {
    tw_field_info field = {.name = tw_get_text(reader)};
    field.type = (tw_type)tw_get_number(reader, TW_I8, TW_SYMBOL);
    field.length = (int32_t)tw_get_number(reader, format > 1 ? 0 : 1, TW_MAX_ARRAY);
    field.reset = tw_get_number(reader, 0, 1);
    if (format > 1) field.name_count = (int32_t)tw_get_number(reader, 0, field.type == TW_U8 ? TW_MAX_ENUM : 0);
    *names = *reader;
    for (int32_t i = 0; i < field.name_count; i++) tw_get_text(reader);
    field.default_value = tw_get_bytes(reader, 1, bytes_of(&field));
    reader->failed =
        reader->failed || !tw_are_values(field.type, field.name_count, field.default_value, (int64_t)bytes_of(&field));
    return field;
}

/* As tw_component takes it, but for its default. */
static void put_definition(Writer *list, const tw_field_info *field, Reader *names) {
    char length[16] = "[]";
    append(list, field->name);
    append(list, ":");
    append(list, field->name_count ? "enum" : tw_type_name(field->type));
    for (int32_t i = 0; i < field->name_count; i++) {
        append(list, i ? "," : "(");
        append(list, tw_get_text(names));
    }
    if (field->name_count) append(list, ")");
    if (field->length) (void)snprintf(length, sizeof length, "[%d]", (int)field->length);
    append(list, length);
    put_word(list, field->reset ? "@reset" : "");
}

static tw_status read_component(Builder *b, bool resource, const char **name) {
    tw_world *w = b->bare;
    TRY(tw_check_name(&w->last, "component", *name = tw_get_text(&b->reader)));
    int64_t count = get_count(&b->reader, TW_MAX_COLUMNS);
    Reader again = b->reader, names;
    for (int64_t i = 0; i < count; i++) {
        tw_field_info field = get_field(&b->reader, b->format, &names);
        TRY(tw_check_name(&w->last, "field", field.name));
        put_definition(&b->fields, &field, &names);
    }
    const char *fields = take_list(&b->fields);
    if (b->reader.failed || !fields) return fields ? TW_ERR_INVALID : TW_ERR_MEMORY;
    if (tw_component_named(w, *name)) return TW_OK;
    TRY(tw_add_component(w, *name, fields, resource));
    Component *component = tw_component_named(w, *name);
    if (component->info.field_count != count) return TW_ERR_INVALID;
    for (tw_field_info *field = component->fields; field < component->fields + count; field++) {
        tw_field_info stored = get_field(&again, b->format, &names);
        const void *value = stored.default_value;
        if (bytes_of(&stored) != bytes_of(field)) return TW_ERR_INVALID;
        memcpy((void *)field->default_value, value, bytes_of(field));
        memcpy(component->defaults + field->offset, value, bytes_of(field));
    }
    return TW_OK;
}

static tw_status read_table(Builder *b) {
    tw_table_desc desc = {.name = tw_get_text(&b->reader)};
    desc.policy = (tw_policy)tw_get_number(&b->reader, TW_RECYCLE, TW_RESOURCE);
    desc.keep = tw_get_number(&b->reader, 0, TW_MAX_KEEP);
    for (int64_t i = get_count(&b->reader, INT32_MAX); i > 0; i--) {
        const char *name;
        int64_t optional = tw_get_number(&b->reader, 0, 1);
        TRY(read_component(b, desc.policy == TW_RESOURCE, &name));
        put_word(&b->lists[optional], name);
        tw_put_bytes(&b->order, &(char){(char)optional}, 1);
    }
    Table *table;
    const char *order = take_list(&b->order);
    if (!order || !(desc.components = take_list(&b->lists[0])) || !(desc.optional = take_list(&b->lists[1])))
        return TW_ERR_MEMORY;
    return desc.policy == TW_RESOURCE ? TW_OK : tw_add_stored_table(b->bare, &desc, order, &table);
}

/* A module of a bare world only holds the bytes. */
static void save_bytes(const void *state, tw_sink_fn *write, void *sink) {
    const Writer *held = state;
    if (held->bytes.count) write(sink, held->bytes.items, (size_t)held->bytes.count);
}

static bool load_bytes(void *state, const void *bytes, size_t size) {
    Writer *held = state;
    held->failed = false;
    held->bytes.count = 0;
    tw_put_bytes(held, bytes, size);
    return !held->failed;
}

static void free_bytes(void *state) {
    Writer *held = state;
    VEC_FREE(held->memory, &held->bytes);
}

static tw_status read_definitions(Builder *b) {
    tw_world *w = b->bare;
    TRY(tw_history_enter(w));
    for (int64_t i = get_count(&b->reader, INT32_MAX); i > 0 && !b->reader.failed; i--) {
        const char *key = tw_get_text(&b->reader);
        if (!tw_add_note(w, key, tw_get_text(&b->reader))) return TW_ERR_MEMORY;
    }
    for (int64_t i = get_count(&b->reader, TW_MAX_TABLES); i > 0; i--) TRY(read_table(b));
    for (int64_t i = get_count(&b->reader, INT32_MAX); i > 0; i--) {
        const char *name = tw_get_text(&b->reader), *kind = tw_get_text(&b->reader);
        Writer *held = WORLD_NEW(w, Writer, 1);
        if (!held) return TW_ERR_MEMORY;
        held->memory = &w->memory;
        TRY(TW_MODULE(w, .name = name, .kind = kind, .state = held, .free = free_bytes, .save = save_bytes,
                      .load = load_bytes));
    }
    tw_put_schema(&b->fields, w, NULL, b->format);
    return b->fields.failed ? TW_ERR_MEMORY : TW_OK;
}

tw_status tw_read_schema(tw_file *file, const Bytes *description) {
    tw_world *owner = file->disk.world;
    Memory *memory = &owner->memory;
    Builder b = {.format = file->info.format,
                 .reader = reader_of(description),
                 .fields.memory = memory,
                 .order.memory = memory,
                 .lists = {{.memory = memory}, {.memory = memory}}};
    file->info.seed = tw_get_bits(&b.reader);
    uint64_t hz = tw_get_bits(&b.reader);
    memcpy(&file->info.hz, &hz, sizeof hz);
    file->bare = b.bare =
        TW_WORLD(.seed = file->info.seed, .hz = file->info.hz, .isa = owner->info.isa, .resize = memory->resize,
                 .resize_context = memory->context, .memory_limit = owner->info.memory_limit);
    tw_status status = tw_world_status(b.bare);
    if (status == TW_OK) status = read_definitions(&b);
    if (status == TW_OK && (b.fields.bytes.count != description->count ||
                            memcmp(b.fields.bytes.items, description->items, (size_t)description->count) != 0))
        status = TW_ERR_INVALID;
    VEC_FREE(memory, &b.fields.bytes);
    VEC_FREE(memory, &b.order.bytes);
    for (int i = 0; i < 2; i++) VEC_FREE(memory, &b.lists[i].bytes);
    if (status == TW_OK) b.bare->history->files = file->disk.files;
    if (status != TW_ERR_MEMORY) return status == TW_OK ? TW_OK : tw_damaged(file, "its schema makes no sense");
    tw_out_of_memory(owner, "opening", file->disk.path);
    if (b.bare) tw_memory_explain(&b.bare->memory, owner->last.message, sizeof owner->last.message);
    return status;
}
