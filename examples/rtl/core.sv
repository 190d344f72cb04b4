// A small PTO core with its own RAM. It retires an instruction each cycle, but waits while a tile operation runs.
// It assumes that its program is legal, and stops at any instruction that it does not know.
//
// A testbench reads the outputs just before the rising edge at which they take effect.
module core #(parameter BUG = "none", parameter RAM_BYTES = 16384) (
    input  logic        clk, reset,
    input  logic [63:0] end_pc,
    output logic        halted,

    // The instruction that retires, in the field names of a trace
    output logic        commit,
    output logic [63:0] pc, next_pc,
    output logic [47:0] insn,
    output logic [2:0]  len,
    output logic        wb_valid, queue_valid,
    output logic [4:0]  wb_rd,
    output logic [63:0] wb_data,
    output logic        mem_valid, mem_is_store,
    output logic [63:0] mem_addr, mem_wdata, mem_rdata,
    output logic [3:0]  mem_size,
    output logic [4:0]  flags,

    // This cycle's element of a tile operation. One with no results is a store, which shows in mem_addr and its like.
    output logic        tile_valid,
    output logic [1:0]  tile_results,
    output logic [4:0]  tile_dtype,
    output logic [15:0] tile_rows, tile_columns,
    output logic [31:0] tile_element0, tile_element1
);
  // ---- Memory

  logic [7:0] ram[RAM_BYTES];
  wire [63:0] fetched;

  for (genvar n = 0; n < 8; n++) begin : bytes
    assign fetched[8*n+:8]   = ram[pc+n];
    assign mem_rdata[8*n+:8] = n < mem_size ? ram[mem_addr+n] : 0;
  end

  always @(posedge clk)
    for (int n = 0; n < 8; n++) if (!reset && mem_is_store && n < mem_size) ram[mem_addr+n] <= mem_wdata[8*n+:8];

  // ---- The variant adds system instructions and interrupts. Without it, these are all 0.

  logic        in_system_code, is_system_start, is_system, reads_system, redirects, returns;
  logic [63:0] system_data, return_pc;

  // ---- Decode

  assign len  = fetched[3:0] == 4'he ? 6 : fetched[0] ? 4 : 2;
  assign insn = fetched[47:0] & ~(48'hffff_ffff_ffff << 8 * len);

  // A 48-bit instruction is a 16-bit prefix and a 32-bit word, with its registers in the usual places.
  wire [31:0] word = len == 6 ? insn[47:16] : insn[31:0];
  wire [6:0]  opcode = len == 2 ? 0 : word[6:0];
  wire [2:0]  funct = word[14:12];
  wire        is_long = len == 6;

  wire is_alu       = !is_long && opcode == 7'h05 && funct <= 4;  // add sub and or xor
  wire is_alu_imm   = !is_long && opcode == 7'h15 && funct <= 1;  // addi subi
  wire is_setc      = !is_long && opcode == 7'h65 && (funct == 4 || funct == 6);  // setc.lt setc.ltu
  wire is_setc_nei  = !is_long && opcode == 7'h75 && funct == 1;
  wire is_liu       = is_long && opcode == 7'h1d;
  wire is_ldi       = is_long && opcode == 7'h19 && funct == 3 && insn[5:4] == 0;
  wire is_sdi       = is_long && opcode == 7'h59 && funct == 3 && insn[5:4] == 0;

  wire is_stop      = len == 2 && insn == 16'h0000;
  wire is_plain     = len == 2 && insn == 16'h0800;
  wire is_direct    = !is_long && opcode == 7'h11;
  wire is_cond      = !is_long && opcode == 7'h21;
  wire is_tload     = !is_long && word[26:0] == 27'h0011181;
  wire is_tstore    = !is_long && word[26:0] == 27'h0111181;
  wire is_tcvt      = !is_long && word[26:0] == 27'h1b19181;
  wire is_tsort     = !is_long && word[26:0] == 27'h6c19181;
  wire is_start     = is_plain | is_direct | is_cond | is_tload | is_tstore | is_tcvt | is_tsort | is_system_start;

  wire is_short_dim = len == 2 && insn[5:0] == 6'h3c;
  wire is_dim       = !is_long && opcode == 7'h43 && funct <= 2;
  wire is_datr      = !is_long && opcode == 7'h23 && funct == 1;
  wire is_ior       = !is_long && opcode == 7'h13 && funct == 0;
  wire is_iot       = !is_long && opcode == 7'h13 && (funct == 5 || funct == 6);

  wire is_known = is_alu | is_alu_imm | is_setc | is_setc_nei | is_liu | is_ldi | is_sdi | is_stop | is_start
                  | is_short_dim | is_dim | is_datr | is_ior | is_iot | is_system;
  assign halted = (pc >= end_pc && !in_system_code) || !is_known;
  wire   runs = !halted && !redirects;

  // ---- Scalar instructions. Sources 24 to 27 are the queue T, and 28 to 31 the queue U, each newest first.

  logic [63:0] registers[32];
  wire  [63:0] left = registers[word[19:15]], right = registers[word[24:20]];
  wire  [63:0] right_sw = {{32{right[31] && BUG != "lost_sign"}}, right[31:0]}, right_uw = right[31:0];
  wire  [1:0]  modifier = word[26:25];

  wire [63:0] modified = modifier == 0 ? right_sw : modifier == 1 ? right_uw : modifier == 3 ? right
                       : funct <= 1 ? -right : ~right;
  wire [63:0] operand = is_alu_imm ? word[31:20] : modified << word[31:27];
  wire [63:0] alu = funct == 0 ? left + operand : funct == 1 ? left - operand
                  : funct == 2 ? left & operand : funct == 3 ? left | operand : left ^ operand;

  wire [63:0] compared = modifier == 1 ? {{32{right[31]}}, right[31:0]} : modifier == 2 ? right_uw : right;
  wire        condition = is_setc_nei ? left != {{52{word[31]}}, word[31:20]} << word[11:7]
                        : funct == 4 ? $signed(left) < $signed(compared) : left < compared;

  wire [21:0] offset = is_sdi ? {insn[15:6], word[11:7], word[31:25]} : {insn[15:6], word[31:20]};
  wire [63:0] scalar_address = (is_sdi ? right : left) + {{39{offset[21]}}, offset, 3'b0};
  wire        writes = is_alu | is_alu_imm | is_liu | is_ldi | reads_system;

  assign wb_rd       = word[11:7];
  assign wb_data     = is_liu ? {insn[15:4], word[31:12]} : is_ldi ? mem_rdata : reads_system ? system_data : alu;
  assign wb_valid    = writes && wb_rd >= 1 && wb_rd <= 23;
  assign queue_valid = writes && wb_rd >= 30;
  wire [4:0] newest = wb_rd == 31 ? 24 : 28;

  always @(posedge clk)
    if (reset) for (int n = 0; n < 32; n++) registers[n] <= 0;
    else if (commit && wb_valid) registers[wb_rd] <= wb_data;
    else if (commit && queue_valid) begin
      for (int age = 1; age < 4; age++) registers[newest+age] <= registers[newest+age-1];
      registers[newest] <= wb_data;
    end

  // ---- Blocks. A block branches, or runs its tile operation, only when a BSTOP or the next BSTART closes it.

  logic        branches, loads, stores, converts, sorts, saturate, has_destination;
  logic [63:0] target;
  logic [15:0] dimensions[3];
  logic [4:0]  block_type, result_type, ior0, ior1, sticky_flags;
  logic [2:0]  mode;
  logic [5:0]  source_name;
  logic [1:0]  hand0, hand1;

  wire closes = is_stop | is_start;
  wire leaves = closes && branches && !(is_start && target == pc);
  wire tile_is_last;

  assign tile_valid = runs && closes && (loads | stores | converts | sorts);
  assign commit     = runs && (!tile_valid || tile_is_last);
  assign next_pc    = returns ? return_pc : leaves ? target : pc + len;

  always @(posedge clk)
    if (reset) begin
      {pc, sticky_flags, branches, loads, stores, converts, sorts} <= 0;
    end else begin
      sticky_flags <= flags;
      if (commit) begin
        pc <= next_pc;
        if (closes) open_block(is_start && !leaves);
        else take_header();
        if (is_setc | is_setc_nei) branches <= condition;
      end
    end

  task open_block(input opens);
    {branches, loads, stores, converts, sorts} <= opens ? {is_direct, is_tload, is_tstore, is_tcvt, is_tsort} : 0;
    {ior0, ior1, mode, saturate, has_destination} <= 0;
    for (int n = 0; n < 3; n++) dimensions[n] <= 0;
    target      <= pc + {{38{word[31]}}, word[31:7], 1'b0};
    block_type  <= word[31:27];
    result_type <= word[31:27];
  endtask

  task take_header;
    if (is_short_dim) dimensions[insn[15:14]] <= insn[13:6];
    if (is_dim) dimensions[funct] <= left + {word[11:7], word[31:20]};
    if (is_ior) {ior1, ior0} <= word[24:15];
    if (is_datr) {saturate, mode} <= {word[26], word[17:15]};
    if (is_datr && word[24:20] != 31) result_type <= word[24:20];  // 31 is DTYPE_NONE
    if (is_iot && funct == 5) source_name <= word[25:20];
    if (is_iot && word[18:15] != 0) begin
      if (has_destination) hand1 <= word[8:7];
      else hand0 <= word[8:7];
      has_destination <= 1;
    end
  endtask

  // ---- Tiles

  wire [63:0] tile_address;
  wire [31:0] tile_write_data;
  wire [3:0]  tile_size;
  wire [4:0]  tile_flags;

  tile_unit #(.BUG(BUG)) tile_unit (
      .clk, .reset, .run(tile_valid), .last(tile_is_last), .flags(tile_flags),
      .loads, .stores, .converts, .sorts, .block_type, .result_type, .mode, .saturate, .source_name, .hand0, .hand1,
      .lb0(dimensions[0]), .lb1(dimensions[1]), .register0(registers[ior0]), .register1(registers[ior1]),
      .address(tile_address), .size(tile_size), .write_data(tile_write_data), .read_data(mem_rdata[31:0]),
      .results(tile_results), .dtype(tile_dtype), .rows(tile_rows), .columns(tile_columns),
      .element0(tile_element0), .element1(tile_element1)
  );

  assign flags        = sticky_flags | (tile_valid ? tile_flags : 0);
  assign mem_valid    = is_ldi | is_sdi;
  assign mem_is_store = tile_valid ? stores : is_sdi && runs;
  assign mem_addr     = tile_valid ? tile_address : mem_valid ? scalar_address : 0;
  assign mem_size     = tile_valid ? tile_size : mem_valid ? 8 : 0;
  assign mem_wdata    = tile_valid ? tile_write_data : left;

`ifdef VARIANT
  `include "interrupts.svh"
`else
  assign {in_system_code, is_system_start, is_system, reads_system, redirects, returns, system_data, return_pc} = 0;
`endif
endmodule
