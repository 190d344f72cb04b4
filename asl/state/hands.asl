// Local tiles live in four hands, t, u, m and n, and are named by age: t#1 is the newest in t (erratum E3).
// Each hand is a ring of slots, so the 17th tile takes the place of the oldest (erratum E4).

type Hand of integer{0..3};

// 16 * hand + age - 1, as B.IOT encodes a source.
type TileName of integer{0..63};

var Slots: array [[4 * SlotsPerHand]] of Tile;

// How many tiles each hand has been given.
var Written: array [[4]] of integer;

// How many tiles all the hands have been given, modulo 256.
var TilesPublished: bits(8);

// The slot of the n-th tile that a hand was given, or will be.
pure func SlotOf(hand: Hand, n: integer) => integer{0..4 * SlotsPerHand - 1}
begin
    return (hand * SlotsPerHand + n MOD SlotsPerHand) as integer{0..4 * SlotsPerHand - 1};
end;

pure func SlotOfTile(tile: Tile) => integer{0..4 * SlotsPerHand - 1}
begin
    return ((tile.base DIVRM MaxLocalLanes) MOD (4 * SlotsPerHand)) as integer{0..4 * SlotsPerHand - 1};
end;

// A name that no tile has reached yet gives one that is not allocated.
func NamedTile(name: TileName) => Tile
begin
    let hand = (name DIVRM 16) as Hand;
    return Slots[[SlotOf(hand, Written[[hand]] - name MOD 16)]];
end;

pure func Spelling(name: TileName) => string
begin
    let hand = name DIVRM 16;
    let letter = if hand == 0 then "t" else if hand == 1 then "u" else if hand == 2 then "m" else "n";
    return letter ++ "#" ++ (name MOD 16 + 1);
end;

// Makes a destination the newest tile of its hand. A block publishes its destinations in order.
func Publish(tile: Tile, padding: Padding)
begin
    let slot: integer = SlotOfTile(tile);
    let hand = slot DIVRM SlotsPerHand;
    assert tile.base < OfferBase && slot == SlotOf(hand as Hand, Written[[hand]] + 1);  // the hand's next tile
    TilesPublished = TilesPublished + 1;
    var published = tile;
    published.padding = padding;
    Slots[[slot]] = published;
    Written[[hand]] = Written[[hand]] + 1;
    if Observed then
        NoteTile(published);
    end;
end;
