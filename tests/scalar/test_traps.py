"""Handlers: what a trap saves, what a handler may change, and what the return restores."""

import pytest

from ptoref.errors import NotModelledError
from tests.programs import prepare, tload
from tests.scalar.support import registers, words

HANDLER, MAIN = 0x100, 0x200
SKIP = "ssrget EBARG_TPC_ACRn, ->t\n addi t#1, 4, ->t\n ssrset t#1, EBARG_TPC_ACRn\n acre 0"
REPORT = "ssrget TRAPNO_ACRn, ->s0\n ssrget TRAPARG0_ACRn, ->s1\n ssrget EBARG_TPC_ACRn, ->s2\n j end"
VALID = 1 << 62


def handled(main, handler, ring=0, **setup):
    """Runs `main` in `ring`, with one handler for rings 0 and 1. The handler counts its entries in x0."""
    text = f"""
            BSTART.SYS
            addi zero, {HANDLER}, ->t
            ssrset t#1, EVBASE_ACRn
            hl.ssrset t#1, 0x1f01
            addi zero, {ring}, ->t
            ssrset t#1, CORE_STATE
            BSTOP
            j main
        .org {HANDLER}
            BSTART.SYS
            addi x0, 1, ->x0
            {handler}
        .org {MAIN}
        main:
            {main}
        end:
    """
    machine = prepare(text, base=0, ram=4096, take_traps=True, **setup)
    result = machine.run(max_steps=200)
    assert result.reason == "end", result
    return machine


def flip(register, bits):
    return f"ssrget {register}_ACRn, ->t\n hl.xori t#1, {bits}, ->t\n ssrset t#1, {register}_ACRn\n"


@pytest.mark.parametrize(
    ("main", "status", "argument", "pc"),
    [
        ("addi u#1, 0, ->a0", 4, MAIN, MAIN),
        ("BSTOP", 5, MAIN, MAIN),
        ("BSTART.STD\n B.CATR trap\n BSTOP\n BSTOP", 5, MAIN + 12, MAIN + 12),
        ("jr a0, 0", 32, 0x1001, MAIN),
        ("lhi [a0, 0], ->a1", 34, 0x1001, MAIN),
        ("lbi [a0, 0], ->a1", 35, 0x1001, MAIN),
        ("BSTART.SYS\n ebreak 9", 9 << 24 | 50, MAIN + 4, MAIN + 4),
        ("BSTART.SYS\n assert zero", 52, MAIN + 4, MAIN + 4),
    ],
)
def test_what_a_handler_is_told(main, status, argument, pc):
    assert registers(handled(main, REPORT, gpr={"a0": 0x1001}), "s0 s1 s2") == [VALID | status, argument, pc]


def test_without_a_vector_the_handler_is_at_the_address_of_the_fault():
    machine = prepare("lbi [a0, 0], ->a1", base=0, ram=4096, take_traps=True, gpr={"a0": 0x5000})
    assert machine.step().next_pc == 0x5000


def test_a_return_restores_the_block_the_queues_and_the_flags():
    main = """
        BSTART.STD COND, end
        addi zero, 5, ->t
        addi zero, 6, ->u
        setc.eq a0, a0
        ldi [a0, 0], ->a1
        add t#1, u#1, ->a2
        BSTOP
        addi zero, 0, ->a2
    """
    handler = "ssrget EBARG0_ACRn, ->s0\n fdiv.fs zero, zero, ->u\n subi a0, 1, ->a0\n acre 0"
    machine = handled(main, handler, gpr={"a0": 0x802}, memory={0x800: words(42)})
    assert (*registers(machine, "a1 a2 x0 s0"), machine.flags) == (42, 11, 2, 0b1_010_0000_111_0000, 0)


@pytest.mark.parametrize(
    ("start", "kind", "transfer"),
    [
        ("BSTART.FP DIRECT, end", 1, 1),
        ("BSTART.CALL end, end, ->ra", 0, 3),
        ("BSTART.STD RET", 0, 4),
        ("BSTART.STD\n BSTART.STD IND", 0, 5),
        ("BSTART.STD\n BSTART.ICALL end, ->ra", 0, 6),
        ("BSTART.VEC TADD, FP32", 5, 0),
        ("BSTART.TLOAD FP32", 6, 0),
        ("BSTART.TMATMUL FP32", 7, 0),
    ],
)
def test_each_block_comes_back_as_it_was(start, kind, transfer):
    machine = handled(
        f"{start}\n lsrget 2, ->a1\n jr a0, 0\n lsrget 2, ->a2", f"ssrget 0xf40, ->s0\n {SKIP}", gpr={"a0": 1}
    )
    assert machine.gpr["s0"] == 1 << 14 | transfer << 11 | kind << 7 | 0x70
    assert machine.gpr["a1"] == machine.gpr["a2"]


def test_a_handler_changes_what_was_saved():
    handler = flip("EBARG_TQ0", 8) + flip("EBARG0", 0x400) + SKIP
    machine = handled("BSTART.STD\n addi zero, 1, ->t\n jr t#1, 0\n addi t#1, 0, ->a1\n lsrget 2, ->a2", handler)
    assert registers(machine, "a1 a2") == [9, 8]


def test_a_handler_abandons_a_block():
    main = "BSTART.TLOAD U8\n B.CATR trap\n jr a0, 0\n BSTART.STD\n BSTOP"
    assert handled(main, flip("EBARG0", 0x60) + SKIP, gpr={"a0": 1}).gpr["x0"] == 1


def test_a_handler_cannot_make_a_tile_block():
    with pytest.raises(NotModelledError, match="kind of the saved block"):
        handled("BSTART.STD\n jr a0, 0", flip("EBARG0", 5 << 7) + SKIP, gpr={"a0": 1})


@pytest.mark.parametrize(
    ("register", "bits"),
    [
        *(("EBARG0", bits) for bits in (0x10, 0x20, 0x80, 0x3800, 0x8000)),
        ("ECSTATE", 1),
        ("EBARG_TPC", 1),
        ("EBARG_BPC_CUR", 1),
    ],
)
def test_a_spoilt_context_cannot_be_restored(register, bits):
    second_time = "BSTART.STD COND, report\n setc.eqi x0, 2\n BSTART.SYS\n"
    handler = f"{second_time}{flip(register, bits)} acre 0\n report: BSTART.SYS\n {REPORT}"
    assert registers(handled("BSTART.SYS\n ebreak 0", handler), "x0 s0") == [2, VALID]


def test_a_context_is_restored_only_once():
    handler = f"ssrget TRAPNO_ACRn, ->s0\n {SKIP}"
    assert registers(handled("BSTART.SYS\n ebreak 0\n acre 0", handler), "x0 s0") == [2, VALID]


@pytest.mark.parametrize(("service", "ring"), [(0, 0), (1, 1), (2, 0)])
def test_a_service_runs_in_its_ring_and_returns_after_the_request(service, ring):
    main = f"BSTART.SYS\n acrc {service}\n BSTART.SYS\n ssrget CORE_STATE, ->a1"
    machine = handled(main, "ssrget CORE_STATE, ->a0\n acre 0", ring=2)
    assert (machine.gpr["a0"], machine.gpr["a1"] & 15, machine.gpr["x0"]) == (ring, 2, 1)


def test_a_request_must_end_its_block():
    handler = (
        "ssrget CORE_STATE, ->t\n andi t#1, 15, ->a0\n BSTART.STD COND, end\n setc.eqi x0, 2\n BSTART.SYS\n acre 0"
    )
    machine = handled("BSTART.SYS\n acrc 0\n addi zero, 1, ->a1", handler, ring=2)
    assert registers(machine, "x0 a0 a1") == [2, 1, 0]


def test_a_tile_operation_is_retried_with_its_header():
    main = tload("U64", 1, 2, "a0", "zero", 128)
    machine = handled(main, "hl.liu 0x800, ->a0\n acre 0", gpr={"a0": 0x5000}, memory={0x800: words(3, 4)})
    assert (machine.tile("t#1").to_numpy().tolist(), machine.gpr["x0"]) == ([[3, 4]], 1)


@pytest.mark.parametrize("command", ["FENTRY [s0 ~ s2], sp!, 32", "MCOPY [a1, a2, a3]"])
def test_a_retry_goes_on_where_it_stopped(command):
    """The fault comes again, so the handler sees whether the earlier stores are repeated."""
    handler = """
        ldi [a4, 0], ->t
        add a5, t#1, ->a5
        sdi zero, [a4, 0]
        BSTART.STD COND, end
        setc.eqi x0, 2
        BSTART.SYS
        acre 0
    """
    place = 0 if "FENTRY" in command else 4088
    gpr = {"sp": 8, "s0": 7, "a1": 4088, "a2": 0x800, "a3": 16, "a4": place}
    machine = handled(command, handler, gpr=gpr, memory={0x800: words(7, 8)})
    assert registers(machine, "a5 sp") == [7, 2**64 - 24 if place == 0 else 8]


@pytest.mark.parametrize("command", ["FEXIT [s0 ~ s0], sp!, 8", "MCOPY [a1, zero, a2]"])
def test_an_unfinished_command_bars_the_next(command):
    handler = f"ssrget TRAPNO_ACRn, ->s1\n {SKIP}"
    machine = handled(f"{command}\n {command}", handler, gpr={"sp": 4096, "a1": 4096, "a2": 8})
    assert registers(machine, "x0 s1") == [2, VALID | 4]
