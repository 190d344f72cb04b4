"""A path must do what its calls do, in ASL of kinds that the project's own does not have but an extension's may."""

import random

import pytest

from ptoref.asl import AslException, Source, translate
from ptoref.asl.specialise.path import Leg, Path, frozen

DECLARATIONS = """
type R of record {a: integer, b: array[[3]] of integer};
type E of exception {n: integer};
var PC: integer; var X: integer; var Y: integer; var G: R; var H: R;
var T: (integer, integer); var TR: (R, integer);
var A: array[[4]] of integer; var B: array[[4]] of integer; var RS: array[[2]] of R; var L: array[[300]] of integer;

func Bump() => integer begin X = X + 1; return X; end;
func Called() => integer
begin
    var n: integer = 0;
    while n < 2 looplimit 9 do n = n + 1; Y = Y + G.a; G.b[[n]] = Y; end;
    if Y MOD 5 == 0 then throw E {n = Y}; end;
    return Y;
end;
"""
STATEMENTS = [
    "if X MOD 2 == 0 then T = (X, Y); end;",
    "if X MOD 3 == 0 then TR = (G, Y); end;",
    "(X, Y) = T;",
    "G = TR.item0;",
    "G.a = X;",
    "G.b[[X MOD 3]] = Y;",
    "H = if X MOD 2 == 0 then G else RS[[1]];",
    "if Y MOD 2 == 1 then B = A; end;",
    "A[[2]] = Bump();",
    "Y = A[[Bump() MOD 4]];",
    "RS[[X MOD 2]] = G;",
    "L[[X MOD 300]] = Y; Y = L[[3]] + 1;",
    "X = Y + Called();",
    "try Y = Bump(); X = Called(); catch when e: E => X = X + e.n; throw E {n = X + G.a}; end;",
    "try X = Called(); catch when e: E => X = 0; end;",
    "let r = G; G.b[[0]] = 77; Y = r.b[[0]]; H = r;",
    "if X > Y && Bump() MOD 2 == 0 then return; end;",
    "for i = 0 to 2 do if A[[i]] MOD 3 == 1 then Y = i; return; end; X = X + 1; end;",
]


def outcome(instance, run):
    try:
        run()
        thrown = None
    except AslException as error:
        thrown = error.n
    return thrown, {name: frozen(instance[name]) for name in instance.variables}


def check_paths(bodies, paths, dice):
    # A function that uses a pinned global is put in line.
    functions = (f"func F{n}() begin PC = PC; {body} end;" for n, body in enumerate(bodies))
    program = translate([Source("corners.asl", DECLARATIONS + "\n".join(functions))], with_paths=True)
    for numbers in paths:
        plain, special = program.instantiate(), program.instantiate()
        legs = tuple(Leg(f"F{n}", (), (0,)) for n in numbers)
        path = special.load_path(special.path_compiler().compile(Path(("PC",), (), (0,), legs)))

        def two_turns(plain=plain, legs=legs):
            for leg in legs * 2:
                plain.function(leg.function)()

        for _ in range(10):
            plain["X"] = special["X"] = dice.randrange(200)
            plain["Y"] = special["Y"] = dice.randrange(200)
            assert outcome(special, lambda path=path: path(2)) == outcome(plain, two_turns), numbers


@pytest.mark.parametrize("seed", range(3))
def test_random_paths(seed):
    dice = random.Random(seed)
    bodies = [" ".join(dice.sample(STATEMENTS, 3)) for _ in range(20)]
    check_paths(bodies, [dice.choices(range(len(bodies)), k=3) for _ in range(15)], dice)


def test_a_case_with_more_arms_than_python_can_nest():
    arms = " ".join(f"when {n} => A[[Y MOD 4]] = {n * n};" for n in range(150))
    check_paths([f"case X of {arms} otherwise => pass; end;"], [[0]], random.Random(0))
