/* The routes that read tables, logs and the plan. */
#ifndef TICKWORK_INSPECTOR_READING_H
#define TICKWORK_INSPECTOR_READING_H

#include "handler.h"

tw_route_fn tw_in_route_schema, tw_in_route_rows, tw_in_route_entity, tw_in_route_series, tw_in_route_systems;
tw_route_fn tw_in_route_measures, tw_in_route_histogram, tw_in_route_mark, tw_in_route_changes;
tw_route_fn tw_in_route_values, tw_in_route_why;

/* Copies the present state of a live run, for /api/changes to compare with. Returns its tick, or -1 if refused. */
int64_t tw_in_mark(Request *r);

#endif
