// The rmode and sat fields of B.DATR. Mode 0 leaves the choice to the operation.
func RequestedRounding(default: RoundingMode) => Rounding
begin
    var mode = default;
    case Header.data.rounding of
        when 0 => pass;
        when 1 => mode = RNE;
        when 2 => mode = RTZ;
        when 3 => mode = RTM;
        when 4 => mode = RTP;
        when 5 => mode = RNA;
        when 6 => mode = RTO;
        when 7 => mode = RHB;
    end;
    return Rounding { mode = mode, saturate = Header.data.saturate };
end;
