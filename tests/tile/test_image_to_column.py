"""TIMG2COL, against NumPy's sliding windows."""

import dataclasses
import math

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import ptoref
from ptoref import FeatureMap
from tests.programs import BACKENDS, prepare
from tests.tile.blocks import Source, attempt, attributes, block, execute, load, refusal, run_text

SMALL = FeatureMap(shape=(1, 1, 2, 4, 1), filter=(2, 2))
IMAGE = [[1, 2, 3, 4], [5, 6, 7, 8]]


def described(feature_map):
    return lambda machine: machine.set_feature_map("t#1", feature_map)


def unrolled(elements, how):
    *_, groups, height, width, group_channels = how.shape
    images = elements.reshape(-1, groups, height, width, group_channels)
    channel = np.arange(groups * group_channels).reshape(groups, 1, 1, group_channels)
    images = np.where(channel < (how.channels or channel.size), images, how.pad_bits)
    margins = [(0, 0), (0, 0), *zip(how.pad_before, how.pad_after, strict=True), (0, 0)]
    reach = [dilation * (size - 1) + 1 for dilation, size in zip(how.dilation, how.filter, strict=True)]
    windows = sliding_window_view(np.pad(images, margins, constant_values=how.pad_bits), reach, axis=(2, 3))
    taps = windows[:, :, :: how.stride[0], :: how.stride[1], :, :: how.dilation[0], :: how.dilation[1]]
    return taps.transpose(0, 2, 3, 1, 5, 6, 4).reshape(-1, groups * math.prod(how.filter) * group_channels)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(
    "how",
    [
        FeatureMap((1, 1, 4, 4, 2), (2, 2)),
        FeatureMap((2, 2, 3, 4, 2), (3, 2), pad_before=(1, 0), pad_after=(2, 1), channels=3, pad_bits=0xBEEF),
        FeatureMap((2, 2, 2, 4, 6, 1), (2, 3), stride=(2, 1), dilation=(1, 2), pad_before=(0, 1), pad_bits=1),
        FeatureMap((1, 1, 8, 7, 3), (2, 1), stride=(1, 3), dilation=(3, 1)),
    ],
)
def test_unrolling(how, backend):
    elements = np.arange(2, 2 + math.prod(how.shape))
    matrix = unrolled(elements, how)
    for top, left in ((0, 0), (2, 1)):
        window = matrix[top:, left:]
        options = {"shape": window.shape, "registers": [top, left], "prepared": described(how), "backend": backend}
        assert execute("TIMG2COL", "FP16", elements.reshape(-1, 8), **options) == (window.tolist(), 0)


@pytest.mark.parametrize(
    ("changes", "shape", "words"),
    [
        ({}, (4, 4), "4x4 at [0, 0] does not fit in the unrolled map, which is 3x4"),
        ({"filter": (3, 2)}, (1, 1), "which is 0x6"),
        ({"channels": 2}, (3, 4), "2 channels, but its groups hold 1"),
        ({"shape": (1, 1, 257, 4, 1)}, (3, 4), "1028 elements"),
        ({"shape": (1, 1, 3, 4, 1)}, (4, 4), "t#1[2, 0] is in the feature map, but is not defined"),
    ],
)
def test_refusals(changes, shape, words):
    fault = refusal("TIMG2COL", "U8", IMAGE, shape=shape, prepared=described(dataclasses.replace(SMALL, **changes)))
    assert fault.name == "TileLegality"
    assert words in fault.message


@pytest.mark.parametrize("later_tiles", [0, 19])
def test_a_new_tile_has_no_feature_map_even_if_its_slot_had_one(later_tiles):
    def prepared(machine):
        if later_tiles:
            machine.set_feature_map("t#1", SMALL)
        for _ in range(later_tiles):
            load(machine, Source("U8", IMAGE))

    assert "Machine.set_feature_map" in refusal("TIMG2COL", "U8", IMAGE, shape=(3, 4), prepared=prepared).message


@pytest.mark.parametrize(
    ("name", "header", "padding"), [("TFILLPAD", "B.IOR [s1]", 9), ("TADDS", attributes(pad="Max"), 255)]
)
def test_the_map_may_run_into_defined_padding(name, header, padding):
    def prepared(machine):
        machine.gpr["s1"] = 9
        run_text(machine, block(name, "U8", ["t#1"], (1, 3, 4), 1024, header, hand="t"))
        machine.set_feature_map("t#1", FeatureMap((1, 1, 1, 4, 1), (1, 4)))

    assert execute("TIMG2COL", "U8", [1, 2, 3], shape=(1, 4), prepared=prepared) == ([[1, 2, 3, padding]], 0)


@pytest.mark.parametrize(
    ("header", "words"),
    [
        (attributes("U16", more=", canonicalize"), None),
        (attributes("U16"), "u#1 is there"),
        (attributes("U16", "ND2DN", more=", canonicalize"), "layout field"),
    ],
)
def test_converting_the_result_takes_canonicalize(header, words):
    machine, _ = attempt("TIMG2COL", "U8", IMAGE, shape=(3, 4), prepared=described(SMALL))
    result = run_text(machine, block("TCVT", "U8", ["u#1"], (3, 4, 4), 2048, header))
    if words:
        assert words in result.fault.message
    else:
        assert machine.tile("u#1").dtype == "U16"


@pytest.mark.parametrize(
    ("name", "changes", "words"),
    [
        ("t#3", {}, "has not been written"),
        ("t#2", {}, "local tile of numbers"),
        ("t#1", {"shape": (2, 4)}, "5 or 6 numbers"),
        ("t#1", {"filter": 3}, "filter is 3; it must be 2 numbers"),
        ("t#1", {"stride": (0, 1)}, "stride has 0; it must be 1 to 65535"),
        ("t#1", {"pad_bits": 256}, "no element of t#1"),
    ],
)
def test_a_wrong_descriptor_is_an_input_error(name, changes, words):
    machine = prepare("BSTOP")
    load(machine, Source("U8", IMAGE, predicate=True))
    load(machine, Source("U8", IMAGE))
    with pytest.raises(ptoref.InputError, match=words):
        machine.set_feature_map(name, dataclasses.replace(SMALL, **changes))


def test_the_default_feature_map_serves_a_tile_that_has_none():
    def by_default(machine):
        machine.set_feature_map(None, ptoref.FeatureMap.parse(str(SMALL)))

    tiles = [
        attempt("TIMG2COL", "U8", IMAGE, shape=(3, 4), prepared=each)[0].tile("u#1")
        for each in (by_default, described(SMALL))
    ]
    assert tiles[0] == tiles[1]
    assert tiles[0].to_bits().tolist() == unrolled(np.ravel(IMAGE), SMALL).tolist()
    with pytest.raises(ptoref.InputError, match="needs the first two of shape="):
        ptoref.FeatureMap.parse("filter=3x3")
