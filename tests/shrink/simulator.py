"""A stand-in for RTL: it prints ptoref's trace of a program, with one mistake in it."""

import json
import sys
from pathlib import Path


def spoil(record, mistake):
    """`xor` loses bit 0, or a branch of 4 KB or more goes nowhere."""
    if mistake == "xor" and record["insn"] & 0x707F == 0x4005 and record["len"] == 4:
        record["wb_data"] &= ~1
    if mistake == "far" and record["next_pc"] + 4096 <= record["pc"]:
        record["next_pc"] = record["pc"]
    return record


def main(program, trace, mistake):
    import ptoref

    machine = ptoref.Machine(backend="python")
    machine.load(program)
    ptoref.write_trace(machine, trace)
    records = [spoil(json.loads(line), mistake) for line in Path(trace).read_text().splitlines()]
    Path(trace).write_text("".join(json.dumps(record) + "\n" for record in records))


if __name__ == "__main__":
    main(*sys.argv[1:])
