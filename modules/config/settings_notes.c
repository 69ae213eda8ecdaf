/* A model's settings as the text of a note, and back. model.h has the syntax. No locale changes either direction. */
#include "settings.h"

#include <tickwork/file.h>
#include <tickwork/reflect.h>
#include <tickwork/text.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_NUMBER = 48 };

/* Counts all that is put, and keeps what fits, as snprintf does. */
typedef struct Text {
    char *bytes;
    size_t size, length;
} Text;

static void put(Text *text, const char *piece) {
    if (text->length < text->size) (void)snprintf(text->bytes + text->length, text->size - text->length, "%s", piece);
    text->length += strlen(piece);
}

static void put_escaped(Text *text, const char *raw) {
    for (; *raw; raw++) {
        char piece[4] = {*raw};
        if (strchr("%=\n", *raw)) (void)snprintf(piece, sizeof piece, "%%%02X", (unsigned char)*raw);
        put(text, piece);
    }
}

static void put_value(Text *text, const tw_setting *setting) {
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

size_t tw_format_setting(const tw_setting *setting, char *out, size_t size) {
    Text text = {.size = size};
    text.bytes = out;
    put_value(&text, setting);
    return text.length;
}

static size_t put_lines(Text text, const Tree *tree) {
    for (const tw_setting *setting = NULL; (setting = tw_settings_next(&tree->root, setting));) {
        put_escaped(&text, setting->key);
        put(&text, "=");
        put_value(&text, setting);
        put(&text, "\n");
    }
    return text.length;
}

tw_status tw_settings_note(Tree *tree) {
    tw_world *w = tree->load.world;
    size_t size = put_lines((Text){0}, tree) + 1;
    char *note = tw_settings_alloc(tree, size);
    if (!note) return TW_ERR_MEMORY;
    put_lines((Text){.bytes = note, .size = size}, tree);
    tw_status status = tw_set_note(w, "settings", note);
    if (status == TW_OK) status = tw_set_note(w, "model", tree->load.desc.model->name);
    if (status == TW_OK) status = tw_set_note(w, "plot", tree->load.desc.model->plot);
    return status == TW_OK ? TW_OK : tw_setup_error(w, status, "%s", tw_error(w));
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
        out->kind = TW_SETTING_INTEGER;
        return tw_parse_number_as(TW_I64, text, &out->integer);
    } else return tw_parse_number(text, &out->number);
    return true;
}

#define NO_NOTE "no settings are noted: that world was not loaded from a model"
#define BAD_LINE "line %lld of the note \"settings\" is not key=value"

/* The bytes that read_lines needs: a setting for each line, and a copy of the text. */
static size_t room_for(const char *note, int64_t *lines) {
    *lines = 0;
    for (const char *at = note; *at; at++) *lines += *at == '\n';
    return (size_t)*lines * sizeof(tw_setting) + strlen(note) + 1;
}

/* Returns the number of the first line that is wrong, or 0. */
static long long read_lines(const char *note, tw_setting *settings, int64_t count) {
    char *text = memcpy(settings + count, note, strlen(note) + 1);
    for (int64_t i = 0; i < count; i++) {
        size_t key = strcspn(text, "=\n"), line = strcspn(text, "\n");
        text[key] = text[line] = '\0';
        if (key == line || !read_value(text + key + 1, &settings[i])) return i + 1;
        settings[i].key = unescaped(text);
        text += line + 1;
    }
    return *text ? count + 1 : 0;
}

tw_status tw_settings_put_noted(tw_settings *s, const tw_world *noted) {
    if (!s) return TW_ERR_MEMORY;
    const char *note = tw_note(noted, "settings");
    if (!note) tw_settings_fail(s, TW_ERR_NOT_FOUND, NO_NOTE);
    int64_t lines = 0;
    tw_setting *settings = note ? tw_settings_alloc(s->tree, room_for(note, &lines)) : NULL;
    long long wrong = settings ? read_lines(note, settings, lines) : 0;
    if (wrong) tw_settings_fail(s, TW_ERR_DAMAGED, BAD_LINE, wrong);
    for (int64_t i = 0; settings && !wrong && i < lines; i++) tw_settings_put(s, &settings[i]);
    return tw_settings_status(s->tree);
}

const tw_setting *tw_noted_settings(tw_world *w, const tw_world *noted, int64_t *count) {
    const char *note = tw_note(noted, "settings");
    if (count) *count = 0;
    else tw_setup_error(w, TW_ERR_INVALID, "tw_noted_settings needs a place for the count");
    if (!note) tw_setup_error(w, TW_ERR_NOT_FOUND, NO_NOTE);
    int64_t lines = 0;
    tw_setting *settings = count && note ? tw_world_alloc(w, room_for(note, &lines)) : NULL;
    long long wrong = settings ? read_lines(note, settings, lines) : 0;
    if (wrong) tw_setup_error(w, TW_ERR_DAMAGED, BAD_LINE, wrong);
    if (wrong || !settings) return NULL;
    *count = lines;
    return settings;
}
