"""Python's numbers on their way into a tile, and an extension's results on their way out."""

import json

import numpy as np
import pytest

from ptoref.kernel import Kernel, KernelError


@pytest.mark.parametrize(
    ("value", "dtype", "bits"),
    [
        (2**60 + 2**36 + 1, "FP32", 0x5D800001),
        (np.uint64(2**60 + 2**36 + 1), "FP32", 0x5D800001),
        (2**60 + 2**36, "FP32", 0x5D800000),
        (-(2**100 + 2**92 + 1), "BF16", 0xF181),
        (2**200 + 2**147 + 1, "FP64", (1023 + 200 << 52) + 1),
        (10**400, "FP32", 0x7F800000),
        (True, "FP16", 0x3C00),
        (-0.0, "FP16", 0x8000),
        (1.4142135623730951, "E8M0", 128),  # Above the root of two, which it is not once rounded to FP32.
    ],
)
def test_a_number_rounds_once(value, dtype, bits):
    k = Kernel()
    out = k.zeros((1, 1), dtype)
    if dtype == "E8M0":  # No tile operation fills a tile of scales.
        out[0, 0] = value
    else:
        out[:] = k.full((1, 1), value, dtype)
    assert int.from_bytes(k.run(backend="python")[out].tobytes(), "little") == bits


MISFITS = """func Execute_TMISFIT()
begin
    var shape = CheckedHeader(Only(FP32));
    let choice = UInt(ScalarOperand(U8));
    if choice == 2 then
        shape.valid_rows = 1;
    end;
    let dst = NewTile(0, if choice == 1 then S32 else FP32, shape);
    for lane = 0 to dst.lanes - 1 do
        Lane(dst, lane) = Zeros{64};
    end;
    Publish(dst, PadNull);
end;
"""


@pytest.mark.parametrize(("choice", "found"), [(1, "2x8 S32"), (2, "1x8 FP32")])
def test_an_extensions_result_of_another_type(tmp_path, choice, found):
    operation = {"mode": 3, "function": 31, "like": "TADDS"}
    (tmp_path / "extension.json").write_text(json.dumps({"version": 1, "tile_operations": {"TMISFIT": operation}}))
    (tmp_path / "misfit.asl").write_text("\n" + MISFITS)
    k = Kernel(extensions=[tmp_path])
    choices = k.array(np.uint32([0, 0, choice]).view(np.float32))
    for turn in k.range(3):  # It goes wrong only in the last turn.
        k.output(k.tmisfit(k.full((2, 8), 1), choices[turn]))
    message = f"Execute_TMISFIT, at .*misfit.asl:2, publishes {found}, but an operation like TADDS gives 2x8 FP32"
    with pytest.raises(KernelError, match=message):
        k.run(backend="python")
