import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def spec():
    """The official ASL as one file, which is not part of the project."""
    if not (path := os.environ.get("PTOREF_OFFICIAL_SPEC")):
        pytest.skip("needs the official ASL; set PTOREF_OFFICIAL_SPEC to its path")
    return str(Path(path).resolve())


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
