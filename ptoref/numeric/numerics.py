"""A description of some hardware's arithmetic, and the ASL configs that it amounts to."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from ptoref.files import StrPath
from ptoref.numeric.choices import CONFIGS, POINTS, Setting, Value, asl_value, toml_value
from ptoref.numeric.choices import NAMES as NAMES

if TYPE_CHECKING:
    from ptoref.isa import Isa


@dataclass(frozen=True)
class Numerics:
    """Two are equal if their settings are, wherever those came from."""

    settings: tuple[Setting, ...] = ()
    name: str = field(default="default", compare=False)
    path: str | None = field(default=None, compare=False)  # of the user's file

    def value(self, key: str, dtype: str | None = None) -> Value:
        """What holds for the type of that name in the catalog, or else for the types in general."""
        stated = {each.dtype and each.dtype.name: each.value for each in self.settings if each.key == key}
        return stated.get(dtype, stated.get(None, POINTS[key].default))

    def with_all(self, values: Mapping[str, Value]) -> Numerics:
        """With these keys set alike for all types. Nothing is checked."""
        kept = (each for each in self.settings if each.key not in values)
        return Numerics((*kept, *(Setting(key, None, value) for key, value in values.items())))

    def config(self) -> dict[str, str]:
        """ASL for the value of each config that a setting touches."""
        found = {}
        for key in dict.fromkeys(each.key for each in self.settings if each.key in CONFIGS):
            text = f"ChoiceForAll({asl_value(self.value(key))})"
            for other, dtype, value in self.settings:
                if other == key and dtype:
                    text = f"ChoiceForOne({text}, {dtype.code}, {asl_value(value)})"
            found[CONFIGS[key]] = text
        return found

    def tables(self) -> dict[str, Any]:
        """The settings as JSON holds them, and as `load_numerics` takes them. The default has none."""
        found: dict[str, Any] = {}
        for key, dtype, value in sorted(self.settings, key=lambda each: each.dtype is not None):
            (found.setdefault(dtype.name, {}) if dtype else found)[key] = value
        return found

    def to_toml(self) -> str:
        """A file that stands alone, with no `base`."""
        return "".join(
            f"\n[{key}]\n" + "".join(f"{inner} = {toml_value(each)}\n" for inner, each in value.items())
            if isinstance(value, dict)
            else f"{key} = {toml_value(value)}\n"
            for key, value in (self.tables() or {"base": "default"}).items()
        )


DEFAULT = Numerics()

NumericsLike = Numerics | StrPath | Mapping[str, Any] | None
"""The name of a set, a TOML file, or what such a file holds. None is the default."""


def load_numerics(numerics: NumericsLike, isa: Isa | None = None) -> Numerics:
    """A file is read anew each time. With an `isa`, it may name the formats of its extensions."""
    if numerics is None or isinstance(numerics, Numerics):
        return numerics or DEFAULT
    from ptoref.numeric.numerics_file import read_numerics  # A run with the default numerics needs no TOML reader.

    return Numerics(*read_numerics(numerics, isa))
