/* What the tests of CSV share: a table with every kind of column, and text in memory. */
#ifndef TESTS_SHEETS_H
#define TESTS_SHEETS_H

#include <tickwork/tickwork.h>

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* "units" has every kind of column. */
static inline tw_world *with_tables(tw_world *w) {
    tw_component(w, "pos", "x:f32 y:f64=7");
    tw_component(w, "hp", "value:i32=100");
    tw_component(w, "ints", "a:i8 b:i16 c:i64 d:u8 e:u16 f:u32 g:u64");
    tw_component(w, "kind", "name:symbol=wolf tame:bool");
    tw_component(w, "link", "to:entity");
    tw_component(w, "bag", "slots:u16[2]=3 friends:entity[2]");
    tw_component(w, "shield", "power:f32=5 maker:symbol=smith");
    tw_component(w, "hungry", NULL);
    tw_component(w, "handle", NULL);
    TW_TABLE(w, .name = "units", .components = "pos hp ints kind link bag", .optional = "shield hungry handle");
    TW_TABLE(w, .name = "pens", .components = "hp link", .capacity = 2, .when_full = TW_EVICT, .evict_by = "hp.value");
    TW_TABLE(w, .name = "events", .components = "pos kind link", .policy = TW_APPEND, .keep = 1);
    tw_resource(w, "clock", "t:f64 day:i32=1");
    return w;
}

/* Zero is empty. The user frees `bytes`, which ends with a NUL. */
typedef struct text {
    char *bytes;
    size_t size, largest_write;
} text;

static inline int append_text(void *context, const void *bytes, size_t size) {
    text *t = context;
    char *grown = realloc(t->bytes, t->size + size + 1);
    if (!grown) return ENOMEM;
    t->bytes = grown;
    memcpy(grown + t->size, bytes, size);
    grown[t->size += size] = '\0';
    if (size > t->largest_write) t->largest_write = size;
    return 0;
}

static inline tw_status read_text(tw_world *w, const char *table, const char *csv) {
    return tw_read_csv(w, 1, &(tw_csv){.table = table, .bytes = csv, .size = strlen(csv), .source = "in.csv"});
}

#endif
