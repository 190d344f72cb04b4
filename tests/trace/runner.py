"""A stand-in for the RTL's side of the lockstep protocol."""

import json
import socket
import threading
from contextlib import suppress

from tests.trace.samples import PROGRAM, cli, save_program

REQUIRED = "seq pc insn len wb_valid wb_rd wb_data mem_valid mem_is_store mem_addr mem_wdata mem_rdata mem_size"
REQUIRED = {*REQUIRED.split(), "trap_valid", "trap_cause", "traparg0", "next_pc"}
# In place of a reply, the runner may close the socket, go on to the next line, or hold the socket until ptoref ends.
HANG_UP, SILENCE, STALL = object(), object(), object()


def agree(message, checked=("flags", "writes", "accesses", "tiles", "stores")):
    return {"seq": message["seq"], "status": "ok", "checked": checked} if message["type"] == "commit" else SILENCE


def lockstep(folder, answer, *options, text=PROGRAM, on_line=len):
    """The result of the command, and what the runner received."""
    received, command_ended = [], threading.Event()

    def serve():
        connection, _ = server.accept()
        # ptoref may have given up and gone, before a part of a reply is sent.
        with suppress(ConnectionError), connection, connection.makefile("rb") as lines:
            for line in lines:
                on_line(line)
                received.append(json.loads(line))
                reply = answer(received[-1])
                if reply is STALL:
                    command_ended.wait(60)
                    return
                if reply is HANG_UP:
                    return
                if reply is not SILENCE:
                    connection.sendall(reply if isinstance(reply, bytes) else json.dumps(reply).encode() + b"\n")

    with socket.socket(socket.AF_UNIX) as server:
        (folder / "s").unlink(missing_ok=True)
        server.bind(str(folder / "s"))
        server.listen()
        server.settimeout(60)
        runner = threading.Thread(target=serve)
        runner.start()
        result = cli("cosim", *save_program(folder, text), "--socket", folder / "s", *options)
        command_ended.set()
        runner.join()
    return result, received
