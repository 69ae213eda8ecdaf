#include "draw.h"

static const SDL_Color NIGHT = {13, 17, 23, 255}, PAST = {16, 26, 52, 255}, MINT = {110, 211, 180, 255},
                       ROSE = {240, 90, 120, 255}, GOLD = {255, 214, 110, 255}, BLUE = {120, 170, 255, 255},
                       WHITE = {255, 255, 255, 255};

static SDL_Color faded(SDL_Color colour, float share) {
    colour.a = (Uint8)(255 * share);
    return colour;
}

static void box(const View *view, SDL_FRect rectangle, SDL_Color colour) {
    SDL_SetRenderDrawColor(view->renderer, colour.r, colour.g, colour.b, colour.a);
    SDL_RenderFillRectF(view->renderer, &rectangle);
}

/* Triangles from the centre to each edge of an outline. */
static void fan(const View *view, Point centre, int count, const Point *outline, SDL_Color colour, SDL_Color rim) {
    for (int i = 0; i < count; i++) {
        Point a = outline[i], b = outline[(i + 1) % count];
        SDL_Vertex corners[] = {{.position = {centre.x, centre.y}, .color = colour},
                                {.position = {centre.x + a.x, centre.y + a.y}, .color = rim},
                                {.position = {centre.x + b.x, centre.y + b.y}, .color = rim}};
        SDL_RenderGeometry(view->renderer, NULL, corners, 3, NULL, 0);
    }
}

static void disc(const View *view, Point centre, float radius, SDL_Color colour, SDL_Color rim) {
    enum { SIDES = 28 };
    Point outline[SIDES];
    for (int i = 0; i < SIDES; i++) {
        float angle = (float)(2 * TW_PI) * (float)i / SIDES;
        outline[i] = (Point){radius * cosf(angle), radius * sinf(angle)};
    }
    fan(view, centre, SIDES, outline, colour, rim);
}

static void dart(const View *view, Point centre, Point heading, float length, float width, SDL_Color colour) {
    float angle = atan2f(heading.y, heading.x), c = cosf(angle), s = sinf(angle);
    Point outline[] = {{length, 0}, {-length, width}, {-length / 2, 0}, {-length, -width}};
    for (Point *p = outline; p < outline + 4; p++) *p = (Point){p->x * c - p->y * s, p->x * s + p->y * c};
    fan(view, centre, 4, outline, colour, colour);
}

static Point velocity(tw_batch *b, int64_t i) {
    return (Point){tw_read_f32(b, "vel.x")[i], tw_read_f32(b, "vel.y")[i]};
}

static Point position(tw_batch *b, int64_t i) {
    float ahead = ((const View *)b->context)->ahead;
    Point vel = velocity(b, i);
    return (Point){tw_read_f32(b, "pos.x")[i] + vel.x * ahead, tw_read_f32(b, "pos.y")[i] + vel.y * ahead};
}

static void draw_blasts(tw_batch *b) {
    const float *x = tw_read_f32(b, "pos.x"), *y = tw_read_f32(b, "pos.y");
    for (int64_t i = 0; i < b->count; i++) {
        float done = (float)tw_read_i32(b, "age.ticks")[i] / BLAST_TICKS;
        disc(b->context, (Point){x[i], y[i]}, BLAST_RADIUS * sqrtf(done), faded(ROSE, 0),
             faded(GOLD, 0.7f * (1 - done)));
    }
}

static void draw_bullets(tw_batch *b) {
    for (int64_t i = 0; i < b->count; i++) dart(b->context, position(b, i), velocity(b, i), 9, 3, GOLD);
}

static void draw_enemies(tw_batch *b) {
    const View *view = b->context;
    for (int64_t i = 0; i < b->count; i++) {
        float health = (float)tw_read_i32(b, "health.left")[i] / ENEMY_HEALTH;
        SDL_Color colour = tw_read_i32(b, "damage.taken")[i] ? WHITE : faded(ROSE, 0.4f + 0.6f * health);
        if (tw_same(tw_entities(b)[i], view->target))
            disc(view, position(b, i), 2 * BODY_RADIUS, faded(MINT, 0), faded(MINT, 0.35f));
        dart(view, position(b, i), velocity(b, i), BODY_RADIUS, BODY_RADIUS * 0.8f, colour);
    }
}

static void draw_ship(tw_batch *b) {
    Point pos = position(b, 0);
    Point aim = {*tw_read_f32(b, "input.aim_x") - pos.x, *tw_read_f32(b, "input.aim_y") - pos.y};
    disc(b->context, pos, 4 * BODY_RADIUS, faded(MINT, 0.25f), faded(MINT, 0));
    dart(b->context, pos, aim, BODY_RADIUS * 1.2f, BODY_RADIUS, *tw_read_i32(b, "damage.taken") ? WHITE : MINT);
}

/* Digits of 3 by 5 dots, an octal digit for each row, ending at `right`. */
static void draw_number(const View *view, int32_t number, float right, float top) {
    static const int digits[] = {075557, 026227, 071747, 071717, 055711, 074717, 074757, 071111, 075757, 075717};
    do {
        right -= 20;
        for (int row = 0; row < 5; row++)
            for (int column = 0; column < 3; column++)
                if (digits[number % 10] >> (14 - 3 * row - column) & 1)
                    box(view, (SDL_FRect){right + 5.0f * (float)column, top + 5.0f * (float)row, 5, 5}, WHITE);
    } while (number /= 10);
}

static void draw_bar(const View *view, float top, float share, SDL_Color colour) {
    box(view, (SDL_FRect){20, top, 220, 8}, faded(colour, 0.2f));
    box(view, (SDL_FRect){20, top, 220 * share, 8}, colour);
}

tw_status draw_game(Game *game, View *view) {
    static const struct {
        const char *table;
        tw_system_fn *draw;
    } layers[] = {{"blasts", draw_blasts}, {"bullets", draw_bullets}, {"enemies", draw_enemies}, {"ship", draw_ship}};
    SDL_SetRenderDrawBlendMode(view->renderer, SDL_BLENDMODE_BLEND);
    SDL_SetRenderDrawColor(view->renderer, 0, 0, 0, 255);
    SDL_RenderClear(view->renderer);
    box(view, (SDL_FRect){0, 0, ARENA_WIDTH, ARENA_HEIGHT}, view->rewinding ? PAST : NIGHT);
    for (int at = 60; at < ARENA_WIDTH; at += 60) {
        box(view, (SDL_FRect){(float)at, 0, 1, ARENA_HEIGHT}, faded(BLUE, 0.07f));
        box(view, (SDL_FRect){0, (float)at, ARENA_WIDTH, 1}, faded(BLUE, 0.07f));
    }
    for (size_t i = 0; i < SDL_arraysize(layers); i++) {
        tw_status status = TW_QUERY(game->w, .tables = layers[i].table, .run = layers[i].draw, .context = view);
        if (status != TW_OK) return status;
    }
    int32_t health = game_health(game);
    if (!health) box(view, (SDL_FRect){0, 0, ARENA_WIDTH, ARENA_HEIGHT}, faded(ROSE, 0.15f));
    draw_bar(view, 20, (float)health / SHIP_HEALTH, MINT);
    draw_bar(view, 36, (float)(tw_tick(game->w) - tw_oldest_tick(game->w)) / REWIND_TICKS, BLUE);
    draw_number(view, game_score(game), ARENA_WIDTH - 15, 20);
    SDL_RenderPresent(view->renderer);
    return TW_OK;
}
