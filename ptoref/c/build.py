"""Builds the shim for this installation, into the cache."""

import hashlib
import os
import shlex
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from ptoref.asl import Source, cache, progress, translate
from ptoref.asl.numba.native import PEEK, POKE
from ptoref.c import wire
from ptoref.errors import PtorefError
from ptoref.machine.compiled import commits
from ptoref.trace.commit import QUEUES

INCLUDE = wire.HERE / "include"
PACKAGE = wire.HERE / "ptoref_pkg.sv"

_NATIVES = {"Peek": PEEK, "Poke": POKE}
_ENTRY = """
declare i32 @unguarded(ptr)
define void @ptoref_ahead(ptr %cursor, ptr %frame) {{
    %argument = getelementptr i64, ptr %frame, i64 {word}
    store ptr %cursor, ptr %argument
    call i32 @unguarded(ptr %frame)
    ret void
}}
"""


def library(is_shared: bool = False) -> Path:
    """One object file, which may stand anywhere in a link command; or a library for a simulator to load."""
    compiler, macros = shlex.split(os.environ.get("CC") or "cc"), _macros()
    name = hashlib.sha256(repr((compiler, macros, os.uname().machine, cache.key([]))).encode()).hexdigest()[:20]
    path = cache.folder().absolute() / "c" / name / ("libptoref.so" if is_shared else "ptoref.o")
    if not path.exists():
        cache.folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        for folder in (path.parent.parent, path.parent):
            folder.mkdir(mode=0o755, exist_ok=True)
        with progress.working("building the C interface"), TemporaryDirectory(dir=path.parent) as temporary:
            draft = Path(temporary, path.name)
            _compile([*compiler, *(["-shared"] if is_shared else ["-r", "-nostdlib"])], macros, draft)
            draft.replace(path)
    return path


def _macros() -> dict[str, str | int]:
    """The model runs with this Python and its path, whatever the simulator's environment says."""
    root = str(wire.HERE.parent.parent)
    path = [os.path.abspath(each) for each in sys.path[0 if sys.flags.safe_path else 1 :]]  # noqa: PTH100
    path = path if root in path else [root, *path]
    # The process keeps nearly all that it makes while it starts, so collecting garbage then would be wasted time.
    start = f"import gc, sys; gc.set_threshold(200_000); sys.path[:] = {path!a}; "
    start += f"from ptoref.cli.testbench import main; main({wire.version()!r})"
    libraries = os.environ.get("LD_LIBRARY_PATH")
    return {
        "PYTHON": sys.executable,
        "START_MODEL": start,
        "LIBRARY_PATH": f"LD_LIBRARY_PATH={libraries}" if libraries else 0,
        "COMMIT_WORDS": len(wire.COMMIT),
        "MOST_LIST_BYTES": wire.MOST_LIST_BYTES,
        "LONGEST_RECORD_BYTES": 8 * commits.LONGEST_RECORD,
        "BUFFER_BYTES": wire.BUFFER_BYTES,
        "SHARED_BYTES": wire.SHARED_BYTES,
        "MEMORY_DESCRIPTOR": wire.MEMORY_DESCRIPTOR,
    }


def _compile(command: list[str], macros: dict[str, str | int], output: Path) -> None:
    ahead, frame_words = _ahead()
    output.with_name("ahead.o").write_bytes(ahead)
    lines = (f"#define {name} {_literal(value)}\n" for name, value in (macros | {"FRAME_WORDS": frame_words}).items())
    output.with_name("built.h").write_text("".join(lines))
    sources = [*sorted(wire.HERE.glob("*.c")), output.with_name("ahead.o")]
    options = ["-std=c11", "-O2", "-fPIC", f"-I{INCLUDE}", f"-I{output.parent}", "-o", str(output)]
    try:
        result = subprocess.run([*command, *options, *sources], capture_output=True, text=True, errors="replace")
    except OSError as error:
        raise PtorefError(f"the C interface needs a C compiler, but {command[0]}: {error.strerror}; set CC") from None
    if result.returncode:
        raise PtorefError(f"{command[0]} cannot build the C interface:\n{result.stderr.strip()}")


def _literal(value: str | int) -> str:
    return str(value) if isinstance(value, int) else '"' + "".join(f"\\{byte:03o}" for byte in os.fsencode(value)) + '"'


def _ahead() -> tuple[bytes, int]:
    """The machine code of ahead.asl for any processor of this family, and the words in its frame."""
    import llvmlite.binding as llvm

    from ptoref.asl.native import linker, store

    constants = {f"Bench_{name}": word for word, name in enumerate(wire.COMMIT)}
    constants |= {f"Cursor_{name}": word for word, name in enumerate(wire.CURSOR)}
    constants |= {f"Push{name.upper()}": selector for selector, name in QUEUES.items()}
    constants |= {"BenchWords": len(wire.COMMIT), "SharedFields": len(wire.SHARED_FIELDS)}
    sources = [
        commits.layout_asl(slots=1, capacity=commits.LONGEST_RECORD),
        Source.of_constants("<wire layout>", constants),
        Source.read(Path(commits.__file__).with_suffix(".asl")),
        Source.read(wire.HERE / "ahead.asl"),
    ]
    (loop,) = translate(sources, hosted=_NATIVES).loops(_NATIVES).loops.values()
    plan = loop.plan
    assert not plan.buffers
    entry = _ENTRY.format(word=plan.first_input)
    with linker.optimised(loop.routines([None] * len(plan.modes)), store.bitcode, "loop") as module:
        joined = llvm.parse_assembly(str(module))
    # This code has no floats, so it is called without the guard that sets the floating-point mode.
    joined.get_function("unguarded").linkage = llvm.Linkage.external
    joined.link_in(llvm.parse_assembly(entry))
    for name in ("exported", "unguarded"):
        joined.get_function(name).linkage = llvm.Linkage.internal
    machine = llvm.Target.from_triple(joined.triple).create_target_machine(opt=2, reloc="pic", codemodel="small")
    return bytes(machine.emit_object(joined)), plan.words
