// Operations without a source. They write bit patterns, in float types too.

func Execute_TEXPANDS()
begin
    let dst = NewResult();
    FillLanes(dst, ScalarOperand(dst.dtype));
    Publish(dst, PadNull);
end;

// It fills any number of rows, and its count runs on through the padding between them.
func Execute_TCI()
begin
    RequireOperands();
    let descending = FlagOperand(1, "descending");
    let dst = Destination(0, Block.dtype);
    var padded = InScratch(dst, 0);
    padded.valid_columns = dst.columns;
    padded.lanes = (dst.valid_rows * dst.columns) as integer{0..MaxLanes};
    CountLanes(padded, ScalarOperand(dst.dtype), descending);
    Crop(dst, padded, 0, 0);
    Publish(dst, PadNull);
end;

func Execute_TTRI()
begin
    RequireOperands();
    let (diagonal, upper) = (DiagonalOperand(), FlagOperand(1, "upper"));
    let dst = Destination(0, Block.dtype);
    DrawTriangle(dst, diagonal, upper, Zeros{64} + 1);
    Publish(dst, PadNull);
end;
