"""The programs of programs.py end as they say, on our ASL and beside the official ASL."""

import shutil

import pytest

import ptoref
from ptoref import paths
from ptoref.official.campaign import Models
from ptoref.official.lockstep import lockstep
from tests.official.programs import KNOWN, RAM


@pytest.mark.parametrize("name", KNOWN)
def test_our_asl_ends_each_program_as_expected(name):
    KNOWN[name].require_ending(KNOWN[name].load(ptoref.Machine("pto-v0", RAM, "python")))


@pytest.mark.parametrize("name", KNOWN)
def test_our_asl_agrees_with_the_official_asl(name, spec):
    KNOWN[name].require_agreement(Models(spec, RAM))


@pytest.fixture(scope="session")
def otherwise_wrong(tmp_path_factory):
    """Our ASL, but with other faults in its refusals, and with operations that also set a register."""
    folder = shutil.copytree(paths.ASL, tmp_path_factory.mktemp("wrong") / "asl")
    execute = "    ExecuteTileOperation(Block.kind, Block.selector);"
    for name, old, new in [
        ("state/faults.asl", "FaultAt(Fault_TileLegality", "FaultAt(Fault_TileAllocation"),
        ("state/faults.asl", "FaultAt(Fault_BundleControl", "FaultAt(Fault_TileLegality"),
        ("block/operation.asl", execute, execute + 'if Operation.name != "TLOAD" then GPR[[20]] = Ones{64}; end;'),
    ]:
        text = (folder / name).read_text()
        assert old in text
        (folder / name).write_text(text.replace(old, new))
    return folder


# Where the official ASL fails on a legal program, it leaves nothing to compare with.
COMPARABLE = {name for name, known in KNOWN.items() if known.stops_at} - {
    "a gather into room for 65,536",
    "a predicate of 32,768",
    "a cube tile of 32,000",
    "a cube tile of 32,000 with no room",
}


@pytest.mark.parametrize("name", sorted(COMPARABLE))
@pytest.mark.parametrize("reference", ["our own", "official"])
def test_an_erratum_excuses_no_other_fault(name, reference, otherwise_wrong, request):
    official = reference == "official"
    theirs = (
        Models(request.getfixturevalue("spec"), RAM).theirs() if official else ptoref.Machine("pto-v0", RAM, "python")
    )
    ours = ptoref.Machine("pto-v0", RAM, "python", asl=otherwise_wrong)
    assert lockstep(KNOWN[name].load(ours), KNOWN[name].load(theirs), 1000).ending == "difference"
