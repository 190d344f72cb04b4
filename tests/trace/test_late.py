"""Results that come late, and commits that come out of order."""

import json
import random

import numpy as np
import pytest

import ptoref
from ptoref.errors import InputError
from ptoref.trace.comparison import late, window
from tests.programs import tload
from tests.trace.samples import cli, lines_of, machine_for, save_program, table, trace_of, verdict, without
from tests.trace.test_choices import GPR, READ, SWAP, TARGET, halves, loading, scatter

NX = 16


def pieces_of(record, tag, size=4):
    """The tiles and stores of a commit, as late records of `size` bytes."""
    start, digits = {"type": "late", "block_tag": tag}, 2 * size
    for index, tile in enumerate(record.get("tiles", ())):
        for at in range(0, len(tile["data"]), digits):
            yield start | {
                "tiles": [tile | {"index": index, "offset": at // 2, "data": tile["data"][at : at + digits]}]
            }
    for run in record.get("stores", ()):
        for at in range(0, len(run["data"]), digits):
            yield start | {"stores": [{"addr": run["addr"] + at // 2, "data": run["data"][at : at + digits]}]}


def split(records, size=4, tag=None):
    """The commits, each numbered and without its block's results, and those results."""
    commits, pieces = [], []
    for seq, record in enumerate(records):
        own = {"block_tag": seq if tag is None else tag} if "tiles" in record else {}
        commits.append(without(record, "tiles", "stores") | {"seq": seq} | own)
        pieces += pieces_of(record, own.get("block_tag"), size)
    return commits, pieces


@pytest.fixture(scope="module")
def records():
    return trace_of(machine_for())


def test_any_order_of_commits_and_pieces_gives_the_report_of_the_plain_trace(records):
    commits, pieces = split(records)
    for seed in range(10):
        mixed = random.Random(seed).sample(commits + pieces, len(commits + pieces))
        assert verdict(machine_for(), mixed, out_of_order=True) == verdict(machine_for(), records)


def test_each_piece_is_needed_once_and_must_be_right(records):
    commits, pieces = split(records)
    for n, piece in enumerate(pieces):
        kind = "tiles" if "tiles" in piece else "stores"
        (entry,), others = piece[kind], pieces[:n] + pieces[n + 1 :]
        wrong = piece | {kind: [entry | {"data": f"{int(entry['data'], 16) ^ 1:08x}"}]}
        of_same_block = next(each for each in others if each["block_tag"] == piece["block_tag"])
        for given in (others, [*others, wrong], [of_same_block, *others], [*pieces, piece], [wrong, *pieces]):
            assert verdict(machine_for(), commits + given).verdict == "mismatch"
        for given in (others, [*others, wrong]):
            difference = verdict(machine_for(), commits + given, unchecked="tiles,stores").difference
            assert difference.instruction.step == piece["block_tag"] + 1 and difference.field.startswith(kind)


def test_a_block_that_never_comes_needs_a_waiver(records):
    commits, _ = split(records)
    assert "still owes 32 bytes of its tiles" in str(verdict(machine_for(), commits))
    assert verdict(machine_for(), commits, unchecked="tiles,stores").unchecked == {"tiles": 2, "stores": 1}


@pytest.mark.parametrize("change", [{"index": 1}, {"offset": 32}, {"offset": 2}, {"rows": 1}, {"dtype": 25}])
def test_a_piece_that_does_not_fit(records, change):
    commits, (first, *pieces) = split(records)
    report = verdict(machine_for(), [*commits, first | {"tiles": [first["tiles"][0] | change]}, *pieces])
    assert report.difference.name == "TLOAD"


def test_a_tag_may_be_used_again_once_all_its_results_have_come(records):
    commits, pieces = split(records, tag=0)
    assert verdict(machine_for(), pieces + commits).passed
    assert "when its tag is used again" in str(verdict(machine_for(), commits + pieces))


@pytest.mark.parametrize(("code", "passes"), [(1, True), ("0x1", True), (2, False), (99, False)])
def test_a_type_by_its_code(records, code, passes):
    text = lines_of(records).replace('"FP32"', json.dumps(code))
    assert verdict(machine_for(), map(json.loads, text.splitlines())).passed == passes


def test_flags_may_come_with_a_piece():
    text = f"{tload('FP32', 1, 8, 'a1', 'zero', 128)} BSTART.VEC TMUL, FP32\n C.B.DIMI 8, ->LB0\n"
    text += "B.IOT t#1, t#1, mask=1111, last, ->t<128B>\n C.BSTART.STD\n addi a1, 1, ->a1\n addi a1, 1, ->a1"
    commits, (load, product) = split(trace_of(machine_for(text, gpr={"a1": 0x20000})), size=32)
    assert commits[-1]["flags"] == NX
    *start, last = (each | {"flags": 0} for each in commits)

    def report(*end):
        return verdict(machine_for(text, gpr={"a1": 0x20000}), [load, *start, *end])

    assert report(product | {"flags": NX}, commits[-1]).passed and report(last, product | {"flags": NX}).passed
    assert report(last, product).missing == {"flags": 1}
    assert report(product | {"flags": NX}, last).difference.field == "flags"
    assert report(last, product | {"flags": NX | 1}).difference.field == "flags"
    assert report(last | {"flags": 1}, product | {"flags": NX}).difference.field == "flags"


@pytest.mark.parametrize(("stored", "loaded"), [(0x1101, 0x1101), (0x4404, 0x4404), (0x1101, 0x2202), (7, 0x1101)])
def test_late_stores_of_lanes_that_collide_agree_with_a_load_before_them(stored, loaded):
    (*commits, last), pieces = split(trace_of(scatter(READ)), size=2)
    for store in (store for piece in pieces for store in piece.get("stores", ()) if store["addr"] == TARGET):
        store["data"] = halves(stored).hex()
    assert verdict(scatter(READ), [*commits, loading(last, loaded), *pieces]).passed == (stored == loaded)


def test_the_reference_waits_for_the_tile_that_shows_the_order_of_swaps():
    def machine():
        return machine_for(SWAP + READ, gpr=GPR, memory={0x300: halves(1, 2, 3, 4)})

    *start, block, header, load = trace_of(machine())
    # The last lane goes first.
    block["tiles"][0]["data"], block["stores"][0]["data"] = halves(4, 4, 4, 0).hex(), halves(4).hex()
    for loaded in (4, 1):
        commits, pieces = split([*start, block, header, loading(load, loaded)], size=2)
        assert verdict(machine(), commits + pieces[::-1]).passed == (loaded == 4)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda commits: commits[:5] + commits[6:], "commit 5 never came"),
        (lambda commits: [*commits, commits[5]], "commit 5 has come already"),
        (lambda commits: [commits[5], *commits], "commit 5 has come already"),
        (lambda commits: [*commits, commits[-1] | {"seq": len(commits) + 1}], "never came"),
        (lambda commits: [commits[0] | {"seq": window.MOST_HELD}], "within the window"),
    ],
)
def test_each_seq_comes_once(records, change, words):
    commits = [record | {"seq": seq} for seq, record in enumerate(records)]
    report = verdict(machine_for(), change(commits), out_of_order=True)
    assert report.status == 1 and words in report.message


def test_the_bounds_on_what_is_late(records, monkeypatch):
    commits, pieces = split(records)
    monkeypatch.setattr(late, "MOST_OWED", 2)
    assert "with 2 later blocks in flight" in str(verdict(machine_for(), commits + pieces))
    monkeypatch.setattr(late, "MOST_EARLY", 1000)
    with pytest.raises(InputError, match="wait for a commit"):
        verdict(machine_for(), pieces)


def test_a_table_with_two_slots_out_of_order(records, tmp_path):
    commits, pieces = split(records)
    commits = [each | {"seq": each["seq"] + 1} for each in reversed(commits)]
    pairs = zip(commits[::2], [*commits[1::2], {}], strict=False)
    rows = [first | {f"{key}.1": value for key, value in second.items()} for first, second in pairs]
    (tmp_path / "t.csv").write_text(table(rows) + lines_of(pieces))
    arguments = ["check", *save_program(tmp_path), tmp_path / "t.csv"]
    assert cli(*arguments, "--out-of-order", "--first-seq", 1).exit_code == 0
    assert "say --out-of-order" in cli(*arguments).output


@pytest.mark.parametrize(
    "event",
    [
        {"type": "late", "block_tag": 1},
        {"type": "late", "stores": [{"addr": 0, "data": "00"}]},
        {"type": "late", "block_tag": 1, "stores": [{"addr": 0, "data": "00"}], "wb_valid": 1},
        {"type": "agent_write"},
    ],
)
def test_an_event_that_lacks_something_or_has_too_much(event):
    with pytest.raises(InputError):
        verdict(machine_for(), [event])


def test_the_scoreboard_is_done_when_nothing_is_owed(records):
    commits, pieces = split(records)
    with ptoref.Scoreboard(machine_for(), out_of_order=True) as board:
        for commit in reversed(commits):
            board.commit(commit)
        for piece in pieces:
            assert not board.done
            board.late(np.uint8(piece["block_tag"]), **without(piece, "type", "block_tag"))
        assert board.done
