// The .PCR forms count bytes from the pc.
readonly func NearPC(bytes: integer) => Word
begin
    return PC + bytes;
end;
