// What TCI and TTRI share.

constant IndexPatternTypes: TypeSet = Only(S32) OR Only(S16) OR Only(U32) OR Only(U16);

func NewPatternTile(shape: Shape, types: TypeSet) => Tile
begin
    RequireColumnsFit(shape);
    let dst = NewTile(0, ResultType(), shape);
    RequireTypeIn(dst.dtype, types);
    return dst;
end;
