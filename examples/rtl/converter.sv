// One element of TCVT, from FP32 or E4M3 to either.
module converter #(parameter BUG = "none") (
    input  logic [31:0] source,
    input  logic        from_e4m3,
    input  logic        to_e4m3,
    input  logic [2:0]  mode,  // B.DATR's rmode
    input  logic        saturate,
    output logic [31:0] result,
    output logic [4:0]  flags
);
  localparam [4:0] NV = 1, OF = 4, UF = 8, NX = 16;
  localparam [2:0] RTZ = 2, RTM = 3, RTP = 4, RNA = 5, RTO = 6, RHB = 7;  // 0 and 1 are RNE
  localparam [31:0] FP32_NAN = 32'h7fc00000;
  localparam [30:0] FP32_LARGEST = 31'h7f7fffff;
  localparam [6:0] E4M3_NAN = 7'h7f, E4M3_LARGEST = 7'h7e;
  localparam [7:0] BIAS_GAP = 127 - 7;

  // FP32 holds every E4M3 value exactly.
  function automatic [31:0] widened(input [7:0] x);
    casez (x[6:0])
      7'b1111_111: widened = FP32_NAN;
      7'b0000_000: widened = {x[7], 31'b0};
      7'b0000_001: widened = {x[7], BIAS_GAP - 8'd2, 23'b0};
      7'b0000_01?: widened = {x[7], BIAS_GAP - 8'd1, x[0], 22'b0};
      7'b0000_1??: widened = {x[7], BIAS_GAP, x[1:0], 21'b0};
      default:     widened = {x[7], BIAS_GAP + x[6:3], x[2:0], 20'b0};
    endcase
  endfunction

  // `half` is the first bit that is dropped, and `more` says whether any below it is set.
  function automatic rounds_up(input [2:0] how, input negative, input odd, input half, input more);
    case (how)
      RTZ:     rounds_up = 0;
      RTM:     rounds_up = (half | more) & negative;
      RTP:     rounds_up = (half | more) & ~negative;
      RNA:     rounds_up = half;
      RTO:     rounds_up = (half | more) & ~odd;
      RHB:     rounds_up = half & (more | ~negative);
      default: rounds_up = half & (more | odd | BUG == "wrong_tie");
    endcase
  endfunction

  wire [31:0] x = from_e4m3 ? widened(source[7:0]) : source;
  wire        sign = x[31];
  wire [7:0]  exponent = x[30:23];
  wire [23:0] significand = {exponent != 0, x[22:0]};
  wire        is_infinite = exponent == 255 && x[22:0] == 0;
  wire        is_nan = exponent == 255 && x[22:0] != 0;

  // A result that is subnormal keeps fewer bits. After five more places, all that matters is that some bit is set.
  wire        is_normal = exponent > BIAS_GAP;
  wire [2:0]  places = is_normal ? 0 : exponent < BIAS_GAP - 4 ? 5 : BIAS_GAP + 1 - exponent;
  wire [28:0] aligned = {significand, 5'b0} >> places;
  wire        half = aligned[24], more = aligned[23:0] != 0;

  // The hidden bit adds to the exponent field, and so does a carry out of the mantissa.
  wire [7:0]  binade = is_normal ? exponent - BIAS_GAP - 1 : 0;
  wire [10:0] code = {binade, 3'b0} + aligned[28:25] + rounds_up(mode, sign, aligned[25], half, more);
  wire        overflows = is_infinite || code > E4M3_LARGEST;
  wire        clamps = saturate && !(BUG == "missed_saturation" && is_infinite)
                       || !is_infinite && !rounds_up(mode, sign, 1, 1, 1);

  // A result is tiny if it stays below the least normal number when rounded to the full four bits.
  wire        reaches_normal = exponent == BIAS_GAP && x[22:20] == 7 && rounds_up(mode, sign, 1, x[19], x[18:0] != 0);
  wire        is_tiny = !is_normal && !reaches_normal && BUG != "lost_underflow";

  assign {flags, result} =
      is_nan    ? {x[22] ? 5'b0 : NV, saturate ? 32'b0 : to_e4m3 ? {25'b0, E4M3_NAN} : FP32_NAN} :
      !to_e4m3  ? (is_infinite && saturate ? {OF | NX, sign, FP32_LARGEST} : {5'b0, x}) :
      overflows ? {OF | NX, 24'b0, clamps ? {sign, E4M3_LARGEST} : {1'b0, E4M3_NAN}} :
                  {!(half | more) ? 5'b0 : is_tiny ? UF | NX : NX, 24'b0, sign, code[6:0]};
endmodule
