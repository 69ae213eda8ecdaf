/* Knows just enough of Lua's tokens to skip comments and strings. */
#include "file_kind.h"

#include <ctype.h>
#include <string.h>

/* The end of the long bracket that opens at `at`, or NULL if none does. */
static const char *past_long_bracket(const char *at) {
    if (*at != '[') return NULL;
    size_t level = strspn(at + 1, "=");
    if (at[1 + level] != '[') return NULL;
    for (at += level + 2; *at; at++)
        if (*at == ']' && strspn(at + 1, "=") == level && at[1 + level] == ']') return at + level + 2;
    return at;
}

static const char *past_quotes(const char *at) {
    char quote = *at++;
    while (*at && *at != quote) at += at[0] == '\\' && at[1] ? 2 : 1;
    return *at ? at + 1 : at;
}

static const char *past_token(const char *at) {
    bool comment = at[0] == '-' && at[1] == '-';
    const char *end = past_long_bracket(comment ? at + 2 : at);
    if (end) return end;
    if (comment) return at + strcspn(at, "\r\n");
    if (*at == '"' || *at == '\'') return past_quotes(at);
    for (end = at; isalnum((unsigned char)*end) || *end == '_';) end++;
    return end == at ? at + 1 : end;
}

static bool is(const char *token, const char *end, const char *word) {
    return (size_t)(end - token) == strlen(word) && strncmp(token, word, strlen(word)) == 0;
}

bool tw_cli_is_lua_model(const char *text) {
    for (const char *at = text, *end; *at; at = end) {
        end = past_token(at);
        if (is(at, end, "set_up")) return true;
        if (is(at, end, "require") && strncmp(end + strspn(end, " (\"'"), "tickwork", strlen("tickwork")) == 0)
            return true;
    }
    return false;
}
