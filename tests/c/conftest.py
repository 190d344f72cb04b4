import shutil

import pytest

from tests.c.library import load


@pytest.fixture(scope="session")
def c():
    """The C library, loaded into this process, which plays a simulator that embeds Python."""
    if not shutil.which("cc"):
        pytest.skip("the C interface needs a C compiler (cc)")
    return load()
