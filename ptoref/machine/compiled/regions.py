"""Chooses the hot code of a program from what driver.asl has counted, and keeps the regions compiled from it."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from ptoref.asl.native import store
from ptoref.asl.native.compiled_state import CompiledState
from ptoref.asl.native.linker import MachineCode
from ptoref.asl.native.llvm_routines import code_of
from ptoref.asl.native.regions import Instruction, Region, RegionBuilder, Roles
from ptoref.asl.native.residual import Specialiser
from ptoref.asl.native.routine import Routine, Signature, Statement
from ptoref.asl.numba.float_mode import default_float_mode
from ptoref.isa import LONGEST, Decoded
from ptoref.machine.bindings import step_function
from ptoref.machine.compiled.driver_state import DriverState, RegionGlobals

_MOST_INSTRUCTIONS = 3000  # in one region
_MOST_REGIONS = 64
_JUMP_WORDS = 4  # in an entry of the table of jumps: the source, the target, the count, and one that is unused


class Regions:
    def __init__(
        self,
        state: CompiledState,
        decode: Callable[[int], Decoded | None],
        watch: Callable[[int], None],
        is_eager: bool,
    ) -> None:
        """`decode` gives the instruction at an address, or None if a region must end there.

        `watch` asks for notice of writes to an instruction. With `is_eager`, regions take in code that has not yet run.
        """
        self._state, self._decode, self._watch, self._is_eager = state, decode, watch, is_eager
        driver = DriverState(state)
        self._entries, self._visits, self._jumps = driver.region_entries, driver.visits, driver.jumps
        self._code: list[MachineCode] = []
        self._dropped: list[MachineCode] = []
        self._entered_at: set[int] = set()  # the places in the table of entries that are in use
        self._compiled: set[int] = set()  # the addresses of the instructions in regions
        self._settled: set[int] = set()  # those in regions that are full, and so not worth compiling again
        self._links: set[object] = set()  # of all the regions so far
        self._successors: dict[int, list[int]] = {}
        self._targets: set[int] = set()
        self._found: dict[int, Instruction | None] = {}

    def instruction(self, pc: int) -> Instruction | None:
        if pc not in self._found:
            has_run = self._is_eager or self._visits[pc >> 1 & len(self._visits) - 1]
            decoded = self._decode(pc) if has_run and pc not in self._settled else None
            named = decoded and self._state.plan.named.get(step_function(decoded.form))
            self._found[pc] = None
            if decoded and named:
                symbol, taken = named
                signature = self._routine(symbol)[0]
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
        table, successors = self._jumps, defaultdict(list)
        jumps = zip(table[2::_JUMP_WORDS], table[::_JUMP_WORDS], table[1::_JUMP_WORDS], strict=True)
        for _, source, target in sorted((jump for jump in jumps if jump[0]), reverse=True):
            successors[source].append(target)
        self._successors = dict(successors)
        self._targets = {target for targets in successors.values() for target in targets}

    def _roles(self) -> Roles:
        state, names = self._state, RegionGlobals
        return Roles(
            pc=(state.word(names.pc), state.word(names.next_pc)),
            instruction=state.word(names.instruction),
            steps=state.word(names.steps),
            step_limit=state.word(names.step_limit),
            interrupted=state.word(names.interrupted),
            pinned=frozenset(word for name in names.steady for word in state.plan.words_of(name)),
            forgotten_at_jumps=frozenset(map(state.word, names.block_addresses)),
            fixed={word: state.words[word] for word in state.plan.buffers},
        )

    def compile_from(self, pc: int) -> int:
        """Compiles the code that is reached from `pc`, if that adds anything. Gives how many instructions it took."""
        state = self._state
        if len(self._code) == _MOST_REGIONS:
            self.drop()
        self._dropped.clear()
        self._found.clear()
        self._read_jumps()
        specialiser = Specialiser(self._routine, state.plan.opaque, state.plan.words_of)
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
        """Forgets all regions. One may be running, so their machine code stays until the next region is compiled."""
        for at in self._entered_at:
            self._entries[at + 1] = 0
        self._dropped += self._code
        self._code, self._entered_at, self._compiled, self._settled, self._links = [], set(), set(), set(), set()
