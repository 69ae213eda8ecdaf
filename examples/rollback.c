/* Two peers play one game over a network that delays and reorders their input. Neither waits: each guesses that the
 * other did nothing, and rolls back when it learns better. Exits with 0 if both end as a game without delays does. */
#include <tickwork/tickwork.h>

#include <inttypes.h>
#include <stdio.h>

enum { PLAYERS = 2, TICKS = 300, MOST_DELAY = 8 };

typedef struct Input {
    float thrust;
    bool fire;
} Input;

typedef struct Body {
    float x, speed;
} Body;

typedef struct Peer {
    tw_world *w;
    tw_layout body;
    tw_table shots;
    tw_entity ships[PLAYERS];     /* older than any tick that is kept, so they need no weak references */
    Input inputs[TICKS][PLAYERS]; /* zero until it is known */
    int rollbacks;
} Peer;

static void motion(tw_batch *b) {
    float *restrict x = tw_write_f32(b, "body.x");
    const float *restrict speed = tw_read_f32(b, "body.speed");
    for (int64_t i = 0; i < b->count; i++) x[i] += speed[i] * b->dt;
}

static void join(Peer *p) {
    p->w = TW_WORLD(.hz = 60);
    p->body = tw_component(p->w, "body", "x:f32 speed:f32");
    tw_table ships = TW_TABLE(p->w, .name = "ships", .components = "body");
    p->shots = TW_TABLE(p->w, .name = "shots", .components = "body", .capacity = 20, .when_full = TW_EVICT,
                        .evict_by = "body.x");
    TW_SYSTEM(p->w, .name = "motion", .writes = "body.x", .reads = "body.speed", .run = motion);
    tw_spawn_many(p->w, ships, PLAYERS, TW_NO_LAYOUT, NULL, p->ships);
    tw_keep_ticks(p->w, MOST_DELAY);
}

/* One tick, with the best input that the peer has for it. */
static tw_status play(Peer *p) {
    for (int player = 0; player < PLAYERS; player++) {
        Input input = p->inputs[tw_tick(p->w)][player];
        Body ship = {0};
        tw_get(p->w, p->ships[player], p->body, &ship);
        ship.speed += input.thrust;
        tw_set(p->w, p->ships[player], p->body, &ship);
        if (input.fire) tw_spawn(p->w, p->shots, p->body, &(Body){ship.x, ship.speed + 50}, NULL);
    }
    return tw_step(p->w, 1);
}

/* Goes back to the earliest tick that was guessed wrong, if any was, and then plays up to `now`. */
static void catch_up(Peer *p, int64_t wrong, int64_t now) {
    if (wrong < tw_tick(p->w) && tw_rollback(p->w, wrong) == TW_OK) p->rollbacks++;
    while (tw_tick(p->w) < now)
        if (play(p) != TW_OK) return;
}

/* Stand-ins for the players and for the network. */
static float chance(const char *what, int player, int64_t tick) {
    return tw_random_f32(tw_random_stream(1, tick, what), (uint64_t)player, 0);
}

static Input pressed(int player, int64_t tick) {
    return (Input){.thrust = chance("steers", player, tick) < 0.3f ? chance("thrust", player, tick) - 0.5f : 0,
                   .fire = chance("fires", player, tick) < 0.1f};
}

static int64_t arrival(int player, int64_t tick) {
    return tick + 1 + (int64_t)(chance("delay", player, tick) * MOST_DELAY);
}

static void frame(Peer *p, int me, int64_t now) {
    int other = 1 - me;
    int64_t wrong = now;
    if (now < TICKS) p->inputs[now][me] = pressed(me, now);
    for (int64_t sent = now > MOST_DELAY ? now - MOST_DELAY : 0; sent < now && sent < TICKS; sent++) {
        if (arrival(other, sent) != now) continue;
        Input input = p->inputs[sent][other] = pressed(other, sent);
        if ((input.thrust != 0 || input.fire) && sent < wrong) wrong = sent;
    }
    catch_up(p, wrong, now < TICKS ? now + 1 : TICKS);
}

int main(void) {
    static Peer peers[PLAYERS], undelayed;
    join(&undelayed);
    for (int64_t tick = 0; tick < TICKS; tick++)
        for (int player = 0; player < PLAYERS; player++) undelayed.inputs[tick][player] = pressed(player, tick);
    catch_up(&undelayed, 0, TICKS);
    printf("without delays: hash %016" PRIx64 "\n", tw_hash(undelayed.w));

    for (int me = 0; me < PLAYERS; me++) join(&peers[me]);
    for (int64_t now = 0; now < TICKS + MOST_DELAY; now++)
        for (int me = 0; me < PLAYERS; me++) frame(&peers[me], me, now);

    int agree = 0;
    for (Peer *p = peers; p < peers + PLAYERS; p++) {
        printf("peer %d:         hash %016" PRIx64 " after %d rollbacks\n", (int)(p - peers), tw_hash(p->w),
               p->rollbacks);
        tw_difference found = {.size = sizeof found};
        if (tw_error_status(p->w) != TW_OK) puts(tw_error(p->w));
        else if (tw_diff(p->w, undelayed.w, &found) != TW_OK) puts(found.text);
        else agree += p->rollbacks > 0;
        tw_world_free(p->w);
    }
    tw_world_free(undelayed.w);
    return agree == PLAYERS ? 0 : 1;
}
