#include "fingerprint.h"

#include <tickwork/lattice.h>
#include <tickwork/network.h>
#include <tickwork/reflect.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { TABLE = 1, COMPONENT, TEMPLATE, MODULE };

static uint64_t with_number(uint64_t hash, int64_t number) {
    return XXH3_64bits_withSeed(&number, sizeof number, hash);
}

static uint64_t with_text(uint64_t hash, const char *text) {
    return XXH3_64bits_withSeed(text ? text : "", text ? strlen(text) + 1 : 0, hash);
}

static uint64_t with_type(uint64_t hash, tw_type type, int32_t length, int32_t name_count, const char *const *names) {
    hash = with_number(with_number(with_number(hash, type), length), name_count);
    for (int32_t i = 0; i < name_count; i++) hash = with_text(hash, names[i]);
    return hash;
}

uint64_t tw_py_table_fingerprint(tw_world *w, int32_t index) {
    const tw_table_info *table = tw_table_at(w, index);
    if (!table) return 0;
    uint64_t hash = with_number(with_number(with_text(TABLE, table->name), table->table.id), table->policy);
    const tw_column_info *column;
    for (int32_t i = 0; (column = tw_column_at(w, table->table, i)); i++) {
        hash = with_number(with_text(hash, column->name), column->optional);
        hash = with_type(hash, column->type, column->length, column->name_count, column->names);
    }
    return hash | 1;
}

uint64_t tw_py_component_fingerprint(tw_world *w, int32_t index) {
    const tw_component_info *component = tw_component_at(w, index);
    if (!component) return 0;
    uint64_t hash = with_number(with_text(COMPONENT, component->name), component->resource);
    const tw_field_info *field;
    for (int32_t i = 0; (field = tw_field_at(w, index, i)); i++)
        hash = with_type(with_text(hash, field->name), field->type, field->length, field->name_count, field->names);
    return hash | 1;
}

/* A tag that every row has is in no column. */
static uint64_t with_tables_that_list(uint64_t hash, tw_world *w, const char *component, int32_t tables) {
    for (int32_t id = 1; id <= tables; id++)
        if (tw_table_lists(w, (tw_table){(uint32_t)id}, component)) hash = with_number(hash, id);
    return hash;
}

static uint64_t with_lattice(uint64_t hash, const tw_lattice *lattice) {
    if (!lattice) return 0;
    const tw_lattice_info *about = tw_lattice_about(lattice);
    for (int32_t i = 0; i < about->table_count; i++) hash = with_number(hash, about->tables[i].id);
    hash = with_number(with_text(hash, about->position), about->single);
    return with_number(with_number(hash, about->cell_table.id), about->axes) | 1;
}

static uint64_t with_network(uint64_t hash, const tw_network *network) {
    if (!network) return 0;
    const tw_network_info *about = tw_network_about(network);
    return with_number(with_number(hash, about->nodes.id), about->edges.id) | 1;
}

static uint64_t of_module(tw_world *w, tw_module_info module) {
    uint64_t hash = with_text(with_text(MODULE, module.name), module.kind);
    hash = with_text(with_number(hash, module.derived_from.id), module.columns);
    if (strcmp(module.kind, TW_LATTICE_KIND) == 0) return with_lattice(hash, tw_find_lattice(w, module.name));
    if (strcmp(module.kind, TW_NETWORK_KIND) == 0) return with_network(hash, tw_find_network(w, module.name));
    return hash | 1;
}

uint64_t tw_py_fingerprint(tw_world *w) {
    uint64_t sum = 0, part;
    int32_t tables = 0;
    for (; (part = tw_py_table_fingerprint(w, tables)); tables++) sum += part;
    for (int32_t i = 0; (part = tw_py_component_fingerprint(w, i)); i++)
        sum += with_tables_that_list(part, w, tw_component_at(w, i)->name, tables);
    const tw_template_info *kind;
    for (int32_t i = 0; (kind = tw_template_at(w, i)); i++)
        sum += with_number(with_text(TEMPLATE, kind->name), kind->table.id);
    const tw_module_info *module;
    for (int32_t i = 0; (module = tw_module_at(w, i)); i++) {
        part = of_module(w, *module);
        if (!part) return 0;
        sum += part;
    }
    return sum | 1;
}
