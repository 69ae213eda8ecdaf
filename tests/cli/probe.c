/* A model whose every figure is known, and which misbehaves on request. Tick t adds one row to "things", so long as
 * there is room, and logs t * t. */
#include <tickwork/tickwork.h>

#include <stdio.h>
#include <unistd.h>

/* Another release of the same model. */
#ifdef PROBE_OTHER_RULES
#define SWERVE 0.25f
#else
#define SWERVE 0.5f
#endif

typedef struct probe {
    int64_t fail_at, overrun_at, announce_at, hang_at, swerve_at;
} probe;

static void advance(tw_batch *b) {
    const probe *p = b->context;
    float *x = tw_write_f32(b, "pos.x");
    for (int64_t i = 0; i < b->count; i++) x[i] += 1;
    if (b->tick == p->swerve_at) x[0] += SWERVE;
    if (b->tick == p->overrun_at) x[b->count] = 1;
}

static void follow(tw_batch *b) {
    const float *x = tw_read_f32(b, "pos.x");
    float *y = tw_write_f32(b, "pos.y");
    for (int64_t i = 0; i < b->count; i++) y[i] = x[i];
}

static void record(tw_batch *b) {
    const probe *p = b->context;
    tw_batch_spawn(b, "things");
    *tw_write_i64(tw_batch_emit(b, "squares"), "square.value") = b->tick * b->tick;
    if (b->tick == p->fail_at) tw_fail(b, "asked to fail");
    if (b->tick == p->announce_at) fputs("running\n", stderr);
    while (b->tick == p->hang_at) pause();
}

static void set_up(tw_world *w, tw_settings *s) {
    probe *p = tw_world_alloc(w, sizeof *p);
    if (!p) return;
    p->fail_at = tw_integer_or(s, "fail_at", -1, 0, INT64_MAX);
    p->overrun_at = tw_integer_or(s, "overrun_at", -1, 0, INT64_MAX);
    p->announce_at = tw_integer_or(s, "announce_at", -1, 0, INT64_MAX);
    p->hang_at = tw_integer_or(s, "hang_at", -1, 0, INT64_MAX);
    p->swerve_at = tw_integer_or(s, "swerve_at", -1, 0, INT64_MAX);
    const char *label = tw_string_or(s, "label", "code:u8[4]");
    bool second_owner = tw_bool_or(s, "second_owner", false);
    const char *say = tw_string_or(s, "say", NULL);
    if (tw_settings_done(s) != TW_OK) return;
    if (say) fprintf(stderr, "says [%s]\n", say);

    tw_component(w, "pos", "x:f32 y:f32");
    tw_component(w, "label", label);
    tw_component(w, "square", "value:i64");
    TW_TABLE(w, .name = "things", .components = "pos label", .capacity = 100, .when_full = TW_REFUSE);
    TW_TABLE(w, .name = "squares", .components = "square", .policy = TW_APPEND, .keep = 4);
    TW_SYSTEM(w, .name = "advance", .writes = "pos.x", .run = advance, .context = p);
    TW_SYSTEM(w, .name = "follow", .reads = "pos.x", .writes = "pos.y", .run = follow);
    TW_SYSTEM(w, .name = "record", .kind = TW_TABLE_SYSTEM, .spawns = "things", .emits = "squares", .run = record,
              .context = p);
    if (second_owner) TW_SYSTEM(w, .name = "rival", .writes = "pos.x", .run = advance, .context = p);
}

#ifdef PROBE_OTHER_ABI
#undef TW_ABI_VERSION
#define TW_ABI_VERSION 1
#endif
#ifdef PROBE_NO_MODEL
#define tw_model_entry some_other_function
#endif
TW_EXPORT_MODEL(.name = "probe <\"&\\>", .set_up = set_up, .plot = "things squares:square.value")
