"""Checks the example core against ptoref on random programs: by trace, through DPI or cocotb, or in lockstep."""

import argparse
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import ptoref
from ptoref.gen import Options, Program, generate
from ptoref.trace.report import Report

HERE = Path(__file__).resolve().parent
SOURCES = [HERE / f"{name}.sv" for name in ("core", "tile_unit", "converter", "sorter")]

# What the core can run, beside the few instructions that every generated program has.
OPTIONS = Options(
    only=("TLOAD TSTORE TCVT TSORT", "ADD SUB AND OR XOR ADDI SUBI HL.LDI HL.SDI", "SETC.LT SETC.LTU BSTART.DIRECT"),
    types=("FP32", "E4M3"),
    layouts=("NORM",),
    length=6,
    max_elements=64,
    max_bytes=16384,
)
BUGS = (
    "unstable_sort",
    "signed_zeros",
    "wrong_tie",
    "missed_saturation",
    "lost_underflow",
    "dense_load",
    "wide_store",
    "lost_sign",
)
VARIANT_BUGS = ("lost_tile", "masked_interrupt", "wrong_return")
SYSTEM_CODE = 0x4010  # where the variant starts, above any program


def save_programs(folder: Path, count: int, seed: int = 1) -> list[Program]:
    programs = [generate(seed, OPTIONS, index) for index in range(count)]
    for program in programs:
        program.save(folder)
    return programs


def by_trace(folder: Path, programs: list[Program], bug: str) -> Iterator[Report]:
    """The testbench is plain SystemVerilog, and prints a trace."""
    simulation = folder / f"{bug}.vvp"
    options = ["-g2012", "-I", HERE, "-s", "trace_bench", f'-Ptrace_bench.BUG="{bug}"', "-o", simulation]
    subprocess.run(["iverilog", *options, HERE / "trace_bench.sv", *SOURCES], check=True)
    for program in programs:
        trace = folder / f"{program.name}.{bug}.jsonl"
        with trace.open("w") as file:
            arguments = [f"+image={program.name}.memh", f"+bytes={len(program.code)}"]
            subprocess.run(["vvp", "-n", simulation.name, *arguments], cwd=folder, stdout=file, check=True)
        yield ptoref.check_trace(program.machine(), trace)


def by_dpi(folder: Path, programs: list[Program], bug: str, is_variant: bool = False) -> Iterator[tuple[bool, str]]:
    """Under Verilator, the testbench calls ptoref itself. Gives whether each program passed, and the report."""
    bench = "variant_bench" if is_variant else "dpi_bench"
    config = subprocess.check_output([sys.executable, "-m", "ptoref", "config", "--sv", "--libs"], text=True).split()
    options = ["--binary", "-Wno-lint", "-MAKEFLAGS", "OPT_FAST=-O0 OPT_GLOBAL=-O0", "--Mdir", folder / bench]
    options += ["--top-module", bench, f'-GBUG="{bug}"', f"-I{HERE}", *["-DVARIANT"] * is_variant]
    subprocess.run(["verilator", *options, *config, HERE / f"{bench}.sv"], stdout=subprocess.DEVNULL, check=True)
    for program in programs:
        image = f"{program.name}.memh"
        if is_variant:
            image = f"{program.name}.variant.memh"
            system = ptoref.assemble((HERE / "system.s").read_text(), base=SYSTEM_CODE)
            (folder / image).write_text((program.code.ljust(SYSTEM_CODE, b"\0") + system).hex("\n") + "\n")
        command = [folder / bench / f"V{bench}", f"+image={image}", f"+bytes={len(program.code)}"]
        result = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, text=True)
        yield result.returncode == 0, result.stdout


def by_cocotb(folder: Path, programs: list[Program], bug: str, test: str) -> tuple[bool, str]:
    """Runs one test of cocotb_bench.py. Gives whether it passed, and its log."""
    from cocotb_tools.check_results import get_results
    from cocotb_tools.runner import get_runner

    runner, build = get_runner("icarus"), folder / f"{test}.{bug}"
    log, results = build / "log.txt", build / "results.xml"
    runner.build(
        sources=SOURCES, hdl_toplevel="core", parameters={"BUG": f'"{bug}"'}, build_dir=build, timescale=("1ns", "1ns")
    )
    paths = "\n".join(str(folder / f"{program.name}.bin") for program in programs)
    runner.test(
        "cocotb_bench", "core", testcase=test, extra_env={"PROGRAMS": paths}, log_file=log, results_xml=str(results)
    )
    return get_results(results) == (1, 0), log.read_text()


def check(folder: Path, method: str, bug: str, count: int, seed: int) -> bool:
    programs = save_programs(folder, count, seed)
    if method in ("scoreboard", "lockstep"):
        passed, log = by_cocotb(folder, programs, bug, method)
        print(log)
        return passed
    if method == "trace":
        outcomes = ((report.passed, str(report)) for report in by_trace(folder, programs, bug))
    else:
        outcomes = by_dpi(folder, programs, bug, is_variant=method == "variant")
    for passed, report in outcomes:
        if not passed:
            print(report)
            return False
    print(f"all {count} programs match")
    return True


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("method", choices=("trace", "dpi", "variant", "scoreboard", "lockstep"))
    parser.add_argument("--bug", choices=("none", *BUGS, *VARIANT_BUGS), default="none")
    parser.add_argument("--count", type=int, default=200, help="how many programs (200)")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the programs, traces and logs here")
    given = parser.parse_args()
    if given.count < 1:
        parser.error("--count must be at least 1")
    if given.bug in VARIANT_BUGS and given.method != "variant":
        parser.error(f"only the variant has the bug {given.bug}")
    with TemporaryDirectory() as temporary:
        folder = (given.keep or Path(temporary)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        sys.exit(0 if check(folder, given.method, given.bug, given.count, given.seed) else 1)


if __name__ == "__main__":
    main()
