import shutil

import pytest

from tests.c.library import load


@pytest.fixture(scope="session")
def c():
    """The shim, in this process, which stands for a simulator with a Python of its own."""
    if not shutil.which("cc"):
        pytest.skip("the C interface needs a C compiler (cc)")
    return load()
