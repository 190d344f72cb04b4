// The part of core.sv that only the variant has: it starts in the system code, and takes interrupts in ring 0.

localparam [63:0] SYSTEM_CODE = 'h4010;
localparam [11:0] EVBASE = 'hf01, ECONFIG = 'hf07;

// A testbench holds `irq` high until `takes_interrupt` is.
logic       irq = 0;
logic [5:0] irq_number;

logic        has_started, in_handler;
logic [63:0] evbase, econfig, traparg0;

// TRAPARG0 is the only system register that it can read.
wire writes_system = !is_long && len == 4 && word[14:0] == 15'h103b;
assign reads_system    = !is_long && len == 4 && word[31:12] == 20'hf0300 && opcode == 7'h3b;
assign returns         = !is_long && word == 32'h0100302b;
assign is_system_start = !is_long && word == 32'h00001081;
assign is_system       = reads_system | writes_system | returns;
assign in_system_code  = pc >= SYSTEM_CODE;
assign system_data     = traparg0;

wire is_enabled      = econfig[0] || BUG == "masked_interrupt";
wire is_in_operation = tile_unit.row != 0 || tile_unit.column != 0;
wire takes_interrupt = irq && is_enabled && evbase != 0 && !in_handler && !is_in_operation && !halted;
assign redirects = takes_interrupt || !has_started;

// An interrupt may come in the middle of a header, so the handler's return restores the block and the queues.
`define BLOCK {branches, loads, stores, converts, sorts, saturate, has_destination, target, dimensions[0], \
               dimensions[1], dimensions[2], block_type, result_type, ior0, ior1, mode, source_name, hand0, hand1}
logic [255:0] saved_block;
logic [63:0]  saved_queues[8];

always @(posedge clk)
  if (reset) begin
    {has_started, in_handler, evbase} <= 0;
    econfig <= 3;
  end else if (!has_started) begin
    has_started <= 1;
    pc          <= SYSTEM_CODE;
  end else if (takes_interrupt) begin
    in_handler  <= 1;
    traparg0    <= irq_number;
    return_pc   <= BUG == "wrong_return" ? pc + len : pc;
    saved_block <= `BLOCK;
    for (int n = 0; n < 8; n++) saved_queues[n] <= registers[24+n];
    {branches, loads, stores, converts, sorts} <= 0;
    pc <= evbase;
  end else if (commit && returns) begin
    in_handler <= 0;
    `BLOCK <= saved_block;
    for (int n = 0; n < 8; n++) registers[24+n] <= saved_queues[n];
  end else if (commit && writes_system) begin
    if (word[31:20] == EVBASE) evbase <= left;
    if (word[31:20] == ECONFIG) econfig <= left;
  end
`undef BLOCK
