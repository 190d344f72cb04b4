// ptoref, the reference model of the PTO tile ISA, for SystemVerilog testbenches. The manual is docs/testbenches.md.
//
//     $ verilator --binary $(ptoref config --sv --libs) bench.sv ...
//
// A status is that of `ptoref check`: 0 for no difference, 1 if the RTL is wrong, 2 for a bad call or a model that
// cannot go on, and 3 at the step limit. An x or a z in a field that counts is a bad call.
package ptoref_pkg;
  typedef logic [63:0]  ptoref_word;
  typedef logic [511:0] ptoref_data;  // 1 to 64 bytes, the first lowest

  // The words are those of `ptoref check`, without the trace, as a shell splits them. Gives null on bad usage.
  import "DPI-C" ptoref_dpi_open = function chandle ptoref_open(string words);

  // The status of the whole check. Only this can tell that the RTL stopped early, or still owes something.
  import "DPI-C" ptoref_dpi_finish = function int ptoref_finish(chandle model);

  // With null, it is why ptoref_open failed.
  import "DPI-C" ptoref_dpi_report = function string ptoref_report(chandle model);
  import "DPI-C" ptoref_dpi_close = function void ptoref_close(chandle model);

  // DPI would turn an x into 0, so the functions further down stand between a bench and these.
  import "DPI-C" function int ptoref_dpi_refuse(chandle model, string why);
  import "DPI-C" function int ptoref_dpi_check(
      chandle model, longint pc, insn, len, next_pc, flags, wb_valid, wb_rd, wb_data,
      mem_valid, mem_is_store, mem_addr, mem_size, mem_wdata, mem_rdata, trap_valid, trap_cause, traparg0,
      interrupt_valid, interrupt_number, interrupt_cause, interrupts_raised, pe, seq, slot, block_tag_valid, block_tag);
  import "DPI-C" function void ptoref_dpi_add_write(chandle model, longint rd, data);
  import "DPI-C" function void ptoref_dpi_add_access(chandle model, longint is_store, addr, size, data);
  import "DPI-C" function void ptoref_dpi_add_tile(
      chandle model, longint index, dtype, rows, columns, bit [511:0] data, int bytes, longint pes);
  import "DPI-C" function void ptoref_dpi_add_store(chandle model, longint addr, bit [511:0] data, int bytes);
  import "DPI-C" function int ptoref_dpi_late_tile(
      chandle model, longint block_tag, index, dtype, rows, columns, offset, bit [511:0] data, int bytes,
      longint flags, pes);
  import "DPI-C" function int ptoref_dpi_late_store(
      chandle model, longint block_tag, addr, bit [511:0] data, int bytes);
  import "DPI-C" function int ptoref_dpi_agent_write(chandle model, longint addr, bit [511:0] data, int bytes);
  import "DPI-C" function int ptoref_dpi_interrupt(chandle model, longint number, cause);

  function automatic void ptoref_require_known(chandle model, bit is_unknown, string call);
    if (is_unknown) void'(ptoref_dpi_refuse(model, {call, ": a value that counts has x or z bits"}));
  endfunction

  function automatic bit ptoref_has_unknown(ptoref_data data, int bytes);
    return $isunknown(data << 512 - 8 * bytes);
  endfunction

  // Ends the simulation with the report, unless the status is 0.
  function automatic void ptoref_require(chandle model, int status);
    if (status != 0) $fatal(1, "%s", ptoref_report(model));
  endfunction

  // One instruction, in the fields of a trace record, with the effects that have been added since the last one.
  function automatic int ptoref_check(
      chandle model, ptoref_word pc, insn = 0, len = 0, next_pc = 0, flags = 0, wb_valid = 0, wb_rd = 0, wb_data = 0,
      mem_valid = 0, mem_is_store = 0, mem_addr = 0, mem_size = 0, mem_wdata = 0, mem_rdata = 0,
      trap_valid = 0, trap_cause = 0, traparg0 = 0,
      interrupt_valid = 0, interrupt_number = 0, interrupt_cause = 0, interrupts_raised = 0,
      pe = 0, seq = 0, slot = 0, block_tag_valid = 0, block_tag = 0);
    ptoref_require_known(model,
        $isunknown({pc, len == 0 ? insn : insn << 64 - 8 * len, len, next_pc, flags, interrupts_raised, pe, seq, slot})
        || $isunknown({wb_valid, mem_valid, trap_valid, interrupt_valid, block_tag_valid})
        || wb_valid[0] && $isunknown({wb_rd, wb_data})
        || mem_valid[0] && $isunknown({mem_is_store, mem_addr, mem_size, mem_is_store[0] ? mem_wdata : mem_rdata})
        || trap_valid[0] && $isunknown({trap_cause, traparg0})
        || interrupt_valid[0] && $isunknown({interrupt_number, interrupt_cause})
        || block_tag_valid[0] && $isunknown(block_tag), "ptoref_check");
    return ptoref_dpi_check(
        model, pc, insn, len, next_pc, flags, wb_valid, wb_rd, wb_data,
        mem_valid, mem_is_store, mem_addr, mem_size, mem_wdata, mem_rdata, trap_valid, trap_cause, traparg0,
        interrupt_valid, interrupt_number, interrupt_cause, interrupts_raised, pe, seq, slot, block_tag_valid,
        block_tag);
  endfunction

  // These four add to the lists of the next commit.
  function automatic void ptoref_add_write(chandle model, ptoref_word rd, data);
    ptoref_require_known(model, $isunknown({rd, data}), "ptoref_add_write");
    ptoref_dpi_add_write(model, rd, data);
  endfunction

  function automatic void ptoref_add_access(chandle model, ptoref_word is_store, addr, size, data);
    ptoref_require_known(model, $isunknown({is_store, addr, size, data}), "ptoref_add_access");
    ptoref_dpi_add_access(model, is_store, addr, size, data);
  endfunction

  // The next bytes of tile `index`, whose type is given by its code.
  function automatic void ptoref_add_tile(
      chandle model, ptoref_word index, dtype, rows, columns, ptoref_data data, int bytes, ptoref_word pes = 0);
    ptoref_require_known(
        model, $isunknown({index, dtype, rows, columns, pes}) || ptoref_has_unknown(data, bytes), "ptoref_add_tile");
    ptoref_dpi_add_tile(model, index, dtype, rows, columns, data, bytes, pes);
  endfunction

  function automatic void ptoref_add_store(chandle model, ptoref_word addr, ptoref_data data, int bytes);
    ptoref_require_known(model, $isunknown(addr) || ptoref_has_unknown(data, bytes), "ptoref_add_store");
    ptoref_dpi_add_store(model, addr, data, bytes);
  endfunction

  // A part of tile `index` of a tagged block, from byte `offset`, or some of its stores. `flags` are those it raised.
  function automatic int ptoref_late_tile(
      chandle model, ptoref_word block_tag, index, dtype, rows, columns, offset, ptoref_data data, int bytes,
      ptoref_word flags = 0, pes = 0);
    ptoref_require_known(model,
        $isunknown({block_tag, index, dtype, rows, columns, offset, flags, pes}) || ptoref_has_unknown(data, bytes),
        "ptoref_late_tile");
    return ptoref_dpi_late_tile(model, block_tag, index, dtype, rows, columns, offset, data, bytes, flags, pes);
  endfunction

  function automatic int ptoref_late_store(chandle model, ptoref_word block_tag, addr, ptoref_data data, int bytes);
    ptoref_require_known(model, $isunknown({block_tag, addr}) || ptoref_has_unknown(data, bytes), "ptoref_late_store");
    return ptoref_dpi_late_store(model, block_tag, addr, data, bytes);
  endfunction

  // The RTL has taken an interrupt, and the next commit is its handler's first.
  function automatic int ptoref_interrupt(chandle model, ptoref_word number, cause = 0);
    ptoref_require_known(model, $isunknown({number, cause}), "ptoref_interrupt");
    return ptoref_dpi_interrupt(model, number, cause);
  endfunction

  // Another agent, such as DMA, has written to memory, after all the commits so far.
  function automatic int ptoref_agent_write(chandle model, ptoref_word addr, ptoref_data data, int bytes);
    ptoref_require_known(model, $isunknown(addr) || ptoref_has_unknown(data, bytes), "ptoref_agent_write");
    return ptoref_dpi_agent_write(model, addr, data, bytes);
  endfunction
endpackage
