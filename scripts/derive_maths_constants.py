"""Prints src/base/maths_constants.h, before formatting. `make lint` checks that the two agree.

All arithmetic is on exact fractions. Each polynomial starts as a long Taylor series and is shortened by Chebyshev
economisation, which comes within a small factor of the best polynomial of its degree.
"""

import struct
from collections.abc import Callable
from fractions import Fraction
from math import factorial

Polynomial = list[Fraction]  # lowest power first

ZERO = Fraction(0)
PRECISION = 1400  # bits of pi and ln 2: enough to reduce the largest double
TAYLOR_TERMS = 40
INVERSE_PI_WORDS = 39
LEADING_ZERO_WORDS = 2


def odd_series(n: int, sign: int) -> Fraction:
    """Return atan(1/n) for a sign of -1, or atanh(1/n) for +1."""
    total, power, k = 0, (1 << PRECISION) // n, 0
    while power:
        total += sign**k * (power // (2 * k + 1))
        power //= n * n
        k += 1
    return Fraction(total, 1 << PRECISION)


PI = 16 * odd_series(5, -1) - 4 * odd_series(239, -1)
LN2 = 2 * odd_series(3, 1)


def chebyshev(degree: int, low: Fraction, high: Fraction) -> Polynomial:
    """Return the Chebyshev polynomial of this degree, stretched over [low, high]."""
    slope, offset = 2 / (high - low), -(high + low) / (high - low)
    before, current = [Fraction(1)], [offset, slope]
    for _ in range(degree - 1):
        terms = zip([ZERO, *current], [*current, ZERO], [*before, ZERO, ZERO], strict=True)
        before, current = current, [2 * slope * shifted + 2 * offset * same - old for shifted, same, old in terms]
    return current


def economise(taylor: Callable[[int], Fraction], terms: int, low: Fraction, high: Fraction) -> Polynomial:
    """Shorten the series whose nth coefficient is taylor(n), with nearly the least error over [low, high]."""
    series = [taylor(n) for n in range(TAYLOR_TERMS)]
    while len(series) > terms:
        wave = chebyshev(len(series) - 1, low, high)
        scale = series[-1] / wave[-1]
        series = [a - scale * b for a, b in zip(series[:-1], wave[:-1], strict=True)]
    return series


def split(value: Fraction, *places: int) -> list[Fraction]:
    """Return parts that sum to the value: one that ends at each of the binary places, then the rest."""
    parts = []
    for place in places:
        parts.append(Fraction(round(value * 2**place), 2**place))
        value -= parts[-1]
    return [*parts, value]


def literal(kind: str, value: Fraction) -> str:
    if kind == "double":
        return float(value).hex()
    rounded: float = struct.unpack("f", struct.pack("f", float(value)))[0]
    return rounded.hex().replace("0000000p", "p") + "f"


def emit(comment: str, kind: str, name: str, values: list[Fraction]) -> None:
    print(f"/* {comment} */")
    print(f"static const {kind} {name}[] = {{{', '.join(literal(kind, v) for v in values)}}};")


def emit_polynomials(kind: str, suffix: str, *, trig_terms: int, exp_terms: int, log_terms: int) -> None:
    angle, half_ln2, s_squared = Fraction("0.786"), Fraction("0.3467"), Fraction("0.02944")
    sine = economise(lambda n: Fraction((-1) ** (n + 1), factorial(2 * n + 3)), trig_terms, ZERO, angle**2)
    cosine = economise(lambda n: Fraction((-1) ** n, factorial(2 * n + 4)), trig_terms, ZERO, angle**2)
    exp = economise(lambda n: Fraction(1, factorial(n + 2)), exp_terms, -half_ln2, half_ln2)
    log = economise(lambda n: Fraction(2, 2 * n + 5), log_terms, ZERO, s_squared)
    emit("sin r = r + r^3 P(r^2), for |r| <= pi/4", kind, f"sin_{suffix}", sine)
    emit("cos r = 1 - r^2/2 + r^4 P(r^2), for |r| <= pi/4", kind, f"cos_{suffix}", cosine)
    emit("exp r = 1 + r + r^2 P(r), for |r| <= (ln 2)/2", kind, f"exp_{suffix}", exp)
    emit("2 atanh s = 2s + 2s^3/3 + s^5 P(s^2), for |s| <= 3 - 2 sqrt 2", kind, f"atanh_{suffix}", log)


def emit_inverse_pi() -> None:
    bits = int(2 / PI * 2 ** (32 * (INVERSE_PI_WORDS - LEADING_ZERO_WORDS)))
    words = [f"0x{(bits >> (32 * i)) & 0xFFFFFFFF:08X}" for i in reversed(range(INVERSE_PI_WORDS))]
    print(f"/* The bits of 2/pi; the binary point is after word {LEADING_ZERO_WORDS - 1}. */")
    print(f"static const uint32_t two_over_pi_bits[] = {{{', '.join(words)}}};")


def main() -> None:
    print("/* Written by scripts/derive_maths_constants.py. Polynomials have their lowest power first. */")
    print("#ifndef TW_MATHS_CONSTANTS_H\n#define TW_MATHS_CONSTANTS_H\n\n#include <stdint.h>\n")
    emit_polynomials("float", "f32", trig_terms=3, exp_terms=5, log_terms=2)
    print()
    emit_polynomials("double", "f64", trig_terms=6, exp_terms=11, log_terms=8)
    atan = economise(lambda n: Fraction((-1) ** (n + 1), 2 * n + 3), 13, ZERO, Fraction(1, 4))
    emit("atan t = t + t^3 P(t^2), for |t| <= 1/2", "double", "atan_f64", atan)
    print("\n/* Constants as sums. All parts but the last are short, so that small multiples of them are exact. */\n")
    emit("pi/2, for multiples below 2^10", "float", "half_pi_f32", split(PI / 2, 13, 24, 38))
    emit("pi/2, for multiples below 2^20", "double", "half_pi_f64", split(PI / 2, 32, 53, 86))
    emit("pi/4, for multiples up to 4", "double", "quarter_pi_f64", split(PI / 4, 50))
    emit("ln 2, for multiples below 2^8", "float", "ln2_f32", split(LN2, 16))
    emit("ln 2, for multiples below 2^11", "double", "ln2_f64", split(LN2, 42))
    emit("2/3, to twice the precision", "double", "two_thirds_f64", split(Fraction(2, 3), 53))
    print()
    emit_inverse_pi()
    print("\n#endif")


if __name__ == "__main__":
    main()
