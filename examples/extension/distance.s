# The distances between eight pairs of E3M4 numbers, at 0x1000 and 0x1008, and the mean of a0 and a1.

        C.BSTART.STD
        avgu    a0, a1, ->a2
        hl.liu  0x1000, ->s0
        hl.liu  0x1008, ->s1

        BSTART.TLOAD E3M4
        C.B.DIMI 8, ->LB0
        B.IOR   [s0, zero]
        B.IOT   mask=1111, last, ->t<128B>

        BSTART.TLOAD E3M4
        C.B.DIMI 8, ->LB0
        B.IOR   [s1, zero]
        B.IOT   mask=1111, last, ->t<128B>

        BSTART.VEC TABSDIFF, E3M4
        C.B.DIMI 8, ->LB0
        B.IOT   t#2, t#1, mask=1111, last, ->u<128B>
        BSTOP
