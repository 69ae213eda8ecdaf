/* Shuffles, and samples without replacement. */
#include "methods.h"

#include <stdlib.h>

/* A sample of at least one in this many is taken by a walk through the whole population. */
#define DENSE_SAMPLE 16

static void swap(char *a, char *b, size_t size) {
    for (size_t i = 0; i < size; i++) {
        char held = a[i];
        a[i] = b[i];
        b[i] = held;
    }
}

/* Fisher and Yates. */
void tw_random_shuffle(uint64_t bits, int64_t count, size_t size, void *items) {
    Source source = {bits};
    for (int64_t left = count; left > 1; left--)
        swap((char *)items + (size_t)(left - 1) * size, (char *)items + (size_t)next_below(&source, left) * size, size);
}

static int ascending(const void *a, const void *b) {
    int64_t left = *(const int64_t *)a, right = *(const int64_t *)b;
    return (left > right) - (left < right);
}

/* Draws with replacement, and again in place of the repeats. That favours no index, and needs no memory. */
static void sample_sparsely(Source *source, int64_t population, int64_t count, int64_t *out) {
    for (int64_t distinct = 0; distinct < count;) {
        for (int64_t i = distinct; i < count; i++) out[i] = next_below(source, population);
        qsort(out, (size_t)count, sizeof *out, ascending);
        distinct = 1;
        for (int64_t i = 1; i < count; i++)
            if (out[i] != out[distinct - 1]) out[distinct++] = out[i];
    }
}

tw_status tw_random_sample(tw_batch *b, uint64_t bits, int64_t population, int64_t count, int64_t *out) {
    if (count < 0 || count > population || (count && !out)) {
        if (b)
            tw_fail_with(b, TW_ERR_INVALID,
                         "random_sample: the count is %lld, but must be from 0 to the population of %lld, with room in "
                         "`out`",
                         (long long)count, (long long)population);
        return TW_ERR_INVALID;
    }
    Source source = {~bits};
    if (population / DENSE_SAMPLE > count) sample_sparsely(&source, population, count, out);
    else
        for (int64_t i = 0, taken = 0; taken < count; i++)
            if (count - taken == population - i || next_below(&source, population - i) < count - taken)
                out[taken++] = i;
    tw_random_shuffle(bits, count, sizeof *out, out);
    return TW_OK;
}
