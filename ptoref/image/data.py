"""Data in files, told apart by suffix: NumPy's .npy, $readmemh images, and otherwise raw bytes."""

import io
from pathlib import Path

from ptoref.errors import InputError
from ptoref.files import StrPath, decode_text, read_bytes, replacing, write_bytes
from ptoref.image import format_readmemh, kind_of_name, parse_readmemh
from ptoref.image.model import MAX_IMAGE_BYTES, Segment

_NPY_MAGIC = b"\x93NUMPY"


def read_data(path: StrPath, address: int) -> tuple[Segment, ...]:
    """The bytes of a file, placed at `address`. The addresses in a $readmemh image count from there."""
    content = read_bytes(path, MAX_IMAGE_BYTES)
    if kind_of_name(path) == "readmemh":
        return parse_readmemh(decode_text(content, path), str(path), address)
    if Path(path).suffix.lower() == ".npz":
        raise InputError(f"{path}: it is an archive of arrays; save the one to load with np.save")
    is_array = _is_npy(path) or (content.startswith(_NPY_MAGIC) and kind_of_name(path) != "raw")
    return (Segment(address, _array_bytes(content, path) if is_array else content),)


def write_data(path: StrPath, data: bytes) -> None:
    """Writes a file that `read_data` gives back at any address. An array is one of uint8."""
    if kind_of_name(path) == "readmemh":
        write_bytes(path, format_readmemh([Segment(0, data)]).encode())
    elif _is_npy(path):
        import numpy as np

        with replacing(path) as file:
            np.save(file, np.frombuffer(data, np.uint8))
    else:
        write_bytes(path, data)


def _is_npy(path: StrPath) -> bool:
    return Path(path).suffix.lower() == ".npy"


def _array_bytes(content: bytes, path: StrPath) -> bytes:
    """Row by row and little-endian, however the array was saved."""
    from tokenize import TokenError

    import numpy as np

    # NumPy cannot read the type code that it writes for ml_dtypes' E5M2.
    header, brace, body = content.partition(b"}")
    content = header.replace(b"'<f1'", b"'|u1'") + brace + body
    try:
        array = np.lib.format.read_array(io.BytesIO(content), allow_pickle=False)
    except (ValueError, SyntaxError, TokenError, MemoryError, OverflowError) as error:
        raise InputError(f"{path}: it is not a whole .npy file of numbers: {error}") from error
    if array.dtype.kind in "SUMm":
        raise InputError(f"{path}: it must be an array of numbers, not of {array.dtype.name}")
    if not array.size:
        raise InputError(f"{path}: the array is empty")
    return bytes(array.astype(array.dtype.newbyteorder("<")).tobytes())
