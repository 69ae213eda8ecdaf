/* A model's settings as the text of a note, and back. model.h has the syntax. No locale changes either direction. */
#include "model/tree.h"

#include <tickwork/file.h>
#include <tickwork/reflect.h>
#include <tickwork/text.h>

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_NUMBER = 48 };

/* With `bytes` NULL it only measures. */
typedef struct note_text {
    char *bytes;
    size_t length;
} note_text;

static void put(note_text *text, const char *piece) {
    if (text->bytes) memcpy(text->bytes + text->length, piece, strlen(piece) + 1);
    text->length += strlen(piece);
}

static void put_escaped(note_text *text, const char *raw) {
    for (; *raw; raw++) {
        char piece[4] = {*raw};
        if (strchr("%=\n", *raw)) (void)snprintf(piece, sizeof piece, "%%%02X", (unsigned char)*raw);
        put(text, piece);
    }
}

static void put_value(note_text *text, const tw_setting *setting) {
    char number[LONGEST_NUMBER];
    switch (setting->kind) {
    case TW_SETTING_NUMBER:
        tw_format_value(NULL, TW_F64, &setting->number, number, sizeof number);
        put(text, number);
        if (!number[strspn(number, "-0123456789")]) put(text, ".0");
        break;
    case TW_SETTING_INTEGER:
        tw_format_value(NULL, TW_I64, &setting->integer, number, sizeof number);
        put(text, number);
        break;
    case TW_SETTING_BOOL: put(text, setting->integer ? "true" : "false"); break;
    case TW_SETTING_TABLE: put(text, "{}"); break;
    case TW_SETTING_STRING:
        put(text, "\"");
        put_escaped(text, setting->string);
        put(text, "\"");
    }
}

static void put_line(note_text *text, const char *key, const tw_setting *value) {
    put_escaped(text, key);
    put(text, "=");
    put_value(text, value);
    put(text, "\n");
}

typedef struct noted_default {
    struct noted_default *next;
    char line[];
} noted_default;

void tw_note_default(tw_settings *s, const tw_setting *setting) {
    if (!s) return;
    settings_tree *tree = s->tree;
    if (!setting || !setting->key || (setting->kind == TW_SETTING_STRING && !setting->string)) {
        tw_setup_error(tree->world, TW_ERR_INVALID, "tw_note_default needs a setting with a key and a value");
        return;
    }
    note_text measured = {0};
    put_line(&measured, setting->key, setting);
    noted_default *noted = tw_world_alloc(tree->world, sizeof *noted + measured.length + 1);
    if (!noted) return;
    noted->next = NULL;
    put_line(&(note_text){.bytes = noted->line}, setting->key, setting);
    *(tree->last_default ? &tree->last_default->next : &tree->defaults) = noted;
    tree->last_default = noted;
}

/* `holders` has, for each setting, its node; or NULL if a later one replaced it. */
static void put_settings(note_text *text, const settings_tree *tree, const tw_settings *const *holders) {
    for (int64_t i = 0; i < tree->desc.count; i++)
        if (holders[i]) put_line(text, holders[i]->key, holders[i]->value);
    for (const noted_default *noted = tree->defaults; noted; noted = noted->next) put(text, noted->line);
}

static bool note_settings(const settings_tree *tree, const tw_settings *const *holders) {
    note_text measured = {0};
    put_settings(&measured, tree, holders);
    note_text text = {.bytes = tw_world_resize(tree->world, NULL, 0, measured.length + 1)};
    if (!text.bytes) return false;
    text.bytes[0] = '\0';
    put_settings(&text, tree, holders);
    tw_status status = tw_set_note(tree->world, "settings", text.bytes);
    if (status == TW_OK) status = tw_set_note(tree->world, "model", tree->desc.model->name);
    if (status != TW_OK) tw_setup_error(tree->world, status, "%s", tw_error(tree->world));
    tw_world_resize(tree->world, text.bytes, measured.length + 1, 0);
    return true;
}

tw_status tw_settings_note(const settings_tree *tree) {
    tw_world *w = tree->world;
    size_t bytes = (size_t)(tree->desc.count + 1) * sizeof(tw_settings *);
    const tw_settings **holders = (const tw_settings **)tw_world_resize(w, NULL, 0, bytes);
    bool room = holders != NULL;
    if (holders) {
        memset((void *)holders, 0, bytes);
        for (const tw_settings *node = tree->newest; node; node = node->older)
            if (node->value) holders[node->value - tree->desc.settings] = node;
        room = note_settings(tree, holders);
        tw_world_resize(w, (void *)holders, bytes, 0);
    }
    return room ? tw_world_status(w) : tw_setup_error(w, TW_ERR_MEMORY, "out of memory while noting the settings");
}

static const char *unescaped(char *text) {
    char *end = text;
    for (const char *at = text; *at; at++) {
        bool escape = *at == '%' && at[1] && at[2];
        *end++ = (char)(escape ? strtol((char[]){at[1], at[2], '\0'}, NULL, 16) : *at);
        at += escape ? 2 : 0;
    }
    *end = '\0';
    return text;
}

static bool read_value(char *text, tw_setting *out) {
    size_t length = strlen(text);
    if (length >= 2 && text[0] == '"' && text[length - 1] == '"') {
        text[length - 1] = '\0';
        out->kind = TW_SETTING_STRING;
        out->string = unescaped(text + 1);
    } else if (strcmp(text, "true") == 0 || strcmp(text, "false") == 0) {
        out->kind = TW_SETTING_BOOL;
        out->integer = *text == 't';
    } else if (strcmp(text, "{}") == 0) out->kind = TW_SETTING_TABLE;
    else if (length && strspn(text, "-0123456789") == length) {
        char *end = NULL;
        errno = 0;
        out->kind = TW_SETTING_INTEGER;
        out->integer = strtoll(text, &end, 10);
        return !*end && !errno;
    } else return tw_parse_number(text, &out->number);
    return true;
}

/* Cuts `text` up in place. Returns the number of the first line that is wrong, or 0. */
static int64_t read_lines(char *text, tw_setting *settings, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        size_t key = strcspn(text, "=\n"), line = strcspn(text, "\n");
        text[key] = text[line] = '\0';
        if (key == line || !read_value(text + key + 1, &settings[i])) return i + 1;
        settings[i].key = unescaped(text);
        text += line + 1;
    }
    return *text ? count + 1 : 0;
}

const tw_setting *tw_noted_settings(tw_world *w, const tw_world *noted, int64_t *count) {
    const char *note = tw_note(noted, "settings");
    if (count) *count = 0;
    if (!count || !note) {
        if (count)
            tw_setup_error(w, TW_ERR_NOT_FOUND, "no settings are noted: tw_load_model did not set that world up");
        else tw_setup_error(w, TW_ERR_INVALID, "tw_noted_settings needs a place for the count");
        return NULL;
    }
    int64_t lines = 0;
    for (const char *at = note; *at; at++) lines += *at == '\n';
    tw_setting *settings = tw_world_alloc(w, (size_t)lines * sizeof *settings + strlen(note) + 1);
    if (!settings) return NULL;
    int64_t wrong = read_lines(memcpy(settings + lines, note, strlen(note) + 1), settings, lines);
    if (wrong) {
        tw_setup_error(w, TW_ERR_DAMAGED, "line %lld of the note \"settings\" is not key=value", (long long)wrong);
        return NULL;
    }
    *count = lines;
    return settings;
}
