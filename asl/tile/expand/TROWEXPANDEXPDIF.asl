// TROWEXPANDEXPDIF: dst[r, c] = exp(src[r, c] - vector[r, 0]), the middle step of a softmax. The difference is
// rounded to nearest even in the destination's type, and then so is the exponential.
//
//     B.IOT     src, vector (one column), ->dst
//     B.DIM     LB0 valid columns, LB1 valid rows (else 1), LB2 physical columns (else LB0)
//     B.DATR    the destination's type: FP32, or that of the sources; pad
//
// The sources are FP32, FP16 or BF16.

func Execute_TROWEXPANDEXPDIF()
begin
    ExpOfDifferenceWithVector(EachRow);
end;
