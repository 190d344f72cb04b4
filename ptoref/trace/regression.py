"""Checks many pairs: here, in processes, or on a Dask cluster."""

import time
from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import as_completed
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from ptoref.errors import InputError, PtorefError
from ptoref.trace.manifest import Pair
from ptoref.trace.report import Report
from ptoref.workers import worker_pool

Check = Callable[[Pair], Report]
_CONNECT_SECONDS = 10
_GROUPS = {
    "empty": "empty trace",
    "short": "trace ends early",
    "long": "trace runs past the end",
    "died": "program dies",
    "unfinished": "program does not finish",
    "simulator_error": "simulator reports an error",
    "guest_failed": "program exits with a failure",
    "limit": "step limit",
}


class Outcome(NamedTuple):
    pair: Pair
    report: Report | None
    error: str | None = None  # why there is no report
    seconds: float = 0

    @property
    def status(self) -> int:
        return 2 if self.report is None else self.report.status

    @property
    def group(self) -> str:
        """The first instruction that differs, or else what kind of failure it is."""
        if self.report is None:
            return "could not be checked"
        if self.report.missing:
            return f"not shown: {', '.join(self.report.missing)}"
        difference = self.report.difference
        return _GROUPS.get(self.report.verdict) or (difference and difference.name) or "illegal instruction"


def attempt(check: Check, pair: Pair) -> Outcome:
    if pair.error:
        return Outcome(pair, None, pair.error)
    began = time.monotonic()
    try:
        report = replace(check(pair), trace=pair.trace)
    except (PtorefError, OSError) as error:
        return Outcome(pair, None, str(error), time.monotonic() - began)
    except Exception as error:  # Not even a fault in ptoref may stop the other pairs.
        return Outcome(pair, None, f"{pair.where}: ptoref itself failed: {error!r}", time.monotonic() - began)
    return Outcome(pair, report, None, time.monotonic() - began)


def with_few_heat_maps(outcomes: Iterable[Outcome], most: int) -> Iterator[Outcome]:
    """Drops the heat maps of all but the first `most` failures. They are large, and only a page shows them."""
    for outcome in outcomes:
        report = outcome.report
        if report is not None and (difference := report.difference) and (tile := difference.tile):
            most -= 1
            if most < 0:
                difference = replace(difference, tile=replace(tile, heat=replace(tile.heat, squares=[])))
                report = replace(report, difference=difference)
        yield outcome._replace(report=report)


def in_processes(check: Check, pairs: Sequence[Pair], jobs: int) -> Generator[Outcome, None, None]:
    """Gives the outcomes in the order in which the checks finish."""
    if jobs == 1 or len(pairs) == 1:
        yield from (attempt(check, pair) for pair in pairs)
        return
    # A process that dies takes the pool with it. Then each pair that is left gets a process of its own.
    for pair in (yield from _in_pool(check, pairs, jobs)):
        if (yield from _in_pool(check, [pair], 1)):
            yield Outcome(pair, None, f"{pair.where}: the process that checked it died; did memory run out?")


def _in_pool(check: Check, pairs: Sequence[Pair], jobs: int) -> Generator[Outcome, None, list[Pair]]:
    """Yields the outcomes, and returns the pairs that were lost when a process died."""
    left = dict.fromkeys(pairs)
    with suppress(BrokenProcessPool), worker_pool(min(jobs, len(pairs))) as pool:
        for future in as_completed([pool.submit(attempt, check, pair) for pair in pairs]):
            outcome = future.result()
            del left[outcome.pair]
            yield outcome
    return list(left)


def on_cluster(check: Check, pairs: Sequence[Pair], address: str) -> Generator[Outcome, None, None]:
    """The workers need ptoref, and the files at the same paths."""
    try:
        import distributed
    except ImportError:
        raise InputError("--scheduler needs Dask: pip install 'dask[distributed]'") from None
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"{address}: cannot reach a Dask scheduler there: {error}") from None
    with client:
        futures = {client.submit(partial(attempt, check, pair), pure=False): pair for pair in pairs}
        for future in distributed.as_completed(futures, loop=client.loop):
            try:
                yield future.result()
            except Exception as error:
                yield Outcome(futures[future], None, f"{futures[future].where}: the cluster failed on it: {error!r}")


def failure_groups(outcomes: Iterable[Outcome]) -> dict[str, list[Outcome]]:
    """The failures by their group, with the largest group first."""
    groups = defaultdict(list)
    for outcome in outcomes:
        if outcome.status:
            groups[outcome.group].append(outcome)
    return dict(sorted(groups.items(), key=lambda group: -len(group[1])))


def overall_status(outcomes: Iterable[Outcome]) -> int:
    """A failure decides the status. Next comes a pair that could not be checked, and last a step limit."""
    return min((outcome.status for outcome in outcomes if outcome.status), default=0)
