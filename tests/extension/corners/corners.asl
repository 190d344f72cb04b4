// State of its own, memory, faults and mistakes, none of which the tutorial has.

var Counter: Word;

func Execute_C_COUNT(dst: Selector)
begin
    Counter = Counter + 1;
    R(dst) = Counter;
end;

func Execute_L_PEEK(base: Selector, offset: integer, mask: integer, dst: Selector)
begin
    R(dst) = Load(R(base) + offset, 1) AND mask[63:0];
end;

type Tantrum of exception { level: integer };

func Execute_THROW()
begin
    throw Tantrum { level = 3 };
end;

func Execute_ODD(n: integer)
begin
    assert n != 0;
    if IsEven(n) then
        IllegalInstruction("n is " ++ n ++ "; it must be odd");
    end;
end;

func Execute_TSUM3_SHIFT()
begin
    let shape = CheckedHeader(Only(U8));
    let (a, b, c) = (CheckedSource(0, shape), CheckedSource(1, shape), CheckedSource(2, shape));
    let dst = NewTileLike(a);
    for lane = 0 to dst.lanes - 1 do
        let sum = LSR(Lane(a, lane) + Lane(b, lane) + Lane(c, lane), UInt(ScalarOperand(U8)));
        Lane(dst, lane) = Convert(U64, U8, sum, RequestedRounding(RNE));
    end;
    Publish(dst, PadNull);
end;
