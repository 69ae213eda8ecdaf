/* The world's live settings, and the one route that writes to the world. */
#include "server.h"

#include <float.h>
#include <math.h>

enum { MOST_SHOWN = 2000 };

/* A bound that is only that of its type is none. */
static void put_bound(Json *j, const char *name, const tw_live_info *setting, double bound) {
    double widest = setting->type == TW_CONFIG_INT ? (double)INT32_MAX : (double)FLT_MAX;
    if (setting->type == TW_CONFIG_BOOL || fabs(bound) >= widest) tw_json_null(j, name);
    else tw_json_number(j, name, bound);
}

static void put_setting(Json *j, const tw_live_info *setting) {
    tw_config_type type = setting->type;
    tw_json_object(j, NULL);
    tw_json_text(j, "key", setting->key);
    tw_json_text(j, "type", type == TW_CONFIG_BOOL ? "bool" : type == TW_CONFIG_INT ? "integer" : "number");
    if (type == TW_CONFIG_BOOL) tw_json_bool(j, "value", setting->value != 0);
    else if (type == TW_CONFIG_FLOAT) tw_json_value(j, "value", NULL, TW_F32, &(float){(float)setting->value});
    else tw_json_number(j, "value", setting->value);
    put_bound(j, "min", setting, setting->min);
    put_bound(j, "max", setting, setting->max);
    tw_json_end_object(j);
}

static void put_settings(Request *r, tw_world *w) {
    Json *j = tw_in_json(r);
    tw_json_object(j, NULL);
    tw_json_integer(j, "tick", tw_tick(w));
    tw_json_list(j, "settings");
    tw_live_info setting;
    bool has_model = tw_in_has_model(r->in);
    for (int64_t i = 0; has_model && i < MOST_SHOWN && tw_live_setting_at(w, i, &setting); i++)
        put_setting(j, &setting);
    tw_json_end_list(j);
    tw_json_bool(j, "more", has_model && tw_live_setting_at(w, MOST_SHOWN, &setting));
    tw_json_end_object(j);
}

void tw_in_route_settings(Request *r) {
    tw_world *w = tw_in_borrow(r, tw_in_tick(r, "tick"));
    if (w) put_settings(r, w);
}

static double needed_value(Request *r) {
    const char *text = tw_in_needed_text(r, "value");
    if (text && (strcmp(text, "true") == 0 || strcmp(text, "false") == 0)) return *text == 't';
    return tw_in_number(r, "value", 0, -DBL_MAX, DBL_MAX);
}

void tw_in_route_set(Request *r) {
    tw_inspector *in = r->in;
    if (in->file) tw_in_refuse(r, HTTP_CONFLICT, "a file cannot be changed; go on from it with tickwork run --from");
    else if (!in->controls)
        tw_in_refuse(r, HTTP_CONFLICT, "this run is read-only; start it with --controls, or serve it with controls");
    const char *key = tw_in_needed_text(r, "key");
    double value = needed_value(r);
    tw_world *w = tw_in_borrow(r, TW_IN_NOW);
    if (!w) return;
    pthread_mutex_lock(&in->lock);
    bool is_over = in->clock.finished || in->failed || in->stopped;
    bool is_held = *in->hold.after;
    pthread_mutex_unlock(&in->lock);
    if (is_held) {
        tw_in_refuse(r, HTTP_CONFLICT, "the run is held part of the way through a tick; step to its end first");
        return;
    }
    if (is_over) {
        tw_in_refuse(r, HTTP_CONFLICT, "the run has ended, so no tick would use the new value");
        return;
    }
    tw_status status = tw_set_live_setting(w, key, value);
    if (status != TW_OK) {
        tw_in_refuse(r, status == TW_ERR_NOT_FOUND ? HTTP_NOT_FOUND : HTTP_BAD_REQUEST, "%s", tw_error(w));
        if (tw_world_status(w) == TW_OK) tw_clear_error(w);
        return;
    }
    pthread_mutex_lock(&in->lock);
    in->edits++;
    pthread_mutex_unlock(&in->lock);
    put_settings(r, w);
}
