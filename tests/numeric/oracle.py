"""Expected bits and flags, from MPFR's results and the prose of the numeric contract. Shares no code with ptoref.

ptoref rounds by shifting significands. The oracle instead finds a value's two neighbours and picks one. It works on
arrays of float64 where those are exact, and on arrays of rationals elsewhere.
"""

from typing import NamedTuple

import gmpy2
import numpy as np
from gmpy2 import mpfr, mpq

from tests.numeric.oracle_formats import (
    DZ,
    FLOATS,
    INTEGERS,
    NV,
    NX,
    OF,
    UF,
    decode,
    encode,
    is_signaling,
    width,
)


class Exact(NamedTuple):
    magnitude: np.ndarray  # zero where the value is not finite
    negative: np.ndarray
    infinite: np.ndarray
    nan: np.ndarray
    invalid: np.ndarray
    pole: np.ndarray
    cancelled: np.ndarray  # a zero that is negative only when rounding down


def each(function, values):
    return np.frompyfunc(function, 1, 1)(values)


def binade(magnitude):
    if magnitude.dtype != object:
        return np.frexp(magnitude)[1].astype(int) - 1
    # The denominators are powers of two.
    return each(lambda x: x.numerator.bit_length() - x.denominator.bit_length(), magnitude).astype(int)


def power(exponent, like):
    return each(lambda n: mpq(2) ** int(n), exponent) if like.dtype == object else np.ldexp(1.0, exponent)


def pick(magnitude, step, negative, mode, swap_parity=False):
    """The multiple of `step` that the mode chooses."""
    count = magnitude // step
    below = count * step
    odd = (count % 2 == 1) ^ swap_parity
    distance = 2 * (magnitude - below)
    up = {
        "RNE": (distance > step) | ((distance == step) & odd),
        "RNA": distance >= step,
        "RHB": (distance > step) | ((distance == step) & ~negative),
        "RTZ": False,
        "RTM": negative,
        "RTP": ~negative,
        "RTO": ~odd,
    }[mode]
    return np.where(up & (distance > 0), below + step, below)


def to_float(name, x, mode, saturate, quantizer=False):
    form, magnitude = FLOATS[name], x.magnitude
    negative = x.negative | (x.cancelled & (mode == "RTM"))
    exponent = binade(magnitude)
    if name == "HiF8":
        mantissa = np.select([exponent < -15, abs(exponent) > 7, abs(exponent) > 3], [0, 1, 2], 3)
        place = np.maximum(exponent, -22) - mantissa
        swap_parity = np.isin(exponent, (-21, -19, -17))  # their codes, 2, 4 and 6, are even
    else:
        place, swap_parity = np.maximum(exponent, form.least_normal) - form.mantissa, False
    rounded = pick(magnitude, power(place, magnitude), negative, mode, swap_parity)
    unbounded = magnitude if quantizer else pick(magnitude, power(exponent - form.mantissa, magnitude), negative, mode)

    overflow = (magnitude if quantizer and form.bits == 8 else rounded) > form.largest
    tiny = (unbounded < 2.0**form.least_normal) & (form.bits > 4)
    flags = np.where(overflow, OF | NX, np.where(rounded != magnitude, np.where(tiny, UF | NX, NX), 0))
    flags |= np.where(x.pole, DZ, np.where(x.infinite & (saturate or not form.infinite), OF | NX, 0))
    flags |= np.where(x.invalid | (x.nan & (form.nan is None)), NV, 0)

    inward = {"RTZ": True, "RTO": True, "RTM": ~negative, "RTP": negative}.get(mode, False) & (not quantizer)
    clamped = (overflow & inward) | ((overflow | x.infinite) & (saturate or form.nan is None))
    beyond = (overflow | x.infinite) & ~clamped
    result = np.where(overflow | x.infinite, form.largest, rounded).astype(np.float64)
    if quantizer:
        negative = negative & (result > 0 if form.bits == 8 else x.infinite | (magnitude > 0))
    codes = encode(name, negative, np.where(beyond & form.infinite, np.inf, result))
    codes[beyond & (not form.infinite)] = form.nan or 0
    codes[x.nan] = 0 if saturate else form.nan or 0
    return codes, flags


def wrapped(name, integers):
    return (integers % (1 << width(name))).astype(np.uint64)


def to_integer(name, x, mode, saturate, quantizer=False):
    low, high = INTEGERS[name]
    rounded = pick(x.magnitude, 1, x.negative, mode)
    whole = each(int, np.where(x.negative, -rounded, rounded))
    outside = (whole < low) | (whole > high)
    flags = np.where(rounded != x.magnitude, NX, 0)
    if saturate:
        flags[outside | x.infinite] = OF | NX
        whole[(outside | x.infinite) & x.negative] = low
        whole[(outside | x.infinite) & ~x.negative] = high
        flags[x.nan] = NV
    else:
        flags[outside] = OF | NX
        indefinite = x.nan | x.infinite | (outside & (not quantizer))
        flags[indefinite] = NV
        whole[indefinite] = low if low or quantizer else high
    return wrapped(name, whole), flags


def to_scale(x, mode, saturate):
    invalid = x.nan | x.negative | ((x.magnitude == 0) & ~x.infinite)
    with np.errstate(divide="ignore"):
        logarithm = np.where(x.magnitude > 0, np.log2(x.magnitude), 0)
    rounded = np.copysign(pick(abs(logarithm), 1, logarithm < 0, mode), logarithm)
    cases = [invalid, x.infinite | (logarithm > 127), logarithm < -127]
    codes = np.select(cases, [0xFF, 0xFE if saturate else 0xFF, 0 if saturate else 0xFF], rounded + 127)
    return codes.astype(np.uint64), np.select([*cases, rounded != logarithm], [NV, OF | NX, UF | NX, NX], 0)


def integer_values(name, codes):
    return each(lambda code: int(code) - (1 << width(name)) * (int(code) > INTEGERS[name][1]), codes)


def values_of(name, codes, rational=False):
    codes = np.asarray(codes, np.uint64)
    never = np.zeros(len(codes), bool)
    values = integer_values(name, codes) if name in INTEGERS else decode(name, codes)
    approximate = values.astype(np.float64)
    magnitude = np.where(np.isfinite(approximate), abs(values), 0)
    magnitude = each(mpq, magnitude) if rational or width(name) == 64 else magnitude.astype(np.float64)
    infinite, nan = np.isinf(approximate), np.isnan(approximate)
    return Exact(magnitude, np.signbit(approximate), infinite, nan, is_signaling(name, codes), never, never)


def convert(src, dst, codes, mode, saturate, values=None):
    if src in INTEGERS and dst in INTEGERS:
        whole = integer_values(src, np.asarray(codes, np.uint64))
        return wrapped(dst, np.clip(whole, *INTEGERS[dst]) if saturate else whole), np.zeros(len(codes), int)
    values = values or values_of(src, codes)
    if dst == "E8M0":
        return to_scale(values, mode, saturate)
    return (to_integer if dst in INTEGERS else to_float)(dst, values, mode, saturate)


def floored_remainder(context, a, b):
    rest = context.fmod(a, b)  # exact, and with the sign of a
    if rest == 0:
        return gmpy2.copy_sign(rest, b)
    return context.add(rest, b) if gmpy2.is_signed(rest) != gmpy2.is_signed(b) else rest


def reciprocal_root(context, x):
    return context.div(1, x) if x == 0 else context.rec_sqrt(x)  # MPFR alone gives +Inf for -0


OPERATIONS = {
    "add": (2, lambda context, a, b: context.add(a, b)),
    "sub": (2, lambda context, a, b: context.sub(a, b)),
    "mul": (2, lambda context, a, b: context.mul(a, b)),
    "div": (2, lambda context, a, b: context.div(a, b)),
    "remainder": (2, floored_remainder),
    "fma": (3, lambda context, a, b, c: context.fma(a, b, c)),
    "sqrt": (1, lambda context, x: context.sqrt(x)),
    "recip": (1, lambda context, x: context.div(1, x)),
    "rsqrt": (1, reciprocal_root),
    "exp": (1, lambda context, x: context.exp(x)),
    "log": (1, lambda context, x: context.log(x)),
}


def compute(operation, operands, signaling, rational=False):
    """An operation on float64 arrays, cut off well below the result's last place, with a bit set if any was lost."""
    precision, reach = (100, 3000) if rational else (40, 500)
    inward = gmpy2.context(precision=precision, round=gmpy2.RoundToZero, emin=-reach, emax=reach)
    downward = gmpy2.context(round=gmpy2.RoundDown)
    function = OPERATIONS[operation][1]
    rows = []
    for row in zip(*(operand.tolist() for operand in operands), strict=True):
        arguments = [mpfr(value) for value in row]
        inward.clear_flags()
        result = function(inward, *arguments)
        magnitude = abs(mpq(result)) if gmpy2.is_finite(result) else mpq(0)
        if inward.inexact:
            magnitude += mpq(2) ** ((gmpy2.get_exp(result) if result else -reach) - precision - 1)
        invalid = gmpy2.is_nan(result) and not any(map(gmpy2.is_nan, arguments))
        if operation == "fma" and sorted(map(abs, row[:2])) == [0, np.inf]:  # C15
            invalid = True
        cancelled = result == 0 and magnitude == 0 and gmpy2.is_signed(function(downward, *arguments))
        classes = (gmpy2.is_signed(result), gmpy2.is_infinite(result), gmpy2.is_nan(result))
        rows.append((magnitude, *classes, invalid, inward.divzero, cancelled))
    magnitude, *classes = zip(*rows, strict=True)
    exact = Exact(np.array(magnitude, object).astype(object if rational else np.float64), *map(np.array, classes))
    return exact._replace(invalid=exact.invalid | signaling)


def exact_result(operation, name, operands):
    signaling = np.any([is_signaling(name, codes) for codes in operands], axis=0)
    return compute(operation, [decode(name, codes) for codes in operands], signaling, rational=name == "FP64")
