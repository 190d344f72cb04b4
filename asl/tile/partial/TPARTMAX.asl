// TPARTMAX: dst[r, c] = the greater of a[r, c] and b[r, c] where both are valid, and elsewhere the one that is. A NaN
// loses to a number, and -0 ranks below +0.
//
//     B.IOT     a, b, ->dst
//     B.DIM     LB0 valid columns, LB1 valid rows (else 1), LB2 physical columns (else a's)
//
// One source must have the valid region of the destination. The other may have a smaller one.

func Result_TPARTMAX(a: Tile, b: Tile) => TileResult
begin
    return LikeLargerSource(a, b);
end;

func Execute_TPARTMAX()
begin
    CombineWhereBothValid(Op_Max);
end;
