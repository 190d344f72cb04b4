"""Tests the twins against the ASL as it is now and, if they pass, records the fingerprints of that ASL.

A twin is used only while the ASL that it replaces has a recorded fingerprint.
"""

import json
import sys

import pytest

from ptoref import isa, paths
from ptoref.asl.numba.fingerprint import fingerprint
from ptoref.machine import spec
from ptoref.numeric import engine, formats, twins

CONSTANTS = twins.FINGERPRINTS.with_name("natives") / "constants.json"

TESTS = (
    "numeric/test_twins.py",
    "numeric/test_product_twin.py",
    "numeric/test_sums.py",
    "numeric/test_conservative_twins.py",
    "tile/test_row_twins.py",
)


def main() -> int:
    CONSTANTS.write_text(constants_text())
    if status := pytest.main(["-q", *(str(paths.DATA / "tests" / name) for name in TESTS)]):
        return status
    record()
    return 0


def constants_text() -> str:
    """What the twins' Numba code needs to know of the ASL. natives/constants.py reads it."""
    program, fields = engine.program(), ("code", "exponent_bits", "mantissa_bits", "padding", "bias", "largest")
    rows = [
        f'    "{form.name}": ' + json.dumps({name: getattr(form, name) or 0 for name in (*fields, "infinity", "nan")})
        for form in formats.table().values()
        if form.is_float
    ]
    others = {"flags": {name: program.constant(name) for name in ("NV", "DZ", "OF", "UF", "NX")}}
    others |= {name: program.labels(name) for name in ("RoundingMode", "SumMethod")}  # type: ignore[misc]
    sections = ['  "formats": {\n' + ",\n".join(rows) + "\n  }"]
    sections += (f'  "{name}": {json.dumps(value)}' for name, value in others.items())
    return "{\n" + ",\n".join(sections) + "\n}\n"


def record() -> None:
    """Writes the fingerprints for one stream and for four. They can differ, because four streams have more cells."""
    programs = [spec.program(isa.load(), "hardware", pes=pes).loops().checked() for pes in (1, 4)]
    found = {
        key: sorted({fingerprint(checked, key.split(", ")[0], twin.unreached) for checked in programs})
        for key, twin in twins.RECORDED.items()
    }
    rows = (f"  {json.dumps(key)}: {json.dumps(fingerprints)}" for key, fingerprints in found.items())
    twins.FINGERPRINTS.write_text("{\n" + ",\n".join(rows) + "\n}\n")


if __name__ == "__main__":
    sys.exit(main())
