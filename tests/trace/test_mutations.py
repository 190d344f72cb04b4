"""Whatever is done to an effect of a good trace, in any dialect and through any interface, the check fails."""

import copy
import json
import random
from contextlib import suppress

import pytest

import ptoref
from ptoref.trace import checker
from ptoref.trace.linxcore import LinxCoreRows
from tests.trace import samples
from tests.trace.runner import REQUIRED, SILENCE, lockstep
from tests.trace.samples import DIALECTS, PROGRAM, WAIVERS, cli, lines_of, machine_for, save_program, steps_of, trace_of

COLLIDING = """
    BSTART.VEC TEXPANDS, U32; C.B.DIMI 4, ->LB0; B.IOR [a5]; B.IOT mask=1111, last, ->t<128B>
    BSTART.VEC TEXPANDS, U32; C.B.DIMI 4, ->LB0; B.IOT mask=1111, last, ->u<128B>
    BSTART.MSCATTER U32; C.B.DIMI 4, ->LB0; B.IOR [a2]; B.IOT t#1, u#1, mask=1111, last; C.BSTART.STD
"""
FAULTING = PROGRAM + COLLIDING + "lwi [a4, 0], ->a7"
FAULT = "DataAlignment"
GUARDS = {
    "wb_valid": ("wb_rd", "wb_data"),
    "dst0_valid": ("dst0_value", "dst0_data"),
    "mem_valid": ("mem_addr", "mem_size", "mem_is_store", "mem_is_load"),
    "trap_valid": ("trap_cause", "traparg0"),
}
BOOLEANS = ("_valid", "is_store", "is_load")


def compared_values(record):
    """The path of keys to each value of the record that a check compares."""
    keys = ["pc", "insn", "len", "next_pc", "flags", *GUARDS]
    keys += [key for guard, guarded in GUARDS.items() if record.get(guard) for key in guarded]
    keys += [f"{name}_data" for name in ("src0", "src1", "dst") if record.get(f"{name}_valid") and "dst_reg" in record]
    if record["mem_valid"]:
        keys.append(
            "mem_wdata"
            if record.get("mem_is_store", record["mem_wdata"] or not record.get("wb_valid"))
            else "mem_rdata"
        )
    yield from ((key,) for key in keys if key in record)
    for name in ("writes", "accesses", "tiles", "stores"):
        yield from ((name, n, key) for n, entry in enumerate(record.get(name, ())) for key in entry)


def changed(record, path, chance):
    record = holder = copy.deepcopy(record)
    for key in path[:-1]:
        holder = holder[key]
    key, value = path[-1], holder[path[-1]]
    if key == "dtype":
        holder[key] = "S32"
    elif key == "pes":
        holder[key] = value[1:]
    elif isinstance(value, str):
        holder[key] = f"{int(value, 16) ^ 1 << chance.randrange(4 * len(value)):0{len(value)}x}"
    else:
        holder[key] ^= 1 << chance.randrange(
            1 if key.endswith(BOOLEANS) else 16 if key == "insn" else chance.choice([3, 64])
        )
    if key == "dst0_valid":
        record["dst0_kind"] = 1
    return record


def has_effect(record):
    return any(record.get(key) for key in (*GUARDS, "writes", "tiles", "stores"))


class Good(list):
    """A trace that passes, with no waiver but for the kinds that its dialect has no fields for."""

    def __init__(self, dialect):
        super().__init__(trace_of(machine_for(FAULTING), dialect))
        self.dialect, self.options = dialect, {"unchecked": WAIVERS[dialect], "expect_fault": FAULT}

    def verdict(self, records):
        return samples.verdict(machine_for(FAULTING), records, **self.options)

    def failing_pc(self, records):
        """The pc of the instruction at which the check fails, or "refused" for bad input."""
        with suppress(ptoref.InputError):
            report = self.verdict(records)
            assert report.status == 1, report
            return report.difference.instruction and report.difference.instruction.pc
        return "refused"


@pytest.fixture(scope="module", params=DIALECTS)
def good(request):
    records = Good(request.param)
    assert records.verdict(records)
    return records


def every_change(good, seed):
    chance = random.Random(seed)
    changes = [(n, path) for n, record in enumerate(good) for path in compared_values(record)]
    return [(n, path, [*good[:n], changed(good[n], path, chance), *good[n + 1 :]]) for n, path in changes]


def assert_fail_there(good, changes):
    for n, path, records in changes:
        assert good.failing_pc(records) in (good[n]["pc"], "refused"), (path, records[n])


def test_changing_one_value_of_each_field(good):
    changes = every_change(good, seed=1)
    random.Random(2).shuffle(changes)
    assert_fail_there(good, {(path[0], path[-1], n % 2): (n, path, each) for n, path, each in changes}.values())


@pytest.mark.slow
def test_changing_any_value(good):
    assert_fail_there(good, every_change(good, seed=0))


def test_dropping_repeating_or_swapping_records(good):
    for n in random.Random(5).sample([n for n, record in enumerate(good[:-1]) if has_effect(record)], 12):
        assert not good.verdict(good[:n] + good[n + 1 :]), good[n]
        assert not good.verdict(good[: n + 1] + good[n:]), good[n]
        assert not good.verdict([*good[:n], good[n + 1], good[n], *good[n + 2 :]]), good[n]


def test_a_trace_cut_anywhere_is_short(good):
    for n in range(1, len(good), 7):
        is_open = good[n - 1]["next_pc"] == good[n - 1]["pc"]
        assert good.verdict(good[:n]).verdict in ("short", "mismatch" if is_open else "short"), n


def test_the_shortcut_changes_no_report(good, monkeypatch):
    def reports():
        thin = [samples.without(record, "insn", "mem_", "accesses") for record in good]
        yield samples.verdict(machine_for(FAULTING), thin)
        for records in (good, *(each for _, _, each in random.Random(3).sample(every_change(good, seed=4), 10))):
            with suppress(ptoref.InputError):
                yield good.verdict(records)

    quickly = list(reports())
    monkeypatch.setattr(checker, "shortcut_for", lambda *_: None)
    assert quickly == list(reports())


# Each effect, as the starts of its fields' names. The first field says whether a record has it.
EFFECTS = [
    ("wb_valid", "wb_", "dst_"),
    ("dst0_valid", "dst0_"),
    ("mem_valid", "mem_"),
    ("mem_is_store",),
    ("trap_valid", "trap"),
    *((key,) for key in ("traparg0", "insn", "next_pc", "flags", "writes", "accesses", "tiles", "stores")),
]


def removed(record, effect, chance):
    return samples.without(record, *effect)


def renamed(record, effect, chance):
    name = chance.choice(["{}x", "my_{}", "_{}", "zq{}zqzqzqzqzq"])
    return {name.format(key) if key.startswith(effect) else key: value for key, value in record.items()}


def altered(record, effect, chance):
    paths = [path for path in compared_values(record) if path[0].startswith(effect) and path[0] != "dst_data"]
    return changed(record, chance.choice(paths), chance)


def spoilt_traces(good, seed):
    """Each effect removed, renamed or altered, on one record and on all that have it."""
    chance = random.Random(seed)
    for effect in EFFECTS:
        key = effect[0]
        having = [n for n, record in enumerate(good) if record.get(key)]
        if key == "flags":  # They are sticky, so only a change is an effect.
            having = [n for n in having if good[n]["flags"] != good[n - 1].get("flags", good[n]["flags"])]
        for spoil in (removed, renamed, altered) if having else ():
            for places in ({chance.choice(having)}, set(having)):
                records = [spoil(each, effect, chance) if n in places else each for n, each in enumerate(good)]
                yield (key, spoil.__name__, sorted(places)), records


def by_scoreboard(good, traces, folder):
    for records in traces:
        try:
            with ptoref.Scoreboard(machine_for(FAULTING), **good.options) as board:
                for record in records:
                    board.commit(record)
            yield True
        except (ptoref.Mismatch, ptoref.InputError):
            yield False


def by_check(good, traces, folder, spell=lines_of):
    for records in traces:
        (folder / "t").write_text(spell(records))
        try:
            yield bool(ptoref.check_trace(machine_for(FAULTING), folder / "t", **good.options))
        except ptoref.InputError:
            yield False


def by_table(good, traces, folder):
    return by_check(good, traces, folder, samples.table)


def by_regress(good, traces, folder):
    _, *options = save_program(folder, FAULTING)
    for n, records in enumerate(traces):
        (folder / f"t{n}").write_text(lines_of(records))
    (folder / "m").write_text(lines_of({"program": "p.bin", "trace": f"t{n}"} for n in range(len(traces))))
    words = "--unchecked", good.options["unchecked"], "--expect-fault", FAULT, "--json"
    pairs = json.loads(cli("regress", folder / "m", *options, *words).output)["pairs"]
    return [bool(pair["report"] and pair["report"]["passed"]) for pair in pairs]


INTERFACES = [by_scoreboard, by_check, by_table, by_regress]


def assert_none_passes(good, interface, folder, cases):
    names, traces = zip(("good", good), *cases, strict=True)
    passes = list(interface(good, traces, folder))
    assert [name for name, passed in zip(names, passes, strict=True) if passed] == ["good"]


@pytest.mark.parametrize("interface", INTERFACES)
def test_no_spoilt_effect_passes(good, interface, folder):
    """Each interface gets a quarter of the cases. The slow test gives every case to every interface."""
    cases = list(spoilt_traces(good, seed=6))
    assert_none_passes(good, interface, folder, cases[INTERFACES.index(interface) :: len(INTERFACES)])


@pytest.mark.slow
@pytest.mark.parametrize("interface", INTERFACES)
def test_no_spoilt_effect_passes_anywhere(good, interface, folder):
    assert_none_passes(good, interface, folder, [case for seed in range(3) for case in spoilt_traces(good, seed)])


def test_no_spoilt_effect_passes_in_the_text_view(folder):
    good = Good("linxcore")
    cases = [(name, records) for name, records in spoilt_traces(good, seed=7) if name[1] == "altered"]
    assert_none_passes(good, lambda *rest: by_check(*rest, samples.text_view), folder, cases)


def by_cosim(good, traces, folder):
    """The runner compares the protocol's fields, and each other field that its RTL has anywhere."""
    for records in traces:
        checked = [key for key in ("flags", "writes", "accesses", "tiles", "stores") if any(key in r for r in records)]

        def answer(message, records=records, checked=checked):
            if message["type"] != "commit":
                return SILENCE
            row = records[message["seq"]]
            wrong = [key for key in (*REQUIRED - {"seq"}, *checked) if message.get(key) != row.get(key)]
            return {"seq": message["seq"], "status": "mismatch" if wrong else "ok", "checked": checked}

        words = "--unchecked", "copy-loads", "--expect-fault", FAULT
        yield lockstep(folder, answer, *words, text=FAULTING)[0].exit_code == 0


def test_no_spoilt_effect_passes_in_lockstep(folder):
    good = [row for rows in map(LinxCoreRows(in_lockstep=True), steps_of(machine_for(FAULTING))) for row in rows]
    assert_none_passes(good, by_cosim, folder, list(spoilt_traces(good, seed=8)))
