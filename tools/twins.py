"""Tests the twins against their ASL as it is now and, if they pass, records its fingerprints. They then serve it."""

import json
import sys

import pytest

from ptoref import isa, paths
from ptoref.asl.numba.fingerprint import fingerprint
from ptoref.machine import spec
from ptoref.numeric import twins

TESTS = "test_twins.py", "test_product_twin.py", "test_sums.py"


def main() -> int:
    if status := pytest.main(["-q", *(str(paths.DATA / "tests/numeric" / name) for name in TESTS)]):
        return status
    checked = spec.program(isa.load(), "hardware").kernels().checked()
    found = {name: fingerprint(checked, name, twin.unreached) for name, twin in twins.TWINS.items()}
    twins.FINGERPRINTS.write_text(json.dumps(found, indent=2) + "\n")
    return 0


if __name__ == "__main__":
    sys.exit(main())
