"""A report, as one HTML page that needs no script and no other file."""

from collections.abc import Iterable
from html import escape

from ptoref.trace.report.contents import Contents, Difference
from ptoref.trace.report.text import distance, facts, headline, summary, tile_facts, tile_headline
from ptoref.trace.report.tile_contents import Element, TileDifference

# The greatest distance that each colour stands for. Each is darker than the last, so the map also reads in grey.
_SCALE = ((1, "1", "#f6b94a"), (15, "2 to 15", "#ec7a2e"), (255, "16 to 255", "#cc3b2c"))
_FARTHEST, _NO_NUMBER = ("256 or more", "#7d1128"), ("not a number", "#6a4bc4")
_MAP_PIXELS = 880
_STYLE = """
:root { color-scheme: light dark; --quiet: light-dark(#5c6370, #a3abb8); --rule: light-dark(#d9dde3, #3a404a);
        --same: light-dark(#eef1f5, #262b33); --bad: light-dark(#b3261e, #ff8a80); }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 62rem; margin: 2rem auto; padding: 0 1rem; }
h1 { font-size: 1.35rem; overflow-wrap: anywhere; } h2 { font-size: 1.05rem; margin: 2rem 0 .5rem; }
h1.fail { color: var(--bad); } h1.pass { color: light-dark(#1b6e3c, #7fd8a0); }
.wide { overflow-x: auto; } table { border-collapse: collapse; }
th, td { text-align: left; vertical-align: baseline; padding: .2rem 1.2rem .2rem .4rem; }
th { color: var(--quiet); font-weight: 500; white-space: nowrap; } td { font: 13px/1.6 ui-monospace, monospace; }
thead th { border-bottom: 1px solid var(--rule); }
.here { background: light-dark(#fdeceb, #4a2220); font-weight: 700; }
section { border-top: 2px solid var(--rule); margin-top: 3rem; } li { overflow-wrap: anywhere; }
svg { display: block; max-width: 100%; height: auto; }
svg text { font: 11px ui-monospace, monospace; fill: var(--quiet); }
.key { color: var(--quiet); font-size: 13px; } .key span { white-space: nowrap; margin-right: 1rem; }
.key i { display: inline-block; width: .8em; height: .8em; margin-right: .35em; outline: 1px solid var(--rule); }
"""


def page_of(report: Contents) -> str:
    return document(headline(report), [title(headline(report), report.passed), *report_parts(report)])


def document(name: str, parts: Iterable[str]) -> str:
    head = '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
    head += f"<title>{escape(name)}</title><style>{_STYLE}</style>"
    return "\n".join([f'<!doctype html>\n<html lang="en"><head>{head}</head><body>', *parts, "</body></html>\n"])


def title(words: str, passed: bool) -> str:
    return f'<h1 class="{"pass" if passed else "fail"}">{escape(words)}</h1>'


def report_parts(report: Contents) -> list[str]:
    """The parts of the page that follow the headline."""
    parts = []
    if difference := report.difference:
        parts.append(_facts(facts(difference)))
        if difference.tile:
            parts += _tile(difference.tile)
        parts += ["<h2>The last instructions</h2>", _listing(difference)]
    return [*parts, "<h2>What was checked</h2>", _facts(summary(report))]


def _facts(rows: Iterable[tuple[str, str]]) -> str:
    entries = "".join(f"<tr><th>{escape(label)}</th><td>{escape(value)}</td></tr>" for label, value in rows)
    return f'<div class="wide"><table>{entries}</table></div>'


def _grid(titles: Iterable[str], rows: Iterable[Iterable[object]], marked: int = -1) -> str:
    head = "".join(f"<th>{title}</th>" for title in titles)
    body = "".join(
        ('<tr class="here">' if n == marked else "<tr>") + "".join(f"<td>{escape(str(c))}</td>" for c in row) + "</tr>"
        for n, row in enumerate(rows)
    )
    return f'<div class="wide"><table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>'


def _listing(difference: Difference) -> str:
    rows = [*difference.before, *filter(None, [difference.instruction])]
    entries = ((row.step, row.place, row.bytes, row.text, row.effects) for row in rows)
    return _grid(("step", "address", "bytes", "instruction", "in the reference"), entries, len(difference.before))


def _tile(tile: TileDifference) -> list[str]:
    colours = [("same", "var(--same)"), *((label, colour) for _, label, colour in _SCALE), _FARTHEST, _NO_NUMBER]
    key = "".join(f'<span><i style="background:{colour}"></i>{label}</span> ' for label, colour in colours)
    if tile.is_float:
        key += "<span>Distances are in ULPs.</span> "
    if tile.heat.square_rows * tile.heat.square_columns > 1:
        key += f"<span>A square is {tile.heat.square_rows}x{tile.heat.square_columns} elements.</span>"
    rows = (
        (e.row, e.column, e.expected.hex, e.expected.value, e.actual.hex, e.actual.value, distance(tile, e))
        for e in tile.elements
    )
    return [
        f"<h2>{escape(tile_headline(tile))}</h2>",
        *([_heat_map(tile), f'<p class="key">{key}</p>'] if tile.heat.squares else []),
        _facts(tile_facts(tile)),
        "<h2>The first elements that differ</h2>",
        _grid(("row", "column", "expected", "value", "actual", "value", "distance"), rows),
    ]


def _colour(element: Element) -> str:
    ulps = element.ulps
    return _NO_NUMBER[1] if ulps is None else next((c for most, _, c in _SCALE if ulps <= most), _FARTHEST[1])


def _heat_map(tile: TileDifference) -> str:
    heat, left, top = tile.heat, 44, 18
    side = max(5, min(28, _MAP_PIXELS // heat.columns, _MAP_PIXELS * 2 // 3 // heat.rows))
    width, height = side * heat.columns, side * heat.rows
    shapes = [f'<rect width="{width}" height="{height}" fill="var(--same)"/>']
    for row, column, count, worst in heat.squares:
        tip = f"row {worst.row}, column {worst.column}: expected {worst.expected.value}, actual {worst.actual.value}"
        tip += f", {distance(tile, worst)}" + (f"; {count} differ in this square" if count > 1 else "")
        place = f'x="{column * side}" y="{row * side}" width="{side}" height="{side}"'
        shapes.append(f'<rect {place} fill="{_colour(worst)}"><title>{escape(tip)}</title></rect>')
    if side >= 8:
        across = "".join(f"M0 {y}h{width}" for y in range(0, height + 1, side))
        down = "".join(f"M{x} 0v{height}" for x in range(0, width + 1, side))
        shapes.append(f'<path d="{across}{down}" stroke="Canvas" pointer-events="none"/>')
    every = 1 << (39 // side).bit_length()
    for n in range(0, heat.columns, every):
        shapes.append(f'<text x="{(n + 0.5) * side}" y="-6" text-anchor="middle">{n * heat.square_columns}</text>')
    for n in range(0, heat.rows, max(every // 2, 1)):
        shapes.append(f'<text x="-6" y="{(n + 0.5) * side + 4}" text-anchor="end">{n * heat.square_rows}</text>')
    box = f'viewBox="{-left} {-top} {width + left + 12} {height + top + 4}" width="{width + left + 12}"'
    return f'<svg {box} role="img" aria-label="Heat map of the differences, by row and column">{"".join(shapes)}</svg>'
