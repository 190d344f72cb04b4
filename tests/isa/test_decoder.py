"""The decoder, on chosen words and against an independent decoder of the published catalogs."""

import random

import pytest

from ptoref import disassemble
from ptoref.isa import TARGETS, Decoded, Illegal, load
from tests.isa.published import Published
from tests.isa.words import legal_bytes, word_of


def decode(text, release="0.58.3"):
    return load(release).decode(bytes.fromhex(text))


def test_values_follow_the_fields_and_are_sign_extended():
    decoded = decode("d9af72f2" + "ffffffff")  # swi a3, [a5, -28]
    assert (decoded.form.name, decoded.length, decoded.word) == ("SWI", 4, 0xF272AFD9)
    assert decoded.operands == {"SrcL": 5, "SrcR": 7, "simm12": -7}


@pytest.mark.parametrize(
    ("code", "name"),
    [
        ("0000", "C.BSTOP"),
        ("0008", "C.BSTART.STD"),
        ("1650", "C.SETRET"),
        ("1612", "C.MOVI"),
        ("134e0044", "B.IOT.SRC2"),
        ("13ce0044", "B.IOT.SRC2_DST"),
        ("02001650", "BSTART.CALL"),
        ("020016", "C.BSTART.DIRECT"),
        ("02001612", "C.BSTART.DIRECT"),
        ("0f00000001000000", "L.BSTOP"),
    ],
)
def test_overlapping_forms(code, name):
    assert decode(code).form.name == name


def test_the_fused_long_call_is_only_in_the_old_release():
    assert decode("110000001650", "0.58.0").form.name == "HL.BSTART.CALL"
    assert decode("110000001650", "0.58.3").form.name == "BSTART.DIRECT"


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("B.DATR", {"CMode": 6}, "B.DATR: CMode is 6; it must be one of 0-5"),
        ("BSTART.TEPL", {"Function": 5}, "Mode,Function is 5; it must be one of 0-4, 6-13"),
        ("BSTART.TEPL", {"DataType": 15}, "DataType is 15"),
        ("BSTART.TLOAD", {"DataType": 31}, "DataType is 31"),
        ("BSTART.STD.FALL", {"simm17": -1}, "simm17 is -1; it must be 0"),
        ("HL.QMT", {"s": 1, "r": 1}, "s,r is 3"),
        ("ESAVE", {}, "ESAVE is reserved"),
    ],
)
def test_a_broken_rule_is_named(name, values, reason):
    form = load().forms[name]
    illegal = load().decode(form.encode(**values))
    assert isinstance(illegal, Illegal)
    assert (illegal.form, illegal.length) == (form, form.length)
    assert reason in illegal.reason


@pytest.mark.parametrize(("code", "length"), [("", 2), ("00", 2), ("010000", 4), ("0e009714", 6), ("0f00000001", 8)])
def test_bytes_that_are_cut_short(code, length):
    illegal = decode(code)
    assert (illegal.length, illegal.form) == (length, None)
    assert "cut short" in illegal.reason


def words(isa):
    """Every halfword, and longer words: of each form, one bit away from each, and anything."""
    rng = random.Random(2)
    yield from (half.to_bytes(2, "little") for half in range(1 << 16))
    for form in isa.forms.values():
        for _ in range(20 if form.is_command else 3):
            word = word_of(form, rng.getrandbits(64) & rng.getrandbits(64))
            yield legal_bytes(form, rng.getrandbits(64))
            yield word.to_bytes(form.length, "little")
            yield (word ^ 1 << rng.randrange(8 * form.length)).to_bytes(8, "little")
    yield from (rng.randbytes(8) for _ in range(3000))


@pytest.mark.parametrize("release", TARGETS)
def test_the_disassembler_calls_illegal_what_the_decoder_does(release):
    isa = load(release)
    for data in words(isa):
        result, listed = isa.decode(data), disassemble(data, isa=release)[0]
        assert (listed.legal, listed.bytes) == (isinstance(result, Decoded), data[: result.length])


@pytest.mark.parametrize("release", ["0.58.3", "0.58.0"])
def test_the_decoder_agrees_with_the_published_catalogs(shared, release):
    isa, published, seen = load(release), Published(shared, release), set()
    for data in words(isa):
        result = isa.decode(data)
        if result.length > len(data):
            continue
        row, fields, legal = published.decode(data[: result.length])
        assert (isinstance(result, Decoded), result.form is None) == (legal, row is None), data.hex()
        if row:
            seen.add(row["form_id"])
            assert (result.form.variant_of or result.form.mnemonic) == row["mnemonic"].replace(" ", ".")
        if legal:
            assert result.operands.items() <= fields.items(), data.hex()
    assert seen == {row["form_id"] for *_, row in published.patterns}
