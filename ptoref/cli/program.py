"""The options of every subcommand that runs a program, and the machine that they describe."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import wraps
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from ptoref.asl import progress
from ptoref.asl.numba.settings import own_the_process
from ptoref.asl.program import BACKENDS
from ptoref.cli.options import (
    Number,
    base_option,
    extension_option,
    isa_option,
    numerics_option,
    parse_number,
    parse_range,
    word_bytes_option,
)
from ptoref.cli.paths import INPUT
from ptoref.cli.status import status_line
from ptoref.errors import InputError, NotModelledError
from ptoref.extension.reader import MANIFEST
from ptoref.files import declare_input
from ptoref.image import Image, read_image
from ptoref.image.data import read_data
from ptoref.image.model import ADDRESS_SPACE
from ptoref.isa.targets import choose_target
from ptoref.machine.feature_map import FeatureMap
from ptoref.machine.machine import Machine
from ptoref.machine.spec import PROFILES

DEFAULT_MAX_STEPS = 10_000_000
DEFAULT_SECONDS = 50


@dataclass(frozen=True)
class Setup:
    base: int
    entry: str | None
    registers: tuple[str, ...]
    loads: tuple[str, ...]
    profile: str
    ram: int | None
    backend: str
    stop_pc: str | None
    stated_max_steps: int | None
    target: str | None
    take_traps: bool
    devices: bool
    extensions: tuple[str, ...] = ()
    spec: str | None = None  # the official ASL, to run in place of ours
    word_bytes: int | None = None
    numerics: str | None = None
    pes: int = 1
    schedule: int | None = None
    feature_map: str | None = None
    zeros: tuple[range, ...] = ()

    @property
    def max_steps(self) -> int:
        return DEFAULT_MAX_STEPS if self.stated_max_steps is None else self.stated_max_steps

    def limit_of_plain_run(self, is_stepped: bool = False) -> tuple[int, float]:
        """The steps and the seconds that it must both have had. A step takes from a nanosecond to a second.

        A run that cannot be compiled is given its steps, however long they take.
        """
        if self.stated_max_steps is not None:
            return self.stated_max_steps, 0
        is_in_python = is_stepped or self.backend == "python" or self.spec is not None
        return DEFAULT_MAX_STEPS if is_in_python else 0, DEFAULT_SECONDS

    def declare_inputs(self) -> None:
        """Keeps the command from writing over the files that these options name, even if only a worker reads them."""
        for setting in self.loads:
            declare_input(setting.partition("=")[2])
        if self.numerics is not None:
            declare_input(self.numerics)
        for folder in map(Path, self.extensions):
            for path in [folder / MANIFEST, *folder.glob("*.asl")]:
                declare_input(path)

    def machine(self, program: str | Image) -> Machine:
        """A new machine, ready to run the program in this file."""
        image = self.image(program) if isinstance(program, str) else program
        target = choose_target(image, self.target)
        if self.spec is not None:
            from ptoref.official.machine import OfficialMachine

            return self.prepare(OfficialMachine(self.spec, self.ram, isa=target, take_traps=self.take_traps), image)
        machine = Machine(
            self.profile,
            self.ram,
            self.backend,
            isa=target,
            take_traps=self.take_traps,
            extensions=self.extensions,
            numerics=self.numerics,
            pes=self.pes,
            schedule=self.schedule,
        )
        return self.prepare(machine, image)

    def image(self, program: str) -> Image:
        return read_image(program, self.base, self.word_bytes)

    def prepare(self, machine: Machine, program: str | Image) -> Machine:
        """Loads the program and its data into a new machine, and sets its registers."""
        image = self.image(program) if isinstance(program, str) else program
        machine.load(image, isa=self.target)
        if self.devices:
            machine.attach_devices()
        for span in self.zeros:
            machine.memory.assume_zero(span.start, span.stop - span.start)
        for setting in self.loads:
            address, path = split_setting(setting, "--load", "ADDR=FILE")
            for segment in read_data(path, address_of(address, machine, "--load"), self.word_bytes):
                try:
                    machine.memory.write(segment.address, segment.bytes)
                except InputError as error:
                    raise InputError(f"{path}: {error}") from None
        if self.feature_map is not None:
            machine.set_feature_map(None, FeatureMap.parse(self.feature_map))
        for setting in self.registers:
            _set_register(machine, setting)
        if self.entry is not None:
            machine.pc = address_of(self.entry, machine, "--entry")
        if self.stop_pc is not None:
            machine.stop_pc = address_of(self.stop_pc, machine, "--stop-pc")
        if machine.finished and machine.pc != machine.stop_pc:
            raise InputError(f"{image.name}: the entry point {machine.pc:#x} is outside the program; is --base right?")
        return machine


def _set_register(machine: Machine, setting: str) -> None:
    place, value = split_setting(setting, "--reg", "NAME=VALUE or PE:NAME=VALUE")
    pe, has_pe, name = (each.strip() for each in place.rpartition(":"))
    if has_pe and pe not in ("0", "1", "2", "3"):
        raise InputError(f"--reg {setting}: there is no PE {pe!r}; they are 0 to 3")
    gpr = machine.pe(int(pe)).gpr if has_pe else machine.gpr
    number = gpr.number(int(name) if name.isdecimal() else name)
    gpr[number] = wanted = value_of(value, machine, "--reg")
    if number == 0 and wanted:
        raise InputError(f"--reg {setting}: that register is always zero")


def split_setting(setting: str, option: str, shape: str) -> tuple[str, str]:
    left, _, right = setting.partition("=")
    if not left.strip() or not right:
        raise InputError(f"{option} {setting}: it must be {shape}")
    return left.strip(), right


def value_of(text: str, machine: Machine, option: str) -> int:
    """A number, or a symbol of the program."""
    if text in machine.symbols:
        return machine.symbols[text]
    try:
        return parse_number(text)
    except ValueError as error:
        from difflib import get_close_matches

        similar = "".join(f"; did you mean {name}?" for name in get_close_matches(text, list(machine.symbols), 1))
        raise InputError(f"{option}: {error}, nor a symbol of the program{similar}") from None


def address_of(text: str, machine: Machine, option: str) -> int:
    address = value_of(text, machine, option)
    if not 0 <= address < ADDRESS_SPACE:
        raise InputError(f"{option}: {text} is not a 64-bit address")
    return address


_OPTIONS = [
    base_option,
    word_bytes_option,
    click.option("--entry", metavar="ADDR", help="Where to start. [default: the ELF entry, or the first byte]"),
    click.option(
        "--reg", "registers", metavar="[PE:]NAME=VALUE", multiple=True, help="Set a register, on one PE or all."
    ),
    click.option("--load", "loads", metavar="ADDR=FILE", multiple=True, help="Load raw bytes, a .npy or a text image."),
    click.option(
        "--assume-zero",
        "zeros",
        type=parse_range,
        metavar="ADDR:LENGTH",
        multiple=True,
        help="For an llvm-objdump listing, which has no data: these bytes start as zeros.",
    ),
    click.option("--profile", type=click.Choice(list(PROFILES)), default="hardware", show_default=True),
    numerics_option,
    click.option("--ram", type=Number("bytes", 1, 1 << 64), help="Map only this much memory. [default: all of it]"),
    click.option("--backend", type=click.Choice(BACKENDS), default="auto", show_default=True),
    click.option("--stop-pc", metavar="ADDR", help="End on reaching this address."),
    click.option(
        "--max-steps",
        "stated_max_steps",
        type=Number("n"),
        help=f"Give up after this many instructions, with exit status 3. [default: {DEFAULT_MAX_STEPS:,}; "
        f"but a plain run gets {DEFAULT_SECONDS} s instead, and a check goes to the end of its trace]",
    ),
    click.option(
        "--pes",
        type=click.Choice(["1", "4"]),
        default="1",
        callback=lambda _, __, value: int(value),
        help="With 4, each PE follows a stream of its own. [default: 1]",
    ),
    click.option("--schedule", type=Number("seed"), help="Let the four PEs take turns at random, from this seed."),
    isa_option,
    extension_option,
    click.option("--take-traps", is_flag=True, help="Run a fault's handler instead of stopping."),
    click.option("--devices", is_flag=True, help="Have the UART, the finisher and the exit call, as ELF programs do."),
    click.option(
        "--feature-map", metavar="FIELD=VALUE,...", help="For TIMG2COL: shape=1x1x8x8x4,filter=3x3 and so on."
    ),
]


spec_option = click.option(
    "--spec", metavar="FILE", type=INPUT, help="Execute your copy of the official ASL, in place of ours."
)


def _require_official_options(setup: Setup) -> None:
    is_stated = click.get_current_context().get_parameter_source("profile") is ParameterSource.COMMANDLINE
    if is_stated and setup.profile != "pto-v0":
        raise NotModelledError(f"--profile {setup.profile}: the official ASL has only the profile pto-v0")
    if setup.backend == "numba":
        raise NotModelledError("--backend numba: the official ASL runs only in Python")
    if setup.numerics is not None:
        raise NotModelledError("--numerics: numerics are settings of our ASL, so they cannot go with --spec")
    if setup.pes != 1 or setup.schedule is not None or any(":" in each.partition("=")[0] for each in setup.registers):
        raise NotModelledError("the official ASL has one stream, so --spec cannot go with options for single PEs")
    if setup.extensions:
        raise NotModelledError("--extension: extensions build on our ASL, so they cannot go with --spec")


def prepare_to_compile() -> None:
    """For a command that may have to fill the cache."""
    progress.show_with(status_line.working)
    own_the_process()


def program_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the options, and hands them to the command as one argument, `setup`."""

    @wraps(command)
    def with_setup(**arguments: Any) -> None:
        setup = Setup(**{field.name: arguments.pop(field.name) for field in fields(Setup) if field.name in arguments})
        setup.declare_inputs()
        prepare_to_compile()
        if setup.spec is not None:
            _require_official_options(setup)
        command(setup=setup, **arguments)

    for option in reversed(_OPTIONS):
        with_setup = option(with_setup)
    return with_setup
