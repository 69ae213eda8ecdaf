/* See roster.h. */
#include "roster.h"

#include "expect.h"

enum { DEFAULT_HP = 100 };

void roster_define(tw_world *w) {
    tw_component(w, "id", "v:i32 pal:entity@clear");
    tw_component(w, "hp", "v:i32=100");
    tw_component(w, "shield", "v:i32");
    tw_component(w, "path", "steps:i16[]");
    TW_TABLE(w, .name = "units", .components = "id hp path", .optional = "shield", .sort_by = "id.v", .sort_every = 5);
    TW_TABLE(w, .name = "corpses", .components = "id", .optional = "path shield", .capacity = CORPSE_ROOM,
             .when_full = TW_EVICT, .evict_by = "id.v");
    TW_TABLE(w, .name = "pens", .components = "id", .optional = "shield hp", .capacity = PEN_ROOM,
             .when_full = TW_REFUSE);
}

member *roster_find(roster *r, tw_entity entity) {
    for (int i = 0; i < r->count; i++)
        if (tw_same(r->members[i].entity, entity)) return &r->members[i];
    return NULL;
}

int roster_count(const roster *r, place where) {
    int count = 0;
    for (int i = 0; i < r->count; i++) count += r->members[i].place == where;
    return count;
}

bool roster_admits(const roster *r, place where, int count) {
    return where == UNITS || count <= (where == CORPSES ? CORPSE_ROOM : PEN_ROOM - roster_count(r, PENS));
}

void roster_make_room(roster *r, place where, int count) {
    while (where == CORPSES && roster_count(r, CORPSES) + count > CORPSE_ROOM) {
        member lowest = {.entity = {UINT64_MAX}, .id = INT32_MAX};
        for (const member *it = r->members; it < r->members + r->count; it++)
            if (it->place == CORPSES &&
                (it->id < lowest.id || (it->id == lowest.id && it->entity.bits < lowest.entity.bits)))
                lowest = *it;
        roster_remove(r, lowest.entity);
    }
}

static void fit(member *it) {
    if (it->place == UNITS && !it->has_hp) it->hp = DEFAULT_HP;
    it->has_hp = it->place == UNITS || (it->place == PENS && it->has_hp);
    it->has_path = it->place == UNITS || (it->place == CORPSES && it->has_path);
    if (!it->has_path) it->length = 0;
}

void roster_add(roster *r, member values) {
    assert_true(r->count < ROSTER_ROOM && !roster_find(r, values.entity));
    fit(&values);
    r->members[r->count++] = values;
}

void roster_remove(roster *r, tw_entity entity) {
    member *it = roster_find(r, entity);
    if (!it) return;
    *it = r->members[--r->count];
    for (it = r->members; it < r->members + r->count; it++)
        if (tw_same(it->pal, entity)) it->pal = TW_NULL;
}

void roster_move(roster *r, tw_entity entity, place to) {
    member *it = roster_find(r, entity);
    if (!it) return;
    it->place = to;
    fit(it);
}

void roster_splice(member *it, int at, int removed, int count, const int16_t *elements) {
    int16_t old[LONGEST_PATH];
    int length = it->length;
    memcpy(old, it->path, sizeof old);
    it->length = at;
    for (int i = 0; i < count; i++) it->path[it->length++] = elements[i];
    for (int i = at + removed; i < length; i++) it->path[it->length++] = old[i];
}

static void expect_optional(tw_ref ref, tw_entity entity, bool has, int32_t wanted) {
    int32_t value = 0;
    assert_int_equal(tw_ref_has(ref, entity), has);
    assert_int_equal(tw_ref_get(ref, entity, &value), has ? TW_OK : TW_ERR_ABSENT);
    if (has) assert_int_equal(value, wanted);
}

void roster_expect(const roster *r, tw_world *w) {
    tw_ref id = tw_ref_to(w, "id.v"), pal = tw_ref_to(w, "id.pal"), hp = tw_ref_to(w, "hp");
    tw_ref shield = tw_ref_to(w, "shield"), path = tw_ref_to(w, "path.steps");
    for (place where = 0; where < PLACES; where++)
        assert_int_equal(tw_rows(w, (tw_table){where + 1}), roster_count(r, where));
    for (const member *it = r->members; it < r->members + r->count; it++) {
        tw_row row;
        tw_entity found = TW_NULL;
        int16_t steps[LONGEST_PATH];
        assert_int_equal(tw_current_table(w, it->entity, &row).id, it->place + 1);
        expect_ok(w, tw_copy_entities(w, (tw_table){it->place + 1}, row, 1, &found));
        assert_int_equal(found.bits, it->entity.bits);
        expect_ok(w, tw_ref_get(pal, it->entity, &found));
        assert_int_equal(found.bits, it->pal.bits);
        expect_optional(id, it->entity, true, it->id);
        expect_optional(hp, it->entity, it->has_hp, it->hp);
        expect_optional(shield, it->entity, it->has_shield, it->shield);
        assert_int_equal(tw_ref_length(path, it->entity), it->has_path ? it->length : -1);
        if (!it->length) continue;
        expect_ok(w, tw_ref_elements(path, it->entity, 0, it->length, steps));
        assert_memory_equal(steps, it->path, (size_t)it->length * sizeof *steps);
    }
}
