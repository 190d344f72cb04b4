// TMOV: copies a local tile to another of the same type and shape. With DTYPE_NONE, the type is the source's.

func Execute_TMOV()
begin
    if Header.shared == 1 then
        RequireRegisters(0, Fault_BundleControl);
    end;
    RequireOperands();
    let src = Source(0);
    let dst = NewTile(0, MovedType(src), InheritedShape(src));
    RequireDefined(src);
    RequireType(src, dst.dtype);
    RequireSameShape(dst, src);
    CopyLanes(dst, src);
    Publish(dst, src.padding);
end;

func InheritedType(src: Tile) => DataType
begin
    if !src.allocated then
        BadTile("the type is DTYPE_NONE, and the source has not been written, so there is no type to take");
    end;
    return src.dtype;
end;

func MovedType(src: Tile) => DataType
begin
    return if ResultType() == DTYPE_NONE then InheritedType(src) else ResultType();
end;
