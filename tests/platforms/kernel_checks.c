/* See checks.h. */
#include "checks.h"

#include "base/kernels.h"
#include "expect.h"

enum { WORDS = 9, ROWS = 64 * WORDS, WIDEST = 12, BYTES = ROWS * WIDEST + PACK_SLACK, ROUNDS = 200 };

/* All that one set of kernels makes of one input. */
typedef struct results {
    char packed[BYTES], unpacked[BYTES], bools[ROWS];
    uint64_t bits[WORDS];
    tw_row listed[ROWS];
    int64_t count, list_count;
    uint64_t outside[WORDS];
} results;

static void apply(tw_isa isa, uint64_t round, results *out) {
    static const size_t widths[] = {4, 8, 1, WIDEST};
    size_t width = widths[round % 4];
    int64_t words = (int64_t)(round % (WORDS + 1));
    uint64_t mask[WORDS];
    char values[BYTES];
    for (uint64_t k = 0; k < WORDS; k++) {
        uint64_t a = tw_mix(round * WORDS + k), b = tw_mix(a), kinds[] = {0, UINT64_MAX, a, a & b & tw_mix(b), a | b};
        mask[k] = kinds[b % 5];
    }
    memset(out, 0, sizeof *out);
    for (uint64_t i = 0; i < BYTES; i++) {
        values[i] = (char)tw_mix(round * BYTES + i);
        out->unpacked[i] = (char)~values[i];
    }

    Kernels kernels = tw_kernels_for(isa);
    out->count = kernels.count_bits(mask, words);
    out->list_count = kernels.list_bits(out->listed, mask, words, 1000);
    kernels.pack(out->packed, values, mask, words, width);
    memset(out->packed + (size_t)out->count * width, 0, PACK_SLACK);
    kernels.unpack(out->unpacked, values, mask, words, width);
    kernels.bits_to_bools((bool *)out->bools, mask, words);
    /* Any byte but zero is true. */
    for (int i = 0; i < ROWS; i++) values[i] = (char)(out->bools[i] ? values[i] : 0);
    kernels.bools_to_bits(out->bits, (const bool *)values, words);
    float places[ROWS];
    for (uint64_t i = 0; i < ROWS; i++) places[i] = (round + i) % 37 ? (float)(tw_mix(round + i) % 9) : NAN;
    memcpy(out->outside, mask, sizeof mask);
    kernels.mark_outside(out->outside, places, words, 1, 7);
}

void check_kernels(void) {
    static results scalar, vector;
    for (uint64_t round = 0; round < ROUNDS; round++) {
        apply(TW_ISA_SCALAR, round, &scalar);
        for (tw_isa isa = TW_ISA_AVX2; isa <= TW_ISA_NEON; isa++) {
            if (!tw_isa_supported(isa)) continue;
            assert_true(tw_kernels_for(isa).pack != tw_pack_scalar);
            apply(isa, round, &vector);
            if (memcmp(&scalar, &vector, sizeof scalar) != 0)
                fail_msg("the %s kernels differ from the scalar ones in round %d", tw_isa_name(isa), (int)round);
        }
    }
}
