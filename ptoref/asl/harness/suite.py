"""Runs many ASL tests on one translation of a specification."""

from __future__ import annotations

import gc
import marshal
import multiprocessing
import pickle
import time
from collections.abc import Callable, Generator, Mapping, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import NamedTuple

from ptoref.asl import cache, translate
from ptoref.asl.errors import AslRuntimeError, NeedsWholeProgram
from ptoref.asl.harness.run import run_main
from ptoref.asl.program import Instance, Program
from ptoref.asl.runtime.support import AslException
from ptoref.asl.runtime.text import show
from ptoref.asl.runtime.unit import Unit
from ptoref.asl.source import Source, with_library
from ptoref.asl.translator import Translator, translating
from ptoref.errors import PtorefError
from ptoref.workers import become_worker, starting_workers, worker_pool

_MAX_OUTPUT = 1 << 16


class Outcome(NamedTuple):
    test: Path
    failure: str | None
    output: str  # the start of what it printed
    seconds: float


def _translated(sources: Sequence[Source], config: Sequence[str]) -> bytes:
    translator = Translator(config)
    unit, _ = translator.translate(sources)
    translator.seal()
    with translating(sources):
        return pickle.dumps((marshal.dumps(tuple(unit)), translator), pickle.HIGHEST_PROTOCOL)


class Specification:
    """A translated specification, on top of which one more source can be translated."""

    def __init__(self, sources: Sequence[Source], config: Mapping[str, str]) -> None:
        self.sources, self.config = sources, config
        everything = with_library(sources, config)
        key = cache.key(everything, sorted(config), "extensible")
        data = cache.load(key)
        if not data:
            # A process that has translated stays big, and that would double the cost of every fork.
            with worker_pool(1, "fork") as pool:
                try:
                    data = pool.submit(_translated, everything, list(config)).result()
                except BrokenExecutor:
                    raise PtorefError("the process that translates the specification was killed") from None
            cache.store(key, data)
        code, self.translator = pickle.loads(data)
        self.program = Program(everything, [Unit(*marshal.loads(code))])
        self.fresh: Instance | None = None
        with suppress(AslException, AslRuntimeError, RecursionError):  # Each test will then report it.
            self.fresh = self.program.instantiate(write=len)

    def run(self, test: Source, write: Callable[[str], object]) -> int:
        """Runs one test. That changes the specification for good, so each test needs a process of its own."""
        everything = [*self.program.sources, test]
        try:
            unit, _ = self.translator.translate(everything)
        except NeedsWholeProgram:
            return run_main(translate([*self.sources, test], self.config), write)
        return run_main(Program(everything, [*self.program.units, unit], self.program), write, self.fresh)


def _run_test(specification: Specification, test: Path, channel: Connection) -> None:
    become_worker()
    printed = bytearray()

    def write(text: str) -> None:
        printed.extend(text[: _MAX_OUTPUT - len(printed)].encode())

    try:
        status = specification.run(Source.read(test), write)
        failure = f"main returned {show(status)}" if status else None
    except (PtorefError, OSError) as error:
        failure = str(error)
    channel.send((failure, printed.decode()))


def run_tests(
    specification: Specification, tests: Sequence[Path], jobs: int, time_limit: float
) -> Generator[Outcome, None, None]:
    """The outcomes, in the order in which the tests end."""
    context = multiprocessing.get_context("fork")
    waiting = list(reversed(tests))
    running: dict[Connection, tuple[Path, BaseProcess, float]] = {}
    gc.freeze()  # A collection in a child would copy every page of the specification.
    try:
        while waiting or running:
            while waiting and len(running) < jobs:
                test = waiting.pop()
                receiver, sender = context.Pipe(duplex=False)
                child = context.Process(target=_run_test, args=(specification, test, sender), daemon=True)
                with starting_workers():
                    child.start()
                    running[receiver] = test, child, time.monotonic()
                sender.close()
            oldest = min(start for _, _, start in running.values())
            ready = wait(list(running), min(max(oldest + time_limit - time.monotonic(), 0), 60))
            for receiver, (test, process, start) in list(running.items()):
                seconds = time.monotonic() - start
                if receiver in ready or seconds >= time_limit:
                    overdue = f"it ran for more than {time_limit:g} seconds", ""
                    failure, output = _received(receiver) if receiver in ready else overdue
                    _end(process)
                    receiver.close()
                    del running[receiver]
                    yield Outcome(test, failure, output, seconds)
    finally:
        gc.unfreeze()
        for _, process, _ in running.values():
            _end(process)


def _received(receiver: Connection) -> tuple[str | None, str]:
    try:
        failure, output = receiver.recv()
    except EOFError:
        return "its process ended without a result", ""
    return failure, output


def _end(process: BaseProcess) -> None:
    process.kill()
    process.join()
