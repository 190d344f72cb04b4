"""What the user asks of the generator."""

from dataclasses import dataclass
from pathlib import Path

from ptoref.errors import InputError
from ptoref.extension import Extensions, read_extensions
from ptoref.isa import DEFAULT_TARGET, load
from ptoref.machine.machine import Machine
from ptoref.numeric.numerics import NAMES, NumericsLike, load_numerics

# Well within the reach of the loads and stores that name an absolute address.
MOST_BYTES = 1 << 20
NUMERICS_FILE = "manifest-numerics.toml"  # beside the manifest, which then outlasts an edit to the user's own file
_RANGES = {
    "length": (1, 10_000),
    "max_elements": (1, 4096),
    "max_bytes": (512, MOST_BYTES),
    "faults": (0, 1),
    "loops": (0, 1),
}


@dataclass(frozen=True)
class Options:
    profile: str = "hardware"
    only: tuple[str, ...] = ()  # operations, forms, mnemonics, families or groups, with wildcards; all if empty
    exclude: tuple[str, ...] = ()
    types: tuple[str, ...] = ()
    layouts: tuple[str, ...] = ()  # as B.DATR names them
    length: int = 12  # the operations and instructions under test in a program, if there is room
    max_elements: int = 128  # valid ones, in a tile whose shape is free
    max_bytes: int = 65536  # of a program, with its data
    faults: float = 0.0  # the share of programs that end in a fault
    loops: float = 0.15  # the share of what is under test that runs more than once
    collisions: bool = True  # lanes of a scatter or a swap may share an address, which leaves their order open
    ram: int | None = None  # the program will run with this much RAM, so a fault may be a page fault
    recycle_tiles: bool = True  # if not, at most 16 tiles go to a hand, and all fit in the core together (erratum E4)
    extensions: Extensions = ()  # folders whose instructions and formats are generated too
    isa: str = DEFAULT_TARGET
    numerics: NumericsLike = None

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
        if self.room < _RANGES["max_bytes"][0]:
            raise InputError(f"the RAM size is {self.ram}; a generated program needs {_RANGES['max_bytes'][0]} bytes")

    @property
    def room(self) -> int:
        return self.max_bytes if self.ram is None else min(self.max_bytes, self.ram)

    @property
    def arguments(self) -> list[str]:
        """The options with which a command runs the programs."""
        words = ["--isa", self.isa, "--profile", self.profile] + ["--ram", str(self.ram)] * (self.ram is not None)
        if (numerics := load_numerics(self.numerics)).settings:
            words += ["--numerics", numerics.name if numerics.name in NAMES else NUMERICS_FILE]
        for extension in read_extensions(self.extensions):
            words += ["--extension", str(Path(extension.manifest).parent.absolute())]
        return words

    def machine(self, ram: int | None) -> Machine:
        return Machine(
            self.profile,
            ram,
            "python",
            isa=self.isa,
            specialise="never",
            extensions=self.extensions,
            numerics=self.numerics,
        )
