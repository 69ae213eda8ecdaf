/* tickwork cut: copies the end of a recording. It needs no model. */
#include "output.h"
#include "recording.h"
#include "text.h"

#include <inttypes.h>

static outcome check(const recording *r, const options *given) {
    if (!r->about->recording) return tw_cli_fail(BAD_INPUT, "%s is a snapshot; only a recording can be cut", r->path);
    if (tw_cli_same_file(given->out, r->path))
        return tw_cli_fail(BAD_INPUT, "--out would replace the recording %s; name another file", r->path);
    return tw_cli_check_tick(r, "--start", given->tick);
}

static outcome perform(const recording *r, const output *out, int64_t tick) {
    tw_status status = tw_file_cut(r->file, tick, out->target);
    if (status == TW_ERR_IO) return tw_cli_fail(FAILED, "%s", tw_error(r->lender));
    if (status != TW_OK) return tw_cli_file_outcome(r, r->lender, status);
    tw_cli_write_text(stdout, out->path, AS_PLAIN);
    printf(": ticks %" PRId64 " to %" PRId64 "\n", tw_file_keyframe(r->file, tick), r->about->last_tick);
    return DONE;
}

outcome tw_cli_cut(const options *given) {
    if (given->tick == TW_LAST_TICK || !given->out)
        return tw_cli_fail(BAD_INPUT, "cut needs --start TICK and --out FILE");
    recording r;
    output out = {0};
    outcome result = tw_cli_open_recording(given->file, given, &r);
    if (result == DONE) result = check(&r, given);
    if (result == DONE) result = tw_cli_check_output(&out, "--out", given->out);
    if (result == DONE) result = perform(&r, &out, given->tick);
    tw_cli_close_output(&out);
    tw_cli_close_recording(&r);
    return result;
}
