// TPARTADD: dst[r, c] = a[r, c] + b[r, c] where both are valid, and elsewhere the one that is. Integers wrap. Floats
// round to nearest even.
//
//     B.IOT     a, b, ->dst
//     B.DIM     LB0 valid columns, LB1 valid rows (else 1), LB2 physical columns (else a's)
//
// One source must have the valid region of the destination. The other may have a smaller one.

func Result_TPARTADD(a: Tile, b: Tile) => TileResult
begin
    return LikeLargerSource(a, b);
end;

func Execute_TPARTADD()
begin
    CombineWhereBothValid(Op_Add);
end;
