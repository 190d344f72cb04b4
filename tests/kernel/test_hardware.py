"""PEs, shared tiles, layouts, B.FPATR and TIMG2COL."""

import re

import ml_dtypes
import numpy as np
import pytest

from ptoref.kernel import FeatureMap, Kernel, KernelError, KernelFault
from tests.cli.user import facts, ptoref
from tests.kernel.test_whole_arrays import integers


def run(k):
    return k.run(backend="python")


def test_a_product_under_each_mask_in_turn():
    k, a, b = Kernel(), integers(16, 4), integers(4, 8)
    left, right, out = k.array(a), k.shared(k.array(b)), k.zeros((16, 8), "FP32")
    for pe in k.pes():
        out[4 * pe : 4 * pe + 4] = left[4 * pe : 4 * pe + 4] @ right
    assert np.array_equal(run(k)[out], a @ b)
    assert "mask=0010" in k.compile().assembly


def test_four_streams_have_their_own_scratch_and_meet_at_a_barrier(tmp_path):
    k, values = Kernel(pes=4), integers(4, 3, 3, dtype=np.int32)
    a, out = k.array(values), k.zeros((4, 3, 3), "S32", "out")
    own, spilled = a.at[k.pe], [k.pe * n for n in range(24)]
    for _ in k.range(k.pe):
        own[...] = own.T + own.sum(1) + own[:][0, 1] + sum(spilled)
    k.barrier()
    out[k.pe] = a[(k.pe + 1) % 4]
    for pe, own in enumerate(values):
        for _ in range(pe):
            own[...] = own.T + own.sum(1, keepdims=True) + own[0, 1] + pe * sum(range(24))
    for schedule in None, 1, 2:
        assert np.array_equal(k.run(backend="python", schedule=schedule)[out], np.roll(values, -1, 0))
    k.save(tmp_path / "k.elf")
    assert facts(f"{tmp_path}/k.elf --backend python --pes 4")["exit_status"] == 0
    assert facts(f"{tmp_path}/k.elf --backend python", status=1)["fault"]


def test_a_pe_that_misses_a_barrier_is_no_pass():
    k = Kernel(pes=4)
    with k.when(k.pe != 0):
        k.barrier()
    with pytest.raises(KernelFault, match="GMOV"):
        run(k)


def test_each_pe_moves_its_own_quarter():
    k, values = Kernel(), integers(16, 16)
    shared, out = k.shared(k.array(values)), k.zeros((16, 16), "FP32")
    with k.on_pes(1):
        shared[:] = k.full((16, 16), 9)
    with k.on_pes(0, 1):
        out[:] = shared
    whole = k.output(shared[:])
    result, values[4:8] = run(k), 9
    assert np.array_equal(result[whole], values)
    assert np.array_equal(result[out], values * (np.arange(16) < 8)[:, None])


@pytest.mark.parametrize("layout", ["DN", "NZ"])
def test_a_layout_shows_in_the_quarters(layout):
    k, values = Kernel(), integers(16, 32)
    tile = k.tcvt(k.array(values)[:], layout=layout)
    shared, out, plain = k.shared(tile, layout), k.zeros((16, 32), "FP32"), k.output(tile + 1)
    with k.on_pes(2):
        out[:] = shared
    result = run(k)
    assert np.array_equal(result[out], values * (np.arange(32) // 8 == 2))
    assert np.array_equal(result[plain], values + 1)
    assert result.machine.tile("S0").layout == layout


def test_shared_factors_are_transposed_as_they_are_read():
    k, a, b = Kernel(), integers(8, 4), integers(16, 8)
    out = k.output(k.shared(k.array(a)).T @ k.shared(k.array(b)[:]).T)
    assert np.array_equal(run(k)[out], a.T @ b.T)


def test_a_kernel_may_use_just_the_tile_capacity_that_the_asl_allows():
    k = Kernel()
    mask, ones = k.full((128, 128), 1, "S16"), k.full((128, 128), 1, "U8")
    k.where(mask, ones, ones + 1)  # These fill the core, once the mask is a predicate.
    run(k)
    with pytest.raises(KernelError, match="do not fit"):
        k.where(mask, mask, mask + 1)


def test_one_pe_has_room_for_more():
    k = Kernel()
    with k.on_pes(3):
        x = k.full((64, 128), 1)
        out = k.output((x + -x)[:1, :2])
    assert run(k)[out].tolist() == [[0, 0]]


def test_post_processing_of_floats():
    k, a, b, scales = Kernel(), integers(5, 6), integers(6, 16), np.arange(1, 17, dtype=np.float32)
    left, right, sums = k.array(a)[:], k.array(b)[:], a @ b
    narrow, rows, groups = k.tmatmul(left, right, dtype="BF16", relu=True, row_max=True, group_max=8, max_abs=True)
    cases = [
        (narrow, np.maximum(sums, 0).astype(ml_dtypes.bfloat16)),
        (rows, abs(sums).max(1, keepdims=True)),
        (groups, abs(sums).reshape(5, 2, 8).max(2)),
        (k.tmatmul(left, right, row_max=k.full((5, 1), 20))[1], np.maximum(sums.max(1, keepdims=True), 20)),
        (k.tmatmul(left, right, scale=0.5, relu=0.25), sums * np.where(sums < 0, 0.25, 0.5)),
        (k.tmatmul(left, right, scale=k.array(scales)[:], dtype="FP16"), sums * scales),
        (k.tmatmul(left, right, relu=k.array(scales)[:]), sums * np.where(sums < 0, scales, 1)),
        (k.tmatmul(left, right, dtype="S8", offset=-3), sums - 3),
    ]
    outputs = [k.output(tile) for tile, _ in cases]
    result = run(k)
    for output, (_, expected) in zip(outputs, cases, strict=True):
        np.testing.assert_array_equal(result[output].astype(float), expected.astype(float))


def test_post_processing_of_integers():
    k, a, b, shifts = Kernel(), integers(3, 6, dtype=np.int8), integers(6, 4, dtype=np.int8), np.int32([1, 2, 3, 4])
    left, right = k.array(a)[:], k.array(b)[:]
    alike, each = (k.output(k.tmatmul(left, right, dtype="S16", shift=n)) for n in (2, k.array(shifts)[:]))
    result = run(k)
    assert np.array_equal(result[alike], a @ b >> 2)
    assert np.array_equal(result[each], a @ b >> shifts)


def test_a_saved_kernel_keeps_its_feature_map(tmp_path):
    k, out = Kernel(), tmp_path / "out.npy"
    row = k.array(np.float32([1, 2, 3, 4]))[:]
    k.output(k.timg2col(row, feature_map=FeatureMap((1, 1, 1, 4, 1), (1, 2)), shape=(3, 2)).astype("S32"), "pairs")
    k.save(tmp_path / "k.elf")
    ptoref(f"run {tmp_path}/k.elf --backend python --dump pairs={out}")
    assert run(k)["pairs"].tolist() == np.load(out).tolist() == [[1, 2], [2, 3], [3, 4]]

    k.output(k.timg2col(row, feature_map=FeatureMap((1, 1, 1, 4, 1), (1, 3)), shape=(2, 3)), "triples")
    result = run(k)
    assert result["pairs"].tolist() == [[1, 2], [2, 3], [3, 4]] and result["triples"].tolist() == [[1, 2, 3], [2, 3, 4]]
    with pytest.raises(KernelError, match="a file holds only one"):
        k.save(tmp_path / "k.elf")


def test_inserting_and_extracting_quarters():
    k, values = Kernel(), integers(16, 16)
    shared = k.shared(k.array(values))
    with k.on_pes(2):
        shared.insert(k.full((16, 16), 9))
    out = k.output(shared.extract())
    values[8:12] = 9
    assert np.array_equal(run(k)[out], values)
    assert all(f"BSTART.TMOV.{name}" in k.compile().assembly for name in ("L2S.INSERT", "S2L.EXTRACT"))


def test_a_check_names_the_kernels_line(tmp_path):
    k = Kernel()
    tripled = k.full((1, 1), 2) * 3
    k.output(tripled)
    k.save(tmp_path / "k.elf")
    k.run(backend="python", trace=tmp_path / "k.jsonl")
    six = np.float32(6).tobytes().hex()
    (tmp_path / "wrong.jsonl").write_text((tmp_path / "k.jsonl").read_text().replace(six, "00000000", 1))
    report = ptoref(f"check {tmp_path}/k.elf {tmp_path}/wrong.jsonl", status=1).output
    assert re.search(r"written at +test_hardware.py:\d+: tripled = ", report)
