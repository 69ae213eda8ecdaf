/* 2D and 3D transforms that follow a tree.
 *
 * A row's world transform depends on its local one, on which row is its parent, and on that row's world transform. The
 * system keeps a copy of all these as it left them, and computes the rows where one differs, and their descendants.
 * That holds whatever entity is in a row now, so sorts, deaths and rollbacks need no care, and nobody has to mark a
 * change.
 *
 * A row whose parent lives in another table is never computed. Its copy of the parent is made to differ from any real
 * one, so that it is computed once that parent is back or gone.
 */
#include "transforms.h"

#include <tickwork/maths.h>
#include <tickwork/module.h>
#include <tickwork/reflect.h>
#include <tickwork/tree.h>

#include <stdatomic.h>
#include <stdio.h>

#define KIND "transforms"
#define MOST_LOCAL 10
#define MOST_WORLD 12
#define MOST_COLUMNS (MOST_LOCAL + MOST_WORLD + 1) /* the last is the parents */
#define ELSEWHERE 0xFFFFFFFEu                      /* in the copy of the parents */
#define ROWS_A_TASK 16384
#define TILE 256      /* rows computed at once */
#define SAME_ROWS 256 /* compared at once */

typedef struct Shape {
    const char *local, *local_fields, *world, *world_fields;
    int32_t local_count, world_count;
    tw_visit_fn *visit;
} Shape;

typedef struct Transforms {
    tw_world *world;
    const Shape *shape;
    char tree[TW_MAX_NAME + 1], table[TW_MAX_NAME + 1];
    char names[MOST_COLUMNS][sizeof "local2d.angle"];

    uint32_t *copies; /* `room` for each column, and then a byte for each row: whether it is to be computed */
    int64_t room, rows;
    uint64_t table_version, links_version;
    atomic_int_fast64_t computed;
} Transforms;

/* One run. */
typedef struct Pass {
    Transforms *t;
    tw_isa isa;
    int64_t count;
    const float *local[MOST_LOCAL];
    float *world[MOST_WORLD];
    const void *compared[MOST_COLUMNS]; /* NULL where nothing can have changed */
    bool *dirty;
    atomic_bool any_dirty;
} Pass;

static int32_t columns_of(const Shape *shape) { return shape->local_count + shape->world_count + 1; }
static uint32_t *copy_of(const Transforms *t, int32_t column) { return t->copies + column * t->room; }
static size_t bytes_for(const Transforms *t, int64_t room) {
    return (size_t)room * (columns_of(t->shape) * sizeof *t->copies + sizeof(bool));
}

/* ---- Computing, a tile at a time. A matrix is its columns, one after another. ---- */

typedef struct Matrices {
    float at[MOST_WORLD][TILE];
} Matrices;

static void local_2d(const Pass *pass, tw_row first, int64_t count, Matrices *out) {
    float(*m)[TILE] = out->at;
    const float *sx = pass->local[3] + first, *sy = pass->local[4] + first;
    tw_sincos_many_f32(pass->isa, count, pass->local[2] + first, m[1], m[0]);
    TW_FOR_ROWS (i, count) {
        float sine = m[1][i], cosine = m[0][i];
        m[0][i] = cosine * sx[i], m[1][i] = sine * sx[i];
        m[2][i] = -sine * sy[i], m[3][i] = cosine * sy[i];
    }
}

static void local_3d(const Pass *pass, tw_row first, int64_t count, Matrices *out) {
    float(*m)[TILE] = out->at;
    const float *q[4], *scale[3];
    for (int k = 0; k < 4; k++) q[k] = pass->local[3 + k] + first;
    for (int k = 0; k < 3; k++) scale[k] = pass->local[7 + k] + first;
    TW_FOR_ROWS (i, count) {
        float x = q[0][i], y = q[1][i], z = q[2][i], w = q[3][i], sx = scale[0][i], sy = scale[1][i], sz = scale[2][i];
        float norm = x * x + y * y + z * z + w * w, k = 2 / (norm == 0 ? 1 : norm);
        m[0][i] = (1 - k * (y * y + z * z)) * sx, m[1][i] = k * (x * y + z * w) * sx,
        m[2][i] = k * (x * z - y * w) * sx;
        m[3][i] = k * (x * y - z * w) * sy, m[4][i] = (1 - k * (x * x + z * z)) * sy,
        m[5][i] = k * (y * z + x * w) * sy;
        m[6][i] = k * (x * z + y * w) * sz, m[7][i] = k * (y * z - x * w) * sz,
        m[8][i] = (1 - k * (x * x + y * y)) * sz;
    }
}

/* A root's parent is the identity. */
TW_INLINE void gather_parents(int dims, const Pass *pass, const tw_row *parents, int64_t count, Matrices *out) {
    for (int k = 0; k < dims * (dims + 1); k++) {
        const float *world = pass->world[k];
        float identity = k / dims == k % dims;
        TW_FOR_ROWS (i, count) out->at[k][i] = parents[i] == TW_NO_ROW ? identity : world[parents[i]];
    }
}

TW_INLINE void compute(int dims, const Pass *pass, const tw_row *parents, tw_row first, int64_t count) {
    Matrices own, above;
    (dims == 2 ? local_2d : local_3d)(pass, first, count, &own);
    gather_parents(dims, pass, parents + first, count, &above);
    for (int k = 0; k < dims * (dims + 1); k++) {
        int column = k / dims, axis = k % dims;
        bool is_position = column == dims;
        const float *v[3];
        for (int j = 0; j < dims; j++) v[j] = is_position ? pass->local[j] + first : own.at[column * dims + j];
        float *world = pass->world[k] + first;
        uint32_t *copy = copy_of(pass->t, pass->t->shape->local_count + k) + first;
        TW_FOR_ROWS (i, count) {
            float sum = above.at[axis][i] * v[0][i] + above.at[dims + axis][i] * v[1][i];
            if (dims == 3) sum += above.at[2 * dims + axis][i] * v[2][i];
            world[i] = sum = is_position ? sum + above.at[k][i] : sum;
            memcpy(&copy[i], &sum, sizeof sum);
        }
    }
}

TW_INLINE void visit(int dims, Pass *pass, const tw_row *parents, tw_row row, tw_row end) {
    bool *dirty = pass->dirty;
    int64_t computed = 0;
    while (row < end) {
        tw_row first = row, most = end - row < TILE ? end : row + TILE;
        while (row < most && (dirty[row] || (parents[row] != TW_NO_ROW && dirty[parents[row]]))) dirty[row++] = true;
        computed += row - first;
        if (row > first) compute(dims, pass, parents, first, row - first);
        else row++;
    }
    if (computed) atomic_fetch_add_explicit(&pass->t->computed, computed, memory_order_relaxed);
}

/* Visits the stretches between the rows that stay where they are. */
TW_INLINE void visit_around(int dims, Pass *pass, const tw_family_rows *links, tw_row row, tw_row end) {
    const bool *stays = links->parent_elsewhere;
    for (tw_row stop; row < end; row = stop + 1) {
        for (stop = stays ? row : end; stop < end && !stays[stop];) stop++;
        visit(dims, pass, links->parent, row, stop);
        if (stop < end) copy_of(pass->t, columns_of(pass->t->shape) - 1)[stop] = ELSEWHERE;
    }
}

static void visit_2d(void *pass, const tw_family_rows *links, tw_row first, tw_row end) {
    visit_around(2, pass, links, first, end);
}

static void visit_3d(void *pass, const tw_family_rows *links, tw_row first, tw_row end) {
    visit_around(3, pass, links, first, end);
}

static const Shape SHAPES[] = {
    {"local2d", "x:f32 y:f32 angle:f32 sx:f32=1 sy:f32=1", "world2d", "xx:f32=1 xy:f32 yx:f32 yy:f32=1 x:f32 y:f32", 5,
     6, visit_2d},
    {"local3d", "x:f32 y:f32 z:f32 qx:f32 qy:f32 qz:f32 qw:f32=1 sx:f32=1 sy:f32=1 sz:f32=1", "world3d",
     "xx:f32=1 xy:f32 xz:f32 yx:f32 yy:f32=1 yz:f32 zx:f32 zy:f32 zz:f32=1 x:f32 y:f32 z:f32", 10, 12, visit_3d}};

/* ---- Finding what changed ---- */

static bool mark_differences(const char *now, uint32_t *copy, bool *dirty, int64_t count) {
    if (!memcmp(now, copy, (size_t)count * sizeof *copy)) return false;
    TW_FOR_ROWS (i, count) {
        uint32_t bits;
        memcpy(&bits, now + i * sizeof bits, sizeof bits);
        dirty[i] |= bits != copy[i];
        copy[i] = bits;
    }
    return true;
}

static void compare_part(void *context, int32_t part) {
    Pass *pass = context;
    const Transforms *t = pass->t;
    int64_t first = (int64_t)part * ROWS_A_TASK,
            end = pass->count - first < ROWS_A_TASK ? pass->count : first + ROWS_A_TASK;
    int64_t known = t->rows < first ? first : t->rows > end ? end : t->rows;
    bool any = known < end;
    memset(pass->dirty + first, false, (size_t)(known - first));
    memset(pass->dirty + known, true, (size_t)(end - known));
    for (int32_t column = 0; column < columns_of(t->shape); column++) {
        const char *now = pass->compared[column];
        uint32_t *copy = copy_of(t, column);
        if (!now) continue;
        for (int64_t row = first; row < known; row += SAME_ROWS)
            any |= mark_differences(now + row * sizeof *copy, copy + row, pass->dirty + row,
                                    known - row < SAME_ROWS ? known - row : SAME_ROWS);
        memcpy(copy + known, now + known * sizeof *copy, (size_t)(end - known) * sizeof *copy);
    }
    if (any) atomic_store_explicit(&pass->any_dirty, true, memory_order_relaxed);
}

/* Growing forgets the copies, so the next pass computes every row. */
static bool reserve(Transforms *t, int64_t count) {
    if (count <= t->room) return true;
    int64_t room = count + count / 4 + 80;
    uint32_t *copies = tw_world_resize(t->world, NULL, 0, bytes_for(t, room));
    if (!copies) return false;
    if (t->copies) tw_world_resize(t->world, t->copies, bytes_for(t, t->room), 0);
    t->copies = copies;
    t->room = room;
    t->rows = 0;
    return true;
}

/* Kept ticks copy a column that is asked for to write, so this waits until it is needed. */
static void borrow_world(tw_batch *b, Pass *pass) {
    const Shape *shape = pass->t->shape;
    if (pass->world[0]) return;
    for (int32_t i = 0; i < shape->world_count; i++)
        pass->world[i] = tw_write_f32(b, pass->t->names[shape->local_count + i]);
}

/* Returns whether there is any column to compare. */
static bool borrow_columns(tw_batch *b, Pass *pass, const tw_family_rows *links, bool rows_changed) {
    const Transforms *t = pass->t;
    int32_t locals = t->shape->local_count, last = columns_of(t->shape) - 1;
    bool any = rows_changed || links->version != t->links_version;
    if (any) pass->compared[last] = links->parent;
    for (int32_t i = 0; i < last; i++) {
        const char *name = t->names[i];
        bool is_ours = i >= locals;
        if (!is_ours) pass->local[i] = tw_read_f32(b, name);
        if (!rows_changed && tw_writers_of(b, name, is_ours ? TW_WRITES : TW_READS) <= is_ours) continue;
        if (is_ours) borrow_world(b, pass);
        pass->compared[i] = is_ours ? pass->world[i - locals] : pass->local[i];
        any = true;
    }
    return any;
}

static void propagate(tw_batch *b) {
    Transforms *t = b->context;
    tw_family_rows links = tw_tree_links(b, t->tree);
    t->computed = 0;
    if (links.table.id && links.table.id != b->table.id) {
        tw_fail(b, "\"%s\" is not the table of tree \"%s\"; give the transforms the tree's table", t->table, t->tree);
        return;
    }
    if (!links.count) return;
    if (!reserve(t, links.count)) {
        tw_fail_with(b, TW_ERR_MEMORY, "out of memory for the transforms of \"%s\"", t->table);
        return;
    }
    uint64_t table_version = tw_table_version(b, t->table);
    Pass pass = {.t = t, .isa = b->isa, .count = links.count, .dirty = (bool *)copy_of(t, columns_of(t->shape))};
    if (!borrow_columns(b, &pass, &links, table_version != t->table_version) || !b->count) return;
    tw_parallel(b, compare_part, &pass, (int32_t)((pass.count + ROWS_A_TASK - 1) / ROWS_A_TASK));
    if (pass.any_dirty) borrow_world(b, &pass);
    if (!b->count) return;
    if (pass.any_dirty) tw_walk_tree(b, t->tree, TW_PARENTS_FIRST, t->shape->visit, &pass);
    t->rows = pass.count;
    t->table_version = table_version;
    t->links_version = links.version;
}

/* ---- Definition ---- */

tw_status tw_transform_components(tw_world *w, int32_t dimensions) {
    if (dimensions != 2 && dimensions != 3)
        return tw_setup_error(w, TW_ERR_INVALID, "transforms have 2 or 3 dimensions, not %d", (int)dimensions);
    const Shape *shape = &SHAPES[dimensions - 2];
    tw_begin_transaction(w);
    tw_component(w, shape->local, shape->local_fields);
    tw_component(w, shape->world, shape->world_fields);
    return tw_end_transaction(w);
}

static void free_transforms(void *state) {
    Transforms *t = state;
    if (t->copies) tw_world_resize(t->world, t->copies, bytes_for(t, t->room), 0);
    tw_world_resize(t->world, t, sizeof *t, 0);
}

/* Spells out the component's columns from names[at] on. False unless every row of the table has each, as a lasting f32.
 */
static bool name_columns(Transforms *t, tw_table table, const char *component, const char *fields, int32_t at) {
    for (; *fields; fields += strcspn(fields, " "), fields += *fields == ' ', at++) {
        (void)snprintf(t->names[at], sizeof t->names[at], "%s.%.*s", component, (int)strcspn(fields, ":"), fields);
        const tw_column_info *column;
        for (int32_t i = 0; (column = tw_column_at(t->world, table, i)) && strcmp(column->name, t->names[at]) != 0;)
            i++;
        if (!column || column->type != TW_F32 || column->length != 1 || column->optional || column->reset) return false;
    }
    return true;
}

static tw_status define_transforms(tw_world *w, const tw_transforms_desc *given) {
    tw_transforms_desc desc;
    tw_status status = tw_copy_definition(w, "transforms", given, &desc, sizeof desc);
    if (status != TW_OK) return status;
    if (!desc.name || !desc.tree || !desc.table)
        return tw_setup_error(w, TW_ERR_INVALID, "transforms need a `name`, a `tree` and its `table`");
    tw_table table = tw_find_table(w, desc.table);
    if (!table.id)
        return tw_setup_error(w, TW_ERR_NOT_FOUND, "transforms \"%.63s\": there is no table \"%.63s\"; define it first",
                              desc.name, desc.table);
    const Shape *shape = &SHAPES[tw_table_lists(w, table, "world3d")];
    Transforms draft = {.world = w, .shape = shape};
    if (!name_columns(&draft, table, shape->local, shape->local_fields, 0) ||
        !name_columns(&draft, table, shape->world, shape->world_fields, shape->local_count))
        return tw_setup_error(w, TW_ERR_ABSENT,
                              "transforms \"%.63s\": table \"%s\" needs local2d and world2d, or local3d and world3d, "
                              "in its `components`; define the transform components first",
                              desc.name, desc.table);
    (void)snprintf(draft.tree, sizeof draft.tree, "%s", desc.tree);
    (void)snprintf(draft.table, sizeof draft.table, "%s", desc.table);
    Transforms *t = tw_world_resize(w, NULL, 0, sizeof *t);
    if (!t) return tw_setup_error(w, TW_ERR_MEMORY, "transforms \"%.63s\": out of memory", desc.name);
    memcpy(t, &draft, sizeof *t);
    char reads[2 * (TW_MAX_NAME + 1)];
    (void)snprintf(reads, sizeof reads, "%s %s", t->tree, shape->local);
    if (TW_MODULE(w, .name = desc.name, .kind = KIND, .state = t, .free = free_transforms) == TW_OK)
        TW_SYSTEM(w, .name = desc.name, .kind = TW_TABLE_SYSTEM, .run = propagate, .context = t, .tables = desc.table,
                  .reads = reads, .writes = shape->world, .after = desc.after);
    return tw_world_status(w);
}

tw_status tw_define_transforms(tw_world *w, const tw_transforms_desc *given) {
    tw_begin_transaction(w);
    define_transforms(w, given);
    return tw_end_transaction(w);
}

typedef struct Question {
    const char *name;
    int64_t computed;
} Question;

static void answer(tw_batch *b) {
    Question *question = b->context;
    const Transforms *t = tw_read_module(b, question->name, KIND);
    if (t) question->computed = t->computed;
}

int64_t tw_transforms_computed(tw_world *w, const char *name) {
    Question question = {name, -1};
    TW_QUERY(w, .run = answer, .context = &question);
    return question.computed;
}
