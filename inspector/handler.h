/* All that a route needs of the server.
 *
 * A route is straight-line code on one of the server's threads, and only one runs at a time. It reads its parameters,
 * borrows the world, copies what it needs, returns the world, and only then sorts, bins and formats: the simulation
 * stands still for as long as the loan lasts. Nothing is sent until the route has returned.
 *
 * A call here that fails refuses the request, and the first refusal stands. So a route only has to return. */
#ifndef TICKWORK_INSPECTOR_HANDLER_H
#define TICKWORK_INSPECTOR_HANDLER_H

#include "json.h"

#include <tickwork/probe.h>
#include <tickwork/tickwork.h>

typedef struct Request Request;
typedef void tw_route_fn(Request *r);

typedef struct Route {
    const char *method, *path; /* one that changes anything is a POST, and so needs the token */
    const char *parameters;    /* those that it takes, separated by spaces: any other is refused before it runs */
    tw_route_fn *answer;
    bool at_once; /* it never borrows, keeps nothing and reads no timeline, so it need not wait for other routes */
} Route;

/* routes/routes.c. NULL past the end. */
const Route *tw_in_route_at(size_t index);

/* Each of these answers with the status. */
tw_route_fn tw_in_route_status, tw_in_route_pause, tw_in_route_resume, tw_in_route_step, tw_in_route_step_system,
    tw_in_route_speed;

/* Each of these has an answer of its own. */
tw_route_fn tw_in_route_keyframes, tw_in_route_settings, tw_in_route_set;

/* ---- Parameters. One that is malformed or out of range refuses with 400, and gives the fallback. ---- */

/* NULL if it is absent. */
const char *tw_in_text(Request *r, const char *name);
/* The same, but its absence refuses. */
const char *tw_in_needed_text(Request *r, const char *name);
int64_t tw_in_integer(Request *r, const char *name, int64_t fallback, int64_t min, int64_t max);
/* Always finite, unless the fallback is not. */
double tw_in_number(Request *r, const char *name, double fallback, double min, double max);

#define TW_IN_NOW (-1)
/* A parameter that names a tick of the file, by default its first. Live, it is refused if given, and is TW_IN_NOW. */
int64_t tw_in_tick(Request *r, const char *name);
/* Refuses a tick that would be shown as the keyframe before it. `name` is its parameter. */
void tw_in_need_exact_tick(Request *r, const char *name, int64_t tick);

/* ---- The answer ---- */

enum { HTTP_BAD_REQUEST = 400, HTTP_NOT_FOUND = 404, HTTP_CONFLICT = 409, HTTP_FAULT = 500, HTTP_UNAVAILABLE = 503 };

/* Replaces whatever was or will be written by {"error": message}. */
void tw_in_refuse(Request *r, int http_status, const char *format, ...) TW_PRINTF(3, 4);
bool tw_in_refused(const Request *r);

/* The body, as JSON. */
Json *tw_in_json(Request *r);
/* Adds to a body that is application/octet-stream instead. */
void tw_in_write(Request *r, const void *bytes, size_t size);

/* `count` zeroed items that last until the request ends. NULL only on failure, even for none. */
void *tw_in_alloc(Request *r, int64_t count, size_t size);
/* `size` bytes, at first zero, that last from request to request. `release` tells them from other routes' bytes, and
 * in the end frees what they point to. NULL on failure. */
void *tw_in_kept(Request *r, size_t size, void (*release)(void *kept));

/* ---- The world ---- */

/* False for a recording or a snapshot. */
bool tw_in_live(const Request *r);
/* NULL, having refused, for a live run or a snapshot. Ask it only for its ticks and keyframes. */
const tw_file *tw_in_need_recording(Request *r);
/* The world at a tick from tw_in_tick, to be read and never written; NULL if the request is or has been refused. A file
 * without its model gives the keyframe before, so take the tick from tw_tick. Borrowing again ends the earlier loan.
 * Everything that the world gave, names and symbols' text too, must be copied or written before it is returned. */
tw_world *tw_in_borrow(Request *r, int64_t tick);
/* While a recording's world is borrowed: takes it on to `tick` under the probe. That runs on the host's thread while
 * the route waits, and may use the request to read the world that it is given. */
bool tw_in_replay_probed(Request *r, int64_t tick, tw_probe_fn *probe, void *context);
/* Fine if nothing is borrowed. The server does it for a route that did not. */
void tw_in_return(Request *r);

/* While borrowed: the world that has the texts of symbols. A replay forgets those of old rows, which its file has. */
const tw_world *tw_in_symbols(const Request *r, const tw_world *w);

/* Sets the `mark` of the status; -1 is none. */
void tw_in_set_mark(Request *r, int64_t tick);
/* While the world is borrowed. A mark is dropped when the world goes back before it. */
bool tw_in_has_mark(Request *r);

/* An entity had not died at tick `after`, and was dead at tick `by`. Either is -1 if no such tick is known. */
typedef struct Death {
    int64_t after, by;
} Death;
/* While the world is borrowed: when the entity died, or no bounds if it is not dead. Live, it is watched from now on. A
 * recording is searched, so the world must be borrowed again before it is used. */
Death tw_in_death(Request *r, tw_entity entity);

/* While the world is borrowed: the time of entry `index` of tw_profile_at, summed over *ticks ticks that were sampled.
 * False past the end. Asking keeps the sampling going for a few seconds, so the first answer may be of no ticks. */
bool tw_in_profile_at(Request *r, int32_t index, tw_profile_info *out, int64_t *ticks);

/* ---- The timeline. These need no loan, and are fine during one. ---- */

/* The rows of a table when tw_tick became each of `ticks`; of a log, every row ever appended. The ticks rise and
 * include the first and the last. They are all of a short run, and some thousands from a long one: live, each of the
 * newest and ever fewer of the older. */
typedef struct RowCounts {
    int64_t count;
    const int64_t *ticks, *rows; /* these last until the request ends */
} RowCounts;
RowCounts tw_in_row_counts(Request *r, tw_table table);

/* The same of a resource's field that holds one number, bool or enum; NaN from before it was defined. A recording is
 * replayed for a while, so the world must be borrowed again before it is used. */
typedef struct FieldHistory {
    int64_t count;
    const int64_t *ticks;
    const double *values;
    bool complete; /* otherwise the next request gets further */
} FieldHistory;
FieldHistory tw_in_field_history(Request *r, const char *field);

/* The first tick at which the log had this row, so one more than the number of the step that emitted it. -1 if the
 * timeline cannot tell. */
int64_t tw_in_tick_of_row(Request *r, tw_table log, int64_t row);

/* While the world is borrowed: the rows [*first, *end) of a log that can be read. Live, they are those in memory. Of a
 * recording they are all in the file's whole part, so those from tw_rows on lie in the borrowed world's future. */
bool tw_in_log_rows(Request *r, tw_table log, int64_t *first, int64_t *end);
/* While the world is borrowed: tw_copy_column for any of those rows. */
bool tw_in_read_log(Request *r, tw_table log, int32_t column, int64_t first, int64_t count, void *out);
/* While the world is borrowed: whether each of those rows, or any other table's, meets a condition. */
bool tw_in_test_rows(Request *r, tw_table table, const char *where, int64_t first, int64_t count, bool *out);

#endif
