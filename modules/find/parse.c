/* The grammar of a condition, by recursive descent:
 *
 *     any        = all {"or" all}
 *     all        = negation {"and" negation}
 *     negation   = "not" negation | comparison
 *     comparison = sum [("==" | "!=" | "<" | "<=" | ">" | ">=") sum | ["not"] "in" ("(" sum {"," sum} ")" | sum)]
 *     sum        = product {("+" | "-") product}
 *     product    = factor {("*" | "/" | "%") factor}
 *     factor     = "-" factor | number | text | "(" any ")" | function "(" any ")" | word | path
 *     path       = step {"." step}
 *     step       = component ["." field ["[" number "]"]] */
#include "parser.h"

#include <math.h>

typedef struct Parser {
    tw_condition *c;
    Token token;   /* the next; END once the condition has been refused */
    int32_t end;   /* of the last that was taken */
    int32_t words; /* taken so far */
    int32_t depth;
} Parser;

static Node *parse_any(Parser *p);

static bool sees(const Parser *p, const char *word) {
    return p->c->status == TW_OK && p->token.kind != END && spells(p->c, p->token.span, word);
}

static Span take(Parser *p) {
    const Span taken = p->token.span;
    if (++p->words > TW_MAX_CONDITION_WORDS)
        tw_cond_refuse(p->c, TW_ERR_LIMIT, taken.start, "it has more than %d words and signs", TW_MAX_CONDITION_WORDS);
    p->end = taken.end;
    p->token = tw_cond_token(p->c, taken.end);
    if (p->c->status != TW_OK) p->token.kind = END;
    return taken;
}

static bool accept(Parser *p, const char *word) {
    if (!sees(p, word)) return false;
    take(p);
    return true;
}

/* A word of the language is a component's name if a dot follows it. */
static bool sees_word(const Parser *p, const char *word) {
    return sees(p, word) && p->c->text[p->token.span.end] != '.';
}

static bool sees_operator(const Parser *p) {
    return sees_word(p, "and") || sees_word(p, "or") || sees_word(p, "not") || sees_word(p, "in");
}

static Node *expected(Parser *p, const char *wanted) {
    static const char words[][4] = {"and", "or", "not", "in"};
    const Span span = p->token.span;
    if (p->token.kind == END)
        return tw_cond_refuse(p->c, TW_ERR_INVALID, span.start, "it ends where %s should be", wanted);
    Suggestion s = tw_cond_suggestion(p->c, span);
    for (size_t i = 0; p->token.kind == NAME && i < sizeof words / sizeof *words; i++)
        tw_cond_suggest(&s, NULL, words[i]);
    return tw_cond_refuse(p->c, TW_ERR_INVALID, span.start, "\"%.*s\" is where %s should be%s", SHOWN(p->c, span),
                          wanted, sees_operator(p) ? "" : s.hint);
}

static Node *nested(Parser *p, Node *(*parse)(Parser *)) {
    if (p->depth == TW_MAX_CONDITION_DEPTH)
        return tw_cond_refuse(p->c, TW_ERR_LIMIT, p->end - 1, "it is nested more than %d deep", TW_MAX_CONDITION_DEPTH);
    p->depth++;
    Node *n = parse(p);
    p->depth--;
    return n;
}

/* Has the node cover all that has been taken since `start`, for messages. A WORD's span is its spelling. */
static Node *covering(const Parser *p, int32_t start, Node *n) {
    if (n && n->operation >= CONSTANT) n->span = (Span){start, p->end};
    return n;
}

/* ---- Values ---- */

static Node *parse_index(Parser *p, Node *list) {
    tw_condition *c = p->c;
    if (list->operation != ELEMENT)
        return tw_cond_refuse(c, TW_ERR_INVALID, p->end - 1, "%.*s is not a list or an array", SHOWN(c, list->span));
    if (p->token.kind != NUMBER) return expected(p, "an index from 0");
    const Node *index = tw_cond_number(c, take(p), false);
    const int32_t length = list->left->field.length ? list->left->field.length : TW_MAX_LIST;
    if (!index) return NULL;
    if (index->type != TW_I64 || index->constant.i64 >= length)
        return tw_cond_refuse(c, TW_ERR_INVALID, index->span.start, "an index of %.*s is an integer from 0 to %d",
                              SHOWN(c, list->span), length - 1);
    if (!accept(p, "]")) return expected(p, "\"]\"");
    Node *n = tw_cond_node(c, INDEX, list->type, (Span){list->span.start, p->end}, list->left, NULL);
    if (!n) return NULL;
    n->constant = index->constant;
    n->info = list->info;
    n->element = list->left->element;
    return n;
}

/* The first component has been taken. */
static Node *parse_path(Parser *p, Span component) {
    for (Node *n = NULL;; component = take(p)) {
        Span field = {0, 0};
        if (accept(p, ".")) {
            if (p->token.kind != NAME) return expected(p, "a field");
            field = take(p);
        }
        n = tw_cond_field(p->c, n, component, field);
        if (n && accept(p, "[")) n = parse_index(p, n);
        if (!n || !accept(p, ".")) return n;
        if (p->token.kind != NAME) return expected(p, "a component");
    }
}

static Node *call_has(tw_condition *c, Node *n) {
    n = n->operation == WORD ? tw_cond_field(c, NULL, n->span, (Span){0, 0}) : n;
    if (n && n->operation == ELEMENT && !n->left->element) return tw_cond_node(c, HAS_VALUE, 0, n->span, n->left, NULL);
    if (!(n = tw_cond_value(c, n))) return NULL;
    if (n->operation == FIELD && !*n->field.name) return tw_cond_test(c, n);
    return tw_cond_node(c, HAS_VALUE, 0, n->span, n, NULL);
}

static Node *call(tw_condition *c, Span name, Node *n) {
    if (spells(c, name, "has")) return call_has(c, n);
    if (spells(c, name, "abs")) return tw_cond_arithmetic(c, ABSOLUTE, n, n);
    if (spells(c, name, "len")) {
        if (n->operation == ELEMENT && !n->left->element)
            return tw_cond_node(c, LENGTH, TW_I64, n->span, n->left, NULL);
        return tw_cond_refuse(c, TW_ERR_INVALID, n->span.start, "len takes one list field, which %.*s is not",
                              SHOWN(c, n->span));
    }
    if (!(n = tw_cond_value(c, n))) return NULL;
    c->needs_state = true;
    if (n->type == TW_ENTITY) return tw_cond_node(c, ALIVE, 0, n->span, n, NULL);
    return tw_cond_refuse(c, TW_ERR_INVALID, n->span.start, "alive takes an entity, which %.*s is not",
                          SHOWN(c, n->span));
}

static Node *parse_group(Parser *p) {
    Node *n = nested(p, parse_any);
    return accept(p, ")") ? n : expected(p, "\")\"");
}

static Node *parse_call(Parser *p, Span name) {
    static const char functions[][6] = {"has", "alive", "len", "abs"};
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
        if (!spells(p->c, name, functions[i])) continue;
        Node *argument = parse_group(p);
        return argument ? covering(p, name.start, call(p->c, name, argument)) : NULL;
    }
    return tw_cond_refuse(p->c, TW_ERR_NOT_FOUND, name.start,
                          "there is no function \"%.*s\"; there are has, alive, len and abs", SHOWN(p->c, name));
}

static Node *parse_factor(Parser *p) {
    tw_condition *c = p->c;
    const int32_t start = p->token.span.start;
    if (accept(p, "(")) return covering(p, start, parse_group(p));
    if (accept(p, "-")) {
        if (p->token.kind == NUMBER) return covering(p, start, tw_cond_number(c, take(p), true));
        if (sees_word(p, "inf")) return covering(p, start, tw_cond_float(c, take(p), -(double)INFINITY));
        Node *operand = nested(p, parse_factor);
        return tw_cond_arithmetic(c, MULTIPLY, operand, tw_cond_constant(c, TW_I64, (Span){start, p->end}, UINT64_MAX));
    }
    if (p->token.kind == NUMBER) return tw_cond_number(c, take(p), false);
    if (p->token.kind == QUOTED) return tw_cond_node(c, TEXT, 0, take(p), NULL, NULL);
    if (p->token.kind != NAME || sees_operator(p)) return expected(p, "a name or a value");
    const Span name = take(p);
    if (accept(p, "(")) return parse_call(p, name);
    return sees(p, ".") || sees(p, "[") ? parse_path(p, name) : tw_cond_node(c, WORD, 0, name, NULL, NULL);
}

static Node *parse_product(Parser *p) {
    for (Node *n = parse_factor(p);;) {
        const Operation operation = accept(p, "*")   ? MULTIPLY
                                    : accept(p, "/") ? DIVIDE
                                    : accept(p, "%") ? MODULO
                                                     : WORD;
        if (operation == WORD) return n;
        n = tw_cond_arithmetic(p->c, operation, n, parse_factor(p));
    }
}

static Node *parse_sum(Parser *p) {
    for (Node *n = parse_product(p);;) {
        const Operation operation = accept(p, "+") ? ADD : accept(p, "-") ? SUBTRACT : WORD;
        if (operation == WORD) return n;
        n = tw_cond_arithmetic(p->c, operation, n, parse_product(p));
    }
}

/* ---- Tests ---- */

static Node *join(tw_condition *c, Operation operation, Node *a, Node *b) {
    if (!(a = tw_cond_test(c, a)) || !(b = tw_cond_test(c, b))) return NULL;
    return tw_cond_node(c, operation, 0, joined(a->span, b->span), a, b);
}

static Node *negated(tw_condition *c, Node *n) {
    return (n = tw_cond_test(c, n)) ? tw_cond_node(c, NOT, 0, n->span, n, NULL) : NULL;
}

/* After "in". */
static Node *parse_members(Parser *p, Node *sought) {
    if (!accept(p, "(")) return tw_cond_membership(p->c, sought, parse_sum(p));
    Node *n = NULL;
    do {
        Node *equal = tw_cond_comparison(p->c, EQUAL, false, sought, nested(p, parse_sum));
        n = n ? join(p->c, OR, n, equal) : equal;
    } while (accept(p, ","));
    return accept(p, ")") ? n : expected(p, "\",\" or \")\"");
}

static Node *parse_comparison(Parser *p) {
    static const struct {
        char sign[3];
        bool swap;
        Operation operation;
    } signs[] = {{"==", false, EQUAL},   {"!=", false, UNEQUAL}, {"<", false, LESS},
                 {"<=", false, AT_MOST}, {">", true, LESS},      {">=", true, AT_MOST}};
    const size_t count = sizeof signs / sizeof *signs;
    const int32_t start = p->token.span.start;
    Node *n = parse_sum(p);
    if (accept(p, "in")) return covering(p, start, parse_members(p, n));
    if (accept(p, "not"))
        return accept(p, "in") ? covering(p, start, negated(p->c, parse_members(p, n))) : expected(p, "\"in\"");
    /* A second sign is refused, since a comparison is no value. */
    for (size_t i = 0; i < count;) {
        if (!accept(p, signs[i++].sign)) continue;
        n = tw_cond_comparison(p->c, signs[i - 1].operation, signs[i - 1].swap, n, parse_sum(p));
        i = 0;
    }
    return n;
}

static Node *parse_negation(Parser *p) {
    if (!sees_word(p, "not")) return parse_comparison(p);
    const int32_t start = take(p).start;
    return covering(p, start, negated(p->c, nested(p, parse_negation)));
}

/* Each side is checked before the next is read, so that the first fault in the text is the one that is told. */
static Node *parse_all(Parser *p) {
    Node *n = parse_negation(p);
    while (accept(p, "and") && (n = tw_cond_test(p->c, n))) n = join(p->c, AND, n, parse_negation(p));
    return n;
}

static Node *parse_any(Parser *p) {
    Node *n = parse_all(p);
    while (accept(p, "or") && (n = tw_cond_test(p->c, n))) n = join(p->c, OR, n, parse_all(p));
    return n;
}

Node *tw_cond_parse(tw_condition *c) {
    Parser p = {.c = c, .token = tw_cond_token(c, 0)};
    Node *n = parse_any(&p);
    return p.token.kind == END ? tw_cond_test(c, n) : expected(&p, "\"and\", \"or\" or the end");
}
