"""In a long run, the model makes the next forecast and checks the last one while the bench goes on."""

import json
import mmap
from contextlib import contextmanager
from ctypes import byref
from pathlib import Path

import pytest

from ptoref.c import wire
from tests.c.library import Commit, opened, report
from tests.c.test_interface import newest_child
from tests.trace.samples import machine_for, save_program

TURNS = 12_000
STEPS = 3 + 6 * TURNS  # enough for several batches of the largest size
LOOP = f"""
        C.BSTART.STD
        lui 33, ->a2
        hl.liu {TURNS}, ->a3
again:  C.BSTART COND, again
        addi a7, 1, ->a7
        sdi a7, [a2, 0]
        lbui [a2, 16], ->a1
        setc.ne a7, a3
        C.BSTOP
"""
LATE_LOAD = 3 + 6 * 7_500 + 3  # the seq of a load


@pytest.fixture(scope="module")
def words(tmp_path_factory):
    machine_for(LOOP, backend="auto", specialise="routines").run()  # The model loads that code from the cache.
    return [*save_program(tmp_path_factory.mktemp("program"), LOOP)[:-2], "--json"]


@contextmanager
def pair(c, words, *options):
    """A model, and the commits of another that plays the RTL."""

    def commits():
        while c.ptoref_step(core, byref(commit := Commit())) == 1:
            yield commit

    with opened(c, *words) as core, opened(c, *words, *options) as model:
        yield model, commits()


def first_failure(c, model, commits, act=lambda commit: None, at=None):
    """The seq of the first call that fails, the final status, and the report. `act` comes before commit `at`."""
    for seq, commit in enumerate(commits):
        assert commit.seq == seq
        if seq == at:
            act(commit)
        if c.ptoref_check(model, byref(commit)):
            return seq, c.ptoref_finish(model), json.loads(report(c, model))
    return None, c.ptoref_finish(model), json.loads(report(c, model))


def test_each_commit_is_counted_once(c, words):
    with pair(c, words) as (model, commits):
        failed, status, found = first_failure(c, model, commits)
    assert (failed, status, found["records"]) == (None, 0, STEPS)
    assert found["compared"] == {"instructions": STEPS, "register writes": 2 + 2 * TURNS, "memory accesses": 2 * TURNS}


def test_a_difference_fails_its_own_call_and_shows_what_led_to_it(c, words):
    with pair(c, words) as (model, commits):
        failed, status, found = first_failure(c, model, commits, lambda each: setattr(each, "wb_data", 1), LATE_LOAD)
    assert (failed, status, found["difference"]["line"]) == (LATE_LOAD, 1, LATE_LOAD + 1)
    assert [each["step"] for each in found["difference"]["before"]] == [*range(LATE_LOAD - 5, LATE_LOAD + 1)]


@pytest.mark.parametrize("is_seen", [False, True])
def test_another_agents_write_ends_both_forecasts(c, words, is_seen):
    def write(commit):
        assert c.ptoref_agent_write(model, 0x21010, b"M", 1) == 0

    def seeing_write(commits):
        for commit in commits:
            if is_seen and commit.seq >= LATE_LOAD and commit.mem_addr == 0x21010:
                commit.wb_data = commit.mem_rdata = ord("M")
            yield commit

    with pair(c, words) as (model, commits):
        failed, status, found = first_failure(c, model, seeing_write(commits), write, LATE_LOAD)
    assert (failed, status, found["records"]) == ((None, 0, STEPS) if is_seen else (LATE_LOAD, 1, LATE_LOAD + 1))


def test_the_step_limit_holds_in_a_batch_that_was_made_ahead(c, words):
    with pair(c, words, "--max-steps", LATE_LOAD) as (model, commits):
        assert first_failure(c, model, commits)[:2] == (LATE_LOAD, 3)


def test_a_record_that_the_shim_has_passed_wrongly_still_fails_the_check(c, words):
    def spoil_answered_records(commit):
        with Path(f"/proc/{process}/fd/{wire.MEMORY_DESCRIPTOR}").open("r+b") as file:
            shared = mmap.mmap(file.fileno(), wire.SHARED_BYTES)
        for start in range(wire.BUFFER_BYTES, wire.SHARED_BYTES, 2 * wire.BUFFER_BYTES):
            shared[start] ^= 2  # the pc of the first record

    with opened(c, *words) as model:
        process = newest_child()
        with pair(c, words) as (_, commits):
            failed, status, found = first_failure(c, model, commits, spoil_answered_records, LATE_LOAD)
    assert failed > LATE_LOAD and status == 1 and found["difference"]["field"] == "pc"
