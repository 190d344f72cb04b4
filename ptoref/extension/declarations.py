"""Checks each declaration of a manifest by itself. What passes here can be compiled, and written into ASL."""

import re

from ptoref.extension.document import Node, shown
from ptoref.extension.model import AddedFormat, AddedInstruction, AddedOperation

SPECIALS = {"ieee": "Specials_IEEE", "nan-only": "Specials_NaNOnly", "fnuz": "Specials_FNUZ", "none": "Specials_None"}
USES = {"arithmetic": "Use_Arithmetic", "matrix": "Use_Matrix", "mx": "Use_MX"}
_ATTRIBUTES = {
    "pad": "PadValueOrByteId",
    "dtype": "DataType",
    "layout": "Layout",
    "cmode": "CMode",
    "rmode": "RMode",
    "sat": "Sat",
    "canonicalize": "Canonicalize",
}

# No keyword of ASL has a digit, and X2 marks a packed type.
_FORMAT_NAME = r"(?=.*\d)[A-Z][A-Za-z0-9]{1,15}(?<![Xx]2)"
_NAME = r"(?=.{1,32}\Z)[A-Z][A-Z0-9]*([._][A-Z0-9]+)*"
_NAME_RULE = "up to 32 capitals and digits, with a capital first, and perhaps . or _ between them"
_FIELD = r"[A-Za-z][A-Za-z0-9]{0,31}"
_POSITION = r"(signed )?\d\d?(:\d\d?)?( \d\d?(:\d\d?)?)*"
_OPERAND = re.compile(rf"(?:\[|->)?\{{({_FIELD})(?::(int|hex|source_register|destination_register))?\}}\]?")
_WIDEST_FIELD = 32
_REGISTER_BITS = 5
_SINGLE_EXPONENTS = range(-149, 128)


def read_format(name: str, node: Node) -> AddedFormat:
    node._replace(value=name).text(
        _FORMAT_NAME, "up to 16 letters and digits, with a capital first, a digit somewhere, and no X2 at the end"
    )
    keys = node.record(("code", "exponent", "mantissa", "specials"), ("bias", "saturates", "allow", "packed", "scale"))
    exponent, mantissa = keys["exponent"].integer(1, 8), keys["mantissa"].integer(1, 23)
    specials = keys["specials"].choice(SPECIALS)
    usual_bias = 1 << exponent - 1 if specials == "fnuz" else max((1 << exponent - 1) - 1, 1)
    added = AddedFormat(
        name,
        keys["code"].integer(0, 31),
        exponent,
        mantissa,
        keys["bias"].integer(1, 255) if "bias" in keys else usual_bias,
        specials,
        saturates="saturates" in keys and keys["saturates"].boolean(),
        allow=keys["allow"].choices(USES) if "allow" in keys else (),
        packed="packed" in keys and keys["packed"].boolean(),
    )
    least, greatest = added.exponents.start, added.exponents.stop - 1
    if greatest < 0:
        node.refuse(f"with a bias of {added.bias} its greatest exponent is {greatest}; it must be able to hold 1.0")
    # A matrix product widens its factors to FP32, and that must not round them.
    if greatest not in _SINGLE_EXPONENTS or least not in _SINGLE_EXPONENTS:
        node.refuse(f"its bits weigh 2^{least} to 2^{greatest}; they must lie within those of FP32, 2^-149 to 2^127")
    if added.packed and (exponent + mantissa != 3 or "arithmetic" in added.allow):
        keys["packed"].refuse("a packed format has 4 bits with its sign and, like the ISA's own, no arithmetic")
    return _with_scale(added, keys["scale"]) if "scale" in keys else added


def _with_scale(added: AddedFormat, node: Node) -> AddedFormat:
    keys = node.record(("format", "block"), ())
    block = keys["block"].integer(2, 256)
    if block.bit_count() != 1:
        keys["block"].must_be("a power of two")
    if "matrix" in added.allow:
        node.refuse('a format with scales of its own is a factor only with them, so it cannot allow "matrix"')
    scale = keys["format"].text(_FORMAT_NAME, 'the name of an 8-bit float, such as "E4M3"')
    return added._replace(allow=tuple(dict.fromkeys([*added.allow, "mx"])), scale=scale, block=block)


def read_operation(name: str, node: Node) -> AddedOperation:
    node._replace(value=name).text(_NAME, _NAME_RULE)
    keys = node.record(("function", "like"), ("mode", "more_sources", "more_registers", "more_attributes"))
    attributes = keys["more_attributes"].choices(_ATTRIBUTES) if "more_attributes" in keys else ()
    return AddedOperation(
        name,
        keys["mode"].integer(0, 3) if "mode" in keys else None,
        keys["function"].integer(0, 31),
        keys["like"].text(_NAME, 'the name of a tile operation, such as "TADD"'),
        more_sources=keys["more_sources"].integer(0, 4) if "more_sources" in keys else 0,
        more_registers=keys["more_registers"].integer(0, 3) if "more_registers" in keys else 0,
        more_attributes=tuple(_ATTRIBUTES[each] for each in attributes),
    )


def read_instruction(name: str, node: Node) -> AddedInstruction:
    node._replace(value=name).text(_NAME, _NAME_RULE)
    keys = node.record(("match", "syntax"), ("fields",))
    match = keys["match"].integer(0, (1 << 64) - 1)
    fields = keys["fields"].members() if "fields" in keys else {}
    syntax = " ".join(keys["syntax"].text(r"[ -~\t\xa0]{1,500}", "a line of up to 500 ASCII characters").split())
    kinds = _operands(name, keys["syntax"]._replace(value=syntax))

    for field in kinds:
        if field not in fields:
            keys["syntax"].refuse(f"{field} is not among the fields")
    owners: dict[int, str] = {}
    for field, position in fields.items():
        if field not in kinds:
            position.refuse("the syntax does not show it")
        for bit in field_bits(position, is_register=kinds[field].endswith("register")):
            if bit in owners:
                position.refuse(f"bit {bit} is in {owners[bit]} already")
            if match >> bit & 1:
                position.refuse(f"bit {bit} is set in match, where the bits of fields must be zero")
            owners[bit] = field
    syntax = re.sub(" ?, ?", ", ", syntax)
    positions = tuple((field, fields[field].value) for field in kinds)
    return AddedInstruction(name, match, positions, sum(1 << bit for bit in owners), syntax)


def _operands(name: str, syntax: Node) -> dict[str, str]:
    """The kind of each field, in the order in which they are written."""
    mnemonic, _, rest = syntax.value.partition(" ")
    if mnemonic.upper() != name:
        syntax.refuse(f"it starts with {shown(mnemonic)}; it must start with {name.lower()}")
    kinds: dict[str, str] = {}
    for text in rest.split(",") if rest else ():
        operand = _OPERAND.fullmatch(text.strip())
        if not operand:
            syntax.refuse(
                f"{shown(text.strip())} is no operand; each is {{field}}, {{field:hex}}, {{field:source_register}} "
                "or {field:destination_register}, perhaps after -> or within [ ], and commas part them"
            )
        if operand[1] in kinds:
            syntax.refuse(f"it shows {operand[1]} twice")
        kinds[operand[1]] = operand[2] or "int"
    return kinds


def field_bits(position: Node, is_register: bool) -> list[int]:
    text = position.text(_POSITION, 'ranges of bits, the most significant first, such as "11:7" or "signed 31:25 11:7"')
    bits: list[int] = []
    for piece in text.removeprefix("signed ").split():
        high, _, low = piece.partition(":")
        if int(high) < int(low or high):
            position.refuse(f"{piece} runs upward; it must be {low}:{high}")
        bits += range(int(low or high), int(high) + 1)
        if len(bits) > _WIDEST_FIELD:
            position.refuse(f"it has more than {_WIDEST_FIELD} bits")
    if is_register and (len(bits) != _REGISTER_BITS or text.startswith("signed")):
        position.must_be(f"{_REGISTER_BITS} bits with no sign, to name a register")
    return bits
