"""The passes and the emitter change no result, and do save the work that they are there to save."""

import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ptoref.asl.semantics import operations

from .helpers import build, from_environment, in_main, interpreted, output, python_text
from .random_programs import random_program

STATE = """
type Row of array [[2]] of integer;
type Box of record {n: integer, row: Row, long: array [[1000]] of integer};
var G: Box;
var Kept: Box;
func Touch() begin for i = 0 to 0 do G.n = G.n + 1; G.row[[0]] = G.n; G.long[[0]] = G.n; end; end;
func Show(x: Box) begin for i = 0 to 0 do print x.n, x.row[[0]], x.long[[0]], " "; end; end;
func ShowLate(x: Box) begin Touch(); Show(x); end;
func Keep(x: Box) begin for i = 0 to 0 do Kept = x; end; end;
func Same(x: Box) => Box begin for i = 0 to 0 do print ""; end; return x; end;
func Renumbered(x: Box) => Box begin var y = x; y.n = 9; return y; end;
func Bumped() => integer begin Touch(); return 0; end;
"""


@pytest.mark.parametrize(
    ("statements", "expected"),
    [
        ("let old = G; Touch(); Show(old); Show(G);", "111 222 "),
        ("ShowLate(G);", "111 "),
        ("Keep(G); Touch(); Show(Kept);", "111 "),
        ("Kept = Renumbered(G); Touch(); Show(Kept);", "911 "),
        ("let old = G; G = Same(old); Touch(); Show(old);", "111 "),
        ("let old = G; G = Renumbered(old); Touch(); Show(old);", "111 "),
        ("var mine = G; mine.row[[0]] = 5; mine.long[[0]] = 6; Show(G); G = mine; Touch(); Show(mine);", "111 156 "),
        ("var mine: Box; mine.n = 4; let either = if G.n == 1 then G else mine; Touch(); Show(either);", "111 "),
        ("let (a, b) = (G, G.row); Touch(); Show(a); print b[[0]];", "111 1"),
        ("print G.row[[Bumped()]];", "1"),
        (
            "var all: array [[2]] of Box; all[[0]].row[[0]] = 3; Show(all[[1]]); var other: Box; Show(other);",
            "000 000 ",
        ),
    ],
)
def test_records_and_arrays_are_values(statements, expected):
    assert output(in_main("Touch();" + statements, STATE)) == expected


UPDATES = """
type Stop of exception {-};
var Boxes: array [[2]] of Box;
func With(x: Box, n: integer) => Box
begin var y = x; if x.n > 5 then y.n = 0; else y.long[[0]] = x.n + n; end; y.row[[0]] = n; return y; end;
func Forwarded(x: Box, n: integer) => Box begin return With(x, n); end;
func Swapped(x: Box) => Box begin var y = x; y.n = x.row[[0]] + 3; y.row[[0]] = x.n; return y; end;
func Merged(x: Box, other: Box) => Box begin var y = x; y.n = 7; y.row[[0]] = other.n; return y; end;
func Peeking(x: Box) => Box begin var y = x; y.n = 7; y.row[[0]] = G.n; return y; end;
func Stopped(x: Box) => Box begin var y = x; y.n = 7; if y.row[[0]] == 1 then throw Stop {-}; end; return y; end;
"""


@pytest.mark.parametrize(
    ("statements", "expected"),
    [
        ("let old = G; G = With(G, 3); Show(old); Show(G);", "111 134 "),
        ("var mine = G; mine = Forwarded(mine, mine.n + 1); Show(G); Show(mine);", "111 123 "),
        ("G = With(G, Bumped()); Show(G);", "101 "),
        ("G = Swapped(G); Show(G);", "411 "),
        ("var mine = G; mine = Merged(mine, mine); Show(mine);", "711 "),
        ("G = Peeking(G); Show(G);", "711 "),
        ("try G = Stopped(G); catch when Stop => Show(G); end;", "111 "),
        ("Boxes[[1]] = G; Boxes[[0]] = With(Boxes[[1]], 3); Show(Boxes[[0]]); Show(Boxes[[1]]);", "134 111 "),
        ("for i = 0 to 1 do Boxes[[i]] = With(Boxes[[i]], i); end; Show(Boxes[[0]]); Show(Boxes[[1]]);", "000 011 "),
    ],
)
def test_assigning_a_changed_copy_back_keeps_values_apart(statements, expected):
    assert output(in_main("Touch();" + statements, STATE + UPDATES)) == expected


def test_assigning_a_changed_copy_back_copies_nothing():
    work = "func Work(i: integer{0..1}) begin Boxes[[i]] = Forwarded(Boxes[[i]], 4); end;"
    instance = build(STATE + UPDATES + work).instantiate()
    instance.function("Work")(1)
    long = instance["Boxes"][1].long
    instance.function("Work")(1)
    assert instance["Boxes"][1].long is long and long[0] == 4


def test_reading_and_updating_in_place_copy_nothing():
    program = build(STATE + "func Work() begin let seen = G; Show(seen); Show(G); Touch(); G.row[[1]] = 2; end;")
    instance = program.instantiate(write=len)
    instance.function("Work")()
    box = instance["G"]
    parts = box.row, box.long
    instance.function("Work")()
    assert instance["G"] is box and box.row is parts[0] and box.long is parts[1]
    assert list(box.row) == [2, 2]


@pytest.mark.parametrize(
    ("function", "line"),
    [
        ("F(x: bits(64), y: bits(64)) => bits(64) begin return x + y + x;", "return (x + y + x) & 0xFFFFFFFFFFFFFFFF"),
        ("F(x: bits(16)) => bits(32) begin return ZeroExtend{32}(x[15:8]);", "return x >> 8"),
        ("F(i: integer) => bit begin if i >= 0 && i < 4 then return A[[i]]; end; return '0';", "return A[i]"),
        ("F(i: integer{0..3}) => bit begin return Get(i);", "return A[i]"),
        ("F() => integer begin if Fast then return 1; else return UInt(A[[0]]); end;", "return 1"),
    ],
)
def test_generated_code_is_plain(function, line):
    shared = (
        "config Fast: boolean = TRUE; var A: array [[4]] of bit; func Get(i: integer) => bit begin return A[[i]]; end;"
    )
    text = python_text(f"{shared} func {function} end;").partition("def F(")[2].partition("\n\n")[0]
    assert line in [each.strip() for each in text.splitlines()]
    assert "fail" not in text and "Get" not in text


UNARY = ["neg", "abs", "bit_count", "bit_length"]
BINARY = ["add", "sub", "mul", "div", "mod", "pow", "shl", "shr", "and", "or", "xor", "wrap", "min", "max"]
BINARY += ["eq", "ne", "lt", "le", "gt", "ge"]
bounds = st.none() | st.integers(0, 20)
spans = st.tuples(st.integers(-70, 70), bounds, bounds)


@pytest.mark.parametrize("op", UNARY + BINARY)
@given(spans, spans)
def test_intervals_hold_every_result(op, first, second):
    x, y = first[0], second[0]
    x = abs(x) if op.startswith("bit_") else x
    y = abs(y) + (op in ("div", "mod")) if op in ("div", "mod", "pow", "shl", "shr", "wrap") else y
    operands = [(x, *first[1:])] + [(y, *second[1:])] * (op in BINARY)
    around = [
        (None if below is None else v - below, None if above is None else v + above) for v, below, above in operands
    ]
    low, high = operations.interval(op, around)
    result = operations.apply(op, [value for value, _, _ in operands])
    assert (low is None or low <= result) and (high is None or result <= high)


@pytest.mark.parametrize("batch", [0, *(pytest.param(batch, marks=pytest.mark.slow) for batch in range(1, 25))])
def test_random_programs_print_what_the_plain_ir_does(batch):
    for seed in range(batch * 40, (batch + 1) * 40):
        text = random_program(seed)
        assert output(text) == interpreted(text), seed


def test_random_programs_print_what_aslref_does(tmp_path):
    aslref = from_environment("PTOREF_ASLREF", "the aslref program")
    for seed in range(2000, 2100):
        (tmp_path / "t.asl").write_text(text := random_program(seed))
        expected = subprocess.run([aslref, tmp_path / "t.asl"], capture_output=True, text=True, check=True).stdout
        assert output(text) == expected, seed
