// TCOLSUM: dst[0, c] = the sum of column c, added to +0 from top to bottom. Integers wrap. Floats round to nearest
// even at every step.
//
//     B.IOT     src, ->dst (one row)
//     B.DIM     the source's shape: LB0 valid columns, LB1 valid rows (else 1), LB2 physical columns (else LB0)
//     B.DATR    pad

func Result_TCOLSUM(src: Tile) => TileResult
begin
    return ReductionResult(EachColumn, src.dtype, src);
end;

func Execute_TCOLSUM()
begin
    Reduce(Op_Add, EachColumn);
end;
