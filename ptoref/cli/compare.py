import json
import sys
from collections.abc import Sequence

import click

from ptoref.cli.program import Setup, address_of, program_options, value_of
from ptoref.cli.progress import run_with_progress
from ptoref.compare.costs import cost_table
from ptoref.compare.outcome import Outcome
from ptoref.compare.results import Difference, Region, findings
from ptoref.errors import InputError
from ptoref.image.model import MAX_IMAGE_BYTES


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
@click.option("--json", "as_json", is_flag=True, help="Report as one JSON object.")
@program_options
def command(a: str, b: str, results: tuple[str, ...], as_json: bool, setup: Setup) -> None:
    """Run two builds of one program on the same inputs, and compare their results and costs.

    A symbol in an option stands for its own address in each build.
    """
    runs = first, second = Outcome(a, setup.machine(a)), Outcome(b, setup.machine(b))
    chosen = [_parse_result(text, runs) for text in results]
    for run in runs:
        run_with_progress(run.machine, run.run, setup.max_steps)

    is_cut_short = any(run.result.reason == "limit" for run in runs)
    found = [] if is_cut_short else list(findings(first, second, chosen))
    difference = next((each.difference for each in found if each.difference), None)
    verdict = "limit" if is_cut_short else "different" if difference else "same" if first.result.passed else "failed"
    compared = [each.subject for each in found]
    if as_json:
        facts = {"verdict": verdict, "difference": difference and difference._asdict(), "compared": compared}
        click.echo(json.dumps(facts | {"a": _facts(first), "b": _facts(second)}))
    else:
        click.echo(_summary(runs, verdict, difference, compared))
        click.echo("\n" + cost_table({"A": first.meter.costs, "B": second.meter.costs}))
    sys.exit({"same": 0, "limit": 3}.get(verdict, 1))


def _parse_result(text: str, runs: Sequence[Outcome]) -> str | Region:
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
    return Region(start, *spans)


def _facts(run: Outcome) -> dict[str, object]:
    return {
        "program": run.name,
        "reason": run.result.reason,
        "exit_status": run.result.exit_status,
        "fault": run.result.fault and run.result.fault._asdict(),
        "stats": run.meter.costs.facts(),
    }


def _summary(runs: Sequence[Outcome], verdict: str, difference: Difference | None, compared: list[str]) -> str:
    lines = []
    for letter, run in zip("AB", runs, strict=True):
        fault = f": {run.result.fault.message}" if run.result.fault else ""
        lines.append(f"{letter}: {run.name}: {run.ending}{fault}")
    if difference:
        lines += [f"the results differ, first at {difference.place}", f"  A: {difference.a}", f"  B: {difference.b}"]
    elif verdict == "limit":
        lines.append("nothing was compared; --max-steps raises the limit")
    else:
        lines.append(f"{'the results agree' if verdict == 'same' else 'both failed alike'}: {', '.join(compared)}")
        if stacks := sorted({f"{span.start:#x} to {span.stop:#x}" for run in runs for span in run.stacks}):
            lines.append(f"taken for the stack, which counts only with --result: {', '.join(stacks)}")
        a, b = (run.machine.gpr for run in runs)
        if others := [name for name in a.names if a[name] != b[name]]:
            lines.append(f"registers that differ, and count only with --result: {' '.join(others)}")
    return "\n".join(lines)
