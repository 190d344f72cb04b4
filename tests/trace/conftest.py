import tempfile
from pathlib import Path

import pytest


@pytest.fixture
def folder():
    with tempfile.TemporaryDirectory() as name:  # A socket's path must be short.
        yield Path(name)
