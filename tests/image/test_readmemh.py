from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ptoref import InputError
from ptoref.image import Segment, format_readmemh, parse_image, parse_readmemh


@pytest.mark.parametrize(
    ("text", "runs"),
    [
        ("@10000\n41\n00\n@40000200\nff\n", {0x10000: "4100", 0x40000200: "ff"}),
        ("@00000010\r\n41 00 A5 02 \r\n", {0x10: "4100a502"}),
        ("// 0x00000000\n1\n2 /* @9\n ff */ a//b", {0: "01020a"}),
        ("@2 03 @0 01 02 @1 ff", {0: "01ff03"}),
        ("@4\n02a5_0041\n00000001\n", {0x10: "4100a50201000000"}),
        ("04030201 0605\n@2 08070605", {0: "010203040506", 8: "05060708"}),
    ],
)
def test_images(text, runs):
    assert {each.address: each.bytes.hex() for each in parse_readmemh(text, "a.memh")} == runs


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("00\nxx\n", "a.memh:2: 'xx' has unknown"),
        ("/*\n*/ 0x41", "a.memh:2: '0x41' starts with 0x"),
        ("00\r\n01,02", "a.memh:2: '01,02' is neither"),
        ("@ 10", "'@' is neither"),
        (":0400000041000000BB", "Intel HEX"),
        ("13\n02a50041", "a.memh:1: '13' has 2 digits and other words have 8"),
        ("123 456", "a word has 3 digits"),
        ("00 /* 01", "never closed"),
        ("@10 // nothing", "holds no data"),
        ("@ffffffffffffffff 00 00", "outside the 64-bit address space"),
    ],
)
def test_refusals(text, message):
    with pytest.raises(InputError) as caught:
        parse_image(text.encode(), "a.memh")
    assert message in str(caught.value)


@given(st.dictionaries(st.integers(0, 1 << 50), st.binary(min_size=1, max_size=9), min_size=1))
def test_what_is_written_is_read_back(runs):
    segments = tuple(Segment(16 * index, data) for index, data in sorted(runs.items()))
    assert parse_readmemh(format_readmemh(segments), "a.memh") == segments


@given(st.text("0123af@_x/* \n\u00a0", max_size=30))
def test_any_text_gives_an_image_or_an_input_error(text):
    with suppress(InputError):
        assert parse_image(text.encode(), "a.memh").segments


@pytest.mark.parametrize(
    ("name", "data", "kind"),
    [
        ("a.HEX", b"41", "readmemh"),
        ("a.txt", b"\xef\xbb\xbf@00000000\n41\n", "readmemh"),
        ("a", b"// caf\xe9\n41\n", "readmemh"),
        ("a", b"41\n", "readmemh"),
        ("a.bin", b"41\n00\n41\n", "raw"),
        ("a", b"\x81\x91\xc1\x21" * 4, "raw"),
        ("a", b"&1", "raw"),
    ],
)
def test_the_kind_follows_from_the_name_or_the_content(name, data, kind):
    image = parse_image(data, name, 0x100)
    assert (image.kind, image.entry, image.segments[0].address) == (kind, 0x100, 0x100)


def test_utf_16_is_not_taken_for_a_raw_binary():
    with pytest.raises(InputError, match="UTF-16"):
        parse_image("41\n00\n".encode("utf-16"), "a.txt")
