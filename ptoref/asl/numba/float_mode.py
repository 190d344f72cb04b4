"""Keeps the host's floating-point mode out of our results.

Any library in the process may change the rounding direction, flush subnormals or unmask traps, at any time. So the
default mode is set around each piece of work that uses the host's floats, and the caller's mode is put back after it.
"""

import ctypes
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_C = ctypes.PyDLL(None)
_Environment = ctypes.c_uint64 * 16  # larger than any fenv_t
_DEFAULT = ctypes.byref(ctypes.c_char.in_dll(_C, "_FE_DFL_ENV")) if sys.platform == "darwin" else ctypes.c_void_p(-1)

# 8064 is 0x1F80, the default of MXCSR. Its low six bits are sticky flags, which change no result.
_X86_GUARD = """
declare void @llvm.x86.sse.stmxcsr(ptr)
declare void @llvm.x86.sse.ldmxcsr(ptr)
@default_mxcsr = private constant i32 8064
define i32 @"{name}"(ptr %argument) {{
    %saved = alloca i32
    call void @llvm.x86.sse.stmxcsr(ptr %saved)
    %mxcsr = load i32, ptr %saved
    %mode = and i32 %mxcsr, -64
    %is_default = icmp eq i32 %mode, 8064
    br i1 %is_default, label %direct, label %switched
direct:
    %result = call i32 @"{callee}"(ptr %argument) noinline
    ret i32 %result
switched:
    call void @llvm.x86.sse.ldmxcsr(ptr @default_mxcsr)
    %same = call i32 @"{callee}"(ptr %argument) noinline
    call void @llvm.x86.sse.ldmxcsr(ptr %saved)
    ret i32 %same
}}
"""
_PORTABLE_GUARD = """
@_FE_DFL_ENV = external global i8
declare i32 @fegetenv(ptr)
declare i32 @fesetenv(ptr)
define i32 @"{name}"(ptr %argument) {{
    %saved = alloca [16 x i64]
    call i32 @fegetenv(ptr %saved)
    call i32 @fesetenv(ptr {default})
    %result = call i32 @"{callee}"(ptr %argument) noinline
    call i32 @fesetenv(ptr %saved)
    ret i32 %result
}}
"""


def guard_ir(triple: str, name: str, callee: str) -> str:
    """LLVM IR that defines `i32 name(ptr)`, which calls `i32 callee(ptr)` in the default mode.

    The callee is never inlined, since LLVM would then move its arithmetic across the change of mode.
    """
    guard = _X86_GUARD if triple.startswith("x86_64") else _PORTABLE_GUARD
    default = "@_FE_DFL_ENV" if "apple" in triple else "inttoptr (i64 -1 to ptr)"
    return guard.format(name=name, callee=callee, default=default)


@contextmanager
def default_float_mode() -> Iterator[None]:
    """The same for Python, NumPy and LLVM itself. It serves as a decorator too, and costs about two microseconds."""
    saved = _Environment()
    _C.fegetenv(saved)
    _C.fesetenv(_DEFAULT)
    try:
        yield
    finally:
        _C.fesetenv(saved)
