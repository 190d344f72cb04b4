// TROWPROD: dst[r, 0] = the product of row r, multiplied into 1 from left to right. Integers wrap. Floats round to
// nearest even at every step.
//
//     B.IOT     src, ->dst (one column)
//     B.DIM     the source's shape: LB0 valid columns, LB1 valid rows (else 1), LB2 physical columns (else LB0)
//     B.DATR    pad

func Result_TROWPROD(src: Tile) => TileResult
begin
    return ReductionResult(EachRow, src.dtype, src);
end;

func Execute_TROWPROD()
begin
    Reduce(Op_Mul, EachRow);
end;
