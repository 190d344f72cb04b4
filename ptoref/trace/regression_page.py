"""The outcome of many checks, as one HTML page that needs no script and no other file."""

from collections.abc import Sequence
from html import escape

from ptoref.trace.regression import Outcome, failure_groups, overall_status
from ptoref.trace.report import counted, page
from ptoref.trace.report.text import headline


def regression_page(manifest: str, outcomes: Sequence[Outcome], totals: Sequence[str]) -> str:
    """The last of `totals` is the count of passes and failures."""
    *remarks, verdict = totals
    name = f"{manifest}: {verdict}"
    index, reports = [page.title(name, not overall_status(outcomes)), *(f"<p>{escape(r)}</p>" for r in remarks)], []
    number = 0
    for group, members in failure_groups(outcomes).items():
        index.append(f"<h2>{escape(group)}: {counted(len(members), 'pair')}</h2><ul>")
        for pair, report, error, _ in members:
            number += 1
            line = f"{pair.name}: {error}" if report is None else headline(report)
            index.append(f'<li id="pair-{number}"><a href="#report-{number}">{escape(line)}</a></li>')
            source = escape(f"{pair.where}: {' '.join([pair.program, *pair.options])}")
            reports += [f'<section id="report-{number}">', page.title(line, passed=False)]
            reports.append(f'<p>{source} <a href="#pair-{number}">Back to the list</a></p>')
            reports += [*([] if report is None else page.report_parts(report)), "</section>"]
        index.append("</ul>")
    return page.document(name, [*index, *reports])
