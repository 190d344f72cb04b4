"""Tests the twins against their ASL as it is now and, if they pass, records its fingerprints. They then serve it."""

import json
import sys

import pytest

from ptoref import isa, paths
from ptoref.asl.numba.fingerprint import fingerprint
from ptoref.machine import spec
from ptoref.numeric import twins


def main() -> int:
    if status := pytest.main(["-q", *map(str, sorted((paths.DATA / "tests/numeric").glob("test_*twin*.py")))]):
        return status
    checked = spec.program(isa.load(), "hardware").kernels().checked()
    found = {name: fingerprint(checked, name, twin.unreached) for name, twin in twins.TWINS.items()}
    twins.FINGERPRINTS.write_text(json.dumps(found, indent=2) + "\n")
    return 0


if __name__ == "__main__":
    sys.exit(main())
