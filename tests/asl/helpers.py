"""Translating, running and interpreting small ASL programs."""

import os
from pathlib import Path

import pytest

from ptoref.asl import Program, Source
from ptoref.asl.harness.run import run_main
from ptoref.asl.semantics import ir
from ptoref.asl.semantics.evaluate import Evaluator
from ptoref.asl.source import with_library
from ptoref.asl.translator import Translator


def build(text, config=None, hosted=()):
    """A program, without the cache."""
    sources = with_library([Source("t.asl", text)], config or {})
    return Program(sources, [Translator(config or {}, hosted).translate(sources)[0]])


def python_text(text):
    return Translator().translate(with_library([Source("t.asl", text)], {}))[1]


def in_main(statements, declarations=""):
    return f"{declarations}\nfunc main() => integer begin\n{statements}\nreturn 0; end;"


def output(text, config=None):
    printed = []
    assert run_main(build(text, config), printed.append) == 0
    return "".join(printed)


class Interpreter(Evaluator):
    """Runs the checker's IR as it stands, with no passes and no emitter."""

    def __init__(self):
        super().__init__(lambda function: function.body)
        self.globals, self.printed = {}, []

    def home(self, expr, frame, assigned=False):
        return self.globals if isinstance(expr.variable, ir.Global) else frame

    def statement(self, stmt, frame):
        if isinstance(stmt, ir.Print):
            self.printed.append(self.value(stmt.text, frame))
            return self.block([], frame)
        return super().statement(stmt, frame)


def interpreted(text):
    module = Translator().check(with_library([Source("t.asl", text)], {}))
    interpreter = Interpreter()
    for variable in module.globals:
        interpreter.globals[variable] = interpreter.run(variable.initial)
    main = next(function for function in module.functions if function.name == "main")
    interpreter.run(ir.Call(main.result, 0, main, []))
    return "".join(interpreter.printed)


def from_environment(name, what):
    if not os.environ.get(name):
        pytest.skip(f"set {name} to {what}")
    return Path(os.environ[name])
