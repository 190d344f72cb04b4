// Checks examples/rtl/converter.sv on the vectors of `ptoref vectors convert`. See docs/unit-benches.md.
module converter_bench #(parameter BUG = "none");
  `include "vectors.svh"
  vector_t v;
  logic [$bits(v)-1:0] vectors[0:VECTORS-1];
  logic [31:0] result;
  logic [4:0] flags;

  converter #(BUG) unit (
      .source(32'(v.a)), .from_e4m3($bits(v.a) == 8), .to_e4m3($bits(v.result) == 8),
      .mode(3'(v.mode)), .saturate(v.saturate != 0), .result, .flags
  );

  initial begin
    $readmemh("vectors.memh", vectors);
    for (int n = 0; n < VECTORS; n++) begin
      v = vectors[n];
      #1;
      // A vector that the file lacks is all x, or all 0 in a simulator with two states.
      if ((v.mode != 0) !== 1 || result !== 32'(v.result) || flags !== 5'(v.flags))
        $fatal(1, "vector %0d, %h: the unit gives %h, flags %h", n, v, result, flags);
    end
    $display("all %0d vectors match", VECTORS);
    $finish;
  end
endmodule
