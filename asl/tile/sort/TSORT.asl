// TSORT: sorts each row in groups of sort_width columns, of which the last may be shorter. The sort is stable.
// The first destination gets the values. The second, in U32, gets the place that each had in its group.
//
//     LB0      sort_width, 1 to 64; 32 if it is 0 or absent
//     B.IOR    [descending]

func Execute_TSORT()
begin
    RequireOperands();
    let descending = FlagOperand(0, "descending");
    if Header.lb1 != Absent || Header.lb2 != Absent then
        BadTile("it takes its shape from its source, so LB1 and LB2 must not be set");
    end;
    let sort_width = OrElse(Header.lb0, 32);
    if sort_width > 64 then
        BadTile("sort_width is " ++ sort_width ++ "; it must be 1 to 64");
    end;
    let src = Source(0);
    RequireTypeIn(Block.dtype, SortTypes);
    RequireSource(src, Block.dtype);

    let values = NewTile(0, src.dtype, ShapeOf(src));
    let indices = NewTile(1, U32, ShapeOf(src));
    RequireSameShape(values, src);
    RequireSameShape(indices, src);
    SortGroups(values, indices, src, sort_width as integer{1..64}, descending);
    Publish(values, PadNull);
    Publish(indices, PadNull);
end;

// An element's new place is the number of elements in its group that come before it.
func SortGroups(values: Tile, indices: Tile, src: Tile, sort_width: integer{1..64}, descending: boolean)
begin
    pragma loop src.lanes * (1 + sort_width DIVRM 8);
    var keys: array [[64]] of integer{0..2 ^ 39};
    var places: array [[64]] of integer{0..63};
    for row = 0 to src.valid_rows - 1 do
        for group = 0 to Groups(src.valid_columns, sort_width) - 1 do
            let first = group * sort_width;
            let size = Min(sort_width, src.valid_columns - first) as integer{1..64};

            // Give each element a key, in which its old place breaks ties. The greatest key fills up a short group.
            for n = 0 to size - 1 do
                keys[[n]] = SortKey(src.dtype, Element(src, row, first + n), descending) * 64 + UInt(n[5:0]);
            end;
            for n = size to sort_width - 1 do
                keys[[n]] = 2 ^ 39;
            end;

            // Count the keys that are less than each.
            for n = 0 to size - 1 do
                var place: integer = 0;
                for other = 0 to sort_width - 1 do
                    if keys[[other]] < keys[[n]] then
                        place = place + 1;
                    end;
                end;
                places[[n]] = place as integer{0..63};
            end;

            // Move each element to its new place.
            for n = 0 to size - 1 do
                Element(values, row, first + places[[n]]) = Element(src, row, first + n);
                Element(indices, row, first + places[[n]]) = n[63:0];
            end;
        end;
    end;
end;
