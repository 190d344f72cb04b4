// What a trace needs to hear of. While Observed is set, the host takes these calls. They change no state.

var Observed: boolean;

func NoteRegisterRead(selector: integer, value: Word)
begin
    pass;
end;

func NoteRegisterWrite(selector: integer, value: Word)
begin
    pass;
end;

// Accesses by scalar instructions and commands. Tile operations report tiles instead.
func NoteAccess(address: Word, size: AccessSize, value: Word, is_store: boolean)
begin
    pass;
end;

// A tile operation is about to run, on the local sources that follow.
func NoteOperation(name: string)
begin
    pass;
end;

func NoteSource(tile: Tile)
begin
    pass;
end;

// It has written this tile.
func NoteTile(tile: Tile)
begin
    pass;
end;
