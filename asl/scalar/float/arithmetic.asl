// Floating point in the general registers. An FP32 source is the low half of its register, and a result is
// zero-extended. What depends on the profile is in profiles/scalar_floats.asl.

// The field SrcType: 0 for 64 bits, 1 for 32.
type SourceType of integer{0..3};

type FloatFunction of enumeration {
    Float_ADD, Float_SUB, Float_MUL, Float_DIV, Float_SQRT, Float_EXP, Float_RECIP
};

// MSUB subtracts the addend. The N forms negate the exact result, before it is rounded.
type FusedForm of enumeration { Fused_MADD, Fused_MSUB, Fused_NMADD, Fused_NMSUB };

pure func FloatType(code: SourceType) => DataType
begin
    return if code == 0 then FP64 else FP32;
end;

// The field FRM of CORE_STATE chooses it.
readonly func ScalarRounding() => Rounding
begin
    let field = CoreControl[39:37];
    let mode = if field == '001' then RTM else if field == '010' then RTP else if field == '011' then RTZ else RNE;
    return Rounding { mode = mode, saturate = FALSE };
end;

func FloatOfOne(function: FloatFunction, code: SourceType, dst: Selector, value: Word)
begin
    let dtype = FloatType(code);
    R(dst) = ScalarUnary(function, dtype, Wrap(dtype, value));
end;

func Execute_FEXP(SrcType: SourceType, RegDst: Selector, SrcL: Selector)
begin
    FloatOfOne(Float_EXP, SrcType, RegDst, R(SrcL));
end;

func Execute_FRECIP(SrcType: SourceType, RegDst: Selector, SrcL: Selector)
begin
    FloatOfOne(Float_RECIP, SrcType, RegDst, R(SrcL));
end;

func Execute_FSQRT(SrcType: SourceType, RegDst: Selector, SrcL: Selector)
begin
    FloatOfOne(Float_SQRT, SrcType, RegDst, R(SrcL));
end;

func FloatOfTwo(function: FloatFunction, code: SourceType, dst: Selector, left: Word, right: Word)
begin
    let dtype = FloatType(code);
    R(dst) = ScalarBinary(function, dtype, Wrap(dtype, left), Wrap(dtype, right));
end;

func Execute_FADD(SrcType: SourceType, RegDst: Selector, SrcL: Selector, SrcR: Selector)
begin
    FloatOfTwo(Float_ADD, SrcType, RegDst, R(SrcL), R(SrcR));
end;

func Execute_FDIV(SrcType: SourceType, RegDst: Selector, SrcL: Selector, SrcR: Selector)
begin
    FloatOfTwo(Float_DIV, SrcType, RegDst, R(SrcL), R(SrcR));
end;

func Execute_FMUL(SrcType: SourceType, RegDst: Selector, SrcL: Selector, SrcR: Selector)
begin
    FloatOfTwo(Float_MUL, SrcType, RegDst, R(SrcL), R(SrcR));
end;

func Execute_FSUB(SrcType: SourceType, RegDst: Selector, SrcL: Selector, SrcR: Selector)
begin
    FloatOfTwo(Float_SUB, SrcType, RegDst, R(SrcL), R(SrcR));
end;

func FloatOfThree(form: FusedForm, code: SourceType, dst: Selector, left: Word, right: Word, addend: Word)
begin
    let dtype = FloatType(code);
    let subtract = form IN {Fused_MSUB, Fused_NMSUB};
    let negate = form IN {Fused_NMADD, Fused_NMSUB};
    R(dst) = ScalarFused(dtype, Wrap(dtype, left), Wrap(dtype, right), Wrap(dtype, addend), subtract, negate);
end;

func Execute_FMADD(SrcType: SourceType, RegDst: Selector, SrcL: Selector, SrcR: Selector, SrcA: Selector)
begin
    FloatOfThree(Fused_MADD, SrcType, RegDst, R(SrcL), R(SrcR), R(SrcA));
end;

func Execute_FMSUB(SrcType: SourceType, RegDst: Selector, SrcL: Selector, SrcR: Selector, SrcA: Selector)
begin
    FloatOfThree(Fused_MSUB, SrcType, RegDst, R(SrcL), R(SrcR), R(SrcA));
end;

func Execute_FNMADD(SrcType: SourceType, RegDst: Selector, SrcL: Selector, SrcR: Selector, SrcA: Selector)
begin
    FloatOfThree(Fused_NMADD, SrcType, RegDst, R(SrcL), R(SrcR), R(SrcA));
end;

func Execute_FNMSUB(SrcType: SourceType, RegDst: Selector, SrcL: Selector, SrcR: Selector, SrcA: Selector)
begin
    FloatOfThree(Fused_NMSUB, SrcType, RegDst, R(SrcL), R(SrcR), R(SrcA));
end;

func Execute_FABS(SrcType: SourceType, RegDst: Selector, SrcL: Selector)
begin
    let dtype = FloatType(SrcType);
    R(RegDst) = WithoutSign(dtype, Wrap(dtype, R(SrcL)));
end;

func Execute_FMIN(SrcType: SourceType, RegDst: Selector, SrcL: Selector, SrcR: Selector)
begin
    let dtype = FloatType(SrcType);
    R(RegDst) = Minimum(dtype, Wrap(dtype, R(SrcL)), Wrap(dtype, R(SrcR)));
end;

func Execute_FMAX(SrcType: SourceType, RegDst: Selector, SrcL: Selector, SrcR: Selector)
begin
    let dtype = FloatType(SrcType);
    R(RegDst) = Maximum(dtype, Wrap(dtype, R(SrcL)), Wrap(dtype, R(SrcR)));
end;

// Every comparison raises NV for a signaling NaN. Those that end in S raise it for a quiet one too.
type NaNReport of enumeration { Quietly, SignalAnyNaN };
