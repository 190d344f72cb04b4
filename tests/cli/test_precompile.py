"""`ptoref precompile`."""

import os
import subprocess
import sys

import pytest

from tests.machine.test_cache import LOADED, output, start


@pytest.mark.slow
def test_nothing_is_left_to_compile(tmp_path):
    command = [sys.executable, "-m", "ptoref", "precompile"]
    done = subprocess.run(command, env=os.environ | {"PTOREF_CACHE": str(tmp_path)}, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, f"the cache in {tmp_path} is ready\n")
    assert output(start(PTOREF_CACHE=tmp_path)) == LOADED
