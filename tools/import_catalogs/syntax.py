"""The syntax templates of each form, in the dialect of the LLVM toolchain. docs/assembly.md explains them."""

import re

from tools.import_catalogs.published import Published, Row

_DESTINATION = "->{RegDst:destination_register}"
_TWO_DESTINATIONS = "->{RegDst0:destination_register}, {RegDst1:destination_register}"
_LEFT, _RIGHT = "{SrcL:source_register}", "{SrcR:source_register}"
_THREE_REGISTERS = "[{RegSrc0:source_register}, {RegSrc1:source_register}, {RegSrc2:source_register}]"

_COMMANDS = {
    "B.CATR": ["B.CATR {trap,atom,aq,rl,far,DR:control_attribute}"],
    "B.DATR": [
        "B.DATR {Layout:layout}, {DataType:data_type}, {PadValueOrByteId:pad_value}"
        "(, cmode{CMode})(, rmode{RMode}){Sat:saturation}{Canonicalize:canonicalization}"
    ],
    "B.IOR": [
        f"B.IOR {_THREE_REGISTERS}, {_DESTINATION}",
        "B.IOR [({RegSrc0:source_register}(, {RegSrc1:source_register}(, {RegSrc2:source_register})))]"
        f"(, {_DESTINATION})",
    ],
    "BSTART.TEPL": [
        "BSTART.VEC {Mode,Function:vector_operation}, {DataType:data_type}",
        "BSTART.SFU {Mode,Function:special_function}, {DataType:data_type}",
        "BSTART.TEPL {Mode}, {Function}, {DataType:data_type}",
    ],
    "C.B.DIMI": ["C.B.DIMI {imm8}, ->{LoopNest:dimension}"],
    "HL.QMT": [
        f"hl.qmt{{i,e,s,r:queue_setup}} {_LEFT}, {_RIGHT}, {_DESTINATION}",
        f"hl.qmt{{i,e,s,r:queue_control}} {_LEFT}(, {_RIGHT}), {_DESTINATION}",
    ],
    "HL.QPUSH": [f"hl.qpush{{h,e,r:queue_push}} {_LEFT}, {_RIGHT}, {_DESTINATION}"],
    "HL.QPOP": [f"hl.qpop{{e,r:queue_pop}} {_LEFT}, {_TWO_DESTINATIONS}"],
    "XB": ["XB {ACR_ID}, {CROSS_BID}"],
}


def command_syntax(published: Published, row: Row, fields: Row) -> list[str]:
    mnemonic, asm = row["mnemonic"], row["asm"]
    if mnemonic in _COMMANDS:
        return _COMMANDS[mnemonic]
    if "BSTART" in mnemonic:
        return _start_syntax(published, row, fields)
    if mnemonic in ("B.IOT", "B.IOS"):
        return _binding_syntax(published, mnemonic, fields)
    if "B_E" in fields:
        return ["B.HINT {B_E:trace_boundary}"]
    if mnemonic == "B.HINT":
        return ["B.HINT {{V,L_UL:branch_hint}{temp:temperature}, {prefetch_size}}"]
    if mnemonic == "B.DIM":
        return [f"B.DIM {{RegSrc:source_register}}, {{uimm17}}, ->lb{asm[-1]}"]
    if mnemonic == "B.TEXT":
        return ["B.TEXT {simm25:pc*2}"]
    if "sp!" in asm:
        first, last, size = fields
        return [f"{mnemonic} [{{{first}:source_register}} ~ {{{last}:source_register}}], sp!, {{{size}}}"]
    if "RegSrc2" in fields:
        return [f"{mnemonic} {_THREE_REGISTERS}"]
    return [(mnemonic + " " + ", ".join(f"{{{name}}}" for name in fields)).strip()]


def _start_syntax(published: Published, row: Row, fields: Row) -> list[str]:
    mnemonic = row["mnemonic"]
    if "DataType" in fields:
        return [f"{mnemonic} {{DataType:data_type}}"]
    if "BrType" in fields:
        return [f"{mnemonic} {{BrType:transfer}}"]
    if "Mode" in fields:
        return [f"{mnemonic} {{Mode:vector_size}}", f"{mnemonic} {{Mode}}"]
    # An offset whose lowest bit is not encoded is in bytes. The others are in halfwords.
    targets = [
        f"{{{name}:pc*{1 if min(piece['value_lsb'] for piece in field['pieces']) else 2}}}"
        for name, field in fields.items()
        if name.startswith("simm")
    ]
    if "uimm5" in fields:
        return [f"{mnemonic} " + ", ".join([*targets, f"{{uimm5:pc*2+{row['length_bits'] // 8 - 2}}}", "->ra"])]
    transfers = re.findall(r"\b(FALL|DIRECT|COND|I?CALL|IND|RET)\b", row["asm"])
    if transfers != ["FALL"]:
        return [f"{mnemonic} " + ", ".join([transfer, *targets]) for transfer in transfers]
    has_fixup = targets and not published.executed
    return [f"{mnemonic}( FALL, {targets[0]})" if has_fixup else mnemonic, f"{mnemonic} FALL"]


def _binding_syntax(published: Published, mnemonic: str, fields: Row) -> list[str]:
    mask_field, size = ("PEMode", "SizeCode") if published.executed else ("PE_MASK", "TSize")
    mask = f"mask={{{mask_field}:PE_mask}}"
    if mnemonic == "B.IOS":
        return [f"B.IOS {mask}, ->S{{SharedTID}}<{{{size}:shared_tile_size}}>", f"B.IOS S{{SharedTID}}, {mask}"]
    sources = "".join(f"{{{name}:source_tile}}, " for name in ("SrcTile0", "SrcTile1") if name in fields)
    destination = f", ->{{DstTile:hand}}<{{{size}:tile_size}}>" if "DstTile" in fields else ""
    return [f"B.IOT {sources}{mask}{{L:last}}{destination}"]


def scalar_syntax(published: Published, row: Row, fields: Row) -> list[str]:
    """Follows the order of the operands in the published outline, and gives each its field and its kind."""
    mnemonic = row["mnemonic"].lower()
    # Remove the mnemonic and its suffix, and split off the destination.
    outline = re.sub(r"^\S+?(<\..*?>)?( |$)", "", row["asm"]).replace("- >", "->")
    outline, destination = re.match(r"(.*?)(?:, (\{?->.*))?$", outline).groups()  # type: ignore[union-attr]
    # Put % where the modifier of SrcR stands, so that its words are not taken for operands.
    if "SrcRType" in fields:
        shift = "(<<{shamt})" if "shamt" in fields else "".join(re.findall(r"<<\d", outline))
        outline = re.sub(r"(?<=SrcR)<[^\]]*", "%", outline)
        modifier = f"{{SrcRType:{_modifier(row)}_modifier}}{shift}"
    else:
        modifier = ""
    # Replace each remaining word with its field, and put the template together.
    operands = re.sub(r"<?([A-Za-z][\w#-]*)>?", lambda word: _operand(published, row, fields, word[1]), outline)
    if destination:
        named = _TWO_DESTINATIONS if "RegDst1" in fields else _DESTINATION if "RegDst" in fields else None
        operands += ", " + (named or destination.lower())
    template = " ".join(f"{mnemonic}{_suffix(mnemonic, fields)} {operands.replace('%', modifier)}".split())
    return list(dict.fromkeys([template, template.replace(":system_register", ":hex")]))


def _modifier(row: Row) -> str:
    if row["semantic_family"] == "AGU":
        return "address"
    if row["semantic_family"] == "BRU":
        return "test" if ".not" in row["asm"] else "compare"
    return "select" if row["mnemonic"] == "CSEL" else "logic" if ".not" in row["asm"] else "add"


def _suffix(mnemonic: str, fields: Row) -> str:
    if "DstType" in fields:
        kinds = {"fcvt": "float_conversion", "scvtf": "signed_conversion", "ucvtf": "unsigned_conversion"}
        return f"{{SrcType,DstType:{kinds.get(mnemonic, 'conversion_to_integer')}}}"
    orderings = {"aq,rl,far": "ordering", "aq,rl": "near_ordering", "rl,far": "store_ordering"}
    for names, kind in {**orderings, "SrcType": "float_type", "model": "cache_level"}.items():
        if all(name in fields for name in names.split(",")):
            return f"{{{names}:{kind}}}"
    return ""


def _operand(published: Published, row: Row, fields: Row, word: str) -> str:
    named = {name.lower(): name for name in fields}.get(word.lower())
    if word == "t#1":
        return word
    if word in ("M", "N"):
        if "imml" not in fields:
            return "{immr}" if word == "M" else "{imms}"
        return "{imml:int+1}" if word == "N" else "{imms}" if "imms" in fields else "{immr}"
    if word.startswith("SSR"):
        return f"{{{named or 'SSRID'}:system_register}}"
    if named and named.startswith("Src"):
        return f"{{{named}:source_register}}"
    if named and not named.startswith(("imm", "simm")):
        return f"{{{named}}}"
    (name,) = (name for name in fields if "imm" in name)
    return _immediate(published, row["mnemonic"], name, word)


def _immediate(published: Published, mnemonic: str, name: str, word: str) -> str:
    if mnemonic == "JR":
        return f"{{{name}:int*2}}"  # An offset from the register, in spite of its name.
    if word == "label" or mnemonic.endswith("SETRET"):
        return f"{{{name}:pc*2}}"
    if word == "symbol":
        return f"{{{name}:aligned_pc*4}}"
    if "SETC." in mnemonic:
        return f"{{{name},shamt:shifted}}"
    if mnemonic.endswith(("LUI", "ADDTPC")):
        return f"{{{name}:bits}}"
    executed_form = next(row for row in published.read_executed("scalar-forms")["forms"] if row["mnemonic"] == mnemonic)
    scale = 1 << executed_form.get("agu", {}).get("offset_scale", 0)
    return f"{{{name}:int*{scale}}}" if scale > 1 else f"{{{name}}}"
