/* A setting that a sweep varies, and its values. */
#ifndef TICKWORK_CLI_SWEEP_AXIS_H
#define TICKWORK_CLI_SWEEP_AXIS_H

#include "record.h"

typedef struct choice {
    char *assignment; /* KEY=VALUE, as --set takes it */
    char *cell;       /* the value in the CSV */
    uint64_t meaning; /* the same for 1 and 1.0 */
} choice;

typedef struct axis {
    const char *flag; /* that it came from */
    char *key;
    choice *choices;
    int64_t count;
    int64_t stride; /* runs from one choice to the next */
    cell_type type; /* of its cells; 0 while it has none */
} axis;

/* The key of KEY=..., spelt with dots alone: "spawners[1].rate" is "spawners.1.rate". The caller frees it. */
char *tw_cli_key_of(const char *assignment);
/* Whether the second key is the first, or is inside it. */
bool tw_cli_covers(const char *outer, const char *inner);
/* `source` starts the message about a malformed value. */
outcome tw_cli_add_choice(axis *a, const char *value, const char *source);
/* Adds the values of a --vary; `list` is at its equals sign. */
outcome tw_cli_add_choices(axis *a, const char *list);
void tw_cli_free_axis(axis *a);

#endif
