# The softmax of each row of a 64 x 100 FP32 matrix, 16 rows at a time:
#
#     y[r, c] = exp(x[r, c] - max(x[r])) / sum(exp(x[r] - max(x[r])))
#
#     ptoref asm softmax.s -o softmax.bin
#     ptoref run softmax.bin --load 0x10000=x.npy --dump 0x20000:25600=y.npy

        .equ    ROWS, 64
        .equ    COLUMNS, 100
        .equ    STRIP, 16               # the rows of one tile
        .equ    WIDTH, 128              # a tile's rows are a power of two wide; the rest is padding
        .equ    X, 0x10000              # in
        .equ    Y, 0x20000              # out

        C.BSTART.STD
        hl.liu  X, ->a0
        hl.liu  Y, ->a1
        hl.liu  4 * COLUMNS, ->a2       # the bytes from one row to the next
        hl.liu  ROWS, ->a3              # the rows still to do

strip:
        BSTART.TLOAD FP32               # t#1 = x
        C.B.DIMI COLUMNS, ->LB0
        C.B.DIMI STRIP, ->LB1
        C.B.DIMI WIDTH, ->LB2
        B.IOR   [a0, a2]
        B.IOT   mask=1111, last, ->t<8KB>

        BSTART.SFU TROWMAX, FP32        # u#1 = the maximum of each row
        C.B.DIMI COLUMNS, ->LB0
        C.B.DIMI STRIP, ->LB1
        C.B.DIMI WIDTH, ->LB2
        B.IOT   t#1, mask=1111, last, ->u<128B>

        BSTART.SFU TROWEXPANDEXPDIF, FP32       # t#1 = exp(x - maximum), which cannot overflow
        C.B.DIMI COLUMNS, ->LB0
        C.B.DIMI STRIP, ->LB1
        C.B.DIMI WIDTH, ->LB2
        B.IOT   t#1, u#1, mask=1111, last, ->t<8KB>

        BSTART.SFU TROWSUM, FP32        # u#1 = the sum of each row, from left to right
        C.B.DIMI COLUMNS, ->LB0
        C.B.DIMI STRIP, ->LB1
        C.B.DIMI WIDTH, ->LB2
        B.IOT   t#1, mask=1111, last, ->u<128B>

        BSTART.SFU TROWEXPANDDIV, FP32  # t#1 = y
        C.B.DIMI COLUMNS, ->LB0
        C.B.DIMI STRIP, ->LB1
        C.B.DIMI WIDTH, ->LB2
        B.IOT   t#1, u#1, mask=1111, last, ->t<8KB>

        BSTART.TSTORE FP32
        B.IOR   [a1, a2]
        B.IOT   t#1, mask=1111, last

        C.BSTART COND, strip
        hl.addi a0, 4 * COLUMNS * STRIP, ->a0
        hl.addi a1, 4 * COLUMNS * STRIP, ->a1
        subi    a3, STRIP, ->a3
        setc.nei a3, 0
        C.BSTOP
