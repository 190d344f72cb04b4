"""Reading a numerics file, as users write and save it."""

import re

import pytest

import ptoref
from ptoref import isa
from ptoref.errors import InputError
from ptoref.numeric import engine, load_numerics
from ptoref.numeric.choices import CONFIGS, POINTS, asl_value
from tests.cli.user import ROOT
from tests.extension.folders import EXAMPLE

GROUPED = 'sums = "grouped"\ngroup_size = 4\nalignment_bits = 24\n'


@pytest.fixture
def read(tmp_path):
    def read(text, *arguments):
        (tmp_path / "n.toml").write_bytes(text.encode())
        return load_numerics(tmp_path / "n.toml", *arguments)

    return read


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ('# sum\nsum = "fused"', 2, r"sum: there is no such key \(did you mean sums\?\); the keys are base, sums, "),
        ('\n\n[FP17]\nsums = "fused"', 3, "did you mean FP16.* the types are FP64, FP32"),
        ('tininess = "after"\n[FP16]\ntininess = "early"', 3, 'it is "early"; it must be "after" or "before"'),
        ("flush_inputs = 1", 1, "it must be false or true"),
        ('flush_inputs = "true"', 1, "it must be false or true"),
        ('sums = "pairwise"\ngroup_size = true', 2, "an integer from 1 to 256"),
        ('sums = "pairwise"\ngroup_size = 257', 2, "an integer from 1 to 256"),
        ('sums = [\n"fused"]', 1, "it must be"),
        ('\noverflow.RDN = "ieee"', 2, "there are overflow, overflow.RNE, "),
        ("[FP16.error_bound]\nexp = 1\nlog = -1", 3, "FP16.error_bound.log: it is -1"),
        ("group_size = 4", 1, 'it means nothing with sums = "fused"; sums must be "pairwise" or "grouped"'),
        (GROUPED + '[E4M3]\nsums = "unfused"\nsum_bits = 13', 6, 'means nothing with sums = "unfused"'),
        ('group_size = 4\n[FP16]\nsums = "grouped"', 3, "grouped sums need alignment_bits too"),
        ('[S8]\ntininess = "after"', 2, "only for float types; S8 takes saturated_infinity, integer_overflow"),
        ("[E2M1]\nflush_inputs = true\n[E2M1X2]\nflush_inputs = false", 4, "set twice, also as E2M1.flush_inputs"),
        ('FP16 = "fused"', 1, r"write \[FP16\]"),
        ('base = "0.60"', 1, 'it must be "default" or "0.59"'),
        ("base = 0.59", 1, 'it must be "default" or "0.59"'),
        ('[FP16]\nbase = "0.59"', 2, "no such key"),
    ],
)
def test_a_mistake_names_its_line_and_what_is_allowed(read, text, line, message):
    with pytest.raises(InputError, match=f"n.toml:{line}: .*{message}"):
        read(text)


@pytest.mark.parametrize("text", ["\nsums = fused", 'sums = "fused"\nsums = "unfused"\n'])
def test_what_is_not_toml(read, text):
    with pytest.raises(InputError, match=r"n\.toml: it is not TOML: .*line 2"):
        read(text)


def test_other_refusals():
    with pytest.raises(InputError, match=r"0\.60: there are no such numerics; .* default or 0\.59"):
        load_numerics("0.60")
    with pytest.raises(InputError, match="no real arithmetic"):
        ptoref.Machine("pto-v0", numerics="0.59")


def test_spelling_and_saving_do_not_matter(read):
    plain = read(GROUPED + 'sum_rounding = "RTZ"\n[E2M1X2]\noverflow.RTZ = "largest"')
    assert (
        read("\ufeff" + f'sum_rounding = "rtz"\n{GROUPED}[e2m1]\noverflow = {{rtz = "Largest"}}'.replace("\n", "\r\n"))
        == plain
    )
    assert read(plain.to_toml()) == load_numerics(plain.tables()) == plain


def test_a_file_builds_on_a_named_set(read):
    mine = read('base = "0.59"\nrange_test = "after"\n[FP16]\nsums = "fused"')
    values = [mine.value(*each) for each in (("sums", "FP16"), ("sums", "BF16"), ("range_test", "E4M3"))]
    assert values == ["fused", "unfused", "after"]


def test_the_format_of_an_extension(read):
    extended = isa.load(extensions=[EXAMPLE])
    numerics = read('[E3M4]\noverflow = "largest"', extended)
    assert ptoref.numeric.convert(0x7F000000, "FP32", extended.data_types["E3M4"], numerics=numerics)[0] == 0x6F


def test_the_keys_the_configs_and_the_manual_agree():
    program, for_all = engine.program(), engine.function("ChoiceForAll")
    declared = re.findall(r"^config (\w+)", (ROOT / "asl/numeric/choices.asl").read_text(), re.MULTILINE)
    assert sorted(declared) == sorted(CONFIGS.values())
    manual = (ROOT / "docs/hardware-numerics.md").read_text()
    for key, name in CONFIGS.items():
        point = POINTS[key]
        numbers = {each: each if type(each) is int else program.constant(asl_value(each)) for each in point.values}
        assert program.constant(name) == for_all(numbers[point.default]), key
        assert len(set(numbers.values())) == len(numbers)
        assert f"| `{key.partition('.')[0]}` |" in manual
