/* Building nodes: which values go together, and in what type they meet. */
#include "parser.h"

#include <float.h>
#include <math.h>

typedef enum Kind { A_NUMBER, A_BOOL, AN_ENUM, A_SYMBOL, AN_ENTITY } Kind;

static Kind kind_of(const Node *n) {
    if (n->type == TW_BOOL) return A_BOOL;
    if (n->info && n->info->name_count) return AN_ENUM;
    return n->type == TW_SYMBOL ? A_SYMBOL : n->type == TW_ENTITY ? AN_ENTITY : A_NUMBER;
}

static const char *kind_name(const Node *n) {
    static const char names[][16] = {"a number", "true or false", "an enum", "a text", "an entity"};
    return names[kind_of(n)];
}

Node *tw_cond_node(tw_condition *c, Operation operation, tw_type type, Span span, Node *left, Node *right) {
    Node *n = tw_cond_resize(c, NULL, 0, sizeof *n);
    if (!n) return NULL;
    *n = (Node){.older = c->newest, .operation = operation, .type = type, .span = span, .left = left, .right = right};
    return c->newest = n;
}

Node *tw_cond_constant(tw_condition *c, tw_type type, Span span, uint64_t bits) {
    Node *n = tw_cond_node(c, CONSTANT, type, span, NULL, NULL);
    if (!n) return NULL;
    switch (tw_type_size(type)) {
    case 1: n->constant.u8 = (uint8_t)bits; break;
    case 2: n->constant.u16 = (uint16_t)bits; break;
    case 4: n->constant.u32 = (uint32_t)bits; break;
    default: n->constant.u64 = bits;
    }
    return n;
}

Node *tw_cond_float(tw_condition *c, Span span, double value) {
    return tw_cond_constant(c, TW_F64, span, (Value){.f64 = value}.u64);
}

static Node *widened(tw_condition *c, Node *n, tw_type type) {
    return !n || n->type == type ? n : tw_cond_node(c, CONVERT, type, n->span, n, NULL);
}

/* ---- What a node may be used as ---- */

static Node *refuse_test(tw_condition *c, const Node *n) {
    return tw_cond_refuse(c, TW_ERR_INVALID, n->span.start,
                          "%.*s is a condition, and not a value; join conditions with \"and\" or \"or\"",
                          SHOWN(c, n->span));
}

static bool refuse_list(tw_condition *c, const Node *n) {
    if (!n || !n->type || !n->element) return false;
    const Span list = n->element->span;
    tw_cond_refuse(c, TW_ERR_INVALID, n->span.start, "%.*s has many values; use \"x in %.*s\", len(%.*s) or %.*s[0]",
                   SHOWN(c, list), SHOWN(c, n->span), SHOWN(c, list), SHOWN(c, list));
    return true;
}

/* For a component that stands where one of its fields should. */
static bool refuse_component(tw_condition *c, const Node *n) {
    if (n->operation != FIELD || *n->field.name || !n->info) return false;
    tw_cond_refuse(c, TW_ERR_INVALID, n->span.start, "%.*s has fields; name one of them, such as \"%.*s.%s\"",
                   SHOWN(c, n->span), SHOWN(c, n->span), n->info->name);
    return true;
}

Node *tw_cond_value(tw_condition *c, Node *n) {
    if (!(n = tw_cond_settle(c, n, NULL)) || refuse_list(c, n)) return NULL;
    return n->type ? n : refuse_test(c, n);
}

Node *tw_cond_test(tw_condition *c, Node *n) {
    if (!(n = tw_cond_settle(c, n, NULL)) || !n->type) return n;
    if (refuse_list(c, n) || (n->field.resource.id && refuse_component(c, n))) return NULL;
    if (n->type == TW_BOOL) return tw_cond_node(c, IS_TRUE, 0, n->span, n, NULL);
    if (n->type == TW_ENTITY)
        return tw_cond_refuse(c, TW_ERR_INVALID, n->span.start,
                              "%.*s is an entity, and not a condition; compare it, or write alive(%.*s)",
                              SHOWN(c, n->span), SHOWN(c, n->span));
    return tw_cond_refuse(c, TW_ERR_INVALID, n->span.start,
                          "%.*s is %s, and not a condition; compare it by one of == != < <= > >=", SHOWN(c, n->span),
                          kind_name(n));
}

static Node *as_number(tw_condition *c, Node *n) {
    if (!(n = tw_cond_value(c, n)) || kind_of(n) == A_NUMBER) return n;
    if (refuse_component(c, n)) return NULL;
    return tw_cond_refuse(c, TW_ERR_INVALID, n->span.start, "%.*s is %s, and only numbers have arithmetic",
                          SHOWN(c, n->span), kind_name(n));
}

Node *tw_cond_arithmetic(tw_condition *c, Operation operation, Node *a, Node *b) {
    if (!(a = as_number(c, a)) || !(b = as_number(c, b))) return NULL;
    const tw_type type = operation == DIVIDE || is_float(a->type) || is_float(b->type) ? TW_F64 : TW_I64;
    const bool stays_unsigned = operation == MODULO && type == TW_I64 && a->type == TW_U64;
    Node *left = stays_unsigned ? a : widened(c, a, type), *right = operation == ABSOLUTE ? NULL : widened(c, b, type);
    return tw_cond_node(c, operation, type, joined(a->span, b->span), left, right);
}

/* ---- Comparisons ---- */

/* A number that was written out, in the type of `other` if it can be, so that a column is compared as it is stored. */
static Node *narrowed(tw_condition *c, Node *n, const Node *other) {
    const tw_type type = other->type;
    if (n->operation != CONSTANT || kind_of(n) != A_NUMBER || other->operation == CONSTANT) return n;
    const Value value = n->constant;
    const double real = n->type == TW_F64 ? value.f64 : n->type == TW_I64 ? (double)value.i64 : (double)value.u64;
    if (type == TW_ENTITY && n->type != TW_F64) return tw_cond_constant(c, type, n->span, value.u64);
    if (kind_of(other) != A_NUMBER || n->type == type) return n;
    if (type == TW_F32 && (fabs(real) <= FLT_MAX || fabs(real) > DBL_MAX))
        return tw_cond_constant(c, type, n->span, (Value){.f32 = (float)real}.u32);
    if (is_float(type)) return fabs(real) < 0x1p53 ? tw_cond_float(c, n->span, real) : n;
    if (n->type != TW_I64) return n;
    const int bits = 8 * (int)tw_type_size(type) - is_signed(type);
    const int64_t most = bits >= 63 ? INT64_MAX : ((int64_t)1 << bits) - 1, least = is_signed(type) ? -most - 1 : 0;
    return value.i64 >= least && value.i64 <= most ? tw_cond_constant(c, type, n->span, value.u64) : n;
}

/* The type of 64 bits in which it is compared with one of another type. Where two still differ, the kernel is exact. */
static tw_type wide_type(tw_type type, tw_type other) {
    if (type == TW_I64 || type == TW_U64) return type;
    return is_float(type) || is_float(other) ? TW_F64 : TW_I64;
}

static bool have_same_names(const tw_field_info *a, const tw_field_info *b) {
    bool same = a->name_count == b->name_count;
    for (int32_t i = 0; same && i < a->name_count; i++) same = strcmp(a->names[i], b->names[i]) == 0;
    return same;
}

static bool check_comparable(tw_condition *c, Operation operation, const Node *a, const Node *b) {
    const Kind kind = kind_of(a);
    if (!a->type || !b->type) refuse_test(c, a->type ? b : a);
    else if (kind != kind_of(b) && !refuse_component(c, a) && !refuse_component(c, b))
        tw_cond_refuse(c, TW_ERR_INVALID, b->span.start, "%.*s is %s, but %.*s is %s", SHOWN(c, a->span), kind_name(a),
                       SHOWN(c, b->span), kind_name(b));
    else if (kind == AN_ENUM && kind_of(b) == AN_ENUM && !have_same_names(a->info, b->info))
        tw_cond_refuse(c, TW_ERR_INVALID, b->span.start, "%.*s and %.*s are enums with different names",
                       SHOWN(c, a->span), SHOWN(c, b->span));
    else if (kind != A_NUMBER && kind != AN_ENUM && operation != EQUAL && operation != UNEQUAL)
        tw_cond_refuse(c, TW_ERR_INVALID, a->span.start, "%.*s is %s, which has only == and !=", SHOWN(c, a->span),
                       kind_name(a));
    return c->status == TW_OK;
}

static Node *compare(tw_condition *c, Operation operation, bool swap, Node *a, Node *b) {
    if (!a || !b || !(a = tw_cond_settle(c, a, b)) || !(b = tw_cond_settle(c, b, a))) return NULL;
    if (a->type && b->type && (!(a = narrowed(c, a, b)) || !(b = narrowed(c, b, a)))) return NULL;
    if (!check_comparable(c, operation, a, b)) return NULL;
    const Span span = joined(a->span, b->span);
    const tw_type first = a->type, second = b->type;
    if (first != second || first == TW_BOOL) {
        a = widened(c, a, first == TW_BOOL ? TW_U8 : wide_type(first, second));
        b = widened(c, b, first == TW_BOOL ? TW_U8 : wide_type(second, first));
    }
    Node *n = tw_cond_node(c, operation, 0, span, a, b);
    if (n) n->swapped = swap;
    return n;
}

Node *tw_cond_comparison(tw_condition *c, Operation operation, bool swap, Node *a, Node *b) {
    return refuse_list(c, a) || refuse_list(c, b) ? NULL : compare(c, operation, swap, a, b);
}

Node *tw_cond_membership(tw_condition *c, Node *sought, Node *list) {
    if (!sought || !(list = tw_cond_settle(c, list, NULL))) return NULL;
    if (!list->type || !list->element) {
        if (refuse_component(c, list)) return NULL;
        return tw_cond_refuse(c, TW_ERR_INVALID, list->span.start,
                              "%.*s is not a list; after \"in\" comes a list field, or values such as (1, 2)",
                              SHOWN(c, list->span));
    }
    if (list->element->left->element)
        return tw_cond_refuse(c, TW_ERR_INVALID, list->span.start,
                              "%.*s is a list within a list; take one element of either, as with [0]",
                              SHOWN(c, list->element->span));
    if (!(sought = tw_cond_value(c, tw_cond_settle(c, sought, list)))) return NULL;
    const bool varies = sought->operation != CONSTANT;
    Node *each = varies ? tw_cond_node(c, SOUGHT, sought->type, sought->span, NULL, NULL) : sought;
    if (each) each->info = sought->info;
    Node *equal = compare(c, EQUAL, false, each, list);
    Node *n = tw_cond_node(c, CONTAINS, 0, joined(sought->span, list->span), varies ? sought : NULL, equal);
    if (!n) return NULL;
    n->element = list->element;
    n->sought = each;
    return n;
}
