// The 24 general registers, and the queues T and U that hold the last four results sent to them.
//
//     selector    as a source    as a destination
//     0           zero           discarded
//     1 to 23     a register     a register
//     24 to 27    t#1 to t#4     discarded
//     28 to 31    u#1 to u#4     30 pushes on U, 31 on T, and the others discard

type Selector of integer{0..31};

constant SP = 1;
constant RA = 10;
constant NewestT = 24;
constant NewestU = 28;
constant PushU = 30;
constant PushT = 31;

var GPR: array [[24]] of Word;

// Under one stream, the registers of PEs 1 to 3. Under pto-v0 the stream never writes them. Otherwise it writes all
// four PEs, so these count only for a register that the host has made distinct since (erratum E9).
var PeerGPR: array [[3 * 24]] of Word;
var DistinctGPRs: bits(24);

// Entry 0 is the newest.
type ResultQueue of record { values: array [[4]] of Word, depth: integer{0..4} };

var QueueT: ResultQueue;
var QueueU: ResultQueue;

// A full queue loses its oldest result.
pure func Pushed(queue: ResultQueue, value: Word) => ResultQueue
begin
    var pushed = queue;
    pushed.values[[3]] = pushed.values[[2]];
    pushed.values[[2]] = pushed.values[[1]];
    pushed.values[[1]] = pushed.values[[0]];
    pushed.values[[0]] = value;
    if pushed.depth < 4 then
        pushed.depth = (pushed.depth + 1) as integer{0..4};
    end;
    return pushed;
end;

func PushOnT(value: Word)
begin
    QueueT = Pushed(QueueT, value);
end;

func PushOnU(value: Word)
begin
    QueueU = Pushed(QueueU, value);
end;

func QueuedResult(selector: Selector) => Word
begin
    let queue = if selector < NewestU then QueueT else QueueU;
    let age = selector MOD 4;
    if age >= queue.depth then
        let name = if selector < NewestU then "t" else "u";
        IllegalInstruction(name ++ "#" ++ (age + 1) ++ " is read, but that queue holds " ++
                           Counted(queue.depth, "result"));
    end;
    return queue.values[[age]];
end;

accessor R(selector: Selector) <=> value: Word
begin
    getter
        let result = if selector < 24 then GPR[[selector]] else QueuedResult(selector);
        if Observed then
            NoteRegisterRead(selector, result);
        end;
        return result;
    end;

    setter
        if selector < 24 then
            if selector != 0 then
                GPR[[selector]] = value;
                if StreamCount == 1 && !IsZero(DistinctGPRs) then
                    DistinctGPRs[selector] = '0';
                end;
            end;
        elsif selector == PushT then
            PushOnT(value);
        elsif selector == PushU then
            PushOnU(value);
        end;
        if Observed then
            NoteRegisterWrite(selector, value);
        end;
    end;
end;

// A stream that has its own PE acts for no other, so it always gets its own register.
func RegisterOnPE(pe: integer, register: integer) => Word
begin
    let is_peer = StreamCount == 1 && pe != 0 && (Profile == PtoV0 || DistinctGPRs[register] == '1');
    return if is_peer then PeerGPR[[24 * (pe - 1) + register]] else GPR[[register]];
end;
