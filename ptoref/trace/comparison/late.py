"""Gathers the tiles and stores that come apart from their block's commit, in pieces and in any order.

A block that is whole goes to the comparison that it would have had in its commit.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from operator import or_

from ptoref.errors import InputError
from ptoref.files import MIB
from ptoref.machine.records import Span
from ptoref.trace.commit import Commit, LateRecord, SeenTile, TilePart
from ptoref.trace.comparison.instruction import Instruction
from ptoref.trace.comparison.reference import Moment, Reference
from ptoref.trace.comparison.tally import Tally
from ptoref.trace.comparison.tiles import data_type
from ptoref.trace.report import Differs, counted, same
from ptoref.trace.report.wording import flags_text
from ptoref.trace.waivers import Kinds

MOST_OWED = 1024  # blocks
MOST_EARLY = 256 * MIB  # of pieces that wait for their commit
_PIECE_OVERHEAD = 256  # bytes, so that tiny pieces count too


class OwedBlock:
    def __init__(self, instruction: Instruction, moment: Moment, tally: Tally) -> None:
        assert instruction.block_tag is not None
        self.tag, self.moment = instruction.block_tag, moment
        self.pe, self.flags = instruction.step.pe, instruction.flags_owed
        self._step, self._effects, self._tally = instruction.step, instruction.block, tally
        self._flags_shown = 0
        self._sizes = [] if self._effects.has_tiles else [len(tile.to_bytes()) for tile in self._step.tiles]
        self._parts: list[list[TilePart]] = [[] for _ in self._sizes]
        self._stores: list[Span] = []
        self._tile_bytes_left = sum(self._sizes)
        self._store_bytes_left = 0 if self._effects.has_stores else sum(len(each.data) for each in self._step.stores)
        # Lanes that share an address may each show their store, or only the one that stays.
        lane_bytes = {span.address: len(span.data) for span in self._step.stores} if self._step.lanes else None
        self._optional_store_bytes = self._store_bytes_left - sum(lane_bytes.values()) if lane_bytes else 0

    @property
    def is_whole(self) -> bool:
        return self._tile_bytes_left <= 0 and self._store_bytes_left <= 0

    @property
    def debt(self) -> tuple[str, str] | None:
        """A field, and what the trace still owes in it. A waiver covers a kind of effect only if none has come."""
        if self._tile_bytes_left > 0 and (any(self._parts) or not self._is_waived(("tiles",))):
            return "tiles", f"{counted(self._tile_bytes_left, 'byte')} of its tiles"
        left = self._store_bytes_left - self._optional_store_bytes
        if left > 0 and not self._is_waived(("races",) if self._stores else self._effects.store_kinds):
            return "stores", f"{counted(left, 'byte')} of its stores"
        return None

    def add(self, piece: LateRecord) -> None:
        for part in piece.parts:
            if part.number >= len(self._sizes):
                detail = f"the block owes {counted(len(self._sizes), 'tile')}, and the first has the index 0"
                raise Differs("tiles.index", f"below {len(self._sizes)}", part.number, detail)
            self._effects.compare_shape(part.number, part.tile)
            size, end = self._sizes[part.number], part.offset + len(part.tile.data)
            same(f"tiles[{part.number}].data", size, max(size, end), "this is its length in bytes")
            self._parts[part.number].append(part)
            self._tile_bytes_left -= len(part.tile.data)
        self._stores += piece.stores
        self._store_bytes_left -= sum(len(span.data) for span in piece.stores)
        self._flags_shown |= piece.flags
        if extra := piece.flags & ~self._step.flags:
            raise Differs("flags", self._step.flags, piece.flags, f"the block does not raise {flags_text(extra)}")

    def compare(self, when: str) -> None:
        """Compares the block, since no more of its results will come. `when` says why, for the report."""
        if debt := self.debt:
            detail = f"{when}, the block with the tag {self.tag} still owes {debt[1]}"
            raise Differs(debt[0], "present", "missing", detail)
        tiles = list(map(_joined, range(len(self._parts)), self._parts)) if any(self._parts) else []
        self._effects.take(Commit(None, self._step.pc, tiles=tiles, stores=self._stores))
        self._effects.finish()
        if unshown := self.flags & ~self._flags_shown:
            self._tally.lacks(("flags",), "flags", f"{flags_text(unshown)}, in the block's commit or in a piece of it")

    def _is_waived(self, kinds: Kinds) -> bool:
        return self._tally.waivers.covering(kinds) is not None


class _EarlyPieces(deque[LateRecord]):
    """The pieces with one tag that have come before their commit."""

    first_tile_bytes = 0


class LateResults:
    """The blocks whose results are still to come. A tag may be used again once its block is whole."""

    def __init__(self, reference: Reference) -> None:
        self._reference = reference
        self._owed: dict[int, OwedBlock] = {}  # oldest first
        self._early: dict[int, _EarlyPieces] = {}
        self._early_bytes = 0
        self.flags = [0] * reference.machine.pes  # that those blocks have raised, and that commits need not show yet

    @property
    def is_owed(self) -> bool:
        return any(block.debt for block in self._owed.values())

    def expect(self, block: OwedBlock) -> None:
        """The block has just committed."""
        if earlier := self._owed.get(block.tag):
            self._close(earlier, "when its tag is used again")
        if len(self._owed) == MOST_OWED:
            self._close(next(iter(self._owed.values())), f"with {MOST_OWED:,} later blocks in flight")
        self._owed[block.tag] = block
        self.flags[block.pe] |= block.flags
        if block.is_whole:
            self._close(block)
        while block.tag in self._owed and block.tag in self._early:
            self.take(self._next_early(block.tag))

    def take(self, piece: LateRecord) -> None:
        if not (block := self._owed.get(piece.block_tag)):
            self._hold(piece)
            return
        self._reference.line = piece.line
        with self._reporting(block):
            block.add(piece)
        if block.is_whole:
            self._close(block)

    def first_tile(self, tag: int) -> SeenTile | None:
        """The first tile of the next block that will commit with this tag, if all of that tile has come."""
        if not (early := self._early.get(tag)) or not early.first_tile_bytes:
            return None
        parts = (part for piece in early for part in piece.parts if part.number == 0)
        taken = [next(parts)]
        whole = taken[0].tile
        dtype = data_type(whole, self._reference.machine.isa)
        size = whole.rows * -(-whole.columns * dtype.bits // dtype.lanes // 8) if dtype else 0
        if early.first_tile_bytes < size:
            return None
        while (size := size - len(taken[-1].tile.data)) > 0:
            taken.append(next(parts))
        return whole._replace(data=b"".join(part.tile.data for part in sorted(taken, key=lambda part: part.offset)))

    def finish(self) -> None:
        for block in list(self._owed.values()):
            self._close(block, "at the end")
        if self._early:
            self._reference.line = (piece := next(iter(self._early.values()))[0]).line
            differs = Differs("block_tag", "that of a block that owes something", piece.block_tag)
            message = f"a late record has the tag {piece.block_tag}, but no block with that tag owes anything"
            self._reference.fail("mismatch", message, self._reference.difference(differs, Moment(0, ())))

    def _close(self, block: OwedBlock, when: str = "") -> None:
        del self._owed[block.tag]
        if block.flags:
            others = (other.flags for other in self._owed.values() if other.pe == block.pe)
            self.flags[block.pe] = reduce(or_, others, 0)
        with self._reporting(block):
            block.compare(when)
        self._reference.note_gap(block.moment)

    @contextmanager
    def _reporting(self, block: OwedBlock) -> Iterator[None]:
        try:
            yield
        except Differs as differs:
            self._reference.differ_or_go_on(differs, block.moment)

    def _hold(self, piece: LateRecord) -> None:
        early = self._early.setdefault(piece.block_tag, _EarlyPieces())
        early.append(piece)
        self._weigh(early, piece, 1)
        if self._early_bytes > MOST_EARLY:
            where = f"{self._reference.name}:{piece.line}"
            raise InputError(f"{where}: the late records that wait for a commit pass {MOST_EARLY // MIB} MiB")

    def _next_early(self, tag: int) -> LateRecord:
        early = self._early[tag]
        self._weigh(early, piece := early.popleft(), -1)
        if not early:
            del self._early[tag]
        return piece

    def _weigh(self, early: _EarlyPieces, piece: LateRecord, sign: int) -> None:
        early.first_tile_bytes += sign * sum(len(part.tile.data) for part in piece.parts if part.number == 0)
        data = [*(part.tile.data for part in piece.parts), *(span.data for span in piece.stores)]
        self._early_bytes += sign * (_PIECE_OVERHEAD + sum(map(len, data)))


def _joined(number: int, parts: Sequence[TilePart]) -> SeenTile:
    """Joins the parts of a tile, in which each byte must come exactly once."""
    data, unknown = bytearray(), list[int]()
    for _, offset, tile in sorted(parts, key=lambda part: part.offset):
        if tile.data and offset != len(data):
            detail = f"byte {min(offset, len(data)):,} comes {'twice' if offset < len(data) else 'in no piece'}"
            raise Differs(f"tiles[{number}].offset", len(data), offset, detail)
        unknown += (2 * offset + digit for digit in tile.unknown)
        data += tile.data
    if not parts:
        raise Differs(f"tiles[{number}]", "present", "missing", "another tile has come twice")
    return parts[0].tile._replace(data=bytes(data), unknown=tuple(unknown))
