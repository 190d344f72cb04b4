# D += A x B in FP32, on four PEs. Each PE has 16 rows of A and of D, and all use the one copy of B in a shared tile.
#
# K is taken in parts. For each part, every PE loads its quarter of the shared tile. The product then waits for all
# four, and the next load waits until all have read the tile, so the program needs no flags.
#
#     ptoref asm product.s -o product.bin
#     ptoref run product.bin --pes 4 --load 0x10000=a.npy --load 0x20000=b.npy --dump 0x30000:4096=d.npy

        .equ    ROWS, 16                # on each PE
        .equ    N, 16
        .equ    K, 48
        .equ    DEPTH, 16               # of one part
        .equ    A, 0x10000              # in: 4 * ROWS x K
        .equ    B, 0x20000              # in: K x N
        .equ    D, 0x30000              # in and out: 4 * ROWS x N

        BSTART.SYS
        ssrget  THREAD_ID, ->s0
        C.BSTART.STD
        hl.liu  ROWS * K * 4, ->t
        hl.liu  A, ->t
        madd    s0, t#2, t#1, ->a0      # this PE's rows of A
        hl.liu  B, ->a1
        hl.liu  ROWS * N * 4, ->t
        hl.liu  D, ->t
        madd    s0, t#2, t#1, ->a2      # and of D
        addi    zero, K * 4, ->s1       # the strides
        addi    zero, N * 4, ->s2
        addi    zero, K, ->s3           # how much of K is left

        BSTART.TLOAD FP32               # the sums start as D is
        B.DATR  ND2M16, DTYPE_NONE, Zero
        C.B.DIMI N, ->LB0
        C.B.DIMI ROWS, ->LB1
        B.IOR   [a2, s2]
        B.IOT   mask=1111, last, ->n<1KB>

next_part:
        BSTART.TLOAD FP32               # ROWS x DEPTH of A
        B.DATR  ND2M16, DTYPE_NONE, Zero
        C.B.DIMI DEPTH, ->LB0
        C.B.DIMI ROWS, ->LB1
        B.IOR   [a0, s1]
        B.IOT   mask=1111, last, ->t<1KB>

        BSTART.TLOAD FP32               # a quarter of DEPTH x N of B
        C.B.DIMI N, ->LB0
        C.B.DIMI DEPTH, ->LB1
        C.B.DIMI N, ->LB2
        B.IOR   [a1, s2]
        B.IOS   mask=1111, ->S0<1KB>

        BSTART.TMATMUL.ACC FP32
        B.FPATR 0, 0, 0, 0, 0, 0, 0, 0, 0
        C.B.DIMI ROWS, ->LB0
        C.B.DIMI N, ->LB1
        C.B.DIMI DEPTH, ->LB2
        B.IOS   S0, mask=1111
        B.IOT   n#1, t#1, mask=1111, last, ->n<1KB>

        C.BSTART COND, next_part
        addi    a0, DEPTH * 4, ->a0
        addi    a1, DEPTH * N * 4, ->a1
        subi    s3, DEPTH, ->s3
        c.setc.ne s3, zero

        BSTART.TSTORE FP32
        B.DATR  M162ND, DTYPE_NONE, Zero
        C.B.DIMI N, ->LB0
        C.B.DIMI ROWS, ->LB1
        B.IOR   [a2, s2]
        B.IOT   n#1, mask=1111, last
        C.BSTOP
