"""Writes the ASL that enters added formats in the table of asl/numeric/formats.asl."""

from collections.abc import Sequence

from ptoref.extension.declarations import SPECIALS, USES
from ptoref.extension.model import MX_BLOCK, MX_SCALE, AddedFormat


def rows_asl(formats: Sequence[AddedFormat]) -> str:
    lines = ["pure implementation func AddedFormatRow(dtype: DataType) => (string, Format) begin case dtype of"]
    for each in formats:
        layout = f"FloatFormat({each.bits}, {each.exponent}, {each.mantissa}, 0, {SPECIALS[each.specials]})"
        row = f"AddedFloat({layout}, {each.bias}, {str(each.saturates).upper()})"
        lines.append(f'when {each.code} => return ("{each.name}", {row});')
    return "\n".join([*lines, "otherwise => return ReservedRow(); end; end;"])


def uses_asl(formats: Sequence[AddedFormat]) -> str:
    sets = {label: sum(1 << each.code for each in formats if use in each.allow) for use, label in USES.items()}
    sets["Use_Any"] = sum(1 << each.code for each in formats)
    sets["Use_Packed"] = sum(1 << each.code for each in formats if each.packed)
    lines = ["pure implementation func AddedTypes(use: AddedUse) => TypeSet begin case use of"]
    lines += (f"when {label} => return {codes}[31:0];" for label, codes in sets.items())
    lines += ("end; end;", "pure implementation func ScalesOf(dtype: DataType) => (DataType, integer{1..256}) begin")
    own = (each for each in formats if (each.scale, each.block) != (MX_SCALE, MX_BLOCK))
    lines += (f"if dtype == {each.code} then return ({each.scale}, {each.block}); end;" for each in own)
    return "\n".join([*lines, "return (E8M0, ScaleBlock); end;"])


def name_asl(added: AddedFormat) -> str:
    return f"constant {added.name}: DataType = {added.code};"
