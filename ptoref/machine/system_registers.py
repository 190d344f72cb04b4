"""Writes the ASL that finds a system register, by its address or by its name, from the catalog."""

from ptoref.isa import Isa
from ptoref.isa.tables import SystemRegister


def system_register_asl(isa: Isa) -> str:
    registers = list(isa.system_registers.values())
    lines = ["implementation func SystemRegisterAt(address: bits(24)) => SystemRegister begin case address of"]
    lines += (
        f"when '{_address_pattern(each)}' => return {_facts(_name(each), each.access, each.banked)};"
        for each in registers
    )
    lines.append(f"otherwise => return {_facts('', '', False)}; end; end;")
    lines.append("implementation func SystemSlot(name: string) => integer begin case name of")
    lines += (f'when "{_name(each)}" => return {slot};' for slot, each in enumerate(registers))
    return "\n".join([*lines, "end; end;"])


def _name(register: SystemRegister) -> str:
    return register.name.partition("_ACR")[0]


def _address_pattern(register: SystemRegister) -> str:
    in_every_ring = register.banked and register.ring is None
    ring = "xxxx" if in_every_ring else f"{register.ring or 0:04b}"
    return f"{0:08b}{ring}{register.address:012b}"


def _facts(name: str, access: str, banked: bool) -> str:
    truths = {"readable": "R" in access, "writable": "W" in access, "banked": banked}
    fields = ", ".join(f"{fact} = {str(holds).upper()}" for fact, holds in truths.items())
    return f'SystemRegister {{ name = "{name}", {fields} }}'
