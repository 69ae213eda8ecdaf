/* A file's schema: writing a world's, and making from it a bare world, which has the tables and no systems. */
#include "history/format.h"

#include <stdio.h>

static size_t bytes_of(const tw_field_info *field) { return tw_type_size(field->type) * (size_t)field->length; }

static void put_component(Writer *writer, const Component *component) {
    tw_put_text(writer, component->info.name);
    put_number(writer, component->info.field_count);
    for (int32_t i = 0; i < component->info.field_count; i++) {
        const tw_field_info *field = &component->fields[i];
        tw_put_text(writer, field->name);
        put_number(writer, field->type);
        put_number(writer, field->length);
        put_number(writer, field->reset);
        tw_put_bytes(writer, field->default_value, bytes_of(field));
    }
}

void tw_put_table_schema(Writer *writer, const Table *table) {
    tw_put_text(writer, table->info.name);
    put_number(writer, table->info.policy);
    put_number(writer, table->info.keep);
    put_number(writer, table->schema.members.count);
    EACH (const Member, member, &table->schema.members) {
        put_number(writer, member->optional);
        put_component(writer, member->component);
    }
}

void tw_put_schema(Writer *writer, const tw_world *w, const tw_snapshot *past) {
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
    for (int64_t i = 0; i < tables; i++) tw_put_table_schema(writer, w->tables.items[i]);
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
    Reader reader;
    Writer fields, lists[2]; /* the required components, and the optional */
} Builder;

static void put_word(Writer *list, const char *word) {
    tw_put_bytes(list, word, strlen(word));
    tw_put_bytes(list, " ", 1);
}

/* Ends the list, and leaves the writer empty. */
static const char *take_list(Writer *list) {
    tw_put_text(list, "");
    list->bytes.count = 0;
    return list->failed ? NULL : list->bytes.items;
}

static tw_field_info get_field(Reader *reader) {
    tw_field_info field = {.name = tw_get_text(reader)};
    field.type = (tw_type)tw_get_number(reader, TW_I8, TW_SYMBOL);
    field.length = (int32_t)tw_get_number(reader, 1, TW_MAX_ARRAY);
    field.reset = tw_get_number(reader, 0, 1);
    field.default_value = tw_get_bytes(reader, 1, bytes_of(&field));
    reader->failed = reader->failed || !tw_are_values(field.type, field.default_value, (int64_t)bytes_of(&field));
    return field;
}

static tw_status read_component(Builder *b, bool resource, const char **name) {
    tw_world *w = b->bare;
    TRY(tw_check_name(&w->last, "component", *name = tw_get_text(&b->reader)));
    int64_t count = get_count(&b->reader, TW_MAX_COLUMNS);
    Reader again = b->reader;
    for (int64_t i = 0; i < count; i++) {
        char text[TW_MAX_NAME + 32];
        tw_field_info field = get_field(&b->reader);
        TRY(tw_check_name(&w->last, "field", field.name));
        (void)snprintf(text, sizeof text, "%s:%s[%d]%s", field.name, tw_type_name(field.type), (int)field.length,
                       field.reset ? "@reset" : "");
        put_word(&b->fields, text);
    }
    const char *fields = take_list(&b->fields);
    if (b->reader.failed || !fields) return fields ? TW_ERR_INVALID : TW_ERR_MEMORY;
    if (tw_component_named(w, *name)) return TW_OK;
    TRY(tw_add_component(w, *name, fields, resource));
    Component *component = tw_component_named(w, *name);
    for (tw_field_info *field = component->fields; field < component->fields + count; field++) {
        const void *value = get_field(&again).default_value;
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
    }
    Table *table;
    if (!(desc.components = take_list(&b->lists[0])) || !(desc.optional = take_list(&b->lists[1])))
        return TW_ERR_MEMORY;
    return desc.policy == TW_RESOURCE ? TW_OK : tw_add_table(b->bare, &desc, &table);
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
    tw_put_schema(&b->fields, w, NULL);
    return b->fields.failed ? TW_ERR_MEMORY : TW_OK;
}

tw_status tw_read_schema(tw_file *file, const Bytes *description) {
    tw_world *owner = file->disk.world;
    Memory *memory = &owner->memory;
    Builder b = {
        .reader = reader_of(description), .fields.memory = memory, .lists = {{.memory = memory}, {.memory = memory}}};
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
    for (int i = 0; i < 2; i++) VEC_FREE(memory, &b.lists[i].bytes);
    if (status == TW_OK) b.bare->history->files = file->disk.files;
    if (status != TW_ERR_MEMORY) return status == TW_OK ? TW_OK : tw_damaged(file, "its schema makes no sense");
    tw_out_of_memory(owner, "opening", file->disk.path);
    if (b.bare) tw_memory_explain(&b.bare->memory, owner->last.message, sizeof owner->last.message);
    return status;
}
