"""The socket to an RTL's lockstep runner."""

import json
import os
import socket
import time
from contextlib import suppress
from pathlib import Path

from ptoref.errors import InputError
from ptoref.files import MIB
from ptoref.trace.commit import Record
from ptoref.trace.readers.values import shown

MAX_REPLY = MIB


class Lost(Exception):
    """The runner has stopped keeping to the protocol. The message says how."""


class Closed(Lost):
    pass


class Link:
    """Lines of JSON on a Unix socket. The timeout is for a whole reply, however slowly it trickles in."""

    def __init__(self, path: str, timeout: float) -> None:
        self.socket = _connect(path, timeout)
        self._timeout = timeout
        self._received = b""

    def send(self, message: Record) -> None:
        # LinxCore's runner does not undo JSON's escapes, so a path goes as the bytes that name the file.
        line = os.fsencode(json.dumps(message, separators=(",", ":"), ensure_ascii=False))
        self.socket.settimeout(self._timeout)
        try:
            self.socket.sendall(line + b"\n")
        except TimeoutError:
            raise Lost(f"went silent: it read nothing for {self._timeout:g} s") from None
        except ConnectionError:
            raise Closed("disconnected") from None

    def receive(self) -> Record:
        deadline = time.monotonic() + self._timeout
        while b"\n" not in self._received:
            if len(self._received) > MAX_REPLY:
                raise Lost(f"sent a line of more than {MAX_REPLY // MIB} MiB")
            try:
                self.socket.settimeout(max(deadline - time.monotonic(), 1e-6))
                data = self.socket.recv(1 << 16)
            except TimeoutError:
                raise Lost(f"went silent: no reply in {self._timeout:g} s (--timeout)") from None
            except ConnectionResetError:
                raise Lost("disconnected without reading all that it was sent") from None
            if not data and not self._received:
                raise Closed("disconnected")
            self._received = (self._received + (data or b"\n")).lstrip()
        line, _, rest = self._received.partition(b"\n")
        self._received = rest.lstrip()
        with suppress(ValueError, RecursionError):
            if isinstance(reply := json.loads(line), dict):
                return reply
        raise Lost(f"sent a line that is no JSON object: {shown(line.decode(errors='replace'))}")


def _connect(path: str, timeout: float) -> socket.socket:
    """The runner may have been started at the same moment, so this waits for it."""
    deadline = time.monotonic() + timeout
    while True:
        connection = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM)
        connection.settimeout(timeout)
        try:
            connection.connect(path)
        except OSError as error:
            connection.close()
            may_come = isinstance(error, FileNotFoundError | ConnectionRefusedError | BlockingIOError)
            if not may_come or (Path(path).exists() and not Path(path).is_socket()):
                raise InputError(f"{path}: cannot connect to it as a socket: {error.strerror or error}") from None
            if time.monotonic() > deadline:
                raise InputError(f"{path}: no simulator listened there within {timeout:g} s (--timeout)") from None
            time.sleep(0.02)
        else:
            return connection
