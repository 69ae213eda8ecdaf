/* Working out a node for a tile of rows. The limit on a condition's words bounds the depth of the recursion. */
#include "condition.h"

static const uint8_t *calculate(tw_condition *c, Node *n, Tile tile, const uint8_t *rows) {
    int64_t overflow = tw_cond_calculate(n, tile.count, rows);
    if (overflow < 0) return n->rows;
    const int length = n->span.end - n->span.start;
    tw_cond_refuse(
        c, TW_ERR_INVALID, n->span.start,
        "%.*s does not fit a signed 64-bit integer in row %lld of \"%s\"; to work in floats, start with 1.0 *",
        length < 200 ? length : 200, c->text + n->span.start, (long long)tile.first + overflow,
        tw_table_about(c->holder, c->table)->name);
    return c->none;
}

/* ---- Lists ---- */

static const uint8_t *pick_elements(tw_condition *c, Node *n, Tile tile, const uint8_t *rows) {
    const size_t width = tw_type_size(n->type);
    for (int64_t i = 0; i < tile.count; i++) {
        const char *elements = NULL;
        n->rows[i] = rows[i] && tw_cond_read_list(c, n->left, i, &elements) > n->constant.i64 && elements;
        if (n->rows[i]) memcpy(value_at(n, width, i), elements + (size_t)n->constant.i64 * width, width);
    }
    return n->rows;
}

static void compare_elements(tw_condition *c, Node *n, int64_t count) {
    const int32_t *owners = n->values;
    const uint8_t *equal = tw_cond_evaluate(c, n->right, (Tile){0, count}, c->all);
    for (int64_t i = 0; i < count; i++) n->rows[owners[i]] |= equal[i];
}

/* The elements of many rows are laid out as tiles of their own, so they are compared as any other values are. */
static const uint8_t *search_lists(tw_condition *c, Node *n, Tile tile, const uint8_t *rows) {
    Node *list = n->element->left;
    const size_t width = tw_type_size(list->type), sought_width = n->left ? tw_type_size(n->left->type) : 0;
    int32_t *owners = n->values;
    int64_t filled = 0;
    rows = tw_cond_evaluate(c, list, tile, rows);
    memset(n->rows, 0, (size_t)tile.count);
    for (int64_t i = 0; i < tile.count; i++) {
        const char *elements = NULL;
        for (int64_t left = rows[i] ? tw_cond_read_list(c, list, i, &elements) : 0; left > 0 && elements;) {
            const int64_t run = left < c->tile_rows - filled ? left : c->tile_rows - filled;
            memcpy(value_at(n->element, width, filled), elements, (size_t)run * width);
            for (int64_t k = filled; k < filled + run; k++) owners[k] = (int32_t)i;
            for (int64_t k = filled; n->left && k < filled + run; k++)
                memcpy(value_at(n->sought, sought_width, k), value_at(n->left, sought_width, i), sought_width);
            elements += (size_t)run * width;
            left -= run;
            if ((filled += run) < c->tile_rows) continue;
            compare_elements(c, n, filled);
            filled = 0;
        }
    }
    compare_elements(c, n, filled);
    return n->rows;
}

/* ---- Any node ---- */

static const uint8_t *rows_without(Node *n, Tile tile, const uint8_t *rows, const uint8_t *taken) {
    uint8_t *rest = n->rows;
    TW_FOR_ROWS (i, tile.count) rest[i] = rows[i] ^ taken[i];
    return rest;
}

static const uint8_t *either(tw_condition *c, Node *n, Tile tile, const uint8_t *rows) {
    const uint8_t *first = tw_cond_evaluate(c, n->left, tile, rows);
    const uint8_t *second = tw_cond_evaluate(c, n->right, tile, rows_without(n, tile, rows, first));
    uint8_t *both = n->rows;
    TW_FOR_ROWS (i, tile.count) both[i] = first[i] | second[i];
    return both;
}

/* For a node that needs all of its operands, which have values in `rows`. */
static const uint8_t *apply(tw_condition *c, Node *n, Tile tile, const uint8_t *rows) {
    uint8_t *out = n->rows;
    switch (n->operation) {
    case FIELD: return tw_cond_read_field(c, n, tile, rows);
    case INDEX: return pick_elements(c, n, tile, rows);
    case LENGTH:
        for (int64_t i = 0; i < tile.count; i++)
            if (rows[i]) ((int64_t *)n->values)[i] = tw_cond_read_list(c, n->left, i, NULL);
        return rows;
    case IS_TRUE: {
        const uint8_t *values = n->left->values;
        TW_FOR_ROWS (i, tile.count) out[i] = rows[i] & (values[i] != 0);
        return out;
    }
    case ALIVE:
        for (int64_t i = 0; i < tile.count; i++)
            out[i] = rows[i] && tw_current_table(c->holder, ((const tw_entity *)n->left->values)[i], NULL).id;
        return out;
    case LESS:
    case AT_MOST:
    case EQUAL:
    case UNEQUAL: tw_cond_compare(c->isa, n, tile.count, rows); return out;
    case HAS_VALUE:
    case AND: return rows;
    default: return calculate(c, n, tile, rows);
    }
}

static bool is_empty(const tw_condition *c, Tile tile, const uint8_t *rows) {
    return c->status != TW_OK || !memchr(rows, 1, (size_t)tile.count);
}

const uint8_t *tw_cond_evaluate(tw_condition *c, Node *n, Tile tile, const uint8_t *rows) {
    if (n->operation == TICK) {
        const int64_t of_file = c->file && c->tick == TW_LAST_TICK ? tw_file_about(c->file)->last_tick : c->tick;
        *(int64_t *)n->values = c->file && c->may_load ? of_file : tw_tick(c->holder);
        tw_cond_spread(n, c->tile_rows);
        return rows;
    }
    if (n->operation == CONSTANT || n->operation == ELEMENT || n->operation == SOUGHT) return rows;
    if (is_empty(c, tile, rows)) return c->none;
    if (n->operation == SELF) return tw_cond_read_column(c, TW_HANDLES_COLUMN, tile, n->values) ? rows : c->none;
    if (n->operation == OR) return either(c, n, tile, rows);
    if (n->operation == NOT) return rows_without(n, tile, rows, tw_cond_evaluate(c, n->left, tile, rows));
    if (n->left) rows = tw_cond_evaluate(c, n->left, tile, rows);
    if (n->operation == CONTAINS) return search_lists(c, n, tile, rows);
    if (!n->left) return tw_cond_read_field(c, n, tile, rows);
    if (n->right) rows = tw_cond_evaluate(c, n->right, tile, rows);
    return is_empty(c, tile, rows) ? c->none : apply(c, n, tile, rows);
}
