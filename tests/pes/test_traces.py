"""Traces of four PEs, on both tiers of the checker: what their order says of meetings, and whose each tile is."""

import io
import json

import pytest

from ptoref import check_trace
from ptoref.trace.writer import TraceWriter
from tests.pes.support import fill, four, move, only_on, share, take

TIERS = [{"backend": "python"}, pytest.param({"backend": "auto", "specialise": "routines"}, marks=pytest.mark.slow)]


def written(text):
    TraceWriter(four(text), file := io.StringIO()).run()
    return [json.loads(line) for line in file.getvalue().splitlines()]


def delayed(records, pe, lead):
    """The PE's last tile, so many records before that, and all that it does later come after all other records."""
    own = [record for record in records if record["pe"] == pe]
    late = own[max(n for n, record in enumerate(own) if record.get("tiles")) - lead :]
    return [record for record in records if record not in late] + late


def checked(text, tier, records, folder):
    (path := folder / "t.jsonl").write_text("".join(f"{json.dumps(record)}\n" for record in records))
    return check_trace(four(text, **tier), path)


@pytest.mark.parametrize("tier", TIERS)
def test_a_pe_has_not_arrived_while_it_is_in_its_header(tier, tmp_path):
    text = fill("s0") + "BSTART.GMOV U32\n B.IOT t#1, mask=1111, last, ->t<128B>\n B.IOR [zero]\n"
    assert checked(text, tier, delayed(written(text), 3, 0), tmp_path).passed
    report = checked(text, tier, delayed(written(text), 3, 1), tmp_path)
    assert report.difference.field == "pe" and "for PE 3 to reach GMOV" in report.difference.detail


@pytest.mark.parametrize("tier", TIERS)
def test_two_pes_may_meet_again_before_another_has_left(tier, tmp_path):
    pair = "".join(only_on(pe, take("EXTRACT", "1100"), f"not{pe}") for pe in (0, 1))
    text = fill("s0") + share("INSERT") + move("zero") + pair
    assert checked(text, tier, delayed(written(text), 3, 0), tmp_path).passed


@pytest.mark.parametrize("tier", TIERS)
def test_the_result_of_lanes_that_share_an_address_belongs_to_its_own_pe(tier, tmp_path):
    swap = "BSTART.MGATHER.CAS U32\n C.B.DIMI 32, ->LB0\n B.IOR [zero]\n B.IOT t#1, t#1, mask=1111\n"
    text = fill("s0") + fill("zero") + swap + "B.IOT t#2, mask=1111, last, ->u<128B>\n"
    records = written(text)
    assert all(tile["pes"] == [record["pe"]] for record in records for tile in record.get("tiles", ()))
    assert checked(text, tier, records, tmp_path).passed
    next(record for record in reversed(records) if record.get("tiles"))["tiles"][0]["pes"] = [2]
    assert checked(text, tier, records, tmp_path).difference.field == "tiles[0].pes"


@pytest.mark.parametrize("tier", TIERS)
def test_a_pe_has_not_arrived_if_its_instruction_faults_before_the_commit(tier, tmp_path):
    text = fill("s0") + move("zero") + "C.BSTART.STD RET\n"
    assert checked(text, tier, delayed(written(text), 3, 0), tmp_path).passed
    machine = four(text, **tier)
    machine.pe(3).gpr["ra"] = 1  # A BSTART refuses an odd target before it commits the open block.
    report = check_trace(machine, tmp_path / "t.jsonl")
    assert report.difference.field == "pe" and "for PE 3 to reach GMOV" in report.difference.detail
