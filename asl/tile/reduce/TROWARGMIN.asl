// TROWARGMIN: dst[r, 0] = the column of the least element of row r; of equal elements, the first. A NaN loses to a
// number, and -0 ranks below +0.
//
//     B.IOT     src, ->dst (U32, one column)
//     B.DIM     the source's shape: LB0 valid columns, LB1 valid rows (else 1), LB2 physical columns (else LB0)
//     B.DATR    pad
//
// The source is FP32, FP16, BF16 or an integer of up to 32 bits.

func Result_TROWARGMIN(src: Tile) => TileResult
begin
    return ReductionResult(EachRow, U32, src);
end;

func Execute_TROWARGMIN()
begin
    ReduceToIndex(Op_Min, EachRow);
end;
