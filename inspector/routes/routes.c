/* Every route. docs/inspector-routes.md describes them. */
#include "handler.h"
#include "map.h"

static const Route routes[] = {
    {"GET", "/api/status", "", tw_in_route_status, true},
    {"POST", "/api/pause", "", tw_in_route_pause, true},
    {"POST", "/api/resume", "", tw_in_route_resume, true},
    {"POST", "/api/step", "ticks", tw_in_route_step, false},
    {"POST", "/api/speed", "times", tw_in_route_speed, true},
    {"GET", "/api/map", "tick layers left top right bottom width height limit selected follow", tw_in_route_map, false},
    {"GET", "/api/pick", "tick table x y radius", tw_in_route_pick, false},
    {"GET", "/api/pipes", "tick module left top right bottom limit", tw_in_route_pipes, false},
};

const Route *tw_in_route_at(size_t index) { return index < sizeof routes / sizeof *routes ? &routes[index] : NULL; }
