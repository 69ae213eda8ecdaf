/* Every route. docs/inspector-routes.md describes them. */
#include "handler.h"

static const Route routes[] = {
    {"GET", "/api/status", "", tw_in_route_status, true},
    {"POST", "/api/pause", "", tw_in_route_pause, true},
    {"POST", "/api/resume", "", tw_in_route_resume, true},
    {"POST", "/api/step", "ticks", tw_in_route_step, false},
    {"POST", "/api/speed", "times", tw_in_route_speed, true},
};

const Route *tw_in_route_at(size_t index) { return index < sizeof routes / sizeof *routes ? &routes[index] : NULL; }
