"""Going back gives the state that a fresh machine has after as many steps."""

import random
from itertools import pairwise

import numpy as np
import pytest

from ptoref.debugger import history, stops
from ptoref.debugger.data_views import written_tiles
from ptoref.debugger.timeline import Timeline
from tests.programs import CODE, prepare, tload, tstore

COUNT = "again: C.BSTART DIRECT, again; addi a0, 1, ->a0; C.BSTOP"

# Each round loads a tile that the last one stored, on a new page. It goes round the ring of slots, rewrites a shared
# tile, raises flags, prints, reads the clock, and flips a bit of one of its own instructions.
BUSY = f"""
    round:
        {tload("FP32", 2, 16, "a0", "a1", 128)}
        BSTART.VEC TMUL, FP32; C.B.DIMI 16, ->LB0; C.B.DIMI 2, ->LB1
        B.IOT t#1, t#1, mask=1111, last, ->t<128B>
        BSTART.TLOAD FP32; C.B.DIMI 16, ->LB0; C.B.DIMI 2, ->LB1; C.B.DIMI 16, ->LB2
        B.IOR [a0, a1]; B.IOS mask=1111, ->S3<128B>
        C.BSTART.SYS
        hl.addi a0, 4096, ->a0
        ssrget CYCLE, ->u
        ssrset u#1, THREAD_PTR
        {tstore("FP32", "t#1", "a0", "a1")}
        C.BSTART COND, round
    patched:
        addi s0, 1, ->s0
        hl.liu patched + 2, ->t; lbui [t#1, 0], ->t; xori t#1, 0x40, ->t; sbi t#1, [t#3, 0]
        sbi a2, [a3, 0]
        subi a2, 1, ->a2
        setc.nei a2, 0
        C.BSTOP
"""


def busy(backend="python"):
    data = np.linspace(0.5, 1.01, 32, dtype=np.float32)
    registers = {"a0": 0x1000, "a1": 64, "a2": 12, "a3": 0x1000_0000}
    machine = prepare(BUSY, gpr=registers, memory={0x1000: data}, backend=backend)
    machine.attach_devices()
    return machine


def everything(machine):
    state = machine.state
    names = set(state.variables) - {"CodeChanged"}  # It is no part of the guest's state.
    values = {name: state[name] for name in names if not isinstance(state[name], memoryview)}
    as_lists = str.maketrans("()", "[]")  # An array that has been copied is a tuple until it is next written.
    variables = {name: repr(value).translate(as_lists) for name, value in values.items()}
    tiles = {name: machine.tile(name) for name in written_tiles(machine)}
    pages = {address: page for address, page in machine.memory.pages() if any(page)}
    return {"steps": machine.steps, **variables, **tiles, **pages}


@pytest.mark.parametrize("backend", ["python", pytest.param("numba", marks=pytest.mark.slow)])
def test_any_walk_is_exact_and_prints_once(backend):
    whole = busy()
    assert whole.run().reason == "end"
    rng = random.Random(1)
    walk = [whole.steps // 2, 5, whole.steps, 0, *(rng.randrange(whole.steps) for _ in range(20))]
    fresh, expected = busy(), {}
    for step in sorted(walk):
        fresh.run(step - fresh.steps)
        expected[step] = everything(fresh)

    output = bytearray()
    timeline = Timeline(busy(backend), output.extend)
    for step in walk:
        timeline.go_to(step)
        assert everything(timeline.machine) == expected[step]
    assert output == bytes(range(12, 0, -1))


def count_steps(machine):
    """Counts all that the machine runs from now on, replays included."""
    run, counts = machine.run, []

    def counting_run(max_steps):
        result = run(max_steps)
        counts.append(result.steps)
        return result

    machine.run = counting_run
    return counts


def test_steps_back_replay_little_however_long_the_run():
    timeline = Timeline(prepare(COUNT), print)
    timeline.advance(300_000)
    counts = count_steps(timeline.machine)
    for step in range(299_999, 299_700, -1):
        timeline.go_to(step)
        assert timeline.machine.gpr["a0"] == (step + 1) // 3
    assert sum(counts) < 300_000 + 300 * 20


def test_searches_back_replay_little_however_long_the_run():
    timeline = Timeline(prepare(COUNT), print)
    timeline.advance(30_000)
    counts = count_steps(timeline.machine)
    for hit in range(1, 100):
        assert timeline.search_backwards(stops.Breakpoint(timeline.machine, CODE))
        assert timeline.machine.steps == 30_000 - 3 * hit
    assert sum(counts) < 2 * 30_000 + 100 * 60


def test_checkpoints_are_bounded_in_number_and_lie_closer_near_the_end():
    machine = prepare(COUNT)
    kept = history.History(machine, 0)
    for _ in range(400):
        machine.run(10)
        kept.record(0)
    steps = [each.steps for each in kept.checkpoints]
    assert (len(steps), steps[0], steps[-1]) == (history.MOST_CHECKPOINTS, 0, 4000)
    assert all(after - before <= 10 + (4000 - after) for before, after in pairwise(steps))


def test_checkpoints_are_bounded_in_size_and_share_what_has_not_changed(monkeypatch):
    monkeypatch.setattr(history, "MOST_BYTES", 3 * 4096)
    machine = prepare(COUNT, memory={1 << 40: b"\1" * (1 << 20)})
    kept = history.History(machine, 0)
    for n in range(1, 20):
        machine.run(1)
        machine.memory.write(0, bytes([n]))
        kept.record(0)
    distinct = {id(page) for each in kept.checkpoints for page in each.snapshot.pages.values()}
    assert len(distinct) == 256 + 1 + 4  # the data, the code, and four versions of the page that changes


@pytest.mark.parametrize("specialise", ["never", "routines", "always"])
def test_a_run_to_a_stop_takes_no_single_steps_on_the_way(specialise, monkeypatch):
    """Each turn of the inner loop has 4 steps. The outer loop adds 8, and stores its count."""
    text = """
        outer: C.BSTART.STD; addi zero, 500, ->a1
        inner: C.BSTART COND, inner; subi a1, 1, ->a1; setc.nei a1, 0; C.BSTOP
        C.BSTART COND, outer; addi a0, 1, ->a0; sdi a0, [a2, 0]; sdi a0, [a2, 8]; setc.nei a0, 4; C.BSTOP
    """
    backend = "python" if specialise == "never" else "auto"
    machine = prepare(text, gpr={"a2": 0x4000}, backend=backend, specialise=specialise)
    timeline, single_steps, step = Timeline(machine, print), [], Timeline.step
    monkeypatch.setattr(Timeline, "step", lambda self: single_steps.append(machine.steps) or step(self))
    timeline.advance(2008)  # Now all the code has been decoded, or compiled.
    user = stops.Stops(timeline)
    user.add(stops.Conditional(stops.Breakpoint(machine, CODE + 20), ["a0", "!=", "2"]))
    user.add(stops.MemoryWatch(machine, 0x4000, 8))
    found = []
    while reason := timeline.advance(1 << 30, user):
        found.append((divmod(machine.steps, 2008), reason[:2]))
    breaks = [((turn, 2003), "#1") for turn in (1, 3)]
    assert found == sorted(breaks + [((turn, 2005), "#2") for turn in (1, 2, 3)])
    assert machine.finished and len(single_steps) == 3
    assert timeline.search_backwards(user).startswith("#2") and machine.steps == 3 * 2008 + 2005
