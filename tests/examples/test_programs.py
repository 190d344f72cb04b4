"""The assembly programs of examples/, against NumPy."""

import numpy as np
import pytest

from tests.examples.running import follow_comment, source_of
from tests.programs import prepare, read_array


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_softmax():
    x = np.random.default_rng(1).normal(scale=5, size=(64, 100)).astype(np.float32)
    x[1] += 1000  # exp(x) alone would overflow
    x[2] = 7
    x[63, ::2] = -np.inf
    np.save("x.npy", x)
    follow_comment("softmax", "--backend", "python")
    y = np.load("y.npy").view(np.float32).reshape(x.shape)

    exact = np.exp(x.astype(float) - x.max(axis=1, keepdims=True))
    np.testing.assert_allclose(y, exact / exact.sum(axis=1, keepdims=True), rtol=1e-5)
    # And to the bit, with one rounding to each step and the sum taken from left to right.
    terms = np.exp((x - x.max(axis=1, keepdims=True)).astype(float)).astype(np.float32)
    np.testing.assert_array_equal(y, terms / np.cumsum(terms, axis=1)[:, -1:])


def home_slots(keys):
    return (keys * np.uint32(2654435761) >> 25).astype(int)


def insert(table, keys):
    """Lanes take their turns in order, one probe in each round."""
    slots, waiting = home_slots(keys), list(range(len(keys)))
    while waiting:
        for lane in waiting:
            table[slots[lane]] = table[slots[lane]] or keys[lane]
        waiting = [lane for lane in waiting if table[slots[lane]] != keys[lane]]
        slots[waiting] = (slots[waiting] + 1) % len(table)
    return slots


def test_hash_table():
    pool = np.random.default_rng(2).integers(1, 1 << 32, 4000, dtype=np.uint32)
    table = np.zeros(128, np.uint32)
    insert(table, pool[:20])
    # Keys that fight for the last slot, keys that the table has already, and keys that come twice.
    keys = np.concatenate([pool[home_slots(pool) == 127][:8], pool[16:68], pool[30:34]])
    np.save("keys.npy", keys)
    np.save("before.npy", table)
    follow_comment("hash_table", "--load", "0x20000=before.npy", "--dump", "0x21000:256=places.npy")

    slots = insert(table, keys)
    assert (slots[:8] < 127).sum() >= 7
    found = np.load("table.npy").view(np.uint32)
    np.testing.assert_array_equal(found, table)
    np.testing.assert_array_equal(np.load("places.npy").view(np.uint32), 4 * slots)
    np.testing.assert_array_equal(np.sort(found[found != 0]), np.union1d(pool[:20], keys))


def test_factorial():
    lines = follow_comment("factorial").splitlines()
    assert lines[:20] == [f"{n}! = {product}" for n, product in enumerate(np.cumprod(np.arange(1, 21)), 1)]
    assert lines[20].startswith("exited with status 0")


@pytest.mark.parametrize("ties", ["few", "across the cut", "all"])
def test_topk(ties):
    scores = np.random.default_rng(3).lognormal(size=4096)
    scores = {"few": scores, "across the cut": np.ceil(scores), "all": np.ones(4096)}[ties].astype(np.float16)
    order = np.argsort(-scores, kind="stable")
    assert ties == "few" or scores[order[31]] == scores[order[32]]

    machine = prepare(source_of("topk"), memory={0x10000: scores}, base=0, backend="auto")
    assert machine.run(max_steps=10_000).reason == "end"
    np.testing.assert_array_equal(read_array(machine, 0x21000, np.uint16, 32), order[:32])
    np.testing.assert_array_equal(read_array(machine, 0x20000, np.float16, 32), scores[order[:32]])
