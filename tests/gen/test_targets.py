"""Generating for the targets other than 0.58.3."""

import json

import pytest

import ptoref
from ptoref.gen import Options
from ptoref.gen.repertoire import can_stand_alone, repertoire_for
from ptoref.isa import DEFAULT_TARGET, TARGETS
from tests.gen.support import invoke, reaches

OTHERS = [each for each in TARGETS if each != DEFAULT_TARGET]


@pytest.mark.parametrize("target", OTHERS)
def test_every_command_branch_and_float_instruction_runs(target):
    isa = ptoref.isa.load(target)
    repertoire = repertoire_for(isa, Options(isa=target))
    for form in repertoire.forms:
        if (
            (form.is_command or form.family in ("BRU", "FSU"))
            and can_stand_alone(form)
            and not repertoire.always_faults(form)
        ):
            alike = [each.name for each in repertoire.forms if each.mnemonic == form.name and each is not form]
            assert reaches("instructions", form.name, exclude=alike, isa=target), form.name


def test_every_operation_of_0_58_0_runs():
    repertoire = repertoire_for(ptoref.isa.load("0.58.0"), Options(isa="0.58.0"))
    names = [each.name for each in repertoire.operations if not repertoire.always_faults(each)]
    assert len(names) == 112
    for name in names:
        assert reaches("operations", name, profile="pto-v0", max_elements=8, isa="0.58.0"), name


def test_a_reduction_runs_where_its_shape_depends_on_the_header():
    assert reaches("operations", "TROWMAX", max_elements=8, isa="linx-0.58.4")


@pytest.mark.parametrize("target", OTHERS)
def test_the_manifest_has_the_options_that_the_programs_need(target, tmp_path):
    result = invoke("gen", "--isa", target, "--seed", 2, "--count", 3, "--ram", 8192, "--length", 4, "-o", tmp_path)
    assert result.exit_code == 0, result.output
    assert invoke("regress", tmp_path / "manifest.jsonl", "--jobs", 1).exit_code == 0
    program = tmp_path / json.loads((tmp_path / "manifest.jsonl").read_text().splitlines()[0])["program"]
    listing = program.with_suffix(".s").read_text()
    assert f"--isa {target}" in listing.splitlines()[0]
    assert ptoref.assemble(listing, isa=target) == program.read_bytes()


def test_what_is_not_modelled_cannot_be_chosen(tmp_path):
    result = invoke("gen", "--isa", "0.58.0", "--seed", 1, "--only", "B.TEXT", "-o", tmp_path)
    assert result.exit_code == 2 and "does not model B.TEXT" in result.stderr
