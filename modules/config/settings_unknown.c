/* Finds the key that was given but never asked for, and what its writer may have meant. */
#include "settings.h"

#include <stdio.h>
#include <string.h>

enum { UNLIKE = 1000 };

/* Only the topmost key of an unknown table is reported. */
static bool is_unknown(const tw_settings *node) {
    return node->given && !node->asked && !node->reserved && node->parent->asked;
}

static bool is_item(const tw_settings *node) { return node->name[strspn(node->name, "0123456789")] == '\0'; }

/* Lower is likelier: a slip of case, the right name in the wrong table, and then a slip in the right table. */
static int32_t unlikeness(const tw_settings *written, const tw_settings *meant) {
    if (is_item(written) || is_item(meant)) return UNLIKE;
    if (written->parent != meant->parent) return strcmp(written->name, meant->name) == 0 ? 1 : UNLIKE;
    int32_t edits = tw_name_distance(written->name, meant->name), length = (int32_t)strlen(meant->name);
    return edits < length && edits <= (length < 6 ? 2 : length / 2) ? 2 * edits : UNLIKE;
}

static void suggest(const tw_settings *written, const tw_settings *meant) {
    tw_settings_fail(written, TW_ERR_INVALID, "unknown key \"%s\"; did you mean \"%s\"?", written->value.key,
                     meant->value.key);
}

static void list_alternatives(const tw_settings *written) {
    char names[400] = "";
    size_t used = 0;
    for (const tw_settings *node = written->tree->root.newer; node && used < sizeof names; node = node->newer)
        if (node->parent == written->parent && node->asked)
            used += (size_t)snprintf(names + used, sizeof names - used, "%s%s", used ? ", " : "", node->name);
    tw_settings_fail(written, TW_ERR_INVALID, "unknown key \"%s\"%s; %s%s", written->value.key,
                     is_item(written) ? " (a value with no name, or a comma inside a number)" : "",
                     used ? "the keys there are " : "the model reads nothing there", names);
}

static void report(const tw_settings *written) {
    const tw_settings *meant = NULL;
    int32_t best = UNLIKE;
    for (const tw_settings *node = written->tree->root.newer; node; node = node->newer) {
        int32_t score = node->asked ? unlikeness(written, node) : UNLIKE;
        bool breaks_tie = meant && score == best && meant->given && !node->given;
        if (score >= best && !breaks_tie) continue;
        best = score;
        meant = node;
    }
    if (meant) suggest(written, meant);
    else list_alternatives(written);
}

/* A needed key that is missing because it was mistyped is reported as the typo. */
static void blame_typo(Tree *tree) {
    const tw_settings *meant = tree->missing, *written = NULL;
    tree->missing = NULL;
    while (meant->parent && !meant->parent->given) meant = meant->parent;
    int32_t best = UNLIKE;
    for (const tw_settings *node = tree->root.newer; node; node = node->newer) {
        int32_t score = is_unknown(node) ? unlikeness(node, meant) : UNLIKE;
        if (score >= best) continue;
        best = score;
        written = node;
    }
    if (!written) return;
    if (tree->load.world) tw_clear_error(tree->load.world);
    else tree->fault.status = TW_OK;
    suggest(written, meant);
}

tw_status tw_settings_done(tw_settings *s) {
    Tree *tree = s->tree;
    tw_settings_gather_live(tree);
    if (tree->missing) blame_typo(tree);
    for (const tw_settings *node = tree->root.newer; node && tw_settings_status(tree) == TW_OK; node = node->newer)
        if (!tree->load.desc.allow_unknown && is_unknown(node)) report(node);
    if (tree->load.reloading && tw_error_status(tree->load.world) == TW_OK) {
        tree->load.stopped = true;
        tw_setup_error(tree->load.world, TW_ERR_STATE, "a reload only reads the settings");
    }
    return tw_settings_status(tree);
}
