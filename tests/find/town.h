/* A small world with every kind of field, for the tests and the fuzzer of conditions. */
#ifndef TESTS_FIND_TOWN_H
#define TESTS_FIND_TOWN_H

#include <tickwork/tickwork.h>

#include <math.h>

#define PEOPLE 12

static void put_field(tw_world *w, tw_entity entity, const char *field, const void *value, size_t size) {
    tw_ref_write(tw_ref_to(w, field), 1, &entity, value, size, false);
}

/* Person i is 10 * i years old. The even ones are hungry, each third has a shield, and i % 4 things are in the bag. The
 * target is null for 0, dead for 1, a pile of wood for 2 and 3, and otherwise the person before. */
static tw_status build_town(tw_world *w, tw_entity *people) {
    tw_define_members(w, "goods", 2, (const char *const[]){"wood", "Iron Ore"});
    tw_component(w, "life", "age:u8 stage:enum(young,old,null) name:symbol weight:f32 awake:bool");
    tw_component(w, "wide", "id:u64 debt:i64 share:f64 pair:i16[2]");
    tw_component(w, "job", "target:entity");
    tw_component(w, "bag", "items:member(goods)[] friends:entity[]");
    tw_component(w, "pile", "kind:member(goods) mood:enum(calm,angry)");
    tw_layout shield = tw_component(w, "shield", "power:i32=7"), hungry = tw_component(w, "hungry", NULL);
    tw_component(w, "still", NULL);
    tw_resource(w, "law", "adult:u8=18 banned:u8[]");
    tw_table table = TW_TABLE(w, .name = "people", .components = "life wide job bag", .optional = "shield hungry");
    tw_table piles = TW_TABLE(w, .name = "piles", .components = "pile still");
    TW_OBSERVER(w, .name = "gone", .table = "piles", .event = TW_DIED, .copy = "pile", .keep = TW_KEEP_ALL);

    tw_entity wood[2] = {{0}};
    const tw_symbol goods[] = {tw_symbol_of("Iron Ore"), tw_symbol_of("wood"), tw_symbol_of("wood")};
    if (tw_spawn_many(w, piles, 2, TW_NO_LAYOUT, NULL, wood) != TW_OK) return tw_error_status(w);
    if (tw_spawn_many(w, table, PEOPLE, TW_NO_LAYOUT, NULL, people) != TW_OK) return tw_error_status(w);
    put_field(w, wood[1], "pile.kind", &goods[1], 8);
    for (int i = 0; i < PEOPLE; i++) {
        const tw_entity e = people[i], target = i == 0 ? TW_NULL : i < 4 ? wood[i > 1] : people[i - 1];
        const tw_symbol name = tw_intern(w, i == 5 ? "Zoë O'Hara" : "Bob");
        put_field(w, e, "life.age", &(uint8_t){(uint8_t)(10 * i)}, 1);
        put_field(w, e, "life.stage", &(uint8_t){(uint8_t)(i / 5)}, 1);
        put_field(w, e, "life.name", &name, 8);
        put_field(w, e, "life.weight", &(float){i ? (float)(i / 10.0) : NAN}, 4);
        put_field(w, e, "wide.id", &(uint64_t){UINT64_MAX - (uint64_t)i}, 8);
        put_field(w, e, "wide.debt", &(int64_t){i ? ((int64_t)1 << 53) + i - 1 : INT64_MIN}, 8);
        put_field(w, e, "wide.pair", (int16_t[]){(int16_t)i, (int16_t)-i}, 4);
        put_field(w, e, "job.target", &target, 8);
        if (i % 2 == 0) tw_attach(w, e, hungry, NULL);
        if (i % 3 == 0) tw_attach(w, e, shield, NULL);
        tw_ref_assign(tw_ref_to(w, "bag.items"), e, i % 4, goods);
        if (i > 8) tw_ref_push(tw_ref_to(w, "bag.friends"), e, &people[i == 9 ? 9 : i - 8]);
    }
    tw_ref_push(tw_ref_to(w, "law.banned"), TW_NULL, &(uint8_t){30});
    tw_destroy(w, wood[0]);
    return tw_error_status(w);
}

#endif
