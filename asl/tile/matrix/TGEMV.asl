// TGEMV: D = A x B, where A is a row of K elements and B is K x N. The factors are both floats, both signed or both
// unsigned, and the sums are FP32, S32 or U32 to match. Each starts at zero and takes its products in ascending k,
// floats with one rounding to a product. B.FPATR then turns the sums into D.
//
//     BSTART      the type of A
//     B.DATR      the type of B, if it differs; rmode and sat, for B.FPATR
//     B.FPATR     required; it may call for more sources, registers and destinations
//     LB0         1, or absent
//     LB1, LB2    N and K; 1 if they are absent
//     B.IOT       A: in M16 or M32
//                 B: in N8
//                 -> D: 1 x N, in the layout of A

func Execute_TGEMV()
begin
    RequireVectorHeader();
    MultiplyMatrices(Unscaled, NoAddend);
end;
