"""`ptoref explain`, and the instruction reference that is made from it."""

import random
import re
from textwrap import indent

import pytest
from click.testing import CliRunner

import ptoref
from ptoref import isa, paths
from ptoref.cli import main
from ptoref.explain import encoding, sources, spelling
from ptoref.explain.page import explain
from ptoref.explain.subjects import tile_blocks
from tools import instruction_reference

ISA = isa.load()


def run(*arguments):
    return CliRunner().invoke(main, ["explain", *arguments])


def titles(name):
    return [page.partition(":")[0] for page in explain(name).split("\n\n\n")]


def test_every_name_has_a_page_whose_asl_is_where_it_says():
    for name in [*ISA.forms, *ISA.tile_operations, *(form.mnemonic for form in ISA.forms.values())]:
        text = explain(name.lower())
        assert "\nSyntax\n" in text and "\nEncoding\n" in text
        places = re.findall(r"^ASL, (\S+):(\d+)\n  (.*)", text, re.MULTILINE)
        assert places, name
        for path, line, first in places:
            assert (paths.DATA / path).read_text().splitlines()[int(line) - 1] == first


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("tsort", ["TSORT"]),
        (" c.Addi ", ["C.ADDI"]),
        ("mgather.cas", ["MGATHER_CAS"]),
        ("BSTART.TMATMULMX.ACC", ["TMATMUL_MX_ACC"]),
        ("tstore.spart", ["TSTORE.SPART"]),
        ("B.DIM", ["B.DIM.LB0", "B.DIM.LB1", "B.DIM.LB2"]),
        ("b.iot.src1_dst", ["B.IOT.SRC1_DST"]),
        ("BSTART.SFU", ["BSTART.TEPL"]),
        ("fadd.fs", ["FADD"]),
        ("ld.add.aqrl", ["LD.ADD"]),
    ],
)
def test_names(name, expected):
    assert titles(name) == expected


def test_a_scalar_shows_its_function_and_the_body_that_it_shares():
    text = explain("c.addi")
    assert "c.addi <SrcL>, <simm5>, ->t" in text
    assert "-16 to 15" in text
    assert "R(PushT) = R(SrcL) + simm5;" in text
    assert "func WriteQuotient(" in explain("divuw")


def test_a_tile_operation_shows_its_block_and_the_body_that_it_shares():
    text = explain("TSUB")
    assert "BSTART.VEC TSUB, <DataType>" in text
    assert "| DataType | Mode=00 | Function=00001 | 00011001000110000001 |" in text
    assert re.search(r"source1 +source right\n +B.DATR +PadValue may", text)
    assert "func Execute_TSUB()" in text and "func ElementwiseArithmetic(" in text


def test_constraints():
    assert "SrcEnd is one of 2-23" in explain("FENTRY")
    assert "always faults" in explain("ESAVE")


def test_each_drawing_agrees_with_the_encoder():
    """Reads the drawing as a person would, and builds a word from it."""
    rng = random.Random(1)
    for form in ISA.forms.values():
        values = {field.name: rng.choice(field.values) for field in form.fields}
        lines, bits = encoding.drawing(form, {}), ""
        for numbers, labels in zip(lines[::4], lines[2::4], strict=True):
            for box in re.finditer(r"[^|]+", labels):
                ends = [int(number) for number in numbers[box.start() : box.end()].split()]
                assert ends[0] == 8 * form.length - 1 - len(bits), form
                name, _, part = box[0].strip().rstrip("]").partition("[")
                width, low = ends[0] - ends[-1] + 1, int(part.split(":")[-1] or 0)
                bits += f"{(values[name] >> low) % 2**width:0{width}b}" if name in values else name.replace("x", "0")
        assert int(bits, 2).to_bytes(form.length, "little") == form.encode(**values), form


def test_the_syntax_of_each_tile_operation_starts_it():
    for block in tile_blocks():
        decoded = ISA.decode(ptoref.assemble(spelling.block_syntax(block).replace("<DataType>", "FP16")))
        assert (decoded.form, ISA.tile_operation(decoded)) == (block.start, block.operation)
        assert block.selection.items() <= decoded.operands.items()


def test_a_data_type():
    result = run("e4m3")
    assert result.exit_code == 0
    assert "0x7E  448" in result.stdout


@pytest.mark.parametrize(
    ("name", "advice"), [("tsrot", "TSORT"), ("e4m4", "E4M3"), ("fadd.zz", "FADD"), ("", "--list"), ("(", "--list")]
)
def test_a_typo_gets_advice(name, advice):
    result = run(name)
    assert result.exit_code == 2
    assert advice in result.stderr


def test_the_list_names_everything():
    assert {*ISA.forms, *ISA.tile_operations, *ISA.data_types} <= set(run("--list").stdout.split())
    assert run().exit_code == 2


def test_the_reference_is_fresh():
    is_fresh = instruction_reference.PAGE.read_text(encoding="utf-8") == instruction_reference.reference()
    assert is_fresh, f"docs/instructions.md is stale; run `{instruction_reference.COMMAND}`"


def test_the_description_of_the_base_release_is_not_shown_for_a_changed_operation():
    assert "Meaning and header" in explain("TADD")
    assert "Meaning and header" not in explain("TADD", isa.load("0.58.0"))


@pytest.mark.parametrize("target", isa.TARGETS[1:])
def test_no_page_shows_asl_that_the_target_replaces(target):
    release = isa.load(target)
    base, in_force = sources.declarations(ISA), sources.declarations(release)
    replaced = [each.text for name, each in base.items() if each.text not in in_force[name].text]
    assert replaced
    for block in tile_blocks(release):
        page = explain(block.name, release)
        assert not [text for text in replaced if indent(text, "  ") in page], block.name
