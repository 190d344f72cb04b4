"""The programs of examples/pes, under many schedules."""

from functools import cache

import numpy as np
import pytest

import ptoref
from ptoref.machine.races import RaceFinder
from ptoref.paths import ASL
from tests.programs import read_array

SCHEDULES = [None, *range(100)]
KEYS, COPY, SLOTS = 0x10000, 0x21000, 128


@cache
def assembled(name, *edit):
    text = (ASL.parent / "examples/pes" / name).read_text()
    assert not edit or edit[0] in text
    return ptoref.assemble(text.replace(*edit) if edit else text)


def loaded(code, schedule, memory):
    machine = ptoref.Machine(pes=4, schedule=schedule, backend="python")
    machine.load(code)
    for address, data in memory.items():
        machine.memory.write(address, data)
    return machine


def product(schedule):
    """A machine for product.s and its result. The factors are small integers, so a sum's order does not matter."""
    random = np.random.default_rng(schedule or 0)
    a, b = (random.integers(-9, 10, shape).astype(np.float32) for shape in ((64, 48), (48, 16)))
    machine = ptoref.Machine(pes=4, schedule=schedule, specialise="never")
    machine.load(assembled("product.s"))
    machine.memory.write(0x10000, a)
    machine.memory.write(0x20000, b)
    return machine, a @ b


def test_the_product_is_right_under_every_schedule():
    for schedule in SCHEDULES:
        machine, expected = product(schedule)
        assert machine.run().reason == "end"
        assert np.array_equal(read_array(machine, 0x30000, np.float32, 64, 16), expected), schedule


def crowded_keys():
    """Some keys are equal, and many start at the same slot."""
    random = np.random.default_rng(1)
    return (SLOTS * random.integers(1, 4, 64) + 4 * random.integers(0, 32, 64)).astype(np.uint32)


def is_table_of(table, keys):
    def is_found(key):
        probed = np.roll(table, -(key % SLOTS)).tolist()
        return key in probed[: probed.index(0)]

    return sorted(table[table != 0]) == sorted(set(keys)) and all(map(is_found, keys.tolist()))


def filled_table(code, schedule):
    machine = loaded(code, schedule, {KEYS: crowded_keys()})
    assert machine.run().reason == "end"
    return read_array(machine, COPY, np.uint32, SLOTS)


def test_the_hash_table_is_right_under_every_schedule():
    tables = [filled_table(assembled("hash_table.s"), schedule) for schedule in SCHEDULES]
    assert all(is_table_of(table, crowded_keys()) for table in tables)
    assert len({table.tobytes() for table in tables}) > 10, "the PEs must really contend"


@pytest.mark.parametrize("schedule", [None, 1, 2])
def test_the_examples_have_no_race(schedule):
    for machine in (product(schedule)[0], loaded(assembled("hash_table.s"), schedule, {KEYS: crowded_keys()})):
        finder = RaceFinder(machine)
        assert finder.run().reason == "end"
        assert not finder.races


def test_some_schedule_exposes_a_planted_race_and_the_finder_reports_it():
    code = assembled("hash_table.s", "AWAITED, 4", "AWAITED, 1")
    schedule = next(seed for seed in range(100) if not is_table_of(filled_table(code, seed), crowded_keys()))
    finder = RaceFinder(loaded(code, schedule, {KEYS: crowded_keys()}))
    finder.run()
    ((address, *touches),) = finder.races
    assert address in range(0x20000, 0x20000 + 4 * SLOTS)
    assert {(each.use, each.pe == 0) for each in touches} == {("a tile load", True), ("an atomic update", False)}
