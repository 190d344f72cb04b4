// What TSEL and TSELS share. Source 0 is the predicate.

func Select(chosen: Tile, other: Tile)
begin
    let predicate = Source(0);
    RequirePredicate(predicate);
    RequireSameShape(predicate, chosen);

    let dst = NewTileLike(chosen);
    SelectLanes(dst, predicate, chosen, other);
    Publish(dst, StatedPadding());
end;

func SelectLanes(dst: Tile, predicate: Tile, chosen: Tile, other: Tile)
begin
    pragma loop dst.lanes;
    for lane = 0 to dst.lanes - 1 do
        Lane(dst, lane) = if IsZero(Lane(predicate, lane)) then Lane(other, lane) else Lane(chosen, lane);
    end;
end;
