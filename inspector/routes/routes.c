/* Every route. docs/reference/inspector-routes.md describes them. */
#include "breaks.h"
#include "handler.h"
#include "map.h"
#include "reading.h"

static const Route routes[] = {
    {"GET", "/api/status", "", tw_in_route_status, true},
    {"POST", "/api/pause", "", tw_in_route_pause, true},
    {"POST", "/api/resume", "", tw_in_route_resume, true},
    {"POST", "/api/step", "ticks", tw_in_route_step, false},
    {"POST", "/api/step-system", "", tw_in_route_step_system, false},
    {"POST", "/api/pause-when", "where table", tw_in_route_pause_when, false},
    {"POST", "/api/speed", "times", tw_in_route_speed, true},
    {"GET", "/api/keyframes", "", tw_in_route_keyframes, true},
    {"GET", "/api/settings", "tick", tw_in_route_settings, false},
    {"POST", "/api/set", "key value", tw_in_route_set, false},
    {"GET", "/api/schema", "tick", tw_in_route_schema, false},
    {"GET", "/api/rows", "tick table where columns first count sort descending entity", tw_in_route_rows, false},
    {"GET", "/api/entity", "tick id", tw_in_route_entity, false},
    {"GET", "/api/values", "id from every", tw_in_route_values, false},
    {"GET", "/api/why", "tick id column ticks", tw_in_route_why, false},
    {"GET", "/api/series", "tick table column fold points", tw_in_route_series, false},
    {"GET", "/api/histogram", "tick table column bins", tw_in_route_histogram, false},
    {"GET", "/api/measures", "tick", tw_in_route_measures, false},
    {"GET", "/api/systems", "tick", tw_in_route_systems, false},
    {"POST", "/api/mark", "", tw_in_route_mark, false},
    {"GET", "/api/changes", "tick from to", tw_in_route_changes, false},
    {"GET", "/api/map", "tick layers left top right bottom width height limit sample selected follow", tw_in_route_map,
     false},
    {"GET", "/api/pick", "tick table x y radius", tw_in_route_pick, false},
    {"GET", "/api/pipes", "tick module left top right bottom limit", tw_in_route_pipes, false},
};

const Route *tw_in_route_at(size_t index) { return index < sizeof routes / sizeof *routes ? &routes[index] : NULL; }
