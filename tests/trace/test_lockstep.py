"""`cosim` against a stand-in for the RTL's runner."""

import json
import socket
import struct
import tempfile
import threading
from pathlib import Path

import pytest

from tests.trace.samples import BASE, DATA, PROGRAM, cli, machine_for, save_program, trace_of

REQUIRED = "seq pc insn len wb_valid wb_rd wb_data mem_valid mem_is_store mem_addr mem_wdata mem_rdata mem_size"
REQUIRED = {*REQUIRED.split(), "trap_valid", "trap_cause", "traparg0", "next_pc"}
HANG_UP, SILENCE = object(), object()


def agree(message):
    return {"seq": message["seq"], "status": "ok"} if message["type"] == "commit" else SILENCE


@pytest.fixture
def folder():
    with tempfile.TemporaryDirectory() as name:  # A socket's path must be short.
        yield Path(name)


def lockstep(folder, answer, *options, text=PROGRAM):
    """The result of the command, and what the runner received."""
    received = []

    def serve():
        connection, _ = server.accept()
        with connection, connection.makefile("rb") as lines:
            for line in lines:
                received.append(json.loads(line))
                reply = answer(received[-1])
                if reply is HANG_UP:
                    return
                if reply is not SILENCE:
                    connection.sendall(reply if isinstance(reply, bytes) else json.dumps(reply).encode() + b"\n")

    with socket.socket(socket.AF_UNIX) as server:
        server.bind(str(folder / "s"))
        server.listen()
        server.settimeout(60)
        runner = threading.Thread(target=serve)
        runner.start()
        result = cli("cosim", *save_program(folder, text), "--socket", folder / "s", *options)
        runner.join()
    return result, received


def read_snapshot(path):
    data = Path(path).read_bytes()
    assert data[:12] == b"LXCOSIM1\1\0\0\0"
    table = (struct.unpack_from("<3Q", data, 16 + 24 * n) for n in range(int.from_bytes(data[12:16], "little")))
    return {base: data[offset : offset + size] for base, size, offset in table}


def test_a_whole_run(folder):
    result, (start, *commits, end) = lockstep(folder, agree, "--reg", "sp=0x7000")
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
    assert "a0 did not start at zero" in result.output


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
def test_a_runner_that_objects_or_fails(folder, message):
    reply = AT_THE_FOURTH_COMMIT[message]
    timeout = 1 if message in ("went silent", "no reply") else 30
    result, _ = lockstep(folder, lambda each: reply if each.get("seq") == 3 else agree(each), "--timeout", timeout)
    assert result.exit_code == 1
    assert message in result.output and "addi zero, 16, ->a3" in result.output


def test_commits_left_over_after_the_end(folder):
    extra = MISMATCH | {"field": "extra_dut_commits", "qemu": 0, "dut": 2}
    result, _ = lockstep(folder, lambda each: extra if each["type"] == "end" else agree(each))
    assert result.exit_code == 1 and "extra_dut_commits" in result.output


def test_the_step_limit(folder):
    result, received = lockstep(folder, agree, "--max-steps", 3)
    assert (result.exit_code, received[-1]["reason"], len(received)) == (3, "max_commits", 5)


def test_nobody_listens_or_the_trigger_never_comes(folder):
    arguments = "cosim", *save_program(folder), "--socket", folder / "s", "--timeout", 0.05
    absent, untriggered = cli(*arguments), cli(*arguments, "--trigger-pc", 2)
    assert absent.exit_code == 2 and "no simulator listened" in absent.output
    assert untriggered.exit_code == 1 and "before the trigger" in untriggered.output
