// TMATMUL_MX_ACC: D = C + A x B, where A is M x K and B is K x N. A factor in E4M3, E5M2, E2M1X2 or E1M2X2 comes with
// an E8M0 scale for each 32 elements along K; one in FP16 or BF16 has none. The sums are FP32. Each starts at its
// element of C and takes its products in ascending k, with one rounding to a product. B.FPATR then turns the sums into
// D.
//
//     BSTART      the type of A
//     B.DATR      the type of B, if it differs; rmode and sat, for B.FPATR
//     B.FPATR     required; it may call for more sources, registers and destinations
//     LB0         M, at most 32; 1 if it is absent
//     LB1, LB2    N and K; 1 if they are absent
//     B.IOS       optional: B, or A and B, as published ND tiles, each followed by its scales
//     B.IOT       C: M x N, in the type of the sums and the layout of D
//                 A: in M16 or M32
//                 A's scales: M x ceil(K / 32), in ND
//                 B: in N8
//                 B's scales: ceil(K / 32) x N, in ND
//                 -> D: M x N, in the layout of A

func Execute_TMATMUL_MX_ACC()
begin
    RequireMatrixHeader();
    MultiplyMatrices(MXScaled, PlusC);
end;
