/* Checks a look, and writes it as the note "map.look.TABLE": shape;colours;width;by, with each colour as #rrggbb. */
#include <tickwork/find.h>
#include <tickwork/host.h>
#include <tickwork/looks.h>
#include <tickwork/module.h>
#include <tickwork/reflect.h>
#include <tickwork/text.h>

#include <stdio.h>
#include <string.h>

#define SHAPES "circle square triangle arrow person house sheep wolf"
#define COLOURS "black grey white red orange brown yellow green lime turquoise cyan sky blue violet magenta pink"
#define WIDEST 1e15
#define REFUSE(w, status, desc, format, ...)                                                                           \
    tw_setup_error(w, status, "the look of \"%.63s\": " format, (desc)->table, __VA_ARGS__)

enum {
    CODE = sizeof "#rrggbb",
    LONGEST_WORD = TW_MAX_NAME + CODE,
    COLOURS_ROOM = TW_MAX_LOOK_COLOURS * (LONGEST_WORD + 1) + 1
};

/* In the order of COLOURS. */
static const char codes[][CODE] = {"#141414", "#8d8d8d", "#ffffff", "#e0403a", "#f1862c", "#8f6644",
                                   "#eded31", "#59b03c", "#2cd13b", "#1d9f78", "#54c4c4", "#4aa3df",
                                   "#3f74d8", "#9467c8", "#c42f82", "#e88ba1"};

/* Its place among the words of a list, or -1. */
static int place_in(const char *list, const char *word) {
    for (int place = 0; *list; place++) {
        size_t length = strcspn(list, " ");
        if (length == strlen(word) && strncmp(list, word, length) == 0) return place;
        list += length + (list[length] != '\0');
    }
    return -1;
}

static const char *code_of(const char *colour) {
    if (*colour == '#' && strlen(colour) == CODE - 1 && strspn(colour + 1, "0123456789abcdefABCDEF") == CODE - 2)
        return colour;
    int place = place_in(COLOURS, colour);
    return place < 0 ? NULL : codes[place];
}

/* What a look is coloured by. A condition is a bool with no name. */
static tw_status read_by(tw_world *w, const tw_look_desc *desc, tw_table table, tw_column_info *by) {
    const tw_column_info *column;
    for (int32_t i = 0; (column = tw_column_at(w, table, i)); i++) {
        if (strcmp(column->name, desc->by) != 0) continue;
        *by = *column;
        if (column->list) *by = (tw_column_info){.type = TW_I64};
        if (column->length <= 1) return TW_OK;
        return REFUSE(w, TW_ERR_INVALID, desc, "%s is an array; give a condition on one element", column->name);
    }
    *by = (tw_column_info){.type = TW_BOOL};
    tw_condition *condition = NULL;
    tw_status status = tw_condition_new(w, TW_WHERE(desc->by, .table = desc->table), &condition);
    tw_condition_free(condition);
    if (status == TW_OK) return TW_OK;
    char cause[512];
    (void)snprintf(cause, sizeof cause, "%s", tw_error(w));
    return REFUSE(w, status, desc, "`by` is neither a column nor a condition: %s", cause);
}

/* Whether the map's key could have that text. */
static bool can_be(const tw_column_info *by, const char *value) {
    for (int32_t i = 0; i < by->name_count; i++)
        if (strcmp(by->names[i], value) == 0) return true;
    if (by->name_count) return false;
    if (by->type == TW_BOOL) return place_in("false true", value) >= 0;
    if (by->type == TW_ENTITY) return place_in("null set", value) >= 0;
    if (by->type == TW_SYMBOL) return !strchr(value, ';');
    int64_t number;
    char again[24];
    if (by->type == TW_F32 || by->type == TW_F64 || !tw_parse_number_as(TW_I64, value, &number)) return false;
    tw_format_value(NULL, TW_I64, &number, again, sizeof again);
    return strcmp(again, value) == 0;
}

static tw_status read_colours(tw_world *w, const tw_look_desc *desc, const tw_column_info *by, char out[COLOURS_ROOM]) {
    const char *list = desc->colour ? desc->colour : "";
    for (int count = 0; *(list += strspn(list, " ")); count++) {
        size_t length = strcspn(list, " ");
        if (count == TW_MAX_LOOK_COLOURS || length > LONGEST_WORD)
            return REFUSE(w, TW_ERR_LIMIT, desc, "give at most %d colours, of at most %d bytes each",
                          TW_MAX_LOOK_COLOURS, LONGEST_WORD);
        char word[LONGEST_WORD + 1];
        (void)snprintf(word, sizeof word, "%.*s", (int)length, list);
        list += length;
        char *equals = strrchr(word, '=');
        const char *colour = equals ? equals + 1 : word, *code = code_of(colour);
        if (!code)
            return REFUSE(w, TW_ERR_INVALID, desc, "\"%s\" is no colour; give #rrggbb, or one of: " COLOURS, colour);
        if (!desc->by && (count || equals))
            return REFUSE(w, TW_ERR_INVALID, desc, "%s", "nothing chooses among its colours; give one, or `by`");
        if (equals) *equals = '\0';
        if (equals && (strlen(word) > TW_MAX_NAME || !can_be(by, word)))
            return REFUSE(w, TW_ERR_INVALID, desc, "\"%s\" is no name or whole number that %.200s can be; check it",
                          word, desc->by);
        size_t used = strlen(out);
        (void)snprintf(out + used, COLOURS_ROOM - used, "%s%.63s%s%.7s", count ? " " : "", equals ? word : "",
                       equals ? "=" : "", code);
    }
    return TW_OK;
}

tw_status tw_define_look(tw_world *w, const tw_look_desc *desc) {
    tw_look_desc own;
    tw_status status = tw_copy_definition(w, "look", desc, &own, sizeof own);
    if (status != TW_OK) return status;
    if (!own.table) return tw_setup_error(w, TW_ERR_INVALID, "a look has no `table`; give it one");
    tw_table table = tw_find_table(w, own.table);
    if (!table.id) return REFUSE(w, TW_ERR_NOT_FOUND, &own, "%s", "there is no such table; define it first");
    if (own.shape && place_in(SHAPES, own.shape) < 0)
        return REFUSE(w, TW_ERR_INVALID, &own, "\"%.63s\" is no shape; give one of: " SHAPES, own.shape);
    if (!(own.width >= 0 && own.width <= WIDEST))
        return REFUSE(w, TW_ERR_INVALID, &own, "%s", "its width must be from 0 to 1e15");

    tw_column_info by = {0};
    char colours[COLOURS_ROOM] = "", width[32], key[TW_MAX_NAME + sizeof "map.look."];
    if (own.by && (status = read_by(w, &own, table, &by)) != TW_OK) return status;
    if ((status = read_colours(w, &own, &by, colours)) != TW_OK) return status;
    char note[sizeof SHAPES + sizeof colours + sizeof width + TW_MAX_CONDITION_BYTES];
    tw_format_value(NULL, TW_F64, &own.width, width, sizeof width);
    (void)snprintf(key, sizeof key, "map.look.%s", own.table);
    (void)snprintf(note, sizeof note, "%s;%s;%s;%s", own.shape ? own.shape : "", colours, width, own.by ? own.by : "");
    status = tw_set_note(w, key, note);
    return status == TW_OK ? TW_OK : REFUSE(w, status, &own, "%s", "out of memory");
}
