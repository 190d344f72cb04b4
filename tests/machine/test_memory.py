"""Guest memory, as Python and compiled loops see it, against plain dictionaries and byte arrays."""

from functools import cache
from itertools import cycle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ptoref import Machine, assemble
from ptoref.asl import Source, translate
from ptoref.errors import InputError
from ptoref.machine import tlb
from ptoref.machine.memory import Memory
from ptoref.machine.state import State
from tests.programs import prepare, tload

SPACE = 1 << 64
# Near page boundaries, on pages that share a TLB entry, and around the end of the address space.
addresses = st.builds(
    lambda base, offset: (base + offset) % SPACE, st.sampled_from([0, 0x1000, 0x1001000, 1 << 63]), st.integers(-9, 9)
)
sizes = st.sampled_from([1, 2, 4, 8])
accesses = st.lists(st.tuples(st.sampled_from(["load", "store", "watch"]), addresses, sizes, st.integers(0, SPACE - 1)))


def check_against_a_dictionary(memory, load, store, steps):
    model, watched, fired = {}, set(), []
    memory.on_watched_write = lambda address, length: fired.append((address, length))
    for action, address, size, value in steps:
        places = [(address + i) % SPACE for i in range(size)]
        if action == "load":
            assert load(address, size) == int.from_bytes(bytes(model.get(p, 0) for p in places), "little")
        elif action == "watch":
            memory.watch(address, size)
            watched.update(places)
        else:
            fired.clear()
            store(address, size, value)
            model.update(zip(places, value.to_bytes(8, "little"), strict=False))
            assert fired == ([(address, size)] if watched.intersection(places) else [])
    assert all(memory.read(place, 1)[0] == byte for place, byte in model.items())


@given(accesses)
def test_loads_stores_and_watches_match_a_dictionary_of_bytes(steps):
    memory = Memory()
    check_against_a_dictionary(memory, memory.load, memory.store, steps)


ACCESSING_LOOPS = """
type Size of integer{1, 2, 4, 8};
var Done: integer;
func ReadMemory(address: bits(64), size: Size) => bits(64) begin unreachable; end;
func WriteMemory(address: bits(64), size: Size, value: bits(64)) begin unreachable; end;
func Load(address: bits(64), size: Size) => bits(64) begin pragma loop 1; return ReadMemory(address, size); end;
func Store(address: bits(64), size: Size, value: bits(64))
begin pragma loop 1; Done = 1; WriteMemory(address, size, value); Done = 2; end;
"""


@cache
def program():
    return translate([Source("memory.asl", ACCESSING_LOOPS), Source.read(tlb.SOURCE)], hosted=Memory().hosts())


def compiled(memory):
    state = State(program(), program().instantiate(memory.hosts(), "numba", natives=tlb.NATIVES).namespace)
    memory.tlb = tlb.Tlb(state)
    return state


@given(accesses, st.lists(st.booleans(), min_size=1))
def test_compiled_loops_and_python_see_one_memory(steps, turns):
    memory, turn = Memory(), cycle(turns)
    state = compiled(memory)
    check_against_a_dictionary(
        memory,
        lambda *args: (memory.load if next(turn) else state.function("Load"))(*args),
        lambda *args: (memory.store if next(turn) else state.function("Store"))(*args),
        steps * 2,
    )


PAGES = 70  # more than a group of the TLB
page_numbers = st.sampled_from([0, 1, 2, 3, 62, 63, 64, 65, PAGES - 1])
changes = st.tuples(st.sampled_from(["write", "map", "map a copy", "store", "watch"]), page_numbers, page_numbers)


@given(st.lists(changes, max_size=8))
def test_large_writes_and_mappings_may_overlap(steps):
    memory, expected, watched, fired, lent = Memory(), bytearray(PAGES << 12), set(), [], []
    state = compiled(memory)
    memory.on_watched_write = lambda address, _: fired.append(address)
    for turn, (action, *ends) in enumerate(steps, 1):
        start, stop = min(ends) << 12, max(ends) + 1 << 12
        data = bytes([turn]) * (stop - start)
        if action == "watch":
            memory.watch(start, 1)
            watched.add(start)
        elif action == "store":
            for address in start, stop - 4096, start:
                fired.clear()
                state.function("Store")(address, 1, 100 + turn)
                expected[address] = 100 + turn
                assert fired == [address] * (address in watched)
        elif action == "write" or not any(start <= address < stop for address in watched):
            buffer = data if action == "write" else bytearray(data)
            memory.write(start, buffer) if action == "write" else memory.map(start, buffer, action == "map a copy")
            lent += [(buffer, turn)] * (action != "map")
            expected[start:stop] = data
        assert bytes(state.function("Load")(page << 12, 1) for page in range(PAGES)) == expected[::4096]
    assert memory.read(0, len(expected)) == expected
    assert all(buffer.count(turn) == len(buffer) for buffer, turn in lent)


def test_what_a_watcher_raises_ends_the_loop():
    memory = Memory()
    state = compiled(memory)
    memory.watch(8, 1)
    memory.on_watched_write = lambda address, length: 1 / 0
    with pytest.raises(ZeroDivisionError):
        state.function("Store")(8, 1, 5)
    assert state["Done"] == 1


def test_reading_allocates_nothing():
    memory = Memory()
    assert memory.read(SPACE - 10_000, 10_000) == bytes(10_000)
    assert memory.load(0x1234, 8) == 0
    assert list(memory.pages()) == []


def test_write_takes_arrays_and_spans_pages():
    memory = Memory()
    array = np.arange(6000, dtype="<u4").reshape(2, -1).T
    memory.write(np.uint64(0xFFD), array)
    assert memory.read(0xFFC, 24_002) == b"\0" + array.tobytes() + b"\0"


@pytest.mark.parametrize(("ram", "address", "length"), [(16, 15, 2), (16, -1, 1), (None, SPACE - 1, 2)])
def test_access_outside_memory_is_refused_whole(ram, address, length):
    memory = Memory(ram)
    with pytest.raises(InputError, match="cannot read"):
        memory.read(address, length)
    with pytest.raises(InputError, match="cannot write"):
        memory.write(address, b"x" * length)
    assert list(memory.pages()) == []


def test_write_reports_only_watched_bytes():
    memory, fired = Memory(), []
    memory.on_watched_write = lambda *where: fired.append(where)
    memory.watch(0x2000, 4)
    memory.write(0x1000, bytes(0x1000))
    memory.write(0x2004, b"data")
    memory.write(0x1000, bytes(0x1001))
    assert fired == [(0x1000, 0x1001)]


@pytest.mark.parametrize("backend", ["python", "numba"])
def test_mapped_buffers(backend):
    machine, source, target = Machine(backend=backend), bytearray(range(256)) * 32, bytearray(8192)
    machine.memory.map(0x2000_0000, source, copy_on_write=True)
    machine.memory.map(0x3000_0000, target)
    header = "BSTART.{} U8\nC.B.DIMI 128, ->lb0\nB.IOR [{}, zero]\nB.IOT {}mask=1111, last{}\n"
    stores = "".join(header.format("TSTORE", register, "t#1, ", "") for register in ("a1", "a2"))
    machine.load(assemble(header.format("TLOAD", "a0", "", ", ->t<128B>") + stores + "C.BSTOP"))
    machine.gpr["a0"], machine.gpr["a1"], machine.gpr["a2"] = 0x2000_0FC0, 0x3000_0FC0, 0x2000_0000
    assert machine.run().reason == "end"
    assert target[0xFC0:0x1040] == machine.memory.read(0x2000_0000, 128) == bytes([*range(192, 256), *range(64)])
    assert source == bytearray(range(256)) * 32
    with pytest.raises(InputError, match="whole, writable pages"):
        machine.memory.map(0x4000_0001, target)


@pytest.mark.parametrize("is_watched", [False, True])
def test_large_data_is_borrowed_until_it_is_changed(is_watched):
    data = bytes(range(251)) * 1000
    machine = prepare(tload("U8", 1, 64, "a0", "a1", 128), {"a0": 0x21FE0}, {0x10007: data}, backend="numba")
    start, expected = machine.pc, bytearray(data[0x21FE0 - 0x10007 :][:64])
    for turn in range(3):
        machine.pc = start
        machine.run()
        assert machine.tile("t#1").to_bytes() == expected
        if is_watched:
            machine.memory.watch(0x22800, 1)
        machine.memory.store(0x22000, 1, turn)
        expected[0x20] = turn
    assert data == bytes(range(251)) * 1000
