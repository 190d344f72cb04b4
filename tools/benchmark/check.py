"""Writing and checking traces, as whole processes, beside `json.loads` on the same lines."""

import json
import random
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from ptoref.trace.commit import Record
from tools.benchmark.commands import PTOREF, call
from tools.benchmark.compiled import assemble
from tools.benchmark.timing import Row, compare

_NOT_IN_PYCIRCUIT = ("ptoref", "len", "mem_is_store", "traparg0", "flags", "writes")
_IN_TABLE = (
    *("cycle", "pc", "insn", "next_pc", "wb_valid", "wb_rd", "wb_data"),
    *("mem_valid", "mem_is_store", "mem_addr", "mem_size", "mem_wdata", "mem_rdata"),
)
_PROGRAMS = 200


def _in_hex(record: Record) -> Record:
    return {key: hex(value) if key.endswith(("pc", "insn", "data", "addr")) else value for key, value in record.items()}


def _as_pycircuit(record: Record) -> Record:
    return {key: value for key, value in record.items() if key not in _NOT_IN_PYCIRCUIT}


def parse(traces: Iterable[Path]) -> None:
    for trace in traces:
        with trace.open() as lines:
            for line in lines:
                json.loads(line)


def _respell(trace: Path, other: Path, spell: Callable[[Record], Record]) -> None:
    with trace.open() as lines, other.open("w") as file:
        file.writelines(json.dumps(spell(json.loads(line)), separators=(",", ":")) + "\n" for line in lines)


def _tabulate(trace: Path, table: Path) -> None:
    with trace.open() as lines, table.open("w") as file:
        print(*_IN_TABLE, file=file)
        for record in map(json.loads, lines):
            print(*(f"{record[key]:x}" for key in _IN_TABLE), file=file)


def _tabulate_two_slots(trace: Path, table: Path) -> None:
    """A row for each cycle of a dual-issue core, in which either slot may be idle."""
    fields, chance = _IN_TABLE[1:], random.Random(0)
    idle = " ".join("0" * (1 + len(fields)))
    with trace.open() as lines, table.open("w") as file:
        print(*(f"{name}.{slot}" for slot in (0, 1) for name in ("valid", *fields)), file=file)
        busy = (" ".join(["1", *(f"{record[key]:x}" for key in fields)]) for record in map(json.loads, lines))
        for first in busy:
            if chance.random() < 0.3:
                print(idle, idle, file=file)
            print(first, next(busy, idle) if chance.random() < 0.5 else idle, file=file)


def _shuffle(trace: Path, other: Path) -> None:
    """Each commit comes up to 64 places late."""
    chance = random.Random(0)
    with trace.open() as lines:
        numbered = [(seq + 64 * chance.random(), f'{{"seq":{seq},{line[1:]}') for seq, line in enumerate(lines)]
    other.write_text("".join(line for _, line in sorted(numbered)))


def _beside_parsing(work: str, words: Iterable[str | Path], traces: list[Path], target: float | None) -> Row:
    return compare(work, partial(call, *PTOREF, *words), "`json.loads`", partial(parse, traces), target, rounds=2)


def rows() -> Iterator[Row]:
    call(*PTOREF, "precompile")
    with TemporaryDirectory() as name:
        program, trace, other, generated = (Path(name, each) for each in ("p.elf", "t.jsonl", "u.jsonl", "generated"))
        assemble("tree", program)
        one_turn: list[str | Path] = [program, "--reg", "a0=1"]
        yield _beside_parsing("Writing the trace of `tree.c`", ["run", *one_turn, "--trace", trace], [trace], 0.2)
        yield _beside_parsing("Checking it", ["check", *one_turn, trace], [trace], 0.4)
        many_turns = partial(call, *PTOREF, "run", program, "--reg", "a0=20", "--max-steps", "0x10000000")
        yield compare("`run --stats` on 20 turns of `tree.c`", partial(many_turns, "--stats"), "`run`", many_turns)
        for spelling, spell in (("in hex strings", _in_hex), ("as pyCircuit gives it", _as_pycircuit)):
            _respell(trace, other, spell)
            words = ["check", *one_turn, other, "--unchecked", "queues,direction"]
            yield _beside_parsing(f"Checking it {spelling}", words, [other], 0.4)
        _shuffle(trace, other)
        words = ["check", *one_turn, other, "--out-of-order"]
        yield _beside_parsing("Checking it out of order", words, [other], None)
        _tabulate(trace, other)
        words = ["check", *one_turn, other, "--radix", "16", "--unchecked", "queues"]
        yield _beside_parsing("Checking it as a table", words, [trace], 0.4)
        _tabulate_two_slots(trace, other)
        yield _beside_parsing("Checking it as a table with two slots and idle rows", words, [trace], 0.4)

        call(*PTOREF, "gen", "--seed", "1", "--count", str(_PROGRAMS), "-o", generated)
        manifest = generated / "manifest.jsonl"
        traces = [generated / json.loads(line)["trace"] for line in manifest.read_text().splitlines()]
        yield _beside_parsing(f"`regress` on {_PROGRAMS} generated programs", ["regress", manifest], traces, 2.5)
