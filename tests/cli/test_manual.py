"""The examples of the README and of the manual give what they show."""

import doctest
import re
import shutil
from pathlib import Path

import numpy as np

from tests.cli.user import ROOT, ptoref


def block(page, language):
    return re.search(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)[1]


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
