/* Names, lists of words, and suggestions for a name that was mistyped. */
#ifndef TW_TEXT_H
#define TW_TEXT_H

#include "base/error.h"

/* One entry of a list. The longest that can be valid is well inside this. */
typedef struct Word {
    char text[512];
    bool cut;
} Word;

/* Takes the next word, and advances `list`, which may point at NULL. */
bool tw_next_word(const char **list, Word *word);
int32_t tw_word_count(const char *list);
bool tw_list_has(const char *list, const char *name);

/* A word such as `key` or `key=value`. Between double quotes any text may stand, with "" for a quote. */
typedef struct Pair {
    Word key, value;
    bool has_value;
    bool open; /* a quote was not closed */
} Pair;
/* As tw_next_word. The pair has no quotes. */
bool tw_next_pair(const char **list, Pair *pair);

/* Ends `text` at its first `mark` and returns what followed; NULL if there is no mark. */
char *tw_split_at(char *text, char mark);
/* For "function(inner)", ends the text at the bracket and returns "inner"; otherwise NULL. */
char *tw_unwrap(char *text, const char *function);

/* `what` is the kind of thing named, for the message. */
tw_status tw_check_name(Error *error, const char *what, const char *name);

/* Offer every known name, then end the message with `hint`, which is empty if none was close. */
typedef struct Suggestion {
    const char *typed;
    int32_t distance;
    char hint[200];
} Suggestion;
void tw_suggest(Suggestion *suggestion, const char *known);

#endif
