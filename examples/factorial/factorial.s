# Prints 1! to 20! with two recursive functions. It is an ELF program, so it has a stack, the UART and the exit call.
#
#     ptoref asm factorial.s -o factorial.elf --base 0x10000
#     ptoref run factorial.elf

        .equ    LAST, 20
        .equ    UART, 0x10000000
        .equ    EXIT, 94

_start:
        C.BSTART.STD
        hl.liu  UART, ->s8

        BSTART.CALL factorial, finish, ->ra
        addi    zero, LAST, ->a0
finish:
        C.BSTART.SYS
        c.movi  0, ->a0                 # the status
        addi    zero, EXIT, ->a7
        acrc    1
        C.BSTOP

# Gives a0! in a0, and prints a line for each of 1 to a0 on the way back up.
factorial:
        FENTRY  [ra ~ s1], sp!, 32
        C.BSTART COND, .Lreturn         # 0! is 1
        c.movr  a0, ->s0
        c.movi  1, ->s1
        setc.eqi s0, 0

        BSTART.CALL factorial, .Lmultiply, ->ra
        subi    s0, 1, ->a0
.Lmultiply:
        BSTART.CALL print_number, .Lequals, ->ra
        mul     s0, a0, ->s1
        c.movr  s0, ->a0
.Lequals:
        BSTART.CALL print_text, .Lproduct, ->ra
        hl.liu  equals, ->a0
.Lproduct:
        BSTART.CALL print_number, .Lend_line, ->ra
        c.movr  s1, ->a0
.Lend_line:
        BSTART.CALL print_text, .Lreturn, ->ra
        hl.liu  newline, ->a0
.Lreturn:
        C.BSTART.STD
        c.movr  s1, ->a0
        FRET.STK [ra ~ s1], sp!, 32

# Prints a0 in decimal: first a0 / 10, unless that is 0, and then the last digit.
print_number:
        FENTRY  [ra ~ s0], sp!, 16
        C.BSTART COND, .Ldigit
        c.movi  10, ->t
        remu    a0, t#1, ->s0
        divu    a0, t#1, ->a0
        setc.eqi a0, 0

        BSTART.CALL print_number, .Ldigit, ->ra
.Ldigit:
        C.BSTART.STD
        addi    s0, '0', ->t
        sbi     t#1, [s8, 0]
        FRET.STK [ra ~ s0], sp!, 16

# Prints the text at a0, which is not empty, up to its zero byte. It calls nothing, so it needs no frame.
print_text:
        C.BSTART COND, print_text
        lbui    [a0, 0], ->t
        sbi     t#1, [s8, 0]
        addi    a0, 1, ->a0
        lbui    [a0, 0], ->t
        setc.nei t#1, 0

        C.BSTART.STD RET
        C.BSTOP

        .data
equals:  .asciz "! = "
newline: .asciz "\n"
