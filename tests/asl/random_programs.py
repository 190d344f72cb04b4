"""Random well-typed ASL that leans on what an optimiser gets wrong: aliasing, order of effects, and masks."""

import random

PRELUDE = """
type Colour of enumeration {C0, C1, C2, C3, C4, C5, C6, C7, C8, C9, C10, C11};
type Small of integer{0..7};
type Row of array [[4]] of bits(8);
type Long of array [[300]] of bits(8);
type Inner of record {a: bits(8), n: integer, row: Row, long: Long};
type Inners of array [[4]] of Inner;
type Outer of record {inner: Inner, inners: Inners, wide: bits(64), flag: boolean};
type Oops of exception {code: integer, inner: Inner};

func Twist{N}(x: bits(N), n: integer) => bits(N) begin return ROR(x, Abs(n)) + n; end;
func Show(x: Inner) begin println x.a, x.n, x.row[[0]], x.row[[1]], x.row[[3]], x.long[[0]], x.long[[3]]; end;
func Show(x: Outer) begin println x.wide, x.flag; Show(x.inner); for k = 0 to 3 do Show(x.inners[[k]]); end; end;
var Bank: Inners;
accessor Slot(k: integer) <=> new: Inner
begin
    getter return Bank[[k MOD 4]]; end;
    setter Bank[[k MOD 4]] = new; end;
end;

// These change every global in place, so that a missing copy or a late read shows.
var Clock: integer;
func Churn()
begin
    Clock = Clock + 1;
    let now = Clock[7:0];
    for k = 0 to 3 do
        G7[[k]] = now; G8[[k]] = now + 1; G9.row[[k]] = now + 2; G9.long[[k]] = now + 3; G10.n = Clock;
        G11[[k]].a = now + k; G11[[k]].row[[0]] = now; Bank[[k]].n = Clock + k;
        G12.inner.long[[k]] = now + 5; G12.inners[[k]].n = Clock - k; G12.wide = G12.wide + 3;
    end;
    G0 = G0 + 1; G3 = G3 + 1; G9.a = now;
end;
func Tick() => integer begin G3 = G3 + 5; G0 = G0 + 7; G2 = NOT G2; G9.n = G3; return G3; end;
func Late(x: integer) => integer begin Churn(); return x; end;
func Later(x: bits(8)) => bits(8) begin Churn(); return x; end;
func Peek(x: Inner) => bits(8) begin Churn(); Show(x); return x.a; end;
func Same(x: Inner) => Inner begin for k = 0 to 0 do print x.a; end; return x; end;
func Edited(x: Inner) => Inner begin var y = x; y.a = y.a + 1; return y; end;
"""
CHANGERS = [
    ("Churn", [], None),
    ("Tick", [], "integer"),
    ("Late", ["integer"], "integer"),
    ("Later", ["bits(8)"], "bits(8)"),
    ("Peek", ["Inner"], "bits(8)"),
    ("Same", ["Inner"], "Inner"),
    ("Edited", ["Inner"], "Inner"),
]
SHOWN = {
    "Row": "println {}[[0]];",
    "Long": "println {}[[0]];",
    "Inners": "Show({}[[0]]);",
    "Inner": "Show({});",
    "Outer": "Show({});",
}
WIDTHS = {"bits(8)": 8, "bits(13)": 13, "bits(64)": 64}
SCALARS = [*WIDTHS, "integer", "boolean", "Small", "Colour"]
TYPES = [*SCALARS, "Row", "Long", "Inner", "Inner", "Inners", "Outer"]
PARTS = {
    "Row": [("[[]]", "bits(8)")],
    "Long": [("[[]]", "bits(8)")],
    "Inners": [("[[]]", "Inner")],
    "Inner": [(".a", "bits(8)"), (".n", "integer"), (".row", "Row"), (".long", "Long")],
    "Outer": [(".inner", "Inner"), (".inners", "Inners"), (".wide", "bits(64)"), (".flag", "boolean")],
}


def paths(kind):
    """The selections within a type, each with the type that it leads to."""
    return [([], kind)] + [([step, *rest], end) for step, part in PARTS.get(kind, []) for rest, end in paths(part)]


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.variables = [(f"G{index}", kind, True) for index, kind in enumerate(TYPES)]
        self.functions = list(CHANGERS)
        self.count = 0
        self.result = None

    def pick(self, *options):
        return self.random.choice(options)

    def place(self, kind, depth, assigned=False):
        options = [
            (name, steps)
            for name, own, mutable in self.variables
            for steps, end in paths(own)
            if end == kind and (mutable or not assigned)
        ]
        name, steps = self.random.choice(options[-self.pick(2, 6, 1000) :])
        return name + "".join(f"[[{self.index(depth)}]]" if step == "[[]]" else step for step in steps)

    def index(self, depth):
        if depth <= 0 or self.random.random() < 0.6:
            return self.pick("0", "0", "1", "3")
        return f"{self.expr('integer', depth - 1, calls=False)} MOD 4"

    def call(self, function, depth):
        name, kinds, _ = function
        return f"{name}({', '.join(self.expr(kind, depth - 1) for kind in kinds)})"

    def expr(self, kind, depth, calls=True):
        def sub(kind):
            return self.expr(kind, depth - 1, calls)

        chance = self.random.random()
        callees = [function for function in self.functions if function[2] == kind and calls]
        if depth <= 0 or chance < 0.15:
            return self.literal(kind) if kind in SCALARS and self.random.random() < 0.4 else self.place(kind, depth)
        if callees and chance < 0.45:
            return self.call(self.random.choice(callees), depth)
        if chance > 0.9:
            return f"(if {sub('boolean')} then {sub(kind)} else {sub(kind)})"
        if kind in WIDTHS:
            return self.bits(kind, sub, self.expr("Small", depth - 1, calls=False))
        makers = {"integer": self.integer, "boolean": self.boolean}
        if kind in makers:
            return makers[kind](sub)
        if kind == "Small":
            return self.pick(f"(UInt({sub('bits(8)')}[2:0]) as Small)", f"(({sub('integer')} MOD 8) as Small)")
        if kind == "Inner" and chance < 0.7:
            fields = self.random.sample(PARTS["Inner"], 4)
            record = f"Inner {{{', '.join(f'{step[1:]} = {sub(part)}' for step, part in fields)}}}"
            return self.pick(record, f"Slot({sub('integer')})") if calls else record
        return self.place(kind, depth)

    def literal(self, kind):
        if kind in WIDTHS:
            width = WIDTHS[kind]
            return f"'{self.pick(0, 1, 1 << (width - 1), (1 << width) - 1, self.random.getrandbits(width)):0{width}b}'"
        return {
            "integer": f"(({self.pick(0, 1, 2, -1, 7, 8, -9, 255, 64, 1 << 64)}) as integer)",
            "boolean": self.pick("TRUE", "FALSE"),
            "Small": f"({self.random.randrange(8)} as Small)",
            "Colour": f"C{self.random.randrange(12)}",
        }[kind]

    def bits(self, kind, sub, small):
        width, x = WIDTHS[kind], sub(kind)
        return self.pick(
            lambda: f"({x} {self.pick('+', '-', 'AND', 'OR', 'XOR')} {sub(kind)})",
            lambda: f"({x} {self.pick('+', '-')} {sub('integer')})",
            lambda: f"(NOT {x})",
            lambda: f"{self.pick('LSL', 'LSR', 'ASR', 'ROL')}({x}, {sub('integer')} MOD 70)",
            lambda: f"{self.pick('ZeroExtend', 'SignExtend')}{{{width}}}({sub('bits(64)')}[{small} +: 5])",
            lambda: f"{sub('integer')}[{self.pick(0, 0, 3)} +: {width}]",
            lambda: f"({x}[2:0] :: {sub(kind)}[{width - 1}:3])",
            lambda: f"{x}[0, {width - 1}:1]",
            lambda: f"Replicate{{{width}}}({x}[1])",
        )()

    def integer(self, sub):
        vector = self.pick(*WIDTHS)
        measure = self.pick("UInt", "SInt", "SInt", "BitCount", "HighestSetBit", "LowestSetBit", "CountLeadingZeroBits")
        return self.pick(
            lambda: f"({sub('integer')} {self.pick('+', '-')} {sub(self.pick('integer', 'Small'))})",
            lambda: f"(({sub('integer')} MOD 1000) * {sub('integer')})",
            lambda: f"({sub('integer')} {self.pick('DIVRM', 'MOD')} {self.pick('1', '3', '8', '256')})",
            lambda: f"({sub('integer')} {self.pick('DIVRM', 'MOD')} ({sub('Small')} + 1))",
            lambda: f"({sub('integer')} {self.pick('<<', '>>')} {sub('Small')})",
            lambda: f"({measure}({sub(vector)}) as integer)",
            lambda: f"{self.pick('Min', 'Max')}({sub('integer')}, {sub('integer')})",
            lambda: f"({self.pick('Abs', '-')}({sub('integer')}))",
        )()

    def boolean(self, sub):
        kind, number = self.pick(*SCALARS), self.pick("integer", "Small")
        return self.pick(
            lambda: f"({sub(kind)} {self.pick('==', '!=')} {sub(kind)})",
            lambda: f"({sub(number)} {self.pick('<', '<=', '>', '>=')} {sub(number)})",
            lambda: f"({sub(number)} {self.pick('<', '<=', '>', '>=', '==', '!=')} {self.random.randrange(9)})",
            lambda: f"({sub('boolean')} {self.pick('&&', '||', '==>', '<=>')} {sub('boolean')})",
            lambda: f"(!{sub('boolean')})",
            lambda: f"(({sub(number)}) IN {self.pick('{0, 1, 2}', '!{7, 6}', '{1, 3..5}', '{<= 2, >= 6}')})",
            lambda: f"({sub('bits(8)')} == '1xxx xx0x')",
        )()

    def fresh(self):
        self.count += 1
        return f"v{self.count}"

    def block(self, depth, size, bound=()):
        known = len(self.variables)
        self.variables += bound
        lines = [self.statement(depth) for _ in range(self.random.randint(1, size))] + self.review(known)
        del self.variables[known:]
        return "\n".join(lines)

    def review(self, known):
        """Statements that show whether the newest locals keep their values when every global changes."""
        shown = [SHOWN.get(kind, "println {};").format(name) for name, kind, _ in self.variables[known:]]
        return ["Churn();", *shown] if shown and self.random.random() < 0.6 else []

    def statement(self, depth):
        kind, chance, size = self.pick(*TYPES), self.random.random(), self.pick(0, 1, 1, 2, 3)
        if chance < 0.2:
            keyword, name, value = self.pick("let", "var"), self.fresh(), self.expr(kind, size)
            self.variables.append((name, kind, keyword == "var"))
            return f"{keyword} {name}: {kind} = {value};"
        if chance < 0.5:
            value = self.expr(kind, size)
            return f"{self.place(kind, 1, assigned=True)} = {value}{' MOD 100000' * (kind == 'integer')};"
        if chance < 0.56:
            low = self.pick("0", "5", self.expr("Small", 0))
            return f"{self.place('bits(64)', 1, assigned=True)}[{low} +: 8] = {self.expr('bits(8)', size)};"
        if chance < 0.6:
            return self.pick(
                f"Slot({self.index(1)}).a = {self.expr('bits(8)', size)};",
                f"Slot({self.index(1)}) = {self.expr('Inner', size)};",
                f"G2 = Twist{{64}}({self.expr('bits(64)', size)}, {self.expr('integer', size)});",
                f"({self.place(kind, 0, True)}, G0) = ({self.expr(kind, size)}, {self.expr('bits(8)', size)});",
            )
        if chance < 0.72:
            shown = self.pick(*SCALARS, "Inner", "Inner")
            return f"Show({self.expr(shown, size)});" if shown == "Inner" else f"println {self.expr(shown, size)};"
        if chance < 0.82 and self.functions:
            function = self.random.choice(self.functions)
            return f"{'- = ' * bool(function[2])}{self.call(function, 2)};"
        return self.compound(depth - 1) if depth > 0 else "pass;"

    def leave(self):
        return f"return {self.expr(self.result, 1)};" if self.result else "return;"

    def compound(self, depth):
        def test():
            return self.expr("boolean", self.pick(0, 1, 2))

        def block(*bound):
            return self.block(depth, 3, bound)

        name = self.fresh()
        arms = self.random.sample(range(12), self.pick(2, 9, 11))
        return self.pick(
            lambda: f"if {test()} then {block()} end;",
            lambda: f"if {test()} then {block()} elsif {test()} then {block()} else {block()} end;",
            lambda: f"if {test()} then {self.leave()} end;",
            lambda: f"if {test()} && {test()} then throw Oops {{code = 1, inner = {self.expr('Inner', 1)}}}; end;",
            lambda: f"for {name} = {self.pick('0 to 1', '2 downto 1')} do {block((name, 'integer', False))} end;",
            lambda: f"try {block()} catch when {name}: Oops => {block()} Show({name}.inner); end;",
            lambda: (
                f"case {self.expr('Colour', 1)} of "
                + " ".join(f"when C{arm} => {self.block(0, 1)}" for arm in arms)
                + f" otherwise => {block()} end;"
            ),
        )()

    def function(self, name):
        self.result = self.pick(None, None, *TYPES)
        args = [(self.fresh(), self.pick(*TYPES), False) for _ in range(self.random.randrange(3))]
        known = len(self.variables)
        self.variables += args
        lines = [self.statement(1) for _ in range(self.pick(0, 0, 1, 1, 2, 5))]
        lines += [*self.review(known), self.leave()]
        del self.variables[known:]
        self.functions.append((name, [kind for _, kind, _ in args], self.result))
        heading = f"func {name}({', '.join(f'{arg}: {kind}' for arg, kind, _ in args)})"
        return "\n".join([heading + f" => {self.result}" * bool(self.result), "begin", *lines, "end;"])

    def program(self):
        parts = [PRELUDE, *(f"var {name}: {kind};" for name, kind, _ in self.variables)]
        parts += [self.function(f"F{index}") for index in range(14)]
        self.result = None
        parts += [f"func Part{index}() begin\n{self.block(2, 12)}\nend;" for index in range(4)]
        scalars = [(name, kind) for name, kind, _ in self.variables if kind in SCALARS]
        return "\n".join(
            [
                *parts,
                "func main() => integer begin",
                *(f"{name} = {self.literal(kind)};" for name, kind in scalars),
                *(f"try Part{index % 4}(); catch when e: Oops => Show(e.inner); end;" for index in range(8)),
                *(f"println {name};" for name, _ in scalars),
                "Show(G9); Show(G10); Show(G11[[0]]); Show(G12); Show(Bank[[0]]); Show(Bank[[1]]);",
                "return 0; end;",
            ]
        )


def random_program(seed):
    return Generator(seed).program()
