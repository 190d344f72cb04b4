// The points at which one chip differs from another. Each config is one key of a numerics file: docs/numerics.md says
// what they mean. They are fixed when the ASL is translated, so a choice that is the same for all types costs nothing.

// One signed 16-bit choice for each of the 32 type codes. A choice is a number or one of the Choice_ constants below.
type ChoiceByType of bits(512);

pure func ChoiceForAll(choice: integer) => ChoiceByType
begin
    return Replicate{512}(choice[15:0]);
end;

// The choices in `others`, with the one for `dtype` replaced.
pure func ChoiceForOne(others: ChoiceByType, dtype: DataType, choice: integer) => ChoiceByType
begin
    var choices = others;
    choices[16 * dtype +: 16] = choice[15:0];
    return choices;
end;

// The comparison holds when all types have the same choice. The result then does not depend on `dtype`, so the
// translator can fold it to a constant.
pure func ChoiceOf(choices: ChoiceByType, dtype: DataType) => integer{-32768..32767}
begin
    return SInt(if choices[511:16] == choices[495:0] then choices[15:0] else choices[16 * dtype +: 16]);
end;

constant Choice_False = 0;
constant Choice_True = 1;
constant Choice_After = 2;
constant Choice_Ascending = 3;
constant Choice_Before = 4;
constant Choice_Descending = 5;
constant Choice_First = 6;
constant Choice_Floored = 7;
constant Choice_Fused = 8;
constant Choice_Grouped = 9;
constant Choice_Halving = 10;
constant Choice_Ieee = 11;
constant Choice_Indefinite = 12;
constant Choice_Infinity = 13;
constant Choice_Largest = 14;
constant Choice_Last = 15;
constant Choice_Nan = 16;
constant Choice_Pairwise = 17;
constant Choice_Positive = 18;
constant Choice_Saturate = 19;
constant Choice_Signed = 20;
constant Choice_Truncated = 21;
constant Choice_Unfused = 22;
constant Choice_Wrap = 23;
constant Choice_Zero = 24;
constant Choice_RNE = 25;
constant Choice_RTZ = 26;
constant Choice_RTM = 27;
constant Choice_RTP = 28;
constant Choice_RNA = 29;
constant Choice_RTO = 30;
constant Choice_RHB = 31;

// The choices for sums of products. Each is looked up by the type of the left factor (C16).
config Numerics_Sums: ChoiceByType = ChoiceForAll(Choice_Fused);
config Numerics_SumOrder: ChoiceByType = ChoiceForAll(Choice_Ascending);
config Numerics_Addend: ChoiceByType = ChoiceForAll(Choice_First);
config Numerics_SumFlags: ChoiceByType = ChoiceForAll(Choice_True);
config Numerics_GroupSize: ChoiceByType = ChoiceForAll(1);
config Numerics_AlignmentBits: ChoiceByType = ChoiceForAll(52);
config Numerics_AlignmentRounding: ChoiceByType = ChoiceForAll(Choice_RTZ);
config Numerics_LeastExponent: ChoiceByType = ChoiceForAll(-600);
config Numerics_SumBits: ChoiceByType = ChoiceForAll(23);
config Numerics_SumRounding: ChoiceByType = ChoiceForAll(Choice_RNE);

// The choices that are looked up by the type of the operands.
config Numerics_ReductionOrder: ChoiceByType = ChoiceForAll(Choice_Ascending);
config Numerics_FlushInputs: ChoiceByType = ChoiceForAll(Choice_False);
config Numerics_Remainder: ChoiceByType = ChoiceForAll(Choice_Floored);                 // C22
config Numerics_ExactZero: ChoiceByType = ChoiceForAll(Choice_Signed);

// The choices that are looked up by the type of the result.
config Numerics_FlushResults: ChoiceByType = ChoiceForAll(Choice_False);
config Numerics_Tininess: ChoiceByType = ChoiceForAll(Choice_After);                    // C7
config Numerics_RoundedZero: ChoiceByType = ChoiceForAll(Choice_Signed);                // C10
config Numerics_RangeTest: ChoiceByType = ChoiceForAll(Choice_After);                   // C2
config Numerics_OverflowRNE: ChoiceByType = ChoiceForAll(Choice_Ieee);                  // C1
config Numerics_OverflowRTZ: ChoiceByType = ChoiceForAll(Choice_Ieee);
config Numerics_OverflowRTM: ChoiceByType = ChoiceForAll(Choice_Ieee);
config Numerics_OverflowRTP: ChoiceByType = ChoiceForAll(Choice_Ieee);
config Numerics_OverflowRNA: ChoiceByType = ChoiceForAll(Choice_Ieee);
config Numerics_OverflowRTO: ChoiceByType = ChoiceForAll(Choice_Ieee);
config Numerics_OverflowRHB: ChoiceByType = ChoiceForAll(Choice_Ieee);
config Numerics_SaturatedNan: ChoiceByType = ChoiceForAll(Choice_Zero);                 // C5
config Numerics_SaturatedInfinity: ChoiceByType = ChoiceForAll(Choice_Largest);         // C6
config Numerics_IntegerOverflow: ChoiceByType = ChoiceForAll(Choice_Indefinite);        // C11
config Numerics_IntegerNan: ChoiceByType = ChoiceForAll(Choice_Indefinite);

readonly func OverflowChoice(dtype: DataType, mode: RoundingMode) => integer{-32768..32767}
begin
    case mode of
        when RNE => return ChoiceOf(Numerics_OverflowRNE, dtype);
        when RTZ => return ChoiceOf(Numerics_OverflowRTZ, dtype);
        when RTM => return ChoiceOf(Numerics_OverflowRTM, dtype);
        when RTP => return ChoiceOf(Numerics_OverflowRTP, dtype);
        when RNA => return ChoiceOf(Numerics_OverflowRNA, dtype);
        when RTO => return ChoiceOf(Numerics_OverflowRTO, dtype);
        when RHB => return ChoiceOf(Numerics_OverflowRHB, dtype);
    end;
end;

pure func ChosenMode(choices: ChoiceByType, dtype: DataType) => RoundingMode
begin
    case ChoiceOf(choices, dtype) of
        when Choice_RTZ => return RTZ;
        when Choice_RTM => return RTM;
        when Choice_RTP => return RTP;
        when Choice_RNA => return RNA;
        when Choice_RTO => return RTO;
        when Choice_RHB => return RHB;
        otherwise => return RNE;
    end;
end;
