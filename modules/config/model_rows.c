/* The starting rows that a host gives in place of a model's own. */
#include "settings.h"

#include <tickwork/host.h>
#include <tickwork/reflect.h>

#include <string.h>

bool tw_rows_are_given(const tw_settings *s, const char *table) {
    for (int32_t i = 0; s && table && i < s->tree->load.desc.rows_count; i++) {
        const char *given = s->tree->load.desc.rows[i].table;
        if (given && strcmp(given, table) == 0) return true;
    }
    return false;
}

static tw_status replace_rows(tw_world *w, const tw_csv *files, int32_t count) {
    for (int32_t i = 0; i < count; i++) {
        const tw_table_info *table = tw_table_about(w, tw_find_table(w, files[i].table));
        if (!table || table->policy == TW_RESOURCE || table->observes.id) continue; /* for tw_read_csv to judge */
        tw_status status = tw_clear(w, table->table);
        if (status != TW_OK) return status;
    }
    return tw_read_csv(w, count, files);
}

tw_status tw_load_given_rows(tw_settings *s) {
    if (!s || !s->tree->load.world) return TW_ERR_INVALID;
    Load *load = &s->tree->load;
    tw_world *w = load->world;
    tw_status status = tw_error_status(w);
    if (status == TW_OK && !load->rows_loaded) status = replace_rows(w, load->desc.rows, load->desc.rows_count);
    load->rows_loaded = true;
    return status == TW_OK ? TW_OK : tw_setup_error(w, status, "%s", tw_error(w));
}
