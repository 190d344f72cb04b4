"""Random programs for a comparison: legal ones, ones that end in a fault, and ones with a bit flipped."""

from dataclasses import dataclass
from functools import partial
from random import Random

from ptoref.errors import PtorefError
from ptoref.gen import Options, Program, generate
from ptoref.machine.machine import Machine
from ptoref.official.campaign import Job

_FAULTING, _FLIPPED = 0.15, 0.4  # shares of all programs, and of the rest
_TRAPS = 0.15  # a share of tests
_SPARE_STEPS = 40
_FLIPS = 20  # to try
_LARGEST_TILE = 4096  # bytes. The official ASL takes seconds to pad the largest.


@dataclass(frozen=True)
class Generated:
    seed: int
    count: int
    options: Options

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: int) -> Job:
        program = generate(self.seed, self.options, index)
        random = Random(f"{self.seed}/{index}")
        if not program.result.fault and random.random() < _FLIPPED and (job := _flipped(program, random)):
            return job
        return Job(program.name, partial(_load, program.code, program.take_traps), program.result.steps)


def options_for(ram: int, only: tuple[str, ...], length: int, max_elements: int, isa: str) -> Options:
    return Options(
        "pto-v0", only, length=length, max_elements=max_elements, faults=_FAULTING, traps=_TRAPS, ram=ram, isa=isa
    )


def _load(code: bytes, take_traps: bool, machine: Machine) -> None:
    machine.load(code)
    machine.take_traps |= take_traps


def _flipped(program: Program, random: Random) -> Job | None:
    """Flips a bit of an instruction. This reaches cases that the generator avoids because our ASL refuses them."""
    machine = program.machine()
    executed = sorted({(step.pc, step.bytes) for step in iter(machine.step, None)})
    commands = [(pc, data) for pc, data in executed if (form := machine.isa.decode(data).form) and form.is_command]
    steps = program.result.steps + _SPARE_STEPS
    for _ in range(_FLIPS):
        pc, data = random.choice(commands if commands and random.random() < 0.75 else executed)
        byte, bit = divmod(random.randrange(8 * len(data)), 8)
        code = bytearray(program.code)
        code[pc + byte] ^= 1 << bit
        # One in ten goes on through its traps, whose handler is wherever the fault points.
        prepare = partial(_load, bytes(code), program.take_traps or random.random() < 0.1)
        prepare(machine := program.options.machine(program.options.ram))
        if _is_worth_comparing(machine, steps, pc + byte):
            return Job(f"{program.name}-flipped", prepare, steps, must_end=False)
    return None


def _is_worth_comparing(machine: Machine, steps: int, flipped: int) -> bool:
    """Passes over most flips that only make an illegal word, and those that make a huge tile."""
    try:
        while machine.steps < steps and (step := machine.step()):
            is_flipped = step.pc <= flipped < step.pc + len(step.bytes)
            if is_flipped and not machine.isa.decode(step.bytes).form and flipped % 8:
                return False
            if any(tile.capacity > _LARGEST_TILE for tile in step.tiles):
                return False
            if step.fault and not machine.is_handled(step.fault):
                break
    except PtorefError:
        return False
    return True
