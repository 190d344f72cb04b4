"""A program and all that it starts with, in a form that can be cut down and saved."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from ptoref.isa import DEFAULT_TARGET
from ptoref.isa.listing import printable
from ptoref.machine.machine import Machine

_BYTES_IN_A_LINE = 16


@dataclass(frozen=True)
class Case:
    image: bytes  # the memory from the base; the rest is zero
    registers: tuple[int, ...]
    entry: int
    stop_pc: int | None
    steps: int  # enough to show the difference
    take_traps: bool
    base: int = 0

    @property
    def end(self) -> int:
        return self.base + len(self.image)

    def patched(self, address: int, content: bytes) -> "Case":
        offset = address - self.base
        return replace(self, image=self.image[:offset] + content + self.image[offset + len(content) :])

    @staticmethod
    def of(machine: Machine, steps: int) -> "Case":
        """The case that starts where this machine is. Its tiles, its queues and an open block are left out."""
        assert machine.memory.ram
        image = machine.memory.read(0, machine.memory.ram)
        return Case(image, tuple(machine.gpr), machine.pc, None, steps, machine.take_traps)

    def prepare(self, machine: Machine) -> Machine:
        machine.load(self.image, self.base)
        machine.pc, machine.stop_pc, machine.take_traps = self.entry, self.stop_pc, self.take_traps
        for number, value in enumerate(self.registers):
            machine.gpr[number] = value
        return machine

    def options(self, machine: Machine) -> str:
        """The options with which a command runs `image`."""
        target = machine.isa.target.name
        words = [f"--isa {target}"] * (target != DEFAULT_TARGET)
        words += [f"--ram {machine.memory.ram}", f"--entry {self.entry:#x}"]
        words += [f"--stop-pc {self.stop_pc:#x}" if self.stop_pc is not None else f"--max-steps {self.steps}"]
        words += ["--take-traps"] * self.take_traps
        words += (
            f"--reg {name}={value:#x}" for name, value in zip(machine.gpr.names, self.registers, strict=True) if value
        )
        return " ".join(words)

    def listing(self, machine: Machine) -> Iterator[str]:
        """Runs the machine, which holds this case. Lists each instruction once, and then the data that is not zero."""
        data, seen = bytearray(self.image), set()
        while machine.steps < self.steps and (step := machine.step()):
            if step.pc not in seen:
                yield f"{step.pc:#06x}:  {printable(step.text)}"
            seen.add(step.pc)
            place = slice(step.pc - self.base, step.pc - self.base + len(step.bytes))
            data[place] = bytes(len(data[place]))
            if step.fault and not machine.is_handled(step.fault):
                break
        for address in range(0, len(data), _BYTES_IN_A_LINE):
            if line := data[address : address + _BYTES_IN_A_LINE].rstrip(b"\0"):
                yield f"{self.base + address:#06x}:  .byte {', '.join(f'{byte:#04x}' for byte in line)}"
