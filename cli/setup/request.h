/* What to set up, and how. Its strings and lists stay the caller's. */
#ifndef TICKWORK_CLI_REQUEST_H
#define TICKWORK_CLI_REQUEST_H

#include "fail.h"

#include <tickwork/isa.h>
#include <tickwork/model.h>

typedef struct word_list {
    const char **words;
    size_t count;
} word_list;

typedef struct request {
    const char *file;           /* a scenario or a Lua model */
    bool built_in;              /* `file` is the name of a model instead */
    word_list sets, loads;      /* KEY=VALUE, and TABLE=FILE */
    const char *sets_flag;      /* what messages say that `sets` came from; NULL: --set */
    const tw_setting *settings; /* these come after `sets` */
    size_t settings_count;
    int64_t ticks, seed;        /* negative: as the scenario says */
    const uint64_t *saved_seed; /* unless NULL, the seed of the set-up, whatever the settings say */
    int32_t threads;
    tw_isa isa;
    int64_t memory_limit; /* 0 for the default */
    bool checked;
    bool exports_api;                              /* the process can load a model from a shared library */
    void (*print)(void *unused, const char *line); /* behind `print` in a scenario or a model */
} request;

#endif
