# Four PEs fill one hash table, with 16 keys each. A key is a U32 below 2^24 other than 0, which marks an empty slot.
#
# Every lane offers its key to a slot with MGATHER_CAS, and moves to the next slot if that holds another key. Lanes of
# all four PEs contend for the slots, and keys that are equal share one. Each PE then adds 1 to a counter. PE 0 waits
# until that is 4, and copies the finished table.
#
#     ptoref asm hash_table.s -o hash_table.bin
#     ptoref run hash_table.bin --pes 4 --load 0x10000=keys.npy --dump 0x21000:512=table.npy --schedule 7 --races

        .equ    LANES, 16
        .equ    SLOTS, 128
        .equ    AWAITED, 4              # With fewer, the copy races with the PEs that are still at work.
        .equ    KEYS, 0x10000           # in: 4 * LANES keys
        .equ    TABLE, 0x20000
        .equ    COPY, 0x21000           # out
        .equ    FINISHED, 0x22000       # the counter
        .equ    MOVED, 0x23000          # a word for each PE

        BSTART.SYS
        ssrget  THREAD_ID, ->s0
        C.BSTART.STD
        hl.liu  KEYS, ->t
        add     t#1, s0<<6, ->a0
        hl.liu  TABLE, ->a1
        hl.liu  FINISHED, ->a2
        hl.liu  MOVED, ->t
        add     t#1, s0<<2, ->a3
        hl.liu  4, ->s1                 # the bytes of a slot
        hl.liu  4 * SLOTS - 1, ->s2

        BSTART.TLOAD U32                # m#1 = this PE's keys
        C.B.DIMI LANES, ->LB0
        B.IOR   [a0]
        B.IOT   mask=1111, last, ->m<128B>

        BSTART.VEC TEXPANDS, U32        # n#1 = an empty slot in each lane
        C.B.DIMI LANES, ->LB0
        B.IOT   mask=1111, last, ->n<128B>

        BSTART.VEC TMULS, U32           # u#1 = 4 * key, the offset of the first slot to try
        C.B.DIMI LANES, ->LB0
        B.IOR   [s1]
        B.IOT   m#1, mask=1111, last, ->u<128B>

offer:
        BSTART.VEC TANDS, U32           # modulo the table
        C.B.DIMI LANES, ->LB0
        B.IOR   [s2]
        B.IOT   u#1, mask=1111, last, ->u<128B>

        BSTART.MGATHER.CAS U32          # t#1 = what the slots held
        C.B.DIMI LANES, ->LB0
        B.IOR   [a1]
        B.IOT   u#1, n#1, mask=1111
        B.IOT   m#1, mask=1111, last, ->t<128B>

# The step is min(held, held XOR key, 1) slots, which is none for a slot that was empty or had this key.
        BSTART.VEC TXOR, U32
        C.B.DIMI LANES, ->LB0
        B.IOT   m#1, t#1, mask=1111, last, ->t<128B>

        BSTART.VEC TMIN, U32
        C.B.DIMI LANES, ->LB0
        B.IOT   t#2, t#1, mask=1111, last, ->t<128B>

        BSTART.VEC TMULS, U32
        C.B.DIMI LANES, ->LB0
        B.IOR   [s1]
        B.IOT   t#1, mask=1111, last, ->t<128B>

        BSTART.VEC TMINS, U32
        C.B.DIMI LANES, ->LB0
        B.IOR   [s1]
        B.IOT   t#1, mask=1111, last, ->t<128B>

        BSTART.VEC TADD, U32
        C.B.DIMI LANES, ->LB0
        B.IOT   t#1, u#1, mask=1111, last, ->u<128B>

        BSTART.SFU TROWSUM, U32
        C.B.DIMI LANES, ->LB0
        B.IOT   t#1, mask=1111, last, ->t<128B>

        BSTART.TSTORE U32
        B.IOR   [a3]
        B.IOT   t#1, mask=1111, last

        C.BSTART COND, offer            # until no lane has moved
        lwi     [a3, 0], ->t
        c.setc.ne t#1, zero

        C.BSTART COND, done
        c.movi  1, ->t
        sw.add  [a2], t#1
        c.setc.ne s0, zero

await:
        C.BSTART COND, await
        lwi     [a2, 0], ->t
        setc.lti t#1, AWAITED

        BSTART.TLOAD U32
        C.B.DIMI SLOTS, ->LB0
        B.IOR   [a1]
        B.IOT   mask=1000, last, ->t<512B>

        C.BSTART.STD
        hl.liu  COPY, ->a0
        BSTART.TSTORE U32
        B.IOR   [a0]
        B.IOT   t#1, mask=1000, last

done:
        C.BSTART.STD
        C.BSTOP
