"""The state of the ASL, and what Python may call in it, with types."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, Generic, NoReturn, ParamSpec, Protocol, TypeVar

from ptoref.asl import Instance
from ptoref.machine.descriptors import Arrival, Block, Header, Operands, Operation, ResultQueue, TileDescriptor

_T = TypeVar("_T")
_P = ParamSpec("_P")

CELL_BANKS = ("Cells8", "Cells16", "Cells32", "Cells64")

STEP_VARIABLES = ("PC", "Observed", "Flags")
"""`Processor` reads these straight from the namespace at each step, since the descriptors below are too slow."""

_OTHERS_OF_THE_CORE = (
    *("Cycle", "TilesPublished", "SmallMemory"),
    *("Reserved", "ReservedAddress", "ReservingPEs", "ReservedAddresses"),
    *("Arrivals", "OffersAgree", "Dissents"),
    *("Queues", "QueuesMade", "QueueEntries"),
)


class Model(Protocol):
    """Our ASL, or a view of the official one."""

    def __getitem__(self, name: str) -> Any: ...
    def __setitem__(self, name: str, value: Any) -> None: ...
    def snapshot(self, name: str) -> Any: ...
    def function(self, name: str) -> Callable[..., Any]: ...


class _Part:
    def __init__(self, model: Model) -> None:
        self.model = model


class Global(Generic[_T]):
    """A record or an array is not copied: it is valid until the ASL next runs."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __get__(self, part: _Part, _: object = None) -> _T:
        return part.model[self.name]  # type: ignore[no-any-return]

    def __set__(self, part: _Part, value: _T) -> None:
        part.model[self.name] = value


class Copy(Global[_T]):
    """A global that is copied when it is read, so the value stays as it is."""

    def __get__(self, part: _Part, _: object = None) -> _T:
        return part.model.snapshot(self.name)  # type: ignore[no-any-return]


class Function(Generic[_P, _T]):
    def __init__(self, name: str) -> None:
        self.name = name

    def __get__(self, part: _Part, _: object = None) -> Callable[_P, _T]:
        return part.model.function(self.name)


class Pe(_Part):
    """What each PE has of its own. While the four follow one stream, they share one copy."""

    pc = Global[int]("PC")
    cycle = Global[int]("Cycle")  # It counts the steps of all streams, and so is the core's as well.
    own_pe = Global[int]("OwnPE")
    gpr = Global[Sequence[int]]("GPR")
    flags = Global[int]("Flags")
    ring = Global[int]("Ring")
    return_address = Global[int]("ReturnAddress")
    queue_t = Global[ResultQueue]("QueueT")
    queue_u = Global[ResultQueue]("QueueU")

    block = Global[Block]("Block")
    header = Global[Header]("Header")
    copy_of_block = Copy[Block]("Block")
    copy_of_header = Copy[Header]("Header")
    operands = Global[Operands]("Operands")
    operation = Global[Operation]("Operation")
    running_operation = Global[str]("RunningOperation")
    slots = Global[Sequence[TileDescriptor]]("Slots")
    tiles_published = Global[int]("TilesPublished")
    written = Global[Sequence[int]]("Written")

    raised_interrupts = Global[Sequence[int]]("RaisedInterrupts")
    waiting_interrupts = Global[Sequence[int]]("WaitingInterrupts")
    steps_served = Global[int]("StepsServed")


class Core(_Part):
    """What the PEs have in common."""

    last_mapped = Global[int]("LastMapped")
    first_device = Global[int]("FirstDevice")
    device_bytes = Global[int]("DeviceBytes")
    tlb_words = Global[memoryview]("TlbWords")

    shared_tiles = Global[Sequence[TileDescriptor]]("SharedTiles")
    published = Global[Sequence[bool]]("Published")
    shared_lanes_used = Global[int]("SharedLanesUsed")

    has_standing_map = Global[bool]("HasStandingMap")
    standing_map = Global[Any]("StandingMap")

    waiting_pes = Global[int]("WaitingPEs")
    only_arriving = Global[bool]("OnlyArriving")
    arrived_pes = Global[int]("ArrivedPEs")
    leaving_pes = Global[int]("LeavingPEs")
    offers = Global[Sequence[Arrival]]("Offers")

    host_awaits_interrupt = Global[bool]("HostAwaitsInterrupt")
    observed = Global[bool]("Observed")
    sampling = Global[bool]("Sampling")

    def cells_of(self, tile: TileDescriptor) -> memoryview:
        bank: memoryview = self.model[f"Cells{tile.cell_bits}"]
        return bank[tile.base : tile.base + tile.lanes]


class Constants(_Part):
    absent = Global[int]("Absent")
    core_capacity = Global[int]("CoreCapacity")
    dtype_none = Global[int]("DTYPE_NONE")
    fp19_bits = Global[int]("FP19Bits")
    in_register = Global[int]("InRegister")
    matrix_block = Global[int]("MatrixBlock")
    mx_scaled = Global[int]("MXScaled")
    offset_low_bit = Global[int]("OffsetLowBit")
    per_column = Global[int]("PerColumn")
    scale_block = Global[int]("ScaleBlock")
    scale_low_bit = Global[int]("ScaleLowBit")
    shift_bits = Global[int]("ShiftBits")
    shift_low_bit = Global[int]("ShiftLowBit")
    tlb_entry_words = Global[int]("TlbEntryWords")


class Calls(_Part):
    """Functions of the ASL. None of them checks its arguments."""

    read_gpr = Function[[int], int]("ReadGPR")
    set_gpr = Function[[int, int], None]("SetGPR")
    register_on_pe = Function[[int, int], int]("RegisterOnPE")
    set_gpr_on_pe = Function[[int, int, int], None]("SetGPROnPE")
    absent_members = Function[[int], int]("AbsentMembers")
    awaited_pes = Function[[], int]("AwaitedPEs")
    block_is_meeting = Function[[], bool]("BlockIsMeeting")
    holders_of = Function[[TileDescriptor], int]("HoldersOf")
    read_system_register = Function[[int, str], int]("ReadSystemRegister")
    tlb_entry_of = Function[[int], int]("TlbEntryOf")
    set_reservation_aside = Function[[], None]("SetReservationAside")
    notice_agent_write = Function[[int, int], None]("NoticeAgentWrite")

    begin_step = Function[[int], None]("BeginStep")
    retire = Function[[], None]("Retire")
    refuse_fetch = Function[[int], NoReturn]("RefuseFetch")
    illegal_instruction = Function[[str], NoReturn]("IllegalInstruction")
    abandon_block = Function[[], None]("AbandonBlock")
    pending_operation = Function[[], str]("PendingOperation")

    trap_number = Function[[int], int]("TrapNumber")
    handler_address = Function[[int, int, int], int]("HandlerAddress")
    take_trap = Function[[int, int, int], None]("TakeTrap")

    require_interrupts = Function[[], None]("RequireInterrupts")
    interrupt_ring = Function[[], int]("InterruptRing")
    timer_interrupt = Function[[int], int]("TimerInterrupt")
    timer_deadline = Function[[int], int]("TimerDeadline")
    timer_due = Function[[], int]("TimerDue")
    due_interrupt = Function[[bool], tuple[bool, int, int]]("DueInterrupt")
    interrupt_refusal = Function[[int], str]("InterruptRefusal")
    raise_interrupt = Function[[int, int], None]("RaiseInterrupt")
    take_interrupt = Function[[int, int], None]("TakeInterrupt")
    handlers_at_work = Function[[], int]("HandlersAtWork")

    type_name = Function[[int], str]("TypeName")
    layout_name = Function[[int], str]("LayoutName")
    element_bits = Function[[int], int]("ElementBits")
    float_type = Function[[int], int]("FloatType")
    requested_rounding = Function[[int], Any]("RequestedRounding")
    cube_cell = Function[[int, int], tuple[int, int]]("CubeCell")
    quantization_mode = Function[[int, int], tuple[int, int, int]]("QuantizationMode")
    is_shift_mode = Function[[int], bool]("IsShiftMode")
    slope_place = Function[[int], int]("SlopePlace")
    offset_bits = Function[[int], int]("OffsetBits")
    group_columns = Function[[int], int]("GroupColumns")

    named_tile = Function[[int], TileDescriptor]("NamedTile")
    footprint = Function[[TileDescriptor], int]("Footprint")
    is_defined = Function[[TileDescriptor, int, int], bool]("IsDefined")
    is_wholly_defined = Function[[TileDescriptor], bool]("IsWhollyDefined")
    new_sweep = Function[..., Any]("NewSweep")
    stops = Function[[Any], int]("Stops")
    new_feature_map = Function[..., Any]("NewFeatureMap")
    set_feature_map = Function[..., None]("SetFeatureMap")

    swap_matches = Function[[int, int], bool]("SwapMatches")
    adopt_scalar_result = Function[[int, int], None]("AdoptScalarResult")
    adopt_result_lane = Function[[int, int], None]("AdoptResultLane")
    adopt_lane = Function[[int, int, int, int], None]("AdoptLane")
    latest_result = Function[[int, int], TileDescriptor]("LatestResult")
    repeat_tile_operation = Function[[int], TileDescriptor]("RepeatTileOperation")
    choice_for_all = Function[[int], Any]("ChoiceForAll")
    choice_for_one = Function[[Any, int, int], Any]("ChoiceForOne")


class Parts:
    """Gives a model its typed parts."""

    @cached_property
    def pe(self: Any) -> Pe:
        return Pe(self)

    @cached_property
    def core(self: Any) -> Core:
        return Core(self)

    @cached_property
    def constants(self: Any) -> Constants:
        return Constants(self)

    @cached_property
    def call(self: Any) -> Calls:
        return Calls(self)


class State(Parts, Instance):
    @property
    def core_variables(self) -> list[str]:
        return [
            *CELL_BANKS,
            *_OTHERS_OF_THE_CORE,
            *(each.name for each in vars(Core).values() if isinstance(each, Global)),
        ]

    @property
    def pe_variables(self) -> list[str]:
        """All the variables that are not the core's, including those of a target and of extensions."""
        common = {*self.core_variables, "PESchedule"}  # Only four streams have that.
        return [name for name in self.variables if name not in common]
