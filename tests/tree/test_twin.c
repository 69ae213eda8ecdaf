/* Seeded random changes, by the host and by a system, against a slow and obvious twin. */
#include "grove.h"

#include <stdio.h>

#define MOST 160
#define NONE (-1)

static const char *const TABLES[] = {"nodes", "corpses", "crates"};

typedef struct Twin {
    tw_world *w;
    tw_table table, tables[3]; /* the tree's is the first */
    bool moves;
    int place[MOST], bound_for[MOST]; /* among `tables` */
    tw_tree_death on_death;
    uint64_t random;
    tw_entity entity[MOST]; /* stale while not alive */
    bool alive[MOST], newborn[MOST], doomed[MOST];
    int parent[MOST], child_count[MOST], children[MOST][MOST];
    Counts wanted[MOST]; /* of the walks of this tick; size 0 for what they did not see */
    int wrong_statuses, cycles, linked_elsewhere, linked_guests;
} Twin;

static void cut(Twin *t, int node) {
    int parent = t->parent[node], kept = 0;
    if (parent == NONE) return;
    for (int i = 0; i < t->child_count[parent]; i++)
        if (t->children[parent][i] != node) t->children[parent][kept++] = t->children[parent][i];
    t->child_count[parent] = kept;
    t->parent[node] = NONE;
}

static bool is_linked(const Twin *t, int node) { return t->parent[node] != NONE || t->child_count[node]; }
static bool has_row(const Twin *t, int node) { return node != NONE && !t->newborn[node] && !t->place[node]; }

static tw_status membership(const Twin *t, int node, bool by_host) {
    if (node == NONE) return TW_OK;
    if (t->alive[node]) return !t->place[node] || is_linked(t, node) ? TW_OK : TW_ERR_ABSENT;
    return by_host || tw_table_of(t->entity[node]).id == t->table.id ? TW_ERR_STALE : TW_ERR_ABSENT;
}

static tw_status move(Twin *t, int node, int parent, int before, bool by_host) {
    tw_status status = membership(t, node, by_host);
    if (status == TW_OK) status = membership(t, before != NONE ? before : parent, by_host);
    if (status != TW_OK) return status;
    if (before != NONE && (parent = t->parent[before]) == NONE) return TW_ERR_INVALID;
    if (before != NONE ? before == node : parent == t->parent[node]) return TW_OK;
    for (int above = parent; above != NONE; above = t->parent[above])
        if (above == node) return t->cycles++, TW_ERR_INVALID;
    cut(t, node);
    if ((t->parent[node] = parent) == NONE) return TW_OK;
    int *list = t->children[parent], at = t->child_count[parent]++;
    for (bool placed = before == NONE; !placed; at--) placed = (list[at] = list[at - 1]) == before;
    list[at] = node;
    return TW_OK;
}

static void die(Twin *t, int node) {
    cut(t, node);
    t->alive[node] = false;
    while (t->child_count[node]) (t->on_death == TW_TREE_CASCADE ? die : cut)(t, t->children[node][0]);
}

static Counts count_below(Twin *t, int node, int depth) {
    Counts counts = {depth, 1, 1};
    for (int i = 0; i < t->child_count[node]; i++) {
        if (!has_row(t, t->children[node][i])) continue;
        Counts child = count_below(t, t->children[node][i], depth + 1);
        counts.size += child.size;
        counts.print = print_after(counts.print, child.print);
    }
    return t->wanted[node] = counts;
}

/* `b` is NULL for the host. */
static void change(Twin *t, tw_batch *b) {
    int node = (int)draw_below(&t->random, MOST), other = (int)draw_below(&t->random, MOST);
    uint32_t kind = draw_below(&t->random, 40);
    tw_entity e = t->entity[node], target = kind == 3 ? TW_NULL : t->entity[other];
    if (!t->alive[node] && kind >= 10) {
        t->place[node] = t->moves && !b ? other % 3 : 0;
        t->bound_for[node] = NONE;
        if (b) t->entity[node] = *tw_entities(tw_batch_spawn(b, "nodes"));
        else expect_ok(t->w, tw_spawn(t->w, t->tables[t->place[node]], TW_NO_LAYOUT, NULL, &t->entity[node]));
        t->alive[node] = true;
        t->newborn[node] = b;
    } else if (kind < 3 && t->alive[node]) {
        if (b) t->doomed[node] = true;
        else expect_ok(t->w, tw_destroy(t->w, e)), die(t, node);
    } else if (t->moves && kind >= 30 && t->alive[node] && t->bound_for[node] == NONE) {
        int to = other % 2 ? 0 : other % 3;
        if (b) tw_batch_move(b, e, TABLES[t->bound_for[node] = to]);
        else expect_ok(t->w, tw_move(t->w, e, t->tables[t->place[node] = to]));
    } else if (kind >= 4 && kind < 14) {
        tw_status got = b ? tw_batch_move_before(b, SCENE, e, target) : tw_move_before(t->w, SCENE, e, target);
        t->wrong_statuses += got != move(t, node, NONE, other, !b);
    } else {
        tw_status got = b ? tw_batch_set_parent(b, SCENE, e, target) : tw_set_parent(t->w, SCENE, e, target);
        t->wrong_statuses += got != move(t, node, kind == 3 ? NONE : other, NONE, !b);
    }
}

static void change_in_tick(tw_batch *b) {
    Twin *t = b->context;
    for (uint32_t i = draw_below(&t->random, b->tick % 16 ? 6 : 200); i > 0; i--) change(t, b);
    memset(t->wanted, 0, sizeof t->wanted);
    for (int i = 0; i < MOST; i++) {
        if (t->alive[i] && has_row(t, i) && !has_row(t, t->parent[i])) count_below(t, i, 0);
        if (t->doomed[i]) tw_batch_destroy(b, t->entity[i]);
    }
}

static void compare(Twin *t) {
    for (int i = 0; i < MOST; i++) {
        assert_int_equal(tw_alive(t->w, t->entity[i]), t->alive[i]);
        if (!t->alive[i]) continue;
        assert_int_equal(tw_current_table(t->w, t->entity[i], NULL).id, t->tables[t->place[i]].id);
        tw_family family;
        assert_int_equal(tw_get_family(t->w, SCENE, t->entity[i], &family), membership(t, i, true));
        if (t->place[i] && !is_linked(t, i)) continue;
        t->linked_elsewhere += t->place[i] != 0;
        t->linked_guests += is_linked(t, i) && tw_table_of(t->entity[i]).id != t->table.id;
        assert_same(family.parent, t->parent[i] == NONE ? TW_NULL : t->entity[t->parent[i]]);
        tw_entity child = family.first_child;
        for (int k = 0; k < t->child_count[i]; k++, child = family_of(t->w, child).next_sibling)
            assert_same(child, t->entity[t->children[i][k]]);
        assert_true(tw_is_null(child));
        if (t->place[i]) continue;
        Counts counts = counts_of(t->w, t->entity[i]);
        if (t->wanted[i].size) assert_memory_equal(&counts, &t->wanted[i], sizeof counts);
    }
}

static void check_elsewhere(tw_batch *b) {
    const Twin *t = b->context;
    tw_family_rows links = tw_tree_links(b, SCENE);
    for (int i = 0; i < MOST; i++) {
        if (!t->alive[i] || !has_row(t, i)) continue;
        bool told = links.parent_elsewhere && links.parent_elsewhere[tw_row_of(b, "nodes", t->entity[i])];
        require(b, told == (t->parent[i] != NONE && t->place[t->parent[i]]));
    }
}

/* The state comes back as it is: from a snapshot, a file, or a tick that is then abandoned. */
static void go_away_and_return(Twin *t, int way, tw_snapshot **snapshot) {
    tw_world *w = t->w;
    uint64_t hash = tw_hash(w);
    if (way == 0) {
        expect_ok(w, tw_snapshot_take(w, snapshot));
        expect_ok(w, tw_restore(w, *snapshot));
    } else if (way == 1) {
        expect_ok(w, tw_save(w, "tree_twin.save"));
        expect_ok(w, tw_load(w, "tree_twin.save"));
        assert_int_equal(remove("tree_twin.save"), 0);
    } else {
        Twin *before = memcpy(malloc(sizeof *t), t, sizeof *t);
        expect_ok(w, tw_keep_ticks(w, 2));
        for (int i = 0; i < 3; i++) change(t, NULL);
        expect_ok(w, tw_step(w, 1));
        expect_ok(w, tw_rollback(w, tw_tick(w) - 1));
        *t = *before;
        free(before);
    }
    assert_int_equal(tw_hash(w), hash);
}

static void run(uint64_t seed) {
    int64_t sort_every = seed & 2 ? 23 : 0;
    Twin *t = calloc(1, sizeof *t);
    tw_world *w = t->w = TW_WORLD(.threads = seed & 4 ? 2 : 1, .always_split = true, .checked = seed % 8 == 3);
    t->on_death = (tw_tree_death)(seed & 1);
    t->random = seed;
    t->table = define_grove(w, t->on_death, sort_every);
    t->moves = seed >= 8;
    t->tables[0] = t->table;
    for (int i = 1; i < 3; i++) t->tables[i] = TW_TABLE(w, .name = TABLES[i], .components = "local2d");
    TW_SYSTEM(w, .name = "change", .kind = TW_TABLE_SYSTEM, .run = change_in_tick, .context = t, .writes = SCENE,
              .spawns = "nodes", .destroys = "nodes corpses crates", .moves = "nodes corpses crates");
    TW_SYSTEM(w, .name = "elsewhere", .kind = TW_TABLE_SYSTEM, .run = check_elsewhere, .context = t, .tables = "nodes",
              .reads = SCENE);
    define_walks(w, sort_every);
    expect_ok(w, tw_spawn_many(w, t->table, MOST, TW_NO_LAYOUT, NULL, t->entity));
    for (int i = 0; i < MOST; i++) t->parent[i] = t->bound_for[i] = NONE, t->alive[i] = true;
    tw_snapshot *snapshot = NULL;
    for (int tick = 0; tick < 400; tick++) {
        for (uint32_t i = draw_below(&t->random, 5); i > 0; i--) change(t, NULL);
        if (tick % 13 == 6) go_away_and_return(t, tick % 39 / 13 ? 2 : tick % 2, &snapshot);
        expect_ok(w, tw_step(w, 1));
        for (int i = 0; i < MOST; i++) {
            if (t->doomed[i] && t->alive[i]) die(t, i);
            if (t->bound_for[i] != NONE) t->place[i] = t->bound_for[i];
            t->doomed[i] = t->newborn[i] = false;
            t->bound_for[i] = NONE;
        }
        assert_int_equal(t->wrong_statuses, 0);
        compare(t);
    }
    assert_true(t->cycles > 0);
    if (t->moves) assert_true(t->linked_elsewhere > 100 && t->linked_guests > 100);
    tw_snapshot_free(w, snapshot);
    tw_world_free(w);
    free(t);
}

static void random_changes_match_the_twin(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 16; seed++) run(seed);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(random_changes_match_the_twin)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
