#include "rules.h"

#define SHIP_SPEED 260.0f
#define BULLET_SPEED 700.0f
#define RELOAD_TICKS 7

static Point towards(float dx, float dy, float speed) {
    float length = sqrtf(dx * dx + dy * dy);
    return length > 0 ? (Point){dx / length * speed, dy / length * speed} : (Point){0, 0};
}

static void place(tw_batch *row, Point pos) {
    *tw_write_f32(row, "pos.x") = pos.x;
    *tw_write_f32(row, "pos.y") = pos.y;
}

static float inside(float speed, float at, float size) {
    return (speed < 0 && at < BODY_RADIUS) || (speed > 0 && at > size - BODY_RADIUS) ? 0 : speed;
}

static void pilot(tw_batch *b) {
    Point pos = {*tw_read_f32(b, "pos.x"), *tw_read_f32(b, "pos.y")};
    Point vel = towards(*tw_read_f32(b, "input.move_x"), *tw_read_f32(b, "input.move_y"), SHIP_SPEED);
    *tw_write_f32(b, "vel.x") = inside(vel.x, pos.x, ARENA_WIDTH);
    *tw_write_f32(b, "vel.y") = inside(vel.y, pos.y, ARENA_HEIGHT);

    int64_t *ready_at = tw_write_i64(b, "gun.ready_at");
    if (!*tw_read_bool(b, "input.fire") || b->tick < *ready_at) return;
    *ready_at = b->tick + RELOAD_TICKS;
    Point shot = towards(*tw_read_f32(b, "input.aim_x") - pos.x, *tw_read_f32(b, "input.aim_y") - pos.y, BULLET_SPEED);
    tw_batch *bullet = tw_batch_spawn(b, "bullets");
    place(bullet, pos);
    *tw_write_f32(bullet, "vel.x") = shot.x;
    *tw_write_f32(bullet, "vel.y") = shot.y;
}

/* Packs come in from outside the arena, and grow as the game goes on. */
static void invade(tw_batch *b) {
    int64_t count = 3 + b->tick / 400;
    float sine, cosine;
    tw_sincos_f32(tw_random_f32(b->random, 0, 0) * (float)(2 * TW_PI), &sine, &cosine);
    tw_batch *pack = tw_batch_spawn_many(b, "enemies", count);
    float *x = tw_write_f32(pack, "pos.x"), *y = tw_write_f32(pack, "pos.y");
    for (int64_t i = 0; i < pack->count; i++) {
        x[i] = ARENA_WIDTH * (0.5f + 0.72f * cosine) + 160 * (tw_random_f32(b->random, (uint64_t)i, 1) - 0.5f);
        y[i] = ARENA_HEIGHT * (0.5f + 0.72f * sine) + 160 * (tw_random_f32(b->random, (uint64_t)i, 2) - 0.5f);
    }
}

/* Each enemy turns towards the ship, and away from a neighbour that is too close. */
static void chase(tw_batch *b) {
    if (!tw_batch_rows(b, "ship")) return;
    Point ship = {*tw_lookup_f32(b, "ship:pos.x"), *tw_lookup_f32(b, "ship:pos.y")};
    tw_neighbours near = tw_within(b, "swarm", 2.5f * BODY_RADIUS, TW_PROBES(.skip_self = true));
    const float *x = tw_read_f32(b, "pos.x"), *y = tw_read_f32(b, "pos.y");
    float *vx = tw_write_f32(b, "vel.x"), *vy = tw_write_f32(b, "vel.y");
    for (int64_t i = 0; i < b->count; i++) {
        Point wanted = towards(ship.x - x[i], ship.y - y[i], 110);
        for (int64_t k = near.start[i]; k < near.start[i + 1]; k++) {
            Point away = towards(-near.dx[k], -near.dy[k], 120);
            wanted = (Point){wanted.x + away.x, wanted.y + away.y};
        }
        vx[i] += (wanted.x - vx[i]) * 0.06f;
        vy[i] += (wanted.y - vy[i]) * 0.06f;
    }
}

static void motion(tw_batch *b) {
    float *x = tw_write_f32(b, "pos.x"), *y = tw_write_f32(b, "pos.y");
    const float *vx = tw_read_f32(b, "vel.x"), *vy = tw_read_f32(b, "vel.y");
    TW_FOR_ROWS (i, b->count) {
        x[i] += vx[i] * b->dt;
        y[i] += vy[i] * b->dt;
    }
}

/* ---- Three systems deal damage. None owns health: each adds to `damage.taken`, which `wound` then applies. ---- */

static void shoot(tw_batch *b) {
    tw_nearest_rows hit = tw_nearest(b, "swarm", BODY_RADIUS + 4, NULL);
    for (int64_t i = 0; i < b->count; i++) {
        if (hit.row[i] == TW_NO_ROW) continue;
        tw_add_i32(b, "damage.taken", tw_entity_at(b, "enemies", hit.row[i]), BULLET_DAMAGE);
        tw_batch_destroy(b, tw_entities(b)[i]);
    }
}

static void scorch(tw_batch *b) {
    tw_neighbours near = tw_within(b, "swarm", BLAST_RADIUS, NULL);
    for (int64_t i = 0; i < b->count; i++)
        for (int64_t k = near.start[i]; k < near.start[i + 1]; k++)
            tw_add_i32(b, "damage.taken", tw_entity_at(b, "enemies", near.row[k]), BLAST_DAMAGE);
}

static void ram(tw_batch *b) {
    tw_neighbours near = tw_within(b, "swarm", 2 * BODY_RADIUS, NULL);
    for (int64_t i = 0; i < b->count; i++)
        for (int64_t k = near.start[i]; k < near.start[i + 1]; k++) {
            tw_add_i32(b, "damage.taken", tw_entity_at(b, "enemies", near.row[k]), RAM_DAMAGE);
            tw_add_i32(b, "damage.taken", tw_entities(b)[i], 1);
        }
}

/* What dies leaves a blast, which may kill its neighbours in turn. */
static void wound(tw_batch *b) {
    int32_t *health = tw_write_i32(b, "health.left");
    const int32_t *taken = tw_read_i32(b, "damage.taken"), *bounty = tw_read_i32(b, "health.bounty");
    const float *x = tw_read_f32(b, "pos.x"), *y = tw_read_f32(b, "pos.y");
    for (int64_t i = 0; i < b->count; i++) {
        if ((health[i] -= taken[i]) > 0) continue;
        tw_batch_destroy(b, tw_entities(b)[i]);
        tw_add_i32(b, "score.points", TW_NULL, bounty[i]);
        place(tw_batch_spawn(b, "blasts"), (Point){x[i], y[i]});
    }
}

static void age(tw_batch *b) {
    int32_t *ticks = tw_write_i32(b, "age.ticks"), limit = *(const int32_t *)b->context;
    for (int64_t i = 0; i < b->count; i++)
        if (++ticks[i] >= limit) tw_batch_destroy(b, tw_entities(b)[i]);
}

static void define_systems(tw_world *w) {
    static int32_t bullet_ticks = 100, blast_ticks = BLAST_TICKS;
    TW_SYSTEM(w, .name = "pilot", .run = pilot, .reads = "pos input", .writes = "vel gun", .spawns = "bullets");
    TW_SYSTEM(w, .name = "invade", .run = invade, .kind = TW_TABLE_SYSTEM, .spawns = "enemies", .every = 70);
    TW_SYSTEM(w, .name = "chase", .run = chase, .tables = "enemies", .reads = "pos swarm", .looks_up = "ship:pos",
              .writes = "vel");
    TW_SYSTEM(w, .name = "motion", .run = motion, .reads = "vel", .writes = "pos");
    TW_SYSTEM(w, .name = "shoot", .run = shoot, .tables = "bullets", .reads = "pos swarm", .adds = "damage.taken",
              .destroys = "bullets");
    TW_SYSTEM(w, .name = "scorch", .run = scorch, .tables = "blasts", .reads = "pos swarm", .adds = "damage.taken");
    TW_SYSTEM(w, .name = "ram", .run = ram, .tables = "ship", .reads = "pos swarm", .adds = "damage.taken");
    TW_SYSTEM(w, .name = "wound", .run = wound, .reads = "pos damage", .writes = "health", .adds = "score.points",
              .spawns = "blasts", .destroys = "ship enemies");
    TW_SYSTEM(w, .name = "fall", .run = age, .context = &bullet_ticks, .tables = "bullets", .writes = "age",
              .destroys = "bullets");
    TW_SYSTEM(w, .name = "fade", .run = age, .context = &blast_ticks, .tables = "blasts", .writes = "age",
              .destroys = "blasts");
}

tw_status game_open(Game *game, uint64_t seed) {
    tw_world *w = TW_WORLD(.seed = seed, .hz = TICKS_A_SECOND);
    *game = (Game){.w = w};
    game->input = tw_resource(w, "input", "move_x:f32 move_y:f32 aim_x:f32 aim_y:f32 fire:bool");
    game->score = tw_resource(w, "score", "points:i32");
    game->pos = tw_component(w, "pos", "x:f32 y:f32");
    tw_component(w, "vel", "x:f32 y:f32");
    tw_component(w, "health", "left:i32=30 bounty:i32=10");
    tw_component(w, "damage", "taken:i32@reset");
    tw_component(w, "gun", "ready_at:i64");
    tw_component(w, "age", "ticks:i32");
    game->health = TW_LAYOUT(w, .fields = "health.left");

    /* One row at most, so `pilot` needs no loop. */
    tw_table ship =
        TW_TABLE(w, .name = "ship", .components = "pos vel health damage gun", .capacity = 1, .when_full = TW_REFUSE);
    game->enemies = TW_TABLE(w, .name = "enemies", .components = "pos vel health damage");
    TW_TABLE(w, .name = "bullets", .components = "pos vel age");
    TW_TABLE(w, .name = "blasts", .components = "pos age");
    TW_GRID(w, .name = "swarm", .table = "enemies");
    define_systems(w);

    struct {
        Point pos;
        int32_t health, bounty;
    } start = {{ARENA_WIDTH / 2.0f, ARENA_HEIGHT / 2.0f}, SHIP_HEALTH, 0};
    tw_layout start_layout = TW_LAYOUT(w, .fields = "pos health");
    bool failed = tw_build(w) || tw_spawn(w, ship, start_layout, &start, &game->ship) ||
                  tw_snapshot_take(w, &game->start) || tw_keep_ticks(w, REWIND_TICKS);
    return failed ? tw_error_status(w) : TW_OK;
}

tw_status game_step(Game *game, Input input) {
    tw_status status = tw_set_resource(game->w, game->input, &input);
    return status ? status : tw_step(game->w, 1);
}

tw_status game_rewind(Game *game) {
    int64_t tick = tw_tick(game->w);
    return tick > tw_oldest_tick(game->w) ? tw_rollback(game->w, tick - 1) : TW_OK;
}

int32_t game_score(Game *game) {
    int32_t points = 0;
    tw_get_resource(game->w, game->score, &points);
    return points;
}

int32_t game_health(Game *game) {
    int32_t left = 0;
    if (tw_alive(game->w, game->ship)) tw_get(game->w, game->ship, game->health, &left);
    return left;
}

static void find_nearest(tw_batch *b) {
    tw_nearest_rows found = tw_nearest(b, "swarm", INFINITY, NULL);
    if (found.count) *(tw_entity *)b->context = tw_entity_at(b, "enemies", found.row[0]);
}

tw_entity game_nearest_enemy(Game *game) {
    tw_entity nearest = TW_NULL;
    TW_QUERY(game->w, .tables = "ship", .run = find_nearest, .context = &nearest);
    return nearest;
}
