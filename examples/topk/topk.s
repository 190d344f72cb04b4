# The 32 greatest of 4,096 positive FP16 scores, greatest first, with their indices. Of equal scores, the earlier wins.
#
# Positive floats order as their bits do, so the search treats them as U16:
#   1. Two histograms find the 32nd greatest score, a byte at a time.
#   2. The lanes that reach it race for 32 slots, with compare-and-swap.
#   3. A gather and a sort put the winners in order.

        .equ    N, 4096
        .equ    K, 32
        .equ    SCORES, 0x10000         # in: N scores
        .equ    VALUES, 0x20000         # out: K scores
        .equ    INDICES, 0x21000        # out: K indices, as U16
        .equ    LIVE, 0x30000           # the scores, with each winner struck out
        .equ    COUNTS, 0x32000         # a cumulative histogram: 256 words
        .equ    FILTER, 0x33000         # the high byte of the 32nd score
        .equ    SLOTS, 0x34000          # K winners, and a zero that ends them

        C.BSTART.STD
        lui     SCORES >> 12, ->s0
        lui     LIVE >> 12, ->s1
        lui     COUNTS >> 12, ->s2
        lui     FILTER >> 12, ->s3
        lui     SLOTS >> 12, ->s4
        lui     N >> 12, ->s5
        subi    s5, K, ->s5             # how many scores lose
        subi    zero, 1, ->s6           # the mark of an empty slot
        c.movi  1, ->s7

        BSTART.TLOAD U16
        B.DIM   zero, N, ->LB0
        B.IOR   [s0]
        B.IOT   mask=1111, last, ->t<8KB>

        BSTART.TSTORE U16
        B.IOR   [s1]
        B.IOT   t#1, mask=1111, last

# 1. Count the high bytes. THISTOGRAM ignores its filter for this byte, but the block must still name one.
        BSTART.TLOAD U8
        B.IOR   [s3]
        B.IOT   mask=1111, last, ->u<128B>

        BSTART.SFU THISTOGRAM, U16
        B.DATR  NORM, U32, Max          # the pad field chooses byte 1
        B.IOT   t#1, u#1, mask=1111, last, ->m<1KB>

        BSTART.CALL find_bin, high_found, ->ra
high_found:
        C.BSTART.STD
        sbi     a0, [s3, 0]
        slli    a0, 8, ->s8

# Count the low bytes of the scores that have that high byte.
        BSTART.TLOAD U8
        B.IOR   [s3]
        B.IOT   mask=1111, last, ->u<128B>

        BSTART.SFU THISTOGRAM, U16
        B.DATR  NORM, U32, Zero         # byte 0
        B.IOT   t#1, u#1, mask=1111, last, ->m<1KB>

        BSTART.CALL find_bin, low_found, ->ra
low_found:
        C.BSTART.STD
        add     s8, a0, ->s8
        addi    s8, 1, ->s8             # the threshold: at first, just above the 32nd score

# 2. n#1 is each lane's index, n#2 a tile of empty marks, and n#3 one of zeros.
        BSTART.VEC TEXPANDS, U16
        B.DIM   zero, N, ->LB0
        B.IOT   mask=1111, last, ->n<8KB>

        BSTART.VEC TEXPANDS, U16
        B.DIM   zero, N, ->LB0
        B.IOR   [s6]
        B.IOT   mask=1111, last, ->n<8KB>

        BSTART.SFU TCI, U16
        B.DIM   zero, N, ->LB0
        B.IOT   mask=1111, last, ->n<8KB>

        BSTART.VEC TEXPANDS, U16        # empty the slots
        C.B.DIMI K, ->LB0
        B.IOR   [s6]
        B.IOT   mask=1111, last, ->t<128B>

        BSTART.TSTORE U16
        B.IOR   [s4]
        B.IOT   t#1, mask=1111, last

        C.BSTART.STD
        c.movr  s4, ->a1                # the slot to fill

race:
        BSTART.TLOAD U16
        B.DIM   zero, N, ->LB0
        B.IOR   [s1]
        B.IOT   mask=1111, last, ->t<8KB>

        BSTART.VEC TCMPS, U16
        B.DATR  NORM, DTYPE_NONE, Zero, cmode5      # at least the threshold?
        B.DIM   zero, N, ->LB0
        B.IOR   [s8]
        B.IOT   t#1, mask=1111, last, ->u<4KB>

        BSTART.VEC TSELS, U16           # those lanes offer their index, and the others the empty mark
        B.DIM   zero, N, ->LB0
        B.IOR   [s6]
        B.IOT   u#1, n#1, mask=1111, last, ->t<8KB>

        BSTART.MGATHER.CAS U16          # every lane aims at the one slot
        B.DIM   zero, N, ->LB0
        B.IOR   [a1]
        B.IOT   n#3, n#2, mask=1111
        B.IOT   t#1, mask=1111, last, ->t<8KB>

        C.BSTART COND, race             # if no lane reached the threshold, lower it to the 32nd score itself
        lhi     [a1, 0], ->a2
        cmp.eq  a2, s6, ->t
        sub     s8, t#1, ->s8
        c.setc.eq a2, s6

        C.BSTART COND, race             # strike the winner out, and go on while the next slot is empty
        add     s1, a2<<1, ->t
        shi     zero, [t#1, 0]
        addi    a1, 2, ->a1
        lhi     [a1, 0], ->t
        c.setc.eq t#1, s6

# 3. Fetch the winners' scores, sort them, and put their indices in the same order.
        BSTART.TLOAD U16
        C.B.DIMI K, ->LB0
        B.IOR   [s4]
        B.IOT   mask=1111, last, ->t<128B>

        BSTART.VEC TSHLS, U16           # a gather takes offsets in bytes
        C.B.DIMI K, ->LB0
        B.IOR   [s7]
        B.IOT   t#1, mask=1111, last, ->t<128B>

        BSTART.MGATHER FP16
        C.B.DIMI K, ->LB0
        B.IOR   [s0]
        B.IOT   t#1, mask=1111, last, ->t<128B>

        BSTART.SFU TSORT, FP16
        C.B.DIMI K, ->LB0
        B.IOR   [s7]                    # descending
        B.IOT   t#1, mask=1111, ->m<128B>
        B.IOT   mask=1111, last, ->t<256B>

        BSTART.VEC TSHLS, U32
        C.B.DIMI K, ->LB0
        B.IOR   [s7]
        B.IOT   t#1, mask=1111, last, ->t<256B>

        BSTART.MGATHER U16
        C.B.DIMI K, ->LB0
        B.IOR   [s4]
        B.IOT   t#1, mask=1111, last, ->t<128B>

        C.BSTART.STD
        lui     VALUES >> 12, ->a0
        lui     INDICES >> 12, ->a1

        BSTART.TSTORE FP16
        B.IOR   [a0]
        B.IOT   m#1, mask=1111, last

        BSTART.TSTORE U16
        B.IOR   [a1]
        B.IOT   t#1, mask=1111, last

        C.BSTART DIRECT, end
        C.BSTOP

# Gives in a0 the first bin of m#1 that counts more than s5 scores, and takes the scores below that bin from s5.
find_bin:
        BSTART.TSTORE U32
        B.IOR   [s2]
        B.IOT   m#1, mask=1111, last

        C.BSTART.STD
        subi    zero, 1, ->a0
        c.movi  0, ->a2
next_bin:
        C.BSTART COND, next_bin
        c.movr  a2, ->a3
        addi    a0, 1, ->a0
        lw      [s2, a0<<2], ->a2
        setc.geu s5, a2

        C.BSTART.STD RET
        sub     s5, a3, ->s5
        C.BSTOP
end:
