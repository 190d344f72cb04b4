"""The keys of a numerics file. Each but the error bounds is a config in asl/numeric/choices.asl."""

from typing import NamedTuple

from ptoref.isa import DataType

Value = str | int | bool

NAMES = ("default", "0.59")  # of the sets of numerics that come with ptoref
MODES = ("RNE", "RTZ", "RTM", "RTP", "RNA", "RTO", "RHB")
APPROXIMATE_FUNCTIONS = ("exp", "log", "recip", "rsqrt")
ERROR_BOUND = "error_bound"


class Point(NamedTuple):
    """One key of a numerics file: a point at which hardware may go its own way."""

    default: Value
    values: tuple[Value, ...] | range
    kinds: tuple[str, ...] = ("float",)  # of the types that it can be set for
    methods: tuple[str, ...] = ()  # the values of `sums` under which the key applies; empty for all
    is_required: bool = False  # whether those methods need it to be set

    def allowed(self) -> str:
        if isinstance(self.values, range):
            return f"an integer from {self.values[0]} to {self.values[-1]}"
        *others, last = map(toml_value, self.values)
        return f"{', '.join(others)} or {last}"


class Setting(NamedTuple):
    key: str  # in POINTS
    dtype: DataType | None  # None is all types that have no setting of their own
    value: Value


def toml_value(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else f'"{value}"' if isinstance(value, str) else str(value)


def _one_of(*values: Value, kinds: tuple[str, ...] = ("float",)) -> Point:
    return Point(values[0], values, kinds)


_GROUPED = ("grouped",)

# A key with a dot can also be set for all that follow the dot at once: `overflow = "infinity"`.
POINTS = {
    "sums": _one_of("fused", "unfused", "pairwise", "grouped"),
    "sum_order": _one_of("ascending", "descending"),
    "addend": _one_of("first", "last"),
    "sum_flags": _one_of(True, False),
    "group_size": Point(1, range(1, 257), methods=("pairwise", "grouped"), is_required=True),
    "alignment_bits": Point(52, range(1, 53), methods=_GROUPED, is_required=True),
    "alignment_rounding": Point("RTZ", MODES, methods=_GROUPED),
    "least_exponent": Point(-600, range(-600, 128), methods=_GROUPED),
    "sum_bits": Point(23, range(1, 24), methods=_GROUPED),
    "sum_rounding": Point("RNE", MODES, methods=_GROUPED),
    "reduction_order": _one_of("ascending", "descending", "pairwise", "halving"),
    "flush_inputs": _one_of(False, True),
    "flush_results": _one_of(False, True),
    "tininess": _one_of("after", "before"),
    "rounded_zero": _one_of("signed", "positive"),
    "exact_zero": _one_of("signed", "positive"),
    "range_test": _one_of("after", "before"),
    **{f"overflow.{mode}": _one_of("ieee", "infinity", "largest") for mode in MODES},
    "saturated_nan": _one_of("zero", "nan"),
    "saturated_infinity": _one_of("largest", "infinity", kinds=("float", "integer")),
    "integer_overflow": _one_of("indefinite", "wrap", "saturate", kinds=("integer",)),
    "integer_nan": _one_of("indefinite", "zero", "largest", kinds=("integer",)),
    "remainder": _one_of("floored", "truncated", kinds=("float", "integer")),
    **{f"{ERROR_BOUND}.{function}": Point(0, range((1 << 20) + 1)) for function in APPROXIMATE_FUNCTIONS},
}


def config_name(key: str) -> str:
    stem, _, mode = key.partition(".")
    return f"Numerics_{stem.title().replace('_', '')}{mode}"


def asl_value(value: Value) -> str:
    return str(value) if type(value) is int else f"Choice_{value if value in MODES else str(value).title()}"


CONFIGS = {key: config_name(key) for key in POINTS if not key.startswith(ERROR_BOUND)}
