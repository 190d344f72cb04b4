"""What the user asks of the generator."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ptoref.coverage import Coverage
from ptoref.errors import InputError
from ptoref.extension import Extensions, read_extensions
from ptoref.image.model import ADDRESS_SPACE
from ptoref.isa import DEFAULT_TARGET, load
from ptoref.machine.machine import Machine
from ptoref.machine.platform import DEVICES, RETURN_STUB, Platform
from ptoref.numeric.numerics import NAMES, NumericsLike, load_numerics

MOST_BYTES = 1 << 20
ENDS = ("fall", "finisher", "exit")
NUMERICS_FILE = "manifest-numerics.toml"  # a copy beside the manifest, in case the user edits the original
_LEAST_FOR_FOUR_PES = 4096
_NEED_ONE_STREAM = ("faults", "traps", "interrupts", "self_check", "feature_maps", "far_memory")
_RANGES = {
    "length": (1, 10_000),
    "max_elements": (1, 16384),
    "max_bytes": (512, MOST_BYTES),
    "far_memory": (0, 1 << 62),
    **dict.fromkeys(("faults", "loops", "calls", "chains", "hazards", "interrupts"), (0, 1)),
    "traps": (0, 16),
}


@dataclass(frozen=True)
class Options:
    profile: str = "hardware"
    only: tuple[str, ...] = ()  # operations, forms, mnemonics, families or groups, with wildcards; all if empty
    exclude: tuple[str, ...] = ()
    types: tuple[str, ...] = ()
    layouts: tuple[str, ...] = ()  # as B.DATR names them
    length: int = 24  # the operations and instructions under test in a program, if there is room
    max_elements: int = 4096  # valid ones, in a tile whose shape is free
    max_bytes: int = 65536  # of a program, with its data
    faults: float = 0.0  # the share of programs that end in a fault
    loops: float = 0.15  # the share of tests before which a loop opens
    collisions: bool = True  # lanes of a scatter or a swap may share an address, which leaves their order open
    ram: int | None = None  # the program will run with this much RAM, so a fault may be a page fault
    recycle_tiles: bool = True  # if not, at most 16 tiles go to a hand, and all fit in the core together (erratum E4)
    extensions: Extensions = ()  # folders whose instructions and formats are generated too
    isa: str = DEFAULT_TARGET
    numerics: NumericsLike = None
    calls: float = 0.08  # the share of tests before which a function is called, to run them and others
    chains: float = 0.75  # the share of tile operations that try to read the result of an earlier one
    hazards: float = 0.4  # the share of tests that are followed by accesses to the same bytes
    traps: float = 0.0  # how many faults, each with its handler, follow a test on average
    interrupts: float = 0.0  # the share of programs that are interrupted
    base: int = 0
    elf: bool = False
    end: str | None = None  # one of ENDS; by default the finisher if the program is ELF or checks itself
    self_check: bool = False
    feature_maps: bool = False  # each program has a descriptor from the host, without which TIMG2COL only faults
    aim: Coverage | None = field(default=None, compare=False)  # what it has not reached is favoured
    pes: int = 1  # 4 gives each PE a stream of its own
    far_memory: int = 0  # if not 0, the bytes from the base within which a few strides and branches go anywhere
    mix: bool = False  # the programs take turns at traps, faults, interrupts, feature maps and four PEs

    def __post_init__(self) -> None:
        object.__setattr__(self, "extensions", read_extensions(self.extensions))
        object.__setattr__(self, "numerics", load_numerics(self.numerics, load(self.isa, self.extensions)))
        for name in ("only", "exclude", "types", "layouts"):
            names = getattr(self, name)
            words = " ".join([names] if isinstance(names, str) else names).replace(",", " ").split()
            object.__setattr__(self, name, tuple(words))
        for name, (least, most) in _RANGES.items():
            if not least <= getattr(self, name) <= most:
                raise InputError(f"{name.replace('_', '-')} is {getattr(self, name)}; it must be {least} to {most}")
        object.__setattr__(self, "end", self.end or ("finisher" if self.elf or self.self_check else "fall"))
        if self.end not in ENDS:
            raise InputError(f"end is {self.end!r}; it must be one of {', '.join(ENDS)}")
        if self.self_check and self.end == "fall":
            raise InputError("a program that checks itself reports how it went, so its end must be finisher or exit")
        if self.self_check:
            object.__setattr__(self, "collisions", False)
        self._require_place()
        self._require_streams()

    def _require_place(self) -> None:
        least = _RANGES["max_bytes"][0]
        if self.base % 2 or not 0 <= self.base < ADDRESS_SPACE - self.max_bytes:
            raise InputError(f"the base is {self.base:#x}; it must be even, and the program must end below 2**64")
        if self.room < least:
            raise InputError(f"the RAM size is {self.ram}; a generated program needs {least} bytes from its base")
        has_devices = self.end != "fall" or self.elf or Platform.of(load(self.isa).target).serves_every_image
        if has_devices and self.base < DEVICES.stop and DEVICES.start < self.addresses.stop:
            raise InputError(f"a program at {self.base:#x} would lie over the devices at {DEVICES.start:#x}")
        if self.elf and RETURN_STUB in self.addresses:
            raise InputError(f"an ELF program at {self.base:#x} would lie over {RETURN_STUB:#x}, where such a one ends")
        if self.far_memory and self.far_memory < 4 * self.room:
            raise InputError(f"far-memory is {self.far_memory}; it must be at least four times the size of a program")
        if self.base + self.far_memory > (ADDRESS_SPACE if self.ram is None else max(self.ram, self.base)):
            raise InputError(f"far-memory is {self.far_memory}; there is less memory than that above the base")

    def _require_streams(self) -> None:
        if self.pes not in (1, 4):
            raise InputError(f"pes is {self.pes!r}; it must be 1 or 4")
        if self.pes == 4 and self.room < _LEAST_FOR_FOUR_PES:
            raise InputError(f"a program for four PEs needs {_LEAST_FOR_FOUR_PES} bytes, and there are {self.room}")
        if self.pes == 4 and (given := [name for name in _NEED_ONE_STREAM if getattr(self, name)]):
            raise InputError(f"{given[0].replace('_', '-')} does not go with four PEs; it needs one stream")

    def target_only(self) -> "Options":
        """Default options for the same machine."""
        return Options(self.profile, extensions=self.extensions, isa=self.isa, numerics=self.numerics)

    @property
    def room(self) -> int:
        return (self.max_bytes if self.ram is None else min(self.max_bytes, self.ram - self.base)) & -2

    @property
    def addresses(self) -> range:
        return range(self.base, self.base + self.room)

    @property
    def origin(self) -> int:
        """What the base register holds."""
        return self.base & -8

    @property
    def arguments(self) -> list[str]:
        """The options with which a command runs the programs."""
        words = ["--isa", self.isa, "--profile", self.profile] + ["--ram", str(self.ram)] * (self.ram is not None)
        words += ["--pes", "4"] * (self.pes == 4)
        if not self.elf:
            words += ["--base", f"{self.base:#x}"] * (self.base > 0) + ["--devices"] * (self.end != "fall")
        if (numerics := load_numerics(self.numerics)).settings:
            words += ["--numerics", numerics.name if numerics.name in NAMES else NUMERICS_FILE]
        for extension in read_extensions(self.extensions):
            words += ["--extension", str(Path(extension.manifest).parent.absolute())]
        return words

    def machine(self, ram: int | None, **settings: Any) -> Machine:
        """A new machine for such programs. It runs in Python, unless `settings` gives `Machine` another backend."""
        settings = {"backend": "python"} | settings
        return Machine(self.profile, ram, isa=self.isa, extensions=self.extensions, numerics=self.numerics, **settings)
