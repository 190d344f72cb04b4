"""Tests the twins against their ASL as it is now and, if they pass, records its fingerprints. They then serve it."""

import json
import sys

import pytest

from ptoref import isa, paths
from ptoref.asl.numba.fingerprint import fingerprint
from ptoref.machine import spec
from ptoref.numeric import twins

TESTS = (
    "numeric/test_twins.py",
    "numeric/test_product_twin.py",
    "numeric/test_sums.py",
    "numeric/test_wary_twins.py",
    "tile/test_row_twins.py",
)


def main() -> int:
    if status := pytest.main(["-q", *(str(paths.DATA / "tests" / name) for name in TESTS)]):
        return status
    checked = spec.program(isa.load(), "hardware").kernels().checked()
    found = {key: fingerprint(checked, key.split(", ")[0], twin.unreached) for key, twin in twins.RECORDED.items()}
    twins.FINGERPRINTS.write_text(json.dumps(found, indent=2) + "\n")
    return 0


if __name__ == "__main__":
    sys.exit(main())
