"""Extensions that replace functions, encodings and spellings of the ISA."""

import pytest
from click.testing import CliRunner

import ptoref
from ptoref.cli import main
from tests.extension.folders import prepare, run, write

DEVIATIONS = {
    "version": 2,
    "replaces": {
        "functions": ["Execute_HL_LUI", "SelectOperand", "LongestFill"],
        "encodings": {
            "SUBI": {"fields": {"RegDst": "19:15", "SrcL": "11:7", "uimm12": "31:20"}},
            "HL.MIADD": None,
        },
        "spellings": {"select_modifier": {"2": ".not"}},
    },
    "not_modelled": ["MUL", "TEXPANDS"],
}
ASL = """
func Execute_HL_LUI(imm: integer, RegDst: Selector) begin R(RegDst) = SignExtend{64}(imm[31:0]); end;
pure func SelectOperand(value: Word, code: Modifier) => Word begin return if code == 2 then NOT value else value; end;
constant LongestFill = 64;
"""
# Written as the manual of version 1 showed the ISA's own instructions.
OLD_MANIFEST = {
    "version": 1,
    "instructions": {"TWICE": {"match": "0x7d", "fields": {"n": "11:7"}, "syntax": "twice {n:source_register}"}},
}
OLD_ASL = """
func Execute_TWICE(n: Selector) begin
    Execute_ADD(32, n, R(n), R(n));
    Execute_SRA(64, n, R(n), Zeros{64} + 4);
end;
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write(tmp_path_factory.mktemp("deviations"), DEVIATIONS, ASL)


def test_a_replaced_form_helper_and_constant_take_effect(folder):
    text = "hl.lui 5, ->a0; csel zero, a0, a0.not, ->a1; MSET [a2, a0, a3]"
    machine = run(folder, text, gpr={"a2": 0x100, "a3": 64})
    assert (machine.gpr["a0"], machine.gpr["a1"]) == (5, 2**64 - 6)
    assert machine.memory.read(0x100, 65) == b"\5" * 64 + b"\0"


def test_a_replaced_encoding_reaches_the_assembler_and_the_machine(folder):
    isa = ptoref.isa.load(extensions=[folder])
    assert ptoref.assemble("subi a0, 1, ->a1", isa=isa) == ptoref.assemble("subi a1, 1, ->a0")
    assert run(folder, "subi a0, 1, ->a1", gpr={"a0": 8}).gpr["a1"] == 7
    assert not ptoref.disassemble(ptoref.isa.load().forms["HL.MIADD"].encode(), isa=isa)[0].legal


@pytest.mark.parametrize(
    "text", ["mul a0, a0, ->a0", "BSTART.VEC TEXPANDS, U32; C.B.DIMI 4, ->LB0; B.IOT mask=1111, last, ->t<128B>; BSTOP"]
)
def test_what_is_not_modelled_stops_the_run(folder, text):
    with pytest.raises(ptoref.NotModelledError, match=r"does not model (MUL|TEXPANDS)"):
        prepare(folder, text).run()


def test_explain_shows_the_changes(folder):
    def explain(*words):
        return CliRunner().invoke(main, ["explain", *words, "--extension", str(folder)]).output

    assert {"SUBI", "HL.MIADD", "SelectOperand", "select_modifier", "TEXPANDS"} <= set(explain("--changes").split())
    assert "extension.json replaces SelectOperand" in explain("csel") and "NOT value" in explain("csel")
    assert "changes its encoding" in explain("subi")
    assert "Changed" not in explain("addi")
    assert "exit status 2" in explain("texpands")


def encodings(**rows):
    return {"replaces": {"encodings": rows}}


@pytest.mark.parametrize(
    ("manifest", "asl", "cause"),
    [
        ({}, "func Execute_ADDI() begin pass; end;", "declares Execute_ADDI, which the ISA has already"),
        ({"version": 1}, "func Execute_ADDI() begin pass; end;", "of version 2"),
        ({"version": 1, "replaces": {}}, "", 'replaces: it needs "version": 2'),
        ({"replaces": {"functions": ["SumOperands"]}}, "", "did you mean SumOperand"),
        ({"replaces": {"functions": ["SumOperand"]}}, "", "its ASL does not declare that"),
        (
            {"replaces": {"functions": ["Execute_J"]}},
            "func Execute_J(offset: integer) begin pass; end;",
            "takes offset, but the fields of J are simm22",
        ),
        ({"not_modelled": ["TFOO"]}, "", "no form or tile operation TFOO"),
        ({"replaces": {"spellings": {"colour": {"0": "red"}}}}, "", "no such table"),
        (encodings(ADDY=None), "", "no such form"),
        (encodings(ADDI={"match": "0x1015"}), "", "ADDI and SUBI now overlap"),
        (encodings(ADDI={"match": "0x14"}), "", "keep its length"),
        (encodings(ADDI={"match": "0x95"}), "", "bits of fields must be zero"),
        (encodings(ADDI={"fields": {"RegDst": "11:7", "SrcL": "11:7"}}), "", "share a bit"),
        (encodings(ADDI={"constraints": {"SrcR": "0-3"}}), "", "SrcR, which is not among its fields"),
        (encodings(ADDI={"syntax": "addi {SrcR}"}), "", "its syntax has a field"),
        (encodings(ADDI={"syntax": "addi {SrcL}"}), "", "does not show RegDst, uimm12"),
    ],
)
def test_mistakes(tmp_path, manifest, asl, cause):
    with pytest.raises(ptoref.InputError, match=cause):
        ptoref.Machine(extensions=[write(tmp_path, {"version": 2} | manifest, asl or "// nothing")])


def test_version_1_may_call_the_procedures_of_its_time(tmp_path):
    machine = run(write(tmp_path, OLD_MANIFEST, OLD_ASL), "twice a0", gpr={"a0": 0x4000_0000})
    assert machine.gpr["a0"] == 0xFFFF_FFFF_F800_0000
