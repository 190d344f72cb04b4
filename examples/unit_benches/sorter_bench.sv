// Checks examples/rtl/sorter.sv on the vectors of `ptoref vectors sort FP32`. See docs/unit-benches.md.
module sorter_bench #(parameter BUG = "none");
  `include "vectors.svh"
  vector_t v;
  logic [$bits(v)-1:0] vectors[0:VECTORS-1];
  logic [WIDTH-1:0][7:0] places;
  logic [WIDTH-1:0] taken;
  logic [5:0] pick;

  sorter #(BUG, WIDTH) unit (.group(v.a), .size(7'(WIDTH)), .taken, .descending(v.descending != 0), .pick);

  initial begin
    $readmemh("vectors.memh", vectors);
    for (int n = 0; n < VECTORS; n++) begin
      v = vectors[n];
      taken = 0;
      for (int turn = 0; turn < WIDTH; turn++) begin
        #1 places[turn] = 8'(pick);
        taken |= WIDTH'(1) << pick;
      end
      if (places !== v.places) $fatal(1, "vector %0d, %h: the unit picks %h, not %h", n, v.a, places, v.places);
    end
    $display("all %0d vectors match", VECTORS);
    $finish;
  end
endmodule
