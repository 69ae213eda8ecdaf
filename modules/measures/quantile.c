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

/* Gives the number at `place` in sorted order, and the one after it or else UINT64_MAX. Each round keeps only the
 * numbers that share a byte with the one that is sought. */
static uint64_t select_pair(uint64_t *ranks, int64_t count, int64_t place, uint64_t *following) {
    uint64_t least_above = UINT64_MAX;
    for (int shift = 56; shift >= 0 && count > 1; shift -= 8) {
        int64_t counts[256] = {0}, kept = 0;
        for (int64_t i = 0; i < count; i++) counts[ranks[i] >> shift & 255]++;
        uint64_t byte = 0;
        while (place >= counts[byte]) place -= counts[byte++];
        if (counts[byte] == count) continue;
        for (int64_t i = 0; i < count; i++) {
            uint64_t rank = ranks[i], own = rank >> shift & 255, above = own > byte ? rank : UINT64_MAX;
            least_above = above < least_above ? above : least_above;
            ranks[kept] = rank;
            kept += own == byte;
        }
        count = kept;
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
    double part = position - (double)place;
    uint64_t following, rank = select_pair(ranks, count, place, &following);
    double low = value_of(rank), high = value_of(following), gap = high - low;
    if (part == 0 || rank == following) return low;
    if (isinf(gap)) return low * (1 - part) + high * part;
    /* From the nearer end, so that the result never passes the other. */
    return part < 0.5 ? low + gap * part : high - gap * (1 - part);
}
