/* Written by scripts/derive_maths_constants.py. Polynomials have their lowest power first. */
#ifndef TW_MATHS_CONSTANTS_H
#define TW_MATHS_CONSTANTS_H

#include <stdint.h>

/* sin r = r + r^3 P(r^2), for |r| <= pi/4 */
static const float sin_f32[] = {-0x1.555552p-3f, 0x1.110c26p-7f, -0x1.9ac7f0p-13f};
/* cos r = 1 - r^2/2 + r^4 P(r^2), for |r| <= pi/4 */
static const float cos_f32[] = {0x1.555554p-5f, -0x1.6c12d0p-10f, 0x1.9bd728p-16f};
/* exp r = 1 + r + r^2 P(r), for |r| <= (ln 2)/2 */
static const float exp_f32[] = {0x1.000000p-1f, 0x1.5554dcp-3f, 0x1.5554e8p-5f, 0x1.120b96p-7f, 0x1.6d4352p-10f};
/* 2 atanh s = 2s + 2s^3/3 + s^5 P(s^2), for |s| <= 3 - 2 sqrt 2 */
static const float atanh_f32[] = {0x1.999318p-2f, 0x1.2b6cf0p-2f};

/* sin r = r + r^3 P(r^2), for |r| <= pi/4 */
static const double sin_f64[] = {-0x1.5555555555555p-3, 0x1.1111111110ba8p-7,   -0x1.a01a019e8148dp-13,
                                 0x1.71de37936ef63p-19, -0x1.ae6007c30f043p-26, 0x1.5e09ed8a48103p-33};
/* cos r = 1 - r^2/2 + r^4 P(r^2), for |r| <= pi/4 */
static const double cos_f64[] = {0x1.5555555555555p-5,   -0x1.6c16c16c16962p-10, 0x1.a01a019f4d7d3p-16,
                                 -0x1.27e4fa164a553p-22, 0x1.1eeb67475d138p-29,  -0x1.907c759eb990ap-37};
/* exp r = 1 + r + r^2 P(r), for |r| <= (ln 2)/2 */
static const double exp_f64[] = {0x1.0000000000000p-1,  0x1.5555555555557p-3,  0x1.5555555555557p-5,
                                 0x1.11111111100d2p-7,  0x1.6c16c16c15a5fp-10, 0x1.a01a01abecf31p-13,
                                 0x1.a01a01a9eda94p-16, 0x1.71de0221ee58cp-19, 0x1.27e4d40e7c665p-22,
                                 0x1.af4e09f575337p-26, 0x1.1f7f3b9b968b1p-29};
/* 2 atanh s = 2s + 2s^3/3 + s^5 P(s^2), for |s| <= 3 - 2 sqrt 2 */
static const double atanh_f64[] = {0x1.999999999999ap-2, 0x1.2492492492522p-2, 0x1.c71c71c6ea6e4p-3,
                                   0x1.745d177abe724p-3, 0x1.3b1395c2c6e1cp-3, 0x1.1118cadfa0a17p-3,
                                   0x1.df7c35bc5b7cep-4, 0x1.e03403486deeep-4};
/* atan t = t + t^3 P(t^2), for |t| <= 1/2 */
static const double atan_f64[] = {
    -0x1.5555555555555p-2, 0x1.99999999998e9p-3,  -0x1.249249248884bp-3, 0x1.c71c71c050179p-4,  -0x1.745d160a5e456p-4,
    0x1.3b138f1728bf2p-4,  -0x1.110eaf17d5f28p-4, 0x1.e1a8711f46071p-5,  -0x1.ad498e6484b88p-5, 0x1.7b3456823daf0p-5,
    -0x1.380b39d5b5f4ep-5, 0x1.9a52b56afa0f9p-6,  -0x1.2ecda6495fed9p-7};

/* Constants as sums. All parts but the last are short, so that small multiples of them are exact. */

/* pi/2, for multiples below 2^10 */
static const float half_pi_f32[] = {0x1.922000p+0f, -0x1.2c0000p-18f, 0x1.111000p-26f, -0x1.2e7b96p-40f};
/* pi/2, for multiples below 2^20 */
static const double half_pi_f64[] = {0x1.921fb54400000p+0, 0x1.0b46200000000p-34, -0x1.cb3b399e00000p-55,
                                     0x1.1701b839a2520p-88};
/* pi/4, for multiples up to 4 */
static const double quarter_pi_f64[] = {0x1.921fb54442d18p-1, 0x1.1a62633145c07p-55};
/* ln 2, for multiples below 2^8 */
static const float ln2_f32[] = {0x1.62e400p-1f, 0x1.7f7d1cp-20f};
/* ln 2, for multiples below 2^11 */
static const double ln2_f64[] = {0x1.62e42fefa3800p-1, 0x1.ef35793c76730p-45};
/* 2/3, to twice the precision */
static const double two_thirds_f64[] = {0x1.5555555555555p-1, 0x1.5555555555555p-55};

/* The bits of 2/pi; the binary point is after word 1. */
static const uint32_t two_over_pi_bits[] = {
    0x00000000, 0x00000000, 0xA2F9836E, 0x4E441529, 0xFC2757D1, 0xF534DDC0, 0xDB629599, 0x3C439041,
    0xFE5163AB, 0xDEBBC561, 0xB7246E3A, 0x424DD2E0, 0x06492EEA, 0x09D1921C, 0xFE1DEB1C, 0xB129A73E,
    0xE88235F5, 0x2EBB4484, 0xE99C7026, 0xB45F7E41, 0x3991D639, 0x835339F4, 0x9C845F8B, 0xBDF9283B,
    0x1FF897FF, 0xDE05980F, 0xEF2F118B, 0x5A0A6D1F, 0x6D367ECF, 0x27CB09B7, 0x4F463F66, 0x9E5FEA2D,
    0x7527BAC7, 0xEBE5F17B, 0x3D0739F7, 0x8A5292EA, 0x6BFB5FB1, 0x1F8D5D08, 0x56033046};

#endif
