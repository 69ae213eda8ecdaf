/* tickwork diff. The files' hashes say whether and when they differ, and need no model. The worlds at that tick say
 * where; if one cannot be replayed, its next keyframe stands in. */
#include "diff_json.h"
#include "settings_diff.h"
#include "text.h"

#include <inttypes.h>
#include <stdlib.h>

/* The first thing to be said is the verdict. */
static void say(comparison *c, const char *format, ...) TW_PRINTF(2, 3);
static void say(comparison *c, const char *format, ...) {
    c->judged = true;
    if (c->json) return;
    va_list arguments;
    va_start(arguments, format);
    char *text = tw_cli_format_list(format, arguments);
    va_end(arguments);
    tw_cli_write_text(stdout, text, AS_PLAIN);
    putchar('\n');
    /* A replay may come next, and take long or complain. */
    fflush(stdout);
    free(text);
}

static void say_range(comparison *c, const recording *r) {
    if (!r->about->recording) say(c, "  %s is a snapshot of tick %" PRId64, r->path, r->about->first_tick);
    else say(c, "  %s has ticks %" PRId64 " to %" PRId64, r->path, r->about->first_tick, r->about->last_tick);
}

static void say_likely_causes(comparison *c) {
    const recording *pair = c->pair;
    const tw_file_info *a = pair[0].about, *b = pair[1].about;
    if (a->numerics != b->numerics) say(c, "  numerics version: %d against %d", (int)a->numerics, (int)b->numerics);
    if (a->seed != b->seed) say(c, "  seed: %" PRIu64 " against %" PRIu64, a->seed, b->seed);
    char *settings = tw_cli_settings_diff(tw_file_world(pair[0].file), tw_file_world(pair[1].file));
    if (settings) say(c, "  settings: %s", settings);
    free(settings);
}

static bool cells_agree(tw_world *const worlds[2]) {
    tw_difference found = {.size = sizeof found};
    return tw_diff(worlds[0], worlds[1], &found) == TW_OK || found.kind == TW_DIFF_HIDDEN;
}

static void note_difference(comparison *c, const tw_difference *found, tw_world *const worlds[2], int64_t tick) {
    c->found = *found;
    c->found_at = tick;
    for (int side = 0; side < 2; side++) c->worlds[side] = worlds[side];
}

/* These return FAILED for a difference too: the two share an exit status. */
static outcome say_no_cell(comparison *c, const char *when) {
    say(c, "  %sno cell differs; only hidden state or a module can", when);
    return FAILED;
}

static outcome say_difference(comparison *c, tw_world *const worlds[2], int64_t tick, const char *when) {
    tw_difference found = {.size = sizeof found};
    tw_status status = tw_diff(worlds[0], worlds[1], &found);
    if (status != TW_OK && status != TW_ERR_DIFFERENT) return tw_cli_fail(FAILED, "%s", found.text);
    /* A world without its model has a hash of its own, which would mislead. */
    if (status == TW_OK || found.kind == TW_DIFF_HIDDEN) return say_no_cell(c, when);
    note_difference(c, &found, worlds, tick);
    say(c, "  %s%s", when, found.text);
    return FAILED;
}

/* For a difference that was found at the first tick whose cells differ. */
static void say_parting(comparison *c) {
    if (c->found.kind == TW_DIFF_NONE || c->found.kind == TW_DIFF_SCHEMA) return;
    c->parted = tw_cli_find_parting(c->pair, c->found_at);
    if (!c->parted.found) return;
    char *place = tw_cli_describe_parting(c->pair, &c->parted);
    say(c, "  they part %s", place);
    free(place);
}

/* The first tick from `tick` on that is a keyframe of each file that is stuck, or -1. One of them is. */
static int64_t next_shared_keyframe(const recording pair[2], const bool stuck[2], int64_t tick) {
    int64_t found = -1, at = pair[pair[1].about->last_tick < pair[0].about->last_tick].about->last_tick;
    for (; at >= tick && (at = tw_file_keyframe(pair[!stuck[0]].file, at)) >= tick; at--)
        if (!stuck[1] || tw_file_keyframe(pair[1].file, at) == at) found = at;
    return found;
}

/* Settings can be state, so two runs with other settings differ before any cell does. Replays both from `tick` until
 * one does, and returns whether it has said which. */
static bool say_first_effect(comparison *c, int64_t tick) {
    recording *pair = c->pair;
    char *settings = tw_cli_settings_diff(tw_file_world(pair[0].file), tw_file_world(pair[1].file));
    bool replays = settings && pair[0].about->last_tick > tick && pair[1].about->last_tick > tick;
    free(settings);
    for (recording *r = pair; replays && r < pair + 2; r++)
        replays = tw_cli_rebuild_model(r) == DONE && tw_replay(r->sim.world, r->file, tick, tick) == TW_OK;
    while (replays && ++tick <= pair[0].about->last_tick && tick <= pair[1].about->last_tick) {
        for (recording *r = pair; replays && r < pair + 2; r++)
            replays = tw_replay_on(r->sim.world, r->file, tick) == TW_OK;
        tw_world *worlds[2] = {pair[0].sim.world, pair[1].sim.world};
        if (!replays || cells_agree(worlds)) continue;
        char when[64];
        snprintf(when, sizeof when, "no cell differs until tick %" PRId64 ": ", tick);
        say_difference(c, worlds, tick, when);
        say_parting(c);
        return true;
    }
    return false;
}

static outcome say_where(comparison *c, int64_t tick) {
    recording *pair = c->pair;
    bool stuck[2] = {false, false};
    for (int64_t at = tick; at >= 0; at = next_shared_keyframe(pair, stuck, at)) {
        tw_world *worlds[2] = {NULL, NULL};
        outcome result = DONE;
        for (int side = 0; side < 2 && result == DONE; side++) {
            result = tw_cli_world_at(&pair[side], at, &worlds[side]);
            if (result != DONE && tw_file_keyframe(pair[side].file, at) == at) return result;
            stuck[side] |= result != DONE;
        }
        if (result != DONE) continue;
        if (at == tick && cells_agree(worlds)) return say_first_effect(c, tick) ? FAILED : say_no_cell(c, "");
        char when[64] = "";
        if (at != tick) snprintf(when, sizeof when, "at the later keyframe of tick %" PRId64 ": ", at);
        result = say_difference(c, worlds, at, when);
        if (at == tick) say_parting(c);
        return result;
    }
    say(c, "  the cell cannot be named: that tick cannot be replayed, and no later keyframe can stand in");
    return FAILED;
}

static outcome report_apart(comparison *c) {
    recording *pair = c->pair;
    say(c, "different: they have no tick in common");
    say_range(c, &pair[0]);
    say_range(c, &pair[1]);
    if (pair[0].about->recording || pair[1].about->recording) return FAILED;
    tw_world *worlds[2];
    for (int side = 0; side < 2; side++) {
        outcome result = tw_cli_world_at(&pair[side], pair[side].about->first_tick, &worlds[side]);
        if (result != DONE) return result;
    }
    return say_difference(c, worlds, -1, "");
}

/* Hashes cover no names and no tick rate, and a recording that stops early is not the same as one that goes on. */
static outcome report_equal_hashes(comparison *c, int64_t last) {
    const recording *pair = c->pair;
    const tw_file_info *a = pair[0].about, *b = pair[1].about;
    tw_difference found = {.size = sizeof found};
    tw_world *const worlds[2] = {tw_file_world(pair[0].file), tw_file_world(pair[1].file)};
    tw_diff(worlds[0], worlds[1], &found);
    if (found.kind == TW_DIFF_SCHEMA) note_difference(c, &found, worlds, -1);
    bool defined_alike = found.kind != TW_DIFF_SCHEMA && a->hz == b->hz;
    bool end_alike = !a->recording || !b->recording || a->last_tick == b->last_tick;
    int64_t first = a->first_tick > b->first_tick ? a->first_tick : b->first_tick;
    const char *verdict = defined_alike && end_alike ? "same:" : "different, though";
    if (first == last) say(c, "%s the hashes agree at tick %" PRId64, verdict, last);
    else say(c, "%s the hashes agree from tick %" PRId64 " to %" PRId64, verdict, first, last);
    if (found.kind == TW_DIFF_SCHEMA) say(c, "  %s", found.text);
    if (a->hz != b->hz) say(c, "  hz: %s against %s", tw_cli_exact(a->hz).text, tw_cli_exact(b->hz).text);
    for (int side = 0; side < 2 && !end_alike; side++) say_range(c, &pair[side]);
    return defined_alike && end_alike ? DONE : FAILED;
}

static outcome compare(comparison *c) {
    recording *pair = c->pair;
    int64_t tick = 0;
    tw_status status = tw_diff_files(pair[0].file, pair[1].file, &tick);
    if (status == TW_OK) return report_equal_hashes(c, tick);
    if (status == TW_ERR_NOT_FOUND) return report_apart(c);
    if (status != TW_ERR_DIFFERENT) {
        const recording *faulty = &pair[tw_error_status(pair[0].lender) == TW_OK];
        return tw_cli_file_outcome(faulty, faulty->lender, status);
    }
    c->tick = tick;
    bool agreed_before = tick > pair[0].about->first_tick && tick > pair[1].about->first_tick;
    say(c, "different at tick %" PRId64 "%s", tick, agreed_before ? ", and not before" : "");
    outcome result = say_where(c, tick);
    say_likely_causes(c);
    return result;
}

outcome tw_cli_diff(const options *given) {
    if (given->models.count > 2)
        return tw_cli_fail(BAD_INPUT, "diff takes --model once for both files, or once for each");
    comparison c = {.json = given->json, .tick = -1};
    recording *pair = c.pair;
    outcome result = tw_cli_open_recording(given->file, given, &pair[0]);
    if (result == DONE) result = tw_cli_open_recording(given->second, given, &pair[1]);
    for (int i = 0; i < 2 && result == DONE; i++) result = tw_cli_verify(&pair[i]);
    if (given->models.count) pair[0].model = given->models.words[0];
    if (result == DONE) result = compare(&c);
    if (c.json && c.judged) tw_cli_print_comparison(&c, result == DONE);
    tw_cli_close_recording(&pair[0]);
    tw_cli_close_recording(&pair[1]);
    return result;
}
