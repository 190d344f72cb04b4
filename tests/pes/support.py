"""Small programs for four PEs. Each starts with its PE's number in s0."""

from tests.programs import prepare

PES = range(4)
OWN_NUMBER = "BSTART.SYS\n ssrget THREAD_ID, ->s0\n C.BSTART.STD\n"

# The handler logs the interrupt's number and the time at s2, sets the flag at a3, and moves the timer on by a4.
WITH_HANDLER = """
    C.BSTART DIRECT, start
handler:
    BSTART.SYS
    ssrget TIME, ->u
    sdi u#1, [s2, 8]
    ssrget TRAPARG0_ACRn, ->t
    sdi t#1, [s2, 0]
    swi t#1, [a3, 0]
    ssrset t#1, EOIEI_ACRn
    addi s2, 16, ->s2
    add u#1, a4, ->t
    ssrset t#1, TIMER_TIMECMP_ACRn
    acre 0
start:
    BSTART.SYS
    add s2, s0<<12, ->s2
    hl.liu handler, ->t
    ssrset t#1, EVBASE_ACRn
    ssrset a4, TIMER_TIMECMP_ACRn
    C.BSTART.STD
"""
COUNT_TO_200 = "again:\n C.BSTART COND, again\n addi a0, 1, ->a0\n setc.ltui a0, 200\n C.BSTART.STD\n"


def four(text, **setup):
    return prepare(f"{OWN_NUMBER}{text}\n C.BSTART.STD\n C.BSTOP", pes=4, **setup)


def ended(machine):
    result = machine.run(1_000_000)
    assert result.reason == "end", result
    return machine


def each(machine, register):
    return [machine.pe(pe).gpr[register] for pe in PES]


def only_on(pe, text, label="skip"):
    return f"C.BSTART COND, {label}\n setc.nei s0, {pe}\n C.BSTART.STD\n {text}\n{label}:\n C.BSTART.STD\n"


def fill(register, mask="1111"):
    """t#1 becomes 32 copies of a register."""
    return f"BSTART.VEC TEXPANDS, U32\n C.B.DIMI 32, ->LB0\n B.IOR [{register}]\n B.IOT mask={mask}, last, ->t<128B>\n"


def move(peer, mask="1111"):
    return f"BSTART.GMOV U32\n B.IOR [{peer}]\n B.IOT t#1, mask={mask}, last, ->t<128B>\n"


def share(kind="PUBLISH"):
    return f"BSTART.TMOV.L2S.{kind} U32\n B.IOT t#1, mask=1111, last\n B.IOS mask=1111, ->S1<128B>\n"


def take(kind="BROADCAST", mask="1111"):
    return f"BSTART.TMOV.S2L.{kind} U32\n B.IOS S1, mask={mask}\n B.IOT mask={mask}, last, ->u<128B>\n"


def elements(machine, pe, name):
    return list(machine.pe(pe).tile(name).elements)
