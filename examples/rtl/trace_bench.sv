// Runs +image=FILE, a $readmemh image of +bytes=N, and prints the trace that `ptoref check` reads.
module trace_bench #(parameter BUG = "none");
  localparam MOST_CYCLES = 100_000;  // A bug can make a loop endless.

  `include "harness.svh"

  // What the tile operation has written so far
  string data0, data1, stores;

  // Bytes in hex, lowest first
  function automatic string hex(input [31:0] value, input [3:0] bytes);
    hex = "";
    for (int n = 0; n < bytes; n++) hex = {hex, $sformatf("%h", value[8*n+:8])};
  endfunction

  task note_element;
    if (dut.tile_results == 0) begin
      if (stores != "") stores = {stores, ","};
      stores = {stores, $sformatf("{\"addr\":%0d,", dut.mem_addr)};
      stores = {stores, $sformatf("\"data\":\"%s\"}", hex(dut.mem_wdata, dut.mem_size))};
    end
    if (dut.tile_results >= 1) data0 = {data0, hex(dut.tile_element0, dut.tile_dtype == 7 ? 1 : 4)};
    if (dut.tile_results == 2) data1 = {data1, hex(dut.tile_element1, 4)};
  endtask

  task print_tile(input [4:0] dtype, input string data);
    case (dtype)
      1:       $write("{\"dtype\":\"FP32\"");
      7:       $write("{\"dtype\":\"E4M3\"");
      default: $write("{\"dtype\":\"U32\"");
    endcase
    $write(",\"rows\":%0d,\"columns\":%0d,\"data\":\"%s\"}", dut.tile_rows, dut.tile_columns, data);
  endtask

  task print_commit;
    $write("{\"pc\":%0d,\"insn\":%0d,\"len\":%0d,\"next_pc\":%0d", dut.pc, dut.insn, dut.len, dut.next_pc);
    $write(",\"flags\":%0d,\"trap_valid\":0", dut.flags);
    $write(",\"wb_valid\":%0d,\"mem_valid\":%0d", dut.wb_valid, dut.mem_valid);
    if (dut.wb_valid) $write(",\"wb_rd\":%0d,\"wb_data\":%0d", dut.wb_rd, dut.wb_data);
    if (dut.queue_valid) $write(",\"writes\":[{\"rd\":%0d,\"data\":%0d}]", dut.wb_rd, dut.wb_data);
    if (dut.mem_valid) begin
      $write(",\"mem_is_store\":%0d,\"mem_addr\":%0d,\"mem_size\":%0d", dut.mem_is_store, dut.mem_addr, dut.mem_size);
      $write(",\"mem_wdata\":%0d,\"mem_rdata\":%0d", dut.mem_wdata, dut.mem_rdata);
    end
    if (dut.tile_valid) begin
      $write(",\"tiles\":[");
      if (dut.tile_results >= 1) print_tile(dut.tile_dtype, data0);
      if (dut.tile_results == 2) begin
        $write(",");
        print_tile(25, data1);
      end
      $write("],\"stores\":[%s]", stores);
      data0 = "";
      data1 = "";
      stores = "";
    end
    $display("}");
  endtask

  initial begin
    load_and_reset();
    for (int cycle = 0; cycle < MOST_CYCLES && !dut.halted; cycle++) begin
      if (dut.tile_valid) note_element();
      if (dut.commit) print_commit();
      tick();
    end
  end
endmodule
