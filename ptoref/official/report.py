"""The summary of a comparison, as text and as JSON."""

from collections import Counter
from collections.abc import Collection, Iterator
from typing import Any

from ptoref.explain.changes import not_modelled
from ptoref.isa import Isa
from ptoref.isa.listing import printable
from ptoref.machine.bindings import selections
from ptoref.official.campaign import Summary
from ptoref.official.lockstep import Verdict
from ptoref.trace.report import counted

_MAX_LISTED = 8
_ENDINGS = {
    "end": "ran to the end",
    "fault": "ended in the same fault",
    "erratum": "stopped at an erratum",
    "limit": "reached the step limit",
    "not modelled": "needed what is not modelled",
    "difference": "differed",
}


def difference_lines(name: str, verdict: Verdict) -> Iterator[str]:
    difference = verdict.difference
    assert difference
    yield f"{printable(name)}: step {difference.step:,}, `{difference.text}` at {difference.pc:#x}"
    for each in difference.mismatches[:_MAX_LISTED]:
        yield f"  {each.what}: ours is {each.ours}; the official is {each.theirs}"


def _some(names: Collection[str]) -> str:
    more = f" and {len(names) - _MAX_LISTED:,} more" if len(names) > _MAX_LISTED else ""
    return printable(", ".join(list(names)[:_MAX_LISTED])) + more


def _counts(counts: Counter[str]) -> str:
    in_order = sorted(counts, key=lambda name: (len(name), name) if name[1:].isdecimal() else (0, name))
    return ", ".join(f"{name} {counts[name]:,}" for name in in_order) or "none"


def _reached(what: str, every: Collection[str], done: Collection[str], faulted: Collection[str]) -> str:
    only_faulted, missed = [each for each in faulted if each not in done], sorted({*every} - {*done, *faulted})
    text = f"{what}: {len(every) - len(missed)} of {len(every)}"
    text += f"; only with a fault: {_some(sorted(only_faulted))}" if only_faulted else ""
    return text + (f"; not {_some(missed)}" if 0 < len(missed) < len(every) // 10 else "")


def summary_lines(summary: Summary, isa: Isa) -> Iterator[str]:
    reach = summary.reach
    for outcome in summary.unfinished:
        reason = outcome.verdict.note or "--max-steps raises the limit"
        yield f"{printable(outcome.name)}: gave up after {counted(outcome.verdict.steps, 'step')}; {reason}"
    for number, names in sorted(summary.cut_short.items()):
        yield f"{number} stopped {counted(len(names), 'program')}, whose rest was not compared: {_some(names)}"
    left_out, operations = not_modelled(isa), {each.name for each in selections(isa)}
    yield _reached("forms", isa.forms.keys() - left_out, reach.forms, reach.faulting_forms)
    yield _reached("operations", operations - left_out, reach.operations, reach.faulting_operations)
    if left_out:
        yield f"not modelled: {_some(sorted(left_out))}"
    yield f"faults: {_counts(reach.faults)}"
    yield f"instructions under a ruling: {_counts(reach.rulings)}"
    endings = ", ".join(f"{summary.endings[key]:,} {text}" for key, text in _ENDINGS.items() if summary.endings[key])
    yield f"{counted(summary.endings.total(), 'program')}, {counted(summary.steps, 'step')}: {endings}"
    yield (
        f"{counted(len(summary.differing), 'kind')} of difference"
        if summary.differing
        else "no difference beyond the errata"
    )


def facts(summary: Summary) -> dict[str, Any]:
    def example(kind: str) -> dict[str, Any]:
        name, verdict, *_ = summary.examples[kind]
        assert verdict.difference
        step, pc, text, _, mismatches = verdict.difference
        return {
            "program": name,
            "step": step,
            "pc": pc,
            "text": text,
            "mismatches": [each._asdict() for each in mismatches],
        }

    return {
        "status": summary.status,
        "programs": summary.endings.total(),
        "steps": summary.steps,
        "endings": summary.endings,
        "reach": vars(summary.reach),
        "errata": summary.cut_short,
        "unfinished": {each.name: each.verdict.note or "the step limit" for each in summary.unfinished},
        "differences": {
            kind: {"programs": names, "example": example(kind)} for kind, names in summary.differing.items()
        },
    }
