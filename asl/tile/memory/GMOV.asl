// GMOV: copies a tile from a peer PE. One stream drives all four, so every peer holds the same elements.
//
//     B.IOR    [peer], 0 to 3 on every PE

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
    if src.owners != AllPEs then
        BadTile(NameOf(src) ++ " is on the PEs " ++ MaskText(src.owners) ++ "; it must be on all four");
    elsif src.capacity != Operands.capacities[[0]] then
        BadTile(NameOf(src) ++ " has " ++ src.capacity ++ " bytes, but the destination " ++ Operands.capacities[[0]]);
    end;
    for pe = 0 to 3 do
        let peer = UInt(RegisterOperandOnPE(pe, 0, Zeros{64}));
        if peer > 3 then
            BadTile("the peer of PE " ++ pe ++ " is " ++ peer ++ "; it must be 0 to 3");
        end;
    end;

    let dst = NewTile(0, ResultType(), ShapeOf(src));
    RequireType(dst, src.dtype);
    RequireSameShape(dst, src);
    CopyLanes(dst, src);
    Publish(dst, src.padding);
end;
