// TCOLMIN: dst[0, c] = the least element of column c. A NaN loses to a number, and -0 ranks below +0.
//
//     B.IOT     src, ->dst (one row)
//     B.DIM     the source's shape: LB0 valid columns, LB1 valid rows (else 1), LB2 physical columns (else LB0)
//     B.DATR    pad

func Result_TCOLMIN(src: Tile) => TileResult
begin
    return ReductionResult(EachColumn, src.dtype, src);
end;

func Execute_TCOLMIN()
begin
    Reduce(Op_Min, EachColumn);
end;
