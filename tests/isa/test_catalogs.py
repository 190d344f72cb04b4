"""The catalogs are consistent, and hold what the releases publish."""

import re
from collections import Counter

import pytest

from ptoref import InputError
from ptoref.isa import TARGETS, load
from ptoref.paths import DATA
from tools.import_catalogs import files


@pytest.mark.parametrize(("release", "scalars", "commands"), [("0.58.3", 466, 74), ("0.58.0", 474, 99)])
def test_counts_are_the_published_ones(release, scalars, commands):
    isa = load(release)
    counts = Counter(form.is_command for form in isa.forms.values() if not form.variant_of)
    assert (counts[False], counts[True]) == (scalars, commands)
    assert (len(isa.tile_operations), len(isa.system_registers), len(isa.data_types)) == (109, 72, 25)


@pytest.mark.parametrize("release", TARGETS)
def test_fields_are_identifiers_and_share_no_bits(release):
    for form in load(release).forms.values():
        taken = form.mask
        for field in form.fields:
            assert re.fullmatch(r"[A-Za-z]\w*", field.name)
            assert not taken & field.insert(-1), (form, field)
            taken |= field.insert(-1)


@pytest.mark.parametrize("release", TARGETS)
def test_every_tile_operation_is_started_by_its_forms(release):
    isa = load(release)
    for operation in isa.tile_operations.values():
        assert operation.forms
        for form in map(isa.forms.get, operation.forms):
            selector = {"Mode": operation.mode, "Function": operation.function} if form.selector else {}
            assert isa.tile_operation(isa.decode(form.encode(**selector))) is operation
    assert isa.tile_operation(isa.decode(isa.forms["BSTART.STD.FALL"].encode())) is None


def test_some_known_facts():
    isa = load()
    sort = isa.tile_operations["TSORT"]
    assert (sort.family, sort.engine, sort.selector) == ("TEPL", "SFU", 0x6C)
    assert isa.forms["BSTART.TSTORE.SPART"].function == 14
    assert (isa.data_types["U8"].code, isa.layouts["ND2NZ"], isa.registers["ra"]) == (27, 4, 10)
    assert isa.system_registers["TCR_ACR1"][1:5] == (0xF12, "RW", True, 1)


def test_an_unknown_release_is_refused():
    with pytest.raises(InputError, match=r"no target '0\.58\.5'; the targets are 0\.58\.3, 0\.58\.0"):
        load("0.58.5")


def test_a_field_refuses_a_value_that_it_cannot_hold():
    with pytest.raises(ValueError, match="uimm12 cannot hold 4096"):
        load().forms["ADDI"].encode(uimm12=4096)


def test_the_files_are_what_the_tool_writes(shared):
    for name, text in files(shared / "reference"):
        assert (DATA / name).read_text(encoding="utf-8") == text, name
