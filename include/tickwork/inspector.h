/* The inspector: a page in the browser that shows a world. docs/tools/inspector.md describes it.
 *
 * It is a library of its own, tickwork_inspector, and tickwork.h does not include this. It listens on loopback with
 * threads of its own, but reads the world only while the host is inside tw_inspector_poll, _wait or _idle, and
 * changes no state without `controls`. Call all of these between ticks, as the thread that may use the world. */
#ifndef TICKWORK_INSPECTOR_H
#define TICKWORK_INSPECTOR_H

#include "file.h"

TW_BEGIN_C

typedef struct tw_inspector tw_inspector;

typedef struct tw_inspector_desc {
    size_t size;
    int32_t port;      /* on 127.0.0.1; 0 picks a free one */
    const char *title; /* default: the model's name */
    bool paused;       /* start as if the page had paused the run */
    /* A recording or a save to show in place of a live run. The world is then either one with the file's model, whose
     * state is replaced as the page moves through time; or tw_file_world(file), which offers the keyframes only. Leave
     * them, and the world that opened the file, alone until the inspector is freed. */
    tw_file *file;
    bool full_speed; /* start at speed 0, which is as fast as it can */
    bool framed;     /* a page from localhost or 127.0.0.1, such as a notebook, may show this one in a frame */
    /* The page may change live settings, by tw_set_live_setting, while the host polls, waits or idles. That ends the
     * strings of their config, as a reload does. */
    bool controls;
    /* Times a sample of the ticks even while no page asks, so that a finished run has times. It switches the world's
     * profiling on and off for that, so it is for a host that profiles throughout or not at all. */
    bool timed;
    /* Lets the page step one system at a time, which keeps the host inside tw_step, with the world's probe taken. The
     * host is asked this about every 50 ms meanwhile, and false lets the tick run to its end. It must not call the
     * inspector. */
    bool (*may_hold)(const tw_world *w);
} tw_inspector_desc;

/* Starts to listen. On failure it returns NULL, with a message in `w` that is not sticky: TW_ERR_IO if the port is
 * taken. The world and the file must outlive the inspector. */
TW_API tw_inspector *tw_inspector_open(tw_world *w, const tw_inspector_desc *desc);
#define TW_INSPECTOR_OPEN(w, ...) tw_inspector_open(w, TW_DESC(tw_inspector_desc, __VA_ARGS__))
/* Drops every client, stalled or not, and stops. NULL is fine. */
TW_API void tw_inspector_free(tw_inspector *in);

/* Shows `w` from now on, in place of a live world that it has replaced in a reload, and that may be freed already. The
 * port, the pause and the speed stay. It does nothing for a file. */
TW_API void tw_inspector_set_world(tw_inspector *in, tw_world *w);

/* "http://127.0.0.1:8080/TOKEN/", which the inspector owns. Only those who have the token can control the run. */
TW_API const char *tw_inspector_address(const tw_inspector *in);

/* For a host that keeps its own time. Notes the tick, lets a waiting request read the world, and says whether to run
 * one tick now: false while the page has paused the run, while the world is stopped, after a failed tick or
 * tw_inspector_finish, and for a file. It never waits for a client. */
TW_API bool tw_inspector_poll(tw_inspector *in);
/* The same, but it keeps the time too: it answers requests until the next tick is due, at the world's hz times the
 * page's speed. It gives up with false after about 50 ms, so that the host can see to other things. */
TW_API bool tw_inspector_wait(tw_inspector *in);
/* For a host with no tick to run for now, as at a prompt. Notes the tick and lets a waiting request read the world, but
 * leaves the steps that the page has asked for to a later poll or wait. After half a second of this at one tick, the
 * page says that the program is idle. `edited` tells it that the world may have changed without a tick. */
TW_API void tw_inspector_idle(tw_inspector *in, bool edited);
/* The multiple of the world's hz that the page asks for, at first 1. Zero is as fast as it can. */
TW_API double tw_inspector_speed(tw_inspector *in);
/* Tells the page that there will be no more ticks. Go on polling or waiting, so that it can look at the last. */
TW_API void tw_inspector_finish(tw_inspector *in);

TW_END_C
#endif
