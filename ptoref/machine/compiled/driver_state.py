"""The globals through which Python works with the compiled machine. state.py has those of the ASL that Python runs."""

from typing import TYPE_CHECKING

from ptoref.asl.native.channel import address_of

if TYPE_CHECKING:
    from ptoref.asl.native.compiled_state import CompiledState

LARGE_ARRAYS = ("Slots", "Annotations", "SystemRegisters", "HiddenContexts")
"""These are nearly all of a PE's context. A switch does not copy them, but points compiled code at other copies."""


class _Frame:
    def __init__(self, state: "CompiledState") -> None:
        self.state, self.words = state, state.words
        self.first_words = {name: each.words.start for name, each in state.plan.variables.items()}


class _Word:
    """A global that fits in one word of the frame. A boolean is 0 or 1."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __get__(self, frame: _Frame, _: object = None) -> int:
        return frame.words[frame.first_words[self.name]]

    def __set__(self, frame: _Frame, value: int) -> None:
        frame.words[frame.first_words[self.name]] = value


class _Array:
    """An array, which lies in the frame or, if it is long, in a buffer of its own."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __get__(self, frame: _Frame, _: object = None) -> memoryview:
        if variable := frame.state.plan.variables.get(self.name):
            return frame.words[variable.words.start : variable.words.stop]
        return frame.state.buffers[self.name]

    def __set__(self, frame: _Frame, buffer: memoryview) -> None:
        """Gives a long array another buffer of the same size, such as memory that another process shares."""
        state = frame.state
        assert buffer.nbytes == state.buffers[self.name].nbytes
        (word,) = (word for word, (name, *_) in state.plan.buffers.items() if name == self.name)
        state.buffers[self.name], state.frame[word] = buffer, address_of(buffer)


class DriverState(_Frame):
    """The files that declare these say what they mean."""

    # Globals of the machine. They are valid here only while compiled code has the state.
    pc = _Word("PC")
    cycle = _Word("Cycle")
    own_pe = _Word("OwnPE")
    written = _Array("Written")

    # driver.asl
    task = _Word("Task")
    step_limit = _Word("StepLimit")
    steps_to_next_look = _Word("StepsToNextLook")
    interrupted = _Word("Interrupted")
    declined = _Word("Declined")
    window_bytes = _Word("WindowBytes")
    instruction_address = _Word("InstructionAddress")
    instruction_word = _Word("InstructionWord")
    is_fetching = _Word("IsFetching")
    visits = _Array("Visits")
    jumps = _Array("Jumps")
    region_entries = _Array("RegionEntries")

    # The effects of steps: effects.asl, block_effects.asl, and the start of commits.asl
    effect_slot = _Word("EffectSlot")
    reads_kept = _Word("ReadsKept")
    writes_kept = _Word("WritesKept")
    accesses_kept = _Word("AccessesKept")
    sources_kept = _Word("SourcesKept")
    tile_stores_kept = _Word("TileStoresKept")
    racing_lanes_kept = _Word("RacingLanesKept")
    first_sampled = _Word("FirstSampled")
    sampled_bytes = _Word("SampledBytes")
    spilt = _Word("Spilt")
    unusual = _Word("Unusual")
    step_output = _Word("StepOutput")
    tile_bytes_read = _Word("TileBytesRead")
    matched_at = _Word("MatchedAt")
    has_repeated = _Word("HasRepeated")
    effects = _Array("Effects")
    has_operation = _Array("HasOperation")
    pe_of_slot = _Array("PEOfSlot")
    matched_flags = _Array("MatchedFlags")
    tile_stores = _Array("TileStores")
    tile_store_data = _Array("TileStoreData")
    racing_lanes = _Array("RacingLanes")

    # Commit records: commits.asl, block_commits.asl, and the loops of effects.asl
    commit_at = _Word("CommitAt")
    commits_end = _Word("CommitsEnd")
    commits_are_full = _Word("CommitsAreFull")
    allowed_gaps = _Word("AllowedGaps")
    commits = _Array("Commits")
    commit_entries = _Array("CommitEntries")
    commit_data = _Array("CommitData")
    counts = _Array("Counts")

    # costs.asl
    stack_pointer = _Word("StackPointer")
    shows_tile_stores = _Word("ShowsTileStores")
    operations_seen = _Array("OperationsSeen")

    # switching.asl, which only four streams have
    context_span_count = _Word("ContextSpanCount")
    saved_pes = _Word("SavedPEs")
    relocated_frame = _Word("RelocatedFrame")
    context_spans = _Array("ContextSpans")
    relocated_frames = _Array("RelocatedFrames")


class RegionGlobals:
    """The globals that the code of a region knows by their place in the frame."""

    pc, next_pc, instruction = "PC", "NextPC", "InstructionAddress"
    steps, step_limit, interrupted = "Cycle", "StepLimit", "Interrupted"

    # These decide how an instruction runs, but seldom differ from one visit to the next.
    steady = (
        *("Block", "Header", "Observed", "Reserved", "ReservingPEs", "Ring", "DistinctGPRs"),
        *("LastMapped", "FirstDevice", "DeviceBytes"),
        *("QueueT.depth", "QueueU.depth", "Frame.unfinished", "Copy.unfinished"),
    )
    # These fields of the block depend on where a jump came from.
    block_addresses = ("Block.start", "Block.after_start", "Block.target")
