/* Looks: how the inspector's map draws a table. docs/tools/map.md shows them.
 *
 *     TW_LOOK(w, .table = "wolves", .shape = "wolf", .colour = "black");
 *
 * A look is no part of the state, so it changes no hash. It is a note (see file.h), so it goes into every file. */
#ifndef TICKWORK_LOOKS_H
#define TICKWORK_LOOKS_H

#include "world.h"

#define TW_MAX_LOOK_COLOURS 12

TW_BEGIN_C

/* The map chooses whatever is left out. */
typedef struct tw_look_desc {
    size_t size;
    const char *table;
    const char *shape; /* circle, square, triangle, arrow, person, house, sheep or wolf */
    /* A name such as "red", or "#d73229". With `by` it is several, with spaces between: for an enum's names or for
     * false and true in order, from the lowest number to the highest, or each for a value, as in "1=red 2=green". */
    const char *colour;
    const char *by; /* a column that chooses each row's colour, or a condition such as "life.energy > 5" */
    double width;   /* of the shape, in the units of its position */
} tw_look_desc;

/* Gives a table its look, in place of any that it had. The texts are copied. Failures are set-up errors. */
TW_API tw_status tw_define_look(tw_world *w, const tw_look_desc *desc);
#define TW_LOOK(w, ...) tw_define_look(w, TW_DESC(tw_look_desc, __VA_ARGS__))

TW_END_C
#endif
