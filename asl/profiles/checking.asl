// The checker calls these functions between instructions, when the RTL's arithmetic differs from the reference's.
// If the RTL's value lies within an error bound, the reference adopts it in place of the result that it just wrote.

func AdoptResultLane(lane: integer, value: bits(64))
begin
    AdoptLane(0, 1, lane, value);
end;

// Replaces one lane of destination n of the latest tile operation.
func AdoptLane(n: integer, destinations: integer, lane: integer, value: bits(64))
begin
    Lane(LatestResult(n, destinations), lane) = value;
end;

// Destination n of the latest tile operation. Each later destination in the same hand has made it one step older.
func LatestResult(n: integer, destinations: integer) => Tile
begin
    var age: integer = 0;
    for later = n + 1 to destinations - 1 do
        if Operands.hands[[later]] == Operands.hands[[n]] then
            age = age + 1;
        end;
    end;
    return NamedTile((16 * Operands.hands[[n]] + age) as TileName);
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

// Withdraws the results that the open block's operation has published, runs the operation again, and returns its
// destination n.
func RepeatTileOperation(n: integer) => Tile
begin
    for each = 0 to Header.destinations - 1 do
        let hand = Operands.hands[[each]];
        Written[[hand]] = Written[[hand]] - 1;
    end;
    PerformTileOperation();
    return LatestResult(n, Header.destinations);
end;
