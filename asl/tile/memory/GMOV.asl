// GMOV: each PE of the mask copies the source tile of its peer. All four PEs must offer one.
//
//     B.IOR    [peer], 0 to 3 on every PE

func Result_GMOV(src: Tile) => TileResult
begin
    return TileResult { dtype = src.dtype, shape = ShapeOf(src), dimensions = Dimensions_None };
end;

func Execute_GMOV()
begin
    RequireLocalOperands(Fault_TileLegality);
    RequireAttributes();
    RequirePackedBindings();
    RequireNoDimensions();
    RequireTypeIn(Block.dtype, NOT WideTypes);
    let src = SourceBytes(0);
    RequireType(src, Block.dtype);
    RequireLayout(src, ResultLayout());
    if StreamCount == 1 && src.owners != AllPEs then
        BadTile(NameOf(src) ++ " is on the PEs " ++ MaskText(src.owners) ++ "; it must be on all four");
    elsif src.capacity != Operands.capacities[[0]] then
        BadTile(NameOf(src) ++ " has " ++ src.capacity ++ " bytes, but the destination " ++ Operands.capacities[[0]]);
    end;
    for pe = 0 to 3 do
        RequirePeer(pe, RegisterOperandOnPE(pe, 0, Zeros{64}));
    end;

    let dst = NewTile(0, ResultType(), Result_GMOV(src).shape);
    RequireType(dst, src.dtype);
    RequireSameShape(dst, src);
    CopyLanes(dst, PeerSource(src));
    Publish(dst, PeerSource(src).padding);
end;

// What GMOV copies. Under one stream every peer holds the same elements.
func PeerSource(own: Tile) => Tile
begin
    return if StreamCount == 1 then own else Offers[[UInt(RegisterOperand(0, Zeros{64})[1:0])]].source;
end;
