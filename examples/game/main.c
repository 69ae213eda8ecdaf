/* The window, the keys, and a loop that runs whole ticks however long a frame takes. */
#include "draw.h"

#include <stdio.h>

#define TICK_SECONDS (1.0 / TICKS_A_SECOND)
#define LONGEST_FRAME 0.25 /* after a stall the game slows down, and does not race to catch up */

typedef struct Player {
    Game game;
    tw_weak target; /* kept outside the world, so it has to be weak: a rewind may give its handle to another enemy */
    bool quit;
} Player;

static tw_entity lock_on(Player *p) {
    tw_world *w = p->game.w;
    if (tw_is_null(tw_weak_get(w, p->target))) {
        tw_entity nearest = game_nearest_enemy(&p->game);
        tw_weak_free(w, p->target);
        p->target = tw_is_null(nearest) ? (tw_weak){0} : tw_weak_new(w, nearest);
    }
    return tw_weak_get(w, p->target);
}

static Input read_input(Player *p, const Uint8 *keys) {
    Input input = {.move = {(float)(keys[SDL_SCANCODE_RIGHT] - keys[SDL_SCANCODE_LEFT]),
                            (float)(keys[SDL_SCANCODE_DOWN] - keys[SDL_SCANCODE_UP])},
                   .aim = {ARENA_WIDTH / 2.0f, -ARENA_HEIGHT},
                   .fire = keys[SDL_SCANCODE_SPACE]};
    tw_entity target = lock_on(p);
    if (!tw_is_null(target)) tw_get(p->game.w, target, p->game.pos, &input.aim);
    return input;
}

static tw_status handle_events(Player *p) {
    for (SDL_Event event; SDL_PollEvent(&event);) {
        SDL_Scancode key = event.type == SDL_KEYDOWN ? event.key.keysym.scancode : SDL_SCANCODE_UNKNOWN;
        p->quit |= event.type == SDL_QUIT || key == SDL_SCANCODE_ESCAPE;
        if (key == SDL_SCANCODE_TAB) tw_weak_free(p->game.w, p->target);
        if (key == SDL_SCANCODE_RETURN && !game_health(&p->game)) return tw_restore(p->game.w, p->game.start);
    }
    return TW_OK;
}

static void show_title(SDL_Window *window, Game *game) {
    char title[160];
    const char *help = game_health(game) ? "arrows move, Space fires, Tab picks the nearest, R rewinds"
                                         : "destroyed: hold R to rewind, or Enter to play again";
    snprintf(title, sizeof title, "Arena | %d s | score %d | %s", (int)(tw_tick(game->w) / TICKS_A_SECOND),
             (int)game_score(game), help);
    if (strcmp(title, SDL_GetWindowTitle(window)) != 0) SDL_SetWindowTitle(window, title);
}

static tw_status play(Player *p, SDL_Window *window, SDL_Renderer *renderer) {
    const Uint8 *keys = SDL_GetKeyboardState(NULL);
    tw_status status = TW_OK;
    double owed = 0;
    for (int64_t last = tw_now_ns(); !p->quit && status == TW_OK; SDL_Delay(1)) {
        int64_t now = tw_now_ns();
        owed += fmin((double)(now - last) * 1e-9, LONGEST_FRAME);
        last = now;
        status = handle_events(p);
        bool rewinding = keys[SDL_SCANCODE_R];
        while (owed >= TICK_SECONDS && status == TW_OK) {
            owed -= TICK_SECONDS;
            if (rewinding) status = game_rewind(&p->game);
            else if (game_health(&p->game)) status = game_step(&p->game, read_input(p, keys));
        }
        bool moving = !rewinding && game_health(&p->game);
        View view = {renderer, moving ? (float)owed : 0, tw_weak_get(p->game.w, p->target), rewinding};
        if (status == TW_OK) status = draw_game(&p->game, &view);
        show_title(window, &p->game);
    }
    return status;
}

int main(int argc, char **argv) {
    if (argc > 2 || (argc == 2 && argv[1][0] == '-')) {
        fputs(
            "usage: arena [SEED]\nThe arrows move, Space fires, Tab marks, R rewinds, Enter plays again, Esc quits.\n",
            stderr);
        return 2;
    }
    SDL_Window *window = NULL;
    SDL_Renderer *renderer = NULL;
    SDL_SetHint(SDL_HINT_RENDER_VSYNC, "1");
    if (SDL_Init(SDL_INIT_VIDEO) ||
        SDL_CreateWindowAndRenderer(ARENA_WIDTH, ARENA_HEIGHT, SDL_WINDOW_RESIZABLE, &window, &renderer)) {
        fprintf(stderr, "cannot open a window: %s\n", SDL_GetError());
        return 1;
    }
    SDL_RenderSetLogicalSize(renderer, ARENA_WIDTH, ARENA_HEIGHT);

    Player player = {0};
    uint64_t seed = argc > 1 ? tw_symbol_of(argv[1]).id : (uint64_t)tw_now_ns();
    bool failed = game_open(&player.game, seed) || play(&player, window, renderer);
    if (failed) fprintf(stderr, "%s\n", tw_error(player.game.w));
    tw_world_free(player.game.w);
    SDL_DestroyRenderer(renderer);
    SDL_DestroyWindow(window);
    SDL_Quit();
    return failed;
}
