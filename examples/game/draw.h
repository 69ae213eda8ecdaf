/* Drawing the world, which only reads it. */
#ifndef GAME_DRAW_H
#define GAME_DRAW_H

#include "rules.h"

#include <SDL.h>

typedef struct View {
    SDL_Renderer *renderer;
    float ahead; /* seconds since the last tick: what moves is drawn that much further on */
    tw_entity target;
    bool rewinding;
} View;

tw_status draw_game(Game *game, View *view);

#endif
