"""Writes a routine as LLVM IR.

Every routine takes the frame first. Its result starts with a bit that says whether it is leaving compiled code, in
which case its caller leaves too.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from types import MappingProxyType

from ptoref.asl.native import values
from ptoref.asl.native.frame import SAVED, SITE, handle
from ptoref.asl.native.llvm_values import ValueWriter, element_type, type_of
from ptoref.asl.native.plan import INLINE_HINT, Code
from ptoref.asl.native.routine import (
    Branch,
    Break,
    Call,
    Catch,
    Check,
    Copy,
    Count,
    Forever,
    Goto,
    HostCall,
    Label,
    Return,
    Routine,
    Saved,
    Service,
    Set,
    Signature,
    Statement,
    Store,
)
from ptoref.asl.native.values import WORD, ZERO, Node
from ptoref.asl.semantics import ir

_LIKELY = ', !prof !{!"branch_weights", i32 2000, i32 1}'


def code_of(routine: Routine, units: Mapping[str, int] = MappingProxyType({})) -> Code:
    """`units` numbers the routines that are compiled apart, and are called through a table."""
    if routine.signature.native:
        return Code(routine.symbol, routine.source, (), routine.signature.native)
    writer = _RoutineWriter(routine, units)
    return Code(routine.symbol, writer.definition(routine.body), tuple(writer.needs), None)


def _result_type(signature: Signature) -> str:
    return "{" + ", ".join(["i1", *map(type_of, signature.results)]) + "}"


class _RoutineWriter(ValueWriter):
    def __init__(self, routine: Routine, units: Mapping[str, int]) -> None:
        super().__init__({node: owner.name for node, owner, *_ in routine.parameters if isinstance(owner, ir.Global)})
        self.signature, self.units = routine.signature, units
        self._is_open = True  # control can reach the end of `lines`
        self._loop_ends: list[str] = []
        self._way_out = "leave"  # the label to which a failure goes

    def definition(self, body: Sequence[Statement]) -> str:
        signature, parameters = self.signature, ["ptr %frame"]
        for at, node in enumerate(signature.parameters):
            self.operands[node] = self.fresh(f"%{node.detail}")
            # Python may write to a buffer during a call to the host, so such a pointer is not `noalias`.
            is_alone = node.storage and (at in signature.references or not signature.calls_host)
            parameters.append(f"{type_of(node)}{' noalias' if is_alone else ''} {self.operands[node]}")
        self.block(body)
        self.statement(Return([ZERO] * len(signature.results)))
        hint = INLINE_HINT if signature.calls_host or signature.calls_native else ""
        type_, left = _result_type(signature), ["i1 true", *(f"{type_of(each)} 0" for each in signature.results)]
        head = f'define internal {type_} @"asl.{signature.symbol}"({", ".join(parameters)}) nounwind{hint} {{'
        return "\n".join([head, *self.allocations, *self.lines, "leave:", f"  ret {type_} {{{', '.join(left)}}}", "}"])

    def label(self, name: str) -> None:
        self.end(f"br label %{name}")
        self.lines.append(f"{name}:")
        self._is_open = True

    def end(self, terminator: str) -> None:
        if self._is_open:
            self.lines.append(f"  {terminator}")
        self._is_open = False

    def block(self, body: Sequence[Statement]) -> None:
        for statement in body:
            self.statement(statement)

    def statement(self, statement: Statement) -> None:
        if not self._is_open and not isinstance(statement, Label):
            self.label(self.fresh("unreached"))
        match statement:
            case Set(target, value):
                self.assign(target, self.pointer(value) if target.storage else self.value(value, target.width))
            case Store(pointer, index, value):
                self.store(pointer, index, value)
            case Check():
                self.check(statement)
            case Branch():
                self.branch(statement)
            case Goto(label):
                self.end(f"br label %{label}")
            case Label(name):
                self.label(name)
            case Call() if statement.callee.native:
                self.call_native(statement)
            case Call():
                self.call(statement)
            case Service(name, args, failed):
                words = "".join(f", i64 {self.value(arg)}" for arg in args)
                self.assign(failed, self.resize(self.do(f"call i1 @{name}(ptr %frame{words})"), 1, WORD))
            case HostCall():
                self.call_host(statement)
            case Copy():
                self.copy(statement)
            case Count():
                self.count(statement)
            case Forever(body):
                top = self.fresh("again")
                self.label(top)
                self.loop(body, top, self.fresh("done"))
            case Catch():
                self.catch(statement)
            case Break():
                self.end(f"br label %{self._loop_ends[-1]}")
            case Return(results):
                type_, outcome = _result_type(self.signature), "zeroinitializer"
                for at, (node, like) in enumerate(zip(results, self.signature.results, strict=True), 1):
                    outcome = self.do(
                        f"insertvalue {type_} {outcome}, {type_of(like)} {self.value(node, like.width)}, {at}"
                    )
                self.end(f"ret {type_} {outcome}")

    def assign(self, target: Node, operand: str) -> None:
        if target.op == "var":
            self.lines.append(f"  store {type_of(target)} {operand}, ptr {self.home(target)}, align 8")
        else:
            self.operands[target] = operand

    def store(self, pointer: Node, index: Node, value: Node) -> None:
        width = max(pointer.storage, WORD)
        operand = self.resize(self.value(value, width), width, pointer.storage)
        self.lines.append(f"  store i{pointer.storage} {operand}, {self.place(pointer, index)}")

    def copy(self, copy: Copy) -> None:
        if copy.source.storage:
            ends = f"ptr {self.pointer(copy.target)}, ptr {self.pointer(copy.source)}"
            size = copy.count * copy.target.storage // 8
            self.lines.append(f"  call void @llvm.memmove.p0.p0.i64({ends}, i64 {size}, i1 false)")
        else:
            at = Node("let", (), 0, copy.count, "at")
            self.count(Count(at, ZERO, values.constant(copy.count), 1, [Store(copy.target, at, copy.source)]))

    def save(self, saved: Saved) -> None:
        word = SAVED
        for node, length in saved:
            place = values.in_frame(word, node.lo, node.hi, node.storage or node.width)
            self.statement(Copy(place, node, length) if node.storage else Store(place, ZERO, node))
            word += length * place.storage // WORD

    def leave_if(self, failed: str) -> None:
        onward = self.fresh("onward")
        self.end(f"br i1 {self.do(f'xor i1 {failed}, true')}, label %{onward}, label %{self._way_out}{_LIKELY}")
        self.label(onward)

    def check(self, check: Check) -> None:
        onward, cold = self.fresh("onward"), self.fresh("cold")
        self.end(f"br i1 {self.condition(check.condition)}, label %{onward}, label %{cold}{_LIKELY}")
        self.label(cold)
        if check.site:
            self.save([*check.saved])
            self.store(values.in_frame(SITE), ZERO, values.constant(handle(check.site)))
        self.end(f"br label %{self._way_out}")
        self.label(onward)

    def catch(self, catch: Catch) -> None:
        left, caught, done = self.fresh("left"), self.fresh("caught"), self.fresh("done")
        outer, self._way_out = self._way_out, left
        self.block(catch.body)
        self._way_out = outer
        self.end(f"br label %{done}")
        self.label(left)
        site = self.value(values.load(values.in_frame(SITE), ZERO))
        cases = " ".join(f"i64 {handle(label)}, label %{caught}" for label in catch.sites)
        self.end(f"switch i64 {site}, label %{outer} [{cases}]")
        self.label(caught)
        self.store(values.in_frame(SITE), ZERO, ZERO)
        self.block(catch.handler)
        self.label(done)

    def branch(self, branch: Branch) -> None:
        then, otherwise, done = self.fresh("then"), self.fresh("else"), self.fresh("done")
        test = self.condition(branch.condition)
        self.end(f"br i1 {test}, label %{then}, label %{otherwise}{_LIKELY * branch.likely}")
        for name, body in (then, branch.then), (otherwise, branch.otherwise):
            self.label(name)
            self.block(body)
            self.end(f"br label %{done}")
        self.label(done)

    def count(self, loop: Count) -> None:
        counter, stop = self.allocate("i64"), self.value(loop.stop)
        self.lines.append(f"  store i64 {self.value(loop.first)}, ptr {counter}")
        top, turn, done = self.fresh("again"), self.fresh("turn"), self.fresh("done")
        self.label(top)
        now = self.operands[loop.variable] = self.do(f"load i64, ptr {counter}")
        goes_on = self.do(f"icmp {'slt' if loop.step > 0 else 'sgt'} i64 {now}, {stop}")
        self.end(f"br i1 {goes_on}, label %{turn}, label %{done}")
        self.label(turn)
        self.lines.append(f"  store i64 {self.do(f'add nsw i64 {now}, {loop.step}')}, ptr {counter}")
        self.block(loop.body)
        self.end(f"br label %{top}")
        self.label(done)

    def loop(self, body: Sequence[Statement], top: str, done: str) -> None:
        self._loop_ends.append(done)
        self.block(body)
        self.end(f"br label %{top}")
        self.label(self._loop_ends.pop())

    def invoke(self, call: Call, head: str, first: str) -> str:
        """Writes the call itself. The callee works on a copy of each scalar global that it takes by reference.

        The address of the caller's copy then never escapes, so LLVM can keep that copy in a register.
        """
        args, copies = [first], []
        for at, (node, like) in enumerate(zip(call.args, call.callee.parameters, strict=True)):
            operand = self.pointer(node) if like.storage else self.value(node, like.width)
            if at in call.callee.references:
                copies.append((element_type(like), operand, operand := self.allocate(element_type(like))))
                self.move(*copies[-1])
            args.append(f"{type_of(like)} {operand}")
        instruction, outcome = f"call {head}({', '.join(args)})", ""
        if call.callee.native:
            self.lines.append(f"  {instruction}")
        else:
            outcome = self.do(instruction)
        for type_, own, copy in copies:
            self.move(type_, copy, own)
        return outcome

    def move(self, type_: str, source: str, target: str) -> None:
        self.lines.append(f"  store {type_} {self.do(f'load {type_}, ptr {source}, align 8')}, ptr {target}, align 8")

    def call(self, call: Call) -> None:
        callee, function = call.callee, f'@"asl.{call.callee.symbol}"'
        if callee.symbol in self.units:
            function = self.do(f"call ptr @unit(ptr %frame, i64 {self.units[callee.symbol]})")
            self.leave_if(self.do(f"icmp eq ptr {function}, null"))
        type_ = _result_type(callee)
        outcome = self.invoke(call, f"{type_} {function}", "ptr %frame")
        self.leave_if(self.do(f"extractvalue {type_} {outcome}, 0"))
        for at, target in enumerate(call.targets, 1):
            self.assign(target, self.do(f"extractvalue {type_} {outcome}, {at}"))

    def call_native(self, call: Call) -> None:
        """A native is a C function, whose first argument points to room for its results."""
        function = f'@"asl.{call.callee.symbol}"'
        self.needs[f"declare void {function}({', '.join(['ptr', *map(type_of, call.callee.parameters)])})"] = None
        results = self.allocate(f"[{len(call.targets)} x i64]")
        self.invoke(call, f"void {function}", f"ptr {results}")
        for at, target in enumerate(call.targets):
            self.assign(target, self.do(f"load i64, ptr {self.do(f'getelementptr i64, ptr {results}, i64 {at}')}"))

    def call_host(self, call: HostCall) -> None:
        self.save(call.saved)
        self.leave_if(self.do(f"call i1 @call_host(ptr %frame, i64 {handle(call.site)})"))
        word = SAVED
        for target in call.targets:
            self.statement(Set(target, values.load(values.in_frame(word, target.lo, target.hi, target.width), ZERO)))
            word += target.width // WORD
