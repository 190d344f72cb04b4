"""Traces as they are really saved."""

import gzip
import json
import re
import tracemalloc

import pytest

import ptoref
from ptoref.trace.readers import lines as reader
from ptoref.trace.readers.ports import Reader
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
    "messages": lambda text: 'VCD info: dumpfile {a}\n{"seed":7}\n[0] 42\n' + text + "tb.sv:9: $finish at 5 ns\n",
    "transcript": lambda text: "".join(f"# {line}\n# UVM_INFO e.sv(4) @ 9: no error yet\n" for line in text.split()),
    "time stamps": lambda text: "".join(
        f"[{n:6}] \x1b[32mcommit:\x1b[0m {line}\n" for n, line in enumerate(text.split())
    ),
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
    "this is part of a record;": lambda line: line[-9:],
    "this is part of a record; each": lambda line: line[30:] + line,
    "this is part": lambda line: "seq=2;pc=0x1006;insn=0x21197",
    "wb_data twice": lambda line: line.replace('"wb_data"', '"wb_data":1,"wb_data"'),
    "is missing from this record": lambda line: re.sub(r'"pc":\d+,', "", line),
    "wb_date is nearly wb_data": lambda line: line.replace("{", '{"wb_date":3,'),
    "up to version 2": lambda line: line.replace("{", '{"ptoref":3,'),
    "wb_data is '0x1xz0': a valid field has x or z": lambda line: re.sub(r'"wb_data":\d+', '"wb_data":"0x1xz0"', line),
    "wb_valid is 'X': a valid field has x or z": lambda line: line.replace('"wb_valid":1', '"wb_valid":X'),
    "wb_valid is 2": lambda line: line.replace('"wb_valid":1', '"wb_valid":2'),
    "wb_data does not fit": lambda line: re.sub(r'"wb_data":(\d+)', lambda m: f'"wb_data":{int(m[1]) + 2**64}', line),
    "wb_data is 1e+19": lambda line: re.sub(r'"wb_data":\d+', '"wb_data":1e19', line),
    "npc is nearly": lambda line: line.replace("next_pc", "npc"),
    "pc is missing": lambda line: re.sub(r'"pc":\d+', '"pc":null', line),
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


def test_a_record_hidden_in_a_message_after_the_end(tmp_path, good):
    assert check(tmp_path, lines_of(good) + "# " + lines_of(good[:1])).verdict == "long"


def test_a_pretty_printed_array_is_explained(tmp_path, good):
    with pytest.raises(ptoref.InputError, match="one JSON object on a line of its own"):
        check(tmp_path, json.dumps(good, indent=2))


def test_records_with_nothing_to_compare(tmp_path):
    for text in ("", "\n", '{"type":"fetch"}\n', "pc,insn\n", "- tb.sv:9: Verilog $finish\n"):
        assert check(tmp_path, text).verdict == "empty"


@pytest.mark.parametrize(
    "text",
    ["cycle pc value\n1 0 0\n2 2 1\n", '{"program":"p","trace":"t"}', "C.BSTART.STD\n", "int error;\n", "0 1 2\n"],
)
def test_a_file_that_is_no_trace(tmp_path, text):
    with pytest.raises(ptoref.InputError, match="t:1: this is no trace"):
        check(tmp_path, text)


ERRORS = [
    "%Error: core.sv:88: Assertion failed",
    "[120] %Fatal: tb.sv:3: stop",
    "# ** Error: (vsim-3601) Iteration limit reached",
    "UVM_ERROR env.sv(40) @ 120: uvm_test_top [SB] bad parity",
    "UVM_FATAL :    1",
    "xmsim: *E,ASRTST (./core.sv,88): (time 20 NS) Assertion a has failed",
    "Error-[NOA] Null object access",
    '"core.sv", 88: top.a1: started at 10s failed at 10s',
    "ERROR: core.sv:88: 0 is no state",
    "\x1b[31mFATAL\x1b[0m: tb.sv:9:",
    "# Errors: 2, Warnings: 0",
    "** TESTS=2 PASS=1 FAIL=1 SKIP=0",
    "UVM_INFO @ 9: TEST FAILED",
    "%Error: wrong pc or flags",
    'sim: {"code":3} Assertion failed',
    '{"type":"log","message":"Assertion failed"}',
    "AssertionError: 1 != 2",
    "Segmentation fault (core dumped)",
    '{"type":"trap","pc":2,"trap_valid":1,"trap_cause":34}',
    '{"type":"exception","cause":2}',
    '{"event":"interrupt"}',
    '{"type":"status","trap_valid":1}',
    '{"error":"parity"}',
    '{"valid":0,"pc":0,"trap_valid":1}',
]
HARMLESS_MESSAGES = [
    "UVM_ERROR :    0",
    "Number of demoted UVM_FATAL reports  :    0",
    "# Errors: 0, Warnings: 3",
    "** TESTS=1 PASS=1 FAIL=0 SKIP=0",
    "finished with 0 errors",
    "%Warning-WIDTH: core.sv:3: may be an error",
    "VCD info: dumpfile out/error/fail.vcd opened for output.",
    "loading tests/fatal.memh",
    "tracing pc and insn",
    'Compiled "core.sv": 88 lines',
    'INFO config {"seed":1} loaded',
    '{"type":"reset","deasserted":1,"deferred":2}',
    "reset done, pc = 0x1000",
    '{"type":"occ","pc":4096,"stage":"IF","stall":0}',
    '{"seed":7,"errors":0,"default":1}',
]


@pytest.mark.parametrize("place", [0, 5, -1])
def test_an_error_fails_and_other_messages_do_not(tmp_path, good, place):
    def with_line(line):
        lines = [*lines_of(good).splitlines(), ""]
        lines.insert(place, line)
        return check(tmp_path, "\n".join(lines))

    assert [line for line in HARMLESS_MESSAGES if not with_line(line)] == []
    assert [line for line in ERRORS if with_line(line).verdict != "simulator_error"] == []
    assert with_line(ERRORS[0]).difference.line == place % (len(good) + 1) + 1


NEARLY_OURS = """tile Tiles STORES store flag fflags write acceses trapValid wb1_valid wb_rd2 wb2_data dst1_valid rd2
t_data second_write mem2_addr exception dst0_valid"""


@pytest.mark.parametrize("key", NEARLY_OURS.split())
def test_a_key_that_is_nearly_ours(tmp_path, good, key):
    text = lines_of([*good[:3], good[3] | {key: 1}, *good[4:]])
    with pytest.raises(ptoref.InputError, match=f"t:4: {key} .* --columns {key}=-"):
        check(tmp_path, text)
    assert check(tmp_path, text, columns=f"{key}=-")


def test_the_extra_keys_of_the_known_tools(tmp_path, good):
    keys = (
        "cycle seq slot core_id uop_uid parent_uid block_uid block_bid load_store_id is_bstart is_bstop op op_name rob"
    )
    keys += " template_kind bid gid rid rob_valid lane_id tile_meta tile_ref_src trapno_full next_pc_hex asm time line"
    assert check(tmp_path, lines_of(record | dict.fromkeys(keys.split(), 1) for record in good))


def test_another_pe_is_not_modelled(tmp_path, good):
    assert check(tmp_path, lines_of(record | {"pe": 0} for record in good))
    with pytest.raises(ptoref.NotModelledError, match="t:6: pe is 1"):
        check(tmp_path, lines_of(record | {"pe": int(n == 5)} for n, record in enumerate(good)))


def test_the_limit_on_a_line(tmp_path, good, monkeypatch):
    monkeypatch.setattr(reader, "MAX_LINE", 5000)
    with pytest.raises(ptoref.InputError, match="t:2: the line is longer"):
        check(tmp_path, lines_of([good[0], good[1] | {"note": "a" * 5000}]))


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
    assert peak(4000) < peak(1000) + 20_000


def test_every_row_of_the_real_samples_is_read(shared):
    samples = list((shared / "toolchain/traces").iterdir())
    assert samples
    for path in samples:
        source = Reader(path.name, 0)
        commits = [
            port.commit(line, port.select(line, record))
            for line, record in reader.read_records(path, source.names)
            for port in source.ports(line, record)
        ]
        assert len(commits) == len(path.read_text().splitlines()) and any(commit.write for commit in commits)
        assert "linxcore" in path.name or [each.next_pc for each in commits[:-1]] == [each.pc for each in commits[1:]]
