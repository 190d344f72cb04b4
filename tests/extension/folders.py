"""The extensions of the tests. Each one that is run costs a translation of all the ASL, so tests share these two."""

import json
from pathlib import Path

from tests import programs
from tests.cli.user import ROOT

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
    return programs.prepare(text, gpr, memory, backend=backend, extensions=[extension], **options)


def run(extension, text, gpr=None, memory=None, backend="python", **options):
    return programs.run(text, gpr=gpr, memory=memory, backend=backend, extensions=[extension], **options)
