// TCOLPROD: dst[0, c] = the product of column c, multiplied into 1 from top to bottom. Integers wrap. Floats round to
// nearest even at every step.
//
//     B.IOT     src, ->dst (one row)
//     B.DIM     the source's shape: LB0 valid columns, LB1 valid rows (else 1), LB2 physical columns (else LB0)
//     B.DATR    pad

func Result_TCOLPROD(src: Tile) => TileResult
begin
    return ReductionResult(EachColumn, src.dtype, src);
end;

func Execute_TCOLPROD()
begin
    Reduce(Op_Mul, EachColumn);
end;
