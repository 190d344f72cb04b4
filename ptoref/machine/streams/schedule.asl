// Whose turn it is, where each PE has its own stream. Python and compiled code both run this, and it depends only on
// the seed and on what the program has done. So a run takes the same order on every tier.
//
// Real PEs run side by side, but a switch at every step would be slow. So the PEs take turns of equal length, and that
// length is a small share of the run so far. No PE then gets far ahead, and a long run seldom switches.

// In steps. The shortest turn is long enough to outweigh a switch in Python.
constant ShortestTurn = 128;
constant LongestTurn = 1 << 19;
constant WorkPerStepOfTurn = 256;

// A PE counts as polling once it has taken so many steps within so many bytes of code, and changed no register.
constant StepsToShowPolling = 64;
constant PollingLoopBytes = 32;
constant PollingTurn = 32;

// A turn may overrun by so many steps, so that it does not end between an LR and its SC. A seeded one does not.
constant StepsToEndReservation = 16;

// A seeded turn has up to 1, 2, 4 ... or 512 steps, and more as the work grows.
constant SeededTurnScales = 10;

// The host watches single steps for a deadlock once the run has grown fourfold with no proof of progress.
constant StepsToFirstWatch = 4096;
constant GrowthBetweenWatches = 4;

// The times are values of Cycle. A turn has two slices, of which the second is short and shows whether the PE polls.
type PEScheduleState of record {
    pe: PENumber,
    live: PESet,  // the PEs that the host has not yet found to have ended
    polling: PESet,
    slice_start: integer,
    slice_end: integer,
    turn_end: integer,
    work: integer,        // the steps that were not spent in polling
    changed_at: integer,  // when a PE was last seen to have moved on
    started: integer,
    next_watch: integer,
    is_seeded: boolean,
    random: Word
};

var PESchedule: PEScheduleState;

// Each PE has its own, from the end of its latest slice.
var DigestAtSliceEnd: Word;
var PCAtSliceEnd: Word;

func StartPESchedule(is_seeded: boolean, seed: Word)
begin
    PESchedule = PEScheduleState {
        pe = 3, live = '1111', polling = '0000', slice_start = Cycle, slice_end = Cycle, turn_end = Cycle, work = 0,
        changed_at = Cycle, started = Cycle, next_watch = Cycle + StepsToFirstWatch, is_seeded = is_seeded,
        random = seed
    };
end;

func SetLivePEs(live: PESet)
begin
    PESchedule.live = live;
end;

func PostponeWatch()
begin
    let steps = Max(GrowthBetweenWatches * (Cycle - PESchedule.started), StepsToFirstWatch);
    PESchedule.next_watch = PESchedule.started + steps;
end;

// A watch that is already due takes place, since the host may have stopped for it.
func NoteProgress()
begin
    if Cycle < PESchedule.next_watch then
        PostponeWatch();
    end;
end;

func RunnablePEs() => PESet
begin
    return PESchedule.live AND NOT WaitingPEs;
end;

// The generator is SplitMix64.
func NextScheduleRandom() => integer{0..0xFFFFFFFF}
begin
    PESchedule.random = PESchedule.random + 0x9E3779B97F4A7C15[63:0];
    var mixed = PESchedule.random;
    mixed = LowProduct(mixed XOR LSR(mixed, 30), 0xBF58476D1CE4E5B9[63:0]);
    mixed = LowProduct(mixed XOR LSR(mixed, 27), 0x94D049BB133111EB[63:0]);
    return UInt((mixed XOR LSR(mixed, 31))[63:32]);
end;

// The order of a queue's entries is left out, since it depends on where in its loop the PE has stopped.
func RegisterDigest() => Word
begin
    var digest = Zeros{64};
    for age = 0 to 3 do
        digest = digest OR QueueT.values[[age]] OR ROL(QueueU.values[[age]], 32);
    end;
    for register = 1 to 23 do
        digest = LowProduct(digest, 1000003[63:0]) + GPR[[register]];
    end;
    return digest + Written[[0]] + Written[[1]] + Written[[2]] + Written[[3]];
end;

// Whether the PE has changed a register, or gone to other code, since this was last asked.
func HasMovedOn() => boolean
begin
    let digest = RegisterDigest();
    let has_moved_on = digest != DigestAtSliceEnd || Abs(SInt(PC - PCAtSliceEnd)) >= PollingLoopBytes;
    if has_moved_on && PC == PCAtSliceEnd then
        NoteProgress();  // A loop that is stuck has the same registers each time that it passes here.
    end;
    (DigestAtSliceEnd, PCAtSliceEnd) = (digest, PC);
    return has_moved_on;
end;

// Decides whether the PE has worked or polled in the slice that has just ended.
func ReviewSlice(must_wait: boolean)
begin
    let (pe, steps) = (PESchedule.pe, Cycle - PESchedule.slice_start);
    if must_wait then
        NoteProgress();
        PESchedule.polling[pe] = '0';
    elsif steps >= PollingTurn then
        if HasMovedOn() then
            PESchedule.polling[pe] = '0';
            PESchedule.changed_at = Cycle;
        elsif PESchedule.polling[pe] == '0' && steps >= StepsToShowPolling then
            // It may have polled for most of its turn. So turns stay short in a program whose PEs often wait.
            PESchedule.polling[pe] = '1';
            PESchedule.work = PESchedule.work - PESchedule.work DIVRM 32;
        end;
    end;
    if PESchedule.polling[pe] == '0' then
        PESchedule.work = PESchedule.work + steps;
    end;
end;

// The next runnable PE in order or, under a seed, any runnable PE.
func ChooseNextPE() => PENumber
begin
    let runnable = RunnablePEs();
    var to_pass: integer = if PESchedule.is_seeded then NextScheduleRandom() MOD BitCount(runnable) else 0;
    for distance = 1 to 4 do
        let pe = ((PESchedule.pe + distance) MOD 4) as PENumber;
        if runnable[pe] == '1' then
            if to_pass == 0 then
                return pe;
            end;
            to_pass = to_pass - 1;
        end;
    end;
    return PESchedule.pe;
end;

// A PE that polls gives way to those that work. Its turns grow only while none does, as when all await an interrupt.
func BeginTurn(pe: PENumber)
begin
    let is_polling = PESchedule.polling[pe] == '1';
    let share = if is_polling then (Cycle - PESchedule.changed_at) DIVRM 8 else PESchedule.work DIVRM WorkPerStepOfTurn;
    let growth = Min(share, LongestTurn);
    var steps: integer = growth + (if is_polling then PollingTurn else ShortestTurn);
    if PESchedule.is_seeded then
        let scale: integer = 1 << (NextScheduleRandom() MOD SeededTurnScales);
        steps = 1 + NextScheduleRandom() MOD (scale + growth);
    end;
    PESchedule.pe = pe;
    PESchedule.slice_start = Cycle;
    PESchedule.turn_end = Cycle + steps;
    PESchedule.slice_end = PESchedule.turn_end - (if is_polling || steps < ShortestTurn then 0 else StepsToShowPolling);
end;

func MayOverrun() => boolean
begin
    let overrun = Cycle - PESchedule.turn_end;
    return HoldsReservation() && !PESchedule.is_seeded && 0 <= overrun && overrun < StepsToEndReservation;
end;

// Moves on to the next slice or turn, if this one is over. PESchedule.pe must be in place, and some PE runnable.
func AdvancePESchedule()
begin
    let must_wait = RunnablePEs()[PESchedule.pe] == '0';
    if Cycle < PESchedule.slice_end && !must_wait then
        return;
    end;
    if !must_wait && MayOverrun() then
        PESchedule.slice_end = Cycle + 1;
        return;
    end;
    ReviewSlice(must_wait);
    if must_wait || Cycle >= PESchedule.turn_end || PESchedule.polling[PESchedule.pe] == '1' then
        BeginTurn(ChooseNextPE());
    else
        PESchedule.slice_start = Cycle;
        PESchedule.slice_end = PESchedule.turn_end;
    end;
end;

// The present turn gives way to one of this length.
func ForceTurn(pe: PENumber, steps: integer{0, 1})
begin
    PESchedule.pe = pe;
    PESchedule.slice_start = Cycle;
    PESchedule.slice_end = Cycle + steps;
    PESchedule.turn_end = Cycle + steps;
end;
