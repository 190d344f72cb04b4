"""Compiled C programs as whole processes, beside the same C on Spike and on QEMU, where those are installed.

The peers run RV64IM. The PTO assembly in c/ is a translation of that code, so all run much the same instructions.
"""

import random
import shutil
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory

from tools.benchmark.commands import PTOREF, call
from tools.benchmark.timing import Row, best_times

FOLDER = Path(__file__).parent / "c"
TURNS = 1000  # of each program's main loop, which takes 1 to 2 million instructions a turn

_COMPILER = "riscv64-unknown-elf-gcc"
_FLAGS = [
    *("-O2", "-march=rv64im", "-mabi=lp64", "-mstrict-align", "-mcmodel=medany", "-Wl,--no-relax"),
    *("-ffreestanding", "-fno-tree-loop-distribute-patterns", "-nostdlib"),
    *(f"-ffixed-{register}" for register in ("s9", "s10", "s11", "t4", "t5", "t6")),  # PTO has 24 registers.
]
_PEERS = {
    "Spike": (["spike", "--isa=rv64im"], ["-DSPIKE", "-Wl,-Ttext-segment=0x80000000"]),
    "QEMU": (["qemu-riscv64"], []),
}
_TARGETS = {("mean", "Spike"): 0.5, ("each", "Spike"): 1}


def assemble(name: str, output: Path) -> None:
    """Assembles one of the programs at a random address, so that no cache can hold its compiled code."""
    call(*PTOREF, "asm", FOLDER / f"{name}.s", "-o", output, "--base", str(4096 * random.randrange(16, 4096)))


def _on_host(source: Path, scratch: Path) -> int:
    flags = ("-O2", "-funsigned-char", "-fwrapv", f"-DTURNS={TURNS}")
    call("gcc", *flags, source, FOLDER / "peers" / "main.c", "-o", scratch / "host")
    return int(subprocess.check_output([scratch / "host"]))


def _times(source: Path, peers: list[str], scratch: Path) -> list[float]:
    """The time of ptoref on one program, and then that of each peer."""
    program, result = scratch / "p.elf", scratch / "result.bin"
    assemble(source.stem, program)
    contenders = [partial(call, *PTOREF, "run", program, "--reg", f"a0={TURNS}", "--dump", f"result:8={result}")]
    for peer in peers:
        command, flags = _PEERS[peer]
        call(_COMPILER, *_FLAGS, *flags, f"-DTURNS={TURNS}", FOLDER / "peers" / "start.S", source, "-o", scratch / peer)
        contenders.append(partial(call, *command, scratch / peer))
    times = best_times(*contenders, rounds=2)
    if int.from_bytes(result.read_bytes(), "little") != _on_host(source, scratch):
        raise SystemExit(f"{source.name}: the result differs from the host's")
    return times


def rows() -> Iterator[Row]:
    peers = [name for name, (command, _) in _PEERS.items() if shutil.which(command[0]) and shutil.which(_COMPILER)]
    if not peers:
        print(f"The compiled programs are left out: they need {_COMPILER}, and spike or qemu-riscv64", file=sys.stderr)
        return
    call(*PTOREF, "precompile")
    with TemporaryDirectory() as folder:
        times = {source.name: _times(source, peers, Path(folder)) for source in sorted(FOLDER.glob("*.c"))}
    means = [geometric_mean(column) for column in zip(*times.values(), strict=True)]
    for column, peer in enumerate(peers, 1):
        for name, row in times.items() if peer == "Spike" else ():
            yield Row(f"`{name}`, whole process", peer, row[0], row[column], _TARGETS["each", peer])
        work = f"Geometric mean of the {len(times)} C programs"
        yield Row(work, peer, means[0], means[column], _TARGETS.get(("mean", peer)))
