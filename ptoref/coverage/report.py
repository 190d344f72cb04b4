"""Coverage as a few lines of text, and as one HTML page that shows the holes."""

import textwrap
from collections.abc import Collection, Container, Iterator, Mapping
from html import escape

from ptoref.coverage.bins import all_bins, free_bits, stuck_bits
from ptoref.coverage.counts import Counts
from ptoref.isa import Isa

_MOST_NAMED = 12
_STYLE = """
:root { color-scheme: light dark; }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 62rem; margin: 2rem auto; padding: 0 1rem; }
h1 { font-size: 1.35rem; } h2 { font-size: 1.05rem; margin: 2rem 0 .5rem; }
td, th { text-align: left; vertical-align: baseline; font-weight: 500; padding: .1rem 1.2rem .1rem 0; }
meter { width: 14rem; } summary { cursor: pointer; margin-top: .5rem; }
ul { display: flex; flex-wrap: wrap; gap: .3rem; list-style: none; margin: .3rem 0; padding: 0; }
li { font: 13px/1.6 ui-monospace, monospace; padding: 0 .4rem; background: light-dark(#eef1f5, #262b33); }
.holes li { background: light-dark(#fdeceb, #4a2220); }
"""


def _bit_tally(coverage: Counts, isa: Isa, forms: Collection[str]) -> tuple[int, int]:
    seen = ((free_bits(isa.forms[name]), *coverage.field_bits.get(name, (0, 0))) for name in forms)
    tallies = [((free & ones & zeros).bit_count(), free.bit_count()) for free, ones, zeros in seen]
    return sum(reached for reached, _ in tallies), sum(total for _, total in tallies)


def summary(coverage: Counts, isa: Isa, chosen: Mapping[str, list[str]] | None = None) -> Iterator[str]:
    """`chosen` narrows some groups to the bins that the run was meant to reach."""
    bins = {**all_bins(isa), **(chosen or {})}
    yield from (tally(group, names, coverage.groups[group]) for group, names in bins.items() if names)
    yield _line("field bits", "{:,} of {:,} both ways".format(*_bit_tally(coverage, isa, bins["instructions"])))
    yield _line("type pairs", f"{len(coverage.operation_types):,} of operation and type")


def tally(group: str, names: Collection[str], reached: Container[str]) -> str:
    """A line that says how many of a group's bins were reached, and names the others if they are few."""
    missed = [name.replace(" ", "\xa0") for name in names if name not in reached]  # A line does not break in a name.
    detail = f"; missed: {'; '.join(missed)}" if 0 < len(missed) <= _MOST_NAMED else ""
    return _line(group, f"{len(names) - len(missed)} of {len(names)}{detail}")


def _line(group: str, text: str) -> str:
    title = f"  {group.replace('_', ' '):<16}"
    return textwrap.fill(text, 100, initial_indent=title, subsequent_indent=" " * len(title)).replace("\xa0", " ")


def page(coverage: Counts, isa: Isa) -> str:
    bins, tallies, sections = all_bins(isa), {}, []
    for group, counts in coverage.groups.items():
        missed = [name for name in bins.get(group, ()) if name not in counts]
        if bins.get(group):
            tallies[group] = len(bins[group]) - len(missed), len(bins[group])
        reached = _list(f"{name}: {count:,}" for name, count in sorted(counts.items()))
        body = f"{_list(iter(missed), 'holes')}<details><summary>{len(counts):,} reached</summary>{reached}</details>"
        sections += [_section(group, body)] * bool(counts or missed)

    tallies["field_bits"] = _bit_tally(coverage, isa, bins["instructions"])
    stuck = {
        name: [*stuck_bits(coverage, isa.forms[name])] for name in bins["instructions"] if name in coverage.field_bits
    }
    rows = (f"<tr><th>{escape(name)}<td>{_list(iter(bits), 'holes')}" for name, bits in stuck.items() if bits)
    sections.append(_section("field_bits", f"<p>Of the forms that were reached:</p><table>{''.join(rows)}</table>"))

    title = escape(f"Coverage of {coverage.programs:,} programs for {isa.target.name}")
    overview = "".join(
        f'<tr><th><a href="#{group}">{group.replace("_", " ")}</a><td><meter value="{reached}" max="{total}"></meter>'
        f"<td>{reached:,} of {total:,}"
        for group, (reached, total) in tallies.items()
    )
    head = f'<meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>{title}</title>'
    body = f"<h1>{title}</h1><table>{overview}</table><p>The holes are in red.</p>\n" + "\n".join(sections)
    return f'<!doctype html>\n<html lang="en"><head>{head}<style>{_STYLE}</style></head><body>{body}</body></html>\n'


def _section(group: str, body: str) -> str:
    return f'<h2 id="{group}">{group.replace("_", " ").capitalize()}</h2>{body}'


def _list(names: Iterator[str], kind: str = "counts") -> str:
    return f'<ul class="{kind}">{"".join(f"<li>{escape(name)}</li>" for name in names)}</ul>'
