"""Whatever state the cache is in, a machine on the Numba backend gives the right result."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from ptoref.asl import cache

# A compiled loop counts from 0 to 99. The script prints whether it did, and whether the compiler was imported.
SCRIPT = """
import sys, ptoref
machine = ptoref.Machine(backend="numba")
machine.load(ptoref.assemble('''
    BSTART.SFU TCI, U32
    C.B.DIMI 100, ->LB0
    C.B.DIMI 128, ->LB2
    B.IOT mask=1111, last, ->t<512B>
    BSTOP
'''))
machine.run()
print(machine.tile("t#1").to_bits().tolist() == [list(range(100))], "ptoref.asl.native.lower" in sys.modules)
"""
COMPILED, LOADED = "True True", "True False"
SUBFOLDER = cache.Subfolder("subfolder", capacity=4)


def start(**variables):
    inherited = {name: value for name, value in os.environ.items() if name not in ("PTOREF_CACHE", "XDG_CACHE_HOME")}
    environment = inherited | {name: str(value) for name, value in variables.items()}
    command, root = [sys.executable, "-c", SCRIPT], Path(__file__).parents[2]
    return subprocess.Popen(command, cwd=root, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)


def output(process):
    return process.communicate()[0].decode().strip()


def test_damage_to_every_file_is_mended(tmp_path):
    """The files hold the translation, the plans of the loops, bitcode and object code."""
    assert output(start(PTOREF_CACHE=tmp_path)) == COMPILED
    files = sorted(path for path in tmp_path.rglob("*") if path.is_file())
    assert {path.parent.name for path in files} >= {tmp_path.name, "loops"}
    for n, path in enumerate(files):
        data = bytearray(path.read_bytes())
        data[len(data) // 2] ^= 1
        path.write_bytes([data, data[: len(data) // 2], b""][n % 3])
    assert [output(start(PTOREF_CACHE=tmp_path)) for _ in range(2)] == [COMPILED, LOADED]


@pytest.mark.slow
def test_damage_to_each_file_alone(tmp_path):
    assert output(start(PTOREF_CACHE=tmp_path)) == COMPILED
    for path in [path for path in tmp_path.rglob("*") if path.is_file()]:
        path.write_bytes(path.read_bytes()[::-1])
        assert output(start(PTOREF_CACHE=tmp_path)) in (COMPILED, LOADED)


def test_a_read_only_home(tmp_path):
    (tmp_path / ".cache").touch()  # This stops even root, who ignores permissions.
    tmp_path.chmod(0o500)
    assert output(start(HOME=tmp_path)) == COMPILED
    assert [path.name for path in tmp_path.iterdir()] == [".cache"]


@pytest.mark.slow
def test_eight_processes_at_once_on_an_empty_cache(tmp_path):
    processes = [start(PTOREF_CACHE=tmp_path) for _ in range(8)]
    assert set(map(output, processes)) <= {COMPILED, LOADED}
    assert output(start(PTOREF_CACHE=tmp_path)) == LOADED


@pytest.fixture
def entry(tmp_path, monkeypatch):
    monkeypatch.setenv("PTOREF_CACHE", str(tmp_path))
    cache.store("name", b"code", SUBFOLDER)
    assert cache.load("name", SUBFOLDER) == b"code"
    return tmp_path / "subfolder/name.aslc"


@pytest.mark.parametrize("bit", [0o020, 0o002])
@pytest.mark.parametrize("level", range(3))
def test_what_others_can_write_is_not_loaded(entry, level, bit):
    path = [entry, *entry.parents][level]
    path.chmod(path.stat().st_mode | bit)
    assert cache.load("name", SUBFOLDER) is None
    cache.store("name", b"ours", SUBFOLDER)
    assert cache.load("name", SUBFOLDER) == b"ours"


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
@pytest.mark.parametrize("level", range(3))
def test_what_another_user_owns_is_not_loaded(entry, level):
    os.chown([entry, *entry.parents][level], 12345, -1)
    assert cache.load("name", SUBFOLDER) is None


def test_a_shared_folder_gets_a_private_one(tmp_path, monkeypatch):
    monkeypatch.setenv("PTOREF_CACHE", str(tmp_path))
    tmp_path.chmod(0o777)
    cache.store("name", b"code")
    assert [(path.is_dir(), path.stat().st_mode & 0o777) for path in tmp_path.iterdir()] == [(True, 0o700)]
