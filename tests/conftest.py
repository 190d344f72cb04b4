import json
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of other people's reference files, which is not part of the project."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("needs the folder shared/ beside the checkout")
    return folder


@pytest.fixture(scope="session")
def published(shared):
    """The groups of numeric vectors that release 0.58.3 publishes."""
    path = shared / "reference/0.58.3/pto-isa-0583-hardware-numeric-vectors.json"
    return json.loads(path.read_bytes())["vector_groups"]
