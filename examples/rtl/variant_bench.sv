// As dpi_bench.sv, for the variant that returns its tiles late and takes interrupts. The image ends with system.s.
module variant_bench #(parameter BUG = "none");
  import ptoref_pkg::*;

  `include "harness.svh"
  late_port #(.BUG(BUG)) late (
      .clk, .reset, .commit(dut.commit), .tile_valid(dut.tile_valid), .tile_results(dut.tile_results),
      .tile_dtype(dut.tile_dtype), .tile_rows(dut.tile_rows), .tile_columns(dut.tile_columns),
      .tile_element0(dut.tile_element0), .tile_element1(dut.tile_element1),
      .mem_addr(dut.mem_addr), .mem_wdata(dut.mem_wdata), .mem_size(dut.mem_size)
  );

  // An interrupt is raised at the start, and again 7 to 22 cycles after each is taken. 1 is the timer's number.
  int quiet = 0;
  always @(posedge clk) begin
    quiet   <= dut.takes_interrupt ? 7 + $urandom % 16 : quiet - 1;
    dut.irq <= quiet <= 0 && !dut.takes_interrupt;
    if (!dut.irq) dut.irq_number <= 2 + $urandom % 62;
  end

  chandle model;

  task check_cycle;
    if (dut.takes_interrupt) ptoref_require(model, ptoref_interrupt(model, dut.irq_number));
    if (dut.commit) ptoref_require(model, ptoref_check(model,
        .block_tag_valid(dut.tile_valid), .block_tag(late.block_tag),
        .pc(dut.pc), .insn(dut.insn), .len(dut.len), .next_pc(dut.next_pc), .flags(dut.flags),
        .wb_valid(dut.wb_valid | dut.queue_valid), .wb_rd(dut.wb_rd), .wb_data(dut.wb_data),
        .mem_valid(dut.mem_valid), .mem_is_store(dut.mem_is_store), .mem_addr(dut.mem_addr), .mem_size(dut.mem_size),
        .mem_wdata(dut.mem_wdata), .mem_rdata(dut.mem_rdata)));
    if (late.valid && late.is_store)
      ptoref_require(model, ptoref_late_store(model, late.tag, late.place, late.data, late.bytes));
    if (late.valid && !late.is_store) ptoref_require(model, ptoref_late_tile(model,
        late.tag, late.index, late.dtype, late.rows, late.columns, late.place, late.data, late.bytes));
  endtask

  initial begin
    load_and_reset();
    model = ptoref_open($sformatf("%s --entry %0d --stop-pc %0d", image, dut.SYSTEM_CODE, end_pc));
    while (!dut.halted || !late.is_empty) begin
      check_cycle();
      tick();
    end
    ptoref_require(model, ptoref_finish(model));
    $display("%s", ptoref_report(model));
    $finish;
  end
endmodule
