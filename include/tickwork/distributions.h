/* Random numbers from the usual distributions, weighted choices, shuffles and samples.
 *
 * Each result is a pure function of `bits`, which is tw_random_u64(stream, key, draw), however many numbers its method
 * uses up. It is the same on every platform. The expected time has a bound that no parameter changes. Any thread may
 * call these, in the default floating-point mode.
 *
 * An impossible parameter fails the tick of `b` with TW_ERR_INVALID, and gives NaN, or INT64_MIN for an integer.
 * Outside a system `b` is NULL; tw_random_many then has the message. */
#ifndef TICKWORK_DISTRIBUTIONS_H
#define TICKWORK_DISTRIBUTIONS_H

#include "batch.h"
#include "random.h"

TW_BEGIN_C

/* From `low` to `high`, both included. They are less than 2^53 from 0. */
TW_API int64_t tw_random_integer(tw_batch *b, uint64_t bits, int64_t low, int64_t high);
TW_API double tw_random_normal(tw_batch *b, uint64_t bits, double mean, double sd);
/* e to the power of a normal number with mean `mu` and standard deviation `sigma`. */
TW_API double tw_random_lognormal(tw_batch *b, uint64_t bits, double mu, double sigma);
TW_API double tw_random_exponential(tw_batch *b, uint64_t bits, double mean);
/* Its mean is shape * scale. */
TW_API double tw_random_gamma(tw_batch *b, uint64_t bits, double shape, double scale);
TW_API double tw_random_beta(tw_batch *b, uint64_t bits, double alpha, double beta);
/* The mean is at most 10^15. */
TW_API int64_t tw_random_poisson(tw_batch *b, uint64_t bits, double mean);
/* The successes in at most 10^15 trials. */
TW_API int64_t tw_random_binomial(tw_batch *b, uint64_t bits, int64_t trials, double chance);
/* An index below `choices`, in proportion to its weight. It reads all the weights. */
TW_API int64_t tw_random_choice(tw_batch *b, uint64_t bits, int64_t choices, const double *weights);

/* Puts `count` items of `size` bytes in a random order. */
TW_API void tw_random_shuffle(uint64_t bits, int64_t count, size_t size, void *items);
/* Writes `count` different indices below `population`, in a random order. The time follows `count` alone.
 * TW_ERR_INVALID, with nothing written, unless 0 <= count <= population. */
TW_API tw_status tw_random_sample(tw_batch *b, uint64_t bits, int64_t population, int64_t count, int64_t *out);

/* ---- Many at once ---- */

typedef enum tw_distribution {
    TW_RANDOM_NORMAL = 1,
    TW_RANDOM_LOGNORMAL = 2,
    TW_RANDOM_EXPONENTIAL = 3,
    TW_RANDOM_GAMMA = 4,
    TW_RANDOM_BETA = 5,
    /* These give integers. */
    TW_RANDOM_INTEGER = 6,
    TW_RANDOM_POISSON = 7,
    TW_RANDOM_BINOMIAL = 8,
    TW_RANDOM_CHOICE = 9
} tw_distribution;

#define TW_RANDOM_ERROR_BYTES 200

typedef struct tw_random_desc {
    size_t size;
    tw_distribution distribution;
    uint32_t draw;
    /* With a batch and no `keys`, these are its rows' count and keys; and a stream of 0 is its stream. */
    uint64_t stream;
    int64_t count;
    const uint64_t *keys; /* default without a batch: 1 to `count` */

    double parameters[2];     /* in the order of the function above */
    const double *columns[2]; /* in place of that parameter: one for each key */

    int64_t choices;
    const double *weights; /* `choices` for each key; or, given `totals`, one set for all */
    double *totals;        /* room for `choices` numbers, which lets each choice be a binary search */

    double *numbers;   /* the results, of any distribution; or */
    int64_t *integers; /* of one that gives integers */
    char *error;       /* NULL, or TW_RANDOM_ERROR_BYTES for the message of a refusal */
} tw_random_desc;

/* What the function of the distribution gives for tw_random_u64(stream, key, draw), for each key. It stops at the
 * first impossible parameter, with TW_ERR_INVALID. */
TW_API tw_status tw_random_many(tw_batch *b, const tw_random_desc *desc);
#define TW_RANDOM_MANY(b, ...) tw_random_many(b, TW_DESC(tw_random_desc, __VA_ARGS__))

TW_END_C
#endif
