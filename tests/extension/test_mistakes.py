"""ASL that goes wrong is an error that points at it, and names that ptoref has since taken do not clash."""

from pathlib import Path

import numpy as np
import pytest

import ptoref
from ptoref import paths
from ptoref.extension import migration
from ptoref.extension.model import VERSION
from ptoref.extension.outline import global_names
from ptoref.machine import spec
from tests.extension.folders import prepare, run, write
from tests.programs import BACKENDS, dimensions, tload

OPERATIONS = ("TPAST", "TPASTROW", "TFORGET", "TTWICE", "TCLASH", "TPART")
ASL = """\
func Start() => (Tile, Tile)
begin
    let a = CheckedSource(0, CheckedHeader(ArithmeticFloats));
    return (NewTileLike(a), a);
end;

func Shifted(dst: Tile, a: Tile, by: integer{0..1})
begin
    pragma loop dst.lanes;
    for lane = 0 to dst.lanes - 1 do
        Lane(dst, lane) = Lane(a, lane + by);  // past the tile
    end;
end;

func Execute_TPAST() begin let (dst, a) = Start(); Shifted(dst, a, 1); Publish(dst, StatedPadding()); end;

func Execute_TPASTROW()
begin
    let (dst, a) = Start();
    Lane(dst, 0) = Element(a, 0, a.valid_columns);  // past the row
    Publish(dst, StatedPadding());
end;

func Execute_TFORGET() begin let (dst, a) = Start(); Shifted(dst, a, 0); end;  // forgets

func Execute_TTWICE() begin let (dst, a) = Start(); Publish(dst, StatedPadding()); Publish(dst, StatedPadding()); end;

func Execute_TPART() begin let (dst, a) = Start(); Lane(dst, 1) = Lane(a, 1); Publish(dst, StatedPadding()); end;

// ptoref's own ASL has had these three names only since version 1.
type SumRule of enumeration { Spill, Keep };

func Execute_TCLASH()
begin
    let (dst, a) = Start();
    let RunningOperation: SumRule = Spill;
    Shifted(dst, a, if RunningOperation == Spill then 0 else 1);
    Cells[[dst.base + 3]] = Cells[[a.base + 1 + 2]];  // as version 1 kept tiles
    Publish(dst, StatedPadding());
end;
"""
DATA = np.arange(1, 9, dtype=np.float32).reshape(2, 4)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    places = zip(OPERATIONS, ((0, 29), (0, 30), (0, 31), (1, 29), (1, 30), (1, 31)), strict=True)
    operations = {name: {"mode": mode, "function": function, "like": "TABS"} for name, (mode, function) in places}
    return write(tmp_path_factory.mktemp("mistakes"), {"version": 1, "tile_operations": operations}, ASL)


def machine_for(folder, operation, **options):
    block = f"BSTART.VEC {operation}, FP32\n{dimensions(4, 2, 4)}B.IOT t#1, mask=1111, last, ->u<128B>\nBSTOP"
    return prepare(folder, tload("FP32", 2, 4, "zero", "a1", 128) + block, {"a1": 16}, {0: DATA}, **options)


def place_of(remark):
    return f"all.asl:{next(n for n, line in enumerate(ASL.splitlines(), 1) if remark in line)}:"


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(
    ("operation", "remark"),
    [("TPAST", "past the tile"), ("TPASTROW", "past the row"), ("TFORGET", "forgets"), ("TTWICE", "TTWICE")],
)
def test_the_error_points_at_the_extension(folder, operation, remark, backend):
    with pytest.raises(ptoref.PtorefError, match=place_of(remark)):
        machine_for(folder, operation, backend=backend).run()


@pytest.mark.slow
@pytest.mark.parametrize(("operation", "remark"), [("TPAST", "past the tile"), ("TFORGET", "forgets")])
def test_the_error_points_at_the_extension_in_the_compiled_machine(folder, operation, remark):
    with pytest.raises(ptoref.PtorefError, match=place_of(remark)):
        machine_for(folder, operation, backend="numba", specialise="routines").run()


def test_a_name_that_ptoref_has_since_taken(folder):
    machine = machine_for(folder, "TCLASH")
    assert machine.run().reason == "end"
    assert np.array_equal(machine.tile("u#1").to_numpy(), DATA)


@pytest.mark.parametrize("backend", BACKENDS)
def test_what_an_operation_does_not_write_is_zero(folder, backend):
    """The cells start as all ones, as an earlier tile in the same slot might have left them."""
    machine = machine_for(folder, "TPART", backend=backend)
    machine.state["Cells32"].cast("B")[: 1 << 24] = b"\xff" * (1 << 24)
    assert machine.run().reason == "end"
    assert machine.tile("u#1").to_numpy().tolist() == [[0, 2, 0, 0], [0, 0, 0, 0]]


def test_all_that_a_release_declared_is_still_there():
    files = [*paths.ASL.rglob("*.asl"), *Path(spec.__file__).parent.rglob("*.asl")]
    files += [migration.RETIRED, migration.VERSION1_PROCEDURES]
    assert not migration.released_names(VERSION).difference(*(global_names(each.read_text()) for each in files))


def test_version_2_may_use_a_retired_function_and_a_name_that_was_taken_later(tmp_path):
    asl = """
    func Pushed() => Word begin return Zeros{64} + 7; end;
    func Execute_C_MOVI(RegDst: Selector) begin R(RegDst) = Pushed(); end;
    func SwapAll(tile: Tile) begin SwapLanesInTurn(tile, Zeros{64}, tile, tile, tile); end;
    """
    write(tmp_path, {"version": 2, "replaces": {"functions": ["Execute_C_MOVI"]}}, asl)
    assert run(tmp_path, "c.movi 1, ->t\n addi t#1, 1, ->a0").gpr["a0"] == 8
