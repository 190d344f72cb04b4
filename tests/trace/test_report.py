"""What the report of a difference says, as text, JSON and HTML, and through a scoreboard."""

import gc
import json
from contextlib import suppress
from dataclasses import replace
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest

import ptoref
from ptoref.image.elf_writer import format_elf
from ptoref.isa.assembler import assemble_program
from tests.programs import tload
from tests.trace.samples import DATA, cli, lines_of, machine_for, save_program, trace_of, verdict


def spoilt_product():
    """The second row of TMUL has its first element 3 ULPs up, and a NaN for its last."""
    records = trace_of(machine_for())
    line, record = [(n, each) for n, each in enumerate(records, 1) if each.get("tiles")][1]
    bits = (DATA * DATA).view(np.uint32)
    assert record["tiles"][0]["data"] == bits.tobytes().hex()
    bits[4] += 3
    bits[7] = 0x7FC00000
    record["tiles"][0]["data"] = bits.tobytes().hex()
    return line, records


def test_a_tile_that_differs(tmp_path):
    line, records = spoilt_product()
    program, *options = save_program(tmp_path)
    text = cli("check", program, "-", *options, stdin=lines_of(records)).output
    for part in (f"input:{line}:", "completes TMUL", "asl/tile/elementwise/TMUL.asl", "2 of 8 elements", "3 ULPs"):
        assert part in text
    assert "row 1, column 0" in text and "0x42440000  49.0" in text and "0x40e00000  7.0" in text

    facts = json.loads(cli("check", program, "-", *options, "--json", stdin=lines_of(records)).output)
    tile = facts["difference"]["tile"]
    assert (facts["status"], facts["difference"]["line"], len(facts["difference"]["before"])) == (1, line, 6)
    assert [(each["row"], each["column"], each["ulps"]) for each in tile["elements"]] == [(1, 0, 3), (1, 3, None)]


@pytest.mark.parametrize(
    ("dtype", "expected", "actual", "values", "ulps"),
    [
        ("FP16", "0100", "0180", (2.0**-24, -(2.0**-24)), 2),
        ("FP16", "0000", "0080", (0.0, -0.0), 0),
        ("E4M3", "7e", "7d", (448.0, 416.0), 1),
        ("TF32", "0000803f", "0020803f", (1.0, 1 + 2.0**-10), 1),
        ("S8", "7f", "80", (127, -128), 255),
        ("S4X2", "01", "0f", (1, -1), 2),
        ("HiF8", "08", "0a", (1.0, 1.25), 2),
    ],
)
def test_values_and_distances(dtype, expected, actual, values, ulps):
    setup = {"text": tload(dtype, 1, 1, "zero", "zero", 128, physical=2), "memory": {0: bytes.fromhex(expected)}}
    records = trace_of(machine_for(**setup))
    records[-1]["tiles"][0]["data"] = actual
    (element,) = verdict(machine_for(**setup), records).difference.tile.elements
    assert (element.expected.value, element.actual.value, element.ulps) == (*map(repr, values), ulps)


def test_a_scalar_that_differs_in_an_elf_program(tmp_path):
    (tmp_path / "p.s").write_text("_start: C.BSTART.STD\n addi zero, 5, ->a0\n work: addi a0, 2, ->a1")
    cli("asm", tmp_path / "p.s", "-o", tmp_path / "p.elf", "--base", 0x10000)
    cli("run", tmp_path / "p.elf", "--trace", tmp_path / "t")
    bad = (tmp_path / "t").read_text().replace('"wb_data":7', '"wb_data":8')
    text = cli("check", tmp_path / "p.elf", "-", stdin=bad).output
    for part in ("0x10006 <work>, step 3", "addi a0, 2, ->a1", "a1 = 0x7", "a1 = 0x8", "asl/scalar/alu/", "a0 = 0x5"):
        assert part in text


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def test_the_page_stands_alone_and_keeps_text_as_text(tmp_path):
    trace = tmp_path / "<script>&.jsonl"
    trace.write_text(lines_of(spoilt_product()[1]))
    program, *options = save_program(tmp_path)
    assert cli("check", program, trace, *options, "--html", tmp_path / "r.html").exit_code == 1
    page = Page((tmp_path / "r.html").read_text())
    assert "<script>&.jsonl" in page.text and "->t<128B>" in page.text
    assert not [tag for tag, attributes in page.tags if tag == "script" or attributes.keys() & {"src", "href"}]
    squares = [attributes for tag, attributes in page.tags if tag == "rect" and "x" in attributes]
    assert [(int(c["y"]) // int(c["height"]), int(c["x"]) // int(c["width"])) for c in squares] == [(1, 0), (1, 3)]


def test_a_symbol_stays_text_in_html_and_xml(tmp_path):
    name = '<script src="x">]]>&amp;\x1b'
    image = assemble_program("C.BSTART.STD; addi zero, 7, ->a0", 0x10000).image
    (tmp_path / "p.elf").write_bytes(format_elf(replace(image, symbols={name: 0x10000}, labels={0x10000: [name]})))
    trace, manifest = tmp_path / "t", tmp_path / "m"
    cli("run", tmp_path / "p.elf", "--trace", trace)
    trace.write_text(trace.read_text().replace('"wb_data":7', '"wb_data":8'))
    manifest.write_text('{"program": "p.elf", "trace": "t"}')

    assert cli("check", tmp_path / "p.elf", trace, "--html", tmp_path / "r.html").exit_code == 1
    page = Page((tmp_path / "r.html").read_text())
    assert repr(name) in page.text and "script" not in dict(page.tags)
    assert cli("regress", manifest, "--junit", tmp_path / "r.xml").exit_code == 1
    failure = ElementTree.parse(tmp_path / "r.xml").find(".//failure")
    assert repr(name) in failure.text and len(failure) == 0


class Signal:
    """As cocotb's values are."""

    def __init__(self, value):
        self.value = value

    def __int__(self):
        return int(self.value)


def test_the_scoreboard_takes_signals_and_bytes():
    with ptoref.Scoreboard(machine_for()) as board:
        for record in trace_of(machine_for()):
            assert not board.done
            for tile in record.get("tiles", ()):
                tile["data"] = bytes.fromhex(tile["data"])
            signals = {key: Signal(value) for key, value in record.items() if isinstance(value, int)}
            board.commit(record, **signals | {"trap_cause": Signal("x")})
        assert board.done


def test_the_scoreboard_raises_the_same_report_and_never_forgets():
    line, records = spoilt_product()
    board = ptoref.Scoreboard(machine_for())
    for record in records[: line - 1]:
        board.commit(record)
    with pytest.raises(AssertionError) as caught:
        board.commit(records[line - 1])
    assert str(caught.value) == str(verdict(machine_for(), records, name="commit"))
    for call in (lambda: board.commit(records[line]), board.finish):
        with pytest.raises(ptoref.Mismatch, match="3 ULPs"):
            call()


def test_the_scoreboard_fails_a_testbench_that_stops_early():
    code = ptoref.assemble("C.BSTART.STD\n C.BSTOP")
    with pytest.raises(ptoref.Mismatch, match="ends after 1 instruction"), ptoref.Scoreboard(code) as board:
        board.commit(pc=0, insn=0x800, next_pc=2)


def test_a_scoreboard_that_is_dropped_early_warns(recwarn):
    def drop(*records, finishes=False):
        board = ptoref.Scoreboard(ptoref.assemble("C.BSTART.STD\n C.BSTOP"))
        with suppress(ptoref.Mismatch):
            for record in records:
                board.commit(record)
            if finishes:
                board.finish()

    start, stop = {"pc": 0, "insn": 0x800, "next_pc": 2}, {"pc": 2, "insn": 0, "next_pc": 4}
    gc.collect()
    recwarn.clear()
    drop(start, stop)
    drop(start, finishes=True)
    drop(stop)
    gc.collect()
    assert not recwarn
    with pytest.warns(RuntimeWarning, match="dropped after 1 instruction"):
        drop(start)


def test_the_distance_between_integers_is_not_in_ulps():
    text = "C.BSTART.STD; lui 32, ->a1; addi zero, 16, ->a3" + tload("S32", 1, 4, "a1", "a3", 128)
    setup = {"memory": {0x20000: bytes([5, 0, 0, 0])}}
    records = trace_of(machine_for(text, **setup))
    records[-1]["tiles"][0]["data"] = "07" + 15 * "00"
    report = verdict(machine_for(text, **setup), records)
    assert "distance     2\n" in str(report) and "ULP" not in report.to_html()
