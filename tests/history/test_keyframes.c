/* The keyframes of a recording cost what changed, and each still holds the whole state. */
#include "past.h"

enum { TILES = 300000, CHANGES = 10 };

typedef struct map {
    tw_world *w;
    tw_table tiles;
    tw_ref height, path;
    tw_layout mine;
} map;

static map define_map(stage *s) {
    tw_world *w = new_world(s);
    tw_component(w, "tile", "height:u32 path:u16[]");
    map m = {w, .mine = tw_component(w, "mine", "ore:u8[3]=5")};
    m.tiles = TW_TABLE(w, .name = "tiles", .components = "tile", .optional = "mine");
    m.height = tw_ref_to(w, "tile.height");
    m.path = tw_ref_to(w, "tile.path");
    return m;
}

/* The heights are noise, which does not compress. */
static map new_map(stage *s, int64_t tiles) {
    static uint32_t heights[TILES];
    map m = define_map(s);
    for (int i = 0; i < tiles; i++) heights[i] = (uint32_t)tw_mix((uint64_t)i);
    expect_ok(m.w, tw_spawn_many(m.w, m.tiles, tiles, TW_LAYOUT(m.w, .fields = "tile.height"), heights, NULL));
    return m;
}

static tw_entity any_tile(map m, uint64_t dice) {
    return entity_at(m.w, m.tiles, (int64_t)(dice % (uint64_t)tw_rows(m.w, m.tiles)));
}

static void change_heights(map m, uint64_t seed, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        uint64_t dice = tw_random_u64(seed, (uint64_t)tw_tick(m.w), i);
        expect_ok(m.w, tw_ref_set(m.height, any_tile(m, dice), &(uint32_t){(uint32_t)dice}));
    }
}

static int64_t size_of(stage *s, const char *path) { return disk_find(&s->disk, path)->size; }

static void expect_keyframes(tw_world *w, const char *path, int64_t first, int64_t last, const uint64_t *hashes) {
    tw_file *file = open_file(w, path);
    expect_ok(w, tw_file_verify(file));
    assert_true(tw_file_about(file)->first_tick == first && tw_file_about(file)->last_tick == last);
    for (int64_t tick = first; tick <= last; tick++) {
        expect_ok(w, TW_LOAD_STATE(w, .file = file, .tick = tick));
        assert_int_equal(tw_hash(w), hashes[tick]);
    }
    tw_file_close(file);
}

static void a_keyframe_writes_what_changed_and_so_does_a_cut(stage *s) {
    enum { TICKS = 5 };
    static uint32_t heights[TILES];
    map m = new_map(s, TILES);
    uint64_t hashes[TICKS + 1] = {tw_hash(m.w)};
    expect_ok(m.w, TW_RECORD(m.w, .path = "run", .keyframe_every = 1));
    int64_t whole = size_of(s, "run");
    for (int tick = 1; tick <= TICKS; tick++) {
        int64_t before = size_of(s, "run");
        change_heights(m, 1, CHANGES);
        expect_ok(m.w, tw_step(m.w, 1));
        hashes[tick] = tw_hash(m.w);
        assert_in_range(size_of(s, "run") - before, 1, whole / 50);
    }
    expect_ok(m.w, tw_stop_recording(m.w));
    tw_file *file = open_file(m.w, "run");
    expect_ok(m.w, tw_file_read(file, TICKS, m.tiles, 0, 7, TILES - 9, heights));
    assert_memory_equal(heights, (const uint32_t *)column_copy(m.w, m.tiles, "tile.height") + 7, (TILES - 9) * 4);
    s->disk.bytes_read = 0;
    expect_ok(m.w, tw_file_verify(file));
    assert_in_range(s->disk.bytes_read, whole / 2, size_of(s, "run"));
    expect_ok(m.w, tw_file_cut(file, 2, "rest"));
    tw_file_close(file);
    assert_in_range(size_of(s, "rest"), whole, size_of(s, "run"));
    expect_keyframes(m.w, "run", 0, TICKS, hashes);
    expect_keyframes(m.w, "rest", 2, TICKS, hashes);
}

static void write_same_heights(tw_batch *b) { tw_write_u32(b, "tile.height")[0] += 0; }

static void values_that_are_written_as_they_were_are_not_stored_again(stage *s) {
    map m = new_map(s, TILES / 4);
    TW_SYSTEM(m.w, .name = "settle", .run = write_same_heights, .writes = "tile.height");
    expect_ok(m.w, TW_RECORD(m.w, .path = "run", .keyframe_every = 1));
    int64_t whole = size_of(s, "run");
    expect_ok(m.w, tw_step(m.w, 3));
    assert_in_range(size_of(s, "run") - whole, 1, whole / 20);
}

static void change_anything(map m, uint64_t dice) {
    tw_entity tile = any_tile(m, dice >> 8);
    change_heights(m, dice, dice % 31 ? 1 : 200);
    if (dice % 3 == 0) expect_ok(m.w, tw_attach(m.w, tile, m.mine, (uint8_t[]){1, (uint8_t)dice, 3}));
    if (dice % 5 == 0) expect_ok(m.w, tw_ref_push(m.path, tile, &(uint16_t){(uint16_t)dice}));
    if (dice % 7 == 0) expect_ok(m.w, tw_detach(m.w, any_tile(m, 0), m.mine));
    if (dice % 7 == 1) expect_ok(m.w, tw_attach(m.w, any_tile(m, 0), m.mine, NULL));
    if (dice % 17 == 0) expect_ok(m.w, tw_destroy(m.w, tile));
    if (dice % 34 == 0) expect_ok(m.w, tw_spawn(m.w, m.tiles, TW_NO_LAYOUT, NULL, NULL));
}

static void keyframes_hold_the_state_through_any_changes_and_rollbacks(stage *s) {
    enum { TICKS = 90 };
    map m = new_map(s, 70000);
    uint64_t hashes[TICKS + 1] = {tw_hash(m.w)};
    expect_ok(m.w, tw_keep_ticks(m.w, 4));
    expect_ok(m.w, TW_RECORD(m.w, .path = "run", .keyframe_every = 1));
    for (uint64_t round = 1; tw_tick(m.w) < TICKS; round++) {
        /* The first stretch has none, so that a block reaches the most patches that it can have. */
        if (round > 45 && round % 6 == 0) expect_ok(m.w, tw_rollback(m.w, tw_tick(m.w) - 1 - (int64_t)(round % 4)));
        if (round > 45) change_anything(m, tw_mix(round));
        else change_heights(m, round, 1);
        expect_ok(m.w, tw_step(m.w, 1));
        hashes[tw_tick(m.w)] = tw_hash(m.w);
    }
    expect_ok(m.w, tw_stop_recording(m.w));
    expect_keyframes(define_map(s).w, "run", 0, TICKS, hashes);
}

static void damage_is_blamed_on_each_keyframe_that_borrows_it_and_the_advice_holds(stage *s) {
    enum { TICKS = 5, FEW = 20000 };
    map m = new_map(s, FEW);
    uint64_t hashes[TICKS + 1] = {tw_hash(m.w)};
    int64_t patch = 0;
    expect_ok(m.w, TW_RECORD(m.w, .path = "run", .keyframe_every = 1));
    for (int tick = 1; tick <= TICKS; tick++) {
        change_heights(m, 1, tick == 4 ? 500 : 8);
        expect_ok(m.w, tw_step(m.w, 1));
        hashes[tick] = tw_hash(m.w);
        if (tick == 1) patch = size_of(s, "run") - 4000;
    }
    expect_ok(m.w, tw_stop_recording(m.w));
    disk_find(&s->disk, "run")->bytes[patch] ^= 1;
    tw_file *file = open_file(m.w, "run");
    expect_error(m.w, tw_file_verify(file), TW_ERR_DAMAGED, "at tick 1", "ask for tick 0", "from tick 4");
    expect_error(m.w, TW_LOAD_STATE(m.w, .file = file, .tick = 3), TW_ERR_DAMAGED, "from tick 4");
    expect_error(m.w, tw_file_cut(file, 2, "rest"), TW_ERR_DAMAGED, "from tick 4");
    expect_ok(m.w, tw_replay(m.w, file, 0, TW_LAST_TICK));
    expect_ok(m.w, tw_file_cut(file, 4, "rest"));
    tw_file_close(file);
    expect_keyframes(m.w, "rest", 4, TICKS, hashes);
}

static void running_out_of_memory_leaves_whole_keyframes(stage *s) {
    enum { TICKS = 3, FEW = 9000 };
    tw_world *reader = define_map(s).w;
    for (int64_t n = 1, more = true; more; n++) {
        map m = new_map(s, FEW);
        uint64_t hashes[TICKS + 1] = {tw_hash(m.w)};
        expect_ok(m.w, TW_RECORD(m.w, .path = "run", .keyframe_every = 1));
        s->allocator.requests = s->allocator.refusals = 0;
        s->allocator.refuse_at = n;
        for (tw_status status = TW_OK; status == TW_OK && tw_tick(m.w) < TICKS;) {
            s->allocator.paused = true;
            change_heights(m, 1, 2);
            s->allocator.paused = false;
            if ((status = tw_step(m.w, 1)) != TW_OK) expect_error(m.w, status, TW_ERR_MEMORY, "memory");
            hashes[tw_tick(m.w)] = tw_hash(m.w);
        }
        more = s->allocator.refusals;
        s->allocator.refuse_at = 0;
        free_world(s, m.w);
        tw_file *file = open_file(reader, "run");
        int64_t last = tw_file_about(file)->last_tick;
        tw_file_close(file);
        expect_keyframes(reader, "run", 0, last, hashes);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STAGE_TEST(a_keyframe_writes_what_changed_and_so_does_a_cut),
        STAGE_TEST(values_that_are_written_as_they_were_are_not_stored_again),
        STAGE_TEST(keyframes_hold_the_state_through_any_changes_and_rollbacks),
        STAGE_TEST(damage_is_blamed_on_each_keyframe_that_borrows_it_and_the_advice_holds),
        STAGE_TEST(running_out_of_memory_leaves_whole_keyframes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
