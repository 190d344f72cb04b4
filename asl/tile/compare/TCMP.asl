// TCMP: dst[r, c] is whether a[r, c] compares with b[r, c] as cmode says. The destination is a predicate. The two
// zeros are equal, and with a NaN only NE holds.
//
//     B.IOT     a, b, ->dst
//     B.DIM     LB0 valid columns, LB1 valid rows (else 1), LB2 physical columns (else LB0)
//     B.DATR    cmode: EQ, NE, LT, GT, LE or GE for 0 to 5; pad

func Execute_TCMP()
begin
    let shape = CheckedHeader(ArithmeticTypes);
    RequireNoRegisters();
    let (a, b) = (CheckedSource(0, shape), CheckedSource(1, shape));
    RequireSameShape(a, b);

    let dst = NewPredicate(a);
    CompareLanes(dst, a, b, StatedComparison());
    Publish(dst, StatedPadding());
end;

func CompareLanes(dst: Tile, a: Tile, b: Tile, comparison: Comparison)
begin
    pragma loop dst.lanes;
    for lane = 0 to dst.lanes - 1 do
        let holds = Compare(a.dtype, comparison, Lane(a, lane), Lane(b, lane));
        Lane(dst, lane) = if holds then Zeros{64} + 1 else Zeros{64};
    end;
end;
