"""What is refused, and how errors are reported."""

import random
import re

import pytest

from ptoref.asl import AslError, AslRuntimeError, Source, translate
from ptoref.asl.limits import MAX_CHAIN, MAX_NESTING
from ptoref.errors import InputError

from .helpers import build, in_main, output
from .test_language import FEATURES

# Declarations, statements, and a part of the message.
REFUSED = [
    ("", "let x = 1 $ 2;", "unexpected character '$'"),
    ("", 'print "a;', "string is not closed"),
    ("", "/* pass;", "comment is not closed"),
    ("", "let x = 0xfg;", "malformed"),
    ("", "let __x = 1;", "reserved"),
    ("", "let x = 1 - 2 + 3;", "needs parentheses"),
    ("", "let x = 1 - 2 - 3;", "not associative"),
    ("", "let type = 1;", "which is a keyword"),
    ("", "if TRUE then end;", "`pass;`"),
    ("var Count: integer;", "print Cont;", "Cont is not declared; there is Count"),
    ("var x: integer;", "let x = 1;", "x is already declared"),
    ("type A of enumeration {X}; type B of enumeration {X};", "pass;", "X is already declared"),
    ("constant A = B; constant B = A;", "pass;", "in terms of itself"),
    ("type R of record {r: R};", "pass;", "in terms of itself"),
    ("var A = F(); func F() => integer begin return A; end;", "pass;", "depends on itself"),
    ("", "let x = 1; x = 1;", "not a `var`"),
    ("", "var x = 1; x = 2;", "must be integer{1}, not integer{2}"),
    ("", "var x: integer{0..3}; x = x + 1;", "must be integer{0..3}, not integer{1..4}"),
    ("", "var x: integer{0..3}; let y: integer{0, 2, 4} = x * 2;", "not integer{0, 2, 4, 6}"),
    ("", "var x: integer{0..65535}; let y = x * 2;", "too many results"),
    ("", "let x: bits(4) = '101';", "must be bits(4), not bits(3)"),
    ("", "print '10' == '1';", "cannot be applied to bits(2) and bits(1)"),
    ("", "print 1 + 1.0;", "cannot be applied"),
    ("", "print 3 DIV 2;", "fails for every value"),
    ("type A of bits(2); type B of bits(2);", "var a: A; var b: B = a;", "must be B"),
    ("", "var w: integer{1, 2}; var x: bits(w);", "immutable"),
    ("", "let w: integer = 2; var x: bits(w);", "constrained integer"),
    ("", "print 1 as bits(1);", "cannot turn"),
    ("", "print if TRUE then 1 else '1';", "do not mix"),
    ("", "print 1 IN {'1'};", "cannot match"),
    ("", "print (1, 2);", "cannot be turned into text"),
    ("", "let (a, b) = (1, 2, 3);", "cannot be split"),
    ("", "var x = '000'; x[1:0, 1] = '111';", "overlap"),
    ("type R of bits(4) {[4] f};", "pass;", "does not lie within"),
    ("type R of bits(4) {[0] f, [3:2] g {[0] f}};", "pass;", "different bits"),
    ("type R of record {a: bit, b: bit};", "let r = R {a = '1'};", "lacks b"),
    ("type R of record {a: bit};", "var r: R; print r.b;", "has no field b"),
    ("var C: collection {a: bit};", "let c = C;", "through its fields"),
    ("", "throw 1;", "not an exception"),
    ("func F(x: bit) begin pass; end;", "F();", "takes 1 argument, not 0"),
    ("func F() => bit begin return '1'; end;", "F();", "returns a value"),
    ("func F() begin pass; end;", "print F();", "returns no value"),
    ("func F{N}(x: bits(N)) begin pass; end;", "F('1');", "takes the parameters {N}"),
    ("func F{M, N}(x: bits(N), y: bits(M)) begin pass; end;", "pass;", "{N, M}"),
    ("func F(x: bits(1)) begin pass; end; func F(x: bits(2)) begin pass; end;", "pass;", "already declared"),
    ("pure func UInt(x: bit) => integer begin return 0; end;", "pass;", "in the standard library"),
    ("func F(b: boolean) => bit begin if b then return '1'; end; end;", "pass;", "without returning"),
    ("noreturn func F() begin pass; end;", "pass;", "may return"),
    ("var G: bit; pure func F() => bit begin return G; end;", "pass;", "is `pure`"),
    ("var G: bit; readonly func F() begin G = '1'; end;", "pass;", "is `readonly`"),
    ("func F() => boolean begin return TRUE; end;", "assert F();", "only `pure` and `readonly`"),
    ("var G: integer; constant C = G;", "pass;", "only constants"),
    ("implementation func F() begin pass; end;", "pass;", "`impdef`"),
    ("pure func F() => integer begin assert FALSE; return 1; end; constant C = F();", "pass;", "assertion failed"),
    ("", "var x: bits(2^24 + 1);", "more than 16777216 bits"),
    ("", "print Zeros{2^40};", "more than 16777216 bits"),
    ("", "var x: array [[2^30]] of integer;", "more than 16777216 elements"),
    ("", "var x: array [[2^30]] of bit; print x[[0]];", "more than 16777216 elements"),
    ("var X: array [[2^40]] of bit;", "pass;", "elements"),
    ("var X: array [[2^20]] of array [[64]] of bit;", "X[[0]][[0]] = '1';", "more than 16777216 elements"),
    ("type T0 of bit;" + "".join(f"type T{n + 1} of (T{n}, T{n});" for n in range(60)), "var x: T60;", "20000 parts"),
    ("", "var x: integer{0..2^20000} = -1;", "integer{0..(a number of 20001 bits)}"),
    ("constant C = 9 ^ (9 ^ 7);", "pass;", "cannot be evaluated"),
    ("", "print " + "(" * 5000 + "1" + ")" * 5000 + ";", f"more than {MAX_NESTING} deep"),
    ("", "print " + "!" * 5000 + "TRUE;", f"more than {MAX_NESTING} deep"),
    ("", "if TRUE then " * 5000, f"more than {MAX_NESTING} deep"),
    ("type T of " + "array [[1]] of " * 5000 + "bit;", "pass;", f"more than {MAX_NESTING} deep"),
    ("", "print 1" + " + 1" * 50_000 + ";", f"more than {MAX_CHAIN}"),
    ("var G: boolean;", "while G do " * 30 + "print 1;" + "end;" * 30, "too deeply for Python"),
]


@pytest.mark.parametrize(("declarations", "statements", "message"), REFUSED, ids=[case[2] for case in REFUSED])
def test_refused(declarations, statements, message):
    with pytest.raises(AslError) as caught:
        build(in_main(statements, declarations))
    assert message in caught.value.problems[0][1]


def test_every_error_is_reported_with_its_place():
    first = Source("a.asl", "func F() => bit\nbegin\n    return 1;\nend;\n")
    second = Source("b.asl", "func G()\nbegin\n\tH();\n    F();\nend;\n")
    with pytest.raises(AslError) as caught:
        translate([first, second])
    assert [str(place) for place, _ in caught.value.problems] == ["a.asl:3:12", "b.asl:3:2", "b.asl:4:5"]
    assert "must be bits(1), not integer{1}\n        return 1;\n               ^\n" in str(caught.value)


def test_parsing_goes_on_after_a_syntax_error():
    with pytest.raises(AslError) as caught:
        build("func F() begin let; end;\nfunc G() begin pass; end;\ntype T of;")
    assert [place.line for place, _ in caught.value.problems] == [1, 3]


def test_a_run_time_error_has_the_call_stack_even_through_inlined_functions():
    text = """var Zero: integer;
        func Inner(x: integer) => integer begin return 1 DIVRM x; end;
        func Small(x: integer) begin print Inner(x); end;
        func Looping() begin
            for i = 0 to 1 do Small(Zero); end;
        end;
        func main() => integer begin
            Looping(); return 0;
        end;"""
    with pytest.raises(AslRuntimeError) as caught:
        output(text)
    assert [(name, place.line) for name, place in caught.value.stack] == [
        ("Inner", 2),
        ("Small", 3),
        ("Looping", 5),
        ("main", 8),
    ]
    assert str(caught.value).startswith("t.asl:2:58: the divisor is 0")


def test_endless_recursion_is_a_run_time_error():
    with pytest.raises(AslRuntimeError, match="recursion is too deep"):
        output(in_main("F();", "func F() begin F(); end;"))


def test_numbers_of_any_length_print():
    assert (
        output(in_main('print Ten ^ 5000, " ", 1.0 / Real(Ten ^ 5000);', "var Ten: integer = 10;"))
        == f"1{'0' * 5000} 1/1{'0' * 5000}"
    )


def test_long_chains_are_translated_without_deep_nesting():
    arms = range(1, 1400)
    tests = " ".join(f"elsif G * 2 == {2 * arm} then print {arm};" for arm in arms)
    cases = " ".join(f"when {arm * 7} => print {arm};" for arm in arms)
    choice = " ".join(f"if G == {arm} then {-arm} else" for arm in arms)
    statements = f"if G < 0 then pass; {tests} end; case G of {cases} end; print {choice} 0, G{' + G' * 1399};"
    assert output(in_main(statements, "var G: integer = 1393;")) == f"1393199-1393{1393 * 1400}"


def mutated(seed):
    chance = random.Random(seed)
    programs = [
        re.findall(r"\w+|'[^']*'|\"[^\"]*\"|\[\[|\]\]|[-+<>=!:.|&]+|\S", in_main(s, d)) for d, s, _ in FEATURES.values()
    ]
    tokens, donor = list(chance.choice(programs)), chance.choice(programs)
    for _ in range(chance.choice([1, 1, 2, 3])):
        at = chance.randrange(len(tokens))
        alike = [token for token in tokens + donor if token[0].isalpha() == tokens[at][0].isalpha() and len(token) < 4]
        numbers = ["0", "-1", "65", "2^64", "(2^(2^30))", "''", "(1, 2)", "1.5", "TRUE"]
        start = chance.randrange(len(donor))
        tokens[at : at + 1] = chance.choice(
            [[], [chance.choice(alike)], [chance.choice(alike)], [chance.choice(numbers)], donor[start : start + 4]]
        )
    return " ".join(tokens)


@pytest.mark.parametrize("batch", [0, *(pytest.param(batch, marks=pytest.mark.slow) for batch in range(1, 30))])
def test_mutated_source_is_translated_or_refused(batch):
    outcomes = set()
    for seed in range(batch * 600, (batch + 1) * 600):
        try:
            build(mutated(seed))
            outcomes.add("translated")
        except InputError:
            outcomes.add("refused")
    assert outcomes == {"translated", "refused"}
