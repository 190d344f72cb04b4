// CMP writes a condition to a register. SETC makes it decide the branch of its block.

type Condition of enumeration {
    Equal, NotEqual, Less, NotLess, Below, NotBelow,  // the last two are unsigned
    AnyInBoth, AnyInEither                            // some bit is set
};

pure func Holds(condition: Condition, left: Word, right: Word) => boolean
begin
    case condition of
        when Equal => return left == right;
        when NotEqual => return left != right;
        when Less => return SInt(left) < SInt(right);
        when NotLess => return SInt(left) >= SInt(right);
        when Below => return UInt(left) < UInt(right);
        when NotBelow => return UInt(left) >= UInt(right);
        when AnyInBoth => return !IsZero(left AND right);
        when AnyInEither => return !IsZero(left OR right);
    end;
end;

func Execute_CMP(condition: Condition, dst: Selector, left: Word, right: Word)
begin
    WriteTruth(dst, Holds(condition, left, right));
end;

// The operand of C.CMP. Unlike every other reader of t#1, it does not fault when the queue is empty.
func UncheckedNewestT() => Word
begin
    return if QueueT.depth == 0 then QueueT.values[[0]] else R(NewestT);
end;

func AdmitCondition(length: integer{2, 4, 6, 8})
begin
    AdmitScalar(length);
    if !Block.open || Block.transfer != Conditional then
        BadControl("SETC needs a COND block");
    elsif Block.condition_set then
        Repeated("its condition");
    end;
end;

func Execute_SETC(condition: Condition, left: Word, right: Word)
begin
    Block.taken = Holds(condition, left, right);
    Block.condition_set = TRUE;
end;
