"""Compiled loops: their statements, data, exceptions, natives, and when they are compiled."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from ptoref.asl import AslError, AslException, AslRuntimeError, Native, Source, translate
from ptoref.asl.native import linker, loops, store
from ptoref.cli.asl import command

BACKENDS = ["python", "numba"]


def program_of(text, **options):
    return translate([Source("test.asl", text)], **options)


PROGRAM = program_of("""
type Colour of enumeration {Red, Green, Blue};
type Point of record {x: integer, wide: bits(100), on: boolean, name: string};
type Shape of record {colour: Colour, corners: array [[2]] of Point, grid: array [[2]] of array [[3]] of bits(8)};
type Fault of exception {lane: integer, text: string};

var Cells: array [[10000]] of bits(64);
var Bytes: array [[10000]] of bits(8);
var Flags: bits(5);
var Last: Shape;
var Calls: integer;

func Squares() => array [[5]] of Point
begin
    var table: array [[5]] of Point;
    for i = 0 to 4 do table[[i]].x = i * i; table[[i]].name = "#" ++ i; end;
    return table;
end;
let Table = Squares();

func Look(i: integer) => (integer, string) begin pragma loop 1; return (Table[[i]].x, Table[[i]].name); end;

func Swapped(shape: Shape) => Shape
begin
    var result = shape;
    for i = 0 to 1 do result.corners[[i]] = shape.corners[[1 - i]]; result.grid[[i]] = shape.grid[[1 - i]]; end;
    return result;
end;

func Turn(shape: Shape) => Shape
begin
    pragma loop 1;
    var turned = Swapped(shape);
    let before = turned;
    turned.grid[[1]][[2]] = turned.grid[[1]][[2]] + 1;
    turned.corners[[0]].wide = NOT turned.corners[[0]].wide;
    turned.colour = if shape.colour == Blue then Red else Blue;
    Last.grid = before.grid;
    Last.corners[[1]].x = -7;
    return turned;
end;

func Loops(n: integer{1..1000}) => (integer, integer, integer, integer)
begin
    pragma loop n;
    var (x, steps, digits, horner) = (n as integer, 0 as integer, 0 as integer, 0 as integer);
    while x != 1 looplimit 1000 do
        x = if x MOD 2 == 0 then x DIV 2 else 3 * x + 1;
        steps = steps + 1;
    end;
    x = n;
    repeat x = x DIVRM 10; digits = digits + 1; until x == 0 looplimit 10;
    for i = n MOD 7 downto 2 do horner = 10 * horner + i; end;
    var (a, b) = (0 as integer, 1 as integer);
    for i = 1 to n MOD 50 do (a, b) = (b, a + b); end;
    return (steps, digits, horner, a);
end;

func Counted() => integer begin Calls = Calls + 1; return Calls; end;
func Order(stop: boolean) => integer
begin
    pragma loop 1;
    Calls = 0;
    let first = Calls * 100 + Counted() * 10 + Calls;
    return if stop || Counted() > 1 then first + 1000 * Calls else -1;
end;

func Xor(d: integer, a: integer, b: integer, n: integer)
begin
    pragma loop n;
    for i = 0 to n - 1 do
        Cells[[d + i]] = Cells[[a + i]] XOR Cells[[b + i]];
        Flags = Flags OR Cells[[d + i]][4:0];
    end;
end;

func Mix(colour: Colour, x: bits(64), y: bits(64)) => bits(64)
begin
    var result = x;
    case colour of
        when Red => result = x + y;
        when Green => result = x - y;
        when Blue => for round = 1 to 3 do result = ROR(result, 7) XOR y; end;
    end;
    if result[63] == '1' then Flags = Flags OR '00100'; end;
    return result;
end;
func MixAll(colour: Colour, d: integer, a: integer, n: integer)
begin
    pragma loop n;
    for i = 0 to n - 1 do Cells[[d + i]] = Mix(colour, Cells[[a + i]], Cells[[d + i]]); end;
end;

func Stride(start: integer, step: integer, first: integer, last: integer)
begin
    pragma loop 1;
    for i = first to last do Bytes[[start + step * i]] = Bytes[[start + step * i]] + 1; end;
    for i = last downto first do Bytes[[start - 2 * i]] = Bytes[[start - 2 * i]] + 1; end;
end;

func Stop(lane: integer, text: string) begin throw Fault {lane = lane, text = text ++ ", flags " ++ UInt(Flags)}; end;
func Require(holds: boolean, lane: integer, text: string) begin if !holds then Stop(lane, text); end; end;
func Inspect(lane: integer, what: string)
begin
    var seen: array [[3]] of bits(70);
    for i = 0 to 2 do seen[[i]] = ZeroExtend{70}(Cells[[lane]]) + i; end;
    Flags = Flags OR seen[[0]][4:0];
    if seen[[0]][8] == '1' then Stop(lane, what ++ " holds " ++ UInt(seen[[2]])); end;
    Require(seen[[0]][9] == '0', lane, "lane " ++ lane ++ " is " ++ seen[[0]][11:0] ++ " " ++ (lane > 1));
    assert seen[[0]][10] == '0';
end;
func Scan(n: integer, what: string)
begin
    pragma loop n;
    for lane = 0 to n - 1 do Inspect(lane, what); Bytes[[lane]] = Ones{8}; end;
end;
""")


@pytest.fixture(params=BACKENDS)
def state(request):
    return PROGRAM.instantiate(backend=request.param)


def test_constant_tables(state):
    assert [state.function("Look")(i) for i in (0, 3, 4)] == [(0, "#0"), (9, "#3"), (16, "#4")]
    with pytest.raises(AslRuntimeError, match="5"):
        state.function("Look")(5)


def test_records_and_arrays_are_values(state):
    point, shape = PROGRAM.record("Point"), PROGRAM.record("Shape")
    given = shape(1, [point(-1, 1 << 99, True, "p"), point(2, 5, False, "q")], [[1, 2, 255], [4, 5, 6]])
    before = repr(given)
    turned = state.function("Turn")(given)
    assert repr(given) == before
    assert [(p.x, p.wide, p.on, p.name) for p in turned.corners] == [
        (2, 2**100 - 6, False, "q"),
        (-1, 2**99, True, "p"),
    ]
    assert (turned.colour, list(map(list, turned.grid))) == (2, [[4, 5, 6], [1, 2, 0]])
    assert list(map(list, state["Last"].grid)) == [[4, 5, 6], [1, 2, 255]]
    assert [p.x for p in state["Last"].corners] == [0, -7]


@pytest.mark.parametrize("width", [65, 128, 192, 320])
def test_arrays_of_wide_elements(width):
    """The array crosses as a global, an argument, a table, a local copy, a result and a throw."""
    program = program_of(f"""
    type Row of array [[3]] of bits({width});
    type Stop of exception {{row: Row}};
    pure func Counting() => Row
    begin
        var row: Row;
        for i = 0 to 2 do row[[i]] = Ones{{{width}}} - i; end;
        return row;
    end;
    let Fixed = Counting();
    var Kept: array [[2]] of Row;
    func Mix(given: Row, n: integer{{0..1}}, stop: boolean) => Row
    begin
        pragma loop 1;
        var row = given;
        for i = 0 to 2 do row[[i]] = (row[[i]] XOR Fixed[[i]]) + Kept[[n]][[i]]; end;
        Kept[[n]] = row;
        if stop then throw Stop {{row = row}}; end;
        return row;
    end;
    """)
    state, given = program.instantiate(backend="numba"), [(5 + i << width - 4) + i for i in range(3)]
    once = [value ^ 2**width - 1 - i for i, value in enumerate(given)]
    assert state.function("Mix")(given, 1, False) == once
    with pytest.raises(AslException) as caught:
        state.function("Mix")(given, 1, True)
    twice = [2 * value % 2**width for value in once]
    assert (caught.value.row, state["Kept"]) == (twice, [[0, 0, 0], twice])


def test_while_repeat_and_for(state):
    assert state.function("Loops")(27) == (111, 2, 65432, 196418)
    assert state.function("Loops")(1) == (0, 1, 0, 1)


def test_effects_come_in_order(state):
    assert (state.function("Order")(True), state.function("Order")(False), state["Calls"]) == (1011, 2011, 2)


def test_overlapping_ranges_go_one_element_at_a_time(state):
    state["Cells"][0] = 0x123
    state.function("Xor")(1, 0, 5000, 100)
    assert (list(state["Cells"][:102]), state["Flags"]) == ([0x123] * 101 + [0], 3)


def optimised(name):
    loop = PROGRAM.loops().loops[name]
    return linker.optimised(loop.routines([None] * len(loop.plan.modes)), store.bitcode, "loop")


@pytest.mark.parametrize("loop", ["Xor", "MixAll"])
def test_loops_are_vectorised_despite_checks_choices_and_flags(loop):
    with optimised(loop) as module:
        assert " x i64>" in str(module)


def test_linking_closes_its_llvm_module():
    """An exception can put the linker's frames in a cycle, which the garbage collector frees in any order."""
    with optimised("Xor") as module:
        pass
    assert module.closed


@given(st.sampled_from([0, 20, 9980, 9999, 2**62]), *[st.integers(-12, 12)] * 3)
def test_an_index_out_of_range_stops_at_the_same_element(start, step, first, last):
    expected, bad = bytearray(10000), None
    for index in [start + step * i for i in range(first, last + 1)] + [
        start - 2 * i for i in range(last, first - 1, -1)
    ]:
        if not 0 <= index < 10000:
            bad = index
            break
        expected[index] += 1
    for backend in BACKENDS:
        state = PROGRAM.instantiate(backend=backend)
        if bad is None:
            state.function("Stride")(start, step, first, last)
        else:
            with pytest.raises(AslRuntimeError, match=rf" {bad}\b"):
                state.function("Stride")(start, step, first, last)
        assert state["Bytes"] == expected


@pytest.mark.parametrize(
    ("cell", "text"),
    [(2**64 - 1, f"the tile holds {2**64 + 1}, flags 31"), (0x204, "lane 2 is 0x204 TRUE, flags 5")],
)
def test_a_throw_keeps_its_message_and_the_effects_before_it(state, cell, text):
    state["Cells"][0], state["Cells"][2] = 1, cell
    with pytest.raises(AslException) as caught:
        state.function("Scan")(9, "the tile")
    assert (caught.value.lane, caught.value.text) == (2, text)
    assert (state["Flags"], list(state["Bytes"][:3])) == (1 | cell % 32, [255, 255, 0])


def test_a_failed_assertion_points_at_its_line(state):
    state["Cells"][1] = 0x400
    with pytest.raises(AslRuntimeError) as caught:
        state.function("Scan")(9, "")
    name, place = caught.value.stack[0]
    assert (name, place.text.strip()) == ("Inspect", "assert seen[[0]][10] == '0';")


def test_an_argument_of_more_than_64_bits_is_an_error():
    with pytest.raises(AslRuntimeError, match="more than 64 bits"):
        PROGRAM.instantiate(backend="numba").function("Xor")(0, 0, 0, 2**64)


def test_instances_share_code_but_no_state():
    one, other = (PROGRAM.instantiate(backend="numba") for _ in range(2))
    one["Cells"][1] = 7
    one.function("Xor")(0, 1, 2, 1)
    other.function("Xor")(0, 1, 2, 1)
    assert (one["Cells"][0], one["Flags"], other["Cells"][0], other["Flags"]) == (7, 7, 0, 0)


@pytest.mark.parametrize(
    ("statement", "complaint"),
    [
        ("x = Down(x);", "call Down recursively"),
        ("x = RoundDown(Real(x) * 0.5);", "real"),
        ("println x;", "print"),
        ("try x = Down(x); catch when E => pass; end;", "catch"),
        ('Text = "is " ++ x;', "build a string"),
        ('if Text == "a" ++ x then x = 1; end;', "build a string"),
    ],
)
def test_what_cannot_be_compiled_is_an_error_at_its_line(statement, complaint):
    text = f"""type E of exception {{-}}; var Text: string;
        func Work(n: integer) => integer begin pragma loop 1; var x = n;
        {statement} return x; end;
        func Down(x: integer) => integer begin for i = 1 to x do return Down(x - 1); end; return 0; end;"""
    program = program_of(text)
    for attempt in program.loops().check, lambda: program.instantiate(backend="numba").function("Work")(1):
        with pytest.raises(
            AslError,
            match=rf"test\.asl:{4 if 'recurs' in complaint else 3}:\d+: Work is a compiled loop, so .*{complaint}",
        ):
            attempt()


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_loop_passes_a_message_to_a_function_that_throws_it(backend):
    """The function has a long message of its own, and is called where it may not run at all."""
    filler = " ++ ".join(['" " ++ x'] * 20)
    program = program_of(f"""type Stop of exception {{text: string}};
        noreturn func Refuse(text: string) begin repeat throw Stop {{text = text}}; until TRUE; end;
        func Counts(x: integer, what: string) => boolean
        begin
            if x > 4 then Refuse(what ++ {filler}); end;
            return x MOD 2 == 1;
        end;
        func CountOdd(n: integer) => integer
        begin
            pragma loop n;
            var count: integer = 0;
            for i = 0 to n do if i > 1 && Counts(i, "lane " ++ i) then count = count + 1; end; end;
            return count;
        end;""")
    count_odd = program.instantiate(backend=backend).function("CountOdd")
    assert count_odd(4) == 1
    with pytest.raises(AslException) as stop:
        count_odd(9)
    assert stop.value.text == "lane 5" + " 5" * 20


@pytest.mark.parametrize("pragma", ["", "pragma inline;"])
def test_a_large_function_is_inlined_on_request_and_so_is_its_small_caller(pragma):
    terms = " XOR ".join(f"Cells[[i + {n}]]" for n in range(20))
    program = program_of(f"""var Cells: array [[5000]] of bits(8);
        func Large(i: integer) => bits(8) begin {pragma} return {terms}; end;
        func Small(i: integer) => bits(8) begin return NOT Large(2 * i); end;
        func Mix(n: integer) begin pragma loop n; for i = 0 to n do Cells[[i + 100]] = Small(i); end; end;""")
    source = program.loops().source()
    assert ("asl.Large" in source, "asl.Small" in source) == (not pragma, False)
    state = program.instantiate(backend="numba")
    state["Cells"][21] = 0x0F
    state.function("Mix")(1)
    assert list(state["Cells"][100:102]) == [0xFF, 0xF0]


def test_a_loop_compares_strings_and_calls_its_host():
    text = """var Text: string; func Outside(x: integer, s: string) => (integer, string) begin unreachable; end;
        func Work(n: integer) => (integer, string) begin pragma loop 1;
        return if Text IN {"a", "b"} then Outside(n, "is " ++ n) else (0, Text); end;"""
    state = program_of(text, hosted=["Outside"]).instantiate({"Outside": lambda x, s: (-x, s.upper())}, "numba")
    state["Text"] = "c"
    assert state.function("Work")(4) == (0, "c")
    state["Text"] = "b"
    assert state.function("Work")(4) == (-4, "IS 4")


TWINS = """
type Pair of record {value: bits(16), negate: boolean};
var Flags: bits(5);
func Scale(pair: Pair) => (bits(16), boolean)
begin
    pragma twin;
    Flags = Flags OR '00001';
    return (if pair.negate then Zeros{16} - pair.value else pair.value, FALSE);
end;
func Offset(x: integer) => integer begin return x; end;
func Work(value: bits(16), negate: boolean) => (integer, boolean)
begin
    pragma loop 1;
    let (scaled, was_twin) = Scale(Pair {value = value, negate = negate});
    return (Offset(UInt(scaled)), was_twin);
end;
"""


def with_natives(backend, offset="offset"):
    natives = {
        "Scale": Native("tests.asl.numba_natives:scale", globals=("Flags",), partial=True),
        "Offset": Native(f"tests.asl.numba_natives:{offset}"),
    }
    return program_of(TWINS, hosted=["Offset"]).instantiate({"Offset": lambda x: x + 5}, backend, natives=natives)


@pytest.mark.parametrize(
    ("backend", "negate", "result", "flags"),
    [("python", False, (75, False), 1), ("numba", False, (4469, True), 2), ("numba", True, (65471, False), 1)],
)
def test_loops_call_twins_which_may_decline(backend, negate, result, flags):
    state = with_natives(backend)
    assert (state.function("Work")(70, negate), state["Flags"]) == (result, flags)


def test_a_twin_needs_its_pragma():
    natives = {"Scale": Native("tests.asl.numba_natives:scale")}
    with pytest.raises(AslError, match=r"Scale has a twin, so it must start with `pragma twin;`"):
        program_of(TWINS.replace("pragma twin;", "")).loops(natives).check()


def test_a_native_that_returns_a_float_is_refused():
    with pytest.raises(AslError, match=r"(?s)cannot compile the loop Work.*float64"):
        with_natives("numba", "mistaken").function("Work")(1, False)


MODES = """
func Work(op: integer{0..2}, negate: boolean, n: integer) => integer
begin
    pragma loop n;
    case op of when 0 => return n; when 1 => return if negate then -n else 2 * n; when 2 => return 7; end;
end;
"""


@pytest.fixture
def uncompiled(tmp_path, monkeypatch):
    """A loop that nothing has compiled yet, not even in this process, and the function that runs it."""
    monkeypatch.setenv("PTOREF_CACHE", str(tmp_path))
    monkeypatch.setattr(store, "_loaded", {})
    program = program_of(MODES)
    return program.loops().loops["Work"], program.instantiate(backend="auto").function("Work")


def test_a_loop_with_large_calls_skips_its_general_version(uncompiled):
    loop, run = uncompiled
    big = loops.COMPILE_WORK
    assert (run(1, True, 10), loop.entry, loop.special) == (-10, None, {})
    assert [run(1, True, big), run(1, False, big), run(1, True, 3), run(2, True, 3)] == [-big, 2 * big, -3, 7]
    assert (set(loop.special), loop.entry) == ({(1, True), (1, False), (2, True)}, None)


def test_a_loop_with_small_calls_is_specialised_only_after_much_work(uncompiled):
    loop, run = uncompiled
    small = loops.LARGE_CALL_WORK - 1
    assert {run(0, True, small) for _ in range(loops.COMPILE_WORK // small + 1)} == {small}
    assert loop.entry and not loop.special
    assert {run(0, True, small) for _ in range(loops.SPECIALISE_WORK // small + 1)} == {small}
    assert set(loop.special) == {(0, True)}


def start(cache, backend, text=MODES):
    script = f"""
import sys
from ptoref.asl import Source, translate
result = translate([Source("loop.asl", {text!r})]).instantiate(backend={backend!r}).function("Work")(1, False, 21)
print(result, *(name for name in ("llvmlite", "numba") if name in sys.modules))"""
    environment = {**os.environ, "PTOREF_CACHE": str(cache)}
    root = Path(__file__).parents[2]
    return subprocess.Popen(
        [sys.executable, "-c", script], cwd=root, env=environment, stdout=subprocess.PIPE, text=True
    )


def output(process):
    return process.communicate()[0].strip()


def test_small_work_imports_no_compiler(tmp_path):
    assert [output(start(tmp_path, backend)) for backend in ("python", "auto")] == ["42", "42"]


def test_the_cache_outlives_races_unrelated_edits_and_damage(tmp_path):
    assert {output(process)[:2] for process in [start(tmp_path, "numba") for _ in range(3)]} == {"42"}
    assert output(start(tmp_path, "numba", f"var Unrelated: integer;\n\n{MODES}")) == "42 llvmlite"
    assert output(start(tmp_path, "numba", MODES.replace("2 * n", "3 * n"))) == "63 llvmlite"
    for path in tmp_path.rglob("*.aslc"):
        path.write_bytes(path.read_bytes()[:-9])
    assert output(start(tmp_path, "numba")) == "42 llvmlite"


def test_a_cache_that_cannot_be_written_is_no_error(tmp_path):
    (tmp_path / "file").touch()
    assert output(start(tmp_path / "file" / "cache", "numba")) == "42 llvmlite"


def test_emit_prints_the_loops(tmp_path):
    (tmp_path / "loop.asl").write_text(MODES)
    result = CliRunner().invoke(command, ["emit", "--backend", "numba", str(tmp_path / "loop.asl")])
    assert result.exit_code == 0
    assert '@"asl.Work"(ptr %frame, i64 %op_' in result.output
