// The order of TSORT and TMRGSORT: the two zeros are equal, and NaNs come last in both directions.

constant SortTypes: TypeSet = Only(FP32) OR Only(FP16);

// Values sort as their keys do. A signaling NaN raises NV.
func SortKey(dtype: DataType, value: bits(64), descending: boolean) => integer{0..2 ^ 32}
begin
    if IsNaN(dtype, value) then
        if IsSignalingNaN(dtype, value) then
            Raise(NV);
        end;
        return 2 ^ 32;
    end;
    let key = OrderKey(dtype, value)[31:0];
    return UInt(if descending then NOT key else key);
end;
