/* A split lattice gives the answers of the whole one, and refuses by name what it cannot. */
#include "allocator.h"
#include "configurations.h"
#include "disk.h"
#include "expect.h"
#include "ranks.h"

#include <stdio.h>
#include <tickwork/probe.h>

enum { TICKS = 8, WALKERS = 150, REACH = 2, ROOM = 512 };

typedef struct board {
    int32_t size[3];
    tw_neighbourhood neighbourhood;
    const char *wrap;
    int32_t regions[3];
} board;

static const board boards[] = {{{17, 14}, TW_MOORE, "x y", {4, 3}},          {{8, 8}, TW_MOORE, "x y", {2, 2}},
                               {{19, 9}, TW_VON_NEUMANN, NULL, {3, 2}},      {{13, 22}, TW_HEXAGONAL, "x y", {2, 5}},
                               {{9, 15}, TW_HEXAGONAL, NULL, {1, 3}},        {{9, 8, 9}, TW_MOORE, "x z", {2, 2, 2}},
                               {{3, 4, 13}, TW_VON_NEUMANN, "y", {1, 1, 3}}, {{150, 8}, TW_MOORE, "y", {2, 2}}};

static board unsplit(board b) { return (board){{b.size[0], b.size[1], b.size[2]}, b.neighbourhood, b.wrap, {0}}; }

static tw_lattice *define_board(tw_world *w, const board *b, const char *tables, const char *components, bool single) {
    return TW_LATTICE(w, .name = "land", .width = b->size[0], .height = b->size[1], .depth = b->size[2],
                      .neighbourhood = b->neighbourhood, .wrap = b->wrap, .tables = tables, .components = components,
                      .single = single, .regions = {b->regions[0], b->regions[1], b->regions[2]},
                      .reach = b->regions[0] ? REACH : 0);
}

/* ---- A model that draws by ids, and so does the same in any split ---- */

static uint64_t draw(const tw_batch *b, uint64_t id) { return tw_mix(id + (uint64_t)b->tick); }

/* Takes note of every kind of answer, and steps by writing its position. */
static void look(tw_batch *b) {
    const tw_lattice *land = tw_read_lattice(b, "land");
    const tw_entity *self = tw_entities(b);
    const uint64_t *id = tw_read_u64(b, "me.id");
    const int32_t *trod = tw_lookup_i32(b, "ground.trod");
    const tw_ref weight = tw_batch_ref(b, "me.weight");
    uint64_t *seen = tw_write_u64(b, "memory.seen");
    int32_t *x = tw_write_i32(b, "pos.x"), *y = tw_write_i32(b, "pos.y"), *z = tw_write_i32(b, "pos.z");
    for (int64_t i = 0; i < b->count; i++) {
        const tw_cell here = tw_lattice_cell_of(land, self[i]);
        const int32_t radius = (int32_t)(id[i] % (REACH + 1));
        const tw_table table = id[i] & 8 ? b->table : (tw_table){0};
        tw_entity near[ROOM];
        uint64_t ids[ROOM], note = 0;
        int64_t sum = 0;
        const int64_t count = tw_lattice_members(land, table, here, radius, self[i], ROOM, near);
        require(b, count == tw_lattice_count(land, table, here, radius, self[i]));
        require(b, tw_gather_u64(b, "me.id", count, near, ids) == count);
        for (int64_t k = 0; k < count; k++) note += tw_mix(ids[k] + (uint64_t)tw_lattice_cell_of(land, near[k]));
        for (int64_t k = 0; k < count; k++) note = tw_mix(note) + (uint64_t)tw_lattice_cell_of(land, near[k]);
        require(b, tw_lattice_sum(land, table, here, radius, self[i], weight, TW_I32, &sum) == count);
        note +=
            (uint64_t)(sum + tw_lattice_count_equal(land, table, here, radius, self[i], weight, TW_I32, &(int32_t){1}));
        const tw_entity picked = tw_lattice_pick(land, table, here, radius, self[i], draw(b, id[i]));
        require(b, tw_is_null(picked) == !count);
        if (b->tick == 0) note += picked.bits; /* later ones may be of newborn, whose handles differ */

        const tw_cell there = tw_lattice_random_around(land, here, REACH, draw(b, id[i]));
        const tw_row row = tw_lattice_row(land, b, there);
        require(b, tw_lattice_cell_in_row(land, b, row) == there);
        seen[i] = tw_mix(seen[i] + note + (uint64_t)trod[row]);
        tw_add_i32(b, "ground.trod", tw_entity_at(b, "land", row), 1);
        tw_claim(b, "prize", tw_entity_at(b, "land", row), self[i], (float)(id[i] >> 41));
        const tw_coordinates to = tw_lattice_coordinates(land, there);
        x[i] = to.x, y[i] = to.y, z[i] = to.z;
    }
}

/* Some kill all in a cell nearby, of whom `look` must then see none. */
static void strike(tw_batch *b) {
    const tw_lattice *land = tw_read_lattice(b, "land");
    const tw_entity *self = tw_entities(b);
    const uint64_t *id = tw_read_u64(b, "me.id");
    for (int64_t i = 0; b->tick && i < b->count; i++) {
        if (draw(b, id[i]) % 8) continue;
        tw_entity near[ROOM];
        const tw_cell cell = tw_lattice_random_around(land, tw_lattice_cell_of(land, self[i]), REACH, id[i]);
        tw_batch_destroy_many(b, tw_lattice_members(land, (tw_table){0}, cell, 0, TW_NULL, ROOM, near), near);
    }
}

static void look_if_alive(tw_batch *b) {
    const tw_lattice *land = tw_read_lattice(b, "land");
    const tw_entity *self = tw_entities(b);
    uint64_t *crowd = tw_write_u64(b, "memory.crowd");
    for (int64_t i = 0; i < b->count; i++)
        crowd[i] = crowd[i] * 31 +
                   (uint64_t)tw_lattice_count(land, (tw_table){0}, tw_lattice_cell_of(land, self[i]), REACH, self[i]);
}

/* Moves through the lattice: itself, its young and its clones. */
static void wander(tw_batch *b) {
    tw_lattice *land = tw_write_lattice(b, "land");
    const tw_entity *self = tw_entities(b);
    const uint64_t *id = tw_read_u64(b, "me.id");
    for (int64_t i = 0; i < b->count; i++) {
        const uint64_t bits = draw(b, ~id[i]);
        require(b, tw_lattice_step_randomly(land, self[i], bits) == TW_OK);
        if (bits % 16 > 1) continue;
        tw_batch *young = bits % 16 ? tw_batch_clone(b, self[i]) : tw_batch_spawn(b, "bees");
        *tw_write_u64(young, "me.id") = tw_mix(bits);
        if (bits % 16) continue;
        const tw_entity child = *tw_entities(young);
        require(b, tw_lattice_move(land, child, tw_lattice_cell_of(land, self[i])) == TW_OK);
        require(b, tw_lattice_step_randomly(land, child, ~bits) == TW_OK);
    }
}

static void sum_cells(tw_batch *b) {
    static const int32_t born[] = {3, 5}, survives[] = {2, 3};
    const tw_lattice *land = b->context;
    tw_lattice_neighbour_sums(land, b, REACH, TW_I32, tw_read_i32(b, "ground.trod"), TW_I64,
                              tw_write_i64(b, "air.noise"));
    tw_lattice_diffuse(land, b, 1 + (int32_t)(b->tick % REACH), TW_F32, tw_write_f32(b, "air.heat"), 0.3);
    tw_lattice_evolve(land, b, 1, tw_write_bool(b, "air.alive"), &(tw_life_rule){2, 2, born, survives});
}

static void mark_cells(tw_batch *b) {
    const float *key = tw_read_f32(b, "prize.key");
    uint64_t *mark = tw_write_u64(b, "ground.mark");
    const tw_ref marks = tw_batch_ref(b, "trail.marks");
    bool *wet = tw_write_bool(b, "wet");
    for (int64_t i = 0; i < b->count; i++) {
        const tw_cell cell = tw_lattice_cell_in_row(b->context, b, b->first + i);
        mark[i] = tw_mix(mark[i] + (uint64_t)cell + (key[i] < 1e9f ? (uint64_t)key[i] : 0));
        wet[i] = mark[i] & 1;
        tw_ref_assign(marks, tw_entities(b)[i], (int64_t)(mark[i] % 4), (const uint8_t *)&mark[i]);
    }
}

static tw_world *start(tw_world *w, const board *b) {
    tw_component(w, "pos", "x:i32=-1 y:i32=-1 z:i32");
    const tw_layout me = tw_component(w, "me", "id:u64 weight:i32");
    tw_component(w, "memory", "seen:u64 crowd:u64");
    tw_component(w, "ground", "trod:i32 mark:u64");
    const tw_layout air = tw_component(w, "air", "noise:i64 heat:f32 alive:bool");
    tw_component(w, "prize", "by:entity key:f32");
    tw_component(w, "wet", "");
    tw_component(w, "trail", "marks:u8[]");
    const tw_table tables[] = {TW_TABLE(w, .name = "ants", .components = "pos me memory"),
                               TW_TABLE(w, .name = "bees", .components = "pos me memory")};
    tw_lattice *land = define_board(w, b, "ants bees", "ground air prize trail", false);
    const tw_lattice_info *shape = tw_lattice_about(land);
    tw_extend(w, shape->cell_table, NULL, "wet");
    TW_SYSTEM(w, .name = "strike", .run = strike, .reads = "land me.id", .destroys = "ants bees");
    TW_SYSTEM(w, .name = "crowd", .run = look_if_alive, .reads = "land", .writes = "memory.crowd");
    tw_commit_point(w, "struck");
    TW_SYSTEM(w, .name = "look", .run = look, .reads = "land me.id", .writes = "pos memory.seen",
              .looks_up = "me ground.trod", .adds = "ground.trod", .claims = "prize", .in_regions = true);
    tw_commit_point(w, "looked");
    TW_SYSTEM(w, .name = "wander", .run = wander, .kind = TW_TABLE_SYSTEM, .reads = "me.id", .writes = "land",
              .takes_over = "look", .spawns = "bees", .clones = "ants bees");
    TW_SYSTEM(w, .name = "sum", .run = sum_cells, .kind = TW_TABLE_SYSTEM, .context = land, .reads = "ground.trod",
              .writes = "air", .in_regions = true);
    TW_SYSTEM(w, .name = "mark", .run = mark_cells, .context = land, .reads = "prize.key",
              .writes = "ground.mark wet trail", .in_regions = true);
    for (uint64_t i = 0; i < WALKERS; i++) {
        const struct {
            uint64_t id;
            int32_t weight;
        } value = {tw_mix(i + 1), (int32_t)(i % 3)};
        tw_entity walker = TW_NULL;
        tw_spawn(w, tables[i % 2], me, &value, &walker);
        tw_lattice_move(land, walker, tw_lattice_random_cell(land, tw_mix(~i)));
    }
    for (tw_cell cell = 0; cell < shape->cells; cell++) {
        const struct {
            int64_t noise;
            float heat;
            bool alive;
        } value = {0, (float)(tw_mix((uint64_t)cell) % 1000) / 7, tw_mix((uint64_t)cell) >> 63};
        tw_entity entity = TW_NULL;
        tw_copy_entities(w, shape->cell_table, cell, 1, &entity);
        tw_set(w, entity, air, &value);
    }
    return w;
}

static tw_world *new_world(const board *b) { return start(TW_WORLD(.seed = CONFIGURATIONS_SEED), b); }

/* Of the walkers in any order, and of the cells in theirs. It leaves out handles. */
static uint64_t digest(tw_world *w) {
    uint64_t total = 0;
    const tw_table_info *table;
    for (int32_t t = 0; (table = tw_table_at(w, t)); t++)
        for (int64_t row = 0; row < tw_rows(w, table->table); row++) {
            uint64_t hash = strcmp(table->name, "land") ? (uint64_t)t : tw_mix((uint64_t)row);
            for (int32_t column = 0; column < table->columns; column++) {
                uint64_t value = 0;
                expect_ok(w, tw_column_at(w, table->table, column)->list
                                 ? tw_copy_lists(w, table->table, column, row, 1, (int64_t[2]){0}, &value)
                                 : tw_copy_column(w, table->table, column, row, 1, &value));
                if (tw_column_at(w, table->table, column)->type != TW_ENTITY) hash = tw_mix(hash + value);
            }
            total += hash;
        }
    return total;
}

/* The host's lattice against the position columns. */
static void expect_brute_force(tw_world *w, uint64_t bits) {
    const tw_lattice *land = tw_find_lattice(w, "land");
    const tw_cell cell = tw_lattice_random_cell(land, bits);
    const int64_t count = tw_lattice_count(land, (tw_table){0}, cell, 3, TW_NULL);
    int64_t found = 0;
    for (int32_t t = 0; t < 2; t++)
        for (int64_t row = 0; row < tw_rows(w, tw_lattice_about(land)->tables[t]); row++) {
            tw_entity entity;
            tw_coordinates at;
            expect_ok(w, tw_copy_entities(w, tw_lattice_about(land)->tables[t], row, 1, &entity));
            expect_ok(w, tw_get(w, entity, tw_find_layout(w, "pos"), &at));
            const tw_cell own = tw_lattice_cell(land, at.x, at.y, at.z);
            assert_int_equal(tw_lattice_cell_of(land, entity), own);
            found += tw_lattice_distance(land, cell, own) <= 3;
        }
    assert_int_equal(count, found);
}

static void every_shape_gives_the_values_of_the_whole(void **state) {
    (void)state;
    for (int i = 0; i < LENGTH(boards); i++) {
        const board whole = unsplit(boards[i]);
        tw_world *oracle = new_world(&whole), *w = new_world(&boards[i]);
        for (int round = 0; round < 4; round++) {
            expect_ok(oracle, tw_step(oracle, 1 + round));
            expect_ok(w, tw_step(w, 1 + round));
            expect_brute_force(w, tw_mix((uint64_t)round));
            assert_int_equal(digest(w), digest(oracle));
        }
        const tw_table_info *bees = tw_table_about(w, tw_find_table(w, "bees"));
        assert_true(tw_regions_about(w)->count > 1 && bees->destroyed > 10 && bees->spawned > WALKERS / 2 + 10);
        tw_world_free(oracle);
        tw_world_free(w);
    }
}

static void run_board(tw_world *w, const void *b) { expect_ok(w, tw_step(start(w, b), TICKS)); }

typedef struct outcome {
    test_disk disks[MOST_TEST_RANKS];
    bool loads;
    uint64_t hashes[MOST_TEST_RANKS];
    char errors[MOST_TEST_RANKS][256];
} outcome;

static void run_rank(const tw_ranks *ranks, void *context) {
    outcome *out = context;
    tw_world *w = start(TW_WORLD(.seed = CONFIGURATIONS_SEED, .ranks = ranks), boards);
    use_disk(w, &out->disks[ranks->rank]);
    const bool is_halfway =
        out->loads ? tw_load(w, "save") == TW_OK : tw_step(w, TICKS / 2) == TW_OK && tw_save(w, "save") == TW_OK;
    if (is_halfway && tw_step(w, TICKS / 2) == TW_OK && tw_find_lattice(w, "land"))
        out->hashes[ranks->rank] = tw_hash(w);
    (void)snprintf(out->errors[ranks->rank], sizeof *out->errors, "%s", tw_error(w));
    tw_world_free(w);
}

/* Each run saves halfway, or goes on from the last one's save. */
static void threads_and_ranks_change_no_bit(void **state) {
    (void)state;
    const uint64_t hash = expect_one_hash(run_board, boards);
    const int32_t counts[] = {2, 1, 5, 3, 1, 5};
    outcome out = {0};
    for (int i = 0; i < LENGTH(counts); i++) {
        out.loads = i % 2;
        const disk_file *file = disk_find(out.disks, "save");
        for (int32_t rank = 1; out.loads && rank < counts[i]; rank++)
            disk_put(&out.disks[rank], "save", file->bytes, file->size);
        memset(out.hashes, 0, sizeof out.hashes);
        assert_int_equal(run_on_ranks(counts[i], run_rank, &out), 0);
        for (int32_t rank = 0; rank < counts[i]; rank++) {
            assert_string_equal(out.errors[rank], "");
            assert_int_equal(out.hashes[rank], hash);
            if (out.loads) assert_int_equal(disk_wipe(&out.disks[rank]), 0);
        }
    }
}

static void probe_lattice(void *stages, tw_world *w, const tw_stage *stage) {
    if (stage->kind != TW_STAGE_COMMIT) return;
    expect_brute_force(w, (uint64_t)++ * (int *)stages);
}

static void saves_rollback_and_probes_keep_the_run(void **state) {
    (void)state;
    test_disk disk = {0};
    const board whole = unsplit(boards[0]), *splits[] = {boards, &whole};
    tw_world *w = new_world(boards);
    int stages = 0;
    expect_ok(w, use_disk(w, &disk));
    expect_ok(w, tw_keep_ticks(w, 4));
    expect_ok(w, tw_step(w, TICKS - 3));
    expect_ok(w, tw_save(w, "save"));
    expect_ok(w, tw_step(w, 3));
    const uint64_t hash = tw_hash(w), values = digest(w);
    expect_ok(w, tw_rollback(w, TICKS - 2));
    expect_brute_force(w, 1);
    tw_set_probe(w, probe_lattice, &stages);
    expect_ok(w, tw_step(w, 2));
    assert_true(stages >= 4);
    assert_int_equal(tw_hash(w), hash);
    tw_world_free(w);
    for (int i = 0; i < LENGTH(splits); i++) {
        w = new_world(splits[i]);
        expect_ok(w, use_disk(w, &disk));
        expect_ok(w, tw_load(w, "save"));
        expect_ok(w, tw_step(w, 3));
        assert_int_equal(digest(w), values);
        if (!i) assert_int_equal(tw_hash(w), hash);
        tw_world_free(w);
    }
    assert_int_equal(disk_wipe(&disk), 0);
}

static void memory_can_run_out_anywhere(void **state) {
    (void)state;
    const board halves = {{8, 4}, TW_MOORE, "x", {2}};
    test_allocator allocator = {.refusals = 1};
    for (int64_t refused = 1; allocator.refusals; refused += 5) {
        allocator = (test_allocator){.paused = true, .refuse_at = refused};
        tw_world *w = start(TW_WORLD(.resize = test_resize, .resize_context = &allocator), &halves);
        allocator.paused = false;
        const tw_status status = tw_step(w, 1);
        allocator.paused = true;
        if (status != TW_OK) assert_true(allocator.refusals > 0);
        tw_world_free(w);
        expect_all_freed(&allocator);
    }
}

/* ---- Life on a torus, with no entities ---- */

static void live(tw_batch *b) {
    static const int32_t born[] = {3}, survives[] = {2, 3};
    tw_lattice_evolve(b->context, b, 1, tw_write_bool(b, "life.alive"), &(tw_life_rule){1, 2, born, survives});
}

static void a_glider_comes_round_the_torus(void **state) {
    (void)state;
    enum { SIDE = 12 };
    bool before[SIDE * SIDE] = {0}, after[SIDE * SIDE];
    before[1] = before[SIDE + 2] = before[2 * SIDE] = before[2 * SIDE + 1] = before[2 * SIDE + 2] = true;
    tw_world *w = TW_WORLD(.threads = 2);
    tw_component(w, "life", "alive:bool");
    tw_lattice *land = define_board(w, &(board){{SIDE, SIDE}, TW_MOORE, "x y", {3, 2}}, NULL, "life", false);
    const tw_table cells = tw_lattice_about(land)->cell_table;
    TW_SYSTEM(w, .name = "live", .run = live, .kind = TW_TABLE_SYSTEM, .context = land, .writes = "life",
              .in_regions = true);
    expect_ok(w, tw_clear(w, cells));
    expect_error(w, tw_step(w, 1), TW_ERR_MISMATCH, "one for each");
    expect_ok(w, tw_add_rows(w, cells, SIDE * SIDE, (const void *[]){before}, NULL));
    for (int half = 1; half <= 2; half++) {
        expect_ok(w, tw_step(w, 2 * SIDE));
        expect_ok(w, tw_copy_column(w, cells, 0, 0, SIDE * SIDE, after));
        for (int cell = 0; cell < SIDE * SIDE; cell++)
            assert_int_equal(after[(cell / SIDE + half * 6) % SIDE * SIDE + (cell + half * 6) % SIDE], before[cell]);
    }
    tw_world_free(w);
}

/* ---- Refusals. Two ants stand on either side of a border, at x = 7 and x = 9. ---- */

typedef enum deed {
    LOOK_FAR,
    READ_FAR,
    ASK_THE_HOST,
    FIND_EMPTY,
    FIND_PATH,
    SUM_FAR,
    SUM_OWN_ARRAY,
    DIFFUSE_TWICE,
    WRITE_A_COPY,
    MEET,
    LEAVE,
    ASK_AND_MOVE,
    MOVE_ANOTHER,
    JUMP,
    REMOVE,
    SCATTER,
    STEP
} deed;

typedef struct doer {
    deed deed;
    tw_lattice *for_host;
} doer;

static void misuse_cells(tw_batch *b, const doer *d) {
    float *heat = tw_write_f32(b, "land:air.heat"), own[32 * 4] = {0};
    const tw_lattice *land = d->for_host;
    switch (d->deed) {
    case READ_FAR: heat[tw_lattice_row(land, b, 20)] = 1; break;
    case WRITE_A_COPY: heat[tw_lattice_row(land, b, 8)] = 1; break;
    case FIND_PATH: tw_lattice_path(tw_lattice_pathfinder(land, b), &(tw_terrain){0}, 7, 8); break;
    case SUM_FAR: tw_lattice_diffuse(land, b, REACH + 1, TW_F32, heat, 1); break;
    case SUM_OWN_ARRAY: tw_lattice_diffuse(land, b, 1, TW_F32, own, 1); break;
    default: heat[tw_lattice_row(land, b, 7)] = 1, tw_lattice_diffuse(land, b, 1, TW_F32, heat, 1);
    }
}

static void misbehave(tw_batch *b) {
    const doer *d = b->context;
    if (!b->count) return;
    const tw_entity self = *tw_entities(b);
    if (d->deed == MEET) *tw_write_i32(b, "pos.x") = 8;
    if (d->deed == MEET || tw_batch_region(b)->index) return;
    tw_lattice *land = d->deed >= ASK_AND_MOVE ? tw_write_lattice(b, "land") : NULL;
    switch (d->deed) {
    case LOOK_FAR: tw_lattice_count(tw_read_lattice(b, "land"), b->table, 7, REACH + 1, self); break;
    case ASK_THE_HOST: tw_lattice_count(d->for_host, b->table, 7, 1, self); break;
    case FIND_EMPTY: tw_lattice_random_empty(tw_read_lattice(b, "land"), 0); break;
    case LEAVE: *tw_write_i32(b, "pos.y") = 4; break;
    case ASK_AND_MOVE: tw_lattice_count(land, b->table, 7, 1, self); break;
    case MOVE_ANOTHER: tw_lattice_move(land, tw_entity_at(b, "ants", 1), 7); break;
    case JUMP: tw_lattice_move(land, self, 20); break;
    case REMOVE: tw_lattice_remove(land, self); break;
    case SCATTER: tw_lattice_scatter(land, 1, &self, 0); break;
    case STEP: tw_lattice_step_randomly(land, self, 0); break;
    default: misuse_cells(b, d);
    }
}

static tw_world *new_strip(int32_t regions, bool single, tw_lattice **land) {
    tw_world *w = TW_WORLD(.seed = 1);
    const tw_layout pos = tw_component(w, "pos", "x:i32=-1 y:i32=-1");
    tw_component(w, "air", "heat:f32");
    const tw_table ants = TW_TABLE(w, .name = "ants", .components = "pos");
    *land = define_board(w, &(board){{32, 4}, TW_MOORE, NULL, {regions}}, "ants", "air", single);
    expect_ok(w, tw_spawn_many(w, ants, 2, pos, (int32_t[]){7, 0, 9, 0}, NULL));
    return w;
}

static void what_a_region_cannot_know_fails_the_tick(void **state) {
    (void)state;
    static const struct {
        tw_status status;
        const char *words;
    } refusals[] = {[LOOK_FAR] = {TW_ERR_UNSUPPORTED, "a radius of 3 around (7, 0, 0) leads over the reach of 2"},
                    [READ_FAR] = {TW_ERR_UNSUPPORTED, "the cell (20, 0, 0) of \"land\", which is over the reach"},
                    [ASK_THE_HOST] = {TW_ERR_ACCESS, "through the host's pointer"},
                    [FIND_EMPTY] = {TW_ERR_UNSUPPORTED, "an empty cell anywhere"},
                    [FIND_PATH] = {TW_ERR_UNSUPPORTED, "a path may lead through any"},
                    [SUM_FAR] = {TW_ERR_INVALID, "the radius is over the regions' reach"},
                    [SUM_OWN_ARRAY] = {TW_ERR_UNSUPPORTED, "values of its own across a border"},
                    [DIFFUSE_TWICE] = {TW_ERR_UNSUPPORTED, "has changed air.heat"},
                    [WRITE_A_COPY] = {TW_ERR_UNSUPPORTED, "that is in another region"},
                    [MEET] = {TW_ERR_FULL, "is the cell (8, 0, 0), which"},
                    [LEAVE] = {TW_ERR_INVALID, "is outside the lattice"},
                    [ASK_AND_MOVE] = {TW_ERR_UNSUPPORTED, "both move on it and ask"},
                    [MOVE_ANOTHER] = {TW_ERR_UNSUPPORTED, "move an entity of another region"},
                    [JUMP] = {TW_ERR_FAILED, "pos.x = 20"},
                    [REMOVE] = {TW_ERR_UNSUPPORTED, "take an entity off it"},
                    [SCATTER] = {TW_ERR_UNSUPPORTED, "cannot scatter"},
                    [STEP] = {TW_ERR_UNSUPPORTED, "which single cells are free"}};
    for (deed each = LOOK_FAR; each <= STEP; each++) {
        doer d = {each, NULL};
        tw_world *w = new_strip(4, each == MEET || each == STEP, &d.for_host);
        TW_SYSTEM(w, .name = "misbehave", .run = misbehave, .kind = TW_TABLE_SYSTEM, .context = &d, .tables = "ants",
                  .reads = "land", .writes = each >= ASK_AND_MOVE ? "land" : "pos land:air", .in_regions = true);
        expect_error(w, tw_step(w, 1), refusals[each].status, refusals[each].words);
        tw_world_free(w);
    }
}

static void idle(tw_batch *b) { (void)b; }

static void what_cannot_be_split_is_refused_by_the_plan(void **state) {
    (void)state;
    static const struct {
        const char *reads, *looks_up, *destroys, *words;
    } systems[] = {{"air", NULL, NULL, "are not their numbers"},
                   {"pos", "air", NULL, "are not their numbers"},
                   {"pos", NULL, "land", "cannot come or go"},
                   {"pos land", NULL, NULL, "after \"walk\" has changed pos.x"}};
    tw_lattice *land;
    for (int i = 0; i < LENGTH(systems); i++) {
        tw_world *w = new_strip(2, false, &land);
        TW_SYSTEM(w, .name = "walk", .run = idle, .writes = "pos");
        TW_SYSTEM(w, .name = "other", .run = idle, .reads = systems[i].reads, .looks_up = systems[i].looks_up,
                  .destroys = systems[i].destroys);
        expect_error(w, tw_build(w), TW_ERR_UNSUPPORTED, "\"other\"", systems[i].words);
        tw_world_free(w);
    }
    static const struct {
        double extent;
        bool wrap;
        const char *position, *words;
    } splits[] = {{30, false, "pos", "has 32 cells along x"},
                  {32, true, "pos", "does not wrap there"},
                  {32, false, "pos.y pos.x", "give both one position"},
                  {32, false, "", "have no place"}};
    for (int i = 0; i < LENGTH(splits); i++) {
        tw_world *w = new_strip(0, false, &land);
        TW_REGIONS(w, .along = {2}, .extent = {splits[i].extent}, .wrap = splits[i].wrap, .reach = 1,
                   .position = splits[i].position);
        expect_error(w, tw_build(w), TW_ERR_UNSUPPORTED, splits[i].words);
        tw_world_free(w);
    }
}

static void sink(tw_batch *b) { *tw_write_i32(b, "pos.y") = 4; }

static void an_axis_that_the_regions_lack_is_checked_too(void **state) {
    (void)state;
    tw_lattice *land;
    tw_world *w = new_strip(0, false, &land);
    TW_REGIONS(w, .along = {2}, .extent = {32}, .reach = 1, .position = "pos.x");
    TW_SYSTEM(w, .name = "sink", .run = sink, .writes = "pos.y");
    expect_error(w, tw_step(w, 1), TW_ERR_INVALID, "tick 0", "is outside the lattice");
    tw_world_free(w);
}

static void one_that_is_nowhere_waits_for_the_host(void **state) {
    (void)state;
    tw_lattice *land;
    tw_world *w = new_strip(4, true, &land);
    tw_entity ant;
    expect_ok(w, tw_spawn(w, tw_find_table(w, "ants"), TW_NO_LAYOUT, NULL, &ant));
    expect_ok(w, tw_step(w, 2));
    assert_int_equal(tw_lattice_cell_of(land, ant), TW_NO_CELL);
    expect_ok(w, tw_step(w, 1));
    expect_error(w, tw_lattice_move(land, ant, 9), TW_ERR_FULL, "cells are single");
    expect_ok(w, tw_lattice_move(land, ant, 30));
    expect_ok(w, tw_step(w, 1));
    assert_int_equal(tw_rows(tw_region_world(w, 3), tw_find_table(w, "ants")), 1);
    assert_null(tw_find_lattice(tw_region_world(w, 3), "land"));
    assert_non_null(strstr(tw_error(tw_region_world(w, 3)), "in one region"));
    expect_ok(w, tw_spawn_many(w, tw_find_table(w, "ants"), 1, tw_find_layout(w, "pos"), (int32_t[]){30, 0}, NULL));
    expect_error(w, tw_step(w, 1), TW_ERR_FULL, "cells are single");
    tw_world_free(w);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_shape_gives_the_values_of_the_whole),
                                       cmocka_unit_test(threads_and_ranks_change_no_bit),
                                       cmocka_unit_test(saves_rollback_and_probes_keep_the_run),
                                       cmocka_unit_test(memory_can_run_out_anywhere),
                                       cmocka_unit_test(a_glider_comes_round_the_torus),
                                       cmocka_unit_test(what_a_region_cannot_know_fails_the_tick),
                                       cmocka_unit_test(what_cannot_be_split_is_refused_by_the_plan),
                                       cmocka_unit_test(an_axis_that_the_regions_lack_is_checked_too),
                                       cmocka_unit_test(one_that_is_nowhere_waits_for_the_host)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
