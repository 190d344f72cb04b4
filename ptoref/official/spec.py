"""The user's copy of the official ASL, translated together with the glue for its release."""

import re
from functools import cache
from pathlib import Path

from ptoref.asl import AslError, Program, Source, translate
from ptoref.errors import InputError, NotModelledError

MEMORY_SIZES = range(256, 65536 + 1)
_GLUE = Path(__file__).with_name("glue")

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

# Generated tests that no instruction calls. They are nine tenths of the 37 MB of 0.58.0.
_SELF_TEST = re.compile(r"^func Validate\w+\(\)\n(?:(?!end;).*\n)*end;", re.MULTILINE)


def releases() -> list[str]:
    """The releases for which there is glue."""
    return sorted(folder.name for folder in _GLUE.iterdir() if folder.is_dir())


@cache
def program(path: Path, ram: int, release: str) -> Program:
    if release not in releases():
        raise NotModelledError(f"--spec: {release} has no official ASL; {' and '.join(releases())} have")
    if ram not in MEMORY_SIZES:
        raise NotModelledError(
            f"the official model has {MEMORY_SIZES[0]} to {MEMORY_SIZES[-1]:,} bytes of RAM, not {ram:,}"
        )
    official, glue = Source.read(path), sorted([*_GLUE.glob("*.asl"), *_GLUE.glob(f"{release}/*.asl")])
    wanted = f"--spec takes the whole official ASL of release {release}, as one file, and --isa chooses the release"
    if "ExecutePTOInstruction" not in official.text:
        raise InputError(f"{path}: it has no ExecutePTOInstruction; {wanted}")
    try:
        sources = [_without_self_tests(official), *map(Source.read, glue)]
        return translate(sources, {"PTO_MODEL_MEMORY_BYTES": str(ram)}, _HOSTED)
    except AslError as error:
        place, problem = error.problems[0] if error.problems else (path, error)
        raise InputError(f"{path}: it cannot be run; {wanted}. The first problem is at {place}: {problem}") from None


def _without_self_tests(source: Source) -> Source:
    """Blanks the self-tests, so that the other lines keep their numbers."""
    return source._replace(text=_SELF_TEST.sub(lambda test: "\n" * test[0].count("\n"), source.text))
