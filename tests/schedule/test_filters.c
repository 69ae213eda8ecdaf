/* Packing: a filtered system gets exactly the matching rows, at every density, width and instruction set. */
#include "configurations.h"
#include "fixture.h"

/* Each page has its own share of shields, in percent; the last page is short. */
static const uint32_t densities[] = {50, 0, 100, 1, 99, 10, 0, 70};
enum { ROWS = LENGTH(densities) * PAGE - 1001 };

static bool is_shielded(int32_t id) { return tw_random_below(1, (uint64_t)id, 0, 100) < densities[id / PAGE]; }
static bool is_hungry(int32_t id) { return id / PAGE != 2 && tw_random_below(1, (uint64_t)id, 1, 4) == 0; }

typedef struct widths {
    uint8_t one;
    uint16_t two;
    uint64_t eight;
    uint8_t odd[3];
    uint32_t twenty[5];
} widths;

typedef struct filter {
    const char *with, *without;
    int shielded, hungry; /* what a matching row has, or -1 for either */
} filter;

static bool matches(const filter *f, int32_t id) {
    return f->shielded != !is_shielded(id) && f->hungry != !is_hungry(id);
}

static void stamp(tw_batch *b) {
    const int32_t *id = tw_read_i32(b, "id.v");
    const bool *hungry = tw_read_bool(b, "hungry");
    uint8_t *one = tw_write_u8(b, "widths.one"), *odd = tw_write_u8(b, "widths.odd");
    uint16_t *two = tw_write_u16(b, "widths.two");
    uint32_t *twenty = tw_write_u32(b, "widths.twenty");
    uint64_t *eight = tw_write_u64(b, "widths.eight");
    require(b, b->count > 0 && b->count <= TW_MAX_BATCH && b->first == id[0]);
    for (int64_t i = 0; i < b->count; i++) {
        require(b, (i == 0 || id[i] > id[i - 1]) && hungry[i] == is_hungry(id[i]));
        require(b, tw_slot_of(tw_entities(b)[i]) == (uint32_t)id[i]);
        one[i] += id[i];
        two[i] += id[i];
        eight[i] += (uint64_t)id[i] << 31;
        odd[3 * i + 2] += id[i];
        twenty[5 * i + 4] += id[i];
    }
}

static tw_table populate(tw_world *w) {
    tw_component(with_components(w), "widths", "one:u8=1 two:u16=1 eight:u64=1 odd:u8[3]=1 twenty:u32[5]=1");
    tw_table units = TW_TABLE(w, .name = "units", .components = "id widths", .optional = "shield hungry");
    spawn_numbered(w, units, ROWS, NULL);
    for (int32_t id = 0; id < ROWS; id++) {
        if (is_shielded(id)) attach_value(w, entity_at(w, units, id), "shield", id);
        if (is_hungry(id)) expect_ok(w, tw_attach(w, entity_at(w, units, id), layout_of(w, "hungry"), NULL));
    }
    return units;
}

static void stamp_matches(tw_world *w, const void *context) {
    const filter *f = context;
    tw_table units = populate(w);
    widths *got = tw_world_alloc(w, ROWS * sizeof *got);
    TW_SYSTEM(w, .name = "stamp", .run = stamp, .reads = "id hungry", .writes = "widths", .with = f->with,
              .without = f->without);
    expect_ok(w, tw_step(w, 2));
    expect_ok(w, tw_copy_out(w, units, 0, ROWS, layout_of(w, "widths"), got));
    for (int32_t id = 0; id < ROWS; id++) {
        uint32_t added = matches(f, id) ? 2 * (uint32_t)id : 0;
        const widths *row = &got[id];
        if (row->one != (uint8_t)(1 + added) || row->two != 1 + added || row->eight != 1 + ((uint64_t)added << 31) ||
            row->odd[0] != 1 || row->odd[2] != row->one || row->twenty[3] != 1 || row->twenty[4] != 1 + added)
            fail_msg("row %d is wrong", id);
    }
}

static void only_matching_rows_are_written(void **state) {
    static const filter filters[] = {
        {NULL, NULL, -1, -1},       {"shield", NULL, 1, -1},       {NULL, "shield", 0, -1},
        {"shield", "hungry", 1, 0}, {"shield hungry", NULL, 1, 1}, {NULL, "shield hungry", 0, 0},
    };
    (void)state;
    for (int i = 0; i < LENGTH(filters); i++) expect_one_hash(stamp_matches, &filters[i]);
}

static void negate_and_thin(tw_batch *b) {
    const int32_t *id = tw_read_i32(b, "id.v");
    int32_t *shield = tw_write_i32(b, "shield.v");
    for (tw_row i = 0; i < b->count; i++) {
        require(b, shield[i] == id[i]);
        shield[i] = -shield[i];
        if (id[i] % 5 == 0) tw_batch_destroy_at(b, 1, &i);
    }
}

static void write_an_optional_field(tw_world *w, const void *context) {
    tw_table units = populate(w);
    int64_t survivors = 0;
    (void)context;
    TW_SYSTEM(w, .name = "s", .run = negate_and_thin, .reads = "id", .writes = "shield", .destroys = "units");
    expect_ok(w, tw_step(w, 1));
    for (int32_t id = 0; id < ROWS; id++) survivors += !is_shielded(id) || id % 5;
    assert_int_equal(tw_rows(w, units), survivors);
    const int32_t *id = column_copy(w, units, "id.v"), *shield = column_copy(w, units, "shield.v");
    for (int64_t row = 0; row < survivors; row++)
        assert_true(is_shielded(id[row]) ? shield[row] == -id[row] && id[row] % 5 : shield[row] == 7);
}

static void an_optional_field_implies_with_and_indices_are_of_the_packed_rows(void **state) {
    (void)state;
    expect_one_hash(write_an_optional_field, NULL);
}

static void a_required_component_selects_whole_tables(tw_world *w) {
    int64_t with = 0, without = 0;
    spawn_numbered(w, TW_TABLE(w, .name = "always", .components = "id hungry"), 1, NULL);
    spawn_numbered(w, TW_TABLE(w, .name = "never", .components = "id"), 10, NULL);
    spawn_numbered(w, define_units(w), 100, NULL);
    TW_SYSTEM(w, .name = "a", .run = count_rows, .reads = "id", .with = "hungry", .context = &with);
    TW_SYSTEM(w, .name = "b", .run = count_rows, .reads = "id", .without = "hungry", .context = &without);
    expect_ok(w, tw_step(w, 1));
    assert_true(with == 1 && without == 110);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_matching_rows_are_written),
        cmocka_unit_test(an_optional_field_implies_with_and_indices_are_of_the_packed_rows),
        WORLD_TEST(a_required_component_selects_whole_tables),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
