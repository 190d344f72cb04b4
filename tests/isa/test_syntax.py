"""Text against fields, worked out from the official spec: a round trip cannot see an error that both ways share."""

import pytest

from ptoref import assemble, disassemble
from ptoref.isa import load

PC = 0x1002


@pytest.mark.parametrize(
    ("text", "name", "values"),
    [
        ("add a0, t#2.uw<<3, ->u", "ADD", {"SrcL": 2, "SrcR": 25, "SrcRType": 1, "shamt": 3, "RegDst": 30}),
        ("xor zero, zero.not, ->t", "XOR", {"SrcRType": 2, "RegDst": 31}),
        ("sd a0, [a1, a2.neg<<3]", "SD", {"SrcD": 2, "SrcL": 3, "SrcR": 4, "SrcRType": 3}),
        ("hl.lwi.po [sp, -8], ->a3, a4", "HL.LWI.PO", {"SrcL": 1, "simm17": -2, "RegDst0": 5, "RegDst1": 6}),
        ("ldi.u [sp, 3], ->zero", "LDI.U", {"SrcL": 1, "simm12": 3}),
        ("ld.pcr [0x1010], ->zero", "LD.PCR", {"simm17": 4}),
        ("j 0xffe", "J", {"simm22": -2}),
        ("jr a0, -4", "JR", {"SrcL": 2, "simm12": -2}),
        ("c.setret 0x1008, ->ra", "C.SETRET", {"uimm5": 3}),
        ("BSTART.CALL 0x1000, 0x1006, ->ra", "BSTART.CALL", {"simm12": -1, "uimm5": 1}),
        ("BSTART.ICALL 0x1006, ->ra", "BSTART.ICALL", {"uimm5": 1}),
        ("setc.lti zero, -4096", "SETC.LTI", {"simm12": -2048, "shamt": 1}),
        ("bxu a0, 8, 16, ->zero", "BXU", {"SrcL": 2, "imms": 8, "imml": 15}),
        ("rev a0, 60, 16, ->zero", "REV", {"SrcL": 2, "immr": 60, "imml": 15}),
        ("hl.bfi a0, a1, 8, 15, ->zero", "HL.BFI", {"SrcL": 2, "SrcR": 3, "immr": 8, "imms": 15}),
        ("ld.add.aqf [a0], a1, ->zero", "LD.ADD", {"SrcL": 2, "SrcR": 3, "aq": 1, "far": 1}),
        ("fcvtz.fs2sw a0, ->zero", "FCVTZ", {"SrcL": 2, "SrcType": 1, "DstType": 9}),
        ("ucvtf.uw2dt5 a0, ->zero", "UCVTF", {"SrcL": 2, "SrcType": 1, "DstType": 5}),
        ("hl.prfi.u.l3 [a0, 1]", "HL.PRFI.U", {"SrcL": 2, "simm17": 1, "model": 2}),
        ("ssrget CYCLE, ->zero", "SSRGET", {"SSR_ID": 0xC00}),
        ("hl.ssrset a0, 0x2f01", "HL.SSRSET", {"SrcL": 2, "SSR_ID": 0x2F01}),
        ("hl.qmt.ie a0, zero, ->zero", "HL.QMT", {"SrcL": 2, "i": 1, "e": 1}),
        ("hl.qmt.s a0, ->zero", "HL.QMT", {"SrcL": 2, "s": 1}),
        ("B.DIM a0, 70000, ->lb2", "B.DIM.LB2", {"RegSrc": 2, "uimm17": 70000}),
        ("C.B.DIMI 200, ->lb1", "C.B.DIMI", {"imm8": 200, "LoopNest": 1}),
        ("B.CATR", "B.CATR", {}),
        ("B.CATR rl, dr", "B.CATR", {"rl": 1, "DR": 1}),
        ("B.DATR NORM, U8, Min, rmode2", "B.DATR", {"DataType": 27, "PadValueOrByteId": 2, "RMode": 2}),
        ("B.HINT {BR.likely, TEMP.hot, 64}", "B.HINT", {"V": 1, "L_UL": 1, "temp": 3, "prefetch_size": 64}),
        ("B.HINT TRACE.end", "B.HINT.TRACE", {"B_E": 1}),
        ("B.IOT n#16, mask=0001", "B.IOT.SRC1", {"SrcTile0": 63, "PEMode": 4}),
        ("BSTART.TMOV.L2S.PUBLISH DTYPE_NONE", "BSTART.TMOV.L2S.PUBLISH", {"DataType": 31}),
        ("C.BSTART.FP RET", "C.BSTART.FP", {"BrType": 7}),
    ],
)
def test_text_and_fields(text, name, values):
    code = load().forms[name].encode(**values)
    assert assemble(text, PC) == code
    assert [each.text for each in disassemble(code, PC)] == [text]


@pytest.mark.parametrize(
    ("text", "name", "values"),
    [
        ("add a0, a1, ->zero", "ADD", {"SrcL": 2, "SrcR": 3, "SrcRType": 0}),
        ("b.ne a0, a1, 0x1000", "B.NE", {"SrcL": 2, "SrcR": 3, "simm12": -1}),
        ("B.IOT mask=1010, ->m<8KB>", "B.IOT.DST", {"PE_MASK": 10, "DstTile": 2, "TSize": 7}),
        ("BSTART.STD FALL, 0x1006", "BSTART.STD.FALL", {"simm17": 2}),
    ],
)
def test_what_differs_in_the_old_release(text, name, values):
    code = load("0.58.0").forms[name].encode(**values)
    assert assemble(text, PC, "0.58.0") == code
    assert [each.text for each in disassemble(code, PC, "0.58.0")] == [text]


@pytest.mark.parametrize(
    ("typed", "printed"),
    [
        ("ADD\tR2 ,r3.SW << 1+1 , -> T", "add a0, a1.sw<<2, ->t"),
        ("c.bstop", "C.BSTOP"),
        ("BSTART.STD FALL", "BSTART.STD"),
        ("C.BSTART.STD FALL", "C.BSTART.STD"),
        ("BSTART.TEPL 3, 12, fp32", "BSTART.SFU TSORT, FP32"),
        ("B.IOR [a0]", "B.IOR [a0, zero, zero], ->zero"),
        ("B.DATR NORM, U8, byte3, cmode0, rmode0", "B.DATR NORM, U8, Null"),
        ("B.IOT T#1,mask=1111,last,->U<1024B>", "B.IOT t#1, mask=1111, last, ->u<1KB>"),
        ("lui -1, ->a0", "lui 1048575, ->a0"),
        ("andi a0, 0xffffffffffffffff, ->a0", "andi a0, -1, ->a0"),
        ("ssrget 0x10, ->a0", "ssrget TIME, ->a0"),
    ],
)
def test_other_ways_to_type_it(typed, printed):
    assert [each.text for each in disassemble(assemble(typed))] == [printed]


def test_illegal_bytes_are_data_and_the_listing_goes_on():
    listed = disassemble(bytearray.fromhex("c03f 0000 0100"), 0x10)
    assert [(each.address, each.text, each.legal) for each in listed] == [
        (0x10, ".byte 0xc0, 0x3f", False),
        (0x12, "C.BSTOP", True),
        (0x14, ".byte 0x01, 0x00", False),
    ]
