"""Compiles ASL to machine code: lowering to routines, LLVM, and calling the result."""
