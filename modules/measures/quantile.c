/* Quantiles by radix selection, which takes linear time on any input. */
#include "measure.h"

#include <math.h>

uint64_t tw_measure_rank(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return isnan(value) ? UINT64_MAX : bits & TOP_BIT ? ~bits : bits | TOP_BIT;
}

static double value_of(uint64_t rank) {
    uint64_t bits = rank & TOP_BIT ? rank ^ TOP_BIT : ~rank;
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

int64_t tw_measure_narrow(uint64_t *ranks, int64_t count, int shift, uint64_t byte, uint64_t *least_above) {
    uint64_t least = *least_above;
    int64_t kept = 0;
    for (int64_t i = 0; i < count; i++) {
        uint64_t rank = ranks[i], own = rank >> shift & 255, above = own > byte ? rank : UINT64_MAX;
        least = above < least ? above : least;
        ranks[kept] = rank;
        kept += own == byte;
    }
    *least_above = least;
    return kept;
}

/* Gives the number at `place` in sorted order, and the one after it or else UINT64_MAX. Each round keeps only the
 * numbers that share a byte with the one that is sought. */
static uint64_t select_pair(uint64_t *ranks, int64_t count, int64_t place, uint64_t *following) {
    uint64_t least_above = UINT64_MAX;
    for (int shift = 56; shift >= 0 && count > 1; shift -= 8) {
        int64_t counts[256] = {0};
        for (int64_t i = 0; i < count; i++) counts[ranks[i] >> shift & 255]++;
        uint64_t byte = 0;
        while (place >= counts[byte]) place -= counts[byte++];
        if (counts[byte] == count) continue;
        count = tw_measure_narrow(ranks, count, shift, byte, &least_above);
    }
    *following = place + 1 < count ? ranks[0] : least_above;
    return ranks[0];
}

double tw_measure_quantile(uint64_t *ranks, int64_t count, double q) {
    bool has_nan = !count;
    for (int64_t i = 0; i < count; i++) has_nan |= ranks[i] == UINT64_MAX;
    if (has_nan) return NAN;
    double position = q * (double)(count - 1);
    int64_t place = (int64_t)position;
    uint64_t following, rank = select_pair(ranks, count, place, &following);
    return tw_measure_between(rank, following, position - (double)place);
}

double tw_measure_between(uint64_t rank, uint64_t following, double part) {
    double low = value_of(rank), high = value_of(following), gap = high - low;
    if (part == 0 || rank == following) return low;
    if (isinf(gap)) return low * (1 - part) + high * part;
    /* From the nearer end, so that the result never passes the other. */
    return part < 0.5 ? low + gap * part : high - gap * (1 - part);
}
