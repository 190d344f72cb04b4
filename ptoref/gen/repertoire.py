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
from ptoref.isa import DataType, Form, Isa
from ptoref.isa.extending import ADDED_FAMILY
from ptoref.machine.bindings import Selection, selections
from ptoref.machine.spec import bindings, functions

Subject = Form | Selection
"""What a test is of."""

# Every program needs the forms on the left. A core that lacks one may have the form on its right.
_STAND_INS = {
    "HL.LIU": "HL.LD.PCR",
    "HL.LDI": "HL.LD.PCR",
    "HL.SDI": "HL.SD.PCR",
    "BSTART.DIRECT": "BSTART.STD.DIRECT",
    "BSTART.COND": "BSTART.STD.COND",
}
_REACH_OF_STAND_INS = 1 << 17


_ONLY_FAULT = ("ACRC", "ACRE", "EBREAK", "C.EBREAK")  # ACRE needs a trap to return from.
_BINDING_COMMANDS = ("B.DATR", "B.DIM", "B.FPATR", "B.IO", "C.B.DIM")
_OF_SEVERAL_PES = ("GMOV", "TMOV.L2S", "TMOV.S2L", "TSTORE.SPART")
_QUEUE_MANAGER = ("HL.QMT", "HL.QPUSH", "HL.QPOP")


def can_stand_alone(form: Form) -> bool:
    """The commands that bind operands cannot, and are tested with the tile operations."""
    return not form.is_command or not form.name.startswith(_BINDING_COMMANDS)


def needs_other_pes(selection: Selection) -> bool:
    return (selection.operation.like or selection.name).startswith(_OF_SEVERAL_PES)


def needs_feature_map(selection: Selection) -> bool:
    """Unless the filter is among its operands, TIMG2COL needs a descriptor that no stream can give (erratum E5)."""
    return selection.name == "TIMG2COL" and "kernel-rows" not in selection.operation.operands.values()


class Repertoire:
    def __init__(self, isa: Isa, options: Options, pe: int | None = None) -> None:
        """With `pe`, it has only what that PE can do without the others."""
        self.isa, self.admissions, self._options = isa, _admissions(isa), options
        self.target_options = options.target_only()
        self.traits = traits_for(self.target_options)
        operations, forms, labels = _offered(isa)

        what = "operation, instruction or family"
        chosen = _matching(options.only or ["*"], labels, what) - _matching(options.exclude, labels, what)
        if not chosen:
            raise InputError("nothing is left to generate: all that was chosen is also excluded")
        self.names = chosen - not_modelled(isa)
        if not self.names:
            raise NotModelledError(f"{isa.target.name}: ptoref does not model {', '.join(sorted(chosen))}")
        self.has_tiles = any(each.name in self.names for each in operations)
        if pe is not None:
            self.names -= {"B.IOS", *(each.name for each in operations if needs_other_pes(each))}
            self.names -= set(_QUEUE_MANAGER if pe else ())  # The PEs have the managed queues in common.

        can_stand_in = chosen if options.room <= _REACH_OF_STAND_INS else set()
        self.support = {
            usual: isa.forms[other if usual not in chosen and other in can_stand_in else usual]
            for usual, other in _STAND_INS.items()
        }
        self.operations = [each for each in operations if each.name in self.names]
        self.forms = [form for form in forms if form.name in self.names]
        self.has_all_commands = {form.name for form in forms if form.is_command and not can_stand_alone(form)} <= chosen
        self.types = [isa.data_types[name] for name in _chosen(options.types, isa.data_types, "data type")]
        self.layouts = _chosen(options.layouts, isa.layouts, "layout")
        masks = (int(mask, 2) for mask in isa.spellings["PE_mask"].values() if "1" in mask)
        self.masks = [mask for mask in masks if pe is None or self.is_in_mask(pe, mask)]
        self.accepted_types: dict[str, list[DataType]] = {}  # by operation, as far as they have been found
        self._like: dict[tuple[str, ...], list[Form]] = {}

    @property
    def can_clear_flags(self) -> bool:
        return "SSRSET" in self.names and self.traits.has_core_state

    def is_in_mask(self, pe: int, mask: int) -> bool:
        return bool(self.traits.asl.function("HasPE")(mask, pe))

    def always_faults(self, subject: Subject) -> bool:
        if isinstance(subject, Form) and (subject.refused or subject.name in _ONLY_FAULT):
            return True
        if isinstance(subject, Selection) and needs_feature_map(subject) and not self._options.feature_maps:
            return True
        heading = functions(self.isa).get(procedure(subject.name))
        return heading is not None and (heading.first_call or "").startswith("Refuse")

    def forms_like(self, *patterns: str) -> list[Form]:
        """The chosen forms that have such a name. An extension's names say nothing of what its forms do."""
        if patterns not in self._like:
            own = (form for form in self.forms if form.family != ADDED_FAMILY)
            self._like[patterns] = [form for form in own if any(fnmatch.fnmatchcase(form.name, p) for p in patterns)]
        return self._like[patterns]


repertoire_for = lru_cache(maxsize=32)(Repertoire)


@cache
def _admissions(isa: Isa) -> dict[str, str]:
    return {name: binding.admission for name, binding in bindings(isa).items()}


@cache
def _offered(isa: Isa) -> tuple[list[Selection], list[Form], dict[str, list[str]]]:
    """The operations, the other forms, and the names that each word of `--only` stands for."""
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
