"""Chooses the hot code of a program from what driver.asl has counted, and keeps the regions compiled from it."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from ptoref.asl.native import store
from ptoref.asl.native.compiled_state import CompiledState
from ptoref.asl.native.linker import MachineCode
from ptoref.asl.native.llvm_routines import code_of
from ptoref.asl.native.regions import MOST_STEPS, Instruction, Region, RegionBuilder, Roles
from ptoref.asl.native.residual import Specialiser
from ptoref.asl.native.routine import Routine, Signature, Statement
from ptoref.asl.numba.float_mode import default_float_mode
from ptoref.isa import LONGEST, Decoded
from ptoref.machine.bindings import step_function

# What decides how an instruction runs, but seldom differs from one visit to the next.
_PINNED = (
    "Block",
    "Header",
    "Observed",
    "LastMapped",
    "FirstDevice",
    "DeviceBytes",
    "Reserved",
    "Ring",
    "DistinctGPRs",
)
_PINNED_FIELDS = (("QueueT", "_depth"), ("QueueU", "_depth"), ("Frame", "_unfinished"), ("Copy", "_unfinished"))
_LOOSE_FIELDS = (("Block", "_start"), ("Block", "_after_start"), ("Block", "_target"))

_MOST_INSTRUCTIONS = 3000  # in one region
_MOST_REGIONS = 64
_JUMP_WORDS = 4


class Regions:
    def __init__(
        self,
        state: CompiledState,
        decode: Callable[[int], Decoded | None],
        watch: Callable[[int], None],
        is_eager: bool,
    ) -> None:
        """`decode` gives the instruction at an address if it is plain. An eager region takes code yet to run."""
        self._state, self._decode, self._watch, self._is_eager = state, decode, watch, is_eager
        self._entries, self._visits = state.buffers["RegionEntries"], state.buffers["Visits"]
        self._code: list[MachineCode] = []
        self._dropped: list[MachineCode] = []
        self._entered_at: set[int] = set()
        self._compiled: set[int] = set()  # the addresses of instructions
        self._settled: set[int] = set()  # those of regions that were full, and so are not worth compiling again
        self._links: set[object] = set()
        self._successors: dict[int, list[int]] = {}
        self._targets: set[int] = set()
        self._found: dict[int, Instruction | None] = {}

    def instruction(self, pc: int) -> Instruction | None:
        if pc not in self._found:
            has_run = self._is_eager or self._visits[pc >> 1 & len(self._visits) - 1]
            decoded = self._decode(pc) if has_run and pc not in self._settled else None
            symbol = decoded and self._state.plan.named.get(step_function(decoded.form))
            self._found[pc] = None
            if decoded and symbol:
                signature = self._routine(symbol)[0]
                taken = self._state.plan.parameters[symbol]
                self._found[pc] = Instruction(signature, [decoded.values[n] for n in taken], decoded.length)
        return self._found[pc]

    def successors(self, pc: int) -> Sequence[int]:
        return self._successors.get(pc, ())

    def is_jump_target(self, pc: int) -> bool:
        return pc in self._targets

    def _routine(self, symbol: str) -> tuple[Signature, list[Statement]]:
        routine = self._state.code.routine(symbol)
        return routine.signature, routine.body

    def _read_jumps(self) -> None:
        table, successors = self._state.buffers["Jumps"], defaultdict(list)
        jumps = zip(table[2::_JUMP_WORDS], table[::_JUMP_WORDS], table[1::_JUMP_WORDS], strict=True)
        for _, source, target in sorted((jump for jump in jumps if jump[0]), reverse=True):
            successors[source].append(target)
        self._successors = dict(successors)
        self._targets = {target for targets in successors.values() for target in targets}

    def _roles(self) -> Roles:
        state, variables = self._state, self._state.plan.variables
        pinned = [word for name in _PINNED if name in variables for word in variables[name].words]
        pinned += (state.word(*field) for field in _PINNED_FIELDS if field[0] in variables)
        return Roles(
            pc=(state.word("PC"), state.word("NextPC")),
            instruction=state.word("InstructionAddress"),
            steps=state.word("Cycle"),
            step_limit=state.word("StepLimit"),
            interrupted=state.word("Interrupted"),
            pinned=frozenset(pinned),
            loose=frozenset(state.word(*field) for field in _LOOSE_FIELDS),
            resident={state.word("Cycle"): (0, MOST_STEPS)},
            fixed={word: state.words[word] for word in state.plan.buffers},
        )

    def compile_from(self, pc: int) -> int:
        """Compiles the code that is reached from here, unless it has been. Gives the number of its instructions."""
        state, variables = self._state, self._state.plan.variables
        if len(self._code) == _MOST_REGIONS:
            self.drop()
        self._dropped.clear()
        self._found.clear()
        self._read_jumps()
        specialiser = Specialiser(
            self._routine, state.plan.opaque, lambda name: variables[name].words if name in variables else ()
        )
        builder = RegionBuilder(specialiser, self._roles(), self, _MOST_INSTRUCTIONS)
        region = builder.build(pc, state.words)
        if region.links <= self._links and region.instructions <= self._compiled:
            return 0
        self._links |= region.links
        self._install(region, self._machine_code(region, list(specialiser.called)))
        if builder.written >= _MOST_INSTRUCTIONS:
            self._settled.update(region.instructions)
        return builder.written

    @default_float_mode()
    def _machine_code(self, region: Region, called: list[str]) -> MachineCode:
        program = self._state.code
        own = code_of(Routine(Signature("region", (), ()), [], region.body), program.unit_numbers)
        callees = program.codes([symbol for symbol in called if symbol not in program.unit_numbers])
        return MachineCode(store.link([*callees, own], "region"))

    def _install(self, region: Region, code: MachineCode) -> None:
        self._code.append(code)
        for pc in region.instructions - self._compiled:
            self._watch(pc)
        self._compiled.update(region.instructions)
        for pc in region.entries:
            at = pc & len(self._entries) - 2
            self._entries[at], self._entries[at + 1] = pc, code.address
            self._entered_at.add(at)

    def overlap(self, address: int, length: int) -> bool:
        starts = range(address - LONGEST + 1, address + length)
        return any(pc in starts and pc in self._compiled for pc in (starts if length < 4096 else self._compiled))

    def drop(self) -> None:
        """One of them may be running, so their machine code stays until the next is compiled."""
        for at in self._entered_at:
            self._entries[at + 1] = 0
        self._dropped += self._code
        self._code, self._entered_at, self._compiled, self._settled, self._links = [], set(), set(), set(), set()
