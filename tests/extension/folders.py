"""The extensions of the tests. Each one that is run costs a translation of all the ASL, so tests share these two."""

import json
from pathlib import Path

import ptoref
from tests.programs import CODE

ROOT = Path(__file__).resolve().parents[2]
EXAMPLE = ROOT / "examples" / "extension"
CORNERS = Path(__file__).with_name("corners")


def example_manifest():
    return json.loads((EXAMPLE / "extension.json").read_text())


def write(folder, manifest, asl=None):
    """`asl` is the example's by default."""
    folder.mkdir(exist_ok=True)
    text = manifest if isinstance(manifest, str) else json.dumps(manifest)
    (folder / "extension.json").write_text(text, encoding="utf-8")
    (folder / "all.asl").write_text(asl or "".join(each.read_text() for each in sorted(EXAMPLE.glob("*.asl"))))
    return folder


def prepare(extension, text, gpr=None, memory=None, backend="python", **options):
    machine = ptoref.Machine(extensions=[extension], backend=backend, **options)
    for address, data in (memory or {}).items():
        machine.memory.write(address, data.tobytes() if hasattr(data, "tobytes") else data)
    for name, value in (gpr or {}).items():
        machine.gpr[name] = value
    machine.load(ptoref.assemble(text, CODE, machine.isa), CODE)
    return machine


def run(*arguments, **options):
    machine = prepare(*arguments, **options)
    result = machine.run(max_steps=100_000)
    assert result.reason == "end", result
    return machine
