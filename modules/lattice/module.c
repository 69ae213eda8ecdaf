/* How a lattice joins a world: its definition, and lending it to systems and the host. */
#include "state.h"

#include <stdio.h>
#include <tickwork/file.h>
#include <tickwork/host.h>
#include <tickwork/reflect.h>
#include <tickwork/regions.h>

#define SEPARATORS " ,\t\n"
enum { POSITION_FIELDS = 3 * (TW_MAX_NAME + 4) };
#define REFUSE(w, status, desc, format, ...)                                                                           \
    tw_setup_error(w, status, "lattice \"%.63s\": " format, (desc)->name, __VA_ARGS__)

/* Copies the list's next name, and moves past it. One that is too long is cut, but is still longer than any name. */
static bool next_word(const char **list, char word[TW_MAX_NAME + 2]) {
    if (!*list) return false;
    *list += strspn(*list, SEPARATORS);
    const size_t length = strcspn(*list, SEPARATORS);
    (void)snprintf(word, TW_MAX_NAME + 2, "%.*s", length > TW_MAX_NAME ? TW_MAX_NAME + 1 : (int)length, *list);
    *list += length;
    return length > 0;
}

static tw_status read_shape(tw_world *w, const tw_lattice_desc *desc, tw_lattice_info *shape) {
    *shape = (tw_lattice_info){.width = desc->width,
                               .height = desc->height ? desc->height : 1,
                               .depth = desc->depth ? desc->depth : 1,
                               .neighbourhood = desc->neighbourhood,
                               .single = desc->single,
                               .axes = desc->depth ? 3 : 2};
    if (shape->width < 1 || shape->height < 1 || shape->depth < 1)
        return REFUSE(w, TW_ERR_INVALID, desc, "it is %d by %d by %d; give a width, height and depth of at least 1",
                      shape->width, shape->height, shape->depth);
    if ((int64_t)shape->width * shape->height > TW_MAX_CELLS / shape->depth)
        return REFUSE(w, TW_ERR_LIMIT, desc, "it has more than %d cells; make it smaller", TW_MAX_CELLS);
    shape->cells = shape->width * shape->height * shape->depth;
    char axis[TW_MAX_NAME + 2];
    for (const char *list = desc->wrap; next_word(&list, axis);) {
        if (axis[1] || axis[0] < 'x' || axis[0] > 'z')
            return REFUSE(w, TW_ERR_INVALID, desc, "wrap has \"%s\", which is no axis; list some of x, y and z", axis);
        *(axis[0] == 'x' ? &shape->wrap_x : axis[0] == 'y' ? &shape->wrap_y : &shape->wrap_z) = true;
    }
    if ((unsigned)desc->neighbourhood > TW_HEXAGONAL)
        return REFUSE(w, TW_ERR_INVALID, desc, "its neighbourhood is %d; give a tw_neighbourhood",
                      (int)desc->neighbourhood);
    if (desc->neighbourhood == TW_HEXAGONAL && shape->depth > 1)
        return REFUSE(w, TW_ERR_INVALID, desc, "its depth is %d, but hexagons are flat; leave it out", shape->depth);
    if (desc->neighbourhood == TW_HEXAGONAL && shape->wrap_y && shape->height % 2)
        return REFUSE(w, TW_ERR_INVALID, desc, "its height is %d, but hexagons that wrap in y need an even one",
                      shape->height);
    return TW_OK;
}

static bool has_axis(tw_world *w, tw_table table, const char *position, char axis) {
    const tw_column_info *column;
    for (int32_t i = 0; (column = tw_column_at(w, table, i)); i++)
        if (column->field && column->field[0] == axis && !column->field[1] && strcmp(column->component, position) == 0)
            return column->type == TW_I32 && column->length == 1 && !column->optional && !column->reset;
    return false;
}

static void list_position(const Lattice *s, char fields[POSITION_FIELDS]) {
    const char *position = s->position_name;
    (void)snprintf(fields, POSITION_FIELDS, "%s.x %s.y %s%s", position, position, s->info.axes > 2 ? position : "",
                   s->info.axes > 2 ? ".z" : "");
}

static tw_status find_tables(Lattice *s, const tw_lattice_desc *desc) {
    tw_world *w = s->world;
    char name[TW_MAX_NAME + 2];
    size_t room = 1;
    for (const char *list = desc->tables; next_word(&list, name);) room++;
    tw_table *tables = tw_world_alloc(w, room * sizeof *tables);
    s->deaths_heard = tw_world_alloc(w, room * sizeof *s->deaths_heard);
    if (!tables || !s->deaths_heard) return REFUSE(w, TW_ERR_MEMORY, desc, "%s", "out of memory");
    s->info.tables = tables;
    for (const char *list = desc->tables; next_word(&list, name);) {
        const tw_table table = tw_find_table(w, name);
        if (!table.id) return REFUSE(w, TW_ERR_NOT_FOUND, desc, "there is no table \"%s\"; define it first", name);
        if (holds_table(s, table)) return REFUSE(w, TW_ERR_INVALID, desc, "its tables have \"%s\" twice", name);
        for (int axis = 0; axis < s->info.axes; axis++)
            if (!has_axis(w, table, s->position_name, "xyz"[axis]))
                return REFUSE(w, TW_ERR_ABSENT, desc,
                              "table \"%s\" must require a component \"%s\" with the fields x:i32=-1 y:i32=-1%s", name,
                              s->position_name, s->info.axes > 2 ? " z:i32=-1" : "");
        s->deaths_heard[s->info.table_count] = 0;
        tables[s->info.table_count++] = table;
    }
    if (!s->info.table_count) return TW_OK;
    char fields[POSITION_FIELDS];
    list_position(s, fields);
    s->position = TW_LAYOUT(w, .fields = fields);
    s->position_ref = tw_ref_to_layout(w, s->position);
    return tw_places_start(s) ? tw_world_status(w)
                              : REFUSE(w, TW_ERR_MEMORY, desc, "out of memory for %d cells", s->info.cells);
}

static tw_status make_cells(Lattice *s, const tw_lattice_desc *desc) {
    const char *name = desc->cell_table ? desc->cell_table : desc->name;
    if (!desc->components && desc->cell_table)
        return REFUSE(s->world, TW_ERR_INVALID, desc, "its cell_table \"%.63s\" needs components; give some", name);
    if (!desc->components) return TW_OK;
    s->info.cell_table = TW_TABLE(s->world, .name = name, .components = desc->components);
    if (!s->info.cell_table.id) return tw_world_status(s->world);
    (void)snprintf(s->cell_table_name, sizeof s->cell_table_name, "%s", name);
    tw_status status =
        tw_place_by_rows(s->world, s->info.cell_table, (int32_t[]){s->info.width, s->info.height, s->info.depth});
    if (status != TW_OK) return status;
    status = tw_add_rows(s->world, s->info.cell_table, s->info.cells, NULL, NULL);
    if (status == TW_ERR_UNSUPPORTED)
        return REFUSE(s->world, status, desc, "%s",
                      "its world is on several ranks; define it before any entity is spawned");
    return status == TW_OK ? TW_OK : REFUSE(s->world, status, desc, "out of memory for %d cells", s->info.cells);
}

static void free_module(void *state) { tw_places_free(state); }

static tw_status define_module(Lattice *s, const tw_lattice_desc *desc) {
    tw_module_desc module = {
        .size = sizeof module, .name = desc->name, .kind = TW_LATTICE_KIND, .state = s, .no_handles = true};
    module.in_region = tw_define_lattice_in_region;
    if (!s->info.table_count && !s->info.cell_table.id) return tw_define_module(s->world, &module);
    const size_t size = (desc->tables ? strlen(desc->tables) : 0) + TW_MAX_NAME + 2;
    char *watches = tw_world_alloc(s->world, size);
    if (!watches) {
        tw_places_free(s);
        return REFUSE(s->world, TW_ERR_MEMORY, desc, "%s", "out of memory");
    }
    (void)snprintf(watches, size, "%s %s", desc->tables ? desc->tables : "", s->cell_table_name);
    module.free = free_module;
    module.watches = s->watches = watches;
    module.on_deaths = tw_lattice_on_deaths;
    module.on_stage = tw_lattice_on_stage;
    if (s->info.table_count) {
        module.on_moves = tw_lattice_on_moves;
        module.on_clone = tw_lattice_on_clone;
        module.follows = s->position;
        module.on_values = tw_lattice_on_values;
    }
    return tw_define_module(s->world, &module);
}

/* So that a file can be drawn without its model. docs/reference/files.md has the form. */
static tw_status note_table(const Lattice *s, tw_table table, const char *position) {
    char key[TW_MAX_NAME + sizeof "map.lattice."], note[TW_MAX_NAME + 64];
    (void)snprintf(key, sizeof key, "map.lattice.%s", tw_table_about(s->world, table)->name);
    (void)snprintf(note, sizeof note, "%d %d %d %s", (int)s->info.width, (int)s->info.height,
                   s->info.neighbourhood == TW_HEXAGONAL ? 6 : 4, position);
    return tw_set_note(s->world, key, note);
}

static tw_status note_tables(const Lattice *s) {
    tw_status status = s->info.cell_table.id ? note_table(s, s->info.cell_table, "-") : TW_OK;
    for (int32_t i = 0; status == TW_OK && i < s->info.table_count; i++)
        status = note_table(s, s->info.tables[i], s->position_name);
    return status == TW_OK ? TW_OK : REFUSE(s->world, status, &s->info, "%s", "out of memory");
}

static tw_status split_world(const Lattice *s, const tw_lattice_desc *desc) {
    const tw_lattice_info *shape = &s->info;
    char fields[POSITION_FIELDS] = "";
    if (!desc->regions[0] && !desc->regions[1] && !desc->regions[2])
        return desc->reach ? REFUSE(s->world, TW_ERR_INVALID, desc, "%s", "it has a `reach`; give it `regions` too")
                           : TW_OK;
    if (shape->table_count) list_position(s, fields);
    return TW_REGIONS(s->world, .along = {desc->regions[0], desc->regions[1], desc->regions[2]},
                      .extent = {shape->width, shape->height, shape->depth},
                      .wrap_axes = {shape->wrap_x, shape->wrap_y, shape->wrap_z},
                      .reach = desc->reach ? desc->reach : 1, .position = fields);
}

Lattice *tw_new_lattice(tw_world *w, const tw_lattice_info *info) {
    Lattice *s = tw_world_alloc(w, sizeof *s);
    if (!s) {
        REFUSE(w, TW_ERR_MEMORY, info, "%s", "out of memory");
        return NULL;
    }
    *s = (Lattice){.info = *info, .world = w, .deaths = tw_count_deaths(w), .nodes = &s->no_node};
    s->for_host = (tw_lattice){.state = s, .fresh_at = NEVER_FRESH};
    s->for_writer = (tw_lattice){.state = s, .writes = true, .fresh_at = NEVER_FRESH};
    tw_list_steps(s);
    (void)snprintf(s->name, sizeof s->name, "%s", info->name);
    (void)snprintf(s->position_name, sizeof s->position_name, "%s", info->position);
    s->info.name = s->name;
    s->info.position = s->position_name;
    return s;
}

static tw_lattice *define_lattice(tw_world *w, const tw_lattice_desc *desc) {
    tw_lattice_desc own;
    tw_lattice_info shape;
    if (tw_copy_definition(w, "lattice", desc, &own, sizeof own) != TW_OK) return NULL;
    if (!own.name) tw_setup_error(w, TW_ERR_INVALID, "a lattice has no `name`; give it one");
    if (!own.name || read_shape(w, &own, &shape) != TW_OK) return NULL;
    shape.name = own.name;
    shape.position = own.position ? own.position : "pos";
    Lattice *s = tw_new_lattice(w, &shape);
    if (!s) return NULL;
    s->info.cell_table_name = s->cell_table_name;
    if (find_tables(s, &own) == TW_OK && make_cells(s, &own) == TW_OK)
        return define_module(s, &own) == TW_OK && note_tables(s) == TW_OK && split_world(s, &own) == TW_OK
                   ? &s->for_host
                   : NULL;
    tw_places_free(s);
    return NULL;
}

tw_lattice *tw_define_lattice(tw_world *w, const tw_lattice_desc *desc) {
    tw_begin_transaction(w);
    tw_lattice *made = define_lattice(w, desc);
    return tw_end_transaction(w) == TW_OK ? made : NULL;
}

/* Readers run side by side, so each gets a view of its own. */
const tw_lattice *tw_read_lattice(tw_batch *b, const char *name) {
    const Lattice *s = tw_read_module(b, name, TW_LATTICE_KIND);
    tw_lattice *view = s ? tw_scratch(b, sizeof *view) : NULL;
    if (!view) return NULL;
    *view = (tw_lattice){s->for_host.state, b, false, NEVER_FRESH};
    if (tw_lattice_catch_up(view) == FRESH) view->fresh_at = s->deaths->count;
    return view;
}

tw_lattice *tw_write_lattice(tw_batch *b, const char *name) {
    Lattice *s = tw_write_module(b, name, TW_LATTICE_KIND);
    if (!s) return NULL;
    s->for_writer.batch = b;
    s->error[0] = 0; /* it is not state, so no system may see an earlier one's */
    return &s->for_writer;
}

tw_lattice *tw_find_lattice(tw_world *w, const char *name) {
    Lattice *s = tw_find_module(w, name, TW_LATTICE_KIND);
    return s ? &s->for_host : NULL;
}
