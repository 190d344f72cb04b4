// Comparisons of floats.

// With a NaN nothing holds, not even FNE (C21).
func CompareFloats(comparison: Comparison, report: NaNReport, code: SourceType, dst: Selector, left: Word, right: Word)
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

func Execute_FEQ(SrcType: SourceType, RegDst: Selector, SrcL: Selector, SrcR: Selector)
begin
    CompareFloats(EQ, Quietly, SrcType, RegDst, R(SrcL), R(SrcR));
end;

func Execute_FEQS(SrcType: SourceType, RegDst: Selector, SrcL: Selector, SrcR: Selector)
begin
    CompareFloats(EQ, SignalAnyNaN, SrcType, RegDst, R(SrcL), R(SrcR));
end;

func Execute_FGE(SrcType: SourceType, RegDst: Selector, SrcL: Selector, SrcR: Selector)
begin
    CompareFloats(GE, Quietly, SrcType, RegDst, R(SrcL), R(SrcR));
end;

func Execute_FGES(SrcType: SourceType, RegDst: Selector, SrcL: Selector, SrcR: Selector)
begin
    CompareFloats(GE, SignalAnyNaN, SrcType, RegDst, R(SrcL), R(SrcR));
end;

func Execute_FLT(SrcType: SourceType, RegDst: Selector, SrcL: Selector, SrcR: Selector)
begin
    CompareFloats(LT, Quietly, SrcType, RegDst, R(SrcL), R(SrcR));
end;

func Execute_FLTS(SrcType: SourceType, RegDst: Selector, SrcL: Selector, SrcR: Selector)
begin
    CompareFloats(LT, SignalAnyNaN, SrcType, RegDst, R(SrcL), R(SrcR));
end;

func Execute_FNE(SrcType: SourceType, RegDst: Selector, SrcL: Selector, SrcR: Selector)
begin
    CompareFloats(NE, Quietly, SrcType, RegDst, R(SrcL), R(SrcR));
end;

func Execute_FNES(SrcType: SourceType, RegDst: Selector, SrcL: Selector, SrcR: Selector)
begin
    CompareFloats(NE, SignalAnyNaN, SrcType, RegDst, R(SrcL), R(SrcR));
end;
