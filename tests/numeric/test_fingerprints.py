"""A twin serves only the ASL that it was tested against."""

import pytest

from ptoref import isa
from ptoref.asl import Source, translate
from ptoref.asl.numba.fingerprint import serving
from ptoref.asl.source import with_library
from ptoref.asl.translator import Translator
from ptoref.extension import AddedFormat
from ptoref.extension.formats import rows_asl
from ptoref.machine import spec
from ptoref.numeric import engine, twins
from tools.twins import CONSTANTS, constants_text

ELEMENT_TWINS = {name for name, twin in twins.TWINS.items() if "Cells32" not in twin.globals}


def plain(natives):
    return {name for name, twin in natives.items() if "conservative" not in twin.path}


def edited(old, new):
    sources = engine.sources()
    assert any(old in source.text for source in sources)
    return [source._replace(text=source.text.replace(old, new)) for source in sources]


def stepping_aside(sources):
    return ELEMENT_TWINS - set(serving(Translator().check(with_library(sources, {})), twins.natives()))


def test_every_twin_serves_the_projects_own_asl():
    checked = spec.program(isa.load(), "hardware").loops().checked()
    aside = set(twins.TWINS | twins.ROW_TWINS) - plain(serving(checked, twins.natives())) | stepping_aside(
        engine.sources()
    )
    assert not aside, "the ASL under these twins has changed: mend them if need be, and run `python -m tools.twins`"


def test_the_twins_constants_are_those_of_the_asl():
    assert CONSTANTS.read_text() == constants_text(), "run `python -m tools.twins`"


@pytest.mark.parametrize(
    ("old", "new", "aside"),
    [
        ("// a * b + c\n", "// Another comment.\n\n\n", set()),
        ("last_place", "ulp", set()),
        ("when GE => return left >= right;", "when GE => return left > right;", set()),
        ("ExactProduct(Unpack(dtype, a), Unpack(dtype, b))", "Unpack(dtype, a)", {"FloatMul"}),
        ("(Binade(a) - Binade(b)) - 63", "(Binade(a) - Binade(b)) - 62", {"FloatDiv", "FloatRecip"}),
        ("ShortSeriesLength = 17", "ShortSeriesLength = 5", {"FloatExp", "FloatLog"}),
        ("DIVRM (2 * n + 1)", "DIVRM (2 * n + 3)", {"FloatLog"}),
        ("FloatFormat(16,      5,       10,", "FloatFormat(16,      6,        9,", ELEMENT_TWINS),
        ("NX: bits(5) = '10000'", "NX: bits(5) = '00000'", ELEMENT_TWINS),
        ("    mode: RoundingMode,\n    saturate: boolean\n", "saturate: boolean, mode: RoundingMode", ELEMENT_TWINS),
        ("func FloatSub(", "func FloatSub() begin pass; end; func FloatSub(", {"FloatSub"}),
    ],
    ids=[
        "comment",
        "local",
        "unrelated",
        "body",
        "callee",
        "constant",
        "table",
        "format",
        "flag",
        "record",
        "overload",
    ],
)
def test_an_edit_turns_off_just_the_twins_whose_asl_depends_on_it(old, new, aside):
    assert stepping_aside(edited(old, new)) == aside


def test_other_numerics_keep_the_conservative_twins_in_use():
    found = serving(
        Translator().check(with_library(edited("ForAll(Choice_After)", "ForAll(Choice_Before)"), {})), twins.natives()
    )
    assert "FloatMul" in found.keys() - plain(found)


def test_an_added_format_keeps_the_twins_in_use():
    row = rows_asl([AddedFormat("E3M4", 15, 3, 4, 3, "ieee", False, ())])
    assert stepping_aside([*engine.sources(), Source("added", row)]) == set()


def test_an_edit_under_a_twin_reaches_every_backend():
    old = "ExactProduct(Unpack(dtype, a), Unpack(dtype, b))"
    driver = """func Run(a: bits(64), b: bits(64)) => bits(64)
        begin pragma loop 1; return FloatMul(FP32, a, b, Nearest); end;"""
    program = translate([*edited(old, old.replace("b))", "a))")), Source("driver", driver)])
    for backend in "python", "numba":
        run = program.instantiate(backend=backend, natives=twins.natives()).function("Run")
        assert run(0x40400000, 0x40A00000) == 0x41100000  # 3 * 5 gives 9.
