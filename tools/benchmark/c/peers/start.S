/* Runs a program on Spike or on QEMU. */
.globl _start, tohost, fromhost
_start: la sp, top; li a0, TURNS; call work
#ifdef SPIKE
    li a0, 1; la t0, tohost; sd a0, 0(t0); 1: j 1b
#else
    li a0, 0; li a7, 93; ecall
#endif
.data; .p2align 6; tohost: .quad 0; .p2align 6; fromhost: .quad 0
.bss; .p2align 4; .space 1 << 20; top:
