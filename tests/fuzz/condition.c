/* Any text is either refused with a message, or is a condition whose answer for a row does not depend on the other
 * rows, and whose opposite has the opposite answer. */
#include "../find/town.h"

#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void insist(const tw_world *w, bool condition, const char *claim) {
    if (condition) return;
    fprintf(stderr, "not so: %s (%s)\n", claim, tw_error(w));
    abort();
}

static void check_rows(tw_world *w, tw_condition *condition, const char *text) {
    static char opposite[TW_MAX_CONDITION_BYTES + 16];
    bool all[PEOPLE], one;
    int64_t met = 0, others;
    if (tw_condition_test(condition, 0, PEOPLE, all) != TW_OK) {
        insist(w, strstr(tw_error(w), "does not fit") != NULL, "only an overflow fails a test");
        return;
    }
    for (int row = 0; row < PEOPLE; met += all[row++])
        insist(w, tw_condition_test(condition, row, 1, &one) == TW_OK && one == all[row], "a row alone is the same");
    snprintf(opposite, sizeof opposite, "not (%s)", text);
    tw_status status = tw_find(w, TW_WHERE(opposite, .table = "people"), 0, NULL, &others);
    insist(w, status == TW_ERR_LIMIT || (status == TW_OK && met + others == PEOPLE), "the opposite finds the others");
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static tw_world *w;
    tw_entity people[PEOPLE];
    if (!w) {
        w = tw_world_new(NULL);
        insist(w, build_town(w, people) == TW_OK, "the town is built");
    }
    char *text = calloc(size + 1, 1);
    if (size) memcpy(text, bytes, size);
    const int64_t held = tw_world_about(w)->bytes;
    tw_condition *condition;
    int64_t count;
    tw_clear_error(w);
    if (tw_condition_new(w, TW_WHERE(text, .table = "people"), &condition) == TW_OK) check_rows(w, condition, text);
    else insist(w, strstr(tw_error(w), "condition") != NULL, "a refusal has a message");
    tw_condition_free(condition);
    tw_find(w, TW_WHERE(text), PEOPLE, people, &count);
    insist(w, tw_world_about(w)->bytes == held && tw_world_status(w) == TW_OK, "nothing is left behind");
    free(text);
    return 0;
}
