import json
import math
import re
import sys
from collections.abc import Sequence
from typing import Any

import click

from ptoref.cli.options import Number
from ptoref.cli.program import Setup, address_of, program_options, split_setting, value_of
from ptoref.cli.progress import run_with_progress
from ptoref.compare.by_value import ByValue
from ptoref.compare.costs import cost_table
from ptoref.compare.outcome import Outcome
from ptoref.compare.results import Finding, MemoryResult, findings
from ptoref.compare.values import Distance, Errors, Tolerance
from ptoref.errors import InputError
from ptoref.image.model import MAX_IMAGE_BYTES
from ptoref.isa import Isa
from ptoref.numeric import formats

_MARGIN = click.FloatRange(0, math.inf, max_open=True)


@click.command("compare", short_help="Compare the results and costs of two builds.")
@click.argument("a", type=click.Path())
@click.argument("b", type=click.Path())
@click.option(
    "--result",
    "results",
    metavar="WHAT",
    multiple=True,
    help="A register, a SYMBOL or ADDR:LENGTH to compare. [default: a0, and the memory that either build changes]",
)
@click.option("--by-value", is_flag=True, help="Compare the numbers that tiles stored, not their bytes.")
@click.option("--atol", type=_MARGIN, help="By value, allow this absolute error.")
@click.option("--rtol", type=_MARGIN, help="By value, allow this error relative to A, as well.")
@click.option("--ulps", type=Number("n"), help="By value, allow this many last places of the coarser type instead.")
@click.option("--type", "types", metavar="RESULT=TYPE[,TYPE]", multiple=True, help="Its type in both, or in A and B.")
@click.option("--shape", "shapes", metavar="RESULT=4x8", multiple=True, help="Its shape, by which elements are named.")
@click.option("--json", "as_json", is_flag=True, help="Report as one JSON object.")
@program_options
def command(a: str, b: str, results: tuple[str, ...], as_json: bool, setup: Setup, **by_value_options: Any) -> None:
    """Run two builds of one program on the same inputs, and compare their results and costs.

    A symbol in an option stands for its own address in each build.
    """
    runs = first, second = Outcome(a, setup.machine(a)), Outcome(b, setup.machine(b))
    chosen = [_parse_result(text, runs) for text in results]
    by_value = _by_value(first.machine.isa, **by_value_options)
    for run in runs:
        run_with_progress(run.machine, run.run, *setup.limit_of_plain_run())

    is_cut_short = any(run.result.reason == "limit" for run in runs)
    found = [] if is_cut_short else list(findings(first, second, chosen, by_value))
    if by_value and first.result.passed and second.result.passed:
        _require_used(by_value, found)
    difference = next((each.difference for each in found if each.difference), None)
    verdict = "limit" if is_cut_short else "different" if difference else "same" if first.result.passed else "failed"
    compared = [each.subject for each in found]
    if as_json:
        facts: dict[str, object] = {
            "verdict": verdict,
            "difference": difference and difference._asdict(),
            "compared": compared,
        }
        if by_value:
            facts["values"] = {each.subject: each.distance.facts() for each in found if each.distance}
        click.echo(json.dumps(facts | {"a": _facts(first), "b": _facts(second)}))
    else:
        click.echo(_summary(runs, verdict, found))
        for each in found:
            if each.distance:
                click.echo("\n" + _distance_text(each.subject, each.distance))
        click.echo("\n" + cost_table({"A": first.meter.costs, "B": second.meter.costs}))
    sys.exit({"same": 0, "limit": 3}.get(verdict, 1))


def _parse_result(text: str, runs: Sequence[Outcome]) -> str | MemoryResult:
    start, _, size = text.partition(":")
    if text.lower() in runs[0].machine.isa.registers:
        return text.lower()
    spans = []
    for run in runs:
        option = f"{run.name}: --result"
        address = address_of(start, run.machine, option)
        if not size and start not in run.objects:
            raise InputError(f"{option} {text}: it must be a register, a symbol of data, or ADDR:LENGTH")
        length = value_of(size, run.machine, option) if size else len(run.objects[start])
        if not 1 <= length <= MAX_IMAGE_BYTES:
            raise InputError(f"{option} {text}: the length must be 1 to {MAX_IMAGE_BYTES} bytes")
        run.machine.memory.require_range("compare", address, length)
        spans.append(range(address, address + length))
    return MemoryResult(start, spans[0], spans[1], has_stated_length=bool(size))


def _by_value(
    isa: Isa,
    by_value: bool,
    atol: float | None,
    rtol: float | None,
    ulps: int | None,
    types: Sequence[str],
    shapes: Sequence[str],
) -> ByValue | None:
    if not (by_value or types or shapes) and (atol, rtol, ulps) == (None, None, None):
        return None
    tolerance = Tolerance(atol or 0.0, rtol or 0.0, ulps)
    if math.isnan(tolerance.atol + tolerance.rtol):
        raise InputError("--atol and --rtol must be numbers")
    stated_types, stated_shapes = {}, {}
    for setting in types:
        name, text = split_setting(setting, "--type", "RESULT=TYPE, or RESULT=TYPE,TYPE for A and B")
        in_a, _, in_b = text.partition(",")
        stated_types[name] = formats.lookup(in_a.strip(), isa), formats.lookup((in_b or in_a).strip(), isa)
    for setting in shapes:
        name, text = split_setting(setting, "--shape", "RESULT=4x8")
        if not re.fullmatch(r"[1-9]\d{0,9}([x,][1-9]\d{0,9}){0,7}", text):
            raise InputError(f"--shape {setting}: it must be one to eight positive sizes, as in {name}=4x8")
        stated_shapes[name] = tuple(map(int, re.split("[x,]", text)))
    return ByValue(tolerance, stated_types, stated_shapes)


def _require_used(by_value: ByValue, found: Sequence[Finding]) -> None:
    """Refuses an option that has no effect, because that is likely to be a mistake."""
    measured = [each.subject for each in found if each.distance or each.differs_in_size]
    subjects = ", ".join(each.subject for each in found)
    for option, names in ("--type", by_value.types), ("--shape", by_value.shapes):
        if strays := [name for name in names if name not in measured]:
            raise InputError(
                f"{option} {strays[0]}: no result in memory has that name and a type; there are {subjects}"
            )
    if not measured:
        raise InputError(f"no result has a known type, of {subjects}; state one with --type RESULT=TYPE")


def _distance_text(name: str, distance: Distance) -> str:
    def errors_text(errors: Errors) -> str:
        absolute, relative = ("infinite" if each is None else f"{each:.3g}" for each in errors[:2])
        ulps = "infinite" if errors.ulps is None else f"{errors.ulps:,}"
        return f"absolute {absolute}, relative {relative}, {ulps} ULP of {distance.ulp_type}"

    shape, (in_a, in_b) = "x".join(map(str, distance.shape)), distance.types
    counts = f"{distance.differing:,} of {math.prod(distance.shape):,} differ, {distance.beyond:,} beyond the tolerance"
    lines = [f"{name}: {shape}, {in_a} in A and {in_b} in B; {counts}"]
    if worst := distance.worst:
        lines.append(f"  worst element  {list(worst.place)}: {worst.a} in A, {worst.b} in B")
        lines += [f"  its error      {errors_text(worst.errors)}", f"  largest errors {errors_text(distance.largest)}"]
    return "\n".join(lines)


def _facts(run: Outcome) -> dict[str, object]:
    return {
        "program": run.name,
        "reason": run.result.reason,
        "exit_status": run.result.exit_status,
        "fault": run.result.fault and run.result.fault._asdict(),
        "stats": run.meter.costs.facts(),
    }


def _summary(runs: Sequence[Outcome], verdict: str, found: Sequence[Finding]) -> str:
    lines, compared = [], [each.subject for each in found]
    for letter, run in zip("AB", runs, strict=True):
        fault = f": {run.result.fault.message}" if run.result.fault else ""
        lines.append(f"{letter}: {run.name}: {run.ending}{fault}")
    if verdict == "different":
        difference, which = next(
            (each.difference, "most" if each.distance else "first") for each in found if each.difference
        )
        lines += [f"the results differ, {which} at {difference.place}", f"  A: {difference.a}", f"  B: {difference.b}"]
    elif verdict == "limit":
        lines.append("nothing was compared; --max-steps raises the limit")
    else:
        lines.append(f"{'the results agree' if verdict == 'same' else 'both failed alike'}: {', '.join(compared)}")
        if stacks := sorted({f"{span.start:#x} to {span.stop:#x}" for run in runs for span in run.stacks}):
            lines.append(f"taken for the stack, which counts only with --result: {', '.join(stacks)}")
        a, b = (run.machine for run in runs)
        pairs = [(a.pe(pe).gpr, b.pe(pe).gpr) for pe in range(a.pes)]
        if others := [name for name in a.gpr.names if any(in_a[name] != in_b[name] for in_a, in_b in pairs)]:
            lines.append(f"registers that differ, and count only with --result: {' '.join(others)}")
    return "\n".join(lines)
