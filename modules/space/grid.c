/* Defining a grid, as a derived module. */
#include "grid.h"

#include <stdio.h>
#include <tickwork/reflect.h>

#define SEPARATORS " ,\t\r\n"

typedef tw_grid_state grid;

static bool is_word(const char *name, const char *word, size_t length) {
    return strlen(name) == length && memcmp(name, word, length) == 0;
}

/* Takes the columns that one word of `position` stands for as the next axes. */
static tw_status add_axes(tw_world *w, grid *g, const char *word, size_t length) {
    int32_t before = g->index.dims;
    const tw_column_info *column;
    for (int32_t i = 0; (column = tw_column_at(w, g->info.table, i)) != NULL; i++) {
        if (!column->field || !(is_word(column->name, word, length) || is_word(column->component, word, length)))
            continue;
        if ((column->type != TW_F32 && column->type != TW_F64) || column->length != 1)
            return tw_setup_error(
                w, TW_ERR_INVALID,
                "grid \"%s\": %s is %s%s, but a coordinate is one f32 or f64; keep such a copy to index", g->name,
                column->name, column->length != 1 ? "an array of " : "", tw_type_name(column->type));
        if (g->index.dims > 0 && column->type != g->info.type)
            return tw_setup_error(w, TW_ERR_INVALID, "grid \"%s\": %s is %s, but %s is %s; give them one type", g->name,
                                  g->column[0], tw_type_name(g->info.type), column->name, tw_type_name(column->type));
        g->info.type = column->type;
        if (column->optional)
            return tw_setup_error(w, TW_ERR_INVALID,
                                  "grid \"%s\": %s is optional in \"%s\", but every row needs a position; list it in "
                                  "`components`",
                                  g->name, column->component, g->table_name);
        if (g->index.dims < 3) (void)snprintf(g->column[g->index.dims], TW_COLUMN_NAME, "%s", column->name);
        g->index.dims++;
    }
    if (g->index.dims > before) return TW_OK;
    return tw_setup_error(w, TW_ERR_NOT_FOUND,
                          "grid \"%s\": table \"%s\" has no field \"%.*s\"; name its coordinates in `position`",
                          g->name, g->table_name, (int)(length < TW_COLUMN_NAME ? length : TW_COLUMN_NAME), word);
}

static tw_status set_columns(tw_world *w, grid *g, const tw_grid_desc *desc) {
    g->info.table = tw_find_table(w, desc->table);
    if (!g->info.table.id)
        return tw_setup_error(w, TW_ERR_NOT_FOUND,
                              "grid \"%s\": there is no table \"%.63s\"; define it before the grid", g->name,
                              desc->table);
    (void)snprintf(g->table_name, sizeof g->table_name, "%s", desc->table);
    g->has_entities = tw_table_about(w, g->info.table)->policy == TW_RECYCLE;
    const char *word = desc->position ? desc->position : "pos";
    while (g->index.dims <= 3 && *(word += strspn(word, SEPARATORS))) {
        size_t length = strcspn(word, SEPARATORS);
        tw_status status = add_axes(w, g, word, length);
        if (status != TW_OK) return status;
        word += length;
    }
    if (g->index.dims == 2 || g->index.dims == 3) return TW_OK;
    return tw_setup_error(w, TW_ERR_INVALID,
                          "grid \"%s\": `position` has too %s fields; name two or three, as in \"pos.x pos.y\"",
                          g->name, g->index.dims < 2 ? "few" : "many");
}

static tw_status set_bounds(tw_world *w, grid *g, const tw_grid_desc *desc) {
    if (!(desc->cell >= 0) || !tw_is_coordinate(desc->cell))
        return tw_setup_error(w, TW_ERR_INVALID, "grid \"%s\": `cell` is %g; give a length, or 0 to have it fitted",
                              g->name, (double)desc->cell);
    g->index.least_side = desc->cell;
    bool narrow = g->info.type == TW_F32;
    if (desc->wrap_axes[2] && g->index.dims == 2)
        return tw_setup_error(w, TW_ERR_INVALID, "grid \"%s\" is 2D, so it has no third axis to wrap", g->name);
    for (int axis = 0; axis < g->index.dims; axis++) {
        bool wrap = desc->wrap || desc->wrap_axes[axis];
        double origin = tw_rounded(narrow, desc->origin[axis]), extent = tw_rounded(narrow, desc->extent[axis]);
        bool valid = tw_is_place(origin) && tw_is_place(extent) && extent >= 0;
        if (!valid || (wrap && !(tw_rounded(narrow, origin + extent) > origin && extent >= 1 / TW_MAX_COORDINATE)))
            return tw_setup_error(w, TW_ERR_INVALID,
                                  "grid \"%s\": %s has origin %g and extent %g; both must be within %g of 0, the "
                                  "extent not negative, and a torus needs an extent on each axis that wraps",
                                  g->name, g->column[axis], origin, extent, (double)TW_MAX_COORDINATE);
        g->index.wrap |= wrap;
        g->kd.origin[axis] = origin;
        g->kd.extent[axis] = wrap ? extent : INFINITY;
        g->index.origin[axis] = (float)origin;
        g->index.extent[axis] = (float)g->kd.extent[axis];
    }
    g->info.dims = g->kd.dims = g->index.dims;
    g->kd.narrow = narrow;
    return TW_OK;
}

/* Adds a condition for each component of `with`, or of `without`. */
static tw_status add_conditions(tw_world *w, grid *g, const char *word, bool wanted) {
    for (size_t length = 0; word && *(word += strspn(word, SEPARATORS)); word += length) {
        length = strcspn(word, SEPARATORS);
        const tw_column_info *column;
        for (int32_t i = 0; (column = tw_column_at(w, g->info.table, i)) != NULL; i++)
            if (!column->field && is_word(column->component, word, length)) break;
        if (!column)
            return tw_setup_error(
                w, TW_ERR_NOT_FOUND,
                "grid \"%s\": `%s` names \"%.*s\", which is no optional component of \"%s\"; list it in "
                "that table's `optional`",
                g->name, wanted ? "with" : "without", (int)(length < TW_MAX_NAME ? length : TW_MAX_NAME), word,
                g->table_name);
        if (g->condition_count == TW_MAX_CONDITIONS)
            return tw_setup_error(w, TW_ERR_INVALID,
                                  "grid \"%s\": `with` and `without` name over %d components; use `layers`", g->name,
                                  TW_MAX_CONDITIONS);
        tw_condition *condition = &g->conditions[g->condition_count++];
        (void)snprintf(condition->column, sizeof condition->column, "%s", column->name);
        condition->wanted = wanted;
    }
    return TW_OK;
}

static tw_status set_layers(tw_world *w, grid *g, const char *name) {
    const tw_column_info *column;
    for (int32_t i = 0; (column = tw_column_at(w, g->info.table, i)) != NULL; i++)
        if (strcmp(column->name, name) == 0) break;
    if (!column)
        return tw_setup_error(
            w, TW_ERR_NOT_FOUND,
            "grid \"%s\": table \"%s\" has no field \"%.127s\"; name one in `layers`, as in \"team.bits\"", g->name,
            g->table_name, name);
    bool is_unsigned = column->type == TW_U8 || column->type == TW_U16 || column->type == TW_U32;
    if (!is_unsigned || column->length != 1 || column->name_count)
        return tw_setup_error(
            w, TW_ERR_INVALID,
            "grid \"%s\": %s cannot be its `layers`; use one u8, u16 or u32, with a bit for each layer", g->name, name);
    (void)snprintf(g->layer_column, sizeof g->layer_column, "%s", name);
    g->layer_type = column->type;
    return TW_OK;
}

static tw_status define_in_region(const void *state, tw_world *w);

/* `draft` has only what defines the grid. */
static tw_status install(tw_world *w, const grid *draft) {
    grid *g = tw_world_resize(w, NULL, 0, sizeof *g);
    if (!g) return tw_setup_error(w, TW_ERR_MEMORY, "grid \"%s\": out of memory", draft->name);
    *g = *draft;
    g->info.name = g->name;
    g->bins.space = &g->kd;
    for (int axis = 0; axis < g->info.dims; axis++) g->info.position[axis] = g->column[axis];
    for (int layer = 0; layer < TW_LAYERS; layer++) g->by_layer[layer] = g->index;
    char columns[(4 + TW_MAX_CONDITIONS) * TW_COLUMN_NAME];
    int length = snprintf(columns, sizeof columns, "%s %s %s %s", draft->column[0], draft->column[1], draft->column[2],
                          draft->layer_column);
    for (int32_t i = 0; i < draft->condition_count; i++)
        length += snprintf(columns + length, sizeof columns - (size_t)length, " %s", draft->conditions[i].column);
    return TW_MODULE(w, .name = g->name, .kind = TW_GRID_KIND, .state = g, .free = tw_free_grid, .table = g->table_name,
                     .columns = columns, .refresh = tw_refresh_grid, .shares_columns = true,
                     .in_region = define_in_region);
}

/* A region has copies of what is near it as the regions measure that. */
static tw_status check_axis(tw_world *w, const grid *g, const tw_region *region, int axis) {
    if (axis >= g->info.dims || strcmp(g->column[axis], region->position[axis]) != 0)
        return tw_setup_error(w, TW_ERR_UNSUPPORTED,
                              "grid \"%s\" is not over %s, along which the world is split; give both one position",
                              g->name, region->position[axis]);
    const bool is_alike = region->wraps[axis] && g->kd.origin[axis] == tw_rounded(g->kd.narrow, region->origin[axis]) &&
                          g->kd.extent[axis] == tw_rounded(g->kd.narrow, region->extent[axis]);
    if (is_alike || g->kd.extent[axis] == INFINITY) return TW_OK;
    return tw_setup_error(w, TW_ERR_UNSUPPORTED,
                          "grid \"%s\" wraps %s otherwise than the regions do; give both one origin, extent and wrap",
                          g->name, region->position[axis]);
}

static tw_status define_in_region(const void *state, tw_world *w) {
    const grid *whole = state;
    const tw_region *region = tw_world_about(w)->region;
    grid draft = {.info = {.table = whole->info.table, .dims = whole->info.dims, .type = whole->info.type},
                  .has_entities = whole->has_entities,
                  .is_split = tw_table_about(w, whole->info.table)->split,
                  .condition_count = whole->condition_count,
                  .layer_type = whole->layer_type,
                  .index = {.world = w,
                            .dims = whole->index.dims,
                            .wrap = whole->index.wrap,
                            .least_side = whole->index.least_side},
                  .kd = {.dims = whole->kd.dims, .narrow = whole->kd.narrow}};
    memcpy(draft.name, whole->name, sizeof draft.name);
    memcpy(draft.table_name, whole->table_name, sizeof draft.table_name);
    memcpy(draft.column, whole->column, sizeof draft.column);
    memcpy(draft.conditions, whole->conditions, sizeof draft.conditions);
    memcpy(draft.layer_column, whole->layer_column, sizeof draft.layer_column);
    for (int axis = 0; axis < 3; axis++) {
        draft.kd.origin[axis] = whole->kd.origin[axis];
        draft.kd.extent[axis] = whole->kd.extent[axis];
        draft.index.origin[axis] = whole->index.origin[axis];
        draft.index.extent[axis] = whole->index.extent[axis];
        if (draft.is_split && region->along[axis] > 1 && check_axis(w, whole, region, axis) != TW_OK)
            return tw_world_status(w);
    }
    return install(w, &draft);
}

tw_status tw_define_grid(tw_world *w, const tw_grid_desc *desc) {
    if (tw_world_status(w) != TW_OK) return tw_world_status(w);
    tw_grid_desc own;
    if (!desc || tw_copy_desc(desc, &own, sizeof own) != TW_OK)
        return tw_setup_error(w, TW_ERR_INVALID, "a grid's descriptor is NULL or has a wrong `size`; use TW_GRID");
    if (!own.name || !own.table)
        return tw_setup_error(w, TW_ERR_INVALID, "a grid has no `%s`; give it one", own.name ? "table" : "name");
    grid draft = {.index = {.world = w}};
    (void)snprintf(draft.name, sizeof draft.name, "%s", own.name);
    tw_status status = set_columns(w, &draft, &own);
    if (status == TW_OK) status = set_bounds(w, &draft, &own);
    if (status == TW_OK) status = add_conditions(w, &draft, own.with, true);
    if (status == TW_OK) status = add_conditions(w, &draft, own.without, false);
    if (status == TW_OK && own.layers) status = set_layers(w, &draft, own.layers);
    return status == TW_OK ? install(w, &draft) : status;
}
