"""Traces as they are really saved."""

import gzip
import json
import re
import tracemalloc

import pytest

import ptoref
from ptoref.trace import reader
from ptoref.trace.dialects import Fields, detect, read_row
from tests.trace.samples import cli, lines_of, machine_for, save_program, trace_of, verdict

NUMBER = re.compile(r"(?<=\":)[0-9]+")


def numbers(spell):
    return lambda text: NUMBER.sub(lambda match: spell(int(match[0])), text)


FORMS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "bom": lambda text: "\ufeff" + text,
    "blank lines": lambda text: "\n" + text.replace("\n", "\n  \n"),
    "no last newline": str.rstrip,
    "indented": lambda text: text.replace('{"pc"', '  { "pc"').replace("\n", " \t\n"),
    "decimal strings": numbers(lambda n: f'"{n:20}"'),
    "hex": numbers(lambda n: f'"{n:#018x}"'),
    "upper hex": numbers(lambda n: f'"{n:#X}"'),
    "unquoted hex": numbers(hex),
    "verilog hex": numbers(lambda n: f'"64\'h{n:x}"'),
    "signed": numbers(lambda n: str(n - (n >> 63 << 64))),
    "signed strings": numbers(lambda n: f'"{n - (n >> 63 << 64)}"'),
    "booleans": lambda text: text.replace('valid":1', 'valid":true').replace('valid":0', 'valid":false'),
    "upper data": lambda text: re.sub(r'(?<="data":")\w+', lambda match: match[0].upper(), text),
    "x where invalid": lambda text: text.replace('"trap_cause":0', '"trap_cause":x'),
    "extra fields": lambda text: text.replace('{"pc"', '{"note":"a:x, {é}","rob":[1,{"pc":2}],"pc"'),
    "chatter": lambda text: 'VCD info: dumpfile {a}\n{"seed":7}\n[0] 42\n' + text + "tb.sv:9: $finish at 5 ns\n",
}


@pytest.fixture(scope="module")
def good():
    return trace_of(machine_for())


def check(tmp_path, data, **options):
    (tmp_path / "t").write_bytes(data if isinstance(data, bytes) else data.encode())
    return ptoref.check_trace(machine_for(), tmp_path / "t", **options)


@pytest.mark.parametrize("form", FORMS)
def test_the_form_of_a_file_changes_no_verdict(tmp_path, good, form):
    bad = [*good[:-1], good[-1] | {"wb_data": 1}]
    assert check(tmp_path, FORMS[form](lines_of(good))).compared == verdict(machine_for(), good).compared
    assert check(tmp_path, FORMS[form](lines_of(good))).passed
    assert check(tmp_path, FORMS[form](lines_of(bad))).message == f"wb_data differs at step {len(good)}"


def test_hex_without_a_prefix_must_be_announced(tmp_path, good):
    text = numbers(lambda n: f'"{n:016x}"')(lines_of(good))
    assert check(tmp_path, text, radix=16).passed
    with pytest.raises(ptoref.InputError, match=r"t:1: pc .* --radix 16"):
        check(tmp_path, text)


def test_gzip_and_pipes(tmp_path):
    program, *options = save_program(tmp_path)
    assert cli("run", program, *options, "--trace", tmp_path / "t.gz").exit_code == 0
    packed = (tmp_path / "t.gz").read_bytes()
    assert cli("check", program, tmp_path / "t.gz", *options).exit_code == 0
    assert cli("check", program, "-", *options, stdin=packed).exit_code == 0
    assert cli("check", program, "-", *options, stdin=gzip.decompress(packed)).exit_code == 0
    assert cli("run", program, *options, "--trace", "-").stdout_bytes == gzip.decompress(packed)
    assert cli("check", program, "-", *options, stdin=b"").exit_code == 1
    cut = cli("check", program, "-", *options, stdin=packed[:-4])
    assert cut.exit_code == 2 and "gzip data is cut short" in cut.output


def test_a_gzipped_trace_is_the_same_file_each_time(tmp_path):
    for name in "a.gz", "b.gz":
        ptoref.write_trace(machine_for(), tmp_path / name)
    assert (tmp_path / "a.gz").read_bytes() == (tmp_path / "b.gz").read_bytes()


DAMAGE = {
    "the record is cut short": lambda line: line[:40],
    "is not JSON": lambda line: line + line,
    "part of a record": lambda line: line[20:],
    "is not a record": lambda line: "warning: reset",
    "wb_data is '0x1xz0': a valid field has x or z": lambda line: re.sub(r'"wb_data":\d+', '"wb_data":"0x1xz0"', line),
    "wb_valid is 'X': a valid field has x or z": lambda line: line.replace('"wb_valid":1', '"wb_valid":X'),
    "wb_valid is 2": lambda line: line.replace('"wb_valid":1', '"wb_valid":2'),
    "wb_data does not fit": lambda line: re.sub(r'"wb_data":(\d+)', lambda m: f'"wb_data":{int(m[1]) + 2**64}', line),
    "wb_data is 1e+19": lambda line: re.sub(r'"wb_data":\d+', '"wb_data":1e19', line),
    "next_pc is missing": lambda line: line.replace("next_pc", "npc"),
    "pc is null": lambda line: re.sub(r'"pc":\d+', '"pc":null', line),
    "tiles is 3": lambda line: line.replace("{", '{"tiles":3,'),
    "nested too deeply": lambda line: '{"a":' + "[" * 100_000,
    "binary or UTF-16": lambda line: "\0".join(line),
}


@pytest.mark.parametrize("message", DAMAGE)
def test_a_damaged_line_is_named(tmp_path, good, message):
    lines = lines_of(good).splitlines()
    lines[2] = DAMAGE[message](lines[2])
    with pytest.raises(ptoref.InputError, match=f"t:3: .*{re.escape(message)}"):
        check(tmp_path, "\n".join(lines))


def test_a_record_hidden_in_chatter_after_the_end(tmp_path, good):
    with pytest.raises(ptoref.InputError, match="part of a record"):
        check(tmp_path, lines_of(good) + "# " + lines_of(good[:1]))


def test_a_pretty_printed_array_is_explained(tmp_path, good):
    with pytest.raises(ptoref.InputError, match="one JSON object on a line of its own"):
        check(tmp_path, json.dumps(good, indent=2))


def test_records_with_nothing_to_compare(tmp_path):
    assert check(tmp_path, '{"cycle":0}\n{"cycle":1}\n').verdict == "empty"


def test_the_limit_on_a_line(tmp_path, good, monkeypatch):
    monkeypatch.setattr(reader, "MAX_LINE", 5000)
    with pytest.raises(ptoref.InputError, match="t:2: the line is longer"):
        check(tmp_path, lines_of([good[0], good[1] | {"note": "a" * 5000}]))


def test_linxcores_text_view(tmp_path):
    def row(r):
        data = r["mem_wdata"] if r["mem_is_store"] else r["mem_rdata"]
        kind, arrow = ("ST", "=") if r["mem_is_store"] else ("LD", "=>")
        access = f"{kind}{r['mem_size']}@{r['mem_addr']:#x}{arrow}{data:#018x}" if r["mem_valid"] else "-"
        write = f"r{r['wb_rd']}={r['wb_data']:#018x}" if r["wb_valid"] else "-"
        return (
            f"seq={r['seq']:08} | pc={r['pc']:#018x} | insn={r['insn']:#x} | len={r['len']} | next={r['next_pc']:#x}"
            f" | src0=- | dst={write} | wb={write} | mem={access} | trap=- | asm=a, ->b\n"
        )

    text = "".join(map(row, trace_of(machine_for(), "linxcore")))
    assert check(tmp_path, text).passed
    assert check(tmp_path, text.replace("ST1@", "ST2@")).difference.field == "mem_size"


def test_memory_does_not_grow_with_the_trace(tmp_path):
    def peak(rounds):
        text = "loop: C.BSTART COND, loop\n addi a0, 1, ->a0\n sdi a0, [zero, 0]\n setc.ne a0, a1\n C.BSTOP"
        ptoref.write_trace(machine_for(text, gpr={"a1": rounds}), tmp_path / "t")
        machine = machine_for(text, gpr={"a1": rounds})
        tracemalloc.start()
        assert ptoref.check_trace(machine, tmp_path / "t").steps == 5 * rounds
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    peak(1)  # The first check imports modules.
    assert peak(1000) < peak(100) + 20_000


SAMPLES = {
    ".qemu.": "qemu",
    ".pyc.": "pycircuit",
    "minst": "linx-model",
    "linx-model": "linx-model",
    ".txt": "linxcore",
}


def test_every_row_of_the_real_samples_is_read(shared):
    for path in (shared / "toolchain/traces").iterdir():
        records = list(reader.read_records(path))
        dialect = detect(records[0][1])
        rows = [read_row(Fields(record, "", 10), line, dialect) for line, record in records]
        assert dialect.name == next(name for mark, name in SAMPLES.items() if mark in path.name)
        assert len(rows) == len(path.read_text().splitlines())
        assert dialect.omits_markers or [row.next_pc for row in rows[:-1]] == [row.pc for row in rows[1:]]
