// TGEMV_BIAS: D = A x B + bias, where A is a row of K elements and B is K x N. The factors are both floats, both signed
// or both unsigned, and the sums are FP32, S32 or U32 to match. Each starts at zero and takes its products in ascending
// k, floats with one rounding to a product. The bias of its column is added last. B.FPATR then turns the sums into D.
//
//     BSTART      the type of A
//     B.DATR      the type of B, if it differs; rmode and sat, for B.FPATR
//     B.FPATR     required; it may call for more sources, registers and destinations
//     LB0         1, or absent
//     LB1, LB2    N and K; 1 if they are absent
//     B.IOT       A: in M16 or M32
//                 B: in N8
//                 bias: 1 x N, in the type of the sums and in ND
//                 -> D: 1 x N, in the layout of A

func Execute_TGEMV_BIAS()
begin
    RequireVectorHeader();
    MultiplyMatrices(Unscaled, PlusBias);
end;
