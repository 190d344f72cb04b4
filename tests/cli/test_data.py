"""--load and --dump."""

import io
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

from tests.cli.user import FOREVER, build, ptoref, refusal


@pytest.fixture(autouse=True)
def program(in_scratch_folder):
    build("C.BSTART.STD; C.BSTOP", "p.bin")


def loaded(name, length):
    ptoref(f"run p.bin --load 0x1000={name} --dump 0x1000:{length}=out.bin")
    return Path("out.bin").read_bytes()


def saved(array, save=np.save):
    file = io.BytesIO()
    save(file, array)
    return file.getvalue()


@pytest.mark.parametrize(
    ("array", "expected"),
    [
        (np.array([[1, 2], [3, 4]], "<u2"), "0100 0200 0300 0400"),
        (np.array([[1, 2], [3, 4]], ">u2"), "0100 0200 0300 0400"),
        (np.array([[1, 2], [3, 4]], "<u2", order="F"), "0100 0200 0300 0400"),
        (np.array([1, -2], ">f4"), "0000803f 000000c0"),
        (np.array([1, -2], ml_dtypes.bfloat16), "803f 00c0"),
        (np.array([1, -2], ml_dtypes.float8_e4m3fn), "38 c0"),
        (np.array([1, -2], ml_dtypes.float8_e5m2), "3c c0"),
        (np.array([True, False, True]), "01 00 01"),
        (np.int32(-2), "feffffff"),
    ],
)
def test_an_array_is_loaded_row_by_row_and_little_endian(array, expected):
    np.save("in.npy", array)
    data = bytes.fromhex(expected)
    assert loaded("in.npy", len(data) + 1) == data + b"\0"


@pytest.mark.parametrize(
    "content",
    [b"01 02\n@4 ff\n", b"\xef\xbb\xbf// caf\xe9\r\n01 02\r\n\r\n@0004\r\nFF", b"00000201 000000ff\n"],
)
def test_the_addresses_of_a_readmemh_file_count_from_where_it_is_loaded(content):
    Path("in.MEMH").write_bytes(content)
    assert loaded("in.MEMH", 6) == bytes.fromhex("0102 0000 ff00")


def test_each_kind_of_dump_has_the_bytes_and_loads_back():
    data = bytes(range(256)) + b"odd"
    Path("in=1.dat").write_bytes(data)
    names = ["a.bin", "b.npy", "c.memh"]
    ptoref("run p.bin --load 0x2001=in=1.dat" + "".join(f" --dump 0x2001:259={name}" for name in names))
    assert np.load("b.npy").tolist() == list(data)
    assert bytes.fromhex("".join(word for word in Path("c.memh").read_text().split() if word[0] != "@")) == data
    assert [loaded(name, 259) for name in names] == [data] * 3


@pytest.mark.parametrize(("ending", "status"), [(FOREVER, 3), ("ldi [a0, 0], ->a0", 1)])
def test_memory_is_dumped_however_the_run_ends(ending, status):
    build(f"C.BSTART.STD; c.movi 7, ->a0; sbi a0, [zero, 0x100]; {ending}", "p.bin")
    ptoref("run p.bin --max-steps 50 --dump 0x100:1=out.bin", status)
    assert Path("out.bin").read_bytes() == b"\7"


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("in.bin", b"", "empty"),
        ("in.npy", b"1 2 3\n", ".npy"),
        ("in.npy", saved(np.arange(100))[:-1], ".npy"),
        ("in.npy", saved(np.arange(100))[:20], ".npy"),
        ("in.npy", saved(np.array([{}, None])), "numbers"),
        ("in.npy", saved(np.array(["text"])), "numbers"),
        ("in.npy", saved(np.zeros(0)), "empty"),
        ("in.npz", saved(np.arange(3), np.savez), "np.save"),
        ("in.memh", b"01\n0x\n", "in.memh:2"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_data_gets_one_message(name, content, cause):
    Path(name).write_bytes(content)
    (message,) = refusal(f"run p.bin --load 0x1000={name}").splitlines()
    assert name in message and cause in message


def test_an_array_is_known_by_its_content_too():
    Path("scores.dat").write_bytes(saved(np.uint8([1, 2])))
    assert loaded("scores.dat", 2) == b"\1\2"


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("--load p.bin", "ADDR=FILE"),
        ("--load 0x1000=nothing.npy", "nothing.npy: No such file"),
        ("--load 0xfff=p.bin --ram 0x1000", "p.bin: cannot write"),
        ("--dump 0x1000=out.bin", "ADDR:LENGTH=FILE"),
        ("--dump 0:0=out.bin", "length"),
        ("--dump 0:0x1_0000_0000=out.bin", "length"),
        ("--dump 0xfff:2=out.bin --ram 0x1000", "cannot dump"),
        ("--dump 0:4=nowhere/out.bin", "no folder nowhere"),
        ("--dump 0:4=.", "folder"),
        ("--dump 0:4=./p.bin", "would be overwritten"),
        ("--dump 0:4=out.bin --dump 4:4=./out.bin", "twice"),
    ],
)
def test_a_bad_option_is_refused_before_the_run(option, cause):
    build("C.BSTART.STD; hl.liu 0x10000000, ->t; sbi a0, [t#1, 0]; C.BSTOP", "p.bin")
    assert cause in refusal(f"run p.bin --devices {option}")
    assert not Path("out.bin").exists()
