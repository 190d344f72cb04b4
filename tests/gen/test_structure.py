"""The shape of generated programs, judged from their steps."""

import re
from collections import Counter, defaultdict
from itertools import pairwise

import pytest

import ptoref
from ptoref.coverage.bins import holes
from ptoref.gen import Options, generate
from tests.gen.support import PLAIN, run

ISA = ptoref.isa.load()
SMALL = {"types": "FP32 E4M3", "layouts": "NORM", "max_elements": 16, "max_bytes": 16384}


def name(step):
    return ISA.decode(step.bytes).form.name


@pytest.fixture(scope="module")
def small():
    return run(30, only="TLOAD TSTORE TCVT TSORT TADD ADD SETC.LT", loops=0.05, **SMALL)[0]


def test_every_kind_of_access_closely_follows_every_other(small):
    missed = holes(small, ISA)["hazards"]
    assert not [each for each in missed if "next" in each and "same" not in each and "tile" in each]
    assert not [each for each in missed if "within 8" in each and "some" in each and "load" in each and "tile" in each]


def test_sources_have_every_age_and_most_are_computed(small):
    assert {int(each.partition("#")[2]) for each in small.ages} == set(range(1, 17))
    assert small.chains["loaded sources"] < small.chains.total() / 2 and small.chains["depth 5 to 8"]


def test_branches_reach_far_both_ways_and_accesses_cross_pages(small):
    assert {f"{way} bit {bit}" for way in ("forward", "backward") for bit in range(9, 14)} <= set(small.branches)
    assert not holes(small, ISA)["pages"]


def test_loops_nest_and_run_long_and_a_branch_in_one_goes_both_ways():
    deepest = longest = both_ways = 0
    for index in range(4):
        machine = generate(7, Options(only="SETC.LT SETC.GEI ADD", loops=0.5, hazards=0), index).machine()
        steps = list(iter(machine.step, None))
        turns = Counter(step.pc for step in steps if name(step) == "SUBI")
        restarts = Counter(step.pc for step in steps if name(step) == "SUBI" and step.reads[0][1] == 0)
        longest, deepest = max(longest, *turns.values()), max(deepest, *restarts.values())
        following = defaultdict(set)
        for at, step in enumerate(steps):
            if name(step) in ("SETC.LT", "SETC.GEI"):
                following[step.pc].add(tuple(each.pc for each in steps[at : at + 8]))
        both_ways += sum(len(paths) > 1 for paths in following.values())
    assert longest > 20 and deepest > 1 and both_ways


def test_a_function_is_called_from_two_places():
    _, steps = run(only="ADD *CALL", calls=0.5, loops=0, hazards=0, length=20)
    returns = defaultdict(set)
    for step in steps:
        if name(step) == "C.BSTOP":
            returns[step.pc].add(step.next_pc)
    assert max(map(len, returns.values())) > 1


def test_a_conditional_store_both_succeeds_and_fails():
    _, steps = run(only="LR.D SC.D FENCE.D", **PLAIN)
    assert {bool(step.accesses) for step in steps if name(step) == "SC.D"} == {False, True}


def test_large_tiles_occur():
    _, steps = run(3, only="TNOT", length=40, types="U8", chains=0, **PLAIN)
    assert max(len(tile.elements) for step in steps for tile in step.tiles) > 1000


def test_far_memory_lets_strides_and_branches_use_their_high_bits():
    coverage, steps = run(
        20, only="TLOAD BSTART.DIRECT BSTART.COND J", length=1, elf=True, far_memory=1 << 48, **PLAIN | SMALL
    )
    assert {"forward bit 24", "backward bit 24"} <= set(coverage.branches)
    assert any(name(step) == "J" and abs(step.next_pc - step.pc) > 1 << 16 for step in steps)
    strides = {abs(step.stores[-1].address - step.stores[0].address).bit_length() for step in steps if step.stores}
    assert len({bits for bits in strides if bits > 16}) > 10 and max(strides) > 40


def test_a_feature_map_lets_timg2col_succeed():
    coverage, _ = run(3, only="TIMG2COL", feature_maps=True, length=3, **PLAIN)
    assert coverage.operations["TIMG2COL"] >= 9 and not coverage.faults


def test_handlers_return_from_faults_in_any_ring():
    coverage, _ = run(4, traps=1, length=10, max_elements=8, **PLAIN)
    returns = coverage.faults.total() - coverage.faults["ExecutionStateCheck"]  # A return itself may fault.
    assert coverage.faults.total() >= coverage.traps["return"] >= returns > 30 and len(coverage.faults) >= 6
    assert all(coverage.traps[each] for each in ("from ring 0", "from another ring", "in a tile block"))


def test_near_misses_break_a_rule_by_the_smallest_step():
    _, steps = run(only="TSORT TTRI", types="FP32", traps=16, length=12, max_elements=8, **PLAIN)
    rules = {step.fault.message.partition(": ")[2] for step in steps if step.fault}
    assert {"descending is 2; it must be 0 or 1", "upper is 2; it must be 0 or 1"} & rules
    assert any(rule.startswith("LB") and " is 0" in rule for rule in rules)
    assert len({re.sub(r"\S*\d\S*", "", rule) for rule in rules}) > 20


def test_legal_programs_go_to_the_limits():
    _, steps = run(only="MSET TLB.IA TTRI", length=40, max_elements=8, **PLAIN)
    reads = defaultdict(set)
    for step in steps:
        reads[step.operation or name(step)] |= {value for _, value in step.reads}
    assert 63 in reads["MSET"] and 0xFFFF in reads["TLB.IA"] and {65535, 2**64 - 65535} & reads["TTRI"]


def test_no_test_leaves_a_tile_block_open_where_a_fill_does_not_end_it():
    _, steps = run(profile="pto-v0", only="TEXPANDS MSET", length=150, max_elements=2, **PLAIN)
    fills = [at for at, step in enumerate(steps) if name(step) == "MSET"]
    assert fills and not any(name(steps[at - 1]).startswith("B.IOT") for at in fills)


def test_a_shared_source_may_come_from_a_move_or_be_unwritten():
    _, steps = run(only="TMOV.L2S.* TMOV.S2L.* B.IOS", length=40, max_elements=8, **PLAIN)
    order = [step.operation for step in steps if step.operation]
    assert ("TMOV.L2S.PUBLISH", "TMOV.S2L.BROADCAST") in set(pairwise(order))


def test_a_sweep_shows_the_flags_of_single_values():
    _, steps = run(only="TCVT FMUL SSRSET", types="FP32 FP16", loops=0.6, hazards=0, length=6, max_elements=4)
    flags = defaultdict(set)
    for step in steps:
        if step.operation == "TCVT" or name(step) == "FMUL":
            flags[step.operation, step.pc].add(step.flags)
    assert {operation for (operation, _), seen in flags.items() if len(seen) > 2} == {"TCVT", None}


def test_interrupts_leave_the_results_as_they_were():
    program = generate(7, Options(interrupts=1, length=4, exclude="SYS"))
    interrupted, quiet = program.machine(), ptoref.Machine(backend="python")
    quiet.load(program.code)
    assert [step for step in iter(interrupted.step, None) if step.interrupt]
    assert program.interrupts and quiet.run().steps < interrupted.steps
    assert quiet.memory.read(0, 65536) == interrupted.memory.read(0, 65536)
