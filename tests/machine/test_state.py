"""The typed interface to the ASL's state, and copies of a machine."""

import copy
import pickle
import subprocess
import sys

import pytest

import ptoref
from ptoref.machine import descriptors, state
from tests.machine.test_tiers import PROGRAMS, machine_for
from tests.machine.tiers import everything
from tests.programs import prepare

WITH_TILES = PROGRAMS["registers and shapes that change"]


def test_the_asl_has_all_that_the_interface_names():
    model = ptoref.Machine().state
    for part in (model.pe, model.core, model.constants, model.call):
        members = [name for name, each in vars(type(part)).items() if isinstance(each, state.Global | state.Function)]
        assert members and all(getattr(part, name) is not None for name in members)
    records = {
        descriptors.Block: model.pe.block,
        descriptors.Header: model.pe.header,
        descriptors.Operands: model.pe.operands,
        descriptors.Operation: model.pe.operation,
        descriptors.ResultQueue: model.pe.queue_t,
        descriptors.TileDescriptor: model.pe.slots[0],
    }
    for protocol, record in records.items():
        assert all(hasattr(record, field) for field in protocol.__annotations__), protocol
    assert sorted([*model.pe_variables, *model.core_variables]) == sorted(model.variables)


@pytest.mark.parametrize("tier", ["never", "always"])
def test_a_snapshot_can_be_restored_again_and_again(tier):
    whole, machine = machine_for(WITH_TILES, "never"), machine_for(WITH_TILES, tier)
    whole.run()
    machine.run(101)
    snapshot, then = machine.save(), everything(machine)
    for _ in range(2):
        machine.run()
        assert (machine.steps, everything(machine)) == (whole.steps, everything(whole))
        machine.restore(snapshot)
        assert (machine.steps, everything(machine)) == (101, then)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda machine: pickle.loads(pickle.dumps(machine))])
def test_a_copy_goes_on_as_the_original_does(duplicate):
    machine = machine_for(WITH_TILES, "always")
    machine.run(101)
    other = duplicate(machine)
    assert other.run() == machine.run()
    assert everything(other) == everything(machine)
    other.memory.write(0, b"other")
    assert machine.memory.read(0, 5) != b"other"


def test_a_pickle_opens_in_another_process():
    text = "C.BSTART.STD; sbi a0, [a1, 0]; addi a0, 1, ->a0; sbi a0, [a1, 0]; swi a3, [a2, 0]; C.BSTOP"
    machine = prepare(text, {"a0": ord("h"), "a1": 0x10000000, "a2": 0x10009000, "a3": 0x73333})
    machine.attach_devices()
    machine.run(2)
    script = "import pickle, sys; m = pickle.load(sys.stdin.buffer); print(m.run().exit_status, m.output.decode())"
    done = subprocess.run([sys.executable, "-c", script], input=pickle.dumps(machine), capture_output=True, check=True)
    assert done.stdout.split() == [b"7", b"hi"]


def test_a_pickle_is_refused_with_other_asl():
    frozen = ptoref.Machine().__getstate__()
    with pytest.raises(ptoref.InputError, match="pickled with other ASL"):
        object.__new__(ptoref.Machine).__setstate__(frozen._replace(asl_digest=""))


def test_a_snapshot_suits_only_its_kind_of_machine():
    with pytest.raises(ptoref.InputError, match="another target, profile"):
        ptoref.Machine("pto-v0").restore(ptoref.Machine().save())
