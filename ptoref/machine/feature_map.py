"""The descriptor of TIMG2COL's source, which no instruction can set."""

import operator
from dataclasses import dataclass
from typing import Any

from ptoref.errors import InputError
from ptoref.isa import Isa
from ptoref.machine.state import State
from ptoref.machine.tiles import find_tile

_LARGEST = 65535


@dataclass(frozen=True)
class FeatureMap:
    """How a tile's storage is read as images, and the convolution over them. Pairs are (height, width)."""

    shape: tuple[int, ...]  # (N, C1, H, W, C0) or (N, D, C1, H, W, C0)
    filter: tuple[int, int]
    stride: tuple[int, int] = (1, 1)
    dilation: tuple[int, int] = (1, 1)
    pad_before: tuple[int, int] = (0, 0)  # top and left
    pad_after: tuple[int, int] = (0, 0)  # bottom and right
    channels: int | None = None  # if fewer than C1 * C0
    pad_bits: int = 0  # the element that lies outside the image and past its last channel

    def __str__(self) -> str:
        """The text that --feature-map takes."""
        given = ((name, value) for name, value in vars(self).items() if value is not None)
        return ",".join(f"{name}={'x'.join(map(str, v)) if isinstance(v, tuple) else v}" for name, v in given)

    @staticmethod
    def parse(text: str) -> "FeatureMap":
        fields: dict[str, Any] = {}
        try:
            for name, value in (setting.split("=") for setting in text.split(",")):
                is_single = name.strip() in ("channels", "pad_bits")
                fields[name.strip()] = int(value, 0) if is_single else tuple(map(int, value.split("x")))
            return FeatureMap(**fields)
        except (ValueError, TypeError):
            example = FeatureMap((1, 1, 8, 8, 4), (3, 3), channels=4)
            raise InputError(f"--feature-map {text}: it needs the first two of {example}") from None


def set_feature_map(isa: Isa, state: State, name: str | None, feature_map: FeatureMap) -> None:
    if name is None:
        state.core.standing_map = state.call.new_feature_map(*_fields(state, feature_map, 32, "a tile"))
        state.core.has_standing_map = True
        return
    tile = find_tile(isa, state, name)
    if "#" not in name or tile.is_predicate:
        raise InputError(f"{name} cannot be a feature map: that must be a local tile of numbers")
    state.call.set_feature_map(tile, *_fields(state, feature_map, state.call.element_bits(tile.dtype), name))


def _fields(state: State, feature_map: FeatureMap, element_bits: int, name: str) -> tuple[object, ...]:
    shape = _checked("shape", feature_map.shape, lengths=(5, 6))
    *images, groups, height, width, group_channels = shape
    batches, depth = images if len(images) == 2 else (*images, 1)
    stated = groups * group_channels if feature_map.channels is None else feature_map.channels
    (channels,) = _checked("channels", (stated,), lengths=(1,))
    if not 0 <= operator.index(feature_map.pad_bits) < 1 << element_bits:
        raise InputError(f"the feature map's pad_bits is {feature_map.pad_bits:#x}, which is no element of {name}")

    pairs = [
        (height, width),
        *(_checked(field, getattr(feature_map, field)) for field in ("filter", "stride", "dilation")),
        *(_checked(field, getattr(feature_map, field), least=0) for field in ("pad_before", "pad_after")),
    ]
    y, x = (state.call.new_sweep(*along) for along in zip(*pairs, strict=True))
    return batches, depth, groups, group_channels, channels, y, x, operator.index(feature_map.pad_bits)


def _checked(field: str, values: tuple[int, ...], lengths: tuple[int, ...] = (2,), least: int = 1) -> tuple[int, ...]:
    if not hasattr(values, "__len__") or len(values) not in lengths:
        raise InputError(f"the feature map's {field} is {values}; it must be {' or '.join(map(str, lengths))} numbers")
    numbers = tuple(map(operator.index, values))
    for number in numbers:
        if not least <= number <= _LARGEST:
            raise InputError(f"the feature map's {field} has {number}; it must be {least} to {_LARGEST}")
    return numbers
