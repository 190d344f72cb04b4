# The variant starts here. It installs a handler while interrupts are masked, and then runs the program at 0.
        BSTART.SYS
        ssrset  zero, ECONFIG_ACRn
        hl.liu  handler, ->t
        ssrset  t#1, EVBASE_ACRn
        addi    zero, 1, ->t
        ssrset  t#1, ECONFIG_ACRn
        BSTART  DIRECT, 0
        C.BSTOP

handler:
        BSTART.SYS
        ssrget  TRAPARG0_ACRn, ->t
        ssrset  t#1, EOIEI_ACRn
        acre    0
