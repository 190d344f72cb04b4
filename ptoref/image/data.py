"""Data in files: NumPy's .npy, text images, and otherwise raw bytes."""

import io
import re
from pathlib import Path
from typing import Any

from ptoref.asl.numba.float_mode import default_float_mode
from ptoref.errors import InputError
from ptoref.files import StrPath, read_bytes, replacing, write_bytes
from ptoref.image import format_image, parse_image, raw_image
from ptoref.image.kinds import kind_of_content, kind_of_name
from ptoref.image.model import MAX_IMAGE_BYTES, TEXT_KINDS, Image, Segment

_NPY_MAGIC = b"\x93NUMPY"


def read_data(path: StrPath, address: int, word_bytes: int | None = None) -> tuple[Segment, ...]:
    """The bytes of a file, placed at `address`, which is the base of a text image."""
    content, name, named = read_bytes(path, MAX_IMAGE_BYTES), str(path), kind_of_name(path)
    if Path(path).suffix.lower() == ".npz":
        raise InputError(f"{path}: it is an archive of arrays; save the one to load with np.save")
    if _is_npy(path) or (content.startswith(_NPY_MAGIC) and named != "raw"):
        return (Segment(address, _array_bytes(content, path)),)
    shown = kind_of_content(content)
    if shown == "elf" and named != "raw":
        raise InputError(f"{path}: it is an ELF file; load what objcopy makes of it, or name it .raw to load it whole")
    if named != "raw" and (shown or named) in TEXT_KINDS:
        return parse_image(content, name, address, word_bytes).segments
    return raw_image(content, name, address).segments


def write_data(path: StrPath, data: bytes, word_bytes: int | None = None, like: Any = None) -> None:
    """Writes a file that `read_data` gives back at any address.

    An array is one of uint8, unless `like` is the type and the shape that it should have.
    """
    if (kind := kind_of_name(path)) in TEXT_KINDS:
        write_bytes(path, format_image(Image(str(path), "raw", (Segment(0, data),), 0), kind, 0, word_bytes))
    elif _is_npy(path):
        import numpy as np

        dtype, shape = like or (np.dtype(np.uint8), -1)
        with replacing(path) as file:  # NumPy could not read the code that it would write for E5M2.
            np.save(file, np.frombuffer(data, "V1" if dtype.str.endswith("f1") else dtype).reshape(shape))
    else:
        write_bytes(path, data)


def _is_npy(path: StrPath) -> bool:
    return Path(path).suffix.lower() == ".npy"


@default_float_mode()
def _array_bytes(content: bytes, path: StrPath) -> bytes:
    """Row by row and little-endian, however the array was saved."""
    from tokenize import TokenError

    import numpy as np

    # Of the type codes that NumPy writes for ml_dtypes, it cannot read E5M2's, and it drops the byte order of BF16's.
    end = content.find(b"}") + 1
    header = re.sub(rb"'[<>]f1'", b"'|u1'", content[:end]).replace(b"'>V2'", b"'>u2'")
    if re.search(rb"'>V(?!1')", header):
        raise InputError(f"{path}: its big-endian type is not one that ptoref knows; save it little-endian")
    file = io.BytesIO(header + memoryview(content)[end:])
    try:
        array = np.lib.format.read_array(file, allow_pickle=False)
    except (ValueError, SyntaxError, TokenError, MemoryError, OverflowError) as error:
        raise InputError(f"{path}: it is not a whole .npy file of numbers: {error}") from error
    if file.read(1):
        raise InputError(f"{path}: more follows its first array; save one array to a file")
    if array.dtype.kind in "SUMm":
        raise InputError(f"{path}: it must be an array of numbers, not of {array.dtype.name}")
    if not array.size:
        raise InputError(f"{path}: the array is empty")
    return bytes(array.astype(array.dtype.newbyteorder("<"), copy=False).tobytes())
