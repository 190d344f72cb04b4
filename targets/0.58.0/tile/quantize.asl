// The release has only placeholders for these, on carriers. Both registers count in full, and are 0 without a B.IOR.

// dst = src / scale + zero point
func Execute_TQUANT()
begin
    ApplyAffine(Op_Divide, 0, Op_Add, 1);
end;

// dst = (src - zero point) * scale
func Execute_TDEQUANT()
begin
    ApplyAffine(Op_Sub, 1, Op_Mul, 0);
end;

func ApplyAffine(first: Operator, first_register: integer, second: Operator, second_register: integer)
begin
    let dst = NewResult();
    let work = RecastTo(U64, SourceShapedLike(0, dst), 1);
    if Profile == Hardware then
        throw NotModelled { reason = "real quantization, which 0.58.0 does not define" };
    end;
    Combine(first, work, work, Splat(work, RegisterOperand(first_register, Zeros{64})));
    Combine(second, dst, work, Splat(work, RegisterOperand(second_register, Zeros{64})));
    Publish(dst, PadNull);
end;
