/* The calls of distributions.h: what each parameter may be, and the loop over keys. */
#include "methods.h"

#include <float.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

typedef enum Range { UNUSED, FINITE, NOT_NEGATIVE, POSITIVE, CHANCE, MEAN_COUNT, COUNT, WHOLE } Range;

static const struct {
    double least, most;
    bool whole;
    char words[48];
} ranges[] = {[FINITE] = {-DBL_MAX, DBL_MAX, false, "a finite number"},
              [NOT_NEGATIVE] = {0, DBL_MAX, false, "finite and at least 0"},
              [POSITIVE] = {0x1p-1074, DBL_MAX, false, "finite and above 0"},
              [CHANCE] = {0, 1, false, "from 0 to 1"},
              [MEAN_COUNT] = {0, 1e15, false, "from 0 to 10^15"},
              [COUNT] = {0, 1e15, true, "a whole number from 0 to 10^15"},
              [WHOLE] = {1 - 0x1p53, 0x1p53 - 1, true, "a whole number less than 2^53 from 0"}};

static const struct {
    char name[12], parameters[2][8];
    Range ranges[2];
} kinds[] = {[TW_RANDOM_NORMAL] = {"normal", {"mean", "sd"}, {FINITE, NOT_NEGATIVE}},
             [TW_RANDOM_LOGNORMAL] = {"lognormal", {"mu", "sigma"}, {FINITE, NOT_NEGATIVE}},
             [TW_RANDOM_EXPONENTIAL] = {"exponential", {"mean", ""}, {NOT_NEGATIVE, UNUSED}},
             [TW_RANDOM_GAMMA] = {"gamma", {"shape", "scale"}, {POSITIVE, NOT_NEGATIVE}},
             [TW_RANDOM_BETA] = {"beta", {"alpha", "beta"}, {POSITIVE, POSITIVE}},
             [TW_RANDOM_INTEGER] = {"integer", {"low", "high"}, {WHOLE, WHOLE}},
             [TW_RANDOM_POISSON] = {"poisson", {"mean", ""}, {MEAN_COUNT, UNUSED}},
             [TW_RANDOM_BINOMIAL] = {"binomial", {"trials", "chance"}, {COUNT, CHANCE}}};

/* Who hears of a refusal. Either may be NULL. */
typedef struct Caller {
    tw_batch *batch;
    char *error;
} Caller;

/* Returns NaN, which no draw gives. */
static double refuse(Caller caller, const char *format, ...) TW_PRINTF(2, 3);
static double refuse(Caller caller, const char *format, ...) {
    char own[TW_RANDOM_ERROR_BYTES], *message = caller.error ? caller.error : own;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof own, format, arguments);
    va_end(arguments);
    if (caller.batch) tw_fail_with(caller.batch, TW_ERR_INVALID, "%s", message);
    return NAN;
}

static inline bool is_within(Range range, double value) {
    return range == UNUSED || (value >= ranges[range].least && value <= ranges[range].most &&
                               (!ranges[range].whole || value == (double)(int64_t)value));
}

static inline double variate(Caller caller, tw_distribution distribution, uint64_t bits, double first, double second) {
    for (int i = 0; i < 2; i++) {
        Range range = kinds[distribution].ranges[i];
        if (!is_within(range, i ? second : first))
            return refuse(caller, "random_%s: %s is %.16g, but must be %s", kinds[distribution].name,
                          kinds[distribution].parameters[i], i ? second : first, ranges[range].words);
    }
    if (distribution == TW_RANDOM_INTEGER && first > second)
        return refuse(caller, "random_integer: low is %.0f, but must be at most high, which is %.0f", first, second);
    return tw_random_variate(distribution, bits, first, second);
}

/* The sum of the weights, or NaN. `totals`, unless NULL, gets the running sums. */
static double add_weights(Caller caller, int64_t choices, const double *weights, double *totals) {
    double total = 0;
    for (int64_t i = 0; weights && i < choices; i++) {
        if (!is_within(NOT_NEGATIVE, weights[i]))
            return refuse(caller, "random_choice: a weight is %.16g, but must be finite and at least 0", weights[i]);
        total += weights[i];
        if (totals) totals[i] = total;
    }
    /* Under this, the point that falls among the weights would be subnormal, and too coarse. */
    if (total >= 1e-290 && total <= DBL_MAX) return total;
    return refuse(caller, "random_choice: the weights add up to %g, but must have a finite sum of at least 1e-290",
                  total);
}

/* Above 0 and at most the total, so the first running sum that reaches it is not that of a weight of 0. */
static double point_in(uint64_t bits, double total) { return next_uniform(&(Source){bits}) * total; }

static double choose(Caller caller, uint64_t bits, int64_t choices, const double *weights) {
    double total = add_weights(caller, choices, weights, NULL);
    if (!weights || isnan(total)) return NAN;
    double point = point_in(bits, total), sum = 0;
    int64_t index = 0;
    for (; index < choices - 1; index++)
        if ((sum += weights[index]) >= point) break;
    return (double)index;
}

static double choose_by_totals(uint64_t bits, int64_t choices, const double *totals) {
    double point = point_in(bits, totals[choices - 1]);
    int64_t first = 0;
    for (int64_t left = choices; left > 1; left -= left / 2)
        first += totals[first + left / 2 - 1] < point ? left / 2 : 0;
    return (double)first;
}

static double one(tw_batch *b, tw_distribution distribution, uint64_t bits, double first, double second) {
    return variate((Caller){b, NULL}, distribution, bits, first, second);
}

static int64_t as_integer(double value) { return isnan(value) ? INT64_MIN : (int64_t)value; }

int64_t tw_random_integer(tw_batch *b, uint64_t bits, int64_t low, int64_t high) {
    return as_integer(one(b, TW_RANDOM_INTEGER, bits, (double)low, (double)high));
}
double tw_random_normal(tw_batch *b, uint64_t bits, double mean, double sd) {
    return one(b, TW_RANDOM_NORMAL, bits, mean, sd);
}
double tw_random_lognormal(tw_batch *b, uint64_t bits, double mu, double sigma) {
    return one(b, TW_RANDOM_LOGNORMAL, bits, mu, sigma);
}
double tw_random_exponential(tw_batch *b, uint64_t bits, double mean) {
    return one(b, TW_RANDOM_EXPONENTIAL, bits, mean, 0);
}
double tw_random_gamma(tw_batch *b, uint64_t bits, double shape, double scale) {
    return one(b, TW_RANDOM_GAMMA, bits, shape, scale);
}
double tw_random_beta(tw_batch *b, uint64_t bits, double alpha, double beta) {
    return one(b, TW_RANDOM_BETA, bits, alpha, beta);
}
int64_t tw_random_poisson(tw_batch *b, uint64_t bits, double mean) {
    return as_integer(one(b, TW_RANDOM_POISSON, bits, mean, 0));
}
int64_t tw_random_binomial(tw_batch *b, uint64_t bits, int64_t trials, double chance) {
    return as_integer(one(b, TW_RANDOM_BINOMIAL, bits, (double)trials, chance));
}
int64_t tw_random_choice(tw_batch *b, uint64_t bits, int64_t choices, const double *weights) {
    return as_integer(choose((Caller){b, NULL}, bits, choices, weights));
}

static const char *fault_of(const tw_random_desc *desc) {
    if (desc->distribution < TW_RANDOM_NORMAL || desc->distribution > TW_RANDOM_CHOICE)
        return "`distribution` must be a tw_distribution";
    if (desc->count < 0 || desc->choices < 0) return "`count` and `choices` cannot be negative";
    if (desc->integers && desc->distribution < TW_RANDOM_INTEGER)
        return "this distribution gives no integers; take its results in `numbers`";
    if (desc->count && !desc->numbers && !desc->integers) return "give `numbers` or `integers` for the results";
    return NULL;
}

static double result_at(Caller caller, const tw_random_desc *desc, int64_t i) {
    uint64_t bits = tw_random_u64(desc->stream, desc->keys ? desc->keys[i] : (uint64_t)i + 1, desc->draw);
    if (desc->distribution != TW_RANDOM_CHOICE)
        return variate(caller, desc->distribution, bits, desc->columns[0] ? desc->columns[0][i] : desc->parameters[0],
                       desc->columns[1] ? desc->columns[1][i] : desc->parameters[1]);
    if (desc->totals) return choose_by_totals(bits, desc->choices, desc->totals);
    return choose(caller, bits, desc->choices, desc->weights ? desc->weights + i * desc->choices : NULL);
}

tw_status tw_random_many(tw_batch *b, const tw_random_desc *given) {
    tw_random_desc desc = {0};
    bool readable = tw_copy_desc(given, &desc, sizeof desc) == TW_OK;
    Caller caller = {b, readable ? desc.error : NULL};
    if (b && !desc.stream) desc.stream = b->random;
    if (b && !desc.keys && readable && (!desc.count || desc.count == b->count)) {
        desc.keys = tw_random_keys(b);
        desc.count = b->count;
    }
    const char *fault = readable ? fault_of(&desc) : "the descriptor is NULL, or its `size` is wrong";
    if (!fault && b && !desc.keys) fault = "a `count` other than the batch's needs `keys`";
    if (fault) {
        refuse(caller, "random numbers: %s", fault);
        return TW_ERR_INVALID;
    }
    if (desc.distribution == TW_RANDOM_CHOICE && desc.totals && desc.count &&
        isnan(add_weights(caller, desc.choices, desc.weights, desc.totals)))
        return TW_ERR_INVALID;
    for (int64_t i = 0; i < desc.count; i++) {
        double result = result_at(caller, &desc, i);
        if (isnan(result)) return TW_ERR_INVALID;
        if (desc.numbers) desc.numbers[i] = result;
        if (desc.integers) desc.integers[i] = (int64_t)result;
    }
    return TW_OK;
}
