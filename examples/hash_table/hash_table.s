# Inserts 64 keys at once into a hash table with linear probing. A key is a U32 other than 0, which marks an empty slot.
#
# In each round, every lane offers its key to its slot with a compare-and-swap. A lane whose slot holds another key
# moves to the next slot. A lane that has settled finds its own key there in later rounds, so it needs no mask, and
# equal keys share a slot. The table may hold keys already, but must have room for the new ones.
#
#     ptoref asm hash_table.s -o hash_table.bin
#     ptoref run hash_table.bin --load 0x10000=keys.npy --dump 0x20000:512=table.npy

        .equ    N, 64
        .equ    SLOT_BITS, 7
        .equ    KEYS, 0x10000           # in: N keys
        .equ    TABLE, 0x20000          # in and out: 128 slots
        .equ    PLACES, 0x21000         # out: where each key is, in bytes from TABLE
        .equ    UNSETTLED, 0x22000      # a word that is 0 once every lane has its slot

        C.BSTART.STD
        hl.liu  KEYS, ->a0
        hl.liu  TABLE, ->a1
        hl.liu  PLACES, ->a2
        hl.liu  UNSETTLED, ->a3
        hl.liu  2654435761, ->s0        # about 2^32 over the golden ratio
        hl.liu  32 - SLOT_BITS, ->s1
        hl.liu  4, ->s2                 # the bytes of a slot
        hl.liu  (4 << SLOT_BITS) - 1, ->s3

        BSTART.TLOAD U32                # m#1 = the keys
        C.B.DIMI N, ->LB0
        B.IOR   [a0]
        B.IOT   mask=1111, last, ->m<256B>

        BSTART.VEC TEXPANDS, U32        # n#1 = zeros
        C.B.DIMI N, ->LB0
        B.IOT   mask=1111, last, ->n<256B>

# u#1 = each lane's place. It starts at the slot that the top bits of key * s0 name.
        BSTART.VEC TMULS, U32
        C.B.DIMI N, ->LB0
        B.IOR   [s0]
        B.IOT   m#1, mask=1111, last, ->t<256B>

        BSTART.VEC TSHRS, U32
        C.B.DIMI N, ->LB0
        B.IOR   [s1]
        B.IOT   t#1, mask=1111, last, ->t<256B>

        BSTART.VEC TMULS, U32
        C.B.DIMI N, ->LB0
        B.IOR   [s2]
        B.IOT   t#1, mask=1111, last, ->u<256B>

round:
        BSTART.MGATHER.CAS U32          # take the slot if it is empty; t#1 = what it held
        C.B.DIMI N, ->LB0
        B.IOR   [a1]
        B.IOT   u#1, n#1, mask=1111
        B.IOT   m#1, mask=1111, last, ->t<256B>

# A lane has settled if its slot held 0 or its own key: if min(held, held XOR key) is 0.
        BSTART.VEC TXOR, U32
        C.B.DIMI N, ->LB0
        B.IOT   t#1, m#1, mask=1111, last, ->t<256B>

        BSTART.VEC TMIN, U32
        C.B.DIMI N, ->LB0
        B.IOT   t#1, t#2, mask=1111, last, ->t<256B>

        BSTART.VEC TCMPS, U32           # equal to 0?
        C.B.DIMI N, ->LB0
        B.IOT   t#1, mask=1111, last, ->t<128B>

        BSTART.VEC TSELS, U32           # t#1 = how far each lane moves: 0, or one slot
        C.B.DIMI N, ->LB0
        B.IOR   [s2]
        B.IOT   t#1, n#1, mask=1111, last, ->t<256B>

        BSTART.VEC TADD, U32
        C.B.DIMI N, ->LB0
        B.IOT   u#1, t#1, mask=1111, last, ->u<256B>

        BSTART.VEC TANDS, U32           # the slot after the last is the first
        C.B.DIMI N, ->LB0
        B.IOR   [s3]
        B.IOT   u#1, mask=1111, last, ->u<256B>

# Go round again if any lane moved.
        BSTART.SFU TROWMAX, U32
        C.B.DIMI N, ->LB0
        B.IOT   t#1, mask=1111, last, ->t<128B>

        BSTART.TSTORE U32
        B.IOR   [a3]
        B.IOT   t#1, mask=1111, last

        C.BSTART COND, round
        lwi     [a3, 0], ->t
        setc.nei t#1, 0

        BSTART.TSTORE U32
        B.IOR   [a2]
        B.IOT   u#1, mask=1111, last
        C.BSTOP
