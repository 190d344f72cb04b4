"""What generated programs contain, judged by running them on a machine of their own."""

import numpy as np
import pytest

import ptoref
from ptoref.gen import Coverage, Options, generate
from ptoref.gen.accepted_types import accepted_types
from ptoref.gen.repertoire import repertoire_for
from ptoref.gen.rng import Rng
from ptoref.gen.values import elements, toward
from tests.gen.support import PLAIN, reaches, run

ISA = ptoref.isa.load()
ONLY_FAULT = {"TIMG2COL", "ACRC", "ACRE", "EBREAK", "C.EBREAK", "ESAVE", "ERCOV", "XB"}
VARIANTS = ["TMOV.L2S.INSERT", "TMOV.L2S.PUBLISH", "TMOV.S2L.BROADCAST", "TMOV.S2L.EXTRACT", "TSTORE.SPART"]
OFFICIAL = {"profile": "pto-v0", "ram": 4096, "recycle_tiles": False, "max_elements": 16}


def fields_of(steps, form):
    decoded = (ISA.decode(step.bytes) for step in steps)
    return [each.operands for each in decoded if each.form.name == form]


@pytest.mark.parametrize("options", [{"max_elements": 16}, OFFICIAL], ids=["hardware", "official"])
def test_every_operation_runs(options):
    for name in sorted({*ISA.tile_operations, *VARIANTS} - ONLY_FAULT):
        assert reaches("operations", name, **options), name


def test_every_instruction_runs():
    binds = ("B.DATR", "B.DIM", "B.FPATR", "B.IO", "C.B.DIM")
    for name, form in ISA.forms.items():
        if not (form.starts or form.selector or name in ONLY_FAULT or name.startswith(binds)):
            others = [each.name for each in ISA.forms.values() if each.mnemonic == name and each is not form]
            assert reaches("instructions", name, exclude=others if name != "B.HINT" else "B.HINT.*"), name


@pytest.mark.parametrize("name", sorted(ONLY_FAULT))
def test_what_can_only_fault_is_generated_as_a_fault(name):
    with pytest.raises(ptoref.InputError, match="can only fault"):
        generate(1, Options(only=name))
    assert name in generate(1, Options(only=name, faults=1)).listing


def test_types_masks_layouts_and_rounding_modes_all_occur():
    coverage, steps = run(7, only="TCVT TLOAD TSTORE B.IOS SSRSET", length=40, max_elements=8, chains=0.2, **PLAIN)
    assert set(coverage.types) == set(ISA.data_types)
    assert set(coverage.layouts) == {"ND", "DN", "ZN", "NZ", "M16", "M32", "N8"}
    bindings = [
        fields for form in ISA.forms if form.startswith(("B.IOT", "B.IOS")) for fields in fields_of(steps, form)
    ]
    assert len(coverage.masks) > 3 and {fields["PEMode"] for fields in bindings} == set(range(1, 8))
    assert {fields["RMode"] for fields in fields_of(steps, "B.DATR")} == set(range(8))
    assert {fields["SizeCode"] > 0 for fields in fields_of(steps, "B.IOS")} == {False, True}


def test_every_field_of_post_processing_is_used():
    _, steps = run(4, only="TMATMUL B.IOS", length=20, max_elements=8, **PLAIN)
    commands = fields_of(steps, "B.FPATR")
    assert all(any(each[name] for each in commands) for name in commands[0])
    assert {each["ReluMode"] for each in commands} == {0, 1, 2, 3}


def test_results_are_stored():
    _, steps = run(3, only="TADD TSORT TROWSUM TGEMV", chains=0, max_elements=16, **PLAIN)
    stored = [tile for step in steps if step.operation == "TSTORE" for tile in step.sources]
    results = [tile for step in steps if step.operation != "TLOAD" for tile in step.tiles]
    assert len(results) >= 36 and sum(tile in stored for tile in results) > 0.9 * len(results)


def test_only_what_was_chosen_and_its_support_occurs():
    coverage, _ = run(4, only="tsort,t?in,xor", exclude="TMIN", types="fp16")
    assert set(coverage.operations) == {"TSORT", "TLOAD", "TSTORE"}
    assert set(coverage.types) == {"FP16", "U32"}
    support = {"HL.LIU", "HL.LDI", "HL.SDI", "SUBI", "SETC.NEI"}
    assert {name for name in coverage.instructions if not ISA.forms[name].is_command} - support == {"XOR"}


def test_programs_keep_within_the_limits_of_the_official_model():
    for index in range(3):
        program = generate(2, Options(**OFFICIAL | {"ram": 65536, "length": 60, "only": "tiles"}), index)
        steps = list(Coverage().steps(machine := program.machine()))
        assert sum(machine.state["Written"]) > 16 and max(machine.state["Written"]) <= 16
        assert sum(tile.capacity for step in steps for tile in step.tiles) <= 256 * 1024
    program = generate(2, Options(max_bytes=4096, length=100))
    assert len(program.code) == 4096 and sum(len(part.bytes) for part in program.parts) > 3000


def test_faults_are_of_many_kinds_and_need_no_options():
    coverage, _ = run(30, faults=1, length=1, max_elements=8)
    assert coverage.faults.total() == 30 and len(coverage.faults) >= 6
    assert not {"DataPage", "InstructionPage"} & set(coverage.faults)


def test_lanes_collide_unless_told_not_to():
    def collisions(**options):
        steps = run(only="MSCATTER MGATHER_CAS", length=20, max_elements=32, loops=0, **options)[1]
        return sum(len(step.lanes) - len({lane.address for lane in step.lanes}) for step in steps)

    assert collisions() > 0 == collisions(collisions=False)


def test_the_types_that_an_operation_takes_are_learnt_from_the_asl():
    repertoire = repertoire_for(ISA, Options(), None)
    found = {each.name: {dtype.name for dtype in accepted_types(repertoire, each)} for each in repertoire.operations}
    assert found["TSORT"] == {"FP32", "FP16"} and found["TQUANT"] == {"FP32"}
    assert found["TLOAD"] == set(ISA.data_types)


def test_an_extensions_format_is_multiplied_with_its_own_scales():
    folder = ptoref.paths.DATA / "examples/nvfp4"
    (name,) = set(ptoref.isa.load(extensions=folder).data_types) - set(ISA.data_types)
    coverage, _ = run(only="TMATMUL_MX", types=name, extensions=folder, length=2, **PLAIN)
    assert coverage.operation_types[f"TMATMUL_MX {name}"] and coverage.types["E4M3"]


def test_data_favours_the_edges():
    rng, fp32 = Rng("edges"), ISA.data_types["FP32"]
    bits = {value for _ in range(40) for value in elements(rng, fp32, 50)}
    limits = np.finfo(np.float32)
    edges = np.array([0.0, -0.0, 1, np.inf, -np.inf, limits.max, limits.tiny, limits.smallest_subnormal], np.float32)
    assert set(edges.view(np.uint32).tolist()) <= bits
    near = np.array(toward(rng, fp32, ISA.data_types["E4M3"], 6000), np.uint32).view(np.float32)
    assert {448.0, 464.0, 1.0625, 2.0**-10} <= set(np.abs(near).tolist())  # the largest value, and three ties


@pytest.mark.slow
@pytest.mark.parametrize("options", [{"faults": 0.2}, OFFICIAL | {"faults": 0.2}], ids=["hardware", "official"])
def test_many_programs_reach_everything(options):
    coverage, _ = run(1000, **options)
    assert set(ISA.tile_operations) - set(coverage.operations) == {"TIMG2COL"}
    assert set(ISA.forms) - set(coverage.instructions) <= ONLY_FAULT
