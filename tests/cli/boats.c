/* A split model that misbehaves on request. Boats sail east over 8 regions, and those of the western half start "red".
 * At `announce_at`, each region writes the id of its process to the file "region-N". */
#include <tickwork/tickwork.h>

#include <stdio.h>
#include <unistd.h>

typedef struct orders {
    int64_t fail_at, announce_at;
} orders;

static void sail(tw_batch *b) {
    float *x = tw_write_f32(b, "pos.x");
    TW_FOR_ROWS (i, b->count) x[i] = tw_wrap_f32(x[i] + 1, 80);
}

static void announce(int region) {
    char name[32];
    snprintf(name, sizeof name, "region-%d", region);
    FILE *file = fopen(name, "w");
    if (!file) return;
    fprintf(file, "%ld\n", (long)getpid());
    fclose(file);
}

static void obey(tw_batch *b) {
    const orders *given = b->context;
    const int region = tw_batch_region(b)->index;
    *tw_write_i32(tw_batch_emit(b, "reports"), "report.region") = region;
    if (b->tick == given->fail_at && region >= 5) tw_fail(b, "region %d was asked to fail", region);
    if (b->tick == given->announce_at) announce(region);
}

static void set_up(tw_world *w, tw_settings *s) {
    orders *given = tw_world_alloc(w, sizeof *given);
    if (!given) return;
    given->fail_at = tw_integer_or(s, "fail_at", -1, 0, INT64_MAX);
    given->announce_at = tw_integer_or(s, "announce_at", -1, 0, INT64_MAX);
    const bool meets = tw_bool_or(s, "meet", false);
    if (tw_settings_done(s) != TW_OK) return;
    const void *all;
    size_t total;
    if (meets) tw_share(w, "", 0, &all, &total);

    tw_component(w, "pos", "x:f32");
    tw_component(w, "flag", "colour:enum(red,blue)");
    tw_component(w, "report", "region:i32");
    tw_table boats = TW_TABLE(w, .name = "boats", .components = "pos flag");
    TW_TABLE(w, .name = "reports", .components = "report", .policy = TW_APPEND, .keep = 4);
    TW_REGIONS(w, .along = {8}, .extent = {80}, .wrap = true, .reach = 2, .logs = "reports");
    TW_SYSTEM(w, .name = "sail", .writes = "pos", .run = sail);
    TW_SYSTEM(w, .name = "obey", .kind = TW_TABLE_SYSTEM, .emits = "reports", .in_regions = true, .run = obey,
              .context = given);
    struct {
        float x;
        uint8_t colour;
    } rows[30];
    for (int i = 0; i < 30; i++) {
        rows[i].x = 2.5f * (float)i;
        rows[i].colour = rows[i].x >= 40;
    }
    tw_spawn_many(w, boats, 30, TW_LAYOUT(w, .fields = "pos flag"), rows, NULL);
}

TW_EXPORT_MODEL(.name = "boats", .set_up = set_up, .plot = "boats boats:flag.colour reports")
