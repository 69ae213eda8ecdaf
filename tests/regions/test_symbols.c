/* Ranks forget the symbols that none of them holds, and keep those that any does. */
#include "expect.h"
#include "ranks.h"

#include <stdio.h>

enum { RANKS = 3, BOATS = 600, SIDE = 60, TICKS = 60, NAMED_AT = 0, LOGGED_AT = 1 };

typedef struct known {
    int texts[TICKS]; /* how many boats' calls of each tick */
    uint64_t hash;
} known;

static const char *call_of(char text[32], int64_t tick, int32_t boat) {
    (void)snprintf(text, 32, "%d at %d", (int)boat, (int)tick);
    return text;
}

static void sail(tw_batch *b) {
    const int32_t *id = tw_read_i32(b, "id.v");
    float *x = tw_write_f32(b, "pos.x");
    tw_symbol *name = tw_write_symbol(b, "said.name"), *last = tw_write_symbol(b, "said.last");
    for (int64_t i = 0; i < b->count; i++) {
        char text[32];
        x[i] = tw_wrap_f32(x[i] + 1, SIDE);
        last[i] = tw_batch_intern(b, call_of(text, b->tick, id[i]));
        if (b->tick == NAMED_AT) name[i] = last[i];
        if (b->tick == LOGGED_AT) *tw_write_symbol(tw_batch_emit(b, "calls"), "said.last") = last[i];
    }
}

static void run(const tw_ranks *ranks, void *context) {
    known *own = (known *)context + ranks->rank;
    tw_world *w = TW_WORLD(.ranks = ranks);
    tw_component(w, "pos", "x:f32 y:f32");
    tw_component(w, "id", "v:i32");
    tw_component(w, "said", "name:symbol last:symbol");
    const tw_table boats = TW_TABLE(w, .name = "boats", .components = "pos id said");
    TW_TABLE(w, .name = "calls", .components = "said", .policy = TW_APPEND, .keep = TW_KEEP_ALL);
    TW_REGIONS(w, .along = {6, 1}, .extent = {SIDE, SIDE}, .wrap = true, .reach = 1, .logs = "calls");
    TW_SYSTEM(w, .name = "sail", .run = sail, .tables = "boats", .reads = "id", .writes = "pos.x said",
              .emits = "calls");
    const tw_layout layout = TW_LAYOUT(w, .fields = "pos id");
    for (int32_t boat = 0; boat < BOATS; boat++) {
        const struct {
            float x, y;
            int32_t id;
        } values = {(float)(boat % SIDE), 0, boat};
        tw_spawn(w, boats, layout, &values, NULL);
    }
    own->hash = tw_step(w, TICKS) == TW_OK ? tw_hash(w) : 0;
    for (int tick = 0; tick < TICKS; tick++)
        for (int32_t boat = 0; boat < BOATS; boat++) {
            char text[32];
            own->texts[tick] += tw_symbol_text(w, tw_symbol_of(call_of(text, tick, boat))) != NULL;
        }
    tw_world_free(w);
}

static void every_rank_has_the_texts_in_use_and_no_old_ones(void **state) {
    (void)state;
    known one = {0}, many[RANKS] = {0};
    assert_int_equal(run_on_ranks(1, run, &one), 0);
    assert_int_equal(run_on_ranks(RANKS, run, many), 0);
    assert_int_not_equal(one.hash, 0);
    for (const known *rank = many; rank < many + RANKS; rank++) {
        assert_int_equal(rank->hash, one.hash);
        assert_int_equal(rank->texts[NAMED_AT], BOATS);
        assert_int_equal(rank->texts[LOGGED_AT], BOATS);
        assert_int_equal(rank->texts[TICKS - 1], BOATS);
        for (int tick = LOGGED_AT + 1; tick < TICKS / 2; tick++) assert_int_equal(rank->texts[tick], 0);
        assert_memory_equal(rank->texts, many->texts, sizeof many->texts);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_rank_has_the_texts_in_use_and_no_old_ones)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
