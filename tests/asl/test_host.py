"""The Python interface to translated ASL, and its cache."""

import subprocess
import sys

import pytest

from ptoref.asl import AslError, AslException, Source, cache, translate
from ptoref.errors import InputError

MACHINE = Source(
    "machine.asl",
    """
type Mode of enumeration {Slow, Fast};
type Point of record {x: integer, pass_: boolean, from: bits(4)};
type Fault of exception {address: bits(64), message: string};
config Speed: Mode = Slow;
constant Lanes = 4;
var PC: bits(64) = Ones{64};
var Points: array [[2]] of Point;
var Words: array [[20_000_000]] of bits(64);
var Bytes: array [[5000]] of bits(7);
var Copied: array [[5000]] of bits(7);
func Load(address: bits(64)) => bits(8) begin return Zeros{8}; end;
func Step()
begin
    PC = PC + (if Speed == Fast then 2 else 1) + UInt(Load(PC));
    Points[[0]].x = Points[[0]].x + 1;
    Words[[19_999_999]] = PC;
    let all = Copied;
    Bytes[[1]] = all[[0]];
    Copied = all;
end;
func Stop() begin throw Fault {address = PC, message = "stop"}; end;
func Low{N}(x: bits(N)) => bits(N) begin return NOT x; end;
accessor X() <=> value: integer begin getter return Points[[1]].x; end; setter Points[[1]].x = value; end; end;
""",
)


@pytest.fixture(autouse=True)
def cache_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("PTOREF_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def stepped(program, **options):
    instance = program.instantiate(**options)
    instance.function("Step")()
    return instance


def test_instances_share_nothing():
    program = translate([MACHINE])
    first, second = stepped(program), program.instantiate()
    first["PC"] = 7
    first.function("Step")()
    assert (first["PC"], first["Points"][0].x, first["Words"][19_999_999]) == (8, 2, 8)
    assert (second["PC"], second["Points"][0].x, second["Words"][19_999_999]) == (2**64 - 1, 0, 0)


def test_configs_and_hosted_functions():
    program = translate([MACHINE], config={"Speed": "Fast"}, hosted=["Load"])
    assert stepped(program, hosts={"Load": lambda address: address & 0x10})["PC"] == 17
    with pytest.raises(InputError, match="Load is hosted"):
        program.instantiate()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"config": {"Sped": "Fast"}}, "no config named Sped"),
        ({"config": {"Lanes": "1"}}, "no config named Lanes"),
        ({"config": {"Speed": "1"}}, "<config Speed>:1:1: Speed must be Mode"),
        ({"config": {"Speed": "Fast;"}}, "expected the end"),
        ({"hosted": ["Lode"]}, "no function named Lode"),
    ],
)
def test_wrong_options(options, message):
    with pytest.raises(InputError, match=message):
        translate([MACHINE], **options)


def test_values_cross_the_boundary():
    program = translate([MACHINE])
    instance = program.instantiate()
    assert (program.labels("Mode"), program.constant("Fast"), instance["Lanes"]) == (("Slow", "Fast"), 1, 4)
    point = program.record("Point")(x=5, pass_=True, from_=3)
    instance["Points"] = [point, point]
    before = instance.snapshot("Points")
    instance.function("Step")()
    instance.function("X=")(9)
    assert (point.x, before[0].x, instance["Points"][0].x, instance.function("X")()) == (5, 5, 6, 9)
    assert instance.function("Low")(4, 0b0011) == 0b1100
    with pytest.raises(AslException) as caught:
        instance.function("Stop")()
    assert (caught.value.type_name, caught.value.address, caught.value.message) == ("Fault", 0, "stop")
    assert isinstance(caught.value, program.record("Fault"))


def test_only_arrays_that_are_never_copied_are_buffers():
    instance = translate([MACHINE]).instantiate()
    assert (instance["Words"].format, instance["Bytes"].format) == ("Q", "B")
    assert not isinstance(instance["Copied"], memoryview)


def test_a_warm_translation_imports_no_compiler(tmp_path):
    (tmp_path / "m.asl").write_text(MACHINE.text)
    script = (
        "import sys; from ptoref.asl import *; translate([Source.read(sys.argv[1])]).instantiate();"
        "print(any(name in sys.modules for name in ('ptoref.asl.syntax', 'ptoref.asl.check', 'numpy')))"
    )
    runs = [subprocess.check_output([sys.executable, "-c", script, tmp_path / "m.asl"], text=True) for _ in range(2)]
    assert runs == ["True\n", "False\n"]


def test_the_cache_follows_edits_and_survives_damage(cache_folder):
    assert stepped(translate([MACHINE]))["PC"] == 0
    assert stepped(translate([MACHINE._replace(text=MACHINE.text.replace("else 1", "else 5"))]))["PC"] == 4
    for damage in (lambda data: data[:-9], lambda data: b"", lambda data: data.replace(b"PC", b"QC")):
        for path in cache_folder.iterdir():
            path.write_bytes(damage(path.read_bytes()))
        assert stepped(translate([MACHINE]))["PC"] == 0


def test_an_unwritable_cache_is_harmless(cache_folder):
    cache_folder.write_text("a file, not a folder")
    assert stepped(translate([MACHINE]))["PC"] == 0


def test_the_cache_is_bounded(cache_folder):
    for index in range(cache.MAX_ENTRIES + 5):
        cache.store(f"entry{index}", b"data")
        assert len(list(cache_folder.iterdir())) <= cache.MAX_ENTRIES
    assert len(list(cache_folder.iterdir())) >= cache.MAX_ENTRIES * 7 // 8
    assert cache.load(f"entry{index}") == b"data"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "latin-1"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_files_as_editors_save_them(tmp_path, encoding, newline):
    (tmp_path / "m.asl").write_text("// café\n\tconstant A = 1;\nconstant B = ;", encoding=encoding, newline=newline)
    with pytest.raises(AslError) as caught:
        translate([Source.read(tmp_path / "m.asl")])
    assert [(place.line, place.column) for place, _ in caught.value.problems] == [(3, 14)]


def test_utf_16_is_named(tmp_path):
    (tmp_path / "m.asl").write_text("constant A = 1;", encoding="utf-16")
    with pytest.raises(InputError, match="UTF-16"):
        Source.read(tmp_path / "m.asl")
