"""The words in which reports give counts and effects."""

from collections.abc import Mapping, Sequence

from ptoref.machine.records import Access, RegisterUse, flag_names
from ptoref.trace.commit import QUEUES


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def counts_text(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{what} ({count:,})" for what, count in counts.items())


def errors_text(errors: Mapping[str, int]) -> str:
    return ", ".join(f"{function} {counted(ulps, 'ULP')}" for function, ulps in errors.items())


def flags_text(flags: int) -> str:
    return " ".join(flag_names(flags)) or "no flags"


def write_text(write: RegisterUse, names: Sequence[str]) -> str:
    selector = write.selector
    name = names[selector] if selector < len(names) else QUEUES.get(selector, f"destination {selector}")
    return f"{name} = {write.value:#x}"


def access_text(access: Access) -> str:
    kind, way = ("store", "to") if access.is_store else ("load", "from")
    return f"{access.size}-byte {kind} of {access.value:#x} {way} {access.address:#x}"
