"""The facts of each data type, read from the ASL's table, and its counterpart in NumPy."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

from ptoref.asl.numba.float_mode import default_float_mode
from ptoref.errors import InputError
from ptoref.extension import AddedFormat
from ptoref.isa import DataType, Isa
from ptoref.numeric import engine

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray

# The types with the same encoding as ours. Of several that share one, from_numpy gives the first.
_NUMPY_TYPES = {
    "FP64": "numpy.float64",
    "FP32": "numpy.float32",
    "TF32": "numpy.float32",
    "HF32": "numpy.float32",
    "FP16": "numpy.float16",
    "BF16": "ml_dtypes.bfloat16",
    "E4M3": "ml_dtypes.float8_e4m3fn",
    "E5M2": "ml_dtypes.float8_e5m2",
    "E3M2": "ml_dtypes.float6_e3m2fn",
    "E2M3": "ml_dtypes.float6_e2m3fn",
    "E2M1X2": "ml_dtypes.float4_e2m1fn",
    "E8M0": "ml_dtypes.float8_e8m0fnu",
    **{f"S{bits}": f"numpy.int{bits}" for bits in (64, 32, 16, 8)},
    **{f"U{bits}": f"numpy.uint{bits}" for bits in (64, 32, 16, 8)},
    "S4X2": "ml_dtypes.int4",
    "U4X2": "ml_dtypes.uint4",
}
# The same for a format that an extension adds, by its bits, exponent, mantissa, bias and specials.
_NUMPY_LAYOUTS = {
    (8, 3, 4, 3, "ieee"): "ml_dtypes.float8_e3m4",
    (8, 4, 3, 7, "ieee"): "ml_dtypes.float8_e4m3",
    (8, 4, 3, 8, "fnuz"): "ml_dtypes.float8_e4m3fnuz",
    (8, 4, 3, 11, "fnuz"): "ml_dtypes.float8_e4m3b11fnuz",
    (8, 5, 2, 16, "fnuz"): "ml_dtypes.float8_e5m2fnuz",
    (4, 2, 1, 1, "none"): "ml_dtypes.float4_e2m1fn",
}


class Format(NamedTuple):
    """One row of asl/numeric/formats.asl. The fields from `valid` on are masks and codes, not values."""

    name: str
    code: int
    encoding: str  # "signed", "unsigned", "float", "tapered" (HiF8) or "scale" (E8M0)
    bits: int  # of one element, or one lane of a packed type
    exponent_bits: int
    mantissa_bits: int
    padding: int  # zero bits below the mantissa
    bias: int
    valid: int
    sign: int
    lowest: int
    largest: int
    infinity: int | None
    nan: int | None
    added: AddedFormat | None = None  # its declaration, if it is not the ISA's own

    @property
    def is_float(self) -> bool:
        return self.encoding not in ("signed", "unsigned")

    @property
    def lane_name(self) -> str:
        return self.name.removesuffix("X2")

    @property
    def carrier(self) -> str:
        """The unsigned NumPy type that holds one element's bits."""
        return f"uint{max(self.bits, 8)}"

    @property
    def numpy_name(self) -> str | None:
        if added := self.added:
            return _NUMPY_LAYOUTS.get((added.bits, added.exponent, added.mantissa, added.bias, added.specials))
        return _NUMPY_TYPES.get(self.name)


DType = str | int | Format | DataType
"""A name or a code of one of the ISA's own types, or a row of `Isa.data_types`, which may be an extension's."""


@cache
def table() -> Mapping[int, Format]:
    """Every data type, by its code."""
    return {code: _read(code) for code in range(32) if engine.function("IsDataType")(code)}


@cache
def _read(code: int, added: AddedFormat | None = None) -> Format:
    involved = engine.Variant((added,) if added else ())
    name, row = engine.function("FormatRow", involved)(code)
    encoding = engine.program(involved).labels("FormatEncoding")[row.encoding].removeprefix("Encoding_").lower()
    layout = row.width, row.exponent_bits, row.mantissa_bits, row.padding, row.bias, row.valid, row.sign
    codes = engine.function("LowestFinite", involved)(code), row.largest, row.infinity or None, row.nan or None
    return Format(name, code, encoding, *layout, *codes, added)


@cache
def _by_name() -> Mapping[str, Format]:
    return {name.upper(): fmt for fmt in table().values() for name in (fmt.name, fmt.lane_name)}


def _added_in(isa: Isa | None) -> list[Format]:
    return [lookup(each) for each in isa.data_types.values() if each.added] if isa else []


def find(name: str, isa: Isa | None = None) -> Format | None:
    """The data type of that name, in any case, with or without its X2. An `isa` brings those of its extensions."""
    added = (fmt for fmt in _added_in(isa) if fmt.name.upper() == name.upper())
    return _by_name().get(name.upper()) or next(added, None)


def lookup(dtype: DType, isa: Isa | None = None) -> Format:
    """The data type of a name or a type code."""
    if isinstance(dtype, Format):
        return dtype
    if isinstance(dtype, DataType):
        return _read(dtype.code, dtype.added)
    fmt = find(dtype, isa) if isinstance(dtype, str) else table().get(dtype) if type(dtype) is int else None
    if fmt is None:
        names = ", ".join(known.lane_name for known in (*table().values(), *_added_in(isa)))
        raise InputError(f"unknown data type {dtype!r}; the types are {names}")
    return fmt


def check_pattern(fmt: Format, pattern: int, allowed: int) -> None:
    """Refuses a pattern that has a one outside the mask `allowed`."""
    if not 0 <= pattern < 1 << fmt.bits:
        limit = f"0 to {(1 << fmt.bits) - 1:#x}"
        raise InputError(f"{pattern:#x} does not fit {fmt.lane_name}, whose {fmt.bits}-bit patterns are {limit}")
    if pattern & ~allowed:
        raise InputError(f"{pattern:#x} is not a valid {fmt.lane_name}: only the bits of {allowed:#x} may be set")


def as_patterns(fmt: Format, operand: ArrayLike, allowed: int) -> NDArray[Any]:
    """An operand as a checked array of unsigned integers."""
    import numpy as np

    array = np.asarray(operand)
    if array.dtype.kind in "Of" and not isinstance(operand, np.ndarray):
        # NumPy has no integer type for some lists of Python's integers.
        items = np.array(operand, object)
        if all(isinstance(item, int) for item in items.flat):
            for item in items.flat:
                check_pattern(fmt, item, allowed)
            array = items.astype(np.uint64)
    if array.dtype.kind not in "iu" and array.size:
        raise InputError(
            f"operands are bit patterns, not values of type {array.dtype}; "
            "ptoref.numeric.from_numpy gives the bits of an array of values"
        )
    if array.dtype.kind == "i" and array.itemsize * 8 == fmt.bits and isinstance(operand, np.ndarray):
        array = array.astype(fmt.carrier)  # a signed array of the element's own width is its bits
    within_mask = array.dtype.kind == "u" and np.iinfo(array.dtype).max & ~allowed == 0
    if array.size and not within_mask and int(np.bitwise_or.reduce(array, axis=None)) & ~allowed:
        wrong = (array < 0) | (array.astype(np.uint64) & ~np.uint64(allowed) != 0)
        check_pattern(fmt, int(array[wrong][0]), allowed)
    return array.astype(fmt.carrier, copy=False)


@default_float_mode()
def numpy_type(dtype: DType) -> np.dtype[Any]:
    """The NumPy or ml_dtypes type with the same encoding, or else the unsigned type that holds the bits."""
    import numpy as np

    fmt = lookup(dtype)
    module, name = (fmt.numpy_name or f"numpy.{fmt.carrier}").split(".")
    found: np.dtype[Any] = np.dtype(getattr(import_module(module), name))
    return found


def to_numpy(bits: ArrayLike, dtype: DType) -> NDArray[Any]:
    """Bit patterns, one element or lane each, as an array of `numpy_type(dtype)`. It may share their memory."""
    fmt = lookup(dtype)
    return as_patterns(fmt, bits, (1 << fmt.bits) - 1).view(numpy_type(fmt))


def from_numpy(values: ArrayLike, isa: Isa | None = None) -> tuple[NDArray[Any], str]:
    """The bit patterns of an array of values, and the name of their data type. They may share its memory."""
    import numpy as np

    array = np.asarray(values)
    numpy_types = _NUMPY_TYPES | {fmt.name: fmt.numpy_name for fmt in _added_in(isa) if fmt.numpy_name}
    for name, numpy_name in numpy_types.items():
        if numpy_name.endswith(f".{array.dtype.name}"):
            fmt = lookup(name, isa)
            bits = array.astype(array.dtype.newbyteorder("="), copy=False).view(fmt.carrier)
            # ml_dtypes ignores the spare bits of a narrow integer's byte.
            return (bits & fmt.valid if fmt.bits < 8 and not fmt.is_float else bits), fmt.lane_name
    known = ", ".join(dict.fromkeys(name.split(".")[1] for name in numpy_types.values()))
    raise InputError(f"no data type has the encoding of {array.dtype}; the types that match one are {known}")
