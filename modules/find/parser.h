/* What the parts of the parser share. A function that gives a node gives NULL once the condition has been refused, and
 * takes NULL for any node, so the grammar need not check each step. */
#ifndef TW_FIND_PARSER_H
#define TW_FIND_PARSER_H

#include "condition.h"

#define MOST_SHOWN 160 /* bytes of the text in a message */

/* The arguments of a "%.*s" that shows part of the text. */
#define SHOWN(c, span) tw_cond_shown_length(c, span), (c)->text + (span).start

typedef enum TokenKind { END, NAME, NUMBER, QUOTED, SIGN } TokenKind;

typedef struct Token {
    TokenKind kind;
    Span span;
} Token;

/* The closest known name to one that was typed. `hint` stays empty if none is close. */
typedef struct Suggestion {
    char typed[MOST_SHOWN + 1];
    int32_t distance;
    char hint[2 * TW_MAX_NAME + 32];
} Suggestion;

TW_INLINE bool spells(const tw_condition *c, Span span, const char *word) {
    return strlen(word) == (size_t)(span.end - span.start) && memcmp(c->text + span.start, word, strlen(word)) == 0;
}
TW_INLINE Span joined(Span a, Span b) {
    return (Span){a.start < b.start ? a.start : b.start, a.end > b.end ? a.end : b.end};
}

/* ---- words.c ---- */

/* The token that follows byte `from`. A fault gives END. */
Token tw_cond_token(tw_condition *c, int32_t from);
int tw_cond_shown_length(const tw_condition *c, Span span);
/* A word, or what is within quotes, as a string in `out`, which has room for a whole condition. */
const char *tw_cond_spelling(const tw_condition *c, Span span, char *out);
Node *tw_cond_number(tw_condition *c, Span span, bool negative);

/* ---- names.c ---- */

Suggestion tw_cond_suggestion(const tw_condition *c, Span typed);
/* `component` is NULL, or goes before the name in the hint. */
void tw_cond_suggest(Suggestion *s, const char *component, const char *name);
/* A field of `owner`, or with NULL of the row or a resource. With an empty `field` it is the component's presence. A
 * list gives its ELEMENT. */
Node *tw_cond_field(tw_condition *c, Node *owner, Span component, Span field);
/* What a WORD or a TEXT means beside `other`, which may be NULL. Any other node stays as it is. */
Node *tw_cond_settle(tw_condition *c, Node *n, const Node *other);

/* ---- types.c ---- */

Node *tw_cond_node(tw_condition *c, Operation operation, tw_type type, Span span, Node *left, Node *right);
/* An integer, an enum, a bool, an entity or a symbol, of the low bits. */
Node *tw_cond_constant(tw_condition *c, tw_type type, Span span, uint64_t bits);
Node *tw_cond_float(tw_condition *c, Span span, double value);
/* The node as one value for each row, or as a test. */
Node *tw_cond_value(tw_condition *c, Node *n);
Node *tw_cond_test(tw_condition *c, Node *n);
/* `b` is `a` again for ABSOLUTE. */
Node *tw_cond_arithmetic(tw_condition *c, Operation operation, Node *a, Node *b);
/* With `swap`, the test is of `b` against `a`. */
Node *tw_cond_comparison(tw_condition *c, Operation operation, bool swap, Node *a, Node *b);
Node *tw_cond_membership(tw_condition *c, Node *sought, Node *list);

#endif
