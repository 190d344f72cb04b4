"""The oracle under other numerics: it adjusts the default result for each key, as the manual describes that key."""

import numpy as np

from tests.numeric import oracle
from tests.numeric.oracle_formats import FLOATS, INTEGERS, NV, NX, OF, UF, decode, encode


def chosen(tables, name):
    return tables | tables.get(name, {})


def flushed(tables, name, codes):
    codes = np.asarray(codes, np.uint64)
    if name not in FLOATS or not chosen(tables, name).get("flush_inputs") or FLOATS[name].bits == 4:
        return codes
    values = decode(name, codes)
    zeros = encode(name, np.signbit(values), np.zeros(len(codes)))
    return np.where(abs(values) < 2.0 ** FLOATS[name].least_normal, zeros, codes)


def to_float(tables, name, x, mode, saturate):
    get, form = chosen(tables, name).get, FLOATS[name]
    codes, flags = oracle.to_float(name, x, mode, saturate)
    spared = (x.nan & (get("saturated_nan") == "nan")) | (
        x.infinite & form.infinite & (get("saturated_infinity") == "infinity")
    )
    codes[spared], flags[spared] = (each[spared] for each in oracle.to_float(name, x, mode, False))

    is_finite = ~(x.infinite | x.nan)
    if get("range_test") == "before":
        flags[is_finite & (x.magnitude > form.largest)] = OF | NX
    rule = get("overflow", "ieee")
    rule = rule.get(mode, "ieee") if isinstance(rule, dict) else rule
    far = x._replace(magnitude=np.full(len(codes), 4.0 * form.largest))
    ends = oracle.to_float(name, far, {"ieee": mode, "infinity": "RNE", "largest": "RTZ"}[rule], saturate)[0]
    codes = np.where(is_finite & (flags & OF != 0), ends, codes)

    is_small = is_finite & (x.magnitude > 0) & (x.magnitude < 2.0**form.least_normal) & (form.bits > 4)
    if get("tininess") == "before":
        flags[is_small & (flags != 0)] = UF | NX
    if get("flush_results"):
        is_tiny = is_small & (flags != NX)
        codes[is_tiny], flags[is_tiny] = encode(name, x.negative, np.zeros(len(codes)))[is_tiny], UF | NX
    if get("rounded_zero") == "positive":
        codes[is_finite & (x.magnitude > 0) & (decode(name, codes) == 0)] = 0
    return codes, flags


def to_integer(tables, name, x, mode, saturate):
    get, (low, high) = chosen(tables, name).get, INTEGERS[name]
    codes, flags = oracle.to_integer(name, x, mode, saturate)
    if saturate:
        flags[x.infinite & (get("saturated_infinity") == "infinity")] = NV
        return codes, flags
    is_unfit = (flags == NV) & ~x.nan
    if get("integer_overflow", "indefinite") != "indefinite":
        codes[is_unfit] = oracle.to_integer(name, x, mode, True)[0][is_unfit]
    if get("integer_overflow") == "wrap":
        wraps = is_unfit & ~x.infinite
        codes[wraps], flags[wraps] = oracle.to_integer(name, x, mode, False, quantizer=True)[0][wraps], OF | NX
    indefinite = low % (high - low + 1) or high
    codes[x.nan] = {"indefinite": indefinite, "zero": 0, "largest": high}[get("integer_nan", "indefinite")]
    return codes, flags
