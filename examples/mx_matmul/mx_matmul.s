# D += A x B in FP8 with MX scales, one 32 x 32 tile of D at a time.
#
# A is M x K and B is K x N, both E4M3. Every 32 elements along K have one E8M0 scale, so the scales of A are
# M x K/32, and those of B are K/32 x N. D is M x N in FP32. All five lie in memory row by row.

        .equ    M, 64
        .equ    N, 96
        .equ    K, 256
        .equ    TILE, 32                # the rows and the columns of a tile of D
        .equ    DEPTH, 64               # how much of K one product takes
        .equ    A, 0x10000
        .equ    A_SCALES, 0x20000
        .equ    B, 0x30000
        .equ    B_SCALES, 0x40000
        .equ    D, 0x50000

        C.BSTART.STD
        addi    zero, K, ->s0           # the strides, in bytes: of A,
        addi    zero, K / 32, ->s1      # of its scales,
        addi    zero, N, ->s2           # of B and of its scales,
        addi    zero, 4 * N, ->s3       # and of D
        c.movi  0, ->s4                 # the first row of this tile

next_row:
        C.BSTART.STD
        c.movi  0, ->s5                 # its first column

next_column:
        C.BSTART.STD
        lui     A >> 12, ->t
        madd    s4, s0, t#1, ->a0
        lui     A_SCALES >> 12, ->t
        madd    s4, s1, t#1, ->a1
        lui     B >> 12, ->t
        add     t#1, s5, ->a2
        lui     B_SCALES >> 12, ->t
        add     t#1, s5, ->a3
        lui     D >> 12, ->t
        madd    s4, s3, t#1, ->t
        add     t#1, s5<<2, ->a4
        addi    zero, K, ->s6           # how much of K is left

        BSTART.TLOAD FP32               # the sums start as D is
        B.DATR  ND2M32, DTYPE_NONE, Zero
        C.B.DIMI TILE, ->LB0
        C.B.DIMI TILE, ->LB1
        B.IOR   [a4, s3]
        B.IOT   mask=1111, last, ->n<4KB>

next_depth:
        BSTART.TLOAD E4M3               # TILE x DEPTH of A
        B.DATR  ND2M32, DTYPE_NONE, Zero
        C.B.DIMI DEPTH, ->LB0
        C.B.DIMI TILE, ->LB1
        B.IOR   [a0, s0]
        B.IOT   mask=1111, last, ->t<2KB>

        BSTART.TLOAD E8M0
        C.B.DIMI DEPTH / 32, ->LB0
        C.B.DIMI TILE, ->LB1
        B.IOR   [a1, s1]
        B.IOT   mask=1111, last, ->u<128B>

        BSTART.TLOAD E4M3               # DEPTH x TILE of B
        B.DATR  ND2N8, DTYPE_NONE, Zero
        C.B.DIMI TILE, ->LB0
        C.B.DIMI DEPTH, ->LB1
        B.IOR   [a2, s2]
        B.IOT   mask=1111, last, ->t<2KB>

        BSTART.TLOAD E8M0
        C.B.DIMI TILE, ->LB0
        C.B.DIMI DEPTH / 32, ->LB1
        B.IOR   [a3, s2]
        B.IOT   mask=1111, last, ->u<128B>

        BSTART.TMATMULMX.ACC E4M3
        B.FPATR 0, 0, 0, 0, 0, 0, 0, 0, 0           # keep the sums as they are
        C.B.DIMI TILE, ->LB0
        C.B.DIMI TILE, ->LB1
        C.B.DIMI DEPTH, ->LB2
        B.IOT   n#1, mask=1111                      # the sums so far
        B.IOT   t#2, u#2, mask=1111                 # A and its scales
        B.IOT   t#1, u#1, mask=1111, last, ->n<4KB> # B and its scales

        C.BSTART COND, next_depth
        addi    a0, DEPTH, ->a0
        addi    a1, DEPTH / 32, ->a1
        addi    zero, DEPTH, ->t
        madd    t#1, s2, a2, ->a2
        addi    a3, DEPTH / 32 * N, ->a3
        subi    s6, DEPTH, ->s6
        c.setc.ne s6, zero

        BSTART.TSTORE FP32
        B.DATR  M322ND, DTYPE_NONE, Zero
        C.B.DIMI TILE, ->LB0
        C.B.DIMI TILE, ->LB1
        B.IOR   [a4, s3]
        B.IOT   n#1, mask=1111, last

        C.BSTART COND, next_column
        addi    s5, TILE, ->s5
        setc.nei s5, N

        C.BSTART COND, next_row
        addi    s4, TILE, ->s4
        setc.nei s4, M
        C.BSTOP
