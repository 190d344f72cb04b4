"""Added instructions, in every tool."""

import json
import re

import numpy as np
import pytest
from click.testing import CliRunner

import ptoref
from ptoref.cli import main
from ptoref.gen import Coverage, Options, generate
from ptoref.kernel import Kernel, KernelError
from tests.extension.folders import CORNERS, EXAMPLE, example_manifest, prepare, run, write
from tests.programs import dimensions, tload


@pytest.mark.parametrize(
    ("folder", "text", "word"),
    [
        (EXAMPLE, "avgu a0, t#1, ->u", 24 << 20 | 2 << 15 | 30 << 7 | 0x7D),
        (EXAMPLE, "BSTART.VEC TABSDIFF, E3M4", 15 << 27 | 29 << 20 | 0x19181),
        (CORNERS, "BSTART.SFU TSUM3.SHIFT, U8", 27 << 27 | 127 << 20 | 0x19181),
        (CORNERS, "BSTART.TLOAD E7M16", 29 << 27 | 0x11181),
        (CORNERS, "c.count ->a1", 3 << 11 | 0x10),
        (CORNERS, "l.peek [sp, -2], 0xf0, ->a0", 0xFFFFF << 44 | 0xF0 << 32 | 0xFFE << 20 | 1 << 15 | 2 << 7 | 0x1F),
    ],
)
def test_encodings(folder, text, word):
    isa = ptoref.isa.load(extensions=[folder])
    code = ptoref.assemble(text, isa=isa)
    assert int.from_bytes(code, "little") == word
    assert [each.text for each in ptoref.disassemble(code, isa=isa)] == [text]
    assert not ptoref.disassemble(code)[0].legal


@pytest.mark.parametrize("specialise", ["never", "always"])
def test_a_loop_with_state_and_memory(specialise):
    text = """
    again:  C.BSTART COND, again
            c.count ->a0
            l.peek [a0, -1], 0x0f, ->t
            add a1, t#1, ->a1
            setc.ne a0, a2
            BSTOP
    """
    machine = run(CORNERS, text, {"a2": 200}, {0: bytes(range(200))}, specialise=specialise, backend="auto")
    assert machine.gpr["a1"] == sum(n & 15 for n in range(200))


def test_the_mean_does_not_wrap():
    machine = prepare(EXAMPLE, "avgu a0, a1, ->a2", {"a0": 2**64 - 1, "a1": 2**64 - 3})
    step = machine.step()
    assert (step.text, step.writes) == ("avgu a0, a1, ->a2", [(4, 2**64 - 2)])


def test_operands_and_attributes_of_its_own():
    tiles = np.random.default_rng(0).integers(0, 256, (3, 64), np.uint8)

    def attempt(attributes):
        text = "".join(tload("U8", 1, 64, base, "zero", 128) for base in ("zero", "a0", "a1"))
        text += f"BSTART.SFU TSUM3.SHIFT, U8\nB.DATR NORM, DTYPE_NONE, {attributes}\n{dimensions(64)}B.IOR [a2]\n"
        text += "B.IOT t#3, t#2, mask=1111\nB.IOT t#1, mask=1111, last, ->u<128B>\nBSTOP"
        machine = prepare(CORNERS, text, {"a0": 64, "a1": 128, "a2": 1}, {0: tiles})
        return machine, machine.run()

    machine, _ = attempt("Zero, sat")
    np.testing.assert_array_equal(machine.tile("u#1").to_numpy()[0], np.minimum(tiles.sum(axis=0) >> 1, 255))
    assert "no use for the rmode field" in attempt("Max, rmode1")[1].fault.message


def test_faults_and_mistakes_as_it_runs():
    fault = prepare(CORNERS, "odd 2").run().fault
    assert (fault.name, fault.message) == ("IllegalInstruction", "ODD at 0x80000000: n is 2; it must be odd")
    with pytest.raises(ptoref.PtorefError, match=r"corners\.asl:\d+:\d+: assertion failed"):
        prepare(CORNERS, "odd 0").run()
    with pytest.raises(ptoref.InputError, match=r"THROW at 0x80000000: its ASL throws Tantrum \{level = 3\}"):
        prepare(CORNERS, "throw").run()


def test_mistakes_in_the_asl_name_their_files(tmp_path):
    manifest = example_manifest()
    asl = "func Execute_TABSDIFF() begin Typo(); end;\nfunc Execute_AVGU(one: integer) begin pass; end;\n"
    asl += "func Retire() begin pass; end;"
    with pytest.raises(ptoref.InputError) as refusal:
        ptoref.Machine(extensions=[write(tmp_path, manifest, asl)])
    assert f"{tmp_path / 'all.asl'}:1:31: " in str(refusal.value)
    assert re.search(r"all\.asl:3:6: Retire is already declared .*, at .*step\.asl:", str(refusal.value))
    assert "extension.json: instructions.AVGU" in str(refusal.value)


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Runs ptoref with the example, in a folder that has its program and trace."""

    def invoke(*words, status=0, typed=None):
        result = CliRunner().invoke(main, [*words, "--extension", str(EXAMPLE)], input=typed)
        assert result.exit_code == status, result.output
        return result.output

    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.bin").write_bytes(bytes([0x40] * 8 + [0x30] * 8))  # 2.0 and 1.0
    invoke("asm", str(EXAMPLE / "distance.s"), "-o", "p.bin")
    invoke("run", "p.bin", "--load", "0x1000=in.bin", "--trace", "p.jsonl")
    return invoke


def test_disasm_and_explain(command):
    assert "avgu a0, a1, ->a2" in command("disasm", "p.bin")
    assert "func Execute_AVGU(left: Selector" in command("explain", "avgu")
    assert "Function=11101" in command("explain", "tabsdiff")
    assert "0x6F  15.5" in command("explain", "e3m4")
    assert {"AVGU", "TABSDIFF", "E3M4"} <= set(command("explain", "--list").split())
    assert "avgu a0, a1, ->a2" in command("disasm", "p.bin", "--isa", "0.58.0")


def test_check_finds_a_wrong_element(command, tmp_path):
    command("check", "p.bin", "p.jsonl", "--load", "0x1000=in.bin")
    *rows, last = map(json.loads, (tmp_path / "p.jsonl").read_text().splitlines())
    assert last["tiles"] == [{"dtype": "E3M4", "rows": 1, "columns": 8, "data": "30" * 8, "pes": [0, 1, 2, 3]}]
    last["tiles"][0]["data"] = "31" + "30" * 7
    (tmp_path / "bad.jsonl").write_text("\n".join(map(json.dumps, [*rows, last])))
    report = command("check", "p.bin", "bad.jsonl", "--load", "0x1000=in.bin", status=1)
    assert all(each in report for each in ("BSTART.VEC TABSDIFF, E3M4", "TABSDIFF.asl", "1.0625"))


def test_a_line_of_a_regression_names_its_extension_from_its_manifest(command, tmp_path, monkeypatch):
    (tmp_path / "link").symlink_to(EXAMPLE)
    line = {"program": "p.bin", "trace": "p.jsonl", "options": "--extension link --load 0x1000=in.bin"}
    (tmp_path / "all.jsonl").write_text(json.dumps(line))
    monkeypatch.chdir(EXAMPLE)
    assert "1 passed, 0 failed" in command("regress", str(tmp_path / "all.jsonl"))


def test_the_debugger(command):
    typed = "list\nbreak TABSDIFF\ncontinue\ncontinue\ntile u#1\nmemory 0x1000 2 e3m4\nexplain avgu\n"
    lines = [
        " ".join(line.split()) for line in command("step", "p.bin", "--load", "0x1000=in.bin", typed=typed).splitlines()
    ]
    assert any("avgu a0, a1, ->a2" in line for line in lines)
    assert {"[0] 1 1 1 1 1 1 1 1", "0x1000: 2 2", "AVGU: added by extensions (EXT), 32 bits"} <= set(lines)


def test_gen(command, tmp_path):
    choice = ["--only", "AVGU,TABSDIFF,TCVT", "--types", "E3M4,FP16", "--length", "30"]
    coverage = json.loads(command("gen", "--seed", "1", "-o", "out", "--json", *choice))
    assert {"TABSDIFF E3M4", "TCVT E3M4"} <= coverage["operation_types"].keys() and coverage["instructions"]["AVGU"]
    (program,) = (tmp_path / "out").glob("*.bin")
    command("check", str(program), str(program.with_suffix(".jsonl")))
    assert "BSTART.VEC TABSDIFF, E3M4" in program.with_suffix(".s").read_text()


def test_gen_finds_the_operands_that_were_added():
    wanted = {"TSUM3.SHIFT", "L.PEEK", "C.COUNT"}
    program = generate(2, Options(only=tuple(wanted), length=30, extensions=[CORNERS]))
    coverage = Coverage()
    assert not list(coverage.steps(program.machine()))[-1].fault
    assert wanted <= {*coverage.operations, *coverage.instructions}


def test_kernels():
    tiles = np.random.default_rng(0).integers(0, 256, (3, 2, 8), np.uint8)
    k = Kernel(extensions=[CORNERS])
    sums = k.output(k.tsum3_shift(*(k.array(each)[:] for each in tiles), 1, saturate=True))
    k.c_count()  # Nothing reads this one, but it counts.
    k.odd(3)
    count, byte = (k.output(k.full((1, 1), each, "U64")) for each in (k.c_count(), k.l_peek(9, -3, 0xFF)))
    program = k.compile()
    result = program.run(backend="python")
    np.testing.assert_array_equal(result[sums], np.minimum(tiles.sum(axis=0) >> 1, 255))
    assert (result[count].item(), result[byte].item()) == (2, program.image.segments[0].bytes[6])
    with pytest.raises(KernelError, match="n is 16; it must be a number from 0 to 15"):
        k.odd(16)
    with pytest.raises(KernelError, match=r"the call is l\.peek\(base, offset, mask\)"):
        k.l_peek(0)
