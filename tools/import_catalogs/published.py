"""Reads the published catalogs of one release."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

EXECUTED = "0.58.3"  # the release that asl/ defines
EARLIER = "0.58.0"  # a target, which is stored as its differences from that release

Row = dict[str, Any]


@cache
def _read(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


@dataclass(frozen=True)
class Published:
    reference: Path
    release: str

    @property
    def executed(self) -> bool:
        return self.release == EXECUTED

    def read(self, name: str) -> Any:
        return _read(self.reference / self.release / f"{name}.json")

    def read_executed(self, name: str) -> Any:
        """Reads a file of the executed release, for facts that both releases share but only that one publishes."""
        return _read(self.reference / EXECUTED / f"{name}.json")

    def allowed(self, mnemonic: str, field: str) -> list[int]:
        """The values that a command allows in one of its fields."""
        form = next(form for form in self.read("command-forms")["forms"] if form["mnemonic"] == mnemonic)
        return next(list(rule["values"]) for rule in form["constraints"] if rule["field"] == field)
