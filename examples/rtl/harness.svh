// What every testbench here has: the core, its clock, and the loading of +image=FILE, a $readmemh image.
// The program ends at +bytes=N. The module that includes this has the parameter BUG.
logic clk = 0, reset = 1;
logic [63:0] end_pc;
string image;

`ifdef VARIANT
core #(.BUG(BUG), .RAM_BYTES('h4100)) dut (.clk, .reset, .end_pc);  // Its image goes on past the end, with system.s.
`else
core #(.BUG(BUG)) dut (.clk, .reset, .end_pc);
`endif

task tick;
  #1 clk = 1;
  #1 clk = 0;
endtask

// Afterwards the core's outputs show its first instruction.
task load_and_reset;
  if (!$value$plusargs("image=%s", image) || !$value$plusargs("bytes=%d", end_pc))
    $fatal(1, "give +image=FILE and +bytes=N");
`ifdef VARIANT
  $readmemh(image, dut.ram);
`else
  $readmemh(image, dut.ram, 0, end_pc - 1);
`endif
  tick();
  reset = 0;
  #1;
endtask
