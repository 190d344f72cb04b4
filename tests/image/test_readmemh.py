"""Reading and writing the text files of Verilog's $readmemh."""

from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ptoref import InputError
from ptoref.image import Segment, format_readmemh, parse_image


@pytest.mark.parametrize(
    ("text", "runs"),
    [
        ("@10000\n41\n00\n@40000200\nff\n", {0x10000: "4100", 0x40000200: "ff"}),
        ("@00000010\r\n41 00 A5 02 \r\n", {0x10: "4100a502"}),
        ("// 0x00000000\n1\n2 /* @9\n ff */ a//b", {0: "01020a"}),
        ("@2 03 @0 01 02 @1 ff", {0: "01ff03"}),
        ("@4\n02a5_0041\n00000001\n", {0x10: "4100a50201000000"}),
        ("04030201 0605\n@2 08070605", {0: "010203040506", 8: "05060708"}),
        ("01 xx XX 02 x 03", {0: "01", 3: "02", 5: "03"}),
        ("xxxxxxxx xxxx0201 04xxxx03 x 00000005", {4: "0102", 8: "03", 11: "04", 16: "05000000"}),
    ],
)
def test_images(text, runs):
    assert {each.address: each.bytes.hex() for each in parse_image(text.encode(), "a.memh").segments} == runs


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("00\n1x\n", "a.memh:2: '1x' has unknown (x) bits in only a part"),
        ("00\rzz", "a.memh:2: 'zz' has high-impedance"),
        ("xx xx", "holds no data"),
        ("@1x 00", "'@1x' is neither"),
        ("/*\n*/ 0x41", "a.memh:2: '0x41' starts with 0x"),
        ("00\r\n01,02", "a.memh:2: '01,02' is neither"),
        ("@ 10", "'@' is neither"),
        ("13\n02a50041", "a.memh:1: '13' has 2 digits and other words have 8"),
        ("123 456", "state it with --word-bytes"),
        ("00 /* 01", "never closed"),
        ("@10 // nothing", "holds no data"),
        ("@ffffffffffffffff 00 00", "outside the 64-bit address space"),
    ],
)
def test_refusals(text, message):
    with pytest.raises(InputError) as caught:
        parse_image(text.encode(), "a.memh")
    assert message in str(caught.value)


@pytest.mark.parametrize(
    ("text", "word_bytes", "runs"),
    [
        ("13\n2a50041 0", 4, {0: "130000004100a50200000000"}),
        ("@2 1 2", 8, {16: "01000000000000000200000000000000"}),
        ("x 102 xx03", 2, {2: "020103"}),
    ],
)
def test_words_of_a_stated_width_need_no_padding(text, word_bytes, runs):
    image = parse_image(text.encode(), "a.memh", 0, word_bytes)
    assert {each.address: each.bytes.hex() for each in image.segments} == runs


def test_a_word_wider_than_stated_is_refused():
    with pytest.raises(InputError, match=r"a\.memh:2: '0102' has 4 digits, and a word has 2"):
        parse_image(b"01\n0102", "a.memh", 0, 1)


def test_wide_words_are_written_whole():
    segments = [Segment(5, b"\1"), Segment(7, b"\2\3"), Segment(16, b"\4")]
    assert format_readmemh(segments, 4).split() == ["@00000001", "02000100", "00000003", "@00000004", "00000004"]


@pytest.mark.parametrize(
    ("text", "addresses"),
    [
        ("01", [0x1000]),
        ("@10 01", [0x1010]),
        ("@0 01 @2000 02", [0x1000, 0x3000]),
        ("@1000 01 @2000 02", [0x1000, 0x2000]),
        ("@1010 01", None),
        ("@0 01 @1000 02", None),
    ],
)
def test_a_base_is_never_added_twice(text, addresses):
    if addresses:
        assert [each.address for each in parse_image(text.encode(), "a.memh", 0x1000).segments] == addresses
    else:
        with pytest.raises(InputError, match="may include the base 0x1000 already"):
            parse_image(text.encode(), "a.memh", 0x1000)


@given(st.dictionaries(st.integers(0, 1 << 50), st.binary(min_size=1, max_size=9), min_size=1))
def test_what_is_written_is_read_back(runs):
    segments = tuple(Segment(16 * index, data) for index, data in sorted(runs.items()))
    assert parse_image(format_readmemh(segments).encode(), "a.memh").segments == segments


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
