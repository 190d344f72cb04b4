// Interrupts 0 to 63. One is taken between two instructions, anywhere in a block, and ACRE returns from it.
// The host raises them, and says when one is taken (erratum E24).

type InterruptNumber of integer{0..63};

constant InterruptTrap = 44;

// For rings 0 and 1: what has been raised and not yet ended through EOIEI, and which of that has yet to be taken.
var RaisedInterrupts: array [[2]] of Word;
var WaitingInterrupts: array [[2]] of Word;
var InterruptCauses: array [[2 * 64]] of bits(24);

// A target that has other interrupts refuses here.
func RequireInterrupts()
begin
    pass;
end;

// The ring that would handle an interrupt now.
readonly func InterruptRing() => RingNumber
begin
    return if Ring == 0 then 0 else 1;
end;

pure func TimerInterrupt(ring: RingNumber) => InterruptNumber
begin
    return if ring == 0 then 1 else 3;
end;

// The time from which the timer is pending, or 0 if it is off.
func TimerDeadline(ring: RingNumber) => Word
begin
    return Stored(ring, "TIMER_TIMECMP");
end;

// The timer's bit shows the timer alone, whatever was raised under its number.
func PendingInterrupts(ring: RingNumber) => Word
begin
    let deadline = TimerDeadline(ring);
    let has_passed = Cycle >= UInt(deadline);
    var pending = if ring <= 1 then RaisedInterrupts[[ring]] else Zeros{64};
    let timer = TimerInterrupt(ring);
    let is_due = !IsZero(deadline) &&
                 (if Observed then SampleDeadline(deadline, has_passed, timer, pending) else has_passed);
    pending[timer] = AsBit(is_due);
    return pending;
end;

// Bit 1 of ECONFIG enables the timer, and bit 0 all others.
func IsInterruptEnabled(number: InterruptNumber) => boolean
begin
    let ring = InterruptRing();
    return Stored(ring, "ECONFIG")[if number == TimerInterrupt(ring) then 1 else 0] == '1';
end;

func RaiseInterrupt(number: InterruptNumber, cause: bits(24))
begin
    let ring = InterruptRing();
    RaisedInterrupts[[ring]][number] = '1';
    WaitingInterrupts[[ring]][number] = '1';
    InterruptCauses[[64 * ring + number]] = cause;
end;

// A write to EOIEI. It clears the marks of TRAPNO even if the value is no interrupt's number.
func EndInterrupt(ring: RingNumber, value: Word)
begin
    if ring <= 1 && IsZero(value[63:6]) then
        RaisedInterrupts[[ring]][UInt(value[5:0])] = '0';
        WaitingInterrupts[[ring]][UInt(value[5:0])] = '0';
    end;
    Stored(ring, "TRAPNO") = '00' :: Stored(ring, "TRAPNO")[61:0];
end;

// Why the core may not take this interrupt now, or "". Whether the time has come is for the host to judge.
func InterruptRefusal(number: InterruptNumber) => string
begin
    let ring = InterruptRing();
    if !IsInterruptEnabled(number) then
        return "it is masked: ECONFIG of ring " ++ ring ++ " is " ++ Hex(Stored(ring, "ECONFIG"));
    elsif number == TimerInterrupt(ring) && IsZero(TimerDeadline(ring)) && WaitingInterrupts[[ring]][number] == '0' then
        return "it is the timer's, and the timer is off: TIMER_TIMECMP of ring " ++ ring ++ " is 0";
    elsif LeavingPEs[OwnPE] == '1' then
        return "all the members of its meeting have arrived, so the PE must first commit its block";
    end;
    return "";
end;

// The core enters the handler as for a fault of the instruction at PC, which has not begun. Nothing is masked by that.
func TakeInterrupt(number: InterruptNumber, cause: bits(24))
begin
    let ring = InterruptRing();
    if IsZero(Stored(ring, "EVBASE")) then
        throw NotModelled { reason = "an interrupt without a handler: EVBASE of ring " ++ ring ++ " is 0" };
    end;
    StopWaiting();
    TakeTrap(Fault_Assert, PC, cause);
    Stored(ring, "TRAPNO") = TrapStatus('11', cause, InterruptTrap);
    Stored(ring, "TRAPARG0") = number[63:0];
    RaisedInterrupts[[ring]][number] = '1';
    WaitingInterrupts[[ring]][number] = '0';
end;

// The rest is how ptoref chooses the moment when no RTL does.

// A ring keeps one context, so an interrupt waits while a handler is at work, and until there is a handler.
func IsReadyForInterrupt() => boolean
begin
    let ring = InterruptRing();
    return Stored(ring, "EBARG0")[4] == '0' && !IsZero(Stored(ring, "EVBASE"));
end;

// The Cycle from which the timer interrupts if the program changes nothing, or 0 for never.
func TimerDue() => Word
begin
    let ring = InterruptRing();
    return if IsReadyForInterrupt() && IsInterruptEnabled(TimerInterrupt(ring)) then TimerDeadline(ring) else Zeros{64};
end;

// Whether one is to be taken now, and its number and cause. The lowest number goes first.
func DueInterrupt(timer_fires: boolean) => (boolean, InterruptNumber, bits(24))
begin
    let ring = InterruptRing();
    let waiting = WaitingInterrupts[[ring]];
    var due = waiting;
    if timer_fires && !IsZero(TimerDue()) && Cycle >= UInt(TimerDue()) then
        due[TimerInterrupt(ring)] = '1';
    end;
    if !IsZero(due) && IsReadyForInterrupt() then
        for number = 0 to 63 do
            if due[number] == '1' && IsInterruptEnabled(number) then
                let cause = if waiting[number] == '1' then InterruptCauses[[64 * ring + number]] else Zeros{24};
                return (TRUE, number, cause);
            end;
        end;
    end;
    return (FALSE, 0, Zeros{24});
end;

// The host has raised all that it had planned for the steps before this one.
var StepsServed: integer;

// No step polls for interrupts. While one may come, the host sets this, and hears of each instruction that could
// change when it is due.
var HostAwaitsInterrupt: boolean;

type InterruptControlChanged of exception {-};

// The last thing that such an instruction does.
func ReconsiderInterrupts()
begin
    if HostAwaitsInterrupt && IsReadyForInterrupt() then
        Retire();
        throw InterruptControlChanged {-};
    end;
end;
