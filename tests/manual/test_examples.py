"""Follows each page of the manual from top to bottom, as a reader would, in a copy of the checkout."""

import asyncio
import doctest
import json
import os
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import pytest

from ptoref import Mismatch
from tests.cli.user import build, ptoref
from tests.manual.pages import PAGES, ROOT, blocks_of, text_of
from tests.programs import tload

RUNNABLE = ("sh", "console", "python", "pycon")
SPECS = {"pto-spec.asl": "PTOREF_OFFICIAL_SPEC", "pto-spec-0.58.0.asl": "PTOREF_OFFICIAL_SPEC_0_58_0"}


def write_testbenches():
    """Each testbench plays a core that retires the one instruction of program.elf."""
    Path("p.s").write_text("C.BSTART.STD")
    ptoref("asm p.s -o program.elf --base 0x1000")
    Path("core.sv").write_text("")
    Path("bench.sv").write_text("""module bench;
        logic clk = 0, commit = 1;
        logic [63:0] pc = 'h1000, insn = 'h800, next_pc = 'h1002, wb_valid = 0, wb_rd = 0, wb_data = 0;
        logic [63:0] mem_valid = 0, mem_is_store = 0, mem_addr = 0, mem_size = 0, mem_wdata = 0, mem_rdata = 0;
        initial begin #1 clk = 1; #1 $finish; end
        `include "glue.svh"
    endmodule\n""")
    Path("bench.c").write_text("""#include <ptoref.h>
        #include <stdio.h>
        static int retired;
        #define core_retires() (!retired++)
        #define core_pc() 0x1000
        #define core_insn() 0x800
        #define core_next_pc() 0x1002
        int main(void) {
        #include "glue.c"
        return status;
        }\n""")


# What a page expects its reader to have.
READERS_FILES = {
    "docs/generating.md": lambda: Path("rtl").symlink_to("programs"),  # The expected traces play the RTL's.
    "docs/testbenches.md": write_testbenches,
}


def is_at_hand(need):
    """Other people's files are linked into the current folder."""
    if "." not in need:
        return bool(shutil.which(need) or find_spec(need))
    path = Path(os.environ.get(SPECS.get(need, ""), "") or Path(os.environ.get("PTOREF_REAL", ""), need))
    if path.is_file() and not Path(need).exists():
        Path(need).symlink_to(path)
    return path.is_file()


def shell(script, status=0, typed=""):
    done = subprocess.run(
        ["bash", "-e", "-o", "pipefail", "-c", script],
        input=typed,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert done.returncode == status, f"{script}\n{done.stdout}"
    return done.stdout


def run_script(block):
    run_by_ci = (ROOT / ".ci/run").read_text().splitlines()  # `make test` would start this test again.
    lines = [line for line in block.text.splitlines() if line.partition("#")[0].strip() not in run_by_ci]
    shell("\n".join(lines), int(block.marks.get("status", 0)))


def run_session(block):
    """Where a command shows output, it must give that. `...` stands for any text."""
    examples = re.split(r"(?m)^\$ ", block.text.replace("\\\n", ""))[1:]
    for number, example in enumerate(examples, 1):
        command, _, shown = example.partition("\n")
        typed = "".join(re.findall(r"(?m)^\(ptoref\) (.*\n)", shown))
        shown = re.sub(r"(?m)^\(ptoref\) .*\n", "", shown).replace("...\n", "...")
        output = shell(command, int(block.marks.get("status", 0)) if number == len(examples) else 0, typed)
        pattern = ".*".join(map(re.escape, shown.split("...")))
        assert not shown or re.fullmatch(pattern, output, re.DOTALL), f"{command}\n{output}"


def run_python(block, names):
    if block.language == "python":
        exec(block.text, names)
        return
    session = doctest.DocTestParser().get_doctest(block.text, names, "the page", None, 0)
    failed, attempted = doctest.DocTestRunner().run(session, clear_globs=False)
    assert attempted and not failed
    names.update(session.globs)


def cases():
    for page in PAGES:
        blocks = [block for block in blocks_of(page) if block.language in RUNNABLE]
        if any("slow" not in block.marks for block in blocks):
            yield pytest.param(page, False, id=page)
        if any("slow" in block.marks for block in blocks):
            yield pytest.param(page, True, id=f"{page}-slow", marks=pytest.mark.slow)


@pytest.mark.parametrize(("page", "with_slow_blocks"), list(cases()))
def test_page(page, with_slow_blocks, tmp_path, monkeypatch):
    part = "." if with_slow_blocks else "examples"  # Installing needs the whole checkout.
    built = shutil.ignore_patterns(".*", "__pycache__", "build", "dist")
    shutil.copytree(ROOT / part, tmp_path / part, ignore=built, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    READERS_FILES.get(page, lambda: None)()

    names, lacking = {"__name__": "__main__"}, set()
    for block in blocks_of(page):
        absent = {need for need in block.marks.get("needs", "").split(",") if need and not is_at_hand(need)}
        if "slow" in block.marks and not with_slow_blocks:
            continue
        if absent:
            lacking |= absent
        elif "file" in block.marks:
            Path(block.marks["file"]).write_text(block.text, encoding="utf-8")
        elif block.language == "sh":
            run_script(block)
        elif block.language == "console":
            run_session(block)
        elif block.language in ("python", "pycon"):
            run_python(block, names)
    if lacking:
        pytest.skip(f"a part of the page needs {', '.join(sorted(lacking))}")


def test_the_files_of_the_extension_tutorial_are_those_of_the_example():
    files = [path.read_text() for path in (ROOT / "examples/extension").iterdir() if path.suffix in (".json", ".asl")]
    assert all(text in text_of("docs/extending.md") for text in files)
    assert 0 < "".join(files).count("\n") < 50


def test_the_systemverilog_glue_is_short():
    (glue,) = (block.text for block in blocks_of("docs/testbenches.md") if block.language == "systemverilog")
    assert len(glue.splitlines()) < 20


class Core:
    """Plays a trace on its signals, a record at each edge."""

    def __init__(self, records):
        self.left, self.now, self.clk, self.commit = list(records), None, self, SimpleNamespace(value=1)

    @property
    def halted(self):
        return SimpleNamespace(value=not self.left)

    def __getitem__(self, name):
        return SimpleNamespace(value=self.now[name])

    async def edge(self):
        self.now = self.left.pop(0)


def test_the_cocotb_coroutine(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = "C.BSTART.STD; addi zero, 5, ->a0; sdi a0, [zero, 256]\n" + tload("S8", 1, 1, "zero", "zero", 128)
    build(source, "program.bin")
    ptoref("run program.bin --trace good.jsonl")
    records = list(map(json.loads, Path("good.jsonl").read_text().splitlines()))
    bench = {"RisingEdge": Core.edge, "tiles_written": lambda dut: dut.now.get("tiles", [])}
    exec(blocks_of("docs/lockstep.md")[0].text, bench)
    asyncio.run(bench["watch"](Core(records)))
    records[2]["mem_wdata"] = 6
    with pytest.raises(Mismatch, match="mem_wdata"):
        asyncio.run(bench["watch"](Core(records)))
