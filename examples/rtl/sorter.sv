// One element of TSORT: of the FP32 values in a group that are not yet taken, picks the one that comes first.
module sorter #(parameter BUG = "none", parameter LANES = 64) (
    input  logic [32*LANES-1:0] group,
    input  logic [6:0]          size,
    input  logic [LANES-1:0]    taken,
    input  logic                descending,
    output logic [5:0]          pick
);
  // Values sort as their keys do. The two zeros are equal, and NaNs come last in both directions.
  function automatic [32:0] key_of(input [31:0] x, input reversed);
    logic negative;
    negative = x[31] && (x[30:0] != 0 || BUG == "signed_zeros");
    if (x[30:0] > 31'h7f800000) key_of = 33'h1_0000_0000;
    else key_of = {1'b0, {~negative, x[30:0] ^ {31{negative}}} ^ {32{reversed}}};
  endfunction

  logic [32:0] key, least;

  always @(group, size, taken, descending) begin
    least = '1;
    pick = 0;
    for (int n = 0; n < size; n++)
      if (!taken[n]) begin
        key = key_of(group[32*n+:32], descending);
        if (key < least || BUG == "unstable_sort" && key == least) begin
          least = key;
          pick = n;
        end
      end
  end
endmodule
