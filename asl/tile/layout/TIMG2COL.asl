// TIMG2COL: unrolls a feature map into the left operand of a convolution. That matrix has a row for each place
// [batch, depth, y, x] where the filter stops, and a column for each tap [group, filter y, filter x, channel in the
// group]. dst is its window that starts at [top, left]. Taps outside the image, or past its last channel, read the
// map's padding value.
//
//     B.IOT     src, ->dst
//     B.IOR     [top, left], in the low 16 bits of registers
//     B.DIM     LB0 valid columns, LB1 valid rows, LB2 physical columns of dst; each as the source's if absent
//
// The source needs a descriptor, which only the host can give it (erratum E5). Both tiles are row-major, with
// elements of one, two or four bytes.

func Execute_TIMG2COL()
begin
    let dst = NewMovedTile(NarrowByteTypes);
    let src = Source(0);
    RequireIndexable(src);
    RequireType(src, dst.dtype);
    RequireLayout(src, RowMajor);
    let about = AnnotationOf(src);
    if !about.is_feature_map && !HasStandingMap then
        BadTile(NameOf(src) ++ " has no feature map descriptor; " ++
                "give one with --feature-map or Machine.set_feature_map");
    end;
    let map = if about.is_feature_map then about.feature_map else StandingMap;
    RequireFeatureMapFits(map, src);
    let (top, left) = (OffsetOperand(0), OffsetOperand(1));
    RequireUnrolledWindow(map, dst, top, left);

    let has_padding = about.is_filled || src.padding != PadNull;
    let padding = if about.is_filled then about.fill else PadValue(src.padding, src.dtype);
    let place = Unroll(dst, src, map, top, left, has_padding, padding);
    if place >= 0 then
        BadTile(NameOf(src) ++ "[" ++ (place DIVRM src.columns) ++ ", " ++ (place MOD src.columns) ++
                "] is in the feature map, but is not defined");
    end;
    PutInMatrixUnit(dst);
    Publish(dst, PadNull);
end;

func RequireUnrolledWindow(map: FeatureMap, dst: Tile, top: Extent, left: Extent)
begin
    let rows = Stops(map.y) * Stops(map.x) * map.batches * map.depth;
    let taps: integer = map.y.filter * map.x.filter;
    let columns = taps * map.groups * map.group_channels;
    if top + dst.valid_rows > rows || left + dst.valid_columns > columns then
        BadTile("a window of " ++ dst.valid_rows ++ "x" ++ dst.valid_columns ++ " at [" ++ top ++ ", " ++ left ++
                "] does not fit in the unrolled map, which is " ++ rows ++ "x" ++ columns);
    end;
end;

// Where element [row, column] of the unrolled matrix is in the feature map, or -1 if it is padding.
pure func PlaceInMap(map: FeatureMap, row: integer, column: integer) => integer
begin
    let (stop_x, lines) = (row MOD Stops(map.x), row DIVRM Stops(map.x));
    let (stop_y, image) = (lines MOD Stops(map.y), lines DIVRM Stops(map.y));
    let (channel, taps) = (column MOD map.group_channels, column DIVRM map.group_channels);
    let (tap_x, tap_lines) = (taps MOD map.x.filter, taps DIVRM map.x.filter);
    let (tap_y, group) = (tap_lines MOD map.y.filter, tap_lines DIVRM map.y.filter);

    let (y, x) = (Coordinate(map.y, stop_y, tap_y), Coordinate(map.x, stop_x, tap_x));
    if y < 0 || y >= map.y.size || x < 0 || x >= map.x.size || group * map.group_channels + channel >= map.channels then
        return -1;
    end;
    return (((image * map.groups + group) * map.y.size + y) * map.x.size + x) * map.group_channels + channel;
end;

// The map may run into the source's own padding. Gives the first place that is read but not defined, or -1.
func Unroll(dst: Tile, src: Tile, map: FeatureMap, top: Extent, left: Extent, has_padding: boolean,
            padding: bits(64)) => integer
begin
    pragma loop 4 * dst.lanes;
    for row = 0 to dst.valid_rows - 1 do
        for column = 0 to dst.valid_columns - 1 do
            let place = PlaceInMap(map, top + row, left + column);
            let (r, c) = (place DIVRM src.columns, place MOD src.columns);
            let is_valid = r < src.valid_rows && c < src.valid_columns;
            if place < 0 then
                Element(dst, row, column) = Wrap(dst.dtype, map.padding);
            elsif is_valid && IsDefined(src, r, c) then
                Element(dst, row, column) = Element(src, r, c);
            elsif !is_valid && has_padding then
                Element(dst, row, column) = padding;
            else
                return place;
            end;
        end;
    end;
    return -1;
end;
