"""ASL that others wrote. None of it is part of the project: each test takes a path from the environment."""

import re
import shlex
import subprocess
from collections import Counter
from typing import NamedTuple

from ptoref import paths
from ptoref.asl import AslRuntimeError, Program, Source, translate
from ptoref.asl.harness.run import run_main
from ptoref.asl.source import with_library
from ptoref.asl.translator import Translator
from ptoref.errors import InputError

from .helpers import from_environment

COMMAND = re.compile(r"^  \$ (.*)\n((?:  >.*\n)*)((?:  (?!\$ ).*\n)*)", re.M)
ERROR = re.compile(r"^ASL (?!Warning).*|^Uncaught exception", re.M)
# With these options, ASLRef still reads plain ASL1.
HARMLESS = {"--no-exec", "--no-primitives", "--overriding-permissive"}


class Case(NamedTuple):
    sources: list[Source]
    runs: bool
    verdict: str  # accepted, refused or failed
    status: int
    printed: str  # with ASLRef's warnings


def recorded_cases(transcript):
    """The runs of ASLRef in one of its Cram transcripts."""
    written = {}
    for command, document, printed in COMMAND.findall(transcript.read_text(errors="replace")):
        if match := re.match(r"cat *> *(\S+) *<<", command):
            written[match[1]] = "".join(line[4:] + "\n" for line in document.splitlines()[:-1])
        if not command.startswith("aslref "):
            continue
        words = shlex.split(command)[1:]
        names = [word for word in words if word not in HARMLESS]
        if not names or not all(name in written or (transcript.parent / name).is_file() for name in names):
            continue
        sources = [
            Source(name, written[name]) if name in written else Source.read(transcript.parent / name) for name in names
        ]
        printed, status = re.fullmatch(r"(.*?)(?:^\[(\d+)\]\n)?", re.sub("(?m)^  ", "", printed), re.S | re.M).groups(
            "0"
        )
        error = ERROR.search(printed) if int(status) else None
        verdict = (
            "accepted" if not error else "failed" if re.search("Dynamic|Execution|ncaught", error[0]) else "refused"
        )
        yield Case(sources, "--no-exec" not in words, verdict, int(status), printed.replace(" (no-eol)", ""))


def our_verdict(case):
    sources, printed = with_library(case.sources, {}), []
    try:
        program = Program(sources, [Translator().translate(sources)[0]])
        status = run_main(program, printed.append) if case.runs else 0
    except AslRuntimeError:
        return "failed"
    except InputError:
        return "refused"
    ours, theirs = "".join(printed).splitlines(), case.printed.splitlines()
    if "ASL Warning" in case.printed or "File " in case.printed:
        rest = iter(theirs)
        same = all(line in rest for line in ours)
    else:
        same = ours == theirs
    return "accepted" if case.verdict != "accepted" or (same and status % 256 == case.status) else "different"


def test_the_programs_that_aslref_is_tested_with():
    folder = from_environment("PTOREF_HERDTOOLS", "a checkout of herdtools7") / "asllib" / "tests"
    cases = [case for transcript in sorted(folder.glob("*.t/run.t")) for case in recorded_cases(transcript)]
    results = [(case.verdict, our_verdict(case), case.sources[0].name) for case in cases]
    counts = Counter(result[:2] for result in results)
    print(counts, [result for result in results if result[0] != result[1]])
    assert len(results) > 1000
    assert [result for result in results if result[0] == "accepted" != result[1]] == []
    # A constant that cannot be evaluated and a missing `main` are run-time errors in ASLRef, and static in ptoref.
    assert [result for result in results if result[:2] == ("failed", "accepted")] == []
    assert counts["refused", "refused"] >= 0.95 * sum(verdict == "refused" for verdict, _, _ in results)


def test_aslref_accepts_our_specification():
    aslref = from_environment("PTOREF_ASLREF", "the aslref program")
    files = sorted(paths.ASL.rglob("*.asl"))
    result = subprocess.run([aslref, "--no-exec", "--type-check-strict", *files], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr[-2000:]


def test_the_official_specification_runs_unchanged():
    path = from_environment("PTOREF_OFFICIAL_SPEC", "the official 0.58.3 specification, in one file")
    program = translate([Source.read(path)], config={"PTO_MODEL_MEMORY_BYTES": "512"})
    instance = program.instantiate()
    instance.function("ResetProfileState")()
    instance.function("WriteGPR")(3, 77)
    status = instance.function("ExecutePTOInstruction")(2**64 - 1, 64)
    assert (instance.function("ReadGPR")(3), len(instance["_Memory"])) == (77, 512)
    assert program.labels("PTOInstructionExecutionStatus")[status] == "PTOInstruction_Rejected"
