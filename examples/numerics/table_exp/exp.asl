// An exponential as a small unit might have it: 2^(x * log2(e)), with the fraction interpolated in a table.

// 2^(n / 8), times 2^15.
pure func PowerTable(n: integer) => integer
begin
    case n of
        when 0 => return 32768;
        when 1 => return 35734;
        when 2 => return 38968;
        when 3 => return 42495;
        when 4 => return 46341;
        when 5 => return 50535;
        when 6 => return 55109;
        when 7 => return 60097;
        otherwise => return 65536;
    end;
end;

func FloatExp(dtype: DataType, x: bits(64), rounding: Rounding) => bits(64)
begin
    let value = Unpack(dtype, x);
    if value.kind != Number_Finite || IsZeroNumber(value) || Binade(value) >= 10 then
        return Round(dtype, ExactExp(value, FALSE), rounding);
    end;

    // x * log2(e), in fixed point with 16 bits of fraction. 94548 is log2(e) * 2^16.
    let (magnitude, -) = RoundAt(ExactProduct(value, FiniteNumber(FALSE, 94548[63:0], -16)), -16, RTZ);
    let power = WithSign(value.negative, UInt(magnitude[31:0]));

    // The top 3 bits of the fraction choose two entries of the table, and the other 13 interpolate between them.
    let below = PowerTable(UInt(power[15:13]));
    let above = PowerTable(UInt(power[15:13]) + 1);
    let significand = below + ((above - below) * UInt(power[12:0])) DIVRM 8192;
    return Round(dtype, Irrational(FiniteNumber(FALSE, significand[63:0], power DIVRM 65536 - 15)), rounding);
end;
