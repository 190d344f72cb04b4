"""Signals, closed pipes and small machines, with ptoref as a process of its own."""

import json
import os
import resource
import shlex
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from tests.cli.user import FOREVER, ROOT, build, ptoref

pytestmark = pytest.mark.skipif(not Path("/proc/self/stat").exists(), reason="needs Linux's /proc")


@contextmanager
def started(line, prepare=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL), **streams):
    """Starts ptoref in a process group of its own, as a shell would."""
    command = [sys.executable, "-m", "ptoref", *shlex.split(line)]
    environment = os.environ | {"PYTHONPATH": str(ROOT), "OPENBLAS_NUM_THREADS": "1"}
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE} | streams
    with subprocess.Popen(command, env=environment, process_group=0, preexec_fn=prepare, **streams) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def group_size(process):
    states = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            state, _, group, *_ = path.read_text().rpartition(")")[2].split()
            states.append(int(group) == process.pid and state != "Z")
    return sum(states)


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_no_temporary_file(number):
    build(FOREVER, "p.bin")
    with started("run p.bin --trace t.jsonl") as process:
        wait_until(lambda: list(Path().glob(".ptoref-*")))
        process.send_signal(number)
        assert process.wait() == 128 + number
    assert sorted(path.name for path in Path().iterdir()) == ["p.bin", "p.s"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize("line", ["regress m -j 2", "asl test --spec spec.asl a.asl b.asl -j 2"])
def test_a_signal_leaves_no_worker(line, number):
    build(FOREVER, "p.bin")
    Path("spec.asl").write_text("var n: integer = 0;")
    for name in "ab":
        os.mkfifo(f"{name}.jsonl")  # Nothing writes to it, so its reader waits for ever.
        Path(f"{name}.asl").write_text("func main() => integer begin while n >= 0 do n = n + 1; end; return 0; end;")
    Path("m").write_text("\n".join(json.dumps({"program": "p.bin", "trace": f"{name}.jsonl"}) for name in "ab"))
    with started(line) as process:
        wait_until(lambda: group_size(process) >= 3)
        (os.killpg if number == signal.SIGINT else os.kill)(process.pid, number)
        assert process.wait() == (-number if number == signal.SIGKILL else 128 + number)
        wait_until(lambda: group_size(process) == 0)
        assert number == signal.SIGKILL or b"Traceback" not in process.stderr.read()


def test_ctrl_c_ends_a_debugger_that_reads_a_pipe():
    build(FOREVER, "p.bin")
    with started("step p.bin", stdout=subprocess.PIPE) as process:
        process.stdin.write(b"continue\n")
        process.stdin.flush()
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130


def test_a_closed_pipe_is_no_pass_and_leaves_no_passing_report():
    build("C.BSTART.STD; C.BSTOP", "p.bin")
    ptoref("run p.bin --trace t.jsonl")
    Path("m").write_text('{"program": "p.bin", "trace": "t.jsonl"}')
    ptoref("regress m --junit r.xml")
    Path("t.jsonl").write_text("\n")
    reader, writer = os.pipe()
    os.close(reader)
    with started("regress m --junit r.xml", stdout=writer) as process:
        os.close(writer)
        assert (process.wait(), process.stderr.read()) == (141, b"")
    assert "<failure" in Path("r.xml").read_text()


def test_a_small_run_fits_in_400_mb_of_address_space():
    build("C.BSTART.STD; C.BSTOP", "p.bin")
    with started("run p.bin", lambda: resource.setrlimit(resource.RLIMIT_AS, (400_000 << 10,) * 2)) as process:
        assert process.wait() == 0
