/* Turning uniform numbers into other distributions, with only the portable maths. A change to any method changes users'
 * runs, and so needs a new TW_NUMERICS_VERSION.
 *
 * The acceptance tests avoid differences of large logarithms, which in their textbook form lose every digit once a
 * parameter nears 10^15. */
#include "methods.h"

#include <math.h>
#include <tickwork/maths.h>

/* Below this mean, counts come from a search of the distribution function; from it on, by rejection. */
#define SMALL_MEAN 10
/* With a small mean, a search that gets this far has been led astray by rounding. */
#define LONGEST_SEARCH 100

/* log(1 + t) - t, accurate near 0 through the series of atanh. */
static double log1p_minus(double t) {
    if (fabs(t) > 0.1) return tw_log_f64(1 + t) - t;
    double s = t / (2 + t), sum = 0;
    for (int n = 15; n >= 3; n -= 2) sum = (sum + 1.0 / n) * (s * s);
    return s * (2 * sum - t);
}

/* Marsaglia's polar method. */
static double normal(Source *source) {
    for (;;) {
        double x = 2 * next_uniform(source) - 1, y = 2 * next_uniform(source) - 1;
        double square = x * x + y * y;
        if (square < 1) return x * sqrt(-2 * tw_log_f64(square) / square);
    }
}

/* Marsaglia and Tsang (2000), for a shape of at least 1. */
static double large_gamma(Source *source, double shape) {
    double d = shape - 1.0 / 3, c = 1 / (3 * sqrt(d));
    for (;;) {
        double x = normal(source), t = c * x;
        if (t <= -1) continue;
        double u = next_uniform(source);
        if (u < 1 - 0.0331 * (x * x) * (x * x) ||
            tw_log_f64(u) < x * x / 2 + d * (3 * log1p_minus(t) - t * t * (3 + t)))
            return d * ((1 + t) * (1 + t) * (1 + t));
    }
}

/* A smaller shape is that shape plus 1, times a uniform number to the power 1 / shape. */
static double any_gamma(Source *source, double shape) {
    if (shape >= 1) return large_gamma(source, shape);
    double larger = large_gamma(source, shape + 1);
    return larger * tw_exp_f64(tw_log_f64(next_uniform(source)) / shape);
}

/* X / (X + Y) of two gammas. With small shapes both may underflow, so their ratio is taken in logarithms. */
static double beta(Source *source, double a, double b) {
    double x = large_gamma(source, a < 1 ? a + 1 : a), y = large_gamma(source, b < 1 ? b + 1 : b);
    if (a >= 1 && b >= 1) return 1 / (1 + y / x);
    double least = a < b ? a : b;
    double x_power = a < 1 ? tw_log_f64(next_uniform(source)) * (least / a) : 0;
    double y_power = b < 1 ? tw_log_f64(next_uniform(source)) * (least / b) : 0;
    double log_ratio = tw_log_f64(y) - tw_log_f64(x) + (y_power - x_power) / least;
    double smaller = tw_exp_f64(-fabs(log_ratio));
    smaller /= 1 + smaller;
    return log_ratio > 0 ? smaller : 1 - smaller;
}

/* The logarithm of the Poisson probability of k; for a large k in the saddle-point form of Loader (2000). */
static double log_poisson(double k, double mean) {
    if (k < 16) {
        double factorial = 1;
        for (int i = 2; i <= (int)k; i++) factorial *= i;
        return k * tw_log_f64(mean) - mean - tw_log_f64(factorial);
    }
    double r = 1 / (k * k), stirling = (1.0 / 12 - (1.0 / 360 - (1.0 / 1260 - r / 1680) * r) * r) / k;
    return k * log1p_minus((mean - k) / k) - stirling - tw_log_f64(2 * TW_PI * k) / 2;
}

/* Inverts a distribution in which P(0) is `of_zero`, and P(k + 1) / P(k) is (top - k * fall) / (k + 1). */
static double search(Source *source, double of_zero, double top, double fall, double most) {
    for (;;) {
        double u = next_uniform(source), chance = of_zero;
        for (int k = 0; k <= most && k < LONGEST_SEARCH; k++) {
            if (u <= chance) return k;
            u -= chance;
            chance *= (top - k * fall) / (k + 1);
        }
    }
}

/* Whether that search would give 0, which needs no exponential: P(0) is above 1 - mean, and here by more than rounding.
 */
static bool is_surely_zero(Source source, double mean) { return next_uniform(&source) <= 1 - mean - 1e-12; }

/* Hörmann's transformed rejection, PTRS (1993). */
static double poisson(Source *source, double mean) {
    if (is_surely_zero(*source, mean)) return 0;
    if (mean < SMALL_MEAN) return search(source, tw_exp_f64(-mean), mean, 0, LONGEST_SEARCH);
    double b = 0.931 + 2.53 * sqrt(mean), a = -0.059 + 0.02483 * b, whole = floor(mean);
    double height = 1.1239 + 1.1328 / (b - 3.4), squeeze = 0.9277 - 3.6224 / (b - 2);
    for (;;) {
        double u = next_uniform(source) - 0.5, v = next_uniform(source), edge = 0.5 - fabs(u);
        double k = whole + floor((2 * a / edge + b) * u + (mean - whole) + 0.43);
        if (edge >= 0.07 && v <= squeeze) return k;
        if (k < 0 || (edge < 0.013 && v > edge)) continue;
        if (tw_log_f64(v * height / (a / (edge * edge) + b)) <= log_poisson(k, mean)) return k;
    }
}

/* Hörmann's BTRS (1993), for p up to a half. A binomial probability is in proportion to the product of the Poisson
 * probabilities of the successes and of the failures. */
static double binomial(Source *source, double n, double p) {
    double q = 1 - p, mean = n * p;
    if (is_surely_zero(*source, mean)) return 0;
    if (mean < SMALL_MEAN) return search(source, tw_exp_f64(n * (log1p_minus(-p) - p)), mean / q, p / q, n);
    double sd = sqrt(mean * q), b = 1.15 + 2.53 * sd, a = -0.0873 + 0.0248 * b + 0.01 * p, whole = floor(mean);
    double height = (2.83 + 5.1 / b) * sd, squeeze = 0.92 - 4.2 / b, mode = floor((n + 1) * p);
    for (;;) {
        double u = next_uniform(source) - 0.5, v = next_uniform(source), edge = 0.5 - fabs(u);
        double k = whole + floor((2 * a / edge + b) * u + (mean - whole) + 0.5);
        if (k < 0 || k > n) continue;
        if (edge >= 0.07 && v <= squeeze) return k;
        double at_k = log_poisson(k, mean) + log_poisson(n - k, n - mean);
        double at_mode = log_poisson(mode, mean) + log_poisson(n - mode, n - mean);
        if (tw_log_f64(v * height / (a / (edge * edge) + b)) <= at_k - at_mode) return k;
    }
}

double tw_random_variate(tw_distribution distribution, uint64_t bits, double first, double second) {
    Source source = {bits};
    switch (distribution) {
    case TW_RANDOM_NORMAL: return first + second * normal(&source);
    case TW_RANDOM_LOGNORMAL: return tw_exp_f64(first + second * normal(&source));
    case TW_RANDOM_EXPONENTIAL: return -tw_log_f64(next_uniform(&source)) * first;
    case TW_RANDOM_GAMMA: return any_gamma(&source, first) * second;
    case TW_RANDOM_BETA: return beta(&source, first, second);
    case TW_RANDOM_INTEGER: return (double)((int64_t)first + next_below(&source, (int64_t)second - (int64_t)first + 1));
    case TW_RANDOM_POISSON: return poisson(&source, first);
    case TW_RANDOM_BINOMIAL:
        return second > 0.5 ? first - binomial(&source, first, 1 - second) : binomial(&source, first, second);
    default: return NAN;
    }
}
