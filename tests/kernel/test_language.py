"""Arrays, operators, scalars and control flow, and what the allocator makes of them."""

import operator

import ml_dtypes
import numpy as np
import pytest

from ptoref.kernel import Kernel
from tests.cli.user import facts

GRID = np.arange(1, 49, dtype=np.float32).reshape(6, 8)


def run(k):
    return k.run(backend="python")


@pytest.mark.parametrize("name", ["add", "sub", "mul", "truediv", "lt", "le", "eq", "ne", "gt", "ge"])
def test_operators_broadcast(name):
    function, k = getattr(operator, name), Kernel()
    values = [GRID, GRID[::-1, 2:3], GRID[3:4], GRID[2:3, 2:3], 19, np.float32(2.5)]
    tiles = [k.array(each)[:] if isinstance(each, np.ndarray) else each for each in values]
    pairs = [(a, b) for a in range(6) for b in range(6) if min(a, b) < 3]
    outputs = [k.output(function(tiles[a], tiles[b])) for a, b in pairs]
    result = run(k)
    for (a, b), output in zip(pairs, outputs, strict=True):
        np.testing.assert_array_equal(result[output], function(values[a], values[b]), strict=True)


def test_scalars_compute_as_python_does():
    names = ["add", "sub", "mul", "floordiv", "mod", "and_", "or_", "xor", "lt", "le", "eq", "ne", "gt", "ge"]
    cases = [(getattr(operator, name), a, b) for name in names for a in (-7, 6, 1 << 40) for b in (-3, 6)]
    cases += [(operator.lshift, -7, 3), (operator.rshift, -7, 1)]
    k = Kernel()
    out = k.zeros((len(cases), 2), "S64")
    for n, (function, a, b) in enumerate(cases):
        out[n, 0], out[n, 1] = function(k.scalar(a), b), function(a, k.scalar(b))
    assert run(k)[out].tolist() == [[function(a, b)] * 2 for function, a, b in cases]


@pytest.mark.parametrize("dtype", [bool, np.int8, np.uint16, ">i4", np.float64, ml_dtypes.bfloat16, ml_dtypes.int4])
def test_slices_of_arrays(dtype):
    values = np.asfortranarray((np.arange(90).reshape(3, 5, 6) % 11 - 4).astype(dtype))
    k, expected = Kernel(), np.zeros((3, 5, 7), dtype)
    source, out = k.array(values), k.zeros((3, 5, 7), dtype)
    for target, origin, loop in (out, source, k.range), (expected, values, range):
        for i in loop(0, 4, 2):
            target[1, i : i + 2, 4:7] = origin[-1, 2 - i : 4 - i, i : i + 3]
            target[:, 4, i : i + 1] = origin[..., 3, 4:5]
    assert np.array_equal(run(k)[out], expected)


def test_elements_go_between_arrays_tiles_and_registers():
    k = Kernel()
    grid, small = k.array(GRID), k.array(np.int8([-3, 2]))
    tile = grid[:]
    tile[small[1], 1:3] = grid[5, 7]
    tile[0, 0] = tile[small[0] + 4, 1]
    out, flags = k.output(tile), k.zeros(4, bool)
    for n, truth in enumerate([(tile > 47).any(), (tile > 48).any(), tile.all(), (tile > 2).all()]):
        flags[n] = truth
    expected = GRID.copy()
    expected[2, 1:3], expected[0, 0] = 48, 10
    result = run(k)
    assert np.array_equal(result[out], expected)
    assert result[flags].tolist() == [True, False, True, False]


def test_a_loop_that_ends_on_data():
    k = Kernel()
    x, steps = k.array(np.int32([27, 7, 1]))[:], k.scalar()
    with k.loop():
        k.break_if((x == 1).all())
        x[:] = k.where(x == 1, 1, k.where(x & 1, 3 * x + 1, x >> 1))
        steps += 1
    out = k.zeros(1, "S64")
    out[0] = steps
    assert run(k)[out][0] == 111  # the Collatz sequence of 27


def test_a_plain_loop_needs_no_moves_spills_or_checks():
    k = Kernel()
    a, b = k.array(np.float16(GRID)), k.array(np.float16(GRID.T))
    sums = k.full((6, 6), 0)
    for i in k.range(0, 8, 2):
        sums[:] = k.tmatmul_acc(sums, a[:, i : i + 2], b[i : i + 2])
    out, program = k.output(sums), k.compile()
    loop = program.assembly.partition(".L0:")[2].partition("BSTART COND")[0]
    assert [line.split()[0] for line in loop.splitlines() if line.strip().startswith("BSTART")] == [
        "BSTART.TLOAD",
        "BSTART.TLOAD",
        "BSTART.TMATMUL.ACC",
    ]
    assert "assert" not in program.assembly
    assert np.array_equal(program.run(backend="python")[out], GRID @ GRID.T)
    assert k.compile().assembly == program.assembly


def test_an_accumulator_that_comes_back_with_a_forbidden_name():
    k = Kernel()
    a = k.array(np.int8([[1, 2], [3, 4]]))
    first, left, right = k.array(np.int32([[5, 6], [7, 8]]))[:], a[:], a[:]
    for other in [a[:] for _ in range(30)]:  # These push all three out of their hand.
        k.output(other)
    for _ in k.range(1):
        out = k.output(k.tmatmul_acc(first, left, right))  # Loading them again makes C t#3, and D goes to m.
    assert "B.IOT t#4, t#3" in k.compile().assembly
    assert run(k)[out].tolist() == [[12, 16], [22, 30]]


def test_a_loop_carries_more_tiles_than_there_are_names():
    k, expected = Kernel(), [np.int32([[n, -n]]) for n in range(70)]
    tiles = [k.array(each)[:] for each in expected]
    for ring, loop in (tiles, k.range), (expected, range):
        for _ in loop(3):
            for n in range(70):
                ring[n] += ring[n - 11]
    outputs = [k.output(tile) for tile in tiles]
    result = run(k)
    assert np.array_equal([result[each] for each in outputs], expected)


def test_watched_tiles_show_as_tables():
    k = Kernel()
    x = k.array(np.float16(np.arange(60).reshape(3, 20)))[:]
    for _ in k.range(3):
        x += 0.5
        k.watch(x, "x")
        k.watch(x > 1, "mask")
    watched = run(k).watched
    assert [tile.to_numpy()[0, 0] for tile in watched["x"]] == [0.5, 1, 1.5]
    assert [tile.to_numpy()[0, 0] for tile in watched["mask"]] == [0, 0, 1]
    table = watched["x"][-1]._repr_html_()
    assert "3&times;20 FP16" in table and '<td title="0x3e00">1.5</td>' in table and ">60.5</td></tr>" in table
    assert table.count("<tr>") == 4 and table.count("&hellip;") == 4 and ">10.5<" not in table


@pytest.mark.parametrize("name", ["k.elf", "k.bin", "k.memh"])
def test_a_saved_program_runs_with_no_options(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    k = Kernel()
    grid = k.array(GRID, "grid")
    for i in k.range(grid[0:1, 2:3].astype("S32")[0, 0]):
        grid[i] *= 2
    k.save(name)
    place = "grid" if name == "k.elf" else f"{k.compile().image.symbols['grid']}:{GRID.nbytes}"
    assert facts(f"{name} --dump {place}=out.npy --backend python")["reason"] == ("exit" if name == "k.elf" else "end")
    assert np.array_equal(np.load("out.npy").view(np.float32).reshape(6, 8), np.vstack([GRID[:3] * 2, GRID[3:]]))
