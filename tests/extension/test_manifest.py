"""Manifests that are wrong, and those that only look different."""

import json
import random

import pytest

import ptoref
from ptoref.explain.page import explain
from tests.extension.folders import CORNERS, EXAMPLE, example_manifest, write

FORMAT, OPERATION, SCALAR = ("formats", "E3M4"), ("tile_operations", "TABSDIFF"), ("instructions", "AVGU")
REMOVED = object()


def refusal(*folders):
    with pytest.raises(ptoref.InputError) as error:
        ptoref.isa.load(extensions=folders)
    message = str(error.value)
    assert message.isprintable() and len(message) < 500
    return message


def changed(manifest, path, value):
    parent = manifest
    for key in path[:-1]:
        parent = parent[key]
    parent.pop(path[-1], None) if value is REMOVED else parent.update({path[-1]: value})
    return manifest


@pytest.mark.parametrize(
    ("path", "value", "expected"),
    [
        (("version",), REMOVED, 'it has no "version"'),
        (("version",), 3, "version: it is 3; this ptoref reads manifests of versions 1 to 2"),
        (("version",), True, "version: it is true"),
        (("format",), {}, 'there is no key "format"; did you mean "formats"?'),
        (("formats",), [], "formats: it is a list; it must be an object"),
        (("formats",), {f"F{n}": {} for n in range(257)}, "formats: it has 257 entries; the limit is 256"),
        ((*FORMAT, "code"), 7, "E3M4: type code 7 is taken by the ISA's E4M3; the free codes are 15, 21-23, 29-30"),
        ((*FORMAT, "code"), 31, "type code 31 is taken by the ISA's DTYPE_NONE"),
        ((*FORMAT, "specials"), REMOVED, 'formats.E3M4: it has no "specials"'),
        ((*FORMAT, "mantissa"), 4.0, "formats.E3M4.mantissa: it is 4.0; it must be a whole number from 1 to 23"),
        ((*FORMAT, "bias"), 7, "its greatest exponent is -1; it must be able to hold 1.0"),
        ((*FORMAT, "exponent"), 8, "its bits weigh 2^-6 to 2^251; they must lie within those of FP32"),
        ((*FORMAT, "saturates"), "false", "it must be true or false"),
        ((*FORMAT, "allow"), ["matrix", "TADD"], 'allow[1]: it is "TADD"; it must be one of "arithmetic"'),
        ((*OPERATION, "function"), 1, "mode 0, function 1 is taken by the ISA's TSUB; the free functions of that"),
        ((*OPERATION, "like"), "TLOADS", "it must be like one of the ISA's own tile operations"),
        (OPERATION, {"mode": 0, "function": 5, "like": "TADDS", "more_registers": 3}, "it takes 4 registers"),
        ((*SCALAR, "match"), "0x7b", "instructions.AVGU: its encoding overlaps that of the ISA's FABS: 0x7b is both"),
        ((*SCALAR, "match"), "0xfd", "fields.RegDst: bit 7 is set in match"),
        ((*SCALAR, "match"), "0x10", "make it 16 bits long, but it uses bit 24"),
        ((*SCALAR, "fields", "SrcL"), "20:16", "bit 20 is in SrcL already"),
        ((*SCALAR, "fields", "SrcL"), "15:19", "15:19 runs upward; it must be 19:15"),
        ((*SCALAR, "fields", "SrcL"), "19:16", "it must be 5 bits with no sign, to name a register"),
        ((*SCALAR, "fields", "SrcL"), "19:16 1", "bits 3:0 give the length"),
        ((*SCALAR, "fields", "SrcL"), "99:15", "it has more than 32 bits"),
        ((*SCALAR, "fields", "SrcL"), "19:15) or exit(", "it must be ranges of bits"),
        ((*SCALAR, "fields", "SrcL"), REMOVED, "syntax: SrcL is not among the fields"),
        ((*SCALAR, "fields", "x); end; //\n"), "31", r'fields."x); end; //\n": the syntax does not show it'),
        ((*SCALAR, "syntax"), "avg {SrcL}", "it must start with avgu"),
        ((*SCALAR, "syntax"), "avgu {SrcL} {SrcR}", "is no operand"),
        ((*SCALAR, "syntax"), "avgu {SrcL:int*exit()}", "is no operand"),
        ((*SCALAR, "syntax"), "avgu {SrcL}, {SrcL}", "it shows SrcL twice"),
    ],
)
def test_each_mistake_has_its_place_and_cause(tmp_path, path, value, expected):
    message = refusal(write(tmp_path, changed(example_manifest(), path, value)))
    assert message.startswith(f"{tmp_path / 'extension.json'}: ") and expected in message


@pytest.mark.parametrize(
    ("section", "name", "expected"),
    [
        ("instructions", "ADD", "the name ADD is taken by the ISA's ADD"),
        ("instructions", "C_ADD", "taken by the ISA's C.ADD"),
        ("instructions", "FADD.FS", "taken by the ISA's FADD"),
        ("instructions", "E3M4", "taken by E3M4 ("),
        ("tile_operations", "TADD", "taken by the ISA's TADD"),
        ("tile_operations", "TSTORE.SPART", "taken by the ISA's BSTART.TSTORE.SPART"),
        ("formats", "Fp32", "taken by the ISA's FP32"),
        ("formats", "E2M1", "taken by the ISA's E2M1X2"),
        ("formats", "XOR", "a digit somewhere"),
        ("formats", 'E3"); exit(', "it must be up to 16 letters and digits"),
        ("tile_operations", "T\n", "it must be up to 32 capitals and digits"),
    ],
)
def test_names(tmp_path, section, name, expected):
    manifest = example_manifest()
    (declaration,) = manifest[section].values()
    manifest[section] = {name: {"match": 13, "syntax": name} if section == "instructions" else declaration}
    asl = "".join(f"func Execute_{each}() begin pass; end;" for each in (name.replace(".", "_"), "TABSDIFF"))
    assert expected in refusal(write(tmp_path, manifest, asl + "func Execute_AVGU(a: integer)"))


@pytest.mark.parametrize(
    ("section", "declaration"),
    [
        ("formats", example_manifest()["formats"]["E3M4"]),
        ("tile_operations", example_manifest()["tile_operations"]["TABSDIFF"]),
        ("instructions", {"match": "0x0010007d", "syntax": "other1"}),
    ],
)
def test_two_extensions_that_overlap_are_both_named(tmp_path, section, declaration):
    other = write(tmp_path, {"version": 1, section: {"OTHER1": declaration}}, "func Execute_OTHER1() begin pass; end;")
    message = refusal(EXAMPLE, other)
    assert message.startswith(f"{other / 'extension.json'}: {section}.OTHER1: ")
    assert f"{next(iter(example_manifest()[section]))} ({EXAMPLE / 'extension.json'})" in message


def test_the_first_half_of_a_fused_pair_is_taken(tmp_path):
    pair = ptoref.isa.load().forms["BSTART.CALL"]
    manifest = {"version": 1, "instructions": {"X": {"match": pair.match & 0xFFFF, "syntax": "x"}}}
    assert "overlaps" in refusal(write(tmp_path, manifest, "func Execute_X() begin pass; end;"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('{"version": 1,\n}', "extension.json:"),
        ('{"version": 1, "formats": {}, "formats": {}}', 'it has "formats" twice'),
        ("[" * 100_000, "nested too deeply"),
        ("9" * 100_000, "too long"),
        (" " * 2**20 + "{}", "larger than the limit of 1 MiB"),
        ("", "the file is empty"),
    ],
    ids=range(6),
)
def test_text_that_is_no_manifest(tmp_path, text, expected):
    assert expected in refusal(write(tmp_path, text))


def test_what_is_missing(tmp_path):
    assert "an extension is a folder with a file extension.json" in refusal(tmp_path / "absent")
    asl = "// func Execute_TABSDIFF() begin\nfunc Execute_TABSDIFF(n: integer) begin pass; end;"
    assert "no .asl file beside it has `func Execute_TABSDIFF()`" in refusal(write(tmp_path, example_manifest(), asl))


def test_the_order_of_keys_and_the_way_of_saving_do_not_matter(tmp_path):
    manifest = changed(example_manifest(), (*FORMAT, "specials"), "IEEE")
    manifest["instructions"]["AVGU"]["syntax"] = manifest["instructions"]["AVGU"]["syntax"].replace(" ", "\t ")
    text = "\ufeff" + json.dumps(manifest, sort_keys=True, indent="\t").replace("\n", "\r\n")
    (saved,) = ptoref.isa.load(extensions=[write(tmp_path, text), f"{tmp_path}/."]).extensions
    (clean,) = ptoref.isa.load(extensions=EXAMPLE).extensions
    assert (saved.formats, saved.operations, saved.instructions) == (
        clean.formats,
        clean.operations,
        clean.instructions,
    )


def test_an_edit_is_seen_by_the_next_load(tmp_path):
    for code in (15, 21):
        write(tmp_path, changed(example_manifest(), (*FORMAT, "code"), code))
        assert ptoref.isa.load(extensions=[tmp_path]).data_types["E3M4"].code == code
    assert "E3M4" not in ptoref.isa.load().data_types


def paths_in(value, path=()):
    for key, member in value.items() if isinstance(value, dict) else ():
        yield (*path, key), member
        yield from paths_in(member, (*path, key))


def test_fuzz(tmp_path):
    """A spoilt manifest is refused in one line, or else all that it adds is explained and comes back from its text."""
    rng, clean = random.Random(8), (CORNERS / "extension.json").read_text()
    paths, values = zip(*paths_in(json.loads(clean)), strict=True)
    values = [*values, REMOVED, None, -1, 2**64, 1e400, "", "\ud800", "\0", [[]], *range(33)]
    accepted = 0
    for _ in range(400):
        if rng.random() < 0.5:
            text = json.dumps(changed(json.loads(clean), rng.choice(paths), rng.choice(values)))
        else:
            at = rng.randrange(len(clean))
            text = clean[:at] + rng.choice('0123456789:,{}[]"\\ ->%(é') + clean[at + rng.randrange(2) :]
        write(tmp_path, text, (CORNERS / "corners.asl").read_text())
        try:
            isa = ptoref.isa.load(extensions=[tmp_path])
        except ptoref.InputError as error:
            assert str(error).startswith(str(tmp_path)) and str(error).isprintable()
            continue
        accepted += 1
        for name, *_ in isa.extensions[0].instructions:
            form = isa.forms[name]
            code = form.encode(**{field.name: rng.choice(field.values) for field in form.fields})
            (instruction,) = ptoref.disassemble(code, isa=isa)
            assert instruction.form is form and ptoref.assemble(instruction.text, isa=isa) == code
            assert accepted % 8 or explain(name, isa).startswith(name)
    assert 20 < accepted < 200
