// HiF8, whose precision tapers away from 1.0. Below the sign, a prefix says how the other bits divide:
//
//     11 seee m       2^+-(8..15)      s is the exponent's sign, and the e bits follow an implied one
//     10 see mm       2^+-(4..7)
//     01 se mmm       2^+-(2..3)
//     001 s mmm       2^+-1
//     0001 mmm        2^0
//     0000 MMM        the subnormal 2^(M - 23), or zero
//
// The code of -0 is the NaN, and that of 1.5 * 2^15 is infinity.

constant TaperedLeastBinade = -22;
constant TaperedGreatestBinade = 15;

// The mantissa bits of the values in [2^binade, 2^(binade + 1)). Values above the range are rounded with the precision
// of the last binade (C2).
pure func TaperedMantissaBits(binade: integer) => integer{0..3}
begin
    return if binade < -15 then 0 else if Abs(binade) >= 8 then 1 else if Abs(binade) >= 4 then 2 else 3;
end;

// A nonzero magnitude as (binade, eighths), which stand for (1 + eighths / 8) * 2^binade.
pure func DecodeTapered(code: bits(7)) => (integer, bits(3))
begin
    case code of
        when '11xxxxx' => return (WithSign(code[4] == '1', 8 + UInt(code[3:1])), code[0] :: '00');
        when '10xxxxx' => return (WithSign(code[4] == '1', 4 + UInt(code[3:2])), code[1:0] :: '0');
        when '01xxxxx' => return (WithSign(code[4] == '1', 2 + UInt(code[3])), code[2:0]);
        when '001xxxx' => return (WithSign(code[3] == '1', 1), code[2:0]);
        when '0001xxx' => return (0, code[2:0]);
        otherwise => return (UInt(code[2:0]) - 23, '000');
    end;
end;

pure func EncodeTapered(binade: integer, eighths: bits(3)) => bits(7)
begin
    let sign = if binade < 0 then '1' else '0';
    let distance = Abs(binade);
    if binade < -15 then
        return (binade + 23)[6:0];
    elsif distance >= 8 then
        return '11' :: sign :: distance[2:0] :: eighths[2];
    elsif distance >= 4 then
        return '10' :: sign :: distance[1:0] :: eighths[2:1];
    elsif distance >= 2 then
        return '01' :: sign :: distance[0] :: eighths;
    elsif distance == 1 then
        return '001' :: sign :: eighths;
    end;
    return '0001' :: eighths;
end;

// A number below 512 that grows with the magnitude. The codes themselves are not in that order.
pure func TaperedRank(code: bits(7)) => integer
begin
    if IsZero(code) then
        return 0;
    end;
    let (binade, eighths) = DecodeTapered(code);
    return (binade + 23) * 8 + UInt(eighths);
end;

pure func WithSign(negative: boolean, magnitude: integer) => integer
begin
    return if negative then -magnitude else magnitude;
end;
