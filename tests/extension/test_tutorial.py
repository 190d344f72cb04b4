"""docs/extending.md gives what it shows."""

import doctest
import re
import shlex
import shutil

from click.testing import CliRunner

from ptoref.cli import main
from tests.extension.folders import EXAMPLE, ROOT

PAGE = ROOT / "docs" / "extending.md"


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE.read_text().partition("## The manifest")[0], re.DOTALL)


def test_the_files_are_those_of_the_example_and_short():
    shown = [*blocks("json"), *blocks("asl")]
    assert sorted(shown) == sorted(each.read_text() for each in EXAMPLE.iterdir() if each.suffix in (".json", ".asl"))
    assert "".join(shown).count("\n") < 50


def test_the_commands(tmp_path, monkeypatch):
    shutil.copytree(EXAMPLE, tmp_path / "examples" / "extension")
    monkeypatch.chdir(tmp_path)
    sessions = re.findall(r"^\$ ptoref (.*)\n([^$]*)", "".join(blocks("console")), re.MULTILINE)
    assert sessions
    for command, output in sessions:
        result = CliRunner().invoke(main, shlex.split(command))
        assert (result.exit_code, result.output) == (0, output)


def test_the_python(monkeypatch):
    monkeypatch.chdir(ROOT)
    failed, attempted = doctest.testfile(str(PAGE), module_relative=False, encoding="utf-8")
    assert attempted and not failed
