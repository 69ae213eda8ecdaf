/* Which instruction sets this processor has. */
#include <tickwork/isa.h>

bool tw_isa_supported(tw_isa isa) {
    switch (isa) {
    case TW_ISA_AUTO:
    case TW_ISA_SCALAR: return true;
#if TW_X86
    case TW_ISA_AVX2:
        return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2") &&
               __builtin_cpu_supports("popcnt");
    case TW_ISA_AVX512:
        return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
               __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") &&
               __builtin_cpu_supports("bmi2");
#elif defined(__aarch64__) || defined(_M_ARM64)
    case TW_ISA_NEON: return true;
#endif
    default: return false;
    }
}

tw_isa tw_isa_best(void) {
    if (tw_isa_supported(TW_ISA_AVX512)) return TW_ISA_AVX512;
    if (tw_isa_supported(TW_ISA_AVX2)) return TW_ISA_AVX2;
    return tw_isa_supported(TW_ISA_NEON) ? TW_ISA_NEON : TW_ISA_SCALAR;
}

const char *tw_isa_name(tw_isa isa) {
    static const char *const names[] = {"auto", "scalar", "avx2", "avx512", "neon"};
    return (unsigned)isa <= TW_ISA_NEON ? names[isa] : "unknown";
}
