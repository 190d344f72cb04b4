"""Using the command line as a user does, in the current folder."""

import json
import os
import re
import select
import shlex
import signal
import subprocess
import sys
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pytest
from click.testing import CliRunner

from ptoref.cli import main

ROOT = Path(__file__).resolve().parents[2]
FOREVER = "spin: C.BSTART DIRECT, spin; addi a0, 1, ->a0; C.BSTOP"


def ptoref(line, status=0, stdin=None):
    result = CliRunner().invoke(main, shlex.split(line), input=stdin, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def build(source, name="p.elf"):
    """Assembles `source`, which stays in p.s, into the file `name`."""
    Path("p.s").write_text(source)
    ptoref(f"asm p.s -o {name} --base {0x10000 if name.endswith('.elf') else 0}")


def facts(arguments, status=0):
    """What `ptoref run --json` reports."""
    return json.loads(ptoref(f"run {arguments} --json", status).stdout)


def refusal(line):
    """The one message with which a command is turned down."""
    result = ptoref(line, status=2)
    assert result.stdout == ""
    return result.stderr


class Terminal:
    def __init__(self, process, keyboard):
        self.process, self._keyboard, self._unread = process, keyboard, ""

    def type(self, text):
        os.write(self._keyboard, text.encode())

    def expect(self, pattern):
        while not (match := re.search(pattern, self._unread)):
            assert select.select([self._keyboard], [], [], 120)[0], f"no {pattern!r} in {self._unread!r}"
            self._unread += os.read(self._keyboard, 65536).decode(errors="replace")
        self._unread = self._unread[match.end() :]
        return match


@contextmanager
def on_terminal(line):
    """Starts ptoref as a process of its own, on a pseudo-terminal."""
    keyboard, screen = pytest.importorskip("pty").openpty()
    settings = {
        "PYTHONPATH": str(ROOT),
        "TERM": "xterm",
        "XDG_CONFIG_HOME": str(Path.cwd()),
        "PROMPT_TOOLKIT_NO_CPR": "1",
    }
    command = [sys.executable, "-m", "ptoref", *shlex.split(line)]
    # A job in the background ignores Ctrl-C, and its children would too.
    heed_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    streams = {"stdin": screen, "stdout": screen, "stderr": screen}
    with subprocess.Popen(command, **streams, env=os.environ | settings, preexec_fn=heed_ctrl_c) as process:
        os.close(screen)
        try:
            yield Terminal(process, keyboard)
        finally:
            process.kill()
            os.close(keyboard)
