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

func FloatOfTwo(function: FloatFunction, code: SourceType, dst: Selector, left: Word, right: Word)
begin
    let dtype = FloatType(code);
    R(dst) = ScalarBinary(function, dtype, Wrap(dtype, left), Wrap(dtype, right));
end;

func Execute_FMADD(form: FusedForm, code: SourceType, dst: Selector, left: Word, right: Word, addend: Word)
begin
    let dtype = FloatType(code);
    let subtract = form IN {Fused_MSUB, Fused_NMSUB};
    let negate = form IN {Fused_NMADD, Fused_NMSUB};
    R(dst) = ScalarFused(dtype, Wrap(dtype, left), Wrap(dtype, right), Wrap(dtype, addend), subtract, negate);
end;

func Execute_FABS(code: SourceType, dst: Selector, value: Word)
begin
    let dtype = FloatType(code);
    R(dst) = WithoutSign(dtype, Wrap(dtype, value));
end;

func Execute_FMIN(code: SourceType, dst: Selector, left: Word, right: Word)
begin
    let dtype = FloatType(code);
    R(dst) = Minimum(dtype, Wrap(dtype, left), Wrap(dtype, right));
end;

func Execute_FMAX(code: SourceType, dst: Selector, left: Word, right: Word)
begin
    let dtype = FloatType(code);
    R(dst) = Maximum(dtype, Wrap(dtype, left), Wrap(dtype, right));
end;

// Every comparison raises NV for a signaling NaN. Those that end in S raise it for a quiet one too.
type NaNReport of enumeration { Quietly, SignalAnyNaN };

// With a NaN nothing holds, not even FNE (C21).
func Execute_FCMP(comparison: Comparison, report: NaNReport, code: SourceType, dst: Selector, left: Word, right: Word)
begin
    let dtype = FloatType(code);
    let (a, b) = (Wrap(dtype, left), Wrap(dtype, right));
    let unordered = IsNaN(dtype, a) || IsNaN(dtype, b);
    let holds = Compare(dtype, comparison, a, b);
    if unordered && report == SignalAnyNaN then
        Raise(NV);
    end;
    WriteTruth(dst, holds && !unordered);
end;
