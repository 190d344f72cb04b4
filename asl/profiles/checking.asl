// What the checker calls, between instructions, when the RTL's arithmetic is not the reference's.

// Where an error bound admits the RTL's value, it takes the place of the result that was just written.

func AdoptResultLane(lane: integer, value: bits(64))
begin
    Lane(NamedTile((16 * Operands.hands[[0]]) as TileName), lane) = value;
end;

func AdoptScalarResult(selector: Selector, value: Word)
begin
    if selector == PushT then
        QueueT.values[[0]] = value;
    elsif selector == PushU then
        QueueU.values[[0]] = value;
    elsif selector > 0 && selector < 24 then
        GPR[[selector]] = value;
    end;
end;

// Runs the open block's operation once more, though its results have been published. Gives destination n.
func RepeatTileOperation(n: integer) => Tile
begin
    var age: integer = 0;
    for each = 0 to Header.destinations - 1 do
        let hand = Operands.hands[[each]];
        Written[[hand]] = Written[[hand]] - 1;
        if each > n && hand == Operands.hands[[n]] then
            age = age + 1;
        end;
    end;
    PerformTileOperation();
    return NamedTile((16 * Operands.hands[[n]] + age) as TileName);
end;
