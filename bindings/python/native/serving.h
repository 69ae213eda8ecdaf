/* The inspector, whether or not this build has it. */
#ifndef TICKWORK_PY_SERVING_H
#define TICKWORK_PY_SERVING_H

#include <tickwork/world.h>

struct tw_inspector;

/* One that lets ticks run at full speed, and a notebook frame its page. NULL leaves a message in the world. */
struct tw_inspector *tw_py_serve(tw_world *w, int32_t port, bool paused, bool controls);
/* These are tw_inspector_address, _wait, _idle and _free. */
const char *tw_py_served_address(const struct tw_inspector *in);
bool tw_py_tick_is_due(struct tw_inspector *in);
void tw_py_let_page_look(struct tw_inspector *in, bool edited);
void tw_py_serve_instead(struct tw_inspector *in, tw_world *w);
void tw_py_stop_serving(struct tw_inspector *in);

#endif
