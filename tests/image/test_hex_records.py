"""The records are worked out by hand from the two formats' definitions."""

import pytest

from ptoref import InputError
from ptoref.image import parse_image

END = ":00000001FF"


@pytest.mark.parametrize(
    ("text", "runs", "entry"),
    [
        (f":020010000102EB {END}", {0x10: "0102"}, 0x10),
        (f":020000040001F9 :020010000102eb :0400000500010011E5 {END}", {0x10010: "0102"}, 0x10011),
        (f":020000021000EC :020010000102EB :0400000310000011D8 {END} \x1a", {0x10010: "0102"}, 0x10011),
        (f":020000040001F9 :0100000007F8 {END} :0100000008F7 {END}", {0: "08", 0x10000: "07"}, 0),
        ("S0030000FC S10500100102E7 S9030011EB", {0x10: "0102"}, 0x11),
        ("S10500100102E7 S9030000FC", {0x10: "0102"}, 0x10),
        ("S307000100100102E4 S5030001FB", {0x10010: "0102"}, 0x10010),
    ],
)
def test_images(text, runs, entry):
    image = parse_image(text.replace(" ", "\r\n").encode(), "a.hex")
    assert ({each.address: each.bytes.hex() for each in image.segments}, image.entry) == (runs, entry)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (":020010000102EB", "a.hex: it is truncated"),
        (f":020010000102EB :020010000102EC {END}", "a.hex:2: .* is not a sound record: expected crc"),
        (f":020010000102EB hello {END}", "a.hex:2: 'hello'"),
        (f":00000006FA {END}", "no record of type 6"),
        (END, "holds no data"),
        ("S10500100102E7", "truncated"),
        ("S10500100102E7 S5030002FA", "counts 2 records"),
    ],
)
def test_refusals(text, message):
    with pytest.raises(InputError, match=message):
        parse_image(text.replace(" ", "\n").encode(), "a.hex")
