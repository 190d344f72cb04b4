"""Two cocotb tests of the core, on each program that the environment variable PROGRAMS has on a line."""

import json
import os
import socket
import struct
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import FallingEdge

import ptoref

Record = dict[str, Any]

TYPES = {1: ("FP32", 4), 7: ("E4M3", 1), 25: ("U32", 4)}
U32 = 25
CHECKED = ["flags", "writes", "tiles", "stores"]  # what the lockstep test compares, beyond the protocol's own fields
TIMEOUT = 120  # seconds, for ptoref to start or to send a message


async def start(dut: Any, memory: bytes, end_pc: int) -> None:
    dut.reset.value, dut.end_pc.value = 1, end_pc
    for address, byte in enumerate(memory):
        dut.ram[address].value = byte
    for _ in range(2):
        await FallingEdge(dut.clk)
    dut.reset.value = 0


async def next_commit(dut: Any) -> Record | None:
    """Runs the core up to its next instruction's end, and gives that as a trace record. None if it has halted."""
    elements: list[list[int]] = [[], []]
    stores: list[Record] = []
    while not dut.halted.value:
        if dut.tile_valid.value:
            for n in range(int(dut.tile_results.value)):
                elements[n].append(int(dut[f"tile_element{n}"].value))
            if dut.mem_is_store.value:
                data = int(dut.mem_wdata.value).to_bytes(8, "little")[: int(dut.mem_size.value)]
                stores.append({"addr": int(dut.mem_addr.value), "data": data.hex()})
        record = record_of(dut, elements, stores) if dut.commit.value else None
        await FallingEdge(dut.clk)
        if record:
            return record
    return None


def record_of(dut: Any, elements: list[list[int]], stores: list[Record]) -> Record:
    def read(*names: str) -> Record:
        return {name: int(dut[name].value) for name in names}

    record = read("pc", "insn", "len", "next_pc", "flags", "wb_valid", "mem_valid") | {"trap_valid": 0}
    record["wb_valid"] |= int(dut.queue_valid.value)
    if record["wb_valid"]:
        record |= read("wb_rd", "wb_data")
    if record["mem_valid"]:
        record |= read("mem_is_store", "mem_addr", "mem_size", "mem_wdata" if dut.mem_is_store.value else "mem_rdata")
    if dut.tile_valid.value:
        dtypes = int(dut.tile_dtype.value), U32
        record["tiles"] = [tile_of(dut, dtype, each) for dtype, each in zip(dtypes, elements, strict=True) if each]
        record["stores"] = stores
    return record


def tile_of(dut: Any, dtype: int, elements: list[int]) -> Record:
    name, size = TYPES[dtype]
    data = b"".join(element.to_bytes(size, "little") for element in elements)
    return {"dtype": name, "rows": int(dut.tile_rows.value), "columns": int(dut.tile_columns.value), "data": data.hex()}


def programs() -> list[Path]:
    return [Path(line) for line in os.environ["PROGRAMS"].splitlines()]


@cocotb.test()
async def scoreboard(dut: Any) -> None:
    """The reference runs in this process, and raises at the first commit that differs."""
    Clock(dut.clk, 10, "ns").start()
    for program in programs():
        await start(dut, program.read_bytes(), program.stat().st_size)
        with ptoref.Scoreboard(program) as board:
            while record := await next_commit(dut):
                board.commit(record)
        cocotb.log.info("%s matches", program.name)


@cocotb.test()
async def lockstep(dut: Any) -> None:
    """The reference is another process, `ptoref cosim`. This side listens, and does the comparing."""
    Clock(dut.clk, 10, "ns").start()
    for program in programs():
        with TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as listener:
            listener.bind(path := f"{folder}/lockstep.sock")
            listener.listen()
            listener.settimeout(TIMEOUT)
            size = program.stat().st_size
            command = [sys.executable, "-m", "ptoref", "cosim", program, "--socket", path, f"--snapshot-range=0:{size}"]
            with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as reference:
                connection, _ = listener.accept()
                connection.settimeout(TIMEOUT)
                with connection, connection.makefile("rw") as link:
                    await follow(dut, link, size)
                report, _ = reference.communicate()
            assert reference.returncode == 0, report
        cocotb.log.info("%s matches", program.name)


async def follow(dut: Any, link: IO[str], end_pc: int) -> None:
    await start(dut, snapshot(Path(json.loads(link.readline())["snapshot_path"])), end_pc)
    while line := link.readline():
        expected = json.loads(line)
        if expected["type"] == "end":
            reply = {"status": "mismatch", "field": "extra_dut_commits"} if await next_commit(dut) else {"status": "ok"}
        else:
            reply = verdict(expected, await next_commit(dut)) | {"seq": expected["seq"], "checked": CHECKED}
        print(json.dumps(reply), file=link, flush=True)
        if reply["status"] != "ok" or expected["type"] == "end":
            return


def snapshot(path: Path) -> bytes:
    """Its one range, which starts at 0."""
    content = path.read_bytes()
    _, size, offset = struct.unpack_from("<QQQ", content, 16)
    return content[offset : offset + size]


def verdict(expected: Record, actual: Record | None) -> Record:
    if actual is None:
        return {"status": "mismatch", "field": "dut_no_commit"}
    expected, actual = (record | {"stores": bytes_stored(record)} for record in (expected, actual))
    for field in (*actual, "writes", "tiles"):
        if expected.get(field) != actual.get(field):
            return {"status": "mismatch", "field": field, "qemu": expected.get(field), "dut": actual.get(field)}
    return {"status": "ok"}


def bytes_stored(record: Record) -> dict[int, int]:
    """The two sides may cut a tile's stores into different runs."""
    runs = record.get("stores", [])
    return {run["addr"] + n: byte for run in runs for n, byte in enumerate(bytes.fromhex(run["data"]))}
