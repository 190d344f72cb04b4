"""Small changes to good code, one of which may make it fault."""

from ptoref.gen.code import Instruction, Label
from ptoref.gen.linker import Item
from ptoref.gen.piece import Piece


def spoil(piece: Piece, first: int = 0) -> None:
    """Changes an item of its code from `first` on."""
    dice = piece.dice
    piece.stop()
    places = [n for n, item in enumerate(piece.code) if n >= first and isinstance(item, Instruction)]
    place = places[-dice.size(len(places))]  # What is under test comes last.
    if dice.chance(0.3):
        place = dice.pick(places)
    pointers = [n for n in places if _makes_pointer(piece.code[n])]
    if pointers and dice.chance(0.5):
        place = dice.pick(pointers)
    victim = piece.code[place]
    assert isinstance(victim, Instruction)
    how = dice.below(8)
    if how == 0:
        del piece.code[place]
    elif how == 1:
        piece.code.insert(place, victim)
    elif victim.form.fields:
        field = dice.pick(victim.form.fields)
        name = next((key for key in victim.fields if field.name in key.split(",")), field.name)
        values, old = victim.form.field(name).values, victim.fields.get(name, 0)
        if isinstance(old, Label):
            victim.fields[name] = dice.pick(piece.options.addresses) | 1
        else:
            victim.fields[name] = dice.pick(values) if how % 2 else old ^ values.step << dice.below(2)


def _makes_pointer(item: Item) -> bool:
    return isinstance(item, Instruction) and isinstance(item.fields.get("uimm32"), Label)
