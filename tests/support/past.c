/* See past.h. */
#include "past.h"

#include <stdio.h>

void stage_run(void **state) {
    stage *s = *state;
    s->run(s);
}

int stage_tear_down(void **state) {
    stage *s = *state;
    for (int i = 0; i < LENGTH(s->worlds); i++) tw_world_free(s->worlds[i]);
    assert_int_equal(s->disk.unsynced_renames, 0);
    assert_int_equal(disk_wipe(&s->disk), 0);
    expect_all_freed(&s->allocator);
    return 0;
}

static tw_world **place_of(stage *s, const tw_world *w) {
    int i = 0;
    while (s->worlds[i] != w) assert_true(++i < LENGTH(s->worlds));
    return &s->worlds[i];
}

tw_world *new_world(stage *s) {
    tw_world *w = *place_of(s, NULL) = TW_WORLD(.seed = 7, .resize = test_resize, .resize_context = &s->allocator);
    expect_ok(w, use_disk(w, &s->disk));
    return w;
}

tw_world *new_village(stage *s, int64_t people) {
    tw_world *w = new_world(s);
    expect_ok(w, village_set_up(w, people));
    return w;
}

tw_world *new_town(stage *s, int64_t people) {
    tw_world *w = new_village(s, people);
    expect_ok(w, village_grow(w));
    return w;
}

void free_world(stage *s, tw_world *w) {
    *place_of(s, w) = NULL;
    tw_world_free(w);
}

tw_file *open_file(tw_world *w, const char *path) {
    tw_file *file = NULL;
    expect_ok(w, tw_file_open(w, path, &file));
    return file;
}

static tw_status send_letter(tw_world *w, tw_entity about, uint64_t dice) {
    char word[32];
    snprintf(word, sizeof word, "word %d", (int)(dice % 1000));
    const sample letter = {.i8 = (int8_t)dice,
                           .u16 = {1, 2, (uint16_t)dice},
                           .u64 = dice,
                           .f32 = NAN,
                           .f64 = -0.0,
                           .flag = true,
                           .about = about,
                           .word = tw_intern(w, word)};
    if (!letter.word.id) return tw_error_status(w);
    return tw_spawn(w, tw_find_table(w, "letters"), layout_of(w, "sample"), &letter, NULL);
}

static tw_status add_or_write_rows(tw_world *w, int64_t first, int64_t count, const int32_t *numbers) {
    tw_table people = tw_find_table(w, "people");
    const void *columns[16] = {0};
    const bool packed[] = {numbers[0] % 2, numbers[1] % 2, numbers[2] % 2};
    const double weights[] = {numbers[0], 2, 3};
    columns[column_named(w, people, "hp.v")] = numbers;
    if (numbers[1] % 3) columns[column_named(w, people, "has(pack)")] = packed;
    if (numbers[2] % 3 && (first < 0 || numbers[1] % 3)) columns[column_named(w, people, "pack.weight")] = weights;
    return first < 0 ? tw_add_rows(w, people, count, columns, NULL) : tw_write_rows(w, people, first, count, columns);
}

/* Of three rows, those that have a pack. */
static tw_status weigh_packs(tw_world *w, int64_t first, double weight) {
    tw_table people = tw_find_table(w, "people");
    tw_layout layout = TW_LAYOUT(w, .fields = "pack.weight");
    double weights[3];
    tw_status status = tw_copy_out(w, people, first, 3, layout, weights);
    for (int i = 0; i < 3 && status == TW_OK; i++)
        if (tw_has(w, entity_at(w, people, first + i), layout)) weights[i] = weight;
    return status == TW_OK ? tw_copy_in(w, people, first, 3, layout, weights) : status;
}

static tw_status call_of_kind(tw_world *w, int kind, uint64_t dice) {
    tw_table people = tw_find_table(w, "people");
    tw_layout hp = layout_of(w, "hp"), pack = layout_of(w, "pack");
    const int32_t numbers[] = {(int32_t)(dice % 97), (int32_t)(dice % 89), (int32_t)(dice % 83)};
    const struct {
        double weight;
        uint8_t tools[2];
    } packs[] = {{numbers[0], {1, 2}}, {numbers[1], {3, 4}}, {numbers[2], {5, 6}}};
    if (tw_rows(w, people) < 3) return tw_spawn_many(w, people, 3, hp, numbers, NULL);
    int64_t first = (int64_t)(dice % (uint64_t)(tw_rows(w, people) - 2));
    tw_entity some[] = {entity_at(w, people, first + 1), entity_at(w, people, first), entity_at(w, people, first + 1)};
    const deed deeds[] = {{some[0], numbers[0]}, {some[1], numbers[1]}};
    const char *const cleared[] = {"sparks", "letters", "orders"};
    switch (kind) {
    case 0: return tw_spawn(w, people, hp, numbers, NULL);
    case 1: return tw_spawn_many(w, people, 3, pack, packs, NULL);
    case 2: return tw_spawn_many(w, tw_find_table(w, "sparks"), 3, hp, numbers, NULL);
    case 3: return tw_spawn_from(w, tw_find_template(w, "pedlar"), 2, hp, numbers, NULL);
    case 4: return tw_emit_many(w, tw_find_table(w, "orders"), 2, layout_of(w, "deed"), deeds);
    case 5: return tw_emit_many(w, tw_find_table(w, "deeds"), 2, layout_of(w, "deed"), deeds);
    case 6: return add_or_write_rows(w, -1, 3, numbers);
    case 7: return tw_clear(w, tw_find_table(w, cleared[dice % 3]));
    case 8: return tw_destroy(w, some[0]);
    case 9: return tw_destroy_many(w, 3, some);
    case 10: return tw_set(w, some[0], hp, numbers);
    case 11: return tw_set(w, some[0], layout_of(w, "pos"), (const float[]){(float)numbers[0], (float)numbers[1]});
    case 12: return tw_attach(w, some[0], pack, packs);
    case 13: return tw_attach(w, some[0], layout_of(w, dice % 2 ? "asleep" : "pack"), NULL);
    case 14: return tw_detach(w, some[0], layout_of(w, dice % 2 ? "asleep" : "pack"));
    case 15: return dice % 2 ? tw_copy_in(w, people, first, 3, hp, numbers) : weigh_packs(w, first, numbers[0]);
    case 16: return add_or_write_rows(w, first, 3, numbers);
    case 17: return tw_set_resource(w, layout_of(w, "chief"), some);
    case 18: return tw_sort(w, people);
    case 19: return send_letter(w, some[0], dice);
    default: {
        ledger *book = village_ledger(w);
        if (book) book->gift = dice;
        return book ? TW_OK : tw_error_status(w);
    }
    }
}

tw_status host_call(tw_world *w, int kind, uint64_t dice) {
    tw_status status = call_of_kind(w, kind, dice);
    return status == TW_ERR_FULL ? TW_OK : status;
}

static tw_status add_or_write_guests(tw_world *w, int64_t first, uint64_t dice) {
    tw_table guests = tw_find_table(w, "guests");
    const void *columns[8] = {0};
    const int32_t days[] = {(int32_t)(dice % 97), (int32_t)(dice % 89)};
    const uint8_t moods[] = {dice % 3, dice / 3 % 3}, skies[] = {1, 0, 1};
    const bool diaries[] = {true, dice % 2};
    const int64_t offsets[] = {0, (int64_t)(dice % 4), 3};
    const int16_t steps[] = {(int16_t)dice, 2, -3};
    const tw_lists step_lists = {offsets, steps}, sky_lists = {offsets, skies};
    columns[column_named(w, guests, "trip.days")] = days;
    columns[column_named(w, guests, "trip.mood")] = moods;
    columns[column_named(w, guests, "trip.steps")] = &step_lists;
    columns[column_named(w, guests, "has(diary)")] = diaries;
    columns[column_named(w, guests, "diary.skies")] = &sky_lists;
    return first < 0 ? tw_add_rows(w, guests, 2, columns, NULL) : tw_write_rows(w, guests, first, 2, columns);
}

static tw_status write_diary(tw_world *w, tw_entity guest, uint64_t dice) {
    char text[32];
    snprintf(text, sizeof text, "day %d", (int)(dice % 1000));
    tw_symbol word = tw_intern(w, text);
    tw_status status = word.id ? tw_attach(w, guest, layout_of(w, "diary"), NULL) : tw_error_status(w);
    return status == TW_OK ? tw_ref_push(tw_ref_to(w, "diary.words"), guest, &word) : status;
}

tw_status town_call(tw_world *w, int kind, uint64_t dice) {
    tw_table guests = tw_find_table(w, "guests"), lodgers = tw_find_table(w, "lodgers");
    if (kind == 0 || tw_rows(w, guests) < 2) return add_or_write_guests(w, -1, dice);
    int64_t first = (int64_t)(dice % (uint64_t)(tw_rows(w, guests) - 1));
    tw_entity some[] = {entity_at(w, guests, first + 1), entity_at(w, guests, first)};
    tw_entity lodger = tw_rows(w, lodgers) ? entity_at(w, lodgers, 0) : some[0];
    const int16_t steps[] = {(int16_t)dice, 7};
    switch (kind) {
    case 1: return add_or_write_guests(w, first, dice);
    case 2: return tw_ref_push(tw_ref_to(w, "trip.mates"), some[0], &lodger);
    case 3:
        return tw_ref_splice(tw_ref_to(w, "trip.steps"), lodger, 0, dice % 2 ? 0 : TW_LIST_END, NULL, 2, steps,
                             sizeof *steps);
    case 4: return write_diary(w, some[0], dice);
    case 5: return tw_ref_insert(tw_ref_to(w, "queue.who"), TW_NULL, 0, &lodger);
    case 6: return tw_move_many(w, 1 + (int64_t)(dice % 2), some, lodgers);
    case 7: return tw_move(w, lodger, dice % 2 ? guests : tw_find_table(w, "ghosts"));
    case 8: return tw_clone(w, some[0], NULL);
    default: return tw_clear(w, tw_rows(w, lodgers) && dice % 2 ? lodgers : tw_find_table(w, "ghosts"));
    }
}

void meddle(tw_world *w, uint64_t seed) {
    uint64_t tick = (uint64_t)tw_tick(w);
    for (uint32_t i = tw_random_below(seed, tick, 0, 6); i > 0; i--) {
        int kind = (int)tw_random_below(seed, tick, 2 * i, HOST_CALL_KINDS);
        expect_ok(w, host_call(w, kind, tw_random_u64(seed, tick, 2 * i + 1)));
    }
    for (uint32_t i = 0; tw_find_table(w, "guests").id && i < 3; i++) {
        int kind = (int)tw_random_below(seed, tick, 100 + i, TOWN_CALL_KINDS);
        expect_ok(w, town_call(w, kind, tw_random_u64(seed, tick, 200 + i)));
    }
}

void play_until(tw_world *w, int64_t tick, uint64_t seed, uint64_t *hashes) {
    while (tw_tick(w) < tick) {
        meddle(w, seed);
        expect_ok(w, tw_step(w, 1));
        if (hashes) hashes[tw_tick(w)] = tw_hash(w);
    }
}
