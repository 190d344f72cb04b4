"""Reads a row of LinxCore's text view of a trace, dut_trace.txt."""

import re

from ptoref.errors import InputError
from ptoref.trace.commit import Record

ROW_START = re.compile(r"\bseq=\w+ \| ")
_REGISTER = re.compile(r"r(\w+)=(\w+)")
_ACCESS = re.compile(r"(LD|ST)(\w+)@(\w+)=>?(\w+)")
_TRAP = re.compile(r"cause=(\w+) arg0=(\w+)")


def read_row(text: str, where: str) -> Record:
    """A row looks like `seq=00000001 | pc=0x122da | ... | wb=r2=0x7fefff0 | mem=- | asm=...`."""
    columns = dict(column.partition("=")[::2] for column in text.split(" | "))
    if missing := [key for key in ("pc", "insn", "len", "next", "wb", "mem", "trap") if not columns.get(key)]:
        raise InputError(f"{where}: the row is cut short: it has no {missing[0]}")
    if len(columns) <= text.count(" | "):
        raise InputError(f"{where}: the row has a column twice; have two rows run together?")

    def parts(key: str, shape: re.Pattern[str]) -> tuple[str, ...]:
        if match := shape.fullmatch(columns[key]):
            return match.groups()
        raise InputError(f"{where}: cannot read {key}={columns[key][:60]!r}")

    record: Record = {key: columns[key] for key in ("pc", "insn", "len")} | {"next_pc": columns["next"]}
    for key in ("wb", "dst", "src0", "src1", "mem", "trap"):
        record[f"{key}_valid"] = columns.get(key, "-") != "-"
    for key, register in (("wb", "wb_rd"), ("dst", "dst_reg"), ("src0", "src0_reg"), ("src1", "src1_reg")):
        record[register], record[f"{key}_data"] = parts(key, _REGISTER) if record[f"{key}_valid"] else "00"
    if record["mem_valid"]:
        kind, record["mem_size"], record["mem_addr"], data = parts("mem", _ACCESS)
        record |= {"mem_is_store": kind == "ST", "mem_wdata": data, "mem_rdata": data}
    if record["trap_valid"]:
        record["trap_cause"], record["traparg0"] = parts("trap", _TRAP)
    return record
