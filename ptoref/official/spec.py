"""The user's copy of the official ASL, translated together with the glue beside this file."""

from functools import cache
from pathlib import Path

from ptoref.asl import AslError, Program, Source, translate
from ptoref.errors import InputError, NotModelledError
from ptoref.machine.spec import RELEASE

MEMORY_SIZES = range(256, 65536 + 1)

# The host supplies the memory, and hears of events that the official ASL records only when it is asked to.
_HOSTED = (
    "ReadMemoryByte",
    "WriteMemoryByte",
    "RecordLoadEvent",
    "RecordStoreEvent",
    "RecordAtomicEvent",
    "StreamNoteTile",
    "StreamNoteSharedTile",
)


@cache
def program(path: Path, ram: int) -> Program:
    if ram not in MEMORY_SIZES:
        raise NotModelledError(
            f"the official model has {MEMORY_SIZES[0]} to {MEMORY_SIZES[-1]:,} bytes of RAM, not {ram:,}"
        )
    official, glue = Source.read(path), sorted(Path(__file__).parent.glob("*.asl"))
    wanted = f"--spec takes the whole official ASL of release {RELEASE}, as one file"
    if "ExecutePTOInstruction" not in official.text:
        raise InputError(f"{path}: it has no ExecutePTOInstruction; {wanted}")
    try:
        return translate([official, *map(Source.read, glue)], {"PTO_MODEL_MEMORY_BYTES": str(ram)}, _HOSTED)
    except AslError as error:
        place, problem = error.problems[0] if error.problems else (path, error)
        raise InputError(f"{path}: it cannot be run; {wanted}. The first problem is at {place}: {problem}") from None
