// The five exception flags. They are sticky, and never trap.

constant NV: bits(5) = '00001';     // invalid operation
constant DZ: bits(5) = '00010';     // division by zero
constant OF: bits(5) = '00100';     // overflow
constant UF: bits(5) = '01000';     // underflow
constant NX: bits(5) = '10000';     // inexact

var Flags: bits(5);

func Raise(flags: bits(5))
begin
    Flags = Flags OR flags;
end;
