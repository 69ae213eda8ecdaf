/* The reader of saves and recordings. Checksums are mended first, so that a mutation reaches what lies behind them. */
#include "disk.h"
#include "reseal.h"
#include "village.h"

#include <stdio.h>
#include <stdlib.h>

/* As in the seeds. */
enum { PEOPLE = 4 };
/* A sound file of a few bytes can describe a very large world. */
#define LARGEST_BLOCK ((size_t)1 << 22)
#define MOST_BYTES ((size_t)1 << 26)

#define REQUIRE(condition)                                                                                             \
    do {                                                                                                               \
        if (condition) break;                                                                                          \
        fprintf(stderr, "line %d: %s\n", __LINE__, #condition);                                                        \
        abort();                                                                                                       \
    } while (0)

static void *resize_within_limits(void *context, void *block, size_t old_size, size_t new_size) {
    size_t *held = context;
    void *moved = NULL;
    if (new_size > LARGEST_BLOCK || *held - old_size + new_size > MOST_BYTES) return NULL;
    if (new_size && !(moved = aligned_alloc(TW_ALIGNMENT, (new_size + TW_ALIGNMENT - 1) & -(size_t)TW_ALIGNMENT)))
        return NULL;
    if (block && moved) memcpy(moved, block, old_size < new_size ? old_size : new_size);
    free(block);
    *held += new_size - old_size;
    return moved;
}

static void read_columns(tw_file *file, int64_t tick) {
    static char rows[4 * TW_MAX_ARRAY * 8];
    tw_world *bare = tw_file_world(file);
    int64_t first, end;
    for (tw_table table = {1}; tw_table_about(bare, table); table.id++) {
        if (tw_file_rows(file, tick, table, &first, &end) != TW_OK) continue;
        REQUIRE(first <= end);
        int64_t count = end - first < 4 ? end - first : 4;
        for (int32_t i = TW_HANDLES_COLUMN; i < tw_table_about(bare, table)->columns; i++) {
            int64_t from = i % 2 ? first : end - count, offsets[5];
            tw_file_read(file, tick, table, i, from, count, rows);
            if (tw_file_read_lists(file, tick, table, i, from, count, offsets, NULL) == TW_OK &&
                offsets[count] <= TW_MAX_ARRAY)
                tw_file_read_lists(file, tick, table, i, from, count, offsets, rows);
        }
    }
}

/* A world that took a file must be sound: each row's handle is alive, and a new entity disturbs none. */
static void check_handles(tw_world *w) {
    for (tw_table table = {1}; tw_table_about(w, table); table.id++) {
        if (tw_table_about(w, table)->policy != TW_RECYCLE) continue;
        tw_spawn(w, table, TW_NO_LAYOUT, NULL, NULL);
        for (int64_t row = 0; row < tw_rows(w, table) && row < 64; row++) {
            tw_entity entity;
            REQUIRE(tw_copy_entities(w, table, row, 1, &entity) == TW_OK && tw_alive(w, entity));
        }
    }
}

static void load_and_run(tw_world *w, tw_file *file) {
    uint64_t before = tw_hash(w);
    if (TW_LOAD_STATE(w, .file = file, .allow_loss = "*") != TW_OK) {
        REQUIRE(tw_error(w)[0] && tw_hash(w) == before);
        return;
    }
    /* What the engine itself saves, it must load. */
    uint64_t hash = tw_hash(w);
    tw_status status = tw_save(w, "again");
    if (status == TW_OK) status = tw_load(w, "again");
    REQUIRE(status == TW_ERR_MEMORY || (status == TW_OK && tw_hash(w) == hash));
    tw_replay_on(w, file, TW_LAST_TICK);
    if (tw_step(w, 3) == TW_OK) check_handles(w);
}

/* Changes the first small number from `at` on, since those are the counts, kinds and indices. */
static void change_number(uint8_t *data, size_t size, size_t at, uint64_t dice) {
    for (int64_t old; at + sizeof old <= size; at++) {
        memcpy(&old, data + at, sizeof old);
        if (old < 0 || old > 255 || (at && !old && data[at - 1])) continue;
        const int64_t numbers[] = {old - 1, old + 1, old + 2, 2 * old, 0, 2047, 2048, TW_MAX_ROWS, (int64_t)1 << 60};
        memcpy(data + at, &numbers[dice % (sizeof numbers / sizeof *numbers)], sizeof old);
        return;
    }
}

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);
/* Moving bytes breaks the length of every frame after them, so most mutations stay in place. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed) {
    enum { WINDOW = 16 };
    uint32_t kind = tw_random_below(seed, 0, 0, 16);
    if (kind == 0 || size <= WINDOW) return LLVMFuzzerMutate(data, size, max_size);
    size_t at = tw_random_below(seed, 0, 1, (uint32_t)(size - WINDOW));
    if (kind < 8) change_number(data, size, at, tw_random_u64(seed, 0, 2));
    else LLVMFuzzerMutate(data + at, WINDOW, WINDOW);
    return size;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    test_disk disk = {0};
    size_t held = 0;
    tw_file *file = NULL;
    tw_world *w = TW_WORLD(.resize = resize_within_limits, .resize_context = &held);
    reseal(disk_put(&disk, "input", data, (int64_t)size)->bytes, size);
    REQUIRE(use_disk(w, &disk) == TW_OK);
    if (tw_file_open(w, "input", &file) == TW_OK) {
        tw_world *bare = tw_file_world(file);
        read_columns(file, tw_file_keyframe(file, TW_LAST_TICK));
        if (TW_LOAD_STATE(bare, .file = file, .tick = tw_file_keyframe(file, TW_LAST_TICK)) == TW_OK)
            check_handles(bare);
        tw_file_cut(file, TW_LAST_TICK, "cut");
        tw_clear_error(w);
        if (village_set_up(w, PEOPLE) == TW_OK && (tw_file_about(file)->format == 1 || village_grow(w) == TW_OK))
            load_and_run(w, file);
    } else {
        REQUIRE(!file && tw_error(w)[0]);
    }
    tw_file_close(file);
    tw_world_free(w);
    REQUIRE(held == 0 && disk_wipe(&disk) == 0);
    return 0;
}
