func Execute_TLOAD_NEGATED()
begin
    RequireOperands();
    let dst = NewTile(0, ResultType(), DefaultedShape());
    let rows = RowsOnPE(0, DenseStride(dst.columns, Block.dtype));
    NoteRows(dst, rows, FALSE);
    LoadRows(dst, rows);
    TransformLanes(Op_Negate, dst, dst);
    Publish(dst, PadNull);
end;

func Execute_TMATMUL_NEGATED()
begin
    RequireMatrixHeader();
    RequireLocalTiles(2, 1, Fault_TileLegality);
    let (m, n, k) = (OrElse(Header.lb0, 1), OrElse(Header.lb1, 1), OrElse(Header.lb2, 1));
    let a = CubeSource(0, Block.dtype, RowLayout(Source(0)), m, k);
    let b = CubeSource(1, ResultType(), CubeN8, k, n);
    let d = NewCubeTile(0, SumType(Unscaled, a.dtype, b.dtype), a.layout, m, n);
    WidenAndSum(d, NoTile, a, NoTile, b, NoTile, NoTile);
    TransformLanes(Op_Negate, d, d);
    Publish(d, PadNull);
end;
