"""Output files are replaced whole, and input files have a size limit."""

import os

import pytest

from ptoref import InputError
from ptoref.files import MIB, read_bytes, replacing, write_bytes


def test_an_interrupted_write_leaves_the_old_file_and_no_other(tmp_path):
    path = tmp_path / "out"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(path, "w") as file:
        file.write("new")
        raise KeyboardInterrupt
    assert [(each, each.read_text()) for each in tmp_path.iterdir()] == [(path, "old")]


def test_a_link_and_the_mode_survive(tmp_path):
    path, link = tmp_path / "out", tmp_path / "link"
    path.touch(0o600)
    link.symlink_to(path)
    write_bytes(link, b"new")
    assert (link.is_symlink(), path.read_bytes(), path.stat().st_mode & 0o777) == (True, b"new", 0o600)


def test_a_pipe_is_written_through(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_bytes(pipe, b"new")
        assert reader.read() == b"new"


def test_a_file_past_the_limit_is_refused(tmp_path):
    (path := tmp_path / "big").write_bytes(bytes(MIB + 1))
    with pytest.raises(InputError, match="limit of 1 MiB"):
        read_bytes(path, MIB)
