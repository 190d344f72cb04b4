"""Elements as people read them."""

import math
import struct

from ptoref.asl.numba.float_mode import default_float_mode
from ptoref.numeric import formats
from ptoref.numeric.formats import DType
from ptoref.numeric.operations import convert


@default_float_mode()
def value_text(bits: int, dtype: DType) -> str:
    """With enough digits to tell it from its neighbours."""
    fmt = formats.lookup(dtype)
    if not fmt.is_float:
        return str(bits - 2 * (bits & fmt.sign))
    if bits & ~fmt.valid:
        return f"{bits:#x}?"
    (value,) = struct.unpack("<d", struct.pack("<Q", convert(bits, src=dtype, dst="FP64")[0]))
    # Six digits are plenty up to 16 bits. Wider types take more where they need them.
    texts = (f"{value:.{digits}g}" for digits in range(6, 18))
    return next(text for text in texts if fmt.bits <= 16 or math.isnan(value) or _reads_as(text, dtype) == bits)


def _reads_as(text: str, dtype: DType) -> int:
    (double,) = struct.unpack("<Q", struct.pack("<d", float(text)))
    return int(convert(double, src="FP64", dst=dtype)[0])
