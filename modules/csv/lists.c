/* Reads a list as JSON, Python, NumPy and R print one, or as a person types it: [1, 2], [1 2], c(1, 2) or 1;2.
 *
 * One cell has one separator: a semicolon or a bar if it has any outside quotes, or else a comma, or else spaces. So
 * 1,5; 2,5 is two numbers. */
#include "lists.h"

#include <stdlib.h>

#define SPACES " \t\r\n"
#define NUMPY_TEXT "np.str_("

typedef struct List {
    Job *job;
    const Column *column;
    Marks marks;
    char *at; /* in a copy of the cell, which is cut into elements where it lies */
    bool bracketed;
    char separator; /* a space stands for any run of SPACES */
} List;

static bool is_quote(char c) { return c == '"' || c == '\''; }

static char *trim(char *text) {
    text += strspn(text, SPACES);
    for (char *end = text + strlen(text); end > text && strchr(SPACES, end[-1]);) *--end = '\0';
    return text;
}

/* From an opening quote to its closing one, or else to the NUL. */
static char *closing_quote(char *text) {
    char quote = *text++;
    while (*text && *text != quote) text += *text == '\\' && text[1] ? 2 : 1;
    return text;
}

static tw_status strip_brackets(List *list) {
    char *text = list->at = trim(list->at);
    size_t opening = *text && strchr("[({", *text) ? 1 : strncmp(text, "c(", 2) == 0 ? 2 : 0;
    if (!opening) return TW_OK;
    char closing = (char)(*text == '[' ? ']' : *text == '{' ? '}' : ')'), *last = text + strlen(text) - 1;
    if (*last != closing)
        return tw_csv_fail(
            list->job, TW_ERR_INVALID,
            "the list \"%.60s\" does not end with %c; a cell that holds the file's delimiter needs quotes", text,
            closing);
    *last = '\0';
    list->at = trim(text + opening);
    list->bracketed = true;
    return TW_OK;
}

/* On its way, it makes plain spaces of the no-break spaces before an element. */
static char find_separator(char *text) {
    char found = ' ';
    for (bool starts = true; *text; text++) {
        if (starts && strncmp(text, "\xC2\xA0", 2) == 0) text[0] = text[1] = ' ';
        if (starts && is_quote(*text) && !*(text = closing_quote(text))) break;
        if (*text == ';' || *text == '|') return *text;
        if (*text == ',') found = ',';
        starts = strchr(SPACES ",(", *text) != NULL;
    }
    return found;
}

/* Without brackets, 1,234 may be one number and "red fox" one text. */
static tw_status refuse_ambiguous(const List *list) {
    const char *text = list->at;
    bool comma_is_decimal = list->marks.comma || (!list->marks.point && list->marks.usual == ',');
    bool one_number = holds_numbers(list->column) && !list->bracketed && list->separator == ',' &&
                      (tw_csv_is_number(text, '.') ||
                       (is_float(list->column->info.type) && comma_is_decimal && tw_csv_is_number(text, ',')));
    bool one_text = list->column->info.type == TW_SYMBOL && list->separator == ' ' && !is_quote(*text) &&
                    strpbrk(text, SPACES) && strncmp(text, NUMPY_TEXT, strlen(NUMPY_TEXT)) != 0;
    if (!one_number && !one_text) return TW_OK;
    return tw_csv_fail(list->job, TW_ERR_INVALID, "\"%.60s\" is ambiguous: it may be one element or several; write %s",
                       text, one_number ? "the list in brackets, with decimal points: [1.5, 2]" : "each in quotes");
}

static bool take_hex(const char **text, size_t digits, uint32_t *code) {
    char copy[9] = "";
    for (size_t i = 0; i < digits; i++)
        if (!(copy[i] = (*text)[i]) || !strchr("0123456789abcdefABCDEF", copy[i])) return false;
    *code = (uint32_t)strtoul(copy, NULL, 16);
    *text += digits;
    return true;
}

/* The character that an escape of JSON or Python stands for, from after its backslash. 0 if it is none. */
static uint32_t take_escape(const char **text) {
    static const char letters[] = "\"'\\/bfnrt", meanings[] = "\"'\\/\b\f\n\r\t";
    char letter = *(*text)++;
    const char *simple = strchr(letters, letter);
    if (simple) return (uint32_t)meanings[simple - letters];
    uint32_t code, low;
    if (!strchr("xuU", letter) || !take_hex(text, letter == 'x' ? 2 : letter == 'u' ? 4 : 8, &code)) return 0;
    if (code < 0xD800 || code > 0xDFFF) return code <= 0x10FFFF ? code : 0;
    if (code >= 0xDC00 || strncmp(*text, "\\u", 2) != 0) return 0;
    *text += 2;
    if (!take_hex(text, 4, &low) || low < 0xDC00 || low > 0xDFFF) return 0;
    return 0x10000 + ((code - 0xD800) << 10) + (low - 0xDC00);
}

static char *put_utf8(char *out, uint32_t code) {
    static const uint8_t leads[] = {0, 0xC0, 0xE0, 0xF0};
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *out++ = (char)(leads[more] | code >> 6 * more);
    while (more--) *out++ = (char)(0x80 | (code >> 6 * more & 0x3F));
    return out;
}

/* In place: no character is longer than its escape. */
static tw_status unescape(Job *job, char *text) {
    char *out = text;
    for (const char *in = text; *in;) {
        if (*in != '\\') {
            *out++ = *in++;
            continue;
        }
        const char *escape = in++;
        uint32_t code = take_escape(&in);
        if (!code)
            return tw_csv_fail(job, TW_ERR_INVALID, "\"%.2s\" starts no valid escape; write a backslash as \\\\",
                               escape);
        out = put_utf8(out, code);
    }
    *out = '\0';
    return TW_OK;
}

/* Cuts the next element out, with any quotes that it has. */
static char *take_element(List *list) {
    char *start = list->at, *end = start;
    if (strncmp(end, NUMPY_TEXT, strlen(NUMPY_TEXT)) == 0) end += strlen(NUMPY_TEXT);
    if (is_quote(*end)) end = closing_quote(end);
    end += strcspn(end, list->separator == ' ' ? SPACES : (char[]){list->separator, '\0'});
    list->at = *end ? end + 1 + strspn(end + 1, SPACES) : end;
    *end = '\0';
    return trim(start);
}

/* NumPy prints an element of a Python list as np.float32(1.5) or np.True_. */
static char *strip_numpy(const List *list, char *text) {
    if (!list->bracketed || strncmp(text, "np.", 3) != 0) return text;
    char *last = text + strlen(text) - 1, *opening = strchr(text, '(');
    if (opening ? *last != ')' : *last != '_' || list->column->info.type != TW_BOOL) return text;
    *last = '\0';
    return opening ? opening + 1 : text + 3;
}

/* A point in brackets is a program's, whatever the file's own decimal mark; but 1.000 may be a person's thousand. */
static Marks marks_for(const List *list, const char *text) {
    if (!list->bracketed || strchr(text, ',')) return list->marks;
    return (Marks){.point = true, .comma = !is_float(list->column->info.type), .usual = '.'};
}

static tw_status parse_element(const List *list, char *text, void *out) {
    const tw_column_info *info = &list->column->info;
    Job *job = list->job;
    text = strip_numpy(list, text);
    bool quoted = is_quote(*text);
    if (quoted) {
        char *end = closing_quote(text++);
        if (!*end || end[1])
            return tw_csv_fail(job, TW_ERR_INVALID, "%.60s %s", text - 1,
                               *end ? "has text after its closing quote" : "has no closing quote");
        *end = '\0';
    } else if (!*text) {
        return tw_csv_fail(job, TW_ERR_INVALID, "it is empty; remove the extra '%c'", list->separator);
    } else if (strpbrk(text, "\"[]")) {
        return tw_csv_fail(job, TW_ERR_INVALID,
                           "%.60s has a quote or a bracket; lists do not nest, and such a text needs quotes", text);
    } else if (strcmp(text, "...") == 0) {
        return tw_csv_fail(job, TW_ERR_INVALID, "\"...\" stands for elements that were left out; write them all");
    }
    if (info->type == TW_SYMBOL && tw_csv_raw_bits(text, out)) return TW_OK;
    if (quoted) TRY(unescape(job, text));
    if (info->type == TW_SYMBOL) return tw_csv_intern(job, text, out);
    bool missing = tw_csv_means_missing(text) || strcmp(text, "None") == 0 || strcmp(text, "null") == 0;
    if (missing && info->type == TW_ENTITY) return tw_csv_parse(job, TW_ENTITY, "null", list->marks, out);
    if (missing && is_float(info->type)) return tw_csv_parse(job, info->type, "NaN", list->marks, out);
    if (holds_numbers(list->column) && strpbrk(text, SPACES))
        return tw_csv_fail(job, TW_ERR_INVALID, "\"%.60s\" is not one number; put '%c' between all of them", text,
                           list->separator);
    return tw_csv_parse_field(job, list->column, text, marks_for(list, text), out);
}

tw_status tw_csv_parse_list(Job *job, const Column *column, const char *text, Marks marks, Bytes *spare,
                            Bytes *elements) {
    size_t size = tw_type_size(column->info.type), bytes = strlen(text) + 1;
    List list = {.job = job, .column = column, .marks = marks, .at = tw_csv_room(job, spare, bytes)};
    if (!list.at) return tw_csv_no_memory(job, "reading a list");
    memcpy(list.at, text, bytes);
    TRY(strip_brackets(&list));
    list.separator = find_separator(list.at);
    list.at += strspn(list.at, SPACES);
    TRY(refuse_ambiguous(&list));
    for (long long i = 1; *list.at; i++) {
        char *value = tw_csv_room(job, elements, size);
        if (!value) return tw_csv_no_memory(job, "reading a list");
        if (parse_element(&list, take_element(&list), value) != TW_OK) return tw_csv_prefix(job, "element %lld: ", i);
        elements->count += size;
    }
    return TW_OK;
}
