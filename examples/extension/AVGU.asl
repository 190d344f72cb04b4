// The mean of two unsigned numbers, rounded down. The sum does not wrap.
func Execute_AVGU(left: Selector, right: Selector, dst: Selector)
begin
    R(dst) = ((UInt(R(left)) + UInt(R(right))) DIVRM 2)[63:0];
end;
