/* The column streams past a bar: the worst row that could still be on the page. Most rows fail that one comparison, so
 * a page costs about as much as copying the column, and less than copying all that are shown to sort them afterwards.
 * Rows that pass are kept, and whenever there are too many a selection drops the worst and lowers the bar. */
#include "order.h"

#include <math.h>
#include <string.h>

enum { DEEPEST = 2000000, SPARE = 4096, CHUNK = SCAN_BYTES / sizeof(uint64_t) };
enum { ORDINARY, NOT_A_NUMBER, ABSENT };
#define SIGN (UINT64_C(1) << 63)

typedef struct Candidate {
    uint64_t key;     /* rises along the order; of a text, only its first 8 bytes */
    const char *text; /* of a text that is longer */
    int64_t row;
    int32_t rank;
} Candidate;

typedef struct Selection {
    bool descending;
    bool from_the_end;    /* the page is nearer to the end, so the whole order is turned round */
    Candidate *kept, bar; /* with nowhere to keep them, those that pass are only counted */
    int64_t count, wanted, room;
    bool has_bar;
    uint64_t dice;
} Selection;

static inline bool precedes(const Selection *s, const Candidate *a, const Candidate *b) {
    if (a->rank != b->rank) return (a->rank < b->rank) != s->from_the_end;
    if (a->key != b->key) return (a->key < b->key) != s->from_the_end;
    int rest = a->text == b->text ? 0 : strcmp(a->text ? a->text : "", b->text ? b->text : "");
    if (rest) return ((rest < 0) != s->descending) != s->from_the_end;
    return s->from_the_end ? a->row > b->row : a->row < b->row;
}

static void swap(Candidate *a, Candidate *b) {
    Candidate held = *a;
    *a = *b;
    *b = held;
}

/* Gives where a pivot came to rest. It is picked at random, since columns are often sorted already. */
static int64_t partition(Selection *s, int64_t low, int64_t high) {
    s->dice = s->dice * UINT64_C(6364136223846793005) + 1;
    swap(&s->kept[low + (int64_t)((s->dice >> 32) % (uint64_t)(high - low))], &s->kept[high - 1]);
    int64_t place = low;
    for (int64_t i = low; i < high - 1; i++)
        if (precedes(s, &s->kept[i], &s->kept[high - 1])) swap(&s->kept[i], &s->kept[place++]);
    swap(&s->kept[place], &s->kept[high - 1]);
    return place;
}

/* Puts the right candidates in `wanted`, in order. The others of [low, high) only end up on the right side of it. */
static void settle(Selection *s, int64_t low, int64_t high, Span wanted) {
    while (high - low > 1 && low < wanted.end && high > wanted.first) {
        int64_t place = partition(s, low, high);
        if (place - low < high - place) {
            settle(s, low, place, wanted);
            low = place + 1;
        } else {
            settle(s, place + 1, high, wanted);
            high = place;
        }
    }
}

static inline void offer(Selection *s, const Candidate *candidate) {
    if (s->has_bar && !precedes(s, candidate, &s->bar)) return;
    if (!s->kept) {
        s->count++;
        return;
    }
    if (s->count == s->room) {
        settle(s, 0, s->count, (Span){s->wanted - 1, s->wanted});
        s->count = s->wanted;
        s->bar = s->kept[s->wanted - 1];
        s->has_bar = true;
    }
    s->kept[s->count++] = *candidate;
}

static inline Candidate of_float(double value) {
    uint64_t bits;
    if (isnan(value)) return (Candidate){.rank = NOT_A_NUMBER};
    if (value == 0) value = 0; /* -0 is equal to it */
    memcpy(&bits, &value, sizeof bits);
    return (Candidate){.key = bits & SIGN ? ~bits : bits | SIGN};
}

static inline Candidate of_signed(int64_t value) { return (Candidate){.key = (uint64_t)value ^ SIGN}; }

static Candidate of_text(const char *text) {
    if (!text) return (Candidate){.rank = NOT_A_NUMBER};
    Candidate candidate = {0};
    for (int i = 0; i < 8; i++) candidate.key = candidate.key << 8 | (*text ? (unsigned char)*text++ : 0);
    candidate.text = *text ? text : NULL;
    return candidate;
}

static inline Candidate of_entity(tw_entity e) {
    return (Candidate){.key = (uint64_t)tw_table_of(e).id << 52 | (uint64_t)tw_slot_of(e) << 20 | tw_generation_of(e)};
}

static inline Candidate candidate_at(const tw_world *w, tw_type type, const void *values, int64_t i) {
    switch (type) {
    case TW_I8: return of_signed(((const int8_t *)values)[i]);
    case TW_I16: return of_signed(((const int16_t *)values)[i]);
    case TW_I32: return of_signed(((const int32_t *)values)[i]);
    case TW_I64: return of_signed(((const int64_t *)values)[i]);
    case TW_U16: return (Candidate){.key = ((const uint16_t *)values)[i]};
    case TW_U32: return (Candidate){.key = ((const uint32_t *)values)[i]};
    case TW_U64: return (Candidate){.key = ((const uint64_t *)values)[i]};
    case TW_F32: return of_float(((const float *)values)[i]);
    case TW_F64: return of_float(((const double *)values)[i]);
    case TW_ENTITY: return of_entity(((const tw_entity *)values)[i]);
    case TW_SYMBOL: return of_text(tw_symbol_text(w, ((const tw_symbol *)values)[i]));
    default: return (Candidate){.key = ((const uint8_t *)values)[i]};
    }
}

/* Chunks come in a scattered order. In the column's own, every row of one that is sorted the other way would pass. */
static int64_t scattering_stride(int64_t chunks) {
    for (int64_t stride = chunks * 5 / 8 + 1;; stride++) {
        int64_t a = stride, b = chunks;
        while (b) {
            int64_t rest = a % b;
            a = b;
            b = rest;
        }
        if (a == 1) return stride;
    }
}

static bool offer_all(Request *r, tw_world *w, const Order *order, Span all, Selection *s) {
    const Source *by = &order->by;
    int64_t chunks = (all.end - all.first + CHUNK - 1) / CHUNK, stride = scattering_stride(chunks);
    int64_t room = least(CHUNK, all.end - all.first);
    void *values = tw_in_alloc(r, room + 1, sizeof(uint64_t));
    const char *const *names = by->is_enum && !by->list ? tw_column_at(w, by->table, by->index)->names : NULL;
    bool *present = by->presence == NO_COLUMN ? NULL : tw_in_alloc(r, room, sizeof *present);
    const tw_world *texts = tw_in_symbols(r, w);
    if (tw_in_refused(r)) return false;
    for (int64_t n = 0, chunk = 0; n < chunks; n++, chunk = (chunk + stride) % chunks) {
        int64_t first = all.first + chunk * CHUNK, count = least(CHUNK, all.end - first);
        if (by->list ? !tw_in_read_lengths(r, w, by, first, count, values)
                     : !tw_in_read_values(r, w, by, first, count, values))
            return false;
        if (present && !tw_in_read_presence(r, w, by, first, count, present)) return false;
        for (int64_t i = 0; i < count; i++) {
            if (order->chosen && !order->chosen[first - all.first + i]) continue;
            Candidate c = present && !present[i] ? (Candidate){.rank = ABSENT}
                          : names                ? of_text(names[((const uint8_t *)values)[i]])
                                                 : candidate_at(texts, by->list ? TW_I64 : by->type, values, i);
            if (s->descending) c.key = ~c.key;
            c.row = first + i;
            offer(s, &c);
        }
    }
    return true;
}

bool tw_in_sorted_place(Request *r, tw_world *w, const Order *order, Span all, int64_t row, int64_t *place) {
    Selection before = {.descending = order->descending, .has_bar = true};
    Selection own = {.descending = order->descending, .kept = &before.bar, .wanted = 1, .room = 1};
    if (!offer_all(r, w, &(Order){.by = order->by, .descending = order->descending}, (Span){row, row + 1}, &own) ||
        !offer_all(r, w, order, all, &before))
        return false;
    *place = before.count;
    return true;
}

bool tw_in_sorted_page(Request *r, tw_world *w, const Order *order, Span all, int64_t first, int64_t count,
                       int64_t *rows) {
    if (!count) return true;
    int64_t total = order->total, after = total - first - count;
    Selection s = {.descending = order->descending, .from_the_end = after < first};
    int64_t skipped = least(first, after);
    if (skipped > DEEPEST) {
        tw_in_refuse(r, HTTP_BAD_REQUEST, "with `sort`, `first` must be within %d rows of either end", DEEPEST);
        return false;
    }
    s.wanted = skipped + count;
    s.room = least(total, s.wanted + s.wanted / 2 + SPARE);
    if (!(s.kept = tw_in_alloc(r, s.room, sizeof *s.kept)) || !offer_all(r, w, order, all, &s)) return false;
    settle(&s, 0, s.count, (Span){skipped, s.wanted});
    for (int64_t i = 0; i < count; i++) rows[s.from_the_end ? count - 1 - i : i] = s.kept[skipped + i].row;
    return true;
}
