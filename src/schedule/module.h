/* What the engine remembers of a module's changes, so that hashes and kept ticks need not save it whole. */
#ifndef TW_SCHEDULE_MODULE_H
#define TW_SCHEDULE_MODULE_H

#include "schedule/schedule.h"

/* None of it is state. A stamp stands for one state of the module, and is never 0. */
typedef struct ModuleChanges {
    uint64_t stamp, version; /* the latest, and what `version` gave then */
    uint64_t hash, hashed_stamp;
    /* Its bytes in the newest kept tick, or NULL. With `undo`, they lead back to that tick; otherwise they are the
     * state of `kept_stamp`. */
    Bytes *kept;
    uint64_t kept_stamp;
    bool undo_lost;      /* a part of the way back could not be saved */
    const Bytes *before; /* during a restore that loads the module: what it gets back if that fails */
} ModuleChanges;

/* How every module is allocated. */
typedef struct TrackedModule {
    Module module;
    ModuleChanges changes;
} TrackedModule;

TW_INLINE ModuleChanges *changes_of(const Module *module) { return &((TrackedModule *)module)->changes; }

/* The stamp of its present state. Without `version`, each call gives a new one. */
uint64_t tw_module_stamp(tw_world *w, const Module *module);

/* False, as for tw_save_module, if its `check` refuses. */
bool tw_check_module(tw_world *w, const Module *module);

/* These take a module that has `undo`. */
/* From now on, the way back to the present goes to `kept`. If that is NULL, the module stops collecting it. */
void tw_begin_module_undo(tw_world *w, const Module *module, Bytes *kept);
/* Adds what the module has collected to its `kept`. False, as for tw_save_module, if the way back is not whole. */
bool tw_collect_module_undo(tw_world *w, const Module *module);
/* Takes a module that is not collecting back along those bytes. */
tw_status tw_apply_module_undo(tw_world *w, const Module *module, const Bytes *kept);

/* Calls the `on_tick_end` of a module that has one. */
tw_status tw_tell_tick_end(tw_world *w, const Module *module);

/* follow.c. The second tells every module that follows fields of their new values, and then of the stage. */
tw_status tw_begin_module_following(tw_world *w, Module *module);
/* Tells it all of a region's rows, if it follows fields and has not heard of them as they are. */
tw_status tw_follow_in_region(tw_world *w, Module *module);
tw_status tw_update_following(tw_world *w, tw_follow_stage stage);

/* Makes the tables list the deaths that modules must hear of. Call it when a table may have gained or lost guests. */
void tw_update_watches(tw_world *w);

#endif
