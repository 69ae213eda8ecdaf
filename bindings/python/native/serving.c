/* The only file of the package that calls the inspector. INSPECTOR_LACKS is defined in a build that has none. */
#include "serving.h"

#include "script.h"

#include <tickwork/binding.h>
#include <tickwork/inspector.h>

#ifdef INSPECTOR_LACKS

tw_inspector *tw_py_serve(tw_world *w, int32_t port, bool paused, bool controls) {
    (void)port, (void)paused, (void)controls;
    tw_call_error(w, TW_ERR_UNSUPPORTED,
                  "serving needs the inspector, which was not built; install %s, and install the package again",
                  INSPECTOR_LACKS);
    return NULL;
}

const char *tw_py_served_address(const tw_inspector *in) { return (void)in, NULL; }
bool tw_py_tick_is_due(tw_inspector *in) { return !in; }
void tw_py_let_page_look(tw_inspector *in, bool edited) { (void)in, (void)edited; }
void tw_py_serve_instead(tw_inspector *in, tw_world *w) { (void)in, (void)w; }
void tw_py_stop_serving(tw_inspector *in) { (void)in; }

#else

tw_inspector *tw_py_serve(tw_world *w, int32_t port, bool paused, bool controls) {
    return TW_INSPECTOR_OPEN(w, .port = port, .paused = paused, .full_speed = true, .framed = true,
                             .controls = controls, .may_hold = tw_py_may_wait);
}

const char *tw_py_served_address(const tw_inspector *in) { return tw_inspector_address(in); }
bool tw_py_tick_is_due(tw_inspector *in) { return tw_inspector_wait(in); }
void tw_py_let_page_look(tw_inspector *in, bool edited) { tw_inspector_idle(in, edited); }
void tw_py_serve_instead(tw_inspector *in, tw_world *w) { tw_inspector_set_world(in, w); }
void tw_py_stop_serving(tw_inspector *in) { tw_inspector_free(in); }

#endif
