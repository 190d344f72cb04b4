"""The C interface gives the verdicts of `check`, and a status and a message for whatever goes wrong."""

import json
import os
import shutil
import signal
import subprocess
from ctypes import byref
from pathlib import Path

import pytest

from tests.c.library import Commit, Tile, check, commit_of, contents, entry_of, opened, report, try_open
from tests.pes.support import COUNT_TO_200, OWN_NUMBER, WITH_HANDLER, fill, move
from tests.scalar.test_interrupts import COUNT, LOGGER
from tests.trace.samples import DATA, cli, lines_of, machine_for, save_program, trace_of
from tests.trace.test_keep_going import SUM, faulty
from tests.trace.test_late import split


@pytest.fixture(scope="module")
def words(tmp_path_factory):
    return save_program(tmp_path_factory.mktemp("program"))


@pytest.fixture(scope="module")
def records():
    return trace_of(machine_for())


def run(c, model, records):
    return next(filter(None, (check(c, model, record) for record in records)), 0) or c.ptoref_finish(model)


def test_a_step_fills_in_the_record_of_the_trace(c, words, records):
    with opened(c, *words) as model:
        commits = [Commit(pc=1, tile_count=9) for _ in records]
        assert {c.ptoref_step(model, byref(commit)) for commit in commits} == {1}
        expected = [commit_of(record | {"seq": seq}) for seq, record in enumerate(records)]
        assert list(map(contents, commits)) == list(map(contents, expected))
        assert c.ptoref_step(model, byref(commits[0])) == 0 and "ended at" in report(c, model)
        assert c.ptoref_finish(model) == 0


def wrong_tile(records):
    return json.loads(json.dumps(records).replace(DATA[:1].tobytes().hex() + "0000", "ff" * 4 + "0000", 1))


@pytest.mark.parametrize("change", [list, wrong_tile, lambda records: records[:-1], lambda records: records * 2])
def test_the_report_is_that_of_check(c, words, records, tmp_path, change):
    (trace := tmp_path / "t.jsonl").write_text(lines_of(change(records)))
    expected = cli("check", *words, trace)
    with opened(c, *words) as model:
        assert run(c, model, change(records)) == expected.exit_code == c.ptoref_finish(model) == (change is not list)
        assert report(c, model) == expected.output.replace(str(trace), "commit").rstrip()


def test_late_results_and_commits_out_of_order(c, words, records):
    commits, pieces = split(records, size=16)
    for given, status in ((pieces[::-1], 0), (pieces[1:], 1)):
        with opened(c, *words, "--out-of-order") as model:
            assert not any(check(c, model, commit) for commit in reversed(commits))
            for piece in given:
                for tile in piece.get("tiles", ()):
                    part = entry_of(Tile, tile, _keep := [])
                    assert not c.ptoref_late_tile(model, piece["block_tag"], 0, tile["offset"], byref(part), 0)
                for store in piece.get("stores", ()):
                    data = bytes.fromhex(store["data"])
                    assert not c.ptoref_late_store(model, piece["block_tag"], store["addr"], data, len(data))
            assert c.ptoref_finish(model) == status


def test_a_stepping_model_takes_an_interrupt_and_a_write(c, tmp_path):
    text = f"BSTART.SYS\n ssrset s1, EVBASE_ACRn\n{COUNT} C.BSTART.STD\n lbui [zero, 64], ->a2\n"
    words = save_program(tmp_path, f"{text} BSTART DIRECT, end\n BSTOP\n.org 0x2000\n{LOGGER.format(more='')}end:")
    words += ["--reg", "s1=0x2000", "--reg", "a1=3"]
    with opened(c, *words) as core, opened(c, *words) as model:
        commit, written = Commit(), []
        while c.ptoref_step(core, byref(commit)):
            assert c.ptoref_check(model, byref(commit)) == 0
            written.append(commit.mem_rdata)
            if commit.seq == 4:
                assert c.ptoref_interrupt(core, 9, 0) == 0
                assert c.ptoref_agent_write(core, 64, b"M", 1) == c.ptoref_agent_write(model, 64, b"M", 1) == 0
        assert c.ptoref_finish(model) == 0 and "interrupts (1)" in report(c, model) and ord("M") in written


def test_four_pes(c, tmp_path):
    words = [*save_program(tmp_path, f"{OWN_NUMBER}{fill('s0')}{move('zero')} C.BSTOP"), "--pes", 4]
    with opened(c, *words, "--schedule", 5) as core, opened(c, *words) as model:
        commit, pes = Commit(), set()
        while c.ptoref_step(core, byref(commit)):
            assert c.ptoref_check(model, byref(commit)) == 0
            pes.add(commit.pe)
        assert c.ptoref_finish(model) == c.ptoref_finish(core) == 0 and len(pes) == 4


def test_an_interrupt_goes_to_the_pe_of_the_next_commit(c, tmp_path):
    words = [*save_program(tmp_path, f"{OWN_NUMBER}{WITH_HANDLER}{COUNT_TO_200} C.BSTOP"), "--pes", 4, "--schedule", 5]
    words += ["--reg", "s2=0x4000", "--reg", "a3=0x9000"]
    with opened(c, *words) as core, opened(c, *words) as model:
        commit, interrupted = Commit(), []
        while c.ptoref_step(core, byref(commit)):
            if commit.interrupt_valid:
                interrupted.append((commit.seq, commit.pe))
                commit.interrupt_valid = commit.interrupt = 0
                assert c.ptoref_interrupt(model, 9, 0) == 0
            assert c.ptoref_check(model, byref(commit)) == 0
            if commit.seq in range(1500, 3000, 300):
                assert c.ptoref_interrupt(core, 9, 0) == 0
        assert c.ptoref_finish(model) == 0 and "interrupts (5)" in report(c, model), report(c, model)
        assert [seq for seq, _ in interrupted] == [*range(1501, 3000, 300)] and len({pe for _, pe in interrupted}) > 1


def test_a_check_that_keeps_going_still_fails(c, words):
    with opened(c, *words, "--keep-going", "--json") as model:
        assert sum(check(c, model, record) for record in faulty(SUM)) == 2
        assert c.ptoref_finish(model) == 1 and json.loads(report(c, model))["distinct"][0]["count"] == 2


@pytest.mark.parametrize(("more", "cause"), [(["--bse", "0"], "--bse"), (["--unchecked", "x"], "no such kind")])
def test_bad_usage(c, words, more, cause):
    assert not try_open(c, *words, *more) and cause in report(c, None)


def test_calls_without_a_model(c):
    assert not c.ptoref_open(1, None) and "null pointer" in report(c, None)
    assert c.ptoref_check(None, byref(Commit())) == c.ptoref_finish(None) == 2 and c.ptoref_step(None, None) == -1
    c.ptoref_close(None)


def newest_child():
    children = (pid for each in Path("/proc/self/task").glob("*/children") for pid in each.read_text().split())
    return next(int(pid) for pid in children if b"ptoref.cli.testbench" in Path(f"/proc/{pid}/cmdline").read_bytes())


def kill_model(c, model):
    os.kill(pid := newest_child(), signal.SIGKILL)
    os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)
    return c.ptoref_finish(model)


STORE = {"addr": 0, "data": "00"}
BAD_CALLS = {
    "record is a null pointer": lambda c, model: c.ptoref_check(model, None),
    "length is not 0": lambda c, model: check(c, model, {"write_count": 1}),
    "limit of 64 MiB": lambda c, model: check(c, model, {"stores": [STORE | {"length": 1 << 63}]}),
    "outside the bench's memory": lambda c, model: c.ptoref_agent_write(model, 0, 8, 4096),
    "has ended this check": lambda c, model: c.ptoref_finish(model) or check(c, model, {}),
    "has been closed": lambda c, model: (c.ptoref_close(model) and 0) or check(c, model, {}),
    "handler's first commit": lambda c, model: c.ptoref_interrupt(model, 2, 0) or c.ptoref_finish(model),
    "died of signal 9": kill_model,
}


@pytest.mark.parametrize("cause", BAD_CALLS)
def test_a_bad_call_fails_a_check_that_would_have_passed(c, words, records, cause):
    with opened(c, *words) as model:
        assert not any(check(c, model, record) for record in records)
        assert BAD_CALLS[cause](c, model) == c.ptoref_finish(model) == 2 and cause in report(c, model)
        assert [c.ptoref_step(model, byref(Commit())) for _ in range(2)] == [-1, 0]


def test_the_step_limit(c, words):
    with opened(c, *words, "--max-steps", 2) as model:
        assert [c.ptoref_step(model, byref(Commit())) for _ in range(3)] == [1, 1, 0] and c.ptoref_finish(model) == 3


@pytest.mark.parametrize("compiler", ["cc", pytest.param("c++", marks=pytest.mark.slow)])
def test_a_simulator_with_its_own_threads_signals_and_rounding_mode(c, words, tmp_path, compiler):
    options = cli("config", "--cflags", "--libs").output.split()
    source = shutil.copy(Path(__file__).with_name("bench.c"), tmp_path)
    subprocess.run(
        [compiler, "-Wall", "-Werror", source, *options, "-lm", "-pthread", "-o", tmp_path / "b"], check=True
    )
    environment = os.environ | {"PYTHONHOME": str(tmp_path), "PYTHONPATH": str(tmp_path)}
    result = subprocess.run([tmp_path / "b", *map(str, words)], env=environment, capture_output=True, text=True)
    assert result.returncode == 0 and result.stdout.count("PASS") == 2, result.stdout + result.stderr
    assert result.stdout.count((DATA[3:4] * DATA[3:4]).byteswap().tobytes().hex()) == 2
