"""What a program may contain: the catalogs, narrowed by the options."""

import fnmatch
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from functools import cache, lru_cache

from ptoref.errors import InputError, NotModelledError
from ptoref.explain.changes import not_modelled
from ptoref.extension.model import procedure
from ptoref.gen.options import Options
from ptoref.gen.traits import traits_for
from ptoref.isa import Form, Isa
from ptoref.isa.extending import ADDED_FAMILY
from ptoref.machine.bindings import Selection, selections
from ptoref.machine.spec import bindings, functions

# Every program needs these, or else what stands in for them.
_STAND_INS = {
    "HL.LIU": "HL.LD.PCR",
    "HL.LDI": "HL.LD.PCR",
    "HL.SDI": "HL.SD.PCR",
    "BSTART.DIRECT": "BSTART.STD.DIRECT",
    "BSTART.COND": "BSTART.STD.COND",
}
_REACH_OF_STAND_INS = 1 << 17


class Menu:
    def __init__(self, isa: Isa, options: Options) -> None:
        self.isa = isa
        self.admissions = _admissions(isa)
        operations, forms, labels = _offered(isa)
        what = "operation, instruction or family"
        chosen = _matching(options.only or ["*"], labels, what) - _matching(options.exclude, labels, what)
        can_stand_in = chosen if options.room <= _REACH_OF_STAND_INS else set()
        self.support = {
            usual: isa.forms[other if usual not in chosen and other in can_stand_in else usual]
            for usual, other in _STAND_INS.items()
        }
        if not chosen:
            raise InputError("nothing is left to generate: all that was chosen is also excluded")
        self.names = chosen - not_modelled(isa)
        if not self.names:
            raise NotModelledError(f"{isa.target.name}: ptoref does not model {', '.join(sorted(chosen))}")
        self.traits = traits_for(options)

        self.operations = [each for each in operations if each.name in self.names]
        self.forms = [form for form in forms if form.name in self.names]
        self.types = [isa.data_types[name] for name in _chosen(options.types, isa.data_types, "data type")]
        self.layouts = _chosen(options.layouts, isa.layouts, "layout")
        self.masks = [int(mask, 2) for mask in isa.spellings["PE_mask"].values() if "1" in mask]
        self.has_feature_map = options.feature_maps
        self._like: dict[tuple[str, ...], list[Form]] = {}

    def is_refused(self, name: str) -> bool:
        """The ASL of this form or operation does nothing but fault."""
        heading = functions(self.isa).get(procedure(name))
        return heading is not None and (heading.first_call or "").startswith("Refuse")

    def like(self, *patterns: str) -> list[Form]:
        """The chosen forms that have such a name. An extension's names say nothing of what its forms do."""
        if patterns not in self._like:
            own = (form for form in self.forms if form.family != ADDED_FAMILY)
            self._like[patterns] = [form for form in own if any(fnmatch.fnmatchcase(form.name, p) for p in patterns)]
        return self._like[patterns]


menu_for = lru_cache(maxsize=16)(Menu)


@cache
def _admissions(isa: Isa) -> dict[str, str]:
    return {name: binding.admission for name, binding in bindings(isa).items()}


@cache
def _offered(isa: Isa) -> tuple[list[Selection], list[Form], dict[str, list[str]]]:
    """The operations, the other forms, and for each word that a user may say the names of those that it means."""
    operations = list(selections(isa))
    forms = [form for form in isa.forms.values() if not (form.starts or form.selector)]
    labels = defaultdict(list)
    for form in forms:
        for label in (form.name, form.mnemonic, form.family, _kind(form)):
            labels[label.upper()].append(form.name)
    for name, _, operation in operations:
        for label in (name, operation.family, operation.engine, operation.group, "tiles"):
            labels[label.upper()].append(name)
    return operations, forms, dict(labels)


def _kind(form: Form) -> str:
    return "commands" if form.is_command else "scalars"


def _chosen(patterns: Sequence[str], names: Iterable[str], what: str) -> list[str]:
    labels = {name.upper(): [name] for name in names}
    found = _matching(patterns or ["*"], labels, what)
    return [name for (name,) in labels.values() if name in found]


def _matching(patterns: Sequence[str], labels: Mapping[str, Sequence[str]], what: str) -> set[str]:
    found: set[str] = set()
    for pattern in patterns:
        wanted = pattern.upper()
        names = {name for label in fnmatch.filter(labels, wanted) for name in labels[label]}
        if not names:
            near = get_close_matches(wanted, labels)
            raise InputError(f"there is no {what} {pattern!r}" + (f"; the nearest: {', '.join(near)}" if near else ""))
        found |= names
    return found
