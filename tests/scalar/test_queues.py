"""The queue manager, against a deque."""

import random
from collections import deque

import pytest

from ptoref.errors import NotModelledError
from tests.programs import run
from tests.scalar.support import registers

REFUSED, MISSING = 1 << 62, 2 << 62


def test_commands_on_a_queue_that_was_never_made():
    text = "hl.qmt a0, ->a1\n hl.qpush a0, a0, ->a2\n hl.qpop a0, ->a3, a4"
    assert registers(run(text, gpr={"a0": 8, "a3": 1}), "a1 a2 a3 a4") == [REFUSED, MISSING, 0, MISSING]


def test_making_a_queue_again_empties_it_and_no_other():
    text = """
        hl.qmt.i a0, a1, ->s0
        hl.qmt.i a1, a1, ->zero
        hl.qpush a0, a0, ->zero
        hl.qpush a1, a1, ->zero
        hl.qmt.is a0, a1, ->zero
        hl.qpush a0, a0, ->s1
        hl.qpop a0, ->s2, s3
        hl.qpop a1, ->s4, s5
    """
    assert registers(run(text, gpr={"a0": 8, "a1": 0x403}), "s0 s1 s2 s3 s4 s5") == [
        24,
        REFUSED | 3,
        0,
        REFUSED,
        0x403,
        0,
    ]


def test_random_commands():
    rng, queue, suspended = random.Random(1), deque(), False
    lines, expected = ["hl.qmt.i a0, a1, ->zero"], []
    for value in range(1, 200):
        command = rng.choice(["qpush", "qpush.h", "qpush.er", "qpop", "qpop.e", "qmt.s", "qmt.r", "qmt.r", "qmt"])
        if "push" in command:
            lines.append(f"addi zero, {value}, ->u\n hl.{command} a0, u#1, ->t")
            accepted = len(queue) < 3 and not suspended
            if accepted:
                queue.insert(0 if ".h" in command else 3, value)
            results = [3 - len(queue) | (0 if accepted else REFUSED)]
        elif "pop" in command:
            lines.append(f"hl.{command} a0, ->t, t")
            results = [queue.popleft(), len(queue)] if queue else [0, REFUSED]
        else:
            lines.append(f"hl.{command} a0, ->t")
            suspended = {"qmt.s": True, "qmt.r": False}.get(command, suspended)
            results = [3 - len(queue)]
        for age, result in enumerate(reversed(results), 1):
            lines.append(f"sdi t#{age}, [zero, {8 * len(expected)}]")
            expected.append(result)
    machine = run("\n".join(lines), gpr={"a0": 8, "a1": 3})
    assert list(memoryview(machine.memory.read(0, 8 * len(expected))).cast("Q")) == expected


def test_the_seventeenth_queue_is_beyond_the_model():
    make = "hl.qmt.i a0, zero, ->zero\n addi a0, 8, ->a0\n"
    run(make * 16)
    with pytest.raises(NotModelledError, match="16 queues"):
        run(make * 17)
