"""The types of elements, and how Python's numbers and NumPy's arrays become their bits."""

from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ptoref import numeric
from ptoref.asl.numba.float_mode import default_float_mode
from ptoref.isa import DataType, Isa
from ptoref.kernel.errors import KernelError


class ElementType(NamedTuple):
    name: str  # in the catalog
    bits: int
    kind: str  # as the catalog says, or "bool" for a U8 that holds 0 or 1
    row: DataType | None = None  # which ptoref.numeric needs, to know the formats of extensions

    def __str__(self) -> str:
        return "bool" if self == BOOL else self.name

    @property
    def is_signed(self) -> bool:
        return self.kind == "signed-integer"

    @property
    def is_float(self) -> bool:
        return self.kind in ("floating", "scale")

    @property
    def carrier(self) -> str:
        return f"<u{max(self.bits // 8, 1)}"

    @property
    def numpy_dtype(self) -> np.dtype[Any]:
        """Of the arrays that a run gives."""
        return unpack(bytes(8), (1, 64 // self.bits), self).dtype

    def row_bytes(self, columns: int) -> int:
        return (columns * self.bits + 7) // 8


BOOL = ElementType("U8", 8, "bool")


def find_element(isa: Isa, dtype: Any) -> ElementType:
    """`dtype` is a name in the catalog, or a type of NumPy or ml_dtypes."""
    if isinstance(dtype, ElementType):
        return dtype
    for known in isa.data_types.values() if isinstance(dtype, str) else ():
        if dtype.upper() in (known.name.upper(), known.name.upper().removesuffix("X2")):
            return ElementType(known.name, known.bits // known.lanes, known.kind, known)
    try:
        return BOOL if np.dtype(dtype) == bool else find_element(isa, numeric.from_numpy(np.empty(0, dtype), isa)[1])
    except (TypeError, ValueError):
        raise KernelError(f"{dtype!r} is no data type; they are {', '.join(isa.data_types)} and bool") from None


def data_type(isa: Isa, element: ElementType) -> DataType:
    return isa.data_types[element.name]


@default_float_mode()
def encode(value: Any, element: ElementType) -> int:
    """For a float type the value is rounded once, to nearest even. For an integer type it must fit."""
    if isinstance(value, np.generic):
        value = value.item()
    if not isinstance(value, int | float):
        raise KernelError(f"a number is needed here, not {type(value).__name__}")
    if element.is_float:
        return numeric.from_number(value, element.row or element.name)
    lowest = -(1 << element.bits - 1) if element.is_signed else 0
    highest = 1 if element == BOOL else lowest + (1 << element.bits) - 1
    if not isinstance(value, Integral) or not lowest <= value <= highest:
        raise KernelError(f"{element} holds the integers from {lowest} to {highest}, not {value}")
    return int(value)


def element_of(isa: Isa, values: NDArray[Any], dtype: Any) -> ElementType:
    """The type of an array's elements. With `dtype`, its bits are taken as that type's."""
    own = find_element(isa, values.dtype)
    element = own if dtype is None else find_element(isa, dtype)
    if own != element:
        is_bits = values.dtype == element.carrier and not (element.bits < 8 and (values >> element.bits).any())
        has_same_layout = own.is_float and values.dtype.newbyteorder("=") == element.numpy_dtype  # as TF32 has FP32's
        if element.kind == "bool" or not (is_bits or has_same_layout):
            raise KernelError(f"an array of {values.dtype} does not hold the bits of {element}; convert it in NumPy")
    return element


def pack(isa: Isa, values: NDArray[Any], element: ElementType) -> NDArray[Any]:
    """Unsigned integers whose bytes are the rows, each starting on a byte. They may share the values' memory."""
    bits = (values if values.dtype == bool else numeric.from_numpy(values, isa)[0]).astype(element.carrier, copy=False)
    if element.bits == 4:
        bits = np.pad(bits, [(0, 0)] * (bits.ndim - 1) + [(0, bits.shape[-1] % 2)])
        bits = bits[..., 0::2] | bits[..., 1::2] << 4
    return bits


def unpack(data: bytes | memoryview, shape: tuple[int, ...], element: ElementType) -> NDArray[Any]:
    """A type that NumPy does not have comes as its bits."""
    bits = np.frombuffer(data, element.carrier).reshape(*shape[:-1], -1).copy()
    if element.bits == 4:
        bits = np.stack([bits & 15, bits >> 4], axis=-1).reshape(*shape[:-1], -1)[..., : shape[-1]]
    if element == BOOL:
        return bits.astype(bool)
    return numeric.to_numpy(bits, element.row or element.name)
