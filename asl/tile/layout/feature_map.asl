// How TIMG2COL reads its source. No instruction can say this, so the host does (erratum E5).

type Size of integer{1..65535};

// A convolution along one spatial axis.
type Sweep of record { size: Size, filter: Size, stride: Size, dilation: Size, pad_before: Extent, pad_after: Extent };

// The tile's storage, read in row-major order, is an array [batch, depth, group, y, x, channel in the group].
// That is NDC1HWC0, or NC1HWC0 when the depth is 1.
type FeatureMap of record {
    batches: Size,
    depth: Size,
    groups: Size,
    group_channels: Size,
    channels: Size,  // those beyond this many only fill up the last groups
    y: Sweep,
    x: Sweep,
    padding: bits(64)
};

// How many places the filter stops at.
pure func Stops(sweep: Sweep) => integer
begin
    let reach: integer = sweep.dilation * (sweep.filter - 1);
    return Max(Groups((sweep.pad_before + sweep.size + sweep.pad_after) - reach, sweep.stride), 0);
end;

// The coordinate under one tap of the filter at one stop. It may be outside the image.
pure func Coordinate(sweep: Sweep, stop: integer, tap: integer) => integer
begin
    return (stop * sweep.stride + tap * sweep.dilation) - sweep.pad_before;
end;

// The host calls this. It also puts the tile in the matrix unit, where TIMG2COL expects it.
func SetFeatureMap(tile: Tile, batches: Size, depth: Size, groups: Size, group_channels: Size, channels: Size,
                   y: Sweep, x: Sweep, padding: bits(64))
begin
    var annotation = AnnotationOf(tile);
    annotation.in_matrix_unit = TRUE;
    annotation.is_feature_map = TRUE;
    annotation.feature_map = NewFeatureMap(batches, depth, groups, group_channels, channels, y, x, padding);
    Annotate(tile, annotation);
end;

// The host may also give one for every source that has none of its own.
var HasStandingMap: boolean;
var StandingMap: FeatureMap;

func NewFeatureMap(batches: Size, depth: Size, groups: Size, group_channels: Size, channels: Size, y: Sweep, x: Sweep,
                   padding: bits(64)) => FeatureMap
begin
    return FeatureMap {
        batches = batches, depth = depth, groups = groups, group_channels = group_channels, channels = channels,
        y = y, x = x, padding = padding
    };
end;

func NewSweep(size: Size, filter: Size, stride: Size, dilation: Size, pad_before: Extent, pad_after: Extent) => Sweep
begin
    return Sweep {
        size = size, filter = filter, stride = stride, dilation = dilation, pad_before = pad_before,
        pad_after = pad_after
    };
end;

func RequireFeatureMapFits(map: FeatureMap, src: Tile)
begin
    let room: integer = map.groups * map.group_channels;
    if map.channels > room then
        BadTile("the feature map has " ++ map.channels ++ " channels, but its groups hold " ++ room);
    end;
    let images: integer = map.batches * map.depth;
    let elements = images * room * map.y.size * map.x.size;
    if elements > src.rows * src.columns then
        BadTile("the feature map has " ++ elements ++ " elements, but " ++ NameOf(src) ++ " is " ++ Description(src));
    end;
end;
