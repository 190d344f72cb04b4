"""The ALU and the comparisons at their corners, against Python's integers."""

import itertools
import operator

import pytest

from tests.programs import fault_of, run
from tests.scalar.support import ONES, outcomes, registers, signed

CORNERS = [0, 1, 3, 31, 32, 63, 64, 2**31 - 1, 2**31, 2**32 - 1, 2**32, 2**63 - 1, 2**63, ONES - 6, ONES]
PAIRS = list(itertools.product(CORNERS, repeat=2))
PATTERN = 0x8123_4567_00AB_CDE1


def quotient(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1) if b else 0


def remainder(a, b):
    return a - b * quotient(a, b)


def read(value, bits, is_signed):
    return signed(value, bits) if is_signed else value % 2**bits


def check(text, function, bits=64, is_signed=True, results=("a3",)):
    for (a, b), (*got, _) in zip(PAIRS, outcomes(text, PAIRS, results), strict=True):
        expected = function(read(a, bits, is_signed), read(b, bits, is_signed))
        expected = expected if isinstance(expected, tuple) else (expected,)
        assert got == [signed(value, bits) & ONES for value in expected], f"{text} on {a:#x}, {b:#x}"


@pytest.mark.parametrize(("suffix", "bits"), [("", 64), ("w", 32)])
def test_operations_of_both_widths(suffix, bits):
    plain = {"add": operator.add, "sub": operator.sub, "and": operator.and_, "or": operator.or_, "xor": operator.xor}
    shifts = {"sll": lambda a, b: a << b % bits, "sra": lambda a, b: a >> b % bits}
    shifts["srl"] = lambda a, b: a % 2**bits >> b % bits
    for name, function in (plain | shifts).items():
        check(f"{name}{suffix} a0, a1, ->a3", function, bits)
    for u in ("", "u"):
        for name, function in {"mul": operator.mul, "div": quotient, "rem": remainder}.items():
            check(f"{name}{u}{suffix} a0, a1, ->a3", function, bits, not u)
        both = f"{u}{suffix} a0, a1, ->a3, a4"
        check(f"hl.div{both}", lambda a, b: (quotient(a, b), remainder(a, b)), bits, not u, ("a3", "a4"))
        check(f"hl.rem{both}", lambda a, b: (remainder(a, b), quotient(a, b)), bits, not u, ("a3", "a4"))
    wide = f"hl.madd{suffix} a0, a1, a0, ->a3, a4"
    check(wide, lambda a, b: (a * b + a, a * b + a >> bits), bits, results=("a3", "a4"))


@pytest.mark.parametrize("u", ["", "u"])
def test_operations_of_both_signs(u):
    for name, function in {"min": min, "max": max, "cmp.lt": operator.lt, "cmp.ge": operator.ge}.items():
        check(f"{name}{u} a0, a1, ->a3", function, is_signed=not u)
    check(f"hl.mul{u} a0, a1, ->a3, a4", lambda a, b: (a * b, a * b >> 64), 64, not u, ("a3", "a4"))


def test_the_right_operand_is_modified_and_then_shifted():
    check("add a0, a1.sw<<3, ->a3", lambda a, b: a + 8 * signed(b, 32))
    check("sub a0, a1.neg<<31, ->a3", lambda a, b: a + (b << 31))
    check("xor a0, a1.not<<1, ->a3", lambda a, b: a ^ ~b << 1)
    check("or a0, a1.uw<<4, ->a3", lambda a, b: a | b % 2**32 << 4)
    check("cmp.and a0, a1.not, ->a3", lambda a, b: a & ~b != 0)
    check("cmp.eq a0, a1.uw, ->a3", lambda a, b: a == b % 2**32)
    check("csel a0, a0, a1.neg, ->a3", lambda a, b: a or -b)


@pytest.mark.parametrize(("first", "length"), [(0, 64), (0, 1), (4, 24), (32, 7), (24, 8), (56, 16), (63, 64)])
def test_bit_fields_wrap_around_the_word(first, length):
    places = [(first + n) % 64 for n in range(length)]
    text = "".join(str(PATTERN >> place & 1) for place in reversed(places))
    field, mask = int(text, 2), sum(1 << place for place in places)
    expected = {
        "bxu": field,
        "bxs": signed(field, length) & ONES,
        "bic": PATTERN & ~mask,
        "bis": PATTERN | mask,
        "bcnt": text.count("1"),
        "clz": length - len(text.lstrip("0")),
        "ctz": length - len(text.rstrip("0")),
        "rev": 0 if length % 8 else int.from_bytes(field.to_bytes(length // 8, "little"), "big"),
    }
    got = {name: run(f"{name} a0, {first}, {length}, ->a3", gpr={"a0": PATTERN}).gpr["a3"] for name in expected}
    assert got == expected


def test_the_second_result_wins_and_queues_take_both():
    machine = run("hl.div a0, a1, ->a2, a2\n hl.div a0, a1, ->t, t\n sub t#2, t#1, ->a3", gpr={"a0": 47, "a1": 5})
    assert registers(machine, "a2 a3") == [2, 7]


@pytest.mark.parametrize(
    "text", ["csel zero, t#1, a0, ->a1", "prf [a0, u#1]", "ldi [t#1, 8], ->a0", "c.slli t#1, 1, ->t"]
)
def test_a_source_that_a_queue_lacks_faults_even_if_unused(text):
    assert fault_of(text).name == "IllegalInstruction"


def test_a_compressed_compare_takes_an_empty_queue_for_zero():
    assert run("c.cmp.eqi t#1, 0, ->t\n addi t#1, 0, ->a0").gpr["a0"] == 1
