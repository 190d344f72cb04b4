"""Running one instruction on many operands, and reading words back."""

from tests.programs import CODE, prepare

ONES = 2**64 - 1


def signed(value, bits=64):
    value &= (1 << bits) - 1
    return value - (value >> bits - 1 << bits)


def outcomes(text, rows, results=("a3",), **setup):
    """Runs `text` with each row in a0, a1, ..., and gives the result registers and the flags."""
    machine = prepare(text, **setup)
    for row in rows:
        machine.pc, machine.flags = CODE, 0
        for n, value in enumerate(row):
            machine.gpr[f"a{n}"] = int(value)
        result = machine.run(max_steps=100)
        assert result.reason == "end", result
        yield (*(machine.gpr[name] for name in results), machine.flags)


def registers(machine, names):
    return [machine.gpr[name] for name in names.split()]


def words(*values):
    return b"".join(value.to_bytes(8, "little") for value in values)
