// Types and small helpers that everything else uses.

type Word of bits(64);

// The bytes that one memory access moves.
type AccessSize of integer{1, 2, 4, 8};

pure func Hex(value: bits(64)) => string
begin
    var digits = "";
    for n = 15 downto 0 do
        if n == 0 || !IsZero(LSR(value, 4 * n)) then
            case value[4 * n +: 4] of
                when '1010' => digits = digits ++ "a";
                when '1011' => digits = digits ++ "b";
                when '1100' => digits = digits ++ "c";
                when '1101' => digits = digits ++ "d";
                when '1110' => digits = digits ++ "e";
                when '1111' => digits = digits ++ "f";
                otherwise => digits = digits ++ UInt(value[4 * n +: 4]);
            end;
        end;
    end;
    return "0x" ++ digits;
end;

pure func IsPowerOfTwo(n: integer) => boolean
begin
    return n > 0 && BitCount(n[31:0]) == 1;
end;

// How many groups of `size` it takes to hold `n`.
pure func Groups(n: integer, size: integer) => integer
begin
    return (n + (size - 1)) DIVRM size;
end;

// "1 source", "2 sources".
pure func Counted(n: integer, noun: string) => string
begin
    return n ++ " " ++ noun ++ (if n == 1 then "" else "s");
end;
