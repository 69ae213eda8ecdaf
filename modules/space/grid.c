/* The public face of the index: defining a grid as a derived module, checking what callers give, and the messages. */
#include "kernels.h"

#include <inttypes.h>
#include <stdio.h>
#include <tickwork/reflect.h>

#define KIND "grid"
#define SEPARATORS " ,\t\r\n"
#define COLUMN_NAME (2 * TW_MAX_NAME + 2)

typedef struct grid {
    tw_index index;
    char name[TW_MAX_NAME + 1], table_name[TW_MAX_NAME + 1];
    char column[3][COLUMN_NAME];
    tw_table table;
    bool has_entities;
    int64_t first_row; /* the number of the table's first row in memory: not 0 for a log that has dropped some */
} grid;

/* ---- Bad positions ---- */

typedef struct bad_position {
    int64_t index;
    int axis;
    double value;
} bad_position;

/* The first of the points, among which there is one. */
static bad_position find_bad_position(const grid *g, tw_coordinates points) {
    for (int64_t i = 0;; i++)
        for (int axis = 0; axis < g->index.dims; axis++)
            if (!tw_is_coordinate(points.at[axis][i])) return (bad_position){i, axis, points.at[axis][i]};
}

static void fail_for_position(tw_batch *b, const grid *g, const char *who, const char *field, double value) {
    char text[32] = "NaN";
    if (isinf(value)) (void)snprintf(text, sizeof text, "%sinfinity", value < 0 ? "-" : "");
    else if (!isnan(value)) (void)snprintf(text, sizeof text, "%g", value);
    tw_fail(b, "grid \"%s\": %s has %s = %s; a position must be finite and within %g of 0, so check what writes it",
            g->name, who, field, text, (double)TW_MAX_COORDINATE);
}

/* The points are the batch's rows. */
static void fail_for_row(tw_batch *b, const grid *g, tw_coordinates points) {
    bad_position bad = find_bad_position(g, points);
    const tw_table_info *table = tw_table_about(g->index.world, b->table);
    char who[3 * COLUMN_NAME];
    if (table->policy == TW_RECYCLE) {
        tw_entity entity = tw_entities(b)[bad.index];
        char birth[COLUMN_NAME] = ""; /* a slot means something only in the table of birth */
        if (tw_table_of(entity).id != b->table.id)
            (void)snprintf(birth, sizeof birth, " born in \"%s\"",
                           tw_table_about(g->index.world, tw_table_of(entity))->name);
        (void)snprintf(who, sizeof who, "the entity of \"%s\"%s in slot %" PRIu32 ", generation %" PRIu32, table->name,
                       birth, tw_slot_of(entity), tw_generation_of(entity));
    } else {
        (void)snprintf(who, sizeof who, "row %" PRId64 " of \"%s\"", b->first + bad.index, table->name);
    }
    fail_for_position(b, g, who, g->column[bad.axis], bad.value);
}

static void fail_for_probe(tw_batch *b, const grid *g, tw_coordinates probes) {
    static const char axes[][2] = {"x", "y", "z"};
    bad_position bad = find_bad_position(g, probes);
    char who[64];
    (void)snprintf(who, sizeof who, "probe %" PRId64, bad.index);
    fail_for_position(b, g, who, axes[bad.axis], bad.value);
}

/* ---- The module ---- */

static void refresh(tw_batch *b) {
    grid *g = b->context;
    tw_coordinates points = {{0}};
    for (int axis = 0; axis < g->index.dims; axis++) points.at[axis] = tw_read_f32(b, g->column[axis]);
    g->first_row = b->first;
    bool fits = b->count <= TW_MAX_ROWS;
    tw_status status = tw_index_build(&g->index, b, points, fits ? (int32_t)b->count : 0);
    if (!fits)
        tw_fail(b, "grid \"%s\": \"%s\" holds over %d rows; lower its `keep`", g->name, g->table_name, TW_MAX_ROWS);
    else if (status == TW_ERR_INVALID) fail_for_row(b, g, points);
    else if (status != TW_OK)
        tw_fail_with(b, status, "grid \"%s\": out of memory for %" PRId64 " points", g->name, b->count);
}

static void free_grid(void *state) {
    grid *g = state;
    tw_index_free(&g->index);
    tw_world_resize(g->index.world, g, sizeof *g, 0);
}

/* ---- Definition ---- */

static bool is_word(const char *name, const char *word, size_t length) {
    return strlen(name) == length && memcmp(name, word, length) == 0;
}

/* Takes the columns that one word of `position` stands for as the next axes. */
static tw_status add_axes(tw_world *w, grid *g, const char *word, size_t length) {
    int32_t before = g->index.dims;
    const tw_column_info *column;
    for (int32_t i = 0; (column = tw_column_at(w, g->table, i)) != NULL; i++) {
        if (!column->field || !(is_word(column->name, word, length) || is_word(column->component, word, length)))
            continue;
        if (column->type != TW_F32 || column->length != 1)
            return tw_setup_error(
                w, TW_ERR_INVALID, "grid \"%s\": %s is %s%s, but a coordinate is one f32; keep an f32 copy to index",
                g->name, column->name, column->length != 1 ? "an array of " : "", tw_type_name(column->type));
        if (column->optional)
            return tw_setup_error(w, TW_ERR_INVALID,
                                  "grid \"%s\": %s is optional in \"%s\", but every row needs a position; list it in "
                                  "`components`",
                                  g->name, column->component, g->table_name);
        if (g->index.dims < 3) (void)snprintf(g->column[g->index.dims], COLUMN_NAME, "%s", column->name);
        g->index.dims++;
    }
    if (g->index.dims > before) return TW_OK;
    return tw_setup_error(w, TW_ERR_NOT_FOUND,
                          "grid \"%s\": table \"%s\" has no field \"%.*s\"; name its coordinates in `position`",
                          g->name, g->table_name, (int)(length < COLUMN_NAME ? length : COLUMN_NAME), word);
}

static tw_status set_columns(tw_world *w, grid *g, const tw_grid_desc *desc) {
    g->table = tw_find_table(w, desc->table);
    if (!g->table.id)
        return tw_setup_error(w, TW_ERR_NOT_FOUND,
                              "grid \"%s\": there is no table \"%.63s\"; define it before the grid", g->name,
                              desc->table);
    (void)snprintf(g->table_name, sizeof g->table_name, "%s", desc->table);
    g->has_entities = tw_table_about(w, g->table)->policy == TW_RECYCLE;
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
    g->index.wrap = desc->wrap;
    for (int axis = 0; axis < g->index.dims; axis++) {
        float origin = desc->origin[axis], extent = desc->extent[axis];
        bool valid = tw_is_coordinate(origin) && tw_is_coordinate(extent) && extent >= 0;
        if (!valid || (desc->wrap && !(origin + extent > origin && extent >= 1 / TW_MAX_COORDINATE)))
            return tw_setup_error(w, TW_ERR_INVALID,
                                  "grid \"%s\": %s has origin %g and extent %g; both must be within %g of 0, the "
                                  "extent not negative, and a torus needs an extent on every axis",
                                  g->name, g->column[axis], (double)origin, (double)extent, (double)TW_MAX_COORDINATE);
        g->index.origin[axis] = origin;
        g->index.extent[axis] = desc->wrap ? extent : INFINITY;
    }
    return TW_OK;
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
    if (status != TW_OK) return status;

    grid *g = tw_world_resize(w, NULL, 0, sizeof *g);
    if (!g) return tw_setup_error(w, TW_ERR_MEMORY, "grid \"%s\": out of memory", draft.name);
    *g = draft;
    char columns[3 * COLUMN_NAME];
    (void)snprintf(columns, sizeof columns, "%s %s %s", draft.column[0], draft.column[1], draft.column[2]);
    return TW_MODULE(w, .name = own.name, .kind = KIND, .state = g, .free = free_grid, .table = own.table,
                     .columns = columns, .refresh = refresh);
}

/* ---- Searches. Each step returns false once it has failed the tick. ---- */

static bool take_probes(tw_search *s, const grid *g, const tw_probes *probes) {
    tw_batch *b = s->batch;
    if (!probes->x && !probes->y && !probes->z) {
        for (int axis = 0; axis < g->index.dims; axis++) s->probes.at[axis] = tw_read_f32(b, g->column[axis]);
        s->count = b->count;
        return true;
    }
    s->probes = (tw_coordinates){{probes->x, probes->y, probes->z}};
    s->count = probes->count;
    if (!probes->x || !probes->y || (probes->z != NULL) != (g->index.dims == 3))
        tw_fail(b, "grid \"%s\" is %dD: give its probes %s", g->name, (int)g->index.dims,
                g->index.dims == 3 ? "x, y and z" : "x and y, and no z");
    else if (s->count < 0 || s->count > TW_MAX_ROWS)
        tw_fail(b, "grid \"%s\": the count of probes is %" PRId64 "; give 0 to %d", g->name, s->count, TW_MAX_ROWS);
    else if (probes->skip_self && s->count != b->count)
        tw_fail(b, "grid \"%s\": skip_self needs a probe for each of the batch's %" PRId64 " rows, and got %" PRId64,
                g->name, b->count, s->count);
    else return true;
    return false;
}

static bool wrap_probes(tw_search *s, const grid *g, bool are_rows) {
    tw_box box = tw_box_around(&g->index, s->batch->isa, s->probes, s->count);
    if (!tw_box_is_valid(&g->index, &box)) {
        (are_rows ? fail_for_row : fail_for_probe)(s->batch, g, s->probes);
        return false;
    }
    if (!tw_box_needs_wrap(&g->index, &box)) return true;
    float *to[3] = {0};
    for (int axis = 0; axis < g->index.dims; axis++) {
        to[axis] = tw_scratch(s->batch, (size_t)s->count * sizeof(float));
        if (!to[axis]) return false;
    }
    s->probes = tw_wrap_points(&g->index, s->probes, s->count, to);
    return true;
}

static bool find_own_rows(tw_search *s, const grid *g) {
    tw_batch *b = s->batch;
    tw_row *rows = tw_scratch(b, (size_t)s->count * sizeof *rows);
    if (!rows) return false;
    s->skip = rows;
    tw_row first = (tw_row)(b->first - g->first_row);
    if (g->has_entities) {
        /* A filter leaves gaps between the batch's rows. */
        const tw_entity *entities = tw_entities(b);
        first = tw_row_of(b, g->table_name, entities[0]);
        if (tw_row_of(b, g->table_name, entities[s->count - 1]) - first != s->count - 1) {
            for (int64_t i = 0; i < s->count; i++) rows[i] = tw_row_of(b, g->table_name, entities[i]);
            return true;
        }
    }
    for (int64_t i = 0; i < s->count; i++) rows[i] = first + (tw_row)i;
    return true;
}

static bool prepare(tw_search *s, const char *name, const tw_probes *given) {
    const grid *g = tw_read_module(s->batch, name, KIND);
    if (!g) return false;
    s->index = &g->index;
    tw_probes probes;
    if (tw_copy_desc(given, &probes, sizeof probes) != TW_OK) {
        tw_fail(s->batch, "grid \"%s\": the descriptor of the probes has a wrong `size`; use TW_PROBES", g->name);
        return false;
    }
    if (!(s->radius >= 0)) {
        tw_fail(s->batch, "grid \"%s\": the radius is %g; give 0 or more, or INFINITY for no limit", g->name,
                (double)s->radius);
        return false;
    }
    if (!take_probes(s, g, &probes)) return false;
    if (s->count == 0) return true;
    if (!wrap_probes(s, g, !probes.x)) return false;
    return !probes.skip_self || s->batch->table.id != g->table.id || find_own_rows(s, g);
}

tw_nearest_rows tw_nearest(tw_batch *b, const char *grid_name, float radius, const tw_probes *probes) {
    tw_search search = {.batch = b, .radius = radius};
    tw_nearest_rows nearest = {0};
    if (!prepare(&search, grid_name, probes) || !tw_search_nearest(&search, &nearest)) b->count = 0;
    return nearest;
}

tw_neighbours tw_within(tw_batch *b, const char *grid_name, float radius, const tw_probes *probes) {
    tw_search search = {.batch = b, .radius = radius};
    tw_neighbours neighbours = {0};
    if (!prepare(&search, grid_name, probes) || !tw_search_within(&search, &neighbours)) b->count = 0;
    return neighbours;
}

void tw_locality_keys(tw_batch *b, const float *x, const float *y, const float *z, float side, uint32_t *keys) {
    if (!(side > 0)) tw_fail(b, "tw_locality_keys: the side is %g; give a length above 0", (double)side);
    else if (b->count > 0 && (!x || !y || !keys)) tw_fail(b, "tw_locality_keys: x, y or keys is NULL; only z may be");
    else tw_space_kernels_for(b->isa)->locality((tw_coordinates){{x, y, z}}, b->count, 1 / side, keys);
}
