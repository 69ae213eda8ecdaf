/* Running a system on the rows that match its filter. A page with many matches is packed by the vector kernels; the
 * matches of sparser pages are listed, and go together. */
#include "schedule/call.h"

#define DENSE_MATCHES 192
#define LISTED_MATCHES 512

/* Writes the mask of the matches in the page that starts at `first`, and returns how many there are. */
static int64_t match_page(const Chain *chain, int64_t first, uint64_t *restrict mask) {
    const Job *job = chain->steps.items->job;
    int64_t rows = MIN(chain->end - first, PAGE_ROWS), words = words_for(rows);
    for (int64_t k = 0; k < PAGE_WORDS; k++) mask[k] = UINT64_MAX;
    mask[words - 1] = low_bits(rows - (words - 1) * 64);
    EACH (Column *const, presence, &job->with) {
        const uint64_t *restrict bits = bits_of(*presence) + first / 64;
        for (int64_t k = 0; k < words; k++) mask[k] &= bits[k];
    }
    EACH (Column *const, presence, &job->without) {
        const uint64_t *restrict bits = bits_of(*presence) + first / 64;
        for (int64_t k = 0; k < words; k++) mask[k] &= ~bits[k];
    }
    return chain->table->world->kernels.count_bits(mask, words);
}

static int64_t words_at(const Chain *chain, int64_t first) { return words_for(MIN(chain->end - first, PAGE_ROWS)); }

/* False if memory runs out, and the rows are then matched afresh. */
static bool keep_matches(Chain *chain) {
    tw_world *w = chain->table->world;
    Matches *kept = &chain->matches;
    int64_t pages = pages_up_to(chain->end - chain->first);
    if (!VEC_RESERVE(&w->memory, &kept->starts, pages + 1) || !VEC_RESERVE(&w->memory, &kept->counts, pages))
        return false;
    kept->rows.count = kept->starts.items[0] = 0;
    for (int64_t page = 0, first = chain->first; page < pages; page++, first += PAGE_ROWS) {
        uint64_t mask[PAGE_WORDS];
        int64_t count = kept->counts.items[page] = (tw_row)match_page(chain, first, mask);
        if (count && count < DENSE_MATCHES) {
            if (!VEC_RESERVE(&w->memory, &kept->rows, kept->rows.count + count)) return false;
            kept->rows.count +=
                w->kernels.list_bits(kept->rows.items + kept->rows.count, mask, words_at(chain, first), (tw_row)first);
        }
        kept->starts.items[page + 1] = (tw_row)kept->rows.count;
    }
    return true;
}

/* Matches are kept only once they have lasted from one run to the next, so a filter that always changes pays nothing. A
 * table of one page gains too little. */
void tw_update_matches(Chain *chain) {
    const Job *job = chain->steps.items->job;
    Matches *matches = &chain->matches;
    uint64_t version = 1;
    EACH (Column *const, presence, &job->with) version += column_version(*presence);
    EACH (Column *const, presence, &job->without) version += column_version(*presence);
    matches->kept = version == matches->version &&
                    (matches->kept || (chain->end - chain->first > PAGE_ROWS && keep_matches(chain)));
    matches->version = version;
}

static void run_listed(Runner *runner, const Step *step, const tw_row *list, int64_t count) {
    bool unbroken = list[count - 1] - list[0] == count - 1;
    tw_call(runner, step, (View){.first = list[0], .count = count, .list = unbroken ? NULL : list});
}

static void run_masked(Runner *runner, const Step *step, int64_t first, int64_t words, int64_t count) {
    const uint64_t *mask = runner->mask;
    int64_t low = 0;
    while (!mask[low]) low++;
    while (!mask[words - 1]) words--;
    low = low * 64 + lowest_bit(mask[low]);
    bool unbroken = (words - 1) * 64 + highest_bit(mask[words - 1]) - low == count - 1;
    tw_call(runner, step, (View){.first = first + low, .count = count, .mask = unbroken ? NULL : mask, .words = words});
}

void tw_run_filtered(Runner *runner, const Chain *chain, int64_t first, int64_t end) {
    const Step *step = chain->steps.items;
    const Matches *kept = chain->matches.kept ? &chain->matches : NULL;
    const tw_row *list = runner->list;
    int64_t listed = 0;
    for (; first < end; first += PAGE_ROWS) {
        int64_t page = (first - chain->first) >> PAGE_SHIFT;
        int64_t count = kept ? kept->counts.items[page] : match_page(chain, first, runner->mask);
        if (listed &&
            (count >= DENSE_MATCHES || listed + count > LISTED_MATCHES || (first & (chain->batch_rows - 1)) == 0)) {
            run_listed(runner, step, list, listed);
            listed = 0;
        }
        if (count >= DENSE_MATCHES) {
            if (kept) match_page(chain, first, runner->mask);
            run_masked(runner, step, first, words_at(chain, first), count);
        } else if (count) {
            if (!kept)
                runner->world->kernels.list_bits(runner->list + listed, runner->mask, words_at(chain, first),
                                                 (tw_row)first);
            else if (!listed) list = kept->rows.items + kept->starts.items[page];
            listed += count;
        }
    }
    if (listed) run_listed(runner, step, list, listed);
}
