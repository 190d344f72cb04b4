// The queue manager: HL.QMT, HL.QPUSH and HL.QPOP. An address names a queue of 64-bit entries, which are not in
// memory. Nothing here faults: each command gives a status in bits 63:62 of a result, and a count in its low bits.
// The PEs have the queues in common. The bits that ask for an event or for relaxed order change nothing.

// The model's limit, not the architecture's.
constant MostQueues = 16;

// Each queue has a ring of this many entries, which is more than its capacity can be.
constant QueueRing = 1024;

type ManagedQueue of record { address: Word, capacity: integer, head: integer, count: integer, suspended: boolean };

var Queues: array [[MostQueues]] of ManagedQueue;
var QueuesMade: integer;
var QueueEntries: array [[MostQueues * QueueRing]] of Word;

pure func QueueStatus(status: integer{0..2}, count: integer) => Word
begin
    return status[1:0] :: count[61:0];
end;

// Gives QueuesMade when there is none.
readonly func FindQueue(address: Word) => integer
begin
    for n = 0 to QueuesMade - 1 do
        if Queues[[n]].address == address then
            return n;
        end;
    end;
    return QueuesMade;
end;

readonly func FreeEntries(n: integer) => integer
begin
    return Queues[[n]].capacity - Queues[[n]].count;
end;

readonly func EntryIndex(n: integer, position: integer) => integer
begin
    return n * QueueRing + (Queues[[n]].head + position) MOD QueueRing;
end;

// Makes the queue anew and gives its size in bytes, or else gives its free entries. Status 1: no such queue.
func ManageQueue(dst: Selector, address: Word, capacity_source: Selector, create: boolean, suspend: boolean,
                 resume: boolean)
begin
    let n = FindQueue(address);
    if create then
        let capacity = UInt(R(capacity_source)[9:0]);
        if n == MostQueues then
            throw NotModelled { reason = "more than " ++ MostQueues ++ " queues" };
        end;
        Queues[[n]] = ManagedQueue { address = address, capacity = capacity, head = 0, count = 0, suspended = suspend };
        QueuesMade = Max(QueuesMade, n + 1);
        R(dst) = QueueStatus(0, 8 * capacity);
    elsif n == QueuesMade then
        R(dst) = QueueStatus(1, 0);
    else
        Queues[[n]].suspended = suspend || (Queues[[n]].suspended && !resume);
        R(dst) = QueueStatus(0, FreeEntries(n));
    end;
end;

func Execute_HL_QMT(RegDst: Selector, SrcL: Selector, SrcR: Selector, i: integer{0..1}, s: integer{0..1},
                    r: integer{0..1})
begin
    ManageQueue(RegDst, R(SrcL), SrcR, i == 1, s == 1, r == 1);
end;

// Gives the entries still free. Status 1: full or suspended. Status 2: no such queue.
func PushEntry(dst: Selector, address: Word, entry: Word, at_head: boolean)
begin
    let n = FindQueue(address);
    if n == QueuesMade then
        R(dst) = QueueStatus(2, 0);
    elsif Queues[[n]].suspended || FreeEntries(n) == 0 then
        R(dst) = QueueStatus(1, FreeEntries(n));
    else
        if at_head then
            Queues[[n]].head = (Queues[[n]].head - 1) MOD QueueRing;
        end;
        QueueEntries[[EntryIndex(n, if at_head then 0 else Queues[[n]].count)]] = entry;
        Queues[[n]].count = Queues[[n]].count + 1;
        R(dst) = QueueStatus(0, FreeEntries(n));
    end;
end;

func Execute_HL_QPUSH(RegDst: Selector, SrcL: Selector, SrcR: Selector, h: integer{0..1})
begin
    PushEntry(RegDst, R(SrcL), R(SrcR), h == 1);
end;

// Gives the head, even of a suspended queue, and the entries left. Status 1: empty. Status 2: no such queue.
func PopEntry(entry_dst: Selector, status_dst: Selector, address: Word)
begin
    let n = FindQueue(address);
    if n == QueuesMade || Queues[[n]].count == 0 then
        R(entry_dst) = Zeros{64};
        R(status_dst) = QueueStatus(if n == QueuesMade then 2 else 1, 0);
    else
        R(entry_dst) = QueueEntries[[EntryIndex(n, 0)]];
        Queues[[n]].head = (Queues[[n]].head + 1) MOD QueueRing;
        Queues[[n]].count = Queues[[n]].count - 1;
        R(status_dst) = QueueStatus(0, Queues[[n]].count);
    end;
end;

func Execute_HL_QPOP(RegDst0: Selector, RegDst1: Selector, SrcL: Selector)
begin
    PopEntry(RegDst0, RegDst1, R(SrcL));
end;
