// Release 0.58.4 allows much that 0.58.3 refuses, and no whole copy of it is public. So where 0.58.3 would fault, this
// target says that the case is not modelled.

noreturn func BeyondThisTarget(rule: string)
begin
    throw NotModelled { reason = "what 0.58.4 does where 0.58.3 has a fault: " ++ rule };
end;

noreturn func IllegalInstruction(rule: string)
begin
    BeyondThisTarget(rule);
end;

noreturn func BadTile(rule: string)
begin
    BeyondThisTarget(rule);
end;

noreturn func BadAllocation(rule: string)
begin
    BeyondThisTarget(rule);
end;

func StoreShared(name: SharedName)
begin
    throw NotModelled { reason = "TSTORE from a shared tile on this target" };
end;
