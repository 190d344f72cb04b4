// The local tiles, and TLOAD, TSTORE, TCVT and TSORT on them. It takes one element a cycle while `run` is high.
module tile_unit #(parameter BUG = "none", parameter LANES = 64) (
    input  logic        clk, reset, run,
    output logic        last,  // this cycle's element ends the operation
    output logic [4:0]  flags,

    // What the block's header said. A dimension that it did not set is 0.
    input  logic        loads, stores, converts, sorts,
    input  logic [4:0]  block_type, result_type,
    input  logic [2:0]  mode,
    input  logic        saturate,
    input  logic [15:0] lb0, lb1,
    input  logic [63:0] register0, register1,
    input  logic [5:0]  source_name,
    input  logic [1:0]  hand0, hand1,

    output logic [63:0] address,
    output logic [3:0]  size,
    output logic [31:0] write_data,
    input  logic [31:0] read_data,

    // The tiles that it writes, and this cycle's element of each. The second is TSORT's indices.
    output logic [1:0]  results,
    output logic [4:0]  dtype,
    output logic [15:0] rows, columns,
    output logic [31:0] element0, element1
);
  localparam [4:0] E4M3 = 7, NV = 1;

  // Each hand is a ring of 32 slots. Only the newest 16 have names, so a result never lands on a source.
  logic [32*LANES-1:0] tiles[128];
  logic [15:0]         tile_rows[128], tile_columns[128];
  logic [4:0]          next_slot[4];

  wire [6:0]          source_slot = {source_name[5:4], next_slot[source_name[5:4]] - 5'd1 - source_name[3:0]};
  wire [6:0]          slot0 = {hand0, next_slot[hand0]};
  wire [6:0]          slot1 = {hand1, next_slot[hand1] + (hand1 == hand0)};
  wire [32*LANES-1:0] source = tiles[source_slot];

  logic [15:0] row, column;
  wire  [15:0] lane = row * columns + column;
  wire         ends_row = column == columns - 1;

  assign rows    = !loads ? tile_rows[source_slot] : lb1 ? lb1 : 1;
  assign columns = !loads ? tile_columns[source_slot] : lb0 ? lb0 : 1;
  assign last    = ends_row && row == rows - 1;
  assign results = stores ? 0 : sorts ? 2 : 1;
  assign dtype   = converts ? result_type : block_type;

  // TLOAD and TSTORE
  wire [3:0]  bytes = block_type == E4M3 ? 1 : 4;
  wire [63:0] stride = BUG == "dense_load" && loads ? columns * bytes : register1;
  assign address    = register0 + row * stride + column * bytes;
  assign size       = BUG == "wide_store" && stores ? 4 : bytes;
  assign write_data = source[32*lane+:32];

  // TCVT
  wire [31:0] converted;
  wire [4:0]  convert_flags;
  converter #(.BUG(BUG)) converter (
      .source(converts ? write_data : 32'b0), .from_e4m3(block_type == E4M3), .to_e4m3(result_type == E4M3),
      .mode, .saturate, .result(converted), .flags(convert_flags)
  );

  // TSORT cuts each row into groups, of which the last may be shorter.
  logic [LANES-1:0]    taken;
  wire  [6:0]          sort_width = lb0 ? lb0 : 32;
  wire  [15:0]         first = column - column % sort_width;
  wire  [6:0]          group_size = !(run && sorts) ? 0 : columns - first < sort_width ? columns - first : sort_width;
  wire  [32*LANES-1:0] group = source >> 32 * (row * columns + first);
  wire  [5:0]          pick;
  sorter #(.BUG(BUG), .LANES(LANES)) sorter (.group, .size(group_size), .taken, .descending(register0[0]), .pick);
  wire  [31:0]         sorted = group[32*pick+:32];
  wire                 is_signaling = sorted[30:22] == 9'b11111111_0 && sorted[21:0] != 0;

  assign element0 = loads ? read_data : converts ? converted : sorted;
  assign element1 = pick;
  assign flags    = converts ? convert_flags : sorts && is_signaling ? NV : 0;

  always @(posedge clk)
    if (reset) begin
      {row, column, taken} <= 0;
      for (int hand = 0; hand < 4; hand++) next_slot[hand] <= 0;
    end else if (run) begin
      column <= ends_row ? 0 : column + 1;
      row    <= last ? 0 : row + ends_row;
      taken  <= !sorts || column == first + group_size - 1 ? 0 : taken | 1 << pick;
      if (results >= 1) write(slot0, element0);
      if (results == 2) write(slot1, element1);
    end

  task write(input [6:0] slot, input [31:0] element);
    tiles[slot][32*lane+:32] <= element;
    tile_rows[slot]          <= rows;
    tile_columns[slot]       <= columns;
    if (last) next_slot[slot[6:5]] <= slot[4:0] + 1;
  endtask
endmodule
