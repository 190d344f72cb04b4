// The conditions that CMP and SETC test.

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
