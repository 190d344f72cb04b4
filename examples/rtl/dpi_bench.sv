// Runs +image=FILE, a $readmemh image of +bytes=N, and checks each commit through DPI as it happens.
module dpi_bench #(parameter BUG = "none");
  import ptoref_pkg::*;

  `include "harness.svh"

  chandle model;

  task check_cycle;
    if (dut.tile_valid && dut.tile_results == 0) ptoref_add_store(model, dut.mem_addr, dut.mem_wdata, dut.mem_size);
    if (dut.tile_valid && dut.tile_results >= 1)
      ptoref_add_tile(model, 0, dut.tile_dtype, dut.tile_rows, dut.tile_columns, dut.tile_element0,
                      dut.tile_dtype == 7 ? 1 : 4);
    if (dut.tile_valid && dut.tile_results == 2)
      ptoref_add_tile(model, 1, 25, dut.tile_rows, dut.tile_columns, dut.tile_element1, 4);
    if (dut.commit) ptoref_require(model, ptoref_check(model,
        .pc(dut.pc), .insn(dut.insn), .len(dut.len), .next_pc(dut.next_pc), .flags(dut.flags),
        .wb_valid(dut.wb_valid | dut.queue_valid), .wb_rd(dut.wb_rd), .wb_data(dut.wb_data),
        .mem_valid(dut.mem_valid), .mem_is_store(dut.mem_is_store), .mem_addr(dut.mem_addr), .mem_size(dut.mem_size),
        .mem_wdata(dut.mem_wdata), .mem_rdata(dut.mem_rdata)));
  endtask

  initial begin
    load_and_reset();
    model = ptoref_open(image);
    while (!dut.halted) begin
      check_cycle();
      tick();
    end
    ptoref_require(model, ptoref_finish(model));
    $display("%s", ptoref_report(model));
    $finish;
  end
endmodule
