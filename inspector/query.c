/* A request's parameters, checked. */
#include "server.h"

#include <tickwork/text.h>

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool lists(const char *list, const char *name) {
    for (size_t length; *list; list += length + (list[length] == ' ')) {
        length = strcspn(list, " ");
        if (length == strlen(name) && strncmp(list, name, length) == 0) return true;
    }
    return false;
}

void tw_in_add_parameter(Request *r, const Route *route, const char *name, const char *value) {
    if (!lists(route->parameters, name))
        tw_in_refuse(r, HTTP_BAD_REQUEST, "%s has no parameter \"%.64s\"; it takes %s", route->path, name,
                     *route->parameters ? route->parameters : "none");
    else if (tw_in_text(r, name)) tw_in_refuse(r, HTTP_BAD_REQUEST, "\"%s\" is given twice", name);
    else if (r->parameter_count == MOST_PARAMETERS) tw_in_refuse(r, HTTP_BAD_REQUEST, "too many parameters");
    else r->parameters[r->parameter_count++] = (Parameter){name, value ? value : ""};
}

const char *tw_in_text(Request *r, const char *name) {
    for (int32_t i = 0; i < r->parameter_count; i++)
        if (strcmp(r->parameters[i].name, name) == 0) return r->parameters[i].value;
    return NULL;
}

const char *tw_in_needed_text(Request *r, const char *name) {
    const char *text = tw_in_text(r, name);
    if (!text) tw_in_refuse(r, HTTP_BAD_REQUEST, "the parameter \"%s\" is missing", name);
    return text;
}

static bool made_of(const char *text, const char *characters) { return *text && !text[strspn(text, characters)]; }

int64_t tw_in_integer(Request *r, const char *name, int64_t fallback, int64_t min, int64_t max) {
    const char *text = tw_in_text(r, name);
    if (!text) return fallback;
    char *end = NULL;
    errno = 0;
    int64_t value = strtoll(text, &end, 10);
    if (made_of(text, "-0123456789") && !*end && !errno && value >= min && value <= max) return value;
    tw_in_refuse(r, HTTP_BAD_REQUEST, "\"%s\" must be an integer from %" PRId64 " to %" PRId64 ", not \"%.64s\"", name,
                 min, max, text);
    return fallback;
}

double tw_in_number(Request *r, const char *name, double fallback, double min, double max) {
    const char *text = tw_in_text(r, name);
    double value = fallback;
    if (!text || (tw_parse_number(text, &value) && value >= min && value <= max)) return value;
    tw_in_refuse(r, HTTP_BAD_REQUEST, "\"%s\" must be a number from %g to %g, not \"%.64s\"", name, min, max, text);
    return fallback;
}

int64_t tw_in_tick(Request *r, const char *name) {
    if (r->in->file) {
        const tw_file_info *about = tw_file_about(r->in->file);
        return tw_in_integer(r, name, about->first_tick, about->first_tick, about->last_tick);
    }
    if (tw_in_text(r, name))
        tw_in_refuse(r, HTTP_BAD_REQUEST, "\"%s\" picks a tick of a recording; a live run has only the present", name);
    return TW_IN_NOW;
}

void tw_in_need_exact_tick(Request *r, const char *name, int64_t tick) {
    const tw_inspector *in = r->in;
    if (!in->keyframes || tw_in_has_model(in)) return;
    int64_t next = 0;
    while (next < in->keyframe_count && in->keyframes[next] <= tick) next++;
    int64_t before = in->keyframes[next - 1];
    if (before == tick) return;
    char later[32] = "";
    if (next < in->keyframe_count) (void)snprintf(later, sizeof later, " or %" PRId64, in->keyframes[next]);
    tw_in_refuse(r, HTTP_BAD_REQUEST,
                 "\"%s\" is tick %" PRId64 ", but without its model this recording has keyframes only; choose %" PRId64
                 "%s, or view it with --model PATH",
                 name, tick, before, later);
}
