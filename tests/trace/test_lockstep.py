"""`cosim` against a stand-in for the RTL's runner."""

import json
import struct
from functools import partial
from pathlib import Path

import pytest

from ptoref.trace.link import Link
from tests.pes.support import OWN_NUMBER, fill, move
from tests.trace.runner import HANG_UP, REQUIRED, SILENCE, STALL, agree, lockstep
from tests.trace.samples import BASE, DATA, cli, machine_for, save_program, trace_of


def read_snapshot(path):
    data = Path(path).read_bytes()
    assert data[:12] == b"LXCOSIM1\1\0\0\0"
    table = (struct.unpack_from("<3Q", data, 16 + 24 * n) for n in range(int.from_bytes(data[12:16], "little")))
    return {base: data[offset : offset + size] for base, size, offset in table}


def test_a_whole_run(folder):
    result, (start, *commits, end) = lockstep(folder, agree, "--reg", "sp=0x7000", "--unchecked", "copy-loads")
    assert result.exit_code == 0, result.output
    assert (start["trigger_pc"], start["boot_pc"], start["boot_sp"]) == (BASE, BASE, 0x7000)
    assert end == {"type": "end", "reason": "terminate_pc"}
    assert [each["seq"] for each in commits] == list(range(len(commits)))
    assert all(each.keys() >= REQUIRED for each in commits)
    memory = read_snapshot(start["snapshot_path"])
    assert memory[BASE].startswith((folder / "p.bin").read_bytes()) and memory[0x20000].startswith(DATA.tobytes())

    def of_commands(rows):
        names = sorted(REQUIRED - {"seq"})
        return [[row[name] for name in names] for row in rows if row["insn"] & 0x7F in (0x31, 0x41)]

    assert len(of_commands(commits)) == 18  # MSET and MCOPY in five pieces each, and two frames of three registers
    assert of_commands(commits) == of_commands(trace_of(machine_for(gpr={"sp": 0x7000}), "qemu"))
    assert [each["tiles"][0]["data"] for each in commits if each.get("tiles")][1] == (DATA * DATA).tobytes().hex()


def test_a_window_of_the_run(folder):
    text = "C.BSTART.STD\n lui 32, ->a0\n sdi a0, [a0, 0]\n C.BSTART.STD\n addi a0, 1, ->a1\n addi a0, 2, ->a1"
    window = "--trigger-pc", BASE + 10, "--terminate-pc", BASE + 12, "--snapshot-range", "0x20000:4"
    result, (start, *commits, end) = lockstep(folder, agree, *window, text=text)
    assert (result.exit_code, end["reason"], start["terminate_pc"]) == (0, "terminate_pc", BASE + 12)
    assert [each["pc"] for each in commits] == [BASE + 10, BASE + 12]
    assert read_snapshot(start["snapshot_path"]) == {0x20000: b"\0\0\2\0"}
    assert "all 2 instructions match" in result.output
    refused, _ = lockstep(folder, lambda _: MISMATCH, *window, text=text)
    assert "a0 did not start at zero" in refused.output


def time_out_only_after(monkeypatch, is_last):
    """Gives a short `--timeout` that holds only from this message on, since a busy machine may delay any reply."""

    class PatientLink(Link):
        def __init__(self, path, timeout):
            super().__init__(path, 60)
            self.stated_timeout = timeout

        def send(self, message):
            super().send(message)
            if is_last(message):
                self._timeout = self.stated_timeout

    monkeypatch.setattr("ptoref.trace.lockstep.Link", PatientLink)
    return "--timeout", 0.1


MISMATCH = {"seq": 3, "status": "mismatch", "field": "wb_data", "qemu": 16, "dut": 17}
AT_THE_FOURTH_COMMIT = {
    "wb_data differs at step 4": MISMATCH,
    "disconnected, after it had accepted 3 commits": HANG_UP,
    "went silent": SILENCE,
    "no reply": b'{"seq":3,',
    "answered commit 3": {"seq": 2, "status": "ok"},
    '"status":"maybe"': {"seq": 3, "status": "maybe"},
    "no JSON object": b"ok\n",
}


@pytest.mark.parametrize("message", AT_THE_FOURTH_COMMIT)
def test_a_runner_that_objects_or_fails(folder, monkeypatch, message):
    reply = AT_THE_FOURTH_COMMIT[message]
    is_silent = message in ("went silent", "no reply")
    timeout = time_out_only_after(monkeypatch, lambda each: is_silent and each.get("seq") == 3)
    result, _ = lockstep(folder, lambda each: reply if each.get("seq") == 3 else agree(each), *timeout)
    assert result.exit_code == 1
    assert message in result.output and "addi zero, 16, ->a3" in result.output


PLAIN = "C.BSTART.STD\n lui 32, ->a0\n subi zero, 3, ->t\n sbi t#1, [a0, 0]\n lbi [a0, 0], ->a1\n lbui [a0, 0], ->a2"


def test_what_the_runner_does_not_compare_must_be_waived(folder):
    as_linxcore = partial(agree, checked=[])
    missing = json.loads(lockstep(folder, as_linxcore, "--json")[0].output)["missing"]
    assert missing == {"writes": 2, "accesses": 3, "copy-loads": 6, "flags": 1, "tiles": 2, "stores": 1}
    assert lockstep(folder, as_linxcore, "--unchecked", ",".join(missing))[0].exit_code == 0


def test_commits_are_as_linxcore_gives_them(folder):
    minus_three = 2**64 - 3
    result, (*_, queue, store, signed, unsigned, _) = lockstep(folder, partial(agree, checked=[]), text=PLAIN)
    assert result.exit_code == 0 and (queue["wb_valid"], queue["wb_rd"], queue["wb_data"]) == (1, 31, minus_three)
    assert (store["mem_wdata"], signed["mem_rdata"], unsigned["mem_rdata"]) == (minus_three, minus_three, 0xFD)
    result, (_, _, _, queue, *_) = lockstep(folder, agree, "--unchecked", "queues", text=PLAIN)
    assert result.exit_code == 0 and not queue["wb_valid"]


def test_a_snapshot_path_goes_as_its_bytes(folder):
    lines = []
    lockstep(folder, agree, "--snapshot", folder / "快照é", text=PLAIN, on_line=lines.append)
    assert "/快照é".encode() in lines[0] and (folder / "快照é").exists()


@pytest.mark.parametrize(
    ("more", "options", "status", "message"),
    [
        ("lwi [a0, 0], ->a1", ["--terminate-pc", 2], 1, "without reaching --terminate-pc 0x2"),
        ("lwi [a1, 0], ->a1", [], 1, "dies of the fault DataAlignment"),
        ("lwi [a1, 0], ->a1", ["--expect-fault", "DataAlignment"], 0, "ended in the fault DataAlignment"),
        ("BSTART.TLOAD U8", [], 1, "TLOAD did not run"),
        ("hl.liu 0x5555, ->a0; lui 0x10009, ->a1; swi a0, [a1, 0]", ["--devices"], 0, "exited with status 0"),
        ("hl.liu 0x3333, ->a0; lui 0x10009, ->a1; swi a0, [a1, 0]", ["--devices"], 1, "exited with status 1"),
    ],
)
def test_how_the_program_ends(folder, more, options, status, message):
    result, received = lockstep(folder, agree, *options, text=f"{PLAIN}\n{more}")
    assert result.exit_code == status and message in result.output
    assert received[-1]["reason"] == ("guest_exit" if status else "terminate_pc")


def test_a_runner_that_neither_answers_the_end_nor_hangs_up(folder, monkeypatch):
    def answer(message):
        return STALL if message["type"] == "end" else agree(message)

    timeout = time_out_only_after(monkeypatch, lambda each: each["type"] == "end")
    result, received = lockstep(folder, answer, *timeout, text=PLAIN)
    assert result.exit_code == 1 and "went silent" in result.output
    assert received[-1] == {"type": "end", "reason": "terminate_pc"}


def test_commits_left_over_after_the_end(folder):
    extra = MISMATCH | {"field": "extra_dut_commits", "qemu": 0, "dut": 2}
    result, _ = lockstep(folder, lambda each: extra if each["type"] == "end" else agree(each), text=PLAIN)
    assert result.exit_code == 1 and "extra_dut_commits" in result.output


def test_the_step_limit(folder):
    result, received = lockstep(folder, agree, "--max-steps", 3)
    assert (result.exit_code, received[-1]["reason"], len(received)) == (3, "max_commits", 5)


def test_nobody_listens_or_the_trigger_never_comes(folder):
    arguments = "cosim", *save_program(folder), "--socket", folder / "s", "--timeout", 0.05
    absent, untriggered = cli(*arguments), cli(*arguments, "--trigger-pc", 2)
    assert absent.exit_code == 2 and "no simulator listened" in absent.output
    assert untriggered.exit_code == 1 and "before the trigger" in untriggered.output


# Each PE takes a ticket, and all then swap tiles with PE 0.
TICKETS = f"{OWN_NUMBER} addi zero, 1, ->a1; ld.add [zero], a1, ->a2\n {fill('a2')}{move('zero')} C.BSTOP"


def four_pes(folder, order, *options):
    """The runner's RTL commits on the PEs of `order`."""
    upcoming = iter(order)

    def answer(message):
        reply = {"status": "ok"} if message["type"] == "start" else agree(message)
        return reply if reply is SILENCE else reply | {"pe": next(upcoming, None)}

    return lockstep(folder, answer, "--pes", 4, "--unchecked", "copy-loads", *options, text=TICKETS)


STEPS_OF_A_PE = 13


@pytest.mark.parametrize("turns", [(0, 1, 2, 3), (2, 0, 3, 1)])
def test_four_pes_commit_in_the_order_that_the_runner_names(folder, turns):
    result, (start, *commits, _) = four_pes(folder, turns * STEPS_OF_A_PE, "--reg", "2:sp=64")
    assert result.exit_code == 0, result.output
    assert [each["boot_sp"] for each in start["pes"]] == [0, 0, 64, 0]
    assert tuple(each["pe"] for each in commits) == turns * STEPS_OF_A_PE
    assert [(each["pe"], each["wb_data"]) for each in commits if each["mem_valid"]] == [
        *zip(turns, range(4), strict=True)
    ]


@pytest.mark.parametrize(
    ("order", "message"),
    [
        ([0, 1, 2, 3] * (STEPS_OF_A_PE - 1) + [0, 1, 3], "PE 2 goes on"),
        ([0, 1, 2, 3] * STEPS_OF_A_PE + [1], "another commit of PE 1, but the program ended"),
        ([0] * STEPS_OF_A_PE, "for PEs 1, 2 and 3 to reach GMOV"),
        ([], "not with the pe of its first commit"),
        ([0, 4], "pe is not 0 to 3"),
    ],
)
def test_an_order_that_four_pes_cannot_have(folder, order, message):
    result, _ = four_pes(folder, order)
    assert result.exit_code != 0 and message in result.output


def test_every_pe_must_reach_the_terminate_pc(folder):
    result, (_, *commits, _) = four_pes(folder, [0, 0, 1, 2, 3, 3], "--terminate-pc", BASE)
    assert (result.exit_code, len(commits)) == (0, 5)
