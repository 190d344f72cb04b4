"""Makes one program: builds it, runs it again from the start on a new machine, and starts over if the two disagree."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from ptoref.errors import InputError, NotModelledError
from ptoref.gen import boot, faults, traps
from ptoref.gen.backends import machine_settings
from ptoref.gen.four_streams import FourStreams
from ptoref.gen.mix import mixed
from ptoref.gen.options import Options
from ptoref.gen.program import Program, Raised
from ptoref.gen.rng import Rng
from ptoref.gen.stream import Stream
from ptoref.gen.trials import Rejected
from ptoref.machine.machine import Machine
from ptoref.machine.records import RunResult

_ATTEMPTS = 20
_SHARE_FOR_A_FAULT = 4  # A program that is to fault keeps a quarter of its room for that.
_TIMER_PERIODS = 300, 2000  # the least and the most steps
_SPARE_STEPS = 20_000  # for what no trial has run: handlers of interrupts, waits for other PEs, and the end


def name_of(seed: int, index: int) -> str:
    return f"seed{seed}-{index:04}"


def generate(
    seed: int, options: Options | None = None, index: int = 0, run: Callable[[Machine, int], RunResult] = Machine.run
) -> Program:
    """Program number `index` of a seed. It depends on those three alone. `run` makes the run that confirms it."""
    options, name = mixed(options or Options(), index), name_of(seed, index)
    settings = machine_settings(options)
    new_machine = partial(options.machine, options.addresses.stop, **settings)
    for attempt in range(_ATTEMPTS):
        rng = Rng(f"{seed}/{index}/{attempt}")
        with suppress(Rejected):
            if options.pes == 4:
                program = FourStreams(options, rng, new_machine).build(name)
            else:
                program = _one_stream(name, options, rng, new_machine())
            with suppress(NotModelledError):
                machine = program.machine(**settings) if options.pes == 1 else program.machine()
                result = run(machine, 2 * program.result.steps + _SPARE_STEPS)
                if result.fault == program.result.fault and (result.fault or _has_ended_well(options, machine)):
                    return replace(program, result=result)
    raise InputError(f"no program of seed {seed} ran twice to the same end in {_ATTEMPTS} attempts")


def _has_ended_well(options: Options, machine: Machine) -> bool:
    if options.end != "fall":
        return machine.exit_status == 0
    return all(machine.pe(number).pc == options.addresses.stop for number in range(options.pes))


def _one_stream(name: str, options: Options, rng: Rng, machine: Machine) -> Program:
    stream = Stream(options, rng, machine, options.addresses)
    will_fault, is_interrupted = rng.chance(options.faults), rng.chance(options.interrupts)
    # The handlers of one kind would catch the other, and any handler would catch a final fault.
    takes_traps = options.traps > 0 and not will_fault and not is_interrupted
    stream.context.has_handlers = takes_traps or is_interrupted

    stream.is_interrupted = is_interrupted
    stream.start()
    if takes_traps or will_fault:
        stream.require("end of memory", faults.mark_end_of_memory)
    timer_period = rng.between(*_TIMER_PERIODS) if is_interrupted and rng.chance(0.5) else 0
    if is_interrupted:
        stream.require("interrupt handlers", partial(traps.install_interrupt_handlers, period=timer_period))
    check = boot.SelfCheck(stream.draft, stream.exit_code) if stream.exit_code and options.self_check else None

    with stream.keeping_room(options.room // _SHARE_FOR_A_FAULT if will_fault else boot.room_to_end(options)):
        tests = stream.add_tests(rng.below(options.length) if will_fault else options.length, takes_traps, check)
    if not tests and not will_fault and not stream.has_trapped:
        raise stream.nothing_legal()

    fault = faults.add_final_fault(stream.context) if will_fault else None
    if not fault:
        stream.end()
    steps = stream.context.steps
    return Program(
        name,
        options,
        tuple(sorted(stream.draft.parts)),
        RunResult("fault" if fault else "end", steps, fault),
        stream.has_trapped,
        _interrupts(rng, steps) if is_interrupted else (),
        timer_period > 0,
        stream.context.feature_map,
        frozenset(stream.context.tested),
    )


def _interrupts(rng: Rng, steps: int) -> tuple[Raised, ...]:
    """Some come at one moment, which shows their priority. None has a number of the timer."""
    moments, numbers = [rng.below(steps) for _ in range(rng.size(16))], rng.shuffled((0, 2, *range(4, 64)))
    moments += moments[: rng.below(len(moments))]
    return tuple(sorted(Raised(step, numbers.pop(), rng.bits(24)) for step in moments))
