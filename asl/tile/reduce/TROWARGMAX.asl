// TROWARGMAX: dst[r, 0] = the column of the greatest element of row r; of equal elements, the first. A NaN loses to a
// number, and -0 ranks below +0.
//
//     B.IOT     src, ->dst (U32, one column)
//     B.DIM     the source's shape: LB0 valid columns, LB1 valid rows (else 1), LB2 physical columns (else LB0)
//     B.DATR    pad
//
// The source is FP32, FP16, BF16 or an integer of up to 32 bits.

func Result_TROWARGMAX(src: Tile) => TileResult
begin
    return ReductionResult(EachRow, U32, src);
end;

func Execute_TROWARGMAX()
begin
    ReduceToIndex(Op_Max, EachRow);
end;
