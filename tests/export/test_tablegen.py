"""The export, as the real llvm-tblgen reads it."""

import json
import random
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from ptoref import assemble, disassemble, isa
from tests.cli.user import ROOT, ptoref

TBLGEN = shutil.which("llvm-tblgen")
pytestmark = pytest.mark.skipif(not TBLGEN, reason="llvm-tblgen is not installed; Debian has it in the package llvm")
EXTENSION = ROOT / "examples" / "extension"


def tblgen(folder, *arguments):
    done = subprocess.run([TBLGEN, *arguments], cwd=folder, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def records_of(folder, options=""):
    ptoref(f"export tablegen -o {folder / 'pto.td'} {options}")
    return json.loads(tblgen(folder, "pto.td", "--dump-json"))


@pytest.fixture(scope="module")
def records(tmp_path_factory):
    return records_of(tmp_path_factory.mktemp("tablegen"))


def encode(record, values):
    bits = (bit if isinstance(bit, int) else values[bit["var"]] >> bit["index"] & 1 for bit in record["Inst"])
    return sum(bit << n for n, bit in enumerate(bits)).to_bytes(record["Size"], "little")


def legal_word(form, release, rng):
    for _ in range(5000):
        values = {field.name: rng.choice(field.values) for field in form.fields}
        values |= {
            field.name: rng.choice(sorted(allowed)) for field, allowed in form.constraints if field.name in values
        }
        decoded = release.decode(form.encode(**values))
        if decoded.form is form and (form.refused or isinstance(decoded, isa.Decoded)):
            return decoded.word.to_bytes(form.length, "little")
    raise AssertionError(f"no legal word of {form.name}")


@pytest.mark.parametrize(("name", "extensions"), [("0.58.3", []), ("0.58.0", []), ("0.58.3", [EXTENSION])])
def test_encodings_are_the_assemblers(name, extensions, tmp_path):
    release, rng = isa.load(name, extensions), random.Random(1)
    found = records_of(tmp_path, f"--isa {name}" + "".join(f" --extension {each}" for each in extensions))
    by_form = {found[each]["FormName"]: found[each] for each in found["!instanceof"]["Instruction"]}
    assert by_form.keys() == release.forms.keys()
    for form in release.forms.values():
        for _ in range(4):
            word = legal_word(form, release, rng)
            text = disassemble(word, 1 << 40, release)[0].text
            for code in word, assemble(text, 1 << 40, release):
                same = release.decode(code).form
                values = {field.name: field.extract(int.from_bytes(code, "little")) for field in same.fields}
                assert encode(by_form[same.name], values) == code, text
    intrinsics = {found[each]["TileOperation"] for each in found["!instanceof"]["Intrinsic"]}
    assert intrinsics == release.tile_operations.keys()


def test_registers_and_selectors_encode_what_they_name(records):
    def number(register):
        return sum(bit << n for n, bit in enumerate(records[register]["HWEncoding"]))

    addi = {"SrcL": number("READ_U2"), "uimm12": 77, "RegDst": number("S3")}
    assert encode(records["ADDI"], addi) == assemble("addi u#2, 77, ->s3")
    binding = {"SrcTile0": number("TILE_M16"), "L": 1, "SizeCode": 1, "PEMode": 7, "DstTile": number("HAND_N")}
    assert encode(records["B_IOT_SRC1_DST"], binding) == assemble("B.IOT m#16, mask=1111, last, ->n<128B>")
    sort = records["int_pto_tsort"]
    start = dict(zip(("Mode", "Function"), divmod(sort["Selector"], 32), strict=True), DataType=1)
    assert encode(records[sort["BlockStart"]], start) == assemble("BSTART.SFU TSORT, FP32")
    assert len(sort["RetTypes"]) == 2 and sort["ParameterNames"][:2] == ["source", "direction"]
    assert records["ADDI"]["OutOperandList"]["printable"] == "(outs ScalarDestination:$RegDst)"
    assert "IntrNoMem" not in str(records["int_pto_tstore"]["IntrProperties"])


@pytest.mark.parametrize(
    ("backend", "shown"),
    [
        ("register-info", "GPRRegClassID"),
        ("instr-info", "BSTART_TLOAD"),
        ("emitter", "case PTO::ADDI:"),
        ("disassembler", "DecoderTableScalars32"),
        ("asm-writer", "BSTART.TLOAD"),
        ("intrinsic-impl", "llvm.pto.tmatmul.mx.acc"),
    ],
)
def test_llvms_own_classes_and_backends(backend, shown, tmp_path):
    include = Path(TBLGEN).resolve().parents[1] / "include"
    if not (include / "llvm/Target/Target.td").exists():
        pytest.skip("LLVM's headers are not installed; Debian has them in the package llvm-dev")
    ptoref(f"export tablegen -o {tmp_path / 'pto.td'}")
    (tmp_path / "target.td").write_text(
        re.search(r"```tablegen\n(.*?)```", (ROOT / "docs/compilers.md").read_text(), re.S)[1]
    )
    assert shown in tblgen(tmp_path, "target.td", "-I", include, f"-gen-{backend}")
