/* What the parts of a condition share.
 *
 * A condition is a tree of nodes, worked out a tile of rows at a time. Each node is given a mask of the rows that still
 * matter, and answers with those of them for which it is true, or has a value. That one rule gives "and" and "or" their
 * short circuits, carries absent components and dead references upwards, and keeps the slow work, which is following
 * references and searching lists, to the rows that need it. A node's values in any other row mean nothing.
 *
 * Nodes hold names, and find their columns as they run. So one tree serves every table, and outlasts a change of one.
 */
#ifndef TW_FIND_CONDITION_H
#define TW_FIND_CONDITION_H

#include <tickwork/find.h>
#include <tickwork/host.h>
#include <tickwork/reflect.h>

#include <string.h>

#define NO_COLUMN (-1)
#define PLACES 4 /* tables whose columns a field remembers */

typedef enum Operation {
    /* Only while parsing: what these are depends on what they are compared with. */
    WORD,
    TEXT,
    /* Values, which have a type. */
    CONSTANT,
    SELF,
    TICK,
    FIELD,   /* of the entity `left`; or else of a resource, or of the row itself */
    ELEMENT, /* each of the list `left`, as CONTAINS fills it in */
    SOUGHT,  /* what CONTAINS compares with each of those */
    INDEX,   /* one element of the list `left` */
    LENGTH,
    CONVERT,
    ABSOLUTE,
    ADD,
    SUBTRACT,
    MULTIPLY,
    DIVIDE,
    MODULO,
    /* Tests, which have none. */
    LESS,
    AT_MOST,
    EQUAL,
    UNEQUAL,
    CONTAINS, /* `right` compares `sought`, which is `left` unless that is NULL, with a path from `element` */
    IS_TRUE,
    HAS_VALUE,
    ALIVE,
    NOT,
    AND,
    OR
} Operation;

typedef union Value {
#define MEMBER(suffix, T, type) T suffix;
    TW_NUMBER_TYPES(MEMBER)
#undef MEMBER
} Value;

/* Bytes [start, end) of the text. */
typedef struct Span {
    int32_t start, end;
} Span;

/* Where a table keeps a field. */
typedef struct Place {
    tw_table table;
    int64_t call;     /* in which it was last found to be right */
    int32_t column;   /* NO_COLUMN if the table lacks the field, or for a component that is not optional */
    int32_t presence; /* of a field of an optional component; otherwise NO_COLUMN */
    bool listed;
    const char *cells; /* the whole column in that call, if it is one array of single values; otherwise NULL */
} Place;

/* Of an entity. The table is zero if it is not alive. */
typedef struct Location {
    tw_table table;
    tw_row row;
} Location;

typedef struct Field {
    char component[TW_MAX_NAME + 1];
    char name[TW_MAX_NAME + 1]; /* empty for the presence of the component, which is a bool */
    int32_t length;             /* 0 for a list. An array counts as a list here. */
    tw_table resource;
    Place places[PLACES];
    void *elements; /* of the lists that are being read */
    size_t elements_size;
} Field;

typedef struct Node {
    struct Node *older; /* all nodes form one chain, in which each comes before its operands */
    Operation operation;
    tw_type type;
    Span span;
    bool swapped; /* a comparison is of `right` with `left` */
    bool used;    /* it is in the tree, and has not been replaced while parsing */
    struct Node *left, *right;
    struct Node *element, *sought; /* `element` is also set along a path that starts in a list */
    Value constant;                /* or the index of INDEX */
    Field field;
    /* Only while parsing. */
    const tw_field_info *info; /* of a field or its elements; of a presence, the component's first field if any */
    /* A tile of each. A list of the row itself has offsets for its values, and CONTAINS the row of each element. */
    uint8_t *rows;
    void *values;
    void *own_values; /* the tile, while `values` of a field point into its column, which is only read */
} Node;

struct tw_condition {
    tw_world *world;  /* lends memory, and gets the messages */
    tw_world *holder; /* of the schema and the state: the same, unless the rows are a file's */
    tw_file *file;
    int64_t tick;
    tw_table table;
    Node *root, *newest;
    bool needs_state; /* it looks beyond its own rows */
    bool may_load;    /* the holder is the file's own world */
    bool has_state;   /* which it has loaded */
    tw_isa isa;
    int64_t tile_rows;
    void *tiles;
    size_t tiles_size;
    uint8_t *all, *none; /* masks */
    int32_t *wanted;     /* while references are followed: the rows that need it, */
    Location *locations; /* and where those lead */
    int64_t calls;
    tw_status status; /* of the call that is running; the first failure stays */
    char text[TW_MAX_CONDITION_BYTES + 1];
};

/* Rows of the condition's table. */
typedef struct Tile {
    int64_t first, count;
} Tile;

TW_INLINE bool is_float(tw_type type) { return type == TW_F32 || type == TW_F64; }
TW_INLINE bool is_signed(tw_type type) { return type >= TW_I8 && type <= TW_I64; }
TW_INLINE bool is_list(const Node *n) { return n->operation == FIELD && n->field.length != 1; }
TW_INLINE bool is_own_field(const Node *n) { return n->operation == FIELD && !n->left && !n->field.resource.id; }
TW_INLINE void *value_at(const Node *n, size_t width, int64_t i) { return (char *)n->values + (size_t)i * width; }

/* ---- condition.c ---- */

/* Fails the call, with a message that starts with the place in the text. Returns NULL. */
void *tw_cond_refuse(tw_condition *c, tw_status status, int32_t at, const char *format, ...) TW_PRINTF(4, 5);
/* Fails the call unless `status` is TW_OK, with the message that the world has. Returns whether it is. */
bool tw_cond_check(tw_condition *c, tw_status status);
/* The world's allocator. NULL has failed the call. */
void *tw_cond_resize(tw_condition *c, void *block, size_t old_size, size_t new_size);

/* ---- parse.c ---- */

/* The tree of the text, or NULL. */
Node *tw_cond_parse(tw_condition *c);

/* ---- names.c ---- */

/* The table of that name, or zero. */
tw_table tw_cond_table(tw_condition *c, const char *name);

/* ---- cells.c. These take and give masks as tw_cond_evaluate does, and `n->left` has been evaluated. ---- */

/* A column of the condition's table, or TW_HANDLES_COLUMN. */
bool tw_cond_read_column(tw_condition *c, int32_t column, Tile tile, void *out);
/* Reads a field. Of a list it only finds the rows that have one. */
const uint8_t *tw_cond_read_field(tw_condition *c, Node *n, Tile tile, const uint8_t *rows);
/* The length of the list in one of those rows. Unless `elements` is NULL it gives them too, until the next call. */
int64_t tw_cond_read_list(tw_condition *c, Node *n, int64_t i, const char **elements);

/* ---- evaluate.c ---- */

/* Those of `rows` in which the node is true or has a value, as bytes of 0 or 1. They last until it is evaluated again.
 */
const uint8_t *tw_cond_evaluate(tw_condition *c, Node *n, Tile tile, const uint8_t *rows);

/* ---- kernels.c. The operands have been evaluated, and `rows` are those in which they have values. ---- */

/* Into n->rows. */
void tw_cond_compare(tw_isa isa, const Node *n, int64_t count, const uint8_t *rows);
/* Into n->values, and into n->rows the rows that have a result. Gives the first row that overflows, or -1. */
int64_t tw_cond_calculate(const Node *n, int64_t count, const uint8_t *rows);
/* Repeats the first value. */
void tw_cond_spread(const Node *n, int64_t count);

#endif
