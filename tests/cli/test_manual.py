"""The examples of the README and of the manual give what they show."""

import asyncio
import doctest
import json
import re
import shutil
import subprocess
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from ptoref import Mismatch
from tests.cli.user import ROOT, build, ptoref
from tests.programs import tload


def block(page, language, number=0):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)[number]


def test_the_command_line():
    Path("sum.s").write_text(block("running.md", "asm"))
    for example in block("running.md", "console").split("$ ptoref ")[1:]:
        line, _, shown = example.partition("\n")
        assert ptoref(line).stdout == shown
    assert np.load("total.npy").view("<u8").tolist() == [42]


def test_the_python_session():
    session = doctest.DocTestParser().get_doctest(block("running.md", "pycon"), {}, "running.md", None, 0)
    failed, attempted = doctest.DocTestRunner().run(session)
    assert attempted and not failed


def test_the_debugger_session():
    shutil.copytree(ROOT / "examples" / "factorial", "examples/factorial")
    assemble, step, *lines = block("debugging.md", "").splitlines()
    ptoref(assemble.removeprefix("$ ptoref"))
    typed = [line.removeprefix("(ptoref)") for line in lines if line.startswith("(ptoref)")]
    shown = [line for line in lines if not line.startswith("(ptoref)")]
    assert ptoref(step.removeprefix("$ ptoref"), stdin="\n".join(typed)).stdout.splitlines() == shown


def test_the_readme():
    shutil.copytree(ROOT / "examples" / "factorial", "examples/factorial")
    for example in block("../README.md", "console").split("$ ptoref ")[1:]:
        line, _, shown = example.partition("\n")
        assert ptoref(line).stdout.startswith(shown.removesuffix("...\n"))
    session = doctest.DocTestParser().get_doctest(block("../README.md", "pycon"), {}, "README.md", None, 0)
    failed, attempted = doctest.DocTestRunner().run(session)
    assert attempted and not failed


def test_every_link_of_the_manual_leads_to_a_file():
    pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*/*.md")]
    links = [(page, link) for page in pages for link in re.findall(r"\]\(([\w./-]+)[#)]", page.read_text())]
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []


def test_generating_from_python(capsys):
    exec(block("generating.md", "python"), {})
    assert sorted(path.suffix for path in Path("programs").iterdir()) == [".bin", ".memh", ".s"]
    assert "BSTART" in capsys.readouterr().out


def test_generating_and_checking_them_all():
    Path("rtl").symlink_to("programs")  # The expected traces stand in for the RTL's.
    for line in block("generating.md", "sh").splitlines():
        ptoref(line.removeprefix("ptoref") + " --count 8 --length 1" * line.startswith("ptoref gen"))
    script, _, regress = block("generating.md", "sh", 1).partition("ptoref")
    subprocess.run(["sh", "-c", script], check=True)
    assert ptoref(regress).stdout.endswith("8 passed, 0 failed\n")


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


def test_the_scoreboard():
    build(
        "C.BSTART.STD; addi zero, 5, ->a0; sdi a0, [zero, 256]\n" + tload("S8", 1, 1, "zero", "zero", 128),
        "program.bin",
    )
    ptoref("run program.bin --trace good.jsonl")
    records = list(map(json.loads, Path("good.jsonl").read_text().splitlines()))
    bench = {"RisingEdge": Core.edge, "tiles_written": lambda dut: dut.now.get("tiles", [])}
    exec(block("checking.md", "python"), bench)
    asyncio.run(bench["watch"](Core(records)))
    records[2]["mem_wdata"] = 6
    with pytest.raises(Mismatch, match="mem_wdata"):
        asyncio.run(bench["watch"](Core(records)))
