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

// Under pto-v0 only PE 0 follows the stream's writes, and the other three keep these values (erratum E9).
var PeerGPR: array [[24]] of Word;

// Entry 0 is the newest.
type ResultQueue of record { values: array [[4]] of Word, depth: integer{0..4} };

var QueueT: ResultQueue;
var QueueU: ResultQueue;

func Pushed(queue: ResultQueue, value: Word) => ResultQueue
begin
    var result = queue;
    result.values[[3]] = queue.values[[2]];
    result.values[[2]] = queue.values[[1]];
    result.values[[1]] = queue.values[[0]];
    result.values[[0]] = value;
    result.depth = Min(queue.depth + 1, 4) as integer{0..4};
    return result;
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
            end;
        elsif selector == PushT then
            QueueT = Pushed(QueueT, value);
        elsif selector == PushU then
            QueueU = Pushed(QueueU, value);
        end;
        if Observed then
            NoteRegisterWrite(selector, value);
        end;
    end;
end;

func RegisterOnPE(pe: integer, register: integer) => Word
begin
    return if Profile == PtoV0 && pe != 0 then PeerGPR[[register]] else GPR[[register]];
end;
