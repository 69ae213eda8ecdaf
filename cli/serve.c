/* The only file of the command that calls the inspector. INSPECTOR_LACKS is defined in a build that has none. */
#include "serve.h"

#ifdef INSPECTOR_LACKS

outcome tw_cli_need_inspector(const char *what) {
    return tw_cli_fail(BAD_INPUT, "%s needs the inspector, which was not built; install %s, and build again", what,
                       INSPECTOR_LACKS);
}

outcome tw_cli_serve(tw_world *w, tw_file *file, const char *path, const options *given, tw_inspector **out) {
    (void)w, (void)file, (void)path, (void)given, (void)out;
    return tw_cli_need_inspector("--serve");
}

bool tw_cli_tick_is_due(tw_inspector *in) { return !in; }
void tw_cli_serve_idly(tw_inspector *in) { (void)in; }
void tw_cli_serve_instead(tw_inspector *in, tw_world *w) { (void)in, (void)w; }
void tw_cli_stay_up(tw_inspector *in) { (void)in; }
void tw_cli_stop_serving(tw_inspector *in) { (void)in; }

#else

#include "interrupt.h"
#include "text.h"

#include <stdio.h>

outcome tw_cli_need_inspector(const char *what) {
    (void)what;
    return DONE;
}

static bool may_hold(const tw_world *w) {
    (void)w;
    return !tw_cli_interrupted();
}

outcome tw_cli_serve(tw_world *w, tw_file *file, const char *path, const options *given, tw_inspector **out) {
    const char *name = path + tw_cli_folder_length(path);
    *out =
        TW_INSPECTOR_OPEN(w, .port = given->port < 0 ? 0 : (int32_t)given->port, .title = name, .paused = given->paused,
                          .file = file, .controls = given->controls, .timed = true, .may_hold = may_hold);
    if (!*out) return tw_cli_fail(tw_error_status(w) == TW_ERR_MEMORY ? FAILED : BAD_INPUT, "%s", tw_error(w));
    fprintf(stderr, "The inspector is at %s\n", tw_inspector_address(*out));
    return DONE;
}

bool tw_cli_tick_is_due(tw_inspector *in) { return !in || tw_inspector_wait(in); }

void tw_cli_serve_idly(tw_inspector *in) {
    if (in) tw_inspector_idle(in, false);
}

void tw_cli_serve_instead(tw_inspector *in, tw_world *w) { tw_inspector_set_world(in, w); }

void tw_cli_stay_up(tw_inspector *in) {
    if (!in || tw_cli_interrupted()) return;
    tw_inspector_finish(in);
    fflush(stdout);
    fprintf(stderr, "Serving until Ctrl-C.\n");
    while (!tw_cli_interrupted()) tw_inspector_wait(in);
}

void tw_cli_stop_serving(tw_inspector *in) { tw_inspector_free(in); }

#endif
