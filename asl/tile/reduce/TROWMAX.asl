// TROWMAX: dst[r, 0] = the greatest element of row r. A NaN loses to a number, and -0 ranks below +0.
//
//     B.IOT     src, ->dst (one column)
//     B.DIM     the source's shape: LB0 valid columns, LB1 valid rows (else 1), LB2 physical columns (else LB0)
//     B.DATR    pad

func Result_TROWMAX(src: Tile) => TileResult
begin
    return ReductionResult(EachRow, src.dtype, src);
end;

func Execute_TROWMAX()
begin
    Reduce(Op_Max, EachRow);
end;
