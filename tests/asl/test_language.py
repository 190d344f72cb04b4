"""Each feature of ASL1. The expected values follow from the language's definition, and ASLRef agrees with them."""

# ruff: noqa: E501 - a row of these tables is a whole program, and reads best on one line.

import subprocess

import pytest

from ptoref.asl import AslRuntimeError

from .helpers import from_environment, in_main, output

PAIR = "type Pair of record {a: bits(4), b: bits(2)};"
OOPS = "type Oops of exception {code: integer}; type Other of exception {-};"
COUNT = "var n: integer; func Next() => integer begin n = n + 1; return n; end;"
FIELDS = "type Reg of bits(8) {[7] top, [3:0] low {[1:0] lowest}, [6, 4] odd, [5:4] two: bits(2)};"

# Declarations, statements, and what they print.
FEATURES = {
    "integer literals": ("", 'print 1_000, " ", 0xFf, " ", 2^70;', "1000 255 1180591620717411303424"),
    "division": ("", "var a: integer = -7; print a DIVRM 2, a MOD 2, (a - 1) DIV 4;", "-41-2"),
    "shifts": ("", 'var a: integer = -5; print a >> 1, " ", a << 2;', "-3 -20"),
    "precedence": ("", 'print 1 + 2 * 3, " ", -2 ^ 2, " ", 1 < 2 == TRUE, !1 IN {2};', "7 4 TRUETRUE"),
    "booleans": ("", "var f = FALSE; print f ==> f, f <=> TRUE, f || !f, f && !f;", "TRUEFALSETRUEFALSE"),
    "short circuits": (COUNT, "print n == 1 && Next() > 0, n == 0 || Next() > 0, n == 1 ==> Next() > 0, n;", "FALSETRUETRUE0"),
    "order of evaluation": (COUNT, "print n, Next(), n, Next() * 10 + n;", "01122"),
    "reals": ("", 'var x = 1.5; print x / 4.0, " ", x ^ -2, " ", 2 * x, " ", -x < x;', "3/8 4/9 3 TRUE"),
    "strings": ("", r'var s = "a\"\\\t"; print s ++ 1 ++ TRUE, s == "a";', 'a"\\\t1TRUEFALSE'),
    "bit arithmetic": ("", "var x = '1110'; print x + '0011', x - 15, NOT x, x XOR '0110', x :: '1';", "0x10xf0x10x80x1d"),
    "empty bit vector": ("", "var x = ''; print x, x :: '1', Len(x);", "0x0x10"),
    "slices": ("", "var x = '1011 0010'; var i: integer = 4; print x[7:4], x[i +: 2], x[0, 1, 7], (-2)[5:0];", "0xb0x30x30x3e"),
    "slice assignment": ("", "var x = Zeros{8}; var i: integer = 6; x[1:0] = '10'; x[i +: 2, 2] = '101'; print x;", "0x86"),
    "bit fields": (FIELDS, "var r: Reg; r.top = '1'; r.low.lowest = '11'; r.odd = '10'; print r, r.[low, top], r.two;", "0xc30x070x0"),
    "several fields": (PAIR, "var p: Pair; p.[b, a] = '01 1100'; print p.a, p.b, p.[a, b];", "0xc0x10x31"),
    "fields from a tuple": (PAIR, "var p: Pair; p.(a, -, b) = ('0101', 3, '10'); print p.a, p.b;", "0x50x2"),
    "records": (PAIR, "let p = Pair {b = '01', a = '1111'}; var q = p; q.b = '10'; print p.b, q.b, q.a;", "0x10x20xf"),
    "collections": ("var S: collection {x: bits(2), y: bit};", "S.[x, y] = '101'; S.y = '0'; print S.[y, x];", "0x2"),
    "tuples": ("", "var (a, -, b) = (1 as integer, 2, 3 as integer); (a, b) = (b, a); print a, b, (4, 5).item1;", "315"),
    "arrays": ("", "var a: array [[3]] of array [[2]] of integer; a[[1]][[0]] = 5; a[[2]] = a[[1]]; a[[1]][[0]] = 6; print a[[0]][[0]], a[[1]][[0]], a[[2]][[0]];", "065"),
    "enumerations": ("type E of enumeration {A, B, C,};", "var e: E; print e; e = C; print e, e != C;", "ACFALSE"),
    "base values": ("", "var a: integer{-5..-2, 3}; var b, c: real; var d: string; var (e, f): (boolean, bits(5)); print a, b, c, d, e, f;", "-200FALSE0x00"),
    "arbitrary": ("", "print (ARBITRARY: integer{7..9}) IN {7..9};", "TRUE"),
    "inherited constraints": ("", "var a: integer{} = if TRUE then 1 else 2; a = 2; print a;", "2"),
    "patterns": ("", "var x = '1010'; var i: integer = 4; print x IN {'1xx1', '(0)01x'}, x != '1xxx', i IN !{<= 2, 5..9, >= 20}, i IN {-};", "TRUEFALSETRUETRUE"),
    "case": ("", 'for i = 0 to 4 do case i of when 0, 1 => print "a"; when 2..3 where i == 3 => print "b"; otherwise => print "c"; end; end;', "aacbc"),
    "conditional": ("", "for i = 0 to 2 do print if i == 0 then 7 else if i == 1 then 8 else 9; end;", "789"),
    "loops": ("", "var i: integer; while i < 2 looplimit 2 do i = i + 1; end; repeat i = i + 1; until TRUE looplimit 1; for j = i downto 2 do print j; end; for j = 1 to 0 do print j; end;", "32"),
    "loop bounds are fixed": ("", "var last: integer = 2; for i = 1 to last do last = 9; print i; end;", "12"),
    "exceptions": (
        OOPS + "func F(x: integer) begin if x > 0 then throw Oops {code = x}; end; throw Other {-}; end;",
        'for i = 0 to 1 do try F(i); catch when e: Oops => print e.code; otherwise => print "o"; end; end;',
        "o1",
    ),
    "nested try": (OOPS, "try try throw Other {-}; catch when Oops => print 1; end; catch when Other => print 2; end;", "2"),
    "parameters": (
        "func Double{N}(x: bits(N)) => bits(2 * N) begin return x :: NOT x; end;",
        "print Double{2}('10'); for w = 1 to 2 do print Double{w}(Ones{w}); end;",
        "0x90x20xc",
    ),
    "constrained parameters": ("func Top{N: integer{8, 16}}() => bits(N) begin return '1' :: Zeros{N - 1}; end;", "print Top{16};", "0x8000"),
    "overloads": ("func F(x: integer) begin print 1; end; func F(x: bit) begin print 2; end; func F() begin print 3; end;", "F('1'); F(); F(0);", "231"),
    "accessors": (
        PAIR + "var P: Pair; accessor A(k: integer) <=> v: Pair begin getter print k; return P; end; setter print -k; P = v; end; end;",
        "A(1).a[3] = '1'; A(2) = A(3); print P.a;",
        "1-13-20x8",
    ),
    "recursion": ("func F(n: integer) => integer recurselimit 6 begin return if n == 0 then 1 else n * F(n - 1); end;", "print F(5), F(5);", "120120"),
    "recursion left by a throw": (
        OOPS + "func F(n: integer) recurselimit 2 begin if n == 0 then throw Other {-}; end; F(n - 1); end;",
        "for i = 1 to 3 do try F(1); catch when Other => print i; end; end;",
        "123",
    ),
    "constants": (
        "constant W = Size(3); pure func Size(n: integer{0..4}) => integer{1..16} begin var s: integer = 1; for i = 1 to n do s = s * 2; end; return s as {1..16}; end;",
        "var x: bits(W); print NOT x;",
        "0xff",
    ),
    "globals in any order": ("let A = F(); func F() => integer begin return B + 1; end; var B: integer = 4;", "print A;", "5"),
    "configs": ("config N: integer{1..8} = 3; var A: array [[N]] of bits(N);", "print NOT A[[2]];", "0x7"),
    "implementations": (
        "impdef func F() => integer begin return 1; end; impdef func G() => integer begin return 3; end; implementation func F() => integer begin return 2; end;",
        "print F(), G();",
        "23",
    ),
    "noreturn": (OOPS + "noreturn func Stop() begin throw Other {-}; end; func F() => integer begin Stop(); end;", "try print F(); catch when Other => print 0; end;", "0"),
    "pragmas and comments": ("pragma hint 1; /* a\n * b */", "pragma hint TRUE; // c\nprint 1;", "1"),
    "names that Python has": (
        "type class of record {def: integer, self: integer, def_: integer}; var range: class; func fail(None: integer) => integer begin let lambda = None; for int = 0 to 0 do range.def = lambda; end; return range.def + range.def_; end;",
        "let list = fail(3); print list;",
        "3",
    ),
    "text that looks like Python": ("", "print \"'); import os #{}\\\"\\\"\\\"\";", "'); import os #{}\"\"\""),
}  # fmt: skip

FAILURES = {
    "assertion failed": ("", "assert Zero == 1;"),
    "the index -1 is outside 0..2": ("", "var a: array [[3]] of bit; print a[[Zero - 1]];"),
    "the index 3 is outside 0..2": ("", "var a: array [[3]] of bit; a[[Zero + 3]] = '1';"),
    "bit 4 is outside bits(4)": ("", "print '0000'[Zero + 4];"),
    "the slice [3 +: 2] is outside bits(4)": ("", "var x = '0000'; x[Zero + 3 +: 2] = '11';"),
    "a slice starts at bit -1": ("", "print 5[Zero - 1];"),
    "these slices overlap": ("", "var x = '0000'; x[Zero, 0] = '11';"),
    "0 is not in integer{1..3}": ("", "- = Zero as {1..3};"),
    "0 is not in integer{-1, 1}": ("", "let unused = Zero as {-1, 1};"),
    "bits(1) is not bits(2)": ("", "let w = (Zero + 1) as {1, 2}; print Zeros{w} as bits(2);"),
    "7 DIV 2 is not exact": ("", "print (Zero + 7) DIV 2;"),
    "the divisor is -2": ("", "print 4 DIVRM (Zero - 2);"),
    "the divisor is 0": ("", "print 4 MOD Zero;"),
    "the shift is -1": ("", "print 4 << (Zero - 1);"),
    "the exponent is -1": ("", "print 3 ^ (Zero - 1);"),
    "division by zero": ("", "print 1.0 / Real(Zero);"),
    "no `when` matches 0": ("", "case Zero of when 1 => pass; end;"),
    "`unreachable`": ("", "unreachable;"),
    "the loop has reached its limit": ("", "for i = Zero to 3 looplimit 3 do pass; end;"),
    "F has reached its recursion limit": ("func F(n: integer) recurselimit 3 begin if n > 0 then F(n - 1); end; end;", "F(3);"),
    "nothing catches Oops {code = 2}": (OOPS, "throw Oops {code = 2};"),
    "ZeroExtend: the new width is 1": ("", "print ZeroExtend{1}('00');"),
    "LSL: the shift is -1": ("", "print LSL('00', Zero - 1);"),
}  # fmt: skip


def failing(message):
    declarations, statements = FAILURES[message]
    return in_main(statements, "var Zero: integer;" + declarations)


@pytest.mark.parametrize("name", FEATURES)
def test_feature(name):
    declarations, statements, expected = FEATURES[name]
    assert output(in_main(statements, declarations)) == expected


@pytest.mark.parametrize("message", FAILURES)
def test_run_time_error(message):
    with pytest.raises(AslRuntimeError) as caught:
        output(failing(message))
    assert message in caught.value.message


def test_aslref_agrees_with_these_expectations(tmp_path):
    aslref = from_environment("PTOREF_ASLREF", "the aslref program")

    def run(text):
        (tmp_path / "t.asl").write_text(text)
        return subprocess.run([aslref, tmp_path / "t.asl"], capture_output=True, text=True)

    for name, (declarations, statements, expected) in FEATURES.items():
        result = run(in_main(statements, declarations))
        assert (name, result.returncode, result.stdout) == (name, 0, expected), result.stderr
    for message in FAILURES:
        result = run(failing(message))
        assert result.returncode == 1, message
        assert "Type error" not in result.stderr and "Grammar error" not in result.stderr, result.stderr
