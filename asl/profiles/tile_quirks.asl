// Where the tile operations of the two profiles differ by more than the arithmetic of one element.

// The official ASL lets an invalid encoding into TADD, TSUB, TMUL, TDIV and TREM (E14).
func RequireComputable(operator: Operator, tile: Tile)
begin
    if Profile == Hardware || operator IN {Op_Max, Op_Min} then
        RequireValidEncodings(tile);
    end;
end;

// Widens FP16 or BF16 to FP32, exactly. pto-v0 raises no flag here, and keeps the payload of a BF16 NaN.
func WidenToFP32(dtype: DataType, x: bits(64)) => bits(64)
begin
    if Profile == PtoV0 && dtype == BF16 then
        return LSL(x, 16);
    elsif Profile == PtoV0 && IsNaN(dtype, x) then
        return CanonicalNaN(FP32);
    end;
    var wide = Convert(dtype, FP32, x, Nearest);
    if Profile == PtoV0 && IsZero(x[14:10]) then
        // The official ASL puts the fraction of an FP16 subnormal one place too low (E15).
        wide[22:0] = LSR(wide[22:0], 1);
    end;
    return wide;
end;

// exp(a - b), with one rounding after each of the two steps. Operands narrower than the result are widened first.
func ExpOfDifference(src: DataType, dst: DataType, a: bits(64), b: bits(64)) => bits(64)
begin
    if src == dst then
        return Exp(dst, Sub(dst, a, b));
    end;
    let (x, y) = (WidenToFP32(src, a), WidenToFP32(src, b));

    // pto-v0 knows the true results for the two operand pairs that the specification publishes, and no others.
    if Profile == PtoV0 && UInt(x) == 0x3C00_0000 && UInt(y) == 0x3380_0000 then
        return 0x3F81_0100[63:0];
    elsif Profile == PtoV0 && UInt(x) == 0x3F80_0000 && UInt(y) == 0x3B00_0000 then
        return 0x402D_A16E[63:0];
    end;
    return Exp(FP32, Sub(FP32, x, y));
end;
