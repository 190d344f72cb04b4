// Returns the elements of tile operations long after their blocks commit, the newest first, each tagged by its block.
module late_port #(parameter BUG = "none") (
    input  logic        clk, reset,
    input  logic        commit, tile_valid,
    input  logic [1:0]  tile_results,
    input  logic [4:0]  tile_dtype,
    input  logic [15:0] tile_rows, tile_columns,
    input  logic [31:0] tile_element0, tile_element1,
    input  logic [63:0] mem_addr, mem_wdata,
    input  logic [3:0]  mem_size,

    output logic [15:0] block_tag,  // of the operation that is running
    output logic        is_empty,

    // One element of a tile, or one store. `place` is its offset in the tile's bytes, or its address.
    output logic        valid, is_store,
    output logic [15:0] tag, rows, columns,
    output logic        index,
    output logic [4:0]  dtype,
    output logic [63:0] place,
    output logic [31:0] data,
    output logic [3:0]  bytes
);
  localparam [4:0] E4M3 = 7, U32 = 25;

  logic [154:0] waiting[$], newest;
  logic [63:0]  lane;
  logic [7:0]   cycle;
  wire  [3:0]   size = tile_dtype == E4M3 ? 1 : 4;
  wire  [47:0]  block = {block_tag, tile_rows, tile_columns};

  always @(posedge clk)
    if (reset) {block_tag, lane, cycle, valid, is_empty} <= 1;
    else begin
      if (tile_valid) begin
        if (tile_results == 0) waiting.push_back({1'b1, block, 1'b0, tile_dtype, mem_addr, mem_wdata[31:0], mem_size});
        else waiting.push_back({1'b0, block, 1'b0, tile_dtype, 64'(lane * size), tile_element0, size});
        if (tile_results == 2 && BUG != "lost_tile")
          waiting.push_back({1'b0, block, 1'b1, U32, 64'(lane * 4), tile_element1, 4'd4});
        lane      <= commit ? 0 : lane + 1;
        block_tag <= block_tag + commit;
      end

      // It sends in the second half of every 256 cycles.
      cycle    <= cycle + 1;
      is_empty <= waiting.size() == 0;
      valid    <= cycle[7] && waiting.size() > 0;
      if (cycle[7] && waiting.size() > 0) begin
        newest = waiting.pop_back();
        {is_store, tag, rows, columns, index, dtype, place, data, bytes} <= newest;
      end
    end
endmodule
